"""Numbers cut into ranges. An edge is the lowest value of the range above it."""

from decimal import Decimal
from itertools import pairwise
from math import ceil, floor, log10

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int32]
"""Row -> the number of its value in a column, or -1."""

_MANY_ZEROS = 5
_FEW_EDGES = 16


class Numbers:
    """A column's values, with NaN where it has no number."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.distinct, self.counts = np.unique(values[~np.isnan(values)], return_counts=True)
        self.are_whole = bool((self.distinct % 1 == 0).all())

    def places(self, edges: Floats) -> Codes:
        """Row -> its range, or -1."""
        if len(edges) > _FEW_EDGES:
            found = edges.searchsorted(self.values, "right").astype(np.int32)
        else:  # several times as fast
            passed = (np.greater_equal(self.values, edge).view(np.int8) for edge in edges)
            found = sum(passed, np.zeros(len(self.values), np.int8)).astype(np.int32)
        found[np.isnan(self.values)] = -1
        return found

    def quantiles(self, ranges: int, leeway: float = 0.02) -> Floats:
        """Edges that share out the rows evenly, as far as ties allow.

        A value that fills more than its share leaves the other ranges to the rest. To be a round number,
        an edge may move by the `leeway`, which is a share of its range's rows.
        """
        if len(self.distinct) <= ranges:
            return self.distinct[1:]
        below = self.counts.cumsum()[:-1].astype(np.float64)
        """By gap between two neighbouring values: the rows below it."""
        total, gap, taken = self.counts.sum(), 0, 0.0
        edges: list[float] = []
        while len(edges) < ranges - 1 and gap < len(below):
            share = (total - taken) / (ranges - len(edges))
            above = min(int(below.searchsorted(taken + share)), len(below) - 1)
            nearest = min(above, max(above - 1, gap), key=lambda n: abs(below[n] - taken - share))
            rows = 0 if nearest == gap else leeway * share  # a value that fills a range stays alone in it
            first = max(int(below.searchsorted(below[nearest] - rows)), gap)
            last = int(below.searchsorted(below[nearest] + rows, "right"))
            edges.append(_roundest(self.distinct[first], self.distinct[last]))
            gap = int(self.distinct.searchsorted(edges[-1]))
            taken = below[gap - 1]
        return np.array(edges, np.float64)

    def labels(self, edges: Floats) -> list[str]:
        """`under 30`, `30..39` and `40 and over`. Where there are decimals, the middle is `30..<40`."""
        if not len(edges):
            return ["any"]
        bounds = (np.ceil(edges) if self.are_whole else edges).tolist()
        lowest = self.distinct[: self.distinct.searchsorted(edges[0])].tolist()
        are_zeros = lowest == [0] and self.counts[0] > _MANY_ZEROS
        inner = [self._between(low, high) for low, high in pairwise(bounds)]
        return [
            "0" if are_zeros else f"under {spelled(bounds[0])}",
            *inner,
            f"{spelled(bounds[-1])} and over",
        ]

    def _between(self, low: float, high: float) -> str:
        if not self.are_whole:
            return f"{spelled(low)}..<{spelled(high)}"
        return spelled(low) if high - low == 1 else f"{spelled(low)}..{spelled(high - 1)}"


def spelled(number: float) -> str:
    """With no exponent and no needless digit."""
    return f"{Decimal(repr(float(number) + 0.0)).normalize():f}"


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits above `low` and up to `high`."""
    largest = ceil(log10(max(abs(low), abs(high))))
    for power in range(largest, largest - 16, -1):
        step = Decimal(10) ** power
        if low < (number := float(floor(Decimal(repr(float(high))) / step) * step)):
            return number
    return float(high)
