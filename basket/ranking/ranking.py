"""One ranked list: pins, then each method's best candidates, cut to k, and the backfill."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.ranking.candidates import CandidateFilter, Codes
from basket.ranking.recommendation import Explain, RankedRun, Reason, Recommendation, Recommendations
from basket.ranking.tables import NeighbourTable, picker
from basket.ranking.top_k import best_places
from basket.settings.lookup import Filters

_PINNED = Reason("chosen by the shop")
_MANY_CLOSED = 500  # `put` starts sooner than an assignment, but takes longer for each


class Ranking:
    """A list that grows to `k` items. Each step picks from all that is still open, in an order that does not
    depend on `k`, so a shorter list is a prefix of a longer one."""

    __slots__ = ("_candidates", "_closed", "_filters", "open", "room", "runs")

    def __init__(self, candidates: CandidateFilter, k: int, filters: Filters, closed: Codes) -> None:
        self._candidates, self._filters, self._closed = candidates, filters, closed
        self.room = k
        self.runs: list[RankedRun] = []
        self.open = candidates.open_to(filters)
        if len(closed) < _MANY_CLOSED:
            self.open.put(closed, False)
        else:
            self.open[closed] = False

    def pin(self, seeds: Collection[int], everywhere: bool = True) -> None:
        """A pin may bring back a product that has stopped selling, but passes every other filter."""
        candidates = self._candidates
        if not (candidates.pins or candidates.pinned_everywhere):
            return
        pins = [code for seed in seeds for code in candidates.pins.get(seed, ())]
        if everywhere:
            pins += candidates.pinned_everywhere
        if pins:
            allowed = candidates.open_to(self._filters, include_inactive=True)
            allowed[self._closed] = False
            codes = [code for code in dict.fromkeys(pins) if allowed[code]][: self.room]
            self.add(codes, [1.0] * len(codes), "pinned", lambda codes: [_PINNED] * len(codes))

    def add_best(self, items: NDArray[Any], scores: NDArray[np.float64], kind: str, explain: Explain) -> Any:
        """Take the highest scores above 0, ties by id, and return their positions. An item may repeat in
        `items` if only one of its scores is not 0."""
        places = best_places(items, scores * self.open[items], self.room, self._candidates.items.id_order)
        self.add(items[places].tolist(), scores[places].tolist(), kind, explain)
        return places

    def add_totals(self, totals: NDArray[np.float64], kind: str, explain: Explain) -> None:
        """As `add_best`, from a score for every item."""
        items = (totals > 0).nonzero()[0]
        self.add_best(items, totals[items], kind, explain)

    def add_row(self, table: NeighbourTable, source: int) -> None:
        """One row that is stored best first needs no sums and no sorting."""
        span, items = table.span(source), self._candidates.items
        neighbours = table.neighbours[span]
        places = self._first_open(neighbours)
        codes = neighbours[places].tolist()

        def explain(asked: list[int]) -> list[Reason]:
            found = places.tolist()
            if asked != codes:
                found = picker(asked)(dict(zip(codes, found, strict=True)))
            entries = [span.start + place for place in found]
            return table.reasons([source] * len(found), entries, items.labels, items.ids)

        self.add(codes, table.weights[span][places].tolist(), "similar", explain)

    def add_first(
        self, ordered: NDArray[Any], scores: NDArray[np.float64] | None, kind: str, explain: Explain
    ) -> None:
        """Take the first open items of a ranked array. `scores` is by code; without it they are 0."""
        codes = ordered[self._first_open(ordered)]
        self.add(
            codes.tolist(), [0.0] * len(codes) if scores is None else scores[codes].tolist(), kind, explain
        )

    def add(self, codes: list[int], scores: list[float], kind: str, explain: Explain) -> None:
        self.add_run(RankedRun(codes, scores, [kind] * len(codes), explain))

    def add_run(self, run: RankedRun) -> None:
        if run.codes:
            self.runs.append(run)
            self.room -= len(run.codes)
            if self.room:
                self.open.put(run.codes, False)

    def unfiltered(self, k: int) -> "Ranking":
        """An empty list for the same question, under no filter and no merchandising."""
        ranking = Ranking(self._candidates, k, Filters(), [])
        ranking.open.fill(True)
        ranking.open.put(self._closed, False)
        return ranking

    @property
    def id_order(self) -> NDArray[Any]:
        """Code -> the item's place among the sorted ids."""
        return self._candidates.items.id_order

    def settle(self) -> None:
        """The methods have had their say; only fallbacks may follow."""

    def backfill(self, seeds: Collection[int] = ()) -> "Ranking":
        """Fill up with the recent best sellers of the seeds' categories, then of the whole shop."""
        self.settle()
        if not (self.room and self._filters.backfill):
            return self
        items = self._candidates.items
        if seeds and (lists := items.categories.best_sellers(seeds)):
            leaders = [places[self._first_open(places, items.best_sellers)] for places in lists]
            ordered = items.best_sellers[np.sort(np.concatenate(leaders))]
            self.add_first(ordered, None, "fallback", partial(items.sales_reasons, in_category=True))
        if self.room:
            self.add_first(items.best_sellers, None, "fallback", items.sales_reasons)
        return self

    def recommendations(self, unknown: Sequence[Any] = ()) -> Recommendations:
        candidates, result = self._candidates, self.outline(unknown)
        stock = candidates.stock
        for run in self.runs:
            pick = picker(run.codes)
            result += map(
                Recommendation,
                pick(candidates.items.ids),
                pick(stock.names),
                run.scores,
                pick(candidates.prices),
                run.kinds,
                run.codes,
                pick(stock.variant_ids),
                repeat(run),
                count(),
            )
        return result

    def outline(self, unknown: Sequence[Any] = ()) -> Recommendations:
        """All but the entries, for a reader of `runs`."""
        result = Recommendations()
        result.unknown, result.runs = unknown, self.runs
        if not self.runs:
            result.advice = self._candidates.advice(self._filters, self._closed)
        return result

    def _first_open(self, ordered: NDArray[Any], codes: NDArray[Any] | None = None) -> NDArray[np.intp]:
        """The positions of the first open items, looking no further than it must. With `codes`, `ordered`
        holds places in that array."""
        reach = 4 * self.room + 32
        while True:
            head = ordered[:reach]
            found = self.open.take(head if codes is None else codes[head]).nonzero()[0]
            if len(found) >= self.room or reach >= len(ordered):
                return found[: self.room]
            reach *= 16
