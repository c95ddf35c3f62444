"""Small numbers for distinct values, given out while the lines stream past."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.jit.decorators import kernel

Numbers = NDArray[np.int32]
Rows = NDArray[np.intp]

_MIXER = pl.lit(0x9E3779B97F4A7C15, pl.UInt64)  # odd, so that multiplying by it loses nothing
_CHUNK = 1 << 20


class Numbering:
    """A hash table with linear probing. Numbers follow first appearance.

    Values are known by a 64-bit hash: among ten million, two are confused once in 400,000 runs.
    """

    def __init__(self) -> None:
        self.size = 0
        self._hashes = np.zeros(0, np.uint64)
        self._slots = np.full(1, -1, np.int32)

    def number(self, hashes: NDArray[np.uint64], out: Numbers) -> Rows:
        """Writes the number of each hash. Returns the positions at which a new one first appears."""
        if self.size + len(hashes) > len(self._hashes):
            self._grow(1 << (self.size + len(hashes)).bit_length())
        new = np.empty(len(hashes), np.intp)
        former, self.size = self.size, _number(self._slots, self._hashes, self.size, hashes, out, new)
        return new[: self.size - former]

    def find(self, hashes: NDArray[np.uint64]) -> Numbers:
        """The number of each hash, or -1."""
        numbers = np.empty(len(hashes), np.int32)
        _number(self._slots, self._hashes, self.size, hashes, numbers, np.empty(0, np.intp))
        return numbers

    def _grow(self, room: int) -> None:
        """The table stays at most half full."""
        known, self.size = self._hashes[: self.size], 0
        self._hashes, self._slots = np.empty(room, np.uint64), np.full(2 * room, -1, np.int32)
        for start in range(0, len(known), _CHUNK):
            some = known[start : start + _CHUNK]
            self.number(some, np.empty(len(some), np.int32))


class Runs:
    """A `Numbering` with a number for each run of equal values, which needs no table."""

    def __init__(self) -> None:
        self.size = 0
        self._last = np.zeros(1, np.uint64)

    def number(self, hashes: NDArray[np.uint64], out: Numbers) -> Rows:
        new = np.empty(len(hashes), np.intp)
        former, self.size = self.size, _number_runs(self._last, self.size, hashes, out, new)
        return new[: self.size - former]


def numbered(hashes: NDArray[np.uint64]) -> tuple[Numbering, Numbers, Rows]:
    """A numbering of these hashes, the number of each, and the first position of each number."""
    numbering, numbers = Numbering(), np.empty(len(hashes), np.int32)
    return numbering, numbers, numbering.number(hashes, numbers)


@kernel
def _number(
    slots: Numbers, known: NDArray[np.uint64], size: int, hashes: NDArray[np.uint64], out: Numbers, new: Rows
) -> int:
    """Returns the new size. With no room in `new`, nothing is added."""
    mask, former = np.uint64(len(slots) - 1), size
    for position in range(len(hashes)):
        value = hashes[position]
        slot = value & mask
        while slots[slot] >= 0 and known[np.uint32(slots[slot])] != value:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] < 0 and len(new):
            slots[slot], known[size], new[size - former] = size, value, position
            size += 1
        out[position] = slots[slot]
    return size


@kernel
def _number_runs(
    last: NDArray[np.uint64], size: int, hashes: NDArray[np.uint64], out: Numbers, new: Rows
) -> int:
    former, before = size, last[0]
    for position in range(len(hashes)):
        new[size - former] = position  # stands only if a run starts here, which spares a branch
        size += (hashes[position] != before) | (size == 0)
        out[position], before = size - 1, hashes[position]
    last[0] = before
    return size


def row_hash(columns: Sequence[str | pl.Expr]) -> pl.Expr:
    """Twice as fast as hashing a struct, which polars first copies into rows."""
    hashes = [(pl.col(column) if isinstance(column, str) else column).hash() for column in columns]
    return reduce(lambda combined, following: combined * _MIXER + following, hashes)


def number_rows(frame: pl.DataFrame) -> tuple[Numbers, Rows]:
    """A number for each distinct row, and the first row of each."""
    hashes = frame.select(row_hash(frame.columns)).to_series().to_numpy()
    if changes(hashes).all() and count_distinct(hashes) == len(hashes):  # usual, and quicker to see by a sort
        return np.arange(len(hashes), dtype=np.int32), np.arange(len(hashes))
    return numbered(hashes)[1:]


def count_distinct(hashes: NDArray[np.uint64]) -> int:
    return int(np.count_nonzero(changes(np.sort(hashes))))


def changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Whether a value differs from the one before, as the first does."""
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def run_starts(values: NDArray[np.integer]) -> Rows:
    return np.flatnonzero(changes(values))
