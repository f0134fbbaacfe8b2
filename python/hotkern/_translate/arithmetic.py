"""The operators, with the meaning that they have in Python."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from . import integers, kinds, linear, mixed, outgrown, prelude
from .device_type import DeviceType
from .errors import Refusal
from .host_arithmetic import ON_HOST, on_host
from .integers import BITWISE, COMPARISONS, DIVISIONS, TRUTH
from .kinds import BOOL, DOUBLE_LIMIT, Kind
from .specialisation import has_own_operators
from .state import Trace
from .values import Cases, Composite, Maybe, Place, Traced, Value, class_of, describe, form_of, is_host

#: On operands that a float32 holds, these give in float32 what rounding their float64 result would give.
_ROUND_ONCE = {"add", "subtract", "multiply", "true_divide"}
_MIRRORED = {"less": "greater", "less_equal": "greater_equal", "equal": "equal", "not_equal": "not_equal"}
_MIRRORED |= {right: left for left, right in _MIRRORED.items()}


def truth(trace: Trace, operand: object) -> bool | Value:
    if isinstance(operand, Maybe):
        is_true = copy.copy(trace.read(trace.call(prelude.is_true, [operand.is_none, operand.value], {})))
        is_true.if_true, is_true.if_false = operand.is_none.if_false, ()
        return is_true
    cls = class_of(operand)
    if isinstance(operand, (tuple, list)) and not has_own_operators(cls, "__bool__", "__len__"):
        return bool(operand)
    for method in () if is_host(operand) else ("__bool__", "__len__"):
        if has_own_operators(cls, method):
            return truth(trace, trace.call(trace.host.attribute(cls, method), [operand], {}))
    if isinstance(operand, Composite) and cls is not object:
        if issubclass(cls, np.ndarray):
            raise Refusal(f"{describe(operand)} is neither true nor false. Use .any() or .all()")
        return True
    if not isinstance(operand, Traced):
        return bool(trace.host.call(bool, operand))
    if outgrown.is_doubtful(operand):
        return integers.binary(trace, "not_equal", operand, 0)
    result = Value(trace.convert(operand, BOOL), TRUTH)
    if isinstance(operand, Value) and operand.kind.type == BOOL:
        result.if_true, result.if_false = operand.if_true, operand.if_false
    elif isinstance(operand, Value) and operand.kind.is_integer and not operand.cases:
        result.if_true, result.if_false = linear.implied("not_equal", form_of(operand), {}, trace.facts)
    return result


def negation(trace: Trace, operand: object) -> bool | Value:
    test = truth(trace, operand)
    if isinstance(test, bool):
        return not test
    result = Value(trace.builder.unary("logical_not", test.ref), TRUTH)
    result.if_true, result.if_false = test.if_false, test.if_true
    return result


def own_operator(trace: Trace, name: str, operands: list[Any]) -> Any:
    """Inlines an operator of a user's class, such as a named tuple. None if there is no such method."""
    word = ON_HOST[name].__name__.rstrip("_")
    reflected = ON_HOST[_MIRRORED[name]].__name__ if name in _MIRRORED else "r" + word
    for method, ordered in (word, operands), (reflected, operands[::-1]):
        owner = class_of(ordered[0])
        if has_own_operators(owner, f"__{method}__"):
            result = trace.call(trace.host.attribute(owner, f"__{method}__"), ordered, {})
            if result is not NotImplemented:
                return result
    return None


def unary(trace: Trace, name: str, operand: object) -> Any:
    if is_host(operand):
        return on_host(trace, ON_HOST[name], operand)
    if (result := own_operator(trace, name, [operand])) is not None:
        return result
    return _unary(trace, name, mixed.as_integer(operand) if name == "bit_not" else operand)


@mixed.by_case
def _unary(trace: Trace, name: str, operand: object) -> Any:
    if name == "bit_not" and trace.kind(operand).type == BOOL:
        return negation(trace, operand)
    kind = kinds.promoted(trace.kind(operand))
    operand = trace.read(operand) if kind.is_integer else operand
    if name == "positive":
        ref = trace.convert(operand, kind.type, is_modular=True)
        return Value(ref, kind, form_of(operand) if kind.is_integer else None)
    if kind.is_python_int:
        return binary(trace, "subtract", 0 if name == "negate" else -1, operand)
    if kind.is_integer:
        return integers.negate(trace, operand) if name == "negate" else integers.invert(trace, operand)
    return Value(trace.builder.unary(name, trace.convert(operand, kind.type)), kind)


def _part(trace: Trace, operand: object, whole: Kind) -> int:
    """An operand of a floating-point, complex or vector operation. A scalar stays one, which saves work."""
    kind = trace.kind(operand)
    if whole.type.family != "vector":
        return trace.convert(operand, whole.type if kind.type.family == "complex" else kinds.part_type(whole.type))
    if kind.is_number:
        kind = kinds.common(kind, kinds.typed(whole.type.lane), trace.plan.precision)
        trace.needs_double |= kind.is_python_float and kind.is_rounded
    return trace.convert(operand, kind.type)


def _exceeds_double(trace: Trace, operand: object) -> bool:
    """Whether it is a Python int that a float64 may not hold. Python divides and compares those exactly."""
    if trace.plan.settings.single_precision or not (trace.kind(operand).is_python_int or type(operand) is int):
        return False
    if isinstance(operand, int):
        return float(operand) != operand
    return trace.span(operand).magnitude > DOUBLE_LIMIT


def _with_large_int(trace: Trace, name: str, a: Any, b: Any) -> Any:
    """The operations for which turning an integer into a float first would change the result. Else None."""
    left, right = trace.kind(a), trace.kind(b)
    if outgrown.needs_float(trace, a) or outgrown.needs_float(trace, b):
        return None
    if name == "true_divide" and all(type(each) is int or trace.kind(each).is_python_int for each in (a, b)):
        is_large = _exceeds_double(trace, a) or _exceeds_double(trace, b)
        return trace.call(prelude.exact_quotient, [a, b], {}) if is_large else None
    if name in ("min", "max") and kinds.either(left, right, trace.plan.precision).cases:
        takes_right = binary(trace, "less" if name == "min" else "greater", b, a)
        return mixed.select(trace, takes_right.ref, b, a, is_integer=False)
    for comparison, integer, real in (name, a, b), (_MIRRORED.get(name), b, a):
        if comparison in COMPARISONS and trace.kind(real).is_python_float and _exceeds_double(trace, integer):
            if isinstance(real, Value) or DOUBLE_LIMIT <= abs(real) <= 2**64:
                return trace.call(prelude.exact_comparison, [ON_HOST[comparison], integer, real], {})
    return None


def _real(trace: Trace, name: str, a: Any, b: Any) -> Value:
    """An operation whose operands are converted to a floating-point, complex or vector type."""
    left, right = trace.kind(a), trace.kind(b)
    kind = kinds.common(trace.kind(0.0), left, trace.plan.precision) if left.is_integer and right.is_integer else left
    kind = kinds.common(kind, right, trace.plan.precision)
    if kind.is_python and name not in ("min", "max"):
        rounds_once = name in _ROUND_ONCE and kind.is_python_float
        trace.needs_double |= kind.is_rounded or not (rounds_once or name in COMPARISONS)
        kind = kind._replace(is_rounded=True)
    # The builder multiplies out a small whole exponent.
    is_whole_power = name == "power" and isinstance(b, int) and b > 0
    second = trace.read(b).ref if is_whole_power else _part(trace, b, kind)
    ref = trace.builder.binary(name, _part(trace, a, kind), second)
    return Value(ref, kind) if kind.is_number and name not in COMPARISONS else trace.value(ref)


def _negative_power(trace: Trace, base: Any, exponent: Any) -> Value:
    """A GPU's `pow` is not exact even for 2**-3, so this divides 1 by the power of integers."""
    if trace.plan.settings.single_precision or kinds.U64 in (trace.kind(base).type, trace.kind(exponent).type):
        return _real(trace, "power", base, exponent)
    base, exponent = (trace.call(int, [each], {}) for each in (base, exponent))
    size = binary(trace, "max", binary(trace, "subtract", 0, exponent), 0)
    return _real(trace, "true_divide", 1, integers.binary(trace, "power", base, size))


@mixed.by_case
def _binary(trace: Trace, name: str, a: Any, b: Any) -> Any:
    left, right = trace.kind(a), trace.kind(b)
    if not (left.is_integer and right.is_integer) or name == "true_divide":
        return _with_large_int(trace, name, a, b) or _real(trace, name, a, b)
    if name != "power" or trace.is_natural(b):
        return integers.binary(trace, name, a, b)
    if right.high <= 0:
        return _negative_power(trace, a, b)
    is_fraction = integers.binary(trace, "less", b, 0).ref
    whole = integers.binary(trace, name, a, b)
    # Unsigned arithmetic takes a negative exponent for a large one.
    truncates = whole.kind.is_python or (whole.kind.type.family == "int" and not trace.plan.wraps)
    return mixed.make(trace, Cases(is_fraction, _negative_power(trace, a, b), whole, truncates))


def _of_host_objects(trace: Trace, name: str, a: Any, b: Any) -> Any:
    """Neither operand is traced itself, but a tuple or a list may have traced items."""
    if name in ("add", "multiply") or (is_host(a) and is_host(b)):
        return on_host(trace, ON_HOST[name], a, b)
    if name not in ("equal", "not_equal") or not isinstance(a, (tuple, list)) or type(a) is not type(b):
        raise Refusal(f"this operator does not take {describe(a)} and {describe(b)}")
    are_equal: Any = len(a) == len(b)
    for pair in zip(a, b, strict=False):
        are_equal = binary(trace, "bit_and", are_equal, binary(trace, "equal", *pair))
    return are_equal if name == "equal" else negation(trace, are_equal)


def _safe_divisor(trace: Trace, divisor: Value) -> Value:
    """Both cases of a mixed value are computed, so the integer that is not in use must not be zero."""
    assert divisor.cases is not None
    is_special, *cases, _ = divisor.cases
    for position, case in enumerate(cases):
        if case.kind.is_integer:
            sides = [case.ref, trace.convert(1, case.kind.type)]
            cases[position] = Value(trace.builder.select(is_special, *sides[:: -1 if position else 1]), case.kind)
    return mixed.make(trace, Cases(is_special, cases[0], cases[1]), is_integer=divisor.kind.is_integer)


def binary(trace: Trace, name: str, a: Any, b: Any) -> Any:
    if not is_host((a, b)) and (result := own_operator(trace, name, [a, b])) is not None:
        return result
    if not isinstance(a, Traced) and not isinstance(b, Traced):
        return _of_host_objects(trace, name, a, b)
    a, b = (trace.read(operand) if isinstance(operand, Place) else operand for operand in (a, b))
    if name == "floor_modulo" and isinstance(b, int) and b == 2**64 and trace.kind(a).is_integer:
        name, b = "bit_and", b - 1  # no type holds this divisor
    if name in BITWISE or name.startswith("shift"):
        a, b = mixed.as_integer(a), mixed.as_integer(b)
    return _binary(trace, name, a, _safe_divisor(trace, b) if name in DIVISIONS and mixed.is_mixed(b) else b)


def cast(trace: Trace, type: DeviceType, operand: object) -> Value:
    operand = outgrown.trusted(operand) if type.family in ("int", "uint") else operand
    result = Value(trace.convert(operand, type), trace.typed(type))
    if result.kind.is_integer and trace.kind(operand).is_integer and not trace.kind(operand).cases:
        if not isinstance(operand, Place) and trace.span(operand).fits(type):
            result.form = form_of(operand)
    return result


def for_store(trace: Trace, type: DeviceType, operand: object) -> int:
    """The operand as an element of that type, if it loses no fraction and no imaginary part."""
    kind, target = trace.kind(operand), kinds.typed(type)
    if target.is_integer and not kind.is_integer:
        raise Refusal(f"{describe(operand)} would lose its fraction as {type}. Use int(), round() or //")
    if target.is_integer and type != BOOL and not isinstance(operand, Traced) and not kind.fits(type):
        raise Refusal(f"{operand} does not fit in {type}")
    return trace.convert(operand, type, is_modular=True)
