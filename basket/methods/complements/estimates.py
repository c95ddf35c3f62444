"""A product's extra purchases in one order of an item, estimated from the broad to the narrow.

    the type's = its excess / (its orders + a prior)
    the band's = (its excess + a prior * the type's) / (its orders + that prior)
    the buyers' = the band's + the excess that their habits foretell / (the item's orders + a prior)
    the item's = (its excess + a prior * the buyers') / (its orders + that prior)

A band is a type's rarely sold products of one brand and a like price. So a new product has its band's list,
and a best seller mostly its own. A product is a candidate only if it is on the type's list or the item's,
whose count is then its reason.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import row_chunks
from basket.data.csr import starts
from basket.jit.decorators import kernel
from basket.jit.threads import parallel_map
from basket.methods.complements.excess import Depth, Excesses, Products, best_varied
from basket.methods.complements.habits import Habits
from basket.methods.fitting.purchases import Floats, Ints, Purchases
from basket.similarity.pairs import Pairs

STORED = Depth(24, 2)

_TYPE_PRIOR, _BAND_PRIOR, _HABIT_PRIOR, _ITEM_PRIOR = 20.0, 150.0, 12.0, 100.0  # orders
_LIFT_PRIOR = 5.0  # purchases that are added to both the seen and the expected
_BATCH = 1 << 18  # candidates


class ComplementLists(NamedTuple):
    of_types: Excesses
    of_bands: Excesses
    of_items: Excesses
    type_of: Ints
    """Code -> its row in `of_types`."""
    band_of: Ints
    item_of: Ints
    """0 unless it has enough buyers for its own orders to count."""


def best_estimates(
    evidence: ComplementLists, products: Products, items: Ints, purchases: Purchases
) -> tuple[Ints, pl.DataFrame]:
    """The sizes of these items' lists, and their entries. The items come type by type."""
    of_types, type_of = evidence.of_types, evidence.type_of
    habits = Habits.of(purchases, of_types, (evidence.item_of > 0) & (type_of > 0))
    room = (
        np.diff(of_types.offsets)[type_of[items]]
        + np.diff(evidence.of_items.offsets)[evidence.item_of[items]]
    )

    def of_batch(some: slice) -> tuple[Ints, pl.DataFrame]:
        own, size = items[some], room[some].sum()
        by_habit = habits.expected(own, type_of[own], of_types, products)
        bounds, (neighbours, counts) = np.zeros(len(own) + 1, np.int64), np.empty((2, size), np.uint32)
        scores, by_item, place_of = np.empty(size), np.zeros(size, np.uint8), np.full(len(type_of), -1)
        _estimate(evidence, products, own, *by_habit, place_of, bounds, neighbours, counts, scores, by_item)
        pairs = Pairs(own.astype(np.uint32), bounds, neighbours, counts)
        sizes, at = best_varied(pairs, scores[: bounds[-1]], products, STORED)
        entries = {
            "neighbour": neighbours[at].astype(np.int32),
            "weight": scores[at].astype(np.float32),
            "count": counts[at].astype(np.int32),
            "by_item": by_item[at],
        }
        return sizes, pl.DataFrame(entries)

    batches = [some for some, _ in row_chunks(starts(room), _BATCH)]
    sizes, entries = zip(*parallel_map(of_batch, batches), strict=True)
    return np.concatenate(sizes), pl.concat(entries, rechunk=True)


@kernel
def _estimate(
    evidence: ComplementLists,
    products: Products,
    items: Ints,
    by_habit: Floats,
    habit_lines: Floats,
    place_of: Ints,
    bounds: Ints,
    neighbours: NDArray[np.uint32],
    counts: NDArray[np.uint32],
    scores: Floats,
    by_item: NDArray[np.uint8],
) -> None:
    """Write each item's candidates. `place_of` says by code where a product was last written."""
    of_types, of_bands, of_items = evidence.of_types, evidence.of_bands, evidence.of_items
    end = habit = 0
    for at in range(len(items)):
        item, start = items[at], end
        kind, band, own = evidence.type_of[item], evidence.band_of[item], evidence.item_of[item]
        own_orders = of_items.weight[own]
        per_band_order = 1 / (of_bands.weight[band] + _BAND_PRIOR)
        per_type_order = _BAND_PRIOR * per_band_order / (of_types.weight[kind] + _TYPE_PRIOR)
        for entry in range(of_types.offsets[kind], of_types.offsets[kind + 1]):
            other, excess = of_types.neighbours[entry], of_types.excess[entry]
            place_of[other], neighbours[end], counts[end] = end, other, of_types.counts[entry]
            scores[end] = excess * per_type_order
            if by_habit[habit]:
                # A habit shows the more in orders with the type, the better the two go together.
                lift = 1 + excess / (of_types.other_lines[kind] * products.share[other] + _LIFT_PRIOR)
                foretold = by_habit[habit] * lift - habit_lines[at] * products.share[other]
                scores[end] += foretold / (own_orders + _HABIT_PRIOR)
            end, habit = end + 1, habit + 1
        for entry in range(of_bands.offsets[band], of_bands.offsets[band + 1]):
            place = place_of[of_bands.neighbours[entry]]
            if place >= start:
                scores[place] += of_bands.excess[entry] * per_band_order
        for entry in range(of_items.offsets[own], of_items.offsets[own + 1]):
            place = place_of[of_items.neighbours[entry]]
            if place < start:
                place, end = end, end + 1
                neighbours[place], scores[place] = of_items.neighbours[entry], 0.0
            scores[place] += of_items.excess[entry] / _ITEM_PRIOR
            counts[place], by_item[place] = of_items.counts[entry], 1
        for place in range(start, end):
            scores[place] *= products.appeal[neighbours[place]] * _ITEM_PRIOR / (own_orders + _ITEM_PRIOR)
        bounds[at + 1] = end
