"""Promotions as the orders show them: days or weeks in which most of an item's lines are cheaper."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_closing, grey_erosion
from scipy.special import chdtrc

from basket.analysis.differences import Floats
from basket.analysis.promotions.exposure import EVERYWHERE, Numbers, Spells, Trading
from basket.data import Baskets

CUT = 0.05
"""A line is cheaper if this much is off."""
_LONGEST = 8
"""Weeks. A price that stays down for longer is the new regular price."""
_EVIDENT = 5
"""The lines that a store's day, or a wider cell, needs on average to show its own price."""


def depths(baskets: Baskets, trading: Trading) -> Iterator[Floats]:
    """Line -> the share taken off its price: by the discounts, and then against the item's regular price."""
    values = baskets.values
    if "revenue" not in values:
        return
    paid = values["revenue"].astype(np.float64)
    if "discount" in values and (off := np.nan_to_num(values["discount"])).any():
        yield np.nan_to_num(off / np.maximum(paid + off, 1e-9)).clip(0, 1)
    if not baskets.catalogue["price"].count():  # rolled up: a category's price moves with its mix
        return
    price = paid / np.maximum(values.get("quantity", 1), 1e-9)
    week = trading.weeks()
    shape, week = (baskets.n_items, week[-1] + 1), week[trading.day].repeat(baskets.sizes)
    medians = _medians(price, baskets.codes * shape[1] + week, shape)
    # Closing fills each dip up to the lower of its two sides, and leaves a lasting change as it is.
    regular = grey_closing(carried_on(medians), size=(1, _LONGEST + 1), mode="mirror")
    regular = grey_erosion(regular, size=(1, 3))  # such a change may come in mid-week
    yield np.nan_to_num(1 - price / np.maximum(regular[baskets.codes, week], 1e-9)).clip(0, 1)


def _medians(values: Floats, cell: Numbers, shape: tuple[int, int]) -> Floats:
    order = np.lexsort((values, cell))
    cells, firsts, sizes = np.unique(cell[order], return_index=True, return_counts=True)
    medians = np.full(shape, np.nan)
    medians.flat[cells] = values[order[firsts + sizes // 2]]
    return medians


def carried_on(values: Floats) -> Floats:
    """Along the last axis each NaN takes the value before it, or at the start the first that is known.

    A week with no sale shows no price. Taken as unpromoted, it would make every promotion seem to sell.
    """
    known = ~np.isnan(values)
    latest = np.maximum.accumulate(known * np.arange(values.shape[-1]), axis=-1)
    return np.take_along_axis(values, np.maximum(latest, known.argmax(-1)[..., None]), axis=-1)


def price_cuts(baskets: Baskets, trading: Trading, depth: Floats) -> Spells:
    """Each item is judged by store and day if it sells enough, or else more coarsely, down to whole weeks."""
    store, day = (each.repeat(baskets.sizes) for each in (trading.store, trading.day))
    is_cut = depth >= CUT
    by_week = trading.weeks(_changeover(baskets.codes, day, is_cut, trading))
    by_day = np.cumsum(trading.orders.sum(0) > 0) - 1
    stores, found, left = len(trading.orders), [], np.ones(baskets.n_items, bool)
    for places, period in ((stores, by_day), (stores, by_week), (1, by_day), (1, by_week)):
        periods = period[-1] + 1
        is_last = places == 1 and period is by_week
        items = np.flatnonzero(left & (baskets.counts >= (1 if is_last else _EVIDENT * places) * periods))
        left[items], row = False, np.full(baskets.n_items, -1)
        row[items] = np.arange(len(items))
        lines = np.flatnonzero(row[baskets.codes] >= 0)
        cell = (row[baskets.codes[lines]] * places + store[lines] % places) * periods + period[day[lines]]
        sold, cheaper = (
            np.bincount(cell, weights, len(items) * places * periods).reshape(-1, places, periods)
            for weights in (None, is_cut[lines])
        )
        item, place, when = np.nonzero(_promoted(sold, cheaper))
        first, end = (np.searchsorted(period, when, side=side) for side in ("left", "right"))
        found.append([items[item], place if places > 1 else np.full(len(place), EVERYWHERE), first, end - 1])
    return Spells(*np.concatenate(found, axis=1).astype(np.int32))


def _changeover(codes: NDArray[np.int32], day: Numbers, is_cut: NDArray[np.bool_], trading: Trading) -> int:
    """The first day of the weeks within which prices are steadiest."""

    def steadiness(first_day: int) -> float:
        week = trading.weeks(first_day)
        cell = codes * (week[-1] + 1) + week[day]
        return float((np.bincount(cell, is_cut) ** 2 / np.maximum(np.bincount(cell), 1)).sum())

    return max(range(7), key=steadiness)


def _promoted(sold: NDArray[np.number], cheaper: NDArray[np.number]) -> NDArray[np.bool_]:
    """By item, place and period. Coupons, bulk prices and goods sold by weight make some lines cheaper at any
    time, so an item's periods must differ both by more than chance and by much."""

    def rate(among: NDArray[np.bool_]) -> Floats:
        return (cheaper * among).sum((1, 2)) / np.maximum((sold * among).sum((1, 2)), 1)

    mostly, usual = 2 * cheaper > sold, rate(sold > 0)[:, None, None]
    chi_square = ((cheaper - usual * sold) ** 2 / np.maximum(sold * usual * (1 - usual), 1e-9)).sum((1, 2))
    varies = (chdtrc((sold > 0).sum((1, 2)) - 1, chi_square) < 1e-4) & (rate(mostly) - rate(~mostly) >= 0.5)
    return (carried_on(np.where(sold > 0, mostly, np.nan)) == 1) & varies[:, None, None]
