"""Operations on a column that need no query. Most of polars' own methods plan one, which takes up to a
quarter of a millisecond, and reading a small input would take a hundred of those."""

from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Table = TypeVar("Table", pl.Series, pl.DataFrame)


def take(table: Table, rows: NDArray[np.integer]) -> Table:
    """`table[rows]`, for rows that are not negative."""
    return table[pl.Series(rows.astype(np.uint32, copy=False))]


def repeated(value: Any, dtype: Any, length: int) -> pl.Series:
    return pl.Series([value], dtype=dtype).new_from_index(0, length)


def is_true(flags: pl.Series) -> NDArray[np.bool_]:
    """A null is not."""
    if not flags.any():
        return np.zeros(len(flags), bool)
    return (flags.fill_null(False) if flags.has_nulls() else flags).to_numpy()
