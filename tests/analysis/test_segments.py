import numpy as np
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import fisher_exact

import basket
from basket.analysis import subgroups
from basket.analysis.segments import segment_rules
from tests import orders
from tests.analysis.shops import by_rule, independent, rule, shop

FIGURES = "count", "support", "confidence", "lift"
STORES = np.resize(["north", "south", "south", "west"], 2000)


def planted():
    cells = independent(0)
    cells[:, 9] |= cells[:, 2] & (STORES == "west")
    return shop(cells, store=STORES, day=np.arange(2000) / 20)


@pytest.mark.parametrize(
    "options", [{"min_support": 0.03}, {"min_count": 9, "min_confidence": 0.3}, {"top_k": 7}]
)
def test_each_segment_equals_mining_its_orders(options):
    baskets = planted()
    table = segment_rules(baskets, "Store", **options)
    for store in set(STORES):
        own, others = (baskets.take(np.flatnonzero(rows)) for rows in (store == STORES, store != STORES))
        found = table.filter(segment=store)
        assert by_rule(found, *FIGURES) == by_rule(basket.association_rules(own, **options), *FIGURES) != {}
        assert found["confidence_elsewhere"].equals(basket.remeasure(found, others)["confidence"])
        assert found["lift_elsewhere"].equals(basket.remeasure(found, others)["lift"])
        assert set(found["orders"]) == {len(own)}


def test_a_planted_difference_comes_first():
    table = segment_rules(planted(), "store")
    assert table.row(0)[:3] == ("west", ["i02"], ["i09"])
    assert table["differs"][0] == "higher"
    assert by_rule(table.filter(segment="south"), "differs")[rule("i02", "i09")] == ("lower",)


def test_a_bundle_that_only_one_segment_sells_is_commoner():
    cells = independent(0)
    cells[:, 0] = cells[:, 1] = cells[:, 0] & (STORES == "west")
    table = segment_rules(shop(cells, store=STORES), "store")
    assert table.select("segment", "antecedent", "differs").row(0) == ("west", ["i00"], "commoner")


def test_given_rules_are_measured_in_every_segment_and_tested_as_fisher_does():
    baskets = planted()
    given = basket.association_rules(baskets, min_count=9, antecedent="i02", consequent="i09")
    table = segment_rules(baskets, "store", given)
    assert sorted(table["segment"]) == ["north", "south", "west"]
    a, n, b, m = table.select(
        "count", "antecedent_count", "count_elsewhere", "antecedent_count_elsewhere"
    ).row(0)
    p = 2 * fisher_exact([[a, n - a], [b, m - b]], "greater").pvalue
    others = baskets.take(np.flatnonzero(STORES != "west"))
    assert table["lift_elsewhere"][0] == basket.remeasure(given, others)["lift"][0]
    assert table["q_value"][0] == pytest.approx(2 * 3 * p, rel=1e-6, abs=0)
    largest = segment_rules(baskets, "store", given, min_orders=600)
    assert largest.drop("q_value").equals(table.filter(segment="south").drop("q_value"))
    assert segment_rules(baskets, "store", given.clear()).schema == table.schema


def test_like_segments_do_not_differ():
    shops = (shop(independent(seed, 800, 8, mixed=True), store=STORES[:800]) for seed in range(30))
    tables = [segment_rules(each, "store", min_count=4, max_len=3, alpha=0.05) for each in shops]
    assert all(table.height > 100 for table in tables)
    assert sum(table["differs"].count() > 0 for table in tables) <= 2


@pytest.mark.parametrize(("buyers", "differs"), [(1, None), (60, "higher")])
def test_one_customers_standing_order_is_no_difference(buyers, differs):
    cells, customer = independent(1), np.arange(2000)
    rows = np.flatnonzero(STORES == "west")[:60]
    cells[rows, 10] = cells[rows, 11] = True
    customer[rows] = rows[np.arange(60) % buyers]
    table = segment_rules(shop(cells, store=STORES, customer=customer), "store", min_count=10)
    assert by_rule(table.filter(segment="west"), "differs")[rule("i10", "i11")] == (differs,)


@pytest.mark.parametrize(
    ("by", "first", "number"),
    [("weekday", "Monday", 7), ("month", "2025-01", 4), ("week", "2025-W02", 15), ("quarter", "2025-Q1", 2)],
)
def test_calendar_segments_come_in_their_order(by, first, number):
    table = segment_rules(planted(), by, top_k=1, alpha=0)
    assert (table["segment"][0], table.height) == (first, number)


def test_orders_without_a_segment_are_left_out():
    baskets = shop(np.ones((5, 2)), member=[True, None, False, True, None])
    table = segment_rules(baskets, "member", min_count=1, antecedent="i00")
    assert table.select("segment", "count", "count_elsewhere").rows() == [("false", 1, 2), ("true", 2, 1)]
    assert segment_rules(baskets, "member", min_count=9).schema == table.schema


def test_mistakes_are_named():
    baskets = planted()
    with pytest.raises(basket.BasketError, match="did you mean 'store'"):
        segment_rules(baskets, "stor")
    with pytest.raises(basket.BasketError, match="no dates"):
        segment_rules(shop(np.ones((2, 2))), "month")
    with pytest.raises(basket.BasketError, match="In the segment 'north'"):
        segment_rules(baskets, "store", min_count=1, max_rows=50)
    with pytest.raises(basket.BasketError, match="top_k has no effect"):
        segment_rules(baskets, "store", basket.association_rules(baskets, top_k=2), top_k=1)


def test_an_item_that_is_named_need_not_sell_in_every_segment():
    baskets = shop([[1, 1, 0]] * 3 + [[0, 1, 1]] * 2, store=["north"] * 3 + ["south"] * 2)
    table = segment_rules(baskets, "store", min_count=2, antecedent="i00")
    assert table.select("segment", "antecedent", "consequent").rows() == [("north", ["i00"], ["i01"])]
    assert table.schema["antecedent"] == basket.association_rules(baskets, min_count=2).schema["antecedent"]


def test_a_tiny_segment_with_endless_rules_is_passed_over(caplog):
    baskets = shop([[1, 1] + [0] * 10] * 5 + [[1] * 12], store=["north"] * 5 + ["kiosk"])
    table = segment_rules(baskets, "store", min_support=0.5, max_rows=100)
    assert table["segment"].to_list() == ["north"] * 2
    assert "kiosk" in caplog.text
    with pytest.raises(basket.BasketError, match="'kiosk'"):
        segment_rules(baskets, "store", min_count=1, max_rows=100)


@pytest.mark.parametrize(
    "options", [{"min_count": 3}, {"min_count": 2, "drop_redundant": True}, {"min_count": 999}]
)
def test_one_search_for_all_segments_gives_the_rules_of_one_for_each(monkeypatch, options):
    options = {"by": "customer", "min_orders": 8, "min_confidence": 0.3, "max_len": 3} | options
    together = basket.segment_rules(orders.shop(), **options)
    assert together.is_empty() == (options["min_count"] == 999)
    monkeypatch.setattr(subgroups, "mined_together", lambda *_: None)
    assert_frame_equal(together, basket.segment_rules(orders.shop(), **options), check_exact=True)
