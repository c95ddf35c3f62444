"""Operations on a column that need no query. Most of polars' own methods plan one, which takes up to a
quarter of a millisecond, and reading a small input would take a hundred of those."""

from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Table = TypeVar("Table", pl.Series, pl.DataFrame)


def take(table: Table, rows: NDArray[np.integer]) -> Table:
    """`table[rows]`, for rows that are not negative."""
    places = pl.Series(rows.astype(np.uint32, copy=False))
    return table[places] if isinstance(table, pl.Series) else pl.DataFrame([each[places] for each in table])


def frame_of(**columns: pl.Series | NDArray[Any]) -> pl.DataFrame:
    return pl.DataFrame(
        [
            own.alias(name) if isinstance(own, pl.Series) else pl.Series(name, own)
            for name, own in columns.items()
        ]
    )


def repeated(value: Any, dtype: Any, length: int) -> pl.Series:
    return _single(value, dtype).new_from_index(0, length)


@lru_cache(maxsize=64, typed=True)
def _single(value: Any, dtype: Any) -> pl.Series:
    return pl.Series([value], dtype=dtype)


def is_true(flags: pl.Series) -> NDArray[np.bool_]:
    """A null is not."""
    if not flags.any():
        return np.zeros(len(flags), bool)
    return (flags.fill_null(False) if flags.has_nulls() else flags).to_numpy()
