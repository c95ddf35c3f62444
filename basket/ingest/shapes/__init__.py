"""Tables of any shape become order lines: one row for each item of each order."""

import polars as pl

from basket.errors import InputError
from basket.ingest.shapes.groups import stack_groups
from basket.ingest.shapes.lists import rows_as_lists, take_leading_id
from basket.ingest.shapes.matrix import melt_matrix
from basket.ingest.shapes.nested import unnest
from basket.ingest.shapes.packed import unpack_cells
from basket.ingest.table import Table
from basket.settings.reading import ReadSettings


def to_lines(table: Table, settings: ReadSettings) -> Table:
    """Each step returns None for a table that is not of its shape."""
    if table.inner is not None:
        return table
    if not table.sample.select(pl.any_horizontal(pl.all().is_not_null(), False).any()).item():
        return table
    table = take_leading_id(table, settings)
    if nested := unnest(table, settings):
        table = nested
        if table.inner is not None:
            return table
    if settings.shape != "lines":
        for step in (melt_matrix, stack_groups, unpack_cells, rows_as_lists):
            if lines := step(table, settings):
                return lines
    if settings.shape in ("matrix", "baskets"):
        raise InputError(f"{table.name} does not have the shape {settings.shape}; leave out --shape.")
    return table.noting(shape="lines")
