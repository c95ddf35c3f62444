"""Edges that best separate an outcome.

This is binary segmentation in which a step may also cut an interval out of the middle (Olshen et al., 2004),
scored by the log-likelihood ratio. Each step is tried on all rows, and on the rows with each value of another
column, so it finds an interval that matters only together with that value.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import comb, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.ingest.records.ranges import Codes, Floats, Numbers

_CELLS = 100
"""Edges are chosen among those of this many quantiles."""
_MOST_ROWS = 100_000
_MOST_CLASSES = 6
_MOST_COLUMNS = 40
_MOST_VALUES = 12
_LEAST_SHARE, _LEAST_ROWS = 0.01, 5
_MARGIN = 3.0
"""The log-likelihood by which a cut must beat chance. Without it, one range in twenty is split in vain."""


class Separation(NamedTuple):
    edges: Floats
    """Empty, if no cut does better than chance."""
    candidates: int
    """How many intervals a range could have been."""


class Separator:
    def __init__(self, outcome: Codes, columns: dict[str, Codes]) -> None:
        """`columns` are the others, with their numbers cut by quantile."""
        rows = np.flatnonzero(outcome >= 0)
        if len(rows) > _MOST_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
        self._rows, self._outcome = rows, _commonest(outcome[rows], _MOST_CLASSES)
        self._classes = int(self._outcome.max(initial=0)) + 1
        counts = np.arange(len(rows) + 1.0)
        self._n_log_n = counts * np.log(np.maximum(counts, 1))
        values = {name: _commonest(codes[rows], _MOST_VALUES) for name, codes in columns.items()}
        telling = sorted(values, key=lambda name: -self._fit(self._table(values[name], 0, 1)).sum())
        self._columns = {name: values[name] for name in telling[:_MOST_COLUMNS]}

    def separate(self, name: str, numbers: Numbers, most_ranges: int) -> Separation:
        grid = numbers.quantiles(_CELLS, leeway=0.5)
        cell = numbers.places(grid)[self._rows] + 1  # 0 is for rows without a number
        groups = [np.zeros(len(cell), np.int32), *(v for other, v in self._columns.items() if other != name)]
        below = np.concatenate([self._table(group, cell, len(grid) + 2) for group in groups], axis=1)
        below[:, :, 0] = 0
        below = below.cumsum(axis=2)
        bounds, plainness = [0, len(grid) + 1], np.array([0, *_plainness(grid), 0])
        while (room := most_ranges + 1 - len(bounds)) > 0:
            steps = [self._best_step(below, plainness, start, stop, room) for start, stop in pairwise(bounds)]
            gain, cuts = max(steps)
            if gain <= 0:
                break
            bounds = sorted({*bounds, *cuts})
        return Separation(grid[np.array(bounds[1:-1], int) - 1], comb(len(grid) + 2, 2))

    def _best_step(
        self, below: NDArray[np.int64], plainness: Floats, start: int, stop: int, room: int
    ) -> tuple[float, Sequence[int]]:
        """The interval of cells that differs most from the rest of a range, and its gain beyond chance.

        `below` counts rows by class, group and bound. Group 0 is all rows.
        """
        low, high = (start + side for side in np.triu_indices(stop - start, 1))
        if not len(low):
            return 0.0, ()
        rows = below[:, 0].sum(0)
        least = max(_LEAST_SHARE * rows[-1], _LEAST_ROWS)
        is_inner = low > start
        is_wide = (rows[high] - rows[low] >= least) & (rows[stop] - rows[high] >= least)
        is_allowed = is_wide & (~is_inner | ((rows[low] - rows[start] >= least) & (room > 1)))
        if not is_allowed.any():
            return 0.0, ()
        low, high, is_inner = low[is_allowed], high[is_allowed], is_inner[is_allowed]
        whole, inside = below[:, :, [stop]] - below[:, :, [start]], below[:, :, high] - below[:, :, low]
        gains = self._fit(inside) + self._fit(whole - inside) - self._fit(whole)
        # The best of n tries gains about ln n by chance, and more with each further class.
        gains -= np.log(np.where(is_inner, is_inner.sum(), (~is_inner).sum())) + self._classes + _MARGIN
        gains[1:] -= log(len(gains))
        best = int((gains.max(0) + plainness[low] + plainness[high]).argmax())
        return float(gains[:, best].max()), (int(low[best]), int(high[best]))

    def _table(self, group: Codes, cell: Codes | int, cells: int) -> NDArray[np.int64]:
        """Rows by class, group and cell."""
        shape = self._classes, int(group.max(initial=0)) + 1, cells
        keys = (self._outcome * shape[1] + group) * cells + cell
        return np.bincount(keys, minlength=np.prod(shape)).reshape(shape)

    def _fit(self, counts: NDArray[np.int64]) -> Floats:
        """The log-likelihood of the classes, which are the first axis, at their own shares."""
        return self._n_log_n[counts].sum(0) - self._n_log_n[counts.sum(0)]


def _plainness(edges: Floats) -> Floats:
    """Of edges that the rows can hardly tell apart, 30 is taken before 35, and 35 before 31.

    This is the log-likelihood that each may cost.
    """
    if len(edges) < 2:
        return np.zeros(len(edges))
    unit = 10.0 ** np.floor(np.log10(np.median(np.diff(edges))) + 1e-9)
    multiples = edges / (unit * np.array([[5], [10]]))
    return np.isclose(multiples, multiples.round(), rtol=0).sum(0, np.float64)


def _commonest(codes: Codes, most: int) -> Codes:
    """Numbered from the commonest value down. The rarest share the last number."""
    counts = np.bincount(codes + 1)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.minimum(ranks, most - 1).astype(np.int32)[codes + 1]
