"""glibc's allocator keeps freed pages for later. Elsewhere than on Linux, nothing here has an effect."""

import ctypes
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def release_memory() -> None:
    """After a step that has freed many arrays."""
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].default_memory_pool().release_unused()
    _call("malloc_trim", 0)


def tune_for_builds() -> None:
    """Threads share one pool, and an array that NumPy asks huge pages for goes back as soon as it is freed.

    This lasts as long as the process, so it is for commands: a library's process belongs to its caller.
    """
    _call("mallopt", _M_ARENA_MAX, 1)
    _call("mallopt", _M_MMAP_THRESHOLD, 4 << 20)
    _call("mallopt", _M_TRIM_THRESHOLD, 32 << 20)


def _call(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            getattr(ctypes.CDLL(None), function)(*arguments)
