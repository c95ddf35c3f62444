"""Long arrays are worked on a chunk at a time, so that scratch arrays stay small in a shop of any size."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from basket.jit.threads import parallel_map

T = TypeVar("T")

CHUNK = 1 << 21
IN_CACHE = 1 << 16
"""The size for a single quick pass, whose scratch arrays should fit the processor's cache."""


def chunks(length: int, size: int = IN_CACHE) -> list[slice]:
    """`range(length)` in slices of this size. There is one at least."""
    return [slice(start, min(start + size, length)) for start in range(0, max(length, 1), size)]


def map_chunks(work: Callable[[slice], T], length: int, size: int = IN_CACHE) -> list[T]:
    """`work` of each of the `chunks`, on all cores."""
    return parallel_map(work, chunks(length, size))


def row_chunks(offsets: NDArray[np.int64], size: int | None = None) -> list[tuple[slice, slice]]:
    """The rows and the entries of each chunk of whole rows, of about `size` entries. One at least."""
    size = size or CHUNK
    cuts = np.unique(np.searchsorted(offsets[:-1], np.arange(size, offsets[-1], size)))
    rows = pairwise([0, *cuts[cuts < len(offsets) - 1].tolist(), len(offsets) - 1])
    return [(slice(first, end), slice(offsets[first], offsets[end])) for first, end in rows]


def count_codes(codes: NDArray[Any], n_codes: int, weights: NDArray[Any] | None = None) -> NDArray[Any]:
    """`np.bincount`, which would first copy all codes to twice their width."""
    totals = np.zeros(n_codes, np.int64 if weights is None else np.float64)
    for chunk in chunks(len(codes), max(IN_CACHE, 4 * n_codes)):
        totals += np.bincount(codes[chunk], None if weights is None else weights[chunk], n_codes)
    return totals
