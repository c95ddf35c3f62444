"""Prefix classes as rows of members, for sparse data, where most pairs of siblings never meet.

A member is joined with all its siblings at once, by counting what its own baskets hold. Each step is one
flat loop over rows laid end to end, with no branch on the data: rows are short, and a mispredicted end of
row costs more than the row.
"""

from typing import NamedTuple

from basket.jit.decorators import inline
from basket.jit.machine import OVERRUN, at_least, clear, copy, int32s, int64s, lowest_bit
from basket.mining.search.bitsets import (
    LOW,
    SUBSUMED,
    Bitsets,
    aligned,
    filled,
    words_for,
)
from basket.mining.search.trail import State, condensed

END = -1
"""Follows each gathered row. Arrays by member have a spare entry at this index."""
DROPPED = -2


class Rows(NamedTuple):
    """A class whose baskets are rows of member numbers, ascending. Arrays are given by address."""

    members: int
    """int64: count << 32 | item."""
    cells: int
    """int32: the rows."""
    cells_end: int
    spans: int
    """int64: start << 32 | stop, in `cells`. For each basket of a member, the part to join it with."""
    firsts: int
    """int32 by member: where its spans start."""
    lasts: int
    """int32 by member: where they stop."""
    joinable: int
    size: int


@inline
def span(start: int, position: int, stop: int, witnesses: bool) -> int:
    """The part of a row that the member at `position` is joined with: what precedes it, or all."""
    return start << 32 | (stop if witnesses else position)


@inline
def gathered_size(spans: int, baskets: int) -> int:
    total = baskets
    for basket in range(baskets):
        total += (int64s(spans)[basket] & LOW) - (int64s(spans)[basket] >> 32)
    return total


@inline
def gather(target: int, cells: int, cells_end: int, spans: int, baskets: int) -> int:
    """Lay the spans end to end, each followed by `END`. Returns the number of cells."""
    total = 0
    for basket in range(baskets):
        start, stop = int64s(spans)[basket] >> 32, int64s(spans)[basket] & LOW
        copy(
            target + 4 * total, cells + 4 * start, 4 * (stop - start), cells + 4 * stop + OVERRUN <= cells_end
        )
        total += stop - start + 1
        int32s(target)[total - 1] = END
    return total


@inline
def count_siblings(state: State, gathered: int, total: int, siblings: int, kept: int) -> int:
    """Count each sibling, and list in `kept`, ascending, those that reach the threshold."""
    counters, cells, frequent = int32s(state.counters), int32s(gathered), 0
    for cell in range(total):
        counters[cells[cell]] += 1
    counters[END] = 0
    if _sweep_pays(total, siblings):
        for first in range(0, siblings, 64):
            reached = at_least(state.counters + 4 * first, state.min_count)
            while reached:
                int32s(kept)[frequent] = first + lowest_bit(reached)
                frequent, reached = frequent + 1, reached & reached - 1
        return frequent
    for cell in range(total):
        sibling, place = cells[cell], frequent
        if counters[sibling] >= state.min_count:
            counters[sibling] = -counters[sibling]  # listed
            while place and int32s(kept)[place - 1] > sibling:
                int32s(kept)[place], place = int32s(kept)[place - 1], place - 1
            int32s(kept)[place], frequent = sibling, frequent + 1
    return frequent


@inline
def _sweep_pays(total: int, siblings: int) -> bool:
    """Whether to visit all counters, a vector at a time, or those of the cells one by one."""
    return siblings < 12 * total


@inline
def prune(
    state: State, group: Rows, member: int, kept: int, frequent: int, members: int, perfect: int, length: int
) -> tuple[int, int, int]:
    """Make the frequent siblings the child's `members`. Perfect ones leave `kept`, and go after the path.

    Returns how many are joinable, how many there are, and the perfect extensions or `SUBSUMED`.
    """
    joinable = size = extensions = 0
    subsumed = False
    for place in range(frequent):
        sibling = int32s(kept)[place]
        count, item = abs(int32s(state.counters)[sibling]), int64s(group.members)[sibling] & LOW
        int32s(kept)[size], int64s(members)[size] = sibling, count << 32 | item
        int32s(state.path)[length + extensions] = item
        size += (count != perfect) & (sibling != member)
        joinable += (count != perfect) & (sibling < member)
        extensions += (count == perfect) & (sibling < member)
        subsumed |= (count == perfect) & (sibling > member)
    return joinable, size, SUBSUMED if subsumed else extensions


@inline
def reset_counters(state: State, gathered: int, total: int, siblings: int) -> None:
    if _sweep_pays(total, siblings):
        clear(state.counters, 4 * siblings)
    else:
        for cell in range(total):
            int32s(state.counters)[int32s(gathered)[cell]] = 0


@inline
def bitsets_pay(members: int, size: int, baskets: int) -> bool:
    """Compare the processor cycles that each form would take for the joins of a class."""
    cells = 0.0
    for member in range(size):
        cells += int64s(members)[member] >> 32
    words, pairs = words_for(baskets), cells * cells / baskets / 2
    return size * size / 2 * (3 if words == 1 else 5 + words) < 5 * pairs + 12 * cells + 150 * size


@inline
def as_bitsets(
    members: int,
    kept: int,
    joinable: int,
    group: Bitsets,
    gathered: int,
    total: int,
    column: int,
) -> Bitsets:
    """Pack the kept siblings of the gathered rows into an empty class, 64 baskets at a time.

    `column` has a word for each sibling. Only those of the kept ones are cleared and read.
    """
    size, words = group.slots, group.words
    for member in range(size):
        int64s(group.members)[member] = int64s(members)[member] & ~LOW | member
        int32s(group.items)[member] = int64s(members)[member] & LOW
    cell = 0
    for word in range(words):
        int64s(group.shifts)[word] = 0
        for member in range(size):
            int64s(column)[int32s(kept)[member]] = 0
        bit = 1
        while bit and cell < total:
            sibling = int32s(gathered)[cell]
            int64s(column)[sibling] |= bit
            bit, cell = bit << (sibling == END), cell + 1
        for member in range(size):
            int64s(group.bits)[words * member + word] = int64s(column)[int32s(kept)[member]]
    return filled(group, joinable, size)


@inline
def project(state: State, gathered: int, total: int, kept: int, size: int, spans: int) -> int:
    """Reduce the gathered rows, in place, to the kept siblings under their new numbers.

    Rows that still hold a pair go to `spans`. Returns their number.
    """
    recode, cells, stops = int32s(state.recode), int32s(gathered), int64s(spans)
    for member in range(size):
        recode[int32s(kept)[member]] = member
    for cell in range(total):  # a pass of its own: within the next, its loads would wait for the stores
        cells[cell] = recode[cells[cell]]
    for member in range(size):
        recode[int32s(kept)[member]] = DROPPED
    written = rows = 0
    for cell in range(total):
        member = cells[cell]
        cells[written], stops[rows] = member, written
        written += member >= 0
        rows += member == END
    baskets = start = 0
    for row in range(rows):
        stop = stops[row]
        int64s(spans)[baskets] = start << 32 | stop
        baskets += stop - start > 1
        start = stop
    return baskets


@inline
def as_rows(
    state: State, members: int, joinable: int, size: int, cells: int, total: int, spans: int, baskets: int
) -> tuple[Rows, int]:
    """Index gathered rows by member, in the room after them. Returns the class and where it ends."""
    cells_end = cells + 4 * total + OVERRUN
    firsts, lasts = cells_end, cells_end + 4 * size + 4
    group = Rows(members, cells, cells_end, aligned(lasts + 4 * size), firsts, lasts, joinable, size)
    int32s(lasts)[END], place = 0, baskets
    for member in range(size):
        int32s(firsts)[member] = int32s(lasts)[member] = place
        place += int64s(members)[member] >> 32
    basket = start = 0
    witnesses = condensed(state)
    for cell in range(total):
        member = int32s(cells)[cell]
        stop = start + (int64s(spans)[basket] & LOW) - (int64s(spans)[basket] >> 32)
        int64s(group.spans)[int32s(lasts)[member]] = span(start, cell, stop, witnesses)
        int32s(lasts)[member] += 1
        start += (cell + 1 - start) * (member == END)
        basket += member == END
    return group, group.spans + 8 * place
