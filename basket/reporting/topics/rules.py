"""The tables of bundles and rules."""

import polars as pl

from basket.analysis.findings_decisions import FIRM_ORDERS
from basket.reporting.shop import Shop
from basket.reporting.table import Column, Table
from basket.reporting.wording import some

IF, THEN = Column("antecedent", "Orders with", "products"), Column("consequent", "Also had", "products")


def rule_table(shop: Shop) -> Table:
    hidden = shop.model.rules.height - shop.rules.height
    left_out = (
        f" Left out, as fewer than {shop.min_customers} customers made them: {some(hidden, 'rule')}."
        if hidden
        else ""
    )
    if shop.rules.is_empty():
        return Table("Rules", f"No rule stands out from chance in {some(shop.orders, 'order')}.{left_out}")
    note = (
        "A rule and its mirror share a row, in the likelier direction. A longer rule is listed only where "
        "it beats every shorter one."
    )
    on_sale = pl.concat_list(IF.key, THEN.key).list.eval(shop.fact("active", pl.element())).list.all()
    rows = shop.rules.with_columns(status=pl.when(~on_sale).then(pl.lit("a product stopped selling")))
    return Table.of(
        "Rules",
        note + left_out,
        rows if shop.info["customers"] else rows.drop("customers"),
        IF,
        THEN,
        Column("count", "Together", "count"),
        Column("total", "Out of", "count"),
        Column("support", "Support", "share", on_page=False),
        Column("confidence", "Confidence", "share"),
        Column("reverse_confidence", "Reverse", "share"),
        Column("lift", "Lift", "times"),
        Column("customers", "Customers", "count", on_page=False),
        Column("at_stake", "At stake", "money"),
        Column("trend", "Later"),
        Column("status", "Status", on_page=False),
    )


def bundle_table(shop: Shop, bundles: pl.DataFrame) -> Table:
    """Each set once, under the product whose orders most often hold all of it."""
    members = pl.concat_list("code", "companions")
    prices = members.list.eval(shop.fact("price", pl.element()))
    rows = (
        bundles.filter(shop.on_sale("code"))
        .with_columns(
            product=pl.concat_list("code"),
            share=pl.col("count") / pl.col("total"),
            members=members.list.eval(pl.element().sort()),
            price=pl.when(prices.list.drop_nulls().list.len() == members.list.len()).then(prices.list.sum()),
        )
        .sort("count", "share", "code", descending=[True, True, False])
        .unique("members", keep="first", maintain_order=True)
    )
    if rows.is_empty():
        return Table("Bundles", "No set of products is bought together clearly more often than by chance.")
    thin = (rows["count"] < FIRM_ORDERS).sum()
    doubt = f" In under {FIRM_ORDERS} orders, and so no more than a hint: the last {thin:,}." if thin else ""
    return Table.of(
        "Bundles",
        "For each product on sale, the one or two others that most often come with it, among those that do "
        f"so clearly more often than by chance. Each set stands once, the commonest first.{doubt}",
        rows,
        Column("product", "Product", "products"),
        Column("companions", "Comes with", "products"),
        Column("count", "Together", "count"),
        Column("total", "Out of", "count"),
        Column("share", "Share", "share"),
        Column("price", "Set price", "price"),
    )
