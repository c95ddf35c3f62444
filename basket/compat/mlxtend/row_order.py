"""The order in which each of mlxtend's miners lists its itemsets, worked out from the itemsets themselves.

FP-growth extends a prefix by each item that is frequent with it. It *ranks* those items by their count, and
goes on from each to the items ranked above it. It *lists* them as its tree meets them: by the first row that
holds them with the prefix, and within a row from the top rank down. Ranks tie in the order of meeting too.
So a set's count and first row settle its place, and no tree need be built.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.compat.mlxtend.frozensets import Levels
from basket.compat.mlxtend.subsets import SubsetIndex
from basket.data.csr import CSR, row_numbers
from basket.ingest.numbering import run_starts
from basket.jit.decorators import kernel
from basket.jit.machine import lowest_bit, popcount

Numbers = NDArray[np.int64]


class Mined(NamedTuple):
    itemsets: pl.DataFrame
    levels: Levels
    """The itemsets again, each in the order of the columns."""
    marked: CSR
    """The rows of each column."""
    ranking: Numbers
    """The frequent columns, rarest first."""


def by_prefix(mined: Mined) -> Numbers:
    places = np.full((len(mined.levels), mined.itemsets.height), -1)
    for rows, members in mined.levels:
        places[: members.shape[1], rows] = members.T
    return _sorting(*places) if len(places) else np.zeros(0, np.int64)


def by_size(mined: Mined) -> Numbers:
    orders = [rows[_sorting(*members.T)] for rows, members in mined.levels]
    return np.concatenate([np.zeros(0, np.int64), *orders])


def by_growth(mined: Mined) -> Numbers:
    """A prefix lists its extensions, and then all that is below each of them."""
    tree = _CallTree(mined)
    below = np.zeros(tree.root + 1, np.int64)
    for nodes in tree.levels[::-1]:
        np.add.at(below, tree.parent[nodes], below[nodes] + 1)
    place, start = np.zeros((2, tree.root + 1), np.int64)  # a node's own, and that of the first below it
    for nodes in tree.levels:
        parent = tree.parent[nodes]
        place[nodes] = start[parent] + _sums_before(np.ones_like(nodes), parent)
        start[nodes] = start[parent] + tree.children[parent] + _sums_before(below[nodes], parent)
    nodes, chain = tree.in_chains()
    place[nodes] = start[chain] + _sums_before(np.ones_like(nodes), chain)
    order = np.empty(tree.root, np.int64)
    order[place[:-1]] = np.arange(tree.root)
    return order


def by_descent(mined: Mined) -> Numbers:
    """FPmax takes the lowest rank first. Sets with one prefix are told apart by their next item, in turn."""
    lists, cover = mined.itemsets["items"], _Cover(mined)
    row = row_numbers(lists.list.len().to_numpy())
    item = lists.explode(empty_as_null=False).to_numpy().astype(np.int64)
    rank, prefix = cover.rank[item], np.zeros((len(lists), 0), np.int64)
    place = np.zeros(len(lists), np.int64)  # sets with the same prefix share the first of their places
    while len(row):
        lowest = _sorting(row, rank)[run_starts(row)]
        step = np.zeros((2, len(lists)), np.int64)
        step[:, row[lowest]] = item[lowest], rank[lowest]
        prefix, keys = np.column_stack([prefix, step[0]]), place << 32 | step[1]
        place = np.searchsorted(np.sort(keys), keys)
        undecided = np.bincount(place)[place[row]] > 1
        undecided[lowest] = False
        row, item, rank = row[undecided], item[undecided], rank[undecided]
        _, some, same = np.unique(place[row] << 32 | item, return_index=True, return_inverse=True)
        counts, firsts = cover.scan(np.column_stack([prefix[row[some]], item[some]]), counting=True)
        rank = np.argsort(_sorting(counts, firsts, -rank[some]))[same]
    return np.argsort(place)


class _CallTree:
    """FP-growth's calls. A node is a row of the itemsets; `levels` has them by size, siblings as listed."""

    def __init__(self, mined: Mined) -> None:
        self.root = mined.itemsets.height
        index, cover = SubsetIndex(mined.levels, self.root), _Cover(mined)
        self.count = np.append(mined.itemsets["count"].to_numpy(), 0)
        self.parent, self.uncle = np.full((2, self.root + 1), self.root)
        self.rank = np.zeros(self.root + 1, np.int64)
        """Among its siblings, how many rank above a node."""
        self.levels: list[Numbers] = []
        for nodes, members in mined.levels:
            firsts = cover.scan(members, counting=False)[1]
            if members.shape[1] == 1:
                ranked = nodes[np.argsort(-cover.rank[members[:, 0]])]
            else:
                self._adopt(nodes, index.without_each(members))
                keys = self.parent[nodes], -self.count[nodes], -firsts, -self.rank[self.uncle[nodes]]
                ranked = nodes[_sorting(*keys)]
            self.rank[ranked] = _sums_before(np.ones_like(ranked), self.parent[ranked])
            self.levels.append(nodes[_sorting(self.parent[nodes], firsts, self.rank[nodes])])
        self.children = np.bincount(self.parent[:-1], minlength=self.root + 1)

    def _adopt(self, nodes: Numbers, subsets: NDArray[np.intp]) -> None:
        """Just two subsets of a node are siblings. The one of lower rank is its parent."""
        one, other = twins = np.empty((2, len(nodes)), np.int64)
        _find_twins(subsets, self.parent, twins)
        self.parent[nodes] = np.where(self.rank[one] > self.rank[other], one, other)
        self.uncle[nodes] = one + other - self.parent[nodes]

    def in_chains(self) -> tuple[Numbers, Numbers]:
        """Where each extension of a prefix implies all that rank above it, the tree is one chain, and its
        combinations are listed by size. Gives those nodes in their order, and the prefix of each.
        """
        parent, size = self.parent[:-1], self.root + 1
        implied = np.bincount(parent, self.count[:-1] == self.count[parent], size)
        is_chain = np.bincount(parent, (implied != self.rank)[:-1], size) == 0
        chain, picks, length = np.full(size, -1), np.zeros(size, np.int64), np.zeros(size, np.int64)
        top = 1 << min(int(self.rank[:-1][is_chain[parent]].max(initial=0)), 62)  # the bit of the top rank
        for depth, nodes in enumerate(self.levels):
            above = self.parent[nodes]
            is_inner = chain[above] >= 0
            chain[nodes] = np.where(is_inner, chain[above], np.where(is_chain[above], above, -1))
            own = top >> np.minimum(self.rank[nodes], 62)
            picks[nodes], length[nodes] = (
                np.where(is_inner, picks[above] | picks[self.uncle[nodes]], own),
                depth,
            )
        nodes = np.flatnonzero(chain >= 0)
        nodes = nodes[_sorting(chain[nodes], length[nodes], -picks[nodes])]
        return nodes, chain[nodes]


def _sorting(*keys: NDArray[np.integer]) -> Numbers:
    """The order by the first key, then the second, and so on. One packed key sorts several times as fast."""
    table = np.array(keys, np.int64)
    packed = np.zeros(table.shape[1], np.int64)
    return np.argsort(packed) if _pack_keys(table, packed) else np.lexsort(table[::-1])


def _sums_before(values: Numbers, groups: Numbers) -> Numbers:
    """For each entry, the sum of the earlier ones in its run of equal `groups`."""
    sums = np.empty(len(values), np.int64)
    _add_up(np.ascontiguousarray(values), np.ascontiguousarray(groups), sums)
    return sums


class _Cover:
    """The rows of each frequent column, as bits."""

    def __init__(self, mined: Mined) -> None:
        marked = mined.marked
        self.rank = np.zeros(len(marked), np.int64)
        self.rank[mined.ranking] = np.arange(len(mined.ranking))
        self._bits = np.zeros((len(mined.ranking), -(-marked.n_items // 64)), np.int64)
        _set_bits(marked.offsets, marked.codes, mined.ranking, self._bits)

    def scan(self, members: NDArray[np.integer], counting: bool) -> Numbers:
        """Each itemset's count, if `counting`, and its first row."""
        result = np.zeros((2, len(members)), np.int64)
        _scan(self._bits, self.rank.take(members), counting, np.empty(self._bits.shape[1], np.int64), result)
        return result


@kernel
def _pack_keys(keys: Numbers, packed: Numbers) -> bool:
    """Each column's keys as one number. False if they do not fit."""
    room = 1 << 62
    for row in range(len(keys)):
        low = high = 0
        for column in range(len(packed)):
            low, high = min(low, keys[row, column]), max(high, keys[row, column])
        room //= high - low + 1
        if not room:
            return False
        for column in range(len(packed)):
            packed[column] = packed[column] * (high - low + 1) + keys[row, column] - low
    return True


@kernel
def _add_up(values: Numbers, groups: Numbers, sums: Numbers) -> None:
    total = 0
    for entry in range(len(values)):
        total *= groups[entry] == groups[max(entry - 1, 0)]
        sums[entry] = total
        total += values[entry]


@kernel
def _set_bits(offsets: Numbers, rows: NDArray[np.int32], columns: Numbers, bits: Numbers) -> None:
    for rank in range(len(columns)):
        for entry in range(offsets[columns[rank]], offsets[columns[rank] + 1]):
            row = rows[np.uint64(entry)]
            bits[rank, np.uint64(row >> 6)] |= 1 << (row & 63)


@kernel
def _scan(bits: Numbers, members: Numbers, counting: bool, common: Numbers, result: Numbers) -> None:
    """`common` is room for one row of `bits`."""
    for row in range(len(members)):
        for word in range(bits.shape[1]):
            covered = -1
            for place in range(members.shape[1]):
                covered &= bits[np.uint64(members[row, place]), word]
            if covered:
                result[1, row] = 64 * word + lowest_bit(covered)
                break
        if counting:
            for word in range(len(common)):
                common[word] = -1
            for place in range(members.shape[1]):
                member = np.uint64(members[row, place])
                for word in range(len(common)):
                    common[word] &= bits[member, word]
            count = 0
            for word in range(len(common)):
                count += popcount(common[word])
            result[0, row] = count


@kernel
def _find_twins(subsets: Numbers, parent: Numbers, twins: Numbers) -> None:
    for row in range(len(subsets)):
        for place in range(subsets.shape[1]):
            for earlier in range(place):
                if parent[subsets[row, earlier]] == parent[subsets[row, place]]:
                    twins[0, row], twins[1, row] = subsets[row, earlier], subsets[row, place]
