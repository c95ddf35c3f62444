"""The scorer of every item-to-item method: add up the weighted rows of the source items."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import starts
from basket.ranking.candidates import Codes
from basket.ranking.histories import History
from basket.ranking.items import ItemIndex
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Explain, RankedRun, Reason, explained_by
from basket.ranking.sources import Sources, StoredSources, located, weighted_rows
from basket.ranking.tables import NeighbourTable, picker
from basket.ranking.top_k import best_places_by_row


def add_up(
    codes: NDArray[np.intp], weights: NDArray[Any], items: ItemIndex, lists: int = 1
) -> tuple[NDArray[Any], ...]:
    """Each entry's slot, each slot's item, and each slot's total. All entries of an item share one slot.

    A few entries are their own slots, of which the unused ones hold 0; so the work does not grow with the
    catalogue. Those of several `lists` always are.
    """
    every, count = items.codes, len(codes)
    if not count:
        return codes, codes, np.zeros(0)  # which bincount would give as integers
    if lists == 1 and 2 * count >= len(every):
        return codes, every, np.bincount(codes, weights, len(every))
    last_entry = np.empty(lists * len(every), np.intp)
    last_entry[codes] = every[:count] if lists == 1 else np.arange(count)  # of repeats, the last one stays
    slots = last_entry[codes]
    return slots, codes, np.bincount(slots, weights, count)


class Scored(NamedTuple):
    """Items with a score each. An item may repeat if only one of its scores is not 0."""

    codes: NDArray[np.intp]
    scores: NDArray[np.float64]
    explain: Explain

    def plus(self, other: "Scored", items: ItemIndex) -> tuple["Scored", Callable[[list[int]], set[int]]]:
        """The sums, each with the reason of its larger part; and what tells for which items that is ours."""
        both = np.concatenate((self.codes, other.codes), dtype=np.intp)
        slots, owners, totals = add_up(both, np.concatenate((self.scores, other.scores)), items)

        def ours(codes: list[int]) -> set[int]:
            wanted = np.zeros(len(items.codes), bool)
            wanted.put(codes, True)
            own = wanted.take(self.codes).nonzero()[0]
            larger = 2 * self.scores[own] > np.maximum(totals[slots[own]], 0.0)
            return set(self.codes[own[larger]].tolist())

        def explain(codes: list[int]) -> list[Reason]:
            return _either(ours(codes), self.explain, other.explain, codes)

        return Scored(owners, totals, explain), ours


class Scorer:
    """The sources' rows laid end to end, and each item's total. With a history, its items follow at 0."""

    __slots__ = ("_codes", "_history", "_items", "_sources", "_spans", "_sums", "_table", "_weights")
    _lists = 1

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
        wanted = np.zeros(self._lists * len(items.codes), bool)
        wanted.put(codes, True)
        entries = wanted[neighbours].nonzero()[0]
        if len(entries) > len(codes):
            entries = entries[self._weights[entries].argsort(kind="stable")]
        heaviest = dict(zip(neighbours[entries].tolist(), entries.tolist()))  # noqa: B905 (strict is slower)
        labels, ids = table.names or (items.labels, items.ids)
        return table.reasons(
            *located(table, self._sources, self._spans, picker(codes)(heaviest)), labels, ids
        )


class SideBySide(Scorer):
    """Two or more lists in one pass, as NumPy's cost for each call outweighs the work for a short one.

    Each list has a copy of the catalogue to itself: its codes follow those of the list before.
    """

    def __init__(self, items: ItemIndex, table: NeighbourTable, lists: Sequence[Sources]) -> None:
        self._items, self._table, self._lists = items, table, len(lists)
        rows = np.array([code for sources in lists for code in sources], np.intp)
        self._sources = StoredSources(rows, np.array([each for own in lists for each in own.values()]))
        self._neighbours, self._weights, self._spans = weighted_rows(table, self._sources)
        firsts = list(accumulate(map(len, lists), initial=0))
        self._offsets = starts(table.ends[rows] - table.starts[rows])[firsts]
        self._shifts = range(0, len(lists) * len(items), len(items))
        self._codes = np.array(self._shifts).repeat(self._offsets[1:] - self._offsets[:-1])
        self._codes += self._neighbours
        self._sums = add_up(self._codes, self._weights, items, len(lists))

    def runs(self, is_open: NDArray[np.bool_], closed: Sequence[Codes], k: list[int]) -> list[RankedRun]:
        """Each list's `k` best of the open items, but for its `closed` ones, with their reasons."""
        shifts, totals = self._shifts, self._sums[2]
        allowed = np.tile(is_open, len(k))
        allowed.put([shift + code for shift, own in zip(shifts, closed, strict=True) for code in own], False)
        numbers, places = best_places_by_row(
            self._offsets, self._neighbours, totals * allowed[self._codes], np.array(k), self._items.id_order
        )
        codes, scores = self._neighbours[places].tolist(), totals[places].tolist()
        reasons, bounds = self._drivers(self._codes[places].tolist()), numbers.searchsorted(range(len(k) + 1))
        runs = []
        for shift, most, (first, end) in zip(shifts, k, pairwise(bounds.tolist()), strict=True):
            own = slice(first, end := min(end, first + most))
            explain = partial(self._shifted_drivers, shift)
            runs.append(
                RankedRun(codes[own], scores[own], ["similar"] * (end - first), explain, reasons[own])
            )
        return runs

    def _shifted_drivers(self, shift: int, codes: list[int]) -> list[Reason]:
        return self._drivers([shift + code for code in codes])


def _either(some: set[int], for_those: Explain, for_the_rest: Explain, codes: list[int]) -> list[Reason]:
    if some.isdisjoint(codes):
        return for_the_rest(codes) if codes else []
    if some.issuperset(codes):
        return for_those(codes)
    return explained_by([for_those if code in some else for_the_rest for code in codes], codes)
