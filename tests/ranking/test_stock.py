"""Restocked products, token prices, and the variant that stands for a merged product."""

import json
import shutil
from dataclasses import replace

import polars as pl
import pytest

import basket
from basket.model import Model
from basket.ranking.merchandising import Merchandising
from tests.orders import baskets_of, shop_model
from tests.variants import merged_shop


def offered(model):
    return {each.item for each in model.best_sellers(200)}


def test_a_feed_brings_back_a_product_that_had_stopped_selling(run, tmp_path):
    folder, feed = tmp_path / "model", tmp_path / "stock.csv"
    lists = [["tea", "cup"]] * 50 + [["tea", "pot"]] * 150
    basket.build(baskets_of(lists, days=range(200)), folder, tune=False)

    def after(text, *flags):
        feed.write_text(f"sku,stock\n{text}\n")
        run("merchandise", "feed", folder, feed, *flags)
        model = basket.load(folder)
        found = [each.item for each in model.also_bought("tea")]
        assert model.item_table().filter(item="tea")["recommendation"].to_list() == found
        return "cup" in found

    assert not after("pot,3")
    assert after("cup,12") and after("pot,4")
    assert not after("cup,0")
    assert after("cup,5") and not after("pot,4", "--replace")


def test_any_id_restocks_a_product_but_no_blocked_one():
    model, state = shop_model(), Merchandising().with_stock({"sku-old": True})
    assert "old" in offered(model.with_merchandising(state.under(model.product_ids))) - offered(model)
    assert "old" not in offered(model.with_merchandising(state.with_blocks(["old"])))


@pytest.mark.parametrize("token", [0.0, 0.001])
def test_a_price_that_reads_as_zero_is_no_price(token):
    prices = {"tea": 4.0, "pads": token}
    model = basket.build(baskets_of([["tea", "pads"]] * 9, price=prices.get), tune=False)
    assert model.also_bought("tea")[0].price is None is model.item_table().filter(item="tea")["price"].item()
    assert model.total_price(["tea", "pads"]) is None and not model.also_bought("tea", max_price=1)
    assert model.with_merchandising(Merchandising(prices={"pads": 0.0})).total_price(["tea", "pads"]) == 4


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    return merged_shop(tmp_path_factory.mktemp("merged") / "model")


def test_the_variant_that_was_asked_for_is_kept(merged):
    shop = merged.with_merchandising(Merchandising(out_of_stock=frozenset({"TEE-M"}), prices={"TEE-S": 9.0}))
    for asked in ("TEE-XL", "400000000003"):
        facts = shop.product(asked)
        assert [facts[name] for name in ("item", "name", "price", "url")] == [
            "TEE-XL",
            "Tee - XL",
            16,
            "/TEE-XL",
        ]
    assert [shop.total_price([tee, "CAP"]) for tee in ("TEE-XL", "TEE-S", "TEE", "TEE-M")] == [
        21,
        14,
        14,
        None,
    ]
    assert shop.bought_together("TEE-XL")[0].reason.endswith("orders with Tee")


@pytest.mark.parametrize(
    ("state", "variant", "price"),
    [
        ({}, "CAP-RED", 5),
        ({"out_of_stock": frozenset({"CAP-RED"})}, "CAP-BLUE", 7),
        ({"blocked": frozenset({"CAP-RED"})}, "CAP-BLUE", 7),
        ({"prices": {"CAP-BLUE": 1.0}}, "CAP-RED", 5),
        ({"out_of_stock": frozenset({"CAP-RED"}), "prices": {"CAP-RED": 1.0, "CAP": 6.0}}, "CAP-BLUE", 6),
    ],
)
def test_other_products_are_shown_by_a_variant_in_stock(merged, state, variant, price):
    shop, name = merged.with_merchandising(Merchandising(**state)), f"Cap - {variant[4:].title()}"
    (cap,) = shop.bought_together("TEE-XL")
    assert (cap.item, cap.variant, cap.name, cap.price) == ("CAP", variant, name, price)
    assert shop.catalogue["url"][cap.code] == f"/{variant}"
    assert shop.total_price(["TEE-XL", cap.item]) == 16 + price
    assert shop.also_bought("TEE-XL", where=f"name={name}", min_price=price, max_price=price)[0].item == "CAP"
    for lookup in ("also_bought", "bought_together"):
        assert shop.item_table(lookup, 1).filter(item="TEE")["variant", "price"].rows() == [(variant, price)]


def test_an_unpublished_variant_is_never_shown(merged):
    shop = merged.with_merchandising(Merchandising(out_of_stock=frozenset({"CAP-RED", "CAP-BLUE"})))
    assert "CAP" in offered(merged) - offered(shop)


def test_a_model_with_only_the_ids_of_its_variants_shows_no_wrong_facts(merged):
    tables = {name: table for name, table in merged.version.tables.items() if name != "variants"}
    old = Model(replace(merged.version, tables=tables), Merchandising(out_of_stock=frozenset({"CAP-RED"})))
    assert [old.product(tee)["price"] for tee in ("TEE-S", "TEE-XL")] == [10, None]
    assert [(each.variant, each.price) for each in old.bought_together("TEE-XL")] == [("CAP-BLUE", None)]


def test_commands_show_the_same_variants(merged, run, tmp_path):
    folder = shutil.copytree(merged.version.folder, tmp_path / "model")
    run("merchandise", "stock", folder, "--out", "CAP-RED")
    printed = run("recommend", folder, "--item", "tee - xl").out
    assert all(text in printed for text in ("Tee - XL (TEE-XL)", "Cap - Blue (CAP-BLUE)", "together: 23.00"))
    assert "Red" not in printed
    assert json.loads(run("recommend", folder, "--item", "TEE-XL", "--json").out)[0]["variant"] == "CAP-BLUE"
    run("export", folder, "-o", tmp_path / "tables")
    rows = pl.read_csv(tmp_path / "tables/bought-together.csv").filter(item="TEE")
    assert rows["variant", "name", "price"].rows() == [("CAP-BLUE", "Cap - Blue", 7)]
