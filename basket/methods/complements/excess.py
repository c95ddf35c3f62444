"""The products that a source's orders hold beyond chance. A source is an item, or a group such as a type.

    score = (together - expected + prior_orders * the parent's score) / (orders + prior_orders)

`expected` is the other lines of the source's orders times the product's share of all lines. So a score is
the extra purchases in one order, and a best seller has no head start.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import count_codes
from basket.data.csr import spans, starts
from basket.data.inverted_index import inverted_index, look_ahead
from basket.data.shards import ItemRows, Shard, by_item
from basket.jit.decorators import kernel, step
from basket.jit.threads import parallel_map, thread_count
from basket.methods.fitting.purchases import Floats, Ints, Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.similarity.outsize import LARGE

_FULL_SIZE = 60  # a larger order weighs less, so that wholesale orders do not decide
_DOUBT = 0.5  # standard deviations of chance that are taken off an excess
_BATCH = 8192  # sources
_UNITS = 4096  # of weight, in one order
_WEIGHT, _ORDERS, _BUYERS, _LATEST = range(4)


class Lists(NamedTuple):
    """Source `s` has the entries `offsets[s]:offsets[s + 1]`, best first."""

    offsets: Ints
    neighbours: NDArray[np.int32]
    scores: Floats
    counts: NDArray[np.int32]
    """The orders that hold the neighbour: of the item, or else of its type."""
    by_item: NDArray[np.uint8]

    @classmethod
    def empty(cls, sources: int, entries: int = 0) -> "Lists":
        kinds = np.int32, np.float64, np.int32, np.uint8
        return cls(np.zeros(sources + 1, np.int64), *(np.zeros(entries, kind) for kind in kinds))  # type: ignore[arg-type]

    @classmethod
    def joined(cls, parts: list["Lists"]) -> "Lists":
        offsets = starts(np.concatenate([np.diff(part.offsets) for part in parts]))
        return cls(offsets, *map(np.concatenate, zip(*(part[1:] for part in parts), strict=True)))


class Level(NamedTuple):
    prior_orders: float
    """The parent's list counts as much as this many orders."""
    depth: int
    per_type: int
    only_reorders: bool = False
    """Whether it keeps to its parent's products, and their counts."""


class Products(NamedTuple):
    """By code."""

    types: Ints
    share: Floats
    """Of the weighted lines."""
    appeal: Floats
    """Scores are ranked times this: low for what has stopped selling, and never the same for two."""
    min_customers: int


class _Orders(NamedTuple):
    offsets: Ints
    codes: NDArray[np.uint32]
    owners: NDArray[np.uint32]
    weights: Floats
    firsts: Ints
    holding: NDArray[np.uint32]
    """Source `s` is in the orders `holding[firsts[s]:firsts[s + 1]]`."""


def order_weights(half_life: float, part: Purchases) -> Floats:
    """Multiples of a power of two, which add up to the same in any order, and so on any cluster."""
    sizes = part.baskets.sizes
    weights = 2 * 0.5 ** (part.age / half_life) * np.minimum(1, _FULL_SIZE / np.maximum(sizes, 1)) ** 2
    return np.ceil(weights * _UNITS) / _UNITS * (sizes <= LARGE)


def best_excess(
    training: TrainingSet,
    half_life: float,
    products: Products,
    level: Level,
    source_of: Ints | None,
    parents: tuple[Ints, Lists],
) -> tuple[Lists, Ints]:
    """Each source's list, and its number of orders.

    source_of: code -> its group, within one type. With None, each item is a source, and has a list only if
    its own orders add to its parent's.
    parents: code -> its row in the lists of the level above, and those lists.
    """
    groups = np.arange(training.n_items) if source_of is None else source_of
    n_sources, parent_of = int(groups.max()) + 1, parents[0]
    parent, own_type = np.zeros(n_sources, np.int64), np.zeros(n_sources, np.int64)
    parent[groups], own_type[groups] = parent_of, products.types
    shift = 0 if source_of is None else n_sources
    rows = training.partitions.map(partial(_rows, half_life, source_of, shift))
    shards = by_item(rows, np.bincount(groups, training.baskets.counts).astype(np.int64))
    found = shards.gather(partial(_of_shard, products, level, shift, parent, own_type, parents[1]))
    return Lists.joined([lists for lists, _ in found]), np.concatenate([orders for _, orders in found])


def _rows(half_life: float, source_of: Ints | None, shift: int, part: Purchases) -> ItemRows:
    """An order's groups stand before its items, whose codes are shifted past them."""
    items = part.by_order
    offsets, codes = items.offsets, items.codes
    if source_of is not None:
        groups = items.recoded(source_of, shift)
        offsets = offsets + groups.offsets
        is_item = np.ones(offsets[-1], bool)
        is_item[spans(offsets[:-1], offsets[:-1] + groups.sizes)] = False
        codes = np.empty(len(is_item), np.int32)
        codes[is_item], codes[~is_item] = items.codes + shift, groups.codes
    return ItemRows(offsets, codes, shift + items.n_items, part.owners, order_weights(half_life, part))


def _of_shard(
    products: Products, level: Level, shift: int, parent: Ints, own_type: Ints, above: Lists, shard: Shard
) -> tuple[Lists, Ints]:
    rows = shard.rows
    offsets, codes, owners, weights = rows.offsets, rows.codes, rows.owners, rows.weights
    assert owners is not None and weights is not None
    n_items, sources = len(products.types), codes
    bounds = offsets
    if shift:
        is_group = codes < shift
        bounds, sources = starts(is_group)[offsets], codes[is_group]
        offsets, codes = offsets - bounds, codes[~is_group] - np.int32(shift)
    counts = count_codes(sources, len(parent))
    orders = _Orders(
        offsets, codes.view(np.uint32), owners, weights, *inverted_index(bounds, sources, counts)
    )

    def of_batch(batch: Ints) -> Lists:
        lists = Lists.empty(len(batch), len(batch) * level.depth)
        seen, met = np.zeros((n_items, 4), np.int64), np.zeros(n_items + 1, np.uint32)
        scratch = seen, met, np.full(n_items, -1), *np.zeros((2, n_items))
        _fill(orders, products, level, batch, parent, own_type, above, not shift, *scratch, lists)
        return Lists(lists.offsets, *(column[: lists.offsets[-1]].copy() for column in lists[1:]))  # type: ignore[arg-type]

    own = np.arange(shard.items.start, shard.items.stop)
    work = starts(counts[own] + 10)
    cuts = work.searchsorted(np.linspace(0, work[-1], 2 * thread_count() + len(own) // _BATCH + 1)[1:-1])
    return Lists.joined(parallel_map(of_batch, np.split(own, cuts))), counts[own]


@kernel
def _fill(
    orders: _Orders,
    products: Products,
    level: Level,
    sources: Ints,
    parent: Ints,
    own_type: Ints,
    above: Lists,
    of_items: bool,
    seen: NDArray[np.int64],
    met: NDArray[np.uint32],
    inherited: Ints,
    keys: Floats,
    scores: Floats,
    out: Lists,
) -> None:
    """Between sources, `seen` is 0 and `inherited` -1."""
    end = 0
    for row in range(len(sources)):
        source = sources[row]
        out.offsets[row + 1] = end
        if of_items and orders.firsts[source + 1] - orders.firsts[source] < products.min_customers:
            continue
        distinct, weight, other_lines, has_enormous = _meet(orders, source, seen, met)
        for entry in range(above.offsets[parent[source]], above.offsets[parent[source] + 1]):
            other = above.neighbours[entry]
            inherited[other], met[distinct] = entry, other
            distinct += seen[other, _ORDERS] == 0

        start, has_news = end, False
        for place in range(distinct):
            other = met[place]
            is_public, entry = seen[other, _BUYERS] >= products.min_customers, inherited[other]
            if entry < 0 and (level.only_reorders or not is_public):
                continue
            expected = other_lines * products.share[other]
            excess = seen[other, _WEIGHT] / _UNITS - expected
            if excess > 0:  # what too few customers bought may not count in a product's favour
                excess -= _DOUBT * math.sqrt(expected)
                excess *= is_public and excess > 0
            prior = above.scores[entry] if entry >= 0 else 0.0
            score = (excess + level.prior_orders * prior) / (weight + level.prior_orders)
            if score > 0 and products.types[other] != own_type[source]:
                keys[other], scores[other], has_news = (
                    score * products.appeal[other],
                    score,
                    has_news or excess > 0,
                )
                if excess <= 0 or level.only_reorders:
                    seen[other, _ORDERS] = 0
                free, alike = start, 0  # the entry that makes way, or the end
                while free < end:
                    alike += products.types[out.neighbours[free]] == products.types[other]
                    if alike == level.per_type or free == start + level.depth - 1:
                        break
                    free += 1
                if free < end and keys[other] <= keys[out.neighbours[free]]:
                    continue
                end += free == end
                while free > start and keys[out.neighbours[free - 1]] < keys[other]:
                    out.neighbours[free] = out.neighbours[free - 1]
                    free -= 1
                out.neighbours[free] = other

        if of_items and not has_news:
            end = start
        for entry in range(start, end):
            other = out.neighbours[entry]
            out.scores[entry] = scores[other]
            if seen[other, _ORDERS]:
                more = _in_enormous(orders, source, other) if has_enormous else 0
                out.counts[entry], out.by_item[entry] = seen[other, _ORDERS] + more, of_items
            else:
                out.counts[entry] = above.counts[inherited[other]]
        out.offsets[row + 1] = end
        for place in range(distinct):
            inherited[met[place]] = -1
            for figure in range(4):
                seen[met[place], figure] = 0


@step
def _meet(
    orders: _Orders, source: int, seen: NDArray[np.int64], met: NDArray[np.uint32]
) -> tuple[int, float, float, bool]:
    """List and count what the source's orders hold. Also gives their weight, and their other lines'."""
    offsets, codes, holding = orders.offsets, orders.codes, orders.holding
    distinct, weight, other_lines, has_enormous = 0, 0.0, 0.0, False
    for place in range(orders.firsts[source], orders.firsts[source + 1]):
        look_ahead(offsets, codes, holding, place)
        order = holding[place]
        if not orders.weights[order]:
            has_enormous = True
            continue
        buyer, units = orders.owners[order] + 1, int(orders.weights[order] * _UNITS)
        weight += orders.weights[order]
        other_lines += orders.weights[order] * (offsets[order + 1] - offsets[order] - 1)
        for cell in range(offsets[order], offsets[order + 1]):
            other = codes[cell]
            met[distinct] = other
            distinct += seen[other, _ORDERS] == 0
            seen[other, _WEIGHT] += units
            seen[other, _ORDERS] += 1
            seen[other, _BUYERS] += seen[other, _LATEST] != buyer
            seen[other, _LATEST] = buyer
    return distinct, weight, other_lines, has_enormous


@step
def _in_enormous(orders: _Orders, source: int, other: int) -> int:
    """Orders that are too large to walk have no weight, but a reason counts them."""
    count = 0
    for place in range(orders.firsts[source], orders.firsts[source + 1]):
        order = orders.holding[place]
        if not orders.weights[order]:
            low, high = orders.offsets[order], orders.offsets[order + 1]
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if orders.codes[middle] <= other else (low, middle)
            count += orders.codes[low] == other
    return count
