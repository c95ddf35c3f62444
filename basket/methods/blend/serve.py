"""Score with the blend."""

from functools import partial

from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.methods.ease.serve import HistoryEase, RatingEase
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.ranking.scorer import Scorer
from basket.settings.methods import DEFAULT_METHOD


class Blend(Method):
    name = DEFAULT_METHOD
    customer_tables = ("histories", "disliked")
    tables = ("neighbours.blend", *customer_tables)
    prepare = fit_in("basket.methods.blend.fit:prepare")
    fit = fit_in("basket.methods.blend.fit:fit")

    @classmethod
    def score_functions(cls, artifacts: Artifacts) -> dict[str, ScoreFunction]:
        return {cls.name: partial(_score, artifacts)}


def _score(artifacts: Artifacts, ranking: Ranking, query: Query) -> None:
    """What goes into one cart says little about what a customer tries next, so each has its table."""
    personal = query.customer is not None and artifacts.has(HistoryEase)
    if personal and artifacts.has(RatingEase):
        artifacts.load(RatingEase).score(ranking, query)
    elif query.sources or query.history is not None:
        table = artifacts.load(HistoryEase).table if personal else artifacts.neighbours(Blend.name)
        Scorer(artifacts.items, table, query.sources, query.history).score(ranking, query.cart_size)
