"""The inverted index of a CSR: for each item, the rows that hold it."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import count_codes
from basket.data.csr import CSRArrays, starts
from basket.jit.decorators import inline, kernel
from basket.jit.machine import prefetch
from basket.jit.threads import parallel_map, threads_for

AHEAD = 24
"""A row is fetched this many rows before it is read."""
_LINE, _FETCHED = 16, 160
"""Codes in a line of the cache, and those of a row that are fetched. By then the processor reads ahead."""
_ENTRIES_A_THREAD = 2_000_000


def inverted_index(
    offsets: NDArray[np.int64], codes: NDArray[np.integer], counts: NDArray[np.int64]
) -> CSRArrays:
    """Row `i` of the result lists the rows that hold item `i`, ascending. `counts` says how many do."""
    firsts, rows = starts(counts), np.empty(len(codes), np.uint32)
    # Each thread indexes a range of rows, into places that follow those of the ranges before.
    threads = threads_for(len(codes), _ENTRIES_A_THREAD)
    cuts = [*offsets.searchsorted(np.arange(threads) * len(codes) // threads).tolist(), len(offsets) - 1]
    ranges = [codes[offsets[first] : offsets[end]] for first, end in pairwise(cuts[:-1])]
    places = np.cumsum(
        [firsts[:-1], *parallel_map(partial(count_codes, n_codes=len(counts)), ranges)], axis=0
    )
    parallel_map(
        lambda n: _transpose(offsets, codes.view(np.uint32), cuts[n], cuts[n + 1], places[n], rows),
        range(threads),
    )
    return CSRArrays(firsts, rows)


@inline
def look_ahead(
    offsets: NDArray[np.int64], codes: NDArray[np.integer], rows: NDArray[np.uint32], place: int
) -> None:
    """For a loop over `rows`: in a large shop each row is a few cache misses, unless fetched early."""
    if place + 2 * AHEAD < len(rows):
        prefetch(offsets.ctypes.data + 8 * rows[np.uint64(place + 2 * AHEAD)])
        soon = np.uint64(rows[np.uint64(place + AHEAD)])
        first, last = offsets[soon], offsets[soon + np.uint64(1)] - 1
        prefetch(codes.ctypes.data + 4 * first)
        prefetch(codes.ctypes.data + 4 * last)
        for cell in range(first + _LINE, min(last, first + _FETCHED), _LINE):
            prefetch(codes.ctypes.data + 4 * cell)


@kernel
def _transpose(
    offsets: NDArray[np.int64],
    codes: NDArray[np.uint32],
    first: int,
    end: int,
    places: NDArray[np.int64],
    rows: NDArray[np.uint32],
) -> None:
    for row in range(first, end):
        for cell in range(offsets[row], offsets[row + 1]):
            rows[places[codes[cell]]] = row
            places[codes[cell]] += 1


@kernel
def add_up(
    offsets: NDArray[np.int64], codes: NDArray[np.uint32], per_row: NDArray[Any], sums: NDArray[np.float64]
) -> None:
    """Add each row's value to the sums of its items: the transpose times a vector."""
    for row in range(len(offsets) - 1):
        for cell in range(offsets[row], offsets[row + 1]):
            sums[codes[cell]] += per_row[row]


@kernel
def tally(
    offsets: NDArray[np.int64],
    codes: NDArray[np.uint32],
    labels: NDArray[np.int64],
    counts: NDArray[np.int64],
) -> None:
    """Count each row for its items, in the column of its label."""
    for row in range(len(offsets) - 1):
        for cell in range(offsets[row], offsets[row + 1]):
            counts[codes[cell], labels[row]] += 1


@kernel
def widen(
    offsets: NDArray[np.int64],
    codes: NDArray[np.uint32],
    per_row: NDArray[np.float64],
    least: NDArray[np.float64],
    greatest: NDArray[np.float64],
) -> None:
    """Widen each item's range to take in the values of its rows."""
    for row in range(len(offsets) - 1):
        for cell in range(offsets[row], offsets[row + 1]):
            if per_row[row] < least[codes[cell]]:
                least[codes[cell]] = per_row[row]
            if per_row[row] > greatest[codes[cell]]:
                greatest[codes[cell]] = per_row[row]
