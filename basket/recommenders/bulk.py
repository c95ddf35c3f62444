"""The lookups of `Recommender` that can run for many items or customers at once, step for step."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from basket.recommenders.query import Query
from basket.recommenders.ranking import Ranking
from basket.recommenders.rankings import Entries, Numbers, Rankings, Sums
from basket.recommenders.recommender import Recommender
from basket.recommenders.tables import NeighbourTable
from basket.settings.lookup import Filters


class Plan(NamedTuple):
    lists: Callable[[Numbers], Rankings]
    """The finished lists of these keys."""
    entries: Numbers
    """Key -> about as many entries as its list holds in memory on the way."""


class Bulk:
    """A plan is None where the method works one list at a time."""

    def __init__(self, recommender: Recommender, k: int, filters: Filters) -> None:
        self._recommender, self._known, self._shelf = recommender, recommender.known, recommender.shelf
        self._k, self._filters = min(k, len(self._known.items)), filters

    def also_bought(self, using: str) -> Plan | None:
        if using not in self._known.scores:
            return None
        described = self._recommender.served_by_content(using)
        return self._for_items(self._known.neighbours(using), described, best_first=using != "blend")

    def alternatives(self) -> Plan:
        return self._for_items(self._known.views, frozenset(), best_first=True)

    def for_customer(self, using: str) -> Plan | None:
        known = self._known
        if using not in known.scores or (using == "blend" and "taste" in known.parts):
            return None
        table = (
            known.discovery if using == "blend" and "discovery" in known.parts else known.neighbours(using)
        )
        per_purchase = int(table.sizes.max()) + self._shelf.most_ruled_out
        by_segment = using == "blend" and "segments" in known.parts
        lists = partial(self._new_to, Sums(table, self._shelf.open_to(self._filters)), by_segment)
        return Plan(lists, known.histories.purchases.sizes * per_purchase + self._k)

    def buy_again(self) -> Plan:
        return Plan(self._again, self._known.histories.purchases.sizes + self._k)

    def _for_items(self, table: NeighbourTable, described: frozenset[int], best_first: bool) -> Plan:
        pins, categories = self._shelf.pins, self._known.items.categories.of
        sums = None if best_first else Sums(table, self._shelf.open_to(self._filters))

        def lists(codes: Numbers) -> Rankings:
            rankings, numbers = self._start(codes), np.arange(len(codes))
            rankings.rule_out(numbers, codes)
            if pins or self._shelf.pinned_everywhere:
                rankings.add_shared(
                    lambda code: code if code in pins else -1, lambda one, code: one.pin([code])
                )
            if sums is None:
                rankings.add_rows(table)
            else:
                rankings.add_sums(sums, Entries(numbers, codes, np.ones(len(codes))))
            if described:
                content = self._known.content
                rankings.add_shared(
                    lambda code: content.description(code) if code in described else None,
                    lambda one, code: content.offer(one, Query({code: 1.0})),
                )
            rankings.add_shared(lambda code: (categories[code],), lambda one, code: one.backfill([code]))
            return rankings

        return Plan(lists, table.sizes + self._k + self._shelf.most_ruled_out)

    def _new_to(self, sums: Sums, by_segment: bool, rows: Numbers) -> Rankings:
        known, rankings = self._known, self._start(rows)
        histories, categories = known.histories, known.items.categories.of
        rankings.rule_out(*histories.all_bought(rows))
        self._start_customers(rankings, rows)
        sources = Entries(*histories.all_sources(rows))
        rankings.add_sums(sums, sources)
        if by_segment:
            rankings.add_shared(
                lambda row: None if histories.tells_of(row) else tuple(known.segments.of(row)),
                lambda one, row: known.segments.offer(one, Query({}, segments=known.segments.of(row))),
            )
        if self._filters.backfill:
            rankings.add_shared(
                lambda row: frozenset(categories[code] for code in histories.source_items(row)),
                lambda one, row: one.backfill(histories.source_items(row)),
            )
        return rankings

    def _again(self, rows: Numbers) -> Rankings:
        rankings = self._start(rows)
        self._start_customers(rankings, rows)
        rankings.add_best(Entries(*self._known.histories.all_chances(rows)), "history")
        rankings.add_shared(_same_for_all, _best_sellers)
        return rankings

    def _start(self, keys: Numbers) -> Rankings:
        return Rankings(self._shelf, self._k, self._filters, keys)

    def _start_customers(self, rankings: Rankings, rows: Numbers) -> None:
        rankings.shut(*self._known.histories.all_disliked(rows))
        if self._shelf.pinned_everywhere:
            rankings.add_shared(_same_for_all, lambda one, _: one.pin(()))


def _same_for_all(_: int) -> bool:
    return True


def _best_sellers(ranking: Ranking, _: int) -> None:
    ranking.backfill()
