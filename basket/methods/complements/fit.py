"""Complements, from the broad to the narrow: each level's list is the prior of the next.

So a rare or new product has the list of its type's products of a like price and brand, and a product that
sells well has mostly its own.
"""

from functools import partial

import numpy as np
import polars as pl

from basket.data.product_types import NO_TYPES, groups_at, has_types
from basket.methods.base import Fitted
from basket.methods.complements.excess import Level, Lists, Products, best_excess, order_weights
from basket.methods.fitting.purchases import Floats, Ints, Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.settings.building import BuildSettings

_TYPE = Level(prior_orders=20.0, depth=100, per_type=5)
_PRICE_BAND = Level(prior_orders=150.0, depth=40, per_type=3, only_reorders=True)
_ITEM = Level(prior_orders=60.0, depth=30, per_type=2)
_BAND_WIDTH = 0.7  # of the logarithm: a band's prices are within a factor of two


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    catalogue, counts = training.baskets.catalogue, training.baskets.counts
    half_life, types = 0.5 * training.calendar.horizon, groups_at(catalogue)
    lines = training.partitions.total(partial(_weighted_lines, half_life))
    appeal = np.where(earlier.tables["sales"]["active"], 1, 0.01) * (1 - training.pairing.id_order * 1e-14)
    products = Products(types, lines / max(lines.sum(), 1e-9), appeal, settings.min_customers)
    best = partial(best_excess, training, half_life, products)

    row_of, above, type_orders = np.zeros_like(types), Lists.empty(1), counts
    if types.max() + 1 < len(types):
        above, orders = best(_TYPE, types, (row_of, above))
        row_of, type_orders = _price_bands(catalogue, types), orders[types]
        above, _ = best(_PRICE_BAND, row_of, (types, above))
    own, _ = best(_ITEM, None, (row_of, above))

    # Products whose own orders add nothing share the stored row of their band.
    lists = Lists.joined([own, above])
    row = np.where(np.diff(own.offsets) > 0, np.arange(len(types)), len(types) + row_of)
    weights = (lists.scores * appeal[lists.neighbours]).astype(np.float32)
    entries = {
        "neighbour": lists.neighbours,
        "weight": weights,
        "count": lists.counts,
        "by_item": lists.by_item,
    }
    rows = {
        "start": lists.offsets[row],
        "end": lists.offsets[row + 1],
        "total": counts,
        "type_total": type_orders,
    }
    choice = f"Complements and alternatives go by {types.max() + 1:,} product types."
    tables = {"complements": pl.DataFrame(entries), "complements.rows": pl.DataFrame(rows)}
    return Fitted(tables, choices=[choice if has_types(catalogue) else NO_TYPES])


def _price_bands(catalogue: pl.DataFrame, types: Ints) -> Ints:
    """Code -> a number that the products of one type, brand and like price share."""
    band = (pl.col("price").cast(pl.Float64).clip(1e-6).log() / _BAND_WIDTH).floor()
    bands = catalogue.select(pl.struct(pl.Series("type", types), band, pl.col("^brand$")).rank("dense") - 1)
    return bands.to_series().cast(pl.Int64).to_numpy(writable=True)


def _weighted_lines(half_life: float, part: Purchases) -> Floats:
    return part.by_order.per_item(order_weights(half_life, part))
