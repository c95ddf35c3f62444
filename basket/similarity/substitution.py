"""The evidence that one product can stand in for another of its type.

- **Shared buyers**: customers who bought both, against what the sizes of their histories in the type explain.
- **Switching**: customers whose next order of the type had the one in place of the other.
- **Likeness**: of price, brand and the words of the name.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.data.chunking import row_chunks
from basket.data.csr import CSR, row_numbers, starts, take_rows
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
_PRIOR = 3.0  # buyers that are added to both the shared and the expected
_WORD_BITS = 256


class SharedBuyers(NamedTuple):
    """Item `i` has the entries `offsets[i]:offsets[i + 1]`, all of its own type."""

    offsets: Ints
    others: NDArray[np.int32]
    shared: NDArray[np.int32]
    switched: NDArray[np.int32]
    """Those of the shared buyers who switched between the two, either way."""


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
    def of(cls, baskets: AnyBaskets, min_customers: int) -> Self:
        """Pairs with fewer than `min_customers` shared buyers count as having none."""
        catalogue, ties = baskets.catalogue, id_order(baskets)
        types = groups_at(catalogue)
        rows = baskets.partitions.map(partial(_histories, types)).kept()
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

    def replacements(self, sales: NDArray[np.number], depth: int) -> Replacements:
        """Each item's best `depth`. `sales` says by code how well a product sells now."""
        appeal = np.sqrt((sales + 0.1) * (self.traits.buyers + 1)) * (1 - self.id_order * 1e-14)
        members = np.lexsort((-appeal, self.types))
        firsts = starts(np.bincount(self.types))
        leaders = _NAMED_LEADERS if self.traits.words.size else _LEADERS

        def of_batch(items: Ints) -> tuple[NDArray[np.number], ...]:
            others, shared = np.empty((2, len(items) * depth), np.int32)
            out = Replacements(np.zeros(len(items) + 1, np.int64), others, np.empty(len(others)), shared)
            room = leaders + _PAIRS_AN_ITEM
            scratch = *np.empty((2, room), np.int32), np.full(len(self.types), -1)
            _rank(
                items,
                self.types,
                firsts,
                members,
                leaders,
                self.pairs,
                self.traits,
                appeal,
                depth,
                *scratch,
                out,
            )
            return np.diff(out.offsets), *(column[: out.offsets[-1]] for column in out[1:])

        batches = np.array_split(np.arange(len(self.types)), 2 * thread_count())
        sizes, *columns = map(np.concatenate, zip(*parallel_map(of_batch, batches), strict=True))
        return Replacements(starts(sizes), *columns)


def _histories(types: Ints, part: Baskets) -> ItemRows:
    """A row of weight 0 for what each customer bought of each type, and one of weight 1 for each two
    products that a customer switched between."""
    owner = part.owners if part.orders.schema["customer"] == pl.String else owners(part, by_text=True)
    order = np.lexsort((part.orders["time"].dt.epoch("s").fill_null(0).to_numpy(), owner))
    offsets, codes = take_rows(part.offsets, order, part.codes)
    firsts = starts(np.bincount(owner))
    found: list[tuple[CSR, float]] = []
    for some, lines in row_chunks(offsets[firsts]):
        bounds = offsets[firsts[some.start] : firsts[some.stop] + 1]
        customer = row_numbers(np.diff(offsets[firsts[some.start : some.stop + 1]]))
        bought, switches = _by_type(customer, row_numbers(np.diff(bounds)), codes[lines], types)
        found += [(bought, 0.0), (switches, 1.0)]
    sizes = np.concatenate([groups.sizes for groups, _ in found])
    weights = np.concatenate([np.full(len(groups), weight) for groups, weight in found])
    codes = np.concatenate([groups.codes for groups, _ in found])
    return ItemRows(starts(sizes), codes, len(types), None, weights)


def _by_type(customer: Ints, order: Ints, codes: NDArray[np.int32], types: Ints) -> tuple[CSR, CSR]:
    """From lines that come customer by customer, oldest first."""
    keys = customer << 32 | types[codes]
    by_key = np.argsort(keys, kind="stable")
    order, codes, is_new = order[by_key], codes[by_key], np.diff(keys[by_key], prepend=-1) > 0
    history = is_new.cumsum() - 1
    bought = CSR.from_entries(history, codes, int(is_new.sum()), len(types))
    is_modest = bought.sizes <= _MOST_OF_A_TYPE

    # A switch is from an order's only product of the type, to the only one of the next order that has any.
    is_first = np.append(is_new | (np.diff(order, prepend=-1) != 0), True)
    is_alone = is_first[:-1] & is_first[1:]
    at = np.flatnonzero(is_alone[:-1] & is_alone[1:] & ~is_new[1:] & (codes[:-1] != codes[1:]))
    at = at[is_modest[history[at]]]
    ends = {"low": np.minimum(codes[at], codes[at + 1]), "high": np.maximum(codes[at], codes[at + 1])}
    pairs = pl.DataFrame(ends | {"history": history[at]}).unique(maintain_order=True).drop("history")
    switches = CSR(np.arange(pairs.height + 1) * 2, pairs.to_numpy(order="c").ravel().copy(), len(types))
    return bought.take(np.flatnonzero(is_modest)), switches


def _sums(types: Ints, rows: ItemRows) -> Floats:
    """Code -> its buyers; and type -> the ordered pairs of products in its histories."""
    is_history = np.asarray(rows.weights) == 0
    of_row = types[rows.codes[rows.offsets[:-1]]]
    meetings = np.bincount(of_row, rows.sizes * (rows.sizes - 1) * is_history, len(types))
    return np.array([rows.per_item(is_history), meetings])


def _of_shard(min_customers: int, ties: NDArray[np.uint32], shard: Shard) -> list[tuple[NDArray[Any], ...]]:
    weights = shard.rows.weights
    assert weights is not None
    counter = PairCounter(shard.rows, min_customers)
    each_own = np.arange(len(weights), dtype=np.uint32)

    def of_block(pairs: Pairs) -> tuple[NDArray[Any], ...]:
        switched = counter.weigh(pairs, each_own, weights)[1]
        shared = pairs.counts - switched
        sizes, at = pairs.best(shared * (shared >= min_customers), _PAIRS_AN_ITEM, ties)
        return sizes, *(column[at].astype(np.int32) for column in (pairs.neighbours, shared, switched))

    return counter.map(of_block, shard.items)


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
    depth: int,
    others: NDArray[np.int32],
    entries: NDArray[np.int32],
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
        start, total = end, 0.0
        for place in range(count):
            other, entry, shared, evidence = others[place], entries[place], 0, _PRIOR
            if entry >= 0:
                shared = pairs.shared[entry]
                evidence += shared + 0.5 * pairs.switched[entry]
            expected = traits.buyers[item] * traits.buyers[other] * traits.mixing[item]
            score = appeal[other] * evidence / (expected + _PRIOR) * _likeness(traits, item, other)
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
def _likeness(traits: _Traits, one: int, other: int) -> float:
    low, high = min(traits.price[one], traits.price[other]), max(traits.price[one], traits.price[other])
    both = either = 0
    for word in range(traits.words.shape[1]):
        both += popcount(traits.words[one, word] & traits.words[other, word])
        either += popcount(traits.words[one, word] | traits.words[other, word])
    by_text = (1 + 4 * both / max(either, 1)) ** 2
    return (
        (low / high if low > 0 else 0.8) * by_text * (1.15 if traits.brand[one] == traits.brand[other] else 1)
    )
