"""One row a customer, for a mailing tool's merge fields: products that are new to them, and reorders."""

import logging
from typing import Any

import polars as pl

from basket.exports.fields import ADDRESSES, field_names, with_fields
from basket.model import Model
from basket.settings.exporting import Export

EMAIL = "email"
_USUAL_FIELDS = ("name", "price", "url", "image")
_USUAL_K = 3
_DUE = 0.2  # the least chance of being in the customer's next order
_REPEATERS = 0.2  # the least share of a product's buyers who bought it twice, if this one has not
_SPARE = 4  # a list is asked for this many times as long, since it loses what nobody buys twice


def email_feed(model: Model, export: Export) -> pl.DataFrame:
    """`customer`, then `new_1_id`, `new_1_name` and so on, then the same for `reorder`."""
    k = export.k or _USUAL_K
    options: dict[str, Any] = export.filters.options() | {"reasons": export.reasons}
    fields = field_names(model, export.fields) or [name for name in _USUAL_FIELDS if name in model.fields]
    again = model.customer_table("buy_again", _SPARE * k, **options)
    due = again.filter(pl.col("kind") == "history", pl.col("score") >= _DUE)
    kinds = {
        "new": model.customer_table("for_customer", k, export.using, **options),
        "reorder": due.join(
            _repeatable(model), on=["customer", "recommendation"], how="semi", maintain_order="left"
        ),
    }
    feed = pl.concat(lists.select("customer") for lists in kinds.values()).unique().sort("customer")
    for kind, lists in kinds.items():
        products = with_fields(lists, model, fields, export.shop_url).select(
            "customer",
            pl.coalesce(pl.col("^variant$"), "recommendation").alias("id"),
            *fields,
            pl.col("^reason$"),
            place=pl.int_range(1, pl.len() + 1).over("customer"),
        )
        if "name" in fields:  # where the orders have no codes, the id is the name
            products = products.with_columns(pl.col("name").fill_null(pl.col("id").cast(pl.String)))
        for place in range(1, k + 1):
            one = products.filter(place=place).drop("place")
            one = one.select("customer", pl.exclude("customer").name.prefix(f"{kind}_{place}_"))
            feed = feed.join(one, on="customer", how="left", maintain_order="left")
    firsts = (feed[f"new_1_{name}"].cast(pl.String) for name in ADDRESSES if name in fields)
    if not all(addresses.str.contains("^https?://").all() for addresses in firsts):
        logging.getLogger("basket").warning(
            "Some links or pictures name no site, and would not open from an e-mail; give --shop-url."
        )
    return feed


def _repeatable(model: Model) -> pl.DataFrame:
    """Each customer's products that are bought again at all. Nobody is due another sofa."""
    rows, entries = (model.version.tables[name] for name in ("histories.rows", "histories"))
    bought = rows.select("customer", entry=pl.int_ranges("start", "end")).explode("entry").drop_nulls()
    bought = bought.hstack(entries.select("item", "count")[bought["entry"]])
    is_repeat = pl.col("count") > 1
    kept = bought.filter(is_repeat | (is_repeat.mean().over("item") >= _REPEATERS))
    return kept.select("customer", recommendation=model.fields["item"].gather(kept["item"]))
