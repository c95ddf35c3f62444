"""Small shops with known answers."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

import basket

START = datetime(2025, 1, 6)  # a Monday


def independent(seed, orders=2000, items=12, mixed=False):
    """A one-hot array. With `mixed`, some baskets are many times the size of others."""
    rng = np.random.default_rng(seed)
    appeal = np.linspace(0.3, 0.08, items) * (rng.lognormal(0, 0.9, (orders, 1)) if mixed else 1)
    return rng.random((orders, items)) < -np.expm1(-appeal)


def regulars(seed, orders=12_000, items=25, habits=False, mixed=False):
    """Independent items, the first in 40% of the orders, and customers of one order to hundreds.

    With `habits` each customer has favourites, and with `mixed` some always fill large baskets.
    Returns the one-hot array, and each order's customer and day.
    """
    rng, people = np.random.default_rng(seed), orders // 4
    customer = (people * rng.random(orders) ** 2.5).astype(int)
    appeal = np.tile(np.append(0.51, np.geomspace(0.25, 0.03, items - 1)), (people, 1))
    appeal *= rng.gamma(0.5, 2, appeal.shape) if habits else 1
    appeal *= rng.lognormal(-0.3, 0.8, (people, 1)) if mixed else 1
    return rng.random((orders, items)) < -np.expm1(-appeal[customer]), customer, 360 * rng.random(orders)


def shop(cells, **orders):
    """Column 3 is the item "i03". Keywords are columns of the orders; `day` counts from `START`."""
    baskets = basket.read([[f"i{item:02}" for item in np.flatnonzero(row)] for row in cells])
    if "day" in orders:
        orders["time"] = [START + timedelta(days=float(day)) for day in orders.pop("day")]
    return replace(baskets, orders=baskets.orders.with_columns(pl.DataFrame(orders) if orders else []))


def by_rule(table, *columns):
    """(left side, right side) -> the values of these columns."""
    return {
        (frozenset(left), frozenset(right)): tuple(rest)
        for left, right, *rest in table.select("antecedent", "consequent", *columns).iter_rows()
    }


def rule(left, right):
    return frozenset(left.split()), frozenset(right.split())
