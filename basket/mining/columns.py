"""List columns of item ids, which kernels write and polars takes over without a copy."""

import weakref
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from basket.jit.memory import address, allocate

_FEW_CELLS, _CELLS_AN_ID = 50_000, 15
"""Up to here, polars' check of each cell costs less than the way around it."""


class RawListColumn(NamedTuple):
    """A list column as a kernel sees it. Arrays are given by address."""

    offsets: int
    values: int
    labels: int
    """int64 by item code: the value to write."""
    width: int
    """Bytes in a value."""


class _Labels:
    """What a kernel writes for each of some ids: an integer as it is, an Enum's number, or else the code."""

    def __init__(self, ids: pl.Series) -> None:
        kind = ids.dtype
        self.is_final = kind.is_integer() and kind not in (pl.Int128, pl.UInt128)
        self.is_enum = isinstance(kind, pl.Enum)
        labels = np.arange(len(ids), dtype=np.int32)
        if self.is_final or self.is_enum:
            labels = _numbers(ids) if self.is_enum else ids.to_numpy()
        self.dtype, self.by_code = labels.dtype, labels.astype(np.int64)


_known: dict[int, _Labels] = {}


def _labels_of(ids: pl.Series) -> _Labels:
    """Kept for as long as the ids live: to ask a long Enum for its type takes longer than a small search."""
    if id(ids) not in _known:
        _known[id(ids)] = _Labels(ids)
        weakref.finalize(ids, _known.pop, id(ids), None)
    return _known[id(ids)]


class ListColumn:
    """Room for `rows` lists with `cells` items in all. `ids` gives each item code's id."""

    def __init__(self, ids: pl.Series, rows: int, cells: int) -> None:
        self._ids, self._enums = ids, None
        self._labels = labels = _labels_of(ids)
        if labels.is_enum and cells > _FEW_CELLS + _CELLS_AN_ID * len(ids):
            # polars checks each number that it turns into an Enum, which takes longer than the mining.
            # So the kernel overwrites a new Enum column. Its filler is not 0: polars shares zeroed memory.
            self._enums = ids.new_from_index(int(labels.by_code.argmax()), cells)
            self._values = _numbers(self._enums)
        else:
            self._values = allocate(cells, labels.dtype)
        self._offsets = allocate(rows + 1, np.int64)
        self._offsets[0] = 0
        arrays = address(self._offsets), address(self._values), address(labels.by_code)
        self.lists = RawListColumn(*arrays, labels.dtype.itemsize)

    def finish(self, name: str) -> pl.Series:
        lists = list_series(name, self._offsets, self._values)
        if self._labels.is_final:
            return lists
        if self._labels.is_enum and self._enums is None:
            return lists.list.eval(pl.element().cat.to(_type_of(self._ids)))
        return lists.list.eval(_each_item(self._as_ids, like=self._ids))

    def _as_ids(self, values: pl.Series) -> pl.Series:
        if self._enums is None:
            return self._ids.gather(values)
        if len(values) == len(self._enums) and address(values.to_numpy()) == address(_numbers(self._enums)):
            return self._enums
        return values.cat.to(self._ids.dtype)


def list_series(name: str, offsets: NDArray[np.int64], values: NDArray[Any]) -> pl.Series:
    """Rows `values[offsets[r]:offsets[r + 1]]`, on the same memory."""
    kind = pa.from_numpy_dtype(values.dtype)
    flat = pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])
    buffers = [None, pa.py_buffer(offsets)]
    lists = pa.Array.from_buffers(pa.large_list(kind), len(offsets) - 1, buffers, children=[flat])
    # Given a pyarrow array as such, polars would scan it first.
    return pl.Series(SimpleNamespace(__arrow_c_array__=lists.__arrow_c_array__)).alias(name)


def _numbers(series: pl.Series) -> NDArray[Any]:
    return series.to_physical().to_numpy()


def all_codes(n_items: int) -> pl.Series:
    """Stands in for the ids, to have item codes written."""
    return pl.int_range(n_items, dtype=pl.Int32, eager=True)


def looked_up(column: str | pl.Expr, by_code: pl.Series) -> pl.Expr:
    """A list column of item codes, with each code replaced by its entry in `by_code`."""
    return (pl.col(column) if isinstance(column, str) else column).list.eval(
        _each_item(by_code.gather, like=by_code)
    )


def _each_item(convert: Callable[[pl.Series], pl.Series], like: pl.Series) -> pl.Expr:
    """Convert the items of all lists in one call, and keep the offsets."""
    return pl.element().map_batches(convert, _type_of(like), is_elementwise=True)


def _type_of(series: pl.Series) -> pl.DataTypeExpr:
    """`series.dtype`, without a copy of all an Enum's texts."""
    return pl.dtype_of(pl.lit(series.clear()))
