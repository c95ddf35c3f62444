"""How the lines of a text file split into fields."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from basket.ingest.sources import grid
from basket.settings.reading import ReadSettings

MAX_LINE = 1 << 24

_SEPARATORS = ("::", "\t", ";", "|", ",")  # a tie goes to the one that is rarer within values
_NAMES = {"\t": "tab", " ": "space"}
_SPELLINGS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_STAND_IN = "\x1f"  # for a separator of several characters, which no CSV parser takes
_REMARKS = ("@", "#", "%")  # how SPMF starts a line that is no basket


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    skip: int = 0
    """Lines before the first row."""
    numeric: bool = False
    """Whole numbers between spaces, as FIMI and SPMF write them."""

    @property
    def name(self) -> str:
        return _NAMES.get(self.separator, self.separator)

    def reader(self, lines: Iterable[str], strict: bool = True) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        separator = self.separator
        if len(separator) > 1:
            lines, separator = (line.replace(self.separator, _STAND_IN) for line in lines), _STAND_IN
        trimmed = (line.rstrip(" \n") + "\n" for line in lines)
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(trimmed, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict)  # type: ignore[arg-type]

    def sample(self, lines: list[str]) -> tuple[list[int], grid.Rows]:
        """The number of each row's last line, and the rows."""
        reader = self.reader(lines[self.skip :], strict=False)
        found = [(self.skip + reader.line_num, [cell.strip() for cell in row]) for row in reader]
        return [end for end, _ in found], [row for _, row in found]

    def split(self, line: pl.Expr) -> pl.Expr:
        """The fields of lines without quotes."""
        if self.numeric:
            remark = line.str.contains(f"^\\s*[{''.join(_REMARKS)}]")
            line = pl.when(~remark).then(line.str.replace_all("\t", " ", literal=True))
        return line.str.strip_chars(self.separator + " ").str.split(self.separator)

    def is_regular(self, head: str) -> bool:
        """Whether polars, which is faster and stricter than `reader`, splits such lines alike."""
        one_byte = len(self.separator.encode()) == 1 and self.separator != " "
        return one_byte and not (self.quoted and f'{self.separator} "' in head)


def find_dialect(lines: list[str], settings: ReadSettings) -> Dialect:
    skip, separator = 0, settings.separator and _SPELLINGS.get(settings.separator, settings.separator)
    if hint := re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE):  # Excel's
        skip, separator = 1, separator or hint[1]
    top = lines[skip : grid.TOP_ROWS]
    if separator in (None, " ") and (start := _numbers_start(lines)) is not None:
        return Dialect(" ", quoted=False, skip=start, numeric=True)
    if separator is None:
        present = [mark for mark in _SEPARATORS if any(mark in line for line in top)]
        spaced = " " if any(" " in line.strip() for line in top) else ","
        separator = max(present, key=lambda mark: _merit(mark, top, settings), default=spaced)
    dialect = Dialect(separator, skip=skip)
    if not any('"' in line for line in lines):
        return dialect
    _, rows = replace(dialect, quoted=False).sample(top)
    header = grid.find_header(rows, settings)
    return dialect if header is None else choose_quoting(dialect, lines[skip + header :], len(rows[header]))


def choose_quoting(dialect: Dialect, lines: Iterable[str], width: int) -> Dialect:
    """Quotes are plain text if every line has all its fields without them, and one is left open."""
    opens = re.compile(f'(^|{re.escape(dialect.separator)})"')
    left_open = False
    for line in lines:
        if line.strip() and line.count(dialect.separator) != width - 1:
            return replace(dialect, quoted=True)
        if not left_open and '"' in line and opens.search(line):
            left_open = not _parses(replace(dialect, quoted=True), line)
    return replace(dialect, quoted=not left_open)


def _parses(dialect: Dialect, line: str) -> bool:
    try:
        next(dialect.reader([line]))
    except csv.Error:
        return False
    return True


def _merit(separator: str, lines: list[str], settings: ReadSettings) -> tuple[int, float]:
    """The right separator brings out header words, or else splits the most lines."""
    _, rows = Dialect(separator).sample(lines)
    rows = [row for row in rows if any(row)] or [[]]
    known = max(grid.header_score(row, settings) for row in rows[:20])
    return known if known > 1 else 0, round(sum(len(row) > 1 for row in rows) / len(rows), 1)


def _numbers_start(lines: list[str]) -> int | None:
    """The line from which all holds whole numbers between spaces, but for remarks."""
    data = [n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(_REMARKS)]
    other = [n for n in data if not re.fullmatch(r"[\d\s]+", lines[n])]
    start = other[-1] + 1 if other else 0
    body = [lines[n].strip() for n in data if n >= start]
    titled = bool(other) and len(other) < 4 and start < len(lines) and not lines[start].strip()
    if body and (titled or not other) and any(" " in line for line in body):
        return start
    return 0 if not data and lines[0].startswith("@") else None
