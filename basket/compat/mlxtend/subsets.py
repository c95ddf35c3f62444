"""Find an itemset's subsets among the rows of a table.

Each item gets 64 random bits, and a set is known by their sum. Two sets of a table with a million rows
agree by chance once in 30 million tables; that would show as a repeat, and other bits are drawn.
"""

from itertools import count

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from basket.compat.mlxtend.frozensets import by_length

ABSENT = -1


class SubsetIndex:
    """Over a list column of distinct sets of numbers."""

    def __init__(self, sets: pl.Series) -> None:
        self.levels = list(by_length(sets))
        """For each size, its rows and their items."""
        items = max((int(members.max()) + 1 for _, members in self.levels), default=0)
        for seed in count():
            self._bits = np.random.default_rng(seed).integers(2**64, size=items, dtype=np.uint64)
            sums = np.zeros(len(sets), np.uint64)
            for rows, members in self.levels:
                sums[rows] = self._bits[members].sum(1)
            self._rows = pd.Index(sums)
            if self._rows.is_unique:
                break

    def without_each(self, members: NDArray[np.integer]) -> NDArray[np.intp]:
        """By itemset and position, the row of the set without that item."""
        bits = self._bits[members]
        return self._find(bits.sum(1, keepdims=True) - bits)

    def all_subsets(self, members: NDArray[np.integer]) -> NDArray[np.intp]:
        """By itemset and mask, the row of the subset. The first item has the mask's highest bit."""
        sums = np.zeros((len(members), 1 << members.shape[1]), np.uint64)
        for place, bits in enumerate(self._bits[members].T[::-1]):
            np.add(sums[:, : 1 << place], bits[:, None], out=sums[:, 1 << place : 2 << place])
        return self._find(sums)

    def _find(self, sums: NDArray[np.uint64]) -> NDArray[np.intp]:
        return self._rows.get_indexer(sums.ravel()).reshape(sums.shape)
