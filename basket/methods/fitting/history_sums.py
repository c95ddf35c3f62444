"""For each owner and item that they bought: sums over their orders that hold it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.jit.decorators import kernel
from basket.methods.fitting.purchases import Ints, Purchases


class HistorySums(NamedTuple):
    """One column for each entry of `Purchases.by_customer`."""

    sums: NDArray[np.float32]
    first_orders: Ints
    last_orders: Ints


def history_sums(purchases: Purchases, *per_order: NDArray[np.floating]) -> HistorySums:
    items, orders = purchases.by_customer, purchases.by_order
    values, entries = np.array(per_order, np.float32).reshape(len(per_order), len(orders)), len(items.codes)
    sums, slots = np.zeros((len(values), entries), np.float32), np.empty(items.n_items, np.uint32)
    firsts, lasts = np.full(entries, -1), np.empty(entries, np.int64)
    _add_orders(purchases.firsts, *orders.arrays, *items.arrays, values, slots, sums, firsts, lasts)
    return HistorySums(sums, firsts, lasts)


@kernel
def _add_orders(
    firsts: Ints,
    offsets: Ints,
    codes: NDArray[np.uint32],
    bounds: Ints,
    items: NDArray[np.uint32],
    values: NDArray[np.float32],
    slots: NDArray[np.uint32],
    sums: NDArray[np.float32],
    first_orders: Ints,
    last_orders: Ints,
) -> None:
    for owner in range(len(firsts) - 1):
        for entry in range(bounds[owner], bounds[owner + 1]):
            slots[items[entry]] = entry
        for order in range(firsts[owner], firsts[owner + 1]):
            for line in range(offsets[order], offsets[order + 1]):
                slot = slots[codes[line]]
                first_orders[slot] = order if first_orders[slot] < 0 else first_orders[slot]
                last_orders[slot] = order
                for row in range(len(values)):
                    sums[row, slot] += values[row, order]
