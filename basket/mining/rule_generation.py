"""Rule generation: each frequent itemset is split in two, with consequents grown by join and prune.

Confidence falls as the consequent grows, so a consequent is joined only with its confident siblings.
The walk runs twice: to size the result, and to write it.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.jit.decorators import inline, kernel, step
from basket.jit.machine import int32s, int64, int64s, lowest_bit, popcount, store_low_bytes
from basket.jit.memory import address, allocate
from basket.jit.threads import parallel_map, threads_for
from basket.mining.lattice import DEEPEST, Lattice, Tree, child_with, count_of, without
from basket.mining.rule_rows import NOWHERE, Columns, Place, RuleColumns, write_numbers, write_sides

MAY_LEFT, MAY_RIGHT, REQUIRED = 1, 2, 4
GROUP_SHIFT = 3
"""Above those flags, a role holds the number of the item's group, such as its product type."""
_BLOCK = 1024
"""Itemsets that a thread takes at a time."""
_STEPS_A_THREAD = 8_000
_ROOM = DEEPEST + 10
"""Entries of a stack, with room for a copy to overrun."""


class Wanted(NamedTuple):
    min_confidence: float
    min_len: int
    max_consequent: int
    drop_redundant: bool
    required: int
    """How many items have the role `REQUIRED`."""
    max_rows: int
    across: bool
    """Whether no group may have items on both sides."""


class _Stacks(NamedTuple):
    """A thread's int64 arrays, by address: the first three by position in the itemset, the rest by depth."""

    items: int
    labels: int
    """The items as they are written, each as wide as in the result."""
    ancestors: int
    siblings: int
    """The confident items that have yet to be joined."""
    moved: int
    lefts: int
    """The antecedent's node."""
    rights: int


class _Walk(NamedTuple):
    """What the steps of both runs share. Arrays are given by address: numba would count references to
    them at each itemset."""

    tree: Tree
    wanted: Wanted
    roles: int
    """int32 by item, or 0 if any item may stand anywhere."""
    openings: int
    """int32 by node: the items that make a confident consequent alone. The first run finds them."""


class RuleGenerator:
    """The wanted rules of a lattice, counted.

    `roles` says by item code where an item may stand, and `barred` which nodes to pass over.
    Either may be empty.
    """

    def __init__(
        self, lattice: Lattice, wanted: Wanted, roles: NDArray[np.int32], barred: NDArray[np.bool_]
    ) -> None:
        self._lattice, self._roles, self._barred = lattice, roles, barred
        self._sizes = sizes = np.zeros((lattice.nodes // _BLOCK + 2, 3), np.int64)
        """By block of nodes: rules, left cells and right cells. For the second run, the sums before each."""
        self._openings = allocate(lattice.nodes, np.int32)
        self._walk = _Walk(lattice.tree, wanted, address(roles) if len(roles) else 0, address(self._openings))
        self._run(NOWHERE, lattice.nodes)
        self.rows = int(sizes.cumsum(axis=0, out=sizes)[-1, 0])
        """Exact up to `wanted.max_rows`."""

    def frame(self, ids: pl.Series, sides: bool) -> pl.DataFrame:
        """The rules; with `sides`, also `antecedent_count` and `consequent_count`."""
        result = RuleColumns(ids, Place(*self._sizes[-1].tolist()), sides)
        if self.rows:
            self._run(result.columns, self.rows + self._lattice.nodes)
        return result.finish()

    def _run(self, columns: Columns, steps: int) -> None:
        n_tasks, stopping = threads_for(steps, _STEPS_A_THREAD), np.zeros(1, bool)

        def walk(task: int) -> None:
            room = np.zeros((len(_Stacks._fields), _ROOM), np.int64)
            start = address(room)
            stacks = _Stacks(*range(start, start + room.nbytes, room.strides[0]))
            arrays = self._sizes, self._barred, stopping
            _walk_blocks(self._walk, columns, stacks, *arrays, self._lattice.nodes, task, n_tasks)

        # One thread's work is too little to keep Ctrl-C waiting.
        parallel_map(
            walk, range(n_tasks), stop=None if steps < _STEPS_A_THREAD else lambda: stopping.fill(True)
        )


@kernel
def _walk_blocks(
    walk: _Walk,
    columns: Columns,
    stacks: _Stacks,
    sizes: NDArray[np.int64],
    barred: NDArray[np.bool_],
    stopping: NDArray[np.bool_],
    nodes: int,
    task: int,
    n_tasks: int,
) -> None:
    """Count the rules of every `n_tasks`-th block of nodes or, given columns, write them.

    After Ctrl-C, another thread sets the flag in `stopping`.
    """
    levels, openings = int64s(walk.tree.levels), int32s(walk.openings)
    size, room = 1, walk.wanted.max_rows
    for block in range(task, len(sizes) - 1, n_tasks):
        place = end = Place(0, 0, 0)
        if columns.counts:
            place = Place(sizes[block, 0], sizes[block, 1], sizes[block, 2])
            end = Place(sizes[block + 1, 0], sizes[block + 1, 1], sizes[block + 1, 2])
        for node in range(max(block * _BLOCK, levels[2]), min((block + 1) * _BLOCK, nodes)):
            if stopping[0]:
                return
            while node >= levels[size + 1]:
                size += 1
            if not columns.counts:
                is_barred = len(barred) > 0 and barred[node]
                openings[node] = 0 if is_barred else _openings(walk, columns, stacks, node, size)
            if openings[node] and place.row <= room:
                place = _split_itemset(walk, columns, stacks, node, size, place, end)
        if not columns.counts:
            sizes[block + 1, 0], sizes[block + 1, 1], sizes[block + 1, 2] = place
            room -= place.row


@inline
def _openings(walk: _Walk, columns: Columns, stacks: _Stacks, node: int, size: int) -> int:
    if size < walk.wanted.min_len:
        return 0
    may_move = (1 << size) - 1
    if walk.roles:
        _spell_out(walk.tree, node, size, stacks, columns)
        may_move = _movable(stacks.items, size, walk.roles, walk.wanted.required)[0]
    most = _most_left(count_of(walk.tree, node), walk.wanted.min_confidence)
    return _confident(walk.tree, node, size, 0, may_move, most)


@inline
def _split_itemset(
    walk: _Walk, columns: Columns, stacks: _Stacks, node: int, size: int, place: Place, end: Place
) -> Place:
    """Advance `place` past the rules of one itemset.

    Sets of items are masks of their positions in the itemset. Items move to the right in rising position,
    so at `depth` the item at `position` is found at `position - depth` in what is left.
    """
    tree, wanted = walk.tree, walk.wanted
    siblings, moved = int64s(stacks.siblings), int64s(stacks.moved)
    lefts, rights = int64s(stacks.lefts), int64s(stacks.rights)
    if walk.roles or columns.counts:
        _spell_out(tree, node, size, stacks, columns)
    must_move = _movable(stacks.items, size, walk.roles, wanted.required)[1] if walk.roles else 0
    only_counted = not (columns.counts or must_move or wanted.drop_redundant or wanted.across)
    both, deepest = count_of(tree, node), min(wanted.max_consequent, size - 1)
    most = _most_left(both, wanted.min_confidence) if deepest > 1 else 0

    depth, lefts[0], siblings[0] = 0, node, int32s(walk.openings)[node]
    while depth >= 0 and place.row <= wanted.max_rows:
        if only_counted and depth + 1 == deepest:
            place, siblings[depth] = _past(place, popcount(siblings[depth]), size, deepest), 0
        if not siblings[depth]:
            depth -= 1
            continue
        # Join: the next confident sibling moves to the right too.
        position = lowest_bit(siblings[depth])
        siblings[depth] &= siblings[depth] - 1
        left, mask = without(tree, lefts[depth], size - depth, position - depth), moved[depth] | 1 << position
        right = rights[depth]
        if columns.counts:
            start = int64(int32s(tree.first_child)[right])
            right = child_with(tree, right, int64s(stacks.items)[position], start)

        keep = not must_move & ~mask
        if keep and wanted.across:
            keep = not _splits_a_group(stacks.items, size, walk.roles, mask)
        if keep and wanted.drop_redundant:
            rest, count = (1 << size) - 1 & ~mask, count_of(tree, left)
            keep = not _has_rival(tree, node, left, size, size - depth - 1, rest, both, count)
        if keep:
            if columns.counts:
                write_sides(columns, place, end, stacks.labels, size, mask)
                counts = both, count_of(tree, left), count_of(tree, right), count_of(tree, 0)
                write_numbers(columns, place.row, *counts)
            place = _past(place, 1, size, depth + 1)

        if depth + 1 < deepest and siblings[depth]:
            depth += 1
            lefts[depth], rights[depth], moved[depth] = left, right, mask
            siblings[depth] = _confident(tree, left, size, depth, siblings[depth - 1], most)
    return place


@inline
def _past(place: Place, rules: int, size: int, right_size: int) -> Place:
    return Place(
        place.row + rules, place.left + rules * (size - right_size), place.right + rules * right_size
    )


@inline
def _spell_out(tree: Tree, node: int, size: int, stacks: _Stacks, columns: Columns) -> None:
    """List the node's items, up to the ancestor that it shares with the node before."""
    position, lists = size - 1, columns.antecedents
    while position >= 0 and int64s(stacks.ancestors)[position] != node:
        int64s(stacks.ancestors)[position] = node
        int64s(stacks.items)[position] = item = int32s(tree.item)[node]
        if columns.counts:
            store_low_bytes(stacks.labels + lists.width * position, int64s(lists.labels)[item], lists.width)
        position, node = position - 1, int32s(tree.parent)[node]


@inline
def _most_left(both: int, min_confidence: float) -> int:
    """The highest count of an antecedent at which the rule is confident: 3 of 5 is 0.6 exactly."""
    most = int(min(both / min_confidence, 2.0**40))
    most += both / (most + 1) >= min_confidence
    return most - (both / most < min_confidence)


@inline
def _confident(tree: Tree, left: int, size: int, depth: int, candidates: int, most: int) -> int:
    """The prune step: those of the candidates that can move right too, and leave a confident rule."""
    confident = 0
    while candidates:
        position = lowest_bit(candidates)
        candidates &= candidates - 1
        confident |= (count_of(tree, without(tree, left, size - depth, position - depth)) <= most) << position
    return confident


@inline
def _movable(items: int, size: int, roles: int, required: int) -> tuple[int, int]:
    """The items that may stand on the right, and those that must. None may if a required one is absent."""
    may = must = 0
    for position in range(size):
        role = int32s(roles)[int64s(items)[position]]
        may |= (role & MAY_RIGHT != 0) << position
        must |= (role & MAY_LEFT == 0) << position
        required -= role & REQUIRED != 0
    return (0 if required or must & ~may else may), must


@step
def _splits_a_group(items: int, size: int, roles: int, moved: int) -> bool:
    for one in range(size):
        group = int32s(roles)[int64s(items)[one]] >> GROUP_SHIFT
        for other in range(one):
            is_apart = (moved >> one ^ moved >> other) & 1
            if is_apart and int32s(roles)[int64s(items)[other]] >> GROUP_SHIFT == group:
                return True
    return False


@step
def _has_rival(
    tree: Tree, node: int, left: int, size: int, left_size: int, droppable: int, both: int, count: int
) -> bool:
    """Whether dropping some `droppable` items of the antecedent leaves a confidence of `both / count`.

    Items are dropped in falling position, so that the positions of the others hold.
    """
    rank = earlier = int64(0)
    while droppable and left_size > 1:
        position = lowest_bit(droppable)
        simpler, its_left = without(tree, node, size, position), without(tree, left, left_size, rank)
        if count_of(tree, simpler) * count >= both * count_of(tree, its_left):
            return True
        if _has_rival(tree, simpler, its_left, size - 1, left_size - 1, earlier, both, count):
            return True
        rank, earlier, droppable = rank + 1, earlier | 1 << position, droppable & droppable - 1
    return False
