"""Run unlike jobs at the same time."""

from collections.abc import Callable
from typing import Any

from basket.native.threads import in_parallel, thread_count


def side_by_side(*jobs: Callable[[], Any], in_turn: bool = False) -> list[Any]:
    """The jobs' results. For jobs that spend much of their time on one core, without the GIL."""
    if in_turn or thread_count() == 1:
        return [job() for job in jobs]
    return in_parallel(lambda number: jobs[number](), len(jobs))
