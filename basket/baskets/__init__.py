"""Temporary alias, for code that has yet to move to the new names."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from basket.data import *  # noqa: F403


def __getattr__(name: str) -> Any:
    import basket.data

    return getattr(basket.data, name)
