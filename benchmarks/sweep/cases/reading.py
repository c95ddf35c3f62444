"""`basket.read`, on each form of input."""

from pathlib import Path
from typing import Any

import polars as pl
from mlxtend.preprocessing import TransactionEncoder

import basket
from benchmarks.sweep.calls import Call, file, on
from benchmarks.sweep.case import Beside, Case, floor, peer
from benchmarks.sweep.inputs import Inputs


def _read(source: Any, **options: Any) -> None:
    basket.read(source, **options)


def _file(form: str, name: str, parse: Any = pl.read_csv, shop: str = "market", **options: Any) -> Case:
    """Beside merely parsing the file, which makes no baskets."""
    parsing = floor(f"polars.{parse.__name__}", on(file(name), parse, **options))
    return Case(f"read-{form}", on(file(name), _read), parsing, shop)


def _with_catalogue(shop: Inputs) -> Any:
    orders, products = shop.file("bare.csv"), shop.file("products.csv")
    return lambda: _read(orders, catalogue=products)


def _joined(shop: Inputs) -> Any:
    orders, products = shop.file("bare.csv"), shop.file("products.csv")
    return lambda: pl.read_csv(orders).join(pl.read_csv(products), on="sku")


def encoder(sparse: bool) -> Beside:
    def encoded(lists: list[list[str]]) -> Any:
        return TransactionEncoder().fit(lists).transform(lists, sparse=sparse)

    return peer("mlxtend's encoder", on(Inputs.lists, encoded))


def _split(path: Path) -> list[list[str]]:
    return [line.split(",") for line in path.read_text().splitlines()]


def _in_pandas(shop: Inputs) -> Any:
    return shop.lines().to_pandas()


CASES = [
    _file("csv", "orders.csv"),
    _file("csv-long-tail", "orders.csv", shop="bazaar"),
    _file("european-csv", "european.csv", separator=";", decimal_comma=True, encoding="cp1252"),
    _file("gzip", "orders.csv.gz"),
    _file("parquet", "orders.parquet", pl.read_parquet),
    _file("json-lines", "orders.jsonl", pl.read_ndjson),
    _file("nested-json", "nested.json", pl.read_json),
    _file("packed-cells", "packed.csv"),
    _file("events", "events.csv"),
    _file("ratings", "ratings.csv"),
    _file("excel", "orders.xlsx", pl.read_excel, "kiosk"),
    _file("one-hot", "one_hot.csv", shop="kiosk")._replace(one_hot=True),
    Case(
        "read-basket-lines", on(file("lists.csv"), _read), floor("str.split", on(file("lists.csv"), _split))
    ),
    Case("read-catalogue", Call(_with_catalogue), floor("polars reads and joins", Call(_joined))),
    Case("read-lists", on(Inputs.lists, _read), encoder(sparse=True)),
    Case(
        "read-pandas",
        on(_in_pandas, _read, order="order_id", item="sku"),
        peer("pandas groupby", on(_in_pandas, lambda lines: lines.groupby("order_id")["sku"].agg(list))),
    ),
]
