"""The scorer of every item-to-item method: add up the weighted rows of the source items."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.ranking.histories import History
from basket.ranking.items import ItemIndex
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Explain, Reason, explained_by
from basket.ranking.sources import Sources, weighted_rows
from basket.ranking.tables import NeighbourTable, picker


def add_up(codes: NDArray[np.intp], weights: NDArray[Any], items: ItemIndex) -> tuple[NDArray[Any], ...]:
    """Each entry's slot, each slot's item, and each slot's total. All entries of an item share one slot.

    A few entries are their own slots, of which the unused ones hold 0; so the work does not grow with the
    catalogue.
    """
    every, count = items.codes, len(codes)
    if not count:
        return codes, codes, np.zeros(0)  # which bincount would give as integers
    if 2 * count >= len(every):
        return codes, every, np.bincount(codes, weights, len(every))
    last_entry = np.empty(len(every), np.intp)
    last_entry[codes] = every[:count]  # of repeated indices, the last one stays
    slots = last_entry[codes]
    return slots, codes, np.bincount(slots, weights, count)


class Scored(NamedTuple):
    """Items with a score each. An item may repeat if only one of its scores is not 0."""

    codes: NDArray[np.intp]
    scores: NDArray[np.float64]
    explain: Explain

    def plus(self, other: "Scored", items: ItemIndex) -> tuple["Scored", Callable[[], set[int]]]:
        """The sums, each with the reason of its larger part; and what lists the items where that is ours."""
        both = np.concatenate((self.codes, other.codes), dtype=np.intp)
        slots, owners, totals = add_up(both, np.concatenate((self.scores, other.scores)), items)

        def ours() -> set[int]:
            larger = (2 * self.scores > totals[slots[: len(self.codes)]]) & (self.scores > 0)
            return set(self.codes[larger].tolist())

        return Scored(owners, totals, lambda codes: _either(ours(), self.explain, other.explain, codes)), ours


class Scorer:
    """The sources' rows laid end to end, and each item's total. With a history, its items follow at 0."""

    __slots__ = ("_codes", "_history", "_items", "_sources", "_spans", "_sums", "_table", "_weights")

    def __init__(
        self,
        items: ItemIndex,
        table: NeighbourTable,
        sources: Sources,
        history: History | None = None,
    ) -> None:
        self._items, self._table, self._sources, self._history = items, table, sources, history
        codes, weights, self._spans = weighted_rows(table, sources)
        if history is not None:
            codes = np.concatenate((codes, history.items))
            weights = np.concatenate((weights, np.zeros(len(history.items))))
        self._codes, self._weights = codes, weights
        self._sums = add_up(codes, weights, items)

    def keep_common(self, rows: int) -> None:
        """Keep only the items that each of the first `rows` sources speaks for."""
        slots, _, totals = self._sums
        end = sum(span.stop - span.start for span in self._table.spans_of(self._sources)[:rows])
        totals *= np.bincount(slots[:end], self._weights[:end] > 0, len(totals)) == rows

    def score(self, ranking: Ranking, cart_size: int = 1, kind: str = "similar") -> None:
        """Add the best totals to the list, after raising those of what the customer has bought before."""
        slots, owners, totals = self._sums
        if self._history is None:
            ranking.add_best(owners, totals, kind, self._drivers)
            return
        own = slots[len(slots) - len(self._history.items) :]
        from_cart, from_habit = self._history.lift(totals[own], cart_size)
        totals[own] = from_cart + from_habit
        places = ranking.add_best(owners, totals, "similar", self._drivers)
        is_habit = np.zeros(len(totals), bool)
        is_habit[own] = from_habit > from_cart
        if habits := set(owners[places[is_habit[places]]].tolist()):
            run = ranking.runs[-1]
            run.kinds = ["history" if code in habits else "similar" for code in run.codes]
            run.explain = partial(_either, habits, self._history.reasons, self._drivers)

    def scored(self) -> Scored:
        _, owners, totals = self._sums
        return Scored(owners, totals, self._drivers)

    def _drivers(self, codes: list[int]) -> list[Reason]:
        """For each item, the counts of the source that added most to its total."""
        items, table, neighbours = self._items, self._table, self._codes
        wanted = np.zeros(len(items.codes), bool)
        wanted.put(codes, True)
        entries = wanted[neighbours].nonzero()[0]
        if len(entries) > len(codes):
            entries = entries[self._weights[entries].argsort(kind="stable")]
        heaviest = dict(zip(neighbours[entries].tolist(), entries.tolist()))  # noqa: B905 (strict is slower)
        sources, (labels, ids) = list(self._sources), table.names or (items.labels, items.ids)
        spans = self._spans or table.spans_of(sources)
        return table.reasons(sources, spans, picker(codes)(heaviest), labels, ids)


def _either(some: set[int], for_those: Explain, for_the_rest: Explain, codes: list[int]) -> list[Reason]:
    return explained_by([for_those if code in some else for_the_rest for code in codes], codes)
