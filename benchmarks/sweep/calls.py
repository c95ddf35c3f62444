"""Times a Python call, in a process of its own."""

import gc
import logging
import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable, Sized
from pathlib import Path
from typing import Any

from benchmarks.mining import megabytes
from benchmarks.sweep.case import Run
from benchmarks.sweep.inputs import Inputs

_MOST_CALLS, _MOST_SECONDS = 5, 40
_ENOUGH_SECONDS = 0.3  # no call is repeated after this long


class Call:
    """`prepare` loads what the call needs, off the clock, and returns the call."""

    interface = "python"

    def __init__(self, prepare: Callable[[Inputs], Callable[[], Any]]) -> None:
        self.prepare = prepare

    def measure(self, shop: dict[str, Inputs]) -> list[Run]:
        """A fork spares the imports. It is safe as long as this process itself never runs a polars query."""
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=lambda: sender.send(self._at_each_size(shop)))
        child.start()
        sender.close()
        try:
            return receiver.recv()
        except EOFError:
            raise ChildProcessError(f"the call failed, or took over {_MOST_SECONDS} s") from None
        finally:
            child.join()

    def _at_each_size(self, shop: dict[str, Inputs]) -> list[Run]:
        logging.disable()
        warnings.simplefilter("ignore")
        self.prepare(shop["warm-up"])()
        signal.alarm(_MOST_SECONDS)
        gc.disable()  # it would halve the speed of peers that return Python objects
        return [_best_of(self.prepare(shop[size])) for size in ("small", "large")]


def on(load: Callable[[Inputs], Any], function: Callable[..., Any], *arguments: Any, **options: Any) -> Call:
    """The call `function(load(shop), *arguments, **options)`."""

    def prepare(shop: Inputs) -> Callable[[], Any]:
        loaded = load(shop)
        return lambda: function(loaded, *arguments, **options)

    return Call(prepare)


def file(name: str) -> Callable[[Inputs], Path]:
    return lambda shop: shop.file(name)


def _best_of(call: Callable[[], Any]) -> Run:
    """The least time of a few calls, and the peak that the first adds to the process."""
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = megabytes("VmRSS")
    first, rows = _once(call)
    peak, seconds = megabytes("VmHWM") - before, [first]
    while len(seconds) < _MOST_CALLS and sum(seconds) < _ENOUGH_SECONDS:
        seconds.append(_once(call)[0])
    return Run(min(seconds), peak, rows)


def _once(call: Callable[[], Any]) -> tuple[float, int]:
    started = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - started
    if hasattr(result, "shape"):
        return seconds, result.shape[0]
    return seconds, len(result) if isinstance(result, Sized) else 0
