"""The operators, with the meaning that they have in Python."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import kinds
from .device_type import DeviceType
from .errors import Refusal
from .kinds import BOOL, I32, I64, U64, Kind
from .state import Trace
from .values import Place, Traced, Value, describe, is_host

#: Python's operators, by the names that the builder has for them.
ON_HOST: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "true_divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "floor_modulo": operator.mod,
    "power": operator.pow,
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
_COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
_BITWISE = {"bit_and", "bit_or", "bit_xor"}
_TRUTH = kinds.typed(BOOL)


def on_host(trace: Trace, function: Callable[..., Any], *operands: object, has_state: bool = False) -> Any:
    """NumPy makes a float64 of `np.sqrt(2)`, but a kernel is to compute in double only where that was asked for."""
    with np.errstate(over="ignore"):
        result = trace.host.call(function, *operands, has_state=has_state)
    if isinstance(result, (np.float64, np.complex128)):
        if not any(getattr(operand, "dtype", "?") in ("f8", "c16") for operand in operands):
            return result.item()
    return result


def truth(trace: Trace, operand: object) -> bool | Value:
    if isinstance(operand, (tuple, list)):
        return bool(operand)
    if not isinstance(operand, Traced):
        return bool(trace.host.call(bool, operand))
    return Value(trace.convert(operand, BOOL), _TRUTH)


def negation(trace: Trace, operand: object) -> bool | Value:
    test = truth(trace, operand)
    return not test if isinstance(test, bool) else Value(trace.builder.unary("logical_not", test.ref), _TRUTH)


def as_python_int(trace: Trace, ref: int, low: int, high: int) -> Value:
    kind = kinds.python_int(low, high)
    return Value(trace.builder.cast(kind.type.core, ref), kind)


def unary(trace: Trace, name: str, operand: object) -> Any:
    if not isinstance(operand, Traced):
        return on_host(trace, ON_HOST[name], operand)
    if name == "bit_not" and trace.kind(operand).type == BOOL:
        return negation(trace, operand)
    kind = kinds.promoted(trace.kind(operand))
    if name == "positive":
        return Value(trace.convert(operand, kind.type), kind)
    if kind.is_long or (kind.is_python and kind.is_integer):
        return binary(trace, "subtract", 0 if name == "negate" else -1, operand)
    kind = kinds.typed(kind.type) if kind.is_integer else kind
    return Value(trace.builder.unary(name, trace.convert(operand, kind.type)), kind)


def _apply(trace: Trace, name: str, type: DeviceType, a: object, b: object) -> int:
    return trace.builder.binary(name, trace.convert(a, type), trace.convert(b, type))


def _compare_integers(trace: Trace, name: str, a: object, b: object) -> Value:
    left, right = trace.kind(a), trace.kind(b)
    if U64 not in (left.type, right.type) or min(left.low, right.low) >= 0:
        return Value(_apply(trace, name, trace.common(a, b).type, a, b), _TRUTH)
    # No type holds both, but a negative number is less than any unsigned one.
    signed, if_negative = (a, ON_HOST[name](-1, 0)) if left.low < 0 else (b, ON_HOST[name](0, -1))
    is_negative = _apply(trace, "less", I64, signed, 0)
    chosen = trace.builder.select(is_negative, trace.convert(if_negative, BOOL), _apply(trace, name, U64, a, b))
    return Value(chosen, _TRUTH)


def _shift(trace: Trace, name: str, type: DeviceType, a: object, count: object) -> int:
    """A device takes the count modulo the width, where Python shifts all bits out."""
    bits = 8 * type.size
    if trace.kind(count).high < bits:
        return trace.builder.binary(name, trace.convert(a, type), trace.convert(count, I32))
    if name == "shift_right" and type.family == "int":
        return _apply(trace, name, type, a, binary(trace, "min", count, bits - 1))
    is_short = trace.convert(binary(trace, "less", count, bits), BOOL)
    return trace.builder.select(is_short, _apply(trace, name, type, a, count), trace.convert(0, type))


def _extreme_of_unsigned(trace: Trace, name: str, unsigned: object, signed: object) -> Value:
    """`min` or `max` of a uint64 and a Python int that may be negative."""
    if name == "max":
        return _integers(trace, name, unsigned, binary(trace, "max", signed, 0))
    kind, is_less = trace.kind(signed), _compare_integers(trace, "less", unsigned, signed)
    least = trace.builder.select(is_less.ref, trace.convert(unsigned, I64), trace.convert(signed, I64))
    return as_python_int(trace, least, kind.low, kind.high)


def _long_result(trace: Trace, name: str, ref: int, low: int, high: int) -> Value:
    """The result of an operation on Python ints that was done in uint64, given the bounds of the exact result."""
    if -(2**63) <= low and high < 2**63:
        return as_python_int(trace, ref, low, high)
    if low < 0 and name != "floor_divide":
        raise Refusal(
            "this int comes from a uint64, so it may be negative or above 2**63, and no type holds both. "
            "Write np.int64(u) in place of int(u), or leave u a uint64, which wraps"
        )
    return Value(ref, kinds.LONG)


def _integers(trace: Trace, name: str, a: object, b: object) -> Value:
    left, right = trace.kind(a), trace.kind(b)
    if name in _COMPARISONS:
        return _compare_integers(trace, name, a, b)
    if name in _BITWISE and left.type == right.type == BOOL:
        return Value(_apply(trace, name, BOOL, a, b), _TRUTH)
    is_shift = name.startswith("shift")
    if is_shift and right.high < 0:
        raise Refusal("a shift's count cannot be negative")
    may_wrap = name in _BITWISE or name in ("add", "subtract", "multiply")
    kind = kinds.promoted(left) if is_shift and not left.is_python else trace.common(a, b, may_wrap=may_wrap)
    if kind.type == U64 and min(left.low, right.low) < 0:
        if name in ("min", "max"):
            return _extreme_of_unsigned(trace, name, *((a, b) if right.low < 0 else (b, a)))
        if name in ("floor_divide", "floor_modulo") and min(left.high, right.high) < 0:
            raise Refusal("a division cannot mix a uint64 and a negative int. Cast the uint64 with np.int64")
    low, high = kinds.bounds_of(name, left, right)
    type = kinds.python_int(min(low, kind.low), max(high, kind.high)).type if kind.is_python else kind.type
    if name in ("floor_divide", "floor_modulo") and min(left.low, right.low) >= 0:
        name = "divide" if name == "floor_divide" else "remainder"
    ref = _shift(trace, name, type, a, b) if is_shift else _apply(trace, name, type, a, b)
    result = as_python_int(trace, ref, low, high) if kind.is_python else Value(ref, kinds.typed(type))
    if (left.is_long or right.is_long) and type == U64:
        if all(isinstance(each, int) or own.is_python or own.is_long for each, own in ((a, left), (b, right))):
            result = _long_result(trace, name, ref, low, high)
    if name == "power" and right.low < 0:

        def real(type: DeviceType) -> int:
            is_fraction = trace.convert(binary(trace, "less", b, 0), BOOL)
            return trace.builder.select(
                is_fraction, _apply(trace, name, type, a, b), trace.builder.cast(type.core, ref)
            )

        result.real = real
    return result


def _part(trace: Trace, operand: object, whole: Kind) -> int:
    """An operand of a floating-point, complex or vector operation. A scalar stays one, which saves work."""
    kind = trace.kind(operand)
    if whole.type.family == "vector":
        lane = kinds.typed(whole.type.lane)
        return trace.convert(
            operand, kinds.common(kind, lane, trace.plan.precision).type if kind.is_number else kind.type
        )
    return trace.convert(operand, whole.type if kind.type.family == "complex" else kinds.part_type(whole.type))


def binary(trace: Trace, name: str, a: Any, b: Any) -> Any:
    if not isinstance(a, Traced) and not isinstance(b, Traced):
        if name in ("add", "multiply") or (is_host(a) and is_host(b)):
            return on_host(trace, ON_HOST[name], a, b)
        if name not in ("equal", "not_equal") or not isinstance(a, (tuple, list)) or type(a) is not type(b):
            raise Refusal(f"this operator does not take {describe(a)} and {describe(b)}")
        are_equal: Any = len(a) == len(b)
        for pair in zip(a, b, strict=False):
            are_equal = binary(trace, "bit_and", are_equal, binary(trace, "equal", *pair))
        return are_equal if name == "equal" else negation(trace, are_equal)
    a, b = (trace.read(operand) if isinstance(operand, Place) else operand for operand in (a, b))
    left, right = trace.kind(a), trace.kind(b)
    if left.is_integer and right.is_integer:
        if name != "true_divide" and not (name == "power" and right.low < 0 and right.high <= 0):
            return _integers(trace, name, a, b)
        kind = Kind(trace.plan.precision, True)
    else:
        kind = trace.common(a, b)
    # The builder multiplies out a small whole exponent.
    is_whole_power = name == "power" and isinstance(b, int) and b > 0
    second = trace.read(b).ref if is_whole_power else _part(trace, b, kind)
    ref = trace.builder.binary(name, _part(trace, a, kind), second)
    return Value(ref, kind) if kind.is_number and name not in _COMPARISONS else trace.value(ref)


def cast(trace: Trace, type: DeviceType, operand: object) -> Value:
    return Value(trace.convert(operand, type), trace.typed(type))


def for_store(trace: Trace, type: DeviceType, operand: object) -> int:
    """The operand as an element of that type, if it loses no fraction and no imaginary part."""
    kind, target = trace.kind(operand), kinds.typed(type)
    if target.is_integer and not kind.is_integer:
        raise Refusal(f"{describe(operand)} would lose its fraction as {type}. Use int(), round() or //")
    if target.is_integer and type != BOOL and not isinstance(operand, Traced) and not kind.fits(type):
        raise Refusal(f"{operand} does not fit in {type}")
    return trace.convert(operand, type)
