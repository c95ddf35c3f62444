"""For each item, its most frequent partners that are clearly above chance, and how they combine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.inverted_index import AHEAD, look_ahead
from basket.jit.decorators import kernel, step
from basket.jit.machine import prefetch
from basket.measures.fisher import log_tail_floor
from basket.mining.null_model import log_p_value, meetings

PARTNERS = 8
NOBODY = -1
_INSEPARABLE = 0.9
"""Two items that this share of each other's baskets hold are a bundle, whatever the baskets' size."""
_BASKETS, _BUYERS, _LATEST = range(3)
Ints = NDArray[np.int64]


class OrderIndex(NamedTuple):
    """Baskets and their transpose, with each customer's baskets next to each other."""

    offsets: Ints
    codes: NDArray[np.uint32]
    firsts: Ints
    holding: NDArray[np.uint32]
    owner: NDArray[np.uint32]


class Criteria(NamedTuple):
    """What a partner must clear, and the strata of basket sizes in which chance is reckoned."""

    min_count: int
    min_customers: int
    min_excess: float
    """Times as often as chance."""
    log_p: float
    sold: Ints
    """Item -> how many of the whole shop's `total` baskets hold it."""
    total: int
    row_of: Ints
    """Item -> its row in `counts` and `rates`, which have a column a stratum."""
    counts: NDArray[np.float64]
    rates: NDArray[np.float64]
    sizes: NDArray[np.float64]


class PartnerScratch(NamedTuple):
    """A thread's scratch arrays."""

    met: NDArray[np.uint32]
    seen: NDArray[np.uint32]
    """Item -> `_BASKETS`, `_BUYERS` and `_LATEST` buyer plus 1, side by side in the cache. Zero when idle."""
    bit: NDArray[np.uint8]
    by_mask: NDArray[np.uint32]
    """As `seen`, for each bit mask of an item's partners."""
    keys: Ints
    """Of the partners so far. A higher one is better."""

    @classmethod
    def of(cls, n_items: int) -> "PartnerScratch":
        seen, by_mask = (np.zeros((size, 3), np.uint32) for size in (n_items, 1 << PARTNERS))
        met, bit = np.zeros(n_items + 1, np.uint32), np.zeros(n_items, np.uint8)
        return cls(met, seen, bit, by_mask, np.zeros(PARTNERS, np.int64))


@kernel
def find_partners(
    orders: OrderIndex,
    criteria: Criteria,
    ties: Ints,
    groups: Ints,
    items: Ints,
    scratch: PartnerScratch,
    partners: Ints,
    together: NDArray[np.int32],
) -> None:
    """Fill a row for each of `items`: its `partners`, best first, and for each bit mask of those the
    baskets that hold the item and all of them, if enough customers bought that. No partner is in the item's
    own group."""
    met, seen, keys = scratch.met, scratch.seen, scratch.keys
    for row in range(len(items)):
        item, best = items[row], partners[row]
        for rank in range(PARTNERS):
            keys[rank] = 0
        for place in range(_meet(orders, item, met, seen)):
            other = met[place]
            both, buyers = seen[other, _BASKETS], seen[other, _BUYERS]
            seen[other, _BASKETS] = seen[other, _BUYERS] = seen[other, _LATEST] = 0
            if both < criteria.min_count or buyers < criteria.min_customers or groups[other] == groups[item]:
                continue
            key, rank = (np.int64(both) << 32) - ties[other], PARTNERS - 1
            if key > keys[rank] and _is_above_chance(criteria, item, other, float(both)):
                while rank and key > keys[rank - 1]:
                    keys[rank], best[rank] = keys[rank - 1], best[rank - 1]
                    rank -= 1
                keys[rank], best[rank] = key, other
        if keys[0]:
            _count_subsets(
                orders, item, best, criteria.min_customers, scratch.bit, scratch.by_mask, together[row]
            )


@step
def _meet(orders: OrderIndex, item: int, met: NDArray[np.uint32], seen: NDArray[np.uint32]) -> int:
    """List what shares a basket with the item, and count the baskets and customers of each."""
    offsets, codes, holding, distinct = orders.offsets, orders.codes, orders.holding, np.uint64(0)
    for place in range(orders.firsts[item], orders.firsts[item + 1]):
        look_ahead(offsets, codes, holding, place)
        prefetch(orders.owner.ctypes.data + 4 * holding[min(place + AHEAD, len(holding) - 1)])
        basket = holding[place]
        buyer = orders.owner[basket] + 1
        for cell in range(np.uint64(offsets[basket]), np.uint64(offsets[basket + 1])):
            other = codes[cell]
            met[distinct] = other  # always write, and step on only if it is new: no branch to mispredict
            distinct += np.uint64(seen[other, _BASKETS] == 0)
            seen[other, _BASKETS] += 1
            seen[other, _BUYERS] += seen[other, _LATEST] != buyer
            seen[other, _LATEST] = buyer
    return int(np.int64(distinct))


@step
def _is_above_chance(criteria: Criteria, item: int, other: int, both: float) -> bool:
    left, right, total = float(criteria.sold[item]), float(criteria.sold[other]), float(criteria.total)
    if both < criteria.min_excess * left * right / total:
        return False
    if log_tail_floor(both, left, right, total) > criteria.log_p:  # the strata can only raise p
        return False
    one, two, expected = criteria.row_of[item], criteria.row_of[other], 0.0
    for stratum in range(len(criteria.sizes)):
        counts = criteria.counts[one, stratum], criteria.counts[two, stratum]
        rates = criteria.rates[one, stratum], criteria.rates[two, stratum]
        expected += meetings(counts[0], counts[1], rates[0], rates[1], criteria.sizes[stratum])
    if both >= _INSEPARABLE * max(left, right):
        expected = left * right / total
    # Where basket sizes already explain most of what is possible, half of the rest is enough.
    enough = min(criteria.min_excess * expected, (expected + min(left, right)) / 2)
    return both >= enough and log_p_value(both, left, right, total, expected) <= criteria.log_p


@step
def _count_subsets(
    orders: OrderIndex,
    item: int,
    best: Ints,
    min_customers: int,
    bit: NDArray[np.uint8],
    seen: NDArray[np.uint32],
    together: NDArray[np.int32],
) -> None:
    """Count each basket under the mask of its partners, then add every mask to those of its subsets."""
    for rank in range(PARTNERS):
        if best[rank] != NOBODY:
            bit[best[rank]] = 1 << rank
    for place in range(orders.firsts[item], orders.firsts[item + 1]):
        look_ahead(orders.offsets, orders.codes, orders.holding, place)
        basket, mask = orders.holding[place], 0
        for cell in range(np.uint64(orders.offsets[basket]), np.uint64(orders.offsets[basket + 1])):
            mask |= bit[orders.codes[cell]]
        together[mask] += 1
        subset = mask if seen[mask, _BUYERS] < min_customers else 0  # if it has enough, so have its subsets
        while subset:
            seen[subset, _BUYERS] += seen[subset, _LATEST] != orders.owner[basket] + 1
            seen[subset, _LATEST] = orders.owner[basket] + 1
            subset = (subset - 1) & mask
    for rank in range(PARTNERS):
        if best[rank] != NOBODY:
            bit[best[rank]] = 0
            for mask in range(1 << PARTNERS):
                if mask >> rank & 1:
                    together[mask ^ 1 << rank] += together[mask]
    for mask in range(1 << PARTNERS):
        together[mask] *= seen[mask, _BUYERS] >= min_customers
        seen[mask, _BUYERS] = seen[mask, _LATEST] = 0
