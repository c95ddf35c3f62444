"""A year of orders in an invented kitchen and home shop, as its platform would export them.

Each order has an errand (a category) and a brand, which lean towards the customer's habits. Most of its
lines serve the errand; some repeat the customer's staple, and some are whims. On top of that come planted
bundles, and the dirt of a real export: guests, postage, cancelled orders and a few wholesale ones.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.demo.assortment import BUNDLE_SIZE, KINDS, PER_BRAND, PER_CATEGORY, assortment
from basket.errors import SettingError
from basket.model.store_files import destination

Numbers = NDArray[np.int64]

_OPENING_DAY = datetime(2025, 1, 1)
_POSTAGE = pl.DataFrame(
    {"sku": "POSTAGE", "product_name": "Postage and packing", "category": None, "unit_price": 3.95},
    schema_overrides={"category": pl.String},
)


@dataclass(frozen=True)
class DemoShop:
    lines: pl.DataFrame
    """One row an order line: order_id, order_date, status, customer_id, sku, product_name, category,
    unit_price, quantity."""
    products: pl.DataFrame
    bundles: list[list[str]]
    """The SKUs of each planted bundle."""
    types: pl.DataFrame
    """A catalogue of each `sku` and its `type`, as the categories are broad: one holds mugs and beans."""


class _DrawnOrders(NamedTuple):
    customer: Numbers
    category: Numbers
    brand: Numbers
    staple: Numbers


def generate_shop(
    orders: int = 20_000, items: int = 400, customers: int | None = None, seed: int = 0
) -> DemoShop:
    """An order has about five lines. By default there is a customer for every five orders."""
    customers = max(orders // 5, 1) if customers is None else customers
    if orders < 1 or customers < 1 or items < PER_BRAND or seed < 0:
        raise SettingError(f"A shop needs an order, a customer, {PER_BRAND} items and a seed of 0 or more.")
    rng = np.random.default_rng(seed)
    listed = assortment(items, rng)
    products = listed.drop("type")
    plans = _plan_orders(orders, customers, items, rng)
    pays_postage = np.flatnonzero(rng.random(orders) < 0.4)
    parts = [
        _errands(plans, items, rng),
        _bundles(plans, rng),
        _staples(plans, rng),
        _wholesale(orders, items, rng),
        (pays_postage, np.full(len(pays_postage), items)),
    ]
    lines = (
        pl.Series(np.concatenate([order << 32 | item for order, item in parts])).unique().sort().to_numpy()
    )
    order, item = lines >> 32, lines & 0xFFFFFFFF
    quantity = pl.Series("quantity", np.where(item == items, 1, rng.geometric(0.75, len(item))))
    export = _order_headers(plans, rng)[order].hstack(pl.concat([products, _POSTAGE])[item])
    planted = [products["sku"].gather(bundle).to_list() for bundle in _bundle_items(np.arange(len(KINDS)))]
    return DemoShop(export.with_columns(quantity), products, planted, listed.select("sku", "type"))


def write_export(shop: DemoShop, path: Path) -> None:
    """The order lines as a plain CSV file."""
    with destination(path) as file:
        shop.lines.write_csv(file, datetime_format="%Y-%m-%d %H:%M:%S")


def _skewed(choices: int, size: int, rng: np.random.Generator, power: float = 0.8) -> Numbers:
    """Numbers below `choices`, the small ones likelier, as by Zipf's law."""
    weights = np.arange(1, choices + 1) ** -power
    return rng.choice(choices, size, p=weights / weights.sum())


def _mostly(usual: Numbers, share: float, other: Numbers, rng: np.random.Generator) -> Numbers:
    return np.where(rng.random(len(usual)) < share, usual, other)


def _product(brand: Numbers, category: Numbers, items: int, rng: np.random.Generator) -> Numbers:
    kind = _skewed(PER_CATEGORY, len(brand), rng, power=1.1)
    return (brand * PER_BRAND + category * PER_CATEGORY + kind) % items


def _categories(size: int, rng: np.random.Generator) -> Numbers:
    return _skewed(len(KINDS), size, rng, power=0.4)


def _brands(size: int, items: int, rng: np.random.Generator) -> Numbers:
    return _skewed(-(-items // PER_BRAND), size, rng)


def _plan_orders(orders: int, customers: int, items: int, rng: np.random.Generator) -> _DrawnOrders:
    customer = _skewed(customers, orders, rng, power=0.4)
    category, brand = _categories(customers, rng), _brands(customers, items, rng)
    return _DrawnOrders(
        customer,
        category=_mostly(category[customer], 0.55, _categories(orders, rng), rng),
        brand=_mostly(brand[customer], 0.7, _brands(orders, items, rng), rng),
        staple=_product(brand, category, items, rng)[customer],
    )


def _errands(plans: _DrawnOrders, items: int, rng: np.random.Generator) -> tuple[Numbers, Numbers]:
    order = np.repeat(np.arange(len(plans.customer)), 1 + rng.negative_binomial(3, 0.47, len(plans.customer)))
    category = _mostly(plans.category[order], 0.75, _categories(len(order), rng), rng)
    brand = _mostly(plans.brand[order], 0.85, _brands(len(order), items, rng), rng)
    return order, _product(brand, category, items, rng)


def _bundle_items(category: Numbers) -> Numbers:
    return (category[:, None] + 1) * PER_CATEGORY + np.arange(-BUNDLE_SIZE, 0)


def _bundles(plans: _DrawnOrders, rng: np.random.Generator) -> tuple[Numbers, Numbers]:
    order = np.flatnonzero(rng.random(len(plans.customer)) < 0.3)
    item = _bundle_items(plans.category[order]).ravel()
    taken = rng.random(len(item)) < 0.93
    return np.repeat(order, BUNDLE_SIZE)[taken], item[taken]


def _staples(plans: _DrawnOrders, rng: np.random.Generator) -> tuple[Numbers, Numbers]:
    order = np.flatnonzero(rng.random(len(plans.customer)) < 0.35)
    return order, plans.staple[order]


def _wholesale(orders: int, items: int, rng: np.random.Generator) -> tuple[Numbers, Numbers]:
    order = np.repeat(np.flatnonzero(rng.random(orders) < 0.001), 120)
    return order, rng.integers(items, size=len(order))


def _order_headers(plans: _DrawnOrders, rng: np.random.Generator) -> pl.DataFrame:
    orders = len(plans.customer)
    day = (365 * rng.random(orders) ** 0.85).astype(np.int64)  # trade grows through the year
    second = (3600 * rng.triangular(6, 19, 24, orders)).astype(np.int64)
    return pl.select(
        order_id=pl.int_range(100_001, 100_001 + orders),
        order_date=pl.lit(_OPENING_DAY) + pl.duration(seconds=pl.lit(np.sort(day * 86_400 + second))),
        status=pl.when(pl.Series(rng.random(orders) < 0.02))
        .then(pl.lit("cancelled"))
        .otherwise(pl.lit("completed")),
        customer_id=pl.when(pl.Series(rng.random(orders) > 0.15)).then(
            pl.format("C{}", pl.Series(plans.customer + 10_001))
        ),
    )
