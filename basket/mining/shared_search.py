"""The search over baskets in parts. Each share searches below its own items, and hands in its trail.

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
from basket.mining.search import TASK, Found, SearchQuery, Source, search, trail, with_required_alone
from basket.mining.search.merging import WIDEST


@dataclass(frozen=True)
class SplitSource:
    """A `Source` whose rows are in parts."""

    rows: Partitions[ItemRows]
    total: int
    items: NDArray[np.int64]
    counts: NDArray[np.int64]
    joinable: int
    required: tuple[int, ...] = ()
    shares: dict[int, Partitions[Shard]] = field(default_factory=dict)
    """By threshold. Shares serve every higher one too, so trying thresholds copies the baskets once."""

    def __len__(self) -> int:
        return self.total


class _Trail(NamedTuple):
    """`Found` in a form that can travel: the tasks count their bytes from the start of `records`."""

    tasks: NDArray[Any]
    records: NDArray[np.uint8]

    @classmethod
    def of(cls, found: Found) -> "_Trail":
        tasks = found.tasks[found.tasks["rows"] > 0]
        starts, stretches, length = tasks["start"].copy(), [np.zeros(0, np.uint8)], 0
        for block in found.memory:
            inside = (starts >= address(block)) & (starts < address(block) + block.nbytes)
            if inside.any():
                stretches.append(block[: tasks["stop"][inside].max() - address(block)])
                _move(tasks, inside, length - address(block))
                length += len(stretches[-1])
        return cls(tasks, np.concatenate(stretches))

    def placed(self) -> NDArray[Any]:
        tasks = self.tasks.astype(TASK)
        _move(tasks, slice(None), address(self.records))
        return tasks


def _move(tasks: NDArray[Any], which: Any, distance: int) -> None:
    tasks["start"][which] += distance
    tasks["stop"][which] += distance


def find(source: Source | SplitSource, query: SearchQuery, *, record: bool = True) -> Found | None:
    """`search`, wherever the baskets are."""
    if isinstance(source, Source):
        return search(source, query, record=record)
    witnesses = query.kind >= trail.CLOSED
    frequent = source.counts[: None if witnesses else source.joinable] >= query.min_count
    shares = _shares(source, query.min_count, witnesses, is_trial=not record)
    wide = bool(frequent.sum() > WIDEST)
    work = partial(_search_share, source.items, source.joinable, source.required, wide, query, record)

    # Each share may come close to the limit. So a large trail is fetched only once the sum is known to fit.
    results = shares.gather(partial(work, query.max_rows // len(shares)))
    if sum(rows for rows, _ in results) > query.max_rows:
        return None
    if any(each is None for _, each in results):
        results = shares.gather(partial(work, query.max_rows))
    trails = [each for _, each in results if each is not None]
    found = Found(np.concatenate([each.placed() for each in trails]), [each.records for each in trails])
    if source.required:
        found = with_required_alone(found, source, query)
    return found if found.rows <= query.max_rows else None


def _shares(source: SplitSource, min_count: int, witnesses: bool, is_trial: bool) -> Partitions[Shard]:
    for known, shares in source.shares.items():
        if known <= min_count:
            return shares
    counts = source.counts[: source.joinable]
    counts = np.trim_zeros(counts * (counts >= min_count), "b")
    # An item brings the more frequent items of its baskets along, or as witnesses all the others.
    work = counts * (1.0 if witnesses else 1 + np.cumsum(counts) / max(source.total, 1))
    work = np.ceil(work * counts.sum() / max(work.sum(), 1)).astype(np.int64)
    shares = by_item(source.rows, work, prefixes=not witnesses)
    if is_trial:
        source.shares.clear()
        shares = source.shares[min_count] = shares.kept()
    return shares


def _search_share(
    items: NDArray[np.int64],
    joinable: int,
    required: tuple[int, ...],
    wide: bool,
    query: SearchQuery,
    record: bool,
    most_rows: int,
    share: Shard,
) -> tuple[int, _Trail | None]:
    """The number of itemsets, and their trail unless that stands for more than `most_rows`."""
    rows = share.rows
    counts = count_codes(rows.codes, len(items))
    source = Source(rows.offsets, rows.codes, items, counts, joinable, required, share=share.items, wide=wide)
    found = search(source, query, record=record)
    if found is None:
        return query.max_rows + 1, None
    return found.rows, None if record and found.rows > most_rows else _Trail.of(found)
