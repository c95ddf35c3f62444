"""Find an itemset's subsets among the rows of a table.

Each item gets 64 random bits, and a set is known by their sum. Two sets of a table with a million rows
agree by chance once in 30 million tables; that would show as a repeat, and other bits are drawn.
"""

from itertools import count

import numpy as np
from numpy.typing import NDArray

from basket.compat.mlxtend.frozensets import Levels
from basket.jit.decorators import kernel
from basket.jit.machine import prefetch

ABSENT = -1
_AHEAD = 16


class SubsetIndex:
    """Over distinct sets of numbers, in a table of `height` rows."""

    def __init__(self, levels: Levels, height: int) -> None:
        items = max((int(members.max()) + 1 for _, members in levels), default=0)
        for seed in count():
            self._bits = np.random.SFC64(seed).random_raw(items)
            self._sums = np.zeros(height, np.uint64)
            for rows, members in levels:
                self._sums[rows] = np.einsum("ij->i", self._bits.take(members))
            self._slots = np.full(4 << height.bit_length(), ABSENT, np.int32)
            if (self._find(self._sums, entering=True) == ABSENT).all():
                break

    def without_each(self, members: NDArray[np.integer]) -> NDArray[np.intp]:
        """By itemset and position, the row of the set without that item."""
        bits = self._bits.take(members)
        return self._find(np.einsum("ij->i", bits)[:, None] - bits)

    def all_subsets(self, members: NDArray[np.integer]) -> NDArray[np.intp]:
        """By itemset and mask, the row of the subset. The first item has the mask's highest bit."""
        sums = np.zeros((len(members), 1 << members.shape[1]), np.uint64)
        for place, bits in enumerate(self._bits[members].T[::-1]):
            np.add(sums[:, : 1 << place], bits[:, None], out=sums[:, 1 << place : 2 << place])
        return self._find(sums)

    def _find(self, sums: NDArray[np.uint64], entering: bool = False) -> NDArray[np.int64]:
        rows = np.empty(sums.shape, np.int64)
        _probe(self._slots, self._sums.view(np.int64), sums.ravel().view(np.int64), entering, rows.ravel())
        return rows


@kernel
def _probe(
    slots: NDArray[np.int32],
    sums: NDArray[np.int64],
    wanted: NDArray[np.int64],
    entering: bool,
    rows: NDArray[np.int64],
) -> None:
    """Look sums up in a hash table of rows, or enter them. Being random, a sum is its own hash."""
    mask = np.uint64(len(slots) - 1)
    for place in range(len(wanted)):
        if place + _AHEAD < len(wanted):
            prefetch(slots.ctypes.data + 4 * (wanted[place + _AHEAD] & len(slots) - 1))
        slot = np.uint64(wanted[place]) & mask
        while slots[slot] != ABSENT and sums[np.uint32(slots[slot])] != wanted[place]:
            slot = slot + np.uint64(1) & mask
        rows[place] = slots[slot]
        if entering:
            slots[slot] = place
