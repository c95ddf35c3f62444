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
        return self._sum(sets, _HISTOGRAM, labels if callable(labels) else lambda _: labels, width)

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

    def _sum(
        self, sets: pl.Series, mode: int, labels: Labels | None = None, width: int = 1, column: str = ""
    ) -> NDArray[np.float64]:
        if sets.is_empty():
            return np.zeros((0, width))
        distinct, places = _distinct(sets)
        return self._partitions.total(lambda part: part.sum(distinct, mode, labels, width, column))[places]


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


class _CoverInput(NamedTuple):
    baskets: CSRArrays
    by_item: CSRArrays
    """Their inverted index."""
    amounts: NDArray[np.float32]
    labels: NDArray[np.int64]
    orders: NDArray[np.int64]
    """Where labels are customers: label -> its baskets."""


class _CoverScratch(NamedTuple):
    """A thread's scratch arrays."""

    slot: NDArray[np.int64]
    """Item -> its bitset in this group. Bitset 0 takes all other items."""
    members: NDArray[np.int64]
    """Bitset -> its item."""
    bits: NDArray[np.int64]
    labels: NDArray[np.int64]
    """Those of the anchor's baskets, side by side: each is read once for every set that it holds."""
    latest: NDArray[np.int64]
    """Label -> the last set in which it was seen, plus 1."""
    times: NDArray[np.int64]
    """Label -> how often it was seen in that set."""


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
        rows = _CoverInput(CSRArrays(baskets.offsets, baskets.codes), self._index, amounts, labelled, orders)

        # No group has more items than cells, and all of them are in the catalogue before its anchor.
        bounds, items = sets.rows
        anchors = items[bounds[sets.groups[1:]] - 1]
        slots = np.minimum(np.diff(bounds[sets.groups]), anchors + 1) + 1
        holding = baskets.counts[anchors]
        words = int((slots * ((holding + 63) >> 6)).max())

        sizes = baskets.n_items, baskets.n_items + 1, words, int(holding.max()), len(orders), len(orders)
        scratch = per_thread(lambda: _CoverScratch(*(np.zeros(size, np.int64) for size in sizes)))

        # Groups are dealt out like cards, so that each task has its share of the best sellers.
        threads = threads_for(len(result), _SETS_A_THREAD)
        n_tasks = threads * (1 + int(np.diff(sets.groups) @ holding) // _VISITS_A_TASK)
        parallel_map(
            lambda task: _cover(rows, sets, mode, scratch(), result, task, n_tasks),
            range(min(n_tasks, len(anchors))),
            threads=threads,
        )
        return result


@kernel
def _cover(
    rows: _CoverInput,
    sets: _Sets,
    mode: int,
    scratch: _CoverScratch,
    result: NDArray[np.float64],
    task: int,
    n_tasks: int,
) -> None:
    bounds, items, slot = sets.rows.offsets, sets.rows.codes, scratch.slot
    offsets, codes = rows.baskets.offsets, rows.baskets.codes
    for group in range(task, len(sets.groups) - 1, n_tasks):
        first, last = sets.groups[group], sets.groups[group + 1]
        anchor, slots = items[bounds[first + 1] - 1], 1
        for cell in range(bounds[first], bounds[last]):
            if not slot[items[cell]]:
                slot[items[cell]], scratch.members[slots], slots = slots, items[cell], slots + 1
        words = _fill_bitsets(rows, scratch, anchor, slots)

        for row in range(first, last):
            for word in range(words):
                covered = -1
                for cell in range(bounds[row], bounds[row + 1]):
                    covered &= scratch.bits[slot[items[cell]] * words + word]
                if mode == _COUNT:
                    result[row, 0] += popcount(covered)
                    continue
                while covered:
                    position = 64 * word + lowest_bit(covered)
                    covered &= covered - 1
                    if mode == _HISTOGRAM:
                        result[row, scratch.labels[position]] += 1
                    elif mode == _BUYERS:
                        buyer = scratch.labels[position]
                        before = scratch.times[buyer] * (scratch.latest[buyer] == row + 1)
                        scratch.latest[buyer], scratch.times[buyer] = row + 1, before + 1
                        result[row, 0] += before == 0
                        result[row, 1] += 2 * before + 1
                        result[row, 2] += rows.orders[buyer]
                    else:
                        basket = rows.by_item.codes[rows.by_item.offsets[anchor] + position]
                        start, stop = offsets[basket], offsets[basket + 1]
                        for cell in range(bounds[row], bounds[row + 1]):
                            result[row, 0] += rows.amounts[_place(codes, start, stop, items[cell])]
        for number in range(1, slots):
            slot[scratch.members[number]] = 0


@inline
def _fill_bitsets(rows: _CoverInput, scratch: _CoverScratch, anchor: int, slots: int) -> int:
    """A bitset for each item of the group, over the anchor's baskets. Returns their length in words."""
    offsets, codes, slot, bits = rows.baskets.offsets, rows.baskets.codes, scratch.slot, scratch.bits
    firsts, holding = rows.by_item.offsets, rows.by_item.codes
    first, baskets = firsts[anchor], firsts[anchor + 1] - firsts[anchor]
    words = (baskets + 63) >> 6
    for word in range(slots * words):
        bits[word] = 0
    for position in range(baskets if len(rows.labels) else 0):
        scratch.labels[position] = rows.labels[holding[first + position]]
    for position in range(baskets):
        word, bit = position >> 6, 1 << (position & 63)
        bits[slot[anchor] * words + word] |= bit
        if slots == 2:
            continue
        look_ahead(offsets, codes, holding, first + position)
        cell, stop = offsets[holding[first + position]], offsets[holding[first + position] + 1]
        if stop - cell > _LONG * slots:
            for number in range(1, slots):
                if codes[_place(codes, cell, stop, scratch.members[number])] == scratch.members[number]:
                    bits[number * words + word] |= bit
            continue
        while codes[cell] < anchor:
            bits[slot[codes[cell]] * words + word] |= bit
            cell += 1
    return words


@inline
def _place(codes: NDArray[np.int32], start: int, stop: int, item: int) -> int:
    """Where the item is in the basket `codes[start:stop]`, if it is there."""
    length = stop - start
    while length > 1:
        half = length >> 1
        start += half * (codes[start + half] <= item)
        length -= half
    return start
