"""Why a line does not count. Reasons are given from the most basic on, as a line's first one stands."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.errors import unknown
from basket.ingest import lexicon
from basket.ingest.cleaning import ratings
from basket.ingest.cleaning.charges import KINDS, charge_kinds
from basket.ingest.cleaning.copies import older_copies
from basket.ingest.cleaning.drop_log import KEPT, Ledger
from basket.ingest.cleaning.sales import Sales
from basket.ingest.cleaning.selection import left_out_by_period, listed, meets, note_if_never_met
from basket.ingest.cleaning.values import is_keyword, where_value
from basket.ingest.lines import HOMELESS, LABEL, STRETCH, of_role
from basket.ingest.passes import Mask, rows_where
from basket.ingest.roles import find_column
from basket.ingest.table import ROW
from basket.settings.conditions import Condition

VIEWS, RETURNS, DISLIKED, COPIES = "views", "returns", "not liked", "older copies of an order"

_UNMARKED = {"", "none", "null", "nan", "nat", "na"}


class Verdict(NamedTuple):
    ledger: Ledger
    fates: NDArray[np.uint8]
    """For each line, the number of its reason, or `KEPT`."""
    first_choice: int
    """Lines of this fate or a later one were sold, though the caller may have left them out."""
    choices: Ledger
    """The caller's reasons alone."""

    def rows(self, reason: str) -> NDArray[np.intp]:
        reasons = self.ledger.reasons
        fate = reasons.index(reason) if reason in reasons else KEPT
        return np.flatnonzero(self.fates == fate if fate in self.ledger.given() else [])


def judge(sales: Sales) -> Verdict:
    ledger, choices = Ledger(sales.lines), Ledger(sales.lines)
    _drop_blanks(sales, ledger)
    if not sales.lines.has_ratings:
        if sales.context.clean:
            _drop_charges(sales, ledger)
        _drop_copies(sales, ledger)
    _drop_cancellations(sales, ledger)
    first_choice = len(ledger.reasons)
    for reason, level, mask in _unwanted(sales):
        ledger.drop(reason, **{level: mask})
        choices.drop(reason, **{level: mask})
    if sales.lines.has_ratings:
        _drop_disliked(sales, ledger)
    return Verdict(ledger, ledger.fates(), first_choice, choices)


def _drop_blanks(sales: Sales, ledger: Ledger) -> None:
    ledger.drop("with more fields than the header", figure=sales.lines.figures["overlong"])
    ledger.drop("other events", head=sales.events.others)
    ledger.drop("blank", product=sales.items.of_product < 0)
    ledger.drop(VIEWS, head=sales.events.views)
    if sales.context.clean and not sales.lines.has_ratings:
        has_code = sales.items.spread(sales.items.table["item"].cast(pl.String)) != sales.items.names
        spared = sales.items.names.is_in(sales.context.settings.keep_items)
        ledger.drop(
            "totals",
            product=is_keyword(sales.items.names, "totals") & ~has_code & ~spared,
            head=_total_rows(sales),
        )
    ledger.drop(
        "without a customer" if sales.lines.has_ratings else "without an order",
        head=sales.lines.heads[HOMELESS],
    )


def _total_rows(sales: Sales) -> Mask:
    """Under a matrix, a row of sums may look like an order named Total."""
    found = np.zeros(sales.lines.heads.height, bool)
    if LABEL in sales.lines.heads.columns:
        found[-3:] = is_keyword(sales.lines.heads[LABEL].tail(3), "totals").fill_null(False).to_numpy()
    return found


def _drop_charges(sales: Sales, ledger: Ledger) -> None:
    """By the line's own name, its item's usual name, or its type."""
    items, products = sales.items, sales.lines.products
    usual = items.table["name"].fill_null(items.table["item"].cast(pl.String))
    kinds = items.spread(charge_kinds(usual))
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
        ledger.drop(kind, product=(kinds == kind) & ~spared)
    if is_remark.any() and sales.context.decide(
        "customers", bool(sales.lines.heads["customer"].count()), any
    ):
        ledger.drop(
            "adjustments", line=_stock_counts(sales, (is_remark & ~spared).fill_null(False).to_numpy())
        )


def _stock_counts(sales: Sales, is_remark: Mask) -> Mask:
    """An order of one line, with no customer, a price of 0 and a remark for a name, corrects the stock."""
    lines, basket = sales.lines, sales.lines.basket
    rows = rows_where((lines.figures["unit"] == 0).fill_null(False).to_numpy(), lines.figure)
    rows = rows[
        is_remark[lines.product[rows]] & lines.heads["customer"].is_null().to_numpy()[lines.head[rows]]
    ]
    before, own, after = (basket[lines.head.take(rows + step, mode="clip")] for step in (-1, 0, 1))
    found = np.zeros(len(lines), bool)
    found[rows[((own != before) | (rows == 0)) & ((own != after) | (rows == len(lines) - 1))]] = True
    return found


def _drop_copies(sales: Sales, ledger: Ledger) -> None:
    heads, context = sales.lines.heads, sales.context
    may_repeat = context.clean and "order" in heads.columns and {ROW, STRETCH} & set(heads.columns)
    if len(context.modified) > 1 or may_repeat:
        ledger.drop(COPIES, line=older_copies(sales, ledger.fates() == KEPT))


def _drop_cancellations(sales: Sales, ledger: Ledger) -> None:
    heads, figures = sales.lines.heads, sales.lines.figures
    for name in of_role(heads, "voided"):
        ledger.drop("voided", head=where_value(heads[name], _is_mark))
    ledger.drop(RETURNS, head=sales.events.returns, figure=figures["negative"])
    for name in of_role(heads, "status"):
        statuses = heads[name].cast(pl.String)
        outcomes = {status: _outcome(status) for status in statuses.drop_nulls().unique()}
        for reason in sorted(set(filter(None, outcomes.values()))):
            ledger.drop(
                reason, head=statuses.is_in([s for s, outcome in outcomes.items() if outcome == reason])
            )
    for name in of_role(heads, "cancelled"):
        ledger.drop("cancelled", head=where_value(heads[name], _is_mark))
    ledger.drop("with quantity 0", figure=figures["ordered"] == 0)
    ledger.drop("refunded", figure=figures["quantity"] <= 0)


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
    """The reason, the level and the mask of each of the caller's choices."""
    heads, context, settings = sales.lines.heads, sales.context, sales.context.settings
    found = [(reason, "head", mask) for reason, mask in left_out_by_period(heads["time"], context).items()]
    for condition in map(Condition.parse, settings.where):
        level, column = _column(sales, condition.column)
        met = meets(condition, column, settings.decimal, settings.dates)
        found.append((f"outside --where {condition.text}", level, ~met))
        note_if_never_met(condition, column, met, context)
    if settings.exclude_customers:
        excluded = listed([heads["customer"]], settings.exclude_customers, "exclude-customers", context)
        found.append(("of excluded customers", "head", excluded))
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
    heads, figures, report = sales.lines.heads, sales.lines.figures, sales.context.report
    role = next((role for role, column in report.columns.items() if find_column(name, [column])), None)
    if role in ("customer", "time", "country", "store", "channel", "currency"):
        return "head", heads[role]
    if f"head:{name}" in heads.columns:
        return "head", heads[f"head:{name}"]
    if f"line:{name}" in figures.columns:
        return "figure", figures[f"line:{name}"]
    made = {c.name: ("product", sales.items.spread(c)) for c in sales.items.table if not c.dtype.is_nested()}
    made |= {c.name.removeprefix("segment:"): ("head", c) for c in heads if c.name.isprintable()}
    made |= {"quantity": ("figure", figures["quantity"]), "price": ("figure", figures["unit"])}
    if found := find_column(name, list(made)):
        return made[found]
    raise unknown("column", name, [*report.columns.values(), *report.unused, *made])


def _drop_disliked(sales: Sales, ledger: Ledger) -> None:
    lines, rating = sales.lines, sales.lines.figures["rating"]
    low, top = ratings.scale(rating.gather(lines.figure).drop_nulls(), sales.context.settings)
    ledger.drop("without a rating", figure=rating.is_null())
    ledger.drop("rated off the scale", figure=~rating.is_between(low, top) | rating.is_infinite())
    pairs = lines, sales.lines.basket, sales.items.of_product
    ledger.drop("rated again later", line=ratings.earlier(*pairs, ledger.fates() == KEPT))
    rule = ratings.liked_rule(low, top, sales.context.settings, sales.context.report)
    ledger.drop(DISLIKED, line=ratings.not_liked(*pairs, ledger.fates() == KEPT, rule))
