"""Compressed sparse rows, the one form for rows of items. Importing this loads neither numba nor SciPy."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import IN_CACHE, count_codes, row_chunks
from basket.jit.threads import parallel_map

if TYPE_CHECKING:
    from basket.data.baskets import Baskets


class CSRArrays(NamedTuple):
    """The second form of a CSR, for a kernel's argument: numba takes named tuples, but no dataclass."""

    offsets: NDArray[np.int64]
    codes: NDArray[Any]


@dataclass(frozen=True, eq=False)
class CSR:
    """Row `r` holds the items `codes[offsets[r]:offsets[r + 1]]`.

    A row is a basket, a customer's history or any other group of items. The methods that build rows leave
    them ascending and without repeats, and so does `Baskets`.
    """

    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    n_items: int

    @classmethod
    def of(cls, baskets: "Baskets", per: str = "basket") -> "CSR":
        """One row a basket, or one a customer, where an order with no customer stands alone."""
        orders = cls(baskets.offsets, baskets.codes, baskets.n_items)
        if per == "basket":
            return orders
        return orders.take(np.argsort(baskets.owners)).merged(starts(np.bincount(baskets.owners)))

    @classmethod
    def from_entries(
        cls, row: NDArray[np.integer], codes: NDArray[np.integer], total: int, n_items: int
    ) -> Self:
        """From (row, item) pairs in any order, with repeats."""
        pairs = np.sort(row.astype(np.int64) << 32 | codes)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return cls(np.searchsorted(pairs, np.arange(total + 1) << 32), pairs.astype(np.int32), n_items)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Code -> number of rows that hold the item."""
        return count_codes(self.codes, self.n_items)

    @property
    def arrays(self) -> CSRArrays:
        """The codes are unsigned there, which spares numba a test for negative indices."""
        return CSRArrays(self.offsets, self.codes.view(np.uint32))

    def inverted(self) -> CSRArrays:
        """The inverted index: for each item, the rows that hold it."""
        from basket.data.inverted_index import inverted_index

        return inverted_index(self.offsets, self.codes, self.counts)

    def per_item(self, per_row: NDArray[Any]) -> NDArray[np.float64]:
        """Code -> the sum over the rows that hold the item."""
        from basket.data.inverted_index import add_up

        sums = np.zeros(self.n_items)
        add_up(*self.arrays, np.asarray(per_row, np.float64), sums)
        return sums

    def per_item_and_label(self, labels: NDArray[np.integer], width: int) -> NDArray[np.int64]:
        """By code and by label below `width`: the rows with that label that hold the item."""
        from basket.data.inverted_index import tally

        counts = np.zeros((self.n_items, width), np.int64)
        tally(*self.arrays, np.asarray(labels, np.int64), counts)
        return counts

    def extremes(self, per_row: NDArray[np.floating]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Code -> the least and the greatest over the rows that hold the item. NaN is passed over."""
        from basket.data.inverted_index import widen

        least, greatest = np.full(self.n_items, np.inf), np.full(self.n_items, -np.inf)
        widen(*self.arrays, np.asarray(per_row, np.float64), least, greatest)
        return least, greatest

    def matrix(self, values: NDArray[Any] | np.number) -> Any:
        """A SciPy matrix with this value, or these, in its entries."""
        from scipy import sparse

        entries = np.broadcast_to(values, len(self.codes)).copy()
        return sparse.csr_array((entries, self.codes, self.offsets), shape=(len(self), self.n_items))

    def chunks(self) -> Iterator["CSR"]:
        return (self.view(rows) for rows, _ in row_chunks(self.offsets))

    def view(self, rows: slice) -> "CSR":
        offsets = self.offsets[rows.start : rows.stop + 1]
        return CSR(offsets - offsets[0], self.codes[offsets[0] : offsets[-1]], self.n_items)

    def take(self, rows: NDArray[np.integer]) -> "CSR":
        offsets, codes = take_rows(self.offsets, rows, self.codes)
        return CSR(offsets, codes, self.n_items)

    def keeping(self, entries: NDArray[np.bool_]) -> "CSR":
        """The same rows, with only the marked entries of `codes`."""
        offsets = np.zeros_like(self.offsets)
        for rows, some in row_chunks(self.offsets, IN_CACHE):
            ends = slice(rows.start + 1, rows.stop + 1)
            offsets[ends] = offsets[rows.start] + starts(entries[some])[self.offsets[ends] - some.start]
        return CSR(offsets, self.codes[entries], self.n_items)

    def merged(self, firsts: NDArray[np.int64]) -> "CSR":
        """The rows `firsts[m]:firsts[m + 1]` become the one row `m`."""
        return self if len(firsts) == len(self.offsets) else self._tidied(self.offsets[firsts], self.n_items)

    def recoded(self, new_codes: NDArray[np.integer], n_items: int) -> "CSR":
        """Each code becomes its entry in `new_codes`. Several may become one; those that become -1 go."""
        codes = new_codes.astype(np.int32)[self.codes]
        known = CSR(self.offsets, codes, n_items).keeping(codes >= 0)
        return known._tidied(known.offsets, n_items)

    def _tidied(self, offsets: NDArray[np.int64], n_items: int) -> "CSR":
        """The codes between these offsets, sorted and each once."""
        sizes, codes = np.diff(offsets), np.empty(offsets[-1], np.int32)

        def tidy(chunk: tuple[slice, slice]) -> slice:
            rows, entries = chunk
            some = CSR.from_entries(row_numbers(sizes[rows]), self.codes[entries], len(sizes[rows]), n_items)
            filled = slice(entries.start, entries.start + len(some.codes))
            sizes[rows], codes[filled] = some.sizes, some.codes
            return filled

        end = 0
        for filled in parallel_map(tidy, row_chunks(offsets, IN_CACHE)):  # close the gaps that repeats left
            codes[end : end + filled.stop - filled.start] = codes[filled]
            end += filled.stop - filled.start
        codes.resize(end, refcheck=False)
        return CSR(starts(sizes), codes, n_items)


def starts(sizes: NDArray[np.integer] | NDArray[np.bool_]) -> NDArray[np.int64]:
    """The offsets of rows with these sizes."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def row_numbers(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Entry -> its row, for rows with these sizes."""
    return np.arange(len(sizes)).repeat(sizes)


def spans(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.int64]:
    """All positions of the ranges `starts[r]:ends[r]`, end to end."""
    sizes = ends - starts
    positions = (ends - sizes.cumsum()).repeat(sizes)
    positions += np.arange(len(positions))
    return positions


def take_rows(
    offsets: NDArray[np.int64], rows: NDArray[np.integer], *columns: NDArray[Any]
) -> list[NDArray[Any]]:
    """The offsets of these rows, in this order, and then their entries in each column."""
    new_offsets = starts(offsets[1:][rows] - offsets[:-1][rows])
    taken = [np.empty(new_offsets[-1], column.dtype) for column in columns]

    def copy(chunk: tuple[slice, slice]) -> None:
        some, entries = chunk
        positions = spans(offsets[:-1][rows[some]], offsets[1:][rows[some]])
        for column, target in zip(columns, taken, strict=True):
            column.take(positions, out=target[entries], mode="clip")  # the default mode would copy twice

    parallel_map(copy, row_chunks(new_offsets, IN_CACHE))
    return [new_offsets, *taken]
