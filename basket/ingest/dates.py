"""Dates as people write them. A time keeps the clock time that it shows; its zone is dropped."""

import re
from functools import reduce
from operator import and_
from typing import NamedTuple

import polars as pl

from basket.ingest import lexicon
from basket.ingest.date_order import ORDERS, choose_order, weigh

_TIME = pl.Datetime("us")
_MAX_SPELLINGS = 12
_FIXED = "fixed"  # in place of an order, where the spelling leaves no choice
_FIELDS = {"dmy": ("%d", "%m", "%Y"), "mdy": ("%m", "%d", "%Y"), "ymd": ("%Y", "%m", "%d")}
_DATE = re.compile(r"(\d{1,4})([-/. ] ?)(\d{1,2})([-/. ] ?)(\d{1,4})(?:(\.?,?[T ]+)(\d{1,2}:\d\d.*))?")
_PLAIN_ZONE = r" ?(?:Z|[+-]\d\d(?::?\d\d)?|[A-Z]{3,4})$"
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?" + f"({_PLAIN_ZONE})?")
_TIME_OF_DAY = r"(\d{1,2}:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)"
_ZONE = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:Z|(?:UTC|GMT)?[+-]\d\d:?(?:\d\d)?|[A-Z]{3,4})(?: \(.*\))?$"
_SPREADSHEET_DAYS = 25_569  # from a spreadsheet's day 0 to 1970


Readings = dict[str, pl.Series]


class Spelling(NamedTuple):
    pattern: str
    """A strptime format. `{0}` to `{2}` stand for day, month and year, in an order yet to be chosen."""
    short_year: bool
    zoned: bool


class Dates(NamedTuple):
    times: pl.Series
    doubt: str | None = None
    """A value that could be read either way, if all could."""


def to_times(values: pl.Series, order: str | None = None) -> Dates:
    """Naive times, with null for what is no date."""
    readings = date_readings(values, order)
    if len(readings) == 1:
        return Dates(next(iter(readings.values())))
    usual, doubt, _ = choose_order([{0: weigh(values, readings)}])
    return Dates(readings[usual], doubt and doubt[0])


def date_readings(values: pl.Series, order: str | None = None) -> Readings:
    """The times under each order of day, month and year that the spelling allows, or under the given one."""
    if values.dtype == pl.Datetime:
        return {_FIXED: values.dt.replace_time_zone(None).cast(_TIME)}
    if values.dtype in (pl.Date, pl.Null):
        return {_FIXED: values.cast(_TIME)}
    if values.dtype.is_numeric():
        return {_FIXED: _from_numbers(values)}
    text = values.cast(pl.String)
    found = _from_text(text, order)
    if not (unread := _unread(text, found)).any():
        return found
    # One more try for the rest: zones, month names, stray spaces, and numbers.
    rest = text.filter(unread).unique(maintain_order=True)
    tidy = _tidied(rest)
    again = _merged(_from_text(tidy, order), {_FIXED: _from_numbers(tidy.cast(pl.Float64, strict=False))})
    later = {
        each: text.replace_strict(rest, times, default=None, return_dtype=_TIME)
        for each, times in again.items()
    }
    return _merged(found, later)


def to_clock(values: pl.Series) -> pl.Series:
    """The time of day, as a duration since midnight."""
    distinct = values.drop_nulls().unique().sort()
    times = to_times("1970-01-01 " + distinct.cast(pl.String).str.extract(_TIME_OF_DAY)).times
    return values.replace_strict(distinct, times.cast(pl.Int64), default=None).cast(pl.Duration("us"))


def _from_text(text: pl.Series, order: str | None) -> Readings:
    """Takes the spelling of one value that is still unread, reads all that share it, and repeats."""
    spellings: list[Spelling] = []
    found = {_FIXED: pl.Series(text.name, dtype=_TIME).extend_constant(None, len(text))}
    while len(spellings) < _MAX_SPELLINGS:
        pending = text.gather(_unread(text, found).arg_true().head(50))
        fresh = (s for value in pending if (s := _spelling(value)) and s not in spellings)
        if (spelling := next(fresh, None)) is None:
            break
        spellings.append(spelling)
        orders = [order] if order else ORDERS[: 2 + spelling.short_year]
        more = {
            each: _parse(text, spelling, each) for each in (orders if "{" in spelling.pattern else [_FIXED])
        }
        found = more if len(spellings) == 1 else _merged(found, more)
    return found


def _unread(text: pl.Series, readings: Readings) -> pl.Series:
    return reduce(and_, (times.is_null() for times in readings.values()), text.is_not_null())


def _merged(first: Readings, second: Readings) -> Readings:
    """What the first leaves unread comes from the second."""
    merged = {}
    for order in [each for each in ORDERS if each in first or each in second] or [_FIXED]:
        found = [each.get(order, each.get(_FIXED)) for each in (first, second)]
        merged[order] = reduce(pl.Series.fill_null, (times for times in found if times is not None))
    return merged


def _parse(text: pl.Series, spelling: Spelling, order: str) -> pl.Series:
    pattern = spelling.pattern.format(*_FIELDS.get(order, ())).replace(
        "%Y", "%y" if spelling.short_year else "%Y"
    )
    value = pl.first().str.replace(_PLAIN_ZONE, "") if spelling.zoned else pl.first()
    time = value.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    return _streamed(text, pl.when(time > pl.datetime(1900, 1, 1)).then(time))  # %Y also takes a year 25


def _streamed(values: pl.Series, result: pl.Expr) -> pl.Series:
    """On all cores, and with no step on the way held for all values at once."""
    return values.to_frame().lazy().select(result.alias(values.name)).collect(engine="streaming").to_series()


def _spelling(value: str) -> Spelling | None:
    date = _DATE.fullmatch(value)
    if date is None:
        return None
    first, gap, _, second_gap, last, before_clock, clock = date.groups()
    parts = ("%Y", "%m", "%d") if len(first) == 4 else ("{0}", "{1}", "{2}")
    pattern, zone = parts[0] + gap + parts[1] + second_gap + parts[2], None
    if clock is not None:
        if (found := _CLOCK.fullmatch(clock)) is None:
            return None
        seconds, fraction, noon, zone = found.groups()
        pattern += before_clock + ("%I:%M" if noon else "%H:%M") + (":%S" if seconds else "")
        pattern += ("%.f" if fraction else "") + (noon[:-2] + "%p" if noon else "")
    return Spelling(pattern, short_year=len(first) < 4 and len(last) < 4, zoned=zone is not None)


def _tidied(text: pl.Series) -> pl.Series:
    """Without zones, and with words for year, month and day turned into numbers."""
    text = text.str.normalize("NFKC").str.strip_chars().str.replace(_ZONE, "$1")
    if not text.str.contains(r"[^\x00-\x7f]|[A-Za-z]{3}").any():
        return text
    text = text.str.replace(
        r"^(\d{4})\s*[年년]\s*(\d+)\s*[月월]\s*(\d+)\s*[日일]\s*", "$1-$2-$3 "
    ).str.strip_chars()
    value = pl.first()
    clock = value.str.extract(_TIME_OF_DAY)
    date = lexicon.worded(value.str.replace(_TIME_OF_DAY, " "))
    names = date.str.extract_all(r"\p{L}{3,}")
    numbered = pl.element().replace_strict(lexicon.months(), default=None).drop_nulls()
    numbers = date.str.extract_all(r"\d+").cast(pl.List(pl.Int64), strict=False)
    a, b = numbers.list.first(), numbers.list.last()
    day, year = pl.when(a > 31).then(b).otherwise(a), pl.when(a > 31).then(a).otherwise(b)
    year = pl.when(year < 100).then(year + 2000).otherwise(year)
    spelled = pl.format("{}-{}-{}", year, names.list.eval(numbered).list.last(), day)
    spelled = pl.when(numbers.list.len() > 1).then(spelled + (" " + clock).fill_null(""))
    return _streamed(text, pl.coalesce(spelled, value))


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """20250301, a spreadsheet's day number, or seconds (or their thousandths, and so on) since 1970."""
    number = pl.first().cast(pl.Float64)
    compact = [
        pl.when(number.is_between(1900 * scale, 2100 * scale))
        .then(number.cast(pl.Int64, strict=False).cast(pl.String))
        .str.to_datetime(spelling, time_unit="us", strict=False)
        for scale, spelling in ((1e4, "%Y%m%d"), (1e10, "%Y%m%d%H%M%S"))
    ]
    seconds = ((number - _SPREADSHEET_DAYS) * 86_400).round()
    ticks = [pl.when(number.is_between(20_000, 80_000)).then(seconds * 1e6)]
    for rate in (1, 1e3, 1e6, 1e9):
        ticks.append(pl.when(number.is_between(1e8 * rate, 5e9 * rate)).then(number * (1e6 / rate)))
    return _streamed(numbers, pl.coalesce(*compact, pl.coalesce(ticks).cast(pl.Int64).cast(_TIME)))
