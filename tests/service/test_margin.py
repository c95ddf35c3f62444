"""A list may lean towards margin, and no caller without the key learns a cost."""

import polars as pl
import pytest

import basket
from tests.service.conftest import running


@pytest.fixture(scope="module")
def costed(tmp_path_factory):
    """Tea's buyers take sugar a little more often than honey, which earns five times as much."""
    orders = [["tea", "sugar"]] * 30 + [["tea", "honey"]] * 24 + [["jam", "bread"]] * 50
    costs = {"sugar": 9.0, "honey": 5.0}
    rows = [
        (n, f"c{n}", item, 10.0, costs.get(item, 7.0)) for n, items in enumerate(orders) for item in items
    ]
    lines = pl.DataFrame(rows, ["order", "customer", "sku", "price", "unit_cost"], orient="row")
    basket.build(lines, out=(folder := tmp_path_factory.mktemp("costed") / "model"))
    return folder


def test_a_list_leans_towards_margin(costed):
    model = basket.load(costed)
    first = [model.also_bought("tea", k=2, prefer_margin=lean)[0].item for lean in (0, 0.01, 1)]
    assert first == ["sugar", "sugar", "honey"]
    table = model.item_table(k=1, prefer_margin=1)
    assert table.filter(item="tea")["recommendation"].to_list() == ["honey"]
    with pytest.raises(basket.BasketError, match="needs costs"):
        basket.build([["a", "b"]] * 5).also_bought("a", prefer_margin=1)


def test_costs_need_the_key(costed, run):
    with running(costed) as server:
        assert server.ids("/v1/also-bought", item="tea", k=1, prefer_margin=1) == ["honey"]
        for asked in ({"prefer_margin": 1}, {"fields": "cost"}, {"fields": "margin"}, {"where": "Cost>6"}):
            assert server.public.get("/v1/also-bought", params={"item": "tea"} | asked).status_code == 401
        assert "cost" not in server.public.get("/v1/also-bought?item=tea").text
    assert "always needs the key" in run("serve", costed, "--public-field", "name,cost", status=2).err
