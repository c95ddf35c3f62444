"""Machine operations for kernels, as portable LLVM instructions.

The miner's kernels address memory directly: a numba array that is passed between functions pays for
its many fields and for negative indices, which cost more than a join of two short bitsets. Nothing here
checks bounds, so the caller reserves room first and keeps the owning array alive. `checked.py`
tests that it has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from basket.jit import CHECKING
from basket.jit.decorators import inline
from basket.jit.sources import OPERATIONS

if CHECKING:
    from basket.jit.checked import emit_check

LANES = 4
"""64-bit words in a vector."""
RANKED = 16
"""The numbers that `rank` takes at once."""
OVERRUN = 64
"""Bytes past its end that a roomy `copy` may read and write."""

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_FALSE = ir.IntType(1)(0)
_VECTOR = ir.VectorType(_WORD, LANES)


def _operation(returns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function of 64-bit integers that kernels can call."""

    def define(emit: Callable[..., Any]) -> Any:
        OPERATIONS[emit] = returns
        return emit

    return define


def _at(builder: Any, address: Any, kind: Any) -> Any:
    return builder.inttoptr(address, kind.as_pointer())


def _touch(builder: Any, address: Any, kind: Any, size: Any = None) -> Any:
    """A pointer through which one `kind`, or else `size` bytes, will be read or written."""
    if CHECKING:
        bits = kind.count * kind.element.width if isinstance(kind, ir.VectorType) else kind.width
        emit_check(builder, address, size or _WORD(bits // 8))
    return _at(builder, address, kind)


def _load(builder: Any, address: Any, kind: Any = _VECTOR) -> Any:
    return builder.load(_touch(builder, address, kind), align=1)


def _store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, _touch(builder, address, value.type), align=1)


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    signature = ir.FunctionType(returns, [value.type for value in values])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(function, values)


def _spread(builder: Any, value: Any, lanes: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))


@_operation(np.dtype(np.int32))
def int32s(builder: Any, address: Any) -> Any:
    """The 32-bit integers that start at an address."""
    return _at(builder, address, ir.IntType(32))


@_operation(np.dtype(np.int64))
def int64s(builder: Any, address: Any) -> Any:
    return _at(builder, address, _WORD)


@_operation(np.dtype(np.float64))
def float64s(builder: Any, address: Any) -> Any:
    return _at(builder, address, ir.DoubleType())


@_operation(int)
def int64(_builder: Any, number: Any) -> Any:
    """A constant or a narrow integer as a plain one, so that numba compiles no step again for its type."""
    return number


@_operation(int)
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(int)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The position of the lowest set bit."""
    return builder.cttz(word, _FALSE)


@_operation(int)
def fetch_add(builder: Any, address: Any, amount: Any) -> Any:
    """Add to a counter that threads share, and return its former value."""
    return builder.atomic_rmw("add", _touch(builder, address, _WORD), amount, "monotonic")


@_operation(None)
def prefetch(builder: Any, address: Any) -> None:
    """Start loading memory that will soon be read."""
    read, keep, data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), _at(builder, address, _BYTE), read, keep, data)


@_operation(None)
def clear(builder: Any, address: Any, size: Any) -> None:
    start = _touch(builder, address, _BYTE, size)
    _call(builder, "llvm.memset.p0.i64", ir.VoidType(), start, _BYTE(0), size, _FALSE)


@_operation(None)
def copy_vector(builder: Any, target: Any, source: Any) -> None:
    _store(builder, target, _load(builder, source))


@_operation(None)
def _copy_exactly(builder: Any, target: Any, source: Any, size: Any) -> None:
    ends = _touch(builder, target, _BYTE, size), _touch(builder, source, _BYTE, size)
    _call(builder, "llvm.memcpy.p0.p0.i64", ir.VoidType(), *ends, size, _FALSE)


@inline
def copy(target: int, source: int, size: int, roomy: bool) -> None:
    """Copy `size` bytes. With room for `OVERRUN` more, a short run takes no branch on its length."""
    if roomy and size <= OVERRUN:
        copy_vector(target, source)
        copy_vector(target + 32, source + 32)
    else:
        _copy_exactly(target, source, size)


@_operation(None)
def store_low_bytes(builder: Any, address: Any, word: Any, width: Any) -> None:
    """Store a word as an integer of 1, 2, 4 or 8 bytes."""
    done = builder.append_basic_block()
    switch = builder.switch(width, done)
    for size in (1, 2, 4, 8):
        case = builder.append_basic_block()
        switch.add_case(size, case)
        builder.position_at_end(case)
        _store(builder, address, builder.trunc(word, ir.IntType(8 * size)))
        builder.branch(done)
    builder.position_at_end(done)


@_operation(int)
def intersect(builder: Any, target: Any, left: Any, right: Any, shifts: Any, words: Any) -> Any:
    """`target = left & right` over whole vectors. Returns the sum of `popcount(word) << its shift`."""
    before, loop, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    byte, so_far = builder.phi(_WORD), builder.phi(_VECTOR)
    both = builder.and_(*(_load(builder, builder.add(side, byte)) for side in (left, right)))
    _store(builder, builder.add(target, byte), both)
    bits = _call(builder, f"llvm.ctpop.v{LANES}i64", _VECTOR, both)
    total = builder.add(so_far, builder.shl(bits, _load(builder, builder.add(shifts, byte))))
    further = builder.add(byte, _WORD(8 * LANES))
    for phi, first, following in ((byte, _WORD(0), further), (so_far, _VECTOR(None), total)):
        phi.add_incoming(first, before)
        phi.add_incoming(following, loop)
    builder.cbranch(builder.icmp_signed("<", further, builder.mul(words, _WORD(8))), loop, after)
    builder.position_at_end(after)
    return _call(builder, f"llvm.vector.reduce.add.v{LANES}i64", _WORD, total)


@_operation(int)
def at_least(builder: Any, address: Any, least: Any) -> Any:
    """A bit for each of 64 32-bit integers: whether it reaches `least`."""
    numbers = _load(builder, address, ir.VectorType(ir.IntType(32), 64))
    bar = _spread(builder, builder.trunc(least, ir.IntType(32)), 64)
    return builder.bitcast(builder.icmp_signed(">=", numbers, bar), _WORD)


@_operation(None)
def rank(builder: Any, target: Any, some: Any, among: Any, size: Any, lowest: Any) -> None:
    """For each of `RANKED` 32-bit integers: `lowest`, plus how many of `size` (1 or more) others are less."""
    kind = ir.VectorType(ir.IntType(32), RANKED)
    numbers, first = _load(builder, some, kind), _spread(builder, builder.trunc(lowest, kind.element), RANKED)
    before, loop, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    done, so_far = builder.phi(_WORD), builder.phi(kind)
    other = _load(builder, builder.add(among, builder.shl(done, _WORD(2))), kind.element)
    is_less = builder.icmp_signed("<", _spread(builder, other, RANKED), numbers)
    total, further = builder.add(so_far, builder.zext(is_less, kind)), builder.add(done, _WORD(1))
    for phi, initial, following in ((done, _WORD(0), further), (so_far, first, total)):
        phi.add_incoming(initial, before)
        phi.add_incoming(following, loop)
    builder.cbranch(builder.icmp_signed("<", further, size), loop, after)
    builder.position_at_end(after)
    _store(builder, target, total)


@_operation(None)
def _swap_bits(builder: Any, upper: Any, lower: Any, distance: Any, mask: Any) -> None:
    """In each lane, exchange the bits `mask << distance` of `upper` with the bits `mask` of `lower`."""
    high, low, distance = _load(builder, upper), _load(builder, lower), _spread(builder, distance)
    differing = builder.and_(builder.xor(builder.lshr(high, distance), low), _spread(builder, mask))
    _store(builder, upper, builder.xor(high, builder.shl(differing, distance)))
    _store(builder, lower, builder.xor(low, differing))


@inline
def transpose(block: int) -> None:
    """Transpose, in place, the 64 x 64 bit matrix in each lane of 64 vectors, by swapping quadrants."""
    distance, mask = 32, 0xFFFFFFFF
    while distance:
        row = 0
        while row < 64:
            _swap_bits(block + 8 * LANES * row, block + 8 * LANES * (row + distance), distance, mask)
            row = (row + distance + 1) & ~distance
        distance >>= 1
        mask ^= mask << distance
