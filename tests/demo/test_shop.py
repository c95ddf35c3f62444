import polars as pl
import pytest

import basket
from basket.demo import generate_shop


def test_a_seed_gives_one_shop():
    assert generate_shop(300, seed=1).lines.equals(generate_shop(300, seed=1).lines)
    assert not generate_shop(300, seed=1).lines.equals(generate_shop(300, seed=2).lines)


@pytest.mark.parametrize(("orders", "items", "customers"), [(1, 100, 1), (500, 150, 20), (2000, 2345, 50)])
def test_the_sizes_are_those_asked_for(orders, items, customers):
    shop = generate_shop(orders, items, customers)
    assert shop.lines["order_id"].n_unique() == orders
    assert shop.products["sku"].n_unique() == shop.products["product_name"].n_unique() == items
    assert shop.lines["customer_id"].drop_nulls().n_unique() <= customers
    assert shop.lines["order_date"].is_sorted()


def test_the_dirt_is_there_and_reading_removes_it():
    lines = generate_shop(1000).lines
    sold = lines.filter(pl.col("status") == "completed", pl.col("sku") != "POSTAGE")
    assert lines["customer_id"].has_nulls()
    assert sold["order_id"].n_unique() < 1000
    assert "POSTAGE" in lines["sku"]
    baskets = basket.read(lines)
    assert (len(baskets), len(baskets.codes)) == (sold["order_id"].n_unique(), sold.height)
    assert baskets.catalogue["category"].n_unique() == 10


def test_too_few_items_are_refused():
    with pytest.raises(basket.BasketError, match="100 items"):
        generate_shop(items=5)
