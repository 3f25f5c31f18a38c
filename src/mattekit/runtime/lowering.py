"""numba's part: a kernel's Python to LLVM IR, with an entry that ctypes can call."""

import functools
import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from mattekit.runtime import lanes, vectors
from mattekit.runtime.compiler import FAILED, Subroutine

_WORD = ir.IntType(64)
# After its header, an array's object holds its data, rank, shape and strides, in a word each. That is NumPy's ABI.
_DATA, _SHAPE, _STRIDES = (object.__basicsize__ + 8 * word for word in (0, 2, 3))


@global_compiler_lock
def lowered(function: Callable[..., Any], signature: str, symbol: str) -> str:
    """A module that exports `symbol` and nothing else. It is not yet optimised."""
    result = _translated(function, tuple(map(_numba_type, signature.split())))
    library = _Library(symbol)
    with result.target_context.push_code_library(library):
        library.add_ir_module(_entry(result, symbol))
    library.add_linking_library(result.library)
    library.finalize()
    module = library._final_module
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != symbol:
            value.linkage = "internal"
    return str(module)


def _numba_type(word: str) -> Any:
    """Of a word such as `int64`, `float32:3` or `float32:3:strided`."""
    name, *array = word.split(":")
    element = numba.from_dtype(np.dtype(name))
    return types.Array(element, int(array[0]), "A" if array[1:] else "C") if array else element


def _passed_as(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return types.voidptr
    return types.float64 if isinstance(kind, types.Float) else types.int64


class _Library(codegen.AOTCodeLibrary):
    """It only links. numba's own would optimise each function three times, and `machine` does it once."""

    def __init__(self, name: str) -> None:
        super().__init__(_codegen(), name)

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass


@functools.cache
def _codegen() -> Any:
    return codegen.AOTCPUCodegen("kernels")


@functools.cache
def _translated(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.no_rewrites = True  # they serve array expressions, and LLVM does the rest
    flags.nrt, flags.error_model = False, "numpy"
    # Fused multiply-add only. Full fast-math would assume away the NaNs and infinities that kernels test for.
    flags.fastmath = {"contract"}
    # numba writes these built-ins in Python, and would compile them anew for each type.
    known = {"min": _least, "max": _greatest, "int": np.int64} | function.__globals__
    names = {name: _callable(known[name]) for name in function.__code__.co_names if name in known}
    copy = FunctionType(function.__code__, known | names)
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compiler.compile_extra(*contexts, copy, arguments, None, flags, {}, _Library(function.__name__))


def _callable(value: Any) -> Any:
    """What a global name stands for in compiled code."""
    if isinstance(value, Subroutine):
        return _inlined(value.function)
    if isinstance(value, FunctionType) and value.__module__ == lanes.__name__:
        return getattr(vectors, value.__name__)
    return value


@functools.cache
def _inlined(function: Callable[..., Any]) -> Any:
    @intrinsic
    def call(typing: Any, *given: Any) -> Any:
        arguments = tuple(map(types.unliteral, given))
        result = _translated(function, arguments)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([result.library])
            unpacked = cgutils.unpack_tuple(builder, values[0])
            return context.call_internal(builder, result.fndesc, result.signature, unpacked)

        return result.signature.return_type(types.StarArgTuple.from_types(arguments)), generate

    return call


def _extreme(beats: Callable[[Any, Any], Any]) -> Any:
    """`min` or `max` of two numbers."""

    @intrinsic
    def choose(typing: Any, first: Any, second: Any) -> Any:
        kind = typing.unify_types(types.unliteral(first), types.unliteral(second))

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            compare = context.get_function(beats, types.boolean(kind, kind))
            return builder.select(compare(builder, values[::-1]), values[1], values[0])

        return kind(kind, kind), generate

    return choose


_least, _greatest = _extreme(operator.lt), _extreme(operator.gt)


def _entry(result: Any, symbol: str) -> Any:
    """A function that unpacks its arguments for a translated kernel, and returns a double."""
    context, signature = result.target_context, result.signature
    module, passed = _codegen()._create_empty_module(symbol), list(map(_passed_as, signature.args))
    declared = ir.FunctionType(ir.DoubleType(), [context.get_value_type(kind) for kind in passed])
    entry = ir.Function(module, declared, symbol)
    builder = ir.IRBuilder(entry.append_basic_block())
    arguments = [
        _array(context, builder, value, wanted)
        if isinstance(wanted, types.Array)
        else context.cast(builder, value, given, wanted)
        for value, given, wanted in zip(entry.args, passed, signature.args, strict=True)
    ]
    status, value = context.call_internal_no_propagate(builder, result.fndesc, signature, arguments)
    if signature.return_type == types.none:
        value = ir.DoubleType()(0)
    else:
        value = context.cast(builder, value, signature.return_type, types.float64)
    builder.ret(builder.select(status.is_error, ir.DoubleType()(FAILED), value))
    return module


def _array(context: Any, builder: Any, source: Any, kind: Any) -> Any:
    """numba's view of a NumPy array, read straight from its object."""

    def field(offset: int, element: Any) -> Any:
        address = builder.gep(source, [_WORD(offset)])
        return builder.load(builder.bitcast(address, element.as_pointer().as_pointer()))

    def words(offset: int) -> list[Any]:
        return [builder.load(builder.gep(field(offset, _WORD), [_WORD(axis)])) for axis in range(kind.ndim)]

    array, element = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    size = _WORD(context.get_abi_sizeof(element))
    data, shape, strides = field(_DATA, element), words(_SHAPE), words(_STRIDES)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
    return array._getvalue()
