import numpy as np
import polars as pl
import pytest

import basket
from basket.mining.sequences import ends
from tests.analysis.shops import regulars, shop
from tests.mining import naive_sequences as naive


def by_definition(histories, **gaps):
    """Rule -> count, confidence, days."""
    rules = {}
    for pattern, count in naive.patterns(histories, 3, **gaps).items():
        if len(pattern) > 1 and len(pattern[-1]) == 1:
            returning, waits = 0, []
            for history in histories:
                places = naive.ends(history, pattern[:-1], **gaps)
                returning += any(place + 1 < len(history) for place in places)
                waits += [
                    history[later][0] - history[place][0]
                    for place in places
                    for later in naive.followers(history, place, **gaps)
                    if pattern[-1] <= history[later][1]
                ][:1]
            rules[pattern] = pytest.approx((count, count / returning, np.mean(waits)))
    return rules


@pytest.mark.parametrize("gaps", [{}, {"max_gap": 4}, {"consecutive": True}])
def test_equals_walking_each_history(gaps, monkeypatch):
    monkeypatch.setattr(ends, "_BATCH", 1)
    histories = naive.random_histories(0, 25, 5, 5, 3)
    table = basket.sequential_rules(naive.as_baskets(histories), min_count=3, repeats=True, **gaps)
    rows = table.select("antecedent", "consequent", "count", "confidence", "days").rows()
    found = {naive.as_pattern([*steps, [item]]): tuple(rest) for steps, item, *rest in rows}
    assert found == by_definition(histories, **gaps)
    assert max(map(len, found)) > 2


@pytest.mark.parametrize("gaps", [{}, {"max_gap": 4}])
def test_constraints_equal_filtering(gaps):
    baskets = naive.as_baskets(naive.random_histories(1, 40, 6, 6, 2))

    def rules(**options):
        return basket.sequential_rules(baskets, min_count=2, **gaps, **options).drop("q_value").rows()

    everything = [(row, [item for step in row[0] for item in step]) for row in rules(repeats=True)]
    for options, keeps in (
        ({}, lambda row, items: len({*items, row[1]}) > len(items)),
        ({"repeats": True, "consequent": 4}, lambda row, items: row[1] == 4),
        (
            {"antecedent": [0, 2], "consequent": 1},
            lambda row, items: sorted([*items, row[1]]) in ([0, 1], [1, 2], [0, 1, 2]) and row[1] == 1,
        ),
        ({"repeats": True, "min_confidence": 0.6}, lambda row, items: row[4] >= 0.6),
        (
            {"repeats": True, "min_confidence": 0.5, "max_len": 3},
            lambda row, items: row[4] >= 0.5 > len(items) - 2,
        ),
    ):
        assert rules(**options) == [row for row, items in everything if keeps(row, items)] != []


def test_bought_later_gives_the_rules_of_two_items():
    baskets = naive.as_baskets(naive.random_histories(2, 60, 6, 6, 2))
    rules = basket.sequential_rules(baskets, min_count=2, max_len=2, max_gap=5)
    pairs = basket.bought_later(baskets, min_count=2, within=5)
    assert [(first, *rest) for [[first]], *rest in rules.rows()] == pairs.rows() != []


@pytest.mark.parametrize("gaps", [{}, {"max_gap": 30}, {"consecutive": True}])
def test_independent_items_have_a_lift_of_one_and_no_clear_rule(gaps):
    """One item is in 40% of the orders, and customers have from one order to hundreds, small or large."""
    cells, customer, day = regulars(0, items=8, mixed=True)
    table = basket.sequential_rules(shop(cells, customer=customer, day=day), min_count=20, max_len=4, **gaps)
    steps = pl.col("antecedent").list.len()
    for rules in (table.filter(steps == 2), table.filter(steps == 3), table.filter(consequent="i00")):
        assert rules["lift"].median() == pytest.approx(1, abs=0.06)
    assert not table["q_value"].count()


def test_a_planted_rule_of_three_steps_comes_first():
    cells, customer, day = regulars(1, items=8, mixed=True)
    order = np.lexsort((day, customer))
    cells, customer, day = cells[order], customer[order], day[order]
    follows = np.roll(cells[:, 1], 2) & np.roll(cells[:, 2], 1) & (np.roll(customer, 2) == customer)
    ink = np.random.default_rng(1).random(len(day)) < np.where(follows, 0.8, 0.02)
    baskets = shop(np.column_stack([cells, ink]), customer=customer, day=day)
    table = basket.sequential_rules(baskets, consecutive=True)
    assert table.row(0)[:2] == ([["i01"], ["i02"]], "i08")
    assert table["lift"][0] > 2
    assert set(table.drop_nulls()["consequent"]) == {"i08"}


def test_a_longer_rule_that_adds_nothing_is_not_clear():
    cells, customer, day = regulars(1, items=8, mixed=True)
    order = np.lexsort((day, customer))
    cells, customer, day = cells[order], customer[order], day[order]
    follows = np.roll(cells[:, 1], 1) & (np.roll(customer, 1) == customer)
    ink = np.random.default_rng(1).random(len(day)) < np.where(follows, 0.8, 0.02)
    baskets = shop(np.column_stack([cells, ink]), customer=customer, day=day)
    table = basket.sequential_rules(baskets, consecutive=True)
    assert table.filter(pl.col("lift") > 1.5, pl.col("count") > 50).height > 3
    assert [row[:2] for row in table.drop_nulls().rows()] == [([["i01"]], "i08")]
