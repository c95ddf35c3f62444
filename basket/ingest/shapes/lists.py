"""One basket a row, in columns without names."""

import re
from collections import Counter
from itertools import pairwise

import polars as pl

from basket.ingest import headers
from basket.ingest.sample import Column, columns_of, is_id_and_name
from basket.ingest.shapes.nested import explode
from basket.ingest.table import Table
from basket.settings.reading import ReadSettings


def rows_as_lists(table: Table, settings: ReadSettings) -> Table | None:
    if settings.shape is None and (settings.item or settings.order or not _holds_baskets(table)):
        return None
    lead = [name for name in table.columns if name in (settings.order, settings.customer, settings.time)]
    names = [name for name in _without_index(table) if name not in lead]
    schema = table.sample.schema
    same_type = len({schema[name] for name in names} - {pl.Null()}) == 1
    numeric = all(schema[name].is_numeric() for name in names)
    cells = [pl.col(name) if same_type or numeric else pl.col(name).cast(pl.String) for name in names]
    items = pl.concat_list(cells).list.drop_nulls().alias("item")
    if settings.shape is None and all(
        column.fill > 0.9 for column in columns_of(table.sample, names).values()
    ):
        table = table.noting(
            f"Every row has {len(names)} values and no order column shows, so each row is read as a basket; "
            "--shape lines reads order lines."
        )
    if table.as_lists is not None and not lead:
        lists = table.read_as(table.as_lists()).noting(*table.notes, **table.layout)
    else:
        lists = table.reshaped(lambda rows: rows.select(*lead, items), has_header=bool(lead))
    return explode(take_leading_id(lists, settings), "item")


def take_leading_id(table: Table, settings: ReadSettings) -> Table:
    """In `T1,milk,bread`, the first field names the order."""
    if table.has_header or table.sample.dtypes != [pl.List(pl.String)] or settings.order == "none":
        return table
    rows = [
        [cell.strip() for cell in row if cell]
        for row in table.sample["item"].drop_nulls().head(500).to_list()
    ]
    rows = [row for row in rows if any(row)]
    firsts = Column(pl.Series([row[0] for row in rows], dtype=pl.String))
    rest = Column(pl.Series([cell for row in rows for cell in row[1:]], dtype=pl.String))
    if len(rows) < 3 or not rest.filled or not firsts.mostly(r".*\d.*"):
        return table
    if firsts.looks_like_date:
        role = "date"
    elif (
        not firsts.repeats and sum(len(row) > 1 for row in rows) > 0.9 * len(rows) and _are_ids(firsts, rest)
    ):
        role = "order"
    else:
        return table
    item = pl.col("item").list
    table = table.reshaped(
        lambda lists: lists.select(item.first().alias(role), item.slice(1)), has_header=True
    )
    return table.noting(
        f"The first field of each line is read as its {role}; --order none reads it as an item."
    )


def _are_ids(firsts: Column, rest: Column) -> bool:
    """Ids count up. Among items that are numbers too, only a long unbroken count tells."""
    numbers = [int(re.sub(r"\D", "", value)[-18:] or 0) for value in firsts.filled]
    if firsts.is_whole and rest.is_whole:
        return len(numbers) >= 10 and all(b == a + 1 for a, b in pairwise(numbers))
    return not firsts.distinct.keys() & rest.distinct.keys() and (
        numbers == sorted(numbers) or len(numbers) > 30
    )


def _holds_baskets(table: Table) -> bool:
    names = _without_index(table)
    unnamed = not table.has_header or all(re.fullmatch(r"\D{0,8}\d+", name) for name in names)
    if not unnamed or any(headers.roles_of(name) for name in names):
        return False
    columns = [column for column in columns_of(table.sample, names).values() if column.filled]
    if len(columns) < 2:
        return True
    if any(column.is_fraction or column.looks_like_date for column in columns[1:]):
        return False
    if _share_words(columns):
        return True
    rows = list(zip(*(column.values for column in columns), strict=True))
    lengths = {len(row) - row.count(None) for row in rows} - {0}
    if len(lengths) > 2 or (len(lengths) == 2 and len(columns) == 2):
        return not (len(columns[0].distinct) > 2 and _groups_lines(columns[0], columns))
    if len(columns) > 2 and all(column.is_whole for column in columns) and _ascend(columns):
        return True
    stamped = columns[-1].mostly(r"\d{9,10}") or columns[0].looks_like_date
    paired = len(columns) == 2 and is_id_and_name(*columns)
    return not (stamped or paired or any(_groups_lines(column, columns) for column in columns))


def _without_index(table: Table) -> list[str]:
    """The columns, but for the row numbers that pandas writes under a blank header."""
    names = table.columns
    return names[1:] if table.has_header and names[:2] == ["column_1", "0"] else names


def _share_words(columns: list[Column]) -> bool:
    """In a list, an item may stand in any place; a table's columns have values of their own."""
    places = Counter(value for column in columns for value in column.distinct)
    shared = sum(count > 1 and not re.fullmatch(r"-?\d+(\.0)?", value) for value, count in places.items())
    return shared > 0.1 * len(places)


def _groups_lines(column: Column, columns: list[Column]) -> bool:
    in_runs = column.repeats and column.runs_in_order and len(column.distinct) > 1
    return in_runs and any(other.variety(column.groups) > 0.6 for other in columns)


def _ascend(columns: list[Column]) -> bool:
    """Numbered items are mostly written in order."""
    rows = zip(*(column.numbers for column in columns), strict=True)
    return all(a is None or b is None or a < b for row in rows for a, b in pairwise(row))
