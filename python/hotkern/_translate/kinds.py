"""The typing rule: which type a number has on the device, and which two numbers have together."""

from __future__ import annotations

from typing import NamedTuple

from .device_type import DeviceType, device_type
from .errors import Refusal

BOOL, I32, U32, I64, U64, F32, F64, C64, C128 = map(device_type, ["?", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"])

#: No size or id exceeds this, unless the trace is one for 64-bit indices.
NARROW_LIMIT = 2**30


class Kind(NamedTuple):
    """A type, and what else is known of a value."""

    type: DeviceType
    is_python: bool = False  #: A Python int, float or complex, which yields to an operand that has a NumPy type
    low: int = 0  #: The bounds of an integer
    high: int = 0
    is_long: bool = False  #: A Python int that needs a uint64, and so must not wrap below zero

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
    return Kind((C128 if part == F64 else C64) if is_complex else part, not fixed)


def either(a: Kind, b: Kind, precision: DeviceType) -> Kind:
    """The kind of a variable that may hold a value of either kind."""
    if a.type == b.type and a.is_python == b.is_python:
        return a._replace(low=min(a.low, b.low), high=max(a.high, b.high), is_long=a.is_long and b.is_long)
    kind = common(a, b, precision)
    if kind.type != U64:
        return kind
    if min(a.low, b.low) < 0:
        raise Refusal(
            "no integer type holds both a uint64 and an int that may be negative. "
            "Cast one of them with np.int64 or np.uint64"
        )
    return LONG if all(each.is_python or each.is_long for each in (a, b)) else kind


def widened(before: Kind, now: Kind) -> Kind:
    """Bounds that grow in a loop go to the next of a few steps, so that they settle in a few passes."""
    if not (now.is_python and now.type in (I32, I64)):
        return now
    low, high = now.low, now.high
    if low < before.low:
        low = 0 if low >= 0 else -NARROW_LIMIT if low >= -NARROW_LIMIT else -(2**63)
    if high > before.high:
        steps = (NARROW_LIMIT, 2**31 - 1, 2**32 - 1) if before.high < NARROW_LIMIT else ()
        high = next((step for step in steps if high <= step), 2**63 - 1)
    return python_int(low, high)


def bounds_of(operator: str, a: Kind, b: Kind) -> tuple[int, int]:
    """Bounds of an operation's exact result."""
    largest = max(-a.low, a.high)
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
