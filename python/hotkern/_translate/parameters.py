"""What a kernel's parameters stand for: its arguments, with the types that annotations give them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._spread import Record, Slot
from . import arithmetic, kinds, linear, mathematics, memory, structs
from .device_type import device_type
from .errors import Refusal
from .objects import Instance
from .state import Origin, Trace
from .tensors import Tensor, items_of
from .values import HOST_NUMBERS, Array, Traced, Value, describe, form_of

_FAMILIES = ["bool", "int", "float", "complex"]
_TO_PYTHON: dict[type, Callable[..., Any]] = {
    bool: arithmetic.truth,
    int: mathematics.int_,
    float: mathematics.float_,
    complex: mathematics.complex_,
}


def argument(trace: Trace, ref: int, sign: int) -> Any:
    """`sign` is 1 for an integer that is not negative, -1 for one that is, and 0 if that may change."""
    builder = trace.builder
    if builder.is_array(ref):
        return memory.whole_array(trace, ref)
    if not builder.is_weak(ref):
        value = trace.value(ref)
        if structs.is_struct(value) and trace.plan.tracks_structs:
            return structs.own(trace, value.kind.type, ref)
    else:
        kind = kinds.typed(trace.type_of(ref))
        if not kind.is_integer:
            kind = trace.kind(1j if kind.type.family == "complex" else 1.0)._replace(is_rounded=True)
        elif kind.type not in (kinds.BOOL, kinds.U64):
            kind = kinds.python_int(kind.low, kind.high)._replace(reach=kinds.DATA_REACH if kind.is_unbounded else 0)
        value = Value(builder.cast(kind.type.core, ref), kind)
    if sign > 0:
        value.kind = value.kind._replace(is_natural=True)
    elif sign < 0:
        trace.facts += (linear.exceeds({}, form_of(value), 1),)
    return value


def filled(outline: Any, added: list[Any]) -> Any:
    """An argument with parts, from what is constant of it and the arguments that were added for the rest."""
    if isinstance(outline, Slot):
        return added[outline.position]
    if isinstance(outline, Record):
        parts = filled(outline.values, added)
        if isinstance(outline.cls, tuple):
            return Tensor(items_of(parts, outline.cls), is_value=True)
        return Instance(outline.cls, dict(zip(outline.names, parts, strict=True)), Origin(), is_whole=outline.is_whole)
    if not isinstance(outline, tuple):
        return outline
    items = [filled(item, added) for item in outline]
    return outline if all(map(operator.is_, items, outline)) else tuple.__new__(type(outline), items)


def _rank(family: str) -> int:
    return _FAMILIES.index(family.removeprefix("u"))


def _on_host(name: str, value: Any, annotation: type[Any]) -> Any:
    if issubclass(annotation, np.integer) and not np.iinfo(annotation).min <= value <= np.iinfo(annotation).max:
        raise Refusal(f"the parameter {name} is annotated as {annotation.__name__}, which cannot hold {value}")
    return annotation(value)


def annotated(trace: Trace, name: str, value: Any, annotation: type[Any]) -> Any:
    """The argument as the class of numbers that its parameter is annotated with."""
    type, is_numpy = device_type(annotation), issubclass(annotation, np.generic)
    problem = f"the parameter {name} is annotated as {annotation.__name__}, and is given"
    if isinstance(value, Array):
        if is_numpy and (found := memory.element_type(trace, value)) != type:
            raise Refusal(f"{problem} an array of {found}. Convert the array, or change the annotation")
        return value
    if isinstance(value, tuple):  # of `*arguments`
        return tuple(annotated(trace, name, item, annotation) for item in value) if value.__class__ is tuple else value
    if not isinstance(value, (Value, *HOST_NUMBERS)) or not trace.kind(value).is_number:
        return value
    given = trace.kind(value).type.family
    if _rank(given) > max(_rank(type.family), _rank("int")):
        raise Refusal(f"{problem} {describe(value)}. Convert the argument, or change the annotation")
    if not is_numpy and given == type.family != "int":
        return value  # a NumPy float is a float
    if not isinstance(value, Traced):
        return _on_host(name, value, annotation)
    if is_numpy:
        return arithmetic.cast(trace, type, value)
    return _TO_PYTHON[annotation](trace, value)
