"""The functions of vectors, matrices and rows: hotkern's and NumPy's. The builder has the formulas."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _language, _vectors
from . import arithmetic, kinds, library, memory, prelude, series, tensors
from .errors import Refusal
from .kinds import F32, U32, U64
from .library import Handler
from .state import Trace
from .tensors import Tensor, as_tensor, is_shaped, items_of, rank_of
from .values import Series, Traced, Value, describe, is_host

#: The functions of `math` and the like that also take a vector, and whether they give fractions for integers
_ELEMENTWISE: dict[object, bool] = {
    **dict.fromkeys([abs, operator.abs, min, max, np.clip, np.where, np.round, np.isclose, np.nan_to_num], False),
    **dict.fromkeys([_language.rsqrt, _language.fma, math.erf, math.erfc], True),
}


def _algebra(trace: Trace, function: str, shape: tuple[int, ...], *operands: Tensor, rows: int = 1) -> Any:
    is_value = any(each.is_value for each in operands)
    all_items = [item for each in operands for item in each.items.flat]
    kind = kinds.promoted(trace.typed(tensors.common_type(trace, all_items, is_value=is_value)))
    if kind.is_integer and function not in ("matmul", "cross"):
        kind = trace.typed(tensors.common_type(trace, [0.5], is_value=is_value))
    if kind.type.family == "complex" and function not in ("matmul", "cross", "determinant"):
        raise Refusal(f"in a kernel, {function} takes real numbers")
    # Integers wrap, which a device promises only for unsigned ones.
    working = (U32 if kind.type.size == 4 else U64) if kind.is_integer else kind.type
    nodes = [
        [trace.builder.cast(working.core, trace.convert(item, kind.type, is_modular=True)) for item in each.items.flat]
        for each in operands
    ]
    results = trace.builder.algebra(function, rows, nodes[0], nodes[-1])
    values = (Value(trace.builder.cast(kind.type.core, ref), kinds.typed(kind.type)) for ref in results)
    return tensors.typed(trace, items_of(values, shape), is_value=is_value)


def _taken(trace: Trace, name: str, ranks: tuple[int, ...], value: Any, expected: tensors.Expected = ()) -> Tensor:
    """hotkern's functions make a vector of a tuple or a row, so that they compute in float32."""
    tensor = as_tensor(trace, value, expected)
    if len(tensor.shape) not in ranks:
        kinds_taken = " or ".join("a vector" if rank == 1 else "a matrix" for rank in ranks)
        raise Refusal(f"{name} takes {kinds_taken}, not {describe(value)}")
    return tensor


def matmul(trace: Trace, a: Any, b: Any) -> Any:
    if tensors.needs_sizes(a):
        b = _taken(trace, "@", (1, 2), b)
    left = _taken(trace, "@", (1, 2), a, getattr(b, "shape", ())[:1] if isinstance(b, Tensor) else ())
    right = _taken(trace, "@", (1, 2), b, (left.shape[-1], None)[: rank_of(trace, b)])
    if left.shape[-1] != right.shape[0]:
        raise Refusal(f"{left.describe()} cannot be multiplied with {right.describe()}")
    shape = *left.shape[:-1], *right.shape[1:]
    return _algebra(trace, "matmul", shape, left, right, rows=math.prod(left.shape[:-1]))


def _cross(trace: Trace, a: Any, b: Any) -> Any:
    left, right = (_taken(trace, "cross", (1,), each) for each in tensors.operands_of(trace, (a, b)))
    return _algebra(trace, "cross", () if left.shape == (2,) else left.shape, left, right)


def _outer(trace: Trace, a: Any, b: Any) -> Any:
    left, right = (_taken(trace, "outer", (1,), each) for each in (a, b))
    return _algebra(trace, "matmul", left.shape + right.shape, left, right, rows=left.shape[0])


def _of_one(function: str, ranks: tuple[int, ...], keeps_shape: bool, trace: Trace, value: Any, /) -> Any:
    tensor = _taken(trace, function, ranks, value)
    return _algebra(trace, function, tensor.shape if keeps_shape else (), tensor, rows=tensor.shape[0])


def _as_values(handler: Handler, trace: Trace, *operands: Any) -> Any:
    """hotkern's own functions give vectors, and take Python's numbers as float32."""

    def as_value(operand: Any) -> Any:
        if isinstance(operand, (tuple, list)):
            return _construct("mat" if rank_of(trace, operand) == 2 else "vec", None, trace, *operand)
        return operand

    result = handler(trace, *map(as_value, operands))
    return Tensor(result.items, is_value=True) if isinstance(result, Tensor) else result


def _construct(name: str, size: int | None, trace: Trace, *parts: Any, dtype: Any = None) -> Any:
    is_matrix = name.startswith("mat")
    is_whole = len(parts) == 1 and rank_of(trace, parts[0]) == 1 + is_matrix
    has_rows = is_matrix and len(parts) == size
    found = [as_tensor(trace, part, (size, size) if is_whole or has_rows else ()).items for part in parts]
    pieces = list(found[0]) if is_matrix and is_whole else found
    shape = _vectors.fitted_shape(name, size, is_matrix, [piece.size for piece in pieces])
    items = [item for piece in pieces for item in piece.flat] or [0]
    has_double = any(trace.kind(item).type == kinds.F64 and not trace.kind(item).is_python for item in items)
    type = (kinds.F64 if has_double else F32) if dtype is None else memory.type_named(trace, dtype)
    filled = items * math.prod(shape) if len(items) == 1 else items
    return tensors.typed(trace, items_of(filled, shape), is_value=True, type=type)


def _array(trace: Trace, value: Any, dtype: Any = None) -> Any:
    tensor = as_tensor(trace, value)
    type = None if dtype is None else memory.type_named(trace, dtype)
    return tensors.typed(trace, tensor.items, is_value=False, type=type)


def _as_array(trace: Trace, value: Any, dtype: Any = None) -> Any:
    if isinstance(value, Tensor) and (dtype is None or value.attribute(trace, "dtype") == np.dtype(dtype)):
        return Tensor(value.items, is_value=False, sources=value.sources)
    return _array(trace, value, dtype)


def _copy(trace: Trace, value: Any, dtype: Any = None) -> Any:
    tensor = as_tensor(trace, value)
    type = None if dtype is None else memory.type_named(trace, dtype)
    return tensors.typed(trace, tensor.items, is_value=tensor.is_value, type=type)


def _filled_like(number: int, trace: Trace, value: Any) -> Any:
    tensor = as_tensor(trace, value)
    type = tensors.common_type(trace, tensor.items.flat, is_value=tensor.is_value)
    return tensors.typed(trace, np.full(tensor.shape, number, object), is_value=tensor.is_value, type=type)


def _elements(trace: Trace, value: Any) -> Any:
    """All elements in row-major order, as a loop on the device if they are in an array."""
    if not series.as_series(trace, value):
        return tuple(as_tensor(trace, value).items.flat)
    if isinstance(value, Series) or rank_of(trace, value) == 1:
        return value
    shape = memory.attribute(trace, value, "shape")

    def element(position: Any) -> Any:
        indices = []
        for extent in reversed(shape[1:]):
            indices.append(arithmetic.binary(trace, "floor_modulo", position, extent))
            position = arithmetic.binary(trace, "floor_divide", position, extent)
        return memory.item(trace, value, (position, *reversed(indices)))

    return Series((0, memory.attribute(trace, value, "size"), 1), element)


def _reduction(function: Callable[..., Any], trace: Trace, value: Any) -> Any:
    return trace.call(function, [_elements(trace, value)], {})


def _extreme(pick: Callable[..., Any], trace: Trace, value: Any) -> Any:
    items = _elements(trace, value)
    if isinstance(items, tuple):
        return functools.reduce(lambda a, b: trace.call(pick, [a, b], {}), items)
    return trace.call(prelude.extreme, [pick, items], {})


def _atomic(function: object, trace: Trace, row: Any, value: Any) -> Any:
    """Each element by itself."""
    given = as_tensor(trace, value)
    places = tensors.places_for(trace, row, given)
    olds = map(
        lambda *pair: trace.call(function, list(pair), {}), places.flat, tensors.broadcast(given, places.shape).flat
    )
    return Tensor(items_of(olds, places.shape), is_value=given.is_value)


@functools.cache
def _handlers() -> dict[object, Handler]:
    length, inverse = partial(_of_one, "length", (1, 2), False), partial(_of_one, "inverse", (2,), True)
    determinant = partial(_of_one, "determinant", (2,), False)

    def transpose(trace: Trace, matrix: Any) -> Any:
        return as_tensor(trace, matrix).attribute(trace, "T")

    own: dict[object, Handler] = {
        _vectors.dot: matmul,
        _vectors.cross: _cross,
        _vectors.outer: _outer,
        _vectors.length: length,
        _vectors.normalize: partial(_of_one, "normalize", (1,), True),
        _vectors.transpose: transpose,
        _vectors.determinant: determinant,
        _vectors.inverse: inverse,
    }
    table: dict[object, Handler] = {function: partial(_as_values, handler) for function, handler in own.items()}
    for name in "vec", "vec2", "vec3", "vec4", "mat", "mat2", "mat3", "mat4":
        table[getattr(_vectors, name)] = partial(_construct, name, int(name[3:]) if name[3:] else None)
    reductions: dict[object, Any] = {np.sum: prelude.wide_sum, np.prod: prelude.wide_product, np.mean: prelude.mean}
    reductions |= {np.any: prelude.any_, np.all: prelude.all_, np.argmin: prelude.argmin, np.argmax: prelude.argmax}
    table |= {function: partial(_reduction, written) for function, written in reductions.items()}
    others: dict[object, Handler] = {
        **dict.fromkeys([np.dot, np.matmul, operator.matmul], matmul),
        **dict.fromkeys([np.min, np.amin], partial(_extreme, prelude.minimum)),
        **dict.fromkeys([np.max, np.amax], partial(_extreme, prelude.maximum)),
        np.array: _array,
        np.asarray: _as_array,
        np.cross: _cross,
        np.outer: _outer,
        np.transpose: transpose,
        np.linalg.norm: length,
        np.linalg.det: determinant,
        np.linalg.inv: inverse,
        np.trace: lambda trace, matrix: trace.call(np.sum, [tuple(as_tensor(trace, matrix).items.diagonal())], {}),
        np.copy: _copy,
        np.zeros_like: partial(_filled_like, 0),
        np.ones_like: partial(_filled_like, 1),
    }
    return table | others


def handler_for(trace: Trace, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Handler | None:
    """What translates a function of vectors, or a function of numbers that is given vectors."""
    if type(function).__hash__ is None or isinstance(function, Traced):
        return None
    if handler := _handlers().get(function):
        return handler
    given = [*arguments, *keywords.values()]
    if not any(map(is_shaped, given)) or (is_host(given) and function not in _ELEMENTWISE):
        return None
    if library.is_atomic(function):
        return (
            partial(_atomic, function) if len(arguments) == 2 and all(rank_of(trace, each) for each in given) else None
        )
    if isinstance(function, type) and issubclass(function, np.generic) and len(given) == 1:
        return lambda trace, value: _copy(trace, value, function)
    is_mapped = isinstance(function, np.ufunc) or getattr(function, "__module__", "") == "_operator"
    if not (is_mapped or function in _ELEMENTWISE) or (function in (min, max) and (len(arguments) == 1 or keywords)):
        return None
    is_real = _ELEMENTWISE.get(function, function is operator.truediv)
    if isinstance(function, np.ufunc):
        is_real = not any(types[0] in "il" and types[-1] != "d" for types in function.types)

    def one(*items: Any) -> Any:
        found = iter(items)
        filled = [each if each is None else next(found) for each in given]
        result = trace.call(
            function, filled[: len(arguments)], dict(zip(keywords, filled[len(arguments) :], strict=True))
        )
        return result[()] if isinstance(result, np.ndarray) else result  # from np.where on the host

    operands = [each for each in given if each is not None]
    return lambda trace, *_, **__: tensors.elementwise(trace, one, operands, is_real=is_real)
