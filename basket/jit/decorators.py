"""Decorators for the functions that numba compiles.

A kernel takes arrays, numbers and tuples of those, and returns nothing or an integer. It allocates nothing,
so its machine code needs no part of numba at run time.
"""

import logging
from array import array
from collections.abc import Callable
from functools import cache, update_wrapper
from threading import Lock
from typing import Any, TypeVar, cast

from basket.jit import library
from basket.jit.arguments import Kind, flatten
from basket.jit.sources import INLINED, fingerprint
from basket.jit.threads import checkpoint

F = TypeVar("F", bound=Callable[..., Any])

_loading = Lock()


def kernel(function: F) -> F:
    """An entry point that Python calls: compiled on first use, cached on disk, and free of the GIL."""
    return cast(F, Kernel(function))


def step(function: F) -> F:
    """Let kernels call a function. From Python it stays the plain function. It may call itself."""
    INLINED[function] = False
    return function


def inline(function: F) -> F:
    """A `step` of a hot loop, which LLVM always copies into its caller."""
    INLINED[function] = True
    return function


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function = function
        self._entries: dict[tuple[Kind, ...], library.Entry] = {}
        self.was_compiled = False
        """Whether this process had to compile it."""

    def __call__(self, *arguments: Any) -> int:
        checkpoint()
        words = array("q", [0])  # the first is for the result
        kinds = flatten(arguments, words)
        entry = self._entries.get(kinds) or self._load(kinds)
        if entry(words.buffer_info()[0]):
            raise RuntimeError(f"The kernel {self._function.__name__} raised an exception.")
        return words[0]

    def __reduce__(self) -> str:
        """Pickled by name, as a function is."""
        return self._function.__qualname__

    def _load(self, kinds: tuple[Kind, ...]) -> library.Entry:
        with _loading:
            if kinds not in self._entries:
                name = f"{self._function.__name__}_{fingerprint(self._function, kinds, library.target())}"
                code = library.read(name) or self._compile(kinds, name)
                self._entries[kinds] = library.load(name, code)
            return self._entries[kinds]

    def _compile(self, kinds: tuple[Kind, ...], name: str) -> bytes:
        _say_compiling()
        from basket.jit.compiler import compile_kernel

        code = compile_kernel(self._function, kinds, name)
        library.write(name, code)
        self.was_compiled = True
        return code


@cache
def _say_compiling() -> None:
    logging.getLogger("basket").warning("Compiling for this machine; later runs reuse the result.")
