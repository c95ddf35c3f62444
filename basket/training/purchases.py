"""Orders as a build reads them: by customer, with their ages, and with pairs under the privacy rule."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets
from basket.baskets.indexes import owners
from basket.evaluation.splits import is_dated
from basket.similarity.groups import Groups, id_order
from basket.similarity.pairs import PairCounter, Pairs

T = TypeVar("T")
Floats = NDArray[np.float64]

_LARGE = 3000  # items in one order or history
_LARGE_PAIRS = 5e8  # what all such groups together may cost


class Purchases:
    """Each customer's orders are adjacent, oldest first. Customers are in the order of their ids' text, and
    guests' orders follow."""

    def __init__(self, baskets: Baskets, min_customers: int) -> None:
        self.min_customers = min_customers
        self.dated = is_dated(baskets)
        age = _ages(baskets.orders["time"]) if self.dated else np.zeros(len(baskets))
        owner = owners(replace(baskets, orders=baskets.orders.select(pl.col("customer").cast(pl.String))))
        rows = np.lexsort((-age, owner))
        self.baskets, self.owners, self.age = baskets.take(rows), owner[rows].astype(np.uint32), age[rows]
        """An order's age is in days before the last one."""
        self.horizon = float(np.clip(age.max(initial=0), 1, 365))
        """The days that "recent" is measured against: the orders' span, or a year at most."""
        self.n_items, self.id_order = baskets.n_items, id_order(baskets)
        self.customers = self.baskets.orders["customer"].drop_nulls().unique(maintain_order=True)

    def weights(self, half_life: float) -> Floats:
        """What each order counts for: less when old or large, and 1 on average."""
        weights = 0.5 ** np.minimum(self.age / half_life, 60) / np.sqrt(np.maximum(self.baskets.sizes, 1))
        return weights / weights.mean()

    def per_item(self, per_order: NDArray[np.generic]) -> Floats:
        """Code -> the sum over the orders that hold the item."""
        weights = np.repeat(per_order.astype(np.float64), self.baskets.sizes)
        return np.bincount(self.baskets.codes, weights, self.n_items).astype(np.float64)

    @cached_property
    def by_customer(self) -> Groups:
        return Groups.of(self.baskets, "customer")

    @cached_property
    def by_order(self) -> "Countable":
        return Countable(Groups.of(self.baskets), self.min_customers)

    @cached_property
    def by_history(self) -> "Countable":
        return Countable(self.by_customer, self.min_customers)

    @cached_property
    def interest(self) -> Floats:
        """What each order still says about its customer's taste: 1 for the latest, less with age.

        It falls slowly, so that a shop with many years of orders still learns from the early ones.
        """
        return 1 / (1 + self.age / (0.25 * self.horizon))

    @cached_property
    def repeat_rate(self) -> Floats:
        """Code -> the logarithm of the item's orders per buyer, drawn towards 1 for rare items."""
        return np.log((self.baskets.counts + 3) / (self.by_customer.counts + 3))

    @cached_property
    def usual_sales(self) -> Floats:
        """Code -> the weight of the item's orders of any age, plus 3 to steady ratios for rare items."""
        return self.per_item(self.weights(np.inf)) + 3

    @cached_property
    def trends(self) -> tuple[Floats, Floats]:
        """Code -> the logarithm of the item's recent share of orders over its usual one, short and long."""
        short, long = (self.per_item(self.weights(self.horizon * share)) + 3 for share in (0.035, 0.15))
        return np.log(short / self.usual_sales), np.log(long / self.usual_sales)

    def map_order_pairs(
        self, weights: Floats, use: Callable[[Pairs, NDArray[np.uint32], Floats], T]
    ) -> list[T]:
        """`use(pairs, buyers, weighted count)` for each block of the pairs that may be recommended."""
        counter = self.by_order.counter

        def allowed(pairs: Pairs) -> T:
            buyers, weighted = counter.weigh(pairs, self.owners, weights)
            kept = (buyers >= self.min_customers) & self.other_products(pairs)
            return use(pairs.keeping(kept), buyers[kept], weighted[kept])

        return counter.map(allowed)

    def other_products(self, pairs: Pairs) -> NDArray[np.bool_] | bool:
        """Pair -> False if the two are variants of one product."""
        product = self._product
        return product is None or pairs.per_pair(product[pairs.seeds]) != product[pairs.neighbours]

    @cached_property
    def _product(self) -> NDArray[np.int64] | None:
        if "parent" not in self.baskets.catalogue.columns:
            return None
        parent = pl.col("parent").cast(pl.String).rank("dense").cast(pl.Int64)
        return self.baskets.catalogue.select(parent.fill_null(-pl.int_range(pl.len()))).to_series().to_numpy()


class Countable:
    """Groups whose pairs can be counted in reasonable time. An enormous one, such as a stock transfer or the
    account that all walk-in sales go to, has more pairs than the rest of the shop and is set aside."""

    def __init__(self, groups: Groups, min_count: int) -> None:
        sizes = groups.sizes
        large = np.flatnonzero(sizes > _LARGE)
        large = large[np.argsort(sizes[large], kind="stable")]
        self.set_aside = large[np.cumsum(sizes[large] ** 2) > _LARGE_PAIRS]
        self.whole = self.groups = groups
        if len(self.set_aside):
            self.groups = groups.keeping(np.repeat(~np.isin(np.arange(len(groups)), self.set_aside), sizes))
        self.counter = PairCounter(self.groups, min_count)

    def true_counts(
        self, sizes: NDArray[np.int64], neighbours: NDArray[np.integer], counts: NDArray[np.uint32]
    ) -> NDArray[np.uint32]:
        """A table's counts with the groups that were set aside, so that reasons hold for all orders."""
        whole = self.whole
        for first in range(0, len(self.set_aside), 64):
            holders = np.zeros(whole.n_items, np.uint64)
            for bit, group in enumerate(self.set_aside[first : first + 64]):
                holders[whole.codes[whole.offsets[group] : whole.offsets[group + 1]]] |= np.uint64(1 << bit)
            counts = counts + np.bitwise_count(holders.repeat(sizes) & holders[neighbours])
        return counts


def _ages(time: pl.Series) -> Floats:
    """A few dates far from the rest are typing errors, and must not make every other order look old."""
    days = time.dt.epoch("s").cast(pl.Float64).to_numpy() / 86400
    first, last = np.nanquantile(days, 0.01, method="higher"), np.nanquantile(days, 0.99, method="lower")
    slack = max((last - first) / 4, 30)
    plausible = days[(days >= min(first, last) - slack) & (days <= last + slack)]
    return plausible.max() - np.nan_to_num(days, nan=plausible.min()).clip(plausible.min(), plausible.max())
