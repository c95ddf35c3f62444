"""What differs when rules are mined from a table of records, where a row has at most one item a column.

A row's size is no cause of anything there, so `null_model` does not apply. What can make chance look like
a rule is that two columns are filled in the same rows, and that an outcome has chosen the ranges.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.data.csr import row_numbers
from basket.data.packing import pack
from basket.mining.columns import looked_up
from basket.mining.constraints import Constraints
from basket.mining.covers import Covers
from basket.settings.mining import SIDES

Floats = NDArray[np.float64]


def column_numbers(baskets: AnyBaskets) -> NDArray[np.int64]:
    """Code -> the number of its column."""
    return (baskets.untyped_catalogue["column"].rank("dense") - 1).cast(pl.Int64).to_numpy()


def possible_rules(
    baskets: AnyBaskets, constraints: Constraints, min_count: int, left: int, right: int
) -> Floats:
    """By the sizes of the two sides, up to these: the allowed rules that the frequent items could form."""
    column = column_numbers(baskets)
    is_frequent = constraints.allowed(baskets.n_items) & (baskets.counts >= min_count)
    sides = (list(side) or slice(None) for side in (constraints.antecedent, constraints.consequent))
    values = (np.bincount(column[codes], is_frequent[codes], column.max(initial=0) + 1) for codes in sides)
    possible = np.zeros((left + 1, right + 1))
    possible[0, 0] = 1
    for to_left, to_right in zip(*values, strict=True):  # a column gives one value to one side, or none
        before = possible.copy()
        possible[1:] += to_left * before[:-1]
        possible[:, 1:] += to_right * before[:, :-1]
    return possible


def log_weights(rules: pl.DataFrame, baskets: AnyBaskets, constraints: Constraints, min_count: int) -> Floats:
    """The factor on each p-value. A side of 1, 2, 3, ... items gets a half, a quarter, an eighth, ... of the
    error rate. A range that the outcome chose stands for all that it could have chosen."""
    left, right = rules.select(pl.col(SIDES).list.len()).to_numpy().T.astype(np.int64)
    possible = possible_rules(baskets, constraints, min_count, left.max(), right.max())
    candidates = baskets.untyped_catalogue["candidates"].log()
    chosen = rules.select(pl.sum_horizontal(looked_up(side, candidates).list.sum() for side in SIDES))
    return np.log(possible[left, right]) + (left + right) * np.log(2) + chosen.to_series().to_numpy()


class KnownRows:
    """Counts within the rows in which a rule's columns are filled.

    A column with one value, such as a box to tick, is taken as filled throughout: its blank is an answer.
    """

    def __init__(self, covers: Covers) -> None:
        baskets = covers.baskets
        assert isinstance(baskets, Baskets)
        column, items = column_numbers(baskets), baskets.n_items
        has_gaps = (np.bincount(column, baskets.counts) < len(baskets)) & (
            np.bincount(column, baskets.counts > 0) > 1
        )
        self.has_gaps, self._total, self._covers = bool(has_gaps.any()), len(baskets), covers
        self._own, self._known = (
            pl.int_range(items, eager=True),
            pl.repeat(None, items, dtype=pl.Int64, eager=True),
        )
        if not self.has_gaps:
            return
        # Each column with gaps gets a further item, which the rows hold that have any of its values.
        rows, adds = row_numbers(baskets.sizes), has_gaps[column][baskets.codes]
        lines = np.append(rows, rows[adds]), np.append(baskets.codes, items + column[baskets.codes[adds]])
        packed = pack(*lines, len(baskets), items + len(has_gaps))
        code = np.argsort(packed.ranking)
        catalogue = pl.DataFrame({"count": packed.counts})
        self._covers = Covers(
            replace(baskets, offsets=packed.offsets, codes=packed.codes, catalogue=catalogue)
        )
        self._own = pl.Series(code[:items])
        self._known = pl.Series(code[items + column]).set(pl.Series(~has_gaps[column]), None)

    def margins(self, tests: pl.DataFrame) -> Floats:
        """Of the rows that hold `among`, and a value in each column of `left` and `right`: those that hold
        `left`, those that hold `right`, and all."""
        among, left, right = (looked_up(name, self._own) for name in ("among", "left", "right"))
        left_known, right_known = (
            looked_up(name, self._known).list.drop_nulls() for name in ("left", "right")
        )
        parts = (left, right_known), (left_known, right), (left_known, right_known)
        sets = pl.concat(tests.select(set=pl.concat_list(among, *part)) for part in parts).to_series()
        counts, some = np.full(len(sets), float(self._total)), sets.list.len() > 0
        counts[some.to_numpy()] = self._covers.count(sets.filter(some))
        return counts.reshape(3, -1)
