"""Prefix classes on bitsets, for dense data: join is AND, and count is popcount.

A *prefix class* holds the frequent itemsets that add one item, a *member*, to the same prefix. Member j is
joined with the members before it. What stays frequent is the next class; all else is pruned for good,
since deeper joins only see what stayed. The first `joinable` members may be added; the rest are witnesses.
"""

from typing import NamedTuple

from basket.jit.decorators import inline, step
from basket.jit.machine import LANES, int32s, int64s, intersect, popcount
from basket.mining.search.trail import CLOSED, MAXIMAL, State

LOW = 0xFFFFFFFF
"""The low half of a word that packs two numbers."""
SUBSUMED = -1
"""What a join reports when a witness shows that the branch holds nothing closed or maximal."""


class Bitsets(NamedTuple):
    """A class with a bitset for each member, a bit for each basket. Arrays are given by address."""

    members: int
    """int64: count << 32 | slot."""
    items: int
    """int32 by slot."""
    bits: int
    """`words` int64 by slot."""
    shifts: int
    """int64 by word: each bit of the word stands for `1 << shift` identical baskets."""
    words: int
    """1, or whole vectors."""
    slots: int
    joinable: int
    size: int


@inline
def words_for(baskets: int) -> int:
    return 1 if baskets <= 64 else (baskets + 64 * LANES - 1) // (64 * LANES) * LANES


@inline
def aligned(address: int) -> int:
    return (address + 31) & ~31


@inline
def bitset(group: Bitsets, member: int) -> int:
    return group.bits + 8 * group.words * (int64s(group.members)[member] & LOW)


@inline
def count_both(group: Bitsets, target: int, left: int, right: int) -> int:
    """Write the bitset of the baskets in both, and count them."""
    if group.words == 1:
        both = int64s(left)[0] & int64s(right)[0]
        int64s(target)[0] = both
        return popcount(both) << int64s(group.shifts)[0]
    return intersect(target, left, right, group.shifts, group.words)


@inline
def commonest_first(members: int, size: int) -> None:
    """Rare members then meet many candidates and common ones few, so that most joins succeed."""
    keys = int64s(members)
    for position in range(1, size):
        key = keys[position]
        while position and keys[position - 1] < key:
            keys[position] = keys[position - 1]
            position -= 1
        keys[position] = key


@inline
def reserve(free: int, size: int, words: int, shifts: int) -> Bitsets:
    """An empty class with room for `size` members."""
    return Bitsets(free, free + 8 * size, aligned(free + 12 * size), shifts, words, size, 0, 0)


@inline
def child_of(group: Bitsets, free: int) -> Bitsets:
    """An empty class in which each item keeps its slot."""
    bits = aligned(free + 8 * group.size)
    return Bitsets(free, group.items, bits, group.shifts, group.words, group.slots, 0, 0)


@inline
def filled(group: Bitsets, joinable: int, size: int) -> Bitsets:
    return Bitsets(
        group.members, group.items, group.bits, group.shifts, group.words, group.slots, joinable, size
    )


@inline
def end_of(group: Bitsets) -> int:
    return group.bits + 8 * group.words * group.slots


@inline
def join(
    state: State, group: Bitsets, member: int, child: Bitsets, perfect: int, length: int
) -> tuple[Bitsets, int]:
    """Join a member with its siblings into `child`. Siblings that reach the count `perfect` go after the
    path instead. Returns the child, and their number or `SUBSUMED`."""
    own, stride, min_count = bitset(group, member), 8 * group.words, state.min_count
    if state.kind == CLOSED and _is_implied(group, member, child.bits):
        return child, SUBSUMED
    members, path = int64s(child.members), int32s(state.path + 4 * length)
    for sibling in range(member):
        slot = int64s(group.members)[sibling] & LOW
        count = count_both(group, child.bits + stride * slot, own, group.bits + stride * slot)
        members[sibling] = count << 32 | slot
    size = extensions = 0
    for sibling in range(member):
        # Write first and keep later: a branch on the count would be mispredicted half the time.
        members[size] = key = members[sibling]
        count = key >> 32
        if count == perfect:
            path[extensions] = int32s(group.items)[key & LOW]
            extensions += 1
        size += (count >= min_count) & (count != perfect)
    joinable = size
    if state.kind == MAXIMAL or (state.kind == CLOSED and joinable):
        # A maximal leaf falls to any frequent witness; all else only to one in all its baskets.
        fatal = perfect if joinable else min_count
        for witness in range(member + 1, group.size):
            slot = int64s(group.members)[witness] & LOW
            count = count_both(group, child.bits + stride * slot, own, group.bits + stride * slot)
            if count >= fatal:
                return child, SUBSUMED
            members[size] = count << 32 | slot
            size += count >= min_count
    return filled(child, joinable, size), extensions


@inline
def _is_implied(group: Bitsets, member: int, scratch: int) -> bool:
    """Whether a witness is in all the member's baskets. One word of those rules out nearly every witness."""
    own, word = bitset(group, member), 0
    while word < group.words - 1 and not int64s(own)[word]:
        word += 1
    sample, count = int64s(own)[word], int64s(group.members)[member] >> 32
    for witness in range(member + 1, group.size):
        other = bitset(group, witness)
        if not sample & ~int64s(other)[word] and count_both(group, scratch, own, other) == count:
            return True
    return False


@step
def join_all(state: State, group: Bitsets, scratch: int, length: int) -> int:
    """Look ahead for maximal sets: the count of the prefix with every joinable member, put after the path.

    If that is frequent, nothing else in the class can be maximal. Returns 0 if it is not, and `SUBSUMED`
    if it stays frequent with a witness.
    """
    whole, count = bitset(group, 0), 0
    for member in range(group.joinable - 1, -1, -1):
        count = count_both(group, scratch, whole, bitset(group, member))
        if count < state.min_count:
            return 0
        whole = scratch
        int32s(state.path)[length + member] = int32s(group.items)[int64s(group.members)[member] & LOW]
    for witness in range(group.joinable, group.size):
        if count_both(group, scratch + 8 * group.words, whole, bitset(group, witness)) >= state.min_count:
            return SUBSUMED
    return count
