"""Mined rules and bundles, laid out for lookups."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets.indexes import row_numbers
from basket.mining.mirrors import unfold_mirrored
from basket.recommenders.tables import pack


def rule_index(rules: pl.DataFrame, ids: pl.Series, min_customers: int) -> dict[str, pl.DataFrame]:
    """Both directions of the rules that speak for their consequent, and that enough customers followed."""
    rules = unfold_mirrored(rules).filter(pl.col("customers") >= min_customers, pl.col("lift") > 1)
    rules = rules.sort("confidence", "count", descending=True, maintain_order=True)
    confidence, count = rules["confidence"].to_numpy(), rules["count"].to_numpy()
    if_sizes, if_items = flat_codes(rules["antecedent"], ids)
    then_sizes, then_items = flat_codes(rules["consequent"], ids)
    rule = row_numbers(if_sizes).astype(np.int32)[np.argsort(if_items, kind="stable")]
    consequents = {
        "neighbour": then_items,
        "weight": confidence.repeat(then_sizes),
        "count": count.repeat(then_sizes),
    }
    return (
        {"rules.directed": rules}
        | pack("rules.by_item", np.bincount(if_items, minlength=len(ids)), {"rule": rule})
        | pack("rules.antecedents", if_sizes, {"item": if_items})
        | pack(
            "rules.consequents", then_sizes, consequents, total=np.rint(count / confidence).astype(np.int64)
        )
    )


def bundle_index(bundles: pl.DataFrame, n_items: int) -> dict[str, pl.DataFrame]:
    bundles = bundles.with_columns(size=pl.col("companions").list.len().cast(pl.Int64))
    bundles = bundles.sort("item", "size", descending=[False, True], maintain_order=True)
    per_item = np.bincount(bundles["item"].to_numpy(), minlength=n_items)
    companions = {"item": bundles["companions"].explode().drop_nulls()}
    return pack("bundles", per_item, {"count": bundles["count"], "total": bundles["item_count"]}) | pack(
        "bundles.companions", bundles["size"].to_numpy(), companions
    )


def flat_codes(lists: pl.Series, ids: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The sizes of these lists of ids, and all their codes."""
    items = lists.explode().drop_nulls().cast(ids.dtype)
    codes = items.replace_strict(ids, np.arange(len(ids)), return_dtype=pl.Int32)
    return lists.list.len().cast(pl.Int64).to_numpy(), codes.cast(pl.Int32).to_numpy()
