"""Each signal of the blend decides a planted case, and together they clear a floor on real orders."""

from functools import cache, partial

import numpy as np

import basket
from basket.evaluation.tasks import cart_methods, cart_task
from basket.methods.blend import tuning
from basket.methods.fitting.splits import on_their_own, split
from benchmarks.shops import online_retail
from tests.orders import baskets_of


def built(lists, customers=None, days=None):
    return basket.build(baskets_of(lists, customers, days), tune=False, max_len=2)


def scores(model, cart, customer=None):
    return {each.item: each.score for each in model.complete_cart(cart, customer=customer, backfill=False)}


@cache
def with_habits():
    """Coffee goes with milk as often as with sugar. Ann buys kibble every time, and once bought sugar."""
    lists = [["coffee", "milk"], ["coffee", "sugar"], ["nails", "hammer"]] * 30
    return built([*lists, ["sugar"], *[["kibble"]] * 5], [None] * 90 + ["ann"] * 6)


def test_damped_counts_serve_the_items_beyond_ease(monkeypatch):
    monkeypatch.setattr(tuning, "Recipe", partial(tuning.Recipe, ease_items=2))
    model = built([["bread", "milk"]] * 60 + [["wick", "lamp oil"]] * 6 + [["wick", "bread"]] * 3)
    assert list(scores(model, ["wick"])) == ["lamp oil", "bread"]


def test_ease_discounts_a_pair_that_a_third_item_explains():
    """Tonic meets lime only because both go with gin."""
    model = built([["gin", "tonic", "lime"]] * 240 + [["gin", "tonic"]] * 240 + [["lime", "mint"]] * 100)
    found = scores(model, ["lime"])
    assert model.also_bought("lime")[0].item != "mint"
    assert found["mint"] > found["tonic"]


def test_ease_weighs_against_what_the_cart_rules_out():
    model = built(
        [["charger", "phone a", "case a"]] * 40 + [["charger", "phone b"]] * 40 + [["charger", "case a"]] * 40
    )
    assert scores(model, ["charger", "phone b"]).get("case a", 0) < 0.8 * scores(model, ["charger"])["case a"]


def test_recent_orders_outweigh_more_old_ones():
    model = built(
        [["razor", "old blade"]] * 40 + [["razor", "new blade"]] * 30 + [["old blade"]] * 3,
        days=[0] * 40 + [300] * 33,
    )
    assert list(scores(model, ["razor"])) == ["new blade", "old blade"]


def test_a_habit_shows_in_a_cart_that_says_nothing_of_it():
    assert "kibble" not in scores(with_habits(), ["nails"])
    assert scores(with_habits(), ["nails"], "ann")["kibble"] > 0.01


def test_a_past_purchase_boosts_what_the_cart_speaks_for():
    guest, ann = scores(with_habits(), ["coffee"]), scores(with_habits(), ["coffee"], "ann")
    habit = scores(with_habits(), ["nails"], "ann").get("sugar", 0)
    assert ann["sugar"] - habit > 1.5 * guest["sugar"]
    assert ann["milk"] == guest["milk"]


def test_a_staple_is_likelier_to_be_bought_again_than_a_one_off():
    staple, one_off = with_habits().buy_again("ann", backfill=False)
    assert staple.item == "kibble" and staple.score > 0.5 > one_off.score


def test_ease_on_histories_finds_what_never_shares_a_cart():
    lists = [["printer"], ["ink"]] * 20 + [["printer"]] + [["bread"]] * 50
    model = built(lists, [f"c{n // 2}" for n in range(41)] + [None] * 50)
    assert [each.item for each in model.for_customer("c20", backfill=False)] == ["ink"]


def test_the_blend_clears_its_floor_on_real_orders(shared):
    """Guests' hit rate is 1.58 times commonality's, and 1.45 times without EASE."""
    train, test = split(online_retail(), 0.2)
    methods = cart_methods(basket.build(on_their_own(train), max_len=2, scores=[]), 10)
    carts = cart_task(test, len(test), np.random.default_rng(0))
    plain, guests, known = (
        carts.hit_rate(methods[name]) for name in ("commonality", "blend", "blend+history")
    )
    assert guests >= 1.52 * plain
    assert known >= 1.69 * plain
