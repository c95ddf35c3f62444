"""Hand kernels, steps and machine operations to numba, through its documented interface alone."""

import inspect
import logging
from contextlib import suppress
from functools import cache
from pickle import UnpicklingError
from types import FunctionType
from typing import Annotated, Any, get_args, get_origin

import numba
import numpy as np
from numba import types
from numba.core import event
from numba.extending import intrinsic, overload

from basket.errors import SettingError
from basket.jit import CHECKING
from basket.jit.sources import INLINED, OPERATIONS, Function, called_by, fingerprint
from basket.jit.threads import checkpoint

_OPTIONS = {"nogil": True, "error_model": "numpy", "boundscheck": CHECKING}
"""The same for all functions, since numba compiles a step again for each set of options that calls it."""
_PLAIN = {None: types.none, bool: types.boolean, int: types.int64, float: types.float64}

if CHECKING:
    from basket.jit.checked import CheckedPointer, reporting_strays


def compile_kernel(kernel: Function, arguments: list[Any], kinds: tuple[Any, ...]) -> tuple[Function, bool]:
    """The kernel for arguments like these, and whether it had to be compiled."""
    if numba.config.DISABLE_JIT:
        raise SettingError("basket's kernels cannot run uncompiled; unset NUMBA_DISABLE_JIT.")
    function, signature = _copy(kernel), tuple(map(numba.typeof, arguments))
    # numba names its cache files after the function, and notices no edit outside the function's own file.
    # With a file for each signature, two processes that compile different ones cannot mix them up either.
    function.__qualname__ += "_" + fingerprint(kernel, kinds, CHECKING)
    listener = _Compiling(function)
    with event.install_listener("numba:compile", listener):
        compiled = _cached(function, signature)
    return reporting_strays(compiled, kernel.__name__) if CHECKING else compiled, listener.has_begun


def _cached(function: Function, signature: tuple[types.Type, ...]) -> Function:
    try:
        lazy = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder can be written to
        return numba.njit(signature, **_OPTIONS)(function)
    with suppress(OSError):  # a full disk, or another user's file
        try:
            return numba.njit(signature, cache=True, **_OPTIONS)(function)
        except (EOFError, UnpicklingError):
            lazy.recompile()  # forgets the damaged file
            return numba.njit(signature, cache=True, **_OPTIONS)(function)
    return numba.njit(signature, **_OPTIONS)(function)


class _Compiling(event.Listener):
    """Hears of each function that numba is about to compile. For a cached kernel, there is none, and so
    no need to link its steps."""

    def __init__(self, copy: Function) -> None:
        self._copy = copy
        self.has_begun = False

    def on_start(self, started: event.Event) -> None:
        checkpoint()
        if started.data["dispatcher"].py_func is self._copy:
            self.has_begun = True
            _say_compiling()
            _link(self._copy)

    def on_end(self, _ended: event.Event) -> None:
        pass


def has_compiled() -> bool:
    """Whether this process has needed a kernel that was not in the cache."""
    return _say_compiling.cache_info().currsize > 0


@cache
def _say_compiling() -> None:
    logging.getLogger("basket").warning("Compiling for this machine; later runs reuse the result.")


def _copy(function: Function) -> Function:
    """The function with globals of its own, so that `_link` leaves its module alone."""
    return FunctionType(function.__code__, dict(function.__globals__), None, function.__defaults__)


def _link(copy: Function) -> Function:
    """Put numba's forms in place of the steps and operations that the function names."""
    for called in called_by(copy):
        form = _operation(called) if called in OPERATIONS else _step(called)
        copy.__globals__.update({name: form for name, value in copy.__globals__.items() if value is called})
    return copy


@cache
def _step(step: Function) -> Any:
    copy = _copy(step)
    if step in called_by(step):
        del copy.__globals__[step.__name__]  # numba then takes the name for the function being compiled
        *arguments, returns = map(_type_of, step.__annotations__.values())
        recursive = numba.njit(returns(*arguments), **_OPTIONS)(_link(copy))
        if len(recursive.signatures) > 1:  # numba compiles each anew, and cannot cache calls between them
            raise TypeError(f"{step.__name__} calls itself with other types; wrap them in `int64`.")
        return recursive
    _link(copy)
    overload(step, jit_options=_OPTIONS | {"forceinline": INLINED[step]}, strict=False)(lambda *_: copy)
    return step


def _type_of(annotation: Any) -> types.Type:
    """For a number, a named tuple, or a record that is `Annotated` with its dtype."""
    if annotation in _PLAIN:
        return _PLAIN[annotation]
    if get_origin(annotation) is Annotated:
        return numba.from_dtype(get_args(annotation)[1])
    return numba.typeof(annotation(*(member() for member in annotation.__annotations__.values())))


@cache
def _operation(emit: Function) -> Any:
    returns = OPERATIONS[emit]
    if isinstance(returns, np.dtype):
        returns = (CheckedPointer if CHECKING else types.CPointer)(numba.from_dtype(returns))
    else:
        returns = _PLAIN[returns]

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return emit(builder, *values)

    def typed(_context: Any, *values: types.Type) -> Any:
        return returns(*[types.int64] * len(values)), generate

    typed.__name__, typed.__signature__ = emit.__name__, inspect.signature(emit)  # type: ignore[attr-defined]
    return intrinsic(typed)
