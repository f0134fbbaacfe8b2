"""Functions that are loops, or are made of other functions. They are translated like the user's own helpers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._language import fma, mul_hi

_LARGEST = {"float16": 65504.0, "float32": 3.4028234663852886e38, "float64": 1.7976931348623157e308}


def sum_(items: Any, start: Any = 0) -> Any:
    total = start
    for item in items:
        total = total + item
    return total


def wide_sum(items: Any) -> Any:
    """NumPy sums integers in 64 bits."""
    total: Any = 0
    for item in items:
        if isinstance(item, np.unsignedinteger):
            total += np.uint64(item)
        else:
            total += np.int64(item) if isinstance(item, np.signedinteger) else item
    return total


def prod(items: Any, *, start: Any = 1) -> Any:
    product = start
    for item in items:
        product = product * item
    return product


def wide_product(items: Any) -> Any:
    """NumPy multiplies integers in 64 bits."""
    product: Any = 1
    for item in items:
        if isinstance(item, np.unsignedinteger):
            product *= np.uint64(item)
        else:
            product *= np.int64(item) if isinstance(item, np.signedinteger) else item
    return product


def mean(items: Any) -> Any:
    total = 0.0
    for item in items:
        total += item
    return total / len(items)


def _first_extreme(items: Any, is_least: bool) -> int:
    """As in NumPy, the first NaN beats every number."""
    best, found = items[0], 0
    for position, item in enumerate(items):
        if (item < best if is_least else item > best) or (item != item and best == best):
            best, found = item, position
    return found


def argmin(items: Any) -> int:
    return _first_extreme(items, True)


def argmax(items: Any) -> int:
    return _first_extreme(items, False)


def slice_end(bound: int, length: int) -> int:
    return max(int(bound) + length, 0) if bound < 0 else min(int(bound), length)


def fill(row: Any, value: Any) -> None:
    for position in range(len(row)):
        row[position] = value


def pick(selector: int, keys: Any, options: Any, use: Any) -> Any:
    """Uses the option whose key the selector has. The keys ascend."""
    if len(options) == 1:
        return use(options[0])
    half = len(options) // 2
    if selector < keys[half]:
        return pick(selector, keys[:half], options[:half], use)
    return pick(selector, keys[half:], options[half:], use)


def is_true(is_none: bool, value: Any) -> bool:
    return not is_none and bool(value)


def isqrt(number: int) -> int:
    """Newton's steps, down from a power of two that is at least the root."""
    n = np.uint64(number)
    root = np.uint64(1) << (n.bit_length() + 1) // 2 if n else n  # type: ignore[attr-defined]
    while root and n // root < root:
        root = (root + n // root) >> 1
    return int(np.uint32(root))


def any_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def extreme(pick: Any, items: Any) -> Any:
    best = items[0]
    for position in range(1, len(items)):
        best = pick(best, items[position])
    return best


def _better(best: Any, item: Any, key: Any, is_least: bool) -> Any:
    """Both results are pairs of a key and its item."""
    rank = item if key is None else key(item)
    return (rank, item) if best is None or (rank < best[0] if is_least else rank > best[0]) else best


def extreme_by(items: Any, key: Any, is_least: bool) -> Any:
    """`min` or `max` of any items, in a loop or unrolled."""
    best = None
    for item in items:
        best = _better(best, item, key, is_least)
    return best[1]  # type: ignore[index]


def ordered(a: Any, b: Any, key: Any, reverse: bool) -> tuple[Any, Any]:
    first, second = (a, b) if key is None else (key(a), key(b))
    return (b, a) if (first < second if reverse else second < first) else (a, b)


def contains(items: Any, wanted: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False


def in_range(number: int, first: int, end: int, step: int) -> bool:
    # Exact ints, since the difference of two with a NumPy type can wrap.
    value, start = int(np.int64(number)), int(np.int64(first))
    is_within = first <= number < end if step > 0 else end < number <= first
    return is_within and (step == 1 or (value - start) % step == 0)


def gcd(first: int, /, *others: int) -> int:
    a = abs(first)
    for other in others:
        b = abs(other)
        while b:
            a, b = b, a % b
    return a


def lcm(first: int, /, *others: int) -> int:
    a = abs(first)
    for b in others:
        a = a // gcd(a, b) * abs(b) if a else 0
    return a


def exact_lcm(first: int, /, *others: int) -> int:
    """Python's gives an int, where NumPy's wraps."""
    return lcm(int(first), *map(int, others))


def truncated_remainder(a: int, b: int) -> int:
    rest = a % b
    return rest - b if rest != 0 and (a < 0) != (b < 0) else rest


def nearest_multiple(number: int, step: int) -> int:
    """A tie goes to the even one."""
    count, rest = divmod(number, step)
    return (count + (2 * rest + (count & 1) > step)) * step


def _modular_sum(a: Any, b: Any, modulus: Any) -> Any:
    return a - (modulus - b) if a >= modulus - b else a + b


def _modular_product(a: Any, b: Any, modulus: Any) -> Any:
    if modulus <= 2**32:
        return a * b % modulus
    product = np.uint64(0)
    while b:
        if b & 1:
            product = _modular_sum(product, a, modulus)
        a, b = _modular_sum(a, a, modulus), b >> 1
    return product


def residue(number: int, size: int) -> Any:
    return np.uint64(number % size)


def _residue_of_sum(a: Any, b: Any, size: int) -> Any:
    return _modular_sum(a, b, np.uint64(size))


def _residue_of_difference(a: Any, b: Any, size: int) -> Any:
    return a - b if a >= b else a + (np.uint64(size) - b)


def _residue_of_product(a: Any, b: Any, size: int) -> Any:
    modulus = np.uint64(size)
    if size <= 2**32 or mul_hi(a, b) == 0:
        return a * b % modulus
    return _modular_product(a, b, modulus)


MODULAR = {"add": _residue_of_sum, "subtract": _residue_of_difference, "multiply": _residue_of_product}


def is_near_result(name: str, a: Any, b: Any, found: Any) -> Any:
    """Whether an operation on two ints gives about `found`. All three are given as floats."""
    if name in ("shift_left", "shift_right"):
        rough = a * np.exp2(min(b, 100) if name == "shift_left" else -b)
    elif name in ("add", "subtract"):
        rough = a + b if name == "add" else a - b
    elif name in ("min", "max"):
        rough = min(a, b) if name == "min" else max(a, b)
    else:
        rough = a * b if name == "multiply" else a**b if name == "power" else a / b
    return abs(rough - found) < 2.0**62


#: The high and the low uint64 of a 128-bit integer
Halves = tuple[Any, Any]


def _sum_128(a: Halves, b: Halves) -> Halves:
    low = a[1] + b[1]
    return a[0] + (b[0] + (low < a[1])), low


def _difference_128(a: Halves, b: Halves) -> Halves:
    return a[0] - (b[0] + (a[1] < b[1])), a[1] - b[1]


def _product_128(a: Halves, b: Halves) -> Halves:
    return mul_hi(a[1], b[1]) + a[0] * b[1] + a[1] * b[0], a[1] * b[1]


IN_128_BITS = {"add": _sum_128, "subtract": _difference_128, "multiply": _product_128}


def extended_128(low: Any, is_signed: bool) -> Halves:
    return np.uint64(np.int64(low) >> 63 if is_signed else 0), low


def power_of_two_128(count: int) -> Halves:
    return np.uint64(count >= 64) << max(count - 64, 0), np.uint64(count < 64) << min(count, 63)


def comparison_128(compare: Any, a: Halves, b: Halves, is_signed: bool) -> Any:
    bias = np.uint64(2**63 if is_signed else 0)
    return compare(a[1], b[1]) if a[0] == b[0] else compare(a[0] ^ bias, b[0] ^ bias)


def shifted_128(a: Halves, count: int, is_signed: bool) -> Any:
    """The low half of `a >> count`."""
    if count >= 64:
        return np.uint64((np.int64(a[0]) if is_signed else a[0]) >> max(count - 64, 0))
    return a[1] >> count | a[0] << max(64 - count, 0)


def quotient_128(a: Halves, divisor: int, is_signed: bool) -> Any:
    """The low half of `a // divisor`."""
    size, is_negative = np.uint64(abs(divisor)), is_signed and np.int64(a[0]) < 0
    high, low = _difference_128((np.uint64(0), np.uint64(0)), a) if is_negative else a
    if high == 0:
        low, rest = divmod(low, size)
    else:
        rest = high % size
        for _ in range(64):
            carry, rest, low = rest >> 63, rest << 1 | low >> 63, low << 1
            if carry or rest >= size:
                rest, low = rest - size, low | 1
    return ~low + (rest == 0) if is_negative != (divisor < 0) else low


def negative_divmod(a: Any, b: Any, is_divisor_unsigned: bool) -> tuple[Any, Any]:
    """`divmod` of a uint64 and a negative int, in either order."""
    size: Any = max(np.uint64(abs(b)), 1)
    quotient, rest = divmod(np.uint64(abs(a)), size)
    floored = -int(np.int64(quotient)) - (rest != 0)
    if is_divisor_unsigned:
        return floored, (np.uint64(b) - rest if rest else rest)
    return floored, (int(np.int64(rest)) + b if rest else 0)


def _rounding_error(number: int) -> float:
    """What `float(number)` lacks of the number."""
    return float(number >> 11) * 2048.0 - float(number) + (number & 2047)


def exact_quotient(a: int, b: int) -> float:
    """Python rounds the quotient of two ints once, whatever their sizes."""
    near = float(a) / float(b)
    if -(2**53) <= a <= 2**53 and -(2**53) <= b <= 2**53:
        return near
    rest: float = fma(-near, float(b), float(a)) + _rounding_error(a) - near * _rounding_error(b)
    return near + rest / float(b) if a else near


def exact_comparison(compare: Any, integer: int, real: float) -> Any:
    return compare(_rounding_error(integer), 0.0) if float(integer) == real else compare(float(integer), real)


def round_to_digits(x: float, digits: int) -> Any:
    """The scaled number is rounded too, so where it looks like a tie, its rounding error decides."""
    scale = 10.0 ** abs(digits)
    scaled = x * scale if digits > 0 else x / scale
    error = fma(x, scale, -scaled) if digits > 0 else fma(-scaled, scale, x)
    nearest = np.rint(scaled)
    if abs(scaled - nearest) == 0.5 and error != 0:
        nearest = scaled + math.copysign(0.5, error)
    if not abs(scaled) < 2.0**53:
        return x  # it has no digits there
    return math.copysign(nearest / scale if digits > 0 else nearest * scale, x)


def _modular_inverse(rest: Any, modulus: Any) -> Any:
    """Euclid's algorithm. The coefficients alternate in sign, so their sizes are enough."""
    divisor, size, next_size, is_positive = modulus, np.uint64(0), np.uint64(1), False
    while rest:
        size, next_size = next_size, size + divisor // rest * next_size
        divisor, rest, is_positive = rest, divisor % rest, not is_positive
    return size if is_positive else (modulus - size) % modulus


def modular_power(base: int, exponent: int, modulus: int) -> Any:
    """Modulo the size of `modulus`, as a uint64."""
    size, count = np.uint64(abs(int(modulus))), np.uint64(abs(int(exponent)))
    result, factor = np.uint64(1) % size, np.uint64(abs(int(base))) % size
    if base < 0:
        factor = (size - factor) % size
    if exponent < 0:
        factor = _modular_inverse(factor, size)
    while count:
        if count & 1:
            result = _modular_product(result, factor, size)
        factor, count = _modular_product(factor, factor, size), count >> 1
    return result


def sign(x: Any) -> Any:
    return 1 if x > 0 else -1 if x < 0 else x


def minimum(a: Any, b: Any) -> Any:
    return a if a < b or a != a else b


def maximum(a: Any, b: Any) -> Any:
    return a if a > b or a != a else b


def clip(x: Any, a_min: Any = None, a_max: Any = None) -> Any:
    raised = x if a_min is None else max(x, a_min)
    return raised if a_max is None else min(raised, a_max)


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    return if_true if condition else if_false


def logical_and(a: Any, b: Any) -> bool:
    return bool(a) & bool(b)


def logical_or(a: Any, b: Any) -> bool:
    return bool(a) | bool(b)


def logical_xor(a: Any, b: Any) -> bool:
    return bool(a) ^ bool(b)


def heaviside(x: Any, at_zero: Any) -> Any:
    return 1.0 if x > 0 else 0.0 if x < 0 else at_zero if x == 0 else x


def logaddexp(a: Any, b: Any) -> Any:
    # Equal infinities have no difference.
    return a + math.log(2) if a == b else max(a, b) + math.log1p(math.exp(-math.fabs(a - b)))


def modf(x: Any) -> tuple[Any, Any]:
    whole = np.trunc(x)
    return math.copysign(0.0 if math.isinf(x) else x - whole, x), whole


def dist(p: Any, q: Any) -> Any:
    return math.hypot(*[a - b for a, b in zip(tuple(p), tuple(q), strict=True)])


def _distance(a: Any, b: Any) -> Any:
    """Computed in floats, so that it does not wrap for unsigned integers."""
    return abs(1.0 * a - b)


def math_isclose(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> Any:
    distance = _distance(a, b)
    return a == b or (math.isfinite(distance) and distance <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def numpy_isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    is_near = _distance(a, b) <= atol + rtol * abs(b) and math.isfinite(abs(b))
    return a == b or is_near or (equal_nan and a != a and b != b)


def nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if isinstance(x, (int, np.integer)):
        return x
    assert x.dtype.name in _LARGEST, "nan_to_num takes a real number"
    largest = _LARGEST[x.dtype.name]
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return nan if x != x else high if x == math.inf else low if x == -math.inf else x
