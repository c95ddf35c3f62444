import numpy as np
import polars as pl
import pytest

import basket
from basket.data import Baskets
from tests.analysis.shops import regulars, shop
from tests.mining.naive import as_rules
from tests.mining.test_rules import rule
from tests.partitions import partitioned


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
    assert sum(basket.association_rules(each, **options).is_empty() for each in shops) >= 97


@pytest.mark.parametrize("sizes", ["even", "hungry shoppers", "two kinds", "long tail"])
def test_a_large_shop_of_independent_items_gives_no_rules(sizes):
    large = read(independent(np.random.default_rng(0), sizes, 200_000))
    assert basket.association_rules(large, min_count=20, max_len=2, fdr=0.01).is_empty()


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


@pytest.mark.parametrize("others", [[0.5] * 4, [0.03] * 4, [0.8, 0.5, 0.3, 0.1]], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_rule_among_six_traits_is_found_although_it_makes_much_of_their_number(seed, others):
    random = np.random.default_rng(seed)
    held = random.random((5000, 6)) < [0.3, 0, *others]
    held[:, 1] = random.random(5000) < np.where(held[:, 0], 0.36, 0.21)
    options = {"min_count": 5, "max_consequent": 1, "fdr": 0.01, "drop_redundant": True}
    table = basket.association_rules(read(held), **options)
    assert set(as_rules(table)) == {rule("0", "1"), rule("1", "0")}
    assert table.equals(basket.association_rules(partitioned(read(held)), **options))


def test_two_traits_that_matter_only_together_are_found():
    random = np.random.default_rng(0)
    held = random.random((5000, 6)) < 0.4
    held[:, 2] = random.random(5000) < np.where(held[:, 0] & held[:, 1], 0.45, 0.2)
    table = basket.association_rules(read(held), min_count=5, consequent="2", fdr=0.01, drop_redundant=True)
    assert rule("0 1", "2") in as_rules(table)
    assert all(left <= {"0", "1"} for left, _ in as_rules(table))


@pytest.mark.parametrize("sizes", ["even", "hungry shoppers", "two kinds", "long tail"])
@pytest.mark.parametrize("baskets", [1000, 50_000])
def test_six_independent_traits_give_no_rules(sizes, baskets):
    for seed in range(3):
        held = independent(np.random.default_rng(seed), sizes, baskets, 6)
        assert basket.association_rules(read(held), min_count=5, fdr=0.01).is_empty()


@pytest.mark.parametrize(("buyers", "found"), [(1, False), (3, False), (40, True)])
def test_standing_orders_are_a_rule_only_if_enough_customers_have_them(buyers, found):
    cells, customer, _ = regulars(0, habits=True, mixed=True)
    baskets = shop(np.column_stack([cells, customer < buyers, customer < buyers]), customer=customer)
    options = {"min_count": 10, "max_len": 2, "fdr": 0.01}
    table = basket.association_rules(baskets, **options)
    assert set(as_rules(table)) == ({rule("i25", "i26"), rule("i26", "i25")} if found else set())
    assert table.equals(basket.association_rules(partitioned(baskets), **options))
