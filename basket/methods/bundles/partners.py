"""For each item, its most frequent partners that are clearly above chance, and how they combine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.inverted_index import look_ahead
from basket.jit.decorators import kernel, step
from basket.jit.machine import prefetch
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

    @classmethod
    def of(cls, n_items: int) -> "PartnerScratch":
        return cls(
            np.zeros(n_items + 1, np.uint32), np.zeros((n_items, 3), np.uint32), np.zeros(n_items, np.uint8)
        )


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
    baskets that hold the item and all of them. No partner is in the item's own group."""
    met, seen = scratch.met, scratch.seen
    for row in range(len(items)):
        item, best = items[row], partners[row]
        distinct = _meet(orders, item, met, seen)
        for place in range(distinct):
            other = met[place]
            both = seen[other, _BASKETS]
            if both < criteria.min_count or seen[other, _BUYERS] < criteria.min_customers:
                continue
            if groups[other] == groups[item]:
                continue
            rank = _rank(best, other, seen, ties)
            if rank < PARTNERS and _is_above_chance(criteria, item, other, float(both)):
                for lower in range(PARTNERS - 1, rank, -1):
                    best[lower] = best[lower - 1]
                best[rank] = other
        for place in range(distinct):
            for figure in range(3):
                seen[met[place], figure] = 0
        if best[0] != NOBODY:
            _count_subsets(orders, item, best, scratch.bit, together[row])


@step
def _meet(orders: OrderIndex, item: int, met: NDArray[np.uint32], seen: NDArray[np.uint32]) -> int:
    """List what shares a basket with the item, and count the baskets and customers of each."""
    offsets, codes, holding, distinct = orders.offsets, orders.codes, orders.holding, 0
    for place in range(orders.firsts[item], orders.firsts[item + 1]):
        look_ahead(offsets, codes, holding, place)
        prefetch(orders.owner.ctypes.data + 4 * holding[min(place + 8, len(holding) - 1)])
        basket = holding[place]
        buyer = orders.owner[basket] + 1
        for cell in range(offsets[basket], offsets[basket + 1]):
            other = codes[cell]
            met[distinct] = other  # always write, and step on only if it is new: no branch to mispredict
            distinct += seen[other, _BASKETS] == 0
            seen[other, _BASKETS] += 1
            seen[other, _BUYERS] += seen[other, _LATEST] != buyer
            seen[other, _LATEST] = buyer
    return distinct


@step
def _rank(best: Ints, other: int, seen: NDArray[np.uint32], ties: Ints) -> int:
    for rank in range(PARTNERS, 0, -1):
        rival = best[rank - 1]
        if rival != NOBODY and (seen[rival, _BASKETS], ties[other]) > (seen[other, _BASKETS], ties[rival]):
            return rank
    return 0


@step
def _is_above_chance(criteria: Criteria, item: int, other: int, both: float) -> bool:
    left, right, total = float(criteria.sold[item]), float(criteria.sold[other]), float(criteria.total)
    if both < criteria.min_excess * left * right / total:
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
    orders: OrderIndex, item: int, best: Ints, bit: NDArray[np.uint8], together: NDArray[np.int32]
) -> None:
    """Count each basket under the mask of its partners, then add every mask to those of its subsets."""
    for rank in range(PARTNERS):
        if best[rank] != NOBODY:
            bit[best[rank]] = 1 << rank
    for place in range(orders.firsts[item], orders.firsts[item + 1]):
        look_ahead(orders.offsets, orders.codes, orders.holding, place)
        basket, mask = orders.holding[place], 0
        for cell in range(orders.offsets[basket], orders.offsets[basket + 1]):
            mask |= bit[orders.codes[cell]]
        together[mask] += 1
    for rank in range(PARTNERS):
        if best[rank] != NOBODY:
            bit[best[rank]] = 0
            for mask in range(1 << PARTNERS):
                if mask >> rank & 1:
                    together[mask ^ 1 << rank] += together[mask]
