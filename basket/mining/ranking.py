"""The order in which people read results. Ties break by id, and each list of items is sorted."""

import polars as pl

from basket.settings.mining import SIDES

SORTED = pl.element().sort()
"""For `list.eval`, which sorts short lists 50 times as fast as `list.sort` does."""


def rank_itemsets(itemsets: pl.DataFrame, k: int | None = None, by: str = "count") -> pl.DataFrame:
    """The highest in the column `by` first; only the first `k`, if given."""
    table = _contenders(itemsets, by, k).with_columns(pl.col("items").list.eval(SORTED))
    return table.sort(-pl.col(by), -pl.col("count"), pl.col("items").list.len(), "items")[:k]


def rank_rules(rules: pl.DataFrame, k: int | None = None, by: str = "count") -> pl.DataFrame:
    """The highest in the column `by` first, or the lowest p-value; only the first `k`, if given."""
    key = (pl.col(by) * (-1 if by == "fisher_p" else 1)).cast(pl.Float64).fill_nan(None)
    # Where each side has two values, a rule and its opposite share their phi. The rarer case says more.
    key, ties = (key.round(12), [-pl.col("lift")]) if by == "phi" else (key, [])
    table = _contenders(rules, key, k).with_columns(pl.col(SIDES).list.eval(SORTED))
    size = pl.col("antecedent").list.len() + pl.col("consequent").list.len()
    keys: list[pl.Expr | str] = [-key, *ties, -pl.col("count"), -pl.col("confidence"), size, *SIDES]
    return table.sort(*keys, nulls_last=True)[:k]


def rank_sequences(sequences: pl.DataFrame, k: int | None = None) -> pl.DataFrame:
    """The most frequent first; only the first `k`, if given."""
    steps = pl.col("sequence").list
    table = _contenders(sequences, "count", k).with_columns(steps.eval(pl.element().list.eval(SORTED)))
    return table.sort(-pl.col("count"), steps.eval(pl.element().list.len()).list.sum(), "sequence")[:k]


def _contenders(table: pl.DataFrame, key: str | pl.Expr, k: int | None) -> pl.DataFrame:
    """The rows that can be among the top k, since sorting lists is slow."""
    if k is None or table.height <= k:
        return table
    values = table.select(key).to_series()
    least = values.top_k(k)
    return table if least.has_nulls() else table.filter(values >= least.min())
