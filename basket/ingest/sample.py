"""What the first rows of a table show about each column."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import groupby, pairwise
from math import gcd
from operator import ne
from unicodedata import normalize

import polars as pl

from basket.ingest import lexicon
from basket.ingest.dates import to_times
from basket.ingest.numbers import to_numbers

BLANKS = ("", "(not set)", "NULL", "\\N", "#N/A", "N/A", "NaN", "<NA>", "None", "NONE")
"""What programs write for a missing value. `nan` and `NA` may be products."""

ABSENT = ("", "?", "-", "nan", "null", "na", "n/a", "none")
"""What a one-hot matrix may hold for an item that was not bought, beside a 0 or a no."""

ROUNDED = r"\d(?:[.,]\d{1,9})?[Ee]\+(?:1[1-9]|[2-9]\d)"
"""What a spreadsheet leaves of an id of twelve digits or more."""
EXPORT_AGAIN = "export the file again, and do not save it from a spreadsheet"
THOUSANDS = r"[1-9]\d{0,2}(?:[,.' ’\u00a0\u202f]\d{3})+"

Groups = list[list[int]]
"""The sampled rows of each order, item or value that has several."""

_ZERO_OR_ONE = re.compile(r"[01]([.,]0+)?(e\+00)?")
_COUNTER_STEPS: dict[float, int] = {0: 1, 1: 1, 10: 10, 10_000: 10_000}  # by the first number


class SampleColumn:
    """A sampled column as text, with None for a blank."""

    def __init__(self, series: pl.Series) -> None:
        self.series, self.name = series, series.name

    @classmethod
    def joining(cls, *columns: "SampleColumn") -> "SampleColumn":
        """One value for each combination, and a blank where the first column has one."""
        rows = zip(*(column.values for column in columns), strict=True)
        joined = cls(columns[0].series)
        joined.values = [None if row[0] is None else "\x01".join(cell or "" for cell in row) for row in rows]
        return joined

    @cached_property
    def values(self) -> list[str | None]:
        if self.series.dtype.is_nested():
            return [None] * len(self.series)
        cells, blanks = self.series.cast(pl.String).to_list(), set(BLANKS)
        if self.series.dtype.is_integer():
            return cells
        return [None if cell is None or (text := cell.strip()) in blanks else text for cell in cells]

    @cached_property
    def filled(self) -> list[str]:
        return [value for value in self.values if value is not None]

    @cached_property
    def distinct(self) -> Counter[str]:
        return Counter(self.filled)

    @property
    def fill(self) -> float:
        return len(self.filled) / max(len(self.values), 1)

    @property
    def repeats(self) -> bool:
        return len(self.distinct) < len(self.filled)

    @property
    def repeated(self) -> int:
        """The values that stand in several rows."""
        return len(self.distinct) - list(self.distinct.values()).count(1)

    @property
    def recurs(self) -> bool:
        """Whether values come again more often than by a slip."""
        return len(self.distinct) < 0.8 * len(self.filled)

    @cached_property
    def runs(self) -> int:
        """Runs of one value."""
        return bool(self.filled) + sum(map(ne, self.filled, self.filled[1:]))

    @property
    def runs_in_order(self) -> bool:
        """Whether equal values stand together."""
        return self.runs <= 1.03 * len(self.distinct) + (len(self.distinct) > 10)

    @cached_property
    def counts_on(self) -> bool:
        """Whether the numbers in the values mostly rise, or mostly fall, from each run to the next."""
        numbers = [int(re.sub(r"\D", "", value)[-18:] or 0) for value, _ in groupby(self.filled)]
        steps = Counter((a < b) - (a > b) for a, b in pairwise(numbers))
        return max(steps[1], steps[-1]) >= 0.8 * steps.total() > 0

    @cached_property
    def numbers(self) -> list[float | None]:
        return to_numbers(pl.Series(self.values, dtype=pl.String)).to_list()

    @cached_property
    def is_number(self) -> bool:
        return _most(len(self.numbers) - self.numbers.count(None), len(self.filled))

    @cached_property
    def is_whole(self) -> bool:
        return self.mostly(r"-?\d+([.,]0+)?")

    @cached_property
    def is_fraction(self) -> bool:
        """Money or a weight, and so no id."""
        is_number = self.mostly(r"[^\w#]?-?\d{1,6}([.,]\d{1,4})?( ?\W)?")
        return is_number and not self.is_whole and not self._has_thousands

    @property
    def _has_thousands(self) -> bool:
        """`1,001` is an id, where `1,000` and `0,250` are quantities."""
        marked = [value for value in self.distinct if "." in value or "," in value]
        return (
            bool(marked)
            and all(re.fullmatch(THOUSANDS, value) for value in marked)
            and not self.mostly(r".*00")
        )

    @cached_property
    def is_round(self) -> bool:
        """Whole sums of money, such as 5500 and 12000, have a common divisor, which ids lack."""
        numbers = {int(value) for value in self.distinct if value.isdecimal() and len(value) < 10}
        return len(numbers) > 3 and self.is_whole and gcd(*numbers) % 25 == 0

    @cached_property
    def is_wordy(self) -> bool:
        """Names, and no codes or numbers."""
        return not self.mostly(r"\S*\d\S*") and self.mostly(r"(?s).*?([^\W\d_]{3}|[^\W\x00-\x7f]).*")

    @cached_property
    def is_date(self) -> bool:
        """Whether the values can be read as dates, as many ids can too."""
        if self.series.dtype.is_temporal():
            return self.series.dtype in (pl.Date, pl.Datetime)
        some = pl.Series(self.filled[:: len(self.filled) // 100 + 1], dtype=pl.String)
        return _most(to_times(some).times.count(), len(some))

    @cached_property
    def times(self) -> pl.Series:
        is_typed = self.series.dtype.is_temporal()
        return to_times(self.series if is_typed else pl.Series(self.values, dtype=pl.String)).times

    @cached_property
    def days(self) -> "SampleColumn":
        return SampleColumn(self.times.dt.date())

    @cached_property
    def looks_like_clock(self) -> bool:
        return self.mostly(r"\d?\d:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")

    @cached_property
    def looks_like_date(self) -> bool:
        return self.mostly(r".*\d[-/. 年]+\w+[-/., 月]+\d.*|\w+ \d+, \d{4}.*") and self.is_date

    @property
    def usual(self) -> float:
        """The commonest number."""
        return self.numbers[self.values.index(self.distinct.most_common(1)[0][0])] or 0

    def mostly(self, pattern: str) -> bool:
        matches, total = re.compile(pattern).fullmatch, len(self.filled)
        left = total
        for value, count in self.distinct.items():
            if not matches(value) and not _most(left := left - count, total):
                break
        return _most(left, total)

    def says(self, *keys: str) -> bool:
        """Whether any value is one of the keywords under `keys`."""
        return any(lexicon.fold(value) in lexicon.keywords(*keys) for value in self.distinct)

    @cached_property
    def groups(self) -> Groups:
        rows = defaultdict(list)
        for row, value in enumerate(self.values):
            if value is not None:
                rows[value].append(row)
        return [group for group in rows.values() if len(group) > 1]

    @cached_property
    def run_rows(self) -> Groups:
        """The rows of each run of one value that has several."""
        if self.runs == len(self.distinct):
            return list(self.groups)
        rows = (row for row, value in enumerate(self.values) if value is not None)
        found = (list(run) for _, run in groupby(rows, self.values.__getitem__))
        return [run for run in found if len(run) > 1]

    def steadiness(self, groups: Groups) -> float:
        """The share of groups in which this column has one value at most; 1 if there are none."""
        steady = sum(len({self.values[row] for row in group} - {None}) < 2 for group in groups)
        return steady / len(groups) if groups else 1.0

    def variety(self, groups: Groups) -> float:
        """The share of a group's later rows that bring a new value; 0 if there are no groups."""
        new = sum(len({self.values[row] for row in group}) - 1 for group in groups)
        return new / max(sum(len(group) - 1 for group in groups), 1)

    def counts_lines(self, groups: Groups) -> bool:
        """Whether it runs 1, 2, 3 (or 10, 20, 30) within each group."""
        if not groups or not self.is_whole or self.usual not in _COUNTER_STEPS:
            return False
        start, step = self.usual, _COUNTER_STEPS[self.usual]
        counting = sum(
            all(self.numbers[row] == start + n * step for n, row in enumerate(group)) for group in groups
        )
        return counting >= 0.8 * len(groups)


def is_id_and_name(first: SampleColumn, second: SampleColumn) -> bool:
    """Numbers beside words are orders and items, even if the lines are shuffled."""
    is_id = first.repeats and first.mostly(r"\D{0,4}\d+") and not first.is_round
    return is_id and second.mostly(r".*[^\W\d_]{3}.*") and not second.mostly(r"\D{0,4}\d+")


def rows_in(groups: Groups) -> int:
    return sum(map(len, groups))


def is_flag(cell: str) -> bool:
    """Whether a cell says no more than yes or no."""
    word = cell.strip().lower()
    is_zero_or_one = word[:1].isdigit() and _ZERO_OR_ONE.fullmatch(normalize("NFKC", word)) is not None
    return is_zero_or_one or word in ABSENT or word == "✓" or word in lexicon.keywords("yes", "no")


def columns_of(sample: pl.DataFrame, names: list[str]) -> dict[str, SampleColumn]:
    return {name: SampleColumn(sample[name]) for name in names}


def _most(count: int, total: int) -> bool:
    """Nearly all; in a small sample, all but a row of units and a row of totals."""
    return count > 0 and (count >= 0.85 * total or (total - count <= 2 and count > 0.6 * total))
