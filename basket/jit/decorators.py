"""Marks for the functions that numba compiles. They do not import it, so their modules load quickly."""

from collections.abc import Callable
from functools import update_wrapper
from threading import Lock
from typing import Any, TypeVar, cast

from basket.jit.arguments import normalised
from basket.jit.collector import collector_paused
from basket.jit.sources import INLINED, Function
from basket.jit.threads import checkpoint

F = TypeVar("F", bound=Function)

_loading = Lock()


def kernel(function: F) -> F:
    """An entry point that Python calls: compiled on first use, cached on disk, and free of the GIL."""
    return cast(F, Kernel(function))


def step(function: F) -> F:
    """Let kernels call a function. From Python it stays the plain function.

    It may call itself, and is then compiled for the types in its annotations.
    """
    INLINED[function] = False
    return function


def inline(function: F) -> F:
    """A `step` of a hot loop, which LLVM always copies into its caller."""
    INLINED[function] = True
    return function


class Kernel:
    def __init__(self, function: Function) -> None:
        update_wrapper(self, function)
        self._function = function
        self._compiled: dict[tuple[Any, ...], Callable[..., Any]] = {}
        self.was_compiled = False
        """Whether this process had to compile it."""

    def __call__(self, *given: Any) -> Any:
        checkpoint()
        kinds: list[Any] = []
        arguments = normalised(given, kinds)
        key = tuple(kinds)
        return (self._compiled.get(key) or self._load(key, arguments))(*arguments)

    def __reduce__(self) -> str:
        """Pickled by name, as a function is."""
        return self._function.__qualname__

    def _load(self, kinds: tuple[Any, ...], arguments: list[Any]) -> Callable[..., Any]:
        with _loading, collector_paused():
            if kinds not in self._compiled:
                from basket.jit.compiler import compile_kernel

                self._compiled[kinds], is_new = compile_kernel(self._function, arguments, kinds)
                self.was_compiled |= is_new
            return self._compiled[kinds]
