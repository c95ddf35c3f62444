"""What sells now: best sellers, trends, and the products that have stopped."""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import log_ndtr

from basket.analysis.differences import q_values
from basket.data.chunking import row_chunks
from basket.data.csr import starts
from basket.measures.scores import above_chance, llr
from basket.methods.base import Fitted
from basket.methods.fitting.purchases import Floats, Ints, Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.ranking.info import SalesWindows
from basket.settings.building import BuildSettings

_RECENT_DAYS, _RECENT_ORDERS = 30, 500  # a best seller's window has at least this many of each
_LATEST_DAYS, _LATEST_ORDERS = 14, 100  # and a trend's
_EARLIER = 5  # a trend looks back this many times its window
_FALSE_TRENDS = 0.05  # the false-discovery rate
_STOPPED_DAYS = 90
_ORDERS_AT_ONCE = 1 << 15


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    span, counts, id_order = training.calendar.span, training.baskets.counts, training.pairing.id_order
    by_age = training.partitions.total(
        lambda part: np.bincount(part.age.astype(np.int64), minlength=int(span) + 1)
    )
    recent_days = _window(by_age, _RECENT_DAYS, _RECENT_ORDERS)
    latest_days = _window(by_age, _LATEST_DAYS, _LATEST_ORDERS)
    if latest_days > span / 2:  # a young shop: its last third against the rest
        latest_days = max(int(np.ceil(span / 3)), 1)
    recent_orders, latest_orders = int(by_age[:recent_days].sum()), int(by_age[:latest_days].sum())
    earlier_orders = int(by_age[latest_days : _EARLIER * latest_days].sum())
    recent, latest, earlier, buyers = training.partitions.total(
        partial(_in_windows, recent_days, latest_days)
    )
    share = latest_orders / max(latest_orders + earlier_orders, 1)
    by_customer = training.partitions.total(partial(_squared_surpluses, latest_days, share))
    by_order = latest * (1 - share) ** 2 + earlier * share**2
    design_effect = np.maximum(by_customer / np.maximum(by_order, 1e-9), 1)
    trend = _rise(latest, latest_orders, earlier, earlier_orders, design_effect)
    trend *= buyers >= training.pairing.min_customers
    active = _active(training, settings.inactive_days) | (counts == 0)

    best_sellers = np.lexsort((id_order, -counts, -recent))
    trending = np.lexsort((id_order, -trend))
    columns = {"count": counts, "recent": recent, "latest": latest, "earlier": earlier}
    tables = {
        "sales": pl.DataFrame(columns)
        .cast(pl.UInt32)
        .with_columns(trend=trend, active=active, id_order=id_order),
        "best_sellers": pl.DataFrame({"code": best_sellers[counts[best_sellers] > 0]}),
        "trending": pl.DataFrame({"code": trending[trend[trending] > 0]}),
    }
    periods: SalesWindows = {
        "orders": len(training.baskets),
        "recent": "orders" if recent_orders == len(training.baskets) else _orders_of(recent_days),
        "recent_orders": recent_orders,
        "latest": _orders_of(latest_days),
        "latest_orders": latest_orders,
        "earlier_orders": earlier_orders,
    }
    stopped = int((~active).sum())
    choice = f"{stopped:,} of {training.n_items:,} products have stopped selling, and are not offered."
    return Fitted(tables, {"periods": periods}, [choice] if stopped else [])


def _orders_of(days: int) -> str:
    return "orders of the last " + ("day" if days == 1 else f"{days} days")


def _window(by_age: Ints, days: int, orders: int) -> int:
    """At least `days`, and long enough to hold `orders`. `by_age` counts the orders of each day."""
    return max(days, int(by_age.cumsum().searchsorted(min(orders, by_age.sum()))) + 1)


def _in_windows(recent_days: int, latest_days: int, part: Purchases) -> Floats:
    """By code: the recent orders, the latest, those before the latest, and the buyers of the latest."""
    is_latest = part.age < latest_days
    windows = part.age < recent_days, is_latest, ~is_latest & (part.age < _EARLIER * latest_days)
    latest = part.by_order.take(np.flatnonzero(is_latest))
    buyers = latest.merged(np.unique(starts(is_latest)[part.firsts])).counts
    return np.array([*map(part.by_order.per_item, windows), buyers])


def _squared_surpluses(latest_days: int, share: float, part: Purchases) -> Floats:
    """By code, summed over customers: the square of their latest orders beyond the `share` that is due."""

    orders = np.flatnonzero(part.age < _EARLIER * latest_days)
    surplus, firsts = (part.age[orders] < latest_days) - share, np.unique(orders.searchsorted(part.firsts))
    squares = np.zeros(part.baskets.n_items)
    for owners, rows in row_chunks(firsts, _ORDERS_AT_ONCE):
        bounds, size = firsts[owners.start : owners.stop + 1] - rows.start, rows.stop - rows.start
        by_customer = csr_array((surplus[rows], np.arange(size), bounds), shape=(len(bounds) - 1, size))
        sums = by_customer @ part.by_order.take(orders[rows]).matrix(np.float64(1))
        squares += np.bincount(sums.indices, sums.data**2, len(squares))
    return squares


def _rise(
    latest: Floats, latest_orders: int, earlier: Floats, earlier_orders: int, design_effect: Floats
) -> Floats:
    """The log-likelihood ratio of a clear rise, per order. To be clear, it must allow for the number of
    products that could have risen, and for the bursts of single buyers."""
    total = float(latest_orders + earlier_orders)
    counts = (latest, float(latest_orders), latest + earlier, total)
    ratio = np.maximum(llr(*counts), 0) * above_chance(*counts)
    log_p = log_ndtr(-np.sqrt(ratio / design_effect))
    q = q_values(log_p + np.log(max(int((latest + earlier > 1).sum()), 1)), _FALSE_TRENDS)
    return ratio / total * ~np.isnan(q)


def _active(training: TrainingSet, inactive_days: float | None) -> NDArray[np.bool_]:
    """By default a product has stopped when its silence is long, or very unlike its earlier sales.

    In a quiet shop most products go months without a sale, so the silence must also span enough orders.
    """
    newest, oldest = zip(
        *training.partitions.gather(lambda part: part.by_order.extremes(part.age)), strict=True
    )
    silent, first_sold = np.min(newest, axis=0), np.max(oldest, axis=0).clip(0)
    if inactive_days is not None:
        return silent <= inactive_days
    if training.ratings is not None:
        return np.ones(training.n_items, bool)  # a rating's date says nothing of what is on sale

    def younger_orders(part: Purchases) -> Ints:
        ages = np.sort(part.age)
        return np.array([ages.searchsorted(silent), ages.searchsorted(first_sold, side="right")])

    orders_since, orders_since_first = training.partitions.total(younger_orders)
    orders_while_sold = orders_since_first - orders_since
    missed = (
        orders_since * (training.baskets.counts - 1) / np.maximum(orders_while_sold, orders_since / 4 + 1)
    )
    long_silence = (silent > _STOPPED_DAYS) & ((orders_since >= 1000) | (missed >= 5))
    sudden_silence = (silent > _STOPPED_DAYS / 3) & (missed >= 30)
    return ~(long_silence | sudden_silence)
