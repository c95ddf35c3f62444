"""For each item, its most frequent partners that are clearly above chance, and how they combine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.baskets.holders import look_ahead
from basket.mining.chance import log_chance, meetings
from basket.native.jit import kernel, step

PARTNERS = 8
NOBODY = -1
_INSEPARABLE = 0.9
"""Two items that this share of each other's baskets hold are a bundle, whatever the baskets' size."""
Ints = NDArray[np.int64]


class Orders(NamedTuple):
    """Baskets and their transpose, with each customer's baskets next to each other."""

    offsets: Ints
    codes: NDArray[np.int32]
    firsts: Ints
    holding: NDArray[np.uint32]
    owner: NDArray[np.uint32]


class Bar(NamedTuple):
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


@kernel
def find_partners(
    orders: Orders,
    bar: Bar,
    ties: Ints,
    items: Ints,
    scratch: Ints,
    partners: Ints,
    together: NDArray[np.int32],
) -> None:
    """Fill a row for each of `items`: its `partners`, best first, and for each bit mask of those the
    baskets that hold the item and all of them. `scratch` is five rows of a zero for each item."""
    met, tally, buyers, latest, bit = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for row in range(len(items)):
        item, best = items[row], partners[row]
        distinct = _meet(orders, item, met, tally, buyers, latest)
        for place in range(distinct):
            other = met[place]
            if other == item or tally[other] < bar.min_count or buyers[other] < bar.min_customers:
                continue
            rank = _rank(best, other, tally, ties)
            if rank < PARTNERS and _is_above_chance(bar, item, other, float(tally[other])):
                for lower in range(PARTNERS - 1, rank, -1):
                    best[lower] = best[lower - 1]
                best[rank] = other
        for place in range(distinct):
            tally[met[place]] = 0
        if best[0] != NOBODY:
            _count_subsets(orders, item, best, bit, together[row])


@step
def _meet(orders: Orders, item: int, met: Ints, tally: Ints, buyers: Ints, latest: Ints) -> int:
    """List what shares a basket with the item, and count the baskets and customers of each."""
    distinct = 0
    for place in range(orders.firsts[item], orders.firsts[item + 1]):
        look_ahead(orders.offsets, orders.codes, orders.holding, place)
        basket = orders.holding[place]
        for cell in range(orders.offsets[basket], orders.offsets[basket + 1]):
            other = orders.codes[cell]
            if not tally[other]:
                met[distinct], buyers[other], latest[other] = other, 0, NOBODY
                distinct += 1
            tally[other] += 1
            buyers[other] += latest[other] != orders.owner[basket]
            latest[other] = orders.owner[basket]
    return distinct


@step
def _rank(best: Ints, other: int, tally: Ints, ties: Ints) -> int:
    for rank in range(PARTNERS, 0, -1):
        rival = best[rank - 1]
        if rival != NOBODY and (tally[rival], ties[other]) > (tally[other], ties[rival]):
            return rank
    return 0


@step
def _is_above_chance(bar: Bar, item: int, other: int, both: float) -> bool:
    one, two, expected = bar.row_of[item], bar.row_of[other], 0.0
    for stratum in range(len(bar.sizes)):
        counts = bar.counts[one, stratum], bar.counts[two, stratum]
        rates = bar.rates[one, stratum], bar.rates[two, stratum]
        expected += meetings(counts[0], counts[1], rates[0], rates[1], bar.sizes[stratum])
    left, right, total = float(bar.sold[item]), float(bar.sold[other]), float(bar.total)
    if both >= _INSEPARABLE * max(left, right):
        expected = left * right / total
    # Where basket sizes already explain most of what is possible, half of the rest is enough.
    enough = min(bar.min_excess * expected, (expected + min(left, right)) / 2)
    enough = max(enough, bar.min_excess * left * right / total)
    return both >= enough and log_chance(both, left, right, total, expected) <= bar.log_p


@step
def _count_subsets(orders: Orders, item: int, best: Ints, bit: Ints, together: NDArray[np.int32]) -> None:
    """Count each basket under the mask of its partners, then add every mask to those of its subsets."""
    for rank in range(PARTNERS):
        if best[rank] != NOBODY:
            bit[best[rank]] = 1 << rank
    for place in range(orders.firsts[item], orders.firsts[item + 1]):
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
