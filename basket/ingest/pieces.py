"""Passes over all lines, in pieces that fit the processor's cache and on all cores."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from basket.jit.threads import parallel_map

T = TypeVar("T")

Mask = NDArray[np.bool_]

_PIECE = 1 << 16
_SHARE = 1 << 19
_MOST_SHARES = 64


def by_piece(work: Callable[[slice], T], length: int) -> list[T]:
    """`work` of each piece of `range(length)`, in order. There is always at least one piece."""
    return parallel_map(work, [slice(start, start + _PIECE) for start in range(0, max(length, 1), _PIECE)])


def look_up(table: NDArray[Any], numbers: NDArray[Any], kept: Mask | None = None) -> NDArray[Any]:
    """`table[numbers[kept]]`."""
    pieces = [slice(start, start + _PIECE) for start in range(0, len(numbers), _PIECE)]
    sizes = [len(numbers[piece]) if kept is None else np.count_nonzero(kept[piece]) for piece in pieces]
    starts = np.cumsum([0, *sizes])
    found = np.empty(starts[-1], table.dtype)

    def fill(n: int) -> None:
        chosen = numbers[pieces[n]]
        if kept is not None and sizes[n] < len(chosen):
            chosen = chosen[kept[pieces[n]]]
        table.take(chosen, out=found[starts[n] : starts[n + 1]], mode="wrap")

    parallel_map(fill, range(len(pieces)))
    return found


def rows_where(chosen: Mask, numbers: NDArray[Any]) -> NDArray[np.intp]:
    """`np.flatnonzero(chosen[numbers])`."""
    if not chosen.any():
        return np.zeros(0, np.intp)
    return np.concatenate(by_piece(lambda p: np.flatnonzero(chosen.take(numbers[p])) + p.start, len(numbers)))


def shared(numbers: NDArray[Any]) -> Mask:
    """For each of the numbers, which start at 0 and leave none out, whether it stands more than once."""
    size = int(numbers.max(initial=-1)) + 1
    return np.zeros(size, bool) if size == len(numbers) else look_up(count(numbers, size) > 1, numbers)


def in_shares(chosen: Mask, group: NDArray[Any], numbers: NDArray[Any]) -> Iterator[NDArray[np.intp]]:
    """The chosen lines, a share at a time, for work that takes much memory a line.

    All lines of one `group[numbers[line]]` are in one share.
    """
    shares = min(int(np.count_nonzero(chosen)) // _SHARE + 1, _MOST_SHARES)
    if shares == 1:
        yield np.flatnonzero(chosen)
        return
    share = look_up((group % shares + 1).astype(np.uint8), numbers)
    share *= chosen
    for number in range(1, shares + 1):
        yield np.concatenate(by_piece(lambda p: np.flatnonzero(share[p] == number) + p.start, len(share)))  # noqa: B023


def count(numbers: NDArray[Any], size: int, weights: NDArray[Any] | None = None) -> NDArray[Any]:
    """`np.bincount`, without its copy of all the numbers."""
    step = max(_PIECE, 4 * size)
    totals = np.zeros(size, np.int64 if weights is None else np.float64)
    for start in range(0, len(numbers), step):
        piece = slice(start, start + step)
        totals += np.bincount(numbers[piece], None if weights is None else weights[piece], size)
    return totals
