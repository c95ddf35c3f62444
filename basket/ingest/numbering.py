"""Small numbers for distinct values, given out while the lines stream past."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.jit.decorators import kernel
from basket.jit.memory import allocate

Keys = NDArray[np.uint64]
Numbers = NDArray[np.int32]
Rows = NDArray[np.intp]

MIXER = 0x9E3779B97F4A7C15
"""2^64 over the golden ratio. It is odd, so that multiplying by it loses nothing."""
_NO_NUMBER = -0x5851F42D4C957F2D
"""The key of a null among whole numbers."""
_CHUNK = 1 << 20
_FIRST_ROOM = 1 << 15


class Numbering:
    """A hash table with linear probing. Numbers follow first appearance.

    Values are known by a 64-bit key. Where that is a hash, two among ten million are confused once in
    400,000 runs.
    """

    def __init__(self) -> None:
        self.size = 0
        self._keys = np.zeros(0, np.uint64)
        self._slots = np.full(2, -1, np.int32)

    def number(self, keys: Keys, out: Numbers) -> Rows:
        """Writes the number of each key. Returns the positions at which a new one first appears."""
        former, done, new = self.size, 0, np.empty(len(keys), np.intp)
        while done < len(keys):
            if self.size == len(self._keys):  # a table that is no larger than it must be stays in the cache
                enough = 1 << (self.size + len(keys) - done).bit_length()
                self._grow(min(enough, max(8 * self.size, _FIRST_ROOM)))
            done, self.size = self._number(keys, done, out, new[self.size - former :])
        return new[: self.size - former]

    def find(self, keys: Keys) -> Numbers:
        """The number of each key, or -1."""
        numbers = np.empty(len(keys), np.int32)
        self._number(keys, 0, numbers, np.empty(0, np.intp))
        return numbers

    def _number(self, keys: Keys, start: int, out: Numbers, new: Rows) -> tuple[int, int]:
        shift = 65 - len(self._slots).bit_length()
        return _number(self._slots, shift, self._keys, self.size, keys, start, out, new)

    def _grow(self, room: int) -> None:
        """The table stays at most half full."""
        known, self.size = self._keys[: self.size], 0
        self._keys, self._slots = allocate(room, np.uint64), allocate(2 * room, np.int32)
        self._slots.fill(-1)
        for start in range(0, len(known), _CHUNK):
            some = known[start : start + _CHUNK]
            self.number(some, np.empty(len(some), np.int32))


class Runs:
    """A `Numbering` with a number for each run of equal values, which needs no table."""

    def __init__(self) -> None:
        self.size = 0
        self._last = np.zeros(1, np.uint64)

    def number(self, keys: Keys, out: Numbers) -> Rows:
        new = np.empty(len(keys), np.intp)
        former, self.size = self.size, _number_runs(self._last, self.size, keys, out, new)
        return new[: self.size - former]


def numbered(keys: Keys) -> tuple[Numbering, Numbers, Rows]:
    """A numbering of these keys, the number of each, and the first position of each number."""
    numbering, numbers = Numbering(), np.empty(len(keys), np.int32)
    return numbering, numbers, numbering.number(keys, numbers)


@kernel
def _number(
    slots: Numbers, shift: int, known: Keys, size: int, keys: Keys, start: int, out: Numbers, new: Rows
) -> tuple[int, int]:
    """Goes on until `known` is full, and returns that position and the new size. With no room in `new`,
    nothing is added. The top bits of a product with `MIXER` spread consecutive numbers evenly."""
    mask, former = np.uint64(len(slots) - 1), size
    for position in range(start, len(keys)):
        key = keys[np.uint64(position)]
        slot = key * np.uint64(MIXER) >> np.uint64(shift)
        number = slots[slot]
        while number >= 0 and known[np.uint32(number)] != key:
            slot = (slot + np.uint64(1)) & mask
            number = slots[slot]
        if number < 0 and len(new):
            if size == len(known):
                return position, size
            slots[slot], known[size], new[size - former] = size, key, position
            number = np.int32(size)
            size += 1
        out[np.uint64(position)] = number
    return len(keys), size


@kernel
def _number_runs(last: Keys, size: int, keys: Keys, out: Numbers, new: Rows) -> int:
    former, before = size, last[0]
    if len(keys) and not size:  # the first key starts a run
        before = ~keys[0]
    for position in range(len(keys)):
        new[np.uint64(size - former)] = position  # stands only if a run starts here, which spares a branch
        key = keys[position]
        size += key != before
        out[position], before = size - 1, key
    last[0] = before
    return size


def row_hash(columns: Sequence[str | pl.Expr]) -> pl.Expr:
    """Twice as fast as hashing a struct, which polars first copies into rows."""
    hashes = [(pl.col(column) if isinstance(column, str) else column).hash() for column in columns]
    return reduce(lambda combined, following: combined * pl.lit(MIXER, pl.UInt64) + following, hashes)


def is_own_key(dtypes: Sequence[pl.DataType]) -> bool:
    """Whether rows of these types are one small whole number each, which needs no hash."""
    return len(dtypes) == 1 and (
        (dtypes[0].is_integer() and dtypes[0] not in (pl.Int128, pl.UInt128))
        or isinstance(dtypes[0], pl.Enum | pl.Categorical | pl.Boolean)
    )


def as_keys(column: pl.Series) -> Keys:
    """Of a column of hashes, or one that `is_own_key`."""
    numbers = column if column.dtype.is_integer() else column.to_physical()
    if numbers.has_nulls():
        numbers = numbers.cast(pl.Int64, wrap_numerical=True).fill_null(_NO_NUMBER)
    keys = numbers.to_numpy()
    return (keys if keys.itemsize == 8 else keys.astype(np.int64)).view(np.uint64)


def number_rows(frame: pl.DataFrame) -> tuple[Numbers, Rows]:
    """A number for each distinct row, and the first row of each."""
    keys = as_keys((frame if is_own_key(frame.dtypes) else frame.select(row_hash(frame.columns))).to_series())
    # Mostly all rows differ, which is quicker to see than to number them.
    if (keys[1:] > keys[:-1]).all() or (changes(keys).all() and count_distinct(keys) == len(keys)):
        return np.arange(len(keys), dtype=np.int32), np.arange(len(keys))
    return numbered(keys)[1:]


def count_distinct(keys: Keys) -> int:
    return int(np.count_nonzero(changes(np.sort(keys))))


def changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Whether a value differs from the one before, as the first does."""
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def run_starts(values: NDArray[np.integer]) -> Rows:
    return np.flatnonzero(changes(values))
