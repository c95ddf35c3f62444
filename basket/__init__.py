"""Market-basket analysis: from a shop's order export to rules and recommendations."""

from typing import Any

import lazy_loader

from basket.jit.collector import collector_paused
from basket.jit.forks import needs_polars

__version__ = "0.2.0"

# A name loads its module on first use, so that `import basket` and `basket --help` stay quick.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_WITHOUT_POLARS = ("load", "register_score")


def __getattr__(name: str) -> Any:
    with collector_paused():
        value = _load(name)
    if name in __all__ and name not in _WITHOUT_POLARS and not isinstance(value, type):
        value = globals()[name] = needs_polars(value)
        value.__module__ = __name__  # where pickle looks for it
    return value
