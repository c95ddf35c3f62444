"""An order's fields that stand on its first row alone hold for all its rows."""

from typing import NamedTuple

import numpy as np
import polars as pl

from basket.ingest.cleaning.values import first_of_group
from basket.ingest.context import Context
from basket.ingest.lines import BASKET, RUN, SOURCE
from basket.ingest.numbering import number_rows
from basket.ingest.passes import shared
from basket.ingest.table import ROW

_MARKS = ("status", "voided")


class _Fill(NamedTuple):
    """How a column is filled."""

    first_rows: int
    filled_first_rows: int
    filled_later_rows: int
    gaps: int
    """Blanks in orders of several rows."""


def fill_from_first_rows(headers: pl.DataFrame, context: Context) -> pl.DataFrame:
    names = [
        name for name in headers.columns if name.isprintable() and not name.startswith(("order", "event"))
    ]
    rows = np.flatnonzero(shared(headers[BASKET].to_numpy()))
    has_marks = any(name.startswith(_MARKS) for name in names)
    if not len(rows) and not has_marks:
        return headers
    split = headers[rows]
    # Each copy of an order speaks for itself.
    copy, firsts = number_rows(split[[name for name in (SOURCE, ROW, BASKET) if name in split.columns]])
    if has_marks:
        fills = {name: _fill(headers[name], split[name], split[name][firsts]) for name in names}
        of_lines = context.decide("marks of lines", fills, _marks_of_lines)
        names = [name for name in names if name not in of_lines]
    # In a block that is repeated, each copy may have a status of its own.
    groupings = [number_rows(split[[RUN]])[0], copy] if RUN in split.columns else [copy]
    for column in split[names]:
        if 0 < column.null_count() < len(column):
            filled = column
            for group in groupings:
                filled = filled.fill_null(first_of_group(filled, group, len(group)).gather(group))
            if filled.null_count() < column.null_count():
                place = np.arange(headers.height, dtype=np.uint32)
                place[rows] = np.arange(headers.height, headers.height + len(rows))
                headers = headers.with_columns(pl.concat([headers[column.name], filled]).gather(place))
    return headers


def _fill(column: pl.Series, split: pl.Series, firsts: pl.Series) -> _Fill:
    later, filled_later = len(split) - len(firsts), split.count() - firsts.count()
    return _Fill(len(column) - later, column.count() - filled_later, filled_later, split.null_count())


def _marks_of_lines(parts: list[dict[str, _Fill]]) -> set[str]:
    """A mark that most orders lack belongs to the line that bears it, unless the export has first rows."""
    fills = {
        name: _Fill(*map(sum, zip(*(part[name] for part in parts if name in part), strict=True)))
        for name in {name for part in parts for name in part}
    }
    usual = {name for name, fill in fills.items() if fill.filled_first_rows > 0.9 * fill.first_rows}
    once = {name for name, fill in fills.items() if fill.gaps and not fill.filled_later_rows}
    return {name for name in fills if name.startswith(_MARKS)} - usual - (once if usual & once else set())
