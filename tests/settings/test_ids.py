import numpy as np
import pandas as pd
import pytest

import basket
from basket.errors import SettingError


@pytest.fixture(scope="module")
def baskets():
    """A blank makes floats of the ids, and the caller takes ids from this frame."""
    lines = [(n, item, n % 7 or None) for n in range(40) for item in ((1, 2, None) if n % 2 else (3, 4))]
    return basket.read(pd.DataFrame(lines, columns=["o", "i", "c"]), order="o", item="i", customer="c")


@pytest.fixture(scope="module")
def model(baskets):
    return basket.build(baskets)


@pytest.mark.parametrize("one", [1.0, np.float64(1), np.float32(1), np.int8(1), "1"])
def test_lookups_find_a_whole_float(model, one):
    assert [each.item for each in model.bought_together(one)] == [2]
    assert [each.item for each in model.complete_cart([one], 1)] == [2]
    assert model.buy_again(one, 1)[0].kind == "history"
    assert 1 not in [each.item for each in model.also_bought(2, exclude=[one])]


def test_constraints_find_a_whole_float(baskets):
    assert basket.frequent_itemsets(baskets, min_count=1, containing=1.0)["count"].to_list() == [20, 20]
    assert basket.significant_terms(baskets, [1.0])["item"].to_list() == [2]
    assert basket.read([[1, 2]], exclude_items=1.0).to_lists() == [[2]]
    assert basket.similar_items(baskets, customers=[1.0]).equals(basket.similar_items(baskets, customers=[1]))


def test_other_numbers_and_text_are_other_ids(model):
    assert model.complete_cart([1.5, "1.0", float("inf")]).unknown == [1.5, "1.0", float("inf")]


@pytest.mark.parametrize("lookup", ["also_bought", "bought_together", "for_customer", "buy_again"])
def test_a_list_is_no_id(model, lookup):
    with pytest.raises(SettingError, match="not a whole list"):
        getattr(model, lookup)([1])
