"""Count given itemsets in the baskets: in all, by label, by distinct customer, or as money.

Itemsets that share their rarest item are counted together, on bitsets over that item's baskets.
"""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets
from basket.baskets.holders import holders, look_ahead
from basket.baskets.indexes import owners, starts
from basket.mining.ranking import SORTED
from basket.native.jit import kernel
from basket.native.machine import lowest_bit, popcount
from basket.native.threads import in_parallel, thread_count

_COUNT, _HISTOGRAM, _DISTINCT, _MONEY = range(4)
_NO_LABELS, _NO_AMOUNTS = np.zeros(0, np.int64), np.zeros(0, np.float32)


class Covers:
    """Each method takes a list column of item codes, with no empty list, and answers row by row."""

    def __init__(self, baskets: Baskets) -> None:
        self.baskets = baskets

    def count(self, sets: pl.Series) -> NDArray[np.int64]:
        return self._tally(sets, _COUNT)[:, 0].astype(np.int64)

    def histogram(self, sets: pl.Series, labels: NDArray[np.int64], width: int) -> NDArray[np.float64]:
        """A column for each label below `width`: the baskets with that label that hold the set."""
        return self._tally(sets, _HISTOGRAM, labels, width)

    def customers(self, sets: pl.Series) -> NDArray[np.int64]:
        """How many different customers bought the set. A guest's order is one customer."""
        return self._tally(sets, _DISTINCT, self._owners)[:, 0].astype(np.int64)

    def revenue(self, sets: pl.Series) -> NDArray[np.float64]:
        """The money spent on the set's items, in the baskets that hold them all."""
        return self._tally(sets, _MONEY)[:, 0]

    @cached_property
    def holders(self) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
        return holders(self.baskets.offsets, self.baskets.codes, self.baskets.counts)

    @cached_property
    def _owners(self) -> NDArray[np.int64]:
        return owners(self.baskets)

    def _tally(
        self, sets: pl.Series, mode: int, labels: NDArray[np.int64] = _NO_LABELS, width: int = 1
    ) -> NDArray[np.float64]:
        if sets.is_empty():
            return np.zeros((0, width))
        distinct = (
            pl.DataFrame({"set": sets.list.eval(SORTED)})
            .with_row_index()
            .group_by("set")
            .agg("index")
            .sort(pl.col("set").list.last())
        )
        bounds = starts(distinct["set"].list.len().to_numpy())
        items = distinct["set"].explode().cast(pl.Int64).to_numpy(writable=True)
        groups = np.flatnonzero(np.diff(items[bounds[1:] - 1], prepend=-1, append=-1))
        baskets, result = self.baskets, np.zeros((distinct.height, width))
        amounts = _NO_AMOUNTS if baskets.amounts is None else baskets.amounts
        rows = (baskets.offsets, baskets.codes, amounts, *self.holders)
        shares = min(thread_count(), 1 + distinct.height // 200)
        in_parallel(
            lambda share: _cover(rows, bounds, items, groups, mode, labels, result, share, shares), shares
        )
        inverse = np.empty(len(sets), np.int64)
        repeats = distinct["index"].list.len().to_numpy()
        inverse[distinct["index"].explode().to_numpy()] = np.repeat(np.arange(distinct.height), repeats)
        return result[inverse]


@kernel
def _cover(
    rows: tuple[NDArray[Any], ...],
    bounds: NDArray[np.int64],
    items: NDArray[np.int64],
    groups: NDArray[np.int64],
    mode: int,
    labels: NDArray[np.int64],
    result: NDArray[np.float64],
    share: int,
    shares: int,
) -> None:
    """Set `s` is `items[bounds[s]:bounds[s + 1]]`, ascending. A group's sets all end in its anchor."""
    offsets, codes, amounts, firsts, holding = rows
    slot = np.zeros(len(firsts), np.int64)  # an item's bitset in this group; 0 takes all other items
    latest = np.zeros(len(labels), np.int64)  # the last set in which a label was seen, plus 1
    for group in range(share, len(groups) - 1, shares):
        first, last = groups[group], groups[group + 1]
        anchor = items[bounds[first + 1] - 1]
        start, baskets = firsts[anchor], firsts[anchor + 1] - firsts[anchor]
        slots, words = 1, (baskets + 63) >> 6
        for cell in range(bounds[first], bounds[last]):
            if not slot[items[cell]]:
                slot[items[cell]], slots = slots, slots + 1
        bits = np.zeros(slots * words, np.int64)
        for position in range(baskets):
            bits[slot[anchor] * words + (position >> 6)] |= 1 << (position & 63)
            if slots == 2:
                continue
            look_ahead(offsets, codes, holding, start + position)
            cell = offsets[holding[start + position]]
            while codes[cell] < anchor:
                bits[slot[codes[cell]] * words + (position >> 6)] |= 1 << (position & 63)
                cell += 1

        for row in range(first, last):
            for word in range(words):
                covered = -1
                for cell in range(bounds[row], bounds[row + 1]):
                    covered &= bits[slot[items[cell]] * words + word]
                if mode == _COUNT:
                    result[row, 0] += popcount(covered)
                    continue
                while covered:
                    basket = holding[start + 64 * word + lowest_bit(covered)]
                    covered &= covered - 1
                    if mode == _HISTOGRAM:
                        result[row, labels[basket]] += 1
                    elif mode == _DISTINCT:
                        result[row, 0] += latest[labels[basket]] != row + 1
                        latest[labels[basket]] = row + 1
                    else:
                        line = offsets[basket]
                        for cell in range(bounds[row], bounds[row + 1]):
                            while codes[line] != items[cell]:
                                line += 1
                            result[row, 0] += amounts[line]
        for cell in range(bounds[first], bounds[last]):
            slot[items[cell]] = 0
