"""Lists from neighbour tables, whichever score or method filled them."""

from functools import partial

from basket.methods import needs
from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.ranking.scorer import Scorer
from basket.settings.methods import DEFAULT_METHOD, DEFAULT_SCORE

WITHOUT_DISLIKED = "_without_disliked"


class Cooccurrence(Method):
    """`using` takes the name of each table that the model has."""

    name = "cooccurrence"
    using = (DEFAULT_SCORE,)
    fit = fit_in("basket.methods.cooccurrence.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        for score in artifacts.scores:
            artifacts.neighbours(score)

    @classmethod
    def score_functions(cls, artifacts: Artifacts) -> dict[str, ScoreFunction]:
        return {score: partial(_sum_rows, artifacts, score) for score in _plain_scores(artifacts)}


class WithoutDisliked(Method):
    """The same lists, less the neighbours of what the customer rated low."""

    name = "without_disliked"
    using = ()
    needs = (needs.RATINGS,)
    starts_from_customer = True

    @classmethod
    def score_functions(cls, artifacts: Artifacts) -> dict[str, ScoreFunction]:
        scores = _plain_scores(artifacts) if artifacts.has_ratings else []
        return {score + WITHOUT_DISLIKED: partial(_without_disliked, artifacts, score) for score in scores}


def _plain_scores(artifacts: Artifacts) -> list[str]:
    """The blend's table is not stored best first, and has its own way of scoring."""
    return [score for score in artifacts.scores if score != DEFAULT_METHOD]


def _sum_rows(artifacts: Artifacts, score: str, ranking: Ranking, query: Query) -> None:
    sources = query.sources
    if len(sources) == 1 and 1 in sources.values():
        ranking.add_row(artifacts.neighbours(score), *sources)
    elif sources:
        Scorer(artifacts.items, artifacts.neighbours(score), sources).score(ranking)


def _without_disliked(artifacts: Artifacts, score: str, ranking: Ranking, query: Query) -> None:
    table = artifacts.neighbours(score)
    ranking.open[table.neighbours[table.entries_of(list(query.disliked))[1]]] = False
    _sum_rows(artifacts, score, ranking, query)
