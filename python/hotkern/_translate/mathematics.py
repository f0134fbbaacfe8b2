"""The functions of numbers: Python's builtins, `math`, `cmath` and NumPy's."""

from __future__ import annotations

import functools
from typing import Any

from . import kinds, mixed, prelude
from .arithmetic import binary, unary
from .errors import Refusal
from .integers import as_python_int
from .kinds import I64, U64, Kind
from .linear import Atom
from .state import Trace
from .values import Value, describe, form_of

#: These give the same whether a Python float is rounded to float32 before them or after.
_KEEP_DIGITS = {"fabs", "copysign", "fmin", "fmax", "conj", "isnan", "signbit"}
#: These give a float32 exactly what they give a float64 of the same value.
_EXACT = {"floor", "ceil", "trunc", "rint", "fmod", "remainder", "isinf", "isfinite"}


def _real_kind(trace: Trace, *operands: object) -> Kind:
    return functools.reduce(lambda a, b: kinds.common(a, b, trace.plan.precision), map(trace.kind, (0.0, *operands)))


def real_function(name: str, trace: Trace, *operands: object) -> Value:
    """Integers become Python floats first."""
    kind = _real_kind(trace, *operands)
    if kind.is_python and name not in _KEEP_DIGITS and not (name == "abs" and kind.is_python_float):
        # A square root is rounded correctly, so one rounding is as good as two.
        is_same = name in _EXACT or (name == "sqrt" and kind.is_python_float)
        trace.needs_double |= kind.is_rounded or not is_same
        kind = kind._replace(is_rounded=kind.is_rounded or name not in _EXACT)
    ref = trace.builder.math(name, [trace.convert(operand, kind.type) for operand in operands])
    result = kinds.typed(trace.type_of(ref))
    return Value(ref, kind._replace(type=result.type) if kind.is_python and not result.is_integer else result)


def complex_function(name: str, trace: Trace, operand: object) -> Value:
    return real_function(name, trace, complex_(trace, operand))


def bits_function(name: str, trace: Trace, *operands: object) -> Value:
    values = [trace.read(mixed.as_integer(operand)) for operand in operands]
    ref = trace.builder.math(name, [trace.convert(value, value.kind.type) for value in values])
    return trace.value(ref) if name == "mul_hi" else as_python_int(trace, ref, 0, 64)


@mixed.by_case
def absolute(trace: Trace, operand: object) -> Any:
    kind = trace.kind(operand)
    if not kind.is_integer:
        return real_function("abs", trace, operand)
    if kind.low >= 0:
        return unary(trace, "positive", operand)
    result = binary(trace, "max", operand, unary(trace, "negate", operand))
    magnitude = trace.span(operand).magnitude
    form = {Atom(object(), 0, magnitude): 1} if kind.is_python or magnitude <= result.kind.high else None
    if not kind.is_python:
        return Value(result.ref, result.kind, form)
    size = as_python_int(trace, result.ref, 0, kind.magnitude, form)
    size.kind = size.kind._replace(reach=kind.reach, doubts=kind.doubts | result.kind.doubts)
    if isinstance(operand, Value) and operand.expansion:
        size.expansion = "multiply", operand, trace.call(prelude.where, [binary(trace, "less", operand, 0), -1, 1], {})
    return size


@mixed.by_case
def int_(trace: Trace, operand: object) -> Value:
    kind = trace.kind(operand)
    if kind.is_integer:
        value = trace.read(operand)
        trace.observe(kind._replace(doubts=frozenset()))
        if kind.type == U64:
            result = Value(value.ref, kinds.LONG, form_of(value))
        else:
            result = as_python_int(trace, value.ref, kind.low, kind.high, form_of(value))
        is_data = kind.is_unbounded and not kind.is_python
        result.kind = result.kind._replace(reach=kinds.DATA_REACH if is_data else kind.reach, doubts=kind.doubts)
        result.expansion = value.expansion
        return result
    if kind.type.family != "float":
        raise Refusal(f"{describe(operand)} cannot be converted to int")
    return as_python_int(trace, trace.convert(operand, I64), -(2**63), 2**63 - 1)


@mixed.by_case
def whole(trace: Trace, operand: object, /, *, name: str) -> Value:
    """Python's floor, ceil and trunc give an int."""
    result: Value = int_(trace, operand if trace.kind(operand).is_integer else real_function(name, trace, operand))
    return result


@mixed.by_case
def round_(trace: Trace, number: object, ndigits: object = None, *, as_numpy: bool = False) -> Any:
    """Python rounds a float's exact value, and NumPy rounds its product with a power of ten."""
    if ndigits is None:
        return whole(trace, number, name="rint")
    if not isinstance(ndigits, int):
        raise Refusal("round's number of digits must be known on the host")
    if trace.kind(number).is_integer and ndigits >= 0:
        return number
    if ndigits == 0:
        return real_function("rint", trace, number)
    if trace.kind(number).is_python_float and not as_numpy:
        return trace.call(prelude.round_to_digits, [number, ndigits], {})
    scale = 10.0**ndigits
    return binary(trace, "true_divide", real_function("rint", trace, binary(trace, "multiply", number, scale)), scale)


def float_(trace: Trace, operand: object) -> Value:
    kind = Kind(trace.plan.precision, True, is_rounded=not trace.kind(operand).fits_single)
    return Value(trace.convert(operand, kind.type), kind)


def complex_(trace: Trace, real: object = 0, imag: object = 0) -> Any:
    kind = _real_kind(trace, 0j, real, imag)
    if any(trace.kind(part).type.family == "complex" for part in (real, imag)):
        return real if imag == 0 else binary(trace, "add", real, binary(trace, "multiply", imag, 1j))
    parts = [trace.convert(part, kinds.part_type(kind.type)) for part in (real, imag)]
    return Value(trace.builder.compose(kind.type.core, parts), kind)


def conjugate(trace: Trace, operand: object) -> Any:
    return real_function("conj", trace, operand) if trace.kind(operand).type.family == "complex" else operand


def log(trace: Trace, x: object, base: object = None) -> Any:
    result = real_function("log", trace, x)
    if base is None:
        return result
    if result.kind.is_number and not result.kind.is_python and _real_kind(trace, base).is_python_float:
        base = Value(trace.convert(base, kinds.part_type(result.kind.type)), Kind(kinds.part_type(result.kind.type)))
    return binary(trace, "true_divide", result, real_function("log", trace, base))


def hypot(trace: Trace, *sides: object) -> Any:
    if len(sides) == 1:
        return real_function("fabs", trace, *sides)
    return functools.reduce(lambda a, b: real_function("hypot", trace, a, b), sides)


def bit_length(trace: Trace, operand: object) -> Any:
    size = absolute(trace, operand)
    return binary(trace, "subtract", 8 * size.kind.type.size, bits_function("clz", trace, size))
