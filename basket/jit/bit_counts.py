"""Count the set bits of many words by their position."""

from typing import Any

from llvmlite import ir

from basket.jit.decorators import inline
from basket.jit.machine import _BYTE, _WORD, _load, _operation, _store, clear


@_operation(None)
def _add_bit_counts(builder: Any, counts: Any, words: Any, size: Any) -> None:
    """For 1 to 255 words, so that a byte for each bit can hold the sums."""
    sums, wide = ir.VectorType(_BYTE, 64), ir.VectorType(ir.IntType(32), 64)
    before, loop, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    byte, so_far = builder.phi(_WORD), builder.phi(sums)
    bits = builder.bitcast(_load(builder, builder.add(words, byte), _WORD), ir.VectorType(ir.IntType(1), 64))
    total, further = builder.add(so_far, builder.zext(bits, sums)), builder.add(byte, _WORD(8))
    for phi, first, following in ((byte, _WORD(0), further), (so_far, sums(None), total)):
        phi.add_incoming(first, before)
        phi.add_incoming(following, loop)
    builder.cbranch(builder.icmp_signed("<", further, builder.mul(size, _WORD(8))), loop, after)
    builder.position_at_end(after)
    _store(builder, counts, builder.add(_load(builder, counts, wide), builder.zext(total, wide)))


@inline
def count_bits(counts: int, words: int, size: int) -> None:
    """Write 64 32-bit integers: for each bit, how many of the words have it set."""
    clear(counts, 256)
    for first in range(0, size, 255):
        _add_bit_counts(counts, words + 8 * first, min(size - first, 255))
