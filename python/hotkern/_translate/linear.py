"""Linear forms over traced integers. With the conditions of the current path, they prove that an index is not negative.

This knowledge never changes a type. It only decides whether code for a negative index or an overflow is needed.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

_MAX_FACTS = 32  #: Only the latest are tried, so that a long unrolled loop is still translated in linear time


class Atom(NamedTuple):
    """An integer of which only the bounds are known. Equal keys stand for equal values."""

    key: Hashable
    low: int
    high: int


#: A sum of atoms, each with its coefficient. It is never changed once it is made.
Form = dict[Atom, int]
#: Forms that are known to be at least zero.
Facts = tuple[Form, ...]

_ONE = Atom("one", 1, 1)


def constant(number: int) -> Form:
    return {_ONE: number} if number else {}


def plus(a: Form, b: Form, factor: int = 1) -> Form:
    """`a + factor * b`."""
    sums = {**a, **{atom: a.get(atom, 0) + factor * coefficient for atom, coefficient in b.items()}}
    return {atom: coefficient for atom, coefficient in sums.items() if coefficient}


def exceeds(a: Form, b: Form, margin: int = 0) -> Form:
    """The fact `a >= b + margin`."""
    return plus(plus(a, b, -1), constant(margin), -1)


def lowest(form: Form) -> int:
    return sum(coefficient * (atom.low if coefficient > 0 else atom.high) for atom, coefficient in form.items())


def highest(form: Form) -> int:
    return sum(coefficient * (atom.high if coefficient > 0 else atom.low) for atom, coefficient in form.items())


def proves(facts: Facts, form: Form, steps: int = 2) -> bool:
    """Whether the form is at least zero. Each step takes away a multiple of a fact, which cancels one atom."""
    if lowest(form) >= 0:
        return True
    for fact in facts[-_MAX_FACTS:] if steps else ():
        shared = [atom for atom in fact if atom != _ONE and form.get(atom, 0) * fact[atom] > 0]
        if shared and proves(facts, plus(form, fact, -max(form[shared[0]] // fact[shared[0]], 1)), steps - 1):
            return True
    return False


def implied(comparison: str, a: Form, b: Form, facts: Facts) -> tuple[Facts, Facts]:
    """What is known if a comparison is true, and what is known if it is false."""
    if comparison in ("greater", "less_equal"):
        a, b = b, a
    if comparison in ("equal", "not_equal"):
        both_ways = exceeds(a, b), exceeds(b, a)
        strict = tuple(exceeds(way, {}, 1) for way in both_ways if proves(facts, way))
        return (both_ways, strict) if comparison == "equal" else (strict, both_ways)
    is_less, is_not_less = (exceeds(b, a, 1),), (exceeds(a, b),)
    return (is_less, is_not_less) if comparison in ("less", "greater") else (is_not_less, is_less)
