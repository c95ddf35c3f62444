"""Each case forks a process of its own, since what counts is what the parent has done before."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

from basket.model.store import publish
from tests.orders import shop_model

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform does not fork")

PRELUDE = """
import multiprocessing, sys
import basket

def in_child(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(function, arguments).get(60)
        except basket.BasketError as error:
            assert 'get_context("spawn")' in str(error)
            return "refused"
"""


def run(script, *arguments):
    command = [sys.executable, "-c", PRELUDE + dedent(script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout.split()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, version = tmp_path_factory.mktemp("forks") / "model", shop_model().version
    publish(folder, version.tables, version.info)
    return folder


def test_a_model_answers_in_a_child_whatever_the_parent_has_asked_it(folder):
    script = """
        model = basket.load(sys.argv[1])
        other = basket.load(sys.argv[1])
        item, category = other.catalogue["item"][0], other.catalogue["category"][0]
        customer = other.version.tables["histories.rows"]["customer"][0]

        def answers():
            lists = [model.bought_together(item), model.best_sellers(category=category), model.trending()]
            lists += [model.buy_again(customer), model.also_bought(item, diversity=0.5, max_price=1e6)]
            lists += [model.also_bought(item, using=name) for name in model.methods["also_bought"]]
            for name in model.methods["complete_cart"]:
                lists.append(model.complete_cart([item], 5, customer, name))
            for name in model.methods["for_customer"]:
                lists.append(model.for_customer(customer, 5, name, community=[customer] * (name != "blend")))
            return [[each.to_dict() for each in answer] for answer in lists]

        found = in_child(answers)
        print(found == answers(), sum(map(len, found)) > 50)
    """
    assert run(script, folder) == ["True", "True"]


def test_what_needs_polars_is_refused_with_the_fix(folder):
    script = """
        model, baskets = basket.load(sys.argv[1]), basket.read([[1, 2]])
        functions = set(filter(str.islower, basket.__all__)) - {"load", "register_score"}
        calls = [
            *(getattr(basket, name) for name in functions),
            lambda: basket.load(sys.argv[1]).best_sellers(),
            lambda: model.best_sellers(where="price>1"),
            lambda: model.rules_for("a"),
            model.item_table,
            baskets.to_lists,
        ]

        def call(number):
            calls[number]()

        print(*(in_child(call, number) for number in range(len(calls))))
        print(in_child(basket.frequent_itemsets, baskets), in_child(model.best_sellers))
    """
    outcomes = run(script, folder)
    assert set(outcomes) == {"refused"}
    assert len(outcomes) > 20


def test_a_child_can_do_everything_unless_the_parent_has_used_polars(folder):
    script = """
        import polars as pl
        model = basket.load(sys.argv[1])

        def work():
            itemsets = basket.frequent_itemsets(basket.read([[1, 2]]), min_count=1)
            return len(itemsets), model.item_table().is_empty()

        print(*in_child(work))
        pl.DataFrame({"a": [2, 1]}).sort("a")
        print(in_child(work))
    """
    assert run(script, folder) == ["3", "False", "refused"]
