"""The sets of items that pairs are counted in: baskets, or customers' whole histories."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets
from basket.baskets.indexes import owners, starts


@dataclass(frozen=True, eq=False)
class Groups:
    """Group `g` holds the items `codes[offsets[g]:offsets[g + 1]]`, ascending and each once."""

    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    n_items: int

    @classmethod
    def of(cls, baskets: Baskets, per: str = "basket") -> Self:
        """One group a basket, or one a customer, where an order with no customer stands alone."""
        if per == "basket":
            return cls(baskets.offsets, baskets.codes, baskets.n_items)
        owner = owners(baskets)
        total = int(owner.max(initial=-1)) + 1
        return cls.from_entries(np.repeat(owner, baskets.sizes), baskets.codes, total, baskets.n_items)

    @classmethod
    def from_entries(
        cls, group: NDArray[np.integer], codes: NDArray[np.integer], total: int, n_items: int
    ) -> Self:
        """From (group, item) pairs in any order, with repeats."""
        pairs = np.sort(group.astype(np.int64) << 32 | codes)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return cls(np.searchsorted(pairs, np.arange(total + 1) << 32), pairs.astype(np.int32), n_items)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Code -> number of groups that hold the item."""
        return np.bincount(self.codes, minlength=self.n_items)

    def keeping(self, entries: NDArray[np.bool_]) -> "Groups":
        """The same groups, with only the marked entries of `codes`."""
        return Groups(starts(entries)[self.offsets], self.codes[entries], self.n_items)


def id_order(baskets: Baskets) -> NDArray[np.uint32]:
    """Code -> the item's place among the sorted ids, by which ties break."""
    return baskets.catalogue["item"].rank("ordinal").cast(pl.UInt32).to_numpy(writable=True)
