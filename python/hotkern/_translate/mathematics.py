"""The functions of numbers: Python's builtins, `math`, `cmath` and NumPy's."""

from __future__ import annotations

import functools
from typing import Any

from . import kinds
from .arithmetic import as_python_int, binary, unary
from .errors import Refusal
from .kinds import C64, C128, F64, I64, U64, Kind
from .state import Trace
from .values import Value, describe


def real_function(name: str, trace: Trace, *operands: object) -> Value:
    """Integers become Python floats first."""
    kind = Kind(trace.plan.precision, True)
    for operand in operands:
        kind = kinds.common(kind, trace.kind(operand), trace.plan.precision)
    ref = trace.builder.math(name, [trace.convert(operand, kind.type) for operand in operands])
    type = trace.type_of(ref)
    return Value(ref, kinds.typed(type)._replace(is_python=True) if kind.is_python else kinds.typed(type))


def complex_function(name: str, trace: Trace, operand: object) -> Value:
    return real_function(name, trace, complex_(trace, operand))


def bits_function(name: str, trace: Trace, *operands: object) -> Value:
    ref = trace.builder.math(name, [trace.read(operand).ref for operand in operands])
    return trace.value(ref) if name == "mul_hi" else as_python_int(trace, ref, 0, 64)


def absolute(trace: Trace, operand: object) -> Any:
    kind = trace.kind(operand)
    if not kind.is_integer:
        return real_function("abs", trace, operand)
    if kind.low >= 0:
        return unary(trace, "positive", operand)
    result = binary(trace, "max", operand, unary(trace, "negate", operand))
    return as_python_int(trace, result.ref, 0, max(-kind.low, kind.high)) if kind.is_python else result


def int_(trace: Trace, operand: object) -> Value:
    kind = trace.kind(operand)
    if kind.type == U64:
        return Value(trace.read(operand).ref, kinds.LONG)
    if kind.is_integer:
        return as_python_int(trace, trace.read(operand).ref, kind.low, kind.high)
    if kind.type.family != "float":
        raise Refusal(f"{describe(operand)} cannot be converted to int")
    return as_python_int(trace, trace.convert(operand, I64), -(2**63), 2**63 - 1)


def whole(name: str, trace: Trace, operand: object) -> Value:
    """Python's floor, ceil and trunc give an int."""
    return int_(trace, operand if trace.kind(operand).is_integer else real_function(name, trace, operand))


def round_(trace: Trace, number: object, ndigits: object = None) -> Any:
    if ndigits is None:
        return whole("rint", trace, number)
    if not isinstance(ndigits, int):
        raise Refusal("round's number of digits must be known on the host")
    if trace.kind(number).is_integer and ndigits >= 0:
        return number
    if ndigits == 0:
        return real_function("rint", trace, number)
    scale = 10.0**ndigits
    return binary(trace, "true_divide", real_function("rint", trace, binary(trace, "multiply", number, scale)), scale)


def float_(trace: Trace, operand: object) -> Value:
    return Value(trace.convert(operand, trace.plan.precision), Kind(trace.plan.precision, True))


def complex_(trace: Trace, real: object = 0, imag: object = 0) -> Any:
    kind = kinds.common(
        trace.common(real, imag), Kind(C128 if trace.plan.precision == F64 else C64, True), trace.plan.precision
    )
    if any(trace.kind(part).type.family == "complex" for part in (real, imag)):
        return real if imag == 0 else binary(trace, "add", real, binary(trace, "multiply", imag, 1j))
    parts = [trace.convert(part, kinds.part_type(kind.type)) for part in (real, imag)]
    return Value(trace.builder.compose(kind.type.core, parts), kind)


def conjugate(trace: Trace, operand: object) -> Any:
    return real_function("conj", trace, operand) if trace.kind(operand).type.family == "complex" else operand


def log(trace: Trace, x: object, base: object = None) -> Any:
    result = real_function("log", trace, x)
    return result if base is None else binary(trace, "true_divide", result, real_function("log", trace, base))


def hypot(trace: Trace, *sides: object) -> Any:
    if len(sides) == 1:
        return real_function("fabs", trace, *sides)
    return functools.reduce(lambda a, b: real_function("hypot", trace, a, b), sides)


def bit_length(trace: Trace, operand: object) -> Any:
    size = absolute(trace, operand)
    return binary(trace, "subtract", 8 * size.kind.type.size, bits_function("clz", trace, size))
