"""Complements: one product of each other type, by the stored excess."""

from functools import partial
from typing import Any

from numpy.typing import NDArray

from basket.errors import SettingError
from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.tables import StoredRows

_LENDERS = 3  # of a category's best sellers


class Complements(Method):
    """A row is stored best first, with a spare product of each type. Rare products share their rows."""

    name = "complements"
    using = ()
    tables = ("complements",)
    fit = fit_in("basket.methods.complements.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        if not artifacts.has(Complements):
            raise SettingError("This model is from a release without complements; build it again.")
        self._items = items = artifacts.items
        self._rows = rows = StoredRows(artifacts.tables, "complements")
        self._neighbours = rows.entries["neighbour"].to_numpy()
        self._weights, self._counts, self._by_item = (
            rows.entries[name].to_numpy().data for name in ("weight", "count", "by_item")
        )
        self._totals, self._type_totals = (
            rows.rows[name].to_numpy().data for name in ("total", "type_total")
        )
        self._type_of = items.groups("type").of.data
        self._type_names = items.type_names

    def fill(self, ranking: Ranking, seed: int | None, backfill: bool) -> None:
        """After the pins, which stand for their types. The fallback, of yet other types, is what goes with
        the category's best sellers, and then the shop's best sellers."""
        shown = {self._type_of[code] for run in ranking.runs for code in run.codes}
        if seed is not None:
            shown.add(self._type_of[seed])
            span = self._rows.span(seed)
            places = self._one_a_type(ranking, self._neighbours[span], shown)
            entries = {code: span.start + place for code, place in places.items()}
            scores: list[Any] = list(map(self._weights.__getitem__, entries.values()))
            ranking.add(list(entries), scores, "similar", partial(self._reasons, seed, entries))
        ranking.settle()
        if backfill and ranking.room and seed is not None:
            self._borrow(ranking, seed, shown)
        first, end = 0, 64
        while backfill and ranking.room and first < len(self._items.best_sellers):
            codes = list(self._one_a_type(ranking, self._items.best_sellers[first:end], shown))
            ranking.add(codes, [0.0] * len(codes), "fallback", self._items.sales_reasons)
            first, end = end, 8 * end

    def _borrow(self, ranking: Ranking, seed: int, shown: set[int]) -> None:
        items = self._items
        why = f"goes with a best seller of its category ({items.categories.of[seed]})"
        reason = Reason(why, because=items.ids[seed])
        for places in items.categories.best_sellers([seed]):
            for leader in items.best_sellers[places[:_LENDERS]].tolist():
                codes = list(self._one_a_type(ranking, self._neighbours[self._rows.span(leader)], shown))
                ranking.add(codes, [0.0] * len(codes), "fallback", lambda some: [reason] * len(some))

    def _one_a_type(self, ranking: Ranking, ordered: NDArray[Any], shown: set[int]) -> dict[int, int]:
        """The first open product of each type that is not `shown` yet -> its position."""
        places: dict[int, int] = {}
        codes, type_of, room = ordered.data, self._type_of, ranking.room
        for place in ranking.open.take(ordered).nonzero()[0].data:
            if len(places) == room:
                break
            if (kind := type_of[codes[place]]) not in shown:
                shown.add(kind)
                places[codes[place]] = place
        return places

    def _reasons(self, seed: int, entries: dict[int, int], codes: list[int]) -> list[Reason]:
        own = self._totals[seed], f"orders with {self._items.labels[seed]}"
        borrowed = self._type_totals[seed], f"orders with a product of its type ({self._type_names[seed]})"
        return [
            Reason(
                "in", self._counts[entry], *(own if self._by_item[entry] else borrowed), self._items.ids[seed]
            )
            for entry in map(entries.__getitem__, codes)
        ]
