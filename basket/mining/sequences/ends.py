"""The events at which given patterns end, by joining their items' lists of events, as SPADE does."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSRArrays
from basket.jit.decorators import kernel
from basket.jit.memory import allocate
from basket.mining.sequences.histories import Numbers, Places
from basket.mining.sequences.search import Paths

_BATCH = 1 << 22


def ends_of(
    paths: Paths, index: CSRArrays, stop: Places
) -> Iterator[tuple[slice, Numbers, NDArray[np.uint32]]]:
    """In batches: some of the patterns, a range of `events` for each, and those events.

    Patterns in search order share the work on their prefixes. `index` gives each item's events.
    """
    rows, longest = len(paths.offsets) - 1, int(np.diff(paths.offsets).max(initial=0))
    events, levels = allocate(max(len(index.codes), _BATCH), np.uint32), np.zeros(longest + 1, np.int64)
    ranges, first = allocate(2 * rows, np.int64).reshape(-1, 2), 0
    while first < rows:
        last = _join(paths, first, index, stop, levels, np.zeros_like(levels), ranges, events)
        if last == first:
            events = allocate(2 * len(events), np.uint32)
        else:
            yield slice(first, last), ranges[first:last], events
        first = last


@kernel
def _join(
    paths: Paths,
    first: int,
    index: CSRArrays,
    stop: Places,
    starts: Numbers,
    stops: Numbers,
    ranges: Numbers,
    events: NDArray[np.uint32],
) -> int:
    """Fill `ranges` from the pattern `first` on, until `events` is full. Returns the first that is left.

    The prefix of n entries of the latest pattern ends at the events from `starts[n]` up to `stops[n]`.
    """
    offsets, entries, listed, used, known, previous = paths.offsets, paths.entries, index.codes, 0, 0, 0
    for row in range(first, len(ranges)):
        start, length, shared = offsets[row], offsets[row + 1] - offsets[row], 0
        while shared < min(known, length) and entries[start + shared] == entries[previous + shared]:
            shared += 1
        for level in range(shared, length):
            entry = entries[start + level]
            place, end = index.offsets[entry >> 1], index.offsets[(entry >> 1) + 1]
            if used + end - place > len(events):
                return row
            starts[level + 1] = used
            for before in range(starts[level], stops[level] if level else 1):
                low, high = 0, len(stop)  # an item alone ends at all its events
                if level:
                    low = events[before] + 1 - (entry & 1)
                    high = low + 1 if entry & 1 else int(stop[events[before]])
                leap = 1  # gallop up to `low`: an item may have far more events than the prefix
                while leap:
                    if place + leap <= end and listed[place + leap - 1] < low:
                        place, leap = place + leap, 2 * leap
                    else:
                        leap >>= 1
                while place < end and listed[place] < high:
                    events[used] = listed[place]
                    used, place = used + 1, place + 1
            stops[level + 1] = used
        ranges[row, 0], ranges[row, 1], known, previous = starts[length], stops[length], length, start
    return len(ranges)
