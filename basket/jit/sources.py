"""All that goes into a kernel's machine code, across files, so that an edit never leaves a stale cache."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

Function = Callable[..., Any]

INLINED: dict[Function, bool] = {}
"""Every step, and whether it is to be copied into its callers."""
OPERATIONS: dict[Function, Any] = {}
"""Every machine operation, and its result: None, `int`, or the dtype that it points to."""


def called_by(function: Function) -> list[Function]:
    """The steps and operations that a kernel or step names."""
    functions = (value for value in _globals_of(function) if isinstance(value, FunctionType))
    return [each for each in functions if each in INLINED or each in OPERATIONS]


def _reached_from(kernel: Function) -> list[Function]:
    """The kernel, and the steps and operations that it calls, directly or not."""
    found = [kernel]
    for function in found:
        if function not in OPERATIONS:
            found += [each for each in dict.fromkeys(called_by(function)) if each not in found]
    return found


def fingerprint(kernel: Function, *circumstances: object) -> str:
    """A hash of the code that a kernel reaches, the constants that this names, and the compiler itself."""
    parts = [_compiler_source(), circumstances, *map(_describe, _reached_from(kernel))]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _describe(function: Function) -> object:
    if function in OPERATIONS:
        return function.__name__
    code = function.__code__
    named = [_constant(value) for value in _globals_of(function)]
    return code.co_code, code.co_consts, code.co_names, code.co_varnames, INLINED.get(function), named


def _globals_of(function: Function) -> Iterator[Any]:
    """What the function's names may stand for, also as attributes of a module: `scores.lift`."""
    names = function.__code__.co_names
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and value is not np:
            yield from (vars(value)[name] for name in names if name in vars(value))


def _constant(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.dtype, value.tolist()
    if hasattr(value, "__name__"):  # a module, a function or a class, such as a named tuple
        return getattr(value, "__module__", None), value.__name__, getattr(value, "_fields", None)
    # Anything else only shares its name with an attribute, and its text may hold an address.
    return value if isinstance(value, int | float | str | tuple | np.generic | np.dtype) else None


@cache
def _compiler_source() -> str:
    files = (Path(__file__).with_name(f"{name}.py") for name in ("checked", "compiler", "machine"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
