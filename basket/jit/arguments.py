"""A kernel's arguments as a row of 64-bit words, which `compiler` turns back into values."""

import struct
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np

Kind = Any
"""What a kernel is compiled for. A number is a `bool`, an `int` or a `float`, whatever its width. An array is
`(np.ndarray, dtype, dimensions, contiguous)`, and a tuple `(its class, its fields, its members' kinds)`."""


def flatten(values: Iterable[Any], words: "array[int]") -> tuple[Kind, ...]:
    """Append a word for each number and array, and return the kinds of the values.

    An array goes as the address of its object: the kernel reads NumPy's fields ten times as fast as Python.
    """
    kinds: list[Kind] = []
    for value in values:
        if isinstance(value, np.ndarray):
            words.append(id(value))
            kinds.append((np.ndarray, value.dtype, value.ndim, value.flags.c_contiguous))
        elif isinstance(value, (bool, np.bool_)):
            words.append(bool(value))
            kinds.append(bool)
        elif isinstance(value, (int, np.integer)):
            words.append(int(value))
            kinds.append(int)
        elif isinstance(value, (float, np.floating)):
            words.frombytes(struct.pack("d", value))
            kinds.append(float)
        elif isinstance(value, tuple):
            kinds.append((type(value), getattr(value, "_fields", ()), flatten(value, words)))
        else:
            raise TypeError(f"A kernel takes arrays, numbers and tuples, not {type(value).__name__}.")
    return tuple(kinds)
