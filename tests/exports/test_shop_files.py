"""Import files for Shopify, WooCommerce and Magento."""

import csv
import re

import polars as pl
import pytest

import basket
from basket.errors import SettingError
from basket.ingest.side_files.shop_exports import SHOPIFY_LINKS
from tests.exports import shops

COLUMNS = {
    "shopify": ["Handle", "Title", *SHOPIFY_LINKS.values()],
    "woocommerce": ["SKU", "Cross-sells", "Upsells"],
    "magento": ["sku", "crosssell_skus", "crosssell_position", "upsell_skus", "upsell_position"],
}
KEY_OF = {page.handle: page.key for page in shops.PAGES}
each_platform = pytest.mark.parametrize("platform", shops.EXPORTS)


@pytest.fixture(scope="module")
def model():
    """It knows names and types, and neither the shop's parents nor what is on sale."""
    products = [
        {"sku": sku, "name": page.title, "type": page.category}
        for page in shops.PAGES
        for sku in page.variants or [page.key]
    ]
    return basket.build(basket.read(shops.orders(), catalogue=pl.DataFrame(products)), tune=False)


def cells(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def links_in(path, platform):
    """(product, lookup) -> products, under the keys of `shops.PAGES`."""
    key, *lists = (name for name in COLUMNS[platform] if not re.search("Title|position", name))
    return {
        (KEY_OF.get(row[key], row[key]), lookup): [
            KEY_OF.get(x, x) for x in re.findall(r"[^,; ]+", row[name])
        ]
        for row in cells(path)
        for lookup, name in zip(("complements", "alternatives"), lists, strict=True)
    }


@pytest.fixture
def export(model, platform, tmp_path):
    def export(in_shop, model=model, **options):
        products = shops.save(tmp_path / "products.csv", shops.EXPORTS[platform](in_shop))
        basket.export(model, tmp_path / "links.csv", format=platform, catalogue=products, **options)
        return links_in(tmp_path / "links.csv", platform)

    return export


@each_platform
def test_a_file_links_pages_on_sale_and_has_no_other_column(export, platform, tmp_path):
    links = export({})
    assert list(cells(tmp_path / "links.csv")[0]) == COLUMNS[platform]
    assert sorted(links["DRIP", "complements"]) == ["007", "MUG"]
    assert links["DRIP", "alternatives"] == ["DRIP2"]
    assert links["SOAP", "complements"] == ["DISH"]
    assert links["KETTLE", "complements"]  # a sold-out page still has links, and nothing leads to it
    assert {link for each in links.values() for link in each} <= {
        "DRIP",
        "DRIP2",
        "007",
        "MUG",
        "SOAP",
        "DISH",
    }
    assert {product for product, _ in links} == {"DRIP", "DRIP2", "007", "MUG", "KETTLE", "SOAP", "DISH"}
    assert all(product not in each and len(set(each)) == len(each) for (product, _), each in links.items())


@each_platform
def test_links_set_by_hand_come_first_and_stay(export, caplog):
    by_hand = {("DRIP", "complements"): ["CARD", "MUG"], ("SOAP", "alternatives"): ["DRIP3"]}
    links = export(by_hand)
    assert links["DRIP", "complements"] == ["CARD", "MUG", "007"]
    assert ("SOAP", "complements") not in links and "left as they are: 1" in caplog.text
    assert export(by_hand, k=1)["DRIP", "complements"] == ["CARD", "MUG"]
    replaced = export(by_hand, replace_links=True)
    assert sorted(replaced["DRIP", "complements"]) == ["007", "MUG"]
    assert replaced["SOAP", "alternatives"] == []


@each_platform
def test_the_next_export_replaces_only_its_own_links(export, model, platform, tmp_path):
    imported = export({("DRIP", "complements"): ["CARD"]})
    assert export(imported) == imported
    assert not (tmp_path / "links.clear.csv").exists()
    blocking = model.with_merchandising(type(model.merchandising)(blocked=frozenset(["007", "DISH"])))
    links = export(imported, blocking)
    assert (links["DRIP", "complements"], links["SOAP", "complements"]) == (["CARD", "MUG"], [])
    if platform == "magento":
        cleared = {"sku": "DRIP", "crosssell_skus": "__EMPTY__VALUE__", "upsell_skus": ""}
        assert cleared in cells(tmp_path / "links.clear.csv")
        export(links, blocking)
        assert cells(tmp_path / "links.clear.csv") == []


def test_woocommerce_gets_ids_escapes_and_no_column_that_its_export_lacks(model, tmp_path):
    rows = [{**row, "SKU": ""} if row["SKU"] == "MUG" else row for row in shops.woocommerce({})]
    rows = [{**row, "Parent": "id:50"} if row["Parent"] else row for row in rows]
    rows[0]["Cross-sells"] = r"'=A\,B"
    rows.append({"ID": 99, "SKU": "'=A,B"})
    products = shops.save(
        tmp_path / "products.csv", ({k: row[k] for k in row if k != "Upsells"} for row in rows)
    )
    basket.export(model, tmp_path / "links.csv", format="woocommerce", catalogue=products)
    dripper = next(row for row in cells(tmp_path / "links.csv") if row["ID"] == "10")
    assert list(dripper) == ["ID", "Cross-sells"]
    assert dripper["Cross-sells"] in (r"'=A\,B,007,id:50", r"'=A\,B,id:50,007")


def test_a_job_and_the_command_use_the_catalogue_of_the_build(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shops.orders().write_csv("orders.csv")
    shops.save(tmp_path / "products.csv", shops.shopify({}))
    (tmp_path / "job.toml").write_text(
        'model = "model"\n[source]\nfiles = "orders.csv"\n[read]\ncatalogue = "products.csv"\n'
        '[build]\ntune = false\n[[export]]\noutput = "nightly.csv"\nformat = "shopify"\n'
    )
    run("run", "job.toml")
    run("export", "model", "--format", "shopify", "-o", "links.csv")
    assert cells(tmp_path / "links.csv") == cells(tmp_path / "nightly.csv")
    assert sorted(links_in(tmp_path / "links.csv", "shopify")["DRIP", "complements"]) == ["007", "MUG"]
    assert {row["Title"] for row in cells(tmp_path / "links.csv") if row["Handle"] == "stone-mug"} == {
        "Stone Mug"
    }
    assert (
        "files to read" in run("export", "model", "--format", "shopify", "-o", "products.csv", status=2).err
    )
    assert "from shopify" in run("export", "model", "--format", "magento", "-o", "x.csv", status=2).err


@pytest.mark.parametrize(
    ("platform", "products", "said"),
    [
        ("shopify", None, "no catalogue file"),
        ("shopify", {"sku": "DRIP"}, "no column Handle"),
        ("woocommerce", {"SKU": "DRIP", "Name": "Dripper"}, "set by hand would be lost"),
        ("magento", {"sku": "other", "name": "Other"}, "none of the model's products"),
    ],
)
def test_without_the_shops_export_nothing_is_written(model, tmp_path, platform, products, said):
    catalogue = products and shops.save(tmp_path / "products.csv", [products])
    with pytest.raises(SettingError, match=said):
        basket.export(model, tmp_path / "links.csv", format=platform, catalogue=catalogue)
    assert not list(tmp_path.glob("links*"))
