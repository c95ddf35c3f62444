"""`offers`: which discounts on a pair of products could pay."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.assortment import launched_and_ended
from basket.analysis.categories import at_level
from basket.analysis.differences import Floats
from basket.analysis.money import earnings
from basket.data import Baskets, check_baskets
from basket.data.csr import CSR
from basket.data.product_types import groups_at, warn_without_types
from basket.errors import SettingError
from basket.mining.columns import list_series
from basket.mining.covers import Covers
from basket.settings.decisions import OfferSettings
from basket.similarity.pairs import PairCounter, Pairs


def offers(baskets: Baskets, discount: float = 0.1, level: str = "item", **options: Any) -> pl.DataFrame:
    """Offers of a `companion` to the buyers of an `item`, at a discount on one of each; the best first.

    `given_away` goes to the `count` orders that hold both anyway. `break_even` is the share of the item's
    other orders that must take the offer to earn that back; it is null if an order won earns nothing.
    `gain` is at the stated `uptake`. `plausible_gain`, which ranks the offers, also wins no more orders than
    the pair surely has beyond chance today.

    discount: the share taken off the price of both.
    level: "item", or a level of the catalogue such as "category".
    uptake: the share of the item's other orders that are taken to accept.
    across: the two products differ in this: "type", or a level such as "category".
    min_count: the fewest orders that hold both today.
    companions: the most offers for one item.
    """
    settings = OfferSettings.of(options)
    if not (isinstance(discount, int | float) and 0 < discount < 1):
        raise SettingError(f"discount is {discount!r}; give a share between 0 and 1, such as 0.1 for 10%.")
    check_baskets(baskets)
    if not baskets.has_amounts:
        raise SettingError("The orders have no prices, which offers need; name their column with --price.")
    if level == "item":
        warn_without_types(baskets.catalogue)
    products, product_of = at_level(baskets, level)
    basis, price, margin = _unit_money(baskets, product_of, products.n_items)
    kind = np.zeros(products.n_items, np.int64)  # that of its best seller, whose code is the lowest
    members, firsts = np.unique(product_of, return_index=True)
    kind[members[members >= 0]] = groups_at(baskets.catalogue, settings.across)[firsts[members >= 0]]
    eligible = (products.counts >= settings.min_count) & (price > 0)
    if ended := np.count_nonzero(eligible & (is_ended := launched_and_ended(products)[1])):
        logging.getLogger("basket").info(f"Left out {ended:,} products that no longer sell.")

    def ranked(pairs: pl.DataFrame) -> pl.DataFrame:
        item, companion = pairs["item"].to_numpy(), pairs["companion"].to_numpy()
        both = pl.Series(price[item] + price[companion])
        table = pairs.with_columns(orders=products.counts[item], price=both * (1 - discount))
        table = _worked_out(table, both * discount, pl.Series(margin[companion]), settings.uptake)
        return table.sort(-pl.col("plausible_gain"), -pl.col("count"), "item", "companion")

    eligible &= ~is_ended & ~np.isnan(margin)
    best = pl.int_range(pl.len()).over("item") < settings.companions
    pairs = _pairs(products, eligible, kind, settings.min_count, lambda block: ranked(block).filter(best))
    codes = pairs.select("item", "companion").to_numpy().ravel()
    customers, squares, _ = Covers(products).buyers(list_series("", np.arange(0, len(codes) + 1, 2), codes))
    table = ranked(pairs.with_columns(customers=customers.astype(np.int64), variance=squares))
    return table.select(
        *(products.ids[table[name]].alias(name) for name in ("item", "companion")),
        "count",
        "orders",
        "customers",
        pl.col("price", "given_away").round(2),
        "break_even",
        pl.lit(settings.uptake).alias("uptake"),
        pl.col("gain").round(2),
        "plausible_uptake",
        pl.col("plausible_gain").round(2),
        basis=pl.lit(basis),
    )


def _worked_out(pairs: pl.DataFrame, off: pl.Series, margin: pl.Series, uptake: float) -> pl.DataFrame:
    """`off` is the discount on one pair, and `margin` what one companion earns at its full price."""
    count, others = pl.col("count"), pl.col("orders") - pl.col("count")
    given_away, earned = count * off, pl.lit(margin - off)
    beyond_chance = count - pl.col("expected") - 2 * pl.col("variance").sqrt()
    plausible = (beyond_chance / others.clip(1)).clip(0, uptake)
    return pairs.with_columns(
        given_away=given_away,
        break_even=pl.when(earned > 0, others > 0).then(given_away / earned / others),
        gain=uptake * others * earned - given_away,
        plausible_uptake=plausible,
        plausible_gain=plausible * others * earned - given_away,
    )


def _unit_money(items: Baskets, product_of: NDArray[np.int64], n: int) -> tuple[str | None, Floats, Floats]:
    """The basis, and each product's price and earnings for one unit: its items', weighted by their orders."""
    basis, money = earnings(items)
    columns = items.values["revenue"], money, items.values.get("quantity")
    revenue, earned, units = (np.bincount(items.codes, each, items.n_items) for each in columns)
    units = np.where(units > 0, units, np.nan)
    price = items.catalogue["price"].fill_null(pl.Series(revenue / units)).to_numpy()
    margin = price - (revenue - earned) / units

    def mean(values: Floats) -> Floats:
        known = (product_of >= 0) & ~np.isnan(values)
        total, weight = (np.bincount(product_of[known], (items.counts * v)[known], n) for v in (values, 1))
        return total / np.where(weight > 0, weight, np.nan)

    return basis, mean(price), mean(margin)


def _pairs(
    products: Baskets,
    eligible: NDArray[np.bool_],
    kind: NDArray[np.int64],
    min_count: int,
    choose: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """The frequent pairs of different kinds, and their count by chance at these sizes.

    `choose` thins them out, a few items at a time.
    """
    orders, counts = CSR.of(products), products.counts
    # The lines beside an item, as a share of all lines but its own.
    room = orders.per_item(orders.sizes - 1) / np.maximum(len(orders.codes) - counts, 1)

    def of_block(pairs: Pairs) -> pl.DataFrame:
        pairs = pairs.keeping(pairs.per_pair(kind[pairs.seeds]) != kind[pairs.neighbours])
        one, other, count = pairs.per_pair(pairs.seeds), pairs.neighbours, pairs.counts
        table = pl.DataFrame({"item": one, "companion": other, "count": count}).cast(pl.Int64)
        return choose(table.with_columns(expected=room[one] * counts[other], variance=count.astype(float)))

    counter = PairCounter(orders.keeping(eligible[orders.codes]), min_count)
    return pl.concat(counter.map(of_block, range(np.flatnonzero(eligible).max(initial=-1) + 1)))
