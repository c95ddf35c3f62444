from datetime import date

import numpy as np
import pytest

import basket
from basket.analysis.changes import rule_changes
from basket.analysis.periods import periods
from tests.analysis.shops import by_rule, independent, rule, shop

DAY = np.arange(4000) / 40
LATE = DAY >= 50
SPLIT = "2025-02-25"


def planted():
    rng, cells = np.random.default_rng(1), independent(0, 4000, 14)
    for left, before, after in [(0, 0.5, 0.9), (2, 0.9, 0.5), (4, 0.7, 0.7)]:
        cells[:, left + 1] = np.where(
            cells[:, left], rng.random(4000) < np.where(LATE, after, before), cells[:, left + 1]
        )
    cells[:, 7], cells[:, 6] = (cells[:, 6] & LATE,) * 2
    cells[:, 9], cells[:, 8] = (cells[:, 8] & ~LATE,) * 2
    return cells


def test_each_kind_of_change_is_told():
    change = by_rule(rule_changes(shop(planted(), day=DAY), max_len=2), "change")
    pairs = ["i00 i01", "i02 i03", "i04 i05", "i06 i07", "i08 i09"]
    assert [change[rule(*pair.split())][0] for pair in pairs] == ["rose", "fell", "held", "new", "gone"]


def test_the_rules_are_those_of_either_period_with_the_figures_of_both():
    cells, options = planted(), {"min_support": 0.04, "min_confidence": 0.3}
    halves = shop(cells[~LATE]), shop(cells[LATE])
    table = rule_changes(shop(cells, day=DAY), split=SPLIT, **options)
    mined = [by_rule(basket.association_rules(half, **options)) for half in halves]
    assert set(by_rule(table)) == {*mined[0], *mined[1]}
    assert table.height == len(by_rule(table))
    for when, half in zip(("before", "after"), halves, strict=True):
        for column in basket.remeasure(table, half, "antecedent_count").drop("antecedent", "consequent"):
            assert table[f"{column.name}_{when}"].equals(column)
    assert by_rule(rule_changes(*halves, **options), "change") == by_rule(table, "change")


@pytest.mark.parametrize("split", [SPLIT, "2025-04-01"])
def test_an_unchanged_shop_holds_although_rules_flicker_around_the_threshold(split):
    shops = (shop(independent(seed, 1000, 8, mixed=True), day=DAY[::4]) for seed in range(20))
    tables = [rule_changes(each, split=split, min_count=5, min_confidence=0.4, alpha=0.05) for each in shops]
    assert all(((table["count_after"] < 5) | (table["confidence_after"] < 0.4)).any() for table in tables)
    assert sum((table["change"] != "held").any() for table in tables) <= 1


def test_a_short_period_does_not_make_a_rule_gone():
    table = rule_changes(shop(planted(), day=DAY), split="2025-04-06", min_count=300, max_len=2)
    change, count = by_rule(table, "change", "count_after")[rule("i02", "i03")]
    assert change == "fell" and count < 300


@pytest.mark.parametrize(("buyers", "change"), [(1, "held"), (80, "new")])
def test_one_customers_standing_order_is_no_change(buyers, change):
    cells, customer = np.hstack([independent(0, 4000), np.zeros((4000, 2), bool)]), np.arange(4000)
    cells[-80:, 12:], customer[-80:] = True, 5000 + np.arange(80) % buyers
    table = rule_changes(shop(cells, day=DAY, customer=customer), max_len=2)
    assert by_rule(table, "change")[rule("i12", "i13")] == (change,)


def test_given_rules_may_name_items_that_never_sold():
    given = basket.association_rules(
        basket.read([["i00", "i01"], ["i00", "tea"]]), min_count=1, antecedent="i00"
    )
    table = rule_changes(shop(planted(), day=DAY), rules=given)
    assert by_rule(table, "change") == {rule("i00", "i01"): ("rose",), rule("i00", "tea"): ("held",)}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "01-06 02-24 02-25 04-15"),
        ({"split": "2025-03"}, "01-06 02-28 03-01 04-15"),
        ({"before": "2025-01", "after": "2025-03"}, "01-06 01-31 03-01 03-31"),
        ({"before": "2025-01-10..2025-02"}, "01-10 02-28 03-01 04-15"),
        ({"after": "last 10 days"}, "01-06 04-05 04-06 04-15"),
    ],
)
def test_periods(options, expected):
    found = periods(shop(np.ones((4000, 1)), day=DAY), **options)
    assert " ".join(f"{day:%m-%d}" for period in found for day in period[1:]) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "soon"}, "'soon' is not clear as split"),
        ({"split": date(2020, 1, 1)}, "run from 2025-01-06 to 2025-04-15"),
        ({"after": 2031}, "No order falls under after '2031'"),
        ({"before": ("2025-01", "2025-02"), "after": "2025-02"}, "overlap"),
        ({"split": SPLIT, "after": "2025-03"}, "both given"),
        ({"measures": "phi"}, "measures has no effect"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(basket.BasketError, match=message):
        rule_changes(shop(np.ones((100, 2)), day=DAY[::40]), **options)


def test_a_launch_within_a_period_is_marked_and_follows_other_changes():
    cells = planted()
    cells[DAY < 25, 5] = False
    table = rule_changes(shop(cells, day=DAY), max_len=2)
    found = by_rule(table, "change", "range_changed")
    assert [found[rule(*pair)] for pair in (("i00", "i01"), ("i04", "i05"), ("i08", "i09"))] == [
        ("rose", False),
        ("rose", True),
        ("gone", True),
    ]
    assert table.filter(table["change"] != "held")["range_changed"].is_sorted()
    assert rule_changes(shop(cells, day=DAY), rules=table[:3].to_pandas()).height == 3
