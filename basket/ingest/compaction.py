"""Some columns of a stream of lines, reduced to the rows that say something new and a number a line."""

from collections.abc import Callable

import numpy as np
import polars as pl

from basket.data.chunking import chunks
from basket.ingest.lines import stack
from basket.ingest.numbering import Numbering, Numbers, Rows, Runs, as_keys
from basket.jit.memory import allocate

MakeRows = Callable[[pl.DataFrame, Rows], pl.DataFrame]

_CHUNK = 1 << 18


class Compactor:
    """Takes the batches of one table after another."""

    def __init__(self) -> None:
        self._rows: list[pl.DataFrame] = []
        self._size = self._lines = 0
        self._numbers = np.zeros(0, np.int32)
        self._numbering: Numbering | Runs = Numbering()
        self._first = 0
        self._start = (0, 0, 0)

    def start_table(self, numbering: Numbering | Runs | None) -> None:
        """Without a new numbering, the table shares the rows of the one before."""
        if numbering is not None:
            self._numbering, self._first = numbering, self._size
        self._start = (len(self._rows), self._size, self._lines)

    def forget_table(self) -> None:
        frames, self._size, self._lines = self._start
        del self._rows[frames:]
        self._numbers = self._numbers[: self._lines]
        self.start_table(Numbering())

    @property
    def rows_of_table(self) -> list[pl.DataFrame]:
        return self._rows[self._start[0] :]

    def add(self, batch: pl.DataFrame, key: str | None, make_rows: MakeRows) -> None:
        """Lines with one value in the column `key` share a row, which is made from the first of them.
        With no key, all lines of the table do."""
        start, self._lines = self._lines, self._lines + batch.height
        keys = pl.Series(np.zeros(min(batch.height, 1), np.uint64)) if key is None else batch[key]
        numbers = allocate(len(keys), np.int32)
        new = np.concatenate(
            [
                self._numbering.number(as_keys(keys[chunk]), numbers[chunk]) + chunk.start
                for chunk in chunks(len(keys), _CHUNK)
            ]
        )
        if len(new) or not self._rows:
            self._rows.append(make_rows(batch, new))
        self._size += len(new)
        if self._size <= 1:  # while all lines have the first row, they take no memory
            return
        if start or self._first:
            self._make_room(start)
            np.add(numbers, self._first, out=self._numbers[start : self._lines])
        else:
            self._numbers = numbers

    def adopt(self, rows: pl.DataFrame, numbers: Numbers) -> None:
        """In place of any batches: the rows, and each line's row."""
        self._rows, self._size, self._numbers, self._lines = [rows], rows.height, numbers, len(numbers)

    def finish(self) -> tuple[pl.DataFrame, Numbers]:
        """The rows, and each line's row."""
        columns = stack(self._rows).get_columns()
        self._rows, self._numbering = [], Numbering()
        for n in range(len(columns)):  # one at a time, as each is copied
            columns[n] = columns[n].rechunk()
        numbers = (
            self._numbers[: self._lines] if self._size > 1 else np.broadcast_to(np.int32(0), self._lines)
        )
        return pl.DataFrame(columns), numbers

    def _make_room(self, filled: int) -> None:
        """Room that is never written to takes no memory."""
        if self._lines > len(self._numbers):
            former = self._numbers[:filled]
            self._numbers = np.zeros(max(2 * self._lines, min(200 * self._lines, 1 << 24)), np.int32)
            self._numbers[: len(former)] = former
