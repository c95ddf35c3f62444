"""Sequences for their benchmark, of one item an event, which is all that the peers take."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from basket.data import Baskets
from benchmarks import mining_data, shops
from benchmarks.mining_data import DATA, Lists


def load(name: str) -> Lists:
    """Items are numbered from 1, as seq2pat needs. A set of baskets is read with each row as a sequence."""
    lists = _OTHERS[name]() if name in _OTHERS else mining_data.load(name)
    return [[item + 1 for item in items] for items in lists if items]


def _histories(shop: Callable[[], Baskets], last: int) -> Lists:
    """Each customer's last lines, by time. The lines of an order stand in a random order."""
    baskets = shop()
    lines = baskets.orders[np.arange(len(baskets)).repeat(baskets.sizes)].with_columns(item=baskets.codes)
    lines = lines.drop_nulls("customer").sample(fraction=1, shuffle=True, seed=0)
    lines = lines.sort("customer", "time", maintain_order=True)
    return lines.group_by("customer", maintain_order=True).agg(pl.col("item").tail(last))["item"].to_list()


def _ratings() -> Lists:
    ratings = pl.read_csv(DATA / "movielens-small/ratings.csv").sort("userId", "timestamp", "movieId")
    return ratings.group_by("userId", maintain_order=True).agg("movieId")["movieId"].to_list()


def _clicks(visits: int, pages: int, mean_length: float) -> Lists:
    """A visitor follows one of a page's five links, or else jumps to a page by its popularity."""
    random = np.random.default_rng(0)
    appeal = 1 / np.arange(1, pages + 1)
    draw = partial(random.choice, pages, p=appeal / appeal.sum())
    links, lengths, steps = draw((pages, 5)), random.geometric(1 / mean_length, visits), [draw(visits)]
    for _ in range(lengths.max() - 1):
        followed = links[steps[-1], random.integers(5, size=visits)]
        steps.append(np.where(random.random(visits) < 0.7, followed, draw(visits)))
    lengths = np.minimum(lengths, 4 * mean_length).astype(int)
    return [row[:length].tolist() for row, length in zip(np.transpose(steps), lengths, strict=True)]


def _letters(sequences: int, letters: int, length: int) -> Lists:
    return np.random.default_rng(0).integers(letters, size=(sequences, length)).tolist()


_OTHERS: dict[str, Callable[[], Lists]] = {
    "online-retail": partial(_histories, shops.online_retail, 10_000),
    "complete-journey": partial(_histories, shops.complete_journey, 10_000),
    "complete-journey-100": partial(_histories, shops.complete_journey, 100),
    "movielens": _ratings,
    "clicks": partial(_clicks, 100_000, 5000, 8),
    "clicks-small-site": partial(_clicks, 200_000, 17, 5),
    "clicks-long": partial(_clicks, 5000, 500, 60),
    "clicks-large-site": partial(_clicks, 30_000, 50_000, 15),
    "60-letters": partial(_letters, 20_000, 60, 25),
    "4-letters": partial(_letters, 1000, 4, 40),
    "20-letters": partial(_letters, 500, 20, 200),
}
