"""The loops of the blend's fitting that NumPy has no words for."""

import numpy as np
from numpy.typing import NDArray

from basket.native.jit import kernel

Offsets = NDArray[np.int64]
Codes = NDArray[np.uint32]
Matrix = NDArray[np.float32]


@kernel
def add_gram(offsets: Offsets, codes: Codes, weights: NDArray[np.float64], gram: Matrix) -> None:
    """Add each group's weight to all its pairs, in the lower triangle. A group's codes ascend."""
    for group, weight in enumerate(weights):
        items = codes[offsets[group] : offsets[group + 1]]
        for place, item in enumerate(items):
            row = gram[item]
            for other in items[: place + 1]:
                row[other] += np.float32(weight)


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
