"""The steps from lines as the source spells them to `Sales`: `parse`, `find_items`, `group`, `understand`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import count_codes
from basket.data.series import is_true
from basket.errors import unknown
from basket.ingest import lexicon, side_files
from basket.ingest.cleaning.amounts import parse_line_values
from basket.ingest.cleaning.first_rows import fill_from_first_rows
from basket.ingest.cleaning.grouping import group_by_customer, group_orders, number_runs
from basket.ingest.cleaning.guests import without_guests
from basket.ingest.cleaning.items import Items, Votes, identify
from basket.ingest.cleaning.order_headers import tidy_order_headers
from basket.ingest.context import Context
from basket.ingest.headers import meaning
from basket.ingest.lines import Lines
from basket.ingest.passes import Mask, rows_where


class Events(NamedTuple):
    """For each order header, what kind of event it is, where it is no purchase."""

    views: Mask
    returns: Mask
    others: Mask


@dataclass(frozen=True)
class Sales:
    """The lines, understood: parsed, and each with its basket and its item."""

    lines: Lines
    items: Items
    events: Events
    context: Context
    newcomers: pl.DataFrame | None = None


def parse(lines: Lines, context: Context) -> None:
    """Line values become numbers, dates become times, and ids are tidied."""
    lines.values = parse_line_values(lines.values, context)
    if context.settings.orders is not None:
        lines.order_headers = side_files.add_orders(lines.order_headers, context)
    lines.order_headers = tidy_order_headers(lines.order_headers, context)
    if context.clean and not lines.has_ratings:
        lines.order_headers = lines.order_headers.with_columns(
            without_guests(lines.order_headers["customer"], context)
        )


def product_votes(lines: Lines) -> Votes:
    """Each product's say in how its item is spelled and named: its lines, but for those with a price of 0.

    A stock correction has a remark, such as `found`, in place of the name.
    """

    def count() -> NDArray[np.int64]:
        free, products = (
            rows_where(is_true(lines.values["unit"] == 0), lines.value_row),
            lines.products.height,
        )
        return count_codes(lines.product, products) - count_codes(lines.product[free], products)

    return count


def find_items(products: pl.DataFrame, votes: Votes, context: Context) -> Items:
    column = context.report.columns.get("item")
    concepts = meaning(column).concepts if column else frozenset()
    items = identify(products, votes, context.clean, are_codes=bool(concepts & {"sku", "id", "barcode"}))
    if context.settings.catalogue is None or not items.table.height:
        return items
    table, unsold = side_files.add_catalogue(items.table, context)
    return items._replace(table=table, unsold=unsold)


def group(lines: Lines, context: Context) -> None:
    """Gives each order header its basket. All lines of an order must be at hand."""
    if lines.has_ratings:
        grouping = group_by_customer(lines.order_headers)
    else:
        may_restart = (context.clean and context.settings.order is None) or len(context.modified) > 1
        grouping = group_orders(
            lines.order_headers, _headers_of_sales(lines, context) if may_restart else None, context
        )
        if context.clean:
            grouping += number_runs(lines.order_headers, grouping[0].to_numpy(), context)
    lines.order_headers = fill_from_first_rows(lines.order_headers.hstack(grouping), context)


def understand(lines: Lines, items: Items, context: Context) -> Sales:
    """All orders of a customer must be at hand."""
    newcomers, report = None, context.report
    if context.settings.customers is not None:
        lines.order_headers, newcomers = side_files.add_customers(lines.order_headers, context)
    for name in context.settings.segments:
        if f"segment:{name}" not in lines.order_headers.columns:
            raise unknown("column", name, [*report.unused, *report.columns.values()])
    return Sales(lines, items, _events(lines.order_headers, context), context, newcomers)


def _events(headers: pl.DataFrame, context: Context) -> Events:
    if "event" not in headers.columns:
        return Events(*np.zeros((3, headers.height), bool))

    words = {event: lexicon.fold(str(event)) for event in headers["event"].drop_nulls().unique()}

    def are(*keys: str) -> Mask:
        events = [event for event, word in words.items() if word in lexicon.keywords(*keys)]
        return headers["event"].is_in(events).fill_null(False).to_numpy()

    # In a log of browsing, only what is known to be a purchase is one; a till's other types are sales.
    is_log = context.decide("browsing", bool(are("views", "browsing").any()), any)
    return Events(
        are("views"), are("returns"), ~are("views", "returns", "purchases") if is_log else are("cancelled")
    )


def _headers_of_sales(lines: Lines, context: Context) -> Mask:
    """A return may bear its order's number days later, which is no sign of numbers that restart."""
    events = _events(lines.order_headers, context)
    sale = ~(events.returns | events.views | events.others)
    sale[lines.order_header[rows_where(lines.values["negative"].to_numpy(), lines.value_row)]] = False
    return sale
