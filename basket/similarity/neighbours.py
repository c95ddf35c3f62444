"""Each item's closest neighbours, by any four-count score."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets
from basket.data.csr import CSR
from basket.data.ids import id_order
from basket.data.partitions import Partitions
from basket.data.series import take
from basket.data.shards import ItemRows, Shard, by_item
from basket.errors import TooManyRowsError
from basket.jit.threads import side_by_side
from basket.measures.scores import BUILT_IN, Formula, confidence, formula_named, terms
from basket.settings.similarity import NeighbourSettings
from basket.similarity.outsize import MOST_SHORTLISTED, OutsizeGroups, OutsizeShortlists, outliers
from basket.similarity.pairs import PairCounter, Pairs
from basket.similarity.selection import background_size, narrowed, prepare

Block = tuple[NDArray[Any], ...]
"""For some items: the lengths of their lists, and the lists' neighbours, scores and counts."""


def similar_items(
    baskets: AnyBaskets,
    score: str = "commonality",
    k: int = 50,
    min_count: int = 3,
    per: str = "basket",
    **options: Any,
) -> pl.DataFrame:
    """The table item, neighbour, score, count: each item's `k` best neighbours, best first.

    `since`, `until`, `days`, `segment` and `customers` pick the orders in which pairs are counted. A
    `background` (a dict of the same keys) narrows them further, and gives the neighbours' usual rates.
    The other options are those of `NeighbourSettings`.
    """
    options |= {"score": score, "k": k, "min_count": min_count, "per": per}
    baskets, settings = prepare(baskets, NeighbourSettings, options)
    formula = formula_named(settings.score)
    filters = [settings] if settings.background is None else [settings, settings.background]
    counted, lefts, total = _grouped(narrowed(baskets, *filters), settings.per)
    rights = lefts
    if settings.background is not None:
        _, rights, total = _grouped(narrowed(baskets, settings.background), settings.per)
    counts = lefts.astype(np.float64), rights.astype(np.float64)
    lister = _Lister(settings, formula, *counts, background_size(settings, total), id_order(baskets))
    blocks = [block for shard in by_item(counted, lefts).gather(lister.lists) for block in shard]
    sizes, neighbours, values, both = zip(*blocks, strict=True)
    lister.check_size(sum(map(len, neighbours)))
    columns = {
        "item": lambda: _ids(
            baskets, np.arange(baskets.n_items, dtype=np.uint32).repeat(np.concatenate(sizes))
        ),
        "neighbour": lambda: _ids(baskets, np.concatenate(neighbours)),
        "score": lambda: np.concatenate(values),
        "count": lambda: np.concatenate(both, dtype=np.int64),
    }
    return pl.DataFrame(dict(zip(columns, side_by_side(*columns.values()), strict=True)))


@dataclass(frozen=True)
class _Lister:
    settings: NeighbourSettings
    formula: Formula
    lefts: NDArray[np.float64]
    rights: NDArray[np.float64]
    total: int
    id_order: NDArray[np.uint32]

    def lists(self, shard: Shard) -> list[Block]:
        counter, apart, shortlists = self._counter(shard.rows)
        lengths = []

        def best(pairs: Pairs) -> Block:
            if apart is not None:
                pairs = pairs if shortlists is None else shortlists.added_to(pairs)
                pairs = replace(pairs, counts=apart.whole_counts(pairs))
                pairs = pairs.keeping(pairs.counts >= self.settings.min_count)
            values = pairs.score(self.formula, self.lefts, self.rights, self.total, self.settings.negatives)
            sizes, places = pairs.best(values, self.settings.k, self.id_order)
            lengths.append(len(places))
            self.check_size(sum(lengths))
            return sizes, pairs.neighbours.take(places), values.take(places), pairs.counts.take(places)

        return counter.map(best, shard.items, 0 if shortlists is None else shortlists.room)

    def _counter(self, groups: CSR) -> tuple[PairCounter, OutsizeGroups | None, OutsizeShortlists | None]:
        """A counter that skips outsize groups where that is exact, and what then makes up for those."""
        min_count, k = self.settings.min_count, min(self.settings.k, groups.n_items)
        prefers_rare = self.formula in BUILT_IN and not self.settings.negatives
        outsize = outliers(groups.sizes, at_most=max(min_count - 1, MOST_SHORTLISTED * prefers_rare))
        if not outsize.any():
            return PairCounter(groups, min_count), None, None
        apart = OutsizeGroups(groups, outsize)
        if (elsewhere := min_count - int(outsize.sum())) > 0:  # a pair must be in other groups too
            return PairCounter(apart.rest, elsewhere), apart, None
        preferred = np.lexsort((self.id_order, self.rights * (self.formula not in (terms, confidence))))
        return PairCounter(apart.rest, 1), apart, OutsizeShortlists(apart, preferred, k, min_count)

    def check_size(self, rows: int) -> None:
        if rows > (limit := self.settings.max_rows):
            fits = limit // int((self.lefts >= self.settings.min_count).sum())
            fix = f"use k={fits}" if fits else "raise min_count"
            raise TooManyRowsError(f"The table would pass {limit:,} rows; {fix}, or raise max_rows.")


def _grouped(baskets: AnyBaskets, per: str) -> tuple[Partitions[ItemRows], NDArray[np.int64], int]:
    """The baskets or histories, how many of them hold each item, and how many there are."""
    groups = baskets.partitions.map(partial(CSR.of, per=per))
    counts, total = baskets.counts, len(baskets)
    if per == "customer":
        groups = groups.kept()
        sums = groups.total(lambda each: np.append(each.counts, len(each)))
        counts, total = sums[:-1], int(sums[-1])
    return groups.map(lambda each: ItemRows(each.offsets, each.codes, each.n_items)), counts, total


def _ids(baskets: AnyBaskets, codes: np.ndarray) -> pl.Series:
    """NumPy fills a long column of plain numbers sooner than polars does."""
    is_plain = baskets.untyped_catalogue["item"].dtype in (pl.Int32, pl.Int64)  # a long Enum is slow to say
    return pl.Series(baskets.ids.to_numpy()[codes]) if is_plain else take(baskets.ids, codes)
