"""The operators on any operands. Those on numbers are in arithmetic.py."""

from __future__ import annotations

import functools
from typing import Any

from . import algebra, arithmetic, objects, series, tensors
from .errors import Refusal
from .host_arithmetic import ON_HOST
from .integers import COMPARISONS
from .objects import Cells
from .specialisation import has_own_operators
from .state import Trace
from .values import Maybe, class_of, describe, is_host, is_operand, present


def is_none(trace: Trace, value: Any) -> Any:
    return value.is_none if isinstance(value, Maybe) else value is None


def unary(trace: Trace, name: str, operand: Any) -> Any:
    operand = trace.needed(operand)
    if tensors.is_shaped(operand) and not is_host(operand):
        return tensors.elementwise(trace, functools.partial(arithmetic.unary, trace, name), [operand])
    return arithmetic.unary(trace, name, operand)


def _are_equal(trace: Trace, a: Any, b: Any) -> Any:
    """`==` where a side may be None."""
    left, right = is_none(trace, a), is_none(trace, b)
    both_none = arithmetic.binary(trace, "bit_and", left, right)
    if a is None or b is None:
        return both_none
    neither = arithmetic.negation(trace, arithmetic.binary(trace, "bit_or", left, right))
    alike = arithmetic.binary(trace, "bit_and", neither, binary(trace, "equal", present(a), present(b)))
    return arithmetic.binary(trace, "bit_or", both_none, alike)


def _compare_sequences(trace: Trace, name: str, a: Any, b: Any) -> Any:
    """As Python does: the first pair that differs decides, and else the lengths."""
    result = arithmetic.binary(trace, name, len(a), len(b))
    for x, y in reversed(list(zip(a, b, strict=False))):
        if name in ("equal", "not_equal"):
            result = arithmetic.binary(
                trace, "bit_and" if name == "equal" else "bit_or", binary(trace, name, x, y), result
            )
        else:
            tied = arithmetic.binary(trace, "bit_and", binary(trace, "equal", x, y), result)
            result = arithmetic.binary(trace, "bit_or", binary(trace, name.removesuffix("_equal"), x, y), tied)
    return result


def binary(trace: Trace, name: str, a: Any, b: Any) -> Any:
    if (
        name in ("equal", "not_equal")
        and any(isinstance(each, Maybe) or each is None for each in (a, b))
        and not is_host((a, b))
    ):
        equal = _are_equal(trace, a, b)
        return equal if name == "equal" else arithmetic.negation(trace, equal)
    a, b = trace.needed(a), trace.needed(b)
    if is_host((a, b)):
        return arithmetic.binary(trace, name, a, b)
    if name in COMPARISONS and class_of(a) is class_of(b):
        method = "__eq__" if name in ("equal", "not_equal") else f"__{ON_HOST[name].__name__}__"
        if objects.is_generated(class_of(a), method) and not has_own_operators(class_of(a), "__ne__"):
            fields = (list(objects.field_values(trace, each, compared=True).values()) for each in (a, b))
            return _compare_sequences(trace, name, *fields)
    if (result := arithmetic.own_operator(trace, name, [a, b])) is not None:
        return result
    if name == "not_equal" and (equal := arithmetic.own_operator(trace, "equal", [a, b])) is not None:
        return arithmetic.negation(trace, equal)
    if name == "matmul":
        return algebra.matmul(trace, a, b)
    if tensors.is_shaped(a) or tensors.is_shaped(b):
        operation = functools.partial(arithmetic.binary, trace, name)
        return tensors.elementwise(trace, operation, (a, b), is_real=name == "true_divide")
    a, b = (series.unrolled(trace, each) if isinstance(each, Cells) else each for each in (a, b))
    if isinstance(a, objects.Instance) or isinstance(b, objects.Instance):
        raise Refusal(f"this operator does not take {describe(a)} and {describe(b)}")
    are_alike = any(isinstance(a, cls) and isinstance(b, cls) for cls in (tuple, list))
    is_simple = are_alike and name in ("equal", "not_equal") and type(a) is type(b) and all(map(is_operand, (*a, *b)))
    if are_alike and name in COMPARISONS and not is_simple:
        return _compare_sequences(trace, name, a, b)
    return arithmetic.binary(trace, name, a, b)
