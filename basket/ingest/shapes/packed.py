"""One order a row, with all its items in one cell: `2x MUG|1x TEA`, `milk, bread` or `["milk", "bread"]`."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from basket.ingest import headers
from basket.ingest.sample import SampleColumn, columns_of
from basket.ingest.shapes.nested import explode, unnest
from basket.ingest.table import ROW, SourceTable, as_text
from basket.settings.reading import ReadSettings

_MARKS = ("|", ";", "\n", ",", " + ", " / ", "、", " ")
_MOST_COLUMNS = 30
_NUMBER = r"\d+(?:[.,]\d+)?"
_COUNTED = (  # ways to write a quantity beside an item, and the share of items that must show it
    (rf"^(?P<quantity>{_NUMBER})\s*[xX×*](?:\s+|$)(?P<item>.*)$", 0.1),
    (rf"^(?P<item>.*?)(?:\s+[xX×*]|[×*])\s*(?P<quantity>{_NUMBER})$", 0.1),
    (rf"^(?P<item>.*?)\s*\((?:[xX×]|[Qq]ty:?)?\s*(?P<quantity>{_NUMBER})\)$", 0.95),
    (rf"^(?P<item>.*?)\s*[:=]\s*(?P<quantity>{_NUMBER})$", 0.95),
)
_IN_QUOTES = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_QUOTED = rf"{_IN_QUOTES}|[^\s,\[\]{{}}()][^,\[\]{{}}]*"


def unpack_cells(table: SourceTable, settings: ReadSettings) -> SourceTable | None:
    if table.in_memory and settings.item is not None and settings.shape is None and not settings.clean:
        return None
    columns = columns_of(table.sample, table.columns)
    for name in _candidates(table, settings):
        column = columns[name]
        if not column.filled or column.series.dtype != pl.String:
            continue
        if column.mostly(r"(?s)\[\s*(\{.*\})?\s*\]"):
            return _from_json(table, name, settings)
        if column.mostly(r"(?s)\[.*\]|\{.*\}"):
            return _from_literal(table, name)
        if (mark := _mark(column, settings)) is not None and not _is_figure(column):
            return _split(table, name, mark, columns)
        if headers.meaning(name).concepts & {"sku", "id"}:
            break  # a row has one code, whatever its name may hold
    return None


def unpack_fields(table: SourceTable, name: str) -> SourceTable | None:
    """Cells such as `name:Mug|sku:MUG-01|quantity:1` become columns."""
    column = SampleColumn(table.sample[name])
    keys = Counter(key for cell in column.filled for key in re.findall(r"(?:^|[|,;])\s*(\w[\w ]*):", cell))
    known = [key for key, count in keys.items() if count > 0.5 * len(column.filled) and headers.roles_of(key)]
    if len(known) < 2:
        return None
    mark = r"\|" if "|" in column.filled[0] else "[,;]"
    value = rf"(.*?)(?:{mark}\s*[\w ]+:|{mark}?$)"
    fields = {f"{name}.{key}": pl.col(name).str.extract(rf"(?:^|{mark})\s*{key}:{value}") for key in known}
    return table.reshaped(
        lambda rows: rows.with_columns(**fields).drop(name), inner=frozenset(fields), roles={}
    )


def _candidates(table: SourceTable, settings: ReadSettings) -> list[str]:
    if settings.item is not None:
        return [settings.item] if settings.item in table.columns else []
    named = headers.fitting(table.columns, "item") + headers.fitting(table.columns, "name")
    named = [name for name in named if headers.meaning(name).concepts not in ({"id"}, {"name"})]
    if named:
        return named
    loose = {"order", "transaction", "sale", "product", "name", "line"}
    return [
        name for name in reversed(table.columns[:_MOST_COLUMNS]) if headers.meaning(name).concepts <= loose
    ]


def _mark(column: SampleColumn, settings: ReadSettings) -> str | None:
    """What stands between the items. Splitting at it yields pieces that recur in other company."""
    cells = list(column.distinct)
    if _has_fields(cells):
        return next((mark for mark in ("\n", ";") if any(mark in cell for cell in cells)), "|")
    for mark in (mark for mark in _MARKS if any(mark in cell for cell in cells)):
        rows = [[_bare(piece) for piece in _pieces(cell, mark)] for cell in cells]
        several = [row for row in rows if len(row) > 1]
        if not several or (mark == " " and not all(re.search(r"\d", piece) for row in rows for piece in row)):
            continue
        # In `Mug, blue` and `Mug, red`, no piece stands both first and later.
        both = {row[0] for row in rows if row} & {piece for row in several for piece in row[1:]}
        is_named = bool(headers.roles_of(column.name) & {"item", "name"})
        surely = settings.shape == "baskets" or (
            is_named and (mark in "\n|" or column.name.lower().endswith("s"))
        )
        if len(several) >= 0.1 * len(rows) and (both or surely):
            return mark
    return None


def _is_figure(column: SampleColumn) -> bool:
    """`1,50` and `3 March 2025` fall into pieces too."""
    return column.mostly(r"\W?-?\d+([.,]\d\d)?( ?\W)?") or column.looks_like_date


def _has_fields(cells: list[str]) -> bool:
    return all(
        len([key for key in re.findall(r"(\w[\w ]*):", cell) if headers.roles_of(key)]) > 1
        for cell in cells[:20]
    )


def _pieces(cell: str, mark: str) -> list[str]:
    return [piece.strip() for piece in cell.split(mark) if piece.strip()]


def _bare(piece: str) -> str:
    return next((found["item"] for pattern, _ in _COUNTED if (found := re.match(pattern, piece))), piece)


def _split(table: SourceTable, name: str, mark: str, columns: dict[str, SampleColumn]) -> SourceTable:
    """Columns that list as many values, such as the quantities, are split alongside."""
    sizes = [len((cell or "").split(mark)) for cell in columns[name].values]
    alongside = [
        other
        for other in table.columns
        if other != name
        and headers.roles_of(other) & {"item", "name", "quantity", "price", "total"}
        and sum(
            len((cell or "").split(mark)) == size > 1
            for cell, size in zip(columns[other].values, sizes, strict=True)
        )
        > 0.8 * sum(size > 1 for size in sizes)
    ]
    cell = pl.col(name)
    if mark == "," and all(re.match(_COUNTED[0][0], text) for text in columns[name].filled):
        cell, mark = (
            cell.str.replace_all(rf",\s*({_NUMBER}\s*[xX×*] )", "\n$1"),
            "\n",
        )  # names may hold commas

    def split(rows: pl.LazyFrame) -> pl.LazyFrame:
        places = pl.int_ranges(pl.col(name).list.len())
        beside = [pl.col(other).str.split(mark).list.gather(places, null_on_oob=True) for other in alongside]
        blank = [pl.col(other).fill_null("") for other in (name, *alongside)]
        lists = rows.with_row_index(ROW).with_columns(blank).with_columns(cell.str.split(mark))
        return (
            lists.with_columns(beside).explode(name, *alongside).with_columns(pl.col(name).str.strip_chars())
        )

    table = table.reshaped(split, inner=frozenset([name, *alongside]), roles={"item": [name]})
    table = table.noting(shape="packed cells")
    return unpack_fields(table, name) or _with_quantities(table, name)


def _with_quantities(table: SourceTable, name: str) -> SourceTable:
    pieces = SampleColumn(table.sample[name]).filled
    # `Eggs x 12` among bare names is a name; a quantity changes from order to order.
    varies = len(set(pieces)) > len({_bare(piece) for piece in pieces})
    for pattern, share in _COUNTED:
        counts = [found["quantity"] for piece in pieces if (found := re.match(pattern, piece))]
        if len(counts) >= 0.95 * len(pieces) or (len(counts) >= share * len(pieces) and varies):
            parts, quantity = pl.col(name).str.extract_groups(pattern).struct, f"{name} (quantity)"
            columns = {
                name: pl.coalesce(parts.field("item"), name),
                quantity: parts.field("quantity").fill_null("1"),
            }
            table = table.reshaped(lambda rows: rows.with_columns(**columns))  # noqa: B023
            return replace(table, roles={"item": [name], "quantity": [quantity]})
    return table


def _from_literal(table: SourceTable, name: str) -> SourceTable:
    """`['milk', 'bread']`, as pandas saves a list, or PostgreSQL's `{milk,bread}`.

    Of `[('milk', 2), ('bread', 1)]` and `{'milk': 2, 'bread': 1}`, each pair's first is the item.
    """
    unquoted = (
        pl.element().str.replace(r"""(?s)^["'](.*)["']$""", "$1").str.replace_all(r"""\\(["'\\])""", "$1")
    )
    column, cell = SampleColumn(table.sample[name]), pl.col(name)
    items = cell.str.extract_all(_QUOTED)
    if column.mostly(r"(?s)\[\s*([\[(].*)?\]"):
        pairs = cell.str.slice(1).str.extract_all(rf"[\[(]\s*(?:{_QUOTED})")
        items = pairs.list.eval(pl.element().str.slice(1).str.strip_chars())
    elif column.mostly(rf"(?s)\{{\s*((?:{_IN_QUOTES})\s*:\s*\d.*)?\}}"):
        items = cell.str.extract_all(_IN_QUOTES)
    return explode(table.reshaped(lambda rows: rows.with_columns(items.list.eval(unquoted))), name)


def _from_json(table: SourceTable, name: str, settings: ReadSettings) -> SourceTable | None:
    """A cell that holds a JSON list of lines."""
    lists = pl.when(pl.col(name).str.contains(r"^\s*\[")).then(name)
    dtype = table.sample.select(lists).to_series().str.json_decode(infer_schema_length=None).dtype
    decoded = lists.str.json_decode(as_text(dtype))
    return unnest(table.reshaped(lambda rows: rows.with_columns(decoded)), settings)
