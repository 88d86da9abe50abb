"""Four float64 values in one register, and a hint to fetch memory early.

The compiler vectorises long loops well, but not sums over a handful of classes that should stay in
registers. LLVM lowers these operations on any processor. An index counts elements from the start
of a C-ordered array. Cached kernels do not notice an edit here: delete `__pycache__` after one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 4
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INT = ir.IntType(32)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


_LANES = _Lanes("lanes")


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


def _multiply_add(_: Any, first: Any, second: Any, total: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(arguments[0], arguments[1], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return _LANES(_LANES, _LANES, _LANES), generate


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


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
multiply_add: Any = intrinsic(_multiply_add)
unpack: Any = intrinsic(_unpack)
prefetch: Any = intrinsic(_prefetch)
