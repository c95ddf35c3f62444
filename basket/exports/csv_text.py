"""Tables as CSV that loses nothing, and that a spreadsheet opens without running any of it.

Text is quoted and numbers are not, so `"007"` stays apart from `7`. A list is a JSON array in one cell.
Text that would pass for a formula or for such a list gets a leading apostrophe, which reading removes.
"""

import re
from itertools import cycle, islice
from typing import BinaryIO

import polars as pl

from basket.exports.json_text import ALWAYS_TEXT, ROWS_AT_ONCE, from_json_arrays, json_text
from basket.jit.threads import parallel_map

# Apostrophes may lead, so that text which already looks guarded is guarded again, and comes back as it was.
_NEEDS_GUARD = r"(?s)^['\s]*[=+\-@]|^'*[\t\r]|^'*\[.*\]$"
_LIST = r"(?s)^\[.*\]$"
_CELL = re.compile(rb'((?:"[^"]*")+|[^,\r\n]*)(?:,|\r?\n|\Z)')


def write_csv(frame: pl.DataFrame, file: BinaryIO) -> None:
    header = _guarded(pl.Series(frame.columns, dtype=pl.String))
    for start in range(0, max(frame.height, 1), ROWS_AT_ONCE):
        columns = parallel_map(_cells, frame.slice(start, ROWS_AT_ONCE))
        cells = pl.DataFrame(dict(zip(header, columns, strict=True)))
        cells.write_csv(file, include_header=start == 0, quote_style="non_numeric")


def read_csv(file: BinaryIO) -> pl.DataFrame:
    data = file.read()
    cells = pl.read_csv(data, infer_schema=False)
    cells = cells.with_columns(_numbers(cells.to_series(at)) for at in _unquoted_columns(data, cells))
    header = _unguarded(pl.Series(cells.columns, dtype=pl.String))
    return pl.DataFrame(dict(zip(header, parallel_map(_values, cells), strict=True)))


def _unquoted_columns(data: bytes, cells: pl.DataFrame) -> list[int]:
    """The columns whose first value has no quotes. polars itself would take `"007"` for a number."""
    undecided = {at for at, column in enumerate(cells) if column.count()}
    unquoted = []
    for at, cell in zip(cycle(range(cells.width)), islice(_CELL.finditer(data), cells.width, None)):
        if not undecided:
            break
        if cell[1] and at in undecided:
            undecided.remove(at)
            if not cell[1].startswith(b'"'):
                unquoted.append(at)
    return sorted(unquoted)


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        return pl.select(pl.when(column.is_not_null()).then(json_text(pl.lit(column)))).to_series()
    if column.dtype in (pl.String, pl.Enum, pl.Categorical):
        return _guarded(column.cast(pl.String))
    return column


def _numbers(cells: pl.Series) -> pl.Series:
    """As the narrowest type that holds them all. polars' own inference takes ten times as long."""
    for dtype in (pl.Int64, pl.Int128, pl.Float64):
        if (numbers := cells.cast(dtype, strict=False)).count() == cells.count():
            return numbers
    return cells


def _values(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    if cells.count() and cells.str.contains(_LIST).all():
        return from_json_arrays(cells)
    if cells.count() and cells.name not in ALWAYS_TEXT and cells.is_in(["true", "false"]).all():
        return cells == "true"
    return _unguarded(cells)


def _guarded(text: pl.Series) -> pl.Series:
    risky = text.str.contains(_NEEDS_GUARD).fill_null(False)
    return ("'" + text).zip_with(risky, text) if risky.any() else text


def _unguarded(text: pl.Series) -> pl.Series:
    return text.str.strip_prefix("'").zip_with(text.str.contains(_NEEDS_GUARD).fill_null(False), text)
