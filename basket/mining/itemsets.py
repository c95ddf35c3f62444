"""`frequent_itemsets`."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets
from basket.mining.columns import all_codes, looked_up
from basket.mining.constraints import Constraints, source_of
from basket.mining.covers import Covers
from basket.mining.expansion import itemset_frame
from basket.mining.lattice import MISSING, Lattice
from basket.mining.ranking import rank_itemsets
from basket.mining.remeasure import chosen_measures, with_itemset_measures
from basket.mining.search import UNBOUNDED, SearchQuery, trail
from basket.mining.sharded_search import find
from basket.mining.thresholds import answer
from basket.settings.mining import MAX_ROWS, ItemsetSettings

_KINDS = {"all": trail.ALL, "closed": trail.CLOSED, "maximal": trail.MAXIMAL}


def frequent_itemsets(baskets: AnyBaskets, min_support: float | None = None, **options: Any) -> pl.DataFrame:
    """Every set of items that reaches the threshold, in search order: `items`, `count`, `support`.

    min_support, min_count: the threshold, inclusive. With neither, one is chosen and reported.
    top_k: just the k most frequent, ranked.
    kind: "all", "closed", "maximal" or "generators".
    min_len, max_len: bounds on the number of items.
    containing, without: items that must all be there, and that must not.
    measures: the further columns "customers", "revenue" and "margin".
    max_rows: a larger result is refused with a threshold that fits.
    """
    settings = ItemsetSettings.of({"min_support": min_support, **options})
    return answer(itemset_question(baskets, settings), settings)


def itemset_question(baskets: AnyBaskets, settings: ItemsetSettings) -> "Itemsets":
    return (Generators if settings.kind == "generators" else Itemsets)(baskets, settings)


class Itemsets:
    """All, closed or maximal itemsets, which the search finds by itself."""

    noun, narrowed_by = "itemsets", "max_len"

    def __init__(self, baskets: AnyBaskets, settings: ItemsetSettings) -> None:
        constraints = Constraints.of(baskets, settings)
        self.baskets, self.settings, self.total = baskets, settings, len(baskets)
        self.only_grows = settings.kind != "maximal"
        self.measures = chosen_measures(settings.measures, baskets, of_rules=False)
        self.covers, self._one_of = Covers(baskets), constraints.one_of
        self.source = source_of(
            constraints.narrow(baskets),
            constraints.allowed(baskets.n_items),
            constraints.containing,
            witnesses=settings.kind in ("closed", "maximal"),
        )

    def size(self, min_count: int, limit: int) -> int | None:
        found = find(self.source, self._query(min_count, limit), record=False)
        return None if found is None else found.rows

    def table(self, min_count: int) -> pl.DataFrame | None:
        if not (self.measures or self._one_of):
            return self.frame(min_count, self.baskets.ids)
        table = self.frame(min_count, all_codes(self.baskets.n_items))
        if table is None:
            return None
        for values in self._one_of:
            table = table.filter(pl.col("items").list.eval(pl.element().is_in(values)).list.any())
        table = with_itemset_measures(table, self.measures, self.covers)
        return table.with_columns(looked_up("items", self.baskets.ids))

    def frame(self, min_count: int, ids: pl.Series) -> pl.DataFrame | None:
        """`items`, with these ids for the codes, `count` and `support`."""
        found = find(self.source, self._query(min_count, self.settings.max_rows))
        return None if found is None else itemset_frame(found, ids, self.total)

    def excess(self, min_count: int) -> str:
        return f"more than {self.settings.max_rows:,} itemsets"

    def most_frequent(self, table: pl.DataFrame, k: int) -> pl.DataFrame:
        return rank_itemsets(table, k)

    def _query(self, min_count: int, limit: int) -> SearchQuery:
        settings = self.settings
        return SearchQuery(
            min_count, limit, _KINDS[settings.kind], settings.min_len, settings.max_len or UNBOUNDED
        )


class Generators(Itemsets):
    """Itemsets that are rarer than each of their subsets, the empty one included.

    The search leaves out every perfect extension that it meets. The lattice then shows the rest of the
    sets with an equally frequent subset, or with one that was left out.
    """

    def size(self, min_count: int, limit: int) -> int | None:
        table = self._generators(min_count, limit, max(4 * limit, 100_000))
        return None if table is None else table.height

    def frame(self, min_count: int, ids: pl.Series) -> pl.DataFrame | None:
        limit = self.settings.max_rows
        table = self._generators(min_count, limit, max(4 * limit, MAX_ROWS))
        return None if table is None else table.with_columns(looked_up("items", ids))

    def _generators(self, min_count: int, limit: int, most_candidates: int) -> pl.DataFrame | None:
        source, required = self.source, self.source.required
        longest = (self.settings.max_len or UNBOUNDED) - len(required)
        rest = replace(source, required=())
        found = find(
            rest, SearchQuery(min_count, most_candidates, trail.GENERATORS, 1, longest, as_tree=True)
        )
        if found is None:
            return None
        lattice = Lattice(found, len(source))
        minimal = _rarer_than_subsets(lattice)
        minimal[0] = bool(required) and len(source) >= min_count
        minimal[: lattice.levels[min(max(self.settings.min_len - len(required), 0), lattice.depth + 1)]] = (
            False
        )
        nodes = np.flatnonzero(minimal)
        items = lattice.items(nodes, all_codes(self.baskets.n_items), required)
        counts = lattice.counts[nodes].astype(np.int64)
        table = pl.DataFrame({"items": items, "count": counts, "support": counts / self.total})
        for code in required:
            table = table.filter(self._counts_without(table["items"], code) > table["count"].to_numpy())
        return table if table.height <= limit else None

    def _counts_without(self, sets: pl.Series, code: int) -> NDArray[np.int64]:
        rest = sets.list.filter(pl.element() != code)
        counts, some = np.full(len(sets), self.total), (rest.list.len() > 0).to_numpy()
        counts[some] = self.covers.count(rest.filter(some))
        return counts


def _rarer_than_subsets(lattice: Lattice) -> NDArray[np.bool_]:
    minimal = np.zeros(lattice.nodes, bool)
    for size in range(1, lattice.depth + 1):
        level, subsets = slice(*lattice.levels[size : size + 2]), lattice.subsets(size)
        minimal[level] = ((subsets != MISSING) & (lattice.counts[subsets] > lattice.counts[level, None])).all(
            1
        )
    return minimal
