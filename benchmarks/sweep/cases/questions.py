"""A shop's questions, beside what a user would write with polars and pyfim."""

from typing import Any

import polars as pl
import rusket

import basket
from benchmarks.sweep.calls import Call, file, on
from benchmarks.sweep.case import Case, floor, peer
from benchmarks.sweep.cases.mining import ALL_PAIRS, COUNT, RULES, ours, pyfim_rules
from benchmarks.sweep.inputs import Inputs


def _lists(lines: pl.DataFrame, level: str = "sku") -> list[list[str]]:
    return lines.group_by("order_id").agg(level)[level].to_list()


def _rolled_up(lines: pl.DataFrame) -> pl.DataFrame:
    return lines.group_by("order_id", "category").agg((pl.col("unit_price") * pl.col("quantity")).sum())


def _by_category(lines: pl.DataFrame) -> Any:
    return pyfim_rules(_lists(lines, "category"), zmax=3)


def _by_segment(lines: pl.DataFrame, column: str, min_orders: int = 1) -> Any:
    orders = lines.group_by("order_id", column).agg("sku").filter(pl.len().over(column) >= min_orders)
    return [pyfim_rules(segment["sku"].to_list()) for segment in orders.partition_by(column)]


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


def _visits(shop: Inputs) -> tuple[list[list[int]], int]:
    """Each customer's last lines, one a step, and a count that gives 3,000 patterns at any size."""
    lines = shop.lines().sort("order_date", maintain_order=True).with_columns(pl.col("sku").rank("dense"))
    lists = lines.group_by("customer_id", maintain_order=True).agg(pl.col("sku").tail(50))["sku"].to_list()
    return lists, basket.frequent_sequences(basket.read(lists, shape="sequences"), top_k=3000)["count"][-1]


def _sequences(visits: tuple[list[list[int]], int]) -> pl.DataFrame:
    return basket.frequent_sequences(basket.read(visits[0], shape="sequences"), min_count=visits[1])


def _clicks(shop: Inputs) -> Any:
    path = shop.file("orders.csv")
    return lambda: basket.read(path, shape="sequences", order="none", item="sku")


_LATER = floor("bought_later", ours("bought_later"))

CASES = [
    Case(
        "sequences",
        on(_visits, _sequences),
        peer("rusket", on(_visits, lambda visits: rusket.PrefixSpan(*visits).mine())),
    ),
    Case("sequences-no-threshold", ours("frequent_sequences"), _LATER),
    Case("sequences-closed", ours("frequent_sequences", kind="closed"), _LATER),
    Case("sequential-rules", ours("sequential_rules", max_gap=90), _LATER),
    Case("read-clicks", Call(_clicks), floor("polars read_csv", on(file("orders.csv"), pl.read_csv))),
    Case("roll-up", ours("roll_up"), peer("polars group_by", on(Inputs.lines, _rolled_up))),
    Case(
        "categories",
        ours("category_rules", max_len=3, **RULES),
        peer("polars and pyfim", on(Inputs.lines, _by_category)),
    ),
    Case(
        "segments",
        ours("segment_rules", "store", **RULES),
        peer("pyfim in each, with no test", on(Inputs.lines, _by_segment, "store")),
    ),
    Case(
        "segments-many",
        ours("segment_rules", "customer", min_orders=12, **RULES),
        peer("pyfim in each, with no test", on(Inputs.lines, _by_segment, "customer_id", 12)),
    ),
    Case(
        "changes",
        ours("rule_changes", **RULES),
        peer("pyfim in each, with no test", on(Inputs.lines, _by_half)),
    ),
    Case("substitutes", ours("substitutes", min_expected=3), ALL_PAIRS),
    Case(
        "later", ours("bought_later", min_count=COUNT), peer("a polars self-join", on(Inputs.lines, _later))
    ),
]
