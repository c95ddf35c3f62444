"""The closed patterns of a result, by comparing those of the same count."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import chunks
from basket.data.csr import CSR, CSRArrays, row_numbers
from basket.jit.decorators import inline, kernel
from basket.jit.threads import parallel_map
from basket.mining.sequences.histories import Numbers
from basket.mining.sequences.search import Paths

_CHUNK = 1024


def not_subsumed(paths: Paths, counts: Numbers) -> NDArray[np.bool_]:
    """Pattern -> whether no longer one with the same count holds it."""
    sizes = np.diff(paths.offsets)
    # Each pair of a count and an item lists its patterns, the longest first.
    longest_first = np.argsort(-sizes, kind="stable")
    paths, sizes = paths.take(longest_first), sizes[longest_first]
    pairs = counts[longest_first][row_numbers(sizes)] << 32 | paths.entries >> 1
    keys = pl.Series(pairs).rank("dense").cast(pl.Int32).to_numpy()
    index = CSR(paths.offsets, keys, int(keys.max(initial=0)) + 1).inverted()
    is_closed = np.ones(len(counts), bool)
    parallel_map(
        lambda rows: _compare(paths, keys, index, rows.start, min(rows.stop, len(counts)), is_closed),
        chunks(len(counts), _CHUNK),
    )
    return is_closed[np.argsort(longest_first)]


@kernel
def _compare(
    paths: Paths,
    keys: NDArray[np.int32],
    index: CSRArrays,
    first: int,
    last: int,
    is_closed: NDArray[np.bool_],
) -> None:
    offsets, lists = paths.offsets, index.offsets
    for row in range(first, last):
        start, stop = offsets[row], offsets[row + 1]
        rarest = keys[start]
        for place in range(start, stop):
            if lists[keys[place] + 1] - lists[keys[place]] < lists[rarest + 1] - lists[rarest]:
                rarest = keys[place]
        for place in range(lists[rarest], lists[rarest + 1]):
            other = index.codes[place]
            if offsets[other + 1] - offsets[other] <= stop - start:
                break
            if _holds(paths.entries, offsets[other], offsets[other + 1], start, stop):
                is_closed[row] = False
                break


@inline
def _holds(entries: NDArray[np.int32], first: int, last: int, start: int, stop: int) -> bool:
    """Whether the pattern from `first` to `last` holds the one from `start` to `stop`."""
    wanted, may_match = start, True
    for place in range(first, last):
        if not entries[place] & 1:  # a new step, in which the step at `start` is looked for afresh
            wanted, may_match = start, True
        if may_match and entries[place] >> 1 == entries[wanted] >> 1:
            wanted += 1
            if wanted == stop:
                return True
            if not entries[wanted] & 1:
                start, may_match = wanted, False
    return False
