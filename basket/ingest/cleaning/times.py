"""Each order's time, from the dates and clock times that its lines spell."""

from collections import Counter
from functools import partial

import numpy as np
import polars as pl

from basket.data.series import repeated
from basket.errors import InputError
from basket.ingest.cleaning.values import as_ids, blank_where
from basket.ingest.context import Context, first_given
from basket.ingest.date_order import choose_order, weigh
from basket.ingest.dates import date_readings, to_clock
from basket.ingest.lines import SOURCE

_FIRST = {"dmy": "day", "mdy": "month", "ymd": "year"}
_ENOUGH_ORDERS = 20
# A date this many days after all others, or before them, is a typo or a placeholder.
_LEAST_GAP_AFTER, _LEAST_GAP_BEFORE = 180, 1000


def order_times(headers: pl.DataFrame, context: Context) -> pl.Series:
    if "time" not in headers.columns:
        return repeated(None, pl.Datetime("us"), headers.height)
    times = _dates(headers, context)
    text = as_ids(headers["time"].filter(times.is_null()).cast(pl.String)).drop_nulls()
    unread = text.filter(text.str.contains("[1-9]"))
    evidence = len(unread), next(iter(unread), None), times.count()
    context.remark("unread dates", evidence, partial(_unread_dates, context.settings.time))
    if context.clean:
        times = _without_strays(times, context)
    if "clock" in headers.columns:
        return (times.dt.truncate("1d") + to_clock(headers["clock"])).fill_null(times)
    return times


def _dates(headers: pl.DataFrame, context: Context) -> pl.Series:
    given, text, file = context.settings.dates, headers["time"], headers[SOURCE]
    readings = date_readings(text, given)
    if len(readings) == 1:
        if given in readings:
            context.report.layout["dates"] = given
        return next(iter(readings.values()))
    rows = pl.DataFrame({"text": text, "file": file, **readings})
    if "order" in headers.columns and len(set(map(pl.Series.count, readings.values()))) < len(readings):
        digits = headers["order"].cast(pl.String).str.extract(r"(\d{1,18})\D*$")
        rows = rows.with_columns(number=digits.cast(pl.Int64))
    files = {(file[0],): rows} if file.min() == file.max() else rows.partition_by("file", as_dict=True)
    evidence = {
        number: weigh(
            own["text"], {order: own[order] for order in readings}, own.get_column("number", default=None)
        )
        for (number,), own in files.items()
    }
    usual, doubt, exceptions = context.decide("day and month", evidence, choose_order)
    if doubt is not None:
        context.note(
            f"Dates such as {doubt[0]} can be read in two ways; the {_FIRST[usual]} is read first, "
            f"and --dates {doubt[1]} reads them the other way."
        )
    times = readings.get(usual, readings["dmy"])
    for order in sorted({order for _, order in exceptions} & readings.keys()):
        times = readings[order].zip_with(file.is_in([n for n, own in exceptions if own == order]), times)
        context.note(
            f"Some files have the {_FIRST[order]} first in their dates, and others the {_FIRST[usual]}."
        )
    if not exceptions:
        context.report.layout["dates"] = usual
    return times


def _unread_dates(named: str | None, parts: list[tuple[int, str | None, int]]) -> str | None:
    unread, examples, read = zip(*parts, strict=True)
    if (example := first_given(examples)) is None:
        return None
    if named is not None and not sum(read):
        raise InputError(f"The column {named} holds {example!r}, which is no date; name another with --time.")
    return f"{sum(unread):,} dates such as {example[:40]!r} cannot be read; their orders have no time."


def _without_strays(times: pl.Series, context: Context) -> pl.Series:
    """One order of 2052 would make all others look old, to `--since` and to every recommender."""
    day = times.dt.date().to_physical()
    days = day.drop_nulls().to_numpy()
    first = int(days.min()) if len(days) else 0
    counts = np.bincount(days - first)
    found = Counter({first + int(n): int(counts[n]) for n in np.flatnonzero(counts)})
    context.report.checks["the dates span a believable period"] = True
    written = int(max(context.modified.values(), default=0) // 86_400)
    if not (strays := context.decide("stray dates", (found, written), _stray_days)):
        return times
    example = np.datetime64(strays[-1], "D")
    context.note(f"Dates such as {example} lie far from all others, so their orders have no time.")
    return blank_where(times, day.is_in(strays))


def _stray_days(parts: list[tuple[Counter[int], int]]) -> list[int]:
    """The days of a few orders that a long gap parts from the rest.

    The week before the file was written is spared, as a shop may have opened again.
    """
    orders, written = sum((own for own, _ in parts), Counter[int]()), max(day for _, day in parts)
    if orders.total() < _ENOUGH_ORDERS:
        return []
    days = np.array(sorted(orders))
    before = np.cumsum([orders[day] for day in days])[:-1]  # the orders before each gap
    few = max(0.005 * orders.total(), min(0.05 * orders.total(), 10), 2)
    early, late, gaps = before <= few, orders.total() - before <= few, np.diff(days)
    inner = gaps[~early & ~late]
    # A shop that sells in one season, or seldom, has long gaps all along.
    usual = max(20 * inner.mean(), 2 * inner.max()) if len(inner) else 0
    starts = np.flatnonzero(early & (gaps > max(usual, _LEAST_GAP_BEFORE)))
    ends = np.flatnonzero(late & (gaps > max(usual, _LEAST_GAP_AFTER)))
    strays = [*days[: starts.max(initial=-1) + 1], *days[ends.min(initial=len(gaps)) + 1 :]]
    return [int(day) for day in strays if not written - 7 <= day <= written + 1]
