"""One-hot matrices: a column for each item."""

import polars as pl

from basket.ingest import headers, knowledge
from basket.ingest.table import ROW, Table
from basket.settings.reading import ReadSettings

_ORDER_ROLES = {"order", "customer", "time", "store", "country", "channel"}
_ABSENT = ("", "?", "-", "nan", "null", "na", "n/a", "none")


def melt_matrix(table: Table, settings: ReadSettings) -> Table | None:
    if settings.shape == "baskets" or (settings.item is not None and settings.shape is None):
        return None
    items = _item_columns(table, settings)
    if not items:
        return None
    others = [name for name in table.columns if name not in set(items)]
    found, start = [], 0
    for batch in table.rows.collect_batches():
        batch = batch.with_row_index(ROW, start)
        found.append(_lines(batch, items, others))
        start += batch.height
    facts = {"in_memory": table.in_memory, "modified": table.modified, "layout": table.layout}
    rows = pl.concat(found).lazy()
    item = rows.collect_schema().names()[-1]
    return Table.of(table.name, rows, inner=frozenset([item]), roles={"item": [item]}, **facts).noting(
        shape="matrix"
    )


def _lines(batch: pl.DataFrame, items: list[str], others: list[str]) -> pl.DataFrame:
    """A row without any item stands as one blank line."""
    held = batch.select(_is_present(name, batch.schema[name]) for name in items).to_numpy()
    rows, columns = held.nonzero()
    pairs = pl.DataFrame(
        {ROW: batch[ROW].gather(rows), "item" + "s" * ("item" in others): pl.Series(items).gather(columns)}
    )
    return batch.select(ROW, *others).join(pairs, on=ROW, how="left", maintain_order="left_right")


def _is_present(name: str, dtype: pl.DataType) -> pl.Expr:
    cell = pl.selectors.by_name(name).as_expr()
    if dtype == pl.Boolean or dtype.is_numeric():
        return (cell.cast(pl.Float32).fill_nan(0) > 0).fill_null(False)
    word = cell.cast(pl.String).str.strip_chars().str.to_lowercase()
    number = word.str.replace(",", ".", literal=True).cast(pl.Float32, strict=False).fill_nan(0)
    return pl.coalesce(number > 0, ~word.is_in([*_ABSENT, *knowledge.keywords("no")]), False)


def _item_columns(table: Table, settings: ReadSettings) -> list[str]:
    """The columns of flags or counts, if they make up the table."""
    if not table.sample.height or (len(table.columns) < 2 and settings.shape is None):
        return []
    if settings.shape is None and any(
        _kind(table.sample[name]) != "flag"
        for role in ("item", "name")
        for name in headers.fitting(table.columns, role)
        if headers.meaning(name).concepts & {"product", "sku"} and not any(map(str.isdigit, name))
    ):
        return []
    named = {settings.order, settings.customer, settings.time, *settings.segments}
    kinds = {name: _kind(table.sample[name]) for name in table.columns if name not in named}
    known = {name for name, kind in kinds.items() if kind != "flag" and headers.roles_of(name) & _ORDER_ROLES}
    first = table.columns[0]
    if kinds.get(first) == "count" and table.sample[first].n_unique() > 0.9 * table.sample.height:
        known.add(first)  # a row number
    items = [name for name, kind in kinds.items() if kind and name not in known]
    if settings.shape == "matrix":
        return items
    strangers = len(kinds) - len(items) - len(known)
    if len(items) < 2 or strangers > max(1, len(items) // 4):
        return []
    if all(kinds[name] == "flag" for name in items):
        return items
    held = table.sample.select(_is_present(name, table.sample.schema[name]) for name in items).to_numpy()
    gaps = (held[:, 1:] > held[:, :-1]).any()  # a list of numbers fills its row from the left
    return items if table.has_header and gaps and held.mean() < 0.7 else []


def _kind(column: pl.Series) -> str | None:
    """`flag` for yes and no, `count` for numbers of 0 and more."""
    if column.dtype == pl.Boolean:
        return "flag"
    if column.dtype.is_nested() or column.dtype.is_temporal() or column.dtype in (pl.Binary, pl.Object):
        return None
    values = {str(value).strip().lower() for value in column.drop_nulls().unique()}
    values -= {
        *_ABSENT,
        *knowledge.keywords("yes", "no"),
        "0.0",
        "1.0",
        "0,0",
        "1,0",
        "✓",
        column.name.lower(),
    }
    if not values:
        return "flag"
    return "count" if all(value.replace(".", "", 1).isdecimal() for value in values) else None
