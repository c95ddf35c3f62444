"""Count the sizes and colours of a product as one item."""

from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.data.chunking import row_chunks
from basket.data.csr import CSR, row_numbers
from basket.errors import SettingError
from basket.settings.rule_table import RuleTableSettings

B = TypeVar("B", bound=AnyBaskets)


def merge_variants(baskets: B) -> B:
    """Each item with a `parent` becomes that parent, and its own id one of the parent's `aliases`."""
    if "parent" not in baskets.catalogue.columns or baskets.catalogue["parent"].is_null().all():
        raise SettingError(
            "No item has a parent product; give a catalogue with a parent column to merge them."
        )
    catalogue, product_of = _products(baskets.catalogue)
    return baskets.recoded(catalogue, partial(_merged, catalogue, product_of))


def variant_table(unmerged: pl.DataFrame, merged: pl.DataFrame) -> pl.DataFrame:
    """What the catalogue says of each variant of the merged products.

    A line's free text is no variant, unless the catalogue lists it: it may be about its buyer.
    """
    parent = pl.col("parent").cast(pl.String)
    is_variant = parent.is_in(merged["item"].implode()) & ~_is_free_text(unmerged)
    return unmerged.filter(is_variant).with_columns(parent).drop("listed", strict=False)


def _is_free_text(catalogue: pl.DataFrame) -> pl.Expr:
    """An item with no code that the catalogue file does not list; in a shop of names alone, a rare one."""
    listed = pl.col("listed").fill_null(False) if "listed" in catalogue.columns else pl.lit(False)
    has_code = pl.col("item").cast(pl.String).ne_missing(pl.col("name"))
    return ~has_code & ~listed & (has_code.any() | (pl.col("count") < RuleTableSettings.min_customers))


def _merged(catalogue: pl.DataFrame, product_of: NDArray[np.integer], baskets: Baskets) -> Baskets:
    merged = CSR.of(baskets).recoded(product_of, catalogue.height)
    ratings, sizes = baskets.ratings, baskets.sizes
    sums: dict[str, list[NDArray[np.number]]] = {name: [] for name in baskets.values}
    for rows, entries in row_chunks(baskets.offsets) if sums else ():
        keys = row_numbers(sizes[rows]) << 32 | product_of[baskets.codes[entries]]
        entry = np.unique(keys, return_inverse=True)[1]
        for name, column in baskets.values.items():
            sums[name].append(np.bincount(entry, column[entries]))
    values = {name: np.concatenate(each, dtype=np.float32) for name, each in sums.items()}
    if ratings is not None:  # a product is liked if one of its variants is, and has the best of their ratings
        ratings = ratings.with_columns(code=product_of[ratings["code"].to_numpy()].astype(np.int32))
        ratings = ratings.group_by("customer", "code", maintain_order=True).max()
    catalogue = catalogue.with_columns(count=merged.counts)
    baskets = replace(baskets, offsets=merged.offsets, codes=merged.codes, catalogue=catalogue)
    return replace(baskets, values=values, ratings=ratings)


def _products(variants: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """One row a product, described by its best-selling variant but for the name, and each variant's row.

    The column `variants` lists the ids of each variant. Free text counts for its product, and is not kept.
    """
    own_id = pl.col("item").cast(pl.String)
    aliases = (
        pl.col("aliases").fill_null([]) if "aliases" in variants.columns else pl.lit([], pl.List(pl.String))
    )
    is_kept = pl.col("parent").is_null() | ~_is_free_text(variants)
    variants = variants.with_columns(
        item=pl.coalesce(pl.col("parent").cast(pl.String), own_id),
        aliases=pl.when(is_kept).then(pl.concat_list(own_id, aliases)),
        name=pl.when(is_kept).then("name"),
    )
    if "type" in variants.columns:  # an inferred type is made of the name's words
        variants = variants.with_columns(type=pl.when(pl.col("aliases").is_not_null()).then("type"))
    products = (
        variants.group_by("item")
        .agg(
            pl.exclude("count", "revenue", "margin", "aliases", "published", "name", "type").first(),
            pl.col("^type$").first(ignore_nulls=True),
            pl.col("name").drop_nulls().unique(maintain_order=True),
            pl.col("^published$").fill_null(True).any(),
            pl.col("count").sum(),
            pl.when(pl.col("revenue").is_not_null().any()).then(pl.col("revenue").sum()).alias("revenue"),
            pl.col("^margin$").fill_null(float("nan")).sum().fill_nan(None),
            pl.col("aliases").explode().drop_nulls().unique(maintain_order=True),
            variants=pl.col("aliases").drop_nulls(),
        )
        .sort("count", "item", descending=[True, False])
        .select(*variants.columns, "variants")
    )
    names = pl.Series(map(_common_name, products["name"].to_list()), dtype=pl.String)
    rows = variants["item"].replace_strict(products["item"], np.arange(products.height))
    return products.with_columns(name=names).drop("parent"), rows.to_numpy()


def _common_name(names: list[str]) -> str | None:
    """As "Tee" for "Tee - S" and "Tee - XL"; the first name where they share no word."""
    if len(names) < 2:
        return names[0] if names else None
    shared = set.intersection(*(set(name.split()) for name in names))
    return (
        " ".join(word for word in names[0].split() if word in shared).strip(" -\N{EN DASH}/,:|") or names[0]
    )
