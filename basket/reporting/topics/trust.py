"""How far to trust the rest: what was read and chosen, basket sizes, and the held-out comparison."""

import numpy as np
import polars as pl

from basket.errors import SettingError
from basket.reporting.shop import REBUILD, Shop
from basket.reporting.table import Column, Table
from basket.reporting.wording import percent, some

GLOSSARY = {
    "Rule": "Orders with these products also had that one, more often than chance would explain.",
    "Support": "The share of all orders that hold both sides of a rule.",
    "Confidence": "Of the orders with a rule's left side, the share that also had its right side. "
    "Reverse is the same the other way round.",
    "Lift": "Confidence divided by the usual rate, the share of all orders with the right side. "
    "1 is no link. Large orders raise it.",
    "At stake": "The orders that had the left side but not the right, times what an order with the right "
    "side spends on it on average. Stakes overlap, so do not add them up.",
    "Held, rose, fell": "Whether confidence in the later half of the orders differs from that in the earlier "
    "half by more than chance. Unclear is a large change that could be chance. New and gone mean that a "
    "side sold three times as often in one half, or that the right side was launched or dropped.",
    "Mission": "A group of products that are bought with each other more than with the rest. Its anchor "
    "shares most orders with the other members, and its bridge has the closest link to another mission.",
    "Affinity": "The orders that hold two categories, divided by the number to expect from how much each "
    "mixes with all others. Unlike lift, it does not grow with the size of orders.",
    "Commonality": "The score behind “Popular with its buyers”: shared buyers, relative to the buyers of "
    "both products.",
    "Significant terms": "The score behind “Special to its buyers” (JLH): far more common among a product's "
    "buyers than among all.",
    "False-discovery rate": "The largest share of the rules that is expected to be there by luck.",
    "Blend": "The method behind cart suggestions: several signals, weighted for this shop.",
    "Hit rate": "One product is hidden from an order that the method has not seen. The hit rate is how often "
    "the method's suggestions include it.",
}

_METHODS = {
    "blend+history": "Blend, with the customer's history",
    "blend": "Blend, from the cart alone",
    "commonality": "Commonality",
    "jlh": "Significant terms",
    "terms": "Plain co-occurrence",
    "rules": "Rules",
    "best_sellers": "Best sellers",
}


def reading_table(shop: Shop) -> Table:
    reading = shop.reading
    dropped = [(f"Dropped: {reason}", lines) for reason, lines in reading["dropped"].items()]
    lines = [("Read", reading["lines_read"]), *dropped, ("Kept", reading["lines_kept"])]
    rows = pl.DataFrame(lines, ["what", "lines"], orient="row")
    if not reading["lines_read"]:
        return Table("Lines read", "The orders were handed over as finished baskets.")
    columns = ", ".join(f"{role} = {column}" for role, column in reading["columns"].items())
    return Table.of(
        "Lines read",
        f"Columns: {columns}." if columns else "",
        rows.with_columns(share=pl.col("lines") / reading["lines_read"]),
        Column("what", "Lines"),
        Column("lines", "Number", "count"),
        Column("share", "Share", "share"),
    )


def choice_table(shop: Shop) -> Table:
    return Table.of(
        "Choices",
        "",
        pl.DataFrame({"choice": [*shop.reading["notes"], *shop.info["choices"]]}),
        Column("choice", "What was chosen, and why"),
    )


def size_table(shop: Shop) -> Table:
    sizes = shop.finding("sizes")
    if sizes is None:
        return Table("Basket sizes", REBUILD)
    size, orders = sizes["size"].to_numpy(), sizes["orders"].to_numpy()
    median = size[np.searchsorted(orders.cumsum(), shop.orders / 2)]
    singles = orders[size == 1].sum() / shop.orders
    return Table.of(
        "Basket sizes",
        f"Half of the orders hold at most {some(int(median), 'product')}, and the largest {size.max():,}. "
        f"Orders of just one, which say nothing of pairs, make {percent(singles)}.",
        sizes.with_columns(share=pl.col("orders") / shop.orders),
        Column("size", "Products in the order", "count"),
        Column("orders", "Orders", "count"),
        Column("share", "Share", "share"),
    )


def method_table(shop: Shop, evaluation: pl.DataFrame | None) -> Table:
    """Cart completion, from a full evaluation if there is one, or else as the build measured it."""
    if evaluation is not None:
        rates, carts = _evaluated(evaluation)
    elif expected := shop.info["expected"]:
        known = {} if expected["customers"] is None else {"blend+history": expected["customers"]}
        rates = known | {"blend": expected["guests"], "best_sellers": expected["best_sellers"]}
        rates |= expected.get("methods", {})
        carts = expected["carts"]
    else:
        return Table("Methods", "The methods were not compared: that takes tuning, and a few hundred orders.")
    rows = pl.DataFrame({"key": list(rates), "hit_rate": list(rates.values())}).drop_nulls()
    rate = pl.col("hit_rate")
    return Table.of(
        "Methods",
        f"How often a method's suggestions held a product that was hidden from one of {carts:,} held-out "
        "orders. Whiskers span what chance alone could shift (95%).",
        rows.sort(rate, descending=True, maintain_order=True).with_columns(
            method=pl.col("key").replace(_METHODS), margin=1.96 * (rate * (1 - rate) / carts).sqrt()
        ),
        Column("method", "Method"),
        Column("hit_rate", "Hit rate", "share"),
        Column("margin", "Give or take", "share"),
    )


def glossary_table() -> Table:
    rows = pl.DataFrame({"term": list(GLOSSARY), "meaning": list(GLOSSARY.values())})
    return Table.of("Glossary", "", rows, Column("term", "Term"), Column("meaning", "Meaning"))


def _evaluated(evaluation: pl.DataFrame) -> tuple[dict[str, float], int]:
    if not {"task", "method", "recall", "cases"} <= {*getattr(evaluation, "columns", ())}:
        raise SettingError(
            "The evaluation is not a table from `basket evaluate`; give the one that it wrote."
        )
    carts = evaluation.filter(pl.col("task") == "cart")
    if carts.is_empty():
        raise SettingError("The evaluation has no rows of the task 'cart'; leave it out.")
    return dict(carts.select("method", "recall").iter_rows()), carts["cases"][0]
