"""One thread's part in a search, and the memory that its kernels work in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.jit.memory import address, allocate
from basket.mining.search import trail
from basket.mining.search.bitsets import Bitsets
from basket.mining.search.descent import merge_root, search_tasks
from basket.mining.search.roots import Root
from basket.mining.search.rows import DROPPED, END

UNBOUNDED = 1 << 40
_FIRST_BYTES = 16 << 20
_MOST_ROWS = 1 << 50


@dataclass(frozen=True)
class SearchQuery:
    min_count: int
    max_rows: int
    kind: int = trail.ALL
    min_len: int = 1
    max_len: int = UNBOUNDED
    as_tree: bool = False


class Worker:
    """Kernels never allocate: they stop, and are called again with more. Every path starts with `prefix`."""

    def __init__(self, query: SearchQuery, root: Root, prefix: tuple[int, ...], record: bool) -> None:
        self._root, self._prefix = root, len(prefix)
        self._states = np.zeros(3, trail.STATE)[1:2]  # so that no other thread writes to its cache lines
        self._state = state = self._states[0]
        state["kind"], state["as_tree"] = query.kind, query.as_tree
        for bound in ("min_count", "min_len", "max_len"):
            state[bound] = min(getattr(query, bound), UNBOUNDED)
        state["max_rows"] = min(query.max_rows, _MOST_ROWS)

        size = root.dense.size + root.sparse.size + len(prefix) + 66  # whole vectors, and END
        path, counters, recode = self._by_member = np.zeros((3, size), np.int32)
        path[: len(prefix)] = prefix
        recode[:], recode[0] = DROPPED, END
        state["path"] = address(path)
        state["counters"], state["recode"] = address(counters[1:]), address(recode[1:])

        self._new_arena(_FIRST_BYTES)
        self.trails: list[NDArray[np.uint8]] = []
        if record:
            self._new_trail(_FIRST_BYTES)

    @property
    def found_too_many(self) -> bool:
        return bool(self._state["status"] == trail.TOO_MANY)

    def merged_root(self) -> Root:
        """The dense root, with identical baskets merged."""
        dense = self._root.dense
        self._new_arena(8 * (dense.words + 64) * (dense.size + 5 * 64))
        fields = np.zeros(len(dense), np.int64)
        merge_root(self._states, dense, fields)
        return Root((*self._root.arrays, self._arena), self._root.members, Bitsets(*fields.tolist()))

    def run(self, first: int, tasks: NDArray[Any], shared: NDArray[np.int64]) -> None:
        """Take `tasks`, which stand for the members from `first` on, by the counters in `shared`."""
        forms = self._root.dense, self._root.sparse
        arguments = self._states, *forms, self._prefix, address(shared), first, tasks
        try:
            while (status := search_tasks(*arguments)) in (trail.NO_ARENA, trail.NO_TRAIL):
                if status == trail.NO_ARENA:
                    self._new_arena(2 * len(self._arena))
                else:
                    self._new_trail(2 * len(self.trails[-1]))
        finally:
            shared[0] = len(tasks)  # whatever ended this thread ends the others

    def stop(self) -> None:
        """From another thread: make `run` return at its next class."""
        self._state["stop"] = True

    def _new_arena(self, size: int) -> None:
        self._arena = allocate(size, np.uint8)
        start = address(self._arena)
        self._state["arena"], self._state["arena_end"] = start, start + size

    def _new_trail(self, size: int) -> None:
        self.trails.append(allocate(size, np.uint8))
        start = address(self.trails[-1])
        self._state["trail"], self._state["trail_end"] = start, start + size
