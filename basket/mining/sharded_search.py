"""The search over baskets in partitions. Each shard searches below its own items, and returns its trail.

The trails, end to end, are the one that a search on one machine leaves. So all that follows the search is
the same for both, and so is the order of the rows.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import count_codes
from basket.data.partitions import Partitions
from basket.data.shards import ItemRows, Shard, by_item
from basket.jit.memory import address
from basket.mining.search import Found, SearchInput, SearchQuery, search, trail, with_required_alone
from basket.mining.search.merging import WIDEST
from basket.mining.search.tasks import TASK


@dataclass(frozen=True)
class SplitSearchInput:
    """A `SearchInput` whose rows are in partitions."""

    rows: Partitions[ItemRows]
    total: int
    items: NDArray[np.int64]
    counts: NDArray[np.int64]
    joinable: int
    required: tuple[int, ...] = ()
    shards: dict[int, Partitions[Shard]] = field(default_factory=dict)
    """By threshold. Shards serve every higher one too, so trying thresholds copies the baskets once."""

    def __len__(self) -> int:
        return self.total


class _Trail(NamedTuple):
    """`Found` for another process: its tasks hold offsets into `records` in place of addresses."""

    tasks: NDArray[Any]
    records: NDArray[np.uint8]

    @classmethod
    def of(cls, found: Found) -> "_Trail":
        tasks = found.tasks[found.tasks["rows"] > 0]
        starts, blocks, length = tasks["start"].copy(), [np.zeros(0, np.uint8)], 0
        for block in found.memory:
            inside = (starts >= address(block)) & (starts < address(block) + block.nbytes)
            if inside.any():
                blocks.append(block[: tasks["stop"][inside].max() - address(block)])
                _move(tasks, inside, length - address(block))
                length += len(blocks[-1])
        return cls(tasks, np.concatenate(blocks))

    def placed(self) -> NDArray[Any]:
        tasks = self.tasks.astype(TASK)
        _move(tasks, slice(None), address(self.records))
        return tasks


def _move(tasks: NDArray[Any], which: Any, distance: int) -> None:
    tasks["start"][which] += distance
    tasks["stop"][which] += distance


def find(source: SearchInput | SplitSearchInput, query: SearchQuery, *, record: bool = True) -> Found | None:
    """`search`, wherever the baskets are."""
    if isinstance(source, SearchInput):
        return search(source, query, record=record)
    witnesses = query.kind >= trail.CLOSED
    frequent = source.counts[: None if witnesses else source.joinable] >= query.min_count
    shards = _shards(source, query.min_count, witnesses, is_trial=not record)
    wide = bool(frequent.sum() > WIDEST)
    work = partial(_search_shard, source.items, source.joinable, source.required, wide, query, record)

    # Each shard may come close to the limit. So a large trail is fetched only once the sum is known to fit.
    results = shards.gather(partial(work, query.max_rows // len(shards)))
    if sum(rows for rows, _ in results) > query.max_rows:
        return None
    if any(each is None for _, each in results):
        results = shards.gather(partial(work, query.max_rows))
    trails = [each for _, each in results if each is not None]
    found = Found(np.concatenate([each.placed() for each in trails]), [each.records for each in trails])
    if source.required:
        found = with_required_alone(found, source, query)
    return found if found.rows <= query.max_rows else None


def _shards(source: SplitSearchInput, min_count: int, witnesses: bool, is_trial: bool) -> Partitions[Shard]:
    for known, shards in source.shards.items():
        if known <= min_count:
            return shards
    counts = source.counts[: source.joinable]
    counts = np.trim_zeros(counts * (counts >= min_count), "b")
    # An item brings the more frequent items of its baskets along, or as witnesses all the others.
    work = counts * (1.0 if witnesses else 1 + np.cumsum(counts) / max(source.total, 1))
    work = np.ceil(work * counts.sum() / max(work.sum(), 1)).astype(np.int64)
    shards = by_item(source.rows, work, prefixes=not witnesses)
    if is_trial:
        source.shards.clear()
        shards = source.shards[min_count] = shards.kept()
    return shards


def _search_shard(
    items: NDArray[np.int64],
    joinable: int,
    required: tuple[int, ...],
    wide: bool,
    query: SearchQuery,
    record: bool,
    most_rows: int,
    shard: Shard,
) -> tuple[int, _Trail | None]:
    """The number of itemsets, and their trail unless that stands for more than `most_rows`."""
    rows = shard.rows
    counts = count_codes(rows.codes, len(items))
    source = SearchInput(
        rows.offsets, rows.codes, items, counts, joinable, required, shard=shard.items, wide=wide
    )
    found = search(source, query, record=record)
    if found is None:
        return query.max_rows + 1, None
    return found.rows, None if record and found.rows > most_rows else _Trail.of(found)
