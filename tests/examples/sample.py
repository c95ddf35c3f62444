"""The files that every page may use. They are made once, and copied for each page."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import basket
from tests import ratings
from tests.examples.pages import ROOT


def furnish(folder):
    shutil.copytree(_furnished().name, folder, dirs_exist_ok=True)


def read_orders(folder):
    return basket.read(
        folder / "orders.csv", catalogue=folder / "products.csv", customers=folder / "customers.csv"
    )


@cache
def _furnished():
    kept = TemporaryDirectory()  # lasts as long as the cache holds it
    folder = Path(kept.name)
    for name in ("data", "pipelines"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("out"))
    lines = pl.read_csv(ROOT / "data/synthetic-orders.csv")
    customers = _customers(lines)
    lines.join(customers, "customer_id", "left", maintain_order="left").write_csv(folder / "orders.csv")
    _products(lines).write_csv(folder / "products.csv")
    customers.write_csv(folder / "customers.csv")
    _numbered(ratings.ratings(), "customer", "item").write_csv(folder / "ratings.csv")
    _numbered(ratings.catalogue(), "item").write_csv(folder / "movies.csv")
    basket.build(read_orders(folder), folder / "my-model")
    return kept


def _products(lines):
    sold = lines.drop_nulls("category").unique("sku").sort("sku")
    new = pl.DataFrame({"sku": "NEW-1", "name": "Alder Glass Dripper", "category": "Coffee", "price": 17.95})
    products = pl.concat(
        [sold.select("sku", "category", name="product_name", price="unit_price")[new.columns], new]
    )
    in_kitchen = pl.col("category").is_in(["Coffee", "Tea", "Baking", "Cookware", "Pantry"])
    return products.with_columns(
        department=pl.when(in_kitchen).then(pl.lit("Kitchen")).otherwise(pl.lit("Home")),
        brand=_in_turn("Acme", "Bolt", "Corrie"),
        tags=_in_turn("vegan", "sale", "gift", "gift|sale"),
    )


def _customers(lines):
    ids = lines.select(pl.col("customer_id").drop_nulls().unique().sort())
    return ids.with_columns(country=_in_turn("France", "Spain"))


def _in_turn(*values):
    return pl.lit(pl.Series(values)).gather(pl.int_range(pl.len()) % len(values))


def _numbered(table, *columns):
    """Ids from 1 up, as in MovieLens."""
    return table.with_columns(pl.col(columns).str.slice(1).cast(pl.Int64) + 1)
