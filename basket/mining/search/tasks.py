"""How threads share a search: each takes the next *task*, a member of the root, from a common counter."""

from typing import Any

import numpy as np

from basket.jit.decorators import inline
from basket.jit.machine import fetch_add
from basket.mining.search.trail import RUNNING, State

TASK = np.dtype([(name, np.int64) for name in ("start", "stop", "rows", "cells")], align=True)
"""What was found below one member of the root: its part of the trail, and the size of its result."""
_NEXT_TASK, _TOTAL_ROWS = 0, 8
"""Byte offsets of the counters that the threads share."""


@inline
def take_task(state: State, shared: int, tasks: int) -> bool:
    """Begin `state.task`: the next one, or again the one that ran out of memory. False if none is left."""
    if state.status == RUNNING:
        state.task = fetch_add(shared + _NEXT_TASK, 1)
    state.status = RUNNING
    state.kept = state.rows = state.cells = 0
    state.budget = state.max_rows - fetch_add(shared + _TOTAL_ROWS, 0)
    return state.task < tasks


@inline
def finish_task(state: State, shared: int, task: Any, start: int) -> None:
    """Describe in `task` what was found since the trail stood at `start`."""
    fetch_add(shared + _TOTAL_ROWS, state.rows)
    task.start, task.stop, task.rows, task.cells = start, state.trail, state.rows, state.cells
