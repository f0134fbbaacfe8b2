"""Variables on the device, and reading the names that they hold."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

from . import mixed
from .errors import Refusal
from .kinds import BOOL, Kind
from .state import Binding, Trace, Variable
from .values import Value, atom_for


class Conflict(NamedTuple):
    """Stands for values that no variable can hold. Only reading it is an error."""

    reason: str


def layout(held: Kind | Variable) -> object:
    """Equal for kinds that one variable can hold."""
    return held.type, tuple(case.type for case in held.cases)


def declare(trace: Trace, name: str, kind: Kind, first_value: object = None) -> Variable:
    types = [BOOL, *(case.type for case in kind.cases)] if kind.cases else [kind.type]
    firsts = [0] * len(types) if first_value is None else _nodes(trace, kind, first_value)
    refs = [trace.builder.variable(type.core, first) for type, first in zip(types, firsts, strict=True)]
    for ref in refs:
        trace.builder.name(ref, name.strip("<>"))
    return Variable(refs[0], kind.type, kind.cases, tuple(refs[1:]))


def _nodes(trace: Trace, held: Kind | Variable, value: object) -> list[int]:
    return mixed.parts(trace, value, held.cases) if held.cases else [trace.convert(value, held.type, is_modular=True)]


def store(trace: Trace, variable: Variable, value: object) -> None:
    for pair in zip((variable.ref, *variable.case_refs), _nodes(trace, variable, value), strict=True):
        trace.builder.assign(*pair)


def load(trace: Trace, variable: Variable, kind: Kind) -> Value:
    refs = [trace.builder.read(ref) for ref in (variable.ref, *variable.case_refs)]
    return mixed.from_parts(trace, refs, kind) if kind.cases else Value(refs[0], kind)


def held_in(variable: Variable, kind: Kind) -> Binding:
    """A binding to the value that the variable has now. Each read of it is known to give the same number."""
    return Binding(kind, variable, None if kind.cases else Value(0, kind, atom_for(object(), kind)))


def read(trace: Trace, binding: Binding) -> Any:
    if isinstance(binding.value, Conflict):
        raise Refusal(binding.value.reason)
    if not isinstance(binding.value, Kind):
        return binding.value
    assert binding.holder is not None
    value = load(trace, binding.holder, binding.value)
    if binding.known is None:
        return value
    same = copy.copy(binding.known)
    same.ref, same.form = value.ref, same.form if same.form is not None else atom_for(same.ref, same.kind)
    return same
