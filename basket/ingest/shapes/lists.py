"""One basket a row, in columns without names."""

import re
from collections import Counter
from itertools import pairwise

import polars as pl

from basket.ingest import headers
from basket.ingest.sample import SampleColumn, columns_of, is_id_and_name
from basket.ingest.shapes.nested import explode
from basket.ingest.table import SourceTable
from basket.settings.reading import ReadSettings

_MOST_LEADING_FIELDS = 4
_NUMBERED = re.compile(r"(\D{0,12})\d+")


def rows_as_lists(table: SourceTable, settings: ReadSettings) -> SourceTable | None:
    if settings.shape is None and settings.item is not None:
        return None
    named = [name for name in table.columns if name in (settings.order, settings.customer, settings.time)]
    names = _item_columns(table, named, settings)
    if not names:
        return None
    lead = [name for name in table.columns if name not in names]
    schema = table.sample.schema
    same_type = len({schema[name] for name in names} - {pl.Null()}) == 1
    numeric = all(schema[name].is_numeric() for name in names)
    cells = [pl.col(name) if same_type or numeric else pl.col(name).cast(pl.String) for name in names]
    item = "items" if "item" in lead else "item"
    items = pl.concat_list(cells).list.drop_nulls().alias(item)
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
        lists = table.reshaped(lambda rows: rows.select(*lead, items), has_header=bool(lead), from_cells=True)
    return explode(take_leading_fields(lists, settings), item)


def _item_columns(table: SourceTable, named: list[str], settings: ReadSettings) -> list[str]:
    """Under a header, those that are numbered alike, or else those that share their words."""
    names = [name for name in table.columns if name not in named]
    columns = list(columns_of(table.sample, names).values())
    if not table.has_header:
        is_list = settings.shape or holds_baskets(table, settings) or _sharing_words(columns)
        return names if is_list else []
    stems = {name: found[1] for name in names if (found := _NUMBERED.fullmatch(name))}
    stem, width = Counter(stems.values()).most_common(1)[0] if stems else ("", 0)
    if width > 1 and not headers.meaning(stem).concepts - {"product", "sku", "name", "id", "line"}:
        return [name for name in stems if stems[name] == stem]
    if sharing := _sharing_words(columns):
        return [
            c.name for c in columns if c.name in sharing or (c.fill < 0.1 and not headers.roles_of(c.name))
        ]
    return names if settings.shape == "baskets" else []


def _sharing_words(columns: list[SampleColumn]) -> list[str]:
    """The columns among which words move from row to row, as the items of a list do."""
    wordy = [column for column in columns if column.is_wordy and not column.looks_like_date]
    places = Counter(value for column in wordy for value in column.distinct)
    sharing = [c for c in wordy if sum(places[value] > 1 for value in c.distinct) > 0.3 * len(c.distinct)]
    rows = [list(filter(None, row)) for row in zip(*(column.values for column in sharing), strict=True)]
    are_twins = 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows)  # a billing and a shipping town
    return [] if are_twins else [column.name for column in sharing]


def take_leading_fields(table: SourceTable, settings: ReadSettings) -> SourceTable:
    """In `T1,2025-03-01,milk,bread`, the first fields describe the order."""
    if table.has_header or table.sample.dtypes != [pl.List(pl.String)] or settings.order == "none":
        return table
    lists = table.sample["item"].drop_nulls().head(500).to_list()
    rows = [[(cell or "").strip() for cell in row] for row in lists if any(row)]
    roles: list[str] = []
    while len(roles) < _MOST_LEADING_FIELDS and (role := _leading_role(rows, roles)):
        roles.append(role if role not in roles else f"label {len(roles) + 1}")
        rows = [row[1:] or [""] for row in rows]
    if not roles:
        return table
    item = pl.col("item").list
    fields = [item.get(n, null_on_oob=True).alias(role) for n, role in enumerate(roles)]
    table = table.reshaped(lambda lists: lists.select(*fields, item.slice(len(roles))), has_header=True)
    return table.noting(
        f"Each line is read as its {', '.join(roles)} and then its items; --order none reads all as items."
    )


def _leading_role(rows: list[list[str]], before: list[str]) -> str | None:
    """What the first field is, if it is of another kind than those that follow."""
    firsts = SampleColumn(pl.Series([row[0] for row in rows], dtype=pl.String))
    rest = SampleColumn(pl.Series([cell for row in rows for cell in row[1:] if cell], dtype=pl.String))
    if len(rows) < 3 or not rest.filled or sum(any(row[1:]) for row in rows) <= 0.9 * len(rows):
        return None
    if firsts.looks_like_date or firsts.looks_like_clock:
        return "date" if firsts.looks_like_date else "time"
    if (
        len(rows) > 5
        and len(firsts.distinct) > 1
        and all(row[0] == str(sum(map(bool, row[1:]))) for row in rows)
    ):
        return "size"
    has_digits = firsts.mostly(r".*\d.*")
    if has_digits and not firsts.repeats and _are_ids(firsts, rest):
        return "order"
    if len(rows) < 10 or not firsts.distinct.keys().isdisjoint(rest.distinct):
        return None
    is_numbered = firsts.mostly(r"\D{0,8}\d+") and rest.is_wordy
    are_names = not before and not firsts.repeats and len(rest.distinct) < 0.3 * len(rest.filled)
    return "label" if is_numbered or are_names else None


def _are_ids(firsts: SampleColumn, rest: SampleColumn) -> bool:
    """Ids count up. Among items that are numbers too, only a long unbroken count tells."""
    if firsts.is_whole and rest.is_whole:
        return len(firsts.filled) >= 10 and all(
            a is not None and b == a + 1 for a, b in pairwise(firsts.numbers)
        )
    return firsts.distinct.keys().isdisjoint(rest.distinct) and (firsts.counts_on or len(firsts.filled) > 30)


def holds_baskets(table: SourceTable, settings: ReadSettings) -> bool:
    """Whether a table without names for its columns is more likely to hold lists than order lines."""
    names = _without_index(table)
    unnamed = not table.has_header or all(map(_NUMBERED.fullmatch, names))
    if settings.item or settings.order or not unnamed or any(headers.roles_of(name) for name in names):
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
    paired = len(columns) == 2 and (is_id_and_name(*columns) or is_id_and_name(*reversed(columns)))
    return not (stamped or paired or any(_groups_lines(column, columns) for column in columns))


def _without_index(table: SourceTable) -> list[str]:
    """The columns, but for the row numbers that pandas writes under a blank header."""
    names = table.columns
    return names[1:] if table.has_header and names[:2] == ["column_1", "0"] else names


def _share_words(columns: list[SampleColumn]) -> bool:
    """In a list, an item may stand in any place; a table's columns have values of their own."""
    places = Counter(value for column in columns for value in column.distinct)
    shared = sum(count > 1 and not re.fullmatch(r"-?\d+(\.0)?", value) for value, count in places.items())
    return shared > 0.1 * len(places)


def _groups_lines(column: SampleColumn, columns: list[SampleColumn]) -> bool:
    in_runs = column.repeats and column.runs_in_order and len(column.distinct) > 1
    return in_runs and any(other.variety(column.groups) > 0.6 for other in columns)


def _ascend(columns: list[SampleColumn]) -> bool:
    """Numbered items are mostly written in order."""
    rows = zip(*(column.numbers for column in columns), strict=True)
    return all(a is None or b is None or a < b for row in rows for a, b in pairwise(row))
