"""Python ints that may have outgrown 64 bits. Such a value keeps its operands, from which its true value follows."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import kinds, prelude
from .host_arithmetic import ON_HOST
from .kinds import I64, U64, Kind
from .state import Trace
from .values import Value

_MAX_EXPANSION = 64  #: Operations that are translated again
_LARGE_FACTOR = 2**20


def _expansion(integer: object) -> tuple[str, Any, Any] | None:
    return integer.expansion if isinstance(integer, Value) else None


def _operation_count(integer: object) -> int:
    expansion = _expansion(integer)
    return 1 + sum(map(_operation_count, expansion[1:])) if expansion else 0


def is_exact(trace: Trace, integer: object) -> bool:
    """Whether it is a Python int, which does not wrap."""
    kind = trace.kind(integer)
    return kind.is_python_int or kind.is_masked


def true_span(trace: Trace, integer: object) -> Kind:
    """A kind whose bounds are those of the true value, up to 128 bits."""
    if isinstance(integer, int):
        return Kind(I64, True, int(integer), int(integer))
    if (expansion := _expansion(integer)) is None:
        return trace.span(integer)
    name, a, b = expansion
    low, high = kinds.bounds_of(name, true_span(trace, a), true_span(trace, b))
    return Kind(I64, True, max(low, -(2**128)), min(high, 2**128))


def needs_float(trace: Trace, operand: object) -> bool:
    """Whether it may be too large for the exact quotients and comparisons of the prelude, which shift it by 11 bits."""
    if _expansion(operand) is None:
        return False
    return trace.kind(operand).type != U64 or true_span(trace, operand).magnitude >= 2**75


def note_operation(trace: Trace, result: Value, name: str, a: object, b: object) -> None:
    """Gives the result its operands if it may have outgrown its type."""
    left, right = (true_span(trace, each) if isinstance(each, int) else trace.span(each) for each in (a, b))
    is_unsigned = result.kind.type == U64
    factor = {
        "multiply": min(left.magnitude, right.magnitude),
        "shift_left": 2 ** min(right.high, 64),
        "power": left.magnitude ** min(max(right.high - 1, 0), 64),
    }.get(name, 0)
    # A counter's bounds may reach 63 bits only because they are unknown, so there a small factor is no sign of that.
    is_large = is_unsigned or factor >= _LARGE_FACTOR
    may_outgrow = is_large and max(map(abs, kinds.bounds_of(name, left, right))) >= (2**64 if is_unsigned else 2**63)
    earlier = _operation_count(a) + _operation_count(b)
    if (may_outgrow or (name in prelude.MODULAR and earlier)) and earlier < _MAX_EXPANSION:
        result.expansion = name, a, b


def residue(trace: Trace, integer: Any, size: object) -> Any:
    """The integer's true value modulo `size`, as a uint64."""
    if (expansion := _expansion(integer)) is None:
        return trace.call(prelude.residue, [integer, size], {})
    name, a, b = expansion
    if name not in ("power", "shift_left"):
        return trace.call(prelude.MODULAR[name], [residue(trace, a, size), residue(trace, b, size), size], {})
    power = trace.call(prelude.modular_power, [residue(trace, a if name == "power" else 2, size), b, size], {})
    if name == "power":
        return power
    return trace.call(prelude.MODULAR["multiply"], [residue(trace, a, size), power, size], {})


def halves(trace: Trace, integer: Any) -> Any:
    """The integer's true value in 128 bits. None if it has a power that is not a square or a power of two."""
    if isinstance(integer, int):
        return np.uint64(integer >> 64 & 2**64 - 1), np.uint64(integer & 2**64 - 1)
    if (expansion := _expansion(integer)) is None:
        low = Value(trace.convert(integer, U64), kinds.typed(U64))
        return trace.call(prelude.extended_128, [low, not trace.is_natural(integer)], {})
    name, a, b = expansion
    if name == "power" and a == 2:
        name, a = "shift_left", 1
    elif name == "power" and b == 2:
        name, b = "multiply", a
    elif name == "power":
        return None
    left = halves(trace, a)
    right = trace.call(prelude.power_of_two_128, [b], {}) if name == "shift_left" else halves(trace, b)
    function = prelude.IN_128_BITS["multiply" if name == "shift_left" else name]
    return trace.call(function, [left, right], {}) if left and right else None


def compare(trace: Trace, name: str, a: object, b: object) -> int | None:
    """The node of a comparison of the true values. None if neither can have outgrown 64 bits, or 128 will not do."""
    if not ((_expansion(a) or _expansion(b)) and (left := halves(trace, a)) and (right := halves(trace, b))):
        return None
    is_signed = min(true_span(trace, a).low, true_span(trace, b).low) < 0
    return trace.convert(trace.call(prelude.comparison_128, [ON_HOST[name], left, right, is_signed], {}), kinds.BOOL)
