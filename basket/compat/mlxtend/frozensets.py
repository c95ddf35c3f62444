"""Many frozensets at once. Making them takes longer than finding them does."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from basket.baskets.indexes import starts

Levels = list[tuple[NDArray[np.intp], NDArray[Any]]]
"""Lists of numbers by length: the rows of each length but 0, and their lists as a matrix."""


def frozensets(levels: Levels, labels: Iterable[Any]) -> NDArray[np.object_]:
    """For each list of numbers, the frozenset of their labels, which are added in the list's order."""
    label_of, result = np.fromiter(labels, object), np.empty(sum(len(rows) for rows, _ in levels), object)
    with collector_paused():
        for rows, numbers in levels:
            members = zip(*label_of[numbers.T].tolist(), strict=True)
            result[rows] = np.fromiter(map(frozenset, members), object, len(rows))
    return result


def by_length(lists: pl.Series) -> Levels:
    sizes = lists.list.len().to_numpy()
    offsets, values = starts(sizes), lists.explode(empty_as_null=False).to_numpy()
    rows = {size: np.flatnonzero(sizes == size) for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1}
    return [(rows[size], sliding_window_view(values, int(size))[offsets[rows[size]]]) for size in rows]


@contextmanager
def collector_paused() -> Iterator[None]:
    """These sets form no cycles, yet Python's collector would scan all earlier ones again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this makes them old at once, which spares two more scans
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()
