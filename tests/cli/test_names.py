"""Products go by their names, and messages say how to go on."""

import json

import polars as pl
import pytest

import basket
from basket.errors import unknown

ORDERS = [["101", "102"]] * 30 + [["103", "104"]] * 30


def built(folder, **columns):
    catalogue = pl.DataFrame({"sku": ["101", "102", "103", "104"], **columns})
    return basket.build(ORDERS, folder, catalogue=catalogue, tune=False)


def test_recommend_takes_a_name_wherever_it_takes_an_id(run, tmp_path):
    built(tmp_path, name=["Green Tea", "Pot, large", "Mug", "Mug"])
    for flag in ("--item", "--viewed", "--exclude"):
        for name, item in (("green tea", "101"), ("Pot, large", "102")):
            by_name, by_id = (run("recommend", tmp_path, flag, text) for text in (name, item))
            assert by_name == by_id
    assert "give an id: 103, 104" in run("recommend", tmp_path, "--item", "mug", status=2).err


def test_a_product_with_no_name_goes_by_its_category(run, tmp_path):
    model = built(tmp_path / "model", category=["Tea", "Teapots", "Mugs", "Coasters"])
    printed = run("recommend", tmp_path / "model", "--item", "101").out
    assert all(text in printed for text in ("Tea (101)", "Teapots (102)", "orders with Tea #101"))
    assert model.also_bought("101")[0].name == "Teapots"
    (tmp_path / "orders.csv").write_text("order,sku\n" + "".join(f"{n},101\n{n},102\n" for n in range(9)))
    model.catalogue["item", "category"].write_csv(tmp_path / "products.csv")
    mining = ("rules", tmp_path / "orders.csv", "--catalogue", tmp_path / "products.csv")
    assert "Teapots (102)" in run(*mining).out
    assert {row["consequent_name"] for row in json.loads(run(*mining, "--json", "--names").out)} <= {
        "Tea",
        "Teapots",
    }


@pytest.mark.parametrize(("count", "end"), [(60, "'name59'."), (500, "'.")])
def test_a_list_of_choices_is_whole_or_says_what_it_is(count, end):
    message = str(unknown("setting", "zzz", [f"name{n}" for n in range(count)]))
    assert message.endswith(end) and ("of the 500" in message) == (count == 500)
