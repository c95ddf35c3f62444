"""Many frozensets at once. Making them takes longer than finding them does."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets.indexes import starts


def frozensets(lists: pl.Series, labels: Iterable[Any]) -> NDArray[np.object_]:
    """For each list of numbers, the frozenset of their labels, which are added in the list's order."""
    label_of, result = np.fromiter(labels, object), np.empty(len(lists), object)
    with collector_paused():
        for rows, numbers in by_length(lists):
            members = zip(*label_of[numbers.T].tolist(), strict=True)
            result[rows] = np.fromiter(map(frozenset, members), object, len(rows))
    return result


def by_length(lists: pl.Series) -> Iterator[tuple[NDArray[np.intp], NDArray[Any]]]:
    """The rows of each length but 0, and their lists as a matrix."""
    sizes = lists.list.len().to_numpy()
    offsets, values = starts(sizes), lists.explode(empty_as_null=False).to_numpy()
    for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1:
        rows = np.flatnonzero(sizes == size)
        yield rows, values[offsets[rows, None] + np.arange(size)]


@contextmanager
def collector_paused() -> Iterator[None]:
    """These sets form no cycles, yet Python's collector would scan all earlier ones again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
