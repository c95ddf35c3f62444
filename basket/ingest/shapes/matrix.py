"""One-hot matrices: a column for each item."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.ingest import headers, lexicon
from basket.ingest.sample import ABSENT, is_flag
from basket.ingest.table import ROW, SAMPLE_ROWS, SourceTable
from basket.settings.reading import ReadSettings

_ORDER_ROLES = {"order", "customer", "time", "store", "country", "channel"}
_OF_AN_ORDER = {*_ORDER_ROLES, "date", "clock", "payment", "total", "count", "id", "other", "status", "type"}
_ENOUGH_ROWS = 8
_EMPTY, _FLAGS, _COUNTS, _OTHER = range(4)


def melt_matrix(table: SourceTable, settings: ReadSettings) -> SourceTable | None:
    if settings.shape == "baskets" or (settings.item is not None and settings.shape is None):
        return None
    items = _item_columns(table, settings)
    if not items:
        return None
    taken = set(items)
    others = [name for name in table.columns if name not in taken]
    item = "items" if "item" in others else "item"
    found, start = [], 0
    for batch in _cases(table, items, others).collect_batches(chunk_size=max(1000, 20_000_000 // len(items))):
        rows, columns = _held(batch, items).nonzero()
        orders = batch.with_row_index(ROW, start)[[ROW, *others]]
        pairs = pl.DataFrame({ROW: (rows + start).astype(np.uint32), item: pl.Series(items).gather(columns)})
        # A row without any item stands as one blank line.
        found.append(orders.join(pairs, on=ROW, how="left", maintain_order="left_right"))
        start += batch.height
    lines = pl.concat(found)
    table = replace(table, rows=lines.lazy(), sample=lines.head(SAMPLE_ROWS))
    return replace(table, inner=frozenset([item]), roles={"item": [item]}).noting(shape="matrix")


def _cases(table: SourceTable, items: list[str], others: list[str]) -> pl.LazyFrame:
    """A row of zeros is a case without items. An empty row of a file is none, nor is its header again."""
    if table.in_memory:
        return table.rows
    cells = table.sample.head(100).select(pl.col(items[:100]).cast(pl.String))
    filled = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    blanks_are_zeros = sum(filled.null_count().row(0)) > 0.1 * filled.height * filled.width
    seen = pl.col(*others, *(items if blanks_are_zeros else items[:100])).cast(pl.String)
    is_filled = pl.any_horizontal((seen.str.strip_chars() != "").fill_null(False))
    if not blanks_are_zeros:
        return table.rows.filter(is_filled & pl.col(items[-1]).cast(pl.String).ne_missing(items[-1]))
    return table.rows.filter(is_filled if others else is_filled.cum_max(reverse=True) & is_filled.cum_max())


def _held(rows: pl.DataFrame, items: list[str]) -> NDArray[np.bool_]:
    """Rows by items. Each distinct text is judged once."""
    cells = rows[items]
    if all(dtype == pl.Boolean or dtype.is_numeric() for dtype in cells.dtypes):
        return cells.select((pl.all().cast(pl.Float32).fill_nan(0) > 0).fill_null(False)).to_numpy()
    text = pl.concat(cells.cast(pl.String).get_columns())
    distinct = text.drop_nulls().unique()
    word = distinct.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    number = word.str.replace(",", ".", literal=True).cast(pl.Float32, strict=False).fill_nan(0)
    present = (number > 0).fill_null(~word.is_in([*ABSENT, *lexicon.keywords("no")]))
    return (
        text.is_in(distinct.filter(present).implode()).fill_null(False).to_numpy().reshape(len(items), -1).T
    )


def _item_columns(table: SourceTable, settings: ReadSettings) -> list[str]:
    """The columns of flags or counts, if they make up the table."""
    if settings.shape is None and _has_product_column(table):
        return []
    named = {settings.order, settings.customer, settings.time, *settings.segments}
    kinds = {name: _kind(table.sample[name]) for name in table.columns if name not in named}
    labels = {name for name, kind in kinds.items() if kind != _FLAGS and _is_label(table.sample[name], table)}
    items = [name for name, kind in kinds.items() if kind != _OTHER and name not in labels]
    if settings.shape == "matrix":
        return items
    used = [name for name in items if kinds[name] != _EMPTY]
    if len(used) > 1 and table.has_header and (fields := _order_fields(table, used, kinds)):
        labels |= fields
        items, used = ([name for name in names if name not in fields] for names in (items, used))
    strangers = len(kinds) - len(items) - len(labels)
    if len(used) < 2 or strangers > max(1, len(used) // 3):
        return []
    if all(kinds[name] == _FLAGS for name in used):
        first = table.sample[used[0]].cast(pl.String)  # without a header, x and y are items
        return items if table.has_header or not first.str.contains("^[A-Za-z]$").any() else []
    if not table.has_header or 2 * sum(bool(headers.roles_of(name)) for name in used[:50]) >= len(used):
        return []
    held = _held(table.sample, items)
    gaps = (held[:, 1:] > held[:, :-1]).any()  # a list of numbers fills its row from the left
    return items if gaps and held.mean() < 0.7 else []


def _order_fields(table: SourceTable, names: list[str], kinds: dict[str, int]) -> set[str]:
    """Among columns of counts, those that describe the order, such as its hour or its way of payment.

    An item is missing from many orders, and comes in about the numbers that the others do.
    """
    counts = [name for name in names if kinds[name] == _COUNTS]
    if not counts or table.sample.height < _ENOUGH_ROWS:
        return set()
    numbers = table.sample.select(
        pl.col(counts).cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    )
    shares = dict(zip(names, _held(table.sample, names).mean(axis=0), strict=True))
    sizes = numbers.select(pl.when(pl.all() > 0).then(pl.all()).median().fill_null(1)).row(0, named=True)
    usual_share = np.median(list(shares.values()))
    usual_size = np.median([sizes.get(name, 1) for name in names])

    def is_field(name: str) -> bool:
        is_common = shares[name] > min(2 * usual_share, 0.7)
        is_worded = not headers.meaning(name).concepts.isdisjoint(_OF_AN_ORDER)
        is_constant = shares[name] > 0.97 and table.sample.height > 2 * _ENOUGH_ROWS
        return (
            is_constant or (is_common and is_worded) or (shares[name] > 0.85 and sizes[name] > 4 * usual_size)
        )

    return set(filter(is_field, counts)) if usual_share < 0.7 else set()


def _has_product_column(table: SourceTable) -> bool:
    names = headers.fitting(table.columns, "item") + headers.fitting(table.columns, "name")
    plain = (n for n in names if headers.meaning(n).concepts & {"product", "sku"} and not re.search(r"\d", n))
    return any(_kind(table.sample[name]) > _FLAGS for name in plain)


def _is_label(column: pl.Series, table: SourceTable) -> bool:
    """An order's id, customer or date, a row number, or a row's sum."""
    if headers.roles_of(column.name) & _ORDER_ROLES or lexicon.fold(column.name) in lexicon.keywords(
        "totals"
    ):
        return True
    at_edge = column.name in (table.sample.columns[0], table.sample.columns[-1]) or column.name.startswith(
        "column_"
    )
    values = column.drop_nulls()
    if not at_edge or values.n_unique() <= max(0.9 * len(values), 2):
        return False
    numbers = values.cast(pl.Float64, strict=False).drop_nulls() if _kind(column) == _COUNTS else None
    return numbers is None or len(values) > 10 or numbers.is_sorted()


def _kind(column: pl.Series) -> int:
    if not column.count():
        return _EMPTY
    if column.dtype == pl.Boolean:
        return _FLAGS
    if column.dtype.is_nested() or column.dtype.is_temporal():
        return _OTHER
    values = [text for value in set(column.to_list()) - {None} if not is_flag(text := str(value))]
    if all(value == column.name for value in values):
        return _FLAGS
    strays = [value for value in values if not re.fullmatch(r"-?\d*[.,]?\d*", value)]
    if column.dtype.is_numeric() or not strays:
        return _COUNTS
    cells = column.cast(pl.String).is_in(strays).sum()  # such as a typo or a footer
    if column.count() <= 5 or cells > 1 + column.count() // 200:
        return _OTHER
    return _FLAGS if len(strays) == len(values) else _COUNTS
