"""Python's garbage collector, where it costs more than the work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For making many objects that last: the collector would scan all earlier ones again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this makes them old at once, which spares two more scans
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()
