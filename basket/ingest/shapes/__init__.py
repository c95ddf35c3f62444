"""Tables of any shape become order lines: one row for each item of each order."""

from collections.abc import Iterator

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.sample import SampleColumn
from basket.ingest.shapes.groups import stack_groups
from basket.ingest.shapes.lists import holds_baskets, rows_as_lists, take_leading_fields
from basket.ingest.shapes.matrix import melt_matrix
from basket.ingest.shapes.nested import unnest
from basket.ingest.shapes.packed import unpack_cells
from basket.ingest.table import SourceTable
from basket.settings.reading import ReadSettings


def possible_shapes(table: SourceTable, settings: ReadSettings) -> Iterator[SourceTable]:
    """The table's lines in each shape that it may have, the likeliest first. There is always one."""
    if settings.asks_for_records:  # on one machine, `read` does not come here with them
        raise InputError("A table of records cannot be read on a cluster; read it on one machine.")
    is_filled = any(column.count() for column in table.sample)
    if table.inner is None and is_filled:
        table = take_leading_fields(table, settings)
        table = unnest(table, settings) or table
    if table.inner is not None or not is_filled:
        yield table
        return
    steps = {
        "lines": [_as_lines],
        "matrix": [melt_matrix],
        "baskets": [stack_groups, unpack_cells, rows_as_lists],
        None: [melt_matrix, stack_groups, unpack_cells, _as_lines, rows_as_lists],
    }[settings.shape]
    if settings.shape is None and _orders_repeat(table, settings):
        steps = [stack_groups, _as_lines, unpack_cells, melt_matrix]
    elif settings.shape is None and holds_baskets(table, settings):
        steps[-2:] = [rows_as_lists, _as_lines]
    found = False
    for step in steps:  # each gives None for a table that is not of its shape
        if lines := step(table, settings):
            found = True
            yield lines
    if not found:
        raise InputError(f"{table.name} does not have the shape {settings.shape}; leave out --shape.")


def _as_lines(table: SourceTable, settings: ReadSettings) -> SourceTable | None:
    return table.noting(shape="lines")


def _orders_repeat(table: SourceTable, settings: ReadSettings) -> bool:
    """Whether rows are lines: many share an order, or else a customer's day or a time of day."""
    names = headers.fitting(table.columns, "order", headers.PARTIAL)
    keys = [
        SampleColumn(table.sample[name])
        for name in ([settings.order] if settings.order in table.columns else names)
    ]
    keys = [
        key for key in keys if not key.mostly(r"(?i)[01](\.0)?|true|false|[tfyn?]")
    ]  # an item named Ticket
    visit = [name for role in ("customer", "time") for name in headers.fitting(table.columns, role)[:1]]
    if (
        not keys
        and visit
        and (len(visit) == 2 or SampleColumn(table.sample[visit[0]]).mostly(r".*\d:\d\d:?.*"))
    ):
        keys = [SampleColumn.joining(*(SampleColumn(table.sample[name]) for name in visit))]
    filled = [key for key in keys if key.filled]  # of several ids, one may restart
    return bool(filled) and all(key.repeated > 0.15 * len(key.distinct) for key in filled)
