"""Frequent itemsets as a prefix tree, with a link from each to its subsets of one item less.

Rules and generators compare an itemset's count with those of its subsets. The links make that an array
lookup, with no hashing.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import starts
from basket.jit.decorators import inline, kernel
from basket.jit.machine import int32s, int64, int64s, store_low_bytes
from basket.jit.memory import address, allocate
from basket.jit.threads import parallel_map, threads_for
from basket.mining.columns import ListColumn, RawListColumn
from basket.mining.search import Found

MISSING = -1
DEEPEST = 62
_RECORD = 16  # bytes: count, depth of the parent, 1, item
_LINKS_A_THREAD = 30_000


class Tree(NamedTuple):
    """Nodes are numbered level by level from the empty set, 0. Children are in rising order of item.

    Arrays are given by address, and hold an int32 a node unless stated.
    """

    item: int
    counts: int
    parent: int
    first_child: int
    """The children of `node` stop where those of `node + 1` start."""
    single: int
    """By item: the node of that item alone."""
    levels: int
    """int64 by size: the first node of that size."""
    links: int
    """int64 by size: the address at which node 0 would have its links, `size` int32 a node."""


@inline
def without(tree: Tree, node: int, size: int, position: int) -> int:
    """The node with the item at `position` left out."""
    return int64(int32s(int64s(tree.links)[size])[node * size + position])


@inline
def count_of(tree: Tree, node: int) -> int:
    return int64(int32s(tree.counts)[node])


@inline
def child_with(tree: Tree, node: int, item: int, start: int) -> int:
    """The child of `node` that adds `item`, or `MISSING`. It is not before `start`."""
    if not node:
        return int32s(tree.single)[item]
    stop = int32s(tree.first_child)[node + 1]
    if start < stop and int32s(tree.item)[start] != item:
        length = stop - start
        while length > 1:
            half = length >> 1
            start += half * (int32s(tree.item)[start + half] <= item)
            length -= half
    return start if start < stop and int32s(tree.item)[start] == item else MISSING


class Lattice:
    """Built from a search `as_tree`, over `total` baskets."""

    def __init__(self, found: Found, total: int) -> None:
        sizes = np.zeros(DEEPEST + 2, np.int64)
        self._singles = allocate(_count_levels(found.tasks, sizes), np.int32)
        self.levels = starts(sizes)
        self.depth = int(np.flatnonzero(sizes)[-1])
        self.nodes = int(self.levels[-1])
        self._arrays = allocate(4 * (self.nodes + 1), np.int32).reshape(4, -1)
        self.counts = self._arrays[1, :-1]
        self._cells = cells = starts(sizes * np.arange(len(sizes)))
        self._links = allocate(int(cells[-1]), np.int32)
        self._bases = address(self._links) + 4 * (cells - self.levels * np.arange(len(cells)))
        self.tree = Tree(*map(address, (*self._arrays, self._singles, self.levels, self._bases)))
        _place_nodes(found.tasks, self.tree, total, self.levels.copy())
        self._link()

    def _link(self) -> None:
        """A large level is shared among the threads, and a run of small ones takes one call."""
        linked, levels = 1, self.levels[: self.depth + 2].tolist()
        for size, (first, last) in enumerate(pairwise(levels)):
            if (n_tasks := threads_for(size * (last - first), _LINKS_A_THREAD)) > 1:
                _link(self.tree, linked, first)
                cuts = [first + (last - first) * task // n_tasks for task in range(n_tasks + 1)]
                parallel_map(lambda nodes: _link(self.tree, *nodes), pairwise(cuts))
                linked = last
        _link(self.tree, linked, self.nodes)

    def subsets(self, size: int) -> NDArray[np.int32]:
        """For each node of this size, a row of the nodes with one item less."""
        return self._links[self._cells[size] : self._cells[size + 1]].reshape(-1, size)

    def sizes(self, nodes: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.searchsorted(self.levels, nodes, side="right") - 1

    def items(self, nodes: NDArray[np.int64], ids: pl.Series, also: tuple[int, ...] = ()) -> pl.Series:
        """The itemsets of these nodes, each joined by the item codes in `also`."""
        column = ListColumn(ids, len(nodes), int(self.sizes(nodes).sum()) + len(also) * len(nodes))
        _write_items(self.tree, nodes, np.array(also, np.int64), column.lists)
        return column.finish("items")


@kernel
def _count_levels(tasks: NDArray[Any], sizes: NDArray[np.int64]) -> int:
    """Count the nodes of each size. Returns a number above every item."""
    sizes[0], items = 1, 0
    for task in tasks:
        for record in range(task.start, task.stop, _RECORD):
            sizes[min(int32s(record)[1] + 1, len(sizes) - 1)] += 1
            items = max(items, int32s(record)[3] + 1)
    return items


@kernel
def _place_nodes(tasks: NDArray[Any], tree: Tree, total: int, vacant: NDArray[np.int64]) -> None:
    """The trail is in preorder, so a node's parent is the latest node of the level above."""
    int32s(tree.counts)[0], int32s(tree.parent)[0], int32s(tree.first_child)[0] = total, 0, 1
    vacant[0] = 1
    for task in tasks:
        for record in range(task.start, task.stop, _RECORD):
            size = int32s(record)[1] + 1
            node = vacant[size]
            vacant[size] += 1
            int32s(tree.counts)[node], int32s(tree.item)[node] = int32s(record)[0], int32s(record)[3]
            int32s(tree.parent)[node], int32s(tree.first_child)[node] = vacant[size - 1] - 1, vacant[size + 1]
            if size == 1:
                int32s(tree.single)[int32s(record)[3]] = node
    int32s(tree.first_child)[vacant[-1]] = vacant[-1]


@kernel
def _link(tree: Tree, first: int, last: int) -> None:
    """Link the nodes `first` to `last`. Those of every level above theirs have their links."""
    size = 1
    while first < last:
        stop = min(int64s(tree.levels)[size + 1], last)
        _link_level(tree, size, first, stop)
        size, first = size + 1, max(first, stop)


@inline
def _link_level(tree: Tree, size: int, first: int, last: int) -> None:
    """A node less an earlier item is the child, by the node's own item, of its parent less that item."""
    links = int32s(int64s(tree.links)[size])
    for node in range(first, last):
        parent, item = int64(int32s(tree.parent)[node]), int64(int32s(tree.item)[node])
        has_elder = node > first and int32s(tree.parent)[node - 1] == parent
        for position in range(size - 1):
            link = uncle = without(tree, parent, size - 1, position)
            if uncle != MISSING:
                start = int32s(tree.first_child)[uncle]
                if has_elder:  # its link is a child of the same uncle, by an earlier item
                    start = max(start, links[(node - 1) * size + position] + 1)
                link = child_with(tree, uncle, item, start)
            links[node * size + position] = link
        links[node * size + size - 1] = parent


@kernel
def _write_items(tree: Tree, nodes: NDArray[np.int64], also: NDArray[np.int64], lists: RawListColumn) -> None:
    cell = 0
    for row in range(len(nodes)):
        node = nodes[row]
        while node:
            label = int64s(lists.labels)[int32s(tree.item)[node]]
            store_low_bytes(lists.values + lists.width * cell, label, lists.width)
            node, cell = int32s(tree.parent)[node], cell + 1
        for item in also:
            store_low_bytes(lists.values + lists.width * cell, int64s(lists.labels)[item], lists.width)
            cell += 1
        int64s(lists.offsets)[row + 1] = cell
