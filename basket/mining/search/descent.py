"""Apriori's join and prune, depth-first over prefix classes.

The search starts on rows while the data is sparse, and moves to bitsets where those cost less.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.jit.decorators import inline, kernel, step
from basket.jit.machine import OVERRUN, int32s, int64, int64s
from basket.mining.search import bitsets, rows
from basket.mining.search.bitsets import LOW, SUBSUMED, Bitsets, aligned, end_of
from basket.mining.search.merging import merge_identical, merging_pays
from basket.mining.search.rows import Rows
from basket.mining.search.tasks import finish_task, take_task
from basket.mining.search.trail import (
    MAXIMAL,
    RUNNING,
    State,
    absorb,
    condensed,
    has_room,
    perfect_count,
    push,
    record,
)


@step
def _grow_bitsets(
    state: State, group: Bitsets, first: int, last: int, prefix: int, inherited: int, free: int
) -> None:
    """Find the itemsets that start with the path's first `prefix` entries and a member from the range."""
    room = bitsets.child_of(group, free)
    if not has_room(state, end_of(room), 16 * group.words):
        return
    for member in range(first, last):
        key = int64s(group.members)[member]
        count = key >> 32
        push(state, prefix, int32s(group.items)[key & LOW])
        child, extensions = room, 0
        if _may_grow(state, prefix + 1):
            perfect = perfect_count(state, count, prefix + 1, inherited, member)
            child, extensions = bitsets.join(state, group, member, room, perfect, prefix + 1)
            if extensions == SUBSUMED:
                continue
        length, optional = absorb(state, prefix + 1, inherited, extensions)
        if state.kind != MAXIMAL or not child.size:
            record(state, length, optional, count)
        if _leads_further(state, length, child.joinable):
            top = end_of(child)
            _put_in_order(state, child, length)
            if state.kind != MAXIMAL or not _settled_by_looking_ahead(state, child, top, length):
                if merging_pays(state, child, count):
                    child = merge_identical(state, child, top)
                    top = end_of(child)
                _grow_bitsets(state, child, int64(0), child.joinable, length, optional, top)
        if state.status != RUNNING:
            return


@inline
def _may_grow(state: State, length: int) -> bool:
    return length < state.max_len or condensed(state)


@inline
def _leads_further(state: State, length: int, joinable: int) -> bool:
    return joinable > 0 and state.min_len - joinable <= length < state.max_len


@inline
def _put_in_order(state: State, group: Bitsets, length: int) -> None:
    """The order of the members matters only to their joins."""
    if _may_grow(state, length + 1) and not state.as_tree:
        bitsets.commonest_first(group.members, group.joinable)


@inline
def _settled_by_looking_ahead(state: State, group: Bitsets, scratch: int, length: int) -> bool:
    count = bitsets.join_all(state, group, scratch, length)
    if count > 0:
        record(state, length + group.joinable, 0, count)
    return count != 0


@step
def _grow_rows(
    state: State, group: Rows, first: int, last: int, prefix: int, inherited: int, free: int
) -> None:
    """As `_grow_bitsets`, on rows."""
    for member in range(first, last):
        count = int64s(group.members)[member] >> 32
        if count < state.min_count:
            continue
        push(state, prefix, int64s(group.members)[member] & LOW)
        if not _may_grow(state, prefix + 1):
            record(state, prefix + 1, inherited, count)
            continue

        spans = group.spans + 8 * int32s(group.firsts)[member]
        baskets = int32s(group.lasts)[member] - int32s(group.firsts)[member]
        total, siblings = rows.gathered_size(spans, baskets), group.size if condensed(state) else member
        # From the top of the arena: the gathered rows, the kept siblings, and scratch space.
        gathered = state.arena_end - aligned(4 * total + OVERRUN)
        kept = gathered - aligned(4 * siblings + 4)
        scratch = kept - 8 * max(baskets, siblings) - 8
        members, top = free, aligned(free + 8 * siblings + 8)
        if not has_room(state, top + 12 * total + 8 * siblings + 4 * OVERRUN, state.arena_end - scratch):
            return

        # Join, count, prune.
        rows.gather(gathered, group.cells, group.cells_end, spans, baskets)
        frequent = rows.count_siblings(state, gathered, total, siblings, kept)
        perfect = perfect_count(state, count, prefix + 1, inherited, member)
        joinable, size, extensions = rows.prune(
            state, group, member, kept, frequent, members, perfect, prefix + 1
        )
        rows.reset_counters(state, gathered, total, siblings)
        if extensions == SUBSUMED:
            continue
        length, optional = absorb(state, prefix + 1, inherited, extensions)
        if state.kind != MAXIMAL or not size:
            record(state, length, optional, count)

        if _leads_further(state, length, joinable):
            if size == 1 or not _may_grow(state, length + 1):
                total, baskets = 0, 1  # no join is left, so the baskets are not needed
            if not total or rows.bitsets_pay(members, size, baskets):
                words = bitsets.words_for(baskets)
                packed = bitsets.reserve(top + 8 * words, size, words, top)
                if not has_room(state, end_of(packed), state.arena_end - scratch):
                    return
                packed = rows.as_bitsets(members, kept, joinable, packed, gathered, total, scratch + 8)
                _put_in_order(state, packed, length)
                if merging_pays(state, packed, count):
                    packed = merge_identical(state, packed, end_of(packed))
                _grow_bitsets(state, packed, 0, joinable, length, optional, end_of(packed))
            else:
                baskets = rows.project(state, gathered, total, kept, size, scratch)
                total = rows.gather(top, gathered, state.arena_end, scratch, baskets)
                child, top = rows.as_rows(state, members, joinable, size, top, total, scratch, baskets)
                _grow_rows(state, child, int64(0), joinable, length, optional, top)
        if state.status != RUNNING:
            return


@kernel
def search_tasks(
    states: NDArray[Any],
    shared: int,
    tasks: NDArray[Any],
    dense: Bitsets,
    sparse: Rows,
    prefix: int,
    first: int,
) -> int:
    """Search below members of the root, which is `dense` or `sparse`; the other is empty.

    `tasks` stand for the members from `first` on. Returns the status, still `RUNNING` when no task is left.
    """
    state = states[0]
    while take_task(state, shared, len(tasks)):
        start = state.trail
        if dense.size:  # the rarest members have the largest classes, so they go first
            member = first + len(tasks) - 1 - state.task
            _grow_bitsets(state, dense, member, member + 1, prefix, 0, state.arena)
        else:
            member = first + state.task
            _grow_rows(state, sparse, member, member + 1, prefix, 0, state.arena)
        if state.status != RUNNING:
            return state.status
        finish_task(state, shared, tasks[member - first], start)
    return RUNNING


@kernel
def merge_root(states: NDArray[Any], root: Bitsets, fields: NDArray[np.int64]) -> None:
    """Write the `fields` of the merged class."""
    for place, field in enumerate(merge_identical(states[0], root, states[0].arena)):
        fields[place] = field
