"""The typing rule: which type a number has on the device, and which two numbers have together."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from .device_type import DeviceType, device_type
from .errors import Refusal

BOOL, I32, U32, I64, U64, F32, F64, C64, C128 = map(device_type, ["?", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"])

#: No size or id exceeds this, unless the trace is one for 64-bit indices.
NARROW_LIMIT = 2**30
#: A float32 and a float64 hold every integer up to these.
SINGLE_LIMIT, DOUBLE_LIMIT = 2**24, 2**53
#: The reach of a counter, and of other ints whose bounds have 64 bits only because nothing is known of them
COUNTER_REACH = 2**31
#: The reach of 64-bit data. A small number can be added to it, but not its like.
DATA_REACH = 2**62
#: The doubt of a variable that a loop doubles
DOUBLED = "doubled"


class Kind(NamedTuple):
    """A type, and what else is known of a value."""

    type: DeviceType
    is_python: bool = False  #: A Python int, float or complex, which yields to an operand that has a NumPy type
    low: int = 0  #: The bounds of an integer
    high: int = 0
    is_long: bool = False  #: A Python int that needs a uint64, and so must not wrap below zero
    is_masked: bool = False  #: A Python int that a mask or another number from 2**63 up has made a uint64
    is_natural: bool = False  #: It is proved not to be negative. The bounds, which decide types, may not show that.
    may_overflow: bool = False  #: It comes from signed arithmetic whose overflow C leaves undefined
    is_rounded: bool = False  #: A Python float that a float32 may not hold exactly
    widened_from: DeviceType | None = None  #: The uint8 or uint16 that it would be in NumPy, which `~` needs
    cases: tuple[Kind, ...] = ()  #: The special and the usual kind of a mixed value: see mixed.py
    reach: int = 0  #: The magnitude that a Python int with wide bounds is likely to get to: see outgrown.py
    doubts: frozenset[Hashable] = frozenset()  #: The operations that may have cut a Python int to 64 bits
    options: frozenset[int] = frozenset()  #: The values of an int that tells which array a name stands for

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    @property
    def is_unbounded(self) -> bool:
        return self.magnitude >= DATA_REACH // 2 and self.low != self.high and self.type != U64

    @property
    def likely_magnitude(self) -> int:
        return self.reach or (COUNTER_REACH if self.is_unbounded else self.magnitude)

    @property
    def is_python_int(self) -> bool:
        return self.is_long or (self.is_python and self.is_integer)

    @property
    def is_python_float(self) -> bool:
        return self.is_python and self.type.family == "float"

    @property
    def is_double(self) -> bool:
        return self.is_python_float or self.type == F64

    @property
    def fits_single(self) -> bool:
        return self.magnitude <= SINGLE_LIMIT if self.is_integer else not self.is_rounded

    @property
    def narrow_unsigned(self) -> DeviceType | None:
        return self.type if self.type.family == "uint" and self.type.size < 4 else self.widened_from

    @property
    def is_integer(self) -> bool:
        return self.type.family in ("bool", "int", "uint")

    @property
    def is_number(self) -> bool:
        return self.type.family not in ("vector", "struct")

    def fits(self, type: DeviceType) -> bool:
        whole = typed(type)
        return whole.low <= self.low and self.high <= whole.high

    def __str__(self) -> str:
        if self.is_long or (self.is_python and self.type != BOOL):
            return "int" if self.is_integer else self.type.family
        return str(self.type)


def typed(type: DeviceType) -> Kind:
    count = 1 << 8 * type.size
    if type.family == "int":
        return Kind(type, False, -count // 2, count // 2 - 1)
    if type.family == "uint":
        return Kind(type, False, 0, count - 1)
    return Kind(type, True, 0, 1) if type == BOOL else Kind(type)


#: The result of `int(u)` for a uint64.
LONG = typed(U64)._replace(is_long=True)


def python_int(low: int, high: int) -> Kind:
    """A Python int within these bounds. It has 32 bits if they fit, and else 64."""
    low, high = (min(max(bound, -(2**63)), 2**63 - 1) for bound in (low, high))
    return Kind(I32 if low >= -(2**31) and high < 2**31 else I64, True, low, high)


def part_type(type: DeviceType) -> DeviceType:
    """What a floating-point or complex number's parts are computed in."""
    return F64 if type in (F64, C128) else F32


def promoted(kind: Kind) -> Kind:
    if kind.is_python:
        return python_int(kind.low, kind.high) if kind.type == BOOL else kind
    return kind._replace(type=I32 if kind.is_integer else F32) if kind.is_number and kind.type.size < 4 else kind


def _common_integer(a: Kind, b: Kind, may_wrap: bool) -> Kind:
    if a.is_python and b.is_python:
        return python_int(min(a.low, b.low), max(a.high, b.high))
    if a.is_python or b.is_python:
        loose, fixed = (a, b) if a.is_python else (b, a)
        takes_type = loose.fits(fixed.type) or fixed.type == U64 or (may_wrap and loose.type == I32 and loose.high > 0)
        return typed(fixed.type if takes_type else I64)
    for type in (a.type, b.type) if a.type.size >= b.type.size else (b.type, a.type):
        if a.fits(type) and b.fits(type):
            return typed(type)
    if U64 in (a.type, b.type):
        raise Refusal(f"no integer type holds both {a} and {b}. Cast one of them")
    return typed(I64)


def common(a: Kind, b: Kind, precision: DeviceType, *, may_wrap: bool = False) -> Kind:
    """The kind in which an operation on both is computed. `precision` is that of Python's floats in this kernel."""
    if not (a.is_number and b.is_number):
        other, whole = (a, b) if a.is_number else (b, a)
        if other.type != whole.type and not (other.is_number and whole.type.family == "vector"):
            raise Refusal(f"{a} and {b} have no common type")
        return whole
    a, b = promoted(a), promoted(b)
    if a.is_integer and b.is_integer:
        return _common_integer(a, b, may_wrap)
    fixed = [part_type(kind.type) for kind in (a, b) if not kind.is_integer and not kind.is_python]
    part = precision if not fixed else F64 if F64 in fixed else F32
    is_complex = "complex" in (a.type.family, b.type.family)
    is_rounded = not fixed and not (a.fits_single and b.fits_single)
    return Kind((C128 if part == F64 else C64) if is_complex else part, not fixed, is_rounded=is_rounded)


def narrow_result(operands: Sequence[Kind], low: int, high: int) -> DeviceType | None:
    """The uint8 or uint16 that NumPy would give a result within these bounds, if it would give one."""
    fixed = [kind.narrow_unsigned for kind in operands if not kind.is_python]
    known = [type for type in fixed if type]
    if not known or len(known) != len(fixed):
        return None
    widest = max(known, key=lambda type: type.size)
    return widest if low >= 0 and high <= typed(widest).high else None


def _holding_both(a: Kind, b: Kind, precision: DeviceType) -> Kind:
    is_masked = (a.is_masked or b.is_masked) and all(each.is_masked or each.is_python_int for each in (a, b))
    if a.type == b.type and a.is_python == b.is_python:
        low, high = min(a.low, b.low), max(a.high, b.high)
        kind = Kind(a.type, a.is_python, low, high, a.is_long and b.is_long, is_rounded=a.is_rounded or b.is_rounded)
        return kind._replace(is_masked=is_masked, options=a.options | b.options)
    kind = common(a, b, precision)
    if kind.type != U64:
        return kind
    if any(each.low < 0 and not each.is_natural for each in (a, b)):
        raise Refusal(
            "no integer type holds both a uint64 and an int that may be negative. "
            "Cast one of them with np.int64 or np.uint64"
        )
    return LONG if all(each.is_python or each.is_long for each in (a, b)) else kind._replace(is_masked=is_masked)


def _either_plain(a: Kind, b: Kind, precision: DeviceType) -> Kind:
    kind = _holding_both(a, b, precision)
    if not kind.is_integer:
        return kind
    is_natural = all(each.low >= 0 or each.is_natural for each in (a, b))
    highest = max((typed(each.widened_from) if each.widened_from else each).high for each in (a, b))
    if kind.is_masked or (kind.is_python_int and (kind.is_unbounded or kind.is_long)):
        kind = kind._replace(reach=max(a.likely_magnitude, b.likely_magnitude), doubts=a.doubts | b.doubts)
    return kind._replace(
        is_natural=is_natural,
        may_overflow=a.may_overflow or b.may_overflow,
        widened_from=narrow_result((a, b), 0, highest) if is_natural and kind.type == I32 else None,
    )


def is_usual(kind: Kind, usual: Kind, special: Kind) -> bool:
    """Whether a value of this kind belongs to the usual case of a mixed value."""
    if not special.is_integer:
        return kind.is_integer
    return kind.type == usual.type or (kind.is_python and kind.fits(usual.type))


def of_cases(special: Kind, usual: Kind, *, is_integer: bool) -> Kind:
    """The kind of a mixed value. With `is_integer`, one that may be a float still counts as an integer."""
    if special.is_integer:
        whole = usual if usual.type == U64 else typed(I64)
    else:
        whole = usual if is_integer else special._replace(is_rounded=special.is_rounded or not usual.fits_single)
    return whole._replace(cases=(special, usual))


def mixed(a: Kind, b: Kind, precision: DeviceType, *, is_integer: bool) -> Kind:
    """The kind that keeps integers apart from doubles, or else unsigned integers apart from signed ones."""

    def holding(group: list[Kind]) -> Kind:
        return functools.reduce(lambda x, y: _either_plain(x, y, precision), group)

    plain = [case for kind in (a, b) for case in kind.cases or [kind]]
    floats = [kind for kind in plain if not kind.is_integer]
    if floats and not all(kind.is_double for kind in floats):
        return holding([*floats, *plain])
    unsigned = typed(U64 if any(kind.type == U64 for kind in plain) else U32)
    usual = [kind for kind in plain if is_usual(kind, unsigned, floats[0] if floats else unsigned)]
    special = floats or [kind for kind in plain if kind not in usual]
    if not (special and usual and (floats or any(kind.type == unsigned.type for kind in usual))):
        return holding(plain)
    return of_cases(holding(special), holding(usual), is_integer=is_integer)


def either(a: Kind, b: Kind, precision: DeviceType) -> Kind:
    """The kind of a variable that may hold a value of either kind."""
    whole, other = (a, b) if a.is_integer else (b, a)
    if a.cases or b.cases or (whole.magnitude > DOUBLE_LIMIT and other.is_double):
        return mixed(a, b, precision, is_integer=a.is_integer and b.is_integer)
    return _either_plain(a, b, precision)


def _with_settled_reach(before: Kind, now: Kind) -> Kind:
    """Guesses from one round's growth how far a variable gets: a sum takes a million steps, a product has no end."""
    start, step = before.likely_magnitude, now.likely_magnitude - before.likely_magnitude
    if not before.is_unbounded:
        return now._replace(reach=max(now.likely_magnitude, COUNTER_REACH * (1 if step <= 2**10 else 4)))
    if step <= start >> 20 or start >= 2**63:
        return now._replace(reach=start)
    if abs(step - start) <= start >> 20 and start < DATA_REACH:
        return now._replace(reach=start, doubts=now.doubts | {DOUBLED})
    return now._replace(reach=min(max(now.likely_magnitude, step << 20), 2**63))


def widened(before: Kind, now: Kind) -> Kind:
    """Bounds that grow in a loop go to the next of a few steps, so that they settle in a few passes."""
    if now.cases:
        special, usual = map(widened, before.cases or (before, before), now.cases)
        return of_cases(special, usual, is_integer=now.is_integer)
    if now.options or not (now.is_python and now.type in (I32, I64)):
        return now._replace(reach=0)
    low, high = now.low, now.high
    if low < before.low:
        low = 0 if low >= 0 else -NARROW_LIMIT if low >= -NARROW_LIMIT else -(2**63)
    if high > before.high:
        steps = (NARROW_LIMIT, 2**31 - 1, 2**32 - 1) if before.high < NARROW_LIMIT else ()
        high = next((step for step in steps if high <= step), 2**63 - 1)
    wide = python_int(low, high)._replace(is_natural=now.is_natural)
    if not wide.is_unbounded:
        return wide
    return _with_settled_reach(before, wide._replace(reach=now.likely_magnitude, doubts=now.doubts))


def bounds_of(operator: str, a: Kind, b: Kind) -> tuple[int, int]:
    """Bounds of an operation's exact result."""
    largest = a.magnitude
    if operator in ("add", "subtract"):
        return (a.low + b.low, a.high + b.high) if operator == "add" else (a.low - b.high, a.high - b.low)
    if operator in ("min", "max"):
        pick = min if operator == "min" else max
        return pick(a.low, b.low), pick(a.high, b.high)
    if operator == "floor_divide":
        if b.low < 0:
            return -largest, largest
        return min(a.low, 0) // max(b.low, 1), max(a.high, 0) // max(b.low, 1)
    if operator == "floor_modulo":
        return min(b.low + 1, 0), max(b.high - 1, 0)
    if operator == "power":
        most = max(largest, 1) ** min(max(b.high, 0), 64)
        return -most if a.low < 0 else 0, most
    if operator.startswith("bit_"):
        if operator == "bit_and" and max(a.low, b.low) >= 0:
            return 0, min(kind.high for kind in (a, b) if kind.low >= 0)
        span = 1 << max(a.high, b.high, ~a.low, ~b.low).bit_length()
        return -span if min(a.low, b.low) < 0 else 0, span - 1
    if operator == "multiply":
        corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    else:
        counts = [min(max(count, 0), 64) for count in (b.low, b.high)]
        corners = [x << y if operator == "shift_left" else x >> y for x in (a.low, a.high) for y in counts]
    return min(corners), max(corners)
