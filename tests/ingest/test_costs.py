"""Cost and margin, from the lines, the catalogue or one rate."""

import polars as pl
import pytest

import basket
from tests.ingest.test_partitioned import assert_alike

SALES = ["1,A,2,10", "1,B,1,5", "2,A,1,10", "2,B,3,5"]


def with_column(header, cells):
    return f"order,sku,qty,price,{header}\n" + "".join(
        f"{a},{b}\n" for a, b in zip(SALES, cells, strict=True)
    )


def money(baskets):
    return baskets.catalogue.sort("item").select("revenue", "cost", "margin").rows()


@pytest.mark.parametrize(
    ("header", "cells", "options"),
    [
        ("unit_cost", [6, 4, 6, 4], {}),
        ("unit_cost", [6, 4, "", 4], {}),
        ("Cost price", [6, 4, 6, 4], {}),
        ("COGS", [12, 4, 6, 12], {}),
        ("cost", [12, 4, 6, 12], {}),
        ("Profit", [8, 1, 4, 3], {}),
        ("kulu", [6, 4, 6, 4], {"cost": "kulu"}),
        ("unit_cost", [6, "", 6, ""], {"margin": 0.2}),
        ("note", "abcd", {"catalogue": pl.DataFrame({"sku": ["A", "B"], "Cost per item": [6, 4]})}),
    ],
)
def test_each_way_to_give_costs(read, header, cells, options):
    baskets = read(with_column(header, cells), **options)
    assert money(baskets) == [(30, 6, 12), (20, 4, 4)]
    assert baskets.values["cost"].tolist() == [12, 4, 6, 12]
    assert baskets.values["quantity"].tolist() == [2, 1, 1, 3]


def test_a_cost_alone_is_the_price_and_beside_a_larger_total_the_cost(read):
    assert "margin" not in read("order,sku,qty,Item Cost\n1,A,2,10\n1,B,1,5\n").catalogue.columns
    assert money(read("order,sku,qty,unit cost,line total\n1,A,2,9,20\n1,B,1,4,5\n")) == [
        (20, 9, 2),
        (5, 4, 1),
    ]


def test_an_unknown_cost_gives_no_margin(read):
    baskets = read(with_column("unit_cost", [6, "", 6, ""]))
    assert money(baskets) == [(30, 6, 12), (20, None, None)]
    found = basket.frequent_itemsets(baskets, min_count=1, measures="margin")
    assert sorted(found["margin"].fill_nan(None).to_list(), key=str) == [12, None, None]


def test_a_return_takes_back_its_cost(save):
    text = "order,customer,sku,qty,price,unit cost\n1,c1,A,4,10,6\n1,c1,B,1,5,4\nC2,c1,A,-1,10,6\n"
    assert money(assert_alike(save(text))[0]) == [(30, 6, 12), (5, 4, 1)]


def test_margin_is_a_measure_and_a_sort_key(read, save, run):
    text = with_column("unit_cost", [9.5, 1, 9.5, 1])
    rules = basket.association_rules(read(text), min_count=1, measures="margin")
    assert rules["margin"].to_list() == [17.5, 17.5]
    listed = run("itemsets", save(text), "--min-count", 1, "--max-len", 1, "--sort", "margin").out
    assert listed.index("B") < listed.index("A")
    with pytest.raises(basket.BasketError, match="needs costs"):
        basket.frequent_itemsets(read(with_column("note", "abcd")), min_count=1, measures="margin")


def test_a_discount_that_the_money_shows_already_is_kept_as_a_value(read):
    baskets = read("order,sku,qty,sales value,retail disc\n1,A,1,10,0\n2,A,1,7.75,2.25\n2,B,1,5,0\n")
    assert (baskets.report.revenue, baskets.values["discount"].tolist()) == (22.75, [0, 2.25, 0])
