"""Run the search on all cores."""

from dataclasses import replace
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from basket.errors import InputError
from basket.jit.threads import threads_for
from basket.mining.search import trail
from basket.mining.search.bitsets import Bitsets
from basket.mining.search.descent import merge_root, search_tasks
from basket.mining.search.merging import WIDEST
from basket.mining.search.roots import Root, SearchInput, root_of
from basket.mining.search.worker import UNBOUNDED, Found, SearchQuery, Worker, run_tasks

_MOST_CELLS = 1_000_000_000  # a position in the rows, with their ends, has 31 bits
_CELLS_TO_INDEX, _CELLS_TO_SEARCH = 200_000, 5_000
"""The work that is worth another thread."""


class Counted(Protocol):
    """What is known of a source without its rows."""

    @property
    def counts(self) -> NDArray[np.int64]: ...

    @property
    def required(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...


def search(source: SearchInput, query: SearchQuery, *, record: bool = True) -> Found | None:
    """Find the itemsets, or only count them. None as soon as they number more than `query.max_rows`."""
    cells = len(source.cells)
    check_size(cells)
    root = root_of(source, query.min_count, query.kind >= trail.CLOSED, threads_for(cells, _CELLS_TO_INDEX))
    if root.dense.words > 8:
        root = _merged(root, query)
    shard = range(source.joinable) if source.shard is None else source.shard
    first, last = root.members.searchsorted((shard.start, shard.stop))
    threads, members = threads_for(cells, _CELLS_TO_SEARCH), root.dense.size + root.sparse.size
    workers = [Worker(query, members, source.required, record) for _ in range(threads)]
    arguments = root.dense, root.sparse, len(source.required), first
    found = run_tasks(workers, search_tasks, last - first, *arguments)
    _compile_for_any_data()
    if found and source.required and source.shard is None:
        found = with_required_alone(found, source, query)
    return found if found and found.rows <= query.max_rows else None


def check_size(cells: int) -> None:
    if cells > _MOST_CELLS:
        raise InputError(f"The miner takes at most {_MOST_CELLS:,} order lines; read fewer, with since.")


def _merged(root: Root, query: SearchQuery) -> Root:
    """A dense root, with identical baskets merged."""
    dense = root.dense
    worker, fields = Worker(query, dense.size), np.zeros(len(dense), np.int64)
    worker.new_arena(8 * (dense.words + 64) * (dense.size + 5 * 64))
    merge_root(worker.states, dense, fields)
    return Root((*root.arrays, worker.arena), root.members, Bitsets(*fields.tolist()))


@cache
def _compile_for_any_data() -> None:
    """The data decides which kernels build the root. The first run compiles them all for the later ones."""
    if search_tasks.was_compiled:  # type: ignore[attr-defined]
        query, size = SearchQuery(1, 1), WIDEST + 1
        items = np.arange(size)
        source = SearchInput(np.arange(size + 1), items.astype(np.int32), items, np.ones_like(items), size)
        root_of(source, 1, witnesses=False, threads=2)
        root = root_of(replace(source, joinable=2), 1, witnesses=False, threads=1)
        _merged(root, query)


def with_required_alone(found: Found, source: Counted, query: SearchQuery) -> Found:
    """Add the itemset of just the required items, which lies above the root, if it qualifies."""
    length, beaten_at = len(source.required), {trail.CLOSED: len(source), trail.MAXIMAL: query.min_count}
    if (
        len(source) < query.min_count
        or not query.min_len <= length <= query.max_len
        or source.counts.max(initial=0) >= beaten_at.get(query.kind, UNBOUNDED)
    ):
        return found
    return found.led_by(source.required, len(source))
