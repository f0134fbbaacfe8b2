"""Operators on host values, with the types that the device would give the results."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .state import Trace

#: Python's operators, by the names that the builder has for them.
ON_HOST: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "true_divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "floor_modulo": operator.mod,
    "power": operator.pow,
    "matmul": operator.matmul,
    "min": min,
    "max": max,
    "bit_and": operator.and_,
    "bit_or": operator.or_,
    "bit_xor": operator.xor,
    "shift_left": operator.lshift,
    "shift_right": operator.rshift,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "negate": operator.neg,
    "positive": operator.pos,
    "bit_not": operator.invert,
}

#: Their results fit the operands' type, so an unsigned one is kept for `~`.
_KEEP_TYPE = {operator.and_, operator.or_, operator.xor, operator.rshift, operator.floordiv, operator.mod} | {
    getattr(np, name)
    for name in "bitwise_and bitwise_or bitwise_xor right_shift floor_divide mod minimum maximum".split()
}
_WIDEN = set(map(id, {*ON_HOST.values(), abs, sum, pow, divmod, round, math.prod} - {operator.invert, min, max}))


def _is_narrow(value: object) -> bool:
    return isinstance(value, (np.generic, np.ndarray)) and value.dtype.kind in "biuf" and value.itemsize < 4


def _wide(value: Any) -> Any:
    if type(value) in (tuple, list):
        return [_wide(item) for item in value]
    return value.astype(np.float32 if value.dtype.kind == "f" else np.int32) if _is_narrow(value) else value


def _computed_wide(function: Callable[..., Any], *operands: Any) -> Any:
    """Numbers below 32 bits are widened first, as on the device, where NumPy would wrap."""
    if function in (sum, math.prod):
        return function(*map(_wide, operands))
    typed = [each for each in operands if isinstance(each, (np.generic, np.ndarray))]
    if not typed or not all(isinstance(each, np.generic) and _is_narrow(each) for each in typed):
        return function(*operands)
    if not all(isinstance(each, (int, float, np.generic)) for each in operands):
        return function(*operands)
    result, narrow = function(*map(_wide, operands)), np.result_type(*(each.dtype for each in typed))
    is_kept = function in _KEEP_TYPE and narrow.kind in "bu" and result.dtype.kind == "i"
    return result.astype(narrow) if is_kept and result.astype(narrow) == result else result


def widening(function: Any) -> Any:
    """The function, with narrow operands widened if it is arithmetic."""
    is_ufunc = isinstance(function, np.ufunc) and function is not np.invert
    return functools.partial(_computed_wide, function) if is_ufunc or id(function) in _WIDEN else function


def on_host(trace: Trace, function: Callable[..., Any], *operands: object, has_state: bool = False) -> Any:
    """NumPy makes a float64 of `np.sqrt(2)`. Here it is a Python float, which does not widen a float32."""
    with np.errstate(over="ignore"):
        result = trace.host.call(widening(function), *operands, has_state=has_state)
    if isinstance(result, (np.float64, np.complex128)):
        if not any(getattr(operand, "dtype", "?") in ("f8", "c16") for operand in operands):
            return result.item()
    return result
