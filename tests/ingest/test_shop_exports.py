"""A platform's own product export as the catalogue."""

import pytest

import basket
from tests.exports import shops

MUG = {
    "shopify": ("stone-mug", "/products/stone-mug", "https://cdn.shop.example/stone-mug.jpg"),
    "woocommerce": ("MUG", "/?p=50", "https://cdn.shop.example/stone-mug.jpg"),
    "magento": ("MUG", "/stone-mug.html", "/media/catalog/product/a/b/stone-mug.jpg"),
}


@pytest.mark.parametrize("platform", shops.EXPORTS)
def test_it_gives_parents_links_pictures_and_status(platform, tmp_path):
    products = shops.save(tmp_path / "products.csv", shops.EXPORTS[platform]({}))
    catalogue = basket.read(shops.orders(), catalogue=products).catalogue
    facts = {row["item"]: row for row in catalogue.rows(named=True)}
    assert facts.keys() == set(shops.orders()["sku"])
    for sku in ("MUG-S", "MUG-L"):
        assert tuple(facts[sku][name] for name in ("parent", "url", "image")) == MUG[platform]
        assert (facts[sku]["name"], facts[sku]["price"]) == (f"Stone Mug - {sku[-1]}", 9.5)
        assert facts[sku]["type" if platform == "shopify" else "category"] == "Mugs"
    assert facts["007"]["name"] == "Paper Filters"
    assert [sku for sku, row in facts.items() if row["published"] is False] == ["DRIP3"]
