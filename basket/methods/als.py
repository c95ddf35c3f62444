"""Alternating least squares. Only items' factors are stored: a lookup solves for the customer's or cart's."""

from functools import cached_property
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.errors import SettingError
from basket.methods import needs
from basket.methods.artifacts import Artifacts
from basket.methods.base import Fitted, Method
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.sources import of_interest
from basket.ranking.top_k import kth_highest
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
        from scipy.linalg import blas, lapack

        self._add_gram, self._solve = blas.dsyrk, lapack.dposv  # for symmetric matrices, at half the work
        self._solve_again = lapack.dpotrs
        self._items, fitted = artifacts.items, artifacts.info["als"]
        self._ridge, self._confidence = fitted["ridge"], fitted["confidence"]
        self.of_items = artifacts.tables["factors"]["value"].to_numpy().reshape(len(self._items), -1)

    def score(self, ranking: Ranking, query: Query) -> None:
        seeds, items = of_interest(query.sources), self._items
        if not len(seeds):
            return
        own = self.of_items.take(seeds, axis=0).astype(np.float64).T
        system = self._add_gram(self._confidence - 1, own, 1.0, self._background, lower=True)
        wanted = self._confidence * np.add.reduce(own, 1)
        cholesky, solved, failed = self._solve(system, wanted, lower=True, overwrite_a=True)
        if failed:
            raise SettingError(
                "This model's factor_ridge is too small to solve with; build with a larger one."
            )
        profile = solved.astype(np.float32)

        def explain(codes: list[int]) -> list[Reason]:
            added = self.of_items[codes] @ self._solve_again(cholesky, own, lower=True)[0]
            drivers = seeds[added.argmax(axis=1)].tolist()
            return [Reason(f"for the same taste as {items.labels[c]}", because=items.ids[c]) for c in drivers]

        # BLAS is quick, but its last digits depend on the machine and its threads. So it only shortlists.
        rough = self.of_items.dot(profile)
        slack = self._rounding * sqrt(profile.dot(profile))
        first = len(rough) // 8 + 8 * ranking.room  # best sellers lead, and give a floor
        floor = kth_highest(rough[:first] * ranking.open[:first], ranking.room)
        codes = (rough > floor - slack).nonzero()[0]
        totals = np.einsum("nf,f->n", self.of_items.take(codes, axis=0), profile)
        ranking.add_best(codes, totals.astype(np.float64), "taste", explain)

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
        return np.asfortranarray(factors.T @ factors + self._ridge * np.eye(factors.shape[1]))

    @cached_property
    def _rounding(self) -> float:
        """Bounds what rounding can do to the order of two scores, for a profile of length 1."""
        longest = np.linalg.norm(self.of_items, axis=1).max()
        return float(4 * self.of_items.shape[1] * np.finfo(np.float32).eps * longest)
