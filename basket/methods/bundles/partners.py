"""For each item, its most frequent partners that are clearly above chance, and how they combine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.inverted_index import look_ahead
from basket.jit.decorators import kernel, step
from basket.measures.fisher import log_tail_floor
from basket.mining.null_model import log_p_value, meetings
from basket.similarity.pairs import PairCounter, Pairs

PARTNERS = 8
NOBODY = -1
_MIN_EXCESS = 1.25
"""Times as often as chance."""
_INSEPARABLE = 0.9
"""Two items that this share of each other's baskets hold are a bundle, whatever the baskets' size."""
Ints = NDArray[np.int64]
Codes = NDArray[np.uint32]
Floats = NDArray[np.float64]


class Chance(NamedTuple):
    """What a partner must clear, and the strata of basket sizes in which chance is reckoned."""

    log_p: float
    total: float
    sold: Floats
    """Item -> how many of the whole shop's `total` baskets hold it."""
    row_of: Ints
    """Item -> its row in `counts` and `rates`, which have a column a stratum."""
    counts: Floats
    rates: Floats
    sizes: Floats


def best_partners(pairs: Pairs, allowed: NDArray[np.bool_], chance: Chance, id_order: Codes) -> Ints:
    """A row for each seed: its partners among the allowed pairs, best first."""
    partners, keys = np.full((len(pairs.seeds), PARTNERS), NOBODY), np.zeros(PARTNERS, np.int64)
    together: Codes = pairs.counts * allowed
    _choose(pairs.seeds, pairs.bounds, pairs.neighbours, together, id_order, *chance, keys, partners)
    return partners


def subset_counts(
    counter: PairCounter, owners: Codes, items: Codes, partners: Ints, min_customers: int
) -> NDArray[np.int32]:
    """By item and bit mask of its partners: the baskets that hold them all; 0 if too few customers did."""
    together = np.zeros((len(items), 1 << PARTNERS), np.int32)
    source = counter.item_offsets, counter.item_groups, counter.offsets, counter.codes, owners
    bit, (buyers, latest) = np.zeros(len(counter.work), np.uint8), np.zeros((2, 1 << PARTNERS), np.uint32)
    _count_subsets(items, partners, min_customers, *source, bit, buyers, latest, together)
    return together


@kernel
def _choose(
    seeds: Codes,
    bounds: Ints,
    neighbours: Codes,
    together: Codes,
    id_order: Codes,
    log_p: float,
    total: float,
    sold: Floats,
    row_of: Ints,
    counts: Floats,
    rates: Floats,
    sizes: Floats,
    keys: Ints,
    partners: Ints,
) -> None:
    """`keys` rank a seed's partners so far. Only a pair that would join them is tested."""
    for row in range(len(seeds)):
        for rank in range(PARTNERS):
            keys[rank] = 0
        for pair in range(bounds[row], bounds[row + 1]):
            other, both = neighbours[pair], float(together[pair])
            key, rank = (np.int64(together[pair]) << 32) - np.int64(id_order[other]), PARTNERS - 1
            left, right = sold[seeds[row]], sold[other]
            if key <= keys[rank] or both < _MIN_EXCESS * left * right / total:
                continue
            if log_tail_floor(both, left, right, total) > log_p:  # the strata can only raise p
                continue
            one, two, expected = row_of[seeds[row]], row_of[other], 0.0
            for n in range(len(sizes)):
                expected += meetings(counts[one, n], counts[two, n], rates[one, n], rates[two, n], sizes[n])
            if _is_above_chance(both, left, right, total, expected, log_p):
                while rank and key > keys[rank - 1]:
                    keys[rank], partners[row, rank] = keys[rank - 1], partners[row, rank - 1]
                    rank -= 1
                keys[rank], partners[row, rank] = key, other


@step
def _is_above_chance(
    both: float, left: float, right: float, total: float, expected: float, log_p: float
) -> bool:
    if both >= _INSEPARABLE * max(left, right):
        expected = left * right / total
    # Where basket sizes already explain most of what is possible, half of the rest is enough.
    enough = min(_MIN_EXCESS * expected, (expected + min(left, right)) / 2)
    return both >= enough and log_p_value(both, left, right, total, expected) <= log_p


@kernel
def _count_subsets(
    items: Codes,
    partners: Ints,
    min_customers: int,
    firsts: Ints,
    holding: Codes,
    offsets: Ints,
    codes: Codes,
    owners: Codes,
    bit: NDArray[np.uint8],
    buyers: Codes,
    latest: Codes,
    together: NDArray[np.int32],
) -> None:
    """Count each basket under the mask of its partners, then add every mask to those of its subsets.

    By mask, `buyers` counts up to enough customers, and `latest` is the last of them plus 1.
    """
    for row in range(len(items)):
        count = 0
        while count < PARTNERS and partners[row, count] != NOBODY:
            bit[partners[row, count]] = 1 << count
            count += 1
        for place in range(firsts[items[row]], firsts[items[row] + 1]):
            look_ahead(offsets, codes, holding, place)
            basket, mask = holding[place], 0
            for cell in range(np.uint64(offsets[basket]), np.uint64(offsets[basket + 1])):
                mask |= bit[codes[cell]]
            together[row, mask] += 1
            subset = mask if buyers[mask] < min_customers else 0  # if it has enough, so have its subsets
            while subset:
                buyers[subset] += latest[subset] != owners[basket] + 1
                latest[subset] = owners[basket] + 1
                subset = (subset - 1) & mask
        for rank in range(count):
            bit[partners[row, rank]], mask = 0, 1 << rank
            while mask < 1 << count:  # each mask with this bit
                together[row, mask ^ 1 << rank] += together[row, mask]
                mask = (mask + 1) | 1 << rank
        for mask in range(1 << count):
            together[row, mask] *= buyers[mask] >= min_customers
            buyers[mask] = latest[mask] = 0
