"""A few huge orders do not decide what is also bought, and reasons still count them."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import basket
from basket.data.csr import CSR
from tests.orders import baskets_of
from tests.partitions import partitioned


@cache
def orders(wholesalers_are_known):
    """Eight ordinary orders for each of 100 pairs. Twenty huge ones hold the left item of every pair."""
    lists = [[f"left{n}", f"right{n}"] for n in range(100) for _ in range(8)]
    lists += [[*(f"left{n}" for n in range(100)), "right0"]] * 20
    customers = [f"c{n}" if n < 800 or wholesalers_are_known else None for n in range(820)]
    return baskets_of(lists, customers)


@pytest.mark.parametrize("per", ["customer", "basket"])
@pytest.mark.parametrize("wholesalers_are_known", [False, True])
def test_huge_orders_make_no_neighbours(per, wholesalers_are_known):
    model = basket.build(orders(wholesalers_are_known), per=per, tune=False)
    for using in ("commonality", "jlh"):
        for n, together in ((0, 28), (7, 8)):
            (found,) = model.also_bought(f"left{n}", using=using, backfill=False)
            assert found.item == f"right{n}" and f" {together} of the 28 " in found.reason
    assert model.also_bought("left7")[0].score == 1


def test_a_given_max_order_size_decides():
    model = basket.build(orders(False), max_order_size=101, tune=False)
    assert model.also_bought("left7")[0].item.startswith("left")


def test_parts_set_the_same_orders_aside():
    whole, split = (basket.build(each, tune=False) for each in (orders(True), partitioned(orders(True), 3)))
    for name in ("neighbours.commonality", "neighbours.commonality.rows"):
        assert_frame_equal(whole.version.tables[name], split.version.tables[name])


def test_huge_guest_orders_of_online_retail_are_seldom_most_of_the_evidence(shared):
    baskets = basket.read(shared / "data/online_retail.parquet")
    model = basket.build(baskets, tune=False, max_len=2)
    is_huge = baskets.orders["customer"].is_null().to_numpy() & (baskets.sizes > 98)
    huge = CSR.of(baskets).matrix(np.float32(1))[is_huge]
    histories = CSR.of(baskets, "customer").matrix(np.float32(1))
    slots = model.item_table(k=5, reasons=True).filter(pl.col("kind") == "similar")
    pairs = tuple(
        slots[name].replace_strict(baskets.code_of).to_numpy() for name in ("item", "recommendation")
    )
    together = (histories.T @ histories).toarray()[pairs]
    assert is_huge.sum() == 422
    assert (2 * (huge.T @ huge).toarray()[pairs] > together).mean() < 0.12
    told = slots["reason"].str.extract(r"bought by ([\d,]+)").str.replace(",", "").cast(int)
    assert told.to_list() == together.tolist()
    assert not any("BIB" in each.name for each in model.also_bought("72586"))
