"""The loops of the blend's fitting that NumPy has no words for."""

import numpy as np
from numpy.typing import NDArray

from basket.jit.decorators import kernel

Offsets = NDArray[np.int64]
Codes = NDArray[np.uint32]
Matrix = NDArray[np.float32]


@kernel
def add_gram(offsets: Offsets, codes: Codes, values: NDArray[np.float32], gram: Matrix) -> None:
    """Add the products of each group's values to the lower triangle. A group's codes ascend."""
    for group in range(len(offsets) - 1):
        start = np.uint64(offsets[group])
        for entry in range(start, np.uint64(offsets[group + 1])):
            row, value = gram[codes[entry]], values[entry]
            for other in range(start, entry + np.uint64(1)):
                row[codes[other]] += value * values[other]


@kernel
def find_contributions(
    cart_offsets: Offsets,
    carts: Codes,
    table_offsets: Offsets,
    neighbours: Codes,
    bounds: Offsets,
    candidates: Codes,
    slots: Offsets,
    out_candidates: Offsets,
    out_entries: Offsets,
) -> int:
    """List which table entries add to which candidate of each cart. `slots` is all -1 before and after."""
    found = 0
    for cart in range(len(bounds) - 1):
        for place in range(bounds[cart], bounds[cart + 1]):
            slots[candidates[place]] = place
        for source in carts[cart_offsets[cart] : cart_offsets[cart + 1]]:
            for entry in range(table_offsets[source], table_offsets[source + 1]):
                out_candidates[found], out_entries[found] = slots[neighbours[entry]], entry
                found += slots[neighbours[entry]] >= 0
        for place in range(bounds[cart], bounds[cart + 1]):
            slots[candidates[place]] = -1
    return found
