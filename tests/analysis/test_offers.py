from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import basket
from tests.analysis.shops import START

PRODUCTS = {
    "A": (20.0, 12.0, "pans"),
    "A2": (20.0, 12.0, "pans"),
    "B": (10.0, 4.0, "lids"),
    "C": (1.0, 0.5, "bags"),
    "D": (90.0, 30.0, "ovens"),
    "E": (30.0, 10.0, "knives"),
}


def read(lists, drop=(), customers=None, dated=False):
    rows = [(order, item, *PRODUCTS[item]) for order, items in enumerate(lists) for item in items]
    lines = pl.DataFrame(rows, ["order", "item", "unit_price", "unit_cost", "category"], orient="row")
    if customers is not None:
        lines = lines.with_columns(customer=pl.Series(customers).gather(lines["order"]))
    if dated:
        lines = lines.with_columns(date=START + timedelta(hours=1) * pl.col("order"))
    return basket.read(lines.drop(drop))


WORKED = [["A", "B"]] * 300 + [["A"]] * 700 + [["C"]] * 2000


def test_the_worked_offer():
    offer = basket.offers(read(WORKED), uptake=0.5).filter(item="A").row(0, named=True)
    assert (offer["companion"], offer["count"], offer["price"], offer["given_away"]) == ("B", 300, 27, 900)
    assert offer["break_even"] == pytest.approx(300 / 700)
    assert (offer["gain"], offer["basis"]) == (350 * 3 - 900, "margin")
    assert basket.offers(read(WORKED), 0.2).filter(item="A")["break_even"].to_list() == [None]
    by_category = basket.offers(read(WORKED), level="category").filter(item="pans")
    assert by_category["break_even"][0] == pytest.approx(300 / 700)


def test_without_costs_it_says_so_and_works_in_revenue(caplog):
    offer = basket.offers(read(WORKED, "unit_cost")).filter(item="A").row(0, named=True)
    assert offer["basis"] == "revenue" and offer["break_even"] == pytest.approx(900 / 7 / 700)
    assert "money is revenue" in caplog.text


def test_a_dear_product_that_meets_all_by_chance_ranks_below_a_real_companion():
    rng = np.random.default_rng(0)
    holds = rng.random((20_000, 6)) < [0.2, 0.05, 0.05, 0.7, 0.01, 0.01]
    holds[:, 1] |= holds[:, 0] & (rng.random(len(holds)) < 0.2)
    holds[:, 5] |= holds[:, 2] & (rng.random(len(holds)) < 0.1)
    table = basket.offers(read([np.array(list(PRODUCTS))[row].tolist() for row in holds]))
    assert table.row(0)[:2] == ("B", "E") and table["plausible_gain"][0] > 0
    assert table.sort("gain").row(-1)[:2] == ("C", "D")
    assert table.filter(item="C", companion="D")["plausible_gain"][0] < 0
    assert ("A", "A2") not in table.select("item", "companion").rows()


@pytest.mark.parametrize(("buyers", "pays"), [(1, False), (60, True)])
def test_one_customers_standing_order_promises_nothing(buyers, pays):
    lists = [["B", "E"]] * 60 + [["B"]] * 900 + [["C"]] * 900
    table = basket.offers(read(lists, customers=[*(np.arange(60) % buyers + 1), *range(100, 1900)]))
    assert (table.filter(item="B")["plausible_gain"][0] > 0) == pays


def test_a_product_that_no_longer_sells_is_not_offered():
    table = basket.offers(read([["A", "B"]] * 50 + [["A", "E"]] * 50, dated=True))
    assert set(table["companion"]) == {"A", "E"}


def test_what_is_missing_is_said():
    with pytest.raises(basket.BasketError, match="no prices"):
        basket.offers(basket.read(WORKED))
    with pytest.raises(basket.BasketError, match="between 0 and 1"):
        basket.offers(read(WORKED), 10)
    assert basket.offers(read(WORKED[298:302])).schema.names() == basket.offers(read(WORKED)).columns
