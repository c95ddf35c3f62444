from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import basket
from basket.analysis.substitutes import substitutes
from tests.analysis.shops import independent, shop

ORDERS = 12_000
DAY = np.arange(ORDERS) / 100
STORE = np.random.default_rng(9).integers(2, size=ORDERS)


def either(first, seed=0):
    """Item 0 is on offer where `first`, and item 1 elsewhere."""
    cells = independent(seed, ORDERS, 20, mixed=True)
    cells[:, 0] &= first
    cells[:, 1] &= ~first
    return cells


def pairs(table):
    return {frozenset(pair) for pair in table.select("item", "substitute").iter_rows()}


def test_a_planted_pair_is_the_only_one():
    cells = either(np.random.default_rng(1).random(ORDERS) < 0.6)
    cells[:15, :2] = True
    for baskets in (shop(cells), shop(cells, day=DAY, store=STORE)):
        (found,) = substitutes(baskets).iter_rows(named=True)
        assert (found["item"], found["substitute"], found["count"]) == ("i00", "i01", 15)
        assert found["ratio"] == 15 / found["expected"] < 0.1
    assert substitutes(baskets, containing="i01").row(0)[:2] == ("i01", "i00")
    assert substitutes(baskets, containing=["i05"]).schema == substitutes(baskets).schema
    assert substitutes(baskets, containing=["i05"]).is_empty()


@pytest.mark.parametrize(
    "first",
    [DAY < 60.5, DAY // 7 % 2 == 0, DAY // 1 % 2 == 0, DAY % 1 < 0.48, STORE == 0],
    ids=["replaced", "alternate weeks", "alternate days", "breakfast and dinner", "other stores"],
)
def test_items_that_were_not_on_sale_together_are_no_substitutes(first):
    cells = either(first)
    assert pairs(substitutes(shop(cells))) == {frozenset(["i00", "i01"])}
    assert substitutes(shop(cells, day=DAY, store=STORE)).is_empty()


@pytest.mark.parametrize("sizes", [(1, 1, 1, 1, 2), (2,), (1, 2, 3, 12)])
def test_small_baskets_make_no_substitutes(sizes):
    rng = np.random.default_rng(0)
    appeal = np.array([40, *np.ones(15)])  # a bag, which takes a place in most baskets
    places = (rng.exponential(size=(ORDERS, 16)) / appeal).argsort(1).argsort(1)
    assert substitutes(shop(places < rng.choice(sizes, (ORDERS, 1))), max_ratio=0.9).is_empty()


def test_expected_is_what_independent_items_show():
    cells = independent(0, ORDERS, 40)
    cells[:, 1] &= ~cells[:, 0] | (np.arange(ORDERS) % 4 == 0)
    by_chance = cells[:, 0].sum() * cells[:, 1].sum() / ORDERS
    assert substitutes(shop(cells))["expected"].to_list() == [pytest.approx(by_chance, rel=0.1)]


def test_pairs_within_a_category_come_first():
    cells = either(STORE == 0)
    cells[:, 11] &= ~cells[:, 10]
    baskets = shop(cells)
    category = pl.col("item").replace({"i10": "tea", "i11": "tea"})
    table = substitutes(replace(baskets, catalogue=baskets.catalogue.with_columns(category=category)))
    assert table.select("item", "same_category").rows()[0] == ("i10", True)
    assert table["same_category"].to_list() == [True, False]


def test_tiny_shops_and_mistakes():
    for lists in ([["a"]], [["a", "b"]], [[], ["a", "b"], ["a", "c"]]):
        assert substitutes(basket.read(lists)).is_empty()
    with pytest.raises(basket.BasketError, match="did you mean 'milk'"):
        substitutes(basket.read([["milk"]]), containing="milc")
    with pytest.raises(basket.BasketError, match="max_ratio is 2"):
        substitutes(basket.read([["milk"]]), max_ratio=2)
