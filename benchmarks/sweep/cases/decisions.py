"""Offers, promotions and range. No tool gives these answers, so each stands beside the counting it needs."""

from typing import Any

import basket
from benchmarks.sweep.calls import Call, on
from benchmarks.sweep.case import Case, floor
from benchmarks.sweep.cases.mining import ALL_PAIRS, COUNT, ours
from benchmarks.sweep.inputs import Inputs


def _promotions(shop: Inputs) -> Any:
    baskets, promotions = shop.baskets(), shop.file("promotions.csv")
    return lambda: basket.promotion_effects(baskets, promotions)


def _counted_by(column: str) -> Call:
    return on(Inputs.lines, lambda lines: lines.group_by("sku", column).len())


CASES = [
    Case("offers", ours("offers", min_count=COUNT), ALL_PAIRS),
    Case("promotions", Call(_promotions), ALL_PAIRS, "chain"),
    Case("delisting", ours("delisting"), floor("polars counts by customer", _counted_by("customer_id"))),
    Case(
        "segment-items", ours("segment_items", "store"), floor("polars counts by store", _counted_by("store"))
    ),
]
