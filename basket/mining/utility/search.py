"""Run the search for one threshold on all cores."""

from typing import NamedTuple

import numpy as np

from basket.jit.memory import address
from basket.jit.threads import threads_for
from basket.mining.search import trail
from basket.mining.search.worker import Found, SearchQuery, Worker, run_tasks
from basket.mining.utility.descent import project_root, search_tasks
from basket.mining.utility.projection import STATE, ValuedRows
from basket.mining.utility.source import UtilityInput

_LINES_A_THREAD = 2_000
_PATH_BYTES, _PATH_BYTES_A_LINE = 192 << 20, 200
"""The classes on one path may take this much. Only a path through thousands of an order's items does."""
_MOST_STEPS = 1 << 62


class Outcome(NamedTuple):
    found: Found | None
    """None if there were too many rows, or too many steps."""
    steps: int


def search(
    source: UtilityInput, query: SearchQuery, min_utility: int, max_steps: int, record: bool
) -> Outcome:
    """Find the itemsets that reach a utility in the source's units, or only count them."""
    rows, prefix, max_steps = source.rows, len(source.required), min(max_steps, _MOST_STEPS)
    threads = threads_for(source.lines, _LINES_A_THREAD)
    builder, *workers = (
        Worker(query, rows.size, source.required, record and bool(number), STATE)
        for number in range(threads + 1)
    )
    left = np.array([max_steps])
    bounds = np.zeros((threads + 1, rows.size + 8), np.int64)
    for worker, own in zip([builder, *workers], bounds, strict=True):
        worker.state["min_utility"], worker.state["bounds"] = min_utility, address(own)
        worker.state["steps_left"] = address(left)
        worker.state["most_bytes"] = _PATH_BYTES + _PATH_BYTES_A_LINE * source.lines

    fields = np.zeros(len(rows), np.int64)
    if prefix < query.max_len:
        builder.new_arena(20 * source.lines + 64 * (rows.baskets + rows.size + 16))
        builder.run(project_root, rows, prefix, fields)
    root = ValuedRows(*fields.tolist())
    found = run_tasks(workers, search_tasks, root.size, root, prefix)
    if found and rows.utility >= min_utility and rows.baskets >= query.min_count and prefix >= query.min_len:
        found = found.led_by(source.required, rows.baskets, rows.utility)
    if left[0] < 0 or any(worker.state["status"] == trail.TOO_LONG for worker in workers):
        return Outcome(None, max_steps + 1)
    return Outcome(found if found and found.rows <= query.max_rows else None, max_steps - int(left[0]))
