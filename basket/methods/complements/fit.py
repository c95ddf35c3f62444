"""The table of complements, from the evidence of each product's type, price band, buyers and own orders."""

from functools import partial

import numpy as np
import polars as pl

from basket.data import Baskets
from basket.data.calendar import Calendar
from basket.data.csr import starts
from basket.data.product_types import NO_TYPES, groups_at, has_types, level_columns
from basket.methods.base import Fitted
from basket.methods.complements.estimates import STORED, ComplementLists, best_estimates
from basket.methods.complements.excess import Depth, Products, best_excess, order_weights
from basket.methods.fitting.purchases import Floats, Ints, Purchases
from basket.methods.fitting.sample import on_sample, sample_share
from basket.methods.fitting.training_set import TrainingSet
from basket.settings.building import BuildSettings

_OF_TYPE, _OF_BAND = Depth(250, 10), Depth(50, 5)
_BAND_ORDERS = 50  # a product with more has evidence enough, and is in no band
_BAND_WIDTH = 0.7  # of the logarithm: a band's prices are within a factor of two


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    baskets, catalogue = training.baskets, training.baskets.catalogue
    types, lines = groups_at(catalogue), training.partitions.total(_weighted_lines)
    share, appeal = lines / max(lines.sum(), 1e-9), np.where(earlier.tables["sales"]["active"], 1, 0.01)
    products = Products(types, share, appeal, training.pairing.id_order, settings.min_customers)

    # A group of one product, or a band that is its whole type, would only repeat another level's evidence.
    bands = _price_bands(catalogue, types)
    bands = np.where(baskets.counts <= _BAND_ORDERS, bands, len(bands) + np.arange(len(bands)))
    in_type, in_band = np.bincount(types)[types], np.bincount(bands)[bands]
    type_of, band_of = (types + 1) * (in_type > 1), (bands + 1) * ((in_band > 1) & (in_band < in_type))
    best, is_known = partial(best_excess, training, products), training.buyers >= settings.min_customers
    item_of = (np.arange(len(types)) + 1) * is_known
    lists = best(_OF_TYPE, type_of), best(_OF_BAND, band_of), best(STORED, item_of)
    evidence = ComplementLists(*lists, type_of, band_of, item_of)

    # Products with too few buyers to have evidence of their own share one stored row for each band.
    keys = type_of << 32 | np.where(is_known, np.arange(len(types)), len(types) + band_of)
    _, items, row = np.unique(keys, return_index=True, return_inverse=True)
    if isinstance(baskets, Baskets) and sample_share(baskets) == 1:
        sizes, entries = best_estimates(evidence, products, items, training.purchases)
    else:
        sizes, entries = on_sample(baskets, partial(_of_sample, evidence, products, items, training.calendar))
    offsets, type_totals = starts(sizes), evidence.of_types.totals[type_of]
    rows = {
        "start": offsets[row],
        "end": offsets[row + 1],
        "total": baskets.counts,
        "type_total": type_totals,
    }
    choice = f"Complements and alternatives go by {types.max() + 1:,} product types."
    tables = {"complements": entries, "complements.rows": pl.DataFrame(rows)}
    return Fitted(tables, choices=[choice if has_types(catalogue) else NO_TYPES])


def _of_sample(
    evidence: ComplementLists, products: Products, items: Ints, calendar: Calendar, sample: Baskets
) -> tuple[Ints, pl.DataFrame]:
    return best_estimates(evidence, products, items, Purchases.of(sample, calendar))


def _price_bands(catalogue: pl.DataFrame, types: Ints) -> Ints:
    """Code -> a number that the products of one type, brand and like price share."""
    price = np.nan_to_num(catalogue["price"].cast(pl.Float64).to_numpy()).clip(1e-6, 1e12)
    band = np.floor(np.log(price) / _BAND_WIDTH).astype(np.int64) % 64
    brand = groups_at(catalogue, "brand") if "brand" in level_columns(catalogue) else 0
    return np.unique((types * len(types) + brand) * 64 + band, return_inverse=True)[1]


def _weighted_lines(part: Purchases) -> Floats:
    return part.by_order.per_item(order_weights(part))
