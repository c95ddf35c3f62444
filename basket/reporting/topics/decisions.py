"""The tables of offers, promotions, delisting, and what segments buy."""

from dataclasses import replace

import polars as pl

from basket.analysis.findings_decisions import DISCOUNT, FIRM_CUSTOMERS, FIRM_ORDERS
from basket.reporting.shop import REBUILD, Shop, printable
from basket.reporting.table import Column, Table
from basket.reporting.wording import percent

HAS_REPLACEMENT = pl.col("to_replacement") >= 0.25
"""Sales that would scatter over many rivals may only show that the type is drawn too widely."""

_PRODUCT, _OTHER = pl.concat_list("code"), pl.concat_list("other")


def offer_table(shop: Shop) -> Table:
    if (rows := shop.finding("offers")) is None:
        return _unanswered(shop, "offers", "Offers")
    rows = rows.filter(shop.on_sale("code", "other"), shop.differ("code", "other"))
    table = Table.of(
        "Offers",
        f"{percent(DISCOUNT)} off one of each, for two products of different types. The discount also goes "
        "to those who buy both anyway; break-even is the share of the first product's other orders that "
        "must take the offer to earn that back. The gain is at an uptake that these orders make plausible: "
        f"an assumption to test. {_basis(shop, rows)}",
        rows.with_columns(product=_PRODUCT, companion=_OTHER),
        Column("product", "To buyers of", "products"),
        Column("companion", "Offer", "products"),
        Column("price", "Price of both", "price"),
        Column("count", "Together", "count"),
        Column("orders", "Out of", "count"),
        Column("given_away", "Given away", "money"),
        Column("break_even", "Break-even", "share"),
        Column("plausible_uptake", "Uptake", "share"),
        Column("plausible_gain", "Gain", "money"),
    )
    why = (
        f"No offer at {percent(DISCOUNT)} off is likely to pay, among the products of different types that "
        f"share at least {FIRM_ORDERS} orders."
    )
    return _scoped(shop, "offers", table, why, "basket offers")


def promotion_table(shop: Shop) -> Table:
    if (rows := shop.finding("promotions")) is None:
        return _unanswered(shop, "promotions", "Promotions")
    is_own = pl.col("effect") == "own"
    rows = rows.sort(-pl.col("net_gain").abs(), nulls_last=True, maintain_order=True)
    table = Table.of(
        "Promotions",
        "What price cuts clearly did to the share of orders with the product itself, and with others. The "
        "range holds the true change 95 times in 100. The net gain sums a promotion's rows, after the price "
        f"cut; the largest gains and losses come first. {_basis(shop, rows)}",
        rows.with_columns(
            pl.when(is_own).then("net_gain"), product=_PRODUCT, affected=pl.when(~is_own).then(_OTHER)
        ),
        Column("product", "Promoted", "products"),
        Column("affected", "Side effect on", "products"),
        Column("weeks", "Weeks", "count"),
        Column("uplift", "Change", "change"),
        Column("uplift_low", "At least", "change"),
        Column("uplift_high", "At most", "change"),
        Column("gain", "Gain", "money"),
        Column("net_gain", "Net gain", "money"),
    )
    why = "No price cut changed sales by more than they vary from week to week."
    return _scoped(shop, "promotions", table, why, "basket promotions")


def delisting_table(shop: Shop) -> Table:
    """A product is passed over if it replaces one above it, or its own replacement is there."""
    if (rows := shop.finding("delisting")) is None:
        return _unanswered(shop, "delisting", "Delisting")
    rows = rows.filter(shop.on_sale("code", "other"), ~pl.col("code").is_in(list(shop.seasons)))
    rows = rows.sort(~HAS_REPLACEMENT, maintain_order=True)
    going, staying = set(), set()
    for code, replacement in rows.select("code", "other").iter_rows():
        if code not in staying and replacement not in going:
            going.add(code)
            staying.add(replacement)
    table = Table.of(
        "Delisting",
        "Products whose own buyers mostly take others of the type too: first the least at risk of those "
        "with a clear replacement. New and seasonal ones are left out. Switching scores how readily buyers "
        "take rivals today. If that share of sales moved, the rest would be at risk, with a part of the "
        "baskets of loyal buyers. That is a rule of thumb for dropping one product alone, and no forecast. "
        + _basis(shop, rows),
        rows.filter(pl.col("code").is_in(going)).with_columns(product=_PRODUCT, replacement=_OTHER),
        Column("product", "Product", "products"),
        Column("replacement", "Best replacement", "products"),
        Column("orders", "Orders", "count"),
        Column("earned", "Earned", "money"),
        Column("basket_earned", "Rest of its baskets", "money", on_page=False),
        Column("repeat_buyers", "Buyers judged", "count"),
        Column("loyal_buyers", "Loyal", "count"),
        Column("transferable", "Switching", "share"),
        Column("to_replacement", "To that one", "share"),
        Column("at_risk", "At risk", "price"),
    )
    why = (
        f"No product is a candidate to drop, which takes {FIRM_ORDERS} orders, and {FIRM_CUSTOMERS} repeat "
        "buyers who mostly take its rivals too."
    )
    return _scoped(shop, "delisting", table, why, "basket delisting")


def segment_item_table(shop: Shop) -> Table:
    if (rows := shop.finding("segment_items")) is None:
        return _unanswered(shop, "segment_items", "What segments buy")
    is_item = pl.col("level") == "item"
    rows = rows.filter(~is_item | shop.on_sale("code"))
    table = Table.of(
        "What segments buy",
        "What a segment clearly buys more of than the others do, beyond what larger baskets or a few "
        "regulars would explain.",
        rows.with_columns(
            pl.when(pl.col("index").is_finite()).then("index"),
            where=printable(rows["segment"].str.replace_all("_", " ") + ": " + rows["value"]),
            product=pl.when(is_item).then(_PRODUCT),
            category=pl.when(~is_item).then(shop.fact("category", "code")),
        ),
        Column("where", "Segment"),
        Column("product", "Product", "products"),
        Column("category", "Category"),
        Column("count", "Orders", "count"),
        Column("support", "Here", "share"),
        Column("support_elsewhere", "Elsewhere", "share"),
        Column("index", "As often", "times"),
    )
    why = "No segment clearly buys more of anything than the others do."
    return _scoped(shop, "segment_items", table, why, "basket segment-items")


def _scope(shop: Shop, question: str) -> str:
    scopes = shop.finding("scopes")
    return REBUILD if scopes is None else scopes.filter(question=question)["scope"].item()


def _unanswered(shop: Shop, question: str, title: str) -> Table:
    return Table(title, _scope(shop, question))


def _scoped(shop: Shop, question: str, table: Table, why_empty: str, command: str) -> Table:
    scope = _scope(shop, question)
    rest = f" {scope} The command “{command}” covers all." if scope else ""
    return replace(table, note=(table.note.strip() if table else why_empty) + rest)


def _basis(shop: Shop, rows: pl.DataFrame) -> str:
    basis = rows["basis"].first()
    if basis is None:
        return "The orders have no prices, so no money is shown."
    money = "margin" if basis == "margin" else "revenue (costs are not known)"
    unit = "" if shop.currency else ", in the currency of the orders"
    return f"Money is {money} over the whole period{unit}."
