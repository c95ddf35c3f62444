"""Alternating least squares. Only items' factors are stored: a lookup solves for the customer's or cart's."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.methods import needs
from basket.methods.artifacts import Artifacts
from basket.methods.base import Fitted, Method
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.settings.building import BuildSettings

if TYPE_CHECKING:
    from basket.methods.fitting.training_set import TrainingSet

Floats = NDArray[np.float64]

_CONFIDENCE, _ITERATIONS = 4.0, 15
RATING_RIDGE = 10.0  # in items' worth of ratings


class Als(Method):
    """`confidence` is what a purchase weighs against a product not bought (Hu, Koren and Volinsky, 2008)."""

    name = "als"
    needs = (needs.ONE_MACHINE, needs.library("implicit", extra="factors"))
    on_request = True
    tables = ("factors",)

    @staticmethod
    def fit(training: "TrainingSet", settings: BuildSettings, earlier: Fitted) -> Fitted:
        """An item with too few buyers gets factors of 0, so it neither leads anywhere nor is suggested."""
        from implicit.cpu.als import AlternatingLeastSquares  # type: ignore[import-untyped]
        from scipy.sparse import csr_matrix

        groups = training.purchases.by_customer
        ridge = settings.factor_ridge or float(groups.sizes.mean()) / 2
        common = groups.counts >= settings.min_customers
        bought = groups.keeping(common[groups.codes]).matrix(np.float32(1))
        als = AlternatingLeastSquares(
            settings.factors, ridge, _CONFIDENCE, iterations=_ITERATIONS, random_state=0
        )
        als.fit(csr_matrix(bought), show_progress=False)
        factors = pl.DataFrame({"value": (als.item_factors * common[:, None]).ravel()})
        return Fitted({"factors": factors}, {"als": {"ridge": ridge, "confidence": _CONFIDENCE}})

    def __init__(self, artifacts: Artifacts) -> None:
        self._items, fitted = artifacts.items, artifacts.info["als"]
        self._ridge, self._confidence = fitted["ridge"], fitted["confidence"]
        self.of_items = artifacts.tables["factors"]["value"].to_numpy().reshape(len(self._items), -1)

    def score(self, ranking: Ranking, query: Query) -> None:
        seeds, items = [code for code, weight in query.sources.items() if weight > 0], self._items
        own = self.of_items[seeds].astype(np.float64)
        system = self._background + (self._confidence - 1) * (own.T @ own)
        profile = np.linalg.solve(system, self._confidence * own.sum(axis=0))

        def explain(codes: list[int]) -> list[Reason]:
            added = self.of_items[codes] @ np.linalg.solve(system, own.T)
            drivers = [seeds[place] for place in added.argmax(axis=1).tolist()]
            return [Reason(f"for the same taste as {items.labels[c]}", because=items.ids[c]) for c in drivers]

        totals = np.einsum("nf,f->n", self.of_items, profile.astype(np.float32))
        ranking.add_totals(totals.astype(np.float64), "taste", explain)

    def deviations(self, rated: NDArray[np.integer], known: Floats, codes: NDArray[np.integer]) -> Floats:
        """q_i . p_u for these items, with p_u from a ridge regression on the customer's known deviations."""
        own = self.of_items[rated].astype(np.float64)
        ridge = RATING_RIDGE * ((own**2).sum() / max(len(own), 1) or 1)
        return self.of_items[codes] @ np.linalg.solve(
            own.T @ own + ridge * np.eye(own.shape[1]), own.T @ known
        )

    @cached_property
    def _background(self) -> Floats:
        factors = self.of_items.astype(np.float64)
        return factors.T @ factors + self._ridge * np.eye(factors.shape[1])
