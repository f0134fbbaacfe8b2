"""Builtins that are loops. They are translated like the user's own helpers."""

from __future__ import annotations

from typing import Any


def sum_(items: Any, start: Any = 0) -> Any:
    total = start
    for item in items:
        total += item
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


def modular_power(base: int, exponent: int, modulus: int) -> int:
    result, base = 1 % modulus, int(base) % modulus
    while exponent > 0:
        if exponent & 1:
            result = result * base % modulus
        base, exponent = base * base % modulus, exponent >> 1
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
