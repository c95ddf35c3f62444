"""Outsize groups: one of n items has n² pairs, too many to list, but a given pair is quick to look up."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSR, CSRArrays, starts
from basket.jit.decorators import kernel
from basket.jit.machine import popcount
from basket.jit.threads import per_thread
from basket.similarity.pairs import Pairs

LARGE = 3000
"""A group of up to this many items is never outsize."""
MOST_SHORTLISTED = 63
"""Groups, so that an item's bitset is one word."""
_KEPT_ENTRIES = 1 << 24
"""Of shortlists, for the next item that is in the same groups."""


class OutsizeGroups:
    """Splits groups into the `rest`, where the chosen ones are empty, and a bitset of those for each item."""

    def __init__(self, groups: CSR, chosen: NDArray[np.bool_]) -> None:
        self.rest = groups.keeping((~chosen).repeat(groups.sizes)) if chosen.any() else groups
        self.bits = np.zeros((groups.n_items, -(-int(chosen.sum()) // 64)), np.int64)
        for number, group in enumerate(np.flatnonzero(chosen)):
            codes = groups.codes[groups.offsets[group] : groups.offsets[group + 1]]
            self.bits[codes, number // 64] |= np.int64(1) << number % 64

    def whole_counts(self, pairs: Pairs) -> NDArray[np.uint32]:
        """The counts of pairs of the rest, with the outsize groups added."""
        if not self.bits.size:
            return pairs.counts
        counts = pairs.counts.copy()
        _add_shared(pairs.seeds, pairs.bounds, pairs.neighbours, self.bits, counts)
        return counts


class OutsizeShortlists:
    """The neighbours that outsize groups alone can put on an item's list of `k`, under a built-in score.

    Such a score rises with the groups that two items share. Among equals it prefers the earlier item in
    `preferred`. So an item is out once `k` before it share as many. Items of the same groups share a list.
    """

    def __init__(self, apart: OutsizeGroups, preferred: NDArray[np.int64], k: int, min_count: int) -> None:
        self._bits, length = apart.bits[:, 0], k + 1  # the seed may be among them
        items = preferred[np.bitwise_count(self._bits[preferred]) >= min_count].astype(np.uint32)
        levels = np.bitwise_count(self._bits).astype(np.int64) - min_count + 1
        self.room = np.clip(levels * length, 0, len(items))
        """Code -> a bound on the length of its shortlist."""
        bits, found = self._bits[items], per_thread(lambda: np.empty(len(items), np.int64))
        self._marks = per_thread(lambda: np.zeros(len(preferred), np.uint32))

        @lru_cache(_KEPT_ENTRIES // int(self.room.max(initial=1) or 1))
        def shortlist(groups: int) -> NDArray[np.uint32]:
            size = _undominated(groups, bits, length, min_count, np.zeros(64, np.int64), found())
            return items[found()[:size]]

        self._shortlist = shortlist

    def added_to(self, pairs: Pairs) -> Pairs:
        """With the shortlisted pairs that are not among these yet, at a count of 0."""
        lists = list(map(self._shortlist, self._bits[pairs.seeds].tolist()))
        added = CSRArrays(starts(np.array(list(map(len, lists)))), np.concatenate(lists))
        bounds = np.zeros_like(pairs.bounds)
        neighbours, counts = np.zeros((2, len(pairs.counts) + len(added.codes)), np.uint32)
        given = CSRArrays(pairs.bounds, pairs.neighbours)
        _join(pairs.seeds, given, pairs.counts, added, self._marks(), CSRArrays(bounds, neighbours), counts)
        return Pairs(pairs.seeds, bounds, neighbours[: bounds[-1]], counts[: bounds[-1]])


def outliers(sizes: NDArray[np.int64], at_most: int) -> NDArray[np.bool_]:
    """Group -> whether it is among the few largest, and has several times the pairs of all below it."""
    large = np.flatnonzero(sizes > LARGE)
    large = large[np.argsort(-sizes[large], kind="stable")][:at_most]
    pairs = sizes[large] ** 2
    dominant = np.flatnonzero(pairs > 3 * (sizes @ sizes - pairs.cumsum()))
    chosen = np.zeros(len(sizes), bool)
    chosen[large[: dominant.max(initial=-1) + 1]] = True
    return chosen


@kernel
def _add_shared(
    seeds: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    neighbours: NDArray[np.uint32],
    bits: NDArray[np.int64],
    counts: NDArray[np.uint32],
) -> None:
    for row in range(len(seeds)):
        for pair in range(bounds[row], bounds[row + 1]):
            shared = 0
            for word in range(bits.shape[1]):
                shared += popcount(bits[seeds[row], word] & bits[neighbours[pair], word])
            counts[pair] += shared


@kernel
def _undominated(
    groups: int,
    bits: NDArray[np.int64],
    k: int,
    least: int,
    tally: NDArray[np.int64],
    found: NDArray[np.int64],
) -> int:
    """List the places in `bits` that share `least` of these groups, unless `k` earlier ones share as many."""
    size, reaching, most = 0, 0, popcount(groups)
    for place in range(len(bits) if least <= most else 0):
        shared = popcount(groups & bits[place])
        if shared >= least:
            found[size] = place
            size, reaching = size + 1, reaching + 1
            tally[shared] += 1
            while reaching >= k:
                reaching -= tally[least]
                least += 1
            if least > most:
                break
    return size


@kernel
def _join(
    seeds: NDArray[np.uint32],
    given: CSRArrays,
    given_counts: NDArray[np.uint32],
    added: CSRArrays,
    marks: NDArray[np.uint32],
    out: CSRArrays,
    counts: NDArray[np.uint32],
) -> None:
    """`marks` has for each item the last seed that it was listed for, plus 1."""
    end = 0
    for row in range(len(seeds)):
        mark = marks[seeds[row]] = seeds[row] + 1
        for pair in range(given.offsets[row], given.offsets[row + 1]):
            marks[given.codes[pair]] = mark
            out.codes[end], counts[end] = given.codes[pair], given_counts[pair]
            end += 1
        for pair in range(added.offsets[row], added.offsets[row + 1]):
            if marks[added.codes[pair]] != mark:
                out.codes[end] = added.codes[pair]
                end += 1
        out.offsets[row + 1] = end
