"""What a line says of its order: ids, the time and the customer, parsed and tidied."""

from collections import Counter

import polars as pl

from basket.baskets import Report
from basket.errors import InputError
from basket.ingest.cleaning.values import as_ids, blank_where, is_keyword
from basket.ingest.dates import to_clock, to_times
from basket.ingest.lines import of_role
from basket.native.threads import side_by_side
from basket.settings.reading import ReadSettings

SEGMENT_ROLES = ("country", "store", "channel")

_NO_ID = r"(?i)^(0+|-1|[-?]|nan|null|none|n/?a)$"
_SAMPLED_ORDERS = 20_000


def tidy_heads(
    heads: pl.DataFrame, settings: ReadSettings, clean: bool, has_guests: bool, report: Report
) -> pl.DataFrame:
    """`customer` and `time` are always there afterwards."""
    roles = ("order", "till", "currency", "segment", "head", "status", "cancelled", "voided", *SEGMENT_ROLES)

    def ids() -> list[pl.Series]:
        found = [as_ids(heads[name], clean) for role in roles for name in of_role(heads, role)]
        return [*found, _times(heads, settings, report).alias("time")]

    def customers() -> list[pl.Series]:
        customer = _customers(heads, clean).alias("customer")
        return [_without_guests(customer, settings, notes) if has_guests else customer]

    notes: list[str] = []
    columns = side_by_side(ids, customers)
    report.notes += notes
    spent = [name for role in ("customer", "time", "clock") for name in of_role(heads, role)]
    return heads.drop(spent).with_columns(*columns[0], *columns[1])


def _without_guests(customer: pl.Series, settings: ReadSettings, notes: list[str]) -> pl.Series:
    """Guests share a placeholder id in many exports, but they are not one big customer."""
    known = customer.drop_nulls()
    some = known.gather_every(len(known) // _SAMPLED_ORDERS + 1).cast(pl.String)
    counts = Counter(some.to_list())
    (busiest, most), (_, second) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    if known.dtype.is_numeric():
        suspects = known.filter(known <= 0).unique().cast(pl.String)
    else:
        text = known.cast(pl.String)
        suspects = text.filter(~text.str.contains("[1-9@]") | (text == "-1")).unique()
    guests = set(suspects.filter(is_keyword(suspects, "guests") | suspects.str.contains(_NO_ID)))
    if "1" in counts and (busiest != "0" or most < 2 * second):
        guests.discard("0")  # customers are numbered from 0
    if len(counts) >= 50 and most > 0.2 * len(some) and most > 20 * second:
        guests.add(busiest)  # a till's account for walk-in sales
    found = sorted(guests - set(settings.keep_customers))
    if not found:
        return customer
    notes.append(
        f"The customer {', '.join(map(repr, found[:3]))} stands for guests; --keep-customers keeps it as one."
    )
    return blank_where(customer, customer.is_in(pl.Series(found).cast(customer.dtype).implode()))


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
