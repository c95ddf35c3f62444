import logging
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basket
from basket.errors import BasketError, ModelError, SettingError
from basket.ranking.tables import NeighbourTable
from tests.orders import baskets_of, shop, shop_model


def without(baskets, column):
    return replace(
        baskets, orders=baskets.orders.with_columns(pl.lit(None, baskets.orders.schema[column]).alias(column))
    )


def test_a_build_publishes_and_says_what_to_expect(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("basket"), "propagate", True)
    with caplog.at_level(logging.INFO, "basket"):
        built = basket.build(shop(), tmp_path / "model")
    loaded = basket.load(tmp_path / "model")
    expected = loaded.version.info["expected"]
    assert loaded.version.id == built.version.id
    assert expected["customers"] > expected["guests"] > 1.5 * expected["best_sellers"]
    assert f"{expected['guests']:.1%} for guests" in caplog.text
    assert loaded.version.info["blend"]["fitted"] == ["pairs", "in_cart", "again"]


def test_a_model_is_the_same_to_the_bit_on_any_number_of_threads(monkeypatch):
    random = np.random.default_rng(0)
    lists = (random.integers(20, size=(1500, 1)) * 30 + random.integers(40, size=(1500, 6))).tolist()
    baskets, versions = baskets_of(lists, random.integers(200, size=1500), np.arange(1500) / 9), []
    for threads in ("1", "3"):
        monkeypatch.setenv("BASKET_THREADS", threads)
        versions.append(basket.build(baskets).version)
    assert versions[0].info == versions[1].info
    assert all(table.equals(versions[1].tables[name]) for name, table in versions[0].tables.items())


@pytest.mark.parametrize(
    "baskets",
    [
        lambda: without(shop(), "time"),
        lambda: without(shop(), "customer"),
        lambda: without(without(shop(), "time"), "customer"),
        lambda: shop(200),
    ],
    ids=["no dates", "no customers", "neither", "200 orders"],
)
def test_the_blend_degrades_well(baskets):
    results = basket.evaluate(baskets(), scores=[]).filter(task="cart")
    recall = dict(results.select("method", "recall").iter_rows())
    assert recall["blend"] > 1.5 * recall["best_sellers"]


@settings(max_examples=25)
@given(
    orders=st.lists(
        st.tuples(
            st.lists(st.integers(0, 5), max_size=4), st.none() | st.integers(0, 3), st.integers(0, 400)
        ),
        min_size=1,
        max_size=8,
    ).filter(lambda orders: any(items for items, _, _ in orders)),
    copies=st.sampled_from([1, 4, 300]),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_orders_give_a_model_that_answers(orders, copies):
    lists, customers, days = zip(*orders * copies, strict=True)
    model = basket.build(baskets_of(lists, pl.Series(customers, dtype=pl.Int64), days))
    for using in model.methods["complete_cart"]:
        for answer in (model.complete_cart([0], customer=1, using=using), model.for_customer(1, using=using)):
            assert all(np.isfinite(each.score) and each.reason for each in answer)
    assert len(model.trending(include_inactive=True)) == model.catalogue.height


def test_an_outsize_order_is_left_out_but_counts_in_reasons():
    model = basket.build([[0, 1]] * 5 + [[2, 3]] * 50 + [list(range(30_000))])
    assert any("thousands of items" in sentence for sentence in model.version.info["choices"])
    for answer in (model.also_bought(0, backfill=False), model.complete_cart([0], backfill=False)):
        assert [(each.item, each.reason) for each in answer] == [(1, "in 6 of the 6 orders with 0")]


def test_a_mistyped_year_does_not_stop_every_product():
    time = shop().orders["time"].clone().scatter([5, 9], [datetime(2099, 1, 1), datetime(1970, 1, 1)])
    model = basket.build(replace(shop(), orders=shop().orders.with_columns(time=time)), tune=False)
    assert len(model.best_sellers(200)) >= len(shop_model().best_sellers(200))


def test_slow_sellers_of_a_quiet_shop_have_not_stopped():
    baskets = baskets_of([[n % 25] for n in range(50)], days=np.arange(50) * 14)
    assert len(basket.build(baskets).best_sellers(99)) == 25
    assert len(basket.build(baskets, inactive_days=30).best_sellers(99)) == 3


def test_the_decay_follows_a_shop_whose_pairs_change():
    random = np.random.default_rng(0)
    firsts, days = random.integers(30, size=6000), np.linspace(0, 360, 6000)
    noise = random.integers(100, 130, size=6000)
    steady = np.column_stack((firsts, 30 + firsts, noise)).tolist()
    changing = np.where(
        (days > 250)[:, None], np.column_stack((firsts, 30 + (firsts + 1) % 30, noise)), steady
    ).tolist()
    half_lives = [
        basket.build(baskets_of(each, days=days)).version.info["blend"]["half_life"]
        for each in (changing, steady)
    ]
    assert half_lives[0] < 60 < (half_lives[1] or np.inf)


def test_scores_may_be_listed_with_commas():
    assert basket.build([["a", "b"]], scores="gnd, llr").methods["also_bought"][1:3] == ("gnd", "llr")


def test_settings_shape_the_neighbour_tables():
    model = basket.build(
        shop(), scores=["gnd"], depth=1, per="basket", neighbour_days=5, half_life=7, tune=False
    )
    assert model.methods["also_bought"][:5] == ("commonality", "gnd", "rules", "blend", "content")
    assert model.version.info["blend"]["half_life"] == 7
    # Five days leave few buyers, so a lookup would add products by their text.
    table, ids = NeighbourTable(model.version.tables, "neighbours.commonality"), model.catalogue["item"]
    row, recent = table.span(model.resolve("a0/0")), basket.similar_items(shop(), days=5).filter(item="a0/0")
    assert table.sizes.max() == 1
    best = ids[int(table.neighbours[row][0])], table.weights[row][0]
    assert best == recent.select("neighbour", "score").row(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dept": 3}, "depth"),
        ({"depth": 0}, "depth is 0"),
        ({"scores": ["jhl"]}, "jlh"),
        ({"half_life": 30}, "no dates"),
        ({"per": "customer"}, "no customers"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(SettingError, match=message):
        basket.build([["a", "b"]], **options)


def test_a_failed_build_leaves_the_folder_as_it_was(tmp_path):
    first = basket.build([["a", "b"]], tmp_path / "model").version.id
    with pytest.raises(BasketError):
        basket.build([[]], tmp_path / "model")
    assert basket.load(tmp_path / "model").version.id == first
    with pytest.raises(ModelError, match="no part of a model"):
        basket.build([["a"]], tmp_path)


def test_a_customers_table_is_the_same_whether_or_not_it_shares_the_pass_of_also_bought():
    shared, alone = (
        basket.build(shop(), per=per, tune=False).version.tables for per in ("customer", "basket")
    )
    assert shared["discovery"].height > 0
    assert all(shared[name].equals(alone[name]) for name in ("discovery", "discovery.rows"))
