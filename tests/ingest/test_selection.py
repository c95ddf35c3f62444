from datetime import date

import polars as pl
import pytest

from basket.errors import InputError, SettingError

ORDERS = """
    order,date,email,Ship Country,Tier,sku,name,qty
    1,2024-01-15 09:00,ann@shop.invalid,France,gold,A,Apple,1
    1,,,,,B,Bread,200
    2,2024-06-30 23:30,bo@example.invalid,Spain,,A,Apple,2
    2,,,,,C,Gift bag,1
    3,2025-03-01 10:00,,,silver,B,Bread,1
    """


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"since": "2024-06-30"}, ["A+C", "B"]),
        ({"until": date(2024, 6, 30)}, ["A+B", "A+C"]),
        ({"since": "2024-02", "until": "2024"}, ["A+C"]),
        ({"since": "last 12 months"}, ["A+C", "B"]),
        ({"since": "last 30 days", "until": "2024-07-10"}, ["A+C"]),
        ({"where": "ship country=france"}, ["A+B"]),
        ({"where": "country != France"}, ["A+C", "B"]),
        ({"where": "Tier == 'gold'"}, ["A+B"]),
        ({"where": "Tier in (gold, silver)"}, ["A+B", "B"]),
        ({"where": ["qty<100", "country=France|Spain"]}, ["A", "A+C"]),
        ({"where": "date>2024-06-30"}, ["B"]),
        ({"exclude_items": ["gift*", "A"]}, ["B", "B"]),
        ({"exclude_customers": "*@shop.invalid"}, ["A+C", "B"]),
    ],
)
def test_which_orders_count(read, contents, options, expected):
    baskets = read(ORDERS, **options)
    assert contents(baskets) == expected
    assert sum(baskets.report.dropped.values()) == 5 - len(baskets.codes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "soon"}, "no clear date for --since"),
        ({"until": "01/02/2024"}, "no clear date for --until"),
        ({"since": "2025", "until": "2024"}, "swap"),
        ({"since": "2024", "time": "none"}, "no dates"),
        ({"where": "France"}, "not understood"),
        ({"where": "qty>1 and qty<5"}, "one comparison"),
        ({"where": "Teir=gold"}, "did you mean 'Tier'"),
        ({"segments": "Teir"}, "did you mean 'Tier'"),
    ],
)
def test_unclear_choices_are_refused(read, options, message):
    with pytest.raises(SettingError, match=message):
        read(ORDERS, **options)


def test_an_entry_that_matches_nothing_is_reported(read):
    assert (
        "'Aple' matches nothing; did you mean 'Apple'" in read(ORDERS, exclude_items="Aple").report.notes[0]
    )


def test_a_catalogue(read, save):
    products = save(
        """
        Handle;Title;Product Category;Variant SKU;Variant Price;Variant Barcode;Image Src;Cost per item
        fruit;Crisp apple;Food > Fruit;a;1,50;4001;https://example.invalid/a.png;0,70
        fruit;;;A2;1,80;4002;;0,80
        bread;Rye bread;Food > Bakery;B;3,00;;;1,00
        """,
        "products.csv",
    )
    baskets = read(ORDERS, catalogue=products)
    assert baskets.catalogue.select(
        "item", "count", "name", "price", "parent", "category", "category_2", "aliases"
    ).rows() == [
        ("A", 2, "Crisp apple", 1.5, "fruit", "Fruit", "Food", ["4001"]),
        ("B", 2, "Rye bread", 3.0, "bread", "Bakery", "Food", []),
        ("C", 1, "Gift bag", None, None, None, None, []),
        ("A2", 0, "Crisp apple", 1.8, "fruit", "Fruit", "Food", ["4002"]),
    ]
    assert baskets.catalogue["image"][0] == "https://example.invalid/a.png"
    assert baskets.catalogue["cost"][0] == 0.7
    assert baskets.report.catalogue_match == pytest.approx(2 / 3)
    assert len(read(ORDERS, catalogue=products, where="category=Fruit").codes) == 2
    with pytest.raises(InputError, match="No column of the catalogue holds the ids"):
        read(ORDERS, catalogue=pl.DataFrame({"sku": ["Z"]}))


def test_category_levels_from_a_typed_frame(read):
    products = pl.DataFrame(
        {
            "product_id": [1, 2, 3],
            "department": ["F"] * 3,
            "product_category": list("xxy"),
            "product_type": list("pqr"),
        }
    )
    catalogue = read("order,product_id\n1,1\n1,2\n", catalogue=products).catalogue
    assert catalogue.select("item", "category", "category_2", "subcategory").row(2) == ("3", "y", "F", "r")


def test_a_customers_file_gives_segments_and_nothing_personal(read):
    customers = pl.DataFrame(
        {
            "email": ["Ann@shop.invalid", "bo@example.invalid"],
            "first_name": ["Ann", "Bo"],
            "phone": ["555 0100", "555 0101"],
            "age group": ["young", "old"],
        }
    )
    orders = read(ORDERS, customers=customers).orders
    assert orders.columns == ["order", "customer", "time", "country", "age group"]
    assert orders["age group"].to_list() == ["young", "old", None]
    assert len(read(ORDERS, customers=customers, where="age group=old")) == 1


def test_an_orders_file_gives_customers_dates_and_statuses(read, save, contents):
    orders = save(
        """
        order_id,user_id,eval_set,order_number,order_date,status
        2,77,prior,1,2025-01-13,paid
        3,77,train,2,2025-01-14,cancelled
        5,78,train,1,2025-01-15,paid
        """,
        "heads.csv",
    )
    lines = "order_id,product_id\n2,10\n2,11\n3,10\n5,12\n9,10\n"
    baskets = read(lines, orders=orders)
    assert contents(baskets) == ["10+11", "12", "10"]
    assert baskets.orders["customer"].to_list() == ["77", "78", None]
    assert "The orders file lacks 1 of the orders." in baskets.report.notes
    assert contents(read(lines, orders=orders, since="2025-01-14")) == ["12"]
    assert contents(read(lines, orders=orders, where="eval_set=prior")) == ["10+11"]
