"""Every lookup, in terms of item codes: which sources it reads, and what it leaves out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from basket.errors import SettingError, unknown
from basket.recommenders.bundles import Bundles
from basket.recommenders.histories import CART_MEMORY, Histories, History
from basket.recommenders.items import Items
from basket.recommenders.ranking import Ranking
from basket.recommenders.rules import RuleIndex
from basket.recommenders.shelf import Shelf
from basket.recommenders.tables import NeighbourTable, Tables
from basket.recommenders.tally import Tally
from basket.settings.lookup import Filters

Sources = Mapping[int, float]

_AGAIN = 0.25  # the chance that an item bought today is in the next order too


class Knowledge:
    """All that a build learned, ready for lookups. It never changes."""

    def __init__(self, tables: Tables, info: Mapping[str, Any]) -> None:
        self.items = Items(tables, info["periods"])
        self.neighbours = {
            name: NeighbourTable(tables, f"neighbours.{name}", **wording)
            for name, wording in info["neighbours"].items()
        }
        self.views, self.discovery = (
            NeighbourTable(tables, name, **info[name]) if name in tables else None
            for name in ("views", "discovery")
        )
        self.histories = Histories(tables, info.get("customer_key"))
        if "rules" in tables:  # a trial model, on which a build measures its blend, has no mined tables
            self.rules, self.bundles = RuleIndex(tables, self.items), Bundles(tables)


@dataclass(frozen=True)
class Recommender:
    known: Knowledge
    shelf: Shelf

    def bought_together(self, code: int, k: int, filters: Filters) -> Ranking:
        ranking = self._start(k, filters, [code])
        ranking.pin([code], everywhere=False)
        self.known.bundles.offer(ranking, self.shelf, code)
        return ranking

    def also_bought(self, seeds: Sources, k: int, filters: Filters, using: str) -> Ranking:
        ranking = self._start(k, filters, seeds)
        ranking.pin(seeds)
        self._offer(ranking, using, seeds)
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
        elif using == "blend" and customer is not None:
            history = self.known.histories.of(customer, CART_MEMORY).without(ignore)
            Tally(self.known.items, self.table(using), sources, history).offer(ranking, len(cart))
        else:
            self._offer(ranking, using, sources)
        return ranking.backfill(sources)

    def for_customer(
        self,
        customer: int | None,
        k: int,
        filters: Filters,
        using: str,
        today: Sources,
        ignore: Sequence[int],
    ) -> Ranking:
        history = self.known.histories.of(customer)
        owned = [*history.items.tolist(), *today, *ignore]
        ranking = self._start(k, filters, owned, self.known.histories.disliked(customer))
        ranking.pin(())
        sources = history.without(ignore).sources()
        for code, weight in today.items():
            sources[code] = sources.get(code, 0) + weight
        if using == "blend" and len(history.items) and sources and self.known.discovery is not None:
            Tally(self.known.items, self.known.discovery, sources).offer(ranking)
        else:
            self._offer(ranking, using, sources)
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
        items, ranking = self.known.items, self._start(k, filters)
        ranking.pin(())
        ranking.add_first(items.best_sellers, items.recent_share, "best_seller", items.sales_reasons)
        return ranking

    def trending(self, k: int, filters: Filters) -> Ranking:
        items, ranking = self.known.items, self._start(k, filters)
        ranking.pin(())
        ranking.add_first(items.trending, items.trend, "trending", items.trend_reasons)
        return ranking.backfill()

    def table(self, using: str) -> NeighbourTable:
        if using == "rules":
            raise SettingError("Rules have no lists to intersect; leave out merge, or use another method.")
        if using not in self.known.neighbours:
            problem = unknown("method", using, [*self.known.neighbours, "rules"])
            raise SettingError(f"{problem} A build stores a table for each of its `scores`.")
        return self.known.neighbours[using]

    def view_table(self) -> NeighbourTable:
        if self.known.views is None:
            raise SettingError(
                "This model has no view events; build it from an event log, or use also_bought."
            )
        return self.known.views

    def _start(self, k: int, filters: Filters, sources: Any = (), unwanted: Sequence[int] = ()) -> Ranking:
        return Ranking(self.shelf, k, filters, [*self.shelf.ruled_out_by(sources), *unwanted])

    def _offer(self, ranking: Ranking, using: str, sources: Sources) -> None:
        table = None if using == "rules" else self.table(using)
        if not sources:
            return
        if table is None:
            self.known.rules.offer(ranking, sources)
        elif using != "blend" and len(sources) == 1 and 1 in sources.values():
            ranking.add_row(table, *sources)
        else:
            Tally(self.known.items, table, sources).offer(ranking)


def _chances(history: History, bought: Sources) -> tuple[np.ndarray, np.ndarray]:
    """Items and their chances of being in the next order, raised by what was bought since the build."""
    if not bought:
        return history.items, history.again.astype(np.float64)
    chances = dict(zip(history.items.tolist(), history.again.tolist(), strict=True))
    for code, weight in bought.items():
        chances[code] = 1 - (1 - chances.get(code, 0)) * (1 - _AGAIN) ** weight
    return np.array(list(chances)), np.array(list(chances.values()))
