"""Fit EASE on ratings, which the blend uses for customers who gave some."""

from functools import cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from basket.data.csr import CSR
from basket.methods.base import Fitted
from basket.methods.blend.tuning import winner
from basket.methods.ease.serve import DISLIKED
from basket.methods.ease.solver import Ease, Gram, products_of
from basket.methods.fitting.splits import held_out_share
from basket.methods.fitting.training_set import Pairing, TrainingSet
from basket.settings.building import BuildSettings

_ITEMS, _TRIAL_ITEMS, _TRIAL_CUSTOMERS = 3072, 1280, 2000
_ENOUGH = 100  # customers; with fewer, the ridge is not tuned
_LIST = 20


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    assert training.ratings is not None
    ratings = training.ratings.with_columns(pl.col("customer").rank("dense") - 1).sort("customer", "code")
    customers = ratings["customer"].n_unique()
    shape, ridge = (customers, training.n_items), 6 * customers**0.5
    if settings.tune and customers >= _ENOUGH:
        hidden = held_out_share(ratings, 0.1, np.random.default_rng(0))
        known = _matrix(ratings.filter(~hidden), shape)
        wanted = _matrix(ratings.filter(hidden, "liked"), shape)
        gains = partial(_gains, _gram(known, training.pairing, _TRIAL_ITEMS), known, wanted)
        ridge = winner(ridge, [ridge / 3, ridge * 3], cache(gains))
    rated = _matrix(ratings, shape)
    ease = Ease(_gram(rated, training.pairing, _ITEMS), ridge)
    raters = (rated[:, ease.head] > 0).astype(np.uint32)
    counts = (raters.T.tocsr() @ (rated[:, ease.head] == 1).astype(np.uint32)).toarray()
    favours = (counts >= training.pairing.min_customers) & (ease.weights > 0)
    weights = np.where(favours, ease.weights, ease.weights.clip(max=0))
    tables = {
        "taste": pl.DataFrame({"weight": weights.ravel(), "count": (counts * favours).ravel()}),
        "taste.items": pl.DataFrame({"item": ease.head, "total": raters.sum(axis=0)}),
    }
    return Fitted(
        tables, {}, [f"For a customer: the blend reads liked and disliked items; ridge {ridge:.0f}."]
    )


def _matrix(ratings: pl.DataFrame, shape: tuple[int, int]) -> sparse.csr_array:
    values = np.where(ratings["liked"].to_numpy(), 1.0, DISLIKED)
    return sparse.csr_array(
        (values, (ratings["customer"].to_numpy(), ratings["code"].to_numpy())), shape=shape
    )


def _gram(rated: sparse.csr_array, pairing: Pairing, size: int) -> Gram:
    """Customers who rate much count a little less for each rating."""
    groups = CSR(rated.indptr.astype(np.int64), rated.indices.astype(np.int32), rated.shape[1])
    scale = (np.maximum(rated.sum(axis=1), 1) ** -0.15).repeat(groups.sizes)
    values = rated.data * scale / np.sqrt(np.average(scale**2, weights=rated.data**2))
    sales = np.bincount(groups.codes, values**2, groups.n_items) * (groups.counts >= pairing.min_customers)
    return Gram.of(partial(products_of, groups, values), sales, pairing.id_order, size)


def _gains(
    gram: Gram, known: sparse.csr_array, wanted: sparse.csr_array, ridge: float
) -> NDArray[np.float64]:
    """For each of some customers, the gain of the hidden items that they liked."""
    rows = np.random.default_rng(0).permutation(known.shape[0])[:_TRIAL_CUSTOMERS]
    return Ease(gram, ridge).gains(known[rows], wanted[rows], _LIST)
