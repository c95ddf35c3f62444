import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import basket
from basket.measures.fisher import log_tail, log_tail_floor, log_tails
from basket.measures.rules import measure
from tests.mining import naive
from tests.mining.naive import as_itemsets, as_rules
from tests.mining.test_itemsets import small_shops
from tests.mining.test_rules import COUNTS, rule

cell = st.integers(1, 30) | st.integers(1, 5000)


@given(cell, cell, cell, cell)
def test_measures_equal_scipys(a, b, c, d):
    def ours(name):
        return pytest.approx(float(measure(name, a, a + b, a + c, a + b + c + d)), rel=1e-8, abs=1e-300)

    table = [[a, b], [c, d]]
    fisher = stats.fisher_exact(table, alternative="greater")
    assert (fisher.statistic, fisher.pvalue) == (ours("odds_ratio"), ours("fisher_p"))
    assert stats.chi2_contingency(table, correction=False).statistic + 1 == pytest.approx(
        ours("chi_square").expected + 1
    )
    sides = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [a, b, c, d], axis=0)
    assert stats.pearsonr(*sides.T).statistic + 2 == pytest.approx(ours("phi").expected + 2)
    interval = stats.binomtest(a, a + b).proportion_ci(method="wilson")
    assert tuple(interval) == (ours("confidence_low"), ours("confidence_high"))
    assert abs(b - c) / (a + b + c) == ours("imbalance_ratio")


@given(cell, cell, cell, cell | st.integers(10**5, 10**8))
def test_the_quick_floor_is_under_fishers_tail(a, b, c, d):
    counts = a, a + b, a + c, a + b + c + d
    assert log_tail_floor(*counts) <= log_tail(*counts) + 1e-6


def test_fishers_tail_at_its_edges():
    assert log_tails([0, 5, 5], 5, [3, 10, 5], 10).tolist() == pytest.approx([0, 0, -math.log(252)])
    assert log_tails(5000, 5000, 5000, 10**6) == pytest.approx(-math.log(math.comb(10**6, 5000)))


def test_the_interval_of_lift_holds_the_truth_19_times_in_20():
    a, b, c, d = np.random.default_rng(0).multinomial(5000, [0.03, 0.07, 0.17, 0.73], 4000).T
    low, high = (measure(name, a, a + b, a + c, a + b + c + d) for name in ("lift_low", "lift_high"))
    assert np.mean((low <= 1.5) & (high >= 1.5)) == pytest.approx(0.95, abs=0.012)


@given(small_shops, small_shops)
def test_remeasuring_counts_the_same_rows_in_other_baskets(first, later):
    def count(items):
        return sum(items <= set(row) for row in later)

    baskets = basket.read([[str(item) for item in row] for row in later])
    rules = basket.association_rules(basket.read(first), min_count=1, max_len=4)
    measured = basket.remeasure(rules, baskets, measures=COUNTS)
    assert list(as_rules(measured, *COUNTS).items()) == [
        ((a, c), (count(a | c), count(a), count(c))) for a, c in as_rules(rules)
    ]
    itemsets = basket.frequent_itemsets(basket.read(first), min_count=1)
    assert as_itemsets(basket.remeasure(itemsets, baskets)) == {s: count(s) for s in naive.itemsets(first, 1)}


def test_customers_and_money():
    lines = pl.DataFrame(
        {
            "order": [1, 1, 2, 2, 2, 3, 3, 4, 5, 6],
            "item": list("ababcabaab"),
            "customer": ["x", "x", "x", "x", "x", None, None, "y", None, "y"],
            "quantity": [1, 2, 1, 1, 1, 1, 1, 1, 1, 4],
            "price": [10.0, 3, 10, 3, 50, 10, 3, 10, 10, 3],
        }
    )
    baskets = basket.read(lines, **{name: name for name in lines.columns})
    rules = basket.association_rules(baskets, min_count=3, measures=["customers", "revenue", "at_stake"])
    assert as_rules(rules, "customers", "revenue", "at_stake") == {
        rule("a", "b"): (2, 42, 2 * 24 / 4),
        rule("b", "a"): (2, 42, 1 * 50 / 5),
    }
    itemsets = basket.frequent_itemsets(baskets, min_count=3, min_len=2, measures="all")
    assert itemsets.drop("items").to_dicts() == [{"count": 3, "support": 0.5, "customers": 2, "revenue": 42}]


def test_the_profile_gives_the_sizes_of_the_real_results():
    baskets = basket.read(naive.shop("few items", seed=0)[0])
    profile = basket.support_profile(baskets, max_rows=1500)
    assert profile["rules"].has_nulls()
    assert profile.height > 15
    for count, support, _, itemsets, rules in profile.iter_rows():
        found = basket.frequent_itemsets(baskets, min_support=support).height
        assert itemsets == (found if found <= 1500 else None)
        found = basket.association_rules(baskets, min_count=count, min_confidence=0.5).height
        assert rules == (found if found <= 1500 else None)
