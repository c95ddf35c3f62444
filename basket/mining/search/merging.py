"""Re-projection: shorten a class's bitsets by merging the baskets that its members cannot tell apart."""

from math import log

from basket.jit.decorators import inline, step
from basket.jit.machine import LANES, clear, copy_vector, int32s, int64s, popcount, transpose
from basket.mining.search.bitsets import LOW, Bitsets, aligned, bitset, end_of, filled, reserve, words_for
from basket.mining.search.trail import State, has_room

WIDEST = 64
"""Members of a class whose baskets still fit a word each."""
_BLOCK = 8 * LANES * 64
_JOINS_A_MERGE = 1200
"""Merging costs about as much as this many joins."""


@inline
def merging_pays(state: State, group: Bitsets, count: int) -> bool:
    """Whether the joins expected below this class, were its members independent, outweigh a merge."""
    if group.words <= 2 * LANES or group.joinable < 10 or group.size > WIDEST:
        return False
    typical = int64s(group.members)[group.joinable // 2] >> 32
    depth = log(state.min_count / count) / log(typical / (count + 1)) + 1
    joins = level = float(group.joinable)
    for size in range(2, int(min(depth, group.joinable)) + 1):
        level *= (group.joinable - size + 1) / size
        joins += level
    return joins > 2 * _JOINS_A_MERGE


@step
def merge_identical(state: State, group: Bitsets, free: int) -> Bitsets:
    """The same class, above `free`, with one weighted bit for the baskets that hold the same members."""
    most_words = group.words + 32 + LANES
    merged = reserve(aligned(free) + 8 * most_words, group.size, most_words, aligned(free))
    room = 8 * 64 * most_words
    if not has_room(state, end_of(merged), 4 * room + _BLOCK):
        return group
    masks = state.arena_end - room
    weights, spare, block = masks - room, masks - 3 * room, masks - 3 * room - _BLOCK

    baskets = _to_masks(group, masks, weights, block)
    baskets = _add_up_equals(masks, weights, baskets, spare)
    words = _spread_weights(masks, weights, baskets, spare, merged.shifts)
    merged = filled(reserve(merged.members, group.size, words, merged.shifts), group.joinable, group.size)
    for member in range(group.size):
        key = int64s(group.members)[member]
        int64s(merged.members)[member] = key & ~LOW | member
        int32s(merged.items)[member] = int32s(group.items)[key & LOW]
    _to_bitsets(merged, spare, block)
    return merged


@inline
def _to_masks(group: Bitsets, masks: int, weights: int, block: int) -> int:
    """A word for each basket, a bit for each member. A basket with under two members is in no join."""
    baskets = 0
    for first in range(0, group.words, LANES):
        for member in range(group.size):
            copy_vector(block + 8 * LANES * member, bitset(group, member) + 8 * first)
        clear(block + 8 * LANES * group.size, 8 * LANES * (64 - group.size))
        transpose(block)
        for cell in range(64 * LANES):
            mask = int64s(block)[cell]
            int64s(masks)[baskets] = mask
            int64s(weights)[baskets] = 1 << int64s(group.shifts)[first + (cell & LANES - 1)]
            baskets += popcount(mask) > 1
    return baskets


@inline
def _add_up_equals(masks: int, weights: int, baskets: int, table: int) -> int:
    """Keep the first of each mask, with the weight of all. `table` is an open-addressing hash table."""
    bits = 1
    while 1 << bits < 2 * baskets:
        bits += 1
    clear(table, 4 << bits)
    slots, last, distinct = int32s(table), (1 << bits) - 1, 0
    for basket in range(baskets):
        mask, weight = int64s(masks)[basket], int64s(weights)[basket]
        slot = (mask * 0x5851F42D4C957F2D >> 64 - bits) & last
        while slots[slot] and int64s(masks)[slots[slot] - 1] != mask:
            slot = (slot + 1) & last
        if slots[slot]:
            int64s(weights)[slots[slot] - 1] += weight
        else:
            int64s(masks)[distinct], int64s(weights)[distinct] = mask, weight
            distinct += 1
            slots[slot] = distinct
    return distinct


@inline
def _spread_weights(masks: int, weights: int, baskets: int, spread: int, shifts: int) -> int:
    """List each basket once for each binary digit of its weight, so that a word has one weight.

    Returns the number of words. Once the remaining weight fits a word, baskets are just repeated.
    """
    filled_bits = shift = 0
    while baskets:
        remaining = 0
        for basket in range(baskets):
            remaining += int64s(weights)[basket]
        first_word, heavier = filled_bits >> 6, 0
        for basket in range(baskets):
            mask, weight = int64s(masks)[basket], int64s(weights)[basket]
            if remaining <= 64:
                for _ in range(weight):
                    int64s(spread)[filled_bits] = mask
                    filled_bits += 1
            else:
                int64s(spread)[filled_bits] = mask
                filled_bits += weight & 1
                int64s(masks)[heavier], int64s(weights)[heavier] = mask, weight >> 1
                heavier += weight > 1
        clear(spread + 8 * filled_bits, 8 * 64)
        filled_bits = (filled_bits + 63) & ~63
        for word in range(first_word, filled_bits >> 6):
            int64s(shifts)[word] = shift
        baskets, shift = heavier, shift + 1
    clear(spread + 8 * filled_bits, _BLOCK)
    clear(shifts + (filled_bits >> 3), 8 * LANES)
    return words_for(filled_bits)


@inline
def _to_bitsets(group: Bitsets, masks: int, block: int) -> None:
    for first in range(0, group.words, LANES):
        for cell in range(64 * LANES):
            int64s(block)[cell] = int64s(masks)[64 * (first + (cell & LANES - 1)) + (cell >> 2)]
        transpose(block)
        for member in range(group.size):
            if group.words == 1:
                int64s(bitset(group, member))[0] = int64s(block)[LANES * member]
            else:
                copy_vector(bitset(group, member) + 8 * first, block + 8 * LANES * member)
