"""Ratings by customer and by item, their baseline, and the similarity of two customers or two items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSR, spans, starts
from basket.measures.scores import above_chance, llr

Floats = NDArray[np.float64]
Numbers = NDArray[np.integer]

BIAS_DAMPING = 5.0  # a bias is taken as if there were this many more ratings, of no deviation


@dataclass(frozen=True, eq=False)
class RatingMatrix(CSR):
    """The ratings with a row for each customer. Once `transposed`, the `codes` are customers."""

    ratings: Floats

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """Kept, as every lookup reads it."""
        return np.diff(self.offsets)

    @cached_property
    def rows(self) -> NDArray[np.int32]:
        """Each rating's own row."""
        return np.arange(len(self), dtype=np.int32).repeat(self.sizes)

    @cached_property
    def norms(self) -> Floats:
        return np.sqrt(np.bincount(self.rows, self.ratings**2, len(self)))

    def row(self, row: int) -> tuple[Numbers, Floats]:
        span = slice(self.offsets[row], self.offsets[row + 1])
        return self.codes[span], self.ratings[span]

    def transposed(self) -> "RatingMatrix":
        """By NumPy and not by `inverted`, as a lookup must not load numba."""
        order = np.argsort(self.codes, kind="stable")
        return RatingMatrix(starts(self.counts), self.rows[order], len(self), self.ratings[order])


class Baseline:
    """mean + the item's bias + the customer's. Row or code -1, for an unknown one, has no bias."""

    def __init__(self, by_customer: RatingMatrix, n_items: int) -> None:
        ratings, items, customers = by_customer.ratings, by_customer.codes, by_customer.rows
        self._mean = float(ratings.mean())
        self._items = _biases(items, ratings - self._mean, n_items)
        self._customers = _biases(customers, ratings - self._mean - self._items[items], len(by_customer))

    def of(self, customers: Any, items: Any) -> Floats:
        return self._mean + self._customers[customers] + self._items[items]


def similarities(
    measure: str,
    rated: Numbers,
    ratings: Floats,
    peers: RatingMatrix,
    across: RatingMatrix,
    min_count: int,
    shrinkage: float,
) -> tuple[Floats, NDArray[np.int64]]:
    """One row's similarity to each row of `peers`, and the ratings that the two have in common.

    `across` is the transpose of `peers`. With fewer than `min_count` ratings in common, the similarity is 0.
    """
    entries = spans(across.offsets[rated], across.offsets[1:][rated])
    peer = across.codes[entries].astype(np.intp)
    counts = np.bincount(peer, minlength=len(peers))
    near = np.flatnonzero(counts >= min_count)
    both, result = counts[near].astype(np.float64), np.zeros(len(peers))
    if measure == "llr":
        four = both, float(len(rated)), peers.sizes[near], float((across.sizes > 0).sum())
        result[near] = (1 - 1 / (1 + llr(*four))) * above_chance(*four)
        return result.round(12), counts

    def total(values: Floats) -> Floats:
        return np.bincount(peer, values, len(peers))[near].astype(np.float64)

    x, y = ratings.repeat(across.sizes[rated]), across.ratings[entries]
    if measure == "cosine":
        result[near] = _ratio(total(x * y), np.linalg.norm(ratings) * peers.norms[near])
    else:
        sum_x, sum_y = total(x), total(y)
        spread_x, spread_y = both * total(x * x) - sum_x**2, both * total(y * y) - sum_y**2
        spreads = np.sqrt(spread_x.round(6).clip(0) * spread_y.round(6).clip(0))
        result[near] = _ratio(both * total(x * y) - sum_x * sum_y, spreads) * both / (both + shrinkage)
    return result.round(12), counts  # rounded, so that equal similarities tie


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


def _biases(groups: Numbers, deviations: Floats, size: int) -> Floats:
    return np.bincount(groups, deviations, size + 1) / (
        np.bincount(groups, minlength=size + 1) + BIAS_DAMPING
    )
