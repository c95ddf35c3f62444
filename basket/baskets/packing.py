"""Order lines to sparse rows: each item once a basket, best sellers first."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.jit.decorators import inline, kernel
from basket.jit.threads import parallel_map

_PIECE = 1 << 18


class Packed(NamedTuple):
    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    amounts: NDArray[np.float32] | None
    ranking: NDArray[np.int64]
    """Code -> the item's number as it was given."""
    counts: NDArray[np.int64]
    """Code -> number of baskets."""


class _Rows(NamedTuple):
    """Rows that are being filled, and what is known of each item."""

    ends: NDArray[np.int64]
    items: NDArray[np.int32]
    amounts: NDArray[np.float32]
    """Empty where there is no money."""
    counts: NDArray[np.int64]
    last_basket: NDArray[np.int32]
    last_entry: NDArray[np.int64]
    last_sum: NDArray[np.float64]


def pack(
    basket: NDArray[Any], item: NDArray[Any], baskets: int, items: int, money: NDArray[Any] | None = None
) -> Packed:
    """From each line's basket and item number. Of two items that sell alike, the lower number leads."""
    offsets, codes = np.zeros(baskets + 1, np.int64), np.empty(len(item), np.int32)
    amounts = np.empty(0 if money is None else len(item), np.float32)
    counts, last_entry = np.zeros((2, items), np.int64)
    rows = _Rows(
        offsets[1:], codes, amounts, counts, np.full(items, -1, np.int32), last_entry, np.zeros(items)
    )
    size = 0
    for lines in _by_basket(basket):
        owners, numbers = (np.ascontiguousarray(column[lines], np.int32) for column in (basket, item))
        worth = np.zeros(0) if money is None else np.ascontiguousarray(money[lines], np.float64)
        size = _append(rows, size, owners, numbers, worth)
    np.maximum.accumulate(offsets, out=offsets)  # an empty basket ends where the one before does
    ranking = np.argsort(-counts, kind="stable")
    code_of = np.empty(items, np.int32)
    code_of[ranking] = np.arange(items)
    packed = Packed(
        offsets, codes[:size], None if money is None else amounts[:size], ranking, counts[ranking]
    )
    recode(offsets, packed.codes, packed.amounts, code_of)
    return packed


def recode(
    offsets: NDArray[np.int64],
    codes: NDArray[np.int32],
    amounts: NDArray[np.float32] | None,
    new: NDArray[np.int32],
) -> None:
    """Gives each entry the code `new[code]`, and sorts each row again, in place."""
    beside = np.zeros(0, np.float32) if amounts is None else amounts
    cuts = [*np.searchsorted(offsets, np.arange(0, len(codes), _PIECE)).tolist(), len(offsets) - 1]
    bounds = [offsets[first : stop + 1] for first, stop in pairwise(cuts)]
    parallel_map(lambda some: _recode(some, codes, beside, new), bounds)


def _by_basket(basket: NDArray[Any]) -> Iterator[slice | NDArray[np.int64]]:
    """The lines in the order of their baskets, a piece at a time."""
    pieces = [slice(start, start + _PIECE) for start in range(0, len(basket), _PIECE)]
    if not (basket[1:] < basket[:-1]).any():
        yield from pieces
        return
    keys = np.arange(len(basket))
    for piece in pieces:
        keys[piece] |= basket[piece].astype(np.int64) << 32
    keys.sort()
    for piece in pieces:
        yield keys[piece] & 0xFFFFFFFF


@kernel
def _append(
    rows: _Rows, size: int, basket: NDArray[np.int32], item: NDArray[np.int32], money: NDArray[np.float64]
) -> int:
    """Adds lines to the `size` entries so far, and returns the new size. A repeat only adds its money."""
    for line in range(len(item)):
        number = np.uint32(item[line])
        if rows.last_basket[number] != basket[line]:
            rows.last_basket[number] = basket[line]
            rows.counts[number] += 1
            rows.items[size] = number
            if len(money):
                rows.last_entry[number], rows.last_sum[number] = size, 0.0
            size += 1
            rows.ends[basket[line]] = size
        if len(money):
            rows.last_sum[number] += money[line]
            rows.amounts[rows.last_entry[number]] = rows.last_sum[number]
    return size


@kernel
def _recode(
    offsets: NDArray[np.int64], codes: NDArray[np.int32], amounts: NDArray[np.float32], new: NDArray[np.int32]
) -> None:
    for entry in range(offsets[0], offsets[-1]):
        codes[entry] = new[codes[entry]]
    for row in range(len(offsets) - 1):
        # Shell's sort: wide gaps keep a long row from being quadratic, and a short one has none.
        gap = 1
        while 24 * gap < offsets[row + 1] - offsets[row]:
            gap = 3 * gap + 1
        while gap:
            _insertion_sort(codes, amounts, offsets[row], offsets[row + 1], gap)
            gap //= 3


@inline
def _insertion_sort(
    codes: NDArray[np.int32], amounts: NDArray[np.float32], start: int, end: int, gap: int
) -> None:
    """Sorts the entries that are `gap` apart. The amounts, if there are any, move with their codes."""
    for entry in range(start + gap, end):
        code, place = codes[entry], entry
        amount = amounts[entry] if len(amounts) else np.float32(0)
        while place >= start + gap and codes[place - gap] > code:
            codes[place] = codes[place - gap]
            if len(amounts):
                amounts[place] = amounts[place - gap]
            place -= gap
        codes[place] = code
        if len(amounts):
            amounts[place] = amount
