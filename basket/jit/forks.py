"""After a fork: polars' threads stay behind, and a child that hands them work waits for ever.

Lookups need polars only to read their tables, so `basket.model` reads those before a fork. Whatever else
needs polars is marked `needs_polars`, and refuses to start in such a child.
"""

import os
import sys
from collections.abc import Callable
from functools import wraps
from threading import Thread
from typing import Any, TypeVar, cast

from basket.errors import ForkError

F = TypeVar("F", bound=Callable[..., Any])

_PATIENCE_SECONDS = 2


class _Polars:
    """What this process knows of polars' threads, which start on its first use."""

    started = False
    lost: bool | None = False
    """None after a fork from a process that may have used polars by itself."""


def needs_polars(function: F) -> F:
    @wraps(function)
    def guarded(*arguments: Any, **options: Any) -> Any:
        if _Polars.lost is None:
            _Polars.lost = not _polars_answers()
        if _Polars.lost:
            raise ForkError(
                "This call needs polars, whose threads were lost when this process was forked; start workers "
                'with multiprocessing.get_context("spawn"), or fork before polars is first used.'
            )
        _Polars.started = True
        return function(*arguments, **options)

    return cast(F, guarded)


def before_losing_polars(prepare: Callable[[], None]) -> None:
    """Call `prepare` before each fork whose child will lack polars' threads."""

    def before_fork() -> None:
        if _Polars.started and not _Polars.lost:
            prepare()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=before_fork)


def _polars_answers() -> bool:
    """polars cannot be asked whether its threads have started, so they get a trial job."""
    import polars as pl

    trial = Thread(target=pl.DataFrame({"a": [2, 1]}).sort, args=["a"], daemon=True)
    trial.start()
    trial.join(_PATIENCE_SECONDS)
    return not trial.is_alive()


def _note_fork() -> None:
    if _Polars.started:
        _Polars.lost = True
    elif "polars" in sys.modules:
        _Polars.lost = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
