"""The blend's table for products that are new to a customer: EASE over whole histories.

What goes into one cart says little about what a customer tries next, so `for_customer` has its own table.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets
from basket.evaluation.splits import first_orders
from basket.recommenders.tables import pack
from basket.similarity.pairs import Pairs
from basket.training.ease import Ease
from basket.training.history_signals import HistorySignals
from basket.training.purchases import Purchases
from basket.training.shortlists import as_matrix

USUAL_RIDGE = 500.0

_EASE_ITEMS, _TRIAL_EASE_ITEMS, _TRIAL_CUSTOMERS = 3072, 1280, 2000
_FOR, _AGAINST = 80, 30  # entries an item keeps
_BEYOND_EASE = 0.1  # outside the best sellers, a pair weighs this share of its regression on one item alone


def discovery_table(purchases: Purchases, histories: HistorySignals, ridge: float) -> dict[str, pl.DataFrame]:
    source, ease = purchases.by_history, _ease(purchases, histories, ridge, _EASE_ITEMS)
    alone = _BEYOND_EASE / (source.groups.counts + ridge)

    def strongest(pairs: Pairs) -> tuple[NDArray[Any], ...]:
        items = pairs.per_pair(pairs.seeds)
        within = ease.covers(items) & ease.covers(pairs.neighbours)
        weights = np.where(within, ease.of(items, pairs.neighbours), pairs.counts * alone[items])
        _, kept = pairs.best(weights * purchases.other_products(pairs), _FOR, purchases.id_order)
        return items[kept], pairs.neighbours[kept], weights[kept], pairs.counts[kept]

    against = ease.most_negative(_AGAINST)
    blocks = [*source.counter.map(strongest), (*against, ease.of(*against), np.zeros_like(against[0]))]
    items, neighbours, weights, counts = map(np.concatenate, zip(*blocks, strict=True))
    order, sizes = np.argsort(items, kind="stable"), np.bincount(items, minlength=purchases.n_items)
    counts = source.true_counts(sizes, neighbours[order], counts[order]) * (weights[order] > 0)
    entries = {"neighbour": neighbours[order].view(np.int32), "weight": weights[order], "count": counts}
    return pack("discovery", sizes, entries, total=source.whole.counts)


def discovery_gains(
    past: Purchases, histories: HistorySignals, later: Baskets, ridge: float
) -> NDArray[np.float64]:
    """For each returning customer, how many of ten suggestions are in their next order."""
    rows = first_orders(later, histories.customers)
    orders = later.take(np.random.default_rng(0).permutation(rows)[:_TRIAL_CUSTOMERS])
    ease = _ease(past, histories, ridge, _TRIAL_EASE_ITEMS)
    owned = as_matrix(histories.items.offsets, histories.items.codes, histories.interest, past.n_items)
    bought = as_matrix(orders.offsets, orders.codes, 1, past.n_items)
    return ease.hits(owned[histories.rows_of(orders.orders["customer"])], bought, 10)


def _ease(purchases: Purchases, histories: HistorySignals, ridge: float, size: int) -> Ease:
    """Recent purchases count more, and long histories less. A guest's order is a history of its own."""
    source = purchases.by_history
    sizes, people = source.whole.sizes, len(histories.items)
    of_guests = purchases.interest[np.searchsorted(purchases.owners, people) :]
    interest = np.concatenate((histories.interest, of_guests.repeat(sizes[people:])))
    values = interest / np.maximum(sizes, 1).repeat(sizes) ** 0.25
    values[np.isin(np.arange(len(sizes)), source.set_aside).repeat(sizes)] = 0
    values /= np.sqrt(np.mean(values**2)) or 1
    return Ease(purchases, source.whole, values, size, ridge, growth=0)
