"""Values with parts, where paths meet. An outline takes each of them apart, and makes one again of the joined parts."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import kinds, memory, structs, tensors
from .device_type import DeviceType
from .dispatch import Choice
from .kinds import I32, Kind
from .objects import Cells, Instance, keep_in_memory
from .state import Origin, Trace
from .tensors import Tensor
from .values import Address, Array, Element, Maybe, Value, class_of, present, rebuilt
from .variables import Conflict

#: The part that a value lacks, such as the number of a None
MISSING = object()


class Meeting(NamedTuple):
    """What an outline knows of the join."""

    trace: Trace
    first_inner_node: int
    reads: bool = False  #: The parts are to be stored. Otherwise their block may have ended, and kinds stand for reads.

    def is_inner(self, value: Any) -> bool:
        return bool(value.ref >= self.first_inner_node)

    def content(self, cells: Cells, position: int) -> Any:
        return cells.load(self.trace, position) if self.reads else cells.example()


def is_sequence(value: object) -> bool:
    return isinstance(value, (tuple, list)) and not isinstance(value, (Kind, Conflict))


class Outline:
    def parts_of(self, meeting: Meeting, value: Any) -> list[Any] | None:
        """None if the value has another outline."""
        raise NotImplementedError

    def built(self, meeting: Meeting, parts: list[Any], values: list[Any]) -> Any:
        """One value of the joined parts, which stands for any of `values`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Items(Outline):
    """A tuple or a list. A list in memory that does not outlive its block is copied."""

    cls: Any
    count: int

    def parts_of(self, meeting: Meeting, value: Any) -> list[Any] | None:
        if isinstance(value, Cells) and self.cls is list and value.count == self.count and meeting.is_inner(value):
            return [meeting.content(value, position) for position in range(self.count)]
        return list(value) if type(value) is self.cls and len(value) == self.count else None

    def built(self, meeting: Meeting, parts: list[Any], values: list[Any]) -> Any:
        return meeting.trace.copy_of(values, rebuilt(self.cls, parts))


@dataclass(frozen=True)
class Elements(Outline):
    shape: tuple[int, ...]
    is_value: bool

    def parts_of(self, meeting: Meeting, value: Any) -> list[Any] | None:
        if type(value) in (int, float) and value == 0:  # how a sum starts
            return [value] * math.prod(self.shape)
        if isinstance(value, (Array, Choice)) and tensors.is_shaped(value):
            return self._of_row(meeting, value)
        if _tensor_shape(value) != self.shape or (_is_value(value) and not self.is_value):
            return None
        if not (meeting.reads or isinstance(value, Tensor) or tensors.is_small_array(value)):
            kind = value if isinstance(value, Kind) else meeting.trace.kind(value)
            return [kinds.typed(kind.type.lane)] * self.shape[0]
        return list(tensors.as_tensor(meeting.trace, value).items.flat)

    def _of_row(self, meeting: Meeting, row: Any) -> list[Any] | None:
        """A row that meets a vector is read."""
        one = row.first if isinstance(row, Choice) else row
        if one.field or one.is_flat or one.rank - len(one.indices) != len(self.shape):
            return None
        if not meeting.reads:
            return [kinds.typed(one.type)] * math.prod(self.shape)
        return list(tensors.broadcast(tensors.as_tensor(meeting.trace, row, self.shape), self.shape).flat)

    def built(self, meeting: Meeting, parts: list[Any], values: list[Any]) -> Any:
        sources: frozenset[Hashable] = frozenset([object()])
        for value in values:
            if isinstance(value, (Array, Choice)):
                sources |= {tensors.ROW}
            elif isinstance(value, Tensor) or tensors.is_small_array(value):
                sources |= tensors.as_tensor(meeting.trace, value).sources
        return Tensor(tensors.items_of(parts, self.shape), is_value=self.is_value, sources=sources)


def _tensor_shape(value: Any) -> tuple[int, ...] | None:
    if isinstance(value, Tensor) or tensors.is_small_array(value):
        return tuple(value.shape)
    kind = value.kind if isinstance(value, Value) else value
    return (kind.type.lanes,) if isinstance(kind, Kind) and kind.type.family == "vector" else None


def _is_value(value: Any) -> bool:
    return value.is_value if isinstance(value, Tensor) else type(value).__name__ != "ndarray"


@dataclass(frozen=True)
class Fields(Outline):
    cls: type
    names: tuple[str, ...]
    is_whole: bool

    def parts_of(self, meeting: Meeting, value: Any) -> list[Any] | None:
        if class_of(value) is not self.cls or _field_names(value) != set(self.names):
            return None
        if not isinstance(value, Instance):
            return [meeting.trace.host.attribute(value, name) for name in self.names]
        return [
            meeting.content(field, 0)
            if isinstance(field, Cells) and field.is_attribute and meeting.is_inner(field)
            else field
            for field in map(value.fields.get, self.names)
        ]

    def built(self, meeting: Meeting, parts: list[Any], values: list[Any]) -> Any:
        origin = Origin.of_copy([each.origin for each in values if isinstance(each, Instance)])
        return Instance(self.cls, dict(zip(self.names, parts, strict=True)), origin, is_whole=self.is_whole)


def _field_names(value: Any) -> set[str]:
    if isinstance(value, Instance):
        return set(value.fields)
    return {*(field.name for field in dataclasses.fields(value)), *getattr(value, "__dict__", ())}


@dataclass(frozen=True)
class Optional(Outline):
    """None on some paths."""

    def parts_of(self, meeting: Meeting, value: Any) -> list[Any] | None:
        if value is None:
            return [True, MISSING]
        return [value.is_none if isinstance(value, Maybe) else False, present(value)]

    def built(self, meeting: Meeting, parts: list[Any], values: list[Any]) -> Any:
        is_none, value = parts
        return Maybe(is_none, value) if isinstance(is_none, Value) else value


@dataclass(frozen=True)
class Arrays(Outline):
    """Arrays or rows that are used alike, or lists in memory: which one it is, and a row's indices."""

    type: DeviceType | None
    rank: int = 0
    index_count: int = 0
    field: str = ""
    is_flat: bool = False

    @staticmethod
    def of(trace: Trace, value: Any) -> Arrays | None:
        one = value.first if isinstance(value, Choice) else value
        if isinstance(one, Array):
            return Arrays(one.type, one.rank, len(one.indices), one.field, one.is_flat)
        return Arrays(None) if isinstance(one, Cells) and not one.is_attribute else None

    def parts_of(self, meeting: Meeting, value: Any) -> list[Any] | None:
        options = list(value.options.values()) if isinstance(value, Choice) else [value]
        if Arrays.of(meeting.trace, value) != self or any(map(meeting.is_inner, options)):
            return None
        number = options[0].number
        known = number if meeting.reads else Kind(I32, True, number, number, options=frozenset([number]))
        return [value.selector if isinstance(value, Choice) else known, *getattr(options[0], "position", ())]

    def built(self, meeting: Meeting, parts: list[Any], values: list[Any]) -> Any:
        selector, *indices = parts
        trace = meeting.trace
        options = {number: trace.arrays[number] for number in sorted(selector.kind.options) if number in trace.arrays}
        if self.type is not None:
            refs = tuple(trace.read(index).ref for index in indices)
            for number, array in options.items():
                options[number] = memory.view(trace, array, refs, self.field, is_flat=self.is_flat)
        return Choice(selector, options) if len(options) > 1 else options.popitem()[1]


@dataclass(frozen=True)
class Struct(Outline):
    """An array's element, which is known by its indices, or a struct of the work-item's own: see structs.py."""

    found_at: Address | DeviceType

    def parts_of(self, meeting: Meeting, value: Any) -> list[Any] | None:
        if not structs.is_struct(value) or not structs.can_join(meeting.trace, [value], meeting.first_inner_node):
            return None
        return structs.parts(meeting.trace, value) if self == _struct_outline(meeting.trace, value) else None

    def built(self, meeting: Meeting, parts: list[Any], values: list[Any]) -> Any:
        return structs.joined(meeting.trace, self.found_at, [part.ref for part in parts])


def _struct_outline(trace: Trace, value: Any) -> Struct:
    return Struct(value.address if isinstance(value, Element) else trace.kind(value).type)


def outline_of(meeting: Meeting, value: Any) -> Outline | None:
    """The outline that the value has by itself."""
    if value is None or isinstance(value, Maybe):
        return Optional()
    if is_sequence(value):
        return Items(type(value), len(value))
    if isinstance(value, Tensor) or tensors.is_small_array(value):
        return Elements(tuple(value.shape), _is_value(value))
    if isinstance(value, Instance) or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
        return Fields(class_of(value), tuple(sorted(_field_names(value))), getattr(value, "is_whole", True))
    if isinstance(value, Cells) and meeting.is_inner(value):
        return Items(list, value.count)
    if structs.is_struct(value):
        return _struct_outline(meeting.trace, value)
    return Arrays.of(meeting.trace, value)


def columns(meeting: Meeting, outline: Outline, values: list[Any]) -> list[list[Any]] | None:
    """For each part, what the values have there. None unless all have this outline."""
    rows = [outline.parts_of(meeting, value) for value in values]
    if any(row is None for row in rows):
        return None
    return [[part for part in column if part is not MISSING] for column in zip(*rows, strict=True)]


def common(meeting: Meeting, values: list[Any]) -> Outline | None:
    """The outline that all the values have."""
    found = [outline for value in values if (outline := outline_of(meeting, value))]
    found += [Elements(each.shape, True) for each in found if isinstance(each, Elements)]
    if Optional() in found:
        return None if all(value is None for value in values) else Optional()
    if Arrays(None) in found:  # a list in memory can be chosen only among others
        origins = [meeting.trace.origins.get(id(value), Origin()) for value in values]
        if keys := frozenset().union(*(origin.keys for origin in origins)) - meeting.trace.plan.changed:
            keep_in_memory(meeting.trace, keys, "this list")
    return next((outline for outline in dict.fromkeys(found) if columns(meeting, outline, values) is not None), None)
