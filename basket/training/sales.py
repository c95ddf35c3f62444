"""What sells now: best sellers, trends, and the products that have stopped."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.measures.scores import above_chance, llr
from basket.similarity.groups import Groups
from basket.training.purchases import Floats, Purchases

_RECENT_DAYS, _RECENT_ORDERS = 30, 500  # a best seller's window has at least this many of each
_LATEST_DAYS, _LATEST_ORDERS = 14, 100  # and a trend's
_CLEAR_RISE = 6.63  # a log-likelihood ratio that chance gives once in a hundred
_STOPPED_DAYS = 90


@dataclass(frozen=True)
class Sales:
    tables: dict[str, pl.DataFrame]
    periods: dict[str, Any]
    active: NDArray[np.bool_]


def sales(purchases: Purchases, inactive_days: float | None) -> Sales:
    age, counts = purchases.age, purchases.baskets.counts
    recent_days = _window(age, _RECENT_DAYS, _RECENT_ORDERS)
    latest_days = _window(age, _LATEST_DAYS, _LATEST_ORDERS)
    if latest_days > age.max() / 2:  # a young shop: its last third against the rest
        latest_days = max(int(np.ceil(age.max() / 3)), 1)
    is_recent, is_latest = age < recent_days, age < latest_days
    is_earlier = ~is_latest & (age < 5 * latest_days)
    recent, latest, earlier = map(purchases.per_item, (is_recent, is_latest, is_earlier))
    trend = _trend(purchases, is_latest, is_earlier, latest, earlier)
    active = _active(purchases, inactive_days)

    best_sellers = np.lexsort((purchases.id_order, -counts, -recent))
    trending = np.lexsort((purchases.id_order, -trend))
    columns = {"count": counts, "recent": recent, "latest": latest, "earlier": earlier}
    tables = {
        "sales": pl.DataFrame(columns)
        .cast(pl.UInt32)
        .with_columns(trend=trend, active=active, id_order=purchases.id_order),
        "best_sellers": pl.DataFrame({"code": best_sellers[counts[best_sellers] > 0]}),
        "trending": pl.DataFrame({"code": trending[trend[trending] > 0]}),
    }
    periods = {
        "orders": len(age),
        "recent": "orders" if is_recent.all() else _orders_of(recent_days),
        "recent_orders": int(is_recent.sum()),
        "latest": _orders_of(latest_days),
        "latest_orders": int(is_latest.sum()),
        "earlier_orders": int(is_earlier.sum()),
    }
    return Sales(tables, periods, active)


def _orders_of(days: int) -> str:
    return "orders of the last " + ("day" if days == 1 else f"{days} days")


def _window(age: Floats, days: int, orders: int) -> int:
    """At least `days`, and long enough to hold `orders`."""
    last = min(orders, len(age)) - 1
    return max(days, int(np.partition(age, last)[last]) + 1)


def _trend(
    purchases: Purchases,
    is_latest: NDArray[np.bool_],
    is_earlier: NDArray[np.bool_],
    latest: Floats,
    earlier: Floats,
) -> Floats:
    """The log-likelihood ratio of a clear rise, per order. One buyer's burst is no trend."""
    total = float((is_latest | is_earlier).sum())
    counts = (latest, float(is_latest.sum()), latest + earlier, total)
    lines = np.repeat(is_latest, purchases.baskets.sizes)
    owners = np.repeat(purchases.owners, purchases.baskets.sizes)[lines]
    buyers = Groups.from_entries(owners, purchases.baskets.codes[lines], 0, purchases.n_items).counts
    ratio = llr(*counts)
    return (
        ratio / total * (above_chance(*counts) & (ratio >= _CLEAR_RISE) & (buyers >= purchases.min_customers))
    )


def _active(purchases: Purchases, inactive_days: float | None) -> NDArray[np.bool_]:
    """By default a product has stopped when its silence is long, or very unlike its earlier sales.

    In a quiet shop most products go months without a sale, so the silence must also span enough orders.
    """
    baskets = purchases.baskets
    line_age = np.repeat(purchases.age, baskets.sizes)
    silent, first_sold = np.full(purchases.n_items, np.inf), np.zeros(purchases.n_items)
    np.minimum.at(silent, baskets.codes, line_age)
    np.maximum.at(first_sold, baskets.codes, line_age)
    if inactive_days is not None:
        return (silent <= inactive_days) | (baskets.counts == 0)
    if baskets.ratings is not None:  # a rating's date says nothing of what is on sale
        return np.ones(purchases.n_items, bool)
    ages = np.sort(purchases.age)
    orders_since = ages.searchsorted(silent)
    orders_while_sold = ages.searchsorted(first_sold, side="right") - orders_since
    missed = orders_since * (baskets.counts - 1) / np.maximum(orders_while_sold, orders_since / 4 + 1)
    long_silence = (silent > _STOPPED_DAYS) & ((orders_since >= 1000) | (missed >= 5))
    sudden_silence = (silent > _STOPPED_DAYS / 3) & (missed >= 30)
    return ~(long_silence | sudden_silence) | (baskets.counts == 0)
