"""Guests share a placeholder id in many exports, but they are not one big customer."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from basket.ingest.cleaning.values import blank_where, is_keyword
from basket.ingest.context import Context

_NO_ID = r"(?i)^(0+|-1|[-?]|nan|null|none|n/?a)$"
_SAMPLED_ORDERS = 20_000
_ENOUGH_CUSTOMERS = 50


class _GuestEvidence(NamedTuple):
    orders: int
    busiest: Counter[str]
    """Their orders, as a sample shows them. The customer 1 is among them, if it is in the sample."""
    placeholders: set[str]


def without_guests(customer: pl.Series, context: Context) -> pl.Series:
    guests = context.decide("guests", _survey(customer.drop_nulls()), _guests)
    found = sorted(guests - set(context.settings.keep_customers))
    if not found:
        return customer
    context.note(
        f"The customer {', '.join(map(repr, found[:3]))} stands for guests; --keep-customers keeps it as one."
    )
    ids = pl.Series(found).cast(customer.dtype, strict=False)
    return blank_where(customer, customer.is_in(ids.implode()))


def _survey(known: pl.Series) -> _GuestEvidence:
    if not len(known):
        return _GuestEvidence(0, Counter(), set())
    step = len(known) // _SAMPLED_ORDERS + 1
    counts = Counter(known.gather_every(step).cast(pl.String).to_list())
    busiest = {
        name: count * step for name, count in [*counts.most_common(_ENOUGH_CUSTOMERS), ("1", counts["1"])]
    }
    if known.dtype.is_numeric():
        suspects = known.filter(known <= 0).unique().cast(pl.String)
    else:
        text = known.cast(pl.String)
        suspects = text.filter(~text.str.contains("[1-9@]") | (text == "-1")).unique()
    if len(suspects):
        suspects = suspects.filter(is_keyword(suspects, "guests") | suspects.str.contains(_NO_ID))
    return _GuestEvidence(len(known), +Counter(busiest), set(suspects))


def _guests(parts: list[_GuestEvidence]) -> set[str]:
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.busiest)
    (busiest, most), (_, second) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    guests = {name for part in parts for name in part.placeholders}
    if "1" in counts and (busiest != "0" or most < 2 * second):
        guests.discard("0")  # customers are numbered from 0
    orders = sum(part.orders for part in parts)
    if len(counts) >= _ENOUGH_CUSTOMERS and most > 0.2 * orders and most > 20 * second:
        guests.add(busiest)  # a till's account for walk-in sales
    return guests
