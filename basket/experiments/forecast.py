"""How long an experiment will take, from past orders."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from basket.experiments.statistics import SMALL_CHANGE, Floats, capped, variance_to_detect

_RECENT = timedelta(days=90)
_MARGIN = 0.84  # the normal distribution's 80% quantile


class Forecast(NamedTuple):
    days: float
    """By then the change has shown in about half of all experiments."""
    days_to_be_sure: float
    """By then it has in four of five."""


def forecast(spend: Floats, days: float, holdout: float, change: float = SMALL_CHANGE) -> Forecast:
    """`spend` is each buyer's total over so many days.

    The variance of a log ratio depends on the buyers and the spread of their totals. It hardly depends on the
    number of visitors who buy nothing, which the orders do not tell.
    """
    spend = capped(spend)
    daily_variance = days * float((spend**2).sum() / spend.sum() ** 2) / (holdout * (1 - holdout))
    return Forecast(*(daily_variance / variance_to_detect(change, margin) for margin in (0, _MARGIN)))


def forecast_from_orders(orders: pl.DataFrame, holdout: float) -> Forecast | None:
    """From the last 90 days of a table of `customer`, `time` and `money`. None without times."""
    orders = orders.drop_nulls("time").filter(pl.col("money") > 0)
    recent = orders.filter(pl.col("time") > pl.col("time").max() - _RECENT)
    if recent.is_empty():
        return None
    days = recent.select(pl.col("time").max() - pl.col("time").min()).item() / timedelta(days=1)
    known = recent.drop_nulls("customer").group_by("customer").agg(pl.col("money").sum())["money"]
    guests = recent.filter(pl.col("customer").is_null())["money"]
    return forecast(np.concatenate([known, guests]), max(days, 1), holdout)
