"""The orders by store and week, and the share of them that were placed under each promotion."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.differences import Floats
from basket.data import Baskets
from basket.data.chunking import count_codes
from basket.data.csr import CSRArrays
from basket.data.inverted_index import inverted_index
from basket.jit.decorators import kernel

Numbers = NDArray[np.int64]

EVERYWHERE = -1
_MOST_GROUPS = 16
_SAMPLED = 200


class Trading(NamedTuple):
    """Where and when the orders were placed. Day 0 is that of the first order."""

    store: Numbers
    day: Numbers
    orders: Floats
    """By store and day."""
    stores: pl.Series | None
    """Their ids, if the orders name any."""
    origin: int
    """Day 0, in days since 1970."""

    @classmethod
    def of(cls, baskets: Baskets) -> Self:
        day = baskets.orders["time"].dt.date().to_physical().cast(pl.Int64).to_numpy()
        day, origin = day - day.min(), int(day.min())
        named = baskets.orders.get_column("store", default=pl.Series([None]).clear(len(day)))
        stores = named.drop_nulls().unique().sort() if named.count() else None
        store = np.zeros_like(day)
        if stores is not None:  # orders with no store count as one more
            store = named.replace_strict(stores, np.arange(len(stores)), default=len(stores)).to_numpy()
        shape = store.max() + 1, day.max() + 1
        orders = np.bincount(store * shape[1] + day, minlength=shape[0] * shape[1]).reshape(shape)
        return cls(store, day, orders.astype(np.float64), stores, origin)

    def weeks(self, first_day: int = 0) -> Numbers:
        """Day -> its week, where one begins on `first_day`. Weeks with no order are passed over."""
        week = (np.arange(self.orders.shape[1]) + (-first_day) % 7) // 7
        return np.cumsum(np.bincount(week, self.orders.sum(0)) > 0)[week] - 1


class Spells(NamedTuple):
    """By row: an item was promoted in a store, or `EVERYWHERE`, from the day `first` to the day `last`."""

    item: NDArray[np.int32]
    store: NDArray[np.int32]
    first: NDArray[np.int32]
    last: NDArray[np.int32]


class Exposure(NamedTuple):
    share: NDArray[np.float32]
    """By product, week and group of stores: the share of the orders placed while it was promoted."""
    week: Numbers
    """Day -> its week."""
    group: Numbers
    """Store -> its group."""


def exposure(spells: Spells, trading: Trading, product: Numbers, weight: Floats) -> Exposure:
    """Item `i` makes up `weight[i]` of `product[i]`, or is passed over if that is -1.

    Weeks begin on the day on which most promotions do. A large chain's stores are pooled by likeness.
    """
    week = trading.weeks(int(count_codes(spells.first[spells.first > 0] % 7, 7).argmax()))
    by_item = inverted_index(
        np.arange(len(spells.item) + 1), spells.item, count_codes(spells.item, len(product))
    )

    def share(product: Numbers, weight: Floats, group: Numbers) -> NDArray[np.float32]:
        orders = np.zeros((week[-1] + 1, group.max() + 1), np.float32)
        np.add.at(orders, (week[trading.day], group[trading.store]), 1)
        promoted = np.zeros((product.max(initial=-1) + 1, *orders.shape), np.float32)
        seen = np.full(trading.orders.shape, -1)
        _add_up(spells, by_item, product, weight, trading.orders, week, group, seen, promoted)
        return np.divide(promoted, np.maximum(orders, 1), out=promoted)

    group = np.arange(len(trading.orders))
    if (spells.store == EVERYWHERE).all():
        group = np.zeros_like(group)
    elif len(group) > _MOST_GROUPS:
        sampled = np.flatnonzero(np.diff(by_item.offsets) * (product >= 0))[:_SAMPLED]
        place = np.full(len(product), -1)
        place[sampled] = np.arange(len(sampled))
        schedules = share(place, np.ones(len(place)), group).reshape(-1, len(group))
        group = _alike(schedules, trading.orders.sum(1))
    return Exposure(share(product, weight, group), week, group)


def _alike(schedules: NDArray[np.float32], orders: Floats) -> Numbers:
    """Store -> its group. The busiest group is halved along its first principal component, repeatedly."""
    groups = [np.arange(len(orders))]
    while len(groups) < _MOST_GROUPS:
        groups.sort(key=lambda stores: orders[stores].sum() * (len(stores) > 1))
        stores = groups.pop()
        weight = orders[stores] / orders[stores].sum()
        centred = schedules[:, stores] - (schedules[:, stores] @ weight)[:, None]
        axis = centred[:, weight.argmax()]
        for _ in range(10):
            axis = centred @ (axis @ centred * weight)
            axis /= max(float(np.linalg.norm(axis)), 1e-12)
        ranked = np.argsort(axis @ centred, kind="stable")
        cut = np.clip(np.count_nonzero(axis @ centred < 0), 1, len(stores) - 1)
        groups += np.split(stores[ranked], [cut])
    group = np.empty(len(orders), np.int64)
    for number, stores in enumerate(groups):
        group[stores] = number
    return group


@kernel
def _add_up(
    spells: Spells,
    by_item: CSRArrays,
    product: Numbers,
    weight: Floats,
    orders: Floats,
    week: Numbers,
    group: Numbers,
    seen: Numbers,
    promoted: NDArray[np.float32],
) -> None:
    """Add each promoted day's orders to `promoted`. `seen` keeps overlapping spells from counting twice."""
    bounds, rows = by_item
    for item in range(len(product)):
        if product[item] < 0:
            continue
        for place in range(bounds[item], bounds[item + 1]):
            row = rows[place]
            named = spells.store[row]
            for store in range(max(named, 0), len(group) if named == EVERYWHERE else named + 1):
                for day in range(spells.first[row], spells.last[row] + 1):
                    if seen[store, day] != item:
                        seen[store, day] = item
                        promoted[product[item], week[day], group[store]] += weight[item] * orders[store, day]
