"""One thread's state in the search, and the trail of itemsets that it leaves.

The *path* lists the items of the current itemset. An entry `~item` is a perfect extension: an item in
every basket of the itemset. It may be added or left out at no change of count, so it is not searched, and
a path with p of them stands for 2^p itemsets.

The *trail* records each path as its difference from the one before: count, entries kept, entries added,
and the added entries, all as 32-bit integers.
"""

from typing import Annotated, Any

import numpy as np

from basket.jit.decorators import inline
from basket.jit.machine import int32s

ALL, GENERATORS, CLOSED, MAXIMAL = range(4)
RUNNING, NO_ARENA, NO_TRAIL, TOO_MANY, STOPPED, TOO_LONG = range(6)
HEADER = 3

STATE = np.dtype(
    [
        (name, np.int64)
        for name in (
            # The question.
            "kind",
            "min_count",
            "min_len",
            "max_len",
            "as_tree",  # record each itemset by itself, its items in falling order of code
            "max_rows",
            "stop",  # set by another thread, after Ctrl-C
            # Addresses of this thread's memory.
            "path",
            "counters",  # a counter an item, all 0 between joins
            "recode",  # an item's number in the class being built, DROPPED between joins
            "arena",  # classes are stacked upwards from here
            "arena_end",  # scratch space of one step lies downwards from here
            "trail",  # where the next record goes
            "trail_end",  # 0 to count without recording
            # Progress in the current task.
            "task",
            "status",
            "kept",  # path entries unchanged since the last record
            "rows",
            "cells",
            "budget",
        )
    ],
    align=True,
)
State = Annotated[Any, STATE]


@inline
def condensed(state: State) -> bool:
    """Closed and maximal sets must also be checked against *witnesses*: items that the branch cannot add."""
    return state.kind >= CLOSED


@inline
def has_room(state: State, top: int, scratch: int) -> bool:
    """Whether classes up to the address `top` and `scratch` bytes fit. If not, the task must be redone.

    Every class starts with this question, so it is also where a search learns that it is to stop.
    """
    if state.stop:
        state.status = STOPPED
    elif top + scratch > state.arena_end:
        state.status = NO_ARENA
    return state.status == RUNNING


@inline
def push(state: State, length: int, item: int) -> None:
    int32s(state.path)[length] = item
    state.kept = min(state.kept, length)


@inline
def perfect_count(state: State, count: int, length: int, optional: int, candidates: int) -> int:
    """The count that marks a perfect extension, or -1 where they must be searched like any item.

    That is where a bound on length might rule out some of the itemsets that they stand for.
    """
    bounded = length - optional < state.min_len or length + candidates > state.max_len
    return -1 if state.kind == ALL and (bounded or state.as_tree) else count


@inline
def absorb(state: State, length: int, optional: int, perfect: int) -> tuple[int, int]:
    """Take in the perfect extensions that a join left after the path. Returns its length and optional part.

    A closed or maximal set holds them all, and a generator none.
    """
    if state.kind == GENERATORS:
        return length, optional
    if state.kind == ALL:
        for position in range(length, length + perfect):
            int32s(state.path)[position] = ~int32s(state.path)[position]
        optional += perfect
    return length + perfect, optional


@inline
def record(state: State, length: int, optional: int, count: int) -> None:
    """Count the itemsets that the path stands for, and add it to the trail."""
    if not state.min_len <= length <= state.max_len:
        return
    rows = 1 << min(optional, 56)
    state.rows += rows
    state.cells += (2 * length - optional) * rows >> 1
    added = length - state.kept
    if state.rows > state.budget:
        state.status = TOO_MANY
    elif state.trail + 4 * (HEADER + added) <= state.trail_end:
        trail = int32s(state.trail)
        trail[0], trail[1], trail[2] = count, state.kept, added
        entry, position = HEADER, state.kept
        while position < length:
            trail[entry] = int32s(state.path)[position]
            entry, position = entry + 1, position + 1
        state.trail += 4 * entry
        state.kept = length
    elif state.trail_end:
        state.status = NO_TRAIL
