"""A value for each device."""

from __future__ import annotations

from typing import TypeVar

_Value = TypeVar("_Value", covariant=True)


class PerDevice(tuple[_Value, ...]):
    """A size or an argument for each device of a context, in the context's order: `hk.PerDevice([256, 64])`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"PerDevice({list(self)})"
