"""Sixteen float32 values that the processor handles as one, for use inside numba functions.

numba does not keep a small array in vector registers, and LLVM's vector type does that on every
processor. Each operation rounds as plain float32 does, so results do not depend on the hardware.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, register_model

# Callers do not pass an intrinsic's first argument, which numba's type hints do not know.
intrinsic: Callable[[Any], Callable[..., Any]] = _intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_CACHE_LINE_BYTES = 64


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(matrix.data, [builder.mul(row, row.type(LANES))])


@intrinsic
def load(_: Any, matrix: Any, row: Any) -> Any:
    """One row of a C-ordered float32 matrix that is LANES wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _row_address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _lanes(matrix, row), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, values: Any) -> Any:
    """Overwrite one row of such a matrix."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _row_address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(matrix, row, values), generate


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, values: Any) -> Any:
    """`total + factor * values`, where `factor` is one number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[1], ir.IntType(32)(lane))
        return builder.fadd(arguments[0], builder.fmul(factors, arguments[2]))

    return _lanes(total, types.float32, values), generate


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Have the processor fetch an item of a C-ordered array, counted flat. Any place is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        item = builder.gep(start, [context.cast(builder, arguments[1], place, types.intp)])
        address, number = builder.bitcast(item, cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, number(0), number(3), number(1)])  # Read, keep, data.
        return context.get_dummy_value()

    return types.none(array, place), generate


@njit(nogil=True, cache=True)
def zero_rows(count: int) -> np.ndarray:
    """A matrix that is LANES wide, with each row in a single cache line."""
    return zero_rows_in(np.empty((count + 1) * LANES, np.float32), count)


@njit(nogil=True, cache=True)
def zero_rows_in(room: np.ndarray, count: int) -> np.ndarray:
    """Such a matrix within `room`, which must have space for one row more."""
    skipped = (_CACHE_LINE_BYTES - np.int64(room.ctypes.data) % _CACHE_LINE_BYTES) // 4
    used = room[skipped : skipped + count * LANES]
    used[:] = 0
    return used.reshape(count, LANES)


@njit(nogil=True, cache=True, inline="always")
def add_product(
    result: np.ndarray, row: int, terms: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> None:
    """Add the product of a sparse vector and `weights` to one row of `result`."""
    total = load(result, row)
    for entry in range(len(terms)):
        total = add_scaled(total, values[entry], load(weights, terms[entry]))
    store(result, row, total)
