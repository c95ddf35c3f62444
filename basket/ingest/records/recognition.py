"""Whether a table holds records although nobody said so. A table that may hold orders never does."""

import re

import polars as pl

from basket.errors import BasketError, InputError
from basket.ingest import headers
from basket.ingest.planning import Plan, plan_table
from basket.ingest.records.rows import ORDERS_ONLY, with_header
from basket.ingest.roles import NoOrdersError
from basket.ingest.sample import SampleColumn, is_flag
from basket.ingest.table import ROW, SourceTable
from basket.settings.reading import ReadSettings

_ENOUGH_ROWS = 10
_WIDEST = 500
_MOST_VALUES = 20
_LARGEST_GROUPS = 100
"""The mean rows of an order or a customer, if they are scattered. More make a value of a trait."""
_OF_A_LINE = {"item", "name", "quantity", "price", "total", "discount", "cost", "order", "customer"}


def hold_records(tables: list[SourceTable], settings: ReadSettings) -> bool:
    if settings.asks_for_records:
        return True
    if any(getattr(settings, name) is not None for name in ("shape", "order", *ORDERS_ONLY)):
        return False
    table = max(tables, key=lambda table: table.sample.height)
    are_alike = all(other.columns == table.columns for other in tables)
    if not (are_alike and _is_flat(table) and _has_traits(with_header(table, settings))):
        return False
    try:
        return not _finds_orders(plan_table(table, settings), table)
    except NoOrdersError:
        return True
    except InputError as error:
        if len(tables) > 1 or "--shape records" in str(error):
            return False
        raise InputError(f"{error} If each row is a record, give --shape records.") from None
    except (BasketError, pl.exceptions.PolarsError):  # reading it as orders says what is wrong
        return False


def _is_flat(table: SourceTable) -> bool:
    return (
        table.inner is None
        and table.sample.height >= _ENOUGH_ROWS
        and 2 < len(table.columns) <= _WIDEST
        and not any(dtype.is_nested() for dtype in table.sample.dtypes)
    )


def _has_traits(table: SourceTable) -> bool:
    """Several columns have few values or hold measurements, and none stands for products or groups rows."""
    # Columns such as V1, V2 and V3, or with no names at all, may as well be the places in a list.
    if len({re.sub(r"\d+$", "", name) for name in table.columns}) == 1 or any(
        map(_is_of_a_shop, table.columns)
    ):
        return False
    columns = [SampleColumn(table.sample[name]) for name in table.columns]
    if any(map(_groups_rows, columns)):
        return False
    plain = [c for c in columns if headers.roles_of(c.name).isdisjoint(_OF_A_LINE) and len(c.distinct) > 1]
    few = [c for c in plain if len(c.distinct) <= min(_MOST_VALUES, len(c.filled) / 2)]
    traits = [c for c in few if not all(map(is_flag, c.distinct))]
    amounts = [c for c in plain if c not in few and c.mostly(r"-?\d*[.,]?\d+(e-?\d+)?")]
    if len(few) - len(traits) > 4 * (len(traits) + len(amounts)):  # a one-hot matrix, with a few order fields
        return False
    are_worded = any(not column.is_number for column in traits) and len(few) > 1 and len(few + amounts) > 2
    return are_worded or (bool(few) and len(few) + sum(column.is_fraction for column in amounts) > 3)


def _is_of_a_shop(header: str) -> bool:
    """Whether it names a product, or an order's number."""
    concepts = headers.meaning(header).concepts
    is_product = not concepts.isdisjoint({"product", "sku", "barcode"})
    return {"order", "id"} <= concepts or (
        is_product and any(headers.fit(header, role) for role in ("item", "name"))
    )


def _groups_rows(column: SampleColumn) -> bool:
    """As the id of an order, or of a customer, does with order lines."""
    if len(column.distinct) > 0.7 * len(column.filled) or column.mostly("(?i)true|false|yes|no"):
        return False
    is_named = not headers.roles_of(column.name).isdisjoint({"order", "customer"})
    if is_named:
        return column.runs_in_order or len(column.filled) < _LARGEST_GROUPS * len(column.distinct)
    return len(column.distinct) > _MOST_VALUES and column.runs_in_order and not column.is_fraction


def _holds_lists(plan: Plan, items: SampleColumn, source: SourceTable) -> bool:
    """Whether the items, of which a row has several, are more than a few of its traits."""
    lines = plan.table.sample
    others = [SampleColumn(lines[name]) for name in plan.table.columns if name != items.name]
    traits = sum(column.recurs and not headers.roles_of(column.name) for column in others)
    if plan.table.layout.get("shape") == "matrix":
        # A count that is hardly ever 0, such as an age, is no product's.
        counts = (SampleColumn(source.sample[name]) for name in items.distinct if name in source.columns)
        traits += sum(
            len(c.distinct) > _MOST_VALUES and c.numbers.count(0) < 0.1 * len(c.filled) for c in counts
        )
        return 4 * traits < len(items.distinct)
    if plan.table.layout.get("shape") == "baskets" and 4 * traits >= len(items.distinct):
        return False
    # Cells that nearly all have as many parts are names or places, such as `Allen, Elisabeth`.
    sizes = lines[ROW].unique_counts().value_counts()["count"].to_numpy() if ROW in lines.columns else None
    return items.recurs and (sizes is None or sizes.max() < 0.9 * sizes.sum())


def _finds_orders(plan: Plan, source: SourceTable) -> bool:
    """Whether the reading as orders has more behind it than a few headers, such as Ticket and Name."""
    table, roles = plan.table, plan.roles
    items = SampleColumn(table.sample[(roles.get("item") or roles["name"])[0]])
    if table.inner is not None:
        return _holds_lists(plan, items, source)
    keys = [
        SampleColumn(table.sample[roles[role][0]]) for role in ("order", "customer", "time") if role in roles
    ]
    keys += [SampleColumn.joining(*keys)] if keys else []
    # Numbers under a header that names no product, such as Age, are items only where orders stand together.
    is_doubtful = items.is_number and not any(headers.fit(items.name, role) for role in ("item", "name"))
    grouping = (key for key in keys if len(key.distinct) > _MOST_VALUES and key.repeats)
    return items.recurs and any(key.runs_in_order or not is_doubtful for key in grouping)
