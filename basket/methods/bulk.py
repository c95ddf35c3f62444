"""The lookups of `Recommender` that can run for many items or customers at once, step for step."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import numpy as np

from basket.methods.content.serve import ENOUGH, ContentBased
from basket.methods.ease.serve import HistoryEase, RatingEase
from basket.methods.recommender import Recommender
from basket.methods.segments.serve import Segments
from basket.ranking.batches import BatchScorer, Entries, Numbers, RankingBatch
from basket.ranking.ranking import Ranking
from basket.ranking.scorer import Scored
from basket.ranking.sources import Sources
from basket.ranking.tables import NeighbourTable
from basket.settings.lookup import Filters
from basket.settings.methods import DEFAULT_METHOD


class BatchPlan(NamedTuple):
    lists: Callable[[Numbers], RankingBatch]
    """The finished lists of these keys."""
    entries: Numbers
    """Key -> about as many entries as its list holds in memory on the way."""


class Bulk:
    """A plan is None where the method works one list at a time."""

    def __init__(self, recommender: Recommender, k: int, filters: Filters) -> None:
        self._recommender, self._artifacts, self._candidates = (
            recommender,
            recommender.artifacts,
            recommender.candidates,
        )
        self._k, self._filters = min(k, len(self._artifacts.items)), filters
        self._leaders: dict[bytes, Scored] = {}
        """Description -> the best by content, without reasons."""

    def also_bought(self, using: str) -> BatchPlan | None:
        if using not in self._artifacts.scores:
            return None
        evidence = self._recommender.evidence(using)
        return self._for_items(
            self._artifacts.neighbours(using), evidence, best_first=using != DEFAULT_METHOD
        )

    def for_customer(self, using: str) -> BatchPlan | None:
        artifacts = self._artifacts
        if using not in artifacts.scores or (using == DEFAULT_METHOD and artifacts.has(RatingEase)):
            return None
        table = (
            artifacts.load(HistoryEase).table
            if using == DEFAULT_METHOD and artifacts.has(HistoryEase)
            else artifacts.neighbours(using)
        )
        per_purchase = int(table.sizes.max()) + self._candidates.most_ruled_out
        lists = partial(self._new_to, BatchScorer(table, self._candidates.open_to(self._filters)), using)
        return BatchPlan(lists, artifacts.histories.purchases.sizes * per_purchase + self._k)

    def buy_again(self) -> BatchPlan:
        return BatchPlan(self._again, self._artifacts.histories.purchases.sizes + self._k)

    def _for_items(self, table: NeighbourTable, evidence: memoryview | None, best_first: bool) -> BatchPlan:
        pins, categories = self._candidates.pins, self._artifacts.items.categories.of
        sums = None if best_first else BatchScorer(table, self._candidates.open_to(self._filters))

        def lists(codes: Numbers) -> RankingBatch:
            rankings, numbers = self._start(codes), np.arange(len(codes))
            rankings.rule_out(numbers, codes)
            if pins or self._candidates.pinned_everywhere:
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

        return BatchPlan(lists, table.sizes + self._k + self._candidates.most_ruled_out)

    def _add_content(self, rankings: RankingBatch, table: NeighbourTable, evidence: memoryview) -> None:
        """Products with no row of their own share a list if they share a description."""
        content, has_row = self._artifacts.load(ContentBased), (table.sizes > 0).data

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
            question, lambda one, code: content.score_beside(one, {code: 1.0}, table, evidence[code], leaders)
        )

    def _new_to(self, sums: BatchScorer, using: str, rows: Numbers) -> RankingBatch:
        artifacts, rankings = self._artifacts, self._start(rows)
        histories, categories = artifacts.histories, artifacts.items.categories.of
        rankings.rule_out(*histories.all_bought(rows))
        self._start_customers(rankings, rows)
        sources = Entries(*histories.all_sources(rows))
        rankings.add_sums(sums, sources)
        if self._recommender.evidence(using) is not None:
            fill, limit = self._recommender.fill_by_content, histories.source_limit
            rankings.add_shared(
                lambda row: row, lambda one, row: fill(one, using, histories.of(row).sources(limit))
            )
        if using == DEFAULT_METHOD and artifacts.has(Segments):
            segments = artifacts.load(Segments)
            rankings.add_shared(
                lambda row: None if histories.tells_of(row) else tuple(segments.of(row)),
                lambda one, row: segments.score_distinctive(one, segments.of(row)),
            )
        if self._filters.backfill:
            rankings.add_shared(
                lambda row: frozenset(categories[code] for code in histories.source_items(row)),
                lambda one, row: one.backfill(histories.source_items(row)),
            )
        return rankings

    def _again(self, rows: Numbers) -> RankingBatch:
        rankings = self._start(rows)
        self._start_customers(rankings, rows)
        rankings.add_best(Entries(*self._artifacts.histories.all_chances(rows)), "history")
        rankings.add_shared(_same_for_all, _best_sellers)
        return rankings

    def _start(self, keys: Numbers) -> RankingBatch:
        return RankingBatch(self._candidates, self._k, self._filters, keys)

    def _start_customers(self, rankings: RankingBatch, rows: Numbers) -> None:
        rankings.shut(*self._artifacts.histories.all_disliked(rows))
        if self._candidates.pinned_everywhere:
            rankings.add_shared(_same_for_all, lambda one, _: one.pin(()))


def _same_for_all(_: int) -> bool:
    return True


def _best_sellers(ranking: Ranking, _: int) -> None:
    ranking.backfill()
