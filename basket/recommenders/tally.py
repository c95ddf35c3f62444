"""The one scorer's first step: add up the weighted rows of the source items."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.recommenders.histories import History
from basket.recommenders.items import Items
from basket.recommenders.ranking import Ranking
from basket.recommenders.recommendation import Explain, Reason
from basket.recommenders.tables import NeighbourTable


def add_up(codes: NDArray[Any], weights: NDArray[Any], n_items: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each entry, the last one of the same item; and totals that stand there, with 0 at the others."""
    last_entry = np.empty(n_items, np.intp)
    last_entry[codes] = np.arange(len(codes))  # of repeated indices, the last one stays
    last = last_entry.take(codes)
    return last, np.bincount(last, weights).astype(np.float64, copy=False)


class Tally:
    """The rows laid end to end. An item's total stands at its last entry, and its other entries hold 0.

    The work grows with the length of the rows, not with the catalogue.
    """

    __slots__ = (
        "_codes",
        "_history",
        "_items",
        "_last",
        "_sources",
        "_spans",
        "_table",
        "_weights",
        "totals",
    )

    def __init__(
        self,
        items: Items,
        table: NeighbourTable,
        sources: Mapping[int, float],
        history: History | None = None,
    ) -> None:
        self._items, self._table, self._sources, self._history = items, table, sources, history
        self._spans = spans = list(map(table.span, sources))
        codes, weights = [table.neighbours[span] for span in spans], [table.weights[span] for span in spans]
        if history is not None:  # last, so that the totals of the customer's items end the array
            codes.append(history.items)
            weights.append(np.zeros(len(history.items)))
        if not codes:
            codes, weights = [table.neighbours[:0]], [table.weights[:0]]
        self._codes, self._weights = np.concatenate(codes, dtype=np.intp), np.concatenate(weights)
        if sources and set(sources.values()) != {1}:
            factors = np.repeat(list(sources.values()), [span.stop - span.start for span in spans])
            self._weights[: len(factors)] *= factors
        self._last, self.totals = add_up(self._codes, self._weights, len(items))

    def keep_common(self, rows: int) -> None:
        """Keep only the items that each of the first `rows` sources speaks for."""
        end = sum(span.stop - span.start for span in self._spans[:rows])
        self.totals *= np.bincount(self._last[:end], self._weights[:end] > 0, len(self.totals)) == rows

    def offer(self, ranking: Ranking, cart_size: int = 1, kind: str = "similar") -> None:
        """Add the best totals to the list, after raising those of what the customer has bought before."""
        if self._history is None:
            ranking.add_best(self._codes, self.totals, kind, self._drivers)
            return
        first = len(self.totals) - len(self._history.items)
        from_cart, from_habit = self._history.lift(self.totals[first:], cart_size)
        self.totals[first:] = from_cart + from_habit
        places = ranking.add_best(self._codes, self.totals, "similar", self._drivers)
        if len(places):
            run, habitual = ranking.runs[-1], (from_habit > from_cart).data
            run.kinds = [
                "history" if p >= first and habitual[p - first] else "similar" for p in places.tolist()
            ]
            run.explain = lambda codes, kinds=run.kinds: self._mixed_reasons(codes, kinds)

    def offer_beside(
        self, ranking: Ranking, items: NDArray[Any], others: NDArray[Any], kind: str, explain: Explain
    ) -> None:
        """Add the totals to other scores of `items`. The larger of the two gives an item's reason."""
        both = np.concatenate((self._codes, items), dtype=np.intp)
        last, totals = add_up(both, np.concatenate((self.totals, others)), len(self._items))

        def reasons(codes: list[int]) -> list[Reason]:
            larger = 2 * self.totals > totals[last[: len(self.totals)]]
            mine = list({*self._codes[larger & (self.totals > 0)].tolist()} & {*codes})
            found = dict(zip(mine, self._drivers(mine), strict=True))
            if rest := [code for code in codes if code not in found]:
                found |= zip(rest, explain(rest), strict=True)
            return [found[code] for code in codes]

        ranking.add_best(both, totals, kind, reasons)

    def _mixed_reasons(self, codes: list[int], kinds: list[str]) -> list[Reason]:
        assert self._history is not None
        similar = iter(self._drivers([c for c, kind in zip(codes, kinds, strict=True) if kind == "similar"]))
        own = iter(
            self._history.reasons([c for c, kind in zip(codes, kinds, strict=True) if kind == "history"])
        )
        return [next(similar if kind == "similar" else own) for kind in kinds]

    def _drivers(self, codes: list[int]) -> list[Reason]:
        """For each item, the counts of the source that added most to its total."""
        wanted = np.zeros(len(self._items), bool)
        wanted.put(codes, True)
        entries: NDArray[np.intp] = wanted.take(self._codes).nonzero()[0]
        entries = entries[self._weights[entries].argsort(kind="stable")]
        heaviest = dict(zip(self._codes[entries].tolist(), entries.tolist(), strict=True))
        ends = list(accumulate([span.stop - span.start for span in self._spans]))
        sources, spans = list(self._sources), self._spans
        labels, ids = self._table.names or (self._items.labels, self._items.ids)
        reason, reasons = self._table.reason, []
        for place in map(heaviest.__getitem__, codes):
            row = bisect_right(ends, place)
            source = sources[row]
            reasons.append(reason(source, spans[row].stop - ends[row] + place, labels[source], ids[source]))
        return reasons
