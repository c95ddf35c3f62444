"""Random baskets, written in each shape and saved in each way, read back the same."""

import csv
import io
import json
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basket

NAMES = [
    "oat milk",
    "Käse",
    "salt, coarse",
    'tray 12" round',
    "baker's yeast",
    "nan",
    "007",
    "7",
    "緑茶",
    "a/b",
]
CODES = ["0", "7", "007", "12", "39", "1200"]
# Every file starts as a real one would: with items that come again, in orders of different sizes.
OPENING = [[0, 1, 2], [1, 0], [2], [1, 2, 0]]


def orders_of(items):
    random = st.lists(st.lists(st.sampled_from(items), min_size=1, max_size=5, unique=True), max_size=25)
    return random.map(lambda more: [[items[n] for n in order] for order in OPENING] + more)


def delimited(rows, separator=",", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **style).writerows(rows)
    return text.getvalue()


def line_rows(orders):
    return [["Order ID", "Product", "Qty"]] + [
        [f"A{n}", i, 1] for n, items in enumerate(orders) for i in items
    ]


def first_row_only(orders):
    rows = [[f"A{n}" * (k == 0), i] for n, items in enumerate(orders) for k, i in enumerate(items)]
    return delimited([["Order ID", "Product"], *rows])


def numbered(orders):
    header = ["Order"] + [f"Item {n} {what}" for n in range(1, 6) for what in ("SKU", "Qty")]
    rows = [
        [n, *(cell for item in items for cell in (item, 2)), *[""] * (10 - 2 * len(items))]
        for n, items in enumerate(orders)
    ]
    return delimited([header, *rows])


def packed(join):
    return lambda orders: delimited([["order_id", "items"], *([n, join(o)] for n, o in enumerate(orders))])


def one_hot(yes, no):
    def write(orders):
        items = sorted({item for order in orders for item in order})
        return delimited([items, *([yes if item in order else no for item in items] for order in orders)])

    return write


def nested(orders):
    return [
        {"id": n, "line_items": [{"sku": i, "quantity": 1} for i in items]} for n, items in enumerate(orders)
    ]


def events(orders):
    rows = [
        {"event_name": "purchase", "ecommerce": {"transaction_id": o["id"]}, "items": o["line_items"]}
        for o in nested(orders)
    ]
    return "\n".join(map(json.dumps, [{"event_name": "page_view", "items": []}, *rows]))


def ratings(orders):
    rows = [[n, item, 5] for n, items in enumerate(orders) for item in items]
    return delimited([["userId", "itemId", "rating"], [0, "flop", 2], *rows])


def workbook(orders):
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        book.add_worksheet("Read me").write_column(0, 0, ["Sales export", "Made on Monday"])
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "All orders")
        for number, row in enumerate(line_rows(orders)):
            sheet.write_row(number + 2, 1, row)
    return data.getvalue()


def parquet_lists(orders):
    data = io.BytesIO()
    pl.DataFrame({"order_id": range(len(orders)), "products": orders}).write_parquet(data)
    return data.getvalue()


FILES = {
    "lines": lambda orders: delimited(line_rows(orders)),
    "first row only": first_row_only,
    "numbered columns": numbered,
    "packed with quantities": packed(lambda items: "|".join(f"2x {item}" for item in items)),
    "packed with semicolons": packed("; ".join),
    "python lists": packed(repr),
    "json cells": packed(lambda items: json.dumps([{"sku": item} for item in items])),
    "basket lines": delimited,
    "padded basket lines": lambda orders: delimited([order + [""] * (5 - len(order)) for order in orders]),
    "one-hot 0/1": one_hot(1, 0),
    "one-hot true/false": one_hot(True, False),
    "one-hot x": one_hot("x", ""),
    "json document": lambda orders: json.dumps({"orders": nested(orders)}, indent=1),
    "json lists": json.dumps,
    "json events": events,
    "ratings": ratings,
    "workbook": workbook,
    "parquet lists": parquet_lists,
}


def dummies(orders):
    items = sorted({item for order in orders for item in order})
    return pd.DataFrame([[item in order for item in items] for order in orders], columns=items)


FRAMES = {
    "lists": lambda orders: orders,
    "sets": lambda orders: map(set, orders),
    "records": nested,
    "polars": lambda orders: pl.DataFrame(line_rows(orders)[1:], line_rows(orders)[0], orient="row"),
    "arrow": lambda orders: pl.DataFrame({"basket": orders}).to_arrow(),
    "pandas lists": lambda orders: pd.Series(orders),
    "pandas rows": lambda orders: pd.DataFrame([order + [None] * (5 - len(order)) for order in orders]),
    "pandas one-hot": dummies,
    "pandas sparse": lambda orders: dummies(orders).astype(pd.SparseDtype(bool, False)),
}


def assert_reads_back(content, orders):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        assert list(map(set, basket.read(path).to_lists())) == list(map(set, orders))


@pytest.mark.parametrize("shape", FILES)
@settings(max_examples=10)
@given(orders=orders_of(NAMES))
def test_files_of_each_shape(shape, orders):
    assert_reads_back(FILES[shape](orders), orders)


@pytest.mark.parametrize("shape", FRAMES)
@settings(max_examples=8)
@given(orders=orders_of(NAMES))
def test_frames_of_each_shape(shape, orders):
    assert list(map(set, basket.read(FRAMES[shape](orders)).to_lists())) == list(map(set, orders))


@settings(max_examples=20)
@given(orders_of(CODES), st.sampled_from(["", " "]))
def test_fimi(orders, trailing):
    assert_reads_back("".join(" ".join(order) + trailing + "\n" for order in orders), orders)


@given(
    orders=orders_of(NAMES),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
    above=st.sampled_from([[], [["Sales, March"], []], [["Shop", "Tea & Co"], ["Exported", "2025-03-01"]]]),
    below=st.sampled_from([[], [[], ["", "", ""]], [["Total", "", 99]], [["", "Total", 99]]]),
)
def test_order_lines_as_people_save_them(orders, separator, line_end, quoting, encoding, above, below):
    rows = above + line_rows(orders) + below
    assert_reads_back(
        delimited(rows, separator, lineterminator=line_end, quoting=quoting).encode(encoding), orders
    )
