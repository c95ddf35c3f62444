"""Whether a pattern is closed, from its own customers alone, as in BIDE (Wang and Han, 2004).

It is not if one more item fits into it for every customer: as a step of its own, or in one of its steps. If
the item fits without making any later step later, it fits into all patterns that start with this one too.
"""

from basket.jit.decorators import step
from basket.jit.machine import int32s, int64, int64s
from basket.mining.sequences.state import State

IS_CLOSED, HAS_ROOM, DEAD_END = range(3)
"""A pattern at a dead end is not closed, and nor is any that the search would grow from it."""
_ANY_ITEM = 1 << 31


@step
def closure(state: State, length: int, owners: int, places: int, size: int, count: int) -> int:
    """The verdict on the path, whose `places` give its `count` customers, some perhaps several times."""
    path, firsts, steps = int32s(state.path), int32s(state.met), int64(0)  # `firsts`: step -> its first entry
    for position in range(length):
        firsts[steps] = position
        steps += 1 - (path[position] & 1)
    firsts[steps] = length

    matched = place = 0  # the first few customers rule out most items, so the others wait until needed
    for verdict in range(DEAD_END, IS_CLOSED, -1):
        # Slot 2s lies before step s, and slot 2s + 1 in it.
        for slot in range(0, 2 * steps + (verdict == HAS_ROOM), 2 - state.several):
            number, inside = slot >> 1, slot & 1
            own = firsts[number + inside] - firsts[number]  # the step's own items, which always fit
            # The last step may still grow, and then lie in any of its events. So each of those must hold
            # the item, and the item must be one that the step can no longer take.
            in_each = verdict == DEAD_END and slot == 2 * steps - 1
            highest = path[length - 1] >> 1 if in_each else _ANY_ITEM
            state.stamp = start = state.stamp + 1
            customer, left = 0, own + 1
            while customer < count and left > own:
                earliest = state.scratch + 8 * (steps + 2) * customer
                latest = earliest + 4 * (steps + 2)
                if customer == matched:
                    owner, matched = int64(int32s(owners)[int32s(places)[place]]), matched + 1
                    _match(state, owner, steps, earliest, latest)
                    while place < size and int32s(owners)[int32s(places)[place]] == owner:
                        place += 1
                event, left = int32s(earliest)[number] + 1, 0
                stop = int64(int32s(earliest if verdict == DEAD_END else latest)[number + 1 + inside])
                while event < stop:
                    first = _find(state, number, event, stop, int64(1)) if inside else event
                    event = first + 1 if inside else stop
                    if first < stop:
                        left = _stamp(state, first, event, highest, start) + left * (not in_each)
                        state.stamp += in_each
                customer, state.stamp = customer + 1, state.stamp + (not in_each)
            if left > own:
                return verdict
    return IS_CLOSED


@step
def _match(state: State, customer: int, steps: int, earliest: int, latest: int) -> None:
    """Write the first event at which each step can lie, and the last, between the bounds of the history."""
    early, late = int32s(earliest), int32s(latest)
    before, stop = int32s(state.bounds)[customer] - 1, int64(int32s(state.bounds)[customer + 1])
    early[0], early[steps + 1], late[steps + 1] = before, stop, stop
    for ahead in range(steps):
        back = steps - 1 - ahead
        early[ahead + 1] = _find(state, ahead, early[ahead] + 1, stop, int64(1))
        late[back + 1] = _find(state, back, late[back + 2] - 1, before, int64(-1))


@step
def _find(state: State, number: int, event: int, stop: int, direction: int) -> int:
    """The first event from this one on that holds the step of this number, or else `stop`."""
    path, cells, starts = int32s(state.path), int32s(state.items), int32s(state.starts)
    first, last = int32s(state.met)[number], int32s(state.met)[number + 1]
    while event != stop:
        wanted = int64(first)
        for cell in range(starts[event], starts[event + 1]):
            wanted += cells[cell] == path[wanted] >> 1
            if wanted == last:
                return event
        event += direction
    return stop


@step
def _stamp(state: State, event: int, stop: int, highest: int, start: int) -> int:
    """Stamp the items of these events that had each stamp since `start`. Returns how many got it just now."""
    marks, stamp, count = int64s(state.marks), state.stamp, 0
    for cell in range(int32s(state.starts)[event], int32s(state.starts)[stop]):
        item = int32s(state.items)[cell]
        if (item <= highest) & ((marks[item] == stamp - 1) | ((stamp == start) & (marks[item] < stamp))):
            marks[item], count = stamp, count + 1
    return count
