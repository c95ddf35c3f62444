"""From baskets to a tuned model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from basket.training.building import build as build
    from basket.training.comparing import evaluate as evaluate

# Loaded on first use: the rule table's modules live here too, and need none of the rest.
_HOMES = {"build": "building", "evaluate": "comparing"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'basket.training' has no attribute {name!r}")
    return getattr(import_module(f"basket.training.{_HOMES[name]}"), name)
