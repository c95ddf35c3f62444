"""Order lines to sparse rows: each item once a basket, best sellers first.

The lines are cut into pieces of whole baskets that fit the processor's cache. Within a piece, basket,
item and line are packed into one integer, so that a plain sort orders all three.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.baskets.indexes import count_codes, row_numbers, spans
from basket.native.threads import parallel_map

_PIECE = 1 << 17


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
    """From each line's basket and item number. Of two items that sell alike, the lower number leads.

    The items are first ranked by their lines. Repeats within baskets then move few of them, and not far.
    """
    lines = count_codes(item, items)
    draft = np.argsort(-lines, kind="stable")
    offsets, codes, amounts, repeats = _rows(basket, item, money, _inverse(draft), baskets)
    counts = lines - repeats[_inverse(draft)]
    ranking = np.argsort(-counts, kind="stable")
    if (ranking != draft).any():
        recode(offsets, codes, amounts, _inverse(ranking)[draft])
    return Packed(offsets, codes, amounts, ranking, counts[ranking])


def recode(
    offsets: NDArray[np.int64], codes: NDArray[np.int32], amounts: NDArray[Any] | None, new: NDArray[np.int32]
) -> None:
    """Gives each entry the code `new[code]`, in place, and sorts the rows that this puts out of order."""

    def work(rows: slice) -> None:
        bounds = offsets[rows.start : rows.stop + 1]
        first, some = bounds[0], codes[bounds[0] : bounds[-1]]
        some[:] = new.take(some)
        falls = np.zeros(len(some) + 1, bool)
        np.less(some[1:], some[:-1], out=falls[1:-1])
        falls[bounds - first] = False
        row = np.searchsorted(bounds, np.flatnonzero(falls) + first, "right")
        if len(row := row[_is_new(row)]):
            starts, ends = bounds[row - 1], bounds[row]
            entries = spans(starts, ends)
            keys = row_numbers(ends - starts) << 32 | codes[entries]
            order = entries[np.argsort(keys)]
            codes[entries] = codes[order]
            if amounts is not None:
                amounts[entries] = amounts[order]

    cuts = dict.fromkeys(np.searchsorted(offsets, np.arange(0, len(codes), _PIECE)).tolist())
    parallel_map(work, [slice(*ends) for ends in pairwise([*cuts, len(offsets) - 1])])


def _rows(
    basket: NDArray[Any],
    item: NDArray[Any],
    money: NDArray[Any] | None,
    code_of: NDArray[np.int32],
    baskets: int,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32] | None, NDArray[np.int64]]:
    """The offsets, codes and amounts, and for each code its lines that repeat it within a basket."""
    bits, mask = len(code_of).bit_length(), (1 << len(code_of).bit_length()) - 1
    offsets, codes = np.zeros(baskets + 1, np.int64), np.empty(len(item), np.int32)
    amounts = None if money is None else np.empty(len(item), np.float32)
    order, pieces = _by_basket(basket)

    def fill(piece: slice) -> NDArray[Any]:
        """Writes the piece's entries from its first line's place on. Returns the repeated codes."""
        lines = piece if order is None else order[piece] & 0xFFFFFFFF
        own = basket[lines]
        first, size = int(own[0]), int(own[-1]) - int(own[0]) + 1
        narrow = money is None and size << bits < 1 << 32  # such keys sort twice as fast
        keys = np.subtract(own, first, dtype=np.uint32 if narrow else np.int64, casting="unsafe")
        keys <<= bits
        keys |= code_of.take(item[lines]).view(np.uint32)
        worth = None if money is None else money[lines].take(_sort_with_places(keys))
        if worth is None:
            keys.sort()
        new = _is_new(keys)
        repeats = np.flatnonzero(~new)
        entries = slice(piece.start, piece.stop - len(repeats))
        np.bitwise_and(keys[new], mask, out=codes[entries], casting="unsafe")
        if worth is not None and amounts is not None:
            sums = worth[new]
            np.add.at(sums, repeats - np.arange(1, len(repeats) + 1), worth[repeats])
            amounts[entries] = sums
        sizes = offsets[first + 1 : first + size + 1]
        sizes += np.bincount(own - first)
        np.subtract.at(sizes, keys[repeats] >> bits, 1)
        return (keys[repeats] & mask).astype(np.int32)

    repeats, end = parallel_map(fill, pieces), 0
    for piece, repeated in zip(pieces, repeats, strict=True):  # closes the gaps that the repeats left
        start, end = end, end + piece.stop - piece.start - len(repeated)
        for column in (codes, amounts):
            if column is not None and start < piece.start:
                column[start:end] = column[piece.start : piece.start + end - start]
    for column in (codes, amounts):
        if column is not None:
            column.resize(end, refcheck=False)
    np.cumsum(offsets, out=offsets)
    return offsets, codes, amounts, count_codes(np.concatenate([codes[:0], *repeats]), len(code_of))


def _by_basket(basket: NDArray[Any]) -> tuple[NDArray[np.int64] | None, list[slice]]:
    """Pieces of whole baskets. Unless the lines are in order, the pieces are of `basket << 32 | line`, sorted."""
    order = None
    if (basket[1:] < basket[:-1]).any():
        order = np.arange(len(basket))
        for start in range(0, len(basket), _PIECE):
            order[start : start + _PIECE] |= basket[start : start + _PIECE].astype(np.int64) << 32
        order.sort()
        cuts = np.searchsorted(order, order[::_PIECE] >> 32 << 32)
    else:
        cuts = np.searchsorted(basket, basket[::_PIECE])
    return order, [slice(*ends) for ends in pairwise([*dict.fromkeys(cuts.tolist()), len(basket)])]


def _sort_with_places(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """Sorts the keys in place, and returns where each was. Faster than `argsort`."""
    bits = len(keys).bit_length()
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    places = keys & (1 << bits) - 1
    keys >>= bits
    return places


def _is_new(keys: NDArray[Any]) -> NDArray[np.bool_]:
    new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=new[1:])
    return new


def _inverse(ranking: NDArray[np.int64]) -> NDArray[np.int32]:
    places = np.empty(len(ranking), np.int32)
    places[ranking] = np.arange(len(ranking))
    return places
