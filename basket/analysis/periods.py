"""Two periods to compare, as the rows of one set of baskets."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.inputs import filled
from basket.data import Baskets
from basket.errors import SettingError
from basket.ingest.cleaning.selection import left_out_by_period
from basket.ingest.context import Context
from basket.settings.reading import ReadSettings


class Period(NamedTuple):
    rows: NDArray[np.intp]
    first: date
    last: date

    def __str__(self) -> str:
        return f"{self.first} to {self.last} ({len(self.rows):,} orders)"


def periods(
    baskets: Baskets, split: str | None = None, before: str | None = None, after: str | None = None
) -> tuple[Period, Period]:
    """The earlier and the later period. One that is not given is all that precedes, or follows, the other."""
    times = filled(baskets, "time", "periods need")
    if split is not None and (before or after):
        raise SettingError("split and a period are both given; give split, or before and after.")
    if before is None:
        if after is not None:
            later = _within(times, after, "after")
        else:
            later = _later_half(times) if split is None else _within(times, f"{split}..", "split")
        earlier = times < times.filter(later).min()
    else:
        earlier = _within(times, before, "before")
        later = times > times.filter(earlier).max() if after is None else _within(times, after, "after")
    if (earlier & later).any():
        raise SettingError(f"The periods {before} and {after} share orders; choose two that do not overlap.")
    if not earlier.any() or not later.any():
        raise SettingError(f"No order is left for the other period; {_span(times)}.")
    return _period(times, earlier), _period(times, later)


def joined(earlier: Baskets, later: Baskets) -> Baskets:
    """The baskets of two sources, one after the other. Ids of different types match on their text."""
    items = pl.concat(
        [each.catalogue.select("item", "name") for each in (earlier, later)], how="vertical_relaxed"
    )
    lines = items["item"].gather(np.concatenate([earlier.codes, later.codes + earlier.n_items]))
    sizes = np.concatenate([earlier.sizes, later.sizes])
    both = Baskets.from_lines(np.repeat(np.arange(len(sizes)), sizes), lines, len(sizes))
    catalogue = both.catalogue.update(items.drop_nulls().unique("item", keep="last"), on="item")
    customers = pl.concat([each.orders["customer"].cast(pl.String) for each in (earlier, later)])
    return replace(both, catalogue=catalogue, orders=both.orders.with_columns(customers))


def _later_half(times: pl.Series) -> pl.Series:
    """From the midnight that comes closest to halving the orders."""
    days = times.dt.date().drop_nulls().alias("day").value_counts().sort("day")
    if days.height < 2:
        raise SettingError("All orders are of one day; give split as a time, such as '2025-03-01 12:00'.")
    surplus = 2 * days["count"].cum_sum().cast(pl.Int64) - times.count()
    return times.dt.date() > days["day"][int(surplus[:-1].abs().to_numpy().argmin())]


def _within(times: pl.Series, text: str, name: str) -> pl.Series:
    since, dots, until = (part.strip() for part in text.partition(".."))
    if not dots and not since.lower().startswith("last"):
        until = since
    shown = text.removesuffix("..") if name == "split" else text
    try:
        settings = ReadSettings(since=since or None, until=until or None)
        outside = left_out_by_period(times, Context(settings=settings))
    except SettingError:
        outside = {}
    if not outside:
        forms = (
            "2025-03-01" if name == "split" else "2025, 2025-03, 2025-03-01..2025-04-15 or 'last 3 months'"
        )
        raise SettingError(f"{shown!r} is not clear as {name}; write it as {forms}.")
    inside = ~pl.select(pl.any_horizontal(outside.values())).to_series()
    if not inside.any():
        raise SettingError(f"No order falls under {name} {shown!r}; {_span(times)}.")
    return inside


def _span(times: pl.Series) -> str:
    everything = _period(times, times.is_not_null())
    return f"the orders run from {everything.first} to {everything.last}"


def _period(times: pl.Series, inside: pl.Series) -> Period:
    days = times.filter(inside).dt.date().sort()
    return Period(inside.arg_true().to_numpy().astype(np.intp), days[0], days[-1])
