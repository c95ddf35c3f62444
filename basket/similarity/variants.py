"""Count the sizes and colours of a product as one item."""

from dataclasses import replace

import numpy as np
import polars as pl

from basket.baskets import Baskets
from basket.errors import SettingError
from basket.similarity.groups import Groups


def merge_variants(baskets: Baskets) -> Baskets:
    """Each item with a `parent` becomes that parent, and its own id one of the parent's `aliases`."""
    if "parent" not in baskets.catalogue.columns or baskets.catalogue["parent"].is_null().all():
        raise SettingError(
            "No item has a parent product; give a catalogue with a parent column to merge them."
        )
    catalogue, product_of = _products(baskets.catalogue)
    basket_of = np.repeat(np.arange(len(baskets)), baskets.sizes)
    merged = Groups.from_entries(basket_of, product_of[baskets.codes], len(baskets), catalogue.height)
    amounts = None
    if baskets.amounts is not None:
        _, entry = np.unique(basket_of << 32 | product_of[baskets.codes], return_inverse=True)
        amounts = np.bincount(entry, baskets.amounts).astype(np.float32)
    catalogue = catalogue.with_columns(count=merged.counts)
    ratings = baskets.ratings
    if ratings is not None:  # a product is liked if one of its variants is, and has the best of their ratings
        ratings = ratings.with_columns(code=product_of[ratings["code"].to_numpy()].astype(np.int32))
        ratings = ratings.group_by("customer", "code", maintain_order=True).max()
    baskets = replace(baskets, offsets=merged.offsets, codes=merged.codes, catalogue=catalogue)
    return replace(baskets, amounts=amounts, ratings=ratings)


def _products(variants: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """One row a product, described by its best-selling variant, and each variant's row.

    The column `variants` lists the ids of each variant.
    """
    own_id = pl.col("item").cast(pl.String)
    aliases = (
        pl.col("aliases").fill_null([]) if "aliases" in variants.columns else pl.lit([], pl.List(pl.String))
    )
    variants = variants.with_columns(
        item=pl.coalesce(pl.col("parent").cast(pl.String), own_id), aliases=pl.concat_list(own_id, aliases)
    )
    products = (
        variants.group_by("item")
        .agg(
            pl.exclude("count", "revenue", "aliases").first(),
            pl.col("count").sum(),
            pl.when(pl.col("revenue").is_not_null().any()).then(pl.col("revenue").sum()).alias("revenue"),
            pl.col("aliases").explode().unique(maintain_order=True),
            variants=pl.col("aliases"),
        )
        .sort("count", "item", descending=[True, False])
        .select(*variants.columns, "variants")
    )
    rows = variants["item"].replace_strict(products["item"], np.arange(products.height))
    return products.drop("parent"), rows.to_numpy()
