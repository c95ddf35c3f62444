"""A number for each item of a list of lists, without a step of Python for each.

msgspec writes the lists as MessagePack, several times as fast as any library makes a column of them. Equal
items are then equal bytes, which a kernel turns into keys. Python sees only the first item of each kind.
"""

from itertools import chain
from operator import getitem
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import chunks
from basket.data.csr import starts
from basket.ingest.numbering import MIXER, Keys, Numbering, Numbers, Rows
from basket.jit.decorators import kernel
from basket.jit.machine import int64s
from basket.jit.memory import allocate
from basket.jit.threads import parallel_map, threads_for

_CHUNK, _GLANCE = 1 << 15, 100
_WORTH_A_THREAD = 200_000
_PLAIN = {int, str, float, bool, type(None)}
_PADDING = bytes(8)
"""Follows the lists, as the kernel reads eight bytes at a time."""

# The first bytes of MessagePack's text with a length of one byte and of two, and of its three kinds of list.
_STR8, _STR16, _SHORT_ARRAY, _ARRAY16, _ARRAY32 = 0xD9, 0xDA, 0x90, 0xDC, 0xDD


def _widths() -> NDArray[np.uint8]:
    """First byte -> the bytes in a plain value, where that alone tells; else 0."""
    widths = np.zeros(256, np.uint8)
    widths[:0x80] = widths[0xE0:] = widths[[0xC0, 0xC2, 0xC3]] = 1  # small numbers, None, False and True
    widths[0xA0:0xC0] = np.arange(1, 33)  # short text
    widths[0xCA:0xD4] = 5, 9, 2, 3, 5, 9, 2, 3, 5, 9  # floats, unsigned and signed numbers
    return widths


_WIDTHS = _widths()


class NumberedLists(NamedTuple):
    sizes: NDArray[np.int64]
    numbers: Numbers
    """For each item of each list, its place in `items`."""
    items: list[Any]
    """In the order of first appearance."""


def number_lists(lists: list[Any]) -> NumberedLists | None:
    """None unless they are lists, tuples or sets of plain text and numbers.

    An object that is written just as an earlier plain item is, such as an enum's member after its own value,
    counts as that item.
    """
    sizes = np.empty(len(lists), np.int64)

    def find_keys(rows: slice) -> Keys:
        """While one thread encodes, and holds the GIL, another is in the kernel."""
        keys = allocate(2 * _CHUNK, np.uint64)
        packed = np.frombuffer(msgspec.msgpack.encode((lists[rows], _PADDING)), np.uint8)
        if (found := _find_keys(packed, _WIDTHS, sizes[rows], keys)) < 0:  # perhaps for want of room
            found = _find_keys(packed, _WIDTHS, sizes[rows], keys := np.empty(len(packed), np.uint64))
        if found < 0:
            raise TypeError
        return keys[:found]

    try:
        some = lists[:: len(lists) // _GLANCE + 1]
        usual = (sum(map(len, some)) + 1) / max(len(some), 1)
        threads = threads_for(int(usual * len(lists)), _WORTH_A_THREAD)
        parts = parallel_map(find_keys, chunks(len(lists), int(_CHUNK / usual) + 1), threads=threads)
        numbers, firsts = _numbered(parts)
        offsets = starts(sizes)
        rows = offsets.searchsorted(firsts, "right") - 1
        items = list(map(getitem, map(lists.__getitem__, rows.tolist()), (firsts - offsets[rows]).tolist()))
    except (TypeError, ValueError, OverflowError, RecursionError, msgspec.EncodeError):
        return None
    is_plain = _PLAIN.issuperset(map(type, items))  # members of two enums may be written alike
    return NumberedLists(sizes, numbers, items) if is_plain else None


def one_by_one(lists: list[Any]) -> NumberedLists:
    """For items of any kind: each gets a number of its own."""
    items = list(chain.from_iterable(lists))
    return NumberedLists(np.fromiter(map(len, lists), np.int64), np.arange(len(items), dtype=np.int32), items)


def _numbered(parts: list[Keys]) -> tuple[Numbers, Rows]:
    numbering, offsets = Numbering(), np.cumsum([0, *map(len, parts)])
    numbers = allocate(offsets[-1], np.int32)
    firsts = [numbering.number(keys, numbers[at:]) + at for keys, at in zip(parts, offsets, strict=False)]
    return numbers, np.concatenate(firsts)


@kernel
def _find_keys(
    packed: NDArray[np.uint8], widths: NDArray[np.uint8], sizes: NDArray[np.int64], keys: Keys
) -> int:
    """Writes each list's size and each item's key. Returns the number of items.

    That is -1 if one is not plain, or if there is no room. A value of up to eight bytes is its own key,
    and a longer one has a hash.
    """
    start, entry = packed.ctypes.data, 0
    at = 2 + 2 * (packed[1] == _ARRAY16) + 4 * (packed[1] == _ARRAY32)
    for row in range(len(sizes)):
        size = np.int64(packed[at]) - _SHORT_ARRAY
        if not 0 <= size < 16:
            if packed[at] != _ARRAY16 and packed[at] != _ARRAY32:
                return -1
            size = np.int64(0)
            for _ in range(2 if packed[at] == _ARRAY16 else 4):
                at += 1
                size = 256 * size + packed[at]
        if entry + size > len(keys):
            return -1
        sizes[row] = size
        at += 1
        for _ in range(size):
            first = packed[np.uint64(at)]
            width = np.int64(widths[first])
            if not width:
                if first == _STR8:
                    width = 2 + packed[at + 1]
                elif first == _STR16:
                    width = 3 + 256 * packed[at + 1] + packed[at + 2]
                else:
                    return -1
            key, end = np.uint64(0), at + width
            if end > len(packed) - 8:  # `msgspec.Raw` is written as it stands
                return -1
            while end - at > 8:
                key = (key ^ np.uint64(int64s(start + at)[0])) * np.uint64(MIXER)
                key = (key ^ key >> np.uint64(32)) * np.uint64(MIXER)
                key ^= key >> np.uint64(32)
                at += 8
            rest = np.uint64(int64s(start + at)[0]) & ~np.uint64(0) >> np.uint64(64 - 8 * (end - at))
            keys[np.uint64(entry)] = key ^ rest
            at, entry = end, entry + 1
    return entry
