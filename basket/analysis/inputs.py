"""What a question needs of the baskets, and the error if they lack it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.errors import SettingError
from basket.ingest.headers import meaning

MANY_GUESTS = 100
"""Guest orders that are too many to be one person's."""
LOT = "\x01lot"
"""A column that a build adds to its own copy of the orders: see `methods/fitting/sample.py`."""

_NOT_SEGMENTS = ("order", "customer", "time", LOT)


def filled(baskets: Baskets, column: str, purpose: str) -> pl.Series:
    """The orders' `time` or `customer`."""
    if not baskets.orders[column].count():
        noun = "dates" if column == "time" else "customers"
        raise SettingError(f"The orders have no {noun}, which {purpose}; name their column with --{column}.")
    return baskets.orders[column]


def segment_columns(baskets: Baskets) -> list[str]:
    """The columns of the orders that sort them into groups, such as store or country."""
    return [c.name for c in baskets.orders if c.name not in _NOT_SEGMENTS and c.count()]


def is_place(column: str) -> bool:
    """By its header. A store's name is nobody's."""
    return bool(meaning(column).concepts & {"country", "store", "channel", "category", "type"})


def flat_codes(lists: pl.Series, ids: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The sizes of these lists of ids, and all their codes."""
    items = lists.explode().drop_nulls().cast(ids.dtype)
    codes = items.replace_strict(ids, np.arange(len(ids)), return_dtype=pl.Int32)
    return lists.list.len().cast(pl.Int64).to_numpy(), codes.cast(pl.Int32).to_numpy()
