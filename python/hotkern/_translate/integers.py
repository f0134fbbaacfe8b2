"""The operators on two integers, of which at least one is traced and neither is mixed."""

from __future__ import annotations

from typing import Any

from . import kinds, linear, mixed, outgrown, prelude
from .device_type import DeviceType
from .errors import Refusal
from .host_arithmetic import ON_HOST
from .kinds import BOOL, I32, I64, U32, U64, Kind
from .linear import Atom, Form
from .outgrown import OVERFLOWING
from .state import Trace
from .values import Value, form_of

COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
BITWISE = {"bit_and", "bit_or", "bit_xor"}
DIVISIONS = {"floor_divide", "floor_modulo"}
TRUTH = kinds.typed(BOOL)

_RING = {"add", "subtract", "multiply"}
_BY_SIZE = COMPARISONS | DIVISIONS | {"min", "max"}
_MAX_TERMS = 8


def as_python_int(trace: Trace, ref: int, low: int, high: int, form: Form | None = None) -> Value:
    kind = kinds.python_int(low, high)
    return Value(trace.builder.cast(kind.type.core, ref), kind, form)


def _apply(trace: Trace, name: str, type: DeviceType, a: object, b: object) -> int:
    is_modular = name in _RING or name in BITWISE
    return trace.builder.binary(name, *[trace.convert(each, type, is_modular=is_modular) for each in (a, b)])


def _compare(trace: Trace, name: str, a: object, b: object) -> Value:
    left, right = trace.kind(a), trace.kind(b)
    if U64 not in (left.type, right.type) or min(left.low, right.low) >= 0:
        ref = _apply(trace, name, trace.common(a, b).type, a, b)
    else:
        # No type holds both, but a negative number is less than any unsigned one.
        signed, if_negative = (a, ON_HOST[name](-1, 0)) if left.low < 0 else (b, ON_HOST[name](0, -1))
        is_negative = _apply(trace, "less", I64, signed, 0)
        ref = trace.builder.select(is_negative, trace.convert(if_negative, BOOL), _apply(trace, name, U64, a, b))
    result = Value(ref, TRUTH)
    result.if_true, result.if_false = linear.implied(name, form_of(a), form_of(b), trace.facts)
    return result


def _shift(trace: Trace, name: str, type: DeviceType, a: object, count: object) -> int:
    """A device takes the count modulo the width, where Python shifts all bits out."""
    bits = 8 * type.size
    if trace.kind(count).high < bits:
        shifted = trace.convert(a, type, is_modular=name == "shift_left")
        return trace.builder.binary(name, shifted, trace.convert(count, I32))
    is_traced = isinstance(count, Value)
    if name == "shift_right" and type.family == "int":
        return _apply(trace, name, type, a, binary(trace, "min", count, bits - 1) if is_traced else bits - 1)
    is_short = _compare(trace, "less", count, bits).ref if is_traced else trace.convert(False, BOOL)
    return trace.builder.select(is_short, _apply(trace, name, type, a, count), trace.convert(0, type))


def _extreme_of_unsigned(trace: Trace, name: str, unsigned: object, signed: Any) -> Value:
    """`min` or `max` of a uint64 and a Python int that may be negative."""
    if name == "max":
        return binary(trace, name, unsigned, binary(trace, "max", signed, 0) if isinstance(signed, Value) else 0)
    kind, is_less = trace.kind(signed), _compare(trace, "less", unsigned, signed)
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


def _exact_form(name: str, a: object, b: object, spans: list[Kind]) -> Form:
    """The result if nothing overflows. One that is not linear in the operands is a new atom."""
    left, right = form_of(a), form_of(b)
    if name in ("add", "subtract") and len(left) + len(right) <= _MAX_TERMS:
        return linear.plus(left, right, 1 if name == "add" else -1)
    for factor, other in (a, right), (b, left):
        if name == "multiply" and not isinstance(factor, Value):
            return linear.plus({}, other, linear.lowest(form_of(factor)))
    return {Atom(object(), *kinds.bounds_of(name, *spans)): 1}


def _stays_within(trace: Trace, form: Form, kind: Kind) -> bool:
    ends = linear.exceeds(form, linear.constant(kind.low)), linear.exceeds(linear.constant(kind.high), form)
    return all(linear.proves(trace.facts, end) for end in ends)


def _node(trace: Trace, name: str, type: DeviceType, a: object, b: object) -> int:
    if name in DIVISIONS and min(trace.kind(a).low, trace.kind(b).low) >= 0:
        name = "divide" if name == "floor_divide" else "remainder"
    return _shift(trace, name, type, a, b) if name.startswith("shift") else _apply(trace, name, type, a, b)


def _typed(trace: Trace, name: str, type: DeviceType, a: object, b: object) -> Value:
    """An operation whose result has a NumPy type, and so wraps."""
    spans, kind = [trace.span(a), trace.span(b)], kinds.typed(type)
    form = _exact_form(name, a, b, spans)
    if not all(span.fits(type) for span in spans[: 1 if name.startswith("shift") else 2]):
        return Value(_node(trace, name, type, a, b), kind)
    is_exact = _stays_within(trace, form, kind)
    overflows = not is_exact and type.family == "int" and name in OVERFLOWING
    if overflows and trace.plan.wraps:
        return Value(trace.builder.cast(type.core, _node(trace, name, U32 if type == I32 else U64, a, b)), kind)
    ref = _node(trace, name, type, a, b)
    if overflows or any(span.may_overflow for span in spans):
        return Value(ref, kind._replace(may_overflow=True))
    if is_exact and name not in OVERFLOWING:
        narrow = kinds.narrow_result(spans, linear.lowest(form), linear.highest(form))
        kind = kind._replace(widened_from=narrow, is_natural=narrow is not None)
    return Value(ref, kind, form if is_exact else None)


def _python(trace: Trace, name: str, a: object, b: Any) -> Value:
    """An operation on Python ints, in 32 bits if the bounds allow it."""
    kind, spans = trace.common(a, b), [trace.span(a), trace.span(b)]
    low, high = kinds.bounds_of(name, trace.kind(a), trace.kind(b))
    type = kinds.python_int(min(low, kind.low), max(high, kind.high)).type
    if name == "floor_modulo" and type == I32 and spans[0].low == -(2**31) and spans[1].low <= -1 <= spans[1].high:
        type = I64  # the least int32 divided by -1 overflows, even where only the remainder is wanted
    return as_python_int(trace, _node(trace, name, type, a, b), low, high, _exact_form(name, a, b, spans))


def _reduced(trace: Trace, name: str, a: Value, b: Any) -> Value | None:
    """`%`, `//` or `>>` of a Python int that may have outgrown 64 bits. None if its true value cannot be had."""
    unsigned = next((kind for kind in (a.kind, trace.kind(b)) if kind.type == U64), None)
    if name == "floor_modulo":
        if isinstance(b, int) and b > 0 and b.bit_count() == 1:
            return binary(trace, "bit_and", a, b - 1)
        rest = outgrown.residue(trace, a, trace.call(abs, [b], {}))
        if unsigned and trace.kind(b).type == U64:
            return Value(rest.ref, unsigned)
        return _python(trace, name, as_python_int(trace, trace.convert(rest, I64), 0, 2**63 - 1), b)
    if (halves := outgrown.halves(trace, a)) is None:
        return None
    whole = outgrown.true_span(trace, a)
    function = prelude.shifted_128 if name == "shift_right" else prelude.quotient_128
    ref = trace.call(function, [halves, b, whole.low < 0], {}).ref
    low, high = kinds.bounds_of(name, whole, outgrown.true_span(trace, b))
    if unsigned and high >= 2**63:
        return Value(ref, unsigned)
    return as_python_int(trace, ref, low, high)


def _beside_unsigned(trace: Trace, name: str, type: DeviceType, a: object, b: object) -> Value | None:
    """NumPy refuses a negative int beside an unsigned integer. A device cannot, so there the result is the signed one.

    It gives None if the int is not negative, or if the unsigned result is the right one.
    """
    loose, fixed = (a, b) if trace.kind(a).low < 0 else (b, a)
    if trace.is_natural(loose) or name == "bit_and" or name not in _RING | BITWISE | DIVISIONS:
        return None
    is_negative = trace.is_negative(loose)
    if type == U32:
        signed = _typed(trace, name, I64, a, b)
    elif name in DIVISIONS:
        signed = trace.call(prelude.negative_divmod, [a, b, fixed is b], {})[name == "floor_modulo"]
    elif trace.kind(fixed).is_long or name in BITWISE or (name != "multiply" and not isinstance(loose, Value)):
        return None
    else:
        signed = as_python_int(trace, _apply(trace, name, U64, a, b), -(2**63), 2**63 - 1)
    if is_negative and (type == U32 or name in DIVISIONS):
        return signed
    test = _apply(trace, "less", trace.kind(loose).type, loose, 0)
    if type == U64 and name not in DIVISIONS:  # above this, only the unsigned result can be right
        test = trace.builder.binary("logical_and", test, _apply(trace, "less", U64, fixed, 2**63))
    return mixed.select(trace, test, signed, _plain(trace, name, type, a, b), is_integer=True)


def _plain(trace: Trace, name: str, type: DeviceType, a: object, b: object) -> Value:
    result = _typed(trace, name, type, a, b)
    left, right = trace.kind(a), trace.kind(b)
    if (left.is_long or right.is_long) and type == U64:
        if all(isinstance(each, int) or own.is_python_int for each, own in ((a, left), (b, right))):
            low, high = kinds.bounds_of(name, left, right)
            if high >= 2**63:
                unsigned = [
                    own._replace(low=max(own.low, min(trace.span(each).low, 0)))
                    for each, own in ((a, left), (b, right))
                ]
                low, _ = kinds.bounds_of(name, *unsigned)
            return _long_result(trace, name, result.ref, low, high)
    return result


def _of_true_values(trace: Trace, name: str, a: Any, b: Any) -> Value | None:
    """An operation that looks at more than the low 64 bits. None if the operands' expansions cannot serve it."""
    if name in DIVISIONS or (name == "shift_right" and trace.kind(b).high >= 0):
        return _reduced(trace, name, a, b) if isinstance(a, Value) and a.expansion else None
    if name in COMPARISONS and (test := outgrown.compare(trace, name, a, b)):
        result = _within_64_bits(trace, name, outgrown.trusted(a), outgrown.trusted(b))
        result.ref = test
        return result
    if name in ("min", "max") and (test := outgrown.compare(trace, "less" if name == "min" else "greater", b, a)):
        a, b = outgrown.trusted(a), outgrown.trusted(b)
        kind = _within_64_bits(trace, name, a, b).kind
        chosen = trace.builder.select(test, trace.convert(b, kind.type), trace.convert(a, kind.type))
        return Value(chosen, kind._replace(is_masked=kind.type == U64 and not kind.is_long))
    return None


def _divided_by_power_of_two(trace: Trace, name: str, a: Any, b: Value, is_huge: int) -> Value:
    builder = trace.builder
    divisor = as_python_int(trace, builder.select(is_huge, trace.convert(1, I64), b.ref), 1, 2**63 - 1)
    result = _within_64_bits(trace, name, a, divisor)
    whole, is_negative = trace.convert(a, I64), _compare(trace, "less", a, 0).ref
    if_negative = builder.binary("add", whole, b.ref) if name == "floor_modulo" else trace.convert(-1, I64)
    huge = builder.select(is_negative, if_negative, whole if name == "floor_modulo" else trace.convert(0, I64))
    result.ref = builder.select(is_huge, builder.cast(result.kind.type.core, huge), result.ref)
    return result


def _beside_power_of_two(trace: Trace, name: str, a: Any, b: Any) -> Value | None:
    """A comparison, a clamp or a division whose result is known if the power has outgrown 64 bits. Else None."""
    large, other = (b, a) if name in DIVISIONS or outgrown.as_power_of_two(b) else (a, b)
    if (power := outgrown.as_power_of_two(large)) is None or getattr(other, "expansion", None):
        return None
    kind, is_plain = trace.kind(other), (power.sign, power.offset) == (1, 0)
    if kind.doubts or U64 in (kind.type, large.kind.type) or not (is_plain or kind.magnitude <= kinds.DATA_REACH):
        return None

    def is_huge() -> int:
        return _compare(trace, "greater_equal", power.count_of_bits, power.limit).ref

    if name in DIVISIONS:
        may_be_huge = name == "floor_modulo" and outgrown.is_exact(trace, a) and not trace.is_natural(a)
        is_served = is_plain and not (may_be_huge or trace.plan.trusts_strides)
        return _divided_by_power_of_two(trace, name, a, b, is_huge()) if is_served else None
    if name not in COMPARISONS and name != ("min" if power.sign > 0 else "max"):
        return None
    result = _within_64_bits(trace, name, outgrown.trusted(a), outgrown.trusted(b))
    if not trace.plan.settings.needs.is_as_released:
        known = ON_HOST[name](power.sign * (large is a), power.sign * (large is b)) if name in COMPARISONS else other
        result.ref = trace.builder.select(is_huge(), trace.convert(known, result.kind.type), result.ref)
    if name not in COMPARISONS and result.kind.is_python_int:
        result.kind = result.kind._replace(reach=kind.reach)
    return result


def binary(trace: Trace, name: str, a: object, b: object) -> Value:
    """`name` is any operator but `/`. A power has no fraction here."""
    if name in _BY_SIZE and (result := _beside_power_of_two(trace, name, a, b)):
        return result
    if not (outgrown.is_exact(trace, a) and outgrown.is_exact(trace, b)):
        is_doubtful = name in COMPARISONS and (outgrown.is_doubtful(a) or outgrown.is_doubtful(b))
        return (is_doubtful and _of_true_values(trace, name, a, b)) or _within_64_bits(trace, name, a, b)
    if (result := _of_true_values(trace, name, a, b)) is None:
        if name == "floor_modulo" and isinstance(b, int) and b > 0 and b.bit_count() == 1:
            a = outgrown.trusted(a)
        elif (name, b) in (("floor_divide", 2), ("shift_right", 1)):  # how a stride that was doubled comes back
            trace.observe(trace.kind(a))
        elif name in DIVISIONS or name == "shift_right":
            trace.need_true_value(trace.kind(a))
        is_modular = name in OVERFLOWING or name in BITWISE
        right = outgrown.trusted(b) if name in _RING or name in BITWISE else b
        result = _within_64_bits(trace, name, outgrown.trusted(a) if is_modular else a, right)
        if result.kind.type == U64 and not (result.kind.is_long or result.cases):
            result.kind = result.kind._replace(is_masked=True)
    if outgrown.is_exact(trace, result):
        outgrown.note_doubts(trace, result, name, a, b)
    if name in OVERFLOWING and not result.cases:
        outgrown.note_operation(trace, result, name, a, b)
    return result


def _within_64_bits(trace: Trace, name: str, a: object, b: object) -> Value:
    left, right = trace.kind(a), trace.kind(b)
    if name in COMPARISONS:
        return _compare(trace, name, a, b)
    if name in BITWISE and left.type == right.type == BOOL:
        result = Value(_apply(trace, name, BOOL, a, b), TRUTH)
        if name != "bit_xor":
            side = "if_true" if name == "bit_and" else "if_false"
            setattr(result, side, getattr(a, side, ()) + getattr(b, side, ()))
        return result
    is_shift = name.startswith("shift")
    if is_shift and right.high < 0:
        raise Refusal("a shift's count cannot be negative")
    may_wrap = name in BITWISE or name in _RING
    kind = kinds.promoted(left) if is_shift and not left.is_python else trace.common(a, b, may_wrap=may_wrap)
    if kind.is_python:
        return _python(trace, name, a, b)
    if kind.type.family == "uint" and min(left.low, right.low) < 0:
        if name in ("min", "max"):
            return _extreme_of_unsigned(trace, name, *((a, b) if right.low < 0 else (b, a)))
        if name in DIVISIONS and min(left.high, right.high) < 0:
            raise Refusal("a division cannot mix a uint64 and a negative int. Cast the uint64 with np.int64")
        if signed := _beside_unsigned(trace, name, kind.type, a, b):
            return signed
    return _plain(trace, name, kind.type, a, b)


def negate(trace: Trace, operand: object) -> Value:
    """`-` of an integer with a NumPy type."""
    kind = kinds.typed(kinds.promoted(trace.kind(operand)).type)
    form = linear.plus({}, form_of(operand), -1)
    is_exact = _stays_within(trace, form, kind)
    if not is_exact and kind.type.family == "int":
        if trace.plan.wraps:
            return _typed(trace, "subtract", kind.type, 0, operand)
        kind = kind._replace(may_overflow=True)
    ref = trace.builder.unary("negate", trace.convert(operand, kind.type, is_modular=True))
    return Value(ref, kind, form if is_exact else None)


def invert(trace: Trace, operand: object) -> Value:
    """`~` of an integer with a NumPy type. An unsigned one keeps its width."""
    given = trace.kind(operand)
    wide = kinds.promoted(given).type
    ref = trace.builder.unary("bit_not", trace.convert(operand, wide, is_modular=True))
    if narrow := given.narrow_unsigned:
        return Value(trace.builder.cast(narrow.core, ref), kinds.typed(narrow))
    return Value(ref, kinds.typed(wide)._replace(may_overflow=given.may_overflow))
