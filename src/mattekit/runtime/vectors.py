"""The machine's side of `lanes`: its type, its operators, and an intrinsic named after each of its functions."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mattekit.runtime.lanes import BRICK, LANES

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_SINGLES = ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    pass


class _FlagsType(types.Type):
    pass


_lanes, _singles, _flags = _LanesType("lanes"), _LanesType("single_lanes"), _FlagsType("lane_flags")
_VECTORS = {_lanes: _DOUBLES, _singles: _SINGLES}
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTORS[kind]))
register_model(_FlagsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLAGS))


def _shuffle(builder: Any, first: Any, order: Sequence[int], second: Any = None) -> Any:
    pattern = ir.Constant(ir.VectorType(_INDEX, len(order)), list(order))
    return builder.shuffle_vector(first, first if second is None else second, pattern)


def _precision(*operands: Any) -> Any:
    """The kind of lanes that an operation works in: doubles, unless singles are all that it has."""
    return _singles if _singles in operands and _lanes not in operands else _lanes


def _spread(context: Any, builder: Any, value: Any, kind: Any, precision: Any = _lanes) -> Any:
    if kind == _singles and precision == _lanes:
        return builder.fpext(value, _DOUBLES)
    if kind in (_lanes, _singles, _flags):
        return value
    number = context.cast(builder, value, kind, types.float32 if precision == _singles else types.float64)
    return _shuffle(
        builder, builder.insert_element(_VECTORS[precision](None), number, _INDEX(0)), [0] * LANES
    )


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code generation for an operation whose plain-number operands stand for every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        precision, pairs = _precision(*signature.args), zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, precision) for pair in pairs))

    return generate


def _define_operator(function: Any, result: Any, emit: Callable[..., Any], operand: Any = _lanes) -> None:
    def binary(left: Any, right: Any) -> Any:
        vectors = [kind for kind in (left, right) if not isinstance(kind, types.Number)]
        if not vectors or not all(isinstance(kind, type(operand)) for kind in vectors):
            return None
        return _precision(left, right) if result == _lanes else result

    type_callable(function)(lambda context: binary)
    kind = type(operand)
    for pair in ((kind, kind), (kind, types.Number), (types.Number, kind)):
        lower_builtin(function, *pair)(_lanewise(emit))


def _define_unary(function: Any, emit: Callable[..., Any], operand: Any = _lanes) -> None:
    type_callable(function)(lambda context: lambda value: operand if value == operand else None)
    lower_builtin(function, type(operand))(_lanewise(emit))


def _call_llvm(builder: Any, name: str, value: Any) -> Any:
    declared, bits = ir.FunctionType(value.type, [value.type]), 32 if value.type == _SINGLES else 64
    return builder.call(
        cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.v16f{bits}"), [value]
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
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    return _precision(left, right)(left, right), _lanewise(_chooser("<"))


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return _precision(left, right)(left, right), _lanewise(_chooser(">"))


@intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    return _lanes(value), _lanewise(lambda builder, lanes: _call_llvm(builder, "sqrt", lanes))


@intrinsic
def exponential(typing: Any, value: Any) -> Any:
    def emit(builder: Any, singles: Any) -> Any:
        # eˣ = 2ⁿ·eʳ. The whole number n goes into the exponent's bits, and r is small enough for a short series.
        def all_of(number: float, kind: Any = _SINGLES) -> Any:
            return kind([number] * LANES)

        whole = _call_llvm(builder, "rint", builder.fmul(singles, all_of(1 / math.log(2))))
        rest, series = builder.fsub(singles, builder.fmul(whole, all_of(math.log(2)))), all_of(1 / 120)
        for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
            product = builder.fmul(series, rest, flags=["contract"])
            series = builder.fadd(product, all_of(coefficient), flags=["contract"])
        words = ir.VectorType(_INDEX, LANES)
        biased = builder.add(builder.fptosi(whole, words), all_of(127, words))
        return builder.fmul(series, builder.bitcast(builder.shl(biased, all_of(23, words)), _SINGLES))

    return _singles(_singles), _lanewise(emit)


@intrinsic
def any_lane(typing: Any, flags: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        bits = builder.bitcast(value, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(flags), _lanewise(emit)


_sum = _instruction("fadd")


def _fold(builder: Any, value: Any, distances: Sequence[int], emit: Callable[..., Any] = _sum) -> Any:
    for distance in distances:
        value = emit(builder, value, _shuffle(builder, value, [lane ^ distance for lane in range(LANES)]))
    return value


def _reduction(value: Any, combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        return builder.extract_element(_fold(builder, lanes, (8, 4, 2, 1), combine), _INDEX(0))

    return (types.float32 if value == _singles else types.float64)(value), _lanewise(emit)


@intrinsic
def total(typing: Any, value: Any) -> Any:
    return _reduction(value, _sum)


@intrinsic
def largest(typing: Any, value: Any) -> Any:
    return _reduction(value, _chooser(">"))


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
        if self.element != value.type.element:
            value = self.builder.fptrunc(value, _SINGLES)
        part = _shuffle(self.builder, value, range(row * count, (row + 1) * count))
        self.builder.store(part, self._pointer(count, row), align=4)

    def widen(self, value: Any) -> Any:
        return value if self.element == _DOUBLES.element else self.builder.fpext(value, _DOUBLES)


def _access(array: Any, index: Any, emit: Callable[..., Any], value: Any = None, native: bool = False) -> Any:
    if not (isinstance(array, types.Array) and array.layout == "C" and isinstance(array.dtype, types.Float)):
        return None
    own = _singles if array.dtype == types.float32 else _lanes
    read = own if native else _lanes
    indices = types.StarArgTuple.from_types([types.unliteral(kind) for kind in index])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        memory = _Memory(context, builder, signature, values)
        if value is None:
            return memory.widen(emit(memory)) if read == _lanes else emit(memory)
        emit(memory, _spread(context, builder, values[1], signature.args[1], _precision(own, value)))
        return context.get_dummy_value()

    return (read(array, indices) if value is None else types.none(array, value, indices)), generate


@intrinsic
def load(typing: Any, array: Any, *index: Any) -> Any:
    return _access(array, index, lambda memory: memory.read(LANES))


@intrinsic
def load_native(typing: Any, array: Any, *index: Any) -> Any:
    return _access(array, index, lambda memory: memory.read(LANES), native=True)


@intrinsic
def store(typing: Any, array: Any, value: Any, *index: Any) -> Any:
    return _access(array, index, lambda memory, lanes: memory.write(lanes, LANES), value)


def _read_brick(memory: _Memory) -> Any:
    rows = [memory.read(BRICK, row) for row in range(BRICK)]
    top, bottom = (_shuffle(memory.builder, rows[row], range(8), rows[row + 1]) for row in (0, 2))
    return _shuffle(memory.builder, top, range(LANES), bottom)


@intrinsic
def load_brick(typing: Any, array: Any, *index: Any) -> Any:
    return _access(array, index, _read_brick)


@intrinsic
def load_native_brick(typing: Any, array: Any, *index: Any) -> Any:
    return _access(array, index, _read_brick, native=True)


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
