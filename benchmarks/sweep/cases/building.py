"""Building, judging and opening a model."""

from pathlib import Path
from typing import Any

import polars as pl
import similaripy

import basket
from benchmarks.sweep.calls import Call, file, on
from benchmarks.sweep.case import Case, floor
from benchmarks.sweep.cases.mining import by_item, ours, pyfim_rules
from benchmarks.sweep.inputs import RATING_METHODS, Inputs


def _rules_and_neighbours(shop: Inputs) -> Any:
    lists, items = shop.lists(), by_item(shop)
    return lambda: (pyfim_rules(lists, zmax=4), similaripy.cosine(items, k=50, verbose=False))


def _read_tables(folder: Path) -> None:
    for path in folder.rglob("*.parquet"):
        pl.read_parquet(path)


_BUILD = ours("build")
_RATINGS_BUILD = on(file("ratings.csv"), lambda path: basket.build(path, methods=RATING_METHODS))
_PARTS = floor("pyfim's rules and a similaripy table", Call(_rules_and_neighbours))

CASES = [
    Case("build", _BUILD, _PARTS),
    Case("build-ratings", _RATINGS_BUILD, _PARTS, "club"),
    Case("evaluate", ours("evaluate", max_cases=500), floor("one build", _BUILD), "kiosk"),
    Case(
        "study",
        on(file("ratings.csv"), lambda path: basket.study(path, protocols=["80-20"], max_cases=200)),
        floor("one build", _RATINGS_BUILD),
        "club",
    ),
    Case(
        "load",
        on(file("model"), lambda folder: basket.load(folder).warm()),
        floor("polars reads its tables", on(file("model"), _read_tables)),
    ),
]
