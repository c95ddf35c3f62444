"""The products that a source's orders hold beyond chance. A source is an item, or a group such as a type.

Chance is the other lines of the source's orders times the product's share of all lines, so a best seller
has no head start.
"""

import math
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import row_chunks
from basket.data.csr import CSR, CSRArrays, row_numbers, starts
from basket.data.inverted_index import AHEAD, inverted_index, look_ahead
from basket.data.shards import ItemRows, Shard, by_item
from basket.jit.decorators import kernel
from basket.jit.machine import int64, prefetch
from basket.jit.threads import parallel_map, per_thread
from basket.methods.fitting.purchases import Floats, Ints, Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.similarity.outsize import LARGE, OutsizeGroups
from basket.similarity.pairs import Pairs

_FULL_SIZE = 60  # a larger order weighs less, so that wholesale orders do not decide
_DOUBT = 0.5  # standard deviations of chance that are taken off an excess
_UNITS = 256  # of weight, in one order
_BITS = 27  # a count of orders or buyers shares a word with a larger number, which stands above it
_COUNT = (1 << _BITS) - 1
_BLOCK = 1 << 20  # pairs that a block has room for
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


def best_excess(training: TrainingSet, products: Products, depth: Depth, sources: Ints) -> Excesses:
    """A list of other types' products for each source.

    sources: code -> the source that it belongs to, within one type. 0 stands for none, whose list is empty.
    """
    lines = np.bincount(sources, training.baskets.counts * (sources > 0)).astype(np.int64)
    if not lines.any():
        weight, nothing = np.zeros(len(lines)), np.zeros(0, np.uint32)
        return Excesses(starts(lines), lines, weight, weight, nothing, np.zeros(0), nothing)
    shards = by_item(training.partitions.map(_rows), lines, groups=np.where(sources > 0, sources, len(lines)))
    blocks = chain.from_iterable(shards.gather(partial(_of_shard, products, depth, sources)))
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


def _rows(part: Purchases) -> ItemRows:
    orders = part.by_order
    return ItemRows(orders.offsets, orders.codes, orders.n_items, part.owners, order_weights(part))


class _Orders(NamedTuple):
    """An owner's orders are adjacent."""

    holding: CSRArrays
    """Source -> its orders, each once for every product of it that the order has."""
    items: CSRArrays
    tags: NDArray[np.uint32]
    """Order -> its owner and its units of weight, side by side for one fetch."""


class _Block(NamedTuple):
    """As `Excesses`, for a few sources and with every excess above 0."""

    offsets: Ints
    totals: Ints
    weight: Floats
    other_lines: Floats
    neighbours: NDArray[np.uint32]
    excess: Floats
    counts: NDArray[np.uint32]
    values: Floats
    """The excess times the neighbour's appeal."""


def _of_shard(
    products: Products, depth: Depth, sources: Ints, shard: Shard
) -> list[tuple[NDArray[Any], ...]]:
    rows, n_items = shard.rows, shard.rows.n_items
    assert rows.owners is not None and rows.weights is not None
    lines = np.bincount(sources, rows.counts).astype(np.int64)
    holding = inverted_index(rows.offsets, sources.astype(np.int32).take(rows.codes), lines)
    tags = np.column_stack((rows.owners, (rows.weights * _UNITS).astype(np.uint32)))
    orders, own_type = _Orders(holding, rows.arrays, tags), np.zeros(len(lines), np.int64)
    own_type[sources] = products.types
    apart = _outsize(rows.take(np.flatnonzero((rows.weights == 0) & (rows.sizes > 0))), sources)

    work = np.bincount(sources, rows.per_item(rows.sizes * (rows.weights > 0)) * (sources > 0))
    room = np.minimum(work // products.min_customers, n_items).astype(np.int64)

    @per_thread
    def scratch() -> tuple[NDArray[Any], ...]:
        size = _BLOCK + n_items + 1
        return np.zeros((n_items, 2), np.int64), *np.empty((2, size), np.uint32), *np.empty((2, size))

    def of_block(some: slice) -> tuple[NDArray[Any], ...]:
        seeds, (tallies, neighbours, counts, excess, values) = shard.items[some], scratch()
        bounds, totals = np.zeros(len(seeds) + 1, np.int64), np.zeros(len(seeds), np.int64)
        weight, other_lines = np.zeros((2, len(seeds)))
        out = _Block(bounds, totals, weight, other_lines, neighbours, excess, counts, values)
        _weigh(seeds.start, orders, products, own_type, tallies, out)
        in_bits = np.arange(seeds.start, seeds.stop, dtype=np.uint32) + np.uint32(n_items)
        sizes, at = best_varied(
            Pairs(in_bits, bounds, neighbours, counts), values[: bounds[-1]], products, depth
        )
        whole = apart.whole_counts(Pairs(in_bits, starts(sizes), neighbours[at], counts[at]))
        return sizes, totals, weight, other_lines, neighbours[at], excess[at], whole

    blocks = row_chunks(starts(room[shard.items.start : shard.items.stop]), _BLOCK)
    return parallel_map(of_block, [some for some, _ in blocks])


def _outsize(orders: CSR, sources: Ints) -> OutsizeGroups:
    """These are too large to walk, but a reason counts them. The sources' codes follow the items'."""
    codes: Ints = np.append(orders.codes, orders.n_items + sources[orders.codes])
    row, n_codes = np.tile(row_numbers(orders.sizes), 2), orders.n_items + sources.max() + 1
    return OutsizeGroups(CSR.from_entries(row, codes, len(orders), n_codes), np.ones(len(orders), bool))


@kernel
def _weigh(
    first_seed: int, orders: _Orders, products: Products, own_type: Ints, tallies: Ints, out: _Block
) -> None:
    """Walk each source's orders once, and list a product when its last needed buyer turns up.

    A product's tally is its weight above its orders, and its last visit above its buyers. A visit is the
    place in `holding`, from 1, at which a buyer's orders start. So a tally that another source left behind
    is known by its visit, and none has to be cleared.
    """
    (firsts, holding), (offsets, codes), found = orders.holding, orders.items, out.neighbours
    end = 0
    for row in range(len(out.totals)):
        seed, met = first_seed + row, np.uint64(end)
        first, stop = firsts[seed], firsts[seed + 1] if seed else 0
        last_order = last_owner = visit = -1
        for place in range(first, stop):
            look_ahead(offsets, codes, holding, place)
            prefetch(orders.tags.ctypes.data + 8 * holding[min(place + AHEAD, len(holding) - 1)])
            order = int64(holding[place])
            if order == last_order:
                continue
            owner, units, last_order = int64(orders.tags[order, 0]), int64(orders.tags[order, 1]), order
            out.totals[row] += 1
            if not units:
                continue
            if owner != last_owner:
                last_owner, visit = owner, place + 1
            out.weight[row] += units / _UNITS
            out.other_lines[row] += units / _UNITS * (offsets[order + 1] - offsets[order] - 1)
            for cell in range(np.uint64(offsets[order]), np.uint64(offsets[order + 1])):
                other = codes[cell]
                sums, seen = tallies[other, 0], tallies[other, 1]
                is_own = np.uint64((seen >> _BITS) - first - 1) < np.uint64(stop - first)
                is_new = seen >> _BITS != visit
                buyers = (seen & (_COUNT * is_own)) + is_new
                tallies[other, 0] = sums * is_own + (units << _BITS | 1)
                tallies[other, 1] = visit << _BITS | buyers
                found[met] = other
                met += np.uint64(is_new & (buyers == products.min_customers))
        for entry in range(end, np.int64(met)):
            other = found[entry]
            sums, expected = tallies[other, 0], out.other_lines[row] * products.share[other]
            excess = (sums >> _BITS) / _UNITS - expected - _DOUBT * math.sqrt(expected)
            found[end], out.counts[end], out.excess[end] = other, sums & _COUNT, excess
            out.values[end] = excess * products.appeal[other]
            end += (excess > 0) & (products.types[other] != own_type[seed])
        out.offsets[row + 1] = end
