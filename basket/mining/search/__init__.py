"""Run the search on all cores."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from basket.errors import InputError
from basket.jit.memory import address
from basket.jit.threads import parallel_map, threads_for
from basket.mining.search import trail
from basket.mining.search.descent import search_tasks
from basket.mining.search.merging import WIDEST
from basket.mining.search.roots import SearchInput, root_of
from basket.mining.search.worker import UNBOUNDED, SearchQuery, Worker

TASK = np.dtype([(name, np.int64) for name in ("start", "stop", "rows", "cells")], align=True)
"""What was found below one member of the root: its part of the trail, and the size of its result."""
_MOST_CELLS = 1_000_000_000  # a position in the rows, with their ends, has 31 bits
_CELLS_TO_INDEX, _CELLS_TO_SEARCH = 200_000, 5_000
"""The work that is worth another thread."""


@dataclass(frozen=True)
class Found:
    """Trails in search order, which no thread count changes."""

    tasks: NDArray[Any]
    memory: list[NDArray[Any]]
    """What the addresses in `tasks` point into."""

    @property
    def rows(self) -> int:
        return int(self.tasks["rows"].sum())


class Counted(Protocol):
    """What is known of a source without its rows."""

    @property
    def counts(self) -> NDArray[np.int64]: ...

    @property
    def required(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...


def search(source: SearchInput, query: SearchQuery, *, record: bool = True) -> Found | None:
    """Find the itemsets, or only count them. None as soon as they number more than `query.max_rows`."""
    if len(source.cells) > _MOST_CELLS:
        raise InputError(f"The miner takes at most {_MOST_CELLS:,} order lines; read fewer, with since.")
    cells = len(source.cells)
    root = root_of(source, query.min_count, query.kind >= trail.CLOSED, threads_for(cells, _CELLS_TO_INDEX))
    if root.dense.words > 8:
        root = Worker(query, root, (), record=False).merged_root()
    shard = range(source.joinable) if source.shard is None else source.shard
    first, last = root.members.searchsorted((shard.start, shard.stop))
    tasks, shared = np.zeros(last - first, TASK), np.zeros(2, np.int64)
    threads = threads_for(cells, _CELLS_TO_SEARCH)
    workers = [Worker(query, root, source.required, record) for _ in range(threads)]

    def stop() -> None:
        for worker in workers:
            worker.stop()

    parallel_map(lambda worker: worker.run(first, tasks, shared), workers, stop=stop)
    _compile_for_any_data()
    found = Found(tasks, [block for worker in workers for block in worker.trails])
    if source.required and source.shard is None:
        found = with_required_alone(found, source, query)
    return None if found.rows > query.max_rows or any(each.found_too_many for each in workers) else found


@cache
def _compile_for_any_data() -> None:
    """The data decides which kernels build the root. The first run compiles them all for the later ones."""
    if search_tasks.was_compiled:  # type: ignore[attr-defined]
        query, size = SearchQuery(1, 1), WIDEST + 1
        items = np.arange(size)
        source = SearchInput(np.arange(size + 1), items.astype(np.int32), items, np.ones_like(items), size)
        root_of(source, 1, witnesses=False, threads=2)
        root = root_of(replace(source, joinable=2), 1, witnesses=False, threads=1)
        Worker(query, root, (), record=False).merged_root()


def with_required_alone(found: Found, source: Counted, query: SearchQuery) -> Found:
    """Add the itemset of just the required items, which lies above the root, if it qualifies."""
    length, beaten_at = len(source.required), {trail.CLOSED: len(source), trail.MAXIMAL: query.min_count}
    if (
        len(source) < query.min_count
        or not query.min_len <= length <= query.max_len
        or source.counts.max(initial=0) >= beaten_at.get(query.kind, UNBOUNDED)
    ):
        return found
    record = np.array([len(source), 0, length, *source.required], np.int32)
    task = np.array([(address(record), address(record) + record.nbytes, 1, length)], TASK)
    return Found(np.concatenate([task, found.tasks]), [record, *found.memory])
