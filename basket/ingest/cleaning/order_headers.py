"""What a line says of its order: ids, the time and the customer, parsed and tidied."""

from functools import partial

import polars as pl

from basket.data.series import repeated
from basket.errors import InputError
from basket.ingest.cleaning.times import order_times
from basket.ingest.cleaning.values import as_ids, by_value, has_rounded, without_rounded
from basket.ingest.context import Context
from basket.ingest.dates import to_times
from basket.ingest.lines import of_role, role_of
from basket.ingest.sample import EXPORT_AGAIN
from basket.jit.threads import side_by_side

SEGMENT_ROLES = ("country", "store", "channel")

_ID_ROLES = ("order", "till", "currency", "segment", "head", "status", "cancelled", "voided", *SEGMENT_ROLES)
_MANY = 50_000


def tidy_order_headers(headers: pl.DataFrame, context: Context) -> pl.DataFrame:
    """`customer` and `time` are always there afterwards."""
    ids, customer, time = side_by_side(
        lambda: [as_ids(headers[name], context.clean) for name in of_role(headers, *_ID_ROLES)],
        lambda: _customers(headers, context.clean).alias("customer"),
        lambda: order_times(headers, context).alias("time"),
        in_turn=headers.height < _MANY or not of_role(headers, "customer", "time"),
    )
    for column in (column for column in ids if role_of(column.name) == "order" and context.clean):
        if (
            context.decide(f"rounded {column.name}", has_rounded(column), any)
            and context.settings.order is None
        ):
            context.refuse(
                InputError(f"A spreadsheet has rounded order numbers, as in 4.0063E+12; {EXPORT_AGAIN}.")
            )
    if context.clean and has_rounded(customer):
        customer = without_rounded(customer)
        context.note("A spreadsheet has rounded customers' ids, as in 4.0063E+12, so they count as guests.")
    updated = [to_times(headers[name]).times for name in of_role(headers, "updated")]
    spent = of_role(headers, "customer", "time", "clock")
    columns = {column.name: column for column in (*headers, *ids, *updated) if column.name not in spent}
    return pl.DataFrame([*columns.values(), time, customer])


def _customers(headers: pl.DataFrame, clean: bool) -> pl.Series:
    """Where a platform has several ids for a customer, the first that a line gives."""
    columns = [by_value(headers[name], partial(_tidied, clean)) for name in of_role(headers, "customer")]
    if len(columns) > 1:
        return pl.select(pl.coalesce(column.cast(pl.String) for column in columns)).to_series()
    return columns[0] if columns else repeated(None, pl.String, headers.height)


def _tidied(clean: bool, values: pl.Series) -> pl.Series:
    customer = as_ids(values, clean)
    if customer.dtype != pl.String or not clean:
        return customer
    if customer.str.ends_with(".0").any():
        customer = customer.str.replace(r"^(\d+)\.0$", "$1")
    email = customer.str.contains("@", literal=True)
    return customer.str.to_lowercase().zip_with(email.fill_null(False), customer) if email.any() else customer
