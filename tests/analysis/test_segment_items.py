import numpy as np
import pytest

import basket
from tests.analysis.shops import regulars, shop


def families(seed, **kind):
    cells, customer, day = regulars(seed, 8000, **kind)
    return cells, {"customer": customer, "day": day, "family": customer % 3 == 1, "club": customer % 25}


@pytest.mark.parametrize("by", ["family", "club", "weekday"])
def test_habits_and_large_baskets_make_no_difference(by):
    shops = (families(seed, habits=True, mixed=True) for seed in range(6))
    tables = [basket.segment_items(shop(cells, **orders), by, alpha=0.05) for cells, orders in shops]
    assert sum(table["differs"].count() > 0 for table in tables) <= 1
    assert np.median([table["index"].median() for table in tables]) == pytest.approx(1, abs=0.1)


def test_a_planted_preference_comes_first_and_larger_baskets_are_none():
    cells, orders = families(0, habits=True)
    rng, family = np.random.default_rng(0), orders["family"]
    cells[family] |= rng.permuted(cells[family], axis=0) & (rng.random(cells[family].shape) < 0.3)
    cells[:, 24] = rng.random(len(cells)) < np.where(family, 0.1, 0.04)
    table = basket.segment_items(shop(cells, **orders), "family")
    assert table.drop_nulls("differs").select("segment", "item", "differs").rows() == [
        ("true", "i24", "higher"),
        ("false", "i24", "lower"),
    ]
    assert table["index"][0] == pytest.approx(cells[family, 24].mean() / cells[~family, 24].mean())
    assert 1.15 < table["typical_index"][0] < 1.4


@pytest.mark.parametrize(("buyers", "differs"), [(1, None), (80, "higher")])
def test_one_customers_standing_order_is_no_preference(buyers, differs):
    cells, orders = families(1)
    rows = np.flatnonzero(orders["family"])[:80]
    cells[:, 24] &= np.arange(len(cells)) % 10 == 0
    cells[rows, 24], orders["customer"][rows] = True, 10_000 + np.arange(80) % buyers
    table = basket.segment_items(shop(cells, **orders), "family")
    assert table.filter(segment="true", item="i24")["differs"][0] == differs


def test_one_segment_is_nothing_to_compare():
    with pytest.raises(basket.BasketError, match="same store"):
        basket.segment_items(shop(np.ones((2, 2)), store=["a", "a"]), "store")
