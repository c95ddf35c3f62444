"""A one-hot pandas frame as baskets, whose item ids are the numbers of its columns."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.csr import row_numbers
from basket.data.packing import pack
from basket.errors import SettingError
from basket.mining.columns import looked_up
from basket.mining.covers import Covers

Numbers = NDArray[np.int64]


class Cells(NamedTuple):
    rows: NDArray[np.integer]
    columns: NDArray[np.integer]

    def where(self, kept: NDArray[np.bool_]) -> "Cells":
        return Cells(self.rows[kept], self.columns[kept])


class OneHot:
    """`marked` are the cells that hold a 1 or are missing; `missing` says which are the latter."""

    def __init__(self, frame: pd.DataFrame, null_values: bool) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise SettingError(f"Expected a one-hot pandas DataFrame, not {type(frame).__name__}.")
        self.total, self.width = frame.shape
        self.marked, values = _marked(frame)
        self.missing = pd.isna(values)
        if self.missing.any() and not null_values:
            raise SettingError(
                "The frame has missing values; fill them, or pass null_values=True where that is offered."
            )
        known = values[~self.missing]
        if len(wrong := known[known != 1]):
            raise SettingError(
                f"The frame holds the value {wrong[0]}; give True and False, or 1 and 0, as `frame > 0` does."
            )

    def baskets(self, cells: Cells, width: int | None = None) -> Baskets:
        packed = pack(cells.rows, cells.columns, self.total, self.width if width is None else width)
        catalogue = pl.DataFrame({"item": packed.ranking.astype(np.int32), "count": packed.counts})
        return Baskets(packed.offsets, packed.codes, catalogue, pl.DataFrame())

    def item_supports(self) -> NDArray[np.float64]:
        """By column, the share of ones among the values that are known."""
        marked = np.bincount(self.marked.columns, minlength=self.width)
        missing = np.bincount(self.marked.columns[self.missing], minlength=self.width)
        with np.errstate(invalid="ignore"):
            return (marked - missing) / (self.total - missing)

    def count(self, ones: pl.Series | None = None, known: pl.Series | None = None) -> Numbers:
        """For lists of columns, the rows with a 1 in all of `ones` and no gap in any of `known`."""
        covers = self._with_known
        code_of = pl.Series(np.argsort(covers.baskets.ids.to_numpy()).astype(np.int32))
        parts = [(ones, code_of[: self.width]), (known, code_of[self.width :])]
        coded = [
            sets.to_frame("set").select(looked_up("set", codes)) for sets, codes in parts if sets is not None
        ]
        return covers.count(pl.select(pl.concat_list(each["set"] for each in coded)).to_series())

    @cached_property
    def _with_known(self) -> Covers:
        """Each column's ones, followed by a second set of columns that mark where a value is known."""
        cells = np.zeros((self.total, 2, self.width), bool)
        ones, gaps = self.marked.where(~self.missing), self.marked.where(self.missing)
        cells[:, 1] = True
        cells[ones.rows, 0, ones.columns], cells[gaps.rows, 1, gaps.columns] = True, False
        return Covers(self.baskets(Cells(*np.nonzero(cells.reshape(self.total, -1))), 2 * self.width))


def _marked(frame: pd.DataFrame) -> tuple[Cells, NDArray[Any]]:
    """The cells that are not 0, and their values."""
    kinds = set(frame.dtypes)
    if frame.size and all(isinstance(kind, pd.SparseDtype) for kind in kinds):
        return _stored(frame)
    if len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind in "biuf":
        matrix = frame.to_numpy()
    else:
        try:
            matrix = frame.to_numpy(np.float32, na_value=np.nan)
        except (TypeError, ValueError):
            raise SettingError(
                "The frame holds text or other objects; give True and False, as TransactionEncoder does."
            ) from None
    by_column = matrix.flags.f_contiguous
    flat = matrix.ravel("F" if by_column else "C")
    places = np.flatnonzero(flat if flat.dtype == bool else flat != 0)
    major, minor = np.divmod(places, max(matrix.shape[not by_column], 1))
    return Cells(minor, major) if by_column else Cells(major, minor), flat[places]


def _stored(frame: pd.DataFrame) -> tuple[Cells, NDArray[Any]]:
    """A sparse column that is filled with NaN, as `from_spmatrix` makes of floats, is filled with 0."""
    rows, values = [], []
    for _, column in frame.items():
        array = column.array
        if pd.notna(array.fill_value) and array.fill_value:
            array = pd.arrays.SparseArray(array.to_dense(), fill_value=False)
        rows.append(array.sp_index.indices)
        values.append(array.sp_values)
    cells = Cells(np.concatenate(rows), row_numbers(np.fromiter(map(len, rows), np.int64)))
    stored = np.concatenate(values)
    return cells.where(stored != 0), stored[stored != 0]
