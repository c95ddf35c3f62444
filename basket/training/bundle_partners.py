"""For each item, its most frequent partners that are clearly above chance, and how they combine."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.mining.chance import log_chance, meetings
from basket.native.jit import kernel

PARTNERS = 8
NOBODY = -1


class Bar(NamedTuple):
    """What a partner must clear."""

    min_count: int
    min_customers: int
    min_excess: float
    """Times as often as chance, given the sizes of the item's baskets."""
    log_p: float


@kernel
def find_partners(
    rows: tuple[NDArray[Any], ...],
    strata: NDArray[np.float64],
    rates: NDArray[np.float64],
    rate_row: NDArray[np.int64],
    ties: NDArray[np.int64],
    bar: Bar,
    items: NDArray[np.int64],
    partners: NDArray[np.int64],
    together: NDArray[np.int32],
) -> None:
    """Fill a row for each of `items`: `partners`, best first, and by bit mask of those the baskets
    that hold the item and all of them. A customer's baskets must be next to each other."""
    offsets, codes, firsts, holding, owner, stratum = rows
    tally, buyers, latest = (
        np.zeros(len(ties), np.int64),
        np.zeros(len(ties), np.int64),
        np.zeros(len(ties), np.int64),
    )
    met, bit = np.zeros(len(ties), np.int64), np.zeros(len(ties), np.int64)
    sizes = np.zeros(rates.shape[1], np.float64)
    for row in range(len(items)):
        item, best, distinct = items[row], partners[row], 0
        first, last = firsts[item], firsts[item + 1]
        for place in range(first, last):
            basket = holding[place]
            sizes[stratum[basket]] += 1
            for cell in range(offsets[basket], offsets[basket + 1]):
                other = codes[cell]
                if not tally[other]:
                    met[distinct], buyers[other], latest[other], distinct = other, 0, NOBODY, distinct + 1
                tally[other] += 1
                buyers[other] += latest[other] != owner[basket]
                latest[other] = owner[basket]

        for place in range(distinct):
            other, rank = met[place], PARTNERS
            both = tally[other]
            if other == item or both < bar.min_count or buyers[other] < bar.min_customers:
                continue
            while rank and (
                best[rank - 1] == NOBODY
                or (both, ties[best[rank - 1]]) > (tally[best[rank - 1]], ties[other])
            ):
                rank -= 1
            if rank == PARTNERS:
                continue
            expected = 0.0
            for size in range(len(sizes)):
                expected += meetings(
                    sizes[size], rates[rate_row[other], size], strata[0, size], strata[1, size]
                )
            left, right, total = (
                float(last - first),
                float(firsts[other + 1] - firsts[other]),
                float(len(owner)),
            )
            if (
                both < bar.min_excess * expected
                or log_chance(float(both), left, right, total, expected) > bar.log_p
            ):
                continue
            for lower in range(PARTNERS - 1, rank, -1):
                best[lower] = best[lower - 1]
            best[rank] = other
        for place in range(distinct):
            tally[met[place]] = 0
        for size in range(len(sizes)):
            sizes[size] = 0

        # Count each basket under the mask of its partners, then add every mask to those of its subsets.
        for rank in range(PARTNERS):
            if best[rank] != NOBODY:
                bit[best[rank]] = 1 << rank
        for place in range(first, last if best[0] != NOBODY else first):
            mask = 0
            for cell in range(offsets[holding[place]], offsets[holding[place] + 1]):
                mask |= bit[codes[cell]]
            together[row, mask] += 1
        for rank in range(PARTNERS):
            if best[rank] != NOBODY:
                bit[best[rank]] = 0
                for mask in range(1 << PARTNERS):
                    if mask >> rank & 1:
                        together[row, mask ^ 1 << rank] += together[row, mask]
