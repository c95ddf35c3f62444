"""Run the search on all cores, and own the memory that its kernels work in."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from basket.errors import InputError
from basket.mining.search import trail
from basket.mining.search.descent import merge_root, search_tasks
from basket.mining.search.merging import WIDEST
from basket.mining.search.roots import Root, Source, root_of
from basket.mining.search.rows import DROPPED, END
from basket.native.memory import address, allocate
from basket.native.threads import in_parallel, thread_count

TASK = np.dtype([(name, np.int64) for name in ("start", "stop", "rows", "cells")], align=True)
"""What was found below one member of the root: its stretch of trail, and the size of its result."""
UNBOUNDED = 1 << 40
_FIRST_BYTES = 16 << 20
_MOST_ROWS = 1 << 50
_MOST_CELLS = 1_000_000_000  # a position in the rows, with their ends, has 31 bits


@dataclass(frozen=True)
class Query:
    min_count: int
    max_rows: int
    kind: int = trail.ALL
    min_len: int = 1
    max_len: int = UNBOUNDED
    as_tree: bool = False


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


def search(source: Source, query: Query, *, record: bool = True) -> Found | None:
    """Find the itemsets, or only count them. None as soon as they number more than `query.max_rows`."""
    if len(source.cells) > _MOST_CELLS:
        raise InputError(f"The miner takes at most {_MOST_CELLS:,} order lines; read fewer, with since.")
    threads = thread_count()
    root = root_of(source, query.min_count, query.kind >= trail.CLOSED, _shares(source, threads))
    if root.dense.words > 8:
        merger = _Worker(source, query, root, record=False)
        root = merger.merge(root)
    share = range(source.joinable) if source.share is None else source.share
    first, last = np.searchsorted(root.members, (share.start, share.stop))
    tasks = np.zeros(last - first, TASK)
    shared = np.zeros(2, np.int64)
    workers = in_parallel(lambda _: _Worker(source, query, root, record).run(first, tasks, shared), threads)
    _compile_for_any_data()
    found = Found(tasks, [block for worker in workers for block in worker.trails])
    if source.required and source.share is None:
        found = with_required_alone(found, source, query)
    if found.rows > query.max_rows or any(worker.state["status"] == trail.TOO_MANY for worker in workers):
        return None
    return found


@cache
def _compile_for_any_data() -> None:
    """The data decides which kernels build the root. The first run compiles them all for the later ones."""
    if search_tasks.was_compiled:  # type: ignore[attr-defined]
        query, size = Query(1, 1), WIDEST + 1
        items = np.arange(size)
        source = Source(np.arange(size + 1), items.astype(np.int32), items, np.ones_like(items), size)
        root_of(source, 1, witnesses=False, threads=2)
        few = replace(source, joinable=2)
        root = root_of(few, 1, witnesses=False, threads=1)
        _Worker(few, query, root, record=False).merge(root)


def _shares(source: Source, threads: int) -> int:
    """Waking a thread takes as long as indexing some 100,000 cells."""
    return min(threads, 1 + len(source.cells) // 100_000)


def with_required_alone(found: Found, source: Counted, query: Query) -> Found:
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


class _Worker:
    """One thread's memory. Kernels never allocate: they stop, and are called again with more."""

    def __init__(self, source: Source, query: Query, root: Root, record: bool) -> None:
        self.root, self.prefix = root, len(source.required)
        self.states = np.zeros(1, trail.STATE)
        self.state = state = self.states[0]
        state["kind"], state["min_count"], state["as_tree"] = (
            query.kind,
            min(query.min_count, UNBOUNDED),
            query.as_tree,
        )
        state["min_len"], state["max_len"] = min(query.min_len, UNBOUNDED), min(query.max_len, UNBOUNDED)
        state["max_rows"] = min(query.max_rows, _MOST_ROWS)

        size = root.dense.size + root.sparse.size + self.prefix + 66  # whole vectors, and END
        path, tally, recode = self.by_member = np.zeros((3, size), np.int32)
        path[: self.prefix] = source.required
        recode[:], recode[0] = DROPPED, END
        state["path"] = address(path)
        state["tally"], state["recode"] = address(tally[1:]), address(recode[1:])

        self._new_arena(_FIRST_BYTES)
        self.trails: list[NDArray[np.uint8]] = []
        if record:
            self._new_trail(_FIRST_BYTES)

    def merge(self, root: Root) -> Root:
        self._new_arena(8 * (root.dense.words + 64) * (root.dense.size + 5 * 64))
        return Root((self.arena,), root.members, dense=merge_root(self.states, root.dense))

    def run(self, first: int, tasks: NDArray[Any], shared: NDArray[np.int64]) -> "_Worker":
        batch = max(64, len(tasks) // 16)  # Python sees Ctrl-C between batches
        forms = self.root.dense, self.root.sparse
        arguments = self.states, *forms, self.prefix, address(shared), first, tasks, batch
        try:
            while search_tasks(*arguments) and (status := self.state["status"]) != trail.TOO_MANY:
                if status == trail.NO_ARENA:
                    self._new_arena(2 * len(self.arena))
                elif status == trail.NO_TRAIL:
                    self._new_trail(2 * len(self.trails[-1]))
        finally:
            shared[0] = len(tasks)  # whatever ended this thread ends the others
        return self

    def _new_arena(self, size: int) -> None:
        self.arena = allocate(size, np.uint8)
        self.state["arena"], self.state["arena_end"] = address(self.arena), address(self.arena) + size

    def _new_trail(self, size: int) -> None:
        self.trails.append(allocate(size, np.uint8))
        self.state["trail"] = address(self.trails[-1])
        self.state["trail_end"] = self.state["trail"] + size
