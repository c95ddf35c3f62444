"""What is too rare to show, and what an honest small shop still gets."""

import polars as pl
import pytest

import basket

CAFE = [["Flat White", "Almond Croissant"]] * 6 + [["Green Tea", "Scone"]] * 4 + [["Flat White", "Bagel"]]
ONE_OFF = "Cake for Jane Roe"


def offered(model):
    return {each.item for each in model.best_sellers(100)}


def lines_of(lists):
    rows = [(order, name) for order, names in enumerate(lists) for name in names]
    return pl.DataFrame(rows, ["order_id", "product_name"], orient="row")


@pytest.mark.parametrize("shape", [list, lines_of])
def test_a_shop_of_names_alone_loses_only_its_one_off(shape):
    model = basket.build(shape([*CAFE, ["Flat White", ONE_OFF]]))
    assert offered(model) == {"Flat White", "Almond Croissant", "Green Tea", "Scone", "Bagel"}
    assert model.also_bought("Flat White")[0].item == "Almond Croissant"
    assert model.complete_cart(["Green Tea", ONE_OFF])[0].item == "Scone"
    assert model.catalogue["count"].sum() == 24


def test_text_is_public_if_a_catalogue_lists_it_or_the_floor_is_lowered():
    lines = lines_of([*CAFE, ["Lemon Tart"], [ONE_OFF]])
    products = pl.DataFrame({"product_name": ["Flat White", "Lemon Tart", "Plum Pie"], "category": "Counter"})
    model = basket.build(lines, catalogue=products)
    assert model.unknown(["Lemon Tart", "Plum Pie", ONE_OFF]) == [ONE_OFF]
    assert "Lemon Tart" in offered(model)
    assert ONE_OFF in offered(basket.build(lines, min_customers=1))


def test_rare_codes_are_public_and_a_lone_word_among_codes_is_not():
    assert offered(basket.build([["AB 123", "x-1"], ["eggs", "山田花子様専用"]])) == {"AB 123", "x-1", "eggs"}
    lines = pl.DataFrame({"order_id": [1, 1], "sku": ["T-1", None], "product_name": ["Green Tea", "JaneRoe"]})
    assert offered(basket.build(lines)) == {"T-1"}


def test_a_shop_of_one_offs_alone_is_told_why_it_gets_nothing(run, tmp_path):
    lines_of([[f"Portrait of {name}", f"Frame for {name}"] for name in ("Ann", "Bo")]).write_csv(
        tmp_path / "o.csv"
    )
    assert "A catalogue that lists them" in run("build", tmp_path / "o.csv", "-o", tmp_path / "m").err
    run("report", tmp_path / "m", "-o", tmp_path / "r.html", "-o", tmp_path / "r.xlsx")
    run("export", tmp_path / "m", "-o", tmp_path / "tables")
    assert offered(basket.load(tmp_path / "m")) == set()


def segments(column, **sizes):
    """Each segment has that many known customers, with four orders each, and that many guest orders."""
    owners = [
        (value, customer)
        for value, (known, guests) in sizes.items()
        for customer in [f"{value}{n}" for n in range(known)] * 4 + [None] * guests
    ]
    rows = [(order, *owner, sku) for order, owner in enumerate(owners) for sku in ("A1", f"B{order % 5}")]
    lines = pl.DataFrame(rows, {"order_id": int, column: str, "customer_id": str, "sku": str}, orient="row")
    table = basket.report(lines, segments=column, tune=False).tables["segments"]
    return set(table[:, 1])


def test_a_few_guests_do_not_hide_a_few_customers():
    assert segments("store", web=(10, 0), lane=(3, 200), stall=(0, 40), till=(0, 1000)) == {"web", "till"}


def test_a_shop_of_guests_alone_gets_its_places_and_large_groups():
    assert segments("store", north=(0, 100), south=(0, 30), lane=(0, 29)) == {"north", "south"}
    assert segments("club", north=(0, 100), south=(0, 99)) == {"north"}


def test_a_one_off_is_no_variant_of_its_product():
    rows = [(order, f"T-{order % 2}", f"Cake {order % 2}", "cake") for order in range(8)]
    columns = ["order_id", "sku", "product_name", "parent_sku"]
    lines = pl.DataFrame([*rows, (9, None, ONE_OFF, "cake")], columns, orient="row")
    model = basket.build(lines, merge_variants=True)
    assert model.catalogue.select("item", "count").rows() == [("cake", 9)]
    assert ONE_OFF not in "".join(table.write_json() for table in model.version.tables.values())

    named = basket.build(lines.drop("sku"), merge_variants=True)
    assert named.unknown(["Cake 0", "Cake 1", ONE_OFF]) == [ONE_OFF]
