"""Market-basket analysis: from a shop's order export to rules and recommendations."""

import lazy_loader

from basket.native.collector import collector_paused

__version__ = "0.2.0"

# A name loads its module on first use, so that `import basket` and `basket --help` stay quick.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = collector_paused()(_load)
