"""Every lookup, in terms of item codes: which sources it reads, and what it leaves out."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from basket.errors import SettingError
from basket.recommenders.content import ENOUGH
from basket.recommenders.diversity import DiverseRanking
from basket.recommenders.histories import CART_MEMORY, History
from basket.recommenders.knowledge import Knowledge
from basket.recommenders.methods import Methods, also_viewed, best_sellers
from basket.recommenders.query import Query
from basket.recommenders.ranking import Ranking
from basket.recommenders.shelf import Shelf
from basket.recommenders.sources import Sources
from basket.recommenders.tables import NeighbourTable
from basket.recommenders.tally import Tally
from basket.settings.lookup import Filters

_DEFAULTS = ("commonality", "blend")
_AGAIN = 0.25  # the chance that an item bought today is in the next order too


@dataclass(frozen=True)
class Recommender:
    known: Knowledge
    methods: Methods
    shelf: Shelf

    def bought_together(self, code: int, k: int, filters: Filters) -> Ranking:
        if filters.diversity:
            raise SettingError("A bundle is offered as it was bought; leave out diversity.")
        ranking = self._start(k, filters, [code])
        ranking.pin([code], everywhere=False)
        self.known.bundles.offer(ranking, self.shelf, code)
        return ranking

    def also_bought(self, seeds: Sources, k: int, filters: Filters, using: str) -> Ranking:
        ranking = self._start(k, filters, seeds)
        ranking.pin(seeds)
        self._offer(ranking, using, Query(seeds))
        return ranking.backfill(seeds)

    def alternatives(self, viewed: Sources, k: int, filters: Filters) -> Ranking:
        ranking = self._start(k, filters, viewed)
        ranking.pin(viewed)
        also_viewed(self.known, ranking, Query(viewed))
        return ranking.backfill(viewed)

    def complete_cart(
        self,
        cart: Sources,
        k: int,
        filters: Filters,
        using: str,
        customer: int | None,
        today: Sources,
        ignore: Collection[int],
        intersect: bool,
    ) -> Ranking:
        sources = {**cart, **{code: weight for code, weight in today.items() if code not in cart}}
        ranking = self._start(k, filters, sources, self.known.histories.disliked(customer))
        ranking.pin(cart)
        if intersect and cart:
            tally = Tally(self.known.items, self.table(using), sources)
            tally.keep_common(len(cart))
            tally.offer(ranking)
        elif customer is not None:
            history = self.known.histories.of(customer, CART_MEMORY).without(ignore)
            self._offer(ranking, using, Query(sources, history, len(cart)))
        else:
            self._offer(ranking, using, Query(sources))
        return ranking.backfill(sources)

    def for_customer(
        self,
        customer: int | None,
        k: int,
        filters: Filters,
        using: str,
        today: Sources,
        ignore: Collection[int],
        segments: Sequence[int] | None = None,
        community: Sequence[int] = (),
    ) -> Ranking:
        """By default the `segments` are the customer's own."""
        histories, has_segments = self.known.histories, "segments" in self.known.parts
        if segments is None:
            segments = self.known.segments.of(customer) if has_segments else ()
        history, disliked = histories.of(customer), histories.disliked(customer)
        owned = [*history.items.tolist(), *today, *ignore]
        ranking = self._start(k, filters, owned, disliked)
        ranking.pin(())
        sources = history.without(ignore).sources(histories.source_limit)
        unwanted = {}
        if disliked:
            unwanted = dict.fromkeys(
                (c for c in disliked if c not in ignore), max(sources.values(), default=1.0)
            )
        known = customer if customer is not None and histories.tells_of(customer) else None
        if today:
            sources = dict(sources.items()) | {code: sources.get(code, 0) + today[code] for code in today}
        query = Query(sources, customer=known, disliked=unwanted, segments=segments, community=community)
        self._offer(ranking, using, query, for_customer=True)
        if using == "blend" and known is None and has_segments and ranking.room:
            self.known.segments.offer_clear(ranking, segments)
        return ranking.backfill(sources)

    def buy_again(
        self, customer: int | None, k: int, filters: Filters, bought: Sources, ignore: Collection[int]
    ) -> Ranking:
        history = self.known.histories.of(customer)
        ranking = self._start(k, filters, (), [*ignore, *self.known.histories.disliked(customer)])
        ranking.pin(())
        ranking.add_best(*_chances(history, bought), "history", history.reasons)
        return ranking.backfill()

    def best_sellers(self, k: int, filters: Filters) -> Ranking:
        ranking = self._start(k, filters)
        ranking.pin(())
        best_sellers(self.known, ranking)
        return ranking.backfill()

    def trending(self, k: int, filters: Filters) -> Ranking:
        items, ranking = self.known.items, self._start(k, filters)
        ranking.pin(())
        ranking.add_first(items.trending, items.trend, "trending", items.trend_reasons)
        return ranking.backfill()

    def table(self, using: str) -> NeighbourTable:
        self.methods.named(using)
        if using not in self.known.scores:
            raise SettingError(f"{using} has no lists to intersect; leave out merge, or use another method.")
        return self.known.neighbours(using)

    def evidence(self, using: str) -> memoryview | None:
        """Only the default methods go by text where buyers are few."""
        return self.known.evidence if using in _DEFAULTS else None

    def fill_by_content(self, ranking: Ranking, using: str, sources: Sources) -> None:
        """From those of the sources that few have bought."""
        if (evidence := self.evidence(using)) is None:
            return
        if rare := {code: weight for code, weight in sources.items() if evidence[code] < ENOUGH}:
            self.known.content.offer(ranking, Query(rare))

    def _start(
        self, k: int, filters: Filters, sources: Iterable[int] = (), unwanted: Sequence[int] = ()
    ) -> Ranking:
        closed = [*self.shelf.ruled_out_by(sources), *unwanted]
        if filters.diversity:
            content = self.known.content if "content" in self.known.parts else None
            return DiverseRanking(self.shelf, k, filters, closed, content)
        return Ranking(self.shelf, k, filters, closed)

    def _offer(self, ranking: Ranking, using: str, query: Query, for_customer: bool = False) -> None:
        method, sources = self.methods.named(using, for_customer), query.sources
        # A customer's past is evidence too.
        evidence = None if for_customer or query.history is not None else self.evidence(using)
        if sources and evidence is not None and (buyers := sum(map(evidence.__getitem__, sources))) < ENOUGH:
            self.known.content.offer_beside(ranking, sources, self.known.neighbours(using), buyers)
        else:
            method(ranking, query)
            if ranking.room:
                self.fill_by_content(ranking, using, sources)


def _chances(history: History, bought: Sources) -> tuple[np.ndarray, np.ndarray]:
    """Items and their chances of being in the next order, raised by what was bought since the build."""
    if not bought:
        return history.items, history.again.astype(np.float64)
    chances = dict(zip(history.items.tolist(), history.again.tolist(), strict=True))
    for code, weight in bought.items():
        chances[code] = 1 - (1 - chances.get(code, 0)) * (1 - _AGAIN) ** weight
    return np.array(list(chances)), np.array(list(chances.values()))
