"""Design effects: by how much customers who order again, and alike, widen the variance of a count."""

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.mining.columns import list_series
from basket.mining.covers import Covers

Floats = NDArray[np.float64]


class Repeats:
    def __init__(self, covers: Covers) -> None:
        self._covers, self._total = covers, len(covers.baskets)

    @cached_property
    def other_orders(self) -> float:
        """How many further orders the customer of an order has, on average."""
        return self._covers.baskets.partitions.total(_squared_orders) / max(self._total, 1) - 1

    def of_sets(self, sets: pl.Series, counts: NDArray[np.number]) -> tuple[Floats, Floats]:
        """The customers of each set, and the design effect of its count: the squared residuals of customers,
        over those of orders."""
        if self.other_orders <= 0:
            return counts.astype(np.float64), np.ones(len(sets))
        (customers, squares, products), rate = self._covers.buyers(sets), counts / self._total
        residuals = squares - 2 * rate * products + rate * counts * (self.other_orders + 1)
        return customers, np.maximum(residuals / np.maximum(counts * (1 - rate), 1), 1)

    def of_pairs(self, pairs: NDArray[np.int64]) -> Floats:
        """The design effect of two items' meetings if their buyers' habits are unrelated.
        It needs no meeting to go by."""
        items = pairs.ravel()
        singles = list_series("items", np.arange(len(items) + 1), items)
        effects = self.of_sets(singles, self._covers.baskets.counts[items])[1].reshape(-1, 2)
        return 1 + (effects - 1).prod(1) / max(self.other_orders, 1e-9)


def _squared_orders(part: Baskets) -> int:
    return int(np.square(np.bincount(part.owners)).sum())
