"""Classes on bitsets, once few items are left: 64 of them are counted with one word of each customer.

The histories of a pattern are packed once, from its first place on and with only the *members* of its class.
All patterns below it use that packing, as nothing else can be frequent there. A limit on gaps breaks this:
with it, an item may be too late for one step, and in time for the next.

A pattern's list has one place for each customer, the first. The others are in a bitset, its *ends*, as in
SPAM (Ayres et al., 2002).
"""

from typing import NamedTuple

from basket.jit.bit_counts import count_bits
from basket.jit.decorators import inline, step
from basket.jit.machine import at_least, clear, int32s, int64, int64s, lowest_bit, popcount, prefetch
from basket.mining.search.bitsets import LOW, aligned
from basket.mining.search.rows import DROPPED
from basket.mining.search.trail import has_room
from basket.mining.sequences.rows import AHEAD
from basket.mining.sequences.state import ENTRY, HEADER_BYTES, MEMBER, State, add_child, next_child

_MOST_WORDS = 1 << 21
"""In a packing of over 64 members."""
_FEW_CHILDREN, _DENSE = 6, 3
"""A pass for each child pays if they are so few, or hold a customer in so many."""


class Masks(NamedTuple):
    """Packed events, numbered from 1. Arrays are given by address."""

    items: int
    """int32 by member."""
    owners: int
    """int32 by event."""
    stops: int
    """int32 by event: where its history ends."""
    sources: int
    """int32 by event: its number before the packing."""
    held: int
    """For each word of members, an int64 by event: the members in it."""
    later: int
    """The same for the members in its customer's later events."""
    bitsets: int
    """For each member, `stride` bytes: the events that hold it."""
    places: int
    """int32 by customer: the event before their first. The packing ends after these."""
    words: int
    events: int
    stride: int


@inline
def masks_pay(state: State, children: int, customers: int) -> bool:
    """Whether a word for each 64 children costs less than the rows that were just counted."""
    words = children // 64 + 1
    fits = words * state.spanned <= _MOST_WORDS and 8 * (words - 2) * customers <= state.spanned
    return not state.has_gaps and (words == 1 or fits)


@step
def pack(state: State, places: int, size: int, last: int, first: int, top: int) -> Masks:
    """Pack the class on rows from `first` to `top`, in the room after it. The item `last` is member 0."""
    recode, items, members = int32s(state.recode), int32s(top), 1
    recode[last], items[0] = 0, last
    child = first
    while child < top:
        item = int32s(child)[ENTRY] >> 1
        if recode[item] == DROPPED:
            recode[item], items[members] = members, item
            members += 1
        child = next_child(child)

    # Gather the members' cells, as event << 32 | member.
    cells, event_of, starts = int32s(state.items), int32s(state.event_of), int32s(state.starts)
    kept, total, seen, customers = int64s(state.scratch), 0, 0, 0
    for place in range(size):
        soon = starts[int32s(places)[min(place + AHEAD, size - 1)]]
        prefetch(state.items + 4 * soon)
        prefetch(state.event_of + 4 * soon)
        event = int32s(places)[place]
        start, stop = max(starts[event], seen), starts[int32s(state.stops)[event]]
        for cell in range(start, stop):
            member = recode[cells[cell]]
            kept[total] = event_of[cell] << 32 | member
            total += member >= 0
        seen, customers = stop, customers + (start < stop)
    for member in range(members):
        recode[items[member]] = DROPPED

    words, events, stride = (members + 63) // 64, total + 2, aligned(total // 8 + 16)
    owners = top + 4 * members
    stops, sources, held = owners + 4 * events, owners + 8 * events, aligned(owners + 12 * events)
    bitsets = held + 8 * words * events
    later = bitsets + members * stride
    masks = Masks(
        top, owners, stops, sources, held, later, bitsets, later + bitsets - held, words, events, stride
    )
    if has_room(state, masks.places + 4 * customers + 4, 0):
        clear(held, later - held)
        _fill(state, masks, total)
    return masks


@inline
def _fill(state: State, masks: Masks, total: int) -> None:
    kept, owners, stops = int64s(state.scratch), int32s(masks.owners), int32s(masks.stops)
    owner_of, event, previous = int32s(state.owners), 0, -1
    for cell in range(total):
        source, member = kept[cell] >> 32, kept[cell] & LOW
        event, previous = event + (source != previous), source
        owners[event], int32s(masks.sources)[event] = owner_of[source], source
        int64s(masks.held)[(member >> 6) * masks.events + event] |= 1 << (member & 63)
        int64s(masks.bitsets + member * masks.stride)[event >> 6] |= 1 << (event & 63)
    owners[0] = owners[event + 1] = -1
    customers = 0
    for before in range(event):
        int32s(masks.places)[customers] = before
        customers += owners[before] != owners[before + 1]
    for word in range(masks.words):
        held, later = (
            int64s(masks.held + 8 * word * masks.events),
            int64s(masks.later + 8 * word * masks.events),
        )
        members = stop = 0
        for place in range(event, 0, -1):
            goes_on = -(owners[place] == owners[place + 1])
            later[place] = members = (members | held[place + 1]) & goes_on
            stops[place] = stop = stop & goes_on | (place + 1) & ~goes_on


@inline
def _next_bit(bitset: int, event: int, stop: int) -> int:
    """The first event of the bitset from this one on, or some number from `stop` up."""
    while event < stop:
        bits = int64s(bitset + (event >> 3))[0] >> (event & 7)
        if bits:
            return event + lowest_bit(bits)
        event += 56
    return event


@step
def join(
    state: State, masks: Masks, ends: int, places: int, size: int, entry: int, listed: bool, first: int
) -> int:
    """Write the class of the pattern that ends with `entry`, from `first` on. Returns its end.

    `places` are those of its parent in its own customers, and become its own.
    """
    events, words, counts, opens = int32s(places), int64s(state.scratch), int32s(state.met), 1 - (entry & 1)
    for customer in range(size):
        events[customer] = _next_bit(ends, events[customer] + opens, masks.events)
    top = first
    for turn in range(masks.words << state.several):
        word, joins = turn >> state.several, turn & state.several
        if joins:
            held = int64s(masks.held + 8 * word * masks.events)
            for customer in range(size):
                event, members = int64(events[customer]), 0
                stop = int32s(masks.stops)[event]
                while event < stop:
                    members, event = members | held[event], _next_bit(ends, event + 1, stop)
                words[customer] = members
        else:
            later = int64s(masks.later + 8 * word * masks.events)
            for customer in range(size):
                words[customer] = later[events[customer]]
        count_bits(state.met, state.scratch, size)
        frequent = rest = at_least(state.met, state.min_count)
        if not has_room(state, top + popcount(frequent) * (HEADER_BYTES + 4 * size), 4):
            return first
        start, children, total = top, 0, 0
        while rest:
            bit, rest = lowest_bit(rest), rest & rest - 1
            item, count = int32s(masks.items)[64 * word + bit], counts[bit]
            if joins and item <= entry >> 1:
                frequent ^= 1 << bit
            else:
                counts[bit] = (top + HEADER_BYTES - first) >> 2  # from here on, the cursor of its list
                top = add_child(top, 64 * word + bit, 2 * item + joins, count, count * listed)
                children, total = children + 1, total + count
        if listed and (children - _FEW_CHILDREN) * size <= _DENSE * total:
            _sift(state.scratch, places, size, start, top)
        elif listed:
            for customer in range(size):
                rest, event = words[customer] & frequent, int64(events[customer])
                while rest:
                    bit, rest = lowest_bit(rest), rest & rest - 1
                    int32s(first)[counts[bit]] = event
                    counts[bit] += 1
    return top


@inline
def _sift(words: int, places: int, size: int, child: int, top: int) -> None:
    """Fill each child's list in a pass of its own, with no branch on the data."""
    while child < top:
        bit, cursor, end = int32s(child)[MEMBER] & 63, child + HEADER_BYTES, next_child(child)
        following = int32s(end)[0]  # which the pass may overwrite
        for customer in range(size):
            int32s(cursor)[0] = int32s(places)[customer]
            cursor += 4 * (int64s(words)[customer] >> bit & 1)
        int32s(end)[0], child = following, end
