"""Kernels for what a build needs of pairs beyond their count: buyers and weighted counts."""

import numpy as np
from numpy.typing import NDArray

from basket.data.inverted_index import AHEAD, look_ahead
from basket.jit.decorators import kernel
from basket.jit.machine import prefetch

Offsets = NDArray[np.int64]
Codes = NDArray[np.uint32]


@kernel
def weigh_pairs(
    seeds: Codes,
    item_offsets: Offsets,
    item_groups: Codes,
    offsets: Offsets,
    codes: Codes,
    owners: Codes,
    weights: NDArray[np.float64],
    slots: Codes,
    bounds: Offsets,
    neighbours: Codes,
    last_owner: Codes,
    buyers: Codes,
    weighted: NDArray[np.float64],
) -> None:
    """For each pair of a block, count the different owners of its groups and add up the groups' weights.

    Pair `p` is written at `p + 1`; place 0 takes the pairs that are not in the block. `slots` is all zero
    before and after. An owner's groups must be adjacent, so that a change of owner means a new one.
    """
    for row, seed in enumerate(seeds):
        for pair in range(bounds[row], bounds[row + 1]):
            slots[neighbours[pair]] = pair + 1
        for place in range(item_offsets[seed], item_offsets[seed + 1]):
            look_ahead(offsets, codes, item_groups, place)
            soon = item_groups[min(place + AHEAD, len(item_groups) - 1)]
            prefetch(owners.ctypes.data + 4 * soon)
            prefetch(weights.ctypes.data + 8 * soon)
            group = item_groups[place]
            owner, weight = owners[group] + 1, weights[group]
            for entry in range(np.uint64(offsets[group]), np.uint64(offsets[group + 1])):
                slot = slots[codes[entry]]
                if slot:
                    buyers[slot] += last_owner[slot] != owner
                    last_owner[slot] = owner
                    weighted[slot] += weight
        for pair in range(bounds[row], bounds[row + 1]):
            slots[neighbours[pair]] = 0
