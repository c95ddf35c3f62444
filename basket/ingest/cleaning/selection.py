"""Which orders count: `since`, `until`, `where`, and the items and customers to leave out."""

import operator
import re
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import polars as pl

from basket.errors import SettingError, close_matches
from basket.ingest.context import Context
from basket.ingest.dates import to_times
from basket.ingest.numbers import to_numbers
from basket.settings.conditions import Condition
from basket.settings.periods import is_recent, period, recent

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def meets(
    condition: Condition, column: pl.Series, decimal: str | None = None, dates: str | None = None
) -> pl.Series:
    """Whether each value meets the condition. `decimal` and `dates` are the settings of those names."""
    if condition.sign in ("=", "!="):
        equal = matches(column, condition.values)
        if "" in condition.values:
            equal |= column.is_null()
        if column.dtype.is_numeric() or column.name.startswith("line:"):
            numbers = [float(v) for v in condition.values if re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.\d+)?", v)]
            padded = column.cast(pl.String).str.contains(r"^0\d|\p{L}")
            equal |= (to_numbers(column, decimal).is_in(numbers) & ~padded).fill_null(False)
        return equal if condition.sign == "=" else ~equal
    value = condition.values[0]
    if re.fullmatch(r"-?\d+([.,]\d+)?", value) and not column.dtype.is_temporal():
        left, right = to_numbers(column, decimal), float(value.replace(",", "."))
        return _ORDERINGS[condition.sign](left, right).fill_null(False)
    start, end = _period(value, "where", dates)
    times = to_times(column, dates).times
    inside = {"<": times < start, "<=": times < end, ">": times >= end, ">=": times >= start}
    return inside[condition.sign].fill_null(False)


def note_if_never_met(condition: Condition, column: pl.Series, met: pl.Series, context: Context) -> None:
    """With some values that the column does have, unless they are addresses."""
    values = None
    if not met.any():
        text = column.cast(pl.String).drop_nulls()
        counts = text.filter(~text.str.contains("@")).alias("value").value_counts(sort=True)
        values = counts["value"].head(5).to_list()
    context.remark(f"where {condition.text}", values, partial(_never_met, condition.column))


def _never_met(column: str, parts: list[list[str] | None]) -> str | None:
    values = None if None in parts else next(filter(None, parts), None)
    return (
        f"--where matches nothing: {column} has values such as {', '.join(map(repr, values))}."
        if values
        else None
    )


def matches(values: pl.Series, patterns: tuple[str, ...]) -> pl.Series:
    """Whether a value is one of the patterns, whatever the letter case. `*` stands for any text."""
    text = values.cast(pl.String).str.strip_chars().str.to_lowercase()
    lowered = [pattern.strip().lower() for pattern in patterns]
    found = text.is_in(lowered)
    for pattern in lowered:
        if "*" in pattern:
            found |= text.str.contains("(?s)^" + ".*".join(map(pl.escape_regex, pattern.split("*"))) + "$")
    return found.fill_null(False)


def listed(columns: list[pl.Series], entries: tuple[str, ...], flag: str, context: Context) -> pl.Series:
    """The rows that ids or names pick. An entry may list several with commas; a vain one is reported."""

    def parts(entry: str) -> tuple[str, ...]:
        return (entry, *entry.split(","))

    picked = pl.repeat(False, len(columns[0]), eager=True)
    if not entries:
        return picked
    patterns = tuple(part for entry in entries for part in parts(entry))
    for column in columns:
        picked |= matches(column, patterns)
    hits = pl.concat([column.filter(picked).cast(pl.String).unique() for column in columns])
    missed = [entry for entry in entries[:200] if not matches(hits, parts(entry)).any()]
    known = (value for column in columns for value in column.cast(pl.String).drop_nulls().head(20_000))
    alike = close_matches(missed[0], known) if missed and flag.endswith("items") else []
    context.remark(flag, missed, partial(_vain_entry, flag, alike))
    return picked


def _vain_entry(flag: str, alike: list[str], missed: list[list[str]]) -> str | None:
    vain = next((entry for entry in missed[0] if all(entry in part for part in missed)), None)
    hint = f"; did you mean {' or '.join(map(repr, alike))}?" if alike else "."
    return None if vain is None else f"--{flag} {vain!r} matches nothing{hint}"


def left_out_by_period(times: pl.Series, context: Context) -> dict[str, pl.Series]:
    """Reason -> the order headers that `since` and `until` leave out. Both days count in full."""
    since, until, dates = context.settings.since, context.settings.until, context.settings.dates
    if since is None and until is None:
        return {}
    if not context.decide("dated", bool(times.count()), any):
        context.refuse(
            SettingError(
                "The orders have no dates, so --since and --until cannot apply; name them with --time."
            )
        )
        return {}
    newest = datetime.max
    if any(is_recent(text) for text in (since, until) if text):
        newest = context.decide("newest day", times.dt.truncate("1d").max(), _latest) or datetime(1970, 1, 1)
    outside, end = {"without a date": times.is_null()}, None
    if until is not None:
        end = recent(until, newest) or _period(until, "until", dates)[1]
        outside["after --until"] = times >= end
    if since is not None:
        last = newest if end is None else min(newest, end - timedelta(microseconds=1))
        if (start := recent(since, last)) is not None:
            context.note(f"{since!r} counts back from {last:%Y-%m-%d}, to {start:%Y-%m-%d}.")
        start = start or _period(since, "since", dates)[0]
        if end is not None and start >= end:
            context.refuse(SettingError(f"--since {since} is after --until {until}; swap them."))
        outside["before --since"] = times < start
    return outside


def _latest(days: list[Any]) -> datetime | None:
    return max(filter(None, days), default=None)


def _period(text: str, flag: str, order: str | None) -> tuple[datetime, datetime]:
    def read_date(spelled: str) -> datetime | None:
        found = to_times(pl.Series([spelled]), order)
        return None if found.doubt else found.times[0]

    return period(text, flag, read_date)
