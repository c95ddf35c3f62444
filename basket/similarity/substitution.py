"""The evidence that one product can stand in for another of its type.

- **Shared buyers**: customers who bought both. Each purchase of the one is passed on to its buyer's other
  products of the type, as often as they buy those: a step of a random walk. Old purchases weigh less.
- **Switching**: customers whose next order of the type had the one in place of the other.
- **Likeness**: of price, brand and the words of the name.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from basket.data import AnyBaskets, Baskets
from basket.data.calendar import Calendar
from basket.data.chunking import row_chunks
from basket.data.csr import CSRArrays, row_numbers, starts, take_rows
from basket.data.ids import id_order, owners
from basket.data.product_types import groups_at, level_columns
from basket.data.shards import ItemRows, Shard, by_item
from basket.data.words import WORD, split_words
from basket.jit.decorators import inline, kernel
from basket.jit.machine import popcount
from basket.jit.threads import parallel_map, thread_count
from basket.similarity.pairs import PairCounter, Pairs

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_MOST_OF_A_TYPE = 200  # someone who buys more products of one type is a reseller, and prefers none
_PAIRS_AN_ITEM = 100
_LEADERS, _NAMED_LEADERS = 30, 150  # a type's best sellers that compete even with no shared buyer
_PRIOR = 7.0  # purchases that are passed on by likeness and sales alone
_SHORT_HISTORY = 2  # purchases that are added to a customer's of a type, so that a few say little
_SWITCH = 0.1  # purchases that a switch adds
_HALF_LIFE = 0.75  # of the calendar's horizon
_UNITS = 32  # of weight, in an average purchase of the last year
_WORD_BITS = 256
_CHUNK = 1 << 17  # lines
_LOW = 0xFFFFFFFF


class SharedBuyers(NamedTuple):
    """Item `i` has the entries `offsets[i]:offsets[i + 1]`, all of its own type."""

    offsets: Ints
    others: NDArray[np.int32]
    shared: NDArray[np.int32]
    switched: NDArray[np.int32]
    """Those of the shared buyers who switched between the two, either way."""
    passed: Floats
    """The item's purchases that its buyers pass on to the other."""


class _Traits(NamedTuple):
    """By code."""

    buyers: Floats
    mixing: Floats
    """Times two products' buyers, the shared buyers that chance would give them."""
    price: Floats
    """Raised to the power at which a ratio of prices counts; 0 if unknown."""
    brand: Ints
    words: Ints
    """A row of bits for the words of the name."""


class Replacements(NamedTuple):
    """Item `i` has the entries `offsets[i]:offsets[i + 1]`, best first."""

    offsets: Ints
    others: NDArray[np.int32]
    shares: Floats
    """Of the item's buyers who take another of its type, the share that would take this one."""
    shared: NDArray[np.int32]
    """Buyers of both; 0 if they are too few to be told."""


@dataclass(frozen=True)
class Substitution:
    types: Ints
    pairs: SharedBuyers
    traits: _Traits
    id_order: NDArray[np.uint32]

    @classmethod
    def of(cls, baskets: AnyBaskets, calendar: Calendar, min_customers: int) -> Self:
        """Pairs with fewer than `min_customers` shared buyers count as having none."""
        catalogue, ties = baskets.catalogue, id_order(baskets)
        types = groups_at(catalogue)
        rows = baskets.partitions.map(partial(_histories, types, calendar)).kept()
        buyers, meetings = rows.total(partial(_sums, types))
        lines = np.bincount(types, buyers, len(types))
        mixing = (meetings / np.maximum(lines, 1) ** 2)[types]
        shards = by_item(rows, baskets.counts).gather(partial(_of_shard, min_customers, ties))
        sizes, *columns = map(
            np.concatenate, zip(*(block for shard in shards for block in shard), strict=True)
        )
        price = np.nan_to_num(catalogue["price"].cast(pl.Float64).to_numpy()).clip(0) ** 0.45
        brand = groups_at(catalogue, "brand") if "brand" in level_columns(catalogue) else types
        traits = _Traits(buyers, mixing, price, brand, _word_bits(catalogue["name"]))
        return cls(types, SharedBuyers(starts(sizes), *columns), traits, ties)

    @property
    def items(self) -> Ints:
        """Entry of `pairs` -> its item."""
        return row_numbers(np.diff(self.pairs.offsets))

    @property
    def expected(self) -> Floats:
        """Entry of `pairs` -> the buyers that the two would share by chance."""
        items, buyers = self.items, self.traits.buyers
        return buyers[items] * buyers[self.pairs.others] * self.traits.mixing[items]

    def replacements(self, momentum: Floats, depth: int) -> Replacements:
        """Each item's best `depth`. `momentum` says by code how much better a product sells than it did."""
        appeal = (self.traits.buyers + 1) ** 0.8 * (1 - self.id_order * 1e-14)
        members = np.lexsort((-appeal * momentum, self.types))
        firsts = starts(np.bincount(self.types))
        leaders = _NAMED_LEADERS if self.traits.words.size else _LEADERS

        def of_batch(items: Ints) -> tuple[NDArray[np.number], ...]:
            others, shared = np.empty((2, len(items) * depth), np.int32)
            out = Replacements(np.zeros(len(items) + 1, np.int64), others, np.empty(len(others)), shared)
            room = leaders + _PAIRS_AN_ITEM
            (rivals, entries), listed_for = np.empty((2, room), np.int32), np.full(len(self.types), -1)
            scratch = rivals, entries, np.empty(room), listed_for
            by_type = self.types, firsts, members, leaders
            _rank(items, *by_type, self.pairs, self.traits, appeal, momentum, depth, *scratch, out)
            return np.diff(out.offsets), *(column[: out.offsets[-1]] for column in out[1:])

        batches = np.array_split(np.arange(len(self.types)), 2 * thread_count())
        sizes, *columns = map(np.concatenate, zip(*parallel_map(of_batch, batches), strict=True))
        return Replacements(starts(sizes), *columns)


def _histories(types: Ints, calendar: Calendar, part: Baskets) -> ItemRows:
    """A row for what each customer bought of each type, and how often; the longer, the lower its weight.
    And a row of weight 0 for each two products that a customer switched between."""
    owner = part.owners if part.orders.schema["customer"] == pl.String else owners(part, by_text=True)
    order = np.lexsort((part.orders["time"].dt.epoch("s").fill_null(0).to_numpy(), owner))
    offsets, codes = take_rows(part.offsets, order, part.codes)
    firsts, age = starts(np.bincount(owner)), calendar.ages(part.orders["time"])[order] / calendar.horizon
    recency = np.ceil(_UNITS * 0.5 ** np.minimum((age - 0.5) / _HALF_LIFE, 60)).astype(np.int32)

    def of_chunk(chunk: tuple[slice, slice]) -> tuple[NDArray[Any], ...]:
        some, lines = chunk
        bounds = offsets[firsts[some.start] : firsts[some.stop] + 1]
        customer = row_numbers(np.diff(offsets[firsts[some.start : some.stop + 1]]))
        return _by_type(
            customer, row_numbers(np.diff(bounds)), codes[lines], recency[firsts[some.start] :], types
        )

    found = parallel_map(of_chunk, row_chunks(offsets[firsts], _CHUNK))
    sizes, bought, weights, times = map(np.concatenate, zip(*found, strict=True))
    return ItemRows(starts(sizes), bought, len(types), None, weights, times)


def _by_type(
    customer: Ints, order: Ints, codes: NDArray[np.int32], recency: NDArray[np.int32], types: Ints
) -> tuple[NDArray[Any], ...]:
    """The rows' sizes, codes, weights and values, from lines that come customer by customer, oldest first.

    `recency` is by order.
    """
    keys = np.sort(types[codes] << 32 | np.arange(len(codes)))
    by_key = keys & _LOW
    order, codes = order[by_key], codes[by_key]
    is_new = np.diff(keys - by_key + customer[by_key], prepend=-1) > 0
    history = is_new.cumsum() - 1
    bought = csr_array((recency[order], (history, codes)), shape=(is_new.sum(), len(types)))
    sizes = np.diff(bought.indptr)
    is_modest = sizes <= _MOST_OF_A_TYPE
    # Multiples of a power of two add up to the same in any order, and so on any cluster.
    weights = np.ceil(2**20 / (bought.sum(axis=1)[is_modest] / _UNITS + _SHORT_HISTORY)) / (2**20 * _UNITS**2)
    is_kept = is_modest.repeat(sizes)

    # A switch is from an order's only product of the type, to the only one of the next order that has any.
    is_first = np.append(is_new | (np.diff(order, prepend=-1) != 0), True)
    is_alone = is_first[:-1] & is_first[1:]
    at = np.flatnonzero(is_alone[:-1] & is_alone[1:] & ~is_new[1:] & (codes[:-1] != codes[1:]))
    at = at[is_modest[history[at]]]
    ends = {"low": np.minimum(codes[at], codes[at + 1]), "high": np.maximum(codes[at], codes[at + 1])}
    pairs = pl.DataFrame(ends | {"history": history[at]}).unique(maintain_order=True).drop("history")
    return (
        np.append(sizes[is_modest], np.full(pairs.height, 2)),
        np.append(bought.indices[is_kept].astype(np.int32), pairs.to_numpy(order="c")),
        np.append(weights, np.zeros(pairs.height)),
        np.append(bought.data[is_kept], np.zeros(2 * pairs.height)).astype(np.int32),
    )


def _sums(types: Ints, rows: ItemRows) -> Floats:
    """Code -> its buyers; and type -> the ordered pairs of products in its histories."""
    is_history = np.asarray(rows.weights) > 0
    of_row = types[rows.codes[rows.offsets[:-1]]]
    meetings = np.bincount(of_row, rows.sizes * (rows.sizes - 1) * is_history, len(types))
    return np.array([rows.per_item(is_history), meetings])


def _of_shard(min_customers: int, ties: NDArray[np.uint32], shard: Shard) -> list[tuple[NDArray[Any], ...]]:
    rows, counter = shard.rows, PairCounter(shard.rows, min_customers)
    assert rows.weights is not None and rows.values is not None
    holding = CSRArrays(counter.item_offsets, counter.item_groups)
    held = rows.arrays, rows.weights, rows.values

    def of_block(pairs: Pairs) -> tuple[NDArray[Any], ...]:
        switched, passed = np.zeros(len(pairs.counts) + 1, np.int32), np.zeros(len(pairs.counts) + 1)
        slots, listed = np.zeros(rows.n_items, np.uint32), CSRArrays(pairs.bounds, pairs.neighbours)
        _pass_on(pairs.seeds, listed, holding, *held, slots, switched, passed)
        switched, passed = switched[1:], passed[1:]
        shared = pairs.counts.astype(np.int32) - switched
        sizes, at = pairs.best(shared * (shared >= min_customers) * 1.0, _PAIRS_AN_ITEM, ties)
        return sizes, pairs.neighbours[at].astype(np.int32), shared[at], switched[at], passed[at]

    return counter.map(of_block, shard.items)


@kernel
def _pass_on(
    seeds: NDArray[np.uint32],
    pairs: CSRArrays,
    holding: CSRArrays,
    rows: CSRArrays,
    weights: Floats,
    times: NDArray[np.int32],
    slots: NDArray[np.uint32],
    switched: NDArray[np.int32],
    passed: Floats,
) -> None:
    """Pair `p` is written at `p + 1`; place 0 takes the pairs that are not listed."""
    for at in range(len(seeds)):
        for pair in range(pairs.offsets[at], pairs.offsets[at + 1]):
            slots[pairs.codes[pair]] = pair + 1
        for place in range(holding.offsets[seeds[at]], holding.offsets[seeds[at] + 1]):
            row = holding.codes[place]
            cells, own = range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])), 0
            if weights[row] == 0:
                for cell in cells:
                    switched[slots[rows.codes[cell]]] += 1
                continue
            for cell in cells:
                own += times[cell] * (rows.codes[cell] == seeds[at])
            for cell in cells:
                passed[slots[rows.codes[cell]]] += weights[row] * own * times[cell]
        for pair in range(pairs.offsets[at], pairs.offsets[at + 1]):
            slots[pairs.codes[pair]] = 0


def _word_bits(names: pl.Series) -> Ints:
    words = split_words(names.cast(pl.String), WORD)
    bits = np.zeros((len(names), _WORD_BITS // 64 if words.height else 0), np.int64)
    bit = words["text"].rank("dense").cast(pl.Int64).to_numpy() % _WORD_BITS
    np.bitwise_or.at(bits, (words["item"].to_numpy(), bit // 64), np.int64(1) << bit % 64)
    return bits


@kernel
def _rank(
    items: Ints,
    types: Ints,
    firsts: Ints,
    members: Ints,
    leaders: int,
    pairs: SharedBuyers,
    traits: _Traits,
    appeal: Floats,
    momentum: Floats,
    depth: int,
    others: NDArray[np.int32],
    entries: NDArray[np.int32],
    likeness: Floats,
    listed_for: Ints,
    out: Replacements,
) -> None:
    """Type `t` has the products `members[firsts[t]:firsts[t + 1]]`, its best sellers first."""
    end = 0
    for row in range(len(items)):
        item, count = items[row], 0
        listed_for[item] = item
        for entry in range(pairs.offsets[item], pairs.offsets[item + 1]):
            others[count], entries[count] = pairs.others[entry], entry
            listed_for[others[count]], count = item, count + 1
        first = firsts[types[item]]
        for place in range(first, firsts[types[item] + 1]):
            if place == first + leaders:
                break
            others[count], entries[count] = members[place], -1
            count += listed_for[members[place]] != item
        start, total, all_priors = end, 0.0, 0.0
        for place in range(count):
            likeness[place] = _like_price(traits, item, others[place])
            all_priors += appeal[others[place]] * likeness[place]
        for place in range(count):
            other, entry = others[place], entries[place]
            shared, score = 0, _PRIOR / all_priors * appeal[other] * likeness[place]
            if entry >= 0:
                shared = pairs.shared[entry]
                score += pairs.passed[entry] + _SWITCH * pairs.switched[entry]
            score *= momentum[other] * math.sqrt(likeness[place]) * _like_name(traits, item, other)
            total += score
            if end - start < depth:
                end += 1
            elif score <= out.shares[end - 1]:
                continue
            free = end - 1
            while free > start and out.shares[free - 1] < score:
                out.others[free], out.shared[free] = out.others[free - 1], out.shared[free - 1]
                out.shares[free] = out.shares[free - 1]
                free -= 1
            out.others[free], out.shared[free], out.shares[free] = other, shared, score
        for place in range(start, end):
            out.shares[place] /= total
        out.offsets[row + 1] = end


@inline
def _like_price(traits: _Traits, one: int, other: int) -> float:
    """And brand. The flavours and designs of one range cost the very same."""
    low, high = min(traits.price[one], traits.price[other]), max(traits.price[one], traits.price[other])
    ratio = low / high if low > 0 else 0.8
    return ratio * (1.3 if ratio > 0.99 else 1) * (1.25 if traits.brand[one] == traits.brand[other] else 1)


@inline
def _like_name(traits: _Traits, one: int, other: int) -> float:
    both = either = 0
    for word in range(traits.words.shape[1]):
        both += popcount(traits.words[one, word] & traits.words[other, word])
        either += popcount(traits.words[one, word] | traits.words[other, word])
    return (1 + 4 * both / max(either, 1)) ** 2
