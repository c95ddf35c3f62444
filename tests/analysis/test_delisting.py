from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import basket


@pytest.fixture(scope="module")
def lines():
    """Customers alternate two colas, keep to a third, or to a best seller. The shop has one kind of salt.

    Cups and saucers are of one type, but always bought together. Each line earns 1.
    """
    rng, rows = np.random.default_rng(0), []
    for order in range(3000):
        customer = order % 300
        cola = rng.choice(["red", "blue"]) if customer < 100 else "craft" if customer < 130 else "own"
        bought = [(cola, "cola"), ("salt", "salt")] + [("cup", "china"), ("saucer", "china")] * (
            customer > 289
        )
        rows += [(order, customer + 1, str(item), kind) for item, kind in bought]
    frame = pl.DataFrame(rows, ["order", "customer", "item", "category"], orient="row")
    brand = pl.when(pl.col("item").is_in(["red", "blue"])).then(pl.lit("duo")).otherwise("item")
    return frame.with_columns(brand=brand, unit_price=3.0, unit_cost=2.0)


def by_item(table):
    return {row["item"]: row for row in table.to_dicts()}


def test_a_twin_takes_the_demand_and_loyal_buyers_take_their_baskets(lines):
    table = basket.delisting(basket.read(lines))
    found = by_item(table)
    assert table["at_risk"].is_sorted() and found["red"]["at_risk"] < found["craft"]["at_risk"]
    assert found["red"]["transferable"] > 0.8 and found["red"]["replacement"] == "blue"
    assert found["red"]["to_replacement"] == pytest.approx(found["red"]["transferable"])
    craft = found["craft"]
    assert (craft["transferable"], craft["replacement"], craft["loyal_buyers"]) == (0, None, 30)
    assert (craft["earned"], craft["basket_earned"], craft["at_risk"]) == (300, 300, 330)
    assert found["salt"]["transferable"] == found["cup"]["transferable"] == 0


def test_products_that_go_together_do_not_replace_each_other(lines):
    baskets = basket.read(lines)
    both = basket.delisting(baskets, ["red", "blue"])
    assert both["transferable"].to_list() == [0, 0] and both["at_risk"].sum() == pytest.approx(1100)
    assert basket.delisting(baskets, "red")["replacement"].to_list() == ["blue"]
    assert basket.delisting(baskets, ["cup", "saucer"])["at_risk"].sum() == 200 + 20
    assert by_item(basket.delisting(baskets, level="brand"))["duo"]["at_risk"] == 1100
    assert basket.delisting(baskets, "craft", within="brand")["transferable"][0] == 0
    broad = replace(baskets, catalogue=baskets.catalogue.with_columns(category_2=pl.lit("food")))
    assert basket.delisting(broad, "china", level="type")["loyal_buyers"][0] == 10
    with pytest.raises(basket.BasketError, match="did you mean 'blue'"):
        basket.delisting(baskets, "bleu")


def test_a_product_that_has_ended_replaces_nothing(lines):
    lines = lines.filter((pl.col("item") != "blue") | (pl.col("order") < 2000))
    dated = lines.with_columns(date=pl.date(2025, 1, 1) + pl.duration(days=pl.col("order") // 10))
    found = by_item(basket.delisting(basket.read(dated)))
    assert (found["red"]["replacement"], found["blue"]["status"]) == (None, "ended")


def test_what_is_missing_is_said_and_not_made_up(lines, caplog):
    bare = lines.select("order", "customer", pl.col("item").rank("dense"), "unit_price")
    for frame, words in ((lines.drop("customer"), "no customers"), (bare, "no types")):
        table = basket.delisting(basket.read(frame))
        assert words in caplog.text and table["earned"].count() == table.height == 7
        assert (
            table.select("transferable", "replacement", "loyal_buyers", "at_risk").count().row(0) == (0,) * 4
        )
    unpriced = basket.delisting(basket.read(lines.drop("unit_price", "unit_cost")))
    assert unpriced["at_risk"].count() == 0 and unpriced["transferable"].count() == 7
