"""The shape `sequences`: a row is a whole sequence, or one event of a log, such as a click."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from basket.errors import SettingError
from basket.ingest.context import Context
from basket.ingest.roles import find_column
from basket.ingest.sample import SampleColumn
from basket.ingest.shapes.log import holds_orders, log_as_orders
from basket.ingest.sources import blaming
from basket.ingest.sources.steps import steps_table
from basket.ingest.table import SourceTable, Steps
from basket.settings.reading import ReadSettings


def as_sequences(tables: list[SourceTable], context: Context) -> list[SourceTable]:
    """Tables that the usual steps read as one basket a step, under other `context.settings`."""
    settings = context.settings
    is_asked = settings.shape == "sequences"
    if is_asked:
        tables = [_from_lists(table, settings) or table for table in tables]
        context.settings = replace(settings, shape=None)
    if taken := [table for table in tables if table.steps]:
        context.settings = replace(context.settings, item=None)
        context.steps = reduce(Steps.followed_by, [table.steps for table in taken if table.steps])
        context.report.layout["shape"] = "sequences"
        context.note("Each sequence is read as a customer, and each of its steps as a basket.")
        found = [replace(table, is_member=False) for table in taken]
    elif is_asked and not any(holds_orders(table, settings) for table in tables):
        log = max(tables, key=lambda table: table.sample.height)
        taken = [table for table in tables if table.columns == log.columns]
        found = [log_as_orders(_stacked(taken), context)]
    else:
        return tables
    if others := [table for table in tables if all(table is not each for each in taken)]:
        if named := [table.name for table in others if not table.is_member and table.sample.height]:
            raise SettingError(f"{named[0]} does not hold sequences as {taken[0].name} does; read it apart.")
        context.note(f"No sequences were found in {', '.join(table.name for table in others[:5])}.")
    return found


def _stacked(tables: list[SourceTable]) -> SourceTable:
    """A visit may go on in the next file."""
    first = tables[0]
    if len(tables) == 1:
        return first
    rows = pl.concat([table.rows for table in tables], how="vertical_relaxed")
    again = [table.reread or (lambda table=table: table) for table in tables]
    reread = (lambda: _stacked([read() for read in again])) if any(t.reread for t in tables) else None
    name = f"{first.name} and {len(tables) - 1:,} more"
    return replace(first, rows=rows, name=name, reread=reread, is_loaded=False)


def _from_lists(table: SourceTable, settings: ReadSettings) -> SourceTable | None:
    """Lines of text, or a column of lists or of lists of lists."""
    if table.inner is not None or _has_dates(table):  # a dated list is an order
        return None
    if table.as_lists and settings.item is None and settings.customer is None and not _is_log(table):
        table = table.as_lists()
    depths = {name: _depth(dtype) for name, dtype in table.sample.schema.items()}
    deepest = max(depths, key=depths.__getitem__, default=None)
    column = find_column(settings.item, table.columns) if settings.item else deepest
    if column is None or depths[column] not in (1, 2) or (depths[column] == 1 and settings.customer):
        return None
    with blaming(table.name):
        lists = table.rows.select(column).collect().to_series()
    if table.from_cells or not table.has_header:  # a blank cell is no step, and a blank line no sequence
        lists = lists.list.filter(pl.element().str.strip_chars() != "")
        lists = lists.filter(lists.list.len() > 0).list.eval(pl.element().str.strip_chars())
    steps = lists.explode(empty_as_null=True)
    if depths[column] == 1:
        sizes, items = np.ones(len(steps), np.int64), steps
    else:
        sizes, items = _lengths(steps), steps.explode(empty_as_null=True)
    made = steps_table(table.name, _lengths(lists), sizes, items)
    return replace(made, file=table.file, layout=table.layout | made.layout, notes=table.notes)


def _depth(dtype: Any) -> int:
    """How many lists lie around plain values; -1 for records."""
    if dtype == pl.List:
        return inner + 1 if (inner := _depth(dtype.inner)) >= 0 else -1
    return -1 if dtype.is_nested() else 0


def _lengths(lists: pl.Series) -> Any:
    """An empty list stands as one blank."""
    return lists.list.len().fill_null(1).clip(1).cast(pl.Int64).to_numpy()


def _has_dates(table: SourceTable) -> bool:
    plain = (column for column in table.sample if not column.dtype.is_nested())
    return any(column.dtype.is_temporal() or SampleColumn(column).looks_like_date for column in plain)


def _is_log(table: SourceTable) -> bool:
    """Whether the first of a few columns without a header holds ids: runs of values that no other has."""
    first, *others = (SampleColumn(table.sample[name]) for name in table.columns)
    if not 0 < len(others) < 4 or not first.recurs:
        return False
    is_apart = first.distinct.keys().isdisjoint(others[-1].distinct)
    return len(first.distinct) > 1 and (is_apart or first.runs_in_order)
