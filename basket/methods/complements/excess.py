"""The products that a source's orders hold beyond chance. A source is an item, or a group such as a type.

Chance is the other lines of the source's orders times the product's share of all lines, so a best seller
has no head start.
"""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import spans, starts
from basket.data.shards import ItemRows, Shard, by_item
from basket.jit.decorators import kernel
from basket.methods.fitting.purchases import Floats, Ints, Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.similarity.outsize import LARGE, OutsizeGroups
from basket.similarity.pairs import PairCounter, Pairs

_FULL_SIZE = 60  # a larger order weighs less, so that wholesale orders do not decide
_DOUBT = 0.5  # standard deviations of chance that are taken off an excess
_UNITS = 4096  # of weight, in one order
_WIDER = 2  # a list is thinned from this many times its length


class Products(NamedTuple):
    """By code."""

    types: Ints
    share: Floats
    """Of the weighted lines."""
    appeal: Floats
    """Products are ranked times this: low for what has stopped selling."""
    id_order: NDArray[np.uint32]
    min_customers: int


class Depth(NamedTuple):
    """How many products a list has at most."""

    in_all: int
    per_type: int


class Excesses(NamedTuple):
    """Source `s` has the entries `offsets[s]:offsets[s + 1]`, best first."""

    offsets: Ints
    totals: Ints
    """Source -> its orders."""
    weight: Floats
    """Source -> the weight of its orders."""
    other_lines: Floats
    """Source -> the weight of their other lines."""
    neighbours: NDArray[np.uint32]
    excess: Floats
    """The neighbour's weight in the source's orders, beyond chance."""
    counts: NDArray[np.uint32]
    """The source's orders that hold the neighbour."""


def order_weights(part: Purchases) -> Floats:
    """Multiples of a power of two, which add up to the same in any order, and so on any cluster."""
    sizes, half_life = part.baskets.sizes, 0.5 * part.calendar.horizon
    weights = 2 * 0.5 ** (part.age / half_life) * np.minimum(1, _FULL_SIZE / np.maximum(sizes, 1)) ** 2
    return np.ceil(weights * _UNITS) / _UNITS * (sizes <= LARGE)


def best_excess(
    training: TrainingSet, products: Products, depth: Depth, groups: Ints | None = None
) -> Excesses:
    """A list of other types' products for each item, or for each of the `groups`.

    groups: code -> its group, within one type. Group 0 stands for none, and has an empty list.
    """
    work, own_type = training.baskets.counts, products.types
    if groups is not None:
        work, own_type = np.bincount(groups, work * (groups > 0)), np.zeros(groups.max() + 1, np.int64)
        own_type[groups] = products.types
    if not work.any():
        totals, weight, nothing = np.zeros(len(work), np.int64), np.zeros(len(work)), np.zeros(0, np.uint32)
        return Excesses(starts(totals), totals, weight, weight, nothing, np.zeros(0), nothing)
    shards = by_item(training.partitions.map(partial(_rows, groups)), work.astype(np.int64))
    blocks = chain.from_iterable(shards.gather(partial(_of_shard, products, depth, own_type)))
    sizes, *columns = map(np.concatenate, zip(*blocks, strict=True))
    return Excesses(starts(sizes), *columns)


def best_varied(pairs: Pairs, values: Floats, products: Products, depth: Depth) -> tuple[Ints, Ints]:
    """As `Pairs.best`, with only a few products of any one type."""
    sizes, places = pairs.best(values, _WIDER * depth.in_all, products.id_order)
    kinds = products.types[pairs.neighbours[places]]
    kept = _thin(kinds, *depth, np.zeros(len(products.types), np.int32), sizes, places)
    return sizes, places[:kept]


@kernel
def _thin(
    kinds: Ints, in_all: int, per_type: int, listed: NDArray[np.int32], sizes: Ints, places: Ints
) -> int:
    """Shorten the rows in place. `listed` counts a row's entries by type, and is zero between rows."""
    first = end = 0
    for row in range(len(sizes)):
        start, stop = end, first + sizes[row]
        for entry in range(first, stop):
            places[end] = places[entry]
            end += (listed[kinds[entry]] < per_type) & (end - start < in_all)
            listed[kinds[entry]] += 1
        for entry in range(first, stop):
            listed[kinds[entry]] = 0
        first, sizes[row] = stop, end - start
    return end


def _rows(groups: Ints | None, part: Purchases) -> ItemRows:
    """An order's groups stand before its items, whose codes are shifted past them."""
    items = part.by_order
    offsets, codes, shift = items.offsets, items.codes, 0
    if groups is not None:
        shift = int(groups.max()) + 1
        held = items.recoded(np.where(groups > 0, groups, -1), shift)
        offsets = offsets + held.offsets
        is_item = np.ones(offsets[-1], bool)
        is_item[spans(offsets[:-1], offsets[:-1] + held.sizes)] = False
        codes = np.empty(len(is_item), np.int32)
        codes[is_item], codes[~is_item] = items.codes + shift, held.codes
    return ItemRows(offsets, codes, shift + items.n_items, part.owners, order_weights(part))


def _of_shard(
    products: Products, depth: Depth, own_type: Ints, shard: Shard
) -> list[tuple[NDArray[Any], ...]]:
    owners, weights, shift = shard.rows.owners, shard.rows.weights, shard.rows.n_items - len(products.types)
    assert owners is not None and weights is not None
    apart = OutsizeGroups(shard.rows, weights == 0)  # too large to walk, but a reason counts them
    sources = items = apart.rest
    if shift:
        sources, items = items.keeping(items.codes < shift), items.keeping(items.codes >= shift)
    weight, other_lines = sources.per_item(weights), sources.per_item(weights * (items.sizes - 1))
    counter, totals = PairCounter(sources, products.min_customers, items), shard.rows.counts

    def of_block(pairs: Pairs) -> tuple[NDArray[Any], ...]:
        buyers, together = counter.weigh(pairs, owners, weights)
        seeds, others = pairs.seeds, pairs.neighbours - np.uint32(shift)
        expected = pairs.per_pair(other_lines[seeds]) * products.share.take(others)
        excess = together - expected - _DOUBT * np.sqrt(expected)
        excess *= (buyers >= products.min_customers) & (
            products.types.take(others) != pairs.per_pair(own_type[seeds])
        )
        values = excess * products.appeal.take(others)
        sizes, at = best_varied(replace(pairs, neighbours=others), values, products, depth)
        counts = apart.whole_counts(Pairs(seeds, starts(sizes), pairs.neighbours[at], pairs.counts[at]))
        return sizes, totals[seeds], weight[seeds], other_lines[seeds], others[at], excess[at], counts

    return counter.map(of_block, shard.items)
