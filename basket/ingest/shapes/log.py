"""A log of events, such as clicks. Each row becomes an order of its own, and each visit a customer."""

import re
from dataclasses import replace

import polars as pl

from basket.errors import InputError, unknown
from basket.ingest import headers
from basket.ingest.context import Context
from basket.ingest.roles import find_column
from basket.ingest.sample import SampleColumn
from basket.ingest.sources.steps import DAY, MOST_DAYS
from basket.ingest.table import SourceTable
from basket.settings.reading import ReadSettings

_EVENT, _STEP = "event number", "step number"
"""Columns that a log is given."""
# Headers that the lexicon of orders lacks: of the sequence, of the place in it, and of what happened.
_SEQUENCE = r"(sequence|seq|s|case|trace|journey|visit|patient)_?id|case|case_concept_name|ip"
_PLACE = r"(step|event|hit|page_?view|seq|sequence)_?(id|no|number|index|order)|eid|step|seq|position|ts?"
_PAGE = r"(page|screen)(_?(path|url|name|title|id|location))?|url|path"
_ACTION = r"activity|concept_name|state|event(_?(name|type))?|action"


def holds_orders(table: SourceTable, settings: ReadSettings) -> bool:
    """An export of orders has its sequences already."""
    if settings.order not in (None, "none") or table.inner is not None:
        return True
    if any(dtype == pl.List for dtype in table.sample.dtypes):
        return True
    names = headers.fitting(table.columns, "order", headers.PARTIAL) if settings.order is None else []
    columns = (SampleColumn(table.sample[name]) for name in names if not _named([name], _SEQUENCE))
    return any(
        column.fill > 0.9 and column.repeats and not _counts_steps(column, table) for column in columns
    )


def log_as_orders(table: SourceTable, context: Context) -> SourceTable:
    """Names its columns in `context.settings`. All events count, and no page is taken for a fee."""
    settings = context.settings
    customer, added = _visit(table, settings)
    visit = added.get(customer, pl.col(customer))
    free = [name for name in table.columns if name != customer]
    time = _time(table, settings, free, SampleColumn(table.sample.select(visit).to_series()), customer)
    item = _item(table, settings, [name for name in free if name != time])
    if time is None:
        context.note("No column orders the events of a sequence, so they are taken as the rows stand.")
        added[_STEP] = pl.int_range(pl.len()).over(visit)
    elif _is_count(sample := SampleColumn(table.sample[time])):
        number = pl.col(time).cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
        is_id = max(abs(each or 0) for each in sample.numbers) > MOST_DAYS / 100
        context.note(
            f"{time} holds no dates, so a day of max_gap is one {'step' if is_id else 'of its units'}."
        )
        added[_STEP] = (number.rank("dense") if is_id else number - number.min()).over(visit)
    if _STEP in added:
        time, added[_STEP] = (
            _STEP,
            (added[_STEP].cast(pl.Float64) * DAY).cast(pl.Int64).cast(pl.Datetime("us")),
        )
    context.settings = replace(
        settings,
        shape="lines",
        clean=bool(settings.clean),
        order=_EVENT,
        customer=customer,
        time=time,
        item=item,
    )

    def numbered(table: SourceTable) -> SourceTable:
        again = table.reread
        reread = again and (lambda: numbered(again()))
        return table.reshaped(lambda rows: rows.with_columns(**added).with_row_index(_EVENT), reread=reread)

    return numbered(table)


def _visit(table: SourceTable, settings: ReadSettings) -> tuple[str, dict[str, pl.Expr]]:
    """The column that says whose an event is, and how to make it if the table lacks it."""
    columns = table.columns
    sessions = [*headers.fitting(columns, "session"), *_named(columns, _SEQUENCE)]
    found = _column(table, settings.customer, [*sessions, *headers.fitting(columns, "customer")])
    if found is None:
        raise _missing(table, "says whose each event is", "customer")
    users = [name for name in headers.fitting(columns, "customer", headers.PARTIAL) if name != found]
    if settings.customer is None and found in sessions and users:
        groups = SampleColumn(table.sample[found]).groups
        if SampleColumn(table.sample[users[0]]).steadiness(groups) < 0.5:  # each user counts their own
            parts = pl.col(users[0], found).cast(pl.String)
            return f"{users[0]}/{found}", {f"{users[0]}/{found}": pl.concat_str(parts, separator="/")}
    return found, {}


def _time(
    table: SourceTable, settings: ReadSettings, free: list[str], visit: SampleColumn, customer: str
) -> str | None:
    """The first column that tells a visit's events apart. A customer's may share a day, as an order's do."""
    if settings.time is not None:
        return _column(table, settings.time, [])
    dated = [name for name in free if SampleColumn(table.sample[name]).looks_like_date]
    places = [name for name in _named(free, _PLACE) if SampleColumn(table.sample[name]).is_number]
    places += [name for name in free if name.strip().lower() == "order"]
    likely = [name for name in (*headers.fitting(free, "time"), *dated, *places) if _is_full(table, name)]
    if dated and any(SampleColumn(table.sample[name]).looks_like_clock for name in free):
        return dated[0]  # to which the clock is added
    variety = {name: SampleColumn(table.sample[name]).variety(visit.groups) for name in likely}
    telling = [name for name in likely if variety[name] > 0.5] or [name for name in likely if variety[name]]
    is_person = not headers.fitting([customer], "session") and headers.fitting([customer], "customer")
    return next(iter(telling or (likely if is_person or not visit.groups else [])), None)


def _item(table: SourceTable, settings: ReadSettings, free: list[str]) -> str:
    likely = [
        *headers.fitting(free, "item", headers.SURE),
        *_named(free, _PAGE),
        *_named(free, _ACTION),
        *headers.fitting(free, "item"),
        *headers.fitting(free, "name"),
        *free * (len(free) == 1),
    ]
    if (found := _column(table, settings.item, likely)) is None:
        raise _missing(table, "holds the pages or products", "item")
    return found


def _is_count(column: SampleColumn) -> bool:
    """Whether it holds numbers that are no dates. Those of a column of steps may look like some."""
    if column.series.dtype.is_temporal() or not column.is_number:
        return False
    is_timestamp = column.is_date and min(each or 0 for each in column.numbers if each is not None) > 1e7
    return not is_timestamp if _named([column.name], _PLACE) else not column.is_date


def _counts_steps(column: SampleColumn, table: SourceTable) -> bool:
    """A column `order` may be the place of a click in its visit. A true order lies within one visit."""
    sessions = headers.fitting(table.columns, "session")
    return any(SampleColumn(table.sample[name]).steadiness(column.groups) < 0.5 for name in sessions)


def _named(columns: list[str], pattern: str) -> list[str]:
    return [name for name in columns if re.fullmatch(pattern, re.sub(r"[ .:-]", "_", name.strip()), re.I)]


def _is_full(table: SourceTable, name: str) -> bool:
    return SampleColumn(table.sample[name]).fill > 0.9


def _column(table: SourceTable, named: str | None, likely: list[str]) -> str | None:
    """The one that the caller names, or else the likeliest that few rows leave blank."""
    if named in (None, "none"):
        return None if named else min(likely, key=lambda name: not _is_full(table, name), default=None)
    if (found := find_column(named, table.columns)) is None:
        raise unknown("column", named, table.columns)
    return found


def _missing(table: SourceTable, what: str, flag: str) -> InputError:
    among = ", ".join(table.columns[:15])
    return InputError(f"No column of {table.name} {what}, among {among}; name it with --{flag}.")
