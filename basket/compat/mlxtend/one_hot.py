"""A one-hot pandas frame as baskets, whose item ids are the numbers of its columns."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.chunking import map_chunks
from basket.data.csr import CSR, row_numbers, starts
from basket.data.packing import best_sellers
from basket.errors import SettingError
from basket.jit.decorators import kernel
from basket.jit.machine import lowest_bit
from basket.mining.columns import looked_up
from basket.mining.covers import Covers

Numbers = NDArray[np.int64]

_CELLS_A_CHUNK = 1 << 22


class OneHot:
    """`marked` has for each column the rows that hold a 1 or are missing; `missing` lists the latter."""

    def __init__(self, frame: pd.DataFrame, null_values: bool) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise SettingError(f"Expected a one-hot pandas DataFrame, not {type(frame).__name__}.")
        self.total, self.width = frame.shape
        self.marked, values = _marked(frame)
        is_missing = pd.isna(values)
        self.missing = np.flatnonzero(is_missing)
        if len(self.missing) and not null_values:
            raise SettingError(
                "The frame has missing values; fill them, or pass null_values=True where that is offered."
            )
        known = values[~is_missing]
        if len(wrong := known[known != 1]):
            raise SettingError(
                f"The frame holds the value {wrong[0]}; give True and False, or 1 and 0, as `frame > 0` does."
            )

    def item_supports(self) -> NDArray[np.float64]:
        """By column, the share of ones among the values that are known."""
        missing = np.diff(self.missing.searchsorted(self.marked.offsets))
        with np.errstate(invalid="ignore"):
            return (self.marked.sizes - missing) / (self.total - missing)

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
        cells = np.zeros((2, self.width, self.total), bool)
        columns, rows = row_numbers(self.marked.sizes), self.marked.codes
        cells[0, columns, rows] = cells[1] = True
        cells[:, columns[self.missing], rows[self.missing]] = False
        both = _true_cells(cells.reshape(2 * self.width, self.total))
        return Covers(baskets_of(both, np.arange(len(both))))


def baskets_of(marked: CSR, columns: Numbers) -> Baskets:
    """With only these columns. Taken from the best seller down, they leave each basket in order."""
    ranked = columns[best_sellers(marked.sizes[columns])]
    chosen = marked.take(ranked)
    offsets, codes = chosen.inverted()
    catalogue = pl.DataFrame({"item": ranked.astype(np.int32), "count": chosen.sizes})
    return Baskets(offsets, codes.view(np.int32), catalogue, pl.DataFrame())


def _marked(frame: pd.DataFrame) -> tuple[CSR, NDArray[Any]]:
    """For each column, the rows that are not 0; and their values, unless those are booleans."""
    kinds = set(frame.dtypes.tolist())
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
    cells = matrix if matrix.dtype == bool else matrix != 0
    if cells.flags.c_contiguous and not cells.flags.f_contiguous:
        offsets, rows = _true_cells(cells).inverted()
        marked = CSR(offsets, rows.view(np.int32), len(cells))
    else:
        marked = _true_cells(cells.T)
    return marked, np.zeros(0) if cells is matrix else matrix[marked.codes, row_numbers(marked.sizes)]


def _true_cells(cells: NDArray[np.bool_]) -> CSR:
    """Packed into bits first, so that one step passes over 64 cells that are false."""
    height, width = cells.shape
    words, sizes = np.zeros((height, -(-width // 64)), np.int64), np.empty(height, np.int64)
    step = _CELLS_A_CHUNK // max(width, 1) + 1

    def pack(rows: slice) -> None:
        words[rows].view(np.uint8)[:, : -(-width // 8)] = np.packbits(cells[rows], 1, "little")
        sizes[rows] = np.bitwise_count(words[rows].view(np.uint64)).sum(1)

    map_chunks(pack, height, step)
    offsets = starts(sizes)
    codes = np.empty(offsets[-1], np.int32)
    map_chunks(lambda rows: _list_bits(words[rows], codes[offsets[rows.start] :]), height, step)
    return CSR(offsets, codes, width)


@kernel
def _list_bits(words: Numbers, places: NDArray[np.int32]) -> None:
    entry = 0
    for row in range(len(words)):
        for number in range(words.shape[1]):
            word = words[row, number]
            while word:
                places[np.uint64(entry)] = 64 * number + lowest_bit(word)
                word, entry = word & word - 1, entry + 1


def _stored(frame: pd.DataFrame) -> tuple[CSR, NDArray[Any]]:
    """A sparse column that is filled with NaN, as `from_spmatrix` makes of floats, is filled with 0."""
    rows, values = [], []
    for _, column in frame.items():
        array = column.array
        if pd.notna(array.fill_value) and array.fill_value:
            array = pd.arrays.SparseArray(array.to_dense(), fill_value=False)
        rows.append(array.sp_index.indices)
        values.append(array.sp_values)
    cells = CSR(starts(np.fromiter(map(len, rows), np.int64)), np.concatenate(rows), len(frame))
    stored = np.concatenate(values)
    return cells.keeping(stored != 0), stored[stored != 0]
