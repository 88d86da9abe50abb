"""The machine code of the functions in `lanes`, `strips` and `scalars`, for any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from naivete.kernels.lanes import LANES, ROW_LANES
from naivete.kernels.strips import SQUARE, STRIP

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ROW_VECTOR = ir.VectorType(ir.FloatType(), ROW_LANES)
_STRIP_VECTOR = ir.VectorType(ir.DoubleType(), STRIP)
_INT = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTORS[lanes_type])


_LANES, _ROW, _STRIP = _Lanes("lanes"), _Lanes("row_lanes"), _Lanes("strip")
_VECTORS = {_LANES: _VECTOR, _ROW: _ROW_VECTOR, _STRIP: _STRIP_VECTOR}


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _load_doubles(builder: Any, address: Any, dtype: Any, count: int) -> Any:
    """Read numbers of any type as a vector of doubles."""
    pointer = ir.VectorType(address.type.pointee, count).as_pointer()
    numbers = builder.load(builder.bitcast(address, pointer), align=dtype.bitwidth // 8)
    if isinstance(dtype, types.Float):
        widen = builder.fpext
    else:
        widen = builder.sitofp if dtype.signed else builder.uitofp
    return widen(numbers, ir.VectorType(ir.DoubleType(), count))


def _loading(kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return _load_doubles(builder, address, signature.args[0].dtype, _VECTORS[kind].count)

    return intrinsic(lambda _, array, index: (kind(array, types.int64), generate))


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTORS[lanes].as_pointer()), align=8)

    return types.void(array, types.int64, lanes), generate


def _shuffled(builder: Any, first: Any, second: Any, places: Any) -> Any:
    """Return the elements at these places of two vectors, counted as one."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(places))(list(places)))


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    single = builder.insert_element(vector(ir.Undefined), value, _INT(0))
    return _shuffled(builder, single, single, [0] * vector.count)


def _spreading(kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeated(builder, arguments[0], _VECTORS[kind])

    return intrinsic(lambda _, value: (kind(types.float64), generate))


def _holds_five_strips(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        features = context.codegen().magic_tuple()[2]
        return context.get_constant(types.boolean, "+avx512f" in features)

    return types.boolean(), generate


def _less_square(_: Any, cells: Any, mean: Any, scale: Any, total: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mean, scale = (_repeated(builder, x, _STRIP_VECTOR) for x in arguments[1:3])
        distance = builder.fmul(builder.fsub(arguments[0], mean), scale)
        return builder.fsub(arguments[3], builder.fmul(distance, distance))

    return _STRIP(_STRIP, types.float64, types.float64, _STRIP), generate


def _larger_bits(_: Any, strip: Any, mask: Any, peak: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), STRIP)
        own, peak = (builder.bitcast(x, words) for x in arguments[::2])
        own = builder.and_(own, _repeated(builder, arguments[1], words))
        larger = builder.select(builder.icmp_unsigned(">", own, peak), own, peak)
        return builder.bitcast(larger, _STRIP_VECTOR)

    return _STRIP(_STRIP, types.uint64, _STRIP), generate


def _ones_above(_: Any, strip: Any, threshold: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        threshold = _repeated(builder, arguments[1], _STRIP_VECTOR)
        is_above = builder.fcmp_ordered(">", arguments[0], threshold)
        return builder.select(is_above, _STRIP_VECTOR([1.0] * STRIP), _STRIP_VECTOR([0.0] * STRIP))

    return _STRIP(_STRIP, types.float64), generate


def _strip_sum(_: Any, strip: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = arguments[0]
        while half := rest.type.count // 2:
            halves = (_shuffled(builder, rest, rest, range(at, at + half)) for at in (0, half))
            rest = builder.fadd(*halves)
        return builder.extract_element(rest, _INT(0))

    return types.float64(_STRIP), generate


def _load_lines(_: Any, array: Any, index: Any, step: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, step = _address(context, builder, signature, arguments), arguments[2]
        starts = (builder.gep(first, [builder.mul(step, step.type(n))]) for n in range(LANES))
        lines = [_load_doubles(builder, start, array.dtype, SQUARE) for start in starts]
        low, high = (_shuffled(builder, lines[n], lines[n + 1], range(2 * SQUARE)) for n in (0, 2))
        return _shuffled(builder, low, high, range(STRIP))

    return _STRIP(array, types.int64, types.int64), generate


def _line_sums(_: Any, strip: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = arguments[0]
        while (count := rest.type.count) > LANES:
            halves = (_shuffled(builder, rest, rest, range(at, count, 2)) for at in (0, 1))
            rest = builder.fadd(*halves)
        return rest

    return _LANES(_STRIP), generate


def _square_lines(context: Any, builder: Any, kind: Any, arguments: Any, axis: int) -> list[Any]:
    """Return the addresses of a square's lines, which run along this axis of the array."""
    array, place = context.make_array(kind)(context, builder, arguments[0]), arguments[1:]
    length = builder.extract_value(array.shape, axis)
    start = builder.add(builder.mul(place[1 - axis], length), place[axis])
    places = (builder.add(start, builder.mul(length, length.type(n))) for n in range(SQUARE))
    return [builder.gep(array.data, [at]) for at in places]


def _copy_square(_: Any, columns: Any, column: Any, row: Any, block: Any, j: Any, i: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sources = _square_lines(context, builder, columns, arguments[:3], 0)
        square = [_load_doubles(builder, source, columns.dtype, SQUARE) for source in sources]
        # Swapping the off-diagonal quarters at each scale transposes it.
        for size in (1, 2, 4):
            low = [SQUARE + at - size if at & size else at for at in range(SQUARE)]
            high = [place + size for place in low]
            square = [
                _shuffled(builder, square[n & ~size], square[n | size], high if n & size else low)
                for n in range(SQUARE)
            ]
        targets = _square_lines(context, builder, block, arguments[3:], 1)
        for line, target in zip(square, targets, strict=True):
            builder.store(line, builder.bitcast(target, line.type.as_pointer()), align=8)

    whole = types.int64
    return types.void(columns, whole, whole, block, whole, whole), generate


def _call(name: str) -> Any:
    """Generate a call of one of LLVM's functions, whose result has the type of its arguments."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return generate


def _multiply_add(_: Any, first: Any, second: Any, total: Any) -> Any:
    return total(total, total, total), _call(f"llvm.fma.v{_VECTORS[total].count}f64")


def _fma(_: Any, first: Any, second: Any, total: Any) -> Any:
    return types.float64(types.float64, types.float64, types.float64), _call("llvm.fma.f64")


def _exp(_: Any, x: Any) -> Any:
    return types.float64(types.float64), _call("llvm.exp.f64")


def _log(_: Any, x: Any) -> Any:
    return types.float64(types.float64), _call("llvm.log.f64")


def _unpack(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [builder.extract_element(arguments[0], _INT(lane)) for lane in range(LANES)]
        return context.make_tuple(builder, signature.return_type, values)

    return types.UniTuple(types.float64, LANES)(_LANES), generate


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = cgutils.voidptr_t
        function_type = ir.FunctionType(ir.VoidType(), [pointer, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
        address = builder.bitcast(_address(context, builder, signature, arguments), pointer)
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # Read, keep close, data.

    return types.void(array, types.int64), generate


def _row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _ROW_VECTOR.as_pointer()), [arguments[1]])


def _load_row(_: Any, table: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, arguments), align=4)

    return _ROW(table, types.uint64), generate


def _store_row(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_address(context, builder, signature, arguments), align=4)

    return types.void(table, types.uint64, _ROW), generate


def _arithmetic(instruction: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    return intrinsic(lambda _, first, second: (first(first, first), generate))


load: Any = _loading(_LANES)
store: Any = intrinsic(_store)
spread: Any = _spreading(_LANES)
multiply_add: Any = intrinsic(_multiply_add)
unpack: Any = intrinsic(_unpack)
prefetch: Any = intrinsic(_prefetch)
load_row: Any = intrinsic(_load_row)
store_row: Any = intrinsic(_store_row)
add_rows: Any = _arithmetic("fadd")
multiply_rows: Any = _arithmetic("fmul")
holds_five_strips: Any = intrinsic(_holds_five_strips)
load_strip: Any = _loading(_STRIP)
store_strip: Any = store
spread_strip: Any = _spreading(_STRIP)
add_strips: Any = add_rows
multiply_add_strips: Any = multiply_add
less_square: Any = intrinsic(_less_square)
larger_bits: Any = intrinsic(_larger_bits)
ones_above: Any = intrinsic(_ones_above)
strip_sum: Any = intrinsic(_strip_sum)
load_lines: Any = intrinsic(_load_lines)
line_sums: Any = intrinsic(_line_sums)
copy_square: Any = intrinsic(_copy_square)
fma: Any = intrinsic(_fma)
exp: Any = intrinsic(_exp)
log: Any = intrinsic(_log)
