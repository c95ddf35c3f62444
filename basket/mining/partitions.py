"""Rules as partitions of each frequent itemset, with consequents grown by join and prune.

Confidence falls as the consequent grows, so a consequent is joined only with its confident siblings.
The walk runs twice: to size the result, and to write it.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.measures import scores
from basket.measures.rules import support
from basket.mining.columns import ListColumn, Lists
from basket.mining.lattice import DEEPEST, Lattice, Tree, child_with, tally_of, without
from basket.native.jit import inline, kernel, step
from basket.native.machine import float64s, int32s, int64s, lowest_bit, store_low_bytes
from basket.native.memory import address, allocate
from basket.native.threads import in_parallel, thread_count

MAY_LEFT, MAY_RIGHT, REQUIRED = 1, 2, 4
_BLOCK = 1024
"""Itemsets that a thread takes at a time."""

for _formula in (support, scores.confidence, scores.lift):
    inline(_formula)


class Wanted(NamedTuple):
    min_confidence: float
    min_len: int
    max_consequent: int
    drop_redundant: bool
    required: int
    """How many items have the role `REQUIRED`."""
    max_rows: int


class _Columns(NamedTuple):
    """Addresses; 0 where a column is not to be written."""

    antecedents: Lists
    consequents: Lists
    counts: int
    supports: int
    confidences: int
    lifts: int
    lefts: int
    rights: int


class _Stacks(NamedTuple):
    """A thread's int64 arrays, by address: the first three by position in the itemset, the rest by depth."""

    items: int
    ancestors: int
    singles: int
    """The node of the item alone; 0 until it is needed."""
    siblings: int
    """The confident items that have yet to be joined."""
    moved: int
    lefts: int
    """The antecedent's node."""
    rights: int


_NOWHERE = _Columns(Lists(0, 0, 0, 0), Lists(0, 0, 0, 0), 0, 0, 0, 0, 0, 0)


class Partitions:
    """The wanted rules of a lattice, counted.

    `roles` says by item code where an item may stand, and `barred` which nodes to pass over.
    Either may be empty.
    """

    def __init__(
        self, lattice: Lattice, wanted: Wanted, roles: NDArray[np.int32], barred: NDArray[np.bool_]
    ) -> None:
        self._lattice, self._question = lattice, (wanted, roles, barred)
        self._sizes = np.zeros((lattice.nodes // _BLOCK + 1, 3), np.int64)
        self._run(_NOWHERE, self._sizes)
        self.rows = int(self._sizes[:, 0].sum())
        """Exact up to `wanted.max_rows`."""

    def frame(self, ids: pl.Series, sides: bool) -> pl.DataFrame:
        """The rules; with `sides`, also `antecedent_count` and `consequent_count`."""
        lists = {
            name: ListColumn(ids, self.rows, int(self._sizes[:, side].sum()))
            for side, name in ((1, "antecedent"), (2, "consequent"))
        }
        names = ["count", "support", "confidence", "lift", *["antecedent_count", "consequent_count"] * sides]
        numbers = {name: allocate(self.rows, np.int64 if "count" in name else np.float64) for name in names}
        addresses = [*map(address, numbers.values()), 0, 0][:6]
        columns = _Columns(lists["antecedent"].lists, lists["consequent"].lists, *addresses)
        if self.rows:
            self._run(columns, np.cumsum(self._sizes, axis=0) - self._sizes)
        return pl.DataFrame({name: column.finish(name) for name, column in lists.items()} | numbers)

    def _run(self, columns: _Columns, sizes: NDArray[np.int64]) -> None:
        shares = min(thread_count(), len(sizes))
        tree, nodes = self._lattice.tree, self._lattice.nodes

        def walk(share: int) -> None:
            stacks = np.zeros((len(_Stacks._fields), DEEPEST + 2), np.int64)
            _walk(tree, nodes, *self._question, columns, sizes, share, shares, _Stacks(*map(address, stacks)))

        in_parallel(walk, shares)


@kernel
def _walk(
    tree: Tree,
    nodes: int,
    wanted: Wanted,
    roles: NDArray[np.int32],
    barred: NDArray[np.bool_],
    columns: _Columns,
    sizes: NDArray[np.int64],
    share: int,
    shares: int,
    stacks: _Stacks,
) -> None:
    """For each block of nodes, advance `sizes` (rules, left cells, right cells) past its rules.

    Sets of items are masks of their positions in the itemset. Items move to the right in rising position,
    so at `depth` the item at `position` is found at `position - depth` in what is left.
    """
    siblings, moved = int64s(stacks.siblings), int64s(stacks.moved)
    lefts, rights = int64s(stacks.lefts), int64s(stacks.rights)
    size, found = 1, 0
    for block in range(share, len(sizes), shares):
        row, left_cell, right_cell = sizes[block, 0], sizes[block, 1], sizes[block, 2]
        for node in range(max(block * _BLOCK, int64s(tree.levels)[2]), min((block + 1) * _BLOCK, nodes)):
            while node >= int64s(tree.levels)[size + 1]:
                size += 1
            if size < wanted.min_len or (len(barred) and barred[node]):
                continue
            if len(roles) or columns.counts:
                _spell_out(tree, node, size, stacks)
            whole = may_move = (1 << size) - 1
            must_move = 0
            if len(roles):
                may_move, must_move = _movable(stacks.items, size, roles, wanted.required)

            both = tally_of(tree, node)
            most = _most_left(both, wanted.min_confidence)
            depth, lefts[0] = 0, node
            siblings[0] = _confident(tree, node, size, depth, may_move, most)
            while depth >= 0 and row - sizes[block, 0] + found <= wanted.max_rows:
                if not siblings[depth]:
                    depth -= 1
                    continue
                # Join: the next confident sibling moves to the right too.
                position = lowest_bit(siblings[depth])
                siblings[depth] &= siblings[depth] - 1
                left = without(tree, lefts[depth], size - depth, position - depth)
                mask = moved[depth] | 1 << position
                if columns.counts:
                    rights[depth + 1] = _with_item(tree, rights[depth], position, stacks)
                depth += 1
                lefts[depth], moved[depth] = left, mask

                keep = not must_move & ~mask
                if keep and wanted.drop_redundant:
                    count = tally_of(tree, left)
                    keep = not _has_rival(tree, node, left, size, size - depth, whole & ~mask, both, count)
                if keep:
                    if columns.counts:
                        _write_list(columns.antecedents, row, left_cell, stacks.items, whole & ~mask)
                        _write_list(columns.consequents, row, right_cell, stacks.items, mask)
                        _write_numbers(columns, row, tree, both, left, rights[depth])
                    row, left_cell, right_cell = row + 1, left_cell + size - depth, right_cell + depth

                may_grow = depth < min(wanted.max_consequent, size - 1)
                siblings[depth] = _confident(tree, left, size, depth, siblings[depth - 1] * may_grow, most)
        found += row - sizes[block, 0]
        sizes[block, 0], sizes[block, 1], sizes[block, 2] = row, left_cell, right_cell


@inline
def _spell_out(tree: Tree, node: int, size: int, stacks: _Stacks) -> None:
    """List the node's items, up to the ancestor that it shares with the node before."""
    position = size - 1
    while position >= 0 and int64s(stacks.ancestors)[position] != node:
        int64s(stacks.ancestors)[position] = node
        int64s(stacks.items)[position] = int32s(tree.item)[node]
        int64s(stacks.singles)[position] = 0
        position, node = position - 1, int32s(tree.parent)[node]


@inline
def _with_item(tree: Tree, right: int, position: int, stacks: _Stacks) -> int:
    """The node of a consequent with one item more."""
    if not right and int64s(stacks.singles)[position]:
        return int64s(stacks.singles)[position]
    grown = child_with(tree, right, int64s(stacks.items)[position], int32s(tree.first_child)[right])
    if not right:
        int64s(stacks.singles)[position] = grown
    return grown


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
        confident |= (tally_of(tree, without(tree, left, size - depth, position - depth)) <= most) << position
    return confident


@inline
def _movable(items: int, size: int, roles: NDArray[np.int32], required: int) -> tuple[int, int]:
    """The items that may stand on the right, and those that must. None may if a required one is absent."""
    may = must = 0
    for position in range(size):
        role = roles[int64s(items)[position]]
        may |= (role & MAY_RIGHT != 0) << position
        must |= (role & MAY_LEFT == 0) << position
        required -= role & REQUIRED != 0
    return (0 if required or must & ~may else may), must


@step
def _has_rival(
    tree: Tree, node: int, left: int, size: int, left_size: int, droppable: int, both: int, count: int
) -> bool:
    """Whether dropping some `droppable` items of the antecedent leaves a confidence of `both / count`.

    Items are dropped in falling position, so that the positions of the others hold.
    """
    rank = earlier = 0
    while droppable and left_size > 1:
        position = lowest_bit(droppable)
        simpler, its_left = without(tree, node, size, position), without(tree, left, left_size, rank)
        if tally_of(tree, simpler) * count >= both * tally_of(tree, its_left):
            return True
        if _has_rival(tree, simpler, its_left, size - 1, left_size - 1, earlier, both, count):
            return True
        rank, earlier, droppable = rank + 1, earlier | 1 << position, droppable & droppable - 1
    return False


@inline
def _write_list(lists: Lists, row: int, cell: int, items: int, mask: int) -> None:
    while mask:
        label = int64s(lists.labels)[int64s(items)[lowest_bit(mask)]]
        store_low_bytes(lists.values + lists.width * cell, label, lists.width)
        mask, cell = mask & mask - 1, cell + 1
    int64s(lists.offsets)[row + 1] = cell


@inline
def _write_numbers(columns: _Columns, row: int, tree: Tree, both: int, left: int, right: int) -> None:
    tally = int32s(tree.tally)
    counts = float(both), float(tally[left]), float(tally[right]), float(tally[0])
    int64s(columns.counts)[row] = both
    float64s(columns.supports)[row] = support(*counts)
    float64s(columns.confidences)[row] = scores.confidence(*counts)
    float64s(columns.lifts)[row] = scores.lift(*counts)
    if columns.lefts:
        int64s(columns.lefts)[row], int64s(columns.rights)[row] = tally[left], tally[right]
