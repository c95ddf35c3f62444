"""The orders sorted into segments, by a column or by the calendar."""

import logging
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.differences import Rows
from basket.analysis.inputs import filled, segment_columns
from basket.data import Baskets
from basket.errors import SettingError, unknown
from basket.settings.analysis import CALENDAR

_MOST_SEGMENTS = 5_000
_log = logging.getLogger("basket")


class Segmentation(NamedTuple):
    baskets: Baskets
    """The orders whose segment is known."""
    of_basket: NDArray[np.int64]
    names: pl.Series
    sizes: NDArray[np.int64]
    listed: Rows


def segmented(baskets: Baskets, by: str, min_orders: int) -> Segmentation:
    labels, place = _labels(baskets, str(by))
    if labels.has_nulls():
        _log.info(f"Left out {labels.null_count():,} orders with no {by}.")
        known = labels.is_not_null().arg_true().to_numpy()
        baskets, labels, place = baskets.take(known), labels[known], place[known]
    of_basket = place.rank("dense").cast(pl.Int64).to_numpy() - 1
    sizes = np.bincount(of_basket)
    example = np.empty_like(sizes)  # an order of each segment
    example[of_basket] = np.arange(len(of_basket))
    listed = np.flatnonzero(sizes >= min_orders)
    if not len(listed):
        raise SettingError(f"No {by} has {min_orders:,} orders; lower min_orders to {sizes.max():,} or less.")
    if len(listed) > _MOST_SEGMENTS:
        raise SettingError(
            f"{by} makes {len(listed):,} segments, over the limit of {_MOST_SEGMENTS:,}; raise min_orders."
        )
    return Segmentation(baskets, of_basket, labels[example].cast(pl.String).alias("segment"), sizes, listed)


def _labels(baskets: Baskets, by: str) -> tuple[pl.Series, pl.Series]:
    """Each order's segment, and a key that puts the segments in their natural order."""
    columns = {name.lower(): name for name in segment_columns(baskets)}
    if (name := by if by in columns.values() else columns.get(by.lower())) is not None:
        values = baskets.orders[name]
        return values, values.cast(pl.String) if values.dtype == pl.Boolean else values
    if (unit := by.lower()) == "customer":
        return (filled(baskets, "customer", "these segments need"),) * 2
    if unit not in CALENDAR:
        hint = ", or keep another column by reading with segments="
        raise unknown("segment", by, [*segment_columns(baskets), *CALENDAR], hint)
    times = filled(baskets, "time", f"segments by {unit} need")
    labels = times.dt.strftime(CALENDAR[unit])
    return labels, times.dt.weekday() if unit == "weekday" else labels
