"""Complements, alternatives and `across`, in a shop where the right answers are planted."""

import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import basket
from basket.errors import SettingError
from basket.ranking.merchandising import Merchandising
from tests.orders import baskets_of
from tests.partitions import partitioned

TYPES = ("pasta", "sauce", "torch", "battery", "tea", "soap", "jam", "bag")
PARTNER = {"pasta": "sauce", "torch": "battery"}


def kind(item):
    return item.partition("/")[0]


@cache
def orders():
    """Bananas are in half the orders. Bags are bought many at a time, with jam. Tea drinkers alternate
    between tea/n and tea/n+6. One customer buys soap/0 with "secret", and pasta/rare sells once, alone."""
    random, lists, customers = np.random.default_rng(0), [], []
    for _ in range(4000):
        customer, items = int(random.integers(300)), set()
        for name in random.choice(TYPES, random.integers(1, 4), replace=False).tolist():
            number = customer % 6 + 6 * random.integers(2) if name == "tea" else random.integers(12)
            items.add(f"{name}/{number}")
            if name in PARTNER and random.random() < 0.6:
                items.add(f"{PARTNER[name]}/{random.integers(2)}")
        if random.random() < 0.04:
            items = {f"bag/{n}" for n in random.choice(12, 10, replace=False)}
            items |= {"jam/0"} if random.random() < 0.6 else set()
        lists.append(sorted(items | ({"bananas"} if random.random() < 0.5 else set())))
        customers.append(f"c{customer}")
    lists += [["soap/0", "secret"]] * 30 + [["pasta/rare"]]
    customers += ["c0"] * 31
    price = lambda item: 2.0 + (int(item[-1]) if item[-1].isdigit() else 3)  # noqa: E731
    days = np.random.default_rng(1).permutation(len(lists)) / 20
    return baskets_of(lists, customers, days, type=kind, price=price, brand=lambda item: item[-1])


@cache
def model():
    return basket.build(orders(), tune=False)


def ids(answer):
    return [each.item for each in answer]


def test_complements_are_other_types_one_of_each_and_not_the_best_seller():
    for item in model().catalogue["item"]:
        kinds = [kind(each) for each in ids(model().complements(item))]
        assert len({kind(item), *kinds}) == 6
        assert kinds[0] == PARTNER.get(kind(item), kinds[0])
    assert not any(model().complements(f"{name}/3")[0].item == "bananas" for name in PARTNER)
    assert ids(model().complements("pasta/3", 2)) == ids(model().complements("pasta/3"))[:2]


def test_a_rare_product_borrows_and_every_reason_is_true():
    lists = [set(items) for items in orders().to_lists()]
    assert "of its type (pasta)" in model().complements("pasta/rare")[0].reason
    for item in ("pasta/rare", "pasta/1", "torch/5", "bag/2"):
        for each in model().complements(item, backfill=False):
            by_type = "its type" in each.reason
            own = [o for o in lists if (kind(item) in map(kind, o) if by_type else item in o)]
            assert each.reason.startswith(
                f"in {sum(each.item in o for o in own):,} of the {len(own):,} orders"
            )


def test_a_type_that_has_hardly_sold_is_filled_from_its_category():
    lists = [["pasta", "sauce"]] * 20 + [["bananas"]] * 100 + [["gnocchi"]]
    aisle = lambda item: "Italian" if item in ("pasta", "gnocchi") else item  # noqa: E731
    shop = basket.build(baskets_of(lists, type=str, category=aisle), tune=False)
    first, second = shop.complements("gnocchi", 2)
    assert (first.item, first.fallback, second.item) == ("sauce", True, "bananas")
    assert first.reason == "goes with a best seller of its category (Italian)"
    assert not shop.complements("gnocchi", backfill=False)


def test_one_customer_makes_no_complement():
    assert "secret" not in ids(model().complements("soap/0", 20, backfill=False))
    assert ids(basket.build(orders(), tune=False, min_customers=1).complements("soap/0", 1)) == ["secret"]


def test_the_habits_of_three_buyers_choose_within_a_type_and_those_of_two_do_not():
    """Any pasta goes with sauce/0, and now and then with sauce/1. Six people buy a rare pasta alone, and
    some of them buy sauce/1 every other day. One buys sauce/1 only with pasta/two, which must not count."""
    lists = [[f"pasta/{n % 5}", f"sauce/{int(n % 4 == 0)}"] for n in range(200)]
    lists += [[f"tea/{n % 7}", f"jam/{n % 9}"] for n in range(1500)]
    customers = list(range(len(lists)))
    for pasta, fans in (("pasta/three", 3), ("pasta/two", 2)):
        for buyer in range(6):
            own = [[pasta, "bag/0"]] * 4 + [["sauce/1" if buyer < fans else "tea/0"]] * 20
            own += [[pasta, "sauce/1"]] * 5 * (pasta == "pasta/two" and buyer == 5)
            lists, customers = lists + own, customers + [f"{pasta}{buyer}"] * len(own)
    shop = basket.build(
        baskets_of(lists, list(map(str, customers)), np.zeros(len(lists)), type=kind), tune=False
    )
    sauces = {
        pasta: next(each for each in shop.complements(pasta) if kind(each.item) == "sauce")
        for pasta in ("pasta/three", "pasta/two")
    }
    assert ids(sauces.values()) == ["sauce/1", "sauce/0"]
    assert sauces["pasta/three"].reason.startswith("in 55 of the 253 orders with a product of its type")


def test_alternatives_are_of_the_type_and_led_by_what_buyers_switch_to():
    for number in range(6):
        found = model().alternatives(f"tea/{number}", 11)
        assert (found[0].item, {kind(each) for each in ids(found)}) == (f"tea/{number + 6}", {"tea"})
        assert not any(each.fallback for each in found)
    buyers = [
        {
            c
            for c, items in zip(orders().orders["customer"], orders().to_lists(), strict=True)
            if item in items
        }
        for item in ("tea/0", "tea/6")
    ]
    counts = re.findall(r"\d+", model().alternatives("tea/0")[0].reason)[:2]
    assert list(map(int, counts)) == [len(buyers[0] & buyers[1]), len(buyers[0])]


def test_substitutes_finds_the_pairs_that_buyers_switch_between_and_no_others():
    found = basket.substitutes(orders()).drop_nulls("switchers")
    pairs = {frozenset(pair) for pair in found["item", "substitute"].iter_rows()}
    assert pairs == {frozenset((f"tea/{n}", f"tea/{n + 6}")) for n in range(6)}
    assert found["count"].sum() == 0 and (found["switchers"] <= found["shared_buyers"]).all()


def test_cheaper_and_dearer_go_by_todays_prices():
    today = model().with_merchandising(Merchandising(prices={"jam/9": 1.0}))
    assert set(ids(today.alternatives("jam/1", price="cheaper"))) == {"jam/0", "jam/10", "jam/9"}
    assert set(ids(today.alternatives("jam/6", price="dearer"))) == {"jam/7", "jam/8"}
    with pytest.raises(SettingError, match="cheaper"):
        today.alternatives("jam/1", price="cheap")


def test_stock_and_pins_apply():
    first = model().complements("pasta/1")[0].item
    state = Merchandising(
        out_of_stock=frozenset({first, "tea/0", "tea/6"}), pins={"torch/1": ("torch/2", "battery/7")}
    )
    today = model().with_merchandising(state)
    assert ids(today.complements("pasta/1", 1)) == list({"sauce/0", "sauce/1"} - {first})
    assert {kind(each) for each in ids(today.alternatives("tea/0"))} == {"tea"}
    assert "tea/6" not in ids(today.alternatives("tea/0"))
    pinned = ids(today.complements("torch/1"))
    assert pinned[0] == "battery/7" and not {"battery", "torch"} & set(map(kind, pinned[1:]))


def test_across_leaves_out_the_sources_own_group():
    assert set(map(kind, ids(model().bought_together("bag/2")))) == {"bag"}
    assert ids(model().bought_together("bag/2", across="type")) == ["jam/0"]
    assert not {"bag", "tea"} & set(
        map(kind, ids(model().complete_cart(["bag/2", "tea/1"], 60, across="type")))
    )
    assert not any(each.endswith("2") for each in ids(model().also_bought("bag/2", 60, across="brand")))
    table = model().item_table(across="type")
    assert all(kind(one) != kind(other) for one, other in table["item", "recommendation"].iter_rows())
    with pytest.raises(SettingError, match="no category"):
        model().also_bought("bag/2", across="category")


def test_an_older_model_says_to_build_again(tmp_path):
    older = basket.load(
        shutil.copytree(Path(__file__).parents[1] / "model/format_1/model", tmp_path / "model")
    )
    item = older.catalogue["item"][0]
    for lookup in (
        older.complements,
        older.alternatives,
        lambda item: older.also_bought(item, across="type"),
    ):
        with pytest.raises(SettingError, match="build it again"):
            lookup(item)


def test_evaluate_judges_both():
    results = basket.evaluate(orders(), tune=False, max_cases=200, k=2)
    rows = {(row["task"], row["method"]): row for row in results.iter_rows(named=True)}
    assert rows["complements", "complements"]["excess"] > 5 + rows["complements", "best_sellers"]["excess"]
    assert rows["switch", "alternatives"]["recall"] > 0.2


def test_partitions_give_the_same_tables_and_reasons_count_an_outsize_order():
    lists = [
        *orders().to_lists(),
        ["pasta/1", "pasta/2", "sauce/0", "sauce/1", *(f"x/{n}" for n in range(3000))],
    ]
    customers, days = [*orders().orders["customer"], "depot"], np.arange(len(lists)) / 20
    baskets = baskets_of(lists, customers, days, type=kind, price=len, brand=lambda item: item[-1])
    whole, parts = (basket.build(each, tune=False) for each in (baskets, partitioned(baskets, 3)))
    for name in ("complements", "complements.rows", "alternatives", "alternatives.rows"):
        assert_frame_equal(parts.version.tables[name], whole.version.tables[name], check_exact=True)
    with_type = [order for order in lists if "pasta" in map(kind, order)]
    for item, own in (
        ("pasta/1", [order for order in lists if "pasta/1" in order]),
        ("pasta/rare", with_type),
    ):
        sauce = parts.complements(item)[0]
        assert kind(sauce.item) == "sauce"
        assert sauce.reason.startswith(f"in {sum(sauce.item in o for o in own):,} of the {len(own):,} orders")
