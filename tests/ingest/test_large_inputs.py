"""The ways that long inputs take give what the plain ways give."""

from datetime import datetime

import polars as pl
import pytest

import basket
from basket.demo import generate_shop
from basket.ingest import passes, streaming
from basket.ingest.cleaning import charges, values


def test_small_batches_and_shares_change_nothing(tmp_path, monkeypatch):
    lines = generate_shop(orders=400, items=100).lines
    lines = lines.with_columns(pl.format(" {}", "order_id"))
    returns = lines.gather_every(9).with_columns(
        pl.col("order_id") + "R", -pl.col("quantity"), pl.col("order_date") + pl.duration(days=1)
    )
    postage = lines.head(3).with_columns(sku=pl.lit("P1"), product_name=pl.lit("Next-Day SHIPPING"))
    lines[:900].write_csv(tmp_path / "a.csv")
    pl.concat([postage, lines[700:], returns]).write_csv(tmp_path / "b.csv")
    plain = basket.read(tmp_path)
    assert plain.report.returned > 0
    assert {"shipping", "older copies of an order"} <= plain.report.dropped.keys()

    for module, name in ((streaming, "_BATCH"), (passes, "_BATCH"), (values, "_MANY"), (charges, "_MANY")):
        monkeypatch.setattr(module, name, 50)
    again = basket.read(tmp_path)
    assert again.report == plain.report
    assert again.catalogue.equals(plain.catalogue)
    assert again.orders.equals(plain.orders)
    assert (again.codes.tolist(), again.amounts.tolist()) == (plain.codes.tolist(), plain.amounts.tolist())


@pytest.mark.parametrize("spelling", ["2025-03-0{} 10:00:0{}", "2025-03-0{}T10:00:0{}+02:00"])
def test_lines_with_a_stamp_each_keep_their_orders_and_days(read, contents, spelling):
    rows = [(1, 1, "A"), (1, 1, "B"), (2, 1, "A"), (2, 1, "C"), (1, 2, "B"), (1, 2, "C")]
    text = "".join(f"{order},{spelling.format(day, n)},{sku}\n" for n, (order, day, sku) in enumerate(rows))
    baskets = read("receipt,date,sku\n" + text)
    assert contents(baskets) == ["A+B", "A+C", "B+C"]
    assert baskets.orders["time"].to_list() == [
        datetime(2025, 3, day, 10, 0, n) for day, n in ((1, 0), (1, 2), (2, 4))
    ]
