"""Buy again: a customer's own items, by their chance of being in the next order.

The blend fits those chances, and stores them with the histories.
"""

import numpy as np

from basket.methods.artifacts import Artifacts
from basket.methods.base import Method
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking

_AGAIN = 0.25  # the chance that an item bought today is in the next order too


class Repurchase(Method):
    name = "repurchase"
    using = ()

    def __init__(self, artifacts: Artifacts) -> None:
        self._histories = artifacts.histories

    def score(self, ranking: Ranking, query: Query) -> None:
        """The sources are what was bought since the build."""
        history = self._histories.of(query.customer)
        codes, chances = history.items, history.again.astype(np.float64)
        if query.sources:
            raised = dict(zip(codes.tolist(), chances.tolist(), strict=True))
            for code, weight in query.sources.items():
                raised[code] = 1 - (1 - raised.get(code, 0)) * (1 - _AGAIN) ** weight
            codes, chances = np.array(list(raised)), np.array(list(raised.values()))
        ranking.add_best(codes, chances, "history", history.reasons)
