"""Ways into rows of entries, such as baskets: row `r` is `offsets[r]:offsets[r + 1]`."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

if TYPE_CHECKING:
    from basket.baskets.baskets import Baskets

PIECE = 1 << 21
"""Entries that are worked on at once, so that scratch arrays stay small in a shop of any size."""


def starts(sizes: NDArray[np.integer] | NDArray[np.bool_]) -> NDArray[np.int64]:
    """The offsets of rows with these sizes."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def row_numbers(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Entry -> its row, for rows with these sizes."""
    return np.arange(len(sizes)).repeat(sizes)


def spans(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.int64]:
    """All positions of the ranges `starts[r]:ends[r]`, end to end."""
    sizes = ends - starts
    return (ends - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum())


def pieces(offsets: NDArray[np.int64]) -> list[tuple[slice, slice]]:
    """The rows and the entries of each stretch of about `PIECE` entries. There is one at least."""
    cuts = np.unique(np.searchsorted(offsets[:-1], np.arange(PIECE, offsets[-1], PIECE)))
    rows = pairwise([0, *cuts[cuts < len(offsets) - 1].tolist(), len(offsets) - 1])
    return [(slice(first, end), slice(offsets[first], offsets[end])) for first, end in rows]


def take_rows(
    offsets: NDArray[np.int64], rows: NDArray[np.integer], *columns: NDArray[Any]
) -> list[NDArray[Any]]:
    """The offsets of these rows, in this order, and then their entries in each column."""
    firsts, ends = offsets[:-1][rows], offsets[1:][rows]
    new_offsets = starts(ends - firsts)
    taken = [np.empty(new_offsets[-1], column.dtype) for column in columns]
    for some, entries in pieces(new_offsets):
        positions = spans(firsts[some], ends[some])
        for column, target in zip(columns, taken, strict=True):
            target[entries] = column.take(positions)
    return [new_offsets, *taken]


def count_codes(codes: NDArray[np.integer], n_items: int) -> NDArray[np.int64]:
    """`np.bincount`, which would first copy all codes to twice their width."""
    counts = np.zeros(n_items, np.int64)
    for first in range(0, len(codes), PIECE):
        counts += np.bincount(codes[first : first + PIECE], minlength=n_items)
    return counts


def owners(baskets: "Baskets", by_text: bool = False) -> NDArray[np.int64]:
    """Basket -> the number of its customer, in the order of their ids. Each guest's order follows alone."""
    customer = baskets.orders["customer"]
    guest = customer.is_null().to_numpy()
    if guest.all():
        return np.arange(len(baskets))
    ids = customer.drop_nulls().unique()
    ids = ids.gather((ids.cast(pl.String) if by_text else ids).arg_sort())
    owner = customer.replace_strict(ids, np.arange(len(ids)), default=-1).to_numpy(writable=True)
    owner[guest] = len(ids) + np.arange(guest.sum())
    return owner
