"""Short fixed-length vectors for Numba kernels.

Left to itself, LLVM neither keeps a block of sums in registers nor vectorises an argmax. It
lowers these vectors to whatever the processor has. Offsets count elements of a C-ordered array
and are not checked, values must not be NaN, and a scalar operand stands for every lane.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from empd_core.kernels import part

NARROW, WIDE = 16, 64  # lanes: one cache line of float32, and four

_FLAGS = ("contract", "nnan", "nsz")
_INT32 = ir.IntType(32)
# Numba's type hints miss that callers leave out an intrinsic's first argument.
intrinsic: Any = extending.intrinsic


def aligned_zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Zeros that start on a cache line; a load across two lines costs double."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    spare = np.zeros(size + 64, np.uint8)
    start = -spare.ctypes.data % 64
    return spare[start : start + size].view(dtype).reshape(shape)


def padded(length: int, lanes: int) -> int:
    return -(-length // lanes) * lanes


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    blank = ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined)
    first = builder.insert_element(blank, scalar, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INT32, lanes)(None))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    vector = signature.return_type
    return [
        value
        if isinstance(kind, Vector)
        else _repeat(builder, context.cast(builder, value, kind, vector.dtype), vector.lanes)
        for value, kind in zip(values, signature.args, strict=True)
    ]


def _define(function: Any, on_floats: Any, on_integers: Any) -> None:
    def result(first: Any, second: Any) -> Vector | None:
        return next((kind for kind in (first, second) if isinstance(kind, Vector)), None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        emit = on_floats if signature.return_type.dtype == types.float32 else on_integers
        return emit(builder, *_operands(context, builder, signature, values))

    type_callable(function)(lambda _: result)
    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(generate)


def _arithmetic(name: str) -> Any:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=_FLAGS)


def _choose(sign: str) -> tuple[Any, Any]:
    return (
        lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b),
        lambda builder, a, b: builder.select(builder.icmp_signed(sign, a, b), a, b),
    )


_define(operator.add, _arithmetic("fadd"), ir.IRBuilder.add)
_define(operator.sub, _arithmetic("fsub"), ir.IRBuilder.sub)
_define(operator.mul, _arithmetic("fmul"), ir.IRBuilder.mul)
_define(operator.truediv, _arithmetic("fdiv"), ir.IRBuilder.sdiv)
_define(max, *_choose(">"))
_define(min, *_choose("<"))


def _address(context: Any, builder: Any, kind: Any, values: Any, vector: Any) -> Any:
    array, offset = values[:2]
    element = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(element, context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    vector = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, vector), align=1)

    return vector(array, types.intp, lanes), generate


@intrinsic
def item(_: Any, array: Any, offset: Any) -> Any:
    """One element, without the test for a negative index."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, array.dtype))

    return array.dtype(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, vector), align=1)

    return types.none(array, types.intp, vector), generate


@intrinsic(prefer_literal=True)
def full(_: Any, value: Any, lanes: Any) -> Any:
    vector = Vector(types.float32, lanes.literal_value)
    return vector(vector.dtype, lanes), lambda _, b, __, v: _repeat(b, v[0], vector.lanes)


@intrinsic
def to_float(_: Any, vector: Any) -> Any:
    floats = ir.VectorType(ir.FloatType(), vector.lanes)
    return Vector(types.float32, vector.lanes)(vector), lambda _, b, __, v: b.sitofp(v[0], floats)


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        symbol = f"llvm.sqrt.v{vector.lanes}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), values)

    return vector(vector), generate


def _reduction(name: str) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
            symbol = f"llvm.vector.reduce.{name}.v{vector.lanes}f32"
            arguments = [ir.FloatType()(-0.0), *values] if name == "fadd" else values
            kind = ir.FunctionType(ir.FloatType(), [value.type for value in arguments])
            function = cgutils.get_or_insert_function(builder.module, kind, symbol)
            return builder.call(function, arguments, fastmath=("fast",))

        return types.float32(vector), generate

    return reduce


largest, total = _reduction("fmax"), _reduction("fadd")


@intrinsic
def above(_: Any, vector: Any, level: Any) -> Any:
    """A 64-bit word with a bit set for each lane that exceeds `level`."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        lanes = builder.fcmp_ordered(">", values[0], _repeat(builder, values[1], vector.lanes))
        return builder.zext(builder.bitcast(lanes, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector, types.float32), generate


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return word(word), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def tagged(_: Any, vector: Any, offset: Any, mask: Any) -> Any:
    """Each lane with its position in the low bits, `mask`, so that a maximum is an argmax."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        words = ir.VectorType(_INT32, vector.lanes)
        start, low = (_repeat(builder, value, vector.lanes) for value in values[1:])
        positions = builder.add(start, words(list(range(vector.lanes))))
        high = builder.and_(builder.bitcast(values[0], words), builder.not_(low))
        return builder.bitcast(builder.or_(high, positions), values[0].type)

    return vector(vector, types.int32, types.int32), generate


@part
def position_of_largest(tagged_vector: Any, mask: int) -> int:
    return np.int64(np.float32(largest(tagged_vector)).view(np.int32)) & mask  # type: ignore[return-value]


@intrinsic
def rough_inverse(_: Any, vector: Any) -> Any:
    """1 / x to within an eighth, for positive x, by negating its exponent. Dividing is slow."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        words = ir.VectorType(_INT32, vector.lanes)
        mirrored = builder.sub(words([254 << 23] * vector.lanes), builder.bitcast(values[0], words))
        return builder.bitcast(mirrored, values[0].type)

    return vector(vector), generate


@intrinsic
def _add_to_exponent(_: Any, vector: Any, rounded: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        words = ir.VectorType(_INT32, vector.lanes)
        exponent = builder.shl(builder.bitcast(values[1], words), words([23] * vector.lanes))
        scaled = builder.add(builder.bitcast(values[0], words), exponent)
        return builder.bitcast(scaled, values[0].type)

    return vector(vector, rounded), generate


_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest whole number in a float32's low bits
_C0, _C1, _C2, _C3, _C4 = (
    np.polynomial.Chebyshev.interpolate(np.exp2, 4, domain=[-0.5, 0.5])
    .convert(kind=np.polynomial.Polynomial)
    .coef
)


@part
def exp2(x: Any) -> Any:
    """2**x to five digits. It stops at 2**-60, since denormal numbers are slow."""
    x = max(x, -60.0)
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    return _add_to_exponent(_C0 + f * (_C1 + f * (_C2 + f * (_C3 + f * _C4))), rounded)
