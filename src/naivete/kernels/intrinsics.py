"""The machine code of the functions in `lanes` and `scalars`. LLVM lowers it on any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from naivete.kernels.lanes import LANES, ROW_LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ROW_VECTOR = ir.VectorType(ir.FloatType(), ROW_LANES)
_INT = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _ROW_VECTOR if lanes_type == _ROW else _VECTOR)


_LANES, _ROW = _Lanes("lanes"), _Lanes("row_lanes")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _LANES(array, types.int64), generate


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return types.void(array, types.int64, _LANES), generate


def _spread(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for position in range(LANES):
            vector = builder.insert_element(vector, arguments[0], _INT(position))
        return vector

    return _LANES(types.float64), generate


def _call(name: str) -> Any:
    """Generate a call of one of LLVM's functions, whose result has the type of its arguments."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return generate


def _multiply_add(_: Any, first: Any, second: Any, total: Any) -> Any:
    return _LANES(_LANES, _LANES, _LANES), _call(f"llvm.fma.v{LANES}f64")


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


def _row_arithmetic(instruction: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    return intrinsic(lambda _, first, second: (_ROW(_ROW, _ROW), generate))


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
multiply_add: Any = intrinsic(_multiply_add)
unpack: Any = intrinsic(_unpack)
prefetch: Any = intrinsic(_prefetch)
load_row: Any = intrinsic(_load_row)
store_row: Any = intrinsic(_store_row)
add_rows: Any = _row_arithmetic("fadd")
multiply_rows: Any = _row_arithmetic("fmul")
fma: Any = intrinsic(_fma)
exp: Any = intrinsic(_exp)
log: Any = intrinsic(_log)
