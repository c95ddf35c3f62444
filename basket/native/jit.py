"""Decorators that compile a function with numba, and keep its disk cache true."""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile an entry point that Python calls: cached on disk, and free of the GIL.

    numba drops a cached kernel only when the kernel's own file changes. It names the cache file after
    the function, so a digest of the imported sources in that name covers edits to other files too.
    """
    function.__qualname__ += "_" + _digest(function.__module__)
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles
        dispatcher._cache = _QuickCache(function)
    return cast(F, dispatcher)


def step(function: F) -> F:
    """Let kernels call a function. From Python it stays the plain function."""
    return cast(F, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def inline(function: F) -> F:
    """A `step` of a hot loop, which LLVM always copies into its caller."""
    return cast(F, register_jitable(error_model="numpy", no_cfunc_wrapper=True, forceinline=True)(function))


def recursive(function: F) -> F:
    """A `step` that calls itself."""
    return cast(F, numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True))


@cache
def _digest(module: str) -> str:
    """A hash of the source of a module and of all that it imports from this package."""
    found, pending = set(), [module]
    while pending:
        name = pending.pop()
        if isinstance(name, str) and name.startswith("basket.") and name not in found:
            found.add(name)
            for value in list(vars(sys.modules[name]).values()):
                is_module = isinstance(value, type(sys))
                pending.append(value.__name__ if is_module else getattr(value, "__module__", ""))
    sources = b"".join(Path(str(sys.modules[name].__file__)).read_bytes() for name in sorted(found))
    return hashlib.sha256(sources).hexdigest()[:10]


class _QuickCache(FunctionCache):
    """numba's cache sets up the whole compiler before it loads a kernel, which takes a third of a second.

    Machine code needs only the runtime. This uses numba's internals, so its version is capped.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _CompileNotice(event.Listener):
    """Says once that the wait is compilation. A kernel that loads from the cache raises no event."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and str(compiling.data["dispatcher"].py_func.__module__).startswith("basket."):
            self.said = True
            logging.getLogger("basket").warning("Compiling for this machine; later runs reuse the result.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
