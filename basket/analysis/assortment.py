"""Items that joined or left the range, which explains a rule's change with no change in habits."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.csr import CSR

_MISSED_SALES = 10
"""An item was not on sale during a silence in which it would have sold this often."""
_SHORTEST_SILENCE = 0.1
"""As a share of the smaller period's orders. A shorter one changes little."""


def came_and_went(baskets: Baskets, period: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Two rows by item code: whether its sales began late, and whether they ended early.

    period: each basket's, 0 for the earlier and 1 for the later. Others are passed over.
    """
    hour = (
        baskets.orders["time"].dt.epoch("s").fill_null(0) // 3600 + pl.Series(period, dtype=pl.Int64) * 2**32
    )
    hours = hour.unique().sort()
    moment = hour.replace_strict(hours, np.arange(len(hours)), return_dtype=pl.Int64).to_numpy()
    orders = np.bincount(moment, period < 2)
    up_to = orders.cumsum()
    extremes = CSR.of(baskets).extremes(np.where(period < 2, moment, np.nan))
    first, last = np.clip(extremes, 0, len(orders) - 1).astype(np.int64)
    silences = np.array([(up_to - orders)[first], up_to[-1] - up_to[last]])
    rate = baskets.counts / np.maximum(up_to[-1] - silences.sum(axis=0), 1)
    is_long = silences >= _SHORTEST_SILENCE * np.bincount(period)[:2].min()
    return is_long & (silences * rate >= _MISSED_SALES)


def launched_and_ended(baskets: Baskets) -> NDArray[np.bool_]:
    """The same over all orders. A few sales that happen to lie close together show no rate."""
    return came_and_went(baskets, np.zeros(len(baskets), np.int64)) & (baskets.counts >= _MISSED_SALES)


def holding(sets: pl.Series, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether each list of codes has a marked item."""
    codes = pl.Series(np.flatnonzero(marked), dtype=pl.Int64).implode()
    return sets.list.eval(pl.element().cast(pl.Int64).is_in(codes)).list.any().to_numpy()
