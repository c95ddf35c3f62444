from datetime import datetime

import polars as pl
import pytest

import basket
from basket.ingest.cleaning.charges import charge_kinds
from basket.ingest.dates import to_times
from basket.ingest.numbers import to_numbers


def revenue(baskets):
    return dict(baskets.catalogue.select("item", "revenue").rows())


def test_charges_go_and_products_with_such_words_stay():
    charges = {
        "shipping": [
            "POSTAGE",
            "Next Day Carriage",
            "Shipping (DHL Paket)",
            "Frais de port",
            "Gastos de envío",
            "送料",
        ],
        "tips": ["Tip", "Tip 10%", "Trinkgeld", "Pourboire"],
        "deposits": ["Bottle deposit", "Pfand 0,25 €", "Einwegpfand", "Statiegeld"],
        "fees": ["Service fee", "Bank Charges", "CRUK Commission", "Nachnahmegebühr", "代引手数料"],
        "adjustments": ["Manual", "Adjust bad debt", "Discount: SUMMER10", "Custom Amount", "Rabatt"],
    }
    for kind, names in charges.items():
        found = charge_kinds(pl.Series(names))
        assert found.count() == len(names), names
        assert kind == "shipping" or set(found) == {kind}
    products = [
        "Tip jar",
        "Felt tip pen",
        "Shipping crate",
        "Safe deposit box",
        "Coffee",
        "Service manual",
        "Manual grinder",
    ]
    products += [
        "Mug with free shipping",
        "Cola inkl. Pfand",
        "Kleine Fee",
        "Postage stamp album",
        "Depth Charge",
        "Gift card",
        "Delivery van toy",
    ]
    assert charge_kinds(pl.Series(products)).count() == 0


def test_a_charge_is_known_by_its_name_type_or_code_and_can_be_kept(read, contents):
    text = """
        order,sku,name,line type
        1,A,Apple,product
        1,DOT,Dotcom postage,product
        1,X9,Speedy parcel,shipping
        2,DOT,,product
        2,SHIPPING,Speedy letter,product
        2,M1,Manual,product
        """
    assert contents(read(text)) == ["A"]
    assert contents(read(text, keep_items="manual")) == ["A", "M1"]
    assert read(text, clean=False).report.dropped == {}


def test_statuses_of_orders_and_of_lines(read, contents):
    baskets = read("""
        order,status,cancelled at,void,sku
        1,wc-cancelled,,,A
        1,,,,B
        2,Partially refunded,,,A
        2,,,yes,B
        3,paid,2025-01-01,,A
        3,,,,B
        4,Remboursée,,,A
        5,paid,,Y,A
        5,,,,C
        """)
    assert contents(baskets) == ["A", "C"]
    assert baskets.report.dropped == {"cancelled": 4, "voided": 2, "refunded": 1}


def test_a_mark_on_the_first_line_alone_takes_only_that_line(read, contents):
    assert contents(read("order,sku,status\n1,A,void\n1,B,\n2,A,\n2,C,\n")) == ["B", "A+C"]


def test_spellings(read, contents):
    names = read("order,product\n1,Green Tea\n1,green  tea \n2,Green Tea\n2,CAFÉ\n3,Cafe\u0301\n3,Café\n")
    assert contents(names) == ["Green Tea", "Café+Green Tea", "Café"]
    codes = read(
        "order,sku,name\n1,a1,Mug\n1,A1,MUG\n2,A1,Mug\n2,b1,Tea\n3,B1,Jam\n3,007,Egg\n3,7,Egg\n4,,mug\n4,,Oil\n"
    )
    assert contents(codes) == ["A1", "A1+b1", "007+7+B1", "A1+Oil"]
    assert contents(read("order,sku\n1,ab\n1,AB\n")) == ["AB+ab"]


def test_guests_are_not_one_customer(read):
    text = "order,customer,sku\n1,0,A\n2,Guest,A\n3,,A\n4,17850.0,A\n4,,B\n5,Ann@Example.invalid,A\n"
    assert read(text).orders["customer"].to_list() == [None, None, None, "17850", "ann@example.invalid"]
    assert read(text, keep_customers=0).orders["customer"][0] == "0"
    walk_in = "order,customer,sku\n" + "".join(f"{n},{9999 if n % 2 else n + 1},A\n" for n in range(200))
    assert read(walk_in).orders["customer"].null_count() == 100


def test_orders_hold_segments_and_nothing_personal(read):
    text = (
        "order,Billing Name,Shipping Street,Country,Store,Region,sku\n1,Ann,High St,FR,N,West,A\n1,,,,,,B\n"
    )
    assert read(text).orders.columns == ["order", "customer", "time", "country", "store"]
    assert read(text, segments="Region").orders["Region"].to_list() == ["West"]


def test_money_is_net_of_matching_returns(read, contents):
    baskets = read("""
        order,date,customer,sku,qty,price
        1,2025-01-13,c1,A,10,2
        1,2025-01-13,c1,B,1,5
        2,2025-01-14,c1,A,1,2
        3,2025-01-14,c2,B,2,5
        C4,2025-01-15,c1,A,-10,2
        C4,2025-01-15,c1,B,-4,5
        C5,2025-01-12,c2,B,-1,5
        C6,2025-01-15,c3,A,-1,2
        """)
    assert contents(baskets) == ["A+B", "A", "B"]
    assert revenue(baskets) == {"A": 2, "B": 10}
    assert baskets.amounts.tolist() == [0, 0, 2, 10]
    assert (baskets.report.revenue, baskets.report.returned) == (12, 25)


def test_a_cancelled_orders_return_takes_from_no_other_order(read):
    text = (
        "order,customer,status,sku,qty,price\n1,c1,paid,A,1,2\n2,c1,cancelled,A,1,2\n2,c1,cancelled,A,-1,2\n"
    )
    assert read(text).report.revenue == 2


def test_refunded_quantities_and_discounts(read):
    text = "order,sku,qty,qty refunded,unit price,line discount\n1,A,4,1,2,0\n1,B,1,1,5,0\n2,C,2,0,5,1\n"
    assert revenue(read(text)) == {"A": 6, "C": 9}


@pytest.mark.parametrize(
    "text",
    [
        "order,sku,price,currency\n1,A,2,EUR\n1,B,3,\n2,A,900,JPY\n2,C,100,\n3,A,2,EUR\n",
        "order,sku,price\n1,A,€2\n1,B,3 EUR\n2,A,JPY 900\n2,C,JPY 100\n3,A,€2\n",
    ],
)
def test_currencies_are_never_added_together(read, text):
    baskets = read(text)
    assert (revenue(baskets), baskets.report.currency, len(baskets)) == ({"A": 4, "B": 3, "C": 0}, "EUR", 3)
    assert baskets.catalogue["price"].to_list() == [2, 3, None]
    assert read(text, currency="jpy").report.revenue == 1000


def test_numbers():
    spellings = {
        "1.249,50 €": 1249.5,
        "-$1,249.50": -1249.5,
        "(3.50)": -3.5,
        "3,50-": -3.5,
        "1\u00a0234,5": 1234.5,
    }
    spellings |= {
        "CHF 1'234.50": 1234.5,
        "−2": -2,
        "１２": 12,
        "2 pcs": 2,
        "1e3": 1000,
        "n/a": None,
        "inf": None,
        "¥1,200": 1200,
    }
    assert [to_numbers(pl.Series([text]))[0] for text in spellings] == list(spellings.values())
    assert to_numbers(pl.Series(["1.200", "0,5"])).to_list() == [1200, 0.5]


def test_an_unclear_decimal_mark_is_reported(read):
    text = "order;sku;price\n1;A;1.200\n1;B;3\n"
    assert '1.200 in price is read as 1200; --decimal "."' in read(text).report.notes[0]
    assert read(text, decimal=".").report.revenue == 4.2


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-14 15:09",
        "2025-03-14T15:09:00.000Z",
        "2025-03-14 15:09:00 +0100",
        "2025/3/14 15:09:00",
        "14.03.2025 15:09",
        "14/03/25 15:09",
        "3/14/2025 3:09 PM",
        "3/14/25, 3:09:00 pm PST",
        "14-Mar-25 15:09",
        "March 14th, 2025 3:09 PM",
        "Fri, 14 Mar 2025 15:09:00 GMT",
        "14. März 2025 15:09",
        "14 mars 2025 à 15:09",
        "2025年3月14日 15:09",
        "1741964940",
        "1741964940000",
        "45730.63125",
        "20250314150900",
        " 2025-03-14 15:09 ",
    ],
)
def test_dates(text):
    assert to_times(pl.Series([text, None])).times.to_list() == [datetime(2025, 3, 14, 15, 9), None]


def test_mixed_spellings_of_dates():
    times = to_times(
        pl.Series(["2025-01-02", "03/02/2025", "soon", "13/02/2025 10:00", "2025-01-02 08:00"])
    ).times
    assert times.dt.to_string("%m-%d").to_list() == ["01-02", "02-03", None, "02-13", "01-02"]


def test_unclear_day_and_month_are_reported(read):
    text = "order,date,sku\n1,01/02/2025,A\n2,02/02/2025,A\n3,03/02/2025,B\n"
    report = read(text).report
    assert report.last == datetime(2025, 2, 3)
    assert "--dates mdy" in report.notes[0]
    assert read(text, dates="mdy").report.last == datetime(2025, 3, 2)


def test_a_date_and_a_time_in_two_columns(read):
    assert read("order,Date,Time,sku\n1,2025-03-14,3:09 PM,A\n").report.first == datetime(2025, 3, 14, 15, 9)


def test_events_give_purchases_and_views(read, contents):
    baskets = read("""
        event_time,event_type,product_id,user_id,user_session
        2025-01-13 10:00:00 UTC,view,1,u1,s1
        2025-01-13 10:01:00 UTC,view,2,u1,s1
        2025-01-13 10:02:00 UTC,view,3,u2,s2
        2025-01-13 10:03:00 UTC,cart,2,u1,s1
        2025-01-13 10:04:00 UTC,purchase,2,u1,s1
        2025-01-13 10:04:00 UTC,purchase,4,u1,s1
        2025-01-13 12:04:00 UTC,purchase,4,u1,s3
        """)
    assert contents(baskets) == ["2+4", "4"]
    assert contents(baskets.views) == ["1+2", "3"]
    assert baskets.views.orders["customer"].to_list() == ["u1", "u2"]


def test_ratings_keep_what_was_not_liked():
    frame = pl.DataFrame(
        {
            "u": [1, 1, 1, 2, 1],
            "i": [10, 11, 12, 10, 11],
            "r": [5, 5, 2, 1, 3],
            "date": [20250101] * 4 + [20250102],
        }
    )
    baskets = basket.read(frame, customer="u", item="i", rating="r")
    assert baskets.to_lists() == [[10]]
    assert baskets.disliked.to_lists() == [[11, 12], [10]]
    assert baskets.disliked.orders["customer"].to_list() == [1, 2]
    assert baskets.report.dropped == {"not liked": 3, "rated again later": 1}
    assert basket.read(frame, customer="u", item="i", rating="r", liked=3).to_lists() == [[10, 11]]
    assert basket.read(
        frame.with_columns(pl.col("r") * 2), customer="u", item="i", rating="r"
    ).to_lists() == [[10]]


def test_lines_in_any_order_give_the_same_baskets(tmp_path):
    from basket.demo import generate_shop

    lines = generate_shop(orders=30_000).lines
    lines.write_csv(tmp_path / "sorted.csv")
    lines.sample(fraction=1, shuffle=True, seed=1).write_csv(tmp_path / "shuffled.csv")
    one, other = (basket.read(tmp_path / name) for name in ("sorted.csv", "shuffled.csv"))
    assert one.catalogue.equals(other.catalogue)
    assert dict(zip(one.orders["order"], one.to_lists(), strict=True)) == dict(
        zip(other.orders["order"], other.to_lists(), strict=True)
    )


def test_statuses_are_known_by_a_word_and_under_any_header(read, contents):
    statuses = [
        "ok",
        "ok",
        "Cancelled",
        "Cancelled - out of stock",
        "Zahlung storniert",
        "teilweise erstattet",
        "Not cancelled",
    ]
    baskets = read(
        "order,sku,zustand\n" + "".join(f"{n},P{n},{status}\n" for n, status in enumerate(statuses))
    )
    assert contents(baskets) == ["P0", "P1", "P5", "P6"]
    assert "--status" in baskets.report.notes[0]


def test_one_type_column_may_name_sales_returns_and_charges(read, contents):
    baskets = read('order,type,sku,Refund\n1,Sale,="007",0\n1,Shipping,X1,0\n2,Return,B,0\n3,Sale,B,21\n')
    assert contents(baskets) == ["007", "B"]


def test_a_file_that_is_there_twice_returns_the_same_money(tmp_path):
    text = "order_id,customer_id,date,sku,quantity,price\n1,7,2025-01-01,A1,3,5\n1,7,2025-01-01,B1,1,2\n"
    text += "2,8,2025-01-02,A1,1,5\nC3,7,2025-01-03,A1,-2,5\n"
    for name in ("orders.csv", "copy.csv"):
        (tmp_path / name).write_text(text)
        report = basket.read(tmp_path).report
        assert (report.revenue, report.returned) == (12, 10)


def test_files_that_give_no_orders_are_listed(tmp_path):
    header = "order_id,sku,quantity\n"
    texts = {
        "a": header + "1,A1,1\n1,B1,1\n2,A1,1\n",
        "b": "",
        "c": header,
        "d": "sku,colour\nA1,red\nB1,blue\n",
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text)
    report = basket.read(tmp_path).report
    assert report.empty_files == [str(tmp_path / "b.csv"), str(tmp_path / "c.csv")]
    assert report.passed_over == [str(tmp_path / "d.csv")]


def test_a_vain_condition_shows_values_and_a_frame_says_when_it_is_not_cleaned():
    frame = pl.DataFrame({"order_id": [1, 1, 2], "sku": ["A1", "B1", "A1"], "country": "United Kingdom"})
    with pytest.raises(basket.BasketError, match="country has values such as 'United Kingdom'"):
        basket.read(frame, where="country=UK")
    assert "clean=True" in str(basket.read(frame, item="sku").report)
    assert "clean=True" not in str(basket.read(frame).report)


@pytest.mark.parametrize(
    ("end", "is_cut"),
    [("3,B", True), ("3,B1,2", False), ("3,B1,2\n", False), ("Total,4", False), ("", False)],
)
def test_a_file_that_stops_within_a_row_is_named(tmp_path, end, is_cut):
    (file := tmp_path / "orders.csv").write_text("order_id,sku,quantity\n1,A1,1\n1,B1,1\n2,A1,1\n" + end)
    report = basket.read(file).report
    assert report.cut_short == [str(file)] * is_cut
    assert ("middle of a row" in str(report)) == is_cut
