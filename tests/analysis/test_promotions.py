import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import basket
from tests.analysis.promoted import FIRST_DAY, PLANTED, chain, judged


@pytest.fixture(scope="module")
def shop():
    lines, promotions = chain(0, stores=2, noise=0.04)
    baskets = basket.read(lines)
    return lines, promotions, baskets, basket.promotion_effects(baskets, promotions)


def uplifts(table):
    return {row[:2]: row[2] for row in table.filter("clear").select("item", "affected", "uplift").rows()}


def test_planted_effects_are_found_and_intervals_hold_the_truth():
    table = pl.concat(
        [
            judged(range(4), orders=500),
            judged([4], stores=20, orders=600),
            judged([5, 6], from_prices=True, changeover=3, orders=500),
        ]
    )
    real, null = table.filter(pl.col("truth") != 0), table.filter(truth=0)
    assert real.height >= 40 and real["clear"].mean() > 0.8 and real["holds"].mean() >= 0.9
    assert null.height > 400 and null["clear"].sum() <= 1 and 0.9 <= null["holds"].mean() < 0.99


def test_it_lists_own_effects_and_the_clear_others_with_their_money(shop):
    lines, _, _, table = shop
    assert uplifts(table) == pytest.approx(PLANTED, abs=0.2)
    assert set(table.filter(~pl.col("clear")).select("item", "affected").rows()) == {(3, 3), (4, 4), (5, 5)}
    kinds = {row[:2]: row[2] for row in table.rows()}
    assert (kinds[0, 0], kinds[0, 6], kinds[2, 1]) == ("own", "halo", "cannibalisation")
    # A promoted line earns 1 and another 2, and the promotion of item 5 sells no more.
    cheaper = lines.filter(item=5, unit_price=4).height
    assert table.filter(item=5)["gain"][0] == pytest.approx(-cheaper, rel=0.25)
    first = table.filter(item=0)
    assert first["gain"][1] == pytest.approx(2 * first["extra_orders"][1], abs=1)
    assert first["net_gain"][0] == pytest.approx(first["gain"].sum()) and first["basis"][0] == "margin"


def test_bulk_orders_in_promoted_weeks_are_no_gain_without_a_clear_lift(shop):
    lines, promotions, _, _ = shop
    bulk = lines.with_columns(quantity=pl.when(item=5, unit_price=4).then(10).otherwise(1))
    row = basket.promotion_effects(basket.read(bulk), promotions).filter(item=5)
    assert row.select("clear", "gain", "net_gain").rows() == [(False, None, None)]


def test_discounts_and_dips_show_the_same_promotions(shop):
    lines, _, baskets, table = shop
    discounted = lines.with_columns(discount_amount=5 - pl.col("unit_price"), unit_price=5.0)
    for each in (baskets, basket.read(discounted)):
        assert uplifts(basket.promotion_effects(each)) == pytest.approx(uplifts(table), abs=0.02)


def test_weeks_may_be_dates_or_the_orders_numbers_and_rows_may_repeat(shop, run, tmp_path):
    lines, promotions, baskets, table = shop
    by_date = promotions.select("item", "store", week="start")
    assert_frame_equal(basket.promotion_effects(baskets, pl.concat([by_date, by_date])), table)

    def number(column):
        return (pl.col(column) - FIRST_DAY).dt.total_days() // 7 + 101

    numbered = promotions.select("item", "store", week=number("start"))
    with pytest.raises(basket.BasketError, match="segments='week'"):
        basket.promotion_effects(baskets, numbered)
    lines.with_columns(week=number("date")).write_parquet(tmp_path / "orders.parquet")
    numbered.write_csv(tmp_path / "deals.csv")
    done = run("promotions", tmp_path / "orders.parquet", "--promotions", tmp_path / "deals.csv", "--json")
    assert json.loads(done.out) == table.to_dicts()


def test_products_promoted_together_share_a_side_effect(shop):
    _, promotions, baskets, table = shop
    twin = promotions.filter(item=2).with_columns(item=pl.lit(9, pl.Int64))
    shared = basket.promotion_effects(baskets, pl.concat([promotions, twin])).filter(
        effect="cannibalisation", affected=1
    )
    assert sorted(shared["item"]) == [2, 9] and set(shared["shared_with"]) == {1}
    assert shared["gain"].sum() == pytest.approx(table.filter(item=2, affected=1)["gain"][0], rel=0.01)


def test_a_category_is_promoted_with_its_items(shop):
    lines, promotions, _, _ = shop
    category = pl.col("item").replace_strict({0: "tea", 9: "tea", 6: "milk"}, default="rest")
    baskets = basket.read(lines.with_columns(category=category))
    found = uplifts(basket.promotion_effects(baskets, promotions, "category"))
    assert found.keys() == {("tea", "tea"), ("tea", "milk")}
    assert found["tea", "milk"] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(
    "price",
    [
        lambda n: 5.0,
        lambda n: pl.when(pl.col("date") > FIRST_DAY + timedelta(200)).then(4.0).otherwise(5.0),
        lambda n: np.random.default_rng(0).uniform(3, 7, n).round(2),
    ],
    ids=["steady", "cut for good", "by weight"],
)
def test_prices_that_never_dip_are_no_promotions(shop, price):
    lines = shop[0].filter(pl.col("item") < 6)
    with pytest.raises(basket.BasketError, match="No product's price dips"):
        basket.promotion_effects(basket.read(lines.with_columns(unit_price=price(lines.height))))


def test_what_is_missing_is_said(shop):
    lines, promotions, baskets, _ = shop
    lines = lines.filter(pl.col("order") % 20 == 0)
    for orders, deals, words in [
        (basket.read(lines.drop("date")), None, "no dates"),
        (basket.read(lines, until="2025-02"), promotions, "8 of the 12 weeks"),
        (basket.read(lines.select("order", "item", "date")), None, "no discounts or products' prices"),
        (basket.read(lines.drop("store")), promotions, "name no store"),
        (baskets, promotions.drop("end"), "when they ran"),
        (baskets, promotions.with_columns(end=pl.lit("soon")), "'soon' is not clear as a date"),
        (baskets, promotions.with_columns(pl.col("item") + 100), "holds the orders' products"),
        (baskets, promotions.with_columns(pl.col("start", "end") + timedelta(900)), "No promotion falls"),
        (
            baskets,
            promotions.with_columns(start=FIRST_DAY, end=FIRST_DAY + timedelta(900)),
            "with and without",
        ),
    ]:
        with pytest.raises(basket.BasketError, match=words):
            basket.promotion_effects(orders, deals)
