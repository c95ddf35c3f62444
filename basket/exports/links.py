"""A model's complements and alternatives as links between a shop's product pages."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from basket.errors import SettingError
from basket.exports.model_tables import model_table
from basket.ingest.side_files.matching import rows_of
from basket.model import Model
from basket.settings.exporting import Export

LINKS = ("complements", "alternatives")
USUAL_LINKS = 4
_SPARE = 4  # a list is asked for this many times as long, since variants become one link
_log = logging.getLogger("basket")

Added = Mapping[str, Mapping[str, Sequence[str]]]
"""Lookup -> product -> the links that an earlier import file gave it."""


def link_table(
    model: Model, shop: pl.DataFrame, export: Export, lookups: list[str], added: Added
) -> pl.DataFrame:
    """The rows of `shop_products` that describe a page on sale, and have a link to give or to take away.

    For each lookup, its column has the new links, `<lookup>_before` the shop's, and `<lookup>_added` those
    of the new ones that were not set by hand.
    """
    pages = shop.filter("is_page", "published").drop_nulls("product").unique("product", keep="first")
    pages = pages.sort("product")
    products = _products_of(model, shop)
    k, columns = export.k or USUAL_LINKS, dict[str, list[list[str]]]()
    for lookup in lookups:
        suggested = dict(_suggestions(model, products, lookup, export))
        columns |= {lookup: [], f"{lookup}_added": []}
        for product, before in pages.select("product", lookup).iter_rows():
            ours = before if export.replace_links else added.get(lookup, {}).get(product, ())
            by_hand = [link for link in before if link not in ours]
            new = [link for link in suggested.get(product, ()) if link not in by_hand]
            columns[f"{lookup}_added"].append(new := new[: max(k - len(by_hand), 0)])
            columns[lookup].append(by_hand + new)
    table = pages.rename({lookup: f"{lookup}_before" for lookup in lookups}).with_columns(
        pl.Series(name, lists, pl.List(pl.String)) for name, lists in columns.items()
    )
    has_ours = pl.any_horizontal(pl.col(f"{each}_added").list.len() > 0 for each in lookups)
    changes = pl.any_horizontal(pl.col(each) != pl.col(f"{each}_before") for each in lookups)
    return _naming_only_products_on_sale(table.filter(has_ours | changes), shop, lookups)


def _naming_only_products_on_sale(
    table: pl.DataFrame, shop: pl.DataFrame, lookups: list[str]
) -> pl.DataFrame:
    """A link that was set by hand may lead to a draft. Leaving its page out keeps it as it is."""
    on_sale = shop.filter("published").select(pl.concat_list("product", "sku").explode()).to_series()
    is_on_sale = pl.element().is_in(on_sale.implode())
    is_sound = pl.all_horizontal(pl.col(lookups).list.eval(is_on_sale).list.all())
    if (left := table.filter(~is_sound)).height:
        _log.warning(
            f"Products that link by hand to one that is not on sale are left as they are: {left.height:,}, "
            f"such as {left['product'][0]!r}. Remove those links in the shop, or give --replace-links."
        )
    return table.filter(is_sound)


def _products_of(model: Model, shop: pl.DataFrame) -> pl.DataFrame:
    """For each item of the model, best seller first: the shop's `product`, and whether to link to it."""
    catalogue = model.catalogue
    ids = catalogue.select(pl.coalesce(pl.col("^variant$"), "item").cast(pl.String)).to_series()
    keys = shop.select(pl.coalesce("sku", "id"), "id", name=pl.when(pl.col("name").is_unique()).then("name"))
    by_sku, by_id, by_name = (rows_of(ids, column) for column in keys)
    # Never both, as a SKU that has left the shop may equal another product's id.
    rows = max(by_sku, by_id, key=pl.Series.count).fill_null(by_name)
    if not rows.count():
        raise SettingError(
            f"The catalogue has none of the model's products, such as {ids[0]!r}; "
            "give the product export of the shop that the orders are from."
        )
    if missing := rows.null_count():
        _log.info(f"Products of the model that the catalogue lacks are left out: {missing:,}.")
    is_offered = pl.col("is_page") & pl.col("published") & pl.col("listed")
    can_link = is_offered.any() & (pl.col("published") & pl.col("in_stock")).any()
    facts = shop.select("product", can_link=can_link.over("product") & pl.col("product").is_not_null())
    return facts.select(pl.all().gather(rows)).with_columns(
        pl.col("can_link").fill_null(False), catalogue["item"]
    )


def _suggestions(
    model: Model, products: pl.DataFrame, lookup: str, export: Export
) -> Iterator[tuple[str, list[str]]]:
    """Each product's links, best first: those of its best-selling variant, then those of the next."""
    closed = products.filter(~pl.col("can_link"))["item"].cast(pl.String)
    options: dict[str, Any] = {"exclude": (*export.filters.exclude, *closed), "backfill": False}
    k = _SPARE * (export.k or USUAL_LINKS)
    lists = model_table(model, lookup, k, **export.filters.options() | options)
    targets = products.select(recommendation="item", link="product")
    pairs = products.join(lists, on="item", maintain_order="left_right")
    pairs = pairs.join(targets, on="recommendation", maintain_order="left")
    pages = products["product"].to_list()
    blocked = {(page, pages[other]) for row, page in enumerate(pages) for other in model.blocked_for(row)}
    linked = pairs.filter(pl.col("link") != pl.col("product")).group_by("product")
    for product, links in linked.agg(pl.col("link").unique(maintain_order=True)).iter_rows():
        yield product, [link for link in links if (product, link) not in blocked]
