"""Each customer's items, and the evidence that they will buy them again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets
from basket.baskets.indexes import starts
from basket.recommenders.tables import pack
from basket.similarity.groups import Groups
from basket.training.adjustment import Adjustment, Signals
from basket.training.purchases import Floats, Purchases

IN_CART, AGAIN = slice(0, 2), slice(2, 3)

# Pairs of features that mean more together: a staple bought long ago is due, a one-off is forgotten.
_PRODUCTS = (
    ("time since", "time since"),
    ("time since", "item's repeat rate"),
    ("time since", "orders with it"),
    ("orders since", "orders since"),
    ("orders with it", "item's repeat rate"),
    ("orders with it", "item's sales"),
    ("item's sales", "customer's orders"),
    ("item's sales", "item's sales"),
)


@dataclass(frozen=True)
class HistorySignals:
    customers: pl.Series
    orders: NDArray[np.int64]
    items: Groups
    """One group a customer."""
    counts: NDArray[np.uint32]
    interest: Floats
    signals: Signals
    """For carts the habit and the boost (see `History.lift`), and for the next order the odds."""

    def rows_of(self, customers: pl.Series) -> NDArray[np.int64]:
        """Each customer's group, or -1."""
        if self.customers.is_empty():
            return np.full(len(customers), -1)
        rows = pl.int_range(len(self.customers), eager=True)
        return customers.replace_strict(self.customers, rows, default=-1).fill_null(-1).to_numpy()

    def table(self, in_cart: Adjustment, again: Adjustment, baskets: Baskets) -> dict[str, pl.DataFrame]:
        habit, boost = in_cart(self.signals.only(IN_CART))
        (odds,) = again(self.signals.only(AGAIN))
        columns = {
            "item": self.items.codes,
            "count": self.counts,
            "interest": self.interest.astype(np.float32),
        }
        columns |= {"boost": boost, "habit": habit, "again": odds / (1 + odds)}
        entries = pl.DataFrame(columns).with_columns(
            row=np.repeat(np.arange(len(self.items)), self.items.sizes)
        )
        entries = entries.sort("row", "interest", "item", descending=[False, True, False]).drop("row")
        rows = pl.DataFrame({"customer": self.customers, "size": self.items.sizes, "orders": self.orders})
        rows, unwanted = _with_dislikes(rows, baskets)
        about = rows.select("customer", "orders", text=pl.col("customer").cast(pl.String)).to_dict()
        tables = pack("histories", rows["size"].to_numpy(), entries.to_dict(), **about)
        return tables | pack("disliked", unwanted.sizes, {"item": unwanted.codes})


def history_signals(purchases: Purchases) -> HistorySignals:
    baskets, people = purchases.baskets, len(purchases.customers)
    known = int(np.searchsorted(purchases.owners, people))  # the orders that have a customer come first
    owner, sizes = purchases.owners[:known].astype(np.int64), baskets.sizes[:known]
    age = purchases.age[:known] / purchases.horizon
    orders = np.bincount(owner, minlength=people)
    later_orders = (starts(orders)[owner + 1] - 1 - np.arange(known)) * purchases.dated

    order_of_line = np.repeat(np.arange(known), sizes)
    keys = owner[order_of_line] << 32 | baskets.codes[: len(order_of_line)]
    by_key = np.argsort(keys, kind="stable")  # within a customer's item, the lines stay oldest first
    keys, order_of_line = keys[by_key], order_of_line[by_key]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    counts = np.diff(firsts, append=len(keys))
    first_order, last_order = order_of_line[firsts], order_of_line[firsts + counts - 1]
    customer, item = keys[firsts] >> 32, keys[firsts].astype(np.int32)
    items = Groups(starts(np.bincount(customer, minlength=people)), item, purchases.n_items)

    def with_item(per_order: Floats) -> Floats:
        return np.add.reduceat(per_order[order_of_line], firsts)

    def in_all(per_order: Floats) -> Floats:
        return np.bincount(owner, per_order, people)[customer]

    short, long = 0.5 ** (age / 0.1), 0.5 ** (age / 0.4)
    share = with_item(long) / (in_all(long) + 1) + 1e-4
    features: dict[str, Callable[[], Any]] = {
        "orders with it": lambda: np.log(counts),
        "bought once": lambda: 1 / counts,
        "orders with it, short memory": lambda: np.log(with_item(short) + 0.02),
        "orders with it, long memory": lambda: np.log(with_item(long) + 0.02),
        "last orders with it": lambda: np.log(with_item(0.8**later_orders) + 0.02),
        "time since": lambda: np.log(age + 0.015)[last_order],
        "orders since": lambda: np.log1p(later_orders)[last_order],
        "time from first to last": lambda: np.log(age[first_order] - age[last_order] + 0.015),
        "size of its orders": lambda: np.log(with_item(np.maximum(sizes, 1) ** -0.5) / counts),
        "customer's orders": lambda: np.log(orders[customer]),
        "customer's orders, short memory": lambda: np.log(in_all(short) + 0.02),
        "customer's orders, long memory": lambda: np.log(in_all(long) + 0.02),
        "customer's lines": lambda: np.log(in_all(sizes.astype(np.float64))),
        "customer's items": lambda: np.log(items.sizes[customer]),
        "item's repeat rate": lambda: purchases.repeat_rate[item],
        "item's sales": lambda: np.log(baskets.counts + 5)[item],
        "item's short trend": lambda: purchases.trends[0][item],
        "item's long trend": lambda: purchases.trends[1][item],
    }
    signals = Signals.of(
        [share / 25, np.ones(len(item)), share / np.maximum(1 - share, 1e-3)], features, _PRODUCTS
    )
    interest = purchases.interest[last_order]
    return HistorySignals(purchases.customers, orders, items, counts.astype(np.uint32), interest, signals)


def _with_dislikes(rows: pl.DataFrame, baskets: Baskets) -> tuple[pl.DataFrame, Groups]:
    """Add the customers who bought or liked nothing, and give each customer's disliked items."""
    disliked, ids = baskets.disliked, pl.col("customer").cast(rows.schema["customer"])
    for others in (baskets.newcomers, baskets.ratings):
        if others is not None:
            rows = rows.join(others.select(ids).unique(), on="customer", how="full", coalesce=True)
            rows = rows.with_columns(pl.col("size", "orders").fill_null(0)).sort(ids.cast(pl.String))
    if disliked is None:
        return rows, Groups(np.zeros(rows.height + 1, np.int64), np.zeros(0, np.int32), 0)
    critics = disliked.orders.select(ids)
    row = critics["customer"].replace_strict(rows["customer"], np.arange(rows.height), default=rows.height)
    entries = np.repeat(row.to_numpy(), disliked.sizes)
    unwanted = Groups.from_entries(entries, disliked.codes, rows.height, disliked.n_items)
    return rows, Groups(unwanted.offsets, unwanted.codes[: unwanted.offsets[-1]], unwanted.n_items)
