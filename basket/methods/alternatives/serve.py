"""Alternatives: the stored replacements, with views adding where there are any."""

from functools import partial

from basket.errors import SettingError
from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.methods.views import Views
from basket.ranking.items import ItemIndex
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.scorer import Scorer
from basket.ranking.tables import NeighbourTable


class Alternatives(Method):
    name = "alternatives"
    using = ()
    tables = ("alternatives",)
    fit = fit_in("basket.methods.alternatives.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        if not artifacts.has(Alternatives):
            raise SettingError("This model is from a release whose alternatives need views; build it again.")
        self._items, self._types = artifacts.items, artifacts.items.groups("type")
        self._table = NeighbourTable(
            artifacts.tables, "alternatives", "of the same type, and bought by", "buyers of"
        )
        self._table.uncounted = partial(_of_same_type, self._items)  # the buyers of both are too few to tell
        self._views = artifacts.load(Views).table if artifacts.has(Views) else None

    def score(self, ranking: Ranking, query: Query) -> None:
        items, sources = self._items, query.sources
        if self._views is not None:
            viewed = Scorer(items, self._views, sources).scored()
            codes, scores, explain = viewed.plus(Scorer(items, self._table, sources).scored(), items)[0]
            ranking.add_best(codes, scores, "similar", explain)
        elif len(sources) == 1 and 1 in sources.values():
            ranking.add_row(self._table, *sources)
        elif sources:
            Scorer(items, self._table, sources).score(ranking)
        for source in sources:
            if ranking.room and sources[source] and len(members := self._types.fellows(source)) > 1:
                ranking.add_first(members, None, "similar", partial(self._of_its_type, source))

    def _of_its_type(self, source: int, codes: list[int]) -> list[Reason]:
        return [_of_same_type(self._items, source)] * len(codes)


def _of_same_type(items: ItemIndex, code: int) -> Reason:
    return Reason(
        f"of the same type as {items.labels[code]} ({items.type_names[code]})", because=items.ids[code]
    )
