"""Arithmetic on 16 float32 numbers at once, for kernels whose loops the compiler cannot vectorise by itself.

Each function is defined in NumPy, which says what it does and runs when numba is switched off, and again as LLVM
vector instructions, which LLVM fits to any processor. There are no checks of bounds. This module imports numba, so
it is imported only when it is needed.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16


def load(array: np.ndarray, at: int) -> np.ndarray:
    return array[at : at + LANES].copy()


def store(array: np.ndarray, at: int, lanes: np.ndarray) -> None:
    array[at : at + LANES] = lanes


def spread(array: np.ndarray, at: int) -> np.ndarray:
    """One element in every lane."""
    return np.full(LANES, array[at])


def select(left: np.ndarray, right: np.ndarray, if_greater: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return np.where(left > right, if_greater, otherwise)


def transpose(source: np.ndarray, source_step: int, target: np.ndarray, target_step: int) -> None:
    """Transpose a square whose rows begin every ``source_step`` elements, into rows every ``target_step``."""
    for row in range(LANES):
        store(target, row * target_step, source[row + source_step * np.arange(LANES)])


class _Lanes(types.Type):
    """The type that numba gives to a vector."""


_TYPE, _VECTOR = _Lanes("lanes"), ir.VectorType(ir.FloatType(), LANES)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
type_callable(load)(lambda _: lambda array, at: _TYPE)
type_callable(spread)(lambda _: lambda array, at: _TYPE)
type_callable(select)(lambda _: lambda left, right, if_greater, otherwise: _TYPE)
type_callable(store)(lambda _: lambda array, at, lanes: types.none)
type_callable(transpose)(lambda _: lambda source, source_step, target, target_step: types.none)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, element: Any = _VECTOR) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), element.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), LANES), picks))


@lower_builtin(load, types.Array, types.Integer)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature.args[0], *args), align=4)


@lower_builtin(store, types.Array, types.Integer, _Lanes)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _address(context, builder, signature.args[0], *args[:2]), align=4)
    return context.get_dummy_value()


@lower_builtin(spread, types.Array, types.Integer)
def _spread(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = builder.load(_address(context, builder, signature.args[0], args[0], args[1], ir.FloatType()))
    vector = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return _shuffle(builder, vector, vector, [0] * LANES)


@lower_builtin(select, _Lanes, _Lanes, _Lanes, _Lanes)
def _select(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])


@lower_builtin(transpose, types.Array, types.Integer, types.Array, types.Integer)
def _transpose(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def row(side: int, index: int) -> Any:
        array, step = args[side : side + 2]
        return _address(context, builder, signature.args[side], array, builder.mul(step, step.type(index)))

    rows, half = [builder.load(row(0, index), align=4) for index in range(LANES)], LANES // 2
    for _ in range(LANES.bit_length() - 1):  # so many perfect shuffles of the rows make a transpose
        rows = [
            _shuffle(builder, upper, lower, [start + lane // 2 + lane % 2 * LANES for lane in range(LANES)])
            for upper, lower in zip(rows[:half], rows[half:], strict=True)
            for start in (0, half)
        ]
    for index, vector in enumerate(rows):
        builder.store(vector, row(2, index), align=4)
    return context.get_dummy_value()


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _TYPE if left == right == _TYPE else None)
    lower_builtin(operation, _Lanes, _Lanes)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args, flags=["contract"])
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
