"""The feed for e-mail, and catalogue fields in exports."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import basket
from basket.errors import SettingError
from basket.exports import read_table

DURABLES = [f"pan-{first}{second}" for first in "abcde" for second in "abcdefgh"]


@pytest.fixture(scope="module")
def model():
    """Even customers buy beans every week. Everybody buys pans, and never the same one twice."""
    rng, rows = np.random.default_rng(0), []
    for customer in range(80):
        for week, pan in enumerate(rng.permutation(DURABLES)[:8]):
            order = (f"{customer}-{week}", f"C{customer:02}", datetime(2025, 1, 1) + timedelta(weeks=week))
            rows += [(*order, str(sku)) for sku in [pan, "beans"][: 2 - customer % 2]]
    lines = pl.DataFrame(rows, ["order_id", "customer_id", "order_date", "sku"], orient="row")
    sku = pl.col("sku")
    products = pl.DataFrame({"sku": ["beans", *DURABLES]}).with_columns(
        name="The " + sku,
        price=4.5,
        url="/p/" + sku,
        image="https://cdn.example/" + sku,
        brand=pl.lit("Acme"),
    )
    return basket.build(basket.read(lines, catalogue=products), tune=False)


def test_a_row_has_new_products_and_only_the_reorders_that_are_due(model, tmp_path):
    basket.export(model, tmp_path / "email.csv", shop_url="https://shop.example/uk", k=2)
    feed = read_table(tmp_path / "email.csv")
    assert feed["customer"].to_list() == [f"C{number:02}" for number in range(80)]
    assert feed["reorder_1_id"].to_list() == ["beans", None] * 40
    assert feed["reorder_2_id"].count() == 0
    assert feed.select("^reorder_1_.*$").row(0) == (
        *("beans", "The beans", 4.5),
        *("https://shop.example/uk/p/beans", "https://cdn.example/beans"),
    )
    for customer, *new in feed.select("customer", "new_1_id", "new_2_id").rows():
        assert new == [each.item for each in model.for_customer(customer, k=2)]


def test_the_feed_follows_stock_and_warns_of_links_without_a_site(model, tmp_path, caplog):
    today = model.with_merchandising(type(model.merchandising)(out_of_stock=frozenset(["beans"])))
    basket.export(today, tmp_path / "email.parquet", fields="url", k=1)
    feed = read_table(tmp_path / "email.parquet")
    assert feed.columns == ["customer", "new_1_id", "new_1_url", "reorder_1_id", "reorder_1_url"]
    assert "beans" not in {*feed["new_1_id"], *feed["reorder_1_id"]}
    assert "--shop-url" in caplog.text


def test_fields_are_those_of_the_recommendation(model, tmp_path):
    basket.export(model, tmp_path / "also-bought.csv", fields=["url,brand", "price"])
    table = read_table(tmp_path / "also-bought.csv")
    assert table.columns[-2:] == ["url", "brand"]
    assert table.height and (table["url"] == "/p/" + table["recommendation"]).all()


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        ("email", {"fields": "colour"}, "colour"),
        ("rules", {"fields": "url"}, "are for recommendations"),
        ("email", {"shop_url": "shop.example"}, "no web address"),
        ("email", {"replace_links": True}, "import file"),
    ],
)
def test_wrong_options_are_refused(model, tmp_path, table, options, said):
    with pytest.raises(SettingError, match=said):
        basket.export(model, tmp_path / "out.csv", table, **options)
