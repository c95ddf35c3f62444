"""Run work that releases the GIL on all cores, and stop it soon after Ctrl-C."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from functools import cache
from threading import Event, get_ident
from typing import Any, TypeVar

import polars as pl

from basket.errors import SettingError

T = TypeVar("T")
Chunk = TypeVar("Chunk")

_WATCH_SECONDS = 0.1

_cancelled: ContextVar[tuple[Event, ...]] = ContextVar("cancelled", default=())
"""An event for each call of `parallel_map` that this thread works for, set when its caller has failed."""


class _Cancelled(BaseException):
    """Ends a thread whose result nobody wants. Like Ctrl-C itself, it passes `except Exception`."""


def thread_count() -> int:
    """`BASKET_THREADS`, else `NUMBA_NUM_THREADS`, else the cores that this process or container may use."""
    for name in ("BASKET_THREADS", "NUMBA_NUM_THREADS"):
        if value := os.environ.get(name):
            if not value.isdecimal() or int(value) < 1:
                raise SettingError(f"{name} is {value!r}; set it to a whole number of 1 or more.")
            return int(value)
    return pl.thread_pool_size()


def threads_for(work: int, worth_a_thread: int) -> int:
    """How many threads to use. Waking one takes a tenth of a millisecond, which small work cannot repay."""
    return 1 if work < worth_a_thread else min(thread_count(), 1 + work // worth_a_thread)


def parallel_map(
    work: Callable[[Chunk], T],
    chunks: Iterable[Chunk],
    *,
    threads: int | None = None,
    stop: Callable[[], None] | None = None,
) -> list[T]:
    """`[work(chunk) for chunk in chunks]`, by default on all cores. A free thread takes the next chunk.

    The caller's thread takes the first chunk. After its error or Ctrl-C, the others end at their next
    `checkpoint`. Python sees no Ctrl-C inside a kernel, so a chunk should take well under a second. If it
    cannot, give a `stop` that makes running chunks return: the caller's thread then only watches.
    """
    waiting = deque(enumerate(chunks))
    results: list[Any] = [None] * len(waiting)
    threads = min(threads or thread_count(), len(waiting))
    if threads == 1 and not stop:
        for number, chunk in waiting:
            checkpoint()
            results[number] = work(chunk)
        return results
    firsts = [waiting.popleft() for _ in range(threads)]
    cancelled = Event()
    inherited = (*_cancelled.get(), cancelled)

    def work_from(number: int, chunk: Chunk) -> None:
        try:
            while True:
                checkpoint()
                results[number] = work(chunk)
                try:
                    number, chunk = waiting.popleft()
                except IndexError:
                    return
        finally:
            waiting.clear()  # whatever ended this thread leaves no more chunks to the others

    def help_from(number: int, chunk: Chunk) -> None:
        _cancelled.set(inherited)
        work_from(number, chunk)

    own, helpers = firsts[: 0 if stop else 1], []
    try:
        for first in firsts[len(own) :]:
            helpers.append(_pool().submit(help_from, *first))
        for first in own:
            work_from(*first)
        while helpers and wait(helpers, _WATCH_SECONDS).not_done:
            checkpoint()
        for helper in helpers:
            helper.result()
    except BaseException:
        cancelled.set()
        if stop:
            stop()
        wait(helpers)  # their kernels write to memory that the caller is about to free
        raise
    return results


def side_by_side(*jobs: Callable[[], Any], in_turn: bool = False) -> list[Any]:
    """The jobs' results. Each gets a thread, as it spends much of its time on one core."""
    return parallel_map(lambda job: job(), jobs, threads=1 if in_turn or thread_count() == 1 else len(jobs))


def per_thread(make: Callable[[], T]) -> Callable[[], T]:
    """For scratch memory: a function that calls `make` once in each thread, and then returns the same."""
    made = cache(lambda _thread: make())
    return lambda: made(get_ident())


def checkpoint() -> None:
    """End this thread's work if its caller has failed. Each chunk and each kernel starts with one."""
    for cancelled in _cancelled.get():
        if cancelled.is_set():
            raise _Cancelled


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="basket")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
