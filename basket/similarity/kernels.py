"""The three steps of a neighbour table: count the pairs that occur, score them, keep the best.

They work on a block of pairs at a time, small enough to stay in the processor's cache. Row `r` of a block
is `bounds[r]:bounds[r + 1]`. Indices are unsigned in the hot loops, which spares numba a test for
negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from basket.data.inverted_index import look_ahead
from basket.jit.decorators import inline, kernel, step
from basket.jit.machine import at_least, lowest_bit
from basket.measures import scores

Offsets = NDArray[np.int64]
Codes = NDArray[np.uint32]
Floats = NDArray[np.float64]

for _formula in (*scores.BUILT_IN, scores.cell_surprise, scores.above_chance):
    inline(_formula)

RUN = 16  # a loop whose length is a multiple of this runs wholly in vector instructions
_FEW = 160  # up to here, ranking by all comparisons at once beats sorting


@kernel
def count_pairs(
    seeds: Codes,
    item_offsets: Offsets,
    item_groups: Codes,
    work: Offsets,
    offsets: Offsets,
    codes: Codes,
    min_count: int,
    counters: Codes,
    bounds: Offsets,
    neighbours: Codes,
    counts: Codes,
) -> int:
    """For each seed, walk its groups and their items. Stop when the next might not fit; say how many did.

    `counters` is all zero before and after, and its length a multiple of 64.
    """
    end = 0
    for row, seed in enumerate(seeds):
        if end + len(counters) >= len(neighbours):
            return row
        places = range(item_offsets[seed], item_offsets[seed + 1])
        found, found_counts = neighbours[end:], counts[end:]
        kept = np.uint64(0)
        if 8 * work[seed] > len(counters):  # many items are met, so a sweep over all is cheaper than a list
            for place in places:
                look_ahead(offsets, codes, item_groups, place)
                group = item_groups[place]
                for entry in range(np.uint64(offsets[group]), np.uint64(offsets[group + 1])):
                    counters[codes[entry]] += 1
            counters[seed] = 0
            for first in range(0, len(counters), 64):
                frequent = at_least(counters.ctypes.data + 4 * first, min_count)
                while frequent:
                    item = np.uint64(first + lowest_bit(frequent))
                    found[kept], found_counts[kept] = item, counters[item]
                    kept += np.uint64(1)
                    frequent &= frequent - 1
            for cell in range(len(counters)):
                counters[cell] = 0
        else:
            met = np.uint64(0)
            for place in places:
                look_ahead(offsets, codes, item_groups, place)
                group = item_groups[place]
                for entry in range(np.uint64(offsets[group]), np.uint64(offsets[group + 1])):
                    other = codes[entry]
                    found[met] = other
                    met += np.uint64(counters[other] == 0)
                    counters[other] += 1
            counters[seed] = 0
            for slot in range(met):  # always write, and step on only if it counts: no branch to mispredict
                other = found[slot]
                count, counters[other] = counters[other], 0
                found[kept], found_counts[kept] = other, count
                kept += np.uint64(count >= min_count)
        end += int(np.int64(kept))
        bounds[row + 1] = end
    return len(seeds)


@kernel
def score_pairs(
    score: int,
    one_sided: bool,
    bounds: Offsets,
    counts: Codes,
    lefts: Floats,
    neighbours: Codes,
    rights: Floats,
    total: float,
    out: Floats,
) -> None:
    """`score` is a position in `scores.BUILT_IN`: a function as an argument would defeat the disk cache."""
    for pair in range(len(out)):
        out[pair] = rights[neighbours[pair]]
    for row, left in enumerate(lefts):
        boths, values = counts[bounds[row] : bounds[row + 1]], out[bounds[row] : bounds[row + 1]]
        if score == 0:  # the default gets a loop to itself, which the compiler vectorises
            for pair in range(len(values)):
                values[pair] = scores.commonality(float(boths[pair]), left, values[pair], total)
            continue
        for pair in range(len(values)):
            both, right = float(boths[pair]), values[pair]
            wanted = not one_sided or scores.above_chance(both, left, right, total)
            values[pair] = _score(score, both, left, right, total) if wanted else 0.0


@inline
def _score(score: int, both: float, left: float, right: float, total: float) -> float:
    if score == 1:
        return scores.terms(both, left, right, total)
    if score == 2:
        return scores.confidence(both, left, right, total)
    if score == 3:
        return scores.percentage(both, left, right, total)
    if score == 4:
        return scores.lift(both, left, right, total)
    if score == 5:
        return scores.jaccard(both, left, right, total)
    if score == 6:
        return scores.jlh(both, left, right, total)
    if score == 7:
        return scores.gnd(both, left, right, total)
    if score == 8:
        return scores.chi_square(both, left, right, total)
    if score == 9:
        return scores.mutual_information(both, left, right, total)
    return scores.llr(both, left, right, total)


@kernel
def keep_best(
    bounds: Offsets,
    bits: Offsets,
    neighbours: Codes,
    id_order: Codes,
    k: int,
    scratch: Offsets,
    sizes: Offsets,
    out: Offsets,
) -> int:
    """Write the positions of each row's `k` highest values above 0, best first, and return their number.

    The values come as their `bits`, which order as positive floats do. Ties go to the neighbour that comes
    first in `id_order`. `scratch` has four rows, each `RUN` longer than the longest row.
    """
    places, keys, ties, ranks = scratch[0], scratch[1], scratch[2], scratch[3]
    end = 0
    for row in range(len(sizes)):
        start = bounds[row]
        row_bits = bits[start : bounds[row + 1]]
        count = _reaching(row_bits, _floor_under_best(row_bits, k, keys), places)
        for place in range(count):
            keys[place] = row_bits[places[place]]
            ties[place] = id_order[neighbours[start + places[place]]]
        sizes[row] = count if count < k else k
        if count <= _FEW:
            _order_few(count, keys, ties, ranks)
        else:
            _order_many(keys[:count], ties, sizes[row], ranks)
        for place in range(sizes[row]):
            out[end + place] = start + places[ranks[place]]
        end += sizes[row]
    return end


@step
def _floor_under_best(bits: Offsets, k: int, tops: Offsets) -> int:
    """A positive value that the best `k` reach and few others do.

    The row is dealt into about 2k piles. A value that the tops of k piles reach is reached by k values.
    """
    if len(bits) <= k + RUN // 2:
        return 1
    piles = _whole_runs(min(2 * k, len(bits)))
    for pile in range(piles):
        tops[pile] = 0
    for start in range(0, len(bits), piles):
        hand = bits[start : start + piles]
        for pile in range(len(hand)):
            tops[pile] = max(tops[pile], hand[pile])
    floor = 1
    for bit in range(62, 45, -1):  # the exponent and six binary digits are close enough
        trial = floor | (1 << bit)
        reached = 0
        for pile in range(piles):
            reached += tops[pile] >= trial
        floor = trial if reached >= k else floor
    return max(floor - 1, 1)


@step
def _reaching(bits: Offsets, floor: int, places: Offsets) -> int:
    """List where the values reach the floor. Whole runs of 32 are tested at once, by their upper halves."""
    found, whole = 0, len(bits) // 32 * 32
    for first in range(0, whole, 32):
        high = (at_least(bits.ctypes.data + 8 * first, max(floor >> 32, 1)) >> 1) & 0x5555555555555555
        while high:
            places[found] = first + (lowest_bit(high) >> 1)
            found += 1
            high &= high - 1
    for place in range(whole, len(bits)):
        places[found] = place
        found += bits[place] >= floor
    return found


@step
def _order_few(count: int, keys: Offsets, ties: Offsets, order: Offsets) -> None:
    """A value's place is the number of values that beat it."""
    padded = _whole_runs(count)
    for other in range(count, padded):
        keys[other] = -1
    for one in range(count):
        key, tie, ahead = keys[one], ties[one], 0
        for other in range(padded):
            ahead += keys[other] + (ties[other] < tie) > key
        order[ahead] = one


@inline
def _whole_runs(length: int) -> int:
    return (length + RUN - 1) // RUN * RUN


@step
def _order_many(keys: Offsets, ties: Offsets, k: int, order: Offsets) -> None:
    """Heapsort that keeps only the best `k`. The heap's root is the worst of those kept."""
    for place in range(k):
        order[place] = place
    for place in range(k // 2 - 1, -1, -1):
        _sink(order[place], place, k, keys, ties, order)
    for one in range(k, len(keys)):
        if _beats(one, order[0], keys, ties):
            _sink(one, 0, k, keys, ties, order)
    for size in range(k - 1, 0, -1):
        last, order[size] = order[size], order[0]
        _sink(last, 0, size, keys, ties, order)


@step
def _sink(one: int, place: int, size: int, keys: Offsets, ties: Offsets, heap: Offsets) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _beats(heap[child], heap[child + 1], keys, ties):
            child += 1
        if not _beats(one, heap[child], keys, ties):
            break
        heap[place] = heap[child]
        place = child
    heap[place] = one


@inline
def _beats(one: int, other: int, keys: Offsets, ties: Offsets) -> bool:
    return keys[one] + (ties[one] < ties[other]) > keys[other]
