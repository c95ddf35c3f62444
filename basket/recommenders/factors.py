"""Latent factors. Only the items' are stored: those of a customer or a cart are solved for at the lookup."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from basket.recommenders.items import Items
from basket.recommenders.query import Query
from basket.recommenders.ranking import Ranking
from basket.recommenders.recommendation import Reason
from basket.recommenders.tables import Tables

Floats = NDArray[np.float64]

RATING_RIDGE = 10.0  # in items' worth of ratings


class Factors:
    """`confidence` is what a purchase weighs against a product not bought (Hu, Koren and Volinsky, 2008)."""

    def __init__(self, tables: Tables, items: Items, ridge: float, confidence: float) -> None:
        self._items, self._ridge, self._confidence = items, ridge, confidence
        self.of_items = tables["factors"]["value"].to_numpy().reshape(len(items), -1)

    def offer(self, ranking: Ranking, query: Query) -> None:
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
