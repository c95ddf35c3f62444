"""The threads of a search, and the memory that their kernels work in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.jit.memory import address, allocate
from basket.jit.threads import parallel_map
from basket.mining.search import trail
from basket.mining.search.rows import DROPPED, END
from basket.mining.search.tasks import TASK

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


@dataclass(frozen=True)
class Found:
    """Trails in search order, which no thread count changes."""

    tasks: NDArray[Any]
    memory: list[NDArray[Any]]
    """What the addresses in `tasks` point into."""

    @property
    def rows(self) -> int:
        return int(self.tasks["rows"].sum())

    @classmethod
    def nothing(cls) -> "Found":
        return cls(np.zeros(0, TASK), [])

    def led_by(self, items: tuple[int, ...], count: int, *value: int) -> "Found":
        """With one more itemset in front. A valued trail needs its `value`."""
        record = np.array([count, 0, len(items), *items, *np.array(value, np.int64).view(np.int32)], np.int32)
        task = np.array([(address(record), address(record) + record.nbytes, 1, len(items))], TASK)
        return Found(np.concatenate([task, self.tasks]), [record, *self.memory])


class Worker:
    """One thread's state, for a root of `members`. Every path starts with `prefix`.

    A kind of search that keeps more state gives `fields` that extend `trail.STATE`.
    """

    def __init__(
        self,
        query: SearchQuery,
        members: int,
        prefix: tuple[int, ...] = (),
        record: bool = False,
        fields: np.dtype[Any] = trail.STATE,
    ) -> None:
        self.states = np.zeros(3, fields)[1:2]  # so that no other thread writes to its cache lines
        self.state = state = self.states[0]
        state["kind"], state["as_tree"] = query.kind, query.as_tree
        for bound in ("min_count", "min_len", "max_len"):
            state[bound] = min(getattr(query, bound), UNBOUNDED)
        state["max_rows"] = min(query.max_rows, _MOST_ROWS)

        size = members + len(prefix) + 66  # whole vectors, and END
        path, counters, recode = self._by_member = np.zeros((3, size), np.int32)
        path[: len(prefix)] = prefix
        recode[:], recode[0] = DROPPED, END
        state["path"] = address(path)
        state["counters"], state["recode"] = address(counters[1:]), address(recode[1:])

        self.new_arena(_FIRST_BYTES)
        self.trails: list[NDArray[np.uint8]] = []
        if record:
            self._new_trail(_FIRST_BYTES)

    def run(self, kernel: Callable[..., int], *arguments: Any) -> int:
        """The status that `kernel(states, *arguments)` ends with.

        Kernels never allocate: they stop, and are called again with more.
        """
        while (status := kernel(self.states, *arguments)) in (trail.NO_ARENA, trail.NO_TRAIL):
            if status == trail.NO_ARENA:
                self.new_arena(2 * len(self.arena))
            else:
                self._new_trail(2 * len(self.trails[-1]))
        return status

    def new_arena(self, size: int) -> None:
        self.arena = allocate(size, np.uint8)
        start = address(self.arena)
        self.state["arena"], self.state["arena_end"] = start, start + size

    def _new_trail(self, size: int) -> None:
        self.trails.append(allocate(size, np.uint8))
        start = address(self.trails[-1])
        self.state["trail"], self.state["trail_end"] = start, start + size


def run_tasks(
    workers: list[Worker], kernel: Callable[..., int], n_tasks: int, *arguments: Any
) -> Found | None:
    """Run `kernel(states, shared, tasks, *arguments)` on a thread for each worker. None if one gave up."""
    tasks, shared = np.zeros(n_tasks, TASK), np.zeros(2, np.int64)

    def stop() -> None:
        for worker in workers:
            worker.state["stop"] = True  # its kernel returns at the next class

    def run(worker: Worker) -> bool:
        is_done = False
        try:
            is_done = worker.run(kernel, address(shared), tasks, *arguments) == trail.RUNNING
        finally:
            if not is_done:  # whatever ended this thread ends the others
                shared[0] = n_tasks
                stop()
        return is_done

    if not all(parallel_map(run, workers, stop=stop)):
        return None
    return Found(tasks, [block for worker in workers for block in worker.trails])
