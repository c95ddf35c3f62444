"""What a thread knows in a search for sequences, and how a class is laid out in its arena.

The path has an *entry* for each item of the pattern: twice its code, plus 1 if it *joins* the step of the
entry before it. The items of a step ascend.

A class holds the frequent patterns that add one entry to the same prefix. Each such *child* is a header of
four 32-bit integers, and then its list of places. The next child starts where that list ends.
"""

from typing import Annotated, Any

import numpy as np

from basket.jit.decorators import inline
from basket.jit.machine import int32s
from basket.mining.search import trail

MEMBER, ENTRY, COUNT, SIZE = range(4)
HEADER_BYTES = 16

LEADS, FOLLOWS, REQUIRED = 1, 2, 4
"""An item's roles: it may be in a rule's antecedent, may be its consequent, or must be in each pattern."""

_FURTHER = (
    # The question.
    "several",  # whether a step may have several items
    "has_gaps",
    "min_steps",
    "required",  # the number of such items
    "rules",
    "repeats",  # whether an item may be in several steps
    "most_seen",
    "sample",  # 0 for a full search, or else the seed of one that estimates its size
    # Addresses of the histories, as in `Histories`, with only their frequent items. All are of int32.
    "roles",  # by item
    "items",  # by cell: the items of all events, end to end
    "event_of",  # by cell
    "starts",  # by event: its first cell
    "stops",
    "owners",
    "bounds",
    # Addresses of this thread's memory.
    "tallies",  # three int32 an entry, all 0 between classes
    "marks",  # an int64 an item, none above `stamp`
    "stack",  # four int64 for each entry of the path
    "met",  # room for all entries, and for 64 counts
    "scratch",
    # Progress.
    "stamp",
    "seen",  # frequent patterns in this task, wanted or not
    "weight",  # in a sample, the patterns that the current one stands for
    "random",
    "spans",  # in `scratch`, of the class that is being counted on rows
    "spanned",  # the cells in those
)
SEQUENCE_STATE = np.dtype(
    [*trail.STATE.descr, *((name, np.int64) for name in _FURTHER), ("min_confidence", np.float64)], align=True
)
State = Annotated[Any, SEQUENCE_STATE]


@inline
def add_child(child: int, member: int, entry: int, count: int, size: int) -> int:
    """Write a header at this address. Returns where the next goes."""
    header = int32s(child)
    header[MEMBER], header[ENTRY], header[COUNT], header[SIZE] = member, entry, count, size
    return child + HEADER_BYTES + 4 * size


@inline
def next_child(child: int) -> int:
    return child + HEADER_BYTES + 4 * int32s(child)[SIZE]
