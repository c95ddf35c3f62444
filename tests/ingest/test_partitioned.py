"""Reading in partitions gives what `read` gives."""

import json
import pickle
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from msgspec.structs import asdict
from polars.testing import assert_frame_equal

import basket
from basket.data.partitions import Partitions
from basket.ingest.partitioned import InputSplit, input_splits, list_splits, read_partitioned
from basket.settings.reading import ReadSettings


class Sent(Partitions):
    """Partitions that are pickled between the steps, as on a cluster. Lines make three of them."""

    gathers = 0

    def count_for(self, lines):
        return 3

    def gather(self, work):
        Sent.gathers += 1
        return self.map(work)._values

    def map(self, work):
        return Sent([pickle.loads(pickle.dumps(work(value))) for value in self._values])

    def regroup(self, split, join, count):
        return Sent(super().regroup(split, join, count)._values)


def partitioned(source, **options):
    settings = ReadSettings.of(options)
    if not isinstance(source, pl.DataFrame):
        found, sample = list_splits(source, settings)
        return read_partitioned(Sent(found), sample, settings)
    third = source.height // 3
    frames = [source.clear(), source[:third], source[third : 2 * third], source[2 * third :]]
    return read_partitioned(
        Sent([InputSplit(n, frame, 0) for n, frame in enumerate(frames)]), source, settings
    )


def rows_of(baskets):
    rows = baskets.orders.with_columns(
        items=pl.Series(baskets.to_lists(), dtype=pl.List(baskets.catalogue["item"].dtype))
    )
    if baskets.amounts is None:
        return rows
    amounts = np.split(baskets.amounts, baskets.offsets[1:-1])[: len(baskets)]
    return rows.with_columns(
        amounts=pl.Series([each.tolist() for each in amounts], dtype=pl.List(pl.Float32))
    )


def assert_alike(source, **options):
    whole, split = basket.read(source, **options), partitioned(source, **options)
    assert_frame_equal(split.catalogue, whole.catalogue)
    reports = [asdict(each.report) for each in (split, whole)]
    for report in reports:
        report["notes"] = {note for note in report["notes"] if "views are left out" not in note}
        del report["files"]  # the caller of `read_partitioned` lists them
        report["revenue"] = report["revenue"] and round(report["revenue"], 4)
    assert reports[0] == reports[1]
    parts = split.partitions.gather(lambda part: part)
    rows = pl.concat([rows_of(part) for part in parts])[
        np.argsort(np.concatenate([part.places for part in parts]))
    ]
    assert_frame_equal(rows, rows_of(whole))
    assert sum(part.orders["customer"].drop_nulls().n_unique() for part in parts) == whole.report.customers
    assert (sum(part.counts for part in parts) == whole.counts).all()
    return whole, parts


def shop(orders=120):
    """Guests, returns, fees, two currencies, and dates of which only the last show which part is the day."""
    random = np.random.default_rng(0)
    rows = []
    for order in range(orders):
        day = datetime(2025, 3, 1) + timedelta(days=order // 9)
        customer = random.choice(["Guest", f"c{random.integers(12)}@shop.example", "C1@Shop.example"])
        sign = -1 if order % 7 == 6 else 1
        for item in random.integers(0, 8, random.integers(1, 5)):
            name = "Shipping" if item == 7 else f"Tea {item}"
            price = f"{item + 1},{random.choice([50, 25])}"
            currency = "GBP" if order < 45 else "EUR"
            rows.append((f"A{order}", f"{day:%m/%d/%Y}", customer, f"T{item}", name, sign, price, currency))
    names = ["order_id", "date", "customer", "sku", "product_name", "quantity", "price", "currency"]
    return pl.DataFrame(rows, names, orient="row")


def test_every_sample_export(shared):
    cases = json.loads((shared / "exports" / "expected.json").read_text(encoding="utf-8"))
    for name, case in cases.items():
        if not case.get("no_items") and "rating" not in name:
            assert_alike(shared / "exports" / name)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"since": "last 5 days", "exclude_customers": ["c3@shop.example", "nobody"], "where": "price<6"},
        {"order": "none", "clean": True, "exclude_items": "T1"},
        {"order": "order_id", "name": "none"},
    ],
)
def test_choices_follow_the_whole_input(options):
    whole, _ = assert_alike(shop(), **options)
    assert whole.report.returned > 0


def test_files_that_overlap_beside_a_stray_one(save, tmp_path):
    lines = shop()
    save(lines[:200].write_csv(), "sales/store=1/a.csv")
    save(lines[150:].write_csv(), "sales/store=1/b.csv")
    save(lines[:40].write_csv(), "sales/store=2/a.csv")
    save("sku,colour\nT1,red\nT2,blue\n", "sales/products.csv")
    whole, _ = assert_alike(tmp_path / "sales")
    assert whole.report.dropped["older copies of an order"] > 0
    assert "No orders were found" in whole.report.notes[0]


def test_a_long_parquet_file_is_cut_and_has_no_copies(tmp_path, monkeypatch):
    monkeypatch.setattr(input_splits, "SPLIT_ROWS", 100)
    shop().sample(fraction=1, shuffle=True, seed=0).write_parquet(path := tmp_path / "orders.parquet")
    assert len(list_splits(path, ReadSettings())[0]) > 2
    assert_alike(path)


def test_side_files():
    lines = shop()
    orders = lines.unique("order_id", maintain_order=True).select("order_id", "date", "customer")
    people = pl.DataFrame(
        {"customer": [f"c{n}@shop.example" for n in range(20)], "tier": ["gold", "new"] * 10}
    )
    catalogue = pl.DataFrame({"sku": ["T1", "T2", "T99"], "category": ["Tea", "Tea", "Mugs"]})
    whole, parts = assert_alike(
        lines.drop("date", "customer"), orders=orders, customers=people, catalogue=catalogue
    )
    assert_frame_equal(pl.concat(part.newcomers for part in parts), whole.newcomers, check_row_order=False)


@pytest.mark.parametrize("shape", ["lists", "lines"])
def test_clean_ids_take_one_gather(shape):
    lists = pl.DataFrame({"items": [[3, 1], [], [2, 3, 3], None, [5], [4, 1, 3]] * 2})
    lines = lists.with_row_index("order").explode("items", empty_as_null=True)
    source, options = (lists, {}) if shape == "lists" else (lines, {"order": "order", "item": "items"})
    Sent.gathers = 0
    partitioned(source, **options)
    assert Sent.gathers == 1
    _, parts = assert_alike(source, **options)
    if shape == "lists":
        assert np.concatenate([part.places for part in parts]).tolist() == list(range(lists.height))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"currency": "USD"}, "no currency 'USD'"),
        ({"time": "none", "since": "2025"}, "have no dates"),
        ({"customers": pl.DataFrame({"customer": ["x"]})}, "No column of the customers file"),
        ({"since": "2030"}, "No line of the input is left"),
        ({"rating": "quantity"}, "Ratings cannot be read on a cluster"),
    ],
)
def test_mistakes_are_refused(options, message):
    with pytest.raises(basket.BasketError, match=message):
        partitioned(shop(30), **options)
