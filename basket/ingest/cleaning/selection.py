"""Which orders count: `since`, `until`, `where`, and the items and customers to leave out."""

import operator
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from basket.baskets import Report
from basket.errors import SettingError, close_matches
from basket.ingest.dates import to_times
from basket.ingest.numbers import to_numbers
from basket.settings.reading import ReadSettings

_CONDITION = re.compile(
    r"\s*(.+?)\s*(==|!=|<>|<=|>=|=|<|>|\snot in\s|\sin\s(?=\s*[(\[]))\s*(.*?)\s*", re.DOTALL
)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_RECENT = re.compile(r"(?:last|past)?\s*(\d{1,4})?\s*(day|week|month|quarter|year)s?(?: ago)?")
_UNITS = {"day": "d", "week": "w", "month": "mo", "quarter": "q", "year": "y"}


@dataclass(frozen=True)
class Condition:
    text: str
    column: str
    sign: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = _CONDITION.fullmatch(text)
        if found is None or re.search(r"(?i)\s(and|or)\s.*[=<>]", found[3]):
            raise SettingError(
                f"The condition {text!r} is not understood; write one comparison for each --where, "
                'such as "Country=France|Spain" or "Quantity<100".'
            )
        column, sign, value = found[1], found[2].strip(), found[3]
        values = value.strip("()[]").split(",") if sign.endswith("in") else value.split("|")
        sign = {"==": "=", "in": "=", "<>": "!=", "not in": "!="}.get(sign, sign)
        return cls(text, _unquoted(column), sign, tuple(map(_unquoted, values)))

    def holds(self, column: pl.Series, settings: ReadSettings) -> pl.Series:
        if self.sign in ("=", "!="):
            equal = matches(column, self.values)
            if "" in self.values:
                equal |= column.is_null()
            if column.dtype.is_numeric() or column.name.startswith("line:"):
                numbers = [float(v) for v in self.values if re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.\d+)?", v)]
                padded = column.cast(pl.String).str.contains(r"^0\d|\p{L}")
                equal |= (to_numbers(column, settings.decimal).is_in(numbers) & ~padded).fill_null(False)
            return equal if self.sign == "=" else ~equal
        value = self.values[0]
        if re.fullmatch(r"-?\d+([.,]\d+)?", value) and not column.dtype.is_temporal():
            left, right = to_numbers(column, settings.decimal), float(value.replace(",", "."))
            return _ORDERINGS[self.sign](left, right).fill_null(False)
        start, end = _period(value, "where", settings.dates)
        times = to_times(column, settings.dates).times
        inside = {"<": times < start, "<=": times < end, ">": times >= end, ">=": times >= start}
        return inside[self.sign].fill_null(False)


def matches(values: pl.Series, patterns: tuple[str, ...]) -> pl.Series:
    """Whether a value is one of the patterns, whatever the letter case. `*` stands for any text."""
    text = values.cast(pl.String).str.strip_chars().str.to_lowercase()
    lowered = [pattern.strip().lower() for pattern in patterns]
    found = text.is_in(lowered)
    for pattern in lowered:
        if "*" in pattern:
            found |= text.str.contains("(?s)^" + ".*".join(map(pl.escape_regex, pattern.split("*"))) + "$")
    return found.fill_null(False)


def listed(columns: list[pl.Series], entries: tuple[str, ...], flag: str, report: Report) -> pl.Series:
    """The rows that ids or names pick. An entry may list several with commas; a vain one is reported."""

    def parts(entry: str) -> tuple[str, ...]:
        return (entry, *entry.split(","))

    picked = pl.repeat(False, len(columns[0]), eager=True)
    for column in columns if entries else ():
        picked |= matches(column, tuple(part for entry in entries for part in parts(entry)))
    hits = pl.concat([column.filter(picked).cast(pl.String).unique() for column in columns])
    if missed := next((entry for entry in entries[:200] if not matches(hits, parts(entry)).any()), None):
        known = (value for column in columns for value in column.cast(pl.String).drop_nulls().head(20_000))
        alike = close_matches(missed, known) if flag.endswith("items") else []
        hint = f"; did you mean {' or '.join(map(repr, alike))}?" if alike else "."
        report.notes.append(f"--{flag} {missed!r} matches nothing{hint}")
    return picked


def outside_period(times: pl.Series, settings: ReadSettings, report: Report) -> dict[str, pl.Series]:
    """Reason -> the heads that `since` and `until` leave out. Both days count in full."""
    if settings.since is None and settings.until is None:
        return {}
    newest = times.max()
    if not isinstance(newest, datetime):
        raise SettingError(
            "The orders have no dates, so --since and --until cannot apply; name them with --time."
        )
    outside, end = {"without a date": times.is_null()}, None
    if settings.until is not None:
        end = _recent(settings.until, newest) or _period(settings.until, "until", settings.dates)[1]
        outside["after --until"] = times >= end
    if settings.since is not None:
        last = newest if end is None else min(newest, end - timedelta(microseconds=1))
        start = _recent(settings.since, last)
        if start is not None:
            report.notes.append(f"{settings.since!r} counts back from {last:%Y-%m-%d}, to {start:%Y-%m-%d}.")
        start = start or _period(settings.since, "since", settings.dates)[0]
        if end is not None and start >= end:
            raise SettingError(f"--since {settings.since} is after --until {settings.until}; swap them.")
        outside["before --since"] = times < start
    return outside


def _recent(text: str, last: datetime) -> datetime | None:
    """The start of `last 12 months`, which end with the day of `last`."""
    found = _RECENT.fullmatch(text.strip().lower())
    if found is None:
        return None
    start = (
        pl.Series([last])
        .dt.truncate("1d")
        .dt.offset_by("1d")
        .dt.offset_by(f"-{found[1] or 1}{_UNITS[found[2]]}")
    )
    return start.clip(lower_bound=datetime(1900, 1, 1))[0]


def _period(text: str, flag: str, order: str | None) -> tuple[datetime, datetime]:
    """The start of a year, month, day or instant, and the start of the next."""
    text = text.strip()
    missing, length = "", "1us" if ":" in text else "1d"
    if re.fullmatch(r"\d{4}", text):
        missing, length = "-01-01", "1y"
    elif re.fullmatch(r"\d{4}-\d\d?", text):
        missing, length = "-01", "1mo"
    start, _, doubt = to_times(pl.Series([text + missing]), order)
    if start[0] is None or doubt is not None:
        raise SettingError(
            f"{text!r} is no clear date for --{flag}; write it as 2025-03-01, or as 'last 12 months'."
        )
    return start[0], start.dt.offset_by(length)[0]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text
