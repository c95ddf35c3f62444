"""Market-basket analysis: from a shop's order export to rules and recommendations."""

import lazy_loader

__version__ = "0.1.0"

# A name loads its module on first use, so that `import basket` and `basket --help` stay quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
