"""`high_utility_itemsets`."""

import logging
from dataclasses import replace
from decimal import Decimal
from math import ceil, ulp
from typing import Any

import polars as pl

from basket.data import Baskets, check_baskets
from basket.errors import SettingError, TooManyRowsError
from basket.mining.columns import all_codes, looked_up
from basket.mining.constraints import Constraints
from basket.mining.covers import Covers
from basket.mining.expansion import itemset_frame
from basket.mining.ranking import rank_itemsets
from basket.mining.remeasure import chosen_measures, with_itemset_measures
from basket.mining.search import UNBOUNDED, Found, SearchQuery
from basket.mining.thresholds import noise_floor
from basket.mining.utility.search import Outcome, search
from basket.mining.utility.source import UtilityInput
from basket.mining.utility.thresholds import Reached, descend
from basket.settings.utility import UtilitySettings

_DEFAULT_ROWS, _DEFAULT_LEN = 1_000, 3
_ROOM_FOR_TIES = 100_000
_UNCOUNTED_ROWS = 3_000_000
_ADVICE_ROWS, _ADVICE_STEPS, _ADVICE_STEPS_A_LINE = 1_000_000, 500_000_000, 50
"""A refusal looks for a threshold within these, so that it comes soon."""


def high_utility_itemsets(baskets: Baskets, min_utility: float | None = None, **options: Any) -> pl.DataFrame:
    """The sets of items that bring the most money, however rare, best first: `items`, `count`, `utility`.

    A set's utility is the money on its own items, in the baskets that hold them all.

    min_utility: the threshold, inclusive.
    top_k: just the k that bring the most. With neither, limits are chosen and reported.
    utility: "revenue", "margin" or "quantity".
    min_support, min_count: also ask for this many baskets.
    min_len, max_len, containing, without, measures: as in `frequent_itemsets`.
    max_rows, max_steps: a larger result or a longer search is refused with a threshold that fits.
    """
    settings = UtilitySettings.of({"min_utility": min_utility, **options})
    check_baskets(baskets)
    _check_money(baskets, settings.utility)
    if settings.top_k is None and settings.min_utility is None:
        settings = _chosen(baskets, settings)
    question = _UtilityQuestion(baskets, settings)
    return question.all() if settings.top_k is None else question.top(settings.top_k)


def _chosen(baskets: Baskets, settings: UtilitySettings) -> UtilitySettings:
    """The best short sets that recur. Without these limits, they may be the subsets of a few huge orders."""
    top_k = min(_DEFAULT_ROWS, settings.max_rows)
    min_count = settings.given_count(len(baskets)) or noise_floor(len(baskets))
    max_len = settings.max_len or max(_DEFAULT_LEN, settings.min_len, len(settings.containing) + 1)
    logging.getLogger("basket").warning(
        f"Chose the top {top_k:,} with min_count {min_count:,} and max_len {max_len}; "
        "min_utility or top_k also finds rarer and longer sets."
    )
    limits = replace(settings, top_k=top_k, min_support=None, min_count=min_count, max_len=max_len)
    return replace(limits, min_utility=ulp(0))  # each must bring something


class _UtilityQuestion:
    """A request that is complete but for its threshold. Thresholds are in the source's whole units."""

    def __init__(self, baskets: Baskets, settings: UtilitySettings) -> None:
        self.baskets, self.settings = baskets, settings
        self.measures = chosen_measures(settings.measures, baskets, of_rules=False)
        self.source = source = UtilityInput(baskets, settings.utility, Constraints.of(baskets, settings))
        self.floor = source.lowest
        if settings.min_utility is not None:
            asked = ceil(Decimal(str(settings.min_utility)) * source.scale)
            self.floor = min(max(asked, source.lowest), source.highest + 1)

    def all(self) -> pl.DataFrame:
        settings = self.settings
        found, steps = self._in_full(self.floor)
        if found:
            return self._table(found)
        rows = min(settings.max_rows, _ADVICE_ROWS)
        quick = min(settings.max_steps, _ADVICE_STEPS + _ADVICE_STEPS_A_LINE * self.source.lines)
        advice = self._descend(rows // 2 + 1, rows, quick, slack=0.02, record=False)
        problem = f"A min_utility of {settings.min_utility:,.15g}"
        if steps > settings.max_steps:
            raise self._refusal(f"{problem} takes too long a search", advice, "max_steps")
        raise self._refusal(f"{problem} gives more than {settings.max_rows:,} itemsets", advice, "max_rows")

    def top(self, k: int) -> pl.DataFrame:
        settings = self.settings
        room = min(4 * k + _ROOM_FOR_TIES, settings.max_rows)
        reached = self._descend(k, room, settings.max_steps)
        if reached.is_too_long:
            raise self._refusal(f"The top {k:,} take too long a search", reached, "max_steps")
        found: Found | None = reached.found
        if reached.found.rows < k and reached.min_utility > self.floor:  # the next utility has many ties
            found = self._in_full(reached.min_utility - 1).found
        if not found:
            problem = f"Over {settings.max_rows:,} itemsets contend for the top {k:,}"
            raise self._refusal(problem, reached, "max_rows")
        return self._table(found, k)

    def _in_full(self, min_utility: int) -> Outcome:
        """A large result is counted first, so that one that is refused takes little memory."""
        max_rows, max_steps = self.settings.max_rows, self.settings.max_steps
        outcome = self._search(min_utility, min(max_rows, _UNCOUNTED_ROWS), max_steps)
        if outcome.found or outcome.steps > max_steps or max_rows <= _UNCOUNTED_ROWS:
            return outcome
        outcome = self._search(min_utility, max_rows, max_steps, record=False)
        return self._search(min_utility, max_rows, max_steps) if outcome.found else outcome

    def _search(self, min_utility: int, max_rows: int, max_steps: int, record: bool = True) -> Outcome:
        settings = self.settings
        min_count = settings.given_count(len(self.baskets)) or 1
        query = SearchQuery(
            min_count, max_rows, min_len=settings.min_len, max_len=settings.max_len or UNBOUNDED
        )
        return search(self.source, query, min_utility, max_steps, record)

    def _descend(
        self, enough: int, max_rows: int, max_steps: int, slack: float = 0, record: bool = True
    ) -> Reached:
        def probe(min_utility: int, steps: int) -> Outcome:
            return self._search(min_utility, max_rows, steps, record)

        return descend(probe, self.source.highest + 1, self.floor, enough, max_steps, slack)

    def _table(self, found: Found, k: int | None = None) -> pl.DataFrame:
        ids = self.baskets.ids
        table = itemset_frame(
            found, all_codes(len(ids)) if self.measures else ids, self.source.scale, "utility"
        )
        if self.measures:
            table = table.filter(pl.col("utility") >= pl.col("utility").top_k(k or table.height).min())
            table = with_itemset_measures(table, self.measures, Covers(self.baskets))
            table = table.with_columns(looked_up("items", ids))
        if k is None:
            return table.sort("utility", descending=True, maintain_order=True)
        return rank_itemsets(table, k, by="utility")

    def _refusal(self, problem: str, reached: Reached, limit: str) -> TooManyRowsError:
        amount, rows = (Decimal(reached.min_utility) / self.source.scale).normalize(), reached.found.rows
        shorter = "lower max_len" if self.settings.max_len else f"set a max_len such as {_DEFAULT_LEN}"
        otherwise = f"{shorter}, or raise min_count or {limit}"
        if not rows:
            return TooManyRowsError(f"{problem}; {otherwise}.")
        fitting = f"use min_utility {amount:f} ({rows:,} itemset{'s' * (rows != 1)})"
        return TooManyRowsError(f"{problem}; {fitting}, {otherwise}.", min_utility=float(amount))


def _check_money(baskets: Baskets, utility: str) -> None:
    if not baskets.has_amounts:
        raise SettingError(
            "These orders have no money to add up; name the column of prices with --price, "
            "or that of any other amounts with --total."
        )
    if utility == "margin":
        chosen_measures(["margin"], baskets, of_rules=False)
