"""Item shards: each shard gets a range of items, and a copy of every row that holds one.

Whatever involves one of its own items can then be counted in the shard alone. This is the sharding of
PFP (Li et al., 2008).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSR, row_numbers, spans, starts
from basket.data.partitions import Partitions


@dataclass(frozen=True, eq=False)
class ItemRows(CSR):
    """Ascending rows, with the columns that are shuffled with them."""

    owners: NDArray[np.uint32] | None = None
    """A number for each row's customer, ascending."""
    weights: NDArray[np.float64] | None = None
    values: NDArray[np.int32] | None = None
    """A number for each entry of `codes`."""


class Shard(NamedTuple):
    items: range
    """The item codes whose results this shard computes."""
    rows: ItemRows


def by_item(
    partitions: Partitions[ItemRows],
    work: NDArray[np.integer],
    prefixes: bool = False,
    groups: NDArray[np.int64] | None = None,
) -> Partitions[Shard]:
    """Shards of adjacent item ranges with equal sums of `work`, which is each item's cost in lines.

    With `prefixes`, a row may end after the shard's items. One partition is its own shard, with no copy.
    With `groups`, by code, the ranges and the work are of those, and a group beyond `work` is in no shard.
    """
    count = partitions.count_for(int(work.sum()))
    cuts = np.searchsorted(starts(work), np.linspace(0, work.sum(), count + 1)[:-1])
    ranges = [range(*ends) for ends in pairwise([*cuts.tolist(), len(work)])]
    if count == len(partitions) == 1:
        return partitions.map(partial(Shard, ranges[0]))
    return partitions.regroup(
        partial(_blocks, ranges, prefixes, groups),
        lambda number, blocks: Shard(ranges[number], _joined(blocks)),
        count,
    )


def _blocks(
    ranges: list[range], prefixes: bool, groups: NDArray[np.int64] | None, rows: ItemRows
) -> Iterator[tuple[int, ItemRows]]:
    """A block for every shard, even an empty one, so that each knows which columns there are."""
    nobody = len(ranges)  # takes the items beyond the last range
    of_item = np.append(np.repeat(np.arange(nobody), [len(each) for each in ranges]), nobody)
    if groups is not None:
        of_item = of_item.take(groups, mode="clip")
    shard = of_item.astype(np.min_scalar_type(nobody)).take(rows.codes, mode="clip")
    row = row_numbers(rows.sizes)
    is_last = np.ones(len(shard), bool)  # of its shard, in its row
    is_last[:-1] = (shard[1:] != shard[:-1]) | (row[1:] != row[:-1])
    lasts = np.flatnonzero(is_last)
    lasts = lasts[np.argsort(shard[lasts], kind="stable")]
    for number, (first, stop) in enumerate(pairwise(np.searchsorted(shard[lasts], np.arange(nobody + 1)))):
        chosen = row[lasts[first:stop]]
        if groups is not None:  # they are in no order within a row, which may so come back to a shard
            chosen = chosen[np.diff(chosen, prepend=-1) > 0]
        begins = rows.offsets[chosen]
        ends = lasts[first:stop] + 1 if prefixes else rows.offsets[chosen + 1]
        owners = None if rows.owners is None else rows.owners[chosen]
        weights = None if rows.weights is None else rows.weights[chosen]
        entries = spans(begins, ends)
        values = None if rows.values is None else rows.values[entries]
        yield (
            number,
            ItemRows(starts(ends - begins), rows.codes[entries], rows.n_items, owners, weights, values),
        )


def _joined(blocks: list[ItemRows]) -> ItemRows:
    offsets = starts(np.concatenate([block.sizes for block in blocks]))
    owners = [block.owners for block in blocks if block.owners is not None]
    weights = [block.weights for block in blocks if block.weights is not None]
    values = [block.values for block in blocks if block.values is not None]
    # Each partition numbers its own customers, so a block starts with a new one.
    is_new = [np.diff(each.astype(np.int64), prepend=-1) > 0 for each in owners]
    return ItemRows(
        offsets,
        np.concatenate([block.codes for block in blocks]),
        blocks[0].n_items,
        np.cumsum(np.concatenate(is_new), dtype=np.uint32) - np.uint32(1) if owners else None,
        np.concatenate(weights) if weights else None,
        np.concatenate(values) if values else None,
    )
