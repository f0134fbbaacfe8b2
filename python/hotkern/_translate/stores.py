"""Writing to memory, and making structs and vectors from their parts."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from . import arithmetic, memory, series, structs
from .device_type import DeviceType
from .errors import Refusal
from .state import Trace
from .values import Composite, OwnStruct, Place, Target, Value, class_of, is_operand


def composed(trace: Trace, type: DeviceType, parts: list[Any]) -> int:
    """A struct from its fields, or a vector from its lanes."""
    layout = list(type.fields.values()) if type.family == "struct" else [(type.lane, ())] * type.lanes
    if len(parts) != len(layout):
        raise Refusal(f"{type} is made of {len(layout)} parts, not of {len(parts)}")

    def flattened(part: Any, type: DeviceType, extents: tuple[int, ...]) -> list[int]:
        if not extents:
            return [_stored(trace, type, part)]
        items = [part] * extents[0] if is_operand(part) else series.unrolled(trace, part)
        if len(items) != extents[0]:
            raise Refusal(f"this field has {extents[0]} elements, and is given {len(items)}")
        return [ref for each in items for ref in flattened(each, type, extents[1:])]

    return trace.builder.compose(
        type.core, [ref for part, field in zip(parts, layout, strict=False) for ref in flattened(part, *field)]
    )


def _stored(trace: Trace, type: DeviceType, value: object) -> int:
    if type.family == "struct" and dataclasses.is_dataclass(class_of(value)):
        return composed(trace, type, [memory.attribute(trace, value, name) for name in type.fields])
    if isinstance(value, (tuple, list, Composite, np.ndarray)) and type.family in ("struct", "vector"):
        return composed(trace, type, series.unrolled(trace, value))
    return arithmetic.for_store(trace, type, value)


def store(trace: Trace, place: Place | Target, value: object) -> None:
    if isinstance(place, Target):
        place.set(value)
        return
    trace.builder.assign(place.ref, _stored(trace, place.type, value))
    # The device's compiler may forward the value to a later load, with all that it assumed of it.
    if isinstance(value, Value) and value.kind.may_overflow:
        trace.overflowed.add(place.root)
    if isinstance(place.root, OwnStruct):
        structs.update_copies(trace, place.root)
