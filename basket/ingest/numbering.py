"""Small numbers for distinct values, given out while the lines stream past."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.int32]
Rows = NDArray[np.intp]

_MIXER = pl.lit(0x9E3779B97F4A7C15, pl.UInt64)  # odd, so that multiplying by it loses nothing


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
        if self.size > len(self._hashes):  # the table stays at most a quarter full
            room = 2 << self.size.bit_length()
            hashes, start = np.concatenate((self._hashes[:start], hashes)), 0
            self._hashes, self._slots = np.zeros(room, np.uint64), np.full(4 * room, -1, np.int32)
        self._hashes[start : self.size] = hashes
        numbers, slots = np.arange(start, self.size, dtype=np.int32), self._home(hashes)
        while len(numbers):
            free = self._slots.take(slots) < 0
            self._slots[slots[free]] = numbers[free]
            waiting = self._slots.take(slots) != numbers
            numbers, slots = numbers[waiting], (slots[waiting] + 1) & (len(self._slots) - 1)

    def _home(self, hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
        return hashes.view(np.int64) & (len(self._slots) - 1)


def row_hash(columns: list[str]) -> pl.Expr:
    """Twice as fast as hashing a struct, which polars first copies into rows."""
    combined = pl.col(columns[0]).hash()
    for column in columns[1:]:
        combined = combined * _MIXER + pl.col(column).hash()
    return combined


def number_rows(frame: pl.DataFrame) -> tuple[Numbers, Rows]:
    """A number for each distinct row, and the first row of each. Mostly, equal rows stand together."""
    hashes = frame.select(row_hash(frame.columns)).to_series().to_numpy()
    starts = run_starts(hashes)
    runs = hashes if len(starts) == len(hashes) else hashes[starts]
    ordered = np.sort(runs)
    numbers, new = np.arange(len(starts), dtype=np.int32), starts
    if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
        again = np.flatnonzero(pl.Series(runs).is_in(pl.Series(twice).implode()).to_numpy())
        which, firsts = Numbering().number(runs[again])
        numbers[again] = again[firsts][which]  # each run now points at the first run of its value
        is_first = numbers == np.arange(len(starts))
        numbers, new = (np.cumsum(is_first, dtype=np.int32) - 1)[numbers], starts[is_first]
    return numbers if len(starts) == len(hashes) else numbers.repeat(np.diff(starts, append=len(hashes))), new


def count_distinct(hashes: NDArray[np.uint64]) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(hashes))


def run_starts(values: NDArray[np.integer]) -> Rows:
    """The positions at which the value changes, the first included."""
    return np.flatnonzero(np.concatenate((np.ones(min(len(values), 1), bool), values[1:] != values[:-1])))
