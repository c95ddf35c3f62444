"""Join and prune for sequences, depth-first over prefix classes.

The search starts on rows, and moves to bitsets where those cost less. It keeps its own stack, as a pattern
may be as long as a history.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSRArrays
from basket.jit.decorators import inline, kernel, step
from basket.jit.machine import int32s, int64, int64s
from basket.mining.search.bitsets import LOW, aligned
from basket.mining.search.tasks import finish_task, take_task
from basket.mining.search.trail import CLOSED, RUNNING, TOO_MANY, has_room, push, record
from basket.mining.sequences.closure import DEAD_END, IS_CLOSED, closure
from basket.mining.sequences.masks import Masks, join, masks_pay, pack
from basket.mining.sequences.rows import count_children, list_places
from basket.mining.sequences.state import (
    COUNT,
    ENTRY,
    FOLLOWS,
    HEADER_BYTES,
    LEADS,
    MEMBER,
    REQUIRED,
    SIZE,
    State,
    next_child,
)

_NEXT, _TOP, _ENDS, _WEIGHT = range(4)
"""What the stack holds of a class: its next child, its end, and its prefix's ends on bitsets and weight."""
_NEVER = 1 << 40
_SAMPLED_BELOW = 6
"""A sample has all short patterns whose count is this many times the threshold."""


@kernel
def search_tasks(
    states: NDArray[Any],
    shared: int,
    tasks: NDArray[Any],
    roots: NDArray[np.int64],
    counts: NDArray[np.int64],
    index: CSRArrays,
) -> int:
    """Search below each item of `roots`, whose places are in the `index`. Returns the status."""
    state = states[0]
    while take_task(state, shared, len(tasks)):
        start, item = state.trail, roots[state.task]
        first, stop = index.offsets[item], index.offsets[item + 1]
        state.seen, state.weight, state.random = 0, 1, state.sample << 32 | state.task
        _grow(state, 2 * item, counts[item], int64(index.codes.ctypes.data + 4 * first), stop - first)
        if state.status != RUNNING:
            return state.status
        finish_task(state, shared, tasks[state.task], start)
    return RUNNING


@inline
def _grow(state: State, entry: int, count: int, places: int, size: int) -> None:
    """Find the patterns that start with this entry. Each turn of the loop visits one."""
    masks, packed_at = Masks(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), _NEVER  # the length of the packed pattern
    length, free, ends, is_condensed = 1, state.arena, 0, state.kind == CLOSED
    while has_room(state, free, 0):
        push(state, length - 1, entry)
        verdict = int64(IS_CLOSED)
        if is_condensed:
            owners = masks.owners if length > packed_at else state.owners
            verdict = closure(state, length, owners, places, size, count)
        if verdict == IS_CLOSED and (is_condensed or length == 1):  # others were reported with their class
            _report(state, length, count)

        top = free
        if verdict != DEAD_END and length < state.max_len:
            goes_on = length + 1 < state.max_len + is_condensed
            if length < packed_at:
                top = count_children(state, places, size, entry >> 1, goes_on, free)
                if goes_on and top > free:
                    children = _count_of(free, top)
                    if entry & 1 or not masks_pay(state, children, count):
                        list_places(state, free, top)
                    elif has_room(state, top + 4 * children + 4, 0):
                        masks, packed_at = pack(state, places, size, entry >> 1, free, top), length
                        ends, places, size = masks.bitsets, masks.places, count
                        free = top = places + 4 * size
            if length >= packed_at and state.status == RUNNING:
                top = join(state, masks, ends, places, size, entry, goes_on, free)
            if state.status != RUNNING:
                return
            returning = count
            if state.min_confidence and free < top:
                returning = _returning(state, masks.sources * (length >= packed_at), places, size)
            if not (_report_class(state, length, returning, free, top) and goes_on):
                top = free

        frame = int64s(state.stack + 32 * length)
        frame[_NEXT], frame[_TOP], frame[_ENDS], frame[_WEIGHT] = free, top, ends, state.weight
        while True:  # to the next child, of this class or of one above
            child = frame[_NEXT]
            if child < frame[_TOP]:
                frame[_NEXT] = next_child(child)
                item = int32s(child)[ENTRY] >> 1
                leads = int32s(state.roles)[item] & LEADS != 0 and _may_add(state, length, item)
                if leads and (not state.sample or _is_drawn(state, length, child, frame[_WEIGHT])):
                    break
            elif length == 1:
                return
            else:
                packed_at = _NEVER if length == packed_at else packed_at
                length -= 1
                frame = int64s(state.stack + 32 * length)

        header = int32s(child)
        entry, count, size = int64(header[ENTRY]), int64(header[COUNT]), int64(header[SIZE])
        places, free, length = child + HEADER_BYTES, frame[_TOP], length + 1
        if length > packed_at:
            ends = masks.bitsets + header[MEMBER] * masks.stride
            if entry & 1:  # the step ends where it did and the item is
                both = aligned(free)
                free = both + masks.stride
                for word in range(masks.stride >> 3 if has_room(state, free, 0) else 0):
                    int64s(both)[word] = int64s(ends)[word] & int64s(frame[_ENDS])[word]
                ends = both


@inline
def _count_of(child: int, top: int) -> int:
    children = 0
    while child < top:
        child, children = next_child(child), children + 1
    return children


@inline
def _is_drawn(state: State, length: int, child: int, parents_weight: int) -> bool:
    """Russian roulette: rare and long patterns are many, so one that is searched stands for others."""
    rarity = max(_SAMPLED_BELOW * state.min_count / int32s(child)[COUNT], 1.0) ** 4
    state.weight = max(int64(min(rarity * 1.25 ** min(max(length - 8, 0), 60), 1e8)), parents_weight)
    state.random = state.random * 6364136223846793005 + 1442695040888963407
    return (state.random >> 32 & LOW) * state.weight < parents_weight << 32


@inline
def _may_add(state: State, length: int, item: int) -> bool:
    is_new = True
    for position in range(0 if state.repeats else length):
        is_new &= int32s(state.path)[position] >> 1 != item
    return is_new


@inline
def _returning(state: State, sources: int, places: int, size: int) -> int:
    """The customers who have an event after these places. Packed places need their `sources`."""
    returning, latest, owners = 0, -1, int32s(state.owners)
    for place in range(size):
        event = int32s(sources)[int32s(places)[place]] if sources else int32s(places)[place]
        returning += owners[event] != latest and event + 1 < int32s(state.bounds)[owners[event] + 1]
        latest = int64(owners[event])
    return returning


@inline
def _report_class(state: State, length: int, returning: int, child: int, top: int) -> bool:
    """Report the children of the path, but for closed ones. Returns whether there may be more below them."""
    steps = 0
    for position in range(length if state.min_steps > 1 else 0):
        steps += 1 - (int32s(state.path)[position] & 1)
    # What follows a longer antecedent follows this one as well, unless that is too long ago. And if nothing
    # follows a step, nothing follows a larger one.
    leads_further = state.has_gaps != 0 if state.rules else state.min_steps <= max(steps, 1)
    while child < top and state.status == RUNNING:
        entry, count = int64(int32s(child)[ENTRY]), int64(int32s(child)[COUNT])
        is_wanted = _may_add(state, length, entry >> 1)
        if state.rules:
            is_wanted &= not entry & 1 and int32s(state.roles)[entry >> 1] & FOLLOWS != 0
            leads_further |= is_wanted
            is_wanted &= count / max(returning, 1) >= state.min_confidence
        else:
            leads_further |= is_wanted and not entry & 1
            is_wanted &= state.kind != CLOSED
        if is_wanted:
            push(state, length, entry)
            _report(state, length + 1, count)
        child, state.seen = next_child(child), state.seen + state.weight
    if state.seen > state.most_seen:
        state.status = TOO_MANY
    return leads_further


@step
def _report(state: State, length: int, count: int) -> None:
    """Record the path, if it has enough steps and the required items."""
    if state.required or state.min_steps > 1:
        steps = required = 0
        state.stamp += 1
        for position in range(length):
            entry = int32s(state.path)[position]
            steps += 1 - (entry & 1)
            if int32s(state.roles)[entry >> 1] & REQUIRED and int64s(state.marks)[entry >> 1] != state.stamp:
                int64s(state.marks)[entry >> 1], required = state.stamp, required + 1
        if steps < state.min_steps or required < state.required:
            return
    before = state.rows
    record(state, length, int64(0), count)
    state.rows += (state.rows - before) * (state.weight - 1)
