"""The machine's side of `lanes`: its type, its operators, and an intrinsic named after each of its functions."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mattekit.runtime.lanes import BRICK, LANES

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    pass


class _FlagsType(types.Type):
    pass


_lanes, _flags = _LanesType("lanes"), _FlagsType("lane_flags")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))
register_model(_FlagsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLAGS))


def _shuffle(builder: Any, first: Any, order: Sequence[int], second: Any = None) -> Any:
    pattern = ir.Constant(ir.VectorType(_INDEX, len(order)), list(order))
    return builder.shuffle_vector(first, first if second is None else second, pattern)


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind in (_lanes, _flags):
        return value
    number = context.cast(builder, value, kind, types.float64)
    return _shuffle(builder, builder.insert_element(_DOUBLES(None), number, _INDEX(0)), [0] * LANES)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code generation for an operation whose plain-number operands stand for every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [_spread(context, builder, *pair) for pair in zip(values, signature.args, strict=True)]
        return emit(builder, *operands)

    return generate


def _define_operator(function: Any, result: Any, emit: Callable[..., Any], operand: Any = _lanes) -> None:
    def binary(left: Any, right: Any) -> Any:
        fits = all(kind == operand or isinstance(kind, types.Number) for kind in (left, right))
        return result if fits and operand in (left, right) else None

    type_callable(function)(lambda context: binary)
    kind = type(operand)
    for pair in ((kind, kind), (kind, types.Number), (types.Number, kind)):
        lower_builtin(function, *pair)(_lanewise(emit))


def _define_unary(function: Any, emit: Callable[..., Any], operand: Any = _lanes) -> None:
    type_callable(function)(lambda context: lambda value: operand if value == operand else None)
    lower_builtin(function, type(operand))(_lanewise(emit))


def _call_llvm(builder: Any, name: str, value: Any) -> Any:
    declared = ir.FunctionType(_DOUBLES, [_DOUBLES])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.v16f64"), [value]
    )


def _instruction(name: str, **options: Any) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, name)(left, right, **options)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


for _name, _opcode in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, "i" + _name)):
        _define_operator(_function, _lanes, _instruction(_opcode, flags=["contract"]))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_operator(getattr(operator, _name), _flags, _comparison(_symbol))
for _name in ("and_", "or_"):
    _define_operator(getattr(operator, _name), _flags, _instruction(_name), _flags)
_define_unary(operator.neg, lambda builder, value: builder.fneg(value))
_define_unary(abs, lambda builder, value: _call_llvm(builder, "fabs", value))
_define_unary(operator.invert, lambda builder, value: builder.not_(value), _flags)


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    return _lanes(number), _lanewise(lambda builder, value: value)


@intrinsic
def where(typing: Any, flags: Any, yes: Any, no: Any) -> Any:
    return _lanes(flags, yes, no), _lanewise(lambda builder, *operands: builder.select(*operands))


def _chooser(symbol: str) -> Callable[..., Any]:
    return _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b))


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    return _lanes(left, right), _chooser("<")


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return _lanes(left, right), _chooser(">")


@intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    return _lanes(value), _lanewise(lambda builder, lanes: _call_llvm(builder, "sqrt", lanes))


@intrinsic
def any_lane(typing: Any, flags: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        bits = builder.bitcast(value, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(flags), _lanewise(emit)


def _fold(builder: Any, value: Any, distances: Sequence[int]) -> Any:
    for distance in distances:
        value = builder.fadd(value, _shuffle(builder, value, [lane ^ distance for lane in range(LANES)]))
    return value


@intrinsic
def total(typing: Any, value: Any) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        return builder.extract_element(_fold(builder, lanes, (8, 4, 2, 1)), _INDEX(0))

    return types.float64(value), _lanewise(emit)


@intrinsic
def four_totals(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def merge(builder: Any, first: Any, second: Any, bit: int) -> Any:
        """Add the lanes that differ in `bit`, keeping `first`'s sums where it is clear."""
        low, high = ([(lane & ~bit | side) + 8 * bool(lane & bit) for lane in range(8)] for side in (0, bit))
        return builder.fadd(_shuffle(builder, first, low, second), _shuffle(builder, first, high, second))

    def emit(builder: Any, *values: Any) -> Any:
        a, b, c, d = (
            builder.fadd(_shuffle(builder, v, range(8)), _shuffle(builder, v, range(8, 16))) for v in values
        )
        sums = merge(builder, merge(builder, a, b, 1), merge(builder, c, d, 1), 2)
        return builder.fadd(
            *(_shuffle(builder, sums, [*range(half, half + BRICK)] * BRICK) for half in (0, BRICK))
        )

    return _lanes(a, b, c, d), _lanewise(emit)


@intrinsic
def row_totals(typing: Any, brick: Any) -> Any:
    return _lanes(brick), _lanewise(lambda builder, value: _fold(builder, value, (2, 1)))


@intrinsic
def column_totals(typing: Any, brick: Any) -> Any:
    return _lanes(brick), _lanewise(lambda builder, value: _fold(builder, value, (8, 4)))


class _Memory:
    """Vector access to a C-contiguous float32 or float64 array, from an index padded with zeros."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind, self.builder = signature.args[0], builder
        array = context.make_array(kind)(context, builder, values[0])
        given = zip(cgutils.unpack_tuple(builder, values[-1]), signature.args[-1], strict=True)
        index = [context.cast(builder, value, integer, types.intp) for value, integer in given]
        index += [context.get_constant(types.intp, 0)] * (kind.ndim - len(index))
        self.start = cgutils.get_item_pointer(context, builder, kind, array, index)
        self.row_length = cgutils.unpack_tuple(builder, array.shape)[-1]
        self.element = context.get_data_type(kind.dtype)

    def _pointer(self, count: int, row: int) -> Any:
        address = self.builder.gep(self.start, [self.builder.mul(self.row_length, self.row_length.type(row))])
        return self.builder.bitcast(address, ir.VectorType(self.element, count).as_pointer())

    def read(self, count: int, row: int = 0) -> Any:
        return self.builder.load(self._pointer(count, row), align=4, typ=ir.VectorType(self.element, count))

    def write(self, value: Any, count: int, row: int = 0) -> None:
        if self.element != _DOUBLES.element:
            value = self.builder.fptrunc(value, ir.VectorType(self.element, LANES))
        part = _shuffle(self.builder, value, range(row * count, (row + 1) * count))
        self.builder.store(part, self._pointer(count, row), align=4)

    def widen(self, value: Any) -> Any:
        return value if self.element == _DOUBLES.element else self.builder.fpext(value, _DOUBLES)


def _access(array: Any, index: Any, emit: Callable[..., Any], value: Any = None) -> Any:
    if not (isinstance(array, types.Array) and array.layout == "C" and isinstance(array.dtype, types.Float)):
        return None
    indices = types.StarArgTuple.from_types([types.unliteral(kind) for kind in index])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        memory = _Memory(context, builder, signature, values)
        if value is None:
            return memory.widen(emit(memory))
        emit(memory, _spread(context, builder, values[1], signature.args[1]))
        return context.get_dummy_value()

    return (_lanes(array, indices) if value is None else types.none(array, value, indices)), generate


@intrinsic
def load(typing: Any, array: Any, *index: Any) -> Any:
    return _access(array, index, lambda memory: memory.read(LANES))


@intrinsic
def store(typing: Any, array: Any, value: Any, *index: Any) -> Any:
    return _access(array, index, lambda memory, lanes: memory.write(lanes, LANES), value)


@intrinsic
def load_brick(typing: Any, array: Any, *index: Any) -> Any:
    def emit(memory: _Memory) -> Any:
        rows = [memory.read(BRICK, row) for row in range(BRICK)]
        top, bottom = (_shuffle(memory.builder, rows[row], range(8), rows[row + 1]) for row in (0, 2))
        return _shuffle(memory.builder, top, range(LANES), bottom)

    return _access(array, index, emit)


@intrinsic
def store_brick(typing: Any, array: Any, value: Any, *index: Any) -> Any:
    return _access(
        array, index, lambda memory, brick: [memory.write(brick, BRICK, r) for r in range(BRICK)], value
    )


@intrinsic
def load_row(typing: Any, array: Any, *index: Any) -> Any:
    return _access(
        array, index, lambda memory: _shuffle(memory.builder, memory.read(BRICK), [0, 1, 2, 3] * BRICK)
    )


@intrinsic
def store_row(typing: Any, array: Any, value: Any, *index: Any) -> Any:
    return _access(array, index, lambda memory, brick: memory.write(brick, BRICK), value)


@intrinsic
def prefetch(typing: Any, array: Any, *index: Any) -> Any:
    def emit(memory: _Memory) -> Any:
        memory.builder.call(
            cgutils.get_or_insert_function(
                memory.builder.module,
                ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX]),
                "llvm.prefetch.p0",
            ),
            [memory.builder.bitcast(memory.start, cgutils.voidptr_t), _INDEX(0), _INDEX(3), _INDEX(1)],
        )
        return ir.VectorType(memory.element, LANES)(None)

    return _access(array, index, emit)
