"""What an item's buyers take in their other orders, among the products that go with its type.

A product with a few dozen sales has met few others three times. Its buyers have placed far more orders, and
those tell which of the sauces that go with any pasta are the ones for this pasta.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSR, CSRArrays, starts
from basket.jit.decorators import kernel
from basket.methods.complements.excess import Excesses, Products, order_weights
from basket.methods.fitting.purchases import Floats, Ints, Purchases
from basket.similarity.outsize import LARGE

_PRIOR_LINES = 50.0  # are added to each customer's, so that a short history says little
_WORK = 4e8  # entries of histories that may be read. The rarest items, which gain most, come first


class Habits(NamedTuple):
    """Orders and histories, with only the products that are on some type's list. Orders count by weight."""

    is_read: NDArray[np.bool_]
    """Code -> whether the item's buyers are."""
    holding: CSRArrays
    """Code -> its orders."""
    orders: CSRArrays
    owners: NDArray[np.uint32]
    weights: Floats
    sizes: Ints
    """Order -> all its lines."""
    histories: CSRArrays
    bought: Floats
    """Entry of `histories` -> the owner's orders with it."""
    lines: Floats
    """Owner -> all their lines."""

    @classmethod
    def of(cls, part: Purchases, of_types: Excesses, wanted: NDArray[np.bool_]) -> Self:
        """A guest has no other orders, and an account with thousands of products is not one person's."""
        if not (wanted.any() and len(of_types.neighbours)):
            part = part.take(np.arange(0))
        everything, owners = part.by_order, part.owners
        is_regular = (np.diff(part.firsts) > 1) & (part.by_customer.sizes <= LARGE)
        weights = order_weights(part) * is_regular[owners]
        is_listed = np.bincount(of_types.neighbours, minlength=everything.n_items) > 0
        is_counted = (weights > 0).repeat(everything.sizes)
        orders = everything.keeping(is_counted & is_listed[everything.codes])
        by_owner = CSR(part.firsts, np.arange(len(owners), dtype=np.int32), len(owners)).matrix(weights)
        bought = by_owner @ orders.matrix(np.float32(1))
        histories = CSR(bought.indptr.astype(np.int64), bought.indices.astype(np.int32), orders.n_items)

        work = part.by_customer.per_item(histories.sizes) * wanted
        rarest_first, is_read = np.argsort(everything.counts, kind="stable"), work > 0
        is_read[rarest_first[work[rarest_first].cumsum() > _WORK]] = False
        holding = everything.keeping(is_counted & is_read[everything.codes]).inverted()
        by_order = orders.arrays, owners, weights, everything.sizes
        lines = by_owner @ everything.sizes
        return cls(is_read, holding, *by_order, histories.arrays, bought.data, lines)

    def expected(
        self, items: Ints, rows: Ints, of_types: Excesses, products: Products
    ) -> tuple[Floats, Floats]:
        """How often each item's orders would hold each product of its type's list, were they like their
        buyers' other orders; 0 unless enough of the buyers have bought it there. Also, by item, the lines
        that this stands for. Items come type by type, and `rows` are their types' lists."""
        offsets = starts(np.diff(of_types.offsets)[rows])
        expected, buyers, lines = np.zeros(offsets[-1]), np.zeros(offsets[-1], np.int32), np.zeros(len(items))
        slots, here = np.zeros(len(self.is_read), np.uint16), np.zeros(np.diff(offsets).max() + 1)
        found = np.zeros((len(self.lines), 3), np.int64), np.empty(len(self.bought) + 1, np.uint32)
        lists = CSRArrays(of_types.offsets, of_types.neighbours)
        _expect(self, items, rows, lists, slots, here, *found, offsets, expected, buyers, lines)
        return expected * (buyers >= products.min_customers), lines


@kernel
def _expect(
    habits: Habits,
    items: Ints,
    rows: Ints,
    lists: CSRArrays,
    slots: NDArray[np.uint16],
    here: Floats,
    found: Ints,
    entries: NDArray[np.uint32],
    offsets: Ints,
    expected: Floats,
    buyers: NDArray[np.int32],
    lines: Floats,
) -> None:
    """`slots` has each listed product's place from 1, and `here` a buyer's orders with it and the item.

    A history is searched once for each list. `found[owner]` is that list's row + 1, and the range of
    `entries` that points to what was found.
    """
    (firsts, holding), (bounds, codes), (history_bounds, history) = (
        habits.holding,
        habits.orders,
        habits.histories,
    )
    end = 0
    for at in range(len(items)):
        row, place, stop = rows[at], firsts[items[at]], firsts[items[at] + 1]
        if at == 0 or row != rows[at - 1]:
            end = 0
            for entry in range(lists.offsets[row], lists.offsets[row + 1]):
                slots[lists.codes[entry]] = entry - lists.offsets[row] + 1
        while place < stop:
            owner, first, with_item, beside_item = habits.owners[holding[place]], place, 0.0, 0.0
            while place < stop and habits.owners[holding[place]] == owner:
                order, place = holding[place], place + 1
                weight = habits.weights[order]
                with_item += weight * habits.sizes[order]
                beside_item += weight * (habits.sizes[order] - 1)
                for cell in range(np.uint64(bounds[order]), np.uint64(bounds[order + 1])):
                    here[slots[codes[cell]]] += weight
            if found[owner, 0] != row + 1:
                found[owner, 0], found[owner, 1] = row + 1, end
                for cell in range(np.uint64(history_bounds[owner]), np.uint64(history_bounds[owner + 1])):
                    entries[np.uint64(end)] = cell
                    end += slots[history[cell]] > 0
                found[owner, 2] = end
            elsewhere = habits.lines[owner] - with_item
            # Someone who bought the item once counts half as much an order as a regular.
            returning = 1.5 * (place - first) / (place - first + 1)
            scale = beside_item * returning / (elsewhere + _PRIOR_LINES)
            lines[at] += scale * elsewhere
            for hit in range(np.uint64(found[owner, 1]), np.uint64(found[owner, 2])):
                slot = slots[history[entries[hit]]]
                apart, here[slot] = habits.bought[entries[hit]] - here[slot], 0.0
                expected[np.uint64(offsets[at] + slot - 1)] += scale * apart
                buyers[np.uint64(offsets[at] + slot - 1)] += apart > 0
        if at + 1 == len(items) or row != rows[at + 1]:
            for entry in range(lists.offsets[row], lists.offsets[row + 1]):
                slots[lists.codes[entry]] = 0
