"""What a question needs of the baskets, and the error if they lack it."""

import polars as pl

from basket.baskets import Baskets
from basket.errors import SettingError

_NOT_SEGMENTS = ("order", "customer", "time")


def filled(baskets: Baskets, column: str, purpose: str) -> pl.Series:
    """The orders' `time` or `customer`."""
    if not baskets.orders[column].count():
        noun = "dates" if column == "time" else "customers"
        raise SettingError(f"The orders have no {noun}, which {purpose}; name their column with --{column}.")
    return baskets.orders[column]


def segment_columns(baskets: Baskets) -> list[str]:
    """The columns of the orders that sort them into groups, such as store or country."""
    return [c.name for c in baskets.orders if c.name not in _NOT_SEGMENTS and c.count()]
