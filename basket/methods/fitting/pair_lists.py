"""Each item's best pairs under the privacy rule, counted in orders or in customers' histories."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from operator import is_
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import CHUNK
from basket.data.csr import CSR, starts
from basket.data.shards import ItemRows, Shard, by_item
from basket.jit.allocator import release_memory
from basket.methods.fitting.purchases import Floats, Ints, Purchases, Weighting
from basket.methods.fitting.training_set import Pairing, TrainingSet
from basket.ranking.tables import pack
from basket.similarity.outsize import LARGE, OutsizeGroups
from basket.similarity.pairs import PairCounter, Pairs

Codes = NDArray[np.uint32]

FROM_HISTORIES = "from histories"
"""In `Fitted.passed_on`: the `PairTable`s over all histories that no method has counted yet."""

_LARGE_PAIRS, _LARGE_PAIRS_AN_ENTRY = 5e8, 300
"""No group may have more pairs than the first. All large ones together may, by the second."""


class PairRanking(NamedTuple):
    value: Callable[[Pairs, NDArray[Any]], Floats]
    """From pairs and their weighted counts. Only a pair above 0 is listed."""
    depth: int
    last: tuple[Codes, Codes, NDArray[np.floating]] | None = None
    """Items, ascending, with neighbours and values that are added to the ends of their lists."""


class PairLists(NamedTuple):
    """Columns with one entry a pair: item by item, the best first."""

    items: Codes
    neighbours: Codes
    values: Floats
    counts: Codes
    whole_counts: Codes
    """With the outsize groups, so that reasons hold for all orders."""
    buyers: Codes
    weighted: NDArray[Any]

    @classmethod
    def joined(cls, blocks: list["PairLists"]) -> "PairLists":
        """Empties `blocks`, which are freed a column at a time.

        A column that is `counts` itself in every block stays so, and takes no memory of its own.
        """
        columns: dict[str, Any] = dict(zip(cls._fields, zip(*blocks, strict=True), strict=True))
        own = [name for name in columns if not all(map(is_, columns[name], columns["counts"]))]
        blocks.clear()
        for name in [*own, "counts"]:
            columns[name] = np.concatenate(columns[name])
            if len(columns[name]) > CHUNK:
                release_memory()
        return cls(**{name: columns[name if name in own else "counts"] for name in columns})

    def sizes(self, n_items: int) -> Ints:
        return np.diff(self.items.searchsorted(np.arange(n_items + 1, dtype=np.uint32)))

    def packed(self, name: str, weights: Floats, total: Ints, **per_item: Any) -> dict[str, pl.DataFrame]:
        """As a neighbour table. `total` has an entry for each item."""
        entries = {"neighbour": self.neighbours.view(np.int32), "weight": weights, "count": self.whole_counts}
        return pack(name, self.sizes(len(total)), entries, total=total, **per_item)

    def followed_by(self, items: Codes, neighbours: Codes, values: NDArray[np.floating]) -> "PairLists":
        """With these pairs, which count 0, at the ends of their items' lists."""
        places = self.items.searchsorted(items, "right")
        counts = np.insert(self.counts, places, 0)
        columns: Iterable[tuple[Any, Any]] = zip(self, (items, neighbours, values, 0, 0, 0, 0), strict=True)
        longer: list[Any] = [
            counts if old is self.counts else np.insert(old, places, new) for old, new in columns
        ]
        return PairLists(*longer)


class PairTable(NamedTuple):
    """A table that has yet to be counted."""

    ranking: PairRanking
    frames: Callable[[PairLists], dict[str, pl.DataFrame]]


class Cooccurrences:
    """A shop's orders (per "basket") or histories (per "customer").

    An outsize one, such as a stock transfer or the account that all walk-in sales go to, has more pairs
    than the rest of the shop, and is left out. So the pairs to count grow no faster than the lines.

    With `max_order_size`, so is one that has most of its lines from larger orders: a few hundred of those
    hold every two rare items several times, and would decide what such items are bought with.
    """

    def __init__(self, training: TrainingSet, per: str, max_order_size: int | None = None) -> None:
        self._training, self._per, self._max_order_size = training, per, max_order_size
        self.whole_counts = training.baskets.counts if per == "basket" else training.buyers
        totals, sizes = zip(*training.partitions.gather(partial(_large_sizes, per)), strict=True)
        large = np.sort(np.concatenate(sizes))
        self.largest = _largest_countable(large, int(self.whole_counts.sum()))
        """A group with more items is outsize."""
        self.n_outsize = int((large > self.largest).sum())
        self.total, self.counts = sum(totals) - self.n_outsize, self.whole_counts
        """Of the groups that are counted: their number, and code -> those that hold the item."""
        if self.n_outsize or max_order_size is not None:
            counts = training.partitions.total(partial(_counts_within, per, self.largest, max_order_size))
            self.counts, self.total = counts[:-1], int(counts[-1])
            self.n_outsize = sum(totals) - self.total

    def tables(self, wanted: Sequence[PairTable]) -> dict[str, pl.DataFrame]:
        """From one pass over the pairs."""
        found = zip(wanted, self.best([table.ranking for table in wanted]), strict=True)
        return {name: frame for table, lists in found for name, frame in table.frames(lists).items()}

    def best(self, rankings: Sequence[PairRanking], weighting: Weighting | None = None) -> list[PairLists]:
        """The lists of each ranking, from one pass over the pairs."""
        rows = partial(_rows, self._per, weighting, self._training.n_customers > 0, self._max_order_size)
        shards = by_item(self._training.partitions.map(rows), self.whole_counts)
        by_shard = shards.gather(partial(_best_of_shard, rankings, self._training.pairing, self.largest))
        del shards
        blocks = [list(chain.from_iterable(each)) for each in zip(*by_shard, strict=True)]
        del by_shard
        return list(map(PairLists.joined, blocks))


def _groups(per: str, part: Purchases) -> CSR:
    return part.by_order if per == "basket" else part.by_customer


def _large_sizes(per: str, part: Purchases) -> tuple[int, Ints]:
    sizes = _groups(per, part).sizes
    return len(sizes), sizes[sizes > LARGE]


def _largest_countable(large: Ints, entries: int) -> int:
    """`large` are sizes, ascending."""
    budget = max(_LARGE_PAIRS, _LARGE_PAIRS_AN_ENTRY * entries)
    too_large = large[(large**2 > _LARGE_PAIRS) | (np.cumsum(large**2) > budget)]
    return int(too_large[0] - 1 if len(too_large) else large.max(initial=LARGE))


def _ordinary(per: str, max_order_size: int | None, part: Purchases) -> NDArray[np.bool_]:
    """Group -> whether at least half of its lines are from orders of up to this size."""
    sizes = part.baskets.sizes
    margins = np.where(sizes <= (max_order_size or np.inf), sizes, -sizes)
    return (margins if per == "basket" else np.diff(starts(margins)[part.firsts])) >= 0


def _counts_within(per: str, largest: int, max_order_size: int | None, part: Purchases) -> Ints:
    """Code -> the counted groups that hold the item; then the number of those groups."""
    groups = _groups(per, part)
    counted = (groups.sizes <= largest) & _ordinary(per, max_order_size, part)
    return np.append(groups.per_item(counted), counted.sum()).astype(np.int64)


def _rows(
    per: str, weighting: Weighting | None, has_customers: bool, max_order_size: int | None, part: Purchases
) -> ItemRows:
    """Without owners where every group is one buyer and counts alike. An outsize group weighs 0."""
    groups = _groups(per, part)
    owners = part.owners if per == "basket" and (weighting or has_customers) else None
    if owners is None and max_order_size is None:
        return ItemRows(groups.offsets, groups.codes, groups.n_items)
    weights: Any = _ordinary(per, max_order_size, part) * (part.weights(weighting) if weighting else 1.0)
    return ItemRows(groups.offsets, groups.codes, groups.n_items, owners, weights)


def _without_outsize(apart: OutsizeGroups, weights: Floats | None) -> tuple[CSR, Callable[[Pairs], Codes]]:
    """The groups to count, and what gives their pairs' counts in all groups."""
    if weights is None or weights.all():
        return apart.rest, apart.whole_counts
    outsize = apart.rest.take(np.flatnonzero(weights == 0))
    counter, each_own = PairCounter(outsize, 1), np.arange(len(outsize), dtype=np.uint32)
    ones = np.ones(len(outsize))
    return (
        apart.rest.keeping((weights > 0).repeat(apart.rest.sizes)),
        lambda pairs: apart.whole_counts(pairs) + counter.weigh(pairs, each_own, ones)[0],
    )


def _best_of_shard(
    rankings: Sequence[PairRanking], pairing: Pairing, largest: int, shard: Shard
) -> list[tuple[PairLists, ...]]:
    """For each ranking, its lists block by block."""
    groups, owners, weights = shard.rows, shard.rows.owners, shard.rows.weights
    counted, whole_counts = _without_outsize(OutsizeGroups(groups, groups.sizes > largest), weights)
    counter = PairCounter(counted, pairing.min_customers)

    def best_of_block(pairs: Pairs) -> list[PairLists]:
        weighted: NDArray[Any] = pairs.counts
        buyers, allowed, lists = pairs.counts, pairing.other_products(pairs), []
        if owners is not None and weights is not None:
            buyers, weighted = counter.weigh(pairs, owners, weights)
            allowed = allowed & (buyers >= pairing.min_customers)
        for value, depth, last in rankings:
            values = value(pairs, weighted)
            if allowed is not True:
                values *= allowed
            sizes, at = pairs.best(values, depth, pairing.id_order)
            kept = Pairs(pairs.seeds, starts(sizes), pairs.neighbours[at], pairs.counts[at])
            weighed = (kept.counts,) * 2 if owners is None else (buyers[at], weighted[at])
            figures: tuple[Any, ...] = values[at], kept.counts, whole_counts(kept), *weighed
            lists.append(PairLists(kept.per_pair(kept.seeds), kept.neighbours, *figures))
            if last is not None and len(pairs.seeds):
                first, end = last[0].searchsorted(pairs.seeds[[0, -1]] + np.array([0, 1], np.uint32))
                if first < end:
                    lists[-1] = lists[-1].followed_by(
                        last[0][first:end], last[1][first:end], last[2][first:end]
                    )
        return lists

    return list(zip(*counter.map(best_of_block, shard.items), strict=True))
