"""Classes on rows, for any data: a pattern is joined with all items at once, by counting what follows it.

A pattern's places are all the events at which it can end, ascending, as in SPADE's id lists (Zaki, 2001).
"""

from basket.jit.decorators import step
from basket.jit.machine import int32s, int64, prefetch
from basket.mining.search.trail import has_room
from basket.mining.sequences.state import ENTRY, HEADER_BYTES, State, add_child, next_child

_LATEST, _CUSTOMERS, _EVENTS = range(3)
AHEAD = 8
"""A span is fetched this many before it is counted."""


@step
def count_children(state: State, places: int, size: int, last: int, listed: bool, first: int) -> int:
    """Write the class of the pattern that ends with the item `last`, from `first` on. Returns its end.

    If the children are to be `listed`, each gets room for its places, which `list_places` can fill.
    """
    cells, starts, stops = int32s(state.items), int32s(state.starts), int32s(state.stops)
    spans, met, tallies, several = int32s(state.scratch), int32s(state.met), state.tallies, state.several

    # A span is a range of cells and its customer: what may follow a place, or may join its step.
    used = spanned = seen = 0
    for place in range(size):
        event = int32s(places)[place]
        start, customer = max(starts[event + 1], seen), int32s(state.owners)[event] + 1
        seen = starts[stops[event]]
        spans[used], spans[used + 1], spans[used + 2] = start, seen, 2 * customer
        used, spanned = used + 3 * (start < seen), spanned + seen - start
        if several:
            start, stop = int64(starts[event]), starts[event + 1]
            while start < stop and cells[start] <= last:
                start += 1
            spans[used], spans[used + 1], spans[used + 2] = start, stop, 2 * customer + 1
            used, spanned = used + 3 * (start < stop), spanned + stop - start
    state.spans, state.spanned = used, spanned

    # Join and count, with no branch on the data.
    entries = 0
    for span in range(0, used, 3):
        prefetch(state.items + 4 * spans[min(span + 3 * AHEAD, used - 3)])
        customer, joins = spans[span + 2] >> 1, spans[span + 2] & 1
        for cell in range(spans[span], spans[span + 1]):
            met[entries] = entry = 2 * cells[cell] + joins
            tally = int32s(tallies + 12 * entry)
            entries += tally[_EVENTS] == 0
            tally[_EVENTS] += 1
            tally[_CUSTOMERS] += tally[_LATEST] != customer
            tally[_LATEST] = customer

    # Prune.
    top, fits = first, has_room(state, first + HEADER_BYTES * entries + 4 * spanned, 0)
    for place in range(entries):
        tally = int32s(tallies + 12 * met[place])
        if fits and tally[_CUSTOMERS] >= state.min_count:
            top = add_child(top, 0, met[place], tally[_CUSTOMERS], tally[_EVENTS] * listed)
        tally[_LATEST] = tally[_CUSTOMERS] = tally[_EVENTS] = 0
    return top


@step
def list_places(state: State, first: int, top: int) -> None:
    """Fill the lists of the class that was just counted, in one more pass over its spans."""
    cells, event_of, spans = int32s(state.items), int32s(state.event_of), int32s(state.scratch)
    cursors, lists = int32s(state.tallies), int32s(first)
    child = first
    while child < top:
        cursors[int32s(child)[ENTRY]] = (child + HEADER_BYTES - first) >> 2
        child = next_child(child)
    for span in range(0, state.spans, 3):
        prefetch(state.event_of + 4 * spans[min(span + 3 * AHEAD, state.spans - 3)])
        joins = spans[span + 2] & 1
        for cell in range(spans[span], spans[span + 1]):
            # A pruned entry's cursor stays at 0, the first child's `MEMBER`, which rows do not use.
            entry = 2 * cells[cell] + joins
            cursor = cursors[entry]
            lists[cursor], cursors[entry] = event_of[cell], cursor + (cursor > 0)
    child = first
    while child < top:
        cursors[int32s(child)[ENTRY]] = 0
        child = next_child(child)
