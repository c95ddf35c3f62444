"""One basket a row, in columns without names."""

import re
from collections import defaultdict
from itertools import pairwise

import polars as pl

from basket.ingest import headers
from basket.ingest.sample import Column, columns_of
from basket.ingest.shapes.nested import explode
from basket.ingest.table import Table
from basket.settings.reading import ReadSettings


def rows_as_lists(table: Table, settings: ReadSettings) -> Table | None:
    if settings.shape is None and (settings.item or settings.order or not _holds_baskets(table)):
        return None
    lead = [name for name in table.columns if name in (settings.order, settings.customer, settings.time)]
    names = [name for name in table.columns if name not in lead]
    same_type = len({table.sample.schema[name] for name in names} - {pl.Null()}) == 1
    numeric = all(table.sample.schema[name].is_numeric() for name in names)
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
        lists = table.as_lists().noting(*table.notes, **table.layout)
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
    unnamed = not table.has_header or all(re.fullmatch(r"\D{0,8}\d+", name) for name in table.columns)
    if not unnamed or not table.sample.height or any(headers.roles_of(name) for name in table.columns):
        return False
    columns = [column for column in columns_of(table.sample, table.columns).values() if column.filled]
    if len(columns) < 2:
        return True
    rows = list(zip(*(column.values for column in columns), strict=True))
    lengths = {sum(cell is not None for cell in row) for row in rows} - {0}
    if any(column.is_fraction or column.looks_like_date for column in columns[1:]):
        return False
    homes = defaultdict(set)
    for column in columns:
        for value in column.distinct:
            homes[value].add(column.name)
    shared = [value for value, names in homes.items() if len(names) > 1]
    if sum(not re.fullmatch(r"-?\d+(\.0)?", value) for value in shared) > 0.1 * len(homes):
        return True
    if len(lengths) > 2 or (len(lengths) == 2 and len(columns) == 2):
        return not any(
            column.repeats and column.runs_in_order and len(column.distinct) > 2 for column in columns[:1]
        )
    in_runs = any(column.repeats and column.runs_in_order and len(column.distinct) > 1 for column in columns)
    stamped = columns[-1].mostly(r"\d{9,10}") or columns[0].looks_like_date
    return not in_runs and not stamped
