"""Four ways to make one list of several methods' lists.

The lists are taken before the filters and to a fixed depth, so a hybrid has one order, whatever is asked.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from basket.recommenders.query import Method, Query
from basket.recommenders.ranking import Ranking
from basket.recommenders.recommendation import Entry, Run

DEPTH = 500

Lists = Iterable[tuple[list[Entry], float]]
"""Each method's list, with the number that the hybrid gives it. A method runs only when its turn comes."""


def offer(kind: str, parts: list[tuple[Method, float]], ranking: Ranking, query: Query) -> None:
    def found_by(method: Method) -> list[Entry]:
        own = ranking.unfiltered(DEPTH)
        method(own, query)
        return [entry for run in own.runs for entry in run.entries()]

    merged = _KINDS[kind](((found_by(method), number) for method, number in parts), ranking.id_order)
    ranking.add_run(Run.of(list(islice((e for e in merged if ranking.open[e.code]), ranking.room))))


def _weighted(lists: Lists, id_order: memoryview) -> Iterable[Entry]:
    """The sum of weight * score / the list's top score. The reason is that of the largest term."""
    totals: dict[int, float] = defaultdict(float)
    largest: dict[int, tuple[float, Entry]] = {}
    for entries, weight in lists:
        top = max((entry.score for entry in entries), default=0) or 1
        for entry in entries:
            term = weight * entry.score / top
            totals[entry.code] += term
            if entry.code not in largest or term > largest[entry.code][0]:
                largest[entry.code] = term, entry
    ranked = sorted(totals, key=lambda code: (-totals[code], id_order[code]))
    return (largest[code][1].scored(totals[code]) for code in ranked)


def _switching(lists: Lists, _: memoryview) -> Iterable[Entry]:
    """The first list with enough results, or else the longest."""
    longest: list[Entry] = []
    for entries, enough in lists:
        if len(entries) >= enough:
            return entries
        longest = max(longest, entries, key=len)
    return longest


def _mixed(lists: Lists, _: memoryview) -> Iterator[Entry]:
    """In each round, each list gives its next items that are not taken yet. The score is 1 / place."""
    taken: set[int] = set()
    turns = [((e for e in entries if e.code not in taken), int(places)) for entries, places in lists]
    before = -1
    while len(taken) > before:
        before = len(taken)
        for entries, places in turns:
            for entry in islice(entries, places):
                taken.add(entry.code)
                yield entry.scored(1 / len(taken))


def _cascade(lists: Lists, id_order: memoryview) -> Iterable[Entry]:
    """By the first list's score; each later list breaks the ties that remain. An absent item scores 0."""
    by_code = [{entry.code: entry for entry in entries} for entries, _ in lists]
    first_found = {code: entry for entries in reversed(by_code) for code, entry in entries.items()}
    losses = {code: [-each[code].score if code in each else 0.0 for each in by_code] for code in first_found}
    ranked = sorted(losses, key=lambda code: (losses[code], id_order[code]))
    return (first_found[code].scored(abs(losses[code][0])) for code in ranked)


_KINDS: dict[str, Callable[[Lists, memoryview], Iterable[Entry]]] = {
    "weighted": _weighted,
    "switching": _switching,
    "mixed": _mixed,
    "cascade": _cascade,
}
