"""The columns of a rule table, and the steps with which a kernel writes a row into them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from basket.jit.decorators import inline
from basket.jit.machine import OVERRUN, copy, float64s, int64s, lowest_bit, store_low_bytes
from basket.jit.memory import address, allocate
from basket.measures import scores
from basket.measures.rules import support
from basket.mining.columns import ListColumn, RawListColumn

for _formula in (support, scores.confidence, scores.lift):
    inline(_formula)

_NUMBERS = {"count": np.int64, "support": np.float64, "confidence": np.float64, "lift": np.float64}
_SIDE_COUNTS = {"antecedent_count": np.int64, "consequent_count": np.int64}


class Place(NamedTuple):
    """A row, and a cell in each of the two list columns."""

    row: int
    left: int
    right: int


class Columns(NamedTuple):
    """Addresses; 0 where a column is not to be written."""

    antecedents: RawListColumn
    consequents: RawListColumn
    counts: int = 0
    supports: int = 0
    confidences: int = 0
    lifts: int = 0
    lefts: int = 0
    rights: int = 0


NOWHERE = Columns(RawListColumn(0, 0, 0, 0), RawListColumn(0, 0, 0, 0))


class RuleColumns:
    """Room for the rules up to `end`; with `sides`, also for the count of each side."""

    def __init__(self, ids: pl.Series, end: Place, sides: bool) -> None:
        self._left, self._right = ListColumn(ids, end.row, end.left), ListColumn(ids, end.row, end.right)
        kinds = _NUMBERS | _SIDE_COUNTS if sides else _NUMBERS
        self._numbers = {name: allocate(end.row, kind) for name, kind in kinds.items()}
        self.columns = Columns(self._left.lists, self._right.lists, *map(address, self._numbers.values()))

    def finish(self) -> pl.DataFrame:
        numbers = (pl.Series(name, values) for name, values in self._numbers.items())
        return pl.DataFrame([self._left.finish("antecedent"), self._right.finish("consequent"), *numbers])


@inline
def write_sides(columns: Columns, place: Place, end: Place, labels: int, size: int, mask: int) -> None:
    """Of the `size` items at `labels`, those in `mask` go right, and the runs between them left.

    Another thread may be writing from `end` on.
    """
    lefts, rights, width = columns.antecedents, columns.consequents, columns.antecedents.width
    roomy = width * (end.left - place.left - size) >= OVERRUN
    left, right, start = place.left, place.right, 0
    while mask:
        position = lowest_bit(mask)
        copy(lefts.values + width * left, labels + width * start, width * (position - start), roomy)
        store_low_bytes(rights.values + width * right, int64s(labels + width * position)[0], width)
        left, right, start, mask = left + position - start, right + 1, position + 1, mask & mask - 1
    copy(lefts.values + width * left, labels + width * start, width * (size - start), roomy)
    int64s(lefts.offsets)[place.row + 1], int64s(rights.offsets)[place.row + 1] = left + size - start, right


@inline
def write_numbers(columns: Columns, row: int, both: int, left: int, right: int, total: int) -> None:
    counts = float(both), float(left), float(right), float(total)
    int64s(columns.counts)[row] = both
    float64s(columns.supports)[row] = support(*counts)
    float64s(columns.confidences)[row] = scores.confidence(*counts)
    float64s(columns.lifts)[row] = scores.lift(*counts)
    if columns.lefts:
        int64s(columns.lefts)[row], int64s(columns.rights)[row] = left, right
