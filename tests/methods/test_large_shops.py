"""A shop that is worked on in chunks, in partitions or through a sample gives the model of a small one."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import basket
from basket.data import chunking
from basket.errors import SettingError
from basket.methods.blend import history_tables
from basket.methods.fitting import pair_lists, sample
from tests.orders import baskets_of, shop
from tests.partitions import partitioned

LEARNED = ("neighbours.blend", "discovery", "histories")


@cache
def with_everything():
    """Dates, guests, variants, categories, a segment and money."""
    whole = shop(1200)
    club = pl.col("customer").str.slice(1).cast(int) % 4
    amounts = (whole.codes % 7 + 1).astype(np.float32)
    return replace(
        whole, orders=whole.orders.with_columns(club=club), values={"revenue": amounts}, views=None
    )


@cache
def usual():
    return basket.build(with_everything()).version


def assert_same(version, expected):
    """Learned weights may differ by rounding."""
    assert version.info == expected.info
    for name, table in version.tables.items():
        if name == "findings.scopes":  # with partitions, it says that there are no decisions
            continue
        wanted = expected.tables[name].select(table.columns)
        assert_frame_equal(table, wanted, check_exact=name not in LEARNED, rel_tol=1e-2, abs_tol=1e-4)


def test_small_chunks_give_the_same_model(monkeypatch):
    expected = usual()
    monkeypatch.setattr(chunking, "CHUNK", 700)
    monkeypatch.setattr(history_tables, "_LINES", 700)
    version = basket.build(with_everything()).version
    assert version.tables.keys() == expected.tables.keys()
    assert_same(version, expected)


def test_partitions_give_the_same_model():
    version = basket.build(partitioned(with_everything())).version
    lacking = usual().tables.keys() - version.tables.keys()
    assert all(name.startswith("findings.") for name in lacking)
    assert {"findings.sizes", "findings.rules", "findings.categories"}.isdisjoint(lacking)
    assert_same(version, usual())


def test_partitions_take_the_settings_of_a_build():
    options = {"merge_variants": True, "neighbour_days": 90, "per": "basket", "histories": "none"}
    options |= {"tune": False, "max_order_size": 4}
    whole = replace(shop(300), views=None)
    version = basket.build(partitioned(whole, 5), **options).version
    assert_same(version, basket.build(whole, **options).version)
    assert version.tables["histories"].is_empty()
    with pytest.raises(SettingError, match="item_cosine needs all orders on one machine"):
        basket.build(partitioned(whole), methods="item_cosine")


def test_empty_partitions_do_no_harm():
    whole = baskets_of([["a", "b"]] * 3 + [["c"]], ["ann", "bo", "cy", "cy"], days=range(4))
    assert_same(basket.build(partitioned(whole, 5)).version, basket.build(whole).version)


def test_a_sample_has_the_same_whole_customers_however_the_orders_are_split(monkeypatch):
    whole = with_everything()
    monkeypatch.setattr(sample, "_MOST_LINES", len(whole.codes) // 2)
    drawn, of_parts = (
        sample.on_sample(each, lambda baskets: baskets) for each in (whole, partitioned(whole))
    )
    assert drawn.to_lists() == of_parts.to_lists()
    assert drawn.orders.equals(of_parts.orders)
    assert 0.35 < len(drawn) / len(whole) < 0.65
    assert 0.35 < drawn.orders["customer"].null_count() / whole.orders["customer"].null_count() < 0.65
    named = drawn.orders.drop_nulls("customer")
    assert named.equals(whole.orders.filter(pl.col("customer").is_in(named["customer"].implode())))
    info = basket.build(whole).version.info
    assert info["orders"] == len(whole)
    assert any("learning from 50.0% of the customers" in sentence for sentence in info["choices"])


def test_partitions_are_evaluated_in_one_place():
    options = {"tune": False, "scores": [], "max_cases": 40}
    assert basket.evaluate(partitioned(shop(300)), **options).equals(basket.evaluate(shop(300), **options))


def test_customers_whose_ids_sort_otherwise_as_text_keep_their_own_purchases():
    whole = with_everything()
    number = pl.col("customer").str.slice(1)
    tables = [
        basket.build(replace(whole, orders=whole.orders.with_columns(ids)), tune=False).version.tables
        for ids in (number, number.cast(int))
    ]
    for name in ("discovery", "segments"):
        assert tables[0][name].equals(tables[1][name])


def test_an_outsize_history_is_set_aside_but_counts_in_reasons():
    lists = [[0, 1]] * 5 + [[2, 3]] * 20_000 + np.arange(24_000).reshape(-1, 10).tolist()
    model = basket.build(baskets_of(lists, [*range(20_005), *[-1] * 2400]), tune=False)
    assert any("Histories of thousands" in sentence for sentence in model.version.info["choices"])
    answer = model.also_bought(0, backfill=False)
    assert [(each.item, each.reason) for each in answer] == [
        (1, "bought by 6 of the 6 customers who bought 0")
    ]


def test_where_every_history_is_outsize_orders_are_counted(monkeypatch):
    monkeypatch.setattr(pair_lists, "LARGE", 10)
    monkeypatch.setattr(pair_lists, "_LARGE_PAIRS", 100)
    lists = np.arange(40).reshape(-1, 2).tolist() * 70
    model = basket.build(baskets_of(lists, np.arange(70).repeat(20)), tune=False)
    answer = model.also_bought(0, backfill=False)
    assert [(each.item, each.reason) for each in answer] == [(1, "in 70 of the 70 orders with 0")]
    counts = basket.build(
        baskets_of(lists + [[0, 9]] * 3, [*np.arange(70).repeat(20), 97, 98, 99]), per="customer", tune=False
    )
    assert counts.also_bought(0, backfill=False)[0].reason == "bought by 73 of the 73 customers who bought 0"
