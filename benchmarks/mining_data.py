"""Baskets for the mining benchmark, as lists of small integers: public sets, and synthetic extremes."""

import gzip
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import polars as pl

from benchmarks.shops import SHARED

Lists = list[list[int]]
DATA = SHARED / "data"


def load(name: str) -> Lists:
    if name in _OTHERS:
        return _OTHERS[name]()
    with gzip.open(DATA / "fimi" / f"{name}.dat.gz", "rt") as lines:
        return [list(map(int, line.split())) for line in lines]


def _groceries() -> Lists:
    numbers: dict[str, int] = {}
    lines = (DATA / "groceries/groceries.csv").read_text().splitlines()
    return [[numbers.setdefault(item, len(numbers)) for item in line.split(",")] for line in lines]


def _grouped(lines: pl.DataFrame, basket: str, item: str) -> Lists:
    numbered = lines.with_columns(pl.col(item).rank("dense") - 1)
    return numbered.group_by(basket, maintain_order=True).agg(pl.col(item).unique())[item].to_list()


def _long_tail(baskets: int, items: int, mean_size: float) -> Lists:
    random = np.random.default_rng(0)
    bounds = np.cumsum([0, *random.geometric(1 / mean_size, baskets)]).tolist()
    appeal = np.arange(1, items + 1) ** -0.9
    drawn = random.choice(items, bounds[-1], p=appeal / appeal.sum()).tolist()
    return [list(set(drawn[start:stop])) for start, stop in pairwise(bounds)]


def _uniform(baskets: int, items: int, density: float) -> Lists:
    return [
        np.flatnonzero(row).tolist() for row in np.random.default_rng(0).random((baskets, items)) < density
    ]


_OTHERS: dict[str, Callable[[], Lists]] = {
    "groceries": _groceries,
    "groceries-100": lambda: _groceries()[:100],
    "groceries-1000": lambda: _groceries()[:1000],
    "online-retail": lambda: _grouped(
        pl.read_parquet(DATA / "online_retail.parquet"), "InvoiceNo", "StockCode"
    ),
    "movielens": lambda: _grouped(pl.read_csv(DATA / "movielens-small/ratings.csv"), "userId", "movieId"),
    "long-tail": lambda: _long_tail(300_000, 200_000, 3),
    "one-giant": lambda: [*_long_tail(20_000, 50_000, 6), list(range(50_000))],
    "uniform": lambda: _uniform(20_000, 100, 0.3),
}
