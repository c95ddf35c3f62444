"""Order lines to sparse rows: each item once a basket, best sellers first.

The lines are cut into pieces of whole baskets that fit the processor's cache. Within a piece, basket,
item and line are packed into one integer, so that a plain sort orders all three.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.native.threads import in_parallel, thread_count

_PIECE = 1 << 16


class Packed(NamedTuple):
    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    amounts: NDArray[np.float32] | None
    ranking: NDArray[np.int64]
    """Code -> the item's number as it was given."""
    counts: NDArray[np.int64]
    """Code -> number of baskets."""


def pack(
    basket: NDArray[Any], item: NDArray[Any], baskets: int, items: int, money: NDArray[Any] | None = None
) -> Packed:
    """From each line's basket and item number. Of two items that sell alike, the lower number leads."""
    if (basket[1:] < basket[:-1]).any():
        lines = np.sort(basket.astype(np.int64) << 32 | np.arange(len(basket))) & 0xFFFFFFFF
        basket, item, money = basket[lines], item[lines], None if money is None else money[lines]
    cuts = np.unique(np.searchsorted(basket, basket[::_PIECE])).tolist()
    pieces = [slice(*ends) for ends in pairwise([*cuts, len(basket)])]
    shares = max(1, min(thread_count(), len(pieces)))
    item_bits = items.bit_length()
    lengths = np.zeros(len(pieces), np.int64)

    def pairs(piece: slice, code: NDArray[Any]) -> NDArray[np.int64]:
        keys = np.subtract(basket[piece], basket[piece.start], dtype=np.int64)
        keys <<= item_bits
        keys |= code
        return keys

    def count(share: int) -> NDArray[np.int64]:
        counts = np.zeros(items, np.int64)
        for number in range(share, len(pieces), shares):
            keys = _sorted(pairs(pieces[number], item[pieces[number]]))
            keys = keys[_is_new(keys)]
            lengths[number] = len(keys)
            counts += np.bincount(keys & (1 << item_bits) - 1, minlength=items)
        return counts

    counts = np.sum(in_parallel(count, shares), axis=0)
    ranking = np.argsort(-counts, kind="stable")
    code_of = np.argsort(ranking)
    starts = np.concatenate(([0], np.cumsum(lengths)))
    offsets, codes = np.zeros(baskets + 1, np.int64), np.empty(starts[-1], np.int32)
    amounts = None if money is None else np.empty(starts[-1], np.float32)

    def fill(share: int) -> None:
        for number in range(share, len(pieces), shares):
            piece, entries = pieces[number], slice(starts[number], starts[number + 1])
            keys = pairs(piece, code_of.take(item[piece]))
            if money is None or amounts is None:
                keys = _sorted(keys)
                keys = keys[_is_new(keys)]
            else:
                keys, amounts[entries] = _sum_by_key(keys, money[piece])
            codes[entries] = keys & (1 << item_bits) - 1
            first, last = int(basket[piece.start]), int(basket[piece.stop - 1])
            ends = np.searchsorted(keys, np.arange(1, last - first + 2) << item_bits)
            offsets[first + 1 : last + 2] = entries.start + ends

    in_parallel(fill, shares)
    np.maximum.accumulate(offsets, out=offsets)  # empty baskets between the pieces
    return Packed(offsets, codes, amounts, ranking, counts[ranking])


def _sorted(keys: NDArray[np.int64]) -> NDArray[Any]:
    """Narrow keys sort twice as fast."""
    narrow = keys.astype(np.int32) if keys.max() < 1 << 31 else keys
    narrow.sort()
    return narrow


def _is_new(keys: NDArray[Any]) -> NDArray[np.bool_]:
    return np.concatenate(([True], keys[1:] != keys[:-1]))


def _sum_by_key(keys: NDArray[np.int64], money: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """The distinct keys in order, and the money of each."""
    line_bits = len(keys).bit_length()
    keys <<= line_bits
    keys |= np.arange(len(keys))
    keys.sort()
    money = money.take(keys & (1 << line_bits) - 1)
    keys >>= line_bits
    new = _is_new(keys)
    sums, repeats = money[new], np.flatnonzero(~new)
    np.add.at(sums, repeats - np.arange(1, len(repeats) + 1), money[repeats])
    return keys[new], sums
