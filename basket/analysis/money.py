"""The money that decisions are judged by: margin where costs are known, and otherwise revenue."""

import logging

import numpy as np

from basket.analysis.differences import Floats
from basket.data import Baskets

_log = logging.getLogger("basket")


def earnings(baskets: Baskets) -> tuple[str | None, Floats]:
    """The basis, "margin" or "revenue", and what each line earned on it. Without prices, None and NaN.

    A line with no cost has the margin rate of its item's other lines, or NaN if they have none either.
    """
    if not baskets.has_amounts:
        return None, np.full(len(baskets.codes), np.nan)
    revenue = np.nan_to_num(baskets.values["revenue"].astype(np.float64))
    cost = baskets.values.get("cost", np.full(len(revenue), np.nan))
    known = ~np.isnan(cost)
    if 2 * revenue[known].sum() <= revenue.sum():
        _log.warning("Most sales have no cost, so money is revenue; for margin, read with costs or margin=.")
        return "revenue", revenue
    costs, sales = (np.bincount(baskets.codes[known], v[known], baskets.n_items) for v in (cost, revenue))
    rate = costs / np.where(sales != 0, sales, np.nan)
    return "margin", revenue - np.where(known, cost, revenue * rate[baskets.codes])
