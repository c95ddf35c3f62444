"""Kernels for what a build needs of pairs beyond their count: buyers and weighted counts."""

import numpy as np
from numpy.typing import NDArray

from basket.data.inverted_index import look_ahead
from basket.jit.decorators import kernel
from basket.jit.machine import prefetch

Offsets = NDArray[np.int64]
Codes = NDArray[np.uint32]

HITS = 1024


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
    hits: NDArray[np.uint64],
    bounds: Offsets,
    neighbours: Codes,
    last_owner: Codes,
    buyers: Codes,
    weighted: NDArray[np.float64],
) -> None:
    """For each pair of a block, count the different owners of its groups and add up the groups' weights.

    `slots` has each pair's place plus 1, and is all zero before and after. An owner's groups must be
    adjacent, so that a change of owner means a new one. Meetings are first listed in `hits`, which has room
    for `HITS` and one whole group. That takes no branch, and gives owners and weights time to be fetched.
    """
    for row, seed in enumerate(seeds):
        for pair in range(bounds[row], bounds[row + 1]):
            slots[neighbours[pair]] = pair + 1
        place, stop = item_offsets[seed], item_offsets[seed + 1]
        while place < stop and bounds[row] < bounds[row + 1]:
            found = np.uint64(0)
            while place < stop and found < HITS:
                look_ahead(offsets, codes, item_groups, place)
                group, place = item_groups[place], place + 1
                prefetch(owners.ctypes.data + 4 * group)
                prefetch(weights.ctypes.data + 8 * group)
                for entry in range(np.uint64(offsets[group]), np.uint64(offsets[group + 1])):
                    slot = slots[codes[entry]]
                    hits[found] = np.uint64(group) << np.uint64(32) | slot
                    found += np.uint64(slot > 0)
            for hit in range(found):
                at, group = np.uint32(hits[hit] - np.uint64(1)), np.uint32(hits[hit] >> np.uint64(32))
                buyers[at] += last_owner[at] != owners[group] + 1
                last_owner[at] = owners[group] + 1
                weighted[at] += weights[group]
        for pair in range(bounds[row], bounds[row + 1]):
            slots[neighbours[pair]] = 0
