"""The lines, understood: parsed, and each with its basket and its item."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from basket.baskets import Report
from basket.errors import unknown
from basket.ingest import headers, side_files
from basket.ingest.cleaning.figures import parse_figures
from basket.ingest.cleaning.grouping import Grouping, fill_from_first_rows, group_by_customer, group_orders
from basket.ingest.cleaning.heads import tidy_heads
from basket.ingest.cleaning.items import Items, identify
from basket.ingest.cleaning.selection import Condition
from basket.ingest.cleaning.values import says
from basket.ingest.lines import Lines
from basket.ingest.pieces import Mask, count, rows_where
from basket.native.threads import side_by_side
from basket.settings.reading import ReadSettings


class Events(NamedTuple):
    """For each head, what kind of event it is, where it is no purchase."""

    views: Mask
    returns: Mask
    others: Mask


@dataclass(frozen=True)
class Sales:
    lines: Lines
    items: Items
    unsold: pl.DataFrame | None
    """The catalogue file's products that no line names."""
    grouping: Grouping
    events: Events
    clean: bool
    settings: ReadSettings
    report: Report
    newcomers: pl.DataFrame | None = None

    @property
    def has_ratings(self) -> bool:
        return "rating" in self.lines.figures.columns


def understand(lines: Lines, clean: bool, settings: ReadSettings, report: Report) -> Sales:
    lines = replace(lines, figures=parse_figures(lines.figures, clean, settings, report))
    has_ratings = "rating" in lines.figures.columns
    heads = lines.heads
    if settings.orders is not None:
        wanted = [Condition.parse(text).column for text in settings.where]
        heads = side_files.add_orders(heads, settings, wanted, report)
    heads, items = side_by_side(
        lambda: tidy_heads(heads, settings, clean, clean and not has_ratings, report),
        lambda: _items(lines, clean, report),
    )
    unsold = None
    if settings.catalogue is not None and items.table.height:
        table, unsold = side_files.add_catalogue(items.table, settings.catalogue, report)
        items = items._replace(table=table)

    events = _events(heads)
    if has_ratings:
        grouping = group_by_customer(heads)
    else:
        may_restart = clean and settings.order is None
        grouping = group_orders(heads, _sale_heads(lines, events) if may_restart else None, report)
    heads = fill_from_first_rows(heads, grouping)
    newcomers = None
    if settings.customers is not None:
        heads, newcomers = side_files.add_customers(heads, settings, report)
    for name in settings.segments:
        if f"segment:{name}" not in heads.columns:
            raise unknown("column", name, [*report.unused, *report.columns.values()])
    return Sales(
        replace(lines, heads=heads), items, unsold, grouping, events, clean, settings, report, newcomers
    )


def _items(lines: Lines, clean: bool, report: Report) -> Items:
    concepts = headers.meaning(report.columns.get("item", "")).concepts
    weights = count(lines.product, lines.products.height)
    return identify(lines.products, weights, clean, are_codes=bool(concepts & {"sku", "id", "barcode"}))


def _events(heads: pl.DataFrame) -> Events:
    if "event" not in heads.columns:
        return Events(*np.zeros((3, heads.height), bool))

    def are(*keys: str) -> Mask:
        return says(heads["event"], *keys).to_numpy()

    # In a log of browsing, only what is known to be a purchase is one; a till's other types are sales.
    others = ~are("views", "returns", "purchases") if are("views", "browsing").any() else are("cancelled")
    return Events(are("views"), are("returns"), others)


def _sale_heads(lines: Lines, events: Events) -> Mask:
    """A return may bear its order's number days later, which is no sign of numbers that restart."""
    sale = ~(events.returns | events.views | events.others)
    sale[lines.head[rows_where(lines.figures["negative"].to_numpy(), lines.figure)]] = False
    return sale
