"""Run the search for sequences on all cores, and write out what it finds."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from basket.data.csr import CSR, CSRArrays, starts, take_rows
from basket.jit.decorators import kernel
from basket.jit.machine import int32s
from basket.jit.memory import address, allocate
from basket.jit.threads import threads_for
from basket.mining.columns import all_codes, looked_up
from basket.mining.expansion import itemset_frame
from basket.mining.search.worker import Found, SearchQuery, Worker, run_tasks
from basket.mining.sequences.descent import search_tasks
from basket.mining.sequences.histories import Histories, Numbers, Places
from basket.mining.sequences.state import SEQUENCE_STATE
from basket.settings.mining import MAX_ROWS

_CELLS_TO_SEARCH = 2_000
"""The work that is worth another thread."""
_ITEMS_A_ROW = 20
"""A result may have this many items for each row that it may have."""
ADVISED_ROWS = 100_000
"""Each pattern takes a join, so a threshold that gives more is slow to find."""
_QUICK_ROWS = 300_000
"""Before a search goes past these, samples estimate its size."""
_SAMPLES, _MARGIN = 3, 2
"""It is given up if so many in a row put it at so many times its limit."""


class Paths(NamedTuple):
    """Pattern `p` is `entries[offsets[p]:offsets[p + 1]]`, as in the search's path."""

    offsets: Numbers
    entries: Places

    def take(self, rows: NDArray[np.integer]) -> "Paths":
        return Paths(*take_rows(self.offsets, rows, self.entries))

    def split_last(self) -> tuple["Paths", Places]:
        """The patterns without their last items, and those."""
        lasts = self.offsets[1:] - 1
        rest = Paths(self.offsets - np.arange(len(self.offsets)), np.delete(self.entries, lasts))
        return rest, self.entries[lasts] >> 1

    def without(self, position: int) -> "Paths":
        """The patterns without their item at this position, which they all have."""
        gone, entries = self.offsets[:-1] + position, self.entries.copy()
        following = gone[gone + 1 < self.offsets[1:]] + 1
        entries[following] &= entries[following - 1] | ~1  # it opens the step, if the other did
        return Paths(self.offsets - np.arange(len(self.offsets)), np.delete(entries, gone))

    def as_steps(self, name: str, ids: pl.Series) -> pl.Series:
        """For each pattern a list of steps, each a list of ids."""
        opens = self.entries & 1 == 0
        if opens.all():
            patterns, steps = self.offsets, np.arange(len(opens) + 1)
        else:
            patterns, steps = starts(opens)[self.offsets], np.flatnonzero(np.append(opens, True))
        is_plain = ids.dtype == pl.Int64  # such ids are quicker to look up before the lists are made
        items = ids.to_numpy()[self.entries >> 1] if is_plain else self.entries >> 1
        lists = pa.LargeListArray.from_arrays(patterns, pa.LargeListArray.from_arrays(steps, items))
        nested = pl.Series(name, lists)
        return nested if is_plain else nested.list.eval(looked_up(pl.element(), ids))


@dataclass
class SequenceSearch:
    """A question but for its threshold. Patterns start at the events in `index`, and go on in `events`."""

    histories: Histories
    events: CSR
    index: CSRArrays
    roles: Places
    options: dict[str, Any] = field(default_factory=dict)
    """Fields of the state."""
    gave_up: str | None = None
    """What there was too much of in the last search, if not of rows."""
    _is_estimate: bool = False

    @cached_property
    def counts(self) -> Numbers:
        """Item -> the customers for whom a pattern may start with it."""
        return self.histories.customers(self.index)

    @cached_property
    def _longest(self) -> int:
        """The most items in a history."""
        return int(np.diff(self.events.offsets[self.histories.bounds]).max())

    def run(
        self, query: SearchQuery, later_counts: Numbers | None = None, record: bool = True
    ) -> Found | None:
        """Find the patterns, or only count them. None as soon as they are too many.

        `later_counts` are the customers of each item in `events`, where those are not the `counts`.
        """
        # Filters may pass so few patterns that a search would never end.
        most_seen = min(
            max(min(200 * query.max_rows, 10 * max(query.max_rows, MAX_ROWS)), 2_000_000), 1 << 50
        )
        search = partial(self._search, later_counts=later_counts)
        # Pairs are counted a class at a time, which is quick at any size.
        if query.max_rows > _QUICK_ROWS and query.max_len > 2:
            if found := search(replace(query, max_rows=_QUICK_ROWS), 10 * _QUICK_ROWS, record):
                return found
            wider = replace(query, max_rows=_MARGIN * query.max_rows)
            if not any(search(wider, _MARGIN * most_seen, sample=seed + 1) for seed in range(_SAMPLES)):
                self.gave_up = self.gave_up and f"more than {most_seen:,} sequences to search through"
                self._is_estimate = True
                return None
        return search(query, most_seen, record)

    def _search(
        self,
        query: SearchQuery,
        most_seen: int,
        record: bool = False,
        sample: int = 0,
        later_counts: Numbers | None = None,
    ) -> Found | None:
        histories, events = self.histories, self.events
        roots = np.flatnonzero(self.counts >= query.min_count)
        frequent = (self.counts if later_counts is None else later_counts) >= query.min_count
        items = int(max(roots.max(initial=0), np.flatnonzero(frequent).max(initial=0))) + 1
        cells, event_of = allocate(2 * len(events.codes) + 2, np.int32).reshape(2, -1)
        offsets = allocate(len(events.offsets), np.int32)
        total = _keep_frequent(events.arrays, frequent, address(cells), address(event_of), address(offsets))

        arrays: dict[str, NDArray[Any]] = {
            "roles": self.roles,
            "items": cells,
            "event_of": event_of,
            "starts": offsets,
        }
        arrays |= {"stops": histories.stop, "owners": histories.owner, "bounds": histories.bounds}
        fields = {
            "has_gaps": histories.has_gaps,
            "several": total > np.count_nonzero(offsets[1:] != offsets[:-1]),
        }
        fields |= {"most_seen": most_seen, "sample": sample, **self.options}
        workers, memory = [], []
        for _ in range(threads_for(total, _CELLS_TO_SEARCH)):
            worker = Worker(query, max(items, self._longest + 2), record=record, fields=SEQUENCE_STATE)
            worker.new_arena(max(len(worker.arena), 64 * total))
            own: dict[str, NDArray[Any]] = {
                "tallies": np.zeros(6 * items, np.int32),
                "marks": np.zeros(items, np.int64),
                "stack": allocate(4 * self._longest + 8, np.int64),
                "met": allocate(2 * items + self._longest + 64, np.int32),
                "scratch": allocate(3 * len(offsets) + total + 1, np.int64),
            }
            for name, value in (fields | {name: address(a) for name, a in (arrays | own).items()}).items():
                worker.state[name] = value
            workers.append(worker)
            memory.append(own)

        found = run_tasks(workers, search_tasks, len(roots), roots, self.counts, self.index)
        most_items = _ITEMS_A_ROW * max(query.max_rows, MAX_ROWS)
        self.gave_up, self._is_estimate = None, False
        if any(worker.state["seen"] > most_seen for worker in workers):
            self.gave_up = f"more than {most_seen:,} sequences to search through"
        elif found and not sample and found.tasks["cells"].sum() > most_items:
            self.gave_up = f"sequences of more than {most_items:,} items in all"
        return found if found and found.rows <= query.max_rows and not self.gave_up else None

    def excess(self, of_rows: str) -> str:
        """Why the last search gave None."""
        return (self.gave_up or of_rows) + ", by an estimate" * self._is_estimate

    def written(self, found: Found) -> tuple[Paths, Numbers]:
        """The patterns of a trail, and their counts."""
        # The writer takes entries for items, and no row to be longer than there are of those.
        table = itemset_frame(found, all_codes(max(2 * self.events.n_items, self._longest + 1)), 1)
        lists = table["items"].to_arrow()
        return Paths(lists.offsets.to_numpy(), lists.values.to_numpy()), table["count"].to_numpy()


@kernel
def _keep_frequent(
    events: CSRArrays, frequent: NDArray[np.bool_], cells: int, event_of: int, offsets: int
) -> int:
    """Copy the events without their other items. Returns the number of cells."""
    total = int32s(offsets)[0] = 0
    for event in range(len(events.offsets) - 1):
        for cell in range(events.offsets[event], events.offsets[event + 1]):
            item = events.codes[np.uint64(cell)]
            int32s(cells)[total], int32s(event_of)[total] = item, event
            total += frequent[item]
        int32s(offsets)[event + 1] = total
    return total
