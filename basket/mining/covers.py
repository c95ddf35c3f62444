"""Count given itemsets in the baskets: in all, by label, by distinct customer, or as money.

Itemsets that share their rarest item are counted together, on bitsets over that item's baskets.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.data.chunking import count_codes
from basket.data.csr import CSRArrays, row_numbers, starts, take_rows
from basket.data.inverted_index import inverted_index, look_ahead
from basket.jit.decorators import inline, kernel
from basket.jit.machine import lowest_bit, popcount
from basket.jit.threads import parallel_map, per_thread, threads_for

_COUNT, _HISTOGRAM, _BUYERS, _MONEY = range(4)
_NO_AMOUNTS = np.zeros(0, np.float32)
_LOW = 0xFFFFFFFF
_SETS_A_THREAD = 200
_VISITS_A_TASK = 100_000_000
"""Of a set to a basket of its anchor."""
_LONG = 16
"""A basket with this many times the items of a group is searched for them, not read through."""

Ints = NDArray[np.int64]
Codes = NDArray[np.uint32]
Labels = Callable[[Baskets], NDArray[np.int64]]
"""Gives each basket of a partition its label."""


class Covers:
    """Each method takes a list column of item codes, with no empty list, and answers row by row."""

    def __init__(self, baskets: AnyBaskets) -> None:
        self.baskets = baskets
        self._partitions = baskets.partitions.map(_IndexedBaskets)

    def count(self, sets: pl.Series) -> NDArray[np.int64]:
        return self._sum(sets, _COUNT)[:, 0].astype(np.int64)

    def histogram(
        self, sets: pl.Series, labels: Labels | NDArray[np.int64], width: int
    ) -> NDArray[np.float64]:
        """A column for each label below `width`: the baskets with that label that hold the set.

        Baskets of one partition may have their labels as an array.
        """
        table, places = self.distinct_histograms(sets, labels, width)
        return table[places]

    def distinct_histograms(
        self, sets: pl.Series, labels: Labels | NDArray[np.int64], width: int
    ) -> tuple[NDArray[np.float64], Ints]:
        """The `histogram` of each different set, and each row's place among those."""
        return self._distinct_sums(sets, _HISTOGRAM, labels if callable(labels) else lambda _: labels, width)

    def customers(self, sets: pl.Series) -> NDArray[np.int64]:
        """How many different customers bought the set. A guest's order is one customer."""
        return self.buyers(sets)[0].astype(np.int64)

    def buyers(self, sets: pl.Series) -> NDArray[np.float64]:
        """Three rows of sums over the customers who bought the set, each in n of their N orders: of 1,
        of n times n, and of n times N."""
        return self._sum(sets, _BUYERS, width=3).T

    def money(self, sets: pl.Series, name: str = "revenue") -> NDArray[np.float64]:
        """The `revenue`, `cost` or `margin` of the set's items, in the baskets that hold them all."""
        if name == "margin":
            return self.money(sets) - self.money(sets, "cost")
        if (sets.list.len() == 1).all():
            n_items = self.baskets.n_items
            by_item = self.baskets.partitions.total(
                lambda part: count_codes(part.codes, n_items, part.values[name])
            )
            return by_item[sets.list.first().to_numpy()]
        return self._sum(sets, _MONEY, column=name)[:, 0]

    def _sum(self, sets: pl.Series, mode: int, width: int = 1, column: str = "") -> NDArray[np.float64]:
        sums, places = self._distinct_sums(sets, mode, None, width, column)
        return sums[places]

    def _distinct_sums(
        self, sets: pl.Series, mode: int, labels: Labels | None, width: int, column: str = ""
    ) -> tuple[NDArray[np.float64], Ints]:
        if sets.is_empty():
            return np.zeros((0, width)), np.arange(0)
        distinct, places = _distinct(sets)
        return self._partitions.total(lambda part: part.sum(distinct, mode, labels, width, column)), places


class _Sets(NamedTuple):
    rows: CSRArrays
    """Each set's items, ascending."""
    groups: NDArray[np.int64]
    """The sets from one of these to the next end in the same item, their anchor."""


def _distinct(sets: pl.Series) -> tuple[_Sets, NDArray[np.int64]]:
    """The different sets, and each row's place among them."""
    sizes = sets.list.len().cast(pl.Int64).to_numpy()
    bounds = starts(sizes)
    items = np.sort(row_numbers(sizes) << 32 | sets.explode().cast(pl.Int64).to_numpy()) & _LOW

    # A hash brings equal sets together. They are then compared, so a collision only costs a second count.
    hashes = np.add.reduceat(pl.Series(items).hash().to_numpy(), bounds[:-1]).view(np.int64)
    order = np.argsort(items[bounds[1:] - 1] << 32 | hashes & _LOW)
    (bounds, items), sizes = take_rows(bounds, order, items), sizes[order]
    differs = items != items[np.arange(len(items)) - sizes.repeat(sizes)]
    is_new = np.logical_or.reduceat(differs, bounds[:-1]) | (np.diff(sizes, prepend=0) != 0)

    places = np.empty(len(sets), np.int64)
    places[order] = np.cumsum(is_new) - 1
    bounds, items = take_rows(bounds, np.flatnonzero(is_new), items)
    groups = np.flatnonzero(np.diff(items[bounds[1:] - 1], prepend=-1, append=-1))
    return _Sets(CSRArrays(bounds, items), groups), places


class _IndexedBaskets:
    """No customer is in two partitions, so every count adds up over them."""

    def __init__(self, baskets: Baskets) -> None:
        self._baskets = baskets

    @cached_property
    def _index(self) -> CSRArrays:
        return inverted_index(self._baskets.offsets, self._baskets.codes, self._baskets.counts)

    @cached_property
    def _orders_of_owner(self) -> NDArray[np.int64]:
        return np.bincount(self._baskets.owners)

    def sum(
        self, sets: _Sets, mode: int, labels: Labels | None, width: int, column: str
    ) -> NDArray[np.float64]:
        baskets, result = self._baskets, np.zeros((len(sets.rows.offsets) - 1, width))
        labelled = orders = np.zeros(0, np.int64)
        if mode == _BUYERS:
            labelled, orders = baskets.owners, self._orders_of_owner
        elif labels:
            labelled = labels(baskets)
        amounts = baskets.values.get(column, _NO_AMOUNTS)
        rows = baskets.offsets, baskets.codes.view(np.uint32), *self._index, amounts, labelled, orders

        # No group has more items than cells, and all of them are in the catalogue before its anchor.
        bounds, items = sets.rows
        anchors = items[bounds[sets.groups[1:]] - 1]
        slots = np.minimum(np.diff(bounds[sets.groups]), anchors + 1) + 1
        holding = baskets.counts[anchors]
        words = int((slots * ((holding + 63) >> 6)).max())

        sizes = baskets.n_items, baskets.n_items + 1, words, int(holding.max()), len(orders), len(orders)
        scratch = per_thread(lambda: [np.zeros(size, np.int64) for size in sizes])

        # Groups are dealt out like cards, so that each task has its share of the best sellers.
        threads = threads_for(len(result), _SETS_A_THREAD)
        n_tasks = threads * (1 + int(np.diff(sets.groups) @ holding) // _VISITS_A_TASK)

        def cover(task: int) -> None:
            slot, members, bits, own_labels, latest, times = scratch()
            own = slot, members, bits, own_labels, latest, times
            _cover(*rows, bounds, items, sets.groups, mode, *own, result, task, n_tasks)

        parallel_map(cover, range(min(n_tasks, len(anchors))), threads=threads)
        return result


@kernel
def _cover(
    offsets: Ints,
    codes: Codes,
    firsts: Ints,
    holding: Codes,
    amounts: NDArray[np.float32],
    labels: Ints,
    orders: Ints,
    bounds: Ints,
    items: Ints,
    groups: Ints,
    mode: int,
    slot: Ints,
    members: Ints,
    bits: Ints,
    own_labels: Ints,
    latest: Ints,
    times: Ints,
    result: NDArray[np.float64],
    task: int,
    n_tasks: int,
) -> None:
    """The arrays come singly, since numba would count a reference each time it took one from a tuple.

    offsets, codes, firsts, holding: the baskets, and their inverted index.
    orders: where labels are customers, label -> its baskets.
    bounds, items, groups: the `_Sets`.
    slot, members: item -> its bitset in this group, and back. Bitset 0 takes all other items.
    own_labels: those of the anchor's baskets, side by side, as each is read once for every set that it holds.
    latest, times: label -> the last set in which it was seen, plus 1, and how often it was seen there.
    """
    for group in range(task, len(groups) - 1, n_tasks):
        first, last = groups[group], groups[group + 1]
        anchor, slots = items[bounds[first + 1] - 1], 1
        for cell in range(bounds[first], bounds[last]):
            if not slot[items[cell]]:
                slot[items[cell]], members[slots], slots = slots, items[cell], slots + 1
        start, baskets = firsts[anchor], firsts[anchor + 1] - firsts[anchor]
        words = (baskets + 63) >> 6
        for word in range(slots * words):
            bits[word] = 0
        for position in range(baskets if len(labels) else 0):
            own_labels[position] = labels[holding[start + position]]

        # A bitset for each item of the group, over the anchor's baskets.
        for position in range(baskets):
            word, bit = position >> 6, 1 << (position & 63)
            bits[slot[anchor] * words + word] |= bit
            if slots == 2:
                continue
            look_ahead(offsets, codes, holding, start + position)
            cell, stop = offsets[holding[start + position]], offsets[holding[start + position] + 1]
            if stop - cell > _LONG * slots:
                for number in range(1, slots):
                    if codes[_place(codes, cell, stop, members[number])] == members[number]:
                        bits[number * words + word] |= bit
                continue
            while codes[np.uint64(cell)] < anchor:
                bits[np.uint64(slot[codes[np.uint64(cell)]] * words + word)] |= bit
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
                    position = 64 * word + lowest_bit(covered)
                    covered &= covered - 1
                    if mode == _HISTOGRAM:
                        result[row, own_labels[position]] += 1
                    elif mode == _BUYERS:
                        buyer = own_labels[position]
                        before = times[buyer] * (latest[buyer] == row + 1)
                        latest[buyer], times[buyer] = row + 1, before + 1
                        result[row, 0] += before == 0
                        result[row, 1] += 2 * before + 1
                        result[row, 2] += orders[buyer]
                    else:
                        basket = holding[start + position]
                        for cell in range(bounds[row], bounds[row + 1]):
                            result[row, 0] += amounts[
                                _place(codes, offsets[basket], offsets[basket + 1], items[cell])
                            ]
        for number in range(1, slots):
            slot[members[number]] = 0


@inline
def _place(codes: Codes, start: int, stop: int, item: int) -> int:
    """Where the item is in the basket `codes[start:stop]`, if it is there."""
    length = stop - start
    while length > 1:
        half = length >> 1
        start += half * (codes[start + half] <= item)
        length -= half
    return start
