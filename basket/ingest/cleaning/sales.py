"""The lines, understood: each with its basket, its item and its fate."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Report
from basket.errors import unknown
from basket.ingest import headers, knowledge, side_files
from basket.ingest.cleaning import ratings
from basket.ingest.cleaning.charges import KINDS, charge_kinds
from basket.ingest.cleaning.copies import older_copies
from basket.ingest.cleaning.figures import parse_figures
from basket.ingest.cleaning.grouping import Grouping, fill_from_first_rows, group_by_customer, group_orders
from basket.ingest.cleaning.heads import tidy_heads, without_guests
from basket.ingest.cleaning.items import Items, identify
from basket.ingest.cleaning.ledger import KEPT, Ledger, Mask
from basket.ingest.cleaning.selection import Condition, listed, outside_period
from basket.ingest.cleaning.values import says, where_value
from basket.ingest.gathering import Gathered
from basket.ingest.lines import SOURCE, of_role
from basket.ingest.pieces import count, look_up
from basket.ingest.roles import find_column
from basket.ingest.table import ROW
from basket.settings.reading import ReadSettings

VIEWS, RETURNS, DISLIKED = "views", "returns", "not liked"


class Sales:
    """Reasons are given from the most basic on, as a line's first reason is the one that counts."""

    def __init__(self, gathered: Gathered, settings: ReadSettings, report: Report) -> None:
        self.lines, self.clean = gathered.lines, gathered.clean
        self.settings, self.report = settings, report
        self.conditions = [Condition.parse(text) for text in settings.where]
        self.ledger = Ledger(self.lines)
        self.has_ratings = "rating" in self.lines.figures.columns
        self._parse_figures()
        self.items, self.unsold = self._identify_items()
        self._parse_heads()
        self.grouping = self._group()

        self._drop_blanks()
        if self.clean and not self.has_ratings:
            self._drop_charges()
        self._drop_copies(gathered.modified)
        self._drop_cancellations()
        self.first_choice = len(self.ledger.reasons)
        """Lines with this reason or a later one were sold; the caller chose to leave them out."""
        self._choices = Ledger(self.lines)
        self._drop_unwanted()
        if self.has_ratings:
            self._drop_disliked()
        self.fates = self.ledger.fates()

    def with_fate(self, reason: str) -> NDArray[np.bool_]:
        reasons = self.ledger.reasons
        return self.fates == reasons.index(reason) if reason in reasons else np.zeros(len(self.fates), bool)

    def unwanted(self) -> NDArray[np.bool_]:
        """For each line, whether the caller's choices leave it out, whatever else it is."""
        return self._choices.fates() != KEPT

    def _parse_figures(self) -> None:
        raw = self.lines.figures
        self.lines.figures = parse_figures(raw, self.settings, self.report).hstack(
            raw.select(of_role(raw, "line"))
        )

    def _identify_items(self) -> tuple[Items, pl.DataFrame | None]:
        lines = self.lines
        are_codes = bool(
            headers.meaning(self.report.columns.get("item", "")).concepts & {"sku", "id", "barcode"}
        )
        weights = count(lines.product, lines.products.height)
        items = identify(lines.products, weights, self.clean, are_codes)
        if self.settings.catalogue is None or not items.table.height:
            return items, None
        table, unsold = side_files.add_catalogue(items.table, self.settings.catalogue, self.report)
        return items._replace(table=table), unsold

    def _parse_heads(self) -> None:
        heads, settings = self.lines.heads, self.settings
        if settings.orders is not None:
            heads = side_files.add_orders(heads, settings, [c.column for c in self.conditions], self.report)
        heads = tidy_heads(heads, settings, self.clean, self.report)
        if self.clean and not self.has_ratings:
            heads = heads.with_columns(without_guests(heads, settings, self.report))
        self.lines.heads = heads
        self.events = _events(heads)

    def _group(self) -> Grouping:
        lines, settings = self.lines, self.settings
        if self.has_ratings:
            grouping = group_by_customer(lines.heads)
        else:
            is_sale = self._sale_heads() if self.clean and settings.order is None else None
            grouping = group_orders(lines.heads, is_sale, self.report)
        lines.heads = fill_from_first_rows(lines.heads, grouping.basket, grouping.baskets)
        if settings.customers is not None:
            lines.heads = side_files.add_customers(lines.heads, settings, self.report)
        for name in settings.segments:
            if f"segment:{name}" not in lines.heads.columns:
                raise unknown("column", name, [*self.report.unused, *self.report.columns.values()])
        return grouping

    def _sale_heads(self) -> NDArray[np.bool_]:
        """A return may bear its order's number days later, which is no sign of numbers that restart."""
        lines = self.lines
        sale = ~(self.events.returns | self.events.views | self.events.others)
        negative = self._negative().to_numpy()
        if negative.any():
            sale[lines.head[look_up(negative, lines.figure)]] = False
        return sale

    def _negative(self) -> pl.Series:
        figures = self.lines.figures
        negative = figures["ordered"] < 0
        return (
            (negative | (figures["money"] < 0) & (figures["quantity"] > 0)).fill_null(False)
            if self.clean
            else negative
        )

    def _drop_blanks(self) -> None:
        drop, blank = self.ledger.drop, self.items.of_product < 0
        drop("with more fields than the header", figure=self.lines.figures["overlong"])
        drop("other events", head=self.events.others)
        drop("blank", product=blank)
        drop(VIEWS, head=self.events.views)
        if self.clean:
            names = self.items.names.cast(pl.String)
            short = names.set((names.str.len_bytes() > 30).fill_null(False), None)
            totals = list(knowledge.keywords("totals"))
            drop(
                "totals",
                product=short.to_frame()
                .select(knowledge.worded(pl.first()).str.replace_all(" ", "").is_in(totals))
                .to_series(),
            )
        drop("without a customer" if self.has_ratings else "without an order", head=self.grouping.homeless)

    def _drop_charges(self) -> None:
        """By the line's own name, its item's usual name, or its type."""
        items, products = self.items, self.lines.products
        table = items.table
        usual = (
            table["name"]
            .fill_null(table["item"].cast(pl.String))
            .extend_constant(None, 1)
            .gather(items.of_product)
        )
        named = [
            items.names.cast(pl.String).fill_null(usual),
            usual,
            *(products[name] for name in of_role(products, "kind")),
        ]
        found = charge_kinds(pl.concat([column.cast(pl.String) for column in named]))
        kinds = pl.select(
            pl.coalesce(found.slice(n * products.height, products.height) for n in range(len(named)))
        ).to_series()
        spared = listed([table["item"], table["name"]], self.settings.keep_items, "keep-items", self.report)
        is_unspared = ~spared.extend_constant(False, 1).gather(items.of_product)
        for kind in KINDS if kinds.count() else ():
            self.ledger.drop(kind, product=(kinds == kind) & is_unspared)
        if self.lines.heads["customer"].count() and "name" in products.columns:
            self._drop_stock_counts((items.names.ne_missing(usual) | items.names.is_null()) & is_unspared)

    def _drop_stock_counts(self, has_remark: pl.Series) -> None:
        """An order of one line, with no customer, a price of 0 and a remark for a name, corrects the stock."""
        lines, basket = self.lines, self.grouping.basket
        free = (lines.figures["unit"] == 0).fill_null(False).to_numpy()
        if not free.any():
            return
        rows = np.flatnonzero(look_up(free, lines.figure))
        rows = rows[
            has_remark.to_numpy()[lines.product[rows]]
            & lines.heads["customer"].is_null().to_numpy()[lines.head[rows]]
        ]
        before, own, after = (basket[lines.head.take(rows + step, mode="wrap")] for step in (-1, 0, 1))
        counts = np.zeros(len(lines), bool)
        counts[rows[(own != before) & (own != after)]] = True
        self.ledger.drop("adjustments", line=counts)

    def _drop_copies(self, modified: list[float]) -> None:
        lines, heads = self.lines, self.lines.heads
        several = len(modified) > 1 or (
            ROW in heads.columns and self.clean and self.grouping.baskets < heads.height
        )
        if several and not self.has_ratings and heads.height and heads[SOURCE].count():
            returned = self._negative().to_numpy()[lines.figure] | self.events.returns[lines.head]
            counted = self.ledger.fates() == KEPT
            older = older_copies(
                lines, self.grouping.basket, self.items.of_product, returned, counted, modified
            )
            self.ledger.drop("older copies of an order", line=older)

    def _drop_cancellations(self) -> None:
        heads, figures, drop = self.lines.heads, self.lines.figures, self.ledger.drop
        for name in of_role(heads, "voided"):
            drop("voided", head=_is_marked(heads[name]))
        drop(RETURNS, head=self.events.returns, figure=self._negative())
        for name in of_role(heads, "status"):
            drop("refunded", head=says(heads[name], "refunded"))
            drop("cancelled", head=says(heads[name], "cancelled"))
        for name in of_role(heads, "cancelled"):
            drop("cancelled", head=_is_marked(heads[name]))
        drop("with quantity 0", figure=figures["ordered"] == 0)
        drop("refunded", figure=figures["quantity"] <= 0)

    def _drop_unwanted(self) -> None:
        heads, settings = self.lines.heads, self.settings

        def drop(reason: str, **masks: Mask) -> None:
            self.ledger.drop(reason, **masks)
            self._choices.drop(reason, **masks)

        for reason, outside in outside_period(heads["time"], settings, self.report).items():
            drop(reason, head=outside)
        for condition in self.conditions:
            level, column = self._column_for(condition)
            fails = ~condition.holds(column, settings).to_numpy()
            if level == "item":
                level, fails = "product", np.append(fails, False)[self.items.of_product]
            drop(f"outside --where {condition.text}", **{level: fails})
        if settings.exclude_customers:
            drop(
                "of excluded customers",
                head=listed(
                    [heads["customer"]], settings.exclude_customers, "exclude-customers", self.report
                ),
            )
        if settings.exclude_items:
            table = self.items.table
            excluded = listed(
                [table["item"], table["name"]], settings.exclude_items, "exclude-items", self.report
            )
            drop("of excluded items", product=np.append(excluded.to_numpy(), False)[self.items.of_product])

    def _column_for(self, condition: Condition) -> tuple[str, pl.Series]:
        """A column of the source, or else one that reading has made: a role, a segment, a catalogue field."""
        heads, figures, name = self.lines.heads, self.lines.figures, condition.column
        role = next(
            (role for role, column in self.report.columns.items() if find_column(name, [column])), None
        )
        if role in ("customer", "time", "country", "store", "channel", "currency"):
            return "head", heads[role]
        if f"head:{name}" in heads.columns:
            return "head", heads[f"head:{name}"]
        if f"line:{name}" in figures.columns:
            return "figure", figures[f"line:{name}"]
        made = {c.name: ("item", c) for c in self.items.table if not c.dtype.is_nested()}
        made |= {c.name.removeprefix("segment:"): ("head", c) for c in heads if c.name.isprintable()}
        made |= {"quantity": ("figure", figures["quantity"]), "price": ("figure", figures["unit"])}
        if found := find_column(name, list(made)):
            return made[found]
        raise unknown("column", name, [*self.report.columns.values(), *self.report.unused, *made])

    def _drop_disliked(self) -> None:
        lines, rating = self.lines, self.lines.figures["rating"]
        self.ledger.drop("without a rating", figure=rating.is_null())
        earlier = ratings.earlier_ratings(
            lines, self.grouping.basket, self.items.of_product, self.ledger.fates() == KEPT
        )
        self.ledger.drop("rated again later", line=earlier)
        self.ledger.drop(
            DISLIKED,
            figure=rating < ratings.lowest_liked(rating.gather(lines.figure), self.settings, self.report),
        )


@dataclass
class _Events:
    """For each head, what kind of event it is, where it is no purchase."""

    views: NDArray[np.bool_]
    returns: NDArray[np.bool_]
    others: NDArray[np.bool_]


def _events(heads: pl.DataFrame) -> _Events:
    nothing = np.zeros(heads.height, bool)
    if "event" not in heads.columns:
        return _Events(nothing, nothing, nothing)
    event = heads["event"]
    views, returns = says(event, "views").to_numpy(), says(event, "returns").to_numpy()
    # In a log of browsing, only what is known to be a purchase is one; a till's other types are sales.
    is_log = views.any() or says(event, "browsing").any()
    others = (
        ~(views | returns | says(event, "purchases").to_numpy())
        if is_log
        else says(event, "cancelled").to_numpy()
    )
    return _Events(views, returns, others)


def _is_marked(flags: pl.Series) -> pl.Series:
    """A yes, a date or a reason; not a no, a zero or a blank."""
    no = knowledge.keywords("no") | {
        "none",
        "null",
        "nan",
        "nat",
        "na",
        "notrefunded",
        "notreturned",
        "notcancelled",
    }
    return where_value(
        flags,
        lambda value: (
            knowledge.fold(value).strip("0") not in no | {""}
            and not value.lower().startswith(("partial", "no_", "not "))
        ),
    )
