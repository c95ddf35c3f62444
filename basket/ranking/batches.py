"""Many lists at once, for tables.

Scores are added up for all lists together. Pins and fallbacks are not worked out again here: a filtered list
is the unfiltered one with items struck out, so one `Ranking` serves all the lists that ask it the same.
"""

from collections.abc import Callable, Hashable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import row_numbers, spans, starts
from basket.ranking.candidates import CandidateFilter
from basket.ranking.ranking import Ranking
from basket.ranking.tables import NeighbourTable
from basket.ranking.top_k import best_places_by_row
from basket.settings.lookup import Filters

Numbers = NDArray[np.integer]


class Entries(NamedTuple):
    """Items with a score each, for lists that are numbered from 0. `lists` ascends."""

    lists: Numbers
    codes: Numbers
    scores: NDArray[np.float64]

    def at(self, places: NDArray[Any]) -> "Entries":
        return Entries(self.lists[places], self.codes[places], self.scores[places])


class BatchScorer:
    """`Scorer` for many lists, as one sparse product: far quicker for a table, and far slower for one list.

    It adds in the same order, so the totals are equal to the bit. The matrix has the open items of a
    neighbour table. Below it stands an identity matrix, through which a weight of minus infinity
    shuts an item for one list.
    """

    def __init__(self, table: NeighbourTable, is_open: NDArray[np.bool_]) -> None:
        self._n_items = n_items = len(is_open)
        kept = is_open[table.neighbours]
        sizes = np.append(np.diff(starts(kept)[table.offsets]), np.ones(n_items, np.int64))
        codes = np.append(table.neighbours[kept], np.arange(n_items, dtype=np.int32))
        self._matrix = _matrix(sizes, codes, np.append(table.weights[kept], np.ones(n_items)), n_items)

    def of(self, sources: Entries, shut: tuple[Numbers, Numbers], n_lists: int) -> Any:
        lists = np.append(sources.lists, shut[0])
        rows = np.append(sources.codes, shut[1] + self._n_items)
        weights = np.append(sources.scores, np.full(len(shut[1]), -np.inf))
        order, sizes = lists.argsort(kind="stable"), np.bincount(lists, minlength=n_lists)
        return _matrix(sizes, rows[order], weights[order], 2 * self._n_items) @ self._matrix


class RankingBatch:
    """A list for each of `keys`, which are items' codes or customers' rows. Each grows to `k` items."""

    def __init__(self, candidates: CandidateFilter, k: int, filters: Filters, keys: Numbers) -> None:
        self._candidates, self._filters, self._keys = candidates, filters, keys
        self._n_items, self._open = len(candidates.items), candidates.open_to(filters)
        self._room = np.full(len(keys), k)
        self._shut = np.array([len(keys) * self._n_items])
        """Sorted pairs of list and item, each as one number. The last is past all lists."""
        self._taken: list[tuple[Entries, pl.Series]] = []

    def shut(self, lists: Numbers, codes: Numbers) -> None:
        self._shut = np.sort(np.append(self._shut, lists * self._n_items + codes))

    def rule_out(self, lists: Numbers, sources: Numbers) -> None:
        """Shut the sources, their own variants, and the items blocked for them."""
        if self._candidates.most_ruled_out > 1:
            distinct, place = np.unique(sources, return_inverse=True)
            ruled_out = [self._candidates.ruled_out_by([code]) for code in distinct.tolist()]
            offsets = starts(np.array(list(map(len, ruled_out)), np.int64))
            entries = spans(offsets[place], offsets[place + 1])
            lists, sources = lists.repeat(np.diff(offsets)[place]), _joined(ruled_out, np.int64)[entries]
        self.shut(lists, sources)

    def add_rows(self, table: NeighbourTable, lists: Numbers) -> None:
        """For these lists, the key's own row, which is stored best first."""
        places, entries = table.entries_of(self._keys[lists])
        found = Entries(lists[places], table.neighbours[entries], table.weights[entries])
        self._add(found.at(np.flatnonzero(self._open[found.codes])), "similar")

    def add_sums(self, sums: BatchScorer, sources: Entries) -> None:
        """The best totals of the sources' weighted rows."""
        totals = sums.of(sources, np.divmod(self._shut[:-1], self._n_items), len(self._keys))
        self._add_best(totals.indptr, totals.indices, totals.data, "similar")

    def add_best(self, found: Entries, kind: str) -> None:
        scores = found.scores * (self._open[found.codes] & ~self._is_shut(found))
        self._add_best(found.lists.searchsorted(np.arange(len(self._keys) + 1)), found.codes, scores, kind)

    def add_shared(self, question: Callable[[int], Hashable], fill: Callable[[Ranking, int], Any]) -> None:
        """`fill(ranking, key)` runs for one of all the keys with the same `question(key)`, unless None."""
        askers: dict[Hashable, list[int]] = {}
        short, keys = np.flatnonzero(self._room).tolist(), self._keys.tolist()
        for number in short:
            askers.setdefault(question(keys[number]), []).append(number)
        askers.pop(None, None)
        reach = self._room + np.bincount(self._shut // self._n_items)[:-1]  # however many are struck out
        firsts, ends, runs, end = np.zeros_like(reach), np.zeros_like(reach), [], 0
        for numbers in map(np.array, askers.values()):
            ranking = Ranking(self._candidates, int(reach[numbers].max()), self._filters, [])
            fill(ranking, keys[numbers[0]])
            runs += ranking.runs
            firsts[numbers] = end
            ends[numbers] = end = end + sum(len(run.codes) for run in ranking.runs)
        sizes = np.minimum(ends - firsts, reach)
        entries = spans(firsts, firsts + sizes)
        codes = _joined([run.codes for run in runs], np.int64)[entries]
        scores = _joined([run.scores for run in runs], np.float64)[entries]
        kinds = pl.Series([kind for run in runs for kind in run.kinds], dtype=pl.String)
        self._add(Entries(row_numbers(sizes), codes, scores), kinds.gather(entries))

    def frame(self) -> pl.DataFrame:
        """key, code, score and kind, list after list."""
        parts, kinds = zip(*self._taken, strict=True)
        lists, codes, scores = map(np.concatenate, zip(*parts, strict=True))
        columns = {"key": self._keys[lists], "code": codes, "score": scores, "kind": pl.concat(kinds)}
        return pl.DataFrame(columns)[lists.argsort(kind="stable")]

    def _add_best(self, offsets: Numbers, codes: Numbers, scores: NDArray[np.float64], kind: str) -> None:
        lists, places = best_places_by_row(
            offsets, codes, scores, self._room, self._candidates.items.id_order
        )
        self._add(Entries(lists, codes[places], scores[places]), kind)

    def _add(self, found: Entries, kinds: str | pl.Series) -> None:
        """Each list takes its first entries that are not shut."""
        free = np.flatnonzero(~self._is_shut(found))
        sizes = np.bincount(found.lists[free], minlength=len(self._keys))
        firsts, counts = starts(sizes)[:-1], np.minimum(sizes, self._room)
        places = free[spans(firsts, firsts + counts)]
        taken = found.at(places)
        kinds = pl.repeat(kinds, len(places), eager=True) if isinstance(kinds, str) else kinds.gather(places)
        self._taken.append((taken, kinds))
        self._room -= counts
        growing = taken.at(self._room[taken.lists] > 0)
        self.shut(growing.lists, growing.codes)

    def _is_shut(self, found: Entries) -> NDArray[np.bool_]:
        pairs = found.lists * self._n_items + found.codes
        return self._shut[self._shut.searchsorted(pairs)] == pairs


def _joined(lists: list[Any], dtype: type) -> NDArray[Any]:
    return np.fromiter(chain.from_iterable(lists), dtype)


def _matrix(sizes: Numbers, columns: Numbers, values: NDArray[np.float64], width: int) -> Any:
    from scipy.sparse import csr_array

    parts = values, columns.astype(np.int32, copy=False), starts(sizes).astype(np.int32)
    return csr_array(parts, shape=(len(sizes), width))
