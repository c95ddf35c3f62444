"""Prefix classes as rows with money, and the upper bounds that prune them.

Utility is not monotone: a superset is in fewer baskets, but brings more in each. So where the frequent
search prunes on a count, this one prunes on the most that any superset could bring, as EFIM does (Zida et
al., 2015). A bound takes in gains alone, and no row's share of it is below 0, since a superset may shed the
baskets in which it loses. Under `max_len`, it takes in only as many items as can still be added.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from basket.jit.decorators import inline, step
from basket.jit.machine import clear, fetch_add, int32s, int64s, lowest_bit
from basket.mining.search import trail
from basket.mining.search.bitsets import LOW, aligned
from basket.mining.search.rows import DROPPED

STATE = np.dtype(
    [
        (name, np.int64)
        for name in (
            *(trail.STATE.names or ()),
            "min_utility",
            "bounds",  # an int64 beside each of the `counters`
            "steps",  # cells that the current task has visited
            "paid",  # those of them that have been taken from
            "steps_left",  # this counter, which the threads share
            "most_bytes",  # of the classes on one path
        )
    ],
    align=True,
)
UtilityState = Annotated[Any, STATE]

COUNT, UTILITY, BOUND, GAINFUL, FIRST, LAST = range(6)
"""Of the prefix with a member: its baskets, its utility, the most that a longer set could bring, the baskets
in which the member loses nothing, and where its spans start and stop."""
_FIELDS = 6
_STEPS_A_CLASS, _STEPS_A_ROW = 40, 6
"""Their upkeep, in visits to a cell."""
_STEPS_A_PAYMENT = 100_000
_MOST_SLOTS = 1024  # times any utility, this fits 64 bits


class ValuedRows(NamedTuple):
    """A class whose baskets are rows of members with their utilities. Arrays are given by address."""

    items: int
    """int32 by member."""
    members: int
    """int64: the fields of each member."""
    cells: int
    """int32: the rows. Each starts with its weight, the baskets that it stands for. Members ascend."""
    values: int
    """int64 by cell: the member's utility; beside the weight, that of the prefix."""
    spans: int
    """int64: start << 32 | position, for each row in which a member has siblings before it."""
    size: int
    baskets: int
    """Those that hold a member."""
    utility: int
    """Of the prefix, in those baskets."""
    end: int


@inline
def fields_of(members: int, member: int) -> Any:
    return int64s(members + 8 * _FIELDS * member)


@inline
def pay(state: UtilityState, steps: int) -> int:
    """Charge the current task with this many steps in all. Returns those that are left to the search."""
    due, state.paid = steps - state.paid, steps
    return fetch_add(state.steps_left, -due) - due


@step
def project(
    state: UtilityState, group: ValuedRows, spans: int, rows: int, siblings: int, length: int, free: int
) -> ValuedRows:
    """Join the member at the end of these spans with its siblings. The path, with it, has `length` items.

    The class is built above `free`. It is empty if no sibling is promising, or if the search must end.
    """
    empty = ValuedRows(0, 0, 0, 0, 0, 0, 0, 0, 0)
    further = min(state.max_len - length - 1, _MOST_SLOTS)
    # From the top of the arena: the siblings that were met, a mark for each promising one, the new rows'
    # spans, and a hash table of those.
    bits = 1
    while 1 << bits < 2 * rows:
        bits += 1
    met = state.arena_end - aligned(4 * siblings + 4)
    marks = met - aligned(siblings // 8 + 8)
    distinct = marks - 8 * rows
    table = distinct - (8 << bits)
    if (
        state.steps > state.paid + _STEPS_A_PAYMENT and pay(state, state.steps) < 0
    ) or free - state.arena > state.most_bytes:
        state.status = trail.TOO_LONG
    items, members = free, aligned(free + 4 * siblings)
    if not trail.has_room(state, members + 8 * _FIELDS * siblings, state.arena_end - table):
        return empty

    n_met, total = _add_up_bounds(state, group, spans, rows, further, met)
    state.steps += _STEPS_A_CLASS + _STEPS_A_ROW * rows + total + siblings // 64
    size, occurrences = _prune(state, n_met, met, siblings, marks, members)
    if not size:
        return empty

    room = min(total, occurrences) + rows + 1
    values = members + 8 * _FIELDS * size
    cells = values + 8 * room
    index = aligned(cells + 4 * room)
    if not trail.has_room(state, index + 8 * room, state.arena_end - table):
        return empty
    for member in range(size):
        sibling = int32s(met)[member]
        int32s(items)[member], int32s(state.recode)[sibling] = int32s(group.items)[sibling], member
    last = int32s(met)[size - 1]
    rows, kept = _merge_rows(state, group, spans, rows, last, cells, values, distinct, table, bits)
    place = 0
    for member in range(size):
        int32s(state.recode)[int32s(met)[member]] = DROPPED
        own = fields_of(members, member)
        own[FIRST] = own[LAST] = place
        place += min(own[COUNT], rows)
    if not trail.has_room(state, index + 8 * place, state.arena_end - table):
        return empty
    state.steps += _STEPS_A_ROW * (rows + size) + total + 2 * kept
    needed = max(state.min_len - length - 1, 1)
    baskets, utility = _measure(members, cells, values, index, distinct, rows, further, needed)
    return ValuedRows(
        items, members, cells, values, index, size, baskets, utility, aligned(index + 8 * place)
    )


@inline
def _most_from(gains: int, best: int, second: int, further: int) -> int:
    """The most that `further` items can bring, from the sum of some items' gains and the two highest."""
    if further == _MOST_SLOTS:
        return gains
    return min(gains, best + (further - 1) * second) if further else 0


@inline
def _add_up_bounds(
    state: UtilityState, group: ValuedRows, spans: int, rows: int, further: int, met: int
) -> tuple[int, int]:
    """Count each sibling, and bound the sets that hold it: its *local utility*.

    Returns the number of siblings that are now listed in `met`, and that of the cells.
    """
    cells, values = int32s(group.cells), int64s(group.values)
    counters, bounds = int32s(state.counters), int64s(state.bounds)
    n_met = total = 0
    for row in range(rows):
        start, stop = int64s(spans)[row] >> 32, int64s(spans)[row] & LOW
        weight, prefix = cells[start], values[start] + values[stop]
        gains = best = second = 0
        cell = start + 1
        while cell < stop:
            gain = max(values[cell], 0)
            gains, best, second, cell = gains + gain, max(best, gain), max(second, min(best, gain)), cell + 1
        others = _most_from(gains, best, second, further)
        cell = start + 1
        while cell < stop:
            sibling = cells[cell]
            int32s(met)[n_met] = sibling
            n_met += counters[sibling] == 0
            counters[sibling] += weight
            bounds[sibling] += max(prefix + min(gains, others + values[cell]), 0)
            cell += 1
        total += stop - start - 1
    return n_met, total


@inline
def _prune(
    state: UtilityState, n_met: int, met: int, siblings: int, marks: int, members: int
) -> tuple[int, int]:
    """Leave the promising siblings in `met`, ascending, and make them `members`. Resets the counters.

    Returns their number, and the sum of their counts.
    """
    counters, bounds = int32s(state.counters), int64s(state.bounds)
    words = siblings // 64 + 1
    clear(marks, 8 * words)
    for place in range(n_met):
        sibling = int32s(met)[place]
        promising = (bounds[sibling] >= state.min_utility) & (counters[sibling] >= state.min_count)
        int64s(marks)[sibling >> 6] |= promising << (sibling & 63)
        counters[sibling] *= promising
        bounds[sibling] = 0
    size = occurrences = 0
    for word in range(words):
        marked = int64s(marks)[word]
        while marked:
            sibling = 64 * word + lowest_bit(marked)
            own = fields_of(members, size)
            own[COUNT], own[UTILITY], own[BOUND], own[GAINFUL] = counters[sibling], 0, 0, 0
            int32s(met)[size], counters[sibling] = sibling, 0
            size, occurrences, marked = size + 1, occurrences + own[COUNT], marked & marked - 1
    return size, occurrences


@inline
def _merge_rows(
    state: UtilityState,
    group: ValuedRows,
    spans: int,
    rows: int,
    last: int,
    new_cells: int,
    new_values: int,
    distinct: int,
    table: int,
    bits: int,
) -> tuple[int, int]:
    """Copy each span's promising siblings, up to the `last`. Rows with the same ones are added up into one.

    Returns the number of rows, whose spans go to `distinct`, and that of their cells.
    """
    cells, values, slots = int32s(new_cells), int64s(new_values), int64s(table)
    clear(table, 8 << bits)
    n_distinct = first = 0
    for row in range(rows):
        cell, stop = int64s(spans)[row] >> 32, int64s(spans)[row] & LOW
        cells[first] = int32s(group.cells)[cell]
        values[first] = int64s(group.values)[cell] + int64s(group.values)[stop]
        end, key, cell = first + 1, 0, cell + 1
        while cell < stop and int32s(group.cells)[cell] <= last:
            member = int32s(state.recode)[int32s(group.cells)[cell]]
            cells[end], values[end] = member, int64s(group.values)[cell]
            spread = (member - DROPPED) * 0x5851F42D4C957F2D
            end, key, cell = end + (member >= 0), key + (spread ^ spread >> 29), cell + 1
        if end == first + 1:
            continue
        slot = key * 0x2545F4914F6CDD1D >> 64 - bits & (1 << bits) - 1
        while slots[slot] and not _holds_the_same(new_cells, slots[slot], first, end):
            slot = slot + 1 & (1 << bits) - 1
        if slots[slot]:
            twin, cell = (slots[slot] >> 32) - first, first
            cells[twin + first] += cells[first]
            while cell < end:
                values[twin + cell] += values[cell]
                cell += 1
        else:
            slots[slot] = int64s(distinct)[n_distinct] = first << 32 | end
            n_distinct, first = n_distinct + 1, end
    return n_distinct, first


@inline
def _holds_the_same(cells: int, span: int, first: int, end: int) -> bool:
    apart, cell = (span >> 32) - first, end - 1
    if (span & LOW) - end != apart:
        return False
    while cell > first and int32s(cells)[cell] == int32s(cells)[cell + apart]:
        cell -= 1
    return cell == first


@inline
def _measure(
    members: int, cells: int, values: int, spans: int, distinct: int, rows: int, further: int, needed: int
) -> tuple[int, int]:
    """Add up each member's fields, and list the rows that have `needed` siblings before it.

    Its bound is the *subtree utility*. Returns the baskets, and the prefix's utility in them.
    """
    baskets = utility = 0
    for row in range(rows):
        start, stop = int64s(distinct)[row] >> 32, int64s(distinct)[row] & LOW
        weight, prefix = int32s(cells)[start], int64s(values)[start]
        baskets, utility = baskets + weight, utility + prefix
        gains = best = second = 0
        cell = start + 1
        while cell < stop:
            own, value = fields_of(members, int32s(cells)[cell]), int64s(values)[cell]
            own[UTILITY] += prefix + value
            own[GAINFUL] += weight * (value >= 0)
            if cell - start > needed:
                own[BOUND] += max(prefix + value + _most_from(gains, best, second, further), 0)
                int64s(spans)[own[LAST]] = start << 32 | cell
                own[LAST] += 1
            gain = max(value, 0)
            gains, best, second, cell = gains + gain, max(best, gain), max(second, min(best, gain)), cell + 1
    return baskets, utility
