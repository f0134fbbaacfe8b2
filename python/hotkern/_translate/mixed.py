"""Numbers whose type is known only on the device. Such a value holds a special and a usual case, and which one it is.

They come from three places:
- An int to a power that may be negative is a float or an int.
- An unsigned integer with an int that may be negative is signed, or else unsigned as in NumPy.
- A variable that may hold a double or a 64-bit integer would lose digits in either type.

An operation is translated for both cases. What is never used is not printed.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from . import kinds
from .kinds import BOOL, Kind
from .state import Trace
from .values import Cases, Value


def is_mixed(operand: object) -> bool:
    return isinstance(operand, Value) and operand.cases is not None


def make(trace: Trace, cases: Cases, *, is_integer: bool = True) -> Value:
    kind = kinds.of_cases(cases.special.kind, cases.usual.kind, is_integer=is_integer)
    sides = [trace.builder.cast(kind.type.core, case.ref) for case in (cases.special, cases.usual)]
    value = Value(trace.builder.select(cases.is_special, *sides), kind)
    value.cases = cases
    return value


def as_integer(operand: Any) -> Any:
    """The operand where Python takes no float, as for an index or a shift."""
    if is_mixed(operand) and operand.kind.is_integer and not operand.cases.special.kind.is_integer:
        return operand.cases.usual
    return operand


def parts(trace: Trace, operand: Any, cases: Sequence[Kind]) -> list[int]:
    """The nodes that hold the operand as a mixed value of these kinds: which case it is, and a value for each."""
    if is_mixed(operand):
        sides = (parts(trace, case, cases) for case in (operand.cases.special, operand.cases.usual))
        return [trace.builder.select(operand.cases.is_special, *pair) for pair in zip(*sides, strict=True)]
    special, usual = cases
    is_usual = kinds.is_usual(trace.kind(operand), usual, special)
    return [
        trace.convert(not is_usual, BOOL),
        trace.convert(0 if is_usual else operand, special.type),
        trace.convert(operand if is_usual else 0, usual.type),
    ]


def from_parts(trace: Trace, refs: Sequence[int], kind: Kind) -> Value:
    special, usual = map(Value, refs[1:], kind.cases)
    return make(trace, Cases(refs[0], special, usual), is_integer=kind.is_integer)


def select(trace: Trace, test: int, if_true: Any, if_false: Any, *, is_integer: bool) -> Value:
    """One of two values that have both been computed, without giving them a common type."""
    first, second = trace.kind(if_true), trace.kind(if_false)
    kind = kinds.mixed(first, second, trace.plan.precision, is_integer=is_integer)
    if not kind.cases:
        sides = [trace.convert(side, kind.type, is_modular=True) for side in (if_true, if_false)]
        return Value(trace.builder.select(test, *sides), kind)
    if not (first.cases or second.cases) and kinds.is_usual(second, *kind.cases[::-1]):
        return make(trace, Cases(test, trace.read(if_true), trace.read(if_false)), is_integer=is_integer)
    pairs = zip(parts(trace, if_true, kind.cases), parts(trace, if_false, kind.cases), strict=True)
    return from_parts(trace, [trace.builder.select(test, *pair) for pair in pairs], kind)


def by_case(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function of a trace and of plain operands take mixed ones too."""

    @functools.wraps(function)
    def wrapper(trace: Trace, *operands: Any, **keywords: Any) -> Any:
        for position, operand in enumerate(operands):
            if is_mixed(operand):
                before, after = operands[:position], operands[position + 1 :]
                results = [wrapper(trace, *before, case, *after, **keywords) for case in operand.cases[1:3]]
                is_integer = all(each.kind.is_integer for each in operands if isinstance(each, Value))
                return select(trace, operand.cases.is_special, *results, is_integer=is_integer)
        return function(trace, *operands, **keywords)

    return wrapper
