"""The stored model, and the lookups that a shop calls."""

from basket.model.model import Model, load

__all__ = ["Model", "load"]
