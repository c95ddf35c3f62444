"""`association_rules`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, check_baskets
from basket.data.product_types import groups_at, warn_without_types
from basket.errors import SettingError
from basket.mining import rule_generation
from basket.mining.columns import all_codes, looked_up
from basket.mining.constraints import Constraints, source_of
from basket.mining.covers import Covers
from basket.mining.lattice import DEEPEST, Lattice
from basket.mining.mirrors import fold_mirrored
from basket.mining.ranking import rank_rules
from basket.mining.record_rules import STRENGTH, is_open, report_choice, short_rules
from basket.mining.remeasure import BASIC, chosen_measures, with_measures
from basket.mining.rule_generation import RuleGenerator, Wanted
from basket.mining.search import UNBOUNDED, SearchQuery
from basket.mining.sharded_search import find
from basket.mining.significance import significant
from basket.mining.thresholds import READABLE_ROWS, answer, lowest_fitting, noise_floor, refusal
from basket.settings.mining import MAX_ROWS, SIDES, RuleSettings


def association_rules(
    baskets: AnyBaskets, min_support: float | None = None, min_confidence: float = 0.0, **options: Any
) -> pl.DataFrame:
    """Every rule that reaches the thresholds, in search order.

    The columns are `antecedent`, `consequent`, `count`, `support`, `confidence` and `lift`.
    For records with no threshold, it gives the short rules that pass `fdr` and `drop_redundant`. Those, and
    any others of records under `fdr`, come strongest first.

    min_support, min_count: the threshold for both sides together. With neither, one is chosen and reported.
    min_confidence, min_lift: inclusive, like the others; 0 by default.
    top_k: just the k most frequent, ranked.
    min_len, max_len, max_consequent: bounds on the items of both sides, and on those of the right.
    containing, without: items that must all be there, and that must not.
    antecedent, consequent: allow only these items on that side; in records also a column, as "churn=*".
    across: "type", "category" or "brand": only rules whose two sides share none.
    measures: names of further columns, or "all".
    fdr, drop_redundant, fold_mirrored: keep fewer and truer rules.
    max_rows: a larger result is refused with a threshold that fits.
    """
    if "support" in getattr(baskets, "columns", ()):
        raise SettingError("Rules are mined from the baskets; pass those in place of their itemsets.")
    settings = RuleSettings.of({"min_support": min_support, "min_confidence": min_confidence, **options})
    check_baskets(baskets, split=True)
    if baskets.are_records and (is_open(settings) or (settings.fdr is not None and settings.top_k is None)):
        return _strongest_first(baskets, settings)
    return answer(Rules(baskets, settings), settings)


def _strongest_first(records: AnyBaskets, settings: RuleSettings) -> pl.DataFrame:
    unasked = [] if STRENGTH in chosen_measures(settings.measures, records) else [STRENGTH]
    given = replace(settings, measures=(*settings.measures, STRENGTH))
    if not is_open(given):
        return rank_rules(answer(Rules(records, given), given), by=STRENGTH).drop(unasked)
    min_count = noise_floor(len(records))
    chosen, fits = short_rules(records, given, min_count)
    rules = Rules(records, chosen)
    if not fits:
        min_count = lowest_fitting(lambda count: rules.size(count, chosen.max_rows), min_count, len(records))
    if (table := rules.table(min_count)) is None:
        raise refusal(rules, chosen, min_count)
    strongest = rank_rules(table, min(READABLE_ROWS, given.max_rows), by=STRENGTH)
    report_choice(chosen, min_count, table.height, strongest.height)
    return strongest.drop(unasked)


class Rules:
    noun, narrowed_by = "rules", "max_len"

    def __init__(
        self,
        baskets: AnyBaskets,
        settings: RuleSettings,
        barred: Callable[[Lattice], NDArray[np.bool_]] | None = None,
    ) -> None:
        """`barred` marks the nodes of a lattice whose itemsets are to yield no rule."""
        self._barred = barred or (lambda _: np.zeros(0, bool))
        self.constraints = Constraints.of(baskets, settings)
        self.baskets, self.settings, self.total = baskets, settings, len(baskets)
        self._groups = None
        if settings.across is not None:
            self._groups = groups_at(baskets.catalogue, settings.across)
            if settings.across == "type":
                warn_without_types(baskets.catalogue)
        self.only_grows = settings.fdr is None
        self.measures = chosen_measures(settings.measures, baskets)
        self.covers = Covers(baskets)
        self.source = source_of(self.constraints.narrow(baskets), self.constraints.allowed(baskets.n_items))

    def size(self, min_count: int, limit: int) -> int | None:
        rules = self._partitions(min_count, limit, min(max(20 * limit, 200_000), self._most_itemsets))
        return None if rules is None else rules.rows

    def table(self, min_count: int) -> pl.DataFrame | None:
        settings = self.settings
        if not (self.measures or settings.fdr is not None or settings.fold_mirrored):
            rules = self._partitions(min_count, settings.max_rows, self._most_itemsets)
            return None if rules is None else self._lifted(rules.frame(self.baskets.ids, sides=False))
        table = self.in_codes(min_count)
        if table is None:
            return None
        table = with_measures(self._lifted(table), self.measures, self.covers).select(*BASIC, *self.measures)
        table = table.with_columns(looked_up(side, self.baskets.ids) for side in SIDES)
        return fold_mirrored(table) if settings.fold_mirrored else table

    def in_codes(self, min_count: int) -> pl.DataFrame | None:
        """The significant rules, as item codes and with the count of each side."""
        settings = self.settings
        rules = self._partitions(min_count, settings.max_rows, self._most_itemsets)
        if rules is None:
            return None
        table = rules.frame(all_codes(self.baskets.n_items), sides=True)
        if settings.fdr is None or settings.fdr == 1:
            return table
        return table.filter(
            significant(
                table, self.covers, self.constraints, min_count, settings.fdr, settings.drop_redundant
            )
        )

    def excess(self, min_count: int) -> str:
        query = SearchQuery(min_count, self._most_itemsets, max_len=self.settings.max_len or UNBOUNDED)
        if find(self.source, query, record=False) is None:
            return f"more than {self._most_itemsets:,} itemsets to make rules of"
        return f"more than {self.settings.max_rows:,} rules"

    def most_frequent(self, table: pl.DataFrame, k: int) -> pl.DataFrame:
        return rank_rules(table, k)

    def _lifted(self, table: pl.DataFrame) -> pl.DataFrame:
        least = self.settings.min_lift
        return table if least is None else table.filter(pl.col("lift") >= least)

    @property
    def _most_itemsets(self) -> int:
        return max(self.settings.max_rows, MAX_ROWS)

    def _partitions(self, min_count: int, limit: int, most_itemsets: int) -> RuleGenerator | None:
        settings = self.settings
        query = SearchQuery(min_count, most_itemsets, max_len=settings.max_len or UNBOUNDED, as_tree=True)
        found = find(self.source, query)
        if found is None:
            return None
        lattice = Lattice(found, self.total)
        del found
        if len(self.source) < self.total:
            # The baskets searched hold every wanted rule, but not every basket with just one side of it.
            itemsets = lattice.items(np.arange(1, lattice.nodes), all_codes(self.baskets.n_items))
            lattice.counts[1:] = self.covers.count(itemsets)
        wanted = Wanted(
            float(settings.min_confidence),
            min(settings.min_len, UNBOUNDED),
            min(settings.max_consequent or DEEPEST, DEEPEST),
            settings.drop_redundant,
            self.constraints.required,
            min(limit, UNBOUNDED),
            self._groups is not None,
        )
        rules = RuleGenerator(lattice, wanted, self._roles(), self._barred(lattice))
        return rules if rules.rows <= limit else None

    def _roles(self) -> NDArray[np.int32]:
        constraints = self.constraints
        is_free = not (constraints.antecedent or constraints.consequent or constraints.required)
        if is_free and self._groups is None:
            return np.zeros(0, np.int32)
        roles = np.zeros(self.baskets.n_items, np.int32)
        roles[list(constraints.antecedent) or slice(None)] |= rule_generation.MAY_LEFT
        roles[list(constraints.consequent) or slice(None)] |= rule_generation.MAY_RIGHT
        roles[list(chain(constraints.containing, *constraints.one_of))] |= rule_generation.REQUIRED
        if self._groups is not None:
            roles |= self._groups.astype(np.int32) << rule_generation.GROUP_SHIFT
        return roles
