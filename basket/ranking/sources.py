"""The items that a lookup starts from, and their rows of a table."""

from bisect import bisect_right
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import spans
from basket.ranking.tables import NeighbourTable, joined

Sources = Mapping[int, float]
"""Item code -> the interest in it."""


class StoredSources(Sources):
    """A customer's sources, or many carts', which stay arrays unless a method reads them one by one."""

    def __init__(self, codes: NDArray[np.integer], weights: NDArray[np.float64]) -> None:
        self.codes, self.weights = codes.astype(np.intp), weights

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[int]:
        return iter(self.codes.tolist())

    def __getitem__(self, code: int) -> float:
        return self._by_code[code]

    def items(self) -> ItemsView[int, float]:
        return self._by_code.items()

    def values(self) -> ValuesView[float]:
        return self._by_code.values()

    @cached_property
    def _by_code(self) -> dict[int, float]:
        return dict(zip(self, self.weights.tolist(), strict=True))


def of_interest(sources: Sources) -> NDArray[np.integer]:
    """The codes of those with a weight above 0."""
    if type(sources) is StoredSources:
        return sources.codes[sources.weights > 0.0]
    return np.array([code for code, weight in sources.items() if weight > 0], np.intp)


def weighted_rows(
    table: NeighbourTable, sources: Sources
) -> tuple[NDArray[np.intp], NDArray[np.float64], list[slice] | None]:
    """The neighbours in the sources' rows, end to end, their weights times their source's, and the rows'
    spans if it took them one by one."""
    if type(sources) is StoredSources:
        starts, ends = table.starts[sources.codes], table.ends[sources.codes]
        entries, weights = spans(starts, ends), sources.weights.repeat(ends - starts)
        weights *= table.weights.take(entries)
        return table.neighbours.take(entries).astype(np.intp), weights, None
    slices, (neighbours, stored) = table.spans_of(sources), table.views
    weights, interests = joined(stored, slices), list(sources.values())
    if interests.count(1.0) < len(interests):
        weights = weights * np.array(interests).repeat([each.stop - each.start for each in slices])
    return joined(neighbours, slices).astype(np.intp), weights, slices


def located(
    table: NeighbourTable, sources: Sources, slices: list[slice] | None, places: Sequence[int]
) -> tuple[list[int], list[int]]:
    """For places among `weighted_rows`: their sources, and their entries in the table."""
    if slices is None:
        assert type(sources) is StoredSources
        ends, wanted = table.ends[sources.codes], np.array(places, np.intp)
        bounds = (ends - table.starts[sources.codes]).cumsum()
        numbers = bounds.searchsorted(wanted, "right")
        return sources.codes[numbers].tolist(), (wanted + (ends - bounds)[numbers]).tolist()
    codes, limits, shifts, limit, rows, entries = list(sources), [], [], 0, [], []
    for span in slices:
        shifts.append(shift := span.start - limit)
        limits.append(limit := span.stop - shift)
    for place in places:
        rows.append(codes[number := bisect_right(limits, place)])
        entries.append(place + shifts[number])
    return rows, entries
