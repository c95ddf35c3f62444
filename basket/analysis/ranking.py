"""The order in which answers are read."""

import polars as pl

from basket.mining.ranking import SORTED
from basket.settings.mining import SIDES


def leverage() -> pl.Expr:
    """Support beyond chance, which favours rules that are both common and strong."""
    return (pl.col("support") * (1 - 1 / pl.col("lift"))).fill_nan(None)


def by_leverage(rules: pl.DataFrame, *first: str | pl.Expr) -> pl.DataFrame:
    """Sorted by the keys `first`, then by falling leverage and confidence. Ties break by id."""
    table = rules.with_columns(pl.col(SIDES).list.eval(SORTED))
    return table.sort(*first, -leverage(), -pl.col("confidence"), *SIDES, nulls_last=True)
