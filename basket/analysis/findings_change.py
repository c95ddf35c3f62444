"""For the report: each rule in the earlier half of the orders against the later."""

from math import log

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.assortment import came_and_went, holding
from basket.analysis.differences import Floats, Panels, Shares, discoveries
from basket.analysis.periods import periods
from basket.analysis.subgroups import Coded
from basket.data import Baskets
from basket.data.calendar import Calendar

ALPHA = 0.01
_FEWEST = 10
"""Orders that each side of a rule needs in each half."""
_BARELY_SOLD = 1 / 3
"""A side that sells this little in one half, against the other, came or went: that explains any change."""
_TRIFLING, _LARGE = 1.1, 1.5
"""Ratios of the two confidences: a trifling change is none, and a large one is never called "held"."""


def change_tables(baskets: Baskets, rules: Coded) -> dict[str, pl.DataFrame]:
    if not Calendar.of(baskets).dated or baskets.orders["time"].dt.date().drop_nulls().n_unique() < 2:
        return {}
    halves = periods(baskets)
    half = np.full(len(baskets), 2)  # the third part takes the orders with no date
    for number, period in enumerate(halves):
        half[period.rows] = number
    both, left, right = rules.by_part(half, 3)[:, :, :2]
    orders = np.array([len(period.rows) for period in halves])
    counts = {
        "earlier_count": both[:, 0],
        "earlier_total": left[:, 0],
        "later_count": both[:, 1],
        "later_total": left[:, 1],
    }
    came, went = (holding(rules.right, marked) for marked in came_and_went(baskets, half))
    trend = _trends(rules, half == 1, both, left, right, orders, came, went)
    return {
        "rules": pl.DataFrame(counts).cast(pl.Int64).with_columns(trend=pl.Series(trend, dtype=pl.String)),
        "periods": pl.DataFrame(
            {"first": period.first, "last": period.last, "orders": len(period.rows)} for period in halves
        ),
    }


def _trends(
    rules: Coded,
    is_later: NDArray[np.bool_],
    both: Floats,
    left: Floats,
    right: Floats,
    orders: NDArray[np.int64],
    came: NDArray[np.bool_],
    went: NDArray[np.bool_],
) -> NDArray[np.str_]:
    """Counts are by rule and half. `came` and `went` say so of an item on the right."""
    rates = np.array([left, right]) / orders
    by_left, by_right = rates < _BARELY_SOLD * rates[:, :, ::-1]
    rare_before, rare_after = (by_left | by_right).T
    is_new, is_gone = rare_before | (came & ~rare_after), rare_after | went
    too_few = np.minimum(left, right).min(axis=1) < _FEWEST
    shares, panels = Shares(both[:, 1], left[:, 1], both[:, 0], left[:, 0]), Panels(rules.covers)
    q = discoveries(
        shares,
        np.where(is_new | is_gone | too_few, np.inf, log(max(len(both), 1))),
        ALPHA,
        lambda rows: panels.design_effects(is_later, rules.both[rows], rules.left[rows]),
    )
    low, high = np.sort(both / np.maximum(left, 1), axis=1).T
    moved = ~np.isnan(q) & (high >= _TRIFLING * low)
    trends = {
        "new": is_new,
        "gone": is_gone,
        "too few": too_few,
        "rose": moved & shares.higher,
        "fell": moved,
        "unclear": high > _LARGE * low,
    }
    return np.select(list(trends.values()), list(trends), "held")
