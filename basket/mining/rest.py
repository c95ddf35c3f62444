"""The most that basket size can explain, judged by the rest of the basket.

Where baskets hold few items, a rule's own items make much of their size. Strata of like size then explain
any rule away: a basket of two that holds one side has little choice but to hold the other. Yet if large
baskets were the cause, each side would go with the *other* items too. So the correlation of the sides that
is put down to size is bounded by that of each side with the number of other items.
"""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.csr import starts
from basket.mining.columns import list_series, looked_up
from basket.mining.covers import Covers

Floats = NDArray[np.float64]

_HEADROOM = 1.5
"""For a rest that shows a large basket less surely than one side does."""
_WEAK = 0.15
"""If both sides go with the rest more than this, sizes do vary of their own, and the strata alone judge."""
_LEAST_SHARE = 0.02
"""Items that make less of the variance of size hardly disturb the strata, and are not looked into."""
_MOST_ITEMS = 4
"""Of both sides. Each subset of them is counted."""
_ABOVE_MEAN = 16
"""Sizes that are further above the mean count as one."""


def most_meetings(tests: pl.DataFrame, covers: Covers) -> Floats:
    """How often size alone could make `left` meet `right` in the baskets that hold `among`; or infinity.

    The three columns are lists of codes, and those of `among` may be empty.
    """
    baskets = covers.baskets
    sizes, shares = np.arange(len(baskets.size_counts)), baskets.size_counts / len(baskets)
    mean, rates = sizes @ shares, baskets.counts / len(baskets)
    most, largest = np.full(tests.height, np.inf), min(int(mean) + _ABOVE_MEAN, sizes[-1])
    variances, least = pl.Series(rates * (1 - rates)), _LEAST_SHARE * ((sizes - mean) ** 2 @ shares)
    if not 0 < least <= variances.top_k(_MOST_ITEMS).to_numpy().sum():
        return most
    tests = tests.with_row_index().with_columns(items=pl.col("left").list.concat("right"))
    # A longer rule needs a rest to be judged by. Two items that are all there is have no size to speak of.
    longest = max(int(np.count_nonzero(rates)) - 1, 2)
    tests = tests.filter(
        pl.col("items").list.len() <= _MOST_ITEMS,
        pl.col("items").list.len() + pl.col("among").list.len() <= longest,
        looked_up("items", variances).list.sum() >= least,
    )
    shapes = [pl.col(side).list.len().alias(f"{side}_len") for side in ("among", "left", "right")]
    for (among, left, _), alike in tests.group_by(shapes):
        codes = alike["among"].list.concat(alike["items"]).explode().to_numpy().reshape(alike.height, -1)
        most[alike["index"].to_numpy()] = _bound(_cells(codes, among, covers, largest), left)
    return most


def _cells(codes: NDArray[np.integer], among: int, covers: Covers, largest: int) -> Floats:
    """By bit mask, row and size of the rest: the baskets that hold the first `among` of the row's items, and
    of its further items just those of the mask."""
    rows, further = len(codes), codes.shape[1] - among
    masks = np.arange(1 << further)
    subsets = [
        codes[:, np.append(np.ones(among, bool), mask >> np.arange(further) & 1 > 0)]
        for mask in masks[0 if among else 1 :]
    ]
    sets = pl.concat(
        list_series("set", starts(np.full(rows, each.shape[1])), each.ravel()) for each in subsets
    )
    cells = covers.histogram(sets, partial(_sizes_up_to, largest), largest + 1).reshape(
        len(subsets), rows, -1
    )
    if not among:
        everything = np.add.reduceat(covers.baskets.size_counts, np.arange(largest + 1))
        cells = np.concatenate([np.tile(everything, (1, rows, 1)), cells])
    for bit in 1 << np.arange(further):  # from "at least these" to "just these"
        lacking = masks[masks & bit == 0]
        cells[lacking] -= cells[lacking | bit]
    return np.array([np.roll(cells[mask], -int(mask).bit_count(), axis=1) for mask in masks])


def _sizes_up_to(largest: int, part: Baskets) -> NDArray[np.int64]:
    return np.minimum(part.sizes, largest)


def _bound(cells: Floats, left_items: int) -> Floats:
    """From the correlation ratio of each side with the size of the rest."""
    masks, by_rest = np.arange(len(cells)), cells.sum(0)
    total, left = by_rest.sum(1), (1 << left_items) - 1
    rates, ratios = [], []
    for side in (left, masks[-1] - left):
        holding = cells[masks & side == side].sum(0)
        rates.append(rate := holding.sum(1) / total)
        explained = ((holding - rate[:, None] * by_rest) ** 2 / np.maximum(by_rest, 1)).sum(1)
        ratios.append(np.sqrt(explained / np.maximum(total * rate * (1 - rate), 1e-9)))
    ratio, spread = np.minimum(*ratios), np.sqrt(np.prod([rate * (1 - rate) for rate in rates], axis=0))
    return np.where(ratio < _WEAK, total * (rates[0] * rates[1] + _HEADROOM * ratio * spread), np.inf)
