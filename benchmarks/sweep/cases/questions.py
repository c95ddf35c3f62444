"""A shop's questions, beside what a user would write with polars and pyfim."""

from typing import Any

import polars as pl

from benchmarks.sweep.calls import on
from benchmarks.sweep.case import Case, floor, peer
from benchmarks.sweep.cases.mining import COUNT, RULES, matrix, ours, pyfim_rules
from benchmarks.sweep.inputs import Inputs


def _lists(lines: pl.DataFrame, level: str = "sku") -> list[list[str]]:
    return lines.group_by("order_id").agg(level)[level].to_list()


def _by_category(lines: pl.DataFrame) -> Any:
    return pyfim_rules(_lists(lines, "category"), zmax=3)


def _by_store(lines: pl.DataFrame) -> Any:
    return [pyfim_rules(_lists(store)) for store in lines.partition_by("store")]


def _by_half(lines: pl.DataFrame) -> Any:
    middle = lines.height // 2
    return [pyfim_rules(_lists(half)) for half in (lines[:middle], lines[middle:])]


def _later(lines: pl.DataFrame) -> pl.DataFrame:
    """The counts alone: customers whose first order of one item precedes their last of another."""
    codes = pl.col("customer_id", "sku").cast(pl.Categorical)
    times = pl.col("order_date")
    spans = lines.lazy().group_by(codes).agg(first=times.min(), last=times.max())
    pairs = spans.join(spans, on="customer_id").filter(pl.col("first") < pl.col("last_right"))
    return pairs.group_by("sku", "sku_right").len().filter(pl.col("len") >= COUNT).collect(engine="streaming")


CASES = [
    Case(
        "roll-up",
        ours("roll_up"),
        peer(
            "polars group_by",
            on(Inputs.lines, lambda x: x.group_by("order_id").agg(pl.col("category").unique())),
        ),
    ),
    Case(
        "categories",
        ours("category_rules", max_len=3, **RULES),
        peer("polars and pyfim", on(Inputs.lines, _by_category)),
    ),
    Case(
        "segments",
        ours("segment_rules", "store", **RULES),
        peer("pyfim in each, with no test", on(Inputs.lines, _by_store)),
    ),
    Case(
        "changes",
        ours("rule_changes", **RULES),
        peer("pyfim in each, with no test", on(Inputs.lines, _by_half)),
    ),
    Case(
        "substitutes",
        ours("substitutes", min_expected=3),
        floor("SciPy counts all pairs", on(matrix, lambda baskets: baskets.T @ baskets)),
    ),
    Case(
        "later", ours("bought_later", min_count=COUNT), peer("a polars self-join", on(Inputs.lines, _later))
    ),
]
