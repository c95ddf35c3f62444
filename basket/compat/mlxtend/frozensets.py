"""Many frozensets at once. Making them takes longer than finding them does."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from basket.data.csr import starts
from basket.jit.collector import collector_paused

Levels = list[tuple[NDArray[np.intp], NDArray[Any]]]
"""Lists of numbers by length: the rows of each length but 0, and their lists as a matrix."""


def frozensets(levels: Levels, labels: Iterable[Any]) -> NDArray[np.object_]:
    """For each list of numbers, the frozenset of their labels, which are added in the list's order."""
    label_of, result = np.fromiter(labels, object), np.empty(sum(len(rows) for rows, _ in levels), object)
    with collector_paused():
        for rows, numbers in levels:
            members = zip(*label_of.take(numbers.T).tolist(), strict=True)
            result[rows] = np.fromiter(map(frozenset, members), object, len(rows))
    return result


def by_length(sizes: NDArray[np.integer], values: NDArray[np.integer]) -> Levels:
    """Of lists with these sizes, whose values stand end to end."""
    offsets, levels = starts(sizes), []
    for size in (np.flatnonzero(np.bincount(sizes)[1:]) + 1).tolist():
        rows = np.flatnonzero(sizes == size)
        windows = as_strided(values, (len(values) - size + 1, size), 2 * values.strides)
        levels.append((rows, windows[offsets[rows]]))
    return levels
