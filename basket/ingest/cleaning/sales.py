"""The steps from lines as the source spells them to `Sales`: `parse`, `find_items`, `group`, `understand`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import count_codes
from basket.errors import unknown
from basket.ingest import headers, lexicon, side_files
from basket.ingest.cleaning.amounts import parse_figures
from basket.ingest.cleaning.first_rows import fill_from_first_rows
from basket.ingest.cleaning.grouping import group_by_customer, group_orders, number_stretches
from basket.ingest.cleaning.guests import without_guests
from basket.ingest.cleaning.items import Items, identify
from basket.ingest.cleaning.order_headers import tidy_heads
from basket.ingest.context import Context
from basket.ingest.lines import Lines
from basket.ingest.passes import Mask, rows_where


class Events(NamedTuple):
    """For each head, what kind of event it is, where it is no purchase."""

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
    """Figures become numbers, dates become times, and ids are tidied."""
    lines.figures = parse_figures(lines.figures, context)
    if context.settings.orders is not None:
        lines.heads = side_files.add_orders(lines.heads, context)
    lines.heads = tidy_heads(lines.heads, context)
    if context.clean and not lines.has_ratings:
        lines.heads = lines.heads.with_columns(without_guests(lines.heads["customer"], context))


def product_votes(lines: Lines) -> NDArray[np.int64]:
    """Each product's say in how its item is spelled and named: its lines, but for those with a price of 0.

    A stock correction has a remark, such as `found`, in place of the name.
    """
    free = rows_where((lines.figures["unit"] == 0).fill_null(False).to_numpy(), lines.figure)
    return count_codes(lines.product, lines.products.height) - count_codes(
        lines.product[free], lines.products.height
    )


def find_items(products: pl.DataFrame, lines: NDArray[np.int64], context: Context) -> Items:
    """`lines` is what `product_votes` gives."""
    column = context.report.columns.get("item")
    concepts = headers.meaning(column).concepts if column else frozenset()
    items = identify(products, lines, context.clean, are_codes=bool(concepts & {"sku", "id", "barcode"}))
    if context.settings.catalogue is None or not items.table.height:
        return items
    table, unsold = side_files.add_catalogue(items.table, context)
    return items._replace(table=table, unsold=unsold)


def group(lines: Lines, context: Context) -> None:
    """Gives each head its basket. All lines of an order must be at hand."""
    if lines.has_ratings:
        grouping = group_by_customer(lines.heads)
    else:
        may_restart = (context.clean and context.settings.order is None) or len(context.modified) > 1
        grouping = group_orders(lines.heads, _sale_heads(lines, context) if may_restart else None, context)
        if context.clean:
            grouping += number_stretches(lines.heads, grouping[0].to_numpy(), context)
    lines.heads = fill_from_first_rows(lines.heads.hstack(grouping), context)


def understand(lines: Lines, items: Items, context: Context) -> Sales:
    """All orders of a customer must be at hand."""
    newcomers, report = None, context.report
    if context.settings.customers is not None:
        lines.heads, newcomers = side_files.add_customers(lines.heads, context)
    for name in context.settings.segments:
        if f"segment:{name}" not in lines.heads.columns:
            raise unknown("column", name, [*report.unused, *report.columns.values()])
    return Sales(lines, items, _events(lines.heads, context), context, newcomers)


def _events(heads: pl.DataFrame, context: Context) -> Events:
    if "event" not in heads.columns:
        return Events(*np.zeros((3, heads.height), bool))

    words = {event: lexicon.fold(str(event)) for event in heads["event"].drop_nulls().unique()}

    def are(*keys: str) -> Mask:
        events = [event for event, word in words.items() if word in lexicon.keywords(*keys)]
        return heads["event"].is_in(events).fill_null(False).to_numpy()

    # In a log of browsing, only what is known to be a purchase is one; a till's other types are sales.
    is_log = context.decide("browsing", bool(are("views", "browsing").any()), any)
    return Events(
        are("views"), are("returns"), ~are("views", "returns", "purchases") if is_log else are("cancelled")
    )


def _sale_heads(lines: Lines, context: Context) -> Mask:
    """A return may bear its order's number days later, which is no sign of numbers that restart."""
    events = _events(lines.heads, context)
    sale = ~(events.returns | events.views | events.others)
    sale[lines.head[rows_where(lines.figures["negative"].to_numpy(), lines.figure)]] = False
    return sale
