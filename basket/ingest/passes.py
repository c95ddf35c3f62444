"""Passes over all lines, in chunks that fit the processor's cache and on all cores."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import chunks, count_codes, map_chunks
from basket.jit.threads import parallel_map

Mask = NDArray[np.bool_]

_BATCH = 1 << 19
_MOST_BATCHES = 64


def look_up(table: NDArray[Any], numbers: NDArray[Any], kept: Mask | None = None) -> NDArray[Any]:
    """`table[numbers[kept]]`."""
    slices = chunks(len(numbers))
    sizes = [len(numbers[chunk]) if kept is None else np.count_nonzero(kept[chunk]) for chunk in slices]
    starts = np.cumsum([0, *sizes])
    found = np.empty(starts[-1], table.dtype)

    def fill(n: int) -> None:
        chosen = numbers[slices[n]]
        if kept is not None and sizes[n] < len(chosen):
            chosen = chosen[kept[slices[n]]]
        table.take(chosen, out=found[starts[n] : starts[n + 1]], mode="wrap")

    parallel_map(fill, range(len(slices)))
    return found


def rows_where(chosen: Mask, numbers: NDArray[Any]) -> NDArray[np.intp]:
    """`np.flatnonzero(chosen[numbers])`."""
    if not chosen.any():
        return np.zeros(0, np.intp)
    return np.concatenate(
        map_chunks(lambda p: np.flatnonzero(chosen.take(numbers[p])) + p.start, len(numbers))
    )


def shared(numbers: NDArray[Any]) -> Mask:
    """For each of the numbers, which start at 0 and leave none out, whether it stands more than once."""
    size = int(numbers.max(initial=-1)) + 1
    return np.zeros(size, bool) if size == len(numbers) else look_up(count_codes(numbers, size) > 1, numbers)


def in_batches(chosen: Mask, group: NDArray[Any], numbers: NDArray[Any]) -> Iterator[NDArray[np.intp]]:
    """The chosen lines, a batch at a time, for work that takes much memory a line.

    All lines of one `group[numbers[line]]` are in one batch.
    """
    batches = min(int(np.count_nonzero(chosen)) // _BATCH + 1, _MOST_BATCHES)
    if batches == 1:
        yield np.flatnonzero(chosen)
        return
    batch = look_up((group % batches + 1).astype(np.uint8), numbers)
    batch *= chosen
    for number in range(1, batches + 1):
        yield np.concatenate(map_chunks(lambda p: np.flatnonzero(batch[p] == number) + p.start, len(batch)))  # noqa: B023
