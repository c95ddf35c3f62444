"""Why a line does not count. The most basic reasons come first, as a line keeps the first that fits."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.series import is_true
from basket.errors import unknown
from basket.ingest import lexicon
from basket.ingest.cleaning import ratings
from basket.ingest.cleaning.charges import KINDS, charge_kinds
from basket.ingest.cleaning.copies import older_copies
from basket.ingest.cleaning.drop_log import KEPT, DropLog
from basket.ingest.cleaning.sales import Sales
from basket.ingest.cleaning.selection import left_out_by_period, listed, meets, note_if_never_met
from basket.ingest.cleaning.values import is_keyword, where_value
from basket.ingest.lines import LABEL, NO_ORDER, RUN, of_role
from basket.ingest.passes import Mask, rows_where
from basket.ingest.roles import find_column
from basket.ingest.table import ROW
from basket.settings.conditions import Condition

VIEWS, RETURNS, DISLIKED, COPIES = "views", "returns", "not liked", "older copies of an order"

_UNMARKED = {"", "none", "null", "nan", "nat", "na"}


class Drops(NamedTuple):
    """Which lines are dropped, and why."""

    log: DropLog
    reason_codes: NDArray[np.uint8]
    """For each line, the number of its reason, or `KEPT`."""
    first_filter: int
    """The first code of the caller's filters. Lines with this code or a higher one were real sales."""
    filters: DropLog
    """The drops by the caller's filters alone."""

    def rows(self, reason: str) -> NDArray[np.intp]:
        reasons = self.log.reasons
        code = reasons.index(reason) if reason in reasons else KEPT
        return np.flatnonzero(self.reason_codes == code if code in self.log.given() else [])


def find_drops(sales: Sales) -> Drops:
    log, filters = DropLog(sales.lines), DropLog(sales.lines)
    _drop_blanks(sales, log)
    if not sales.lines.has_ratings:
        if sales.context.clean:
            _drop_charges(sales, log)
        _drop_copies(sales, log)
    _drop_cancellations(sales, log)
    first_filter = len(log.reasons)
    for reason, level, mask in _unwanted(sales):
        log.drop(reason, **{level: mask})
        filters.drop(reason, **{level: mask})
    if sales.lines.has_ratings:
        _drop_disliked(sales, log)
    return Drops(log, log.reason_codes(), first_filter, filters)


def _drop_blanks(sales: Sales, log: DropLog) -> None:
    log.drop("with more fields than the header", value_row=sales.lines.values["overlong"])
    log.drop("other events", order_header=sales.events.others)
    log.drop("blank", product=sales.items.of_product < 0)
    log.drop(VIEWS, order_header=sales.events.views)
    if sales.context.clean and not sales.lines.has_ratings:
        names = sales.items.names
        if (is_total := is_keyword(names, "totals")).any():
            has_code = sales.items.spread(sales.items.table["item"].cast(pl.String)) != names
            is_total &= ~has_code & ~names.is_in(sales.context.settings.keep_items)
        log.drop("totals", product=is_total, order_header=_total_rows(sales))
    log.drop(
        "without a customer" if sales.lines.has_ratings else "without an order",
        order_header=sales.lines.order_headers[NO_ORDER],
    )


def _total_rows(sales: Sales) -> Mask:
    """Under a matrix, a row of sums may look like an order named Total."""
    found = np.zeros(sales.lines.order_headers.height, bool)
    if LABEL in sales.lines.order_headers.columns:
        found[-3:] = is_true(is_keyword(sales.lines.order_headers[LABEL].tail(3), "totals"))
    return found


def _drop_charges(sales: Sales, log: DropLog) -> None:
    """By the line's own name, its item's usual name, or its type."""
    items, products = sales.items, sales.lines.products
    usual = items.table["name"].fill_null(items.table["item"].cast(pl.String))
    kinds = charge_kinds(usual)
    is_bare = products.columns == ["item"] and not items.table["name"].count()
    if is_bare and not kinds.count() and not sales.context.settings.keep_items:
        return
    kinds = items.spread(kinds)
    is_remark = items.names.ne_missing(items.spread(usual))
    kinds = kinds.fill_null(charge_kinds(items.names.set(~is_remark, None)))
    for name in of_role(products, "kind"):
        kinds = kinds.fill_null(charge_kinds(products[name]))
    if "name" in products.columns:  # the code SHIPPING, whatever the carrier's name
        codes = items.table["item"].cast(pl.String)
        by_code = charge_kinds(codes.set(codes.str.contains(r"\d"), None)) == "shipping"
        kinds = kinds.set(items.spread(by_code).fill_null(False), "shipping")
    spared = items.spread(_listed_items(sales, "keep_items"))
    for kind in KINDS if kinds.count() else ():
        log.drop(kind, product=(kinds == kind) & ~spared)
    if is_remark.any() and sales.context.decide(
        "customers", bool(sales.lines.order_headers["customer"].count()), any
    ):
        log.drop("adjustments", line=_stock_counts(sales, (is_remark & ~spared).fill_null(False).to_numpy()))


def _stock_counts(sales: Sales, is_remark: Mask) -> Mask:
    """An order of one line, with no customer, a price of 0 and a remark for a name, corrects the stock."""
    lines, basket = sales.lines, sales.lines.basket
    rows = rows_where((lines.values["unit"] == 0).fill_null(False).to_numpy(), lines.value_row)
    rows = rows[
        is_remark[lines.product[rows]]
        & lines.order_headers["customer"].is_null().to_numpy()[lines.order_header[rows]]
    ]
    before, own, after = (basket[lines.order_header.take(rows + step, mode="clip")] for step in (-1, 0, 1))
    found = np.zeros(len(lines), bool)
    found[rows[((own != before) | (rows == 0)) & ((own != after) | (rows == len(lines) - 1))]] = True
    return found


def _drop_copies(sales: Sales, log: DropLog) -> None:
    headers, context = sales.lines.order_headers, sales.context
    may_repeat = context.clean and "order" in headers.columns and {ROW, RUN} & set(headers.columns)
    if len(context.modified) > 1 or may_repeat:
        log.drop(COPIES, line=older_copies(sales, log.reason_codes() == KEPT))


def _drop_cancellations(sales: Sales, log: DropLog) -> None:
    headers, values = sales.lines.order_headers, sales.lines.values
    for name in of_role(headers, "voided"):
        log.drop("voided", order_header=where_value(headers[name], _is_mark))
    log.drop(RETURNS, order_header=sales.events.returns, value_row=values["negative"])
    for name in of_role(headers, "status"):
        statuses = headers[name].cast(pl.String)
        outcomes = {status: _outcome(status) for status in statuses.drop_nulls().unique()}
        for reason in sorted(set(filter(None, outcomes.values()))):
            log.drop(
                reason,
                order_header=statuses.is_in([s for s, outcome in outcomes.items() if outcome == reason]),
            )
    for name in of_role(headers, "cancelled"):
        log.drop("cancelled", order_header=where_value(headers[name], _is_mark))
    log.drop("with quantity 0", value_row=values["ordered"] == 0)
    log.drop("refunded", value_row=values["quantity"] <= 0)


def _outcome(status: str) -> str | None:
    """`Cancelled by the seller` has a telling word; `Partially refunded` hedges it."""
    words = [word for word in lexicon.words(status) if word not in lexicon.keywords("status_filler")]
    hedged = not lexicon.keywords("hedges").isdisjoint(words)
    for reason, telling in (("cancelled", "cancelling"), ("refunded", "refunding")):
        if lexicon.keywords(reason) & {lexicon.fold(status), "".join(words)}:
            return reason
        if not hedged and not lexicon.keywords(telling).isdisjoint(words):
            return reason
    return None


def _is_mark(value: str) -> bool:
    """A yes, a date or a reason; not a no, a zero, or a refund in part."""
    words = lexicon.words(value)
    denied = bool(words) and (words[0] in lexicon.keywords("no") or words[0].startswith(("not", "part")))
    return not denied and "".join(words).strip("0") not in _UNMARKED


def _unwanted(sales: Sales) -> list[tuple[str, str, pl.Series]]:
    """The reason, the level and the mask of each of the caller's filters."""
    headers, context, settings = sales.lines.order_headers, sales.context, sales.context.settings
    found = [
        (reason, "order_header", mask)
        for reason, mask in left_out_by_period(headers["time"], context).items()
    ]
    for condition in map(Condition.parse, settings.where):
        level, column = _column(sales, condition.column)
        met = meets(condition, column, settings.decimal, settings.dates)
        found.append((f"outside --where {condition.text}", level, ~met))
        note_if_never_met(condition, column, met, context)
    if settings.exclude_customers:
        excluded = listed([headers["customer"]], settings.exclude_customers, "exclude-customers", context)
        found.append(("of excluded customers", "order_header", excluded))
    if settings.exclude_items:
        found.append(
            ("of excluded items", "product", sales.items.spread(_listed_items(sales, "exclude_items")))
        )
    return found


def _listed_items(sales: Sales, setting: str) -> pl.Series:
    columns = [sales.items.table["item"], sales.items.table["name"]]
    return listed(columns, getattr(sales.context.settings, setting), setting.replace("_", "-"), sales.context)


def _column(sales: Sales, name: str) -> tuple[str, pl.Series]:
    """A column of the source, or else one that reading has made: a role, a segment, a catalogue field."""
    headers, values, report = sales.lines.order_headers, sales.lines.values, sales.context.report
    role = next((role for role, column in report.columns.items() if find_column(name, [column])), None)
    if role in ("customer", "time", "country", "store", "channel", "currency"):
        return "order_header", headers[role]
    if f"head:{name}" in headers.columns:
        return "order_header", headers[f"head:{name}"]
    if f"line:{name}" in values.columns:
        return "value_row", values[f"line:{name}"]
    made = {c.name: ("product", sales.items.spread(c)) for c in sales.items.table if not c.dtype.is_nested()}
    made |= {c.name.removeprefix("segment:"): ("order_header", c) for c in headers if c.name.isprintable()}
    made |= {"quantity": ("value_row", values["quantity"]), "price": ("value_row", values["unit"])}
    if found := find_column(name, list(made)):
        return made[found]
    raise unknown("column", name, [*report.columns.values(), *report.unused, *made])


def _drop_disliked(sales: Sales, log: DropLog) -> None:
    lines, rating = sales.lines, sales.lines.values["rating"]
    low, top = ratings.scale(rating.gather(lines.value_row).drop_nulls(), sales.context.settings)
    log.drop("without a rating", value_row=rating.is_null())
    log.drop("rated off the scale", value_row=~rating.is_between(low, top) | rating.is_infinite())
    pairs = lines, sales.lines.basket, sales.items.of_product
    log.drop("rated again later", line=ratings.earlier(*pairs, log.reason_codes() == KEPT))
    rule = ratings.liked_rule(low, top, sales.context.settings, sales.context.report)
    log.drop(DISLIKED, line=ratings.not_liked(*pairs, log.reason_codes() == KEPT, rule))
