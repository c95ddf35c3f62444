"""A reading that does not explain the data is amended or refused, unless an option overrules that."""

import csv
import json
import random

import pandas as pd
import pytest

import basket
from basket.errors import InputError

FOODS = ["kale", "tofu", "miso", "fig jam", "lentils", "rye loaf", "cider", "feta"]
LISTS = [random.Random(n).sample(FOODS, 1 + n % 4) for n in range(40)]
EXPECTED = ["+".join(sorted(items)) for items in LISTS]


def lines(header, row):
    """`row` spells a line from its order's number, its item's number and its place in the order."""
    rows = [row(n, FOODS.index(item), k) for n, items in enumerate(LISTS) for k, item in enumerate(items)]
    return "\n".join([header, *rows]) + "\n"


def rows(header, row):
    return "\n".join([*filter(None, [header]), *(row(n, items) for n, items in enumerate(LISTS))]) + "\n"


def padded(items):
    return ",".join(items + [""] * (4 - len(items)))


@pytest.mark.parametrize(
    "text",
    [
        lines("order,sku,product name", lambda n, i, k: f"{n},4.0063E+12,{FOODS[i]}"),
        lines("order,product id,product name", lambda n, i, k: f"{n},{7 * n * n + k},{FOODS[i]}"),
        lines("order,product,kind", lambda n, i, k: f'"{n + 1000:,}",{FOODS[i]},x'),
        lines("order,product", lambda n, i, k: f"#{n + 1000},{FOODS[i]}"),
        lines("group no,date,product", lambda n, i, k: f"{n + 1},2025-01-{n // 9 + 13},{FOODS[i]}"),
        lines("order,product,roog", lambda n, i, k: f"{n},food,{FOODS[i]}"),
        lines("Sales[Receipt],Sales[Name],Sales[Qty]", lambda n, i, k: f"{n},{FOODS[i]},1"),
        lines('"order,""product"",qty"', lambda n, i, k: f'"{n},""{FOODS[i]}"",1";;'),
        lines("liige,paev,kaup", lambda n, i, k: f"{700 + n % 9},2025-01-{n // 9 + 13},{FOODS[i]}"),
        rows("Items", lambda n, items: ",".join(items)),
        rows("korv,,,", lambda n, items: padded(items)),
        rows("first,second,third,fourth", lambda n, items: padded(items)),
        rows("TID,Items,,,", lambda n, items: f"{n},{padded(items)}"),
        rows("nr,kuu,kaup1,kaup2,kaup3,kaup4", lambda n, items: f"{n},2025-01-13,{padded(items)}"),
        rows("Order,Item 1,Item 2,Item 3,Item 4", lambda n, items: f"{len(items)},{padded(items)}"),
        rows("Ticket,Item 1,Item 2,Item 3,Item 4", lambda n, items: f"{n % 3},{padded(items)}"),
        rows("", lambda n, items: ",".join([str(len(items)), *items])),
        rows("", lambda n, items: ",".join([f"T{n}", "2025-01-13", *items])),
        rows("", lambda n, items: f"{n},13/01/2025,{padded(items)}"),
        rows("nr,paev,kaubad,summa", lambda n, items: f'{n},2025-01-13,"{", ".join(items)}",1.50'),
        rows(
            "order,hour,makse," + ",".join(FOODS),
            lambda n, items: (
                f"{n},{8 + n % 9},{1 + n % 2}," + ",".join(str((f in items) * (1 + n % 2)) for f in FOODS)
            ),
        ),
    ],
    ids=lambda text: text[:30],
)
def test_the_values_overrule_misleading_or_missing_headers(read, contents, text):
    baskets = read(text)
    assert contents(baskets) == EXPECTED
    assert all(baskets.report.checks.values())


def test_a_column_that_varies_with_the_order_is_no_name(read):
    baskets = read(lines("order,sku,description", lambda n, i, k: f"{n},P{i},Leave at door {n % 5}"))
    assert baskets.catalogue["name"].count() == 0
    assert "description is not read as the name" in str(baskets.report)


def test_a_price_that_does_not_give_the_total_is_not_the_price(read):
    baskets = read(lines("order,sku,qty,price,line total", lambda n, i, k: f"{n},P{i},2,{250 + i},5.00"))
    assert set(baskets.catalogue["price"]) == {2.5}


@pytest.mark.parametrize(
    ("text", "cause", "override"),
    [
        (
            lines("order,sku", lambda n, i, k: f"{n},4.0063{i % 2}E+12"),
            "rounded",
            {"clean": False, "item": "sku"},
        ),
        (lines("order,sku", lambda n, i, k: f"4.0063{n // 20}E+12,P{i}"), "rounded", {"order": "order"}),
        (
            lines("date,product", lambda n, i, k: f"2025-01-{n // 9 + 13},{FOODS[i]}"),
            "day's",
            {"order": "date"},
        ),
        (
            lines("order,customer,sku", lambda n, i, k: f"{n // 4},C{n},P{i}"),
            "several customers",
            {"order": "order"},
        ),
        (
            lines("order,sku,qty", lambda n, i, k: f"{n},P{i},{-1 if n % 9 else 1}"),
            "Cleaning",
            {"clean": True},
        ),
        (
            rows("q1,q2,q3,q4", lambda n, _: ",".join(random.Random(n).choices("12345", k=4))),
            "records",
            {"shape": "baskets"},
        ),
        (
            rows(
                "",
                lambda n, _: (
                    f"{'mf'[n % 2]}ale,{['young', 'old', 'adult'][n % 3]},{['red', 'blue'][n % 5 > 1]}"
                ),
            ),
            "records",
            {"shape": "baskets"},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_no_reading_explains_is_refused_until_an_option_settles_it(read, text, cause, override):
    with pytest.raises(InputError, match=cause):
        read(text)
    assert len(read(text, **override)) > 1


def test_a_frame_of_records_is_refused_too():
    answers = pd.DataFrame(
        [random.Random(n).choices(["agree", "unsure", "disagree"], k=5) for n in range(30)]
    )
    with pytest.raises(InputError, match="records"):
        basket.read(answers.add_prefix("q"))


@pytest.mark.parametrize("header", ["korv", "korv,,,", "Weekly shop"])
@pytest.mark.parametrize("row", [",".join, padded])
def test_header_always_means_the_first_line(read, contents, header, row):
    text = "\n".join([header, *map(row, LISTS[:12])])
    assert contents(read(text, header=True)) == EXPECTED[:12]
    assert contents(read(text, header=False)) == [header.strip(","), *EXPECTED[:12]]


def test_inspect_shows_which_checks_held(run, save):
    path = save(lines("order,customer,sku", lambda n, i, k: f"{n // 4},C{n},P{i}"))
    shown = run("inspect", path, "--order", "order", "--customer", "customer").out
    assert "overruled an order has one customer" in " ".join(shown.split())
    assert "held order numbers are whole" in " ".join(shown.split())


def test_ids_lose_the_number_format_of_a_spreadsheet(read, contents):
    baskets = read('order,sku\n"99,999","1,200"\n1e+05,1200\n100000,7\n')
    assert contents(baskets) == ["1200", "1200+7"]
    assert contents(read("order,sku\n1,100.200\n1,100.300\n2,100.200\n")) == ["100.200+100.300", "100.200"]


def test_rounded_customers_are_guests_and_not_one_person(read):
    baskets = read("order,customer,sku\n1,6.2734E+15,A\n2,6.2734E+15,B\n3,77,A\n")
    assert baskets.orders["customer"].to_list() == [None, None, "77"]


@pytest.mark.parametrize(
    ("header", "cells", "revenue"),
    [
        ("price,discount", ["10,0.25", "10,0", "20,0.1"], 71),
        ("price,discount", ["10,25%", "10,", "20,10%"], 71),
        ("price,discount", ["10,25", "10,0", "20,10"], 71),
        ("price,Discount (%)", ["10,25", "10,0", "20,10"], 71),
        ("price,discount amount", ["10,5", "10,0", "20,4"], 71),
        ("price,discount", ["10,-4.99", "10,0", "20,-4.01"], 71),
        ("price,unit discount", ["10,2.5", "10,0", "20,2"], 71),
        ("unit price,line total,discount", ["10,20,0.25", "10,20,0", "20,40,0.1"], 71),
        ("unit price,line total,discount", ["10,15,0.25", "10,20,0", "20,36,0.1"], 71),
        ("sales,discount", ["15,0.25", "20,0", "36,0.1"], 71),
        ("gross sales,discounts", ["20,5.01", "20,0", "40,3.99"], 71),
    ],
)
def test_revenue_is_net_of_a_discount_once(read, header, cells, revenue):
    text = f"order,sku,qty,{header}\n1,A,2,{cells[0]}\n2,A,2,{cells[1]}\n2,B,2,{cells[2]}\n"
    assert read(text).report.revenue == pytest.approx(revenue)


def test_an_option_says_how_a_discount_is_meant(read):
    text = "order,sku,price,discount\n1,A,100,10\n1,B,50,0\n2,A,100,0\n2,C,200,20\n"
    assert [read(text, discount=kind).report.revenue for kind in ("percent", "amount", "none")] == [
        400,
        420,
        450,
    ]


def test_a_segment_that_varies_within_an_order_is_not_cut_to_its_first_line(read):
    text = "order,sku,promoted,aisle\n1,A,no,tea\n1,B,yes,jam\n2,A,no,tea\n2,C,no,tea\n"
    orders = read(text, segments=["promoted", "aisle"]).orders
    assert orders.select("promoted", "aisle").rows() == [("yes", "jam + tea"), ("no", "tea")]


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("1E+00", "0.00"), ("１", "０"), ("t", "?"), ("x", "")])
def test_a_row_of_zeros_counts_and_empty_rows_at_the_end_do_not(read, contents, yes, no):
    cells = ["110", "000", "011", "101", "100"]
    text = "tea,jam,egg\n" + "".join(",".join(yes if c == "1" else no for c in row) + "\n" for row in cells)
    assert contents(read(text + ",,\n  \n\n")) == ["jam+tea", "", "egg+jam", "egg+tea", "tea"]


def test_reading_leaves_the_limit_of_the_csv_module_alone(read):
    limit = csv.field_size_limit()
    assert len(read(f'order,sku,note\n1,A,"{"x" * 200_000}"\n1,"B" c,y\n')) == 1
    assert csv.field_size_limit() == limit


def test_nested_lines_in_an_unknown_language(read, contents):
    orders = [{"laud": 1, "korv": [{"kaup": item, "tk": 1} for item in items]} for items in LISTS]
    assert contents(read(json.dumps(orders))) == EXPECTED


def test_a_catalogues_unclear_prices_take_the_decimal_mark_of_the_orders(read, save):
    baskets = read("order;sku;price\n1;A;1299,00\n", catalogue=save("sku,price\nA,1.299\n", "products.csv"))
    assert baskets.catalogue["price"].to_list() == [1299]


@pytest.mark.parametrize(
    "pack", [lambda items: [[item, 2, 1500] for item in items], lambda items: dict.fromkeys(items, 2)]
)
def test_numbers_beside_the_items_in_a_cell_are_no_items(read, contents, pack):
    text = rows("order,items", lambda n, items: f'{n},"{pack(items)!r}"')
    assert contents(read(text)) == EXPECTED


def test_ids_in_the_first_row_are_no_header(read):
    assert len(read("#1,kale,N4005\n#2,tofu,N4007\n#2,miso,N4007\n#3,kale,N4001\n#3,miso,N4001\n")) == 3


def test_a_code_whose_lines_each_have_a_name_of_their_own_keeps_none_of_them(read):
    text = "order,sku,product name\n" + "".join(
        f"{n},C1,Custom order for {who}\n" for n, who in enumerate("XYZ")
    )
    assert read(text).catalogue["name"].to_list() == ["Custom order for"]


def test_a_yes_or_no_for_a_discount_takes_nothing_off(read):
    assert read("order,sku,price,discount\n1,A,10.5,1\n1,B,4,0\n2,B,4,1\n").report.revenue == 18.5


def test_a_catalogues_names_may_hold_numbers_but_not_be_numbers(read, save):
    products = save("sku,name length,product name\nA,7,Tea 100g\nB,9,Pan no. 1\n", "products.csv")
    assert read("order,sku\n1,A\n1,B\n", catalogue=products).catalogue["name"].to_list() == [
        "Tea 100g",
        "Pan no. 1",
    ]
