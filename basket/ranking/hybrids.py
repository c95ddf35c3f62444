"""Four ways to make one list of several methods' lists.

The lists are taken before the filters and to a fixed depth, so a hybrid has one order, whatever is asked.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import row_numbers
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Entry, RankedRun

DEPTH = 500

Lists = Iterable[tuple[RankedRun, float]]
"""Each method's list, with the number that the hybrid gives it. A method runs only when its turn comes."""

_NOTHING = RankedRun.of([])


def score(kind: str, parts: list[tuple[ScoreFunction, float]], ranking: Ranking, query: Query) -> None:
    def found_by(method: ScoreFunction) -> RankedRun:
        own = ranking.unfiltered(DEPTH)
        method(own, query)
        (run,) = own.runs or [_NOTHING]
        return run

    merged = _KINDS[kind](((found_by(method), number) for method, number in parts), ranking.id_order)
    ranking.add_run(RankedRun.of(list(islice((e for e in merged if ranking.open[e.code]), ranking.room))))


def _weighted(lists: Lists, id_order: NDArray[Any]) -> Iterable[Entry]:
    """The sum of weight * score / the list's top score. The reason is that of the largest term."""
    runs, weights = zip(*lists, strict=True)
    codes, scores, places = _side_by_side(runs)
    tops = scores.max(axis=1, initial=0, keepdims=True)
    terms = np.array(weights)[:, None] * scores / np.where(tops > 0, tops, 1)
    totals, largest = terms.sum(axis=0), np.where(places >= 0, terms, -1).argmax(axis=0)
    for at in np.lexsort((id_order[codes], -totals)):
        yield runs[largest[at]].entry(places[largest[at], at], float(totals[at]))


def _switching(lists: Lists, _: NDArray[Any]) -> Iterable[Entry]:
    """The first list with enough results, or else the longest."""
    longest = _NOTHING
    for run, enough in lists:
        if len(run.codes) >= enough:
            return run.entries()
        longest = max(longest, run, key=lambda each: len(each.codes))
    return longest.entries()


def _mixed(lists: Lists, _: NDArray[Any]) -> Iterator[Entry]:
    """In each round, each list gives its next items that are not taken yet. The score is 1 / place."""
    taken: set[int] = set()
    turns = [((e for e in run.entries() if e.code not in taken), int(places)) for run, places in lists]
    before = -1
    while len(taken) > before:
        before = len(taken)
        for entries, places in turns:
            for entry in islice(entries, places):
                taken.add(entry.code)
                yield entry.scored(1 / len(taken))


def _cascade(lists: Lists, id_order: NDArray[Any]) -> Iterable[Entry]:
    """By the first list's score; each later list breaks the ties that remain."""
    runs = [run for run, _ in lists]
    codes, scores, places = _side_by_side(runs)
    first = (places >= 0).argmax(axis=0)
    for at in np.lexsort((id_order[codes], *-scores[::-1])):
        yield runs[first[at]].entry(places[first[at], at], float(scores[0, at]))


def _side_by_side(runs: Sequence[RankedRun]) -> tuple[NDArray[Any], ...]:
    """The items of all lists; and with a row for each list, their scores, or 0, and places, or -1."""
    listed = [np.array(run.codes, np.intp) for run in runs]
    codes, columns = np.unique(np.concatenate(listed), return_inverse=True)
    scores, places = np.zeros((len(runs), len(codes))), np.full((len(runs), len(codes)), -1)
    rows = row_numbers(np.array(list(map(len, listed))))
    scores[rows, columns] = np.concatenate([run.scores for run in runs])
    places[rows, columns] = np.concatenate([np.arange(len(own)) for own in listed])
    return codes, scores, places


_KINDS: dict[str, Callable[[Lists, NDArray[Any]], Iterable[Entry]]] = {
    "weighted": _weighted,
    "switching": _switching,
    "mixed": _mixed,
    "cascade": _cascade,
}
