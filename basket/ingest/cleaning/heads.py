"""What a line says of its order: ids, the time and the customer, parsed and tidied."""

from functools import partial

import polars as pl

from basket.errors import InputError
from basket.ingest.cleaning.values import as_ids, by_value
from basket.ingest.context import Context, first_given
from basket.ingest.dates import choose_order, to_clock, to_times
from basket.ingest.lines import of_role
from basket.native.threads import side_by_side

SEGMENT_ROLES = ("country", "store", "channel")

_ID_ROLES = ("order", "till", "currency", "segment", "head", "status", "cancelled", "voided", *SEGMENT_ROLES)
_MANY = 50_000


def tidy_heads(heads: pl.DataFrame, context: Context) -> pl.DataFrame:
    """`customer` and `time` are always there afterwards."""
    ids, customer, time = side_by_side(
        lambda: [as_ids(heads[name], context.clean) for name in of_role(heads, *_ID_ROLES)],
        lambda: _customers(heads, context.clean).alias("customer"),
        lambda: _times(heads, context).alias("time"),
        in_turn=heads.height < _MANY,
    )
    updated = [to_times(heads[name]).times for name in of_role(heads, "updated")]
    spent = of_role(heads, "customer", "time", "clock")
    return heads.with_columns(*ids, *updated).drop(spent).hstack([time, customer])


def _customers(heads: pl.DataFrame, clean: bool) -> pl.Series:
    """Where a platform has several ids for a customer, the first that a line gives."""
    columns = [by_value(heads[name], partial(_tidied, clean)) for name in of_role(heads, "customer")]
    if len(columns) > 1:
        return pl.select(pl.coalesce(column.cast(pl.String) for column in columns)).to_series()
    return columns[0] if columns else pl.Series(dtype=pl.String).clear(heads.height)


def _tidied(clean: bool, values: pl.Series) -> pl.Series:
    customer = as_ids(values, clean)
    if customer.dtype != pl.String or not clean:
        return customer
    if customer.str.ends_with(".0").any():
        customer = customer.str.replace(r"^(\d+)\.0$", "$1")
    email = customer.str.contains("@", literal=True)
    return customer.str.to_lowercase().zip_with(email.fill_null(False), customer) if email.any() else customer


def _times(heads: pl.DataFrame, context: Context) -> pl.Series:
    if "time" not in heads.columns:
        return pl.Series(dtype=pl.Datetime("us")).clear(heads.height)
    times = _dates(heads["time"], context)
    text = as_ids(heads["time"].filter(times.is_null()).cast(pl.String)).drop_nulls()
    unread = text.filter(text.str.contains("[1-9]"))
    evidence = len(unread), next(iter(unread), None), times.count()
    context.remark("unread dates", evidence, partial(_unread_dates, context.settings.time))
    if "clock" in heads.columns:
        return (times.dt.truncate("1d") + to_clock(heads["clock"])).fill_null(times)
    return times


def _dates(values: pl.Series, context: Context) -> pl.Series:
    found = to_times(values, context.settings.dates)
    order, doubt = found.order, found.doubt
    if found.readings is not None:
        order, doubt = context.decide("day and month", found.readings, choose_order)
    if order is not None:
        context.report.layout["dates"] = order
    if doubt is not None:
        first, other = ("day", "mdy") if order == "dmy" else ("month", "dmy")
        context.note(
            f"Day and month cannot be told apart in dates such as {doubt}; the {first} is read first, "
            f"and --dates {other} reads them the other way."
        )
    return found.times if order == found.order else to_times(values, order).times


def _unread_dates(named: str | None, parts: list[tuple[int, str | None, int]]) -> str | None:
    unread, examples, read = zip(*parts, strict=True)
    if (example := first_given(examples)) is None:
        return None
    if named is not None and not sum(read):
        raise InputError(f"The column {named} holds {example!r}, which is no date; name another with --time.")
    return f"{sum(unread):,} dates such as {example[:40]!r} cannot be read; their orders have no time."
