"""Invented shops. Nothing in the product was tuned to them, and they share no code with the demo's."""

from datetime import datetime
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

_OPENING = datetime(2024, 1, 1)
_FAMILY = 12  # products that are bought with each other
_SYLLABLES = ("ba", "cor", "del", "fi", "gun", "ha", "jo", "kel", "lu", "mar", "nes", "pi", "ros", "tal")
_WORDS = pl.Series(["".join(parts).title() for parts in product(_SYLLABLES, repeat=3)])


class Shape(NamedTuple):
    """A shop at its small size. Lines, products and customers all grow by the same factor."""

    lines: int
    products: int
    customers: int
    basket_length: float
    skew: float
    """The power of Zipf's law, by which products sell."""
    id_length: int

    def times(self, factor: float) -> "Shape":
        return Shape(*(round(count * factor) for count in self[:3]), *self[3:])


SHAPES = {
    "market": Shape(30_000, 1_200, 600, basket_length=11, skew=0.7, id_length=12),
    "bazaar": Shape(200_000, 30_000, 40_000, basket_length=2.6, skew=1.05, id_length=36),
    "kiosk": Shape(4_000, 150, 150, basket_length=5, skew=0.4, id_length=8),
    "chain": Shape(100_000, 150, 2_000, basket_length=8, skew=0.5, id_length=8),
    "club": Shape(12_000, 400, 150, basket_length=18, skew=0.85, id_length=8),
}


def products(shape: Shape) -> pl.DataFrame:
    """The best sellers come first."""
    random, count = np.random.default_rng(1), shape.products
    family = _families(count)
    letters = random.choice(np.frombuffer(b"ABCDEFGHJKMNPQRSTUVWXYZ23456789", "S1"), (count, shape.id_length))
    return pl.DataFrame(
        {
            "sku": letters.view(f"S{shape.id_length}").ravel().astype(str),
            "product_name": _words(random.integers(500, size=count)) + " " + _words(family),
            "category": _words(family % round(count**0.5)) + " goods",
            "unit_price": random.lognormal(1.5, 0.8, count).round(2) + 0.1,
        }
    ).with_columns(pl.col("product_name") + " " + pl.int_range(pl.len()).cast(pl.String))


def order_lines(shape: Shape) -> pl.DataFrame:
    """Half of an order's lines are of one family of products, which is often the customer's favourite."""
    random, orders = np.random.default_rng(2), round(shape.lines / shape.basket_length)
    customer = _zipf(shape.customers, 0.3, orders, random)
    favourite = _zipf(shape.products, shape.skew, shape.customers, random)[customer]
    errand = np.where(
        random.random(orders) < 0.4, favourite, _zipf(shape.products, shape.skew, orders, random)
    )
    appetite = random.lognormal(0, 0.6, orders)
    others = random.choice(orders, shape.lines - orders, p=appetite / appetite.sum())
    order = np.sort(np.concatenate([np.arange(orders), others]))

    families = _families(shape.products)
    related = families[errand[order]] + (families.max() + 1) * _zipf(_FAMILY, 0.5, shape.lines, random)
    whim = _zipf(shape.products, shape.skew, shape.lines, random)
    item = np.where(random.random(shape.lines) < 0.5, related, whim)
    heads = pl.select(
        order_id=pl.format("SO-{}", pl.int_range(500_000, 500_000 + orders)),
        order_date=_OPENING + pl.duration(minutes=np.sort(random.integers(10**6, size=orders))),
        customer_id=pl.format("K{}", pl.Series(customer + 70_000)),
        store=_words(customer % 8),
    )
    lines = heads[order].hstack(products(shape)[item])
    return lines.with_columns(quantity=random.geometric(0.7, shape.lines))


def ratings(lines: pl.DataFrame) -> pl.DataFrame:
    """Customers rate what they bought, and like best what they bought again."""
    bought = lines.group_by("customer_id", "sku", maintain_order=True).len()
    stars = np.random.default_rng(3).normal(2.9, 1, bought.height) + 0.7 * bought["len"].to_numpy()
    return bought.select("customer_id", "sku", rating=stars.round().clip(1, 5).astype(np.int64))


def promotions(shape: Shape) -> pl.DataFrame:
    """Each product is promoted in five weeks, to no effect."""
    skus = products(shape)["sku"]
    weeks = np.random.default_rng(4).integers(99, size=5 * len(skus))
    start = _OPENING.date() + pl.duration(weeks=pl.Series(weeks))
    return pl.select(sku=pl.concat([skus] * 5), start=start, end=start + pl.duration(days=6))


def product_export(shape: Shape, platform: str) -> pl.DataFrame:
    """As the platform writes it, before any link is set. A product costs 30% to 80% of its price."""
    sku, name, category, price = (listed := products(shape)).get_columns()
    page = name.str.to_lowercase().str.replace_all(" ", "-")
    cost = (price * np.random.default_rng(5).uniform(0.3, 0.8, len(price))).round(2)
    columns = {
        "shopify": {"Handle": page, "Title": name, "Type": category, "Variant SKU": sku}
        | {"Variant Price": price, "Cost per item": cost, "Image Src": "https://shop.example/" + page},
        "woocommerce": {"SKU": sku, "Name": name, "Cross-sells": None, "Upsells": None},
        "magento": {
            "sku": sku,
            "name": name,
            "product_online": 1,
            "crosssell_skus": None,
            "upsell_skus": None,
        },
    }
    return listed.select(**columns[platform])


def _families(count: int) -> Numbers:
    return np.arange(count) % (count // _FAMILY)


def _words(numbers: Numbers) -> pl.Series:
    return _WORDS[numbers % len(_WORDS)]


def _zipf(choices: int, power: float, size: int, random: np.random.Generator) -> Numbers:
    weights = np.arange(3, choices + 3) ** -power
    return random.choice(choices, size, p=weights / weights.sum())
