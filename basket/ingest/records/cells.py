"""What the cells of one column are: missing, words, numbers or dates.

Text is judged once for each different value, as most columns have few.
"""

import re
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from basket.ingest.dates import to_times
from basket.ingest.numbers import decimal_mark, doubt_note, to_numbers
from basket.ingest.records.ranges import Codes, Numbers
from basket.ingest.sample import BLANKS, SampleColumn, is_flag
from basket.settings.reading import ReadSettings

FEW_VALUES = 12
"""So many numbers or dates are answers on a scale, or codes, and stay as they are."""

_ERRORS = "#DIV/0!", "#VALUE!", "#NULL!", "#NUM!", "#REF!", "#NV"
_MISSING = {*BLANKS, *_ERRORS, "?", "nan", "null", "Null", "n/a", "N/a", "n.a.", "N.A.", "NaT"} - {
    "None",
    "NONE",
}
_DASHES = {"-", "--", "–", "—", "."}
_NO_NUMBER = {"NA", "na", "None", "NONE", "none", "missing", "Missing", *_DASHES}
"""Missing among numbers and dates. Among words they may be answers."""
_NUMBER = r"^[-+−]?\p{Sc}?\s?[-−]?[.,]?\d+([.,'’\s]\d+)*\s?[%\p{Sc}]?$"
_CODE = r"^0\d+$|^\d{16,}$"
_SAMPLE = 1000
_NEARLY_ALL = 0.9


class Words(NamedTuple):
    labels: pl.Series
    """The different values."""
    codes: Codes

    @classmethod
    def of(cls, text: pl.Series) -> Self:
        categories = pl.Categories.random()
        coded = text.cast(pl.String).cast(pl.Categorical(categories))
        codes = coded.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return cls(categories.to_series().head(int(codes.max(initial=-1)) + 1), codes)

    @classmethod
    def none(cls, rows: int) -> Self:
        return cls(pl.Series(dtype=pl.String), np.broadcast_to(np.int32(-1), rows))

    def relabelled(self, labels: pl.Series) -> Self:
        """Values with one new label merge, and those with none go missing."""
        if labels.equals(self.labels):
            return self
        merged = self.of(labels)
        return type(self)(merged.labels, np.append(merged.codes, np.int32(-1))[self.codes])

    def in_order(self) -> Self:
        """Threads number the values as they meet them, and no result may depend on that."""
        order = self.labels.arg_sort().to_numpy()
        return type(self)(
            self.labels.gather(order), np.append(order.argsort(), -1).astype(np.int32)[self.codes]
        )

    def sample(self) -> pl.Series:
        """The values of some rows from all over the table."""
        codes = self.codes[self.codes >= 0]
        return self.labels.gather(codes[:: len(codes) // _SAMPLE + 1])


class Cells(NamedTuple):
    words: Words
    """The cells that are neither missing nor among the `numbers`."""
    numbers: Numbers | None = None
    markers: tuple[str, ...] = ()
    """The words that were taken for missing values."""
    period: str | None = None
    """For dates: the unit of the calendar that the words name."""
    doubt: str | None = None
    """What to tell the user, if the numbers read two ways."""


def read_cells(column: pl.Series, settings: ReadSettings, mark: str, wants_numbers: bool) -> Cells:
    """`mark` is the decimal mark of numbers that show none. With `wants_numbers`, `007` is one too."""
    nothing = Words.none(len(column))
    if column.dtype == pl.Boolean:
        flags = Words.of(column)
        return Cells(flags._replace(labels=flags.labels.str.to_titlecase()))
    if column.dtype == pl.Float32:  # widened by itself, 0.1 would be 0.10000000149
        column = column.cast(pl.String).cast(pl.Float64)
    if column.dtype.is_numeric() and not _are_long_ids(column):
        numbers = to_numbers(column)
        return Cells(nothing, Numbers(numbers.to_numpy()) if numbers.count() else None)
    if column.dtype in (pl.Date, pl.Datetime):
        return _by_calendar(to_times(column).times)
    if column.dtype == pl.String and _are_plain_numbers(column, settings.decimal or mark):
        return Cells(nothing, Numbers(to_numbers(column, ".").to_numpy()))
    words = Words.of(column)
    cells = _without(Cells(words.relabelled(words.labels.str.strip_chars())), _MISSING)
    if column.dtype in (pl.Categorical, pl.Enum) and not wants_numbers:
        return cells
    sample = cells.words.sample()
    sample = sample.filter(~sample.is_in(_NO_NUMBER))
    if sample.is_empty():
        return _without(cells, {"NA"})
    distinct = SampleColumn(sample.unique(maintain_order=True))
    is_code = sample.str.contains(_CODE).any() and not wants_numbers
    if not is_code and _numerals(sample).count() >= _NEARLY_ALL * len(sample):
        read = _with_numbers(_without(cells, _NO_NUMBER), column.name, settings.decimal, mark)
        # 31.12.2025 and 10.0.0.1 look like numerals too.
        if read.numbers is not None and read.numbers.counts.sum() > np.count_nonzero(read.words.codes >= 0):
            return read
    if len(distinct.values) > FEW_VALUES and distinct.looks_like_date:
        cells = _without(cells, _NO_NUMBER)
        dated = _by_calendar(to_times(cells.words.labels, settings.dates).times)
        periods = dated.words.labels.gather(pl.Series(dated.words.codes).replace(-1, None))
        return cells._replace(
            words=cells.words.relabelled(periods.fill_null(cells.words.labels)), period=dated.period
        )
    if len(distinct.values) > FEW_VALUES and distinct.mostly(r"\d?\d:\d\d(:\d\d(\.\d+)?)?"):
        hours = cells.words.labels.str.replace(r"^(\d?\d):\d\d[:.\d]*$", "${1}:00..${1}:59")
        return _without(cells._replace(words=cells.words.relabelled(hours), period="hour"), _NO_NUMBER)
    return _without(cells, _doubtful_markers(distinct.filled))


def _are_plain_numbers(text: pl.Series, mark: str) -> bool:
    """Such a column needs no look at its different values, of which it may have one a row."""
    some = text.gather_every(len(text) // _SAMPLE + 1).drop_nulls()
    if mark != "." or not some.str.contains(r"^-?\d").all() or some.str.contains(_CODE).any():
        return False
    return some.n_unique() > _SAMPLE // 2 and text.cast(pl.Float64, strict=False).count() == text.count()


def _numerals(text: pl.Series) -> pl.Series:
    """Null for all else. A word with a number in it, such as `2 years` or `>50K`, is no numeral."""
    is_plain = text.cast(pl.Float64, strict=False).is_not_null()
    return text if is_plain.all() else text.set(~(is_plain | text.str.contains(_NUMBER)), None)


def _with_numbers(cells: Cells, name: str, decimal: str | None, likely: str) -> Cells:
    labels, numerals = cells.words.labels, _numerals(cells.words.labels)
    mark = decimal or decimal_mark(numerals)
    numbers = to_numbers(numerals, mark or likely)
    return cells._replace(
        words=cells.words.relabelled(labels.set(numbers.is_not_null(), None)),
        numbers=Numbers(np.append(numbers.to_numpy(), np.nan)[cells.words.codes]),
        doubt=None if mark else doubt_note(numerals, name, likely),
    )


def _doubtful_markers(others: list[str]) -> set[str]:
    """`None` is an answer, except beside yes and no. `NA` is none, except beside codes such as `EU`; nor is
    a dash, except beside other signs."""
    if all(map(is_flag, others)):
        return {"NA"} if len(others) < 2 else _NO_NUMBER
    dashes = _DASHES if all(any(map(str.isalnum, word)) for word in others) else set()
    are_codes = all(re.fullmatch(r"[A-Z]{2,5}", word) for word in others)
    return dashes if are_codes else {"NA", "na", *dashes}


def _without(cells: Cells, markers: set[str]) -> Cells:
    labels = cells.words.labels
    is_marker = labels.is_in(pl.Series(list(markers), dtype=pl.String).implode())
    found = filter(None, labels.filter(is_marker))
    return cells._replace(
        words=cells.words.relabelled(labels.set(is_marker, None)), markers=(*cells.markers, *found)
    )


def _are_long_ids(column: pl.Series) -> bool:
    """Whole numbers that a float would round."""
    return column.dtype.is_integer() and bool((column.cast(pl.Float64).abs() > 2.0**53).any())


def _by_calendar(times: pl.Series) -> Cells:
    """By the longest unit of which the times span more than two, unless they are a few days."""
    days = times.to_frame("time").select((pl.max("time") - pl.min("time")).dt.total_days()).item() or 0
    are_dates = (times == times.dt.truncate("1d")).all()
    if are_dates and times.n_unique() <= FEW_VALUES:
        days = 0
    units = ("year", "%Y", 730), ("month", "%Y-%m", 61), ("day", "%Y-%m-%d", -1 if are_dates else 2)
    period, format = next(
        ((u, f) for u, f, least in units if days > least), ("hour", "%Y-%m-%d %H:00..%H:59")
    )
    starts = Words.of(times.dt.truncate("1h" if period == "hour" else "1d").dt.epoch("s"))
    labels = pl.from_epoch(starts.labels.cast(pl.Int64)).dt.strftime(format)
    return Cells(starts.relabelled(labels), period=period)
