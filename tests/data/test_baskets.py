from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from basket.data import Baskets
from basket.data.packing import pack


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from("abcdefg"))))
def test_codes_start_at_the_best_seller_and_ascend_in_each_basket(lines):
    numbers, items = np.array([b for b, _ in lines], int), pl.Series([i for _, i in lines], dtype=pl.String)
    baskets = Baskets.from_lines(numbers, items, 12)
    counts = Counter(item for _, item in set(lines))
    ranked = sorted(counts, key=lambda item: (-counts[item], item))
    assert baskets.catalogue.select("item", "count").rows() == [(item, counts[item]) for item in ranked]
    assert baskets.to_lists() == [[item for item in ranked if (b, item) in lines] for b in range(12)]
    for array, dtype in ((baskets.offsets, np.int64), (baskets.codes, np.int32)):
        assert array.dtype == dtype and array.flags.c_contiguous and array.flags.writeable


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_many_pieces_with_empty_and_huge_baskets(monkeypatch, threads, shuffled):
    monkeypatch.setenv("BASKET_THREADS", threads)
    monkeypatch.setattr("basket.data.packing._WORTH_A_THREAD", 100_000)
    random = np.random.default_rng(0)
    basket = np.concatenate([random.integers(0, 90_000, 200_000), np.full(140_000, 777)])
    basket = basket if shuffled else np.sort(basket)
    item, money = random.integers(0, 70_000, len(basket)), random.integers(1, 9, len(basket)).astype(float)
    packed = pack(basket, item, 90_005, 70_000, money=money)
    lines = pl.DataFrame({"basket": basket, "code": np.argsort(packed.ranking)[item], "money": money})
    expected = lines.group_by("basket", "code").sum().sort("basket", "code")
    assert np.array_equal(np.repeat(np.arange(90_005), np.diff(packed.offsets)), expected["basket"])
    assert np.array_equal(packed.codes, expected["code"])
    assert np.array_equal(packed.values["money"], expected["money"])
    assert np.array_equal(packed.counts, np.bincount(packed.codes, minlength=70_000))


def test_take_keeps_codes_and_counts_anew():
    baskets = Baskets.from_lines(np.array([0, 0, 1, 2]), pl.Series(["b", "a", "b", "c"]), 3)
    some = baskets.take(np.array([2, 0]))
    assert some.to_lists() == [["c"], ["b", "a"]]
    assert some.counts.tolist() == [1, 1, 1]
    assert baskets.ids.dtype == pl.Enum(["a", "b", "c"])
    assert repr(baskets) == "<Baskets: 3 baskets of 3 items; best sellers 'b', 'a', 'c'>"
