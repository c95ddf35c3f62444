"""The two forms of EASE with which the blend finds products that are new to a customer."""

import numpy as np

from basket.methods import needs
from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.scorer import Scored, Scorer
from basket.ranking.tables import NeighbourTable

DISLIKED = 0.4  # a low rating still tells what kind of thing a customer tries


class HistoryEase(Method):
    """The blend tunes and fits it, with `on_histories.py`."""

    name = "ease_on_histories"
    using = ()
    needs = (needs.CUSTOMERS,)
    tables = ("discovery",)

    def __init__(self, artifacts: Artifacts) -> None:
        self.table = NeighbourTable(artifacts.tables, "discovery", **artifacts.info["discovery"])


class RatingEase(Method):
    """A rater has a hundred sources where a cart has five, and the many small weights then add up to more
    than the few large ones. So every weight is kept, in a square matrix over the most rated items. The other
    items have their rows of `HistoryEase`."""

    name = "ease_on_ratings"
    using = ()
    needs = (needs.RATINGS,)
    tables = ("taste", "taste.items")
    fit = fit_in("basket.methods.ease.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        tables, items = artifacts.tables, artifacts.items
        self._items, self._beyond = items, artifacts.load(HistoryEase).table
        self._head, self._raters = (tables["taste.items"][name].to_numpy() for name in ("item", "total"))
        square = (len(self._head),) * 2
        self._weights, self._counts = (
            tables["taste"][n].to_numpy().reshape(square) for n in ("weight", "count")
        )
        self._place = np.full(len(items), -1)
        self._place[self._head] = np.arange(len(self._head))

    def score(self, ranking: Ranking, query: Query) -> None:
        codes = np.array([*query.sources, *query.disliked], np.intp)
        interest = np.array([*query.sources.values(), *query.disliked.values()], np.float32)
        liked = np.arange(len(codes)) < len(query.sources)
        interest[~liked] *= DISLIKED
        within = self._place[codes] >= 0
        beyond = {code: query.sources[code] for code in codes[liked & ~within].tolist()}
        rows, interest, liked = self._place[codes[within]], interest[within], liked[within]
        totals = np.einsum("s,sn->n", interest, self._weights[rows])

        def explain(codes: list[int]) -> list[Reason]:
            """By the liked item that added most, if one added anything."""
            columns = self._place[codes]
            added = self._weights[np.ix_(rows, columns)] * interest[:, None]
            drivers = rows[np.where((added > 0) & liked[:, None], added + added.max(), added).argmax(axis=0)]
            return list(map(self._reason, drivers.tolist(), columns.tolist()))

        from_beyond = Scorer(self._items, self._beyond, beyond).scored()
        both, _ = from_beyond.plus(Scored(self._head, totals, explain), self._items)
        ranking.add_best(both.codes, both.scores, "similar", both.explain)

    def _reason(self, row: int, column: int) -> Reason:
        source, items = self._head[row], self._items
        what = f"customers who rated {items.labels[source]}"
        return Reason(
            "liked by", int(self._counts[row, column]), int(self._raters[row]), what, items.ids[source]
        )
