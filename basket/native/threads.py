"""Run GIL-free kernels on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar

import polars as pl

from basket.errors import SettingError

T = TypeVar("T")


def thread_count() -> int:
    """`BASKET_THREADS`, else `NUMBA_NUM_THREADS`, else the cores that this process or container may use."""
    for name in ("BASKET_THREADS", "NUMBA_NUM_THREADS"):
        if value := os.environ.get(name):
            if not value.isdecimal() or int(value) < 1:
                raise SettingError(f"{name} is {value!r}; set it to a whole number of 1 or more.")
            return int(value)
    return pl.thread_pool_size()


def in_parallel(work: Callable[[int], T], shares: int) -> list[T]:
    """`[work(0), ..., work(shares - 1)]`, each on a thread of its own. The caller's thread takes share 0."""
    others = [_pool().submit(work, share) for share in range(1, shares)]
    try:
        return [work(0), *(other.result() for other in others)]
    finally:
        wait(others)


def side_by_side(*jobs: Callable[[], Any], in_turn: bool = False) -> list[Any]:
    """The jobs' results. For jobs that spend much of their time on one core, without the GIL."""
    if in_turn or thread_count() == 1:
        return [job() for job in jobs]
    return in_parallel(lambda number: jobs[number](), len(jobs))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="basket")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
