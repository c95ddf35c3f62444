"""How an id that a caller gives is matched."""

from numbers import Real
from typing import Any

from basket.errors import SettingError

ID_COLUMNS = {
    "item",
    "items",
    "sequence",
    "neighbour",
    "antecedent",
    "consequent",
    "recommendation",
    "substitute",
    "later",
    "companion",
    "affected",
    "replacement",
}
"""The columns of result tables that hold items."""


def id_text(value: Any) -> str:
    """Ids match by their text. 7.0 is 7, as in reading: one blank turns a pandas column into floats."""
    if isinstance(value, str | int | bytes):
        return str(value)
    if isinstance(value, Real) and float(value).is_integer():
        return str(round(value))
    if hasattr(value, "__iter__"):
        raise SettingError(f"One id is wanted here, not a whole {type(value).__name__}; give one at a time.")
    return str(value)
