"""The rows of a table of records that count, and the columns that say whose they are and when."""

import polars as pl

from basket.errors import InputError, SettingError, unknown
from basket.ingest import lexicon
from basket.ingest.cleaning.selection import left_out_by_period, listed, meets, note_if_never_met
from basket.ingest.context import Context
from basket.ingest.dates import to_times
from basket.ingest.roles import find_column
from basket.ingest.sample import SampleColumn
from basket.ingest.sources import blaming, grid, with_second_try
from basket.ingest.table import SURPLUS, SourceTable
from basket.settings.conditions import Condition
from basket.settings.reading import COLUMN_ROLES, SIDE_FILES, ReadSettings

_ROLES = ("order", "customer", "time")
_FOOTER_ROWS = 8
ORDERS_ONLY = (
    *(role for role in COLUMN_ROLES if role not in _ROLES),
    *SIDE_FILES,
    "margin",
    "discount",
    "liked",
)
"""Settings that mean nothing for records."""


def column_named(name: str, columns: list[str]) -> str:
    if (found := find_column(name, columns)) is None:
        raise unknown("column", name, columns)
    return found


def with_header(table: SourceTable, settings: ReadSettings) -> SourceTable:
    """Above words, a header is known only by this: it is words, and none comes again in its column."""
    if table.has_header or table.in_memory or settings.header is False or table.sample.height < 2:
        return table
    top = [str(cell or "").strip() for cell in table.sample.select(table.columns).row(0)]
    below = [SampleColumn(table.sample[name][1:]) for name in table.columns]
    comes_again = sum(cell in column.distinct for cell, column in zip(top, below, strict=True))
    if 4 * comes_again > len(top) or 2 * sum(any(map(str.isalpha, cell)) for cell in top) <= len(top):
        return table
    names = dict(zip(table.columns, grid.column_names(top), strict=True))
    return table.reshaped(lambda rows: rows.slice(1).rename(names), has_header=True)


def load_rows(tables: list[SourceTable], context: Context) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The columns that make items, and the `orders`: those that the settings give a role."""
    settings, report = context.settings, context.report
    for name in ORDERS_ONLY:
        if getattr(settings, name) is not None:
            raise SettingError(f"A table of records has no use for {name}; leave that out, or the shape.")
    frames = [_collected(table, settings) for table in tables if table.sample.height]
    if not sum(map(len, frames)):
        raise InputError(f"{tables[0].name} has no rows; check where it comes from.")
    if any({*frame.columns, SURPLUS} != {*frames[0].columns, SURPLUS} for frame in frames):
        raise InputError("The tables have different columns; read one at a time, or name one with --sheet.")
    rows = pl.concat(frames, how="diagonal_relaxed")
    report.lines_read = rows.height
    if SURPLUS in rows.columns:
        is_long = rows[SURPLUS].str.contains(r"\S").fill_null(False)
        rows = _dropping(rows.drop(SURPLUS), "with more fields than the header", is_long, context)
    if not tables[0].in_memory:  # in a frame, a row of nulls is a record of which nothing is known
        rows = _dropping(rows, "of totals or remarks at the end", _are_footers(rows), context)
        rows = _dropping(rows, "blank", _are_blank(rows), context)
        rows = _dropping(rows, "with the header again", _are_headers(rows), context)
    for condition in map(Condition.parse, settings.where):
        column = rows[column_named(condition.column, rows.columns)]
        met = meets(condition, column, settings.decimal, settings.dates)
        note_if_never_met(condition, column, met, context)
        rows = _dropping(rows, f"outside --where {condition.text}", ~met, context)
    named = {role: name for role in _ROLES if (name := getattr(settings, role)) not in (None, "none")}
    report.columns = roles = {role: column_named(name, rows.columns) for role, name in named.items()}
    orders = _orders(rows, roles, settings)
    left_out = left_out_by_period(orders["time"], context)
    left_out["excluded customers"] = listed(
        [orders["customer"]], settings.exclude_customers, "exclude-customers", context
    )
    kept = pl.int_range(rows.height, eager=True).to_frame("row")
    for reason, is_out in left_out.items():
        kept = _dropping(kept, reason, is_out.fill_null(False).gather(kept["row"]), context)
    if kept.is_empty():
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in report.dropped.items())
        raise InputError(f"No row is left ({reasons}); {next(iter(report.notes), 'check the options.')}")
    rows = rows.drop(roles.values())
    return (rows, orders) if kept.height == orders.height else (rows[kept["row"]], orders[kept["row"]])


def _collected(table: SourceTable, settings: ReadSettings) -> pl.DataFrame:
    def collect(version: SourceTable) -> pl.DataFrame:
        if version.inner is not None or version.from_cells:
            raise InputError(f"{table.name} holds lists, and no records; give a table with named columns.")
        return with_header(version, settings).rows.collect()

    with blaming(table.name):
        return with_second_try(table, collect)


def _are_blank(rows: pl.DataFrame) -> pl.Series:
    return rows.select(pl.all_horizontal(pl.all().is_null())).to_series()


def _are_footers(rows: pl.DataFrame) -> pl.Series:
    """The last rows, if they start with a word such as Total, or are one cell of text below a blank row."""
    last, totals, found = rows.tail(_FOOTER_ROWS), lexicon.keywords("totals"), []
    is_apart = False
    for number, row in enumerate(last.iter_rows(), rows.height - last.height):
        cells = [cell for cell in row if cell is not None]
        if not cells:
            is_apart = True
        elif (is_apart and len(cells) == 1 < rows.width) or (
            None in row and lexicon.fold(str(cells[0])) in totals
        ):
            found.append(number)
        else:
            is_apart, found = False, []
    return pl.repeat(False, rows.height, eager=True).scatter(found, True)


def _are_headers(rows: pl.DataFrame) -> pl.Series:
    """As where files were joined end to end. A column without a name was given one."""
    same = (pl.col(name).eq_missing(name) for name, dtype in rows.schema.items() if dtype == pl.String)
    names = pl.sum_horizontal(pl.repeat(0, pl.len()), *same)
    return rows.select(names > max(rows.width / 2, 1)).to_series()


def _orders(rows: pl.DataFrame, roles: dict[str, str], settings: ReadSettings) -> pl.DataFrame:
    nothing = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    orders = {"customer": nothing, "time": nothing.cast(pl.Datetime("us"))}
    for role, name in roles.items():
        column = rows[name].cast(pl.String) if rows[name].dtype in (pl.Categorical, pl.Enum) else rows[name]
        orders[role] = to_times(column, settings.dates).times if role == "time" else column
    segments = (rows[column_named(name, rows.columns)] for name in settings.segments)
    return pl.DataFrame({column.name: column for column in segments} | orders)


def _dropping(rows: pl.DataFrame, reason: str, is_out: pl.Series, context: Context) -> pl.DataFrame:
    if not is_out.any():
        return rows
    context.report.dropped[reason] = int(is_out.sum())
    return rows.filter(~is_out)
