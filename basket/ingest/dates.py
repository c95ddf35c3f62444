"""Dates as people write them. A time keeps the clock time that it shows; its zone is dropped."""

import re
from typing import NamedTuple

import polars as pl

from basket.ingest import knowledge

_TIME = pl.Datetime("us")
_MAX_SPELLINGS = 12
_ORDERS = {"dmy": ("%d", "%m", "%Y"), "mdy": ("%m", "%d", "%Y"), "ymd": ("%Y", "%m", "%d")}
_DATE = re.compile(r"(\d{1,4})([-/. ] ?)(\d{1,2})([-/. ] ?)(\d{1,4})(?:(\.?,?[T ]+)(\d{1,2}:\d\d.*))?")
_PLAIN_ZONE = r" ?(?:Z|[+-]\d\d(?::?\d\d)?|[A-Z]{3,4})$"
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?" + f"({_PLAIN_ZONE})?")
_TIME_OF_DAY = r"(\d{1,2}:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)"
_ZONE = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:Z|(?:UTC|GMT)?[+-]\d\d:?(?:\d\d)?|[A-Z]{3,4})(?: \(.*\))?$"
_SPREADSHEET_DAYS = 25_569  # from a spreadsheet's day 0 to 1970


class Spelling(NamedTuple):
    pattern: str
    """A strptime format. `{0}` to `{2}` stand for day, month and year, in an order yet to be chosen."""
    short_year: bool
    zoned: bool


class Readings(NamedTuple):
    """What speaks for each order of day, month and year."""

    unread: dict[str, int]
    ends: dict[str, list[int]]
    """The earliest and the latest time."""
    doubt: str | None
    """A value that gives one date with the day first, and another with the month first."""


class Dates(NamedTuple):
    times: pl.Series
    order: str | None = None
    """How day and month were ordered, where the spelling leaves a choice."""
    doubt: str | None = None
    """A value that could be read either way, if all could."""
    readings: Readings | None = None


def to_times(values: pl.Series, order: str | None = None) -> Dates:
    """Naive times, with null for what is no date."""
    if values.dtype == pl.Datetime:
        return Dates(values.dt.replace_time_zone(None).cast(_TIME))
    if values.dtype in (pl.Date, pl.Null):
        return Dates(values.cast(_TIME))
    if values.dtype.is_numeric():
        return Dates(_from_numbers(values))
    text = values.cast(pl.String)
    found = _from_text(text, order)
    if found.times.null_count() == text.null_count():
        return found
    # One more try for the rest: zones, month names, stray spaces, and numbers.
    rest = text.filter(found.times.is_null()).drop_nulls().unique(maintain_order=True)
    if found.order is not None:  # the rest has a say in the order of day and month
        rest = text.drop_nulls().unique(maintain_order=True)
    tidy = _tidied(rest)
    again = _from_text(tidy, order)
    times = again.times.fill_null(_from_numbers(tidy.cast(pl.Float64, strict=False)))
    later = text.replace_strict(rest, times, default=None, return_dtype=_TIME)
    return again._replace(times=later.fill_null(found.times))


def to_clock(values: pl.Series) -> pl.Series:
    """The time of day, as a duration since midnight."""
    distinct = values.drop_nulls().unique().sort()
    times = to_times("1970-01-01 " + distinct.cast(pl.String).str.extract(_TIME_OF_DAY)).times
    return values.replace_strict(distinct, times.cast(pl.Int64), default=None).cast(pl.Duration("us"))


def choose_order(found: list[Readings]) -> tuple[str, str | None]:
    """The order that reads most values; at a tie, that of the shorter period, with a value in doubt."""
    orders = [order for order in _ORDERS if all(order in readings.unread for readings in found)]
    unread = {order: sum(readings.unread[order] for readings in found) for order in orders}
    tied = [order for order in orders if unread[order] == min(unread.values())]
    doubt = next((readings.doubt for readings in found if readings.doubt), None)
    if tied[:2] != ["dmy", "mdy"] or doubt is None:
        return tied[0], None

    def span(order: str) -> int:
        ends = [end for readings in found for end in readings.ends[order]]
        return max(ends) - min(ends)

    return min(tied[:2], key=span), doubt


def _from_text(text: pl.Series, order: str | None) -> Dates:
    """Takes the spelling of one value that is still unread, reads all that share it, and repeats."""
    spellings: list[Spelling] = []
    found = Dates(pl.Series(text.name, dtype=_TIME).extend_constant(None, len(text)))
    while len(spellings) < _MAX_SPELLINGS and found.times.null_count() > text.null_count():
        pending = text.gather((found.times.is_null() & text.is_not_null()).arg_true().head(50))
        fresh = (s for value in pending if (s := _spelling(value)) and s not in spellings)
        if (spelling := next(fresh, None)) is None:
            break
        spellings.append(spelling)
        if "{" in spelling.pattern:
            found = _either_way(text, spellings, order)
        else:
            found = found._replace(times=_parse(text, [spelling], "ymd").fill_null(found.times))
    return found


def _either_way(text: pl.Series, spellings: list[Spelling], order: str | None) -> Dates:
    if order is not None:
        return Dates(_parse(text, spellings, order), order)
    orders = ["dmy", "mdy", "ymd"] if any(spelling.short_year for spelling in spellings) else ["dmy", "mdy"]
    times = {each: _parse(text, spellings, each) for each in orders}
    dotted = all("{1}.{2}" in spelling.pattern for spelling in spellings if "{" in spelling.pattern)
    differing = (times["dmy"] != times["mdy"]).arg_true()
    readings = Readings(
        unread={each: times[each].null_count() for each in orders},
        ends={each: _ends(times[each]) for each in orders},
        doubt=text[differing[0]] if len(differing) and not dotted else None,
    )
    order, doubt = choose_order([readings])
    return Dates(times[order], order, doubt, readings)


def _ends(times: pl.Series) -> list[int]:
    ticks = times.to_physical()
    return [end for end in (ticks.min(), ticks.max()) if isinstance(end, int)]


def _parse(text: pl.Series, spellings: list[Spelling], order: str) -> pl.Series:
    readings = []
    for spelling in spellings:
        pattern = spelling.pattern.format(*_ORDERS[order]).replace(
            "%Y", "%y" if spelling.short_year else "%Y"
        )
        value = pl.first().str.replace(_PLAIN_ZONE, "") if spelling.zoned else pl.first()
        time = value.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
        readings.append(pl.when(time > pl.datetime(1900, 1, 1)).then(time))  # %Y also takes a year 25
    return _streamed(text, pl.coalesce(readings))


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
    date = knowledge.worded(value.str.replace(_TIME_OF_DAY, " "))
    names = date.str.extract_all(r"\p{L}{3,}")
    numbered = pl.element().replace_strict(knowledge.months(), default=None).drop_nulls()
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
