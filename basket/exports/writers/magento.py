"""The CSV of Magento's product import, for its behaviour Add/Update.

That only ever adds links. Lists that are to lose one are emptied by a second file, which is imported first.
"""

import logging
from functools import partial

import polars as pl

from basket.exports.drafts import FileWrites
from basket.exports.writers.base import Frames
from basket.exports.writers.shops import ShopFile, lookups_in, write_cells
from basket.ingest.side_files.shop_exports import MAGENTO_LINKS
from basket.model import Model

_EMPTY = "__EMPTY__VALUE__"


class MagentoFile(ShopFile):
    formats = ("magento",)

    def linkable(self, shop: pl.DataFrame) -> pl.DataFrame:
        """The importer splits a list at every comma."""
        return shop.with_columns(pl.col("listed") & ~pl.col("product").str.contains(","))

    def rows(self, links: pl.DataFrame, lookups: list[str]) -> pl.DataFrame:
        columns = {}
        for lookup in lookups:
            positions = pl.int_ranges(1, pl.col(lookup).list.len() + 1).cast(pl.List(pl.String))
            columns[f"{MAGENTO_LINKS[lookup]}_skus"] = pl.col(lookup).list.join(",")
            columns[f"{MAGENTO_LINKS[lookup]}_position"] = positions.list.join(",")
        return links.select(sku="product", **columns)

    def writes(self, model: Model, frames: Frames) -> FileWrites:
        files = dict(super().writes(model, frames))
        for target, links in frames.items():
            path, rows = target.place.with_suffix(".clear.csv"), _clearing(links)
            if rows.height:
                logging.getLogger("basket").warning(
                    f"Products that lose a link: {rows.height:,}. Import {path} before {target}."
                )
            if rows.height or path.exists():  # an earlier one must not clear today's links
                files[path] = partial(write_cells, rows)
        return files


def _clearing(links: pl.DataFrame) -> pl.DataFrame:
    losing = {
        f"{MAGENTO_LINKS[each]}_skus": pl.col(f"{each}_before").list.set_difference(each).list.len() > 0
        for each in lookups_in(links)
    }
    cells = {header: pl.when(loses).then(pl.lit(_EMPTY)) for header, loses in losing.items()}
    return links.filter(pl.any_horizontal(losing.values())).select(sku="product", **cells)
