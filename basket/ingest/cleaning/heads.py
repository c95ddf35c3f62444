"""What a line says of its order: ids, the time and the customer, parsed and tidied."""

import polars as pl

from basket.baskets import Report
from basket.errors import InputError
from basket.ingest import knowledge
from basket.ingest.cleaning.values import as_ids, blank_where
from basket.ingest.dates import to_clock, to_times
from basket.ingest.lines import of_role
from basket.settings.reading import ReadSettings

SEGMENT_ROLES = ("country", "store", "channel")

_NO_ID = ("0", "-1", "-", "?", "nan", "null", "none", "na", "n/a")


def tidy_heads(heads: pl.DataFrame, settings: ReadSettings, clean: bool, report: Report) -> pl.DataFrame:
    """`customer` and `time` are always there afterwards."""
    roles = ("order", "till", "currency", "segment", "head", "status", "cancelled", "voided", *SEGMENT_ROLES)
    ids = [as_ids(heads[name], clean) for role in roles for name in of_role(heads, role)]
    customer = _customers(heads, clean)
    time = _times(heads, settings, report)
    spent = [*of_role(heads, "customer"), *of_role(heads, "time"), *of_role(heads, "clock")]
    return heads.drop(spent).with_columns(*ids, customer.alias("customer"), time.alias("time"))


def without_guests(heads: pl.DataFrame, settings: ReadSettings, report: Report) -> pl.Series:
    """Guests share a placeholder id in many exports, but they are not one big customer."""
    customer = heads["customer"]
    if customer.null_count() == len(customer):
        return customer
    counts = customer.drop_nulls().value_counts(name="heads").with_columns(text=pl.first().cast(pl.String))
    text = pl.col("text")
    short = counts.filter(text.str.len_bytes() < 50, ~text.str.contains(r"[1-9@]") | (text == "-1"))
    folded = knowledge.worded(text).str.replace_all(" ", "")
    guests = short.filter(
        folded.is_in(list(knowledge.keywords("guests")))
        | text.str.to_lowercase().is_in(_NO_ID)
        | text.str.contains("^0+$")
    )
    busiest = counts.top_k(2, by="heads").sort("heads", descending=True)
    if (counts["text"] == "1").any() and (
        busiest["text"][0] != "0" or busiest["heads"][0] < 2 * busiest["heads"][-1]
    ):
        guests = guests.filter(text != "0")  # customers are numbered from 0
    first, second = busiest["heads"][0], busiest["heads"][-1]
    if counts.height >= 50 and first > 0.2 * counts["heads"].sum() and first > 20 * second:
        guests = pl.concat([guests, busiest.head(1)])
    guests = guests.filter(~text.is_in(list(settings.keep_customers))).unique("text").sort("text")
    if guests.height:
        shown = ", ".join(map(repr, guests["text"].head(3)))
        report.notes.append(
            f"The customer {shown} stands for guests; --keep-customers keeps it as one customer."
        )
    return blank_where(customer, customer.is_in(guests["customer"].implode()))


def _customers(heads: pl.DataFrame, clean: bool) -> pl.Series:
    """Where a platform has several ids for a customer, the first that a line gives."""
    columns = [as_ids(heads[name], clean) for name in of_role(heads, "customer")]
    if not columns:
        return pl.repeat(None, heads.height, dtype=pl.String, eager=True)
    customer = (
        columns[0]
        if len(columns) == 1
        else pl.select(pl.coalesce(c.cast(pl.String) for c in columns)).to_series()
    )
    if customer.dtype != pl.String or not clean:
        return customer
    if customer.str.ends_with(".0").any():
        customer = customer.str.replace(r"^(\d+)\.0$", "$1")
    email = customer.str.contains("@", literal=True)
    return customer.str.to_lowercase().zip_with(email.fill_null(False), customer) if email.any() else customer


def _times(heads: pl.DataFrame, settings: ReadSettings, report: Report) -> pl.Series:
    if "time" not in heads.columns:
        return pl.repeat(None, heads.height, dtype=pl.Datetime("us"), eager=True)
    times, order, doubt = to_times(heads["time"], settings.dates)
    if order is not None:
        report.layout["dates"] = order
    if doubt is not None:
        first, other = ("day", "mdy") if order == "dmy" else ("month", "dmy")
        report.notes.append(
            f"Day and month cannot be told apart in dates such as {doubt}; the {first} is read first, "
            f"and --dates {other} reads them the other way."
        )
    unread = as_ids(heads["time"].filter(times.is_null()).cast(pl.String)).drop_nulls()
    unread = unread.filter(unread.str.contains("[1-9]"))
    if len(unread):
        if settings.time is not None and not times.count():
            raise InputError(
                f"The column {settings.time} holds {unread[0]!r}, which is no date; name another with --time."
            )
        report.notes.append(
            f"{len(unread):,} dates such as {unread[0][:40]!r} cannot be read; their orders have no time."
        )
    if "clock" in heads.columns:
        return (times.dt.truncate("1d") + to_clock(heads["clock"])).fill_null(times)
    return times
