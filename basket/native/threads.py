"""Run GIL-free kernels on all cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import polars as pl

from basket.errors import SettingError

T = TypeVar("T")
Piece = TypeVar("Piece")
Room = TypeVar("Room")

_callers: ContextVar[tuple["_Caller", ...]] = ContextVar("callers", default=())
"""The calls of `in_parallel` that this thread works for."""


class _Caller:
    gave_up = False


def thread_count() -> int:
    """`BASKET_THREADS`, else `NUMBA_NUM_THREADS`, else the cores that this process or container may use."""
    for name in ("BASKET_THREADS", "NUMBA_NUM_THREADS"):
        if value := os.environ.get(name):
            if not value.isdecimal() or int(value) < 1:
                raise SettingError(f"{name} is {value!r}; set it to a whole number of 1 or more.")
            return int(value)
    return pl.thread_pool_size()


def shares_for(work: int, worth_a_thread: int) -> int:
    """How many threads to use. Waking one takes a tenth of a millisecond, which small work cannot repay."""
    return 1 if work < worth_a_thread else min(thread_count(), 1 + work // worth_a_thread)


def in_parallel(work: Callable[[int], T], shares: int) -> list[T]:
    """`[work(0), ..., work(shares - 1)]`, each on a thread of its own. The caller's thread takes share 0.

    After an error or Ctrl-C, the other threads stop at their next parallel step or piece.
    """
    _stop_if_given_up()
    if shares == 1:
        return [work(0)]
    caller = _Caller()
    callers = (*_callers.get(), caller)

    def help_with(share: int) -> T:
        _callers.set(callers)
        return work(share)

    others = [_pool().submit(help_with, share) for share in range(1, shares)]
    try:
        return [work(0), *(other.result() for other in others)]
    except BaseException:
        caller.gave_up = True
        wait(others)
        raise


def parallel_map(work: Callable[[Piece], T], pieces: Iterable[Piece]) -> list[T]:
    """`[work(piece) for piece in pieces]` on all cores. A free thread takes the next piece."""
    return parallel_map_with(lambda: None, lambda piece, _: work(piece), pieces)


def parallel_map_with(
    make_room: Callable[[], Room], work: Callable[[Piece, Room], T], pieces: Iterable[Piece]
) -> list[T]:
    """`parallel_map` for work that needs scratch memory: each thread calls `make_room` once."""
    waiting = deque(enumerate(pieces))
    results: list[Any] = [None] * len(waiting)

    def work_through(_: int) -> None:
        try:
            room = make_room()
            for number, piece in _drain(waiting):
                _stop_if_given_up()
                results[number] = work(piece, room)
        finally:
            waiting.clear()  # whatever ended this thread ends the others

    if waiting:
        in_parallel(work_through, min(thread_count(), len(waiting)))
    return results


def side_by_side(*jobs: Callable[[], Any], in_turn: bool = False) -> list[Any]:
    """The jobs' results. For jobs that spend much of their time on one core, without the GIL."""
    if in_turn or thread_count() == 1:
        return [job() for job in jobs]
    return in_parallel(lambda number: jobs[number](), len(jobs))


def _stop_if_given_up() -> None:
    if any(caller.gave_up for caller in _callers.get()):
        raise CancelledError


def _drain(waiting: deque[T]) -> Iterator[T]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="basket")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
