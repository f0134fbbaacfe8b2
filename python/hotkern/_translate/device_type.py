"""The library's types, with what the translator asks of them."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from .._core import Type
from .._types import dtype_of, type_of


class DeviceType:
    """Equal types are one object. Get it from `wrap` or `device_type`."""

    def __init__(self, core: Type) -> None:
        self.core = core
        self.size = core.size
        self.lanes = core.lanes
        scalar = core.scalar.rstrip("0123456789").replace("bfloat", "float")
        #: bool, int, uint, float, complex, vector or struct
        self.family: str = {"scalar": scalar, "structure": "struct"}.get(core.kind, core.kind)
        #: A struct's fields or a vector's lanes, each with its type and its shape
        self.fields = {name: (wrap(type), tuple(extents)) for name, type, _, extents in core.members}
        #: The position of a vector's lane, by each name that a dtype may give it
        self.lane_positions: dict[str, int] = {}
        if self.family == "vector":
            for position in range(self.lanes):
                for name in f"s{position}", *"xyzw"[position : position + 1]:
                    self.lane_positions[name], self.fields[name] = position, (self.lane, ())
        self.has_double: bool = core.scalar == "float64" or any(type.has_double for type, _ in self.fields.values())

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self.core)

    @property
    def lane(self) -> DeviceType:
        return wrap(Type.of(self.core.scalar))

    def __str__(self) -> str:
        return str(self.core) if self.family in ("vector", "struct") or self.dtype.names else self.dtype.name


wrap = functools.cache(DeviceType)


def device_type(dtype: Any) -> DeviceType:
    return wrap(type_of(dtype))
