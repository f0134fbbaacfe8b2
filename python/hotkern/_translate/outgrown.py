"""Python ints that may have outgrown 64 bits.

Such a value keeps its operands, from which its true value follows. Where paths meet, those are lost, and some uses
cannot be served from them. So its kind also has *doubts*: the operations that may have overflowed. A use that needs the
true value has them guarded in the next pass, and a guard that fails makes the launch raise.

A counter's bounds are unknown, and yet it must cost nothing. So doubts follow from the *reach*, the magnitude that a
value is likely to get to. A power of two such as `1 << level`, or a variable that a loop doubles, has doubts and a
small reach. In a kernel that indexes with one, they are *strides*, which an array's size bounds. There only a division
of one or its use as a float needs its true value.
"""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

import numpy as np

from . import kinds, linear, prelude
from .host_arithmetic import ON_HOST
from .kinds import COUNTER_REACH, DATA_REACH, F32, I64, U64, Kind
from .state import Trace
from .values import Value, form_of

OVERFLOWING = {"add", "subtract", "multiply", "shift_left", "power"}

_NARROWING = {"floor_divide", "shift_right", "min", "max"}
_MAX_EXPANSION = 64  #: Operations that are translated again
_LARGE_FACTOR = 2**20
_INDEX_REACH, _MAX_REACH = 2**40, 2**130
_PROBLEM = (
    "this int has outgrown {} bits, and its true value is needed later. Reduce it with % or & as you go, or give it a "
    "type: an np.int64 wraps, and a float is rounded"
)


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


def trusted(integer: Any) -> Any:
    """The same without doubts, for a use that takes its low bits or in which Python would raise."""
    if not (isinstance(integer, Value) and integer.kind.doubts):
        return integer
    same = copy.copy(integer)
    same.kind = integer.kind._replace(doubts=frozenset())
    return same


def as_index(trace: Trace, integer: Value) -> Any:
    """An index is trusted, since one beyond 64 bits would be out of bounds."""
    trace.indexes_by_stride |= bool(integer.kind.doubts)
    return trusted(integer)


def settle_strides(trace: Trace) -> None:
    """Called after a pass. It asks for another if what was taken for strides is none."""
    plan = trace.plan
    if plan.trusts_strides and trace.shows_stride and not (trace.indexes_by_stride or trace.plan_changed):
        plan.trusts_strides = plan.settings.needs.is_as_released
        trace.plan_changed = not plan.trusts_strides


class PowerOfTwo(NamedTuple):
    """A number such as `3 << count` or `2**count`, times a sign and plus a small offset."""

    count_of_bits: Value
    limit: int  #: The least count for which the shifted number is 2**63 or more
    sign: int = 1
    offset: int = 0


def as_power_of_two(integer: object) -> PowerOfTwo | None:
    name, a, b = _expansion(integer) or ("", 0, 0)
    if isinstance(a, int) and 0 < a < 2**32 and isinstance(b, Value) and not b.kind.doubts:
        if name == "shift_left" or (name, a) == ("power", 2):
            return PowerOfTwo(b, 63 if name == "power" else 64 - a.bit_length())
    if name not in ("add", "subtract") or isinstance(a, int) == isinstance(b, int):
        return None
    if (power := as_power_of_two(b if isinstance(a, int) else a)) is None:
        return None
    sign = 1 if name == "add" else -1
    if isinstance(a, int):
        power = power._replace(sign=sign * power.sign, offset=a + sign * power.offset)
    else:
        power = power._replace(offset=power.offset + sign * b)
    return power if abs(power.offset) <= _LARGE_FACTOR else None


def is_doubtful(integer: object) -> bool:
    """Whether it is likely to outgrow 64 bits, and has its operands."""
    return isinstance(integer, Value) and bool(integer.expansion) and integer.kind.likely_magnitude >= DATA_REACH


def _likely_span(trace: Trace, integer: object) -> Kind:
    """A kind with the bounds that the true value is likely to have here. Checked mode trusts no guess."""
    span = true_span(trace, integer)
    if trace.plan.settings.checked or not isinstance(integer, Value):
        return span
    reach = integer.kind.likely_magnitude
    if reach > COUNTER_REACH and span.low >= 0 and not integer.expansion:
        is_small = linear.proves(trace.facts, linear.exceeds(linear.constant(COUNTER_REACH), form_of(integer)))
        reach = COUNTER_REACH if is_small else reach
    return span._replace(low=max(span.low, -reach), high=max(min(span.high, reach), span.low))


def _is_power_of_two(name: str, left: Kind, right: Kind) -> bool:
    """Whether it makes a stride or a mask from a count of which nothing is known."""
    is_scaled = left.magnitude <= 2**32 if name == "shift_left" else name == "power" and left.low == left.high == 2
    return is_scaled and right.high >= 2**10


def _reach_of(trace: Trace, name: str, a: object, b: object) -> int:
    left, right = _likely_span(trace, a), _likely_span(trace, b)
    is_checked = trace.plan.settings.checked
    if _is_power_of_two(name, left, right):
        return _MAX_REACH if is_checked else max(left.magnitude, COUNTER_REACH)
    if name in ("subtract", "bit_or", "bit_xor") and not is_checked:
        return max(left.magnitude, right.magnitude)
    return min(max(1, *map(abs, kinds.bounds_of(name, left, right))), _MAX_REACH)


def _role_of(trace: Trace, name: str, a: object, b: object) -> str:
    """An id or a size stays an index where sizes and plain ints are multiplied in or added, as in `(z * n + y) * n`."""
    roles = [getattr(each, "role", "") for each in (a, b)]
    if name not in prelude.MODULAR or (name == "multiply" and roles == ["id", "id"]):
        return ""
    for each, role in zip((a, b), roles, strict=True):
        if not role and trace.kind(each).likely_magnitude > (2**32 if isinstance(each, Value) else _LARGE_FACTOR):
            return ""
    return "id" if "id" in roles else max(roles)


def _guard(trace: Trace, result: Value, name: str, a: object, b: object) -> None:
    """An overflow changes the result by 2**64 or more, which even a float32 shows."""
    type = result.kind.type
    numbers = [Value(trace.convert(each, F32), kinds.typed(F32)) for each in (a, b)]
    found = Value(trace.builder.cast(F32.core, result.ref), kinds.typed(F32))
    is_near = trace.convert(trace.call(prelude.is_near_result, [name, *numbers, found], {}), kinds.BOOL)
    stand_in = min(max(result.kind.low, 1), result.kind.high)  # so that a loop on it ends
    holds = trace.builder.require(is_near, _PROBLEM.format(64))
    result.ref = trace.builder.select(holds, result.ref, trace.convert(stand_in, type))


def note_doubts(trace: Trace, result: Value, name: str, a: object, b: object) -> None:
    """Gives the result of any operation on Python ints its reach and its doubts, and guards it if the plan says so."""
    result.role = _role_of(trace, name, a, b)
    if result.cases or not (result.kind.is_unbounded or result.kind.type == U64):
        return
    left, right, limit = true_span(trace, a), true_span(trace, b), 2**64 if result.kind.type == U64 else 2**63
    low, high = kinds.bounds_of(name, left, right)
    doubts, reach = trace.kind(a).doubts | trace.kind(b).doubts, _reach_of(trace, name, a, b)
    if result.role and not trace.plan.settings.checked:
        reach = min(reach, _INDEX_REACH)
    # These took the true values of operands that have expansions, so only their own results can be cut.
    is_fresh = name in _NARROWING
    is_fresh &= bool(_expansion(a) or (name in ("min", "max") and _expansion(b)))
    if -(2**63) <= low and high < limit and (not doubts or is_fresh or name in ("bit_and", "floor_modulo")):
        result.kind = result.kind._replace(reach=reach, doubts=frozenset())
        return
    if (doubts or reach >= limit or _is_power_of_two(name, left, right)) and (is_fresh or name in OVERFLOWING):
        place = name, *(frame.node for frame in trace.frames)
        doubts = frozenset([place]) if is_fresh else doubts | {place}
        if place in trace.plan.guarded:
            _guard(trace, result, name, a, b)
    if is_fresh and name not in ("min", "max"):
        reach = min(reach, DATA_REACH // 2)  # the quotient of a large product is mostly small again
    result.kind = result.kind._replace(reach=reach, doubts=doubts)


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
    may_outgrow |= result.kind.reach >= (2**64 if is_unsigned else 2**63)
    earlier = _operation_count(a) + _operation_count(b)
    if (may_outgrow or (name in prelude.MODULAR and earlier)) and earlier < _MAX_EXPANSION:
        result.expansion = name, a, b


def residue(trace: Trace, integer: Any, size: object) -> Any:
    """The integer's true value modulo `size`, as a uint64."""
    if (expansion := _expansion(integer)) is None:
        trace.need_true_value(trace.kind(integer))
        return trace.call(prelude.residue, [integer, size], {})
    name, a, b = expansion
    if name not in ("power", "shift_left"):
        return trace.call(prelude.MODULAR[name], [residue(trace, a, size), residue(trace, b, size), size], {})
    power = trace.call(prelude.modular_power, [residue(trace, a if name == "power" else 2, size), b, size], {})
    if name == "power":
        return power
    return trace.call(prelude.MODULAR["multiply"], [residue(trace, a, size), power, size], {})


def _has_power_of_two(trace: Trace, integer: object) -> bool:
    if (expansion := _expansion(integer)) is None:
        return False
    name, a, b = expansion
    is_one = _is_power_of_two(name, _likely_span(trace, a), _likely_span(trace, b))
    return is_one or _has_power_of_two(trace, a) or _has_power_of_two(trace, b)


def halves(trace: Trace, integer: Any) -> Any:
    """The integer's true value in 128 bits. None if it has a power that is not a square or a power of two."""
    found = _halves(trace, integer)
    is_signed = true_span(trace, integer).low < 0
    if not (found and _expansion(integer)):
        return found
    if integer.kind.reach < 2 ** (128 - is_signed):
        if not _has_power_of_two(trace, integer):
            return found
        trace.shows_stride = True
        if trace.plan.trusts_strides:
            return found
    limit = 2.0**127 if is_signed else 3.4e38
    size = trace.builder.math("fabs", [trace.convert(integer, F32)])
    holds = trace.builder.require(trace.builder.binary("less", size, trace.convert(limit, F32)), _PROBLEM.format(128))
    return Value(trace.builder.select(holds, found[0].ref, trace.convert(0, U64)), found[0].kind), found[1]


def _halves(trace: Trace, integer: Any) -> Any:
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
    left = _halves(trace, a)
    right = trace.call(prelude.power_of_two_128, [b], {}) if name == "shift_left" else _halves(trace, b)
    function = prelude.IN_128_BITS["multiply" if name == "shift_left" else name]
    return trace.call(function, [left, right], {}) if left and right else None


def compare(trace: Trace, name: str, a: object, b: object) -> int | None:
    """The node of a comparison of the true values. None if neither can have outgrown 64 bits, or 128 will not do."""
    if not ((_expansion(a) or _expansion(b)) and (left := halves(trace, a)) and (right := halves(trace, b))):
        return None
    is_signed = min(true_span(trace, a).low, true_span(trace, b).low) < 0
    return trace.convert(trace.call(prelude.comparison_128, [ON_HOST[name], left, right, is_signed], {}), kinds.BOOL)
