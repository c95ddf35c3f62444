"""Small invented shops for the tests of recommendations."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

import basket
from basket.data import Baskets
from basket.data.ratings import with_ratings
from basket.methods.knn.serve import ItemKnn

START = datetime(2026, 1, 1)


def baskets_of(lists, customers=None, days=None, **columns):
    """Each keyword is a column of the catalogue, as a function of the item."""
    numbers = np.repeat(np.arange(len(lists)), [len(items) for items in lists])
    baskets = Baskets.from_lines(numbers, pl.Series([item for items in lists for item in items]), len(lists))
    orders, items = baskets.orders, baskets.catalogue["item"]
    if customers is not None:
        orders = orders.with_columns(customer=pl.Series(customers))
    if days is not None:
        orders = orders.with_columns(time=pl.Series([START + timedelta(float(day)) for day in days]))
    described = {name: pl.Series([describe(item) for item in items]) for name, describe in columns.items()}
    return replace(baskets, orders=orders, catalogue=baskets.catalogue.with_columns(**described))


@cache
def shop(orders=2400, seed=0):
    """Eight aisles of twelve products over 300 days. An order stays in one aisle, and customers have habits.

    a0/0, a0/1 and a0/2 are a bundle; a1/0 and a1/1 are variants of "shirt"; "old" stops selling on day 100;
    "new" takes off in the last ten days; only the customer "c0" ever buys "secret", always with a2/0.
    """
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(2, 14) / (1 / np.arange(2, 14)).sum()
    lists, customers, days = [], [], np.linspace(0, 300, orders)
    for day in days:
        customer, aisle = random.integers(150), random.integers(8)
        items = {f"a{aisle}/{n}" for n in random.choice(12, random.integers(1, 5), p=shares)}
        if random.random() < 0.6:
            items.add(f"a{customer % 8}/{customer % 11}")
        if "a0/0" in items and random.random() < 0.8:
            items |= {"a0/1", "a0/2"}
        if random.random() < 0.3:
            items |= {"old"} if day < 100 else {"new"} if day > 290 else set()
        if customer == 0:
            items |= {"secret", "a2/0"}
        lists.append(sorted(items))
        customers.append(None if customer >= 130 else f"c{customer}")
    baskets = baskets_of(
        lists,
        customers,
        days,
        name=lambda item: f"Product {item}",
        price=lambda item: float(item.partition("/")[2] or 20) + 1,
        category=lambda item: item.partition("/")[0] if "/" in item else None,
        category_2=lambda item: "front" if item < "a4" else "back",
        parent=lambda item: "shirt" if item in ("a1/0", "a1/1") else None,
        aliases=lambda item: [f"sku-{item}"],
    )
    visits = [[f"a{aisle}/{n}" for n in random.choice(12, 3)] for aisle in random.integers(8, size=600)]
    return replace(baskets, views=baskets_of(visits + [["a3/0", "unsold"]] * 9))


@cache
def shop_model():
    return basket.build(shop(), scores=["jlh", "terms", "llr"])


@cache
def rated_shop_model():
    """The same customers rate what they bought in a third of their orders. Each is in one of eight clubs."""
    whole, random = shop(), np.random.default_rng(0)
    orders = whole.orders.with_columns(code=pl.Series(np.split(whole.codes, whole.offsets[1:-1])))[::3]
    ratings = orders.explode("code").select("customer", "code").drop_nulls().unique(maintain_order=True)
    stars = random.choice([1.0, 3, 4, 5], ratings.height, p=[0.05, 0.1, 0.45, 0.4])
    ratings = ratings.with_columns(rating=stars, liked=stars >= 4)
    people = whole.orders.drop_nulls().unique("customer", keep="last")
    people = people.with_columns(club=pl.col("customer").str.slice(1).cast(int) % 8)
    baskets = with_ratings(replace(whole, orders=people), ratings)
    return basket.build(baskets, methods=[*ItemKnn.using, "als"], factors=8, depth=15, max_len=2, tune=False)
