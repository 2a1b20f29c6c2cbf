"""Instructions that numba lacks: sums and maxima of eight float32s as one value, and prefetching.

numba vectorises only long loops. Ours run over a handful of layers, where the loop costs more than the sums.
Nothing here checks bounds: an array needs WIDTH places from each one that is loaded or stored.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

WIDTH = 8

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
Generator = TypeVar("Generator")
# To a type checker, an intrinsic is what it is inside a kernel: a function of values.
intrinsic: Callable[[Generator], Callable[..., Any]] = extending.intrinsic


class _Lanes(types.Type):  # type: ignore[misc]
    pass


class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


extending.register_model(_Lanes)(_Model)
_LANES, _FLOATS = _Lanes("Lanes"), types.float32[::1]


def _address(context: Any, builder: Any, array: Any, at: Any) -> Any:
    data = context.make_array(_FLOATS)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """array[at:at + WIDTH]"""
    return _LANES(_FLOATS, types.intp), lambda context, builder, _, given: builder.load(
        _address(context, builder, *given), align=4
    )


@intrinsic
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        builder.store(given[2], _address(context, builder, *given[:2]), align=4)
        return context.get_dummy_value()

    return types.none(_FLOATS, types.intp, _LANES), generate


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), given[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _LANES(types.float32), generate


@intrinsic
def add(typing: Any, first: Any, second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, _, given: builder.fadd(*given)


@intrinsic
def maximum(typing: Any, first: Any, second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, _, given: builder.select(
        builder.fcmp_ordered(">", *given), *given
    )


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start fetching array[at] into the second-level cache, without waiting for it."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        byte, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.gep(context.make_array(array)(context, builder, given[0]).data, [given[1]])
        kind = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [builder.bitcast(address, byte), number(0), number(2), number(1)])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate
