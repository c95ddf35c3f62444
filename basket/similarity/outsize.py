"""Outsize groups: one of n items has n² pairs, too many to list, but a given pair is quick to look up."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import CSR
from basket.jit.decorators import kernel
from basket.jit.machine import popcount
from basket.similarity.pairs import Pairs

LARGE = 3000
"""A group of up to this many items is never outsize."""


class OutsizeGroups:
    """Splits groups into the `rest`, where the chosen ones are empty, and a bitset of those for each item."""

    def __init__(self, groups: CSR, chosen: NDArray[np.bool_]) -> None:
        self.rest = groups.keeping((~chosen).repeat(groups.sizes)) if chosen.any() else groups
        self._bits = np.zeros((groups.n_items, -(-int(chosen.sum()) // 64)), np.int64)
        for number, group in enumerate(np.flatnonzero(chosen)):
            codes = groups.codes[groups.offsets[group] : groups.offsets[group + 1]]
            self._bits[codes, number // 64] |= np.int64(1) << number % 64

    def whole_counts(self, pairs: Pairs) -> NDArray[np.uint32]:
        """The counts of pairs of the rest, with the outsize groups added."""
        if not self._bits.size:
            return pairs.counts
        counts = pairs.counts.copy()
        _add_shared(pairs.seeds, pairs.bounds, pairs.neighbours, self._bits, counts)
        return counts

    def leading(self, rights: NDArray[np.float64], id_order: NDArray[np.uint32], k: int) -> NDArray[np.bool_]:
        """Code -> whether these groups alone, of which there are few, can put it on a list of `k`.

        Take the items that are in the same ones. A built-in score prefers the rarer of them, or is the same
        for all and leaves it to their ids. One more than `k` allows for the seed itself.
        """
        items = pl.DataFrame({"groups": self._bits[:, 0], "right": rights, "id": id_order})
        places = (pl.struct(*keys).rank("ordinal").over("groups") for keys in (["right", "id"], ["id"]))
        return items.select(pl.min_horizontal(places) <= k + 1).to_series().to_numpy()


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
