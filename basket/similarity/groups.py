"""The sets of items that pairs are counted in: baskets, or customers' whole histories."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import AnyBaskets, Baskets
from basket.baskets.indexes import count_codes, pieces, row_numbers, starts, take_rows
from basket.similarity.kernels import add_up


@dataclass(frozen=True, eq=False)
class Groups:
    """Group `g` holds the items `codes[offsets[g]:offsets[g + 1]]`, ascending and each once."""

    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    n_items: int

    @classmethod
    def of(cls, baskets: Baskets, per: str = "basket") -> "Groups":
        """One group a basket, or one a customer, where an order with no customer stands alone."""
        orders = cls(baskets.offsets, baskets.codes, baskets.n_items)
        if per == "basket":
            return orders
        return orders.take(np.argsort(baskets.owners)).merged(starts(np.bincount(baskets.owners)))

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
        return count_codes(self.codes, self.n_items)

    def per_item(self, per_group: NDArray[Any]) -> NDArray[np.float64]:
        """Code -> the sum over the groups that hold the item."""
        sums = np.zeros(self.n_items)
        add_up(self.offsets, self.codes.view(np.uint32), np.asarray(per_group, np.float64), sums)
        return sums

    def matrix(self, values: NDArray[Any] | np.number) -> Any:
        """A SciPy matrix with a row a group, and this value, or these, in its entries."""
        from scipy import sparse

        entries = np.broadcast_to(values, len(self.codes)).copy()
        return sparse.csr_array((entries, self.codes, self.offsets), shape=(len(self), self.n_items))

    def pieces(self) -> Iterator["Groups"]:
        for rows, entries in pieces(self.offsets):
            offsets = self.offsets[rows.start : rows.stop + 1] - entries.start
            yield Groups(offsets, self.codes[entries], self.n_items)

    def take(self, groups: NDArray[np.integer]) -> "Groups":
        offsets, codes = take_rows(self.offsets, groups, self.codes)
        return Groups(offsets, codes, self.n_items)

    def keeping(self, entries: NDArray[np.bool_]) -> "Groups":
        """The same groups, with only the marked entries of `codes`."""
        offsets = np.zeros_like(self.offsets)
        for rows, some in pieces(self.offsets):
            ends = slice(rows.start + 1, rows.stop + 1)
            offsets[ends] = offsets[rows.start] + starts(entries[some])[self.offsets[ends] - some.start]
        return Groups(offsets, self.codes[entries], self.n_items)

    def merged(self, firsts: NDArray[np.int64]) -> "Groups":
        """The groups `firsts[m]:firsts[m + 1]` become the one group `m`."""
        return self if len(firsts) == len(self.offsets) else self._tidied(self.offsets[firsts], self.n_items)

    def recoded(self, new_codes: NDArray[np.integer], n_items: int) -> "Groups":
        """Each code becomes its entry in `new_codes`. Several may become one; those that become -1 go."""
        codes = new_codes.astype(np.int32)[self.codes]
        known = Groups(self.offsets, codes, n_items).keeping(codes >= 0)
        return known._tidied(known.offsets, n_items)

    def _tidied(self, offsets: NDArray[np.int64], n_items: int) -> "Groups":
        """The codes between these offsets, sorted and each once."""
        sizes = np.diff(offsets)
        tidy = [
            Groups.from_entries(row_numbers(sizes[rows]), self.codes[entries], len(sizes[rows]), n_items)
            for rows, entries in pieces(offsets)
        ]
        new_offsets = starts(np.concatenate([each.sizes for each in tidy]))
        return Groups(new_offsets, np.concatenate([each.codes for each in tidy]), n_items)


def id_order(baskets: AnyBaskets) -> NDArray[np.uint32]:
    """Code -> the item's place among the sorted ids, by which ties break."""
    is_text = baskets.catalogue["item"].dtype == pl.String
    places = baskets.ids.to_physical().cast(pl.UInt32) + 1 if is_text else baskets.ids.rank("ordinal")
    return places.cast(pl.UInt32).to_numpy(writable=True)
