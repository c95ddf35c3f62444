"""Each customer's items, and the evidence that they will buy them again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSR, row_numbers
from basket.methods.blend.adjustment import Signals
from basket.methods.fitting.history_sums import history_sums
from basket.methods.fitting.purchases import Floats, Purchases
from basket.methods.fitting.training_set import ItemFacts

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
    items: CSR
    """One group a customer."""
    counts: NDArray[np.uint32]
    interest: Floats
    signals: Signals
    """For carts the habit and the boost (see `History.lift`), and for the next order the odds."""


def history_signals(purchases: Purchases, facts: ItemFacts) -> HistorySignals:
    """They take 150 bytes a line, so this is for a few customers at a time."""
    orders, sizes, items = np.diff(purchases.firsts), purchases.baskets.sizes, purchases.by_customer
    owner, age = row_numbers(orders), (purchases.age / purchases.calendar.horizon).astype(np.float32)
    later_orders = (purchases.firsts[owner + 1] - 1 - np.arange(len(owner))) * purchases.calendar.dated
    short, long, lately = np.exp2(-age / 0.1), np.exp2(-age / 0.4), 0.8**later_orders
    sums, first_order, last_order = history_sums(
        purchases, np.ones(len(age)), short, long, lately, np.maximum(sizes, 1) ** -0.5
    )
    counts, with_short, with_long, with_lately, smallness = sums
    all_short, all_long, lines = (np.bincount(owner, each, len(orders)) for each in (short, long, sizes))
    item, lengths = items.codes.astype(np.intp), items.sizes

    def of_customer(values: NDArray[Any]) -> NDArray[np.float32]:
        return values.astype(np.float32).repeat(lengths)

    share = with_long / of_customer(all_long + 1) + 1e-4
    features: dict[str, Callable[[], Any]] = {
        "orders with it": lambda: np.log(counts),
        "bought once": lambda: 1 / counts,
        "orders with it, short memory": lambda: np.log(with_short + 0.02),
        "orders with it, long memory": lambda: np.log(with_long + 0.02),
        "last orders with it": lambda: np.log(with_lately + 0.02),
        "time since": lambda: np.log(age + 0.015)[last_order],
        "orders since": lambda: np.log1p(later_orders, dtype=np.float32)[last_order],
        "time from first to last": lambda: np.log(age[first_order] - age[last_order] + 0.015),
        "size of its orders": lambda: np.log(smallness / counts),
        "customer's orders": lambda: of_customer(np.log(orders)),
        "customer's orders, short memory": lambda: of_customer(np.log(all_short + 0.02)),
        "customer's orders, long memory": lambda: of_customer(np.log(all_long + 0.02)),
        "customer's lines": lambda: of_customer(np.log(lines.clip(1))),
        "customer's items": lambda: of_customer(np.log(lengths.clip(1))),
        "item's repeat rate": lambda: facts.repeat_rate[item],
        "item's sales": lambda: facts.sales[item],
        "item's short trend": lambda: facts.short_trend[item],
        "item's long trend": lambda: facts.long_trend[item],
    }
    signals = Signals.of(
        [share / 25, np.ones(len(item)), share / np.maximum(1 - share, 1e-3)], features, _PRODUCTS
    )
    return HistorySignals(items, counts.astype(np.uint32), purchases.interest[last_order], signals)
