"""Order lines to sparse rows: each item once a basket, best sellers first."""

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import chunks, count_codes, row_chunks
from basket.data.csr import CSR
from basket.jit.decorators import kernel
from basket.jit.machine import RANKED, rank
from basket.jit.memory import allocate
from basket.jit.threads import parallel_map, threads_for

_CHUNK = 1 << 17
_WORTH_A_THREAD = 200_000
_APART = 16
"""Room around a thread's counts, so that no two threads write to one cache line."""
_LONG_ROW = 512
"""From here on, a sort is quicker than to compare each code with all others."""

Values = dict[str, NDArray[np.float32]]
"""A name, such as `revenue` -> a number for each entry."""


@dataclass(frozen=True, eq=False)
class Packed(CSR):
    values: Values
    ranking: NDArray[np.int64]
    """Code -> the item's number as it was given."""
    counts: NDArray[np.int64] = field()
    """Code -> number of baskets, which packing has counted already."""


class _Builder(NamedTuple):
    """Rows that are being filled, and what one thread knows of each item."""

    ends: NDArray[np.int64]
    items: NDArray[np.int32]
    values: NDArray[np.float32]
    """A row for each value column."""
    number_of: NDArray[np.int32]
    counts: NDArray[np.int64]
    last_basket: NDArray[np.int64]
    """Counted from 1."""
    last_entry: NDArray[np.int64]


def pack(
    basket: NDArray[Any],
    item: NDArray[Any],
    baskets: int,
    items: int,
    number_of: NDArray[Any] | None = None,
    **values: NDArray[Any],
) -> Packed:
    """From each line's basket and item number, and its values. Of items that sell alike, the lower leads.

    With `number_of`, a line's item number is `number_of[item]`.
    """
    number_of = np.arange(items, dtype=np.int32) if number_of is None else number_of.astype(np.int32)
    offsets, codes = np.zeros(baskets + 1, np.int64), allocate(len(item), np.int32)
    sums = np.zeros((len(values), len(item)), np.float32)
    order = _by_basket(basket)

    def append(lines: range) -> tuple[int, NDArray[np.int64]]:
        """The entries of these lines start where the lines do. Returns their end, and the items' counts."""
        counts, last_basket, last_entry = np.zeros((3, items + 2 * _APART), np.int64)[:, _APART:-_APART]
        rows = _Builder(offsets[1:], codes, sums, number_of, counts, last_basket, last_entry)
        end = lines.start
        for start in lines[::_CHUNK]:
            chunk = slice(start, min(start + _CHUNK, lines.stop))
            some = chunk if order is None else order[chunk]
            owners, numbers = (np.ascontiguousarray(column[some], np.int32) for column in (basket, item))
            end = _append(rows, end, owners, numbers, _stacked([own[some] for own in values.values()]))
        return end, counts

    parts = _whole_baskets(basket, order)
    appended = parallel_map(append, parts)
    np.maximum.accumulate(offsets, out=offsets)  # an empty basket ends where the one before does
    size, counts = appended[0]
    for lines, (end, own_counts) in zip(parts[1:], appended[1:], strict=True):
        if gap := lines.start - size:  # which repeats have left
            for column in (codes, *sums):
                column[size : end - gap] = column[lines.start : end]
            offsets[offsets.searchsorted(lines.start, "right") : offsets.searchsorted(end, "right")] -= gap
        size, counts = end - gap, counts + own_counts
    ranking = best_sellers(counts)
    code_of = np.empty(items, np.int32)
    code_of[ranking] = np.arange(items)
    _recode_all(offsets, codes, sums, code_of)
    return Packed(
        offsets, codes[:size], items, dict(zip(values, sums[:, :size], strict=True)), ranking, counts[ranking]
    )


def pack_apart(item: NDArray[Any], items: int, number_of: NDArray[Any]) -> Packed:
    """As `pack`, where each line is a basket."""
    used = count_codes(item, len(number_of))
    counts = np.bincount(number_of[used > 0], used[used > 0], items).astype(np.int64)
    ranking = best_sellers(counts)
    code_of = np.argsort(ranking).astype(np.int32)[number_of] if items else number_of.astype(np.int32)
    codes = code_of.take(item, out=allocate(len(item), np.int32), mode="wrap")
    return Packed(np.arange(len(item) + 1), codes, items, {}, ranking, counts[ranking])


def best_sellers(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The items from the highest count down, the lower number first. Keys sort quicker than indices do."""
    return np.sort(np.arange(len(counts)) - (counts << 32)) & 0xFFFFFFFF


def recoded(packed: Packed, new: NDArray[np.int32]) -> tuple[NDArray[np.int32], Values]:
    """The entries with the codes `new[code]`, and each row sorted again."""
    codes, values = packed.codes.copy(), _stacked(list(packed.values.values()))
    _recode_all(packed.offsets, codes, values, new)
    return codes, dict(zip(packed.values, values, strict=True))


def _stacked(columns: list[NDArray[Any]]) -> NDArray[np.float32]:
    return np.array(columns, np.float32) if columns else np.zeros((0, 0), np.float32)


def _recode_all(
    offsets: NDArray[np.int64], codes: NDArray[np.int32], values: NDArray[np.float32], new: NDArray[np.int32]
) -> None:
    def recode(some: NDArray[np.int64]) -> None:
        start, end = some[0], some[-1]
        given, places = allocate(2 * (end - start + RANKED), np.int32).reshape(2, -1)
        if not _recode(some, codes, values, new, given, places, values[:, start:end].copy()):
            return
        for row in np.flatnonzero(some[1:] - some[:-1] >= _LONG_ROW):
            entries = slice(some[row], some[row + 1])
            if len(values):
                values[:, entries] = values[:, entries][:, np.argsort(codes[entries])]
            codes[entries].sort()

    size = min(_CHUNK, offsets[-1] // threads_for(offsets[-1], _WORTH_A_THREAD) + 1)
    parallel_map(recode, [offsets[rows.start : rows.stop + 1] for rows, _ in row_chunks(offsets, size)])


def _by_basket(basket: NDArray[Any]) -> NDArray[np.int64] | None:
    """The lines in the order of their baskets; None if they are in it."""
    if not (basket[1:] < basket[:-1]).any():
        return None
    keys = np.arange(len(basket))
    for chunk in chunks(len(basket)):
        keys[chunk] |= basket[chunk].astype(np.int64) << 32
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys


def _whole_baskets(basket: NDArray[Any], order: NDArray[np.int64] | None) -> list[range]:
    """For each thread, a range of the ordered lines that cuts no basket."""
    lines: Any = range(len(basket)) if order is None else order
    threads = threads_for(len(basket), _WORTH_A_THREAD)
    middles = (basket[lines[len(lines) * n // threads]] for n in range(1, threads))
    cuts = (bisect_left(lines, middle, key=basket.__getitem__) for middle in middles)
    return [range(*ends) for ends in pairwise([0, *cuts, len(lines)])]


@kernel
def _append(
    rows: _Builder, size: int, basket: NDArray[np.int32], item: NDArray[np.int32], values: NDArray[np.float32]
) -> int:
    """Adds lines to the `size` entries so far, and returns the new size. A repeat only adds its values."""
    for line in range(len(item)):
        number, owner = np.uint32(rows.number_of[np.uint32(item[line])]), basket[line]
        if rows.last_basket[number] != owner + 1:
            rows.last_basket[number], rows.last_entry[number] = owner + 1, size
            rows.counts[number] += 1
            rows.items[np.uint64(size)] = number
            size += 1
            rows.ends[np.uint32(owner)] = size
        for column in range(len(values)):
            rows.values[column, rows.last_entry[number]] += values[column, line]
    return size


@kernel
def _recode(
    offsets: NDArray[np.int64],
    codes: NDArray[np.int32],
    values: NDArray[np.float32],
    new: NDArray[np.int32],
    given: NDArray[np.int32],
    places: NDArray[np.int32],
    before: NDArray[np.float32],
) -> int:
    """Gives the entries their new codes, and sorts all but the long rows. Returns how many those are.

    An entry's place follows from how many codes of its row are lower. Vectors count them, which spares the
    mispredicted branches of a sort. `given` and `places` have room for the entries and a further vector, and
    `before` is a copy of the values.
    """
    first, entries, long_rows = offsets[0], offsets[-1] - offsets[0], 0
    for entry in range(entries):
        given[entry] = new[np.uint32(codes[np.uint64(first + entry)])]
    given_at, places_at = np.int64(given.ctypes.data), np.int64(places.ctypes.data)
    for row in range(len(offsets) - 1):
        start, end = offsets[row] - first, offsets[row + 1] - first
        if end - start >= _LONG_ROW:
            long_rows += 1
            for entry in range(start, end):
                places[entry] = entry
            continue
        entry = start
        while entry < end:  # what is written past the row's end, the next row overwrites
            rank(places_at + 4 * entry, given_at + 4 * entry, given_at + 4 * start, end - start, start)
            entry += RANKED
    for entry in range(entries):
        codes[np.uint64(first + places[entry])] = given[entry]
    for column in range(len(values)):
        for entry in range(entries):
            values[column, np.uint64(first + places[entry])] = before[column, entry]
    return long_rows
