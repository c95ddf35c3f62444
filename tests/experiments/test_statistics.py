"""The intervals and the forecast, on experiments whose truth is known."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from basket.experiments.forecast import forecast, forecast_from_orders
from basket.experiments.statistics import per_order, radius, split_holds
from benchmarks.simulated_experiments import simulate


def test_daily_looks_at_no_effect_call_at_most_one_in_twenty():
    found = simulate(1000, days=20, buyers_a_day=150, holdout=0.3, lift=0)
    assert 0 < np.isfinite(found.first_call).mean() <= 0.05
    assert np.isfinite(found.first_naive_call).mean() > 0.15


def test_a_planted_effect_is_found_at_about_the_predicted_length():
    found = simulate(300, days=25, buyers_a_day=200, holdout=0.5, lift=0.2)
    assert np.median(found.first_call) == pytest.approx(found.predicted.days, rel=0.25)
    assert 0.72 < np.mean(found.first_call <= found.predicted.days_to_be_sure) < 0.93


def test_the_radius_is_where_the_mixture_likelihood_ratio_reaches_twenty():
    variance, effects = 0.02**2, np.linspace(-1, 1, 20_001)
    prior = np.exp(-(effects**2) / (2 * 0.1**2))
    ratios = np.exp((2 * radius(variance) * effects - effects**2) / (2 * variance))
    assert np.average(ratios, weights=prior) == pytest.approx(20)


def test_order_size_allows_for_regulars_whose_orders_are_alike():
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        orders = rng.geometric(0.2, 500).astype(float)
        found.append(per_order(orders * rng.lognormal(3, 0.5, 500), orders, rng.random(500) < 0.5))
    values, variances = np.transpose(found)
    assert variances.mean() == pytest.approx(values.var(), rel=0.2)


def test_the_split_check_passes_chance_and_finds_a_leak():
    counts = np.random.default_rng(0).binomial(1000, 0.2, 200).cumsum()
    assert all(split_holds(count, 1000 * (day + 1), 0.2) for day, count in enumerate(counts))
    assert not split_holds(19_000, 99_000, 0.2)


def test_the_forecast_goes_by_recent_buyers_and_not_by_orders():
    times = [datetime(2025, 1, 1) + timedelta(hours=hour) for hour in range(24 * 300)]
    guests = pl.DataFrame({"time": times, "money": 10.0}).with_columns(customer=pl.lit(None, pl.Int64))
    assert forecast_from_orders(guests, 0.5) == pytest.approx(forecast(np.ones(24), 1, 0.5), rel=0.01)
    regulars = guests.with_columns(customer=pl.int_range(pl.len()) // 4)
    assert forecast_from_orders(regulars, 0.5) == pytest.approx(forecast(np.ones(6), 1, 0.5), rel=0.01)
    assert forecast_from_orders(guests.with_columns(time=pl.lit(None, pl.Datetime)), 0.5) is None
