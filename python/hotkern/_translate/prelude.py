"""Functions that are loops, or are made of other functions. They are translated like the user's own helpers."""

from __future__ import annotations

from typing import Any

import numpy as np


def sum_(items: Any, start: Any = 0) -> Any:
    total = start
    for item in items:
        total += item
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
        product *= item
    return product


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


def gcd(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return abs(a)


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


def clip(x: Any, low: Any, high: Any) -> Any:
    return min(max(x, low), high)


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    return if_true if condition else if_false
