"""The tables that a model can export, each under the model's merchandising."""

import logging
from typing import Any

import polars as pl

from basket.exports.email_feed import EMAIL, email_feed
from basket.exports.fields import with_fields
from basket.model import Model
from basket.ranking.one_offs import one_offs
from basket.settings.exporting import Export
from basket.settings.lookup import LOOKUPS

MINED = ("rules", "itemsets", "catalogue")
PER_ITEM = tuple(name for name, lookup in LOOKUPS.items() if lookup.subject in ("item", "items"))
PER_CUSTOMER = tuple(name for name, lookup in LOOKUPS.items() if lookup.subject == "customer")
TABLES = (*MINED, *PER_ITEM, *PER_CUSTOMER, EMAIL)
USUAL = (*MINED, "also-bought", "bought-together")
TAKE_USING = (*(name for name in (*PER_ITEM, *PER_CUSTOMER) if LOOKUPS[name].takes_using), EMAIL)


def exported_table(model: Model, name: str, export: Export) -> pl.DataFrame:
    if name == EMAIL:
        return email_feed(model, export)
    using = export.using if name in TAKE_USING else None
    table = model_table(
        model, name, export.k, using=using, reasons=export.reasons, **export.filters.options()
    )
    return table if name in MINED else with_fields(table, model, export.fields, export.shop_url)


def model_table(model: Model, name: str, k: int | None = None, **options: Any) -> pl.DataFrame:
    """`k` and the options (`using`, `reasons` and filters) shape the tables of recommendations."""
    if name == "rules":
        return _offered(model, name, model.rules, sources="antecedent", offers="consequent")
    if name == "itemsets":
        return _offered(model, name, model.itemsets, sources="items", offers="items")
    if name == "catalogue":
        prices = pl.Series(map(model.price, range(model.catalogue.height)), dtype=pl.Float64)
        catalogue = model.catalogue.with_columns(price=prices, available=pl.Series(model.available))
        return catalogue.filter(~_is_withheld(model))
    lookup, make = LOOKUPS[name], model.item_table if name in PER_ITEM else model.customer_table
    table = make(lookup.method, lookup.k if k is None else k, **options)
    names = model.catalogue.select(recommendation="item", name="name")
    return table.join(names, on="recommendation", how="left", maintain_order="left")


def keys_of(model: Model, name: str) -> pl.Series:
    """Whom a table of recommendations speaks for, with those that have no row in it."""
    if name in PER_ITEM:
        return model.catalogue.filter(~_is_withheld(model))["item"].sort()
    return model.version.tables["histories.rows"]["customer"].sort()


def _is_withheld(model: Model) -> pl.Expr:
    """For the rows of the catalogue."""
    return pl.row_index().is_in(one_offs(model.version.tables, model.version.info).implode())


def _offered(model: Model, name: str, table: pl.DataFrame, sources: str, offers: str) -> pl.DataFrame:
    """The rows that offer nothing blocked or out of stock, and nothing that is blocked for a source."""
    ids = model.catalogue["item"].cast(table[offers].explode().dtype)
    is_withheld = model.catalogue.select(_is_withheld(model)).to_series()
    if is_withheld.any():
        holds_one = pl.col(*{sources, offers}).list.eval(
            pl.element().is_in(ids.filter(is_withheld).implode())
        )
        table = table.filter(~pl.any_horizontal(holds_one.list.any()))
    hidden = ids.filter(~pl.Series(model.available) & ~is_withheld)
    if hidden.is_empty() and not model.merchandising.blocked_pairs:
        return table
    pairs = [(row, other) for row in range(len(ids)) for other in model.blocked_for(row)]
    blocked = pl.DataFrame(
        {side: ids.gather([pair[at] for pair in pairs]) for at, side in enumerate(("a", "b"))}
    )
    offered = table.select(a=sources, b=offers).with_row_index().explode("b")
    clashing = offered.join(blocked, on="b", suffix="_blocked").filter(
        pl.col("a").list.contains(pl.col("a_blocked"))
    )
    dropped = pl.concat(
        [offered.filter(pl.col("b").is_in(hidden.implode()))["index"], clashing["index"]]
    ).unique()
    if len(dropped):
        logging.getLogger("basket").info(
            f"Stock and blocks leave out {len(dropped):,} {name}; --no-merchandising keeps them."
        )
    return table.filter(~pl.row_index().is_in(dropped.implode()))
