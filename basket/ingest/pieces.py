"""Passes over all lines, in pieces that fit the processor's cache and on all cores."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from basket.native.threads import in_parallel, thread_count

T = TypeVar("T")

Mask = NDArray[np.bool_]

_PIECE = 1 << 16


def by_piece(work: Callable[[slice], T], length: int) -> list[T]:
    """`work` of each piece of `range(length)`, in order. There is always at least one piece."""
    pieces = [slice(start, start + _PIECE) for start in range(0, max(length, 1), _PIECE)]
    size = -(-len(pieces) // thread_count())
    shares = in_parallel(
        lambda n: [work(p) for p in pieces[n * size : (n + 1) * size]], -(-len(pieces) // size)
    )
    return [result for share in shares for result in share]


def look_up(table: NDArray[Any], numbers: NDArray[Any], kept: Mask | None = None) -> NDArray[Any]:
    """`table[numbers[kept]]`."""
    counts = by_piece(lambda p: len(numbers[p]) if kept is None else np.count_nonzero(kept[p]), len(numbers))
    starts = np.cumsum([0, *counts])
    found = np.empty(starts[-1], table.dtype)

    def fill(piece: slice) -> None:
        n = piece.start // _PIECE
        chosen = numbers[piece] if kept is None else numbers[piece][kept[piece]]
        table.take(chosen, out=found[starts[n] : starts[n + 1]], mode="wrap")

    by_piece(fill, len(numbers))
    return found


def rows_where(chosen: Mask, numbers: NDArray[Any]) -> NDArray[np.intp]:
    """`np.flatnonzero(chosen[numbers])`."""
    if not chosen.any():
        return np.zeros(0, np.intp)
    return np.concatenate(by_piece(lambda p: np.flatnonzero(chosen.take(numbers[p])) + p.start, len(numbers)))


def count(numbers: NDArray[Any], size: int, weights: NDArray[Any] | None = None) -> NDArray[Any]:
    """`np.bincount`, without its copy of all the numbers."""
    step = max(_PIECE, 4 * size)
    totals = np.zeros(size, np.int64 if weights is None else np.float64)
    for start in range(0, len(numbers), step):
        piece = slice(start, start + step)
        totals += np.bincount(numbers[piece], None if weights is None else weights[piece], size)
    return totals
