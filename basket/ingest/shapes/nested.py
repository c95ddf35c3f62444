"""Lists and records within cells, as JSON, Parquet and frames have them."""

from dataclasses import replace
from typing import Any

import polars as pl

from basket.ingest import headers
from basket.ingest.minor_units import with_plain_amount
from basket.ingest.sources.records import lists_items
from basket.ingest.table import ROW, SourceTable, check_width
from basket.settings.reading import ReadSettings

CONNECTIONS = {"edges", "node", "nodes", "elements", "data"}
"""The steps of a path that only wrap a list or its elements."""

_BESIDE_THE_LINES = {"refund", "ship", "other", "discount"}


def unnest(table: SourceTable, settings: ReadSettings) -> SourceTable | None:
    """A record's fields become columns named `customer.id`; the list of items becomes rows."""
    if not any(dtype.is_nested() for dtype in table.sample.dtypes):
        return None
    table = _flattened(table)
    while lists := [name for name, dtype in table.sample.schema.items() if dtype in (pl.List, pl.Array)]:
        if table.inner is not None and _names_items(table.inner, table, settings):
            break
        merit = {name: _merit(name, table.sample.schema[name], settings) for name in lists}
        best = max(lists, key=merit.__getitem__)
        flat = [name for name in table.columns if name not in lists]
        if not merit[best] or (merit[best] < 3 and _names_items(flat, table, settings)):
            break
        table = explode(table, best)
    return table


def explode(table: SourceTable, column: str) -> SourceTable:
    """One row for each element of a list, and one blank row for an empty list."""
    outer = set(table.columns) - {column}
    plain = not table.sample.schema[column].inner.is_nested()  # type: ignore[attr-defined]
    table = table.reshaped(
        lambda rows: rows.drop(ROW, strict=False).with_row_index(ROW).explode(column, empty_as_null=True)
    )
    table = _flattened(table)
    inner = frozenset(table.columns) - outer
    # An event about one product may name it beside the list, where the others list theirs.
    leaves = {name.rpartition(".")[2]: name for name in headers.fitting(sorted(outer), "item", headers.SURE)}
    beside = [
        pl.coalesce(name, leaves[leaf])
        for name in sorted(inner)
        if (leaf := name.rpartition(".")[2]) in leaves
    ]
    if beside:
        table = table.reshaped(lambda rows: rows.with_columns(beside))
    shape = table.layout.get("shape", "baskets" if plain else "nested")
    return replace(table, inner=inner, roles={"item": [column]} if plain else {}).noting(shape=shape)


def _flattened(table: SourceTable) -> SourceTable:
    if pl.Struct not in table.sample.dtypes and pl.Map not in table.sample.dtypes:
        return table
    leaves = [
        leaf for name, dtype in table.sample.schema.items() for leaf in leaves_of(name, pl.col(name), dtype)
    ]
    check_width(table.name, len(leaves))
    return table.reshaped(lambda rows: rows.select(leaves))


def leaves_of(path: str, value: pl.Expr, dtype: Any) -> list[pl.Expr]:
    """The fields of a record and of those within it, each named by its path."""
    if isinstance(dtype, pl.Map) and dtype.value.is_numeric() and lists_items(path.rpartition(".")[2]):
        lines = pl.element().struct.rename_fields(["sku", "quantity"])
        return [value.map.entries().list.eval(lines).alias(path)]
    if not isinstance(dtype, pl.Struct):
        return [value.alias(path)]
    types = dtype.to_schema()
    fields = {name: value.struct[position] for position, name in enumerate(types)}
    if not any(each.is_nested() for each in types.values()):
        fields = with_plain_amount(fields)
    return [leaf for name in fields for leaf in leaves_of(f"{path}.{name}", fields[name], types.get(name))]


def _names_items(columns: Any, table: SourceTable, settings: ReadSettings) -> bool:
    schema = table.sample.schema
    flat = [name for name in columns if not schema[name].is_nested()]
    if settings.item is not None:
        return settings.item in flat
    return bool(
        table.roles
        or headers.fitting(flat, "item", headers.SURE)
        or headers.fitting(flat, "name", headers.SURE)
        or (table.inner is not None and any(map(_is_item_field, flat)))
    )


def _plain(path: str) -> str:
    return ".".join(step for step in path.split(".") if step not in CONNECTIONS) or path


def _is_item_field(path: str) -> bool:
    """A `sku` or `product_id` is one in a list of any name."""
    return headers.tier(path.rpartition(".")[2], "item") == headers.SURE


def _merit(path: str, dtype: Any, settings: ReadSettings) -> int:
    """How surely a list leads to the items: 0 for not at all, 3 and more for surely."""
    if path == settings.item:
        return 9
    if isinstance(dtype, pl.List | pl.Array):
        inner = dtype.inner
        if inner.is_nested():
            return _merit(path, inner, settings)
        concepts = headers.meaning(path).concepts
        return 2 if concepts & {"product", "sku", "order"} else 0 if concepts & {"tags", "category"} else 1
    if isinstance(dtype, pl.Struct):
        best = max(
            (_merit(f"{path}.{field.name}", field.dtype, settings) for field in dtype.fields), default=0
        )
        concepts = headers.meaning(_plain(path).rpartition(".")[2]).concepts
        if concepts & _BESIDE_THE_LINES and best < 9:
            return min(best, 1)
        return best or int(concepts <= {"order", "product", "line"})  # in a language that is not known
    fits = [found.tier for role in ("item", "name") if (found := headers.fit(_plain(path), role))]
    if _is_item_field(path):
        fits.append(headers.PARTIAL)
    return 0 if not fits else 4 if min(fits) == headers.SURE else 3 if min(fits) == headers.PARTIAL else 1
