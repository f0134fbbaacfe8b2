"""Structs where paths meet. One of the work-item's own is copied, and an array's element is known by its indices."""

from __future__ import annotations

from typing import Any

from . import kinds
from .device_type import DeviceType
from .state import Trace
from .values import Address, Element, OwnStruct, Place, Value


def is_struct(value: object) -> bool:
    if isinstance(value, Value):
        return value.kind.type.family == "struct"
    return isinstance(value, Place) and not value.extents and value.type.family == "struct"


def own(trace: Trace, type: DeviceType, first_value: int) -> OwnStruct:
    trace.typed(type)
    return OwnStruct(trace.builder.variable(type.core, first_value), type)


def _index(trace: Trace, ref: int) -> Value:
    """An index is below 2**63, so a uint64 can count as an int64, which has a common type with any other."""
    type = trace.type_of(ref)
    return Value(ref, kinds.typed(kinds.I64 if type == kinds.U64 else type))


def element(trace: Trace, address: Address, indices: tuple[int, ...]) -> Place:
    builder = trace.builder
    ref = (
        builder.flat_element(address.array, indices[0]) if address.is_flat else builder.element(address.array, indices)
    )
    for field in address.fields:
        ref = builder.member(ref, field)
    type = trace.type_of(ref)
    if type.family != "struct":
        return Place(ref, type)
    return Element(ref, type, address, [_index(trace, index) for index in indices])


def can_join(trace: Trace, values: list[Any], first_inner_node: int) -> bool:
    """Whether `parts` of each struct fit the same variables, from which `joined` can make it again."""
    if all(isinstance(value, Element) for value in values):
        return len({value.address for value in values}) == 1 and values[0].address.array < first_inner_node
    return all(isinstance(value, (OwnStruct, Value)) for value in values) and len({*map(trace.kind, values)}) == 1


def parts(trace: Trace, value: Value | Place) -> list[Any]:
    return value.position if isinstance(value, Element) else [value]


def joined(trace: Trace, like: Value | Place, refs: list[int]) -> Place:
    if isinstance(like, Element):
        return element(trace, like.address, tuple(refs))
    return own(trace, trace.kind(like).type, refs[0])
