"""Shopify's product CSV, with the metafields that its app Search & Discovery shows.

An update needs the handle and the title. Any column of variants would reset the variants, so there is none.
"""

import polars as pl

from basket.exports.writers.shops import ShopFile
from basket.ingest.side_files.shop_exports import SHOPIFY_LINKS


class ShopifyFile(ShopFile):
    formats = ("shopify",)
    most_links = 10

    def rows(self, links: pl.DataFrame, lookups: list[str]) -> pl.DataFrame:
        lists = {SHOPIFY_LINKS[lookup]: pl.col(lookup).list.join("; ") for lookup in lookups}
        return links.select(Handle="product", Title="title", **lists)
