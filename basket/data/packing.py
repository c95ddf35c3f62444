"""Order lines to sparse rows: each item once a basket, best sellers first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import chunks, row_chunks
from basket.data.csr import CSR
from basket.jit.decorators import inline, kernel
from basket.jit.threads import parallel_map

_CHUNK = 1 << 18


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
    """Rows that are being filled, and what is known of each item."""

    ends: NDArray[np.int64]
    items: NDArray[np.int32]
    values: NDArray[np.float32]
    """A row for each value column."""
    counts: NDArray[np.int64]
    last_basket: NDArray[np.int32]
    last_entry: NDArray[np.int64]


def pack(
    basket: NDArray[Any], item: NDArray[Any], baskets: int, items: int, **values: NDArray[Any]
) -> Packed:
    """From each line's basket and item number, and its values. Of items that sell alike, the lower leads."""
    offsets, codes = np.zeros(baskets + 1, np.int64), np.empty(len(item), np.int32)
    sums = np.zeros((len(values), len(item)), np.float32)
    counts, last_entry = np.zeros((2, items), np.int64)
    rows = _Builder(offsets[1:], codes, sums, counts, np.full(items, -1, np.int32), last_entry)
    size = 0
    for lines in _by_basket(basket):
        owners, numbers = (np.ascontiguousarray(column[lines], np.int32) for column in (basket, item))
        size = _append(rows, size, owners, numbers, _stacked([own[lines] for own in values.values()]))
    np.maximum.accumulate(offsets, out=offsets)  # an empty basket ends where the one before does
    ranking = np.argsort(-counts, kind="stable")
    code_of = np.empty(items, np.int32)
    code_of[ranking] = np.arange(items)
    _recode_all(offsets, codes, sums, code_of)
    return Packed(
        offsets, codes[:size], items, dict(zip(values, sums[:, :size], strict=True)), ranking, counts[ranking]
    )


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
        longest = np.diff(some).max(initial=0)
        _recode(some, codes, values, new, np.empty(longest, np.int64), np.empty(longest, np.float32))

    parallel_map(recode, [offsets[rows.start : rows.stop + 1] for rows, _ in row_chunks(offsets, _CHUNK)])


def _by_basket(basket: NDArray[Any]) -> Iterator[slice | NDArray[np.int64]]:
    """The lines in the order of their baskets, a chunk at a time."""
    slices = chunks(len(basket), _CHUNK)
    if not (basket[1:] < basket[:-1]).any():
        yield from slices
        return
    keys = np.arange(len(basket))
    for chunk in slices:
        keys[chunk] |= basket[chunk].astype(np.int64) << 32
    keys.sort()
    for chunk in slices:
        yield keys[chunk] & 0xFFFFFFFF


@kernel
def _append(
    rows: _Builder, size: int, basket: NDArray[np.int32], item: NDArray[np.int32], values: NDArray[np.float32]
) -> int:
    """Adds lines to the `size` entries so far, and returns the new size. A repeat only adds its values."""
    for line in range(len(item)):
        number = np.uint32(item[line])
        if rows.last_basket[number] != basket[line]:
            rows.last_basket[number], rows.last_entry[number] = basket[line], size
            rows.counts[number] += 1
            rows.items[size] = number
            size += 1
            rows.ends[basket[line]] = size
        for column in range(len(values)):
            rows.values[column, rows.last_entry[number]] += values[column, line]
    return size


@kernel
def _recode(
    offsets: NDArray[np.int64],
    codes: NDArray[np.int32],
    values: NDArray[np.float32],
    new: NDArray[np.int32],
    keys: NDArray[np.int64],
    moved: NDArray[np.float32],
) -> None:
    """Sorts each row by its new codes, in place, with its values. `keys` and `moved` have room for a row."""
    for row in range(len(offsets) - 1):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        for place in range(size):  # a key is the new code, and below it the entry's old place
            keys[place] = np.int64(new[codes[start + place]]) << 32 | place
        _shell_sort(keys, size)
        for place in range(size):
            codes[start + place] = keys[place] >> 32
        for column in range(len(values)):
            for place in range(size):
                moved[place] = values[column, start + (keys[place] & 0xFFFFFFFF)]
            for place in range(size):
                values[column, start + place] = moved[place]


@inline
def _shell_sort(keys: NDArray[np.int64], size: int) -> None:
    """Wide gaps keep a long row from being quadratic, and a short one has none."""
    gap = 1
    while 24 * gap < size:
        gap = 3 * gap + 1
    while gap:
        for entry in range(gap, size):
            key, place = keys[entry], entry
            while place >= gap and keys[place - gap] > key:
                keys[place] = keys[place - gap]
                place -= gap
            keys[place] = key
        gap //= 3
