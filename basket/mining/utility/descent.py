"""The depth-first search for sets that reach a utility."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.jit.decorators import inline, kernel, step
from basket.jit.machine import int32s, int64, int64s
from basket.mining.search.tasks import finish_task, take_task
from basket.mining.search.trail import NO_ARENA, NO_TRAIL, RUNNING, TOO_MANY, push, record
from basket.mining.utility.projection import (
    BOUND,
    COUNT,
    FIRST,
    GAINFUL,
    LAST,
    UTILITY,
    UtilityState,
    ValuedRows,
    fields_of,
    pay,
    project,
)


@step
def _grow(state: UtilityState, group: ValuedRows, first: int, last: int, prefix: int, free: int) -> None:
    """Find the itemsets that start with the path's first `prefix` entries and a member from the range."""
    length = prefix + 1
    for member in range(last - 1, first - 1, -1):
        own, before = fields_of(group.members, member), state.rows
        push(state, prefix, int32s(group.items)[member])
        if own[UTILITY] >= state.min_utility and length >= state.min_len:
            _record(state, length, own[COUNT], own[UTILITY])
        rows = own[LAST] - own[FIRST]
        if own[BOUND] >= state.min_utility and rows and length < state.max_len:
            child = project(state, group, group.spans + 8 * own[FIRST], rows, member, length, free)
            if _is_runaway(state, child, length):
                state.status = TOO_MANY
            elif child.size:
                _grow(state, child, int64(0), child.size, length, child.end)
        if state.status != RUNNING:
            return
        # A perfect extension that never loses would add to each set that is still to come. If nothing
        # qualifies with it, nothing does without it.
        if own[GAINFUL] == group.baskets and state.rows == before and length + member <= state.max_len:
            return


@inline
def _record(state: UtilityState, length: int, count: int, utility: int) -> None:
    """The utility follows the record in the trail."""
    record(state, length, int64(0), count)
    if state.trail + 8 <= state.trail_end:
        int64s(state.trail)[0] = utility
        state.trail += 8
    elif state.trail_end:
        state.status = NO_TRAIL


@inline
def _is_runaway(state: UtilityState, group: ValuedRows, length: int) -> bool:
    """Whether the perfect extensions alone make too many sets, as the items of a huge order do.

    If the set with all of them still qualifies without n of them, then so do 2^n sets.
    """
    if 1 << min(group.size, 56) <= state.max_rows:
        return False
    n = 1
    while 1 << n <= state.max_rows + 1:
        n += 1
    surplus, cheap = group.utility - state.min_utility, 0
    for member in range(group.size):
        own = fields_of(group.members, member)
        if own[GAINFUL] == group.baskets:
            surplus, length = surplus + own[UTILITY] - group.utility, length + 1
    for member in range(group.size):
        own = fields_of(group.members, member)
        cheap += own[GAINFUL] == group.baskets and n * (own[UTILITY] - group.utility) <= surplus
    return cheap >= n and state.min_len + n <= length <= state.max_len


@kernel
def project_root(states: NDArray[Any], source: ValuedRows, prefix: int, fields: NDArray[np.int64]) -> int:
    """Write the `fields` of the class of single items. `source` has a span for each of its baskets."""
    state = states[0]
    state.status, state.steps = RUNNING, 0
    root = project(state, source, source.spans, source.baskets, source.size, prefix, state.arena)
    for place, field in enumerate(root):
        fields[place] = field
    return state.status


@kernel
def search_tasks(
    states: NDArray[Any], shared: int, tasks: NDArray[Any], root: ValuedRows, prefix: int
) -> int:
    """Search below each member of the root."""
    state = states[0]
    while take_task(state, shared, len(tasks)):
        state.steps = state.paid = 0
        start, member = state.trail, len(tasks) - 1 - state.task
        _grow(state, root, member, member + 1, prefix, state.arena)
        pay(state, state.steps * (state.status != NO_ARENA and state.status != NO_TRAIL))  # else it is redone
        if state.status != RUNNING:
            return state.status
        finish_task(state, shared, tasks[member], start)
    return RUNNING
