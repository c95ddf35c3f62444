"""What every method is fitted on: the orders of all partitions, and the figures that add up over them.

Work that is handed to the partitions may run on another machine, so it must not refer to the `TrainingSet`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import iadd
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.data.calendar import Calendar
from basket.data.ids import id_order
from basket.data.product_types import groups_at, level_columns
from basket.methods.fitting.purchases import Floats, Ints, Purchases, Weighting, by_customer
from basket.mining.covers import Covers
from basket.similarity.pairs import Pairs

T = TypeVar("T")


@dataclass(frozen=True)
class Pairing:
    """Which pairs of items may be recommended, and in which order if they tie."""

    min_customers: int
    id_order: NDArray[np.uint32]
    product: Ints | None
    """Code -> a number that the variants of one product share."""

    def other_products(self, pairs: Pairs) -> NDArray[np.bool_] | bool:
        """Pair -> False if the two are variants of one product."""
        product = self.product
        return product is None or pairs.per_pair(product[pairs.seeds]) != product[pairs.neighbours]


@dataclass(frozen=True)
class ItemFacts:
    """What the blend's factors know of each item, by code. Figures are logarithms, steadied if rare."""

    types: Ints
    categories: Ints
    """The number of its type, and of its category. With no category, that is its type."""
    price: Floats
    """0 if unknown."""
    sales: Floats
    repeat_rate: Floats
    """Orders per buyer."""
    order_size: Floats
    """The mean weight of its orders, which falls with their size."""
    short_trend: Floats
    """Its recent share of the orders, over its usual one."""
    long_trend: Floats


class TrainingSet:
    """A shop in memory is sorted by customer once, and all methods share that copy."""

    def __init__(self, baskets: AnyBaskets, min_customers: int) -> None:
        self.n_items, self.calendar = baskets.n_items, Calendar.of(baskets)
        self.pairing = Pairing(min_customers, id_order(baskets), _products(baskets.catalogue))
        self.baskets, purchases = baskets, Purchases.of
        if isinstance(baskets, Baskets):
            baskets, purchases = by_customer(baskets, self.calendar), Purchases.of_sorted
            self.baskets = replace(baskets, values={})
        self.covers = Covers(baskets)
        """For the methods that mine. It alone holds the lines' money, and an index as large as the orders."""
        self.partitions = baskets.partitions.map(partial(purchases, calendar=self.calendar)).kept()
        self.n_customers = self.partitions.total(lambda part: len(part.customers))
        self.ratings = baskets.ratings if isinstance(baskets, Baskets) else None

    @property
    def purchases(self) -> Purchases:
        """For a shop in memory: all of them."""
        (purchases,) = self.partitions.gather(lambda part: part)
        return purchases

    def total_by_chunk(self, work: Callable[[Purchases], T]) -> T:
        """The sum of `work` over the shop, a few customers at a time."""
        return self.partitions.total(lambda part: reduce(iadd, part.by_chunk(work)))

    def weightings(self, *half_lives: float) -> list[Weighting]:
        """Under each, the average order counts 1."""
        sums = self.partitions.total(
            lambda part: np.array([part.weights(Weighting(h)).sum() for h in half_lives])
        )
        return list(map(Weighting, half_lives, sums / len(self.baskets)))

    def weighted_sales(self, *weightings: Weighting) -> Floats:
        """By weighting and code, the weight of the orders that hold the item."""
        return self.partitions.total(
            lambda part: np.array([part.by_order.per_item(part.weights(each)) for each in weightings])
        )

    def up_to(self, largest: int | None) -> AnyBaskets:
        """For mining: the orders of at most this many items."""
        baskets = self.covers.baskets
        return baskets if largest is None else baskets.recoded(baskets.catalogue, Baskets.only).up_to(largest)

    @cached_property
    def buyers(self) -> Ints:
        """Code -> its different customers. A guest's order is one."""
        return self.partitions.total(lambda part: part.by_customer.counts)

    @cached_property
    def item_facts(self) -> ItemFacts:
        horizon, counts = self.calendar.horizon, self.baskets.counts
        usual, short, long = (
            self.weighted_sales(*self.weightings(np.inf, horizon * 0.035, horizon * 0.15)) + 3
        )
        catalogue = self.baskets.catalogue
        price = catalogue["price"].cast(pl.Float64).to_numpy()
        return ItemFacts(
            types=groups_at(catalogue),
            categories=groups_at(catalogue, "category" if "category" in level_columns(catalogue) else "type"),
            price=np.log(np.where(price > 0, price, 1)),
            sales=np.log(counts + 5),
            repeat_rate=np.log((counts + 3) / (self.buyers + 3)),
            order_size=np.log(usual / (counts + 3)),
            short_trend=np.log(short / usual),
            long_trend=np.log(long / usual),
        )


def _products(catalogue: pl.DataFrame) -> Ints | None:
    if "parent" not in catalogue.columns:
        return None
    parent = pl.col("parent").cast(pl.String).rank("dense").cast(pl.Int64)
    return catalogue.select(parent.fill_null(-pl.int_range(pl.len()))).to_series().to_numpy()
