"""A shop whose tees and caps are merged. TEE-S and CAP-RED sell best; CAP-GOLD is archived."""

import polars as pl

import basket

_PRODUCTS = [
    ("TEE-S", "TEE", "Tee - S", 10.0),
    ("TEE-M", "TEE", "Tee - M", 12.0),
    ("TEE-XL", "TEE", "Tee - XL", 16.0),
    ("CAP-RED", "CAP", "Cap - Red", 5.0),
    ("CAP-BLUE", "CAP", "Cap - Blue", 7.0),
    ("CAP-GOLD", "CAP", "Cap - Gold", 9.0),
    ("MUG", None, "Mug", 3.0),
]


def merged_shop(folder):
    catalogue = pl.DataFrame(_PRODUCTS, ["sku", "parent", "name", "price"], orient="row").with_columns(
        url="/" + pl.col("sku"),
        barcode=pl.format("40000000000{}", pl.int_range(1, pl.len() + 1)),
        status=pl.when(sku="CAP-GOLD").then(pl.lit("archived")).otherwise(pl.lit("active")),
    )
    orders = [["TEE-S", "CAP-RED"]] * 30 + [["TEE-M", "CAP-BLUE"]] * 10 + [["TEE-XL"]] * 5 + [["MUG"]] * 90
    return basket.build(orders, folder, catalogue=catalogue, merge_variants=True, tune=False)
