"""A kernel's arguments in one form, so that it is not compiled again for a type that differs in no effect."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.jit import CHECKING

if CHECKING:
    from basket.jit.checked import note_arena


def normalised(values: Iterable[Any], kinds: list[Any]) -> list[Any]:
    """Numbers of any width become Python's, and arrays writable. Appends what tells the types apart."""
    result = []
    for value in values:
        kind: Any = type(value)
        if kind is int:
            pass
        elif isinstance(value, np.ndarray):
            if CHECKING:
                note_arena(value)
            flags = value.flags
            kind = value.dtype, value.ndim, flags.c_contiguous or "F" * flags.f_contiguous, flags.aligned
            value = value if flags.writeable else _writable(value)
        elif isinstance(value, tuple):
            value = tuple.__new__(kind, normalised(value, kinds))
            kind = kind, len(value), getattr(value, "_fields", ())
        elif isinstance(value, np.generic):
            value = value.item()
            kind = type(value)
        kinds.append(kind)
        result.append(value)
    return result


def _writable(array: NDArray[Any]) -> NDArray[Any]:
    """A view for a kernel to read. numba has another type for read-only arrays, such as those of polars."""
    interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
