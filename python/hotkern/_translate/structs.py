"""Structs where paths meet. An array's element is known by its indices, and one of the work-item's own is copied.

In Python that copy would be the same object. So if a kernel writes a struct that may have a copy, each struct gets an
identity on the device, and a write goes to all structs that share it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from . import kinds
from .device_type import DeviceType
from .state import Closure, Frame, Trace
from .values import Address, Composite, Element, Maybe, OwnStruct, Place, Value, present


def is_struct(value: object) -> bool:
    if isinstance(value, Value):
        return value.kind.type.family == "struct"
    return isinstance(value, Place) and not value.extents and value.type.family == "struct"


def _new_identity(trace: Trace) -> Value:
    builder = trace.builder
    if not trace.struct_counter:
        trace.struct_counter = builder.function_variable(kinds.U32.core)
        builder.name(trace.struct_counter, "structs")
    builder.assign(trace.struct_counter, builder.binary("add", trace.struct_counter, trace.convert(1, kinds.U32)))
    return trace.value(builder.read(trace.struct_counter))


def own(trace: Trace, type: DeviceType, first_value: int) -> OwnStruct:
    trace.typed(type)
    identity = _new_identity(trace) if trace.plan.tracks_structs else None
    return OwnStruct(trace.builder.variable(type.core, first_value), type, identity, is_joined=False)


def _reachable(values: Iterable[Any], seen: dict[int, Any]) -> Iterator[OwnStruct | Value]:
    """The structs that these frames and values refer to, each once."""
    for value in values:
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, Frame):
            yield from _reachable([*(binding.value for binding in value.names.values()), value.parent], seen)
        elif isinstance(value, Closure):
            yield from _reachable([value.parent, value.defaults], seen)
        elif isinstance(value, (tuple, list, dict)):
            yield from _reachable(value.values() if isinstance(value, dict) else value, seen)
        elif isinstance(value, OwnStruct) or (isinstance(value, Value) and is_struct(value)):
            yield value
        elif isinstance(value, Maybe) or hasattr(value, "fields") and isinstance(value, Composite):
            yield from _reachable([getattr(value, "fields", None) or present(value)], seen)
        elif isinstance(value, Place):
            yield from _reachable([value.root], seen)


def update_copies(trace: Trace, written: OwnStruct) -> None:
    """Called after a write to a struct."""
    for other in list(_reachable(trace.frames, {id(written): written})):
        if trace.kind(other).type != written.type or not (written.is_joined or getattr(other, "is_joined", False)):
            continue
        if not trace.plan.tracks_structs:
            trace.plan.tracks_structs = True
            trace.restart()
        if isinstance(other, OwnStruct) and other.identity and written.identity:
            trace.builder.begin_if(trace.builder.binary("equal", other.identity.ref, written.identity.ref))
            trace.builder.assign(other.ref, written.ref)
            trace.builder.end()


def index_value(trace: Trace, ref: int) -> Value:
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
        return Place(ref, type, address.array)
    return Element(ref, type, address, [index_value(trace, index) for index in indices])


def can_join(trace: Trace, values: list[Any], first_inner_node: int) -> bool:
    """Whether `parts` of each struct fit the same variables, from which `joined` can make it again."""
    if all(isinstance(value, Element) for value in values):
        return len({value.address for value in values}) == 1 and values[0].address.array < first_inner_node
    return all(isinstance(value, (OwnStruct, Value)) for value in values) and len({*map(trace.kind, values)}) == 1


def parts(trace: Trace, value: Value | Place) -> list[Any]:
    if isinstance(value, Element):
        return value.position
    if not trace.plan.tracks_structs:
        return [value]
    return [value, value.identity if isinstance(value, OwnStruct) else _new_identity(trace)]


def joined(trace: Trace, found_at: Address | DeviceType, refs: list[int]) -> Place:
    if isinstance(found_at, Address):
        return element(trace, found_at, tuple(refs))
    identity = trace.value(refs[1]) if len(refs) > 1 else None
    return OwnStruct(trace.builder.variable(found_at.core, refs[0]), found_at, identity, is_joined=True)
