"""One order a row, with numbered columns: `Item 1 SKU`, `Item 1 Qty`, `Item 2 SKU`, ..."""

import re
from collections import defaultdict
from dataclasses import replace

import polars as pl

from basket.ingest import headers
from basket.ingest.sample import SampleColumn
from basket.ingest.shapes.packed import unpack_fields
from basket.ingest.table import ROW, SourceTable
from basket.settings.reading import ReadSettings

_LINE_ROLES = {"item", "name", "quantity", "price", "total", "category"}
_SLOT = "\x01slot"


def stack_groups(table: SourceTable, settings: ReadSettings) -> SourceTable | None:
    groups = _numbered(table.columns)
    products = [stem for stem in groups if headers.meaning(stem).concepts & {"product", "sku"}]
    if (
        not any(headers.roles_of(stem) & {"item", "name"} for stem in products)
        or settings.item in table.columns
    ):
        return None
    numbered = {column for slots in groups.values() for column in slots.values()}
    outer = [name for name in table.sample.columns if name not in numbered]
    if any(SampleColumn(table.sample[name]).filled for name in headers.fitting(outer, "item", headers.SURE)):
        return None  # order lines that have a second code or name
    packed = [stem for stem in products if unpack_fields(table, next(iter(groups[stem].values())))]
    if len(packed) < len(products):  # the same facts stand in columns of their own
        groups = {stem: slots for stem, slots in groups.items() if stem not in packed}
    groups = {stem + "s" * (stem in outer): slots for stem, slots in groups.items()}
    numbers = sorted({number for slots in groups.values() for number in slots})
    typed = {stem: _common_type(table, list(slots.values())) for stem, slots in groups.items()}

    def stacked(rows: pl.LazyFrame) -> pl.LazyFrame:
        lists = [
            pl.concat_list(pl.col(slots[n]).cast(typed[stem]) if n in slots else None for n in numbers).alias(
                stem
            )
            for stem, slots in groups.items()
        ]
        slot = pl.lit(list(range(len(numbers)))).alias(_SLOT)
        lines = rows.select(*outer, *lists).with_columns(slot).with_row_index(ROW).explode(_SLOT, *groups)
        used = pl.any_horizontal(pl.col(stem).cast(pl.String).str.strip_chars() != "" for stem in groups)
        return lines.filter(used.fill_null(False) | (pl.col(_SLOT) == 0)).drop(_SLOT)

    table = table.reshaped(stacked, inner=frozenset(groups)).noting(shape="numbered columns")
    if len(packed) == len(products):
        return unpack_fields(table, packed[0])
    if len(groups) == 1:
        return replace(table, roles={"item": list(groups)})
    return table


def _numbered(columns: list[str]) -> dict[str, dict[int, str]]:
    """For a line's facts that come several times: header without its number -> number -> column."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for column in columns:
        if found := re.fullmatch(r"(\D*?)[ _#(\[.-]*(\d{1,4})[)\]]?(\D*)", column):
            groups[(found[1] + found[3]).strip(" _.-")][int(found[2])] = column
    return {
        stem: slots
        for stem, slots in groups.items()
        if len(slots) > 1 and headers.roles_of(stem) & _LINE_ROLES
    }


def _common_type(table: SourceTable, columns: list[str]) -> pl.DataType:
    filled = {table.sample.schema[name] for name in columns} - {pl.Null()}
    if len(filled) == 1:
        return filled.pop()
    return pl.Float64() if filled and all(dtype.is_numeric() for dtype in filled) else pl.String()
