"""How the lines of a text file split into fields."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import polars as pl

from basket.ingest.sources import grid
from basket.ingest.sources.quotes import Quotes
from basket.settings.reading import ReadSettings

MAX_LINE = 1 << 24

_SEPARATORS = ("::", "\t", ";", "|", ",")  # a tie goes to the one that is rarer within values
_NAMES = {"\t": "tab", " ": "space"}
_SPELLINGS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_STAND_IN = "\x1f"  # for a separator of several characters, which no CSV parser takes
_WRAPPED = re.compile(r'"((?:[^"]|"")*+)"[,;\t ]*\n?')
_CSV_LIMIT = threading.RLock()
REMARKS = ("@", "#", "%")  # how SPMF starts a line that is no basket


@dataclass(frozen=True)
class Dialect:
    separator: str
    skip: int = 0
    """Lines before the first row."""
    numeric: bool = False
    """Whole numbers between spaces, as FIMI and SPMF write them."""
    wrapped: bool = False
    """Whether rows stand in quotes as a whole, as a spreadsheet saves those that it held in one cell."""

    @property
    def name(self) -> str:
        return _NAMES.get(self.separator, self.separator)

    def reader(self, lines: Iterable[str]) -> Any:
        """A `csv.reader` of the rows, which forgives spaces around fields, and stray quotes."""
        separator = self.separator if len(self.separator) == 1 else _STAND_IN
        rows: Iterable[str] = islice(lines, self.skip, None)
        if self.wrapped:
            rows = map(_unwrapped, rows)
        trimmed = (line.replace(self.separator, separator).rstrip(" \n") + "\n" for line in rows)
        return csv.reader(Quotes(separator).mended(trimmed), delimiter=separator, skipinitialspace=True)

    def sample(self, lines: list[str]) -> tuple[list[int], grid.Rows]:
        """The number of each row's last line, and the rows."""
        reader = self.reader(lines)
        with long_fields():
            found = [(self.skip + reader.line_num, [cell.strip() for cell in row]) for row in reader]
        return [end for end, _ in found], [row for _, row in found]

    def split(self, line: pl.Expr) -> pl.Expr:
        """The fields of lines without quotes."""
        if self.numeric:
            remark = line.str.contains(f"^\\s*[{''.join(REMARKS)}]")
            # SPMF writes figures after a colon, and -1 and -2 between the steps of a sequence.
            line = pl.when(~remark).then(line.str.replace_all(r":.*|\s-[12]\b|\t", " "))
        return line.str.strip_chars(" " if self.numeric else self.separator + " ").str.split(self.separator)

    def is_regular(self, lines: list[str]) -> bool:
        """Whether polars, which is faster and stricter than `reader`, splits such lines alike."""
        if len(self.separator.encode()) > 1 or self.separator == " " or self.wrapped:
            return False
        rows = [line + "\n" for line in lines[self.skip :]]
        spaced = any(f'{self.separator} "' in row for row in rows)
        return not spaced and list(Quotes(self.separator).mended(rows)) == rows


@contextmanager
def long_fields() -> Iterator[None]:
    """The `csv` module has one limit for the whole process, so it is raised only while rows are read."""
    with _CSV_LIMIT:
        limit = csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        try:
            yield
        finally:
            csv.field_size_limit(limit)


def item_names(content: str) -> dict[str, str]:
    """Id -> name, from SPMF's lines such as `@ITEM=1=apple`."""
    return dict(re.findall(r"^@ITEM=(\d+)=(.*)", content, re.MULTILINE)) if "@ITEM" in content else {}


def _unwrapped(line: str) -> str:
    found = _WRAPPED.fullmatch(line)
    return found[1].replace('""', '"') + "\n" if found else line


def find_dialect(lines: list[str], settings: ReadSettings) -> Dialect:
    skip, separator = 0, settings.separator and _SPELLINGS.get(settings.separator, settings.separator)
    if hint := re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE):  # Excel's
        skip, separator = 1, separator or hint[1]
    top = lines[skip : grid.TOP_ROWS]
    if separator in (None, " ") and (start := _numbers_start(lines)) is not None:
        return Dialect(" ", skip=start, numeric=True)
    if any(map(_WRAPPED.fullmatch, top[:5])) and (inner := _wrapped_separator(top, separator)):
        return Dialect(inner, skip, wrapped=True)
    if separator is None:
        present = [mark for mark in _SEPARATORS if any(mark in line for line in top)]
        spaced = " " if any(" " in line.strip() for line in top) else ","
        separator = max(present, key=lambda mark: _merit(mark, top, settings), default=spaced)
    return Dialect(separator, skip)


def _wrapped_separator(lines: list[str], given: str | None) -> str | None:
    """The one at which the rows, once out of their quotes, all fall into the same fields."""
    for separator in [given] if given else _SEPARATORS:
        widths = Counter(len(row) for row in Dialect(separator, wrapped=True).sample(lines)[1] if any(row))
        width, rows = widths.most_common(1)[0] if widths else (0, 0)
        if width > 1 and rows >= 0.9 * widths.total():
            before = Counter(len(row) for row in Dialect(separator).sample(lines)[1] if any(row))
            return separator if before[width] < rows else None
    return None


def _merit(separator: str, lines: list[str], settings: ReadSettings) -> tuple[int, float]:
    """The right separator brings out header words, or else splits the most lines."""
    _, rows = Dialect(separator).sample(lines)
    rows = [row for row in rows if any(row)] or [[]]
    known = max(grid.header_score(row, settings) for row in rows[:20])
    return known if known > 1 else 0, round(sum(len(row) > 1 for row in rows) / len(rows), 1)


def _numbers_start(lines: list[str]) -> int | None:
    """The line from which all holds whole numbers between spaces, but for remarks."""
    if any(re.search(r"[,;|]", line) for line in lines[5:8] if not line.lstrip().startswith(REMARKS)):
        return None
    data = [n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(REMARKS)]
    other = [n for n in data if not re.fullmatch(r"(?:[\d\s]|-[12] ?)++(:[\d\s:.-]*)?", lines[n])]
    start = other[-1] + 1 if other else 0
    body = [lines[n].strip() for n in data if n >= start]
    titled = bool(other) and len(other) < 4 and start < len(lines) and not lines[start].strip()
    if body and (titled or not other) and any(" " in line for line in body):
        return start
    return 0 if not data and lines[0].startswith("@") else None
