"""The class of single items, from which the search starts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.jit.decorators import kernel
from basket.jit.machine import int32s, int64s
from basket.jit.memory import address, allocate
from basket.jit.threads import parallel_map
from basket.mining.search.bitsets import Bitsets, words_for
from basket.mining.search.merging import WIDEST
from basket.mining.search.rows import Rows, span


@dataclass(frozen=True)
class SearchInput:
    """Baskets to search, as ascending rows of member numbers."""

    offsets: NDArray[np.int64]
    cells: NDArray[np.int32]
    items: NDArray[np.int64]
    """Member -> item code."""
    counts: NDArray[np.int64]
    """Member -> baskets that hold it."""
    joinable: int
    """Later members are in no result, but can show that an itemset is not closed or not maximal."""
    required: tuple[int, ...] = ()
    """Items of every result. All the baskets hold them, and the rows leave them out."""
    shard: range | None = None
    """Search only below these members, as one of several machines does."""
    wide: bool = False
    """Start on rows in any case. The form decides the order of the result, so shards must agree on it."""

    def __len__(self) -> int:
        return len(self.offsets) - 1


@dataclass(frozen=True)
class Root:
    """One of the two forms, the other empty, with the arrays that its addresses point into."""

    arrays: tuple[NDArray[Any], ...]
    members: NDArray[np.int64]
    """The source's number for each joinable member."""
    dense: Bitsets = Bitsets(0, 0, 0, 0, 0, 0, 0, 0)  # noqa: RUF009
    sparse: Rows = Rows(0, 0, 0, 0, 0, 0, 0, 0)  # noqa: RUF009


def root_of(source: SearchInput, min_count: int, witnesses: bool, threads: int) -> Root:
    frequent = np.flatnonzero(source.counts[: None if witnesses else source.joinable] >= min_count)
    if not len(frequent):
        return Root((), frequent)
    if len(frequent) <= WIDEST and not source.wide:
        return _dense_root(source, frequent, threads)
    return _sparse_root(source, int(frequent[-1]) + 1, witnesses, threads)


def _dense_root(source: SearchInput, frequent: NDArray[np.int64], threads: int) -> Root:
    size, words = len(frequent), words_for(len(source))
    members = source.counts[frequent] << 32 | np.arange(size)
    items = source.items[frequent].astype(np.int32)
    starts = np.full(frequent[-1] + 1, size * words)  # the other members share a spare bitset
    starts[frequent] = np.arange(size) * words
    bits, shifts = np.zeros((size + 1) * words, np.int64), np.zeros(words, np.int64)

    def pack(thread: int) -> None:
        first, last = (min(64 * (words * part // threads), len(source)) for part in (thread, thread + 1))
        _pack(source.offsets, source.cells, first, last, starts, address(bits))

    parallel_map(pack, range(threads))
    arrays = members, items, bits, shifts
    joinable = int(np.searchsorted(frequent, source.joinable))
    dense = Bitsets(*map(address, arrays), words, size, joinable, size)  # type: ignore[call-arg]
    return Root(arrays, frequent[:joinable], dense=dense)


def _sparse_root(source: SearchInput, size: int, witnesses: bool, threads: int) -> Root:
    counts = source.counts[:size]
    members = counts << 32 | source.items[:size]
    lasts = np.cumsum(counts, dtype=np.int32)
    firsts = (lasts - counts).astype(np.int32)
    spans = allocate(int(lasts[-1]), np.int64)

    # Each thread indexes a range of baskets, into places that follow those of the ranges before.
    cuts = np.searchsorted(source.offsets, np.arange(threads + 1) * len(source.cells) // threads)
    places = np.zeros((threads, len(source.counts)), np.int32)
    places[0, :size] = firsts
    if threads > 1:
        bounds = source.offsets[cuts]
        parallel_map(
            lambda t: _count_members(source.cells[bounds[t - 1] : bounds[t]], places[t]), range(1, threads)
        )
        np.cumsum(places, axis=0, out=places)

    def index(thread: int) -> None:
        first, last = cuts[thread], cuts[thread + 1]
        _index(
            source.offsets,
            source.cells,
            first,
            last,
            size,
            witnesses,
            address(places[thread]),
            address(spans),
        )

    parallel_map(index, range(threads))
    cells = address(source.cells)
    sparse = Rows(
        address(members),
        cells,
        cells + source.cells.nbytes,
        address(spans),
        address(firsts),
        address(lasts),
        min(size, source.joinable),
        size,
    )
    return Root((members, spans, firsts, lasts), np.arange(sparse.joinable), sparse=sparse)


@kernel
def _pack(
    offsets: NDArray[np.int64],
    cells: NDArray[np.int32],
    first: int,
    last: int,
    starts: NDArray[np.int64],
    bits: int,
) -> None:
    members, start_of = int32s(cells.ctypes.data), int64s(starts.ctypes.data)
    for basket in range(first, last):
        word, bit = int64s(bits + 8 * (basket >> 6)), 1 << (basket & 63)
        for cell in range(offsets[basket], offsets[basket + 1]):
            if members[cell] >= len(starts):
                break
            word[start_of[members[cell]]] |= bit


@kernel
def _count_members(cells: NDArray[np.int32], counts: NDArray[np.int32]) -> None:
    for cell in range(len(cells)):
        int32s(counts.ctypes.data)[cells[cell]] += 1


@kernel
def _index(
    offsets: NDArray[np.int64],
    cells: NDArray[np.int32],
    first: int,
    last: int,
    size: int,
    witnesses: bool,
    places: int,
    spans: int,
) -> None:
    members = int32s(cells.ctypes.data)
    for basket in range(first, last):
        start, stop = offsets[basket], offsets[basket + 1]
        while witnesses and stop > start and members[stop - 1] >= size:
            stop -= 1
        for cell in range(start, stop):
            member = members[cell]
            if member >= size:
                break
            int64s(spans)[int32s(places)[member]] = span(start, cell, stop, witnesses)
            int32s(places)[member] += 1
