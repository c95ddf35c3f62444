"""The CSV of WooCommerce's product importer.

A row has one key, since beside an ID the importer would take a SKU as a value to store.
"""

import polars as pl

from basket.exports.writers.shops import ShopFile
from basket.ingest.side_files.shop_exports import WOOCOMMERCE_LINKS


class WooCommerceFile(ShopFile):
    formats = ("woocommerce",)

    def rows(self, links: pl.DataFrame, lookups: list[str]) -> pl.DataFrame:
        key = pl.col("id").alias("ID") if links["sku"].null_count() else _guarded(pl.col("sku")).alias("SKU")
        escaped = pl.element().str.replace_all(",", r"\,", literal=True)
        lists = {WOOCOMMERCE_LINKS[each]: pl.col(each).list.eval(escaped).list.join(",") for each in lookups}
        return links.select(key, **{header: _guarded(text) for header, text in lists.items()})


def _guarded(text: pl.Expr) -> pl.Expr:
    """Against spreadsheets, as WooCommerce's exporter does it. The importer removes the apostrophe."""
    return text.str.replace(r"^([=+\-@])", "'$1")
