"""From a kernel to an object file that stands alone.

numba types each function and translates it to LLVM's IR. Left to itself, it would then optimise and
assemble every step, and do so again within each caller. Here LLVM sees a whole kernel, once.
This uses numba's internals, so its version is capped.
"""

from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba import from_dtype, types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing.ctypes_utils import from_ctypes
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from basket.jit.arguments import Kind
from basket.jit.collector import collector_paused
from basket.jit.sources import INLINED, OPERATIONS, Function, reached_from

_WORD = ir.IntType(64)
_PLAIN = {None: types.none, bool: types.boolean, int: types.int64, float: types.float64}
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)
_under_way: list[Function] = []
"""The functions being translated, each waiting for the next."""


def compile_kernel(kernel: Function, kinds: tuple[Kind, ...], name: str) -> bytes:
    """An object file with one symbol, `name`, which is a `library.Entry`."""
    with global_compiler_lock, collector_paused():
        for function in reached_from(kernel)[1:]:
            (_declare_operation if function in OPERATIONS else _declare_step)(function)
        translated = _translate(kernel, tuple(map(_type_of, kinds)))
        module = llvm.parse_assembly(str(_entry(translated, name)))
        for part in _parts(translated.library):
            module.link_in(part, preserve=True)
        return _assemble(module, name)


# Translation


class _Pipeline(compiler.CompilerBase):
    """numba's passes, without those for closures, array expressions and Python objects."""

    def define_pipelines(self) -> list[PassManager]:
        passes = PassManager("kernel")
        for each in _PASSES:
            passes.add_pass(each)
        passes.finalize()
        return [passes]


class _Unassembled(JITCodeLibrary):
    """Keeps a function's IR as it comes."""

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        pass

    def _get_module_for_linking(self) -> Any:
        return self._final_module


@cache
def _translate(function: Function, arguments: tuple[types.Type, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", INLINED.get(function, True)
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = _Unassembled(cpu_target.target_context.codegen(), function.__name__)
    _under_way.append(function)
    try:
        return _Pipeline(*contexts, library, arguments, None, flags, {}).compile_extra(function)
    finally:
        _under_way.pop()


@cache
def _declare_step(step: Function) -> None:
    class Typing(AbstractTemplate):
        key = step

        def generic(self, arguments: tuple[types.Type, ...], _keywords: Any) -> Any:
            arguments = tuple(map(_widened, arguments))
            if _under_way[-1] is step:
                return _PLAIN[step.__annotations__["return"]](*arguments)
            return _translate(step, arguments).signature

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if _under_way[-1] is step:
            returns, arguments = signature.return_type, signature.args
            return context.call_conv.call_function(builder, builder.function, returns, arguments, values)[1]
        translated = _translate(step, signature.args)
        context.add_linking_libs([translated.library])
        return context.call_internal(builder, translated.fndesc, signature, values)

    _declare(step, Typing, call)


@cache
def _declare_operation(emit: Function) -> None:
    class Typing(AbstractTemplate):
        key = emit

        def generic(self, arguments: tuple[types.Type, ...], _keywords: Any) -> Any:
            return from_ctypes(OPERATIONS[emit])(*[types.int64] * len(arguments))

    def call(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return emit(builder, *values) or context.get_dummy_value()

    _declare(emit, Typing, call)


def _declare(function: Function, typing: type, call: Function) -> None:
    infer_global(function, types.Function(typing))
    lower_builtin(function, types.VarArg(types.Any))(call)


def _widened(argument: types.Type) -> types.Type:
    """A literal or a narrow signed integer would otherwise get a translation of its own."""
    argument = types.unliteral(argument)
    return types.int64 if argument in types.signed_domain else argument


def _type_of(kind: Kind) -> types.Type:
    match kind:
        case (np.ndarray, dtype, dimensions, contiguous):
            return types.Array(from_dtype(dtype), dimensions, "C" if contiguous else "A")
        case (cls, _, members):
            return types.BaseTuple.from_types(list(map(_type_of, members)), cls)
    return _PLAIN[kind]


# The entry point


def _entry(kernel: Any, name: str) -> ir.Module:
    """Call the kernel with the arguments that `flatten` laid out, and store its result in the first word."""
    context, signature = kernel.target_context, kernel.signature
    module = context.create_module(name)
    entry = ir.Function(module, ir.FunctionType(ir.IntType(32), [_WORD]), name)
    builder, (address,) = ir.IRBuilder(entry.append_basic_block()), entry.args
    words = (_word_at(builder, address, place) for place in count(1))
    with context.push_code_library(kernel.library):
        values = [_unflatten(context, builder, argument, words) for argument in signature.args]
        status, result = context.call_internal_no_propagate(builder, kernel.fndesc, signature, values)
        if signature.return_type != types.none:
            result = context.cast(builder, result, signature.return_type, types.int64)
            builder.store(result, builder.inttoptr(address, _WORD.as_pointer()))
    builder.ret(builder.zext(status.is_error, ir.IntType(32)))
    return module


def _unflatten(context: Any, builder: Any, kind: types.Type, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        members = [_unflatten(context, builder, member, words) for member in kind]
        return context.make_tuple(builder, kind, members)
    if isinstance(kind, types.Array):
        return _array_at(context, builder, kind, next(words))
    if kind == types.float64:
        return builder.bitcast(next(words), ir.DoubleType())
    return context.cast(builder, next(words), types.int64, kind)


def _array_at(context: Any, builder: Any, kind: types.Array, address: Any) -> Any:
    """NumPy's C interface fixes the fields that follow an array object's header."""
    data, _, shape, strides = (_word_at(builder, address, object.__basicsize__ // 8 + n) for n in range(4))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array,
        data=builder.inttoptr(data, array.data.type),
        shape=[_word_at(builder, shape, axis) for axis in range(kind.ndim)],
        strides=[_word_at(builder, strides, axis) for axis in range(kind.ndim)],
        itemsize=context.get_abi_sizeof(context.get_data_type(kind.dtype)),
        meminfo=None,
    )
    return array._getvalue()


def _word_at(builder: Any, address: Any, place: int) -> Any:
    return builder.load(builder.inttoptr(builder.add(address, _WORD(8 * place)), _WORD.as_pointer()))


# Assembly


def _parts(library: Any) -> list[Any]:
    """The IR of a function and of all that it calls. numba's own functions come finished."""
    libraries = [library]
    for each in libraries:
        if isinstance(each, _Unassembled):
            called = dict.fromkeys(each._linking_libraries)
            libraries += [other for other in called if other not in libraries]
    return [each._get_module_for_linking() for each in libraries]


def _assemble(module: Any, name: str) -> bytes:
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name == "numba_lgamma":  # numba's copy of a function that the C library has
            symbol.name = "lgamma"
        elif not symbol.is_declaration and symbol.name != name:
            symbol.linkage = "internal"
    machine = cpu_target.target_context.codegen()._tm
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    wanted = [symbol.name for symbol in module.functions if symbol.is_declaration]
    if helpers := [symbol for symbol in wanted if symbol.lower().startswith(("numba", "nrt", "py"))]:
        raise TypeError(f"The kernel {name} needs numba at run time, for {', '.join(helpers)}.")
    return machine.emit_object(module)
