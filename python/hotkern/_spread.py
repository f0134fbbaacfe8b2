"""Arguments with parts: tuples, dataclasses, small vectors and a method's `self`.

Their numbers and arrays become arguments of their own, after all others. What is left is a constant with a Slot for
each, so that no new number makes the kernel compile again.
"""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Hashable, Sequence
from types import MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ._borrow import is_device_array
from ._core import Argument, Array, Buffer, MultiArray
from ._language import constant
from ._per_device import PerDevice
from ._vectors import Vector

#: Beyond these, numbers stay constants: a long tuple is a table, and a kernel has at most 128 arguments.
_MAX_ITEMS, _MAX_SLOTS = 32, 96
_MAX_DEPTH = 6
_NUMBERS = (bool, float, complex)
_ARRAYS = (Array, Buffer, MultiArray, Argument, PerDevice)

#: An argument's position, and then the indices and names that lead to one of its parts
Path = tuple[Hashable, ...]


class Slot(NamedTuple):
    """Stands for the argument at this position among those that were added."""

    position: int


class Record(NamedTuple):
    """Stands for an object, or with a `shape` as its class, for a vector's elements."""

    cls: Any
    names: tuple[str, ...]
    values: tuple[Any, ...]
    is_whole: bool = True  #: Otherwise it has only the attributes that Needs lists


class Unbound(enum.Enum):
    """In place of an attribute's value."""

    OF_CLASS = enum.auto()  #: A method, or a property that works only in a kernel
    ABSENT = enum.auto()


class Owner:
    """The object whose method the kernel is, as an argument."""

    def __init__(self, value: object) -> None:
        self.value = value


class Needs:
    """What the translations of one kernel have asked to know of its arguments. Each call supplies it."""

    def __init__(self) -> None:
        self.attributes: dict[type, tuple[str, ...]] = {}
        self.extents: tuple[tuple[int, int], ...] = ()  #: The position and axis of arrays that are taken as vectors
        self.constants: frozenset[Path] = frozenset()  #: The numbers and objects that the host must know
        #: It is translated as the first release did, whose bundles have a program for each tuple of numbers
        self.is_as_released = False
        self._unserved: set[tuple[Hashable, bool]] = set()  #: Calls, and for which of the two texts no bundle served

    def add_attributes(self, cls: type, *names: str) -> None:
        self.attributes[cls] = tuple(sorted({*self.attributes.get(cls, ()), *names}))

    def switch_text(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> bool:
        """For a call whose text could not be compiled. Returns whether the other text is yet to be tried."""
        from ._translate import fingerprint

        call, failed = fingerprint((tuple(arguments), keywords)), self.is_as_released
        self.is_as_released = not failed
        if (call, not failed) in self._unserved:
            self._unserved.discard((call, not failed))
            return False
        self._unserved.add((call, failed))
        return True


def has_parts(value: object) -> bool:
    """Whether a call's argument is to be spread."""
    if isinstance(value, (tuple, Owner)):
        return not isinstance(value, PerDevice)
    if callable(value) or hasattr(type(value), "__hotkern_argument__"):
        return False
    return isinstance(value, (Vector, SimpleNamespace)) or dataclasses.is_dataclass(value)


def slots_in(outline: object) -> list[int]:
    if isinstance(outline, Slot):
        return [outline.position]
    return [slot for part in outline for slot in slots_in(part)] if isinstance(outline, tuple) else []


def _is_plain_object(value: object) -> bool:
    bases = type(value).__mro__[:-1]
    is_standard = any(base.__module__.partition(".")[0] in ("builtins", "numpy", "enum", "numbers") for base in bases)
    has_attributes = hasattr(value, "__dict__") or hasattr(value, "__slots__")
    return has_attributes and not (is_standard or callable(value) or isinstance(value, ModuleType))


def _attribute_of(owner: object, name: str) -> object:
    try:
        value = getattr(owner, name)
    except AttributeError:
        return Unbound.ABSENT
    except Exception:  # if a kernel uses the property, its translation tells the line
        return Unbound.OF_CLASS
    if not callable(value):
        return value
    is_method = (isinstance(value, MethodType) or hasattr(type(value), "is_kernel_method")) and value.__self__ is owner
    return Unbound.OF_CLASS if is_method and hasattr(type(owner), name) else value


class Spread:
    """The parts of one call's arguments."""

    def __init__(self, needs: Needs, first_slot: int = 0) -> None:
        self._needs, self._first_slot = needs, first_slot
        self.values: list[Any] = []
        self.paths: list[Path] = []
        self.numbers: list[Path] = []
        self.objects: list[Path] = []

    def _slot(self, value: object, path: Path) -> Slot:
        self.values.append(value)
        self.paths.append(path)
        return Slot(self._first_slot + len(self.values) - 1)

    def _record(self, value: object, path: Path, *, is_whole: bool) -> Record:
        if not is_whole:
            names = self._needs.attributes.get(type(value), ())
        else:
            fields = getattr(value, "__dataclass_fields__", ())
            names = tuple({**dict.fromkeys(fields), **getattr(value, "__dict__", {})})
        parts = [self.outline(_attribute_of(value, name), (*path, name)) for name in names]
        return Record(type(value), names, tuple(parts), is_whole)

    def outline(self, value: Any, path: Path) -> Any:
        """The value with a Slot for each of its numbers and arrays."""
        cls = type(value)
        if cls in _NUMBERS or (cls is int and -(2**63) <= value < 2**63) or isinstance(value, (np.number, np.bool_)):
            is_constant = path in self._needs.constants or self._needs.is_as_released
            if is_constant or self._first_slot + len(self.values) >= _MAX_SLOTS:
                return value
            self.numbers.append(path)
            return self._slot(value, path)
        if isinstance(value, _ARRAYS):
            return self._slot(value, path)
        if cls is Owner:
            return self._record(value.value, path, is_whole=False)
        if isinstance(value, constant):
            return value.value
        if len(path) > _MAX_DEPTH or value is None:
            return value
        if isinstance(value, tuple):
            if (
                len(value) > _MAX_ITEMS
                or getattr(value, "__dict__", None)
                or not (cls is tuple or hasattr(cls, "_make"))
            ):
                return value
            return tuple.__new__(cls, [self.outline(item, (*path, index)) for index, item in enumerate(value)])
        if cls is Vector and value.size <= _MAX_ITEMS:
            return Record(value.shape, (), self.outline(tuple(value.flat), path))
        if is_device_array(value) or hasattr(cls, "__hotkern_argument__"):
            return self._slot(value, path)
        is_whole = has_parts(value) and cls is not Vector
        if path in self._needs.constants or not (is_whole or _is_plain_object(value)):
            return value
        self.objects.append(path)
        return self._record(value, path, is_whole=is_whole)
