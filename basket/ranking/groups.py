"""A model's products by type, category, brand or another level of its catalogue."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import starts
from basket.data.product_types import groups_at


class ProductGroups:
    def __init__(self, catalogue: pl.DataFrame, level: str, recent: NDArray[np.integer]) -> None:
        self.of = groups_at(catalogue, level)
        """Code -> the number of its group. A product that has none is alone in one."""
        self._members = np.lexsort((-recent.astype(np.int64), self.of))
        self._of, self._firsts = self.of.data, starts(np.bincount(self.of)).data

    def fellows(self, code: int) -> NDArray[np.intp]:
        """The products of its group, itself among them, from the recent best seller down."""
        group = self._of[code]
        return self._members[self._firsts[group] : self._firsts[group + 1]]

    def around(self, codes: Iterable[int]) -> list[NDArray[np.intp]]:
        """Each group of these products, once."""
        return [self.fellows(code) for code in {self._of[code]: code for code in codes}.values()]
