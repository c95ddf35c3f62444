"""The inverted index of a CSR: for each item, the rows that hold it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSRArrays, starts
from basket.jit.decorators import inline, kernel
from basket.jit.machine import prefetch


def inverted_index(
    offsets: NDArray[np.int64], codes: NDArray[np.integer], counts: NDArray[np.int64]
) -> CSRArrays:
    """Row `i` of the result lists the rows that hold item `i`, ascending. `counts` says how many do."""
    firsts, rows = starts(counts), np.empty(len(codes), np.uint32)
    _transpose(offsets, codes.view(np.uint32), firsts.copy(), rows)
    return CSRArrays(firsts, rows)


@inline
def look_ahead(
    offsets: NDArray[np.int64], codes: NDArray[np.integer], rows: NDArray[np.uint32], place: int
) -> None:
    """For a loop over `rows`: in a large shop each row is two cache misses, unless fetched early."""
    if place + 16 < len(rows):
        prefetch(offsets.ctypes.data + 8 * rows[place + 16])
        prefetch(codes.ctypes.data + 4 * offsets[rows[place + 8]])


@kernel
def _transpose(
    offsets: NDArray[np.int64], codes: NDArray[np.uint32], places: NDArray[np.int64], rows: NDArray[np.uint32]
) -> None:
    for row in range(len(offsets) - 1):
        for cell in range(offsets[row], offsets[row + 1]):
            rows[places[codes[cell]]] = row
            places[codes[cell]] += 1


@kernel
def add_up(
    offsets: NDArray[np.int64], codes: NDArray[np.uint32], per_row: NDArray[Any], sums: NDArray[np.float64]
) -> None:
    """Add each row's value to the sums of its items: the transpose times a vector."""
    for row in range(len(offsets) - 1):
        for item in codes[offsets[row] : offsets[row + 1]]:
            sums[item] += per_row[row]
