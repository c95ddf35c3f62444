"""Compare every method on a shop's own orders."""

import logging
from functools import partial
from typing import Any

import polars as pl

from basket.data import Baskets
from basket.data.calendar import Calendar
from basket.evaluation.ratings import compare_on_ratings
from basket.evaluation.tasks import compare
from basket.methods.fitting.sample import on_sample, sample_share
from basket.model import Model
from basket.model.building import fit, read_with
from basket.settings.evaluation import EvaluationSettings
from basket.similarity.variants import merge_variants


def evaluate(source: Any, **options: Any) -> pl.DataFrame:
    """Build on the earlier orders, and judge each method's lookups on the latest: a row a task and method.

    The options are those of `ReadSettings` and `EvaluationSettings`.
    """
    baskets, settings = read_with(source, EvaluationSettings, options)
    if settings.merge_variants:
        baskets = merge_variants(baskets)
    if isinstance(baskets, Baskets):
        return _compared(settings, baskets)
    if (share := sample_share(baskets)) < 1:
        logging.getLogger("basket").info(f"Evaluating on a sample of {share:.1%} of the customers.")
    return on_sample(baskets, partial(_compared, settings))


def _compared(settings: EvaluationSettings, baskets: Baskets) -> pl.DataFrame:
    def fit_on(train: Baskets) -> Model:
        which = "the latest" if Calendar.of(baskets).dated else "as there are no dates, a random"
        logging.getLogger("basket").info(
            f"Building on {len(train):,} orders; testing on {which} {len(baskets) - len(train):,}."
        )
        return Model(fit(train, settings))

    def fit_on_ratings(train: Baskets) -> Model:
        logging.getLogger("basket").info(
            f"Testing on a random {settings.test_share:.0%} of each customer's ratings."
        )
        return Model(fit(train, settings))

    if baskets.ratings is not None:
        return compare_on_ratings(baskets, fit_on_ratings, settings)
    return compare(baskets, fit_on, settings)
