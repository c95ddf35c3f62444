"""Mirrored rules, A -> B and B -> A, which share their count and lift."""

import polars as pl

from basket.mining.ranking import SORTED
from basket.settings.mining import SIDES


def fold_mirrored(rules: pl.DataFrame) -> pl.DataFrame:
    """Keep the more confident of each pair. `reverse_confidence` is the other's, or null if it had none."""
    sides = rules.select(pl.col(SIDES).list.eval(SORTED), "confidence").with_row_index()
    mirrors = sides.select(antecedent="consequent", consequent="antecedent", reverse_confidence="confidence")
    ties = sides.sort("antecedent").select("index", place=pl.int_range(pl.len()))
    paired = sides.join(ties, on="index", maintain_order="left")
    mirrors = mirrors.with_columns(reverse_place=paired["place"])
    paired = paired.join(mirrors, on=SIDES, how="left", maintain_order="left")
    own, reverse = pl.col("confidence"), pl.col("reverse_confidence")
    stays = (
        reverse.is_null() | (own > reverse) | ((own == reverse) & (pl.col("place") < pl.col("reverse_place")))
    )
    return rules.with_columns(paired["reverse_confidence"]).filter(paired.select(stays).to_series())


def unfold_mirrored(rules: pl.DataFrame) -> pl.DataFrame:
    """Both directions again, with the columns that a folded table can give for both."""
    shared = [name for name in ("count", "support", "lift", "customers") if name in rules.columns]
    own = rules.select(*SIDES, "confidence", *shared)
    mirrors = rules.filter(pl.col("reverse_confidence").is_not_null()).select(
        *shared, antecedent="consequent", consequent="antecedent", confidence="reverse_confidence"
    )
    return pl.concat([own, mirrors.select(own.columns)]).select(n for n in rules.columns if n in own.columns)
