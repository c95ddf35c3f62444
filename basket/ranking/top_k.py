"""The positions of the highest scores above 0, best first, with ties by id.

There are two forms, as NumPy's cost for each call would slow a table made list by list, and the bookkeeping
for rows a single lookup. A build ranks far more pairs with a kernel (`Pairs.best`), which no lookup may load.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_LEAST = float(np.finfo(np.float64).smallest_subnormal)
_LONG = 1024  # partitioning crawls through such an array if it is mostly zeros
_SORTED_WHOLE = 32  # with more candidates than this to spare, it pays to drop the low ones first


def best_places(items: NDArray[Any], scores: NDArray[np.float64], k: int, id_order: NDArray[Any]) -> Any:
    """Those of the `k` best."""
    floor = kth_highest(scores, k)
    places = (scores >= floor if floor > 0.0 else scores > 0.0).nonzero()[0]
    return places[np.lexsort((id_order[items[places]], -scores[places]))[:k]]


def highest(scores: NDArray[np.float64], k: int) -> NDArray[np.float64]:
    """Just the `k` best scores."""
    best = scores[scores >= max(kth_highest(scores, k), _LEAST)]
    best.sort()
    return best[: -k - 1 : -1].copy()  # a view would take other code in NumPy, with other last digits


def best_places_by_row(
    offsets: NDArray[Any],
    items: NDArray[Any],
    scores: NDArray[np.float64],
    k: NDArray[Any],
    id_order: NDArray[Any],
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Rows and positions, row after row. Each row has its own `k`, and may get more: the caller cuts."""
    sizes = offsets[1:] - offsets[:-1]
    floors = np.full(len(sizes), _LEAST)
    long = ((k > 0) & (sizes > k + _SORTED_WHOLE)).nonzero()[0]
    bounds = zip(offsets[long].tolist(), offsets[long + 1].tolist(), k[long].tolist(), strict=True)
    floors[long] = np.maximum(floors[long], [kth_highest(scores[a:b], own) for a, b, own in bounds])
    places = (scores >= floors.repeat(sizes)).nonzero()[0]
    rows = offsets.searchsorted(places, "right") - 1
    order = np.lexsort((id_order[items[places]], -scores[places], rows))
    return rows[order], places[order]


def kth_highest(scores: NDArray[np.floating], k: int) -> float:
    """It may be 0 where no more than `k` scores are above that."""
    if len(scores) >= _LONG and 2 * np.count_nonzero(scores == 0.0) > len(scores):
        scores = scores[(scores > 0.0).nonzero()[0]]
    if not 0 < k < len(scores):
        return 0.0
    partly_sorted = scores.copy()
    partly_sorted.partition(-k)
    return partly_sorted.item(-k)
