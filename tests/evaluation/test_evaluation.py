import numpy as np
import polars as pl
import pytest

import basket
from basket.errors import InputError
from basket.evaluation.metrics import interval, judge, summarise
from basket.evaluation.tasks import cart_task, compare, customer_tasks
from basket.methods.blend import fit as blending
from basket.methods.fitting.splits import split
from basket.settings.evaluation import EvaluationSettings
from tests.orders import baskets_of, shop


def test_the_metrics_of_one_list():
    assert judge("abcd", {"b"}, 3) == pytest.approx((1, 1 / 2, 1 / np.log2(3)))
    assert judge("abcd", {"d"}, 3) == (0, 0, 0)
    assert judge("abc", set("acxy"), 3) == pytest.approx((1 / 2, 1, 1.5 / (1.5 + 1 / np.log2(3))))


def test_coverage_and_popularity_bias():
    summary = summarise(
        [["a"], ["a"]], [{"a"}, {"b"}], np.arange(2), {"a": 0.3, "b": 0.1, "c": 0.1, "d": 0.1}, 1
    )
    assert (summary["recall"], summary["coverage"]) == (0.5, 0.25)
    assert summary["popularity_bias"] == pytest.approx(1.5)


def test_intervals_hold_the_truth_when_a_customers_carts_are_alike():
    random, customers = np.random.default_rng(0), np.arange(80).repeat(10)
    samples = ((random.random(800) < random.beta(0.6, 1.4, 80)[customers]) * 1.0 for _ in range(600))
    held = np.mean([low <= 0.3 <= high for low, high in (interval(sample, customers) for sample in samples)])
    assert 0.92 < held < 0.98
    assert interval(np.zeros(10), np.arange(10))[1] > 0.2


def test_the_split_is_by_time_whatever_the_row_order():
    train, test = split(baskets_of([[n] for n in range(10)], days=[9, 0, 8, 1, 2, 3, 4, 5, 6, 7]), 0.2)
    assert (len(train), test.to_lists()) == (8, [[2], [0]])


def test_the_cases_follow_the_protocol():
    train = baskets_of([["a"], ["b"]], ["ann", None])
    test = baskets_of([["a", "c"], ["d"], ["e"], ["f", "g", "h"]], ["ann", "ann", "bob", None])
    carts = cart_task(test, 99, np.random.default_rng(0)).cases
    assert [({*case.known, *case.wanted}, len(case.known)) for case in carts] == [
        ({"a", "c"}, 1),
        ({*"fgh"}, 2),
    ]
    next_basket, new_items = customer_tasks(train, test, 99, np.random.default_rng(0))
    assert [(case.customer, case.wanted) for case in next_basket.cases] == [("ann", {"a", "c"})]
    assert [case.wanted for case in new_items.cases] == [{"c"}]


def test_no_test_order_reaches_training_or_tuning():
    orders, customers, days = shop().to_lists(), shop().orders["customer"], np.arange(2400) / 8
    rewritten = orders[:1920] + [["a7/11", "only in the test", f"x{n % 9}"] for n in range(480)]
    versions = []

    def fit(train):
        model = basket.build(train)
        versions.append(model.version)
        return model

    for lists in (orders, rewritten):
        compare(baskets_of(lists, customers, days), fit, EvaluationSettings(max_cases=5))
    assert versions[0].info == versions[1].info
    assert all(table.equals(versions[1].tables[name]) for name, table in versions[0].tables.items())


def test_the_expected_hit_rate_comes_from_orders_that_nothing_was_fitted_on(monkeypatch):
    seen = {}

    def spy(name, real, orders_of):
        def call(*arguments):
            seen[name] = {time for each in orders_of(*arguments) for time in each.orders["time"]}
            return real(*arguments)

        monkeypatch.setattr(blending, name, call)

    spy("Tuner", blending.Tuner, lambda past, later, _: (past.baskets, later))
    spy("_check_carts", blending._check_carts, lambda orders: (orders,))
    basket.build(shop())
    assert len(seen["_check_carts"]) == 160
    assert not seen["Tuner"] & seen["_check_carts"]


def test_every_method_is_compared_and_the_blend_leads():
    results = basket.evaluate(shop())
    carts = dict(results.filter(task="cart").select("method", "recall").iter_rows())
    assert {"rules", "commonality", "jlh", "gnd", "llr", "best_sellers"} < set(carts)
    assert max(carts, key=carts.get) == "blend+history"
    assert results["task"].unique(maintain_order=True).to_list() == [
        "cart",
        "next_basket",
        "new_items",
        "complements",
    ]
    assert results.select(pl.col("recall").is_between("recall_low", "recall_high").all()).item()


def test_orders_with_nothing_to_test_are_refused():
    with pytest.raises(InputError, match="more orders"):
        basket.evaluate([["a"], ["b"]] * 20)
