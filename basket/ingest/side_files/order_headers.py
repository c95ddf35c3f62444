"""The orders file and the customers file add to what a line says of its order."""

from functools import partial

import polars as pl

from basket.errors import InputError
from basket.ingest.cleaning.selection import matches
from basket.ingest.cleaning.values import as_ids
from basket.ingest.context import Context
from basket.ingest.headers import meaning
from basket.ingest.roles import find_order_roles
from basket.ingest.sample import SampleColumn
from basket.ingest.side_files.matching import match, read_frame
from basket.ingest.table import SourceTable
from basket.settings.conditions import Condition

_MOST_SEGMENT_VALUES = 300
_PERSONAL = {"personal", "name", "email", "date", "clock", "url", "image", "description"}
_OF_A_PLACE = {"country", "store", "channel", "category", "type"}
_STATUS_ROLES = ("status", "cancelled", "voided")


def add_orders(headers: pl.DataFrame, context: Context) -> pl.DataFrame:
    """The order headers with the customer, time, status, segments and `where` columns of their order."""
    settings = context.settings
    wanted = [Condition.parse(text).column for text in settings.where]
    if "order" not in headers.columns:
        raise InputError("The lines have no order id to look up in the orders file; name it with --order.")
    frame = read_frame(settings.orders)
    key, row = match(as_ids(headers["order"]), frame, ("order",), "orders file", "orders", context)
    frame = frame.drop(key)
    roles = find_order_roles(SourceTable.of("The orders file", frame.lazy()), settings)
    roles |= {f"segment:{name}": [name] for name in settings.segments if name in frame.columns}
    roles |= {f"head:{name}": [name] for name in wanted if name in frame.columns}
    roles.pop("kind", None)
    added = []
    for role, names in roles.items():
        if role in _STATUS_ROLES:  # an order's status adds to that of its lines
            added += [frame[name].gather(row).alias(f"{role}:{name}") for name in names]
        elif not context.decide(
            f"lines give {role}", role in headers.columns and headers[role].count() > 0, any
        ):
            added.append(frame[names[0]].gather(row).alias(role))
        else:
            continue
        if ":" not in role:
            context.report.columns[role] = "+".join(names)
    context.remark("orders file", headers["order"].filter(row.is_null()).drop_nulls().n_unique(), _lacking)
    return headers.with_columns(added)


def _lacking(orders: list[int]) -> str | None:
    return f"The orders file lacks {sum(orders):,} of the orders." if any(orders) else None


def add_customers(headers: pl.DataFrame, context: Context) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The order headers with their customer's segments, and the file's other customers with theirs.

    Segments are the columns with few values, and nothing personal.
    """
    settings = context.settings
    if not context.decide("customers", bool(headers["customer"].count()), any):
        context.refuse(
            InputError(
                "The orders have no customers to look up in the customers file; name them with --customer."
            )
        )
    frame = read_frame(settings.customers)
    key, row = match(headers["customer"], frame, ("customer",), "customers file", "customers", context)
    names = [c.name for c in frame if c.name != key and (c.name in settings.segments or _is_segment(c))]
    context.remark("customers file", (row.count(), headers["customer"].count()), partial(_coverage, names))
    columns = [as_ids(frame[name]) for name in names]
    ids = as_ids(frame[key]).cast(headers["customer"].dtype, strict=False).alias("customer")
    seen = pl.int_range(pl.len()).is_in(row.drop_nulls().implode()) | matches(ids, settings.exclude_customers)
    others = pl.DataFrame([ids, *(each for each in columns if each.name != "customer")]).filter(
        ~seen & bool(names)
    )
    headers = headers.with_columns(each.gather(row).alias(f"segment:{each.name}") for each in columns)
    return headers, others.drop_nulls("customer").join(headers, "customer", "anti", maintain_order="left")


def _coverage(segments: list[str], parts: list[tuple[int, int]]) -> str:
    found, orders = map(sum, zip(*parts, strict=True))
    names = ", ".join(segments) or "none"
    return f"The customers file covers {found / orders:.0%} of customers' orders; segments: {names}."


def _is_segment(values: pl.Series) -> bool:
    concepts, whole = meaning(values.name)
    is_personal = concepts & _PERSONAL and not concepts & _OF_A_PLACE  # a store's name is nobody's
    if values.dtype.is_nested() or is_personal or (whole and concepts <= {"customer", "id"}):
        return False
    column = SampleColumn(values.head(20_000))
    if not column.filled or column.mostly(r"\S+@\S+|\+?[\d /()-]{8,}"):
        return False
    most = min(_MOST_SEGMENT_VALUES, max(len(column.filled) // 2, 11 if column.repeats else 3))
    return len(column.distinct) <= most
