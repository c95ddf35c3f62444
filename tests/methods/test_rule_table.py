from collections import Counter
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import basket
from basket.methods.base import Fitted
from basket.methods.bundles import fit as bundles
from basket.methods.fitting.training_set import TrainingSet
from basket.methods.rules import fit as rules
from basket.mining.columns import looked_up
from basket.settings.rule_table import RuleTableSettings
from tests.mining.naive import as_itemsets, as_rules
from tests.mining.test_rules import rule


def noise(orders, items=60, seed=0):
    """Unrelated items, with milk in most orders."""
    random = np.random.default_rng(seed)
    return [
        [f"n{n}" for n in random.choice(items, random.integers(1, 5), replace=False)]
        + ["milk"] * (random.random() < 0.6)
        for _ in range(orders)
    ]


def planted(orders, every=5):
    return [items + ["tea", "cup", "pot"] * (row % every == 0) for row, items in enumerate(noise(orders))]


def mine_tables(baskets, settings):
    training = TrainingSet(baskets, settings.min_customers)
    fitted = rules.fit(training, settings, Fitted())
    fitted |= bundles.fit(training, settings, fitted)
    ordinary = training.up_to(fitted.info["thresholds"]["max_order_size"])
    found = bundles.mine_bundles(ordinary, training.covers, settings.min_customers)
    return SimpleNamespace(**fitted.tables | {"bundles": found}, **fitted.info, choices=fitted.choices)


def bundles_of(baskets, tables):
    table = tables.bundles.with_columns(
        looked_up("companions", baskets.ids), item=baskets.ids[tables.bundles["item"]]
    )
    return {(row["item"], frozenset(row["companions"])): row for row in table.to_dicts()}


@pytest.mark.parametrize(("orders", "every"), [(50, 3), (500, 5), (50_000, 100)])
def test_a_planted_bundle_is_all_that_is_found_in_a_shop_of_any_size(orders, every):
    baskets = basket.read(planted(orders, every))
    tables = mine_tables(baskets, RuleTableSettings())
    assert {a | c for a, c in as_rules(tables.rules)} == {
        frozenset(p.split()) for p in ("tea cup", "tea pot", "cup pot")
    }
    assert tables.rules.height == 3
    assert f"(3 of {baskets.n_items}) have a bundle" in tables.choices[-1]
    bundles = bundles_of(baskets, tables)
    assert bundles["tea", frozenset(["cup", "pot"])]["count"] == -(-orders // every)
    assert not any("milk" in companions for _, companions in bundles)


def test_unrelated_items_give_no_rule_and_say_so():
    tables = mine_tables(basket.read(noise(3000)), RuleTableSettings())
    assert tables.rules.is_empty()
    assert tables.bundles.height <= 2
    assert all(text in tables.choices[-2] for text in ("No rule passes", "basket categories", "basket rules"))


def test_outsize_orders_make_no_rule_but_count_in_the_figures():
    wholesale = [[*(f"w{n}" for n in range(300)), "tea", "cup"]] * 12
    lists = planted(1000) + wholesale
    baskets = basket.read(lists)
    tables = mine_tables(baskets, RuleTableSettings())
    assert "(12 of 1,012)" in tables.choices[0]
    assert as_rules(tables.rules, "count", "customers")[rule("cup", "tea")] == (212, 212)
    assert not any(item.startswith("w") for item, _ in bundles_of(baskets, tables))
    assert all(
        count == sum(items <= set(row) for row in lists)
        for items, count in as_itemsets(tables.itemsets).items()
    )


@pytest.mark.parametrize(("buyers", "shown"), [(2, False), (3, True)])
def test_a_bundle_needs_three_customers(buyers, shown):
    lists = [["tea", "cup"]] * 30 + noise(500)
    lines = [
        (row, item, f"c{row % buyers if row < 30 else row}")
        for row, items in enumerate(lists)
        for item in items
    ]
    frame = pl.DataFrame(lines, ["order", "item", "customer"], orient="row")
    baskets = basket.read(frame, order="order", item="item", customer="customer")
    tables = mine_tables(baskets, RuleTableSettings())
    assert (("tea", frozenset(["cup"])) in bundles_of(baskets, tables)) == shown


def test_given_thresholds_hold():
    baskets = basket.read(planted(500))
    tables = mine_tables(baskets, RuleTableSettings(min_support=0.1, min_confidence=0.5, fdr=1))
    assert tables.thresholds["min_count"] == 50
    assert rule("tea", "milk") in as_rules(tables.rules)
    assert tables.rules["confidence"].min() >= 0.5
    assert as_itemsets(tables.itemsets) == as_itemsets(basket.frequent_itemsets(baskets, min_count=50))


def test_milk_is_not_everyones_partner_in_groceries(shared):
    baskets = basket.read(shared / "data/groceries/groceries.csv")
    best = {}
    for item, companions in bundles_of(baskets, mine_tables(baskets, RuleTableSettings())):
        best.setdefault(item, companions)
    assert len(best) > 50
    assert Counter(best.values()).most_common(1)[0][1] < 12
    assert best["flour"] == {"sugar"}


@pytest.mark.parametrize(
    "lists",
    [
        [["tea", "cup", "pot"]] * 20 + [["beans", "mill"]] * 20 + [["beans"]] * 10 + [["soap"]] * 20,
        [["tea", "cup"]] * 25 + [["soap"]] * 25,
        [["tea", "cup"]] * 10 + [["beans", "mill"]] * 10,
        [["tea", "cup", "pot"]] * 12 + [[f"n{n % 9}"] for n in range(38)],
    ],
)
def test_a_bundle_is_found_when_it_is_all_that_its_orders_hold(lists):
    baskets = basket.read(lists)
    tables = mine_tables(baskets, RuleTableSettings())
    assert rule("cup", "tea") in as_rules(tables.rules)
    assert ("tea", frozenset(lists[0][1:])) in bundles_of(baskets, tables)


@pytest.mark.parametrize(
    "lists",
    [
        [["tea", "cup", "pot"]] * 6 + [["beans", "mill"]] * 6,
        [["tea", "cup"], ["tea"], ["soap"], ["beans"]] * 200,
    ],
)
def test_a_bundle_is_found_where_basket_size_alone_would_explain_it(lists):
    baskets = basket.read(lists)
    assert ("tea", frozenset(lists[0][1:])) in bundles_of(baskets, mine_tables(baskets, RuleTableSettings()))
