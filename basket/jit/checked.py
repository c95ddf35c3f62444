"""The test mode, `BASKET_CHECK_ADDRESSES=1`: each raw read and write must lie within one live array.

An array counts as an arena from when its address is taken, or it is passed to a kernel, until it is freed.
"""

import operator
import weakref
from collections.abc import Callable
from threading import RLock
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import cfunc, types
from numba.extending import lower_builtin, models, register_model
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

_USED, _STRAY_ADDRESS, _STRAY_SIZE, _FIRST = range(4)
_table = np.zeros(1 << 16, np.int64)
"""The entries above, then the start and stop of each arena. A vacant place has a stop of 0."""
_table[_USED] = _FIRST
_places: dict[int, int] = {}
"""The id of an array -> its place in the table."""
_changing = RLock()


def note_arena(array: NDArray[Any]) -> None:
    while isinstance(array.base, np.ndarray):
        array = array.base
    with _changing:
        if array.size and id(array) not in _places:
            stops = _table[_FIRST + 1 : _table[_USED] + 2 : 2]
            place = _places[id(array)] = _FIRST + 2 * int(stops.argmin())
            _table[place : place + 2] = byte_bounds(array)
            _table[_USED] = max(_table[_USED], place + 2)
            weakref.finalize(array, _forget, id(array))


def _forget(array_id: int) -> None:
    _table[_places.pop(array_id) + 1] = 0


def reporting_strays(kernel: Callable[..., Any], name: str) -> Callable[..., Any]:
    def checked(*arguments: Any) -> Any:
        result = kernel(*arguments)
        if size := _table[_STRAY_SIZE]:
            _table[_STRAY_SIZE] = 0
            raise IndexError(f"{name} touched {size} bytes at {_table[_STRAY_ADDRESS]:#x}, in no arena.")
        return result

    return checked


@cfunc(types.void(types.CPointer(types.int64), types.int64, types.int64), cache=True)
def _check(table: Any, address: int, size: int) -> None:
    for place in range(_FIRST, table[_USED], 2):
        if table[place] <= address <= address + size <= table[place + 1]:
            return
    if size:
        table[_STRAY_ADDRESS], table[_STRAY_SIZE] = address, size


# Cached kernels find both by name, as their addresses differ in each process.
binding.add_symbol("basket_check", _check.address)
binding.add_symbol("basket_arenas", _table.ctypes.data)


def emit_check(builder: Any, address: Any, size: Any) -> None:
    module, word = builder.module, address.type
    if "basket_check" not in module.globals:
        ir.Function(module, ir.FunctionType(ir.VoidType(), [word.as_pointer(), word, word]), "basket_check")
        ir.Function(module, ir.FunctionType(ir.VoidType(), []), "basket_arenas")  # only its address is used
    table = builder.bitcast(module.globals["basket_arenas"], word.as_pointer())
    builder.call(module.globals["basket_check"], [table, address, size])


class CheckedPointer(types.CPointer):
    """What `int32s` and the like return in this mode: indexing it is checked."""


register_model(CheckedPointer)(models.PointerModel)


def _element(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer, index = signature.args[:2]
    element = builder.gep(values[0], [context.cast(builder, values[1], index, types.int64)])
    word = ir.IntType(64)
    emit_check(builder, builder.ptrtoint(element, word), word(pointer.dtype.bitwidth // 8))
    return element


@lower_builtin(operator.getitem, CheckedPointer, types.Integer)
def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_element(context, builder, signature, values))


@lower_builtin(operator.setitem, CheckedPointer, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], _element(context, builder, signature, values))
