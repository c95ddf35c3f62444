"""The lookups of `Recommender` that can run for many items or customers at once, step for step."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import numpy as np

from basket.recommenders.content import ENOUGH
from basket.recommenders.ranking import Ranking
from basket.recommenders.rankings import Entries, Numbers, Rankings, Sums
from basket.recommenders.recommender import Recommender
from basket.recommenders.sources import Sources
from basket.recommenders.tables import NeighbourTable
from basket.recommenders.tally import Scored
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
        self._leaders: dict[bytes, Scored] = {}
        """Description -> the best by content, without reasons."""

    def also_bought(self, using: str) -> Plan | None:
        if using not in self._known.scores:
            return None
        evidence = self._recommender.evidence(using)
        return self._for_items(self._known.neighbours(using), evidence, best_first=using != "blend")

    def alternatives(self) -> Plan:
        return self._for_items(self._known.views, None, best_first=True)

    def for_customer(self, using: str) -> Plan | None:
        known = self._known
        if using not in known.scores or (using == "blend" and "taste" in known.parts):
            return None
        table = (
            known.discovery if using == "blend" and "discovery" in known.parts else known.neighbours(using)
        )
        per_purchase = int(table.sizes.max()) + self._shelf.most_ruled_out
        lists = partial(self._new_to, Sums(table, self._shelf.open_to(self._filters)), using)
        return Plan(lists, known.histories.purchases.sizes * per_purchase + self._k)

    def buy_again(self) -> Plan:
        return Plan(self._again, self._known.histories.purchases.sizes + self._k)

    def _for_items(self, table: NeighbourTable, evidence: memoryview | None, best_first: bool) -> Plan:
        pins, categories = self._shelf.pins, self._known.items.categories.of
        sums = None if best_first else Sums(table, self._shelf.open_to(self._filters))

        def lists(codes: Numbers) -> Rankings:
            rankings, numbers = self._start(codes), np.arange(len(codes))
            rankings.rule_out(numbers, codes)
            if pins or self._shelf.pinned_everywhere:
                rankings.add_shared(
                    lambda code: code if code in pins else -1, lambda one, code: one.pin([code])
                )
            if evidence is not None:
                self._add_content(rankings, table, evidence)
                numbers = np.flatnonzero(np.asarray(evidence)[codes] >= ENOUGH)
            if sums is None:
                rankings.add_rows(table, numbers)
            else:
                rankings.add_sums(sums, Entries(numbers, codes[numbers], np.ones(len(numbers))))
            rankings.add_shared(lambda code: (categories[code],), lambda one, code: one.backfill([code]))
            return rankings

        return Plan(lists, table.sizes + self._k + self._shelf.most_ruled_out)

    def _add_content(self, rankings: Rankings, table: NeighbourTable, evidence: memoryview) -> None:
        """Products with no row of their own share a list if they share a description."""
        content, has_row = self._known.content, (table.sizes > 0).data

        def question(code: int) -> Hashable:
            if evidence[code] >= ENOUGH:
                return None
            return code if has_row[code] else content.description(code)

        def leaders(sources: Sources) -> Scored:
            description = content.description(*sources)
            if description not in self._leaders:
                self._leaders[description] = content.leaders(sources)._replace(explain=lambda _: [])
            return self._leaders[description]

        rankings.add_shared(
            question, lambda one, code: content.offer_beside(one, {code: 1.0}, table, evidence[code], leaders)
        )

    def _new_to(self, sums: Sums, using: str, rows: Numbers) -> Rankings:
        known, rankings = self._known, self._start(rows)
        histories, categories = known.histories, known.items.categories.of
        rankings.rule_out(*histories.all_bought(rows))
        self._start_customers(rankings, rows)
        sources = Entries(*histories.all_sources(rows))
        rankings.add_sums(sums, sources)
        if self._recommender.evidence(using) is not None:
            fill, limit = self._recommender.fill_by_content, histories.source_limit
            rankings.add_shared(
                lambda row: row, lambda one, row: fill(one, using, histories.of(row).sources(limit))
            )
        if using == "blend" and "segments" in known.parts:
            rankings.add_shared(
                lambda row: None if histories.tells_of(row) else tuple(known.segments.of(row)),
                lambda one, row: known.segments.offer_clear(one, known.segments.of(row)),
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
