"""Best sellers and trending products. `ItemIndex` reads their tables, as every list's backfill needs them."""

from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking


class Popularity(Method):
    name = "best_sellers"
    tables = ("sales", "best_sellers", "trending")
    listed = False
    fit = fit_in("basket.methods.popularity.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        self._items = artifacts.items

    def score(self, ranking: Ranking, query: Query | None = None) -> None:
        items = self._items
        ranking.add_first(items.best_sellers, items.recent_share, "best_seller", items.sales_reasons)

    def score_trends(self, ranking: Ranking) -> None:
        items = self._items
        ranking.add_first(items.trending, items.trend, "trending", items.trend_reasons)
