"""Memory for kernels to fill."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from basket.jit import CHECKING

if CHECKING:
    from basket.jit.checked import note_arena


def allocate(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """An unset array from Arrow's pool, which reuses freed pages: fresh ones cost more than filling them."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)


def address(array: NDArray[Any]) -> int:
    """Where a contiguous array starts. The caller keeps the array alive while a kernel uses this."""
    if CHECKING:
        note_arena(array)
    return array.ctypes.data
