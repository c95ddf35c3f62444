"""Small numbers for distinct values, given out while the lines stream past."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.int32]
Rows = NDArray[np.intp]

_MIXER = pl.lit(0x9E3779B97F4A7C15, pl.UInt64)  # odd, so that multiplying by it loses nothing
_STRETCH = 1 << 20


class Numbering:
    """A hash table with linear probing, worked on whole arrays. Numbers follow first appearance.

    Values are known by a 64-bit hash: among ten million, two are confused once in 400,000 runs.
    """

    def __init__(self) -> None:
        self.size = 0
        self._hashes = np.zeros(1, np.uint64)
        self._slots = np.full(4, -1, np.int32)

    def number(self, hashes: NDArray[np.uint64]) -> tuple[Numbers, Rows]:
        """The number of each hash, and the positions at which a new one first appears."""
        if self.size == 1 and (hashes == self._hashes[0]).all():
            return np.zeros(len(hashes), np.int32), np.zeros(0, np.intp)
        numbers = self.find(hashes)
        missing = np.flatnonzero(numbers < 0)
        if not len(missing):
            return numbers, missing
        new = missing[pl.Series(hashes[missing]).is_first_distinct().to_numpy()]
        self._add(hashes[new])
        numbers[missing] = self.find(hashes[missing])
        return numbers, new

    def find(self, hashes: NDArray[np.uint64]) -> Numbers:
        """The number of each hash, or -1."""
        slots = self._home(hashes)
        numbers = self._slots.take(slots)
        probing = np.flatnonzero((self._hashes.take(numbers) != hashes) & (numbers >= 0))
        slots = slots[probing]
        while len(probing):
            slots = (slots + 1) & (len(self._slots) - 1)
            numbers[probing] = found = self._slots.take(slots)
            wrong = (self._hashes.take(found) != hashes.take(probing)) & (found >= 0)
            probing, slots = probing[wrong], slots[wrong]
        return numbers

    def _add(self, hashes: NDArray[np.uint64]) -> None:
        start, self.size = self.size, self.size + len(hashes)
        if self.size > len(self._hashes):
            room = 1 << self.size.bit_length()
            self._hashes = np.concatenate((self._hashes[:start], np.zeros(room - start, np.uint64)))
            # A small table is kept nearly empty, for speed; a large one up to half full, for memory.
            self._slots = np.full(max(2 * room, min(8 * room, _STRETCH)), -1, np.int32)
            self._hashes[start : self.size], start = hashes, 0
        else:
            self._hashes[start : self.size] = hashes
        for first in range(start, self.size, _STRETCH):
            self._place(np.arange(first, min(first + _STRETCH, self.size), dtype=np.int32))

    def _place(self, numbers: Numbers) -> None:
        slots = self._home(self._hashes.take(numbers))
        while len(numbers):
            free = self._slots.take(slots) < 0
            self._slots[slots[free]] = numbers[free]
            waiting = self._slots.take(slots) != numbers
            numbers, slots = numbers[waiting], (slots[waiting] + 1) & (len(self._slots) - 1)

    def _home(self, hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
        return hashes.view(np.int64) & (len(self._slots) - 1)


def row_hash(columns: Sequence[str | pl.Expr]) -> pl.Expr:
    """Twice as fast as hashing a struct, which polars first copies into rows."""
    hashes = [(pl.col(column) if isinstance(column, str) else column).hash() for column in columns]
    return reduce(lambda combined, following: combined * _MIXER + following, hashes)


def number_rows(frame: pl.DataFrame) -> tuple[Numbers, Rows]:
    """A number for each distinct row, and the first row of each. Mostly, equal rows stand together."""
    hashes = frame.select(row_hash(frame.columns)).to_series().to_numpy()
    opens = changes(hashes)
    if not (all_open := opens.all()):
        hashes = hashes[opens]
    if not len(twice := _repeated(hashes)):
        return np.cumsum(opens, dtype=np.int32) - 1, np.flatnonzero(opens)
    again = np.flatnonzero(pl.Series(hashes).is_in(pl.Series(twice).implode()).to_numpy())
    which, firsts = Numbering().number(hashes[again])
    is_first = np.ones(len(hashes), bool)
    is_first[again], is_first[again[firsts]] = False, True
    numbers = np.cumsum(is_first, dtype=np.int32) - 1
    numbers[again] = numbers[again[firsts]][which]
    if not all_open:
        numbers = numbers[np.cumsum(opens, dtype=np.int32) - 1]
    return numbers, np.flatnonzero(opens)[is_first]


def _repeated(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    ordered = np.sort(hashes)
    return ordered[~changes(ordered)]


def count_distinct(hashes: NDArray[np.uint64]) -> int:
    return int(np.count_nonzero(changes(np.sort(hashes))))


def changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Whether a value differs from the one before, as the first does."""
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def run_starts(values: NDArray[np.integer]) -> Rows:
    return np.flatnonzero(changes(values))
