"""When a shop's orders were placed, and so how old each is."""

from dataclasses import dataclass
from datetime import datetime
from math import ceil, floor
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.any_baskets import AnyBaskets
from basket.data.baskets import Baskets


@dataclass(frozen=True)
class Calendar:
    first_order: datetime | None = None
    last_order: datetime | None = None
    plausible: tuple[float, float] | None = None
    """The first and last order that are no typing errors, in days since 1970. None unless `dated`."""

    @classmethod
    def of(cls, baskets: AnyBaskets) -> Self:
        days = pl.concat(baskets.partitions.gather(_by_day)).sort("first")
        if days.is_empty():
            return cls()
        first, last = days["first"][0], days["last"].sort()[-1]
        dated = 2 * days["orders"].sum() > len(baskets) and first != last
        return cls(first, last, _plausible(days) if dated else None)

    @property
    def dated(self) -> bool:
        """Whether most orders have a date, and not all the same one."""
        return self.plausible is not None

    @property
    def span(self) -> float:
        """The age of the oldest order."""
        first, last = self.plausible or (0.0, 0.0)
        return last - first

    @property
    def horizon(self) -> float:
        """The days that "recent" is measured against: the orders' span, or a year at most."""
        return float(np.clip(self.span, 1, 365))

    def ages(self, time: pl.Series) -> NDArray[np.float64]:
        """Days before the last order. An order with no date is as old as the first."""
        if self.plausible is None:
            return np.zeros(len(time))
        first, last = self.plausible
        return last - np.nan_to_num(_in_days(time), nan=first).clip(first, last)


def _by_day(baskets: Baskets) -> pl.DataFrame:
    time = pl.col("time").cast(pl.Datetime("us"))
    days = baskets.orders.lazy().drop_nulls("time").group_by(day=time.dt.date())
    return days.agg(first=time.min(), last=time.max(), orders=pl.len().cast(pl.Int64)).collect()


def _plausible(days: pl.DataFrame) -> tuple[float, float]:
    """A few dates far from the rest are typing errors, and must not make every other order look old."""
    days = days.group_by("day", maintain_order=True).agg(pl.min("first"), pl.max("last"), pl.sum("orders"))
    firsts, lasts, ends = _in_days(days["first"]), _in_days(days["last"]), days["orders"].cum_sum().to_numpy()
    early = firsts[ends.searchsorted(ceil(0.01 * (ends[-1] - 1)), "right")]
    late = lasts[ends.searchsorted(floor(0.99 * (ends[-1] - 1)), "right")]
    slack = max((late - early) / 4, 30)
    near = (lasts >= min(early, late) - slack) & (firsts <= late + slack)
    return float(firsts[near][0]), float(lasts[near][-1])


def _in_days(time: pl.Series) -> NDArray[np.float64]:
    return time.dt.epoch("s").cast(pl.Float64).to_numpy() / 86400
