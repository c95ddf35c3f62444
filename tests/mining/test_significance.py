import numpy as np
import polars as pl
import pytest

import basket
from basket.baskets import Baskets
from tests.mining.naive import as_rules
from tests.mining.test_rules import rule


def independent(random, sizes, baskets=2000, items=40):
    """Items that know nothing of each other, in baskets of one of several kinds of size."""
    appeal = 1 / np.arange(1, items + 1) ** 0.8
    appeal /= appeal.sum()
    if sizes == "even":
        return random.random((baskets, items)) < 4 * appeal
    if sizes == "hungry shoppers":
        return random.random((baskets, items)) < appeal * random.lognormal(0.8, 1.2, (baskets, 1))
    size = random.choice([1, 2, 3, 25], baskets) if sizes == "two kinds" else random.zipf(1.7, baskets)
    draws = random.exponential(size=(baskets, items)) / appeal
    return draws.argsort(1).argsort(1) < size[:, None]


def read(held):
    rows, items = np.nonzero(held)
    return Baskets.from_lines(rows, pl.Series(items).cast(pl.String), len(held))


@pytest.mark.parametrize("sizes", ["even", "hungry shoppers", "two kinds", "long tail"])
def test_independent_items_give_no_rules(sizes):
    options = {"min_count": 5, "max_len": 3, "max_consequent": 1, "fdr": 0.01}
    shops = (read(independent(np.random.default_rng(seed), sizes, 1000, 25)) for seed in range(100))
    assert sum(basket.association_rules(shop, **options).is_empty() for shop in shops) >= 97


@pytest.mark.parametrize("sizes", ["even", "hungry shoppers", "two kinds", "long tail"])
def test_a_large_shop_of_independent_items_gives_no_rules(sizes):
    shop = read(independent(np.random.default_rng(0), sizes, 200_000))
    assert basket.association_rules(shop, min_count=20, max_len=2, fdr=0.01).is_empty()


@pytest.mark.parametrize("sizes", ["even", "hungry shoppers", "two kinds"])
def test_planted_rules_are_found_and_no_longer_ones_ride_on_them(sizes):
    random = np.random.default_rng(1)
    held = independent(random, sizes, 8000, 200)
    held[:, 150] |= held[:, 20] & (random.random(len(held)) < 0.6)
    held[:, 170] |= held[:, 3] & held[:, 4] & (random.random(len(held)) < 0.9)
    options = {"min_count": 30, "max_len": 3, "max_consequent": 1, "fdr": 0.01, "drop_redundant": True}
    found = as_rules(basket.association_rules(read(held), **options))
    assert {rule("20", "150"), rule("3 4", "170")} <= set(found)
    assert all(a | c <= {"20", "150"} or a | c <= {"3", "4", "170"} for a, c in found)


def test_a_bundle_is_found_that_alone_makes_baskets_large():
    random = np.random.default_rng(2)
    lists = [
        [f"n{n}" for n in random.choice(30, 3, replace=False)] + ["a", "b"] * (row % 3 == 0)
        for row in range(600)
    ]
    table = basket.association_rules(basket.read(lists), min_count=5, fdr=0.01, max_len=2)
    assert set(as_rules(table)) == {rule("a", "b"), rule("b", "a")}
    lists = [["a", "b", "c"]] * 60 + [["a", "x"]] * 200 + [["b", "y"]] * 200 + [["z"]] * 900
    table = basket.association_rules(basket.read(lists), min_count=5, fdr=0.01, drop_redundant=True)
    assert rule("a b", "c") in as_rules(table)
