"""Alternatives from view events: commonality over visits."""

from typing import TYPE_CHECKING

from basket.data import Baskets
from basket.errors import SettingError
from basket.measures.scores import commonality
from basket.methods.artifacts import Artifacts
from basket.methods.base import Fitted, Method
from basket.ranking.info import WORDING
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking
from basket.ranking.scorer import Scorer
from basket.ranking.tables import NeighbourTable
from basket.settings.building import BuildSettings

if TYPE_CHECKING:
    from basket.methods.fitting.training_set import TrainingSet


class Views(Method):
    name = "views"
    using = ()
    tables = ("views",)

    @staticmethod
    def fit(training: "TrainingSet", settings: BuildSettings, earlier: Fitted) -> Fitted:
        from basket.methods.cooccurrence.fit import neighbour_tables
        from basket.methods.fitting.training_set import TrainingSet

        tables = {}
        if isinstance(training.baskets, Baskets) and training.baskets.views:
            visits = TrainingSet(training.baskets.views, settings.min_customers)
            tables = neighbour_tables(visits, {"views": commonality}, "basket", settings.depth)
        return Fitted(tables, {"views": WORDING["visit"]})

    def __init__(self, artifacts: Artifacts) -> None:
        if not artifacts.has(Views):
            raise SettingError(
                "This model has no view events; build it from an event log, or use also_bought."
            )
        self._items = artifacts.items
        self.table = NeighbourTable(artifacts.tables, "views", **artifacts.info["views"])

    def score(self, ranking: Ranking, query: Query) -> None:
        Scorer(self._items, self.table, query.sources).score(ranking)
