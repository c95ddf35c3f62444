"""Every lookup, in terms of item codes: which sources it reads, and what it leaves out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from basket.errors import SettingError
from basket.recommenders.bundles import Bundles
from basket.recommenders.diversity import DiverseRanking
from basket.recommenders.histories import CART_MEMORY, Histories, History
from basket.recommenders.items import Items
from basket.recommenders.methods import Methods
from basket.recommenders.query import Query, Sources
from basket.recommenders.ranking import Ranking
from basket.recommenders.shelf import Shelf
from basket.recommenders.tables import NeighbourTable, Tables
from basket.recommenders.tally import Tally
from basket.settings.lookup import Filters

_DEFAULTS = ("commonality", "blend")
_AGAIN = 0.25  # the chance that an item bought today is in the next order too


class Knowledge:
    """All that a build learned, ready for lookups. It never changes."""

    def __init__(self, tables: Tables, info: Mapping[str, Any]) -> None:
        self.items = Items(tables, info["periods"])
        self.views = NeighbourTable(tables, "views", **info["views"]) if "views" in tables else None
        self.histories = Histories(tables, info.get("customer_key"))
        self.methods = Methods(tables, info, self.items, self.histories)
        if "bundles" in tables:  # a trial model, on which a build measures its blend, has no mined tables
            self.bundles = Bundles(tables)


@dataclass(frozen=True)
class Recommender:
    known: Knowledge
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
        table = self.view_table()
        if viewed:
            Tally(self.known.items, table, viewed).offer(ranking)
        return ranking.backfill(viewed)

    def complete_cart(
        self,
        cart: Sources,
        k: int,
        filters: Filters,
        using: str,
        customer: int | None,
        today: Sources,
        ignore: Sequence[int],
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
        ignore: Sequence[int],
        segments: Sequence[int] = (),
        community: Sequence[int] = (),
    ) -> Ranking:
        methods, histories = self.known.methods, self.known.histories
        history, disliked = histories.of(customer), histories.disliked(customer)
        owned = [*history.items.tolist(), *today, *ignore]
        ranking = self._start(k, filters, owned, disliked)
        ranking.pin(())
        sources = history.without(ignore).sources(every=methods.has_ratings)
        unwanted = dict.fromkeys((c for c in disliked if c not in ignore), max(sources.values(), default=1.0))
        known = customer if len(history.items) or disliked else None
        for code, weight in today.items():
            sources[code] = sources.get(code, 0) + weight
        query = Query(sources, customer=known, disliked=unwanted, segments=segments, community=community)
        self._offer(ranking, using, query, for_customer=True)
        if using == "blend" and known is None and methods.segments and ranking.room:
            methods.segments.offer(ranking, query)
        return ranking.backfill(sources)

    def buy_again(
        self, customer: int | None, k: int, filters: Filters, bought: Sources, ignore: Sequence[int]
    ) -> Ranking:
        history = self.known.histories.of(customer)
        ranking = self._start(k, filters, (), [*ignore, *self.known.histories.disliked(customer)])
        ranking.pin(())
        ranking.add_best(*_chances(history, bought), "history", history.reasons)
        return ranking.backfill()

    def best_sellers(self, k: int, filters: Filters) -> Ranking:
        ranking = self._start(k, filters)
        ranking.pin(())
        self.known.methods.best_sellers(ranking)
        return ranking.backfill()

    def trending(self, k: int, filters: Filters) -> Ranking:
        items, ranking = self.known.items, self._start(k, filters)
        ranking.pin(())
        ranking.add_first(items.trending, items.trend, "trending", items.trend_reasons)
        return ranking.backfill()

    def table(self, using: str) -> NeighbourTable:
        methods = self.known.methods
        methods.named(using)
        if using not in methods.tables:
            raise SettingError(f"{using} has no lists to intersect; leave out merge, or use another method.")
        return methods.tables[using]

    def view_table(self) -> NeighbourTable:
        if self.known.views is None:
            raise SettingError(
                "This model has no view events; build it from an event log, or use also_bought."
            )
        return self.known.views

    def _start(self, k: int, filters: Filters, sources: Any = (), unwanted: Sequence[int] = ()) -> Ranking:
        closed = [*self.shelf.ruled_out_by(sources), *unwanted]
        if filters.diversity:
            return DiverseRanking(self.shelf, k, filters, closed, self.known.methods.content)
        return Ranking(self.shelf, k, filters, closed)

    def _offer(self, ranking: Ranking, using: str, query: Query, for_customer: bool = False) -> None:
        """Under the default methods, a source that never sold is served by its description."""
        methods = self.known.methods
        methods.named(using, for_customer)(ranking, query)
        if ranking.room and methods.content and using in _DEFAULTS:
            unsold = {
                code: weight for code, weight in query.sources.items() if code in methods.content.unsold
            }
            if unsold:
                methods.content.offer(ranking, Query(unsold))


def _chances(history: History, bought: Sources) -> tuple[np.ndarray, np.ndarray]:
    """Items and their chances of being in the next order, raised by what was bought since the build."""
    if not bought:
        return history.items, history.again.astype(np.float64)
    chances = dict(zip(history.items.tolist(), history.again.tolist(), strict=True))
    for code, weight in bought.items():
        chances[code] = 1 - (1 - chances.get(code, 0)) * (1 - _AGAIN) ** weight
    return np.array(list(chances)), np.array(list(chances.values()))
