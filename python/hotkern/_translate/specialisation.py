"""Specialisation checks: what a trace read on the host, so that each call can tell whether the trace still holds."""

from __future__ import annotations

import dataclasses
import enum
import operator
import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._language import constant
from .._spread import Record, Slot
from .._vectors import Vector
from .values import Traced

_NUMBERS = (int, float, complex, Fraction, Decimal, np.number, np.bool_)
_IMMUTABLE = (*_NUMBERS, str, bytes, type(None), range, slice, np.dtype, enum.Enum)
_SEQUENCES = (tuple, list, set, frozenset, bytearray)
_CHANGEABLE = (list, set, dict, OrderedDict, np.ndarray, Vector)

_ITEM, _ABSENT, _ATTRIBUTE, _CALL = range(4)

#: How a value was read, from what, with which key, and what it was. The extension checks these.
Check = tuple[int, Any, Any, Any]


#: Methods that `collections.namedtuple` writes, or that no operation in a kernel calls.
_HARMLESS = {"__repr__", "__getnewargs__", "__replace__", "__annotate__", "__annotate_func__", "__init_subclass__"}


def is_standard(kind: type) -> bool:
    return kind is Vector or kind.__module__.partition(".")[0] in (
        "builtins",
        "numpy",
        "enum",
        "fractions",
        "numbers",
        "typing",
    )


def has_own_operators(kind: type, *names: str) -> bool:
    """Whether a user gave the class one of these special methods, or with no names any. They may read anything."""
    if is_standard(kind) or issubclass(kind, Traced):
        return False
    for base in kind.__mro__:
        own = {} if is_standard(base) else vars(base)
        for name, member in own.items():
            code = getattr(member, "__func__", member)
            is_special = name in names if names else name.startswith("__") and name not in _HARMLESS
            if is_special and isinstance(code, FunctionType):
                is_generated = (name == "__new__" and "_fields" in own) or code.__module__ == "enum"
                if not is_generated:
                    return True
    return False


def fingerprint(value: Any, visiting: tuple[object, ...] = ()) -> Hashable:
    """Equal for values that would give the same trace. It may hold addresses, so keep the value alive with it."""
    kind: Any = type(value)
    if kind is Slot:  # these three are in each call with a tuple or an object
        return value  # type: ignore[no-any-return]
    if kind is tuple:
        return (kind, *[fingerprint(part, visiting) for part in value])
    if kind is Record:
        return kind, value.cls, value.names, value.is_whole, fingerprint(value.values, visiting)
    if (
        isinstance(value, (*_IMMUTABLE, tuple))
        and not isinstance(value, enum.Enum)
        and getattr(value, "__dict__", None)
    ):
        return id(value)  # equal instances of a subclass may differ in their attributes
    if isinstance(value, (float, complex, np.inexact)):
        return kind, repr(value)  # -0.0 is not 0.0, and a NaN is itself
    if isinstance(value, _IMMUTABLE):
        return kind, repr(value) if isinstance(value, slice) else value
    if _holds_objects(value):
        parts: Any = _array_contents(value)
    elif isinstance(value, (np.ndarray, np.void)):
        return kind, _array_contents(value)
    elif isinstance(value, _SEQUENCES):
        parts = value
    elif kind is dict:
        parts = _dict_contents(value)
    elif kind is constant:
        parts = [value.value]
    elif kind is MethodType:
        return kind, id(value.__self__), id(value.__func__)
    elif kind is BuiltinFunctionType:
        return kind, id(value.__self__), value.__name__
    elif kind is FunctionType and not value.__dict__ and not any(value is each for each in visiting):
        # A lambda is a new object each time that its line runs.
        kind = id(value.__code__), id(value.__globals__)
        visiting += (value,)
        parts = [value.__defaults__, value.__kwdefaults__]
        parts += [_cell_contents(cell) for cell in value.__closure__ or ()]
    elif hasattr(kind, "__dataclass_fields__") and not any(value is each for each in visiting):
        visiting += (value,)
        fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
        parts = _dict_contents(fields | getattr(value, "__dict__", {}))
    else:
        return id(value)
    return (kind, *[fingerprint(part, visiting) for part in parts])


def same(a: object, b: object) -> bool:
    return a is b or fingerprint(a) == fingerprint(b)


def _cell_contents(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return cell


def _holds_objects(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "O"


def _array_contents(array: Any) -> tuple[object, ...]:
    dtype = array.dtype
    return dtype, array.shape, tuple(array.flat) if dtype.kind == "O" else array.tobytes()


def _dict_contents(mapping: dict[Any, Any]) -> tuple[object, ...]:
    return (*mapping, *mapping.values())


def is_plain(value: Any) -> bool:
    """Whether all that an operation can learn from the value is covered by `HostReads.watch`."""
    if isinstance(value, _CHANGEABLE) and type(value) not in _CHANGEABLE:
        return False  # a subclass may have more state: a mask, or what its __missing__ reads
    if isinstance(value, Decimal) or (not isinstance(value, type) and has_own_operators(type(value))):
        return False  # a Decimal's operators read the thread's context
    if _holds_objects(value):
        return all(map(is_plain, value.flat))
    if isinstance(value, (*_SEQUENCES, dict)):
        return all(map(is_plain, _dict_contents(value) if isinstance(value, dict) else value))
    return (
        is_standard(value) if isinstance(value, type) else isinstance(value, (*_IMMUTABLE, np.ndarray, np.void, Traced))
    )


def _still_gives(read: Callable[[Any, Any], object], owner: object, name: str, value: object) -> bool:
    return read(owner, name) is value


class HostReads:
    """Every read of the host's state goes through here."""

    def __init__(self) -> None:
        self.found: dict[Hashable, Check] = {}

    def add_to(self, checks: list[Check]) -> None:
        """The traces of a kernel mostly read the same, which a call need check only once."""

        def identity(check: Check) -> Hashable:
            how, owner, key, value = check
            return (
                how,
                id(owner),
                tuple(map(id, key)) if how == _CALL else key,
                fingerprint(value) if how == _CALL else id(value),
            )

        known = set(map(identity, checks))
        checks += [check for check in self.found.values() if identity(check) not in known]

    def item(self, namespace: dict[str, Any], name: str) -> Any:
        self.found[id(namespace), name] = _ITEM, namespace, name, namespace[name]
        return self.watch(namespace[name])

    def absent(self, namespace: dict[str, Any], name: str) -> None:
        self.found[id(namespace), name] = _ABSENT, namespace, name, None

    def module(self, module: Any) -> Any:
        """Returns a module that the kernel imports, and checks that an import would still give it."""
        name = module.__name__
        if sys.modules.get(name) is module:
            self.item(sys.modules, name)
        return module

    def pin(self, *objects: object) -> None:
        """For `is`. Any other check lets an equal object take the place of one that was read."""
        objects = tuple(each for each in objects if not isinstance(each, (enum.Enum, type, bool)))
        for key, (how, owner, name, value) in list(self.found.items()):
            if how in (_ITEM, _ATTRIBUTE) and any(value is each for each in objects):
                read = operator.getitem if how == _ITEM else getattr
                self.found[key, "is"] = _CALL, _still_gives, (read, owner, name, value), True

    def attribute(self, owner: object, name: str) -> Any:
        value = getattr(owner, name)  # first, since a module may load the name on demand
        if type(owner) is ModuleType and name in vars(owner) and vars(owner)[name] is value:
            return self.item(vars(owner), name)
        if not (is_standard(type(owner)) and is_plain(owner)):
            self.found[id(owner), name] = _ATTRIBUTE, owner, name, value
            self.watch(value)
        return value

    def call(self, function: Callable[..., Any], *arguments: object, has_state: bool = False) -> Any:
        """Runs an operation on the host. If it or an operand has hidden state, each launch runs it again."""
        value = function(*arguments)
        # A date may have been made from "now" or "today".
        is_date = isinstance(value, (np.generic, np.ndarray)) and value.dtype.kind == "M"
        if has_state or is_date or not is_plain(arguments):
            self.found[(id(function), *map(id, arguments))] = _CALL, function, arguments, value
            self.watch(value)
        return value

    def watch(self, value: Any) -> Any:
        """Returns the value, of which whatever can change in place is watched from now on."""
        if isinstance(value, tuple):
            for part in value:
                self.watch(part)
        elif isinstance(value, BuiltinFunctionType):
            self.watch(value.__self__)
        elif isinstance(value, (*_SEQUENCES, dict, np.ndarray, np.void)) and id(value) not in self.found:
            read: Callable[[Any], tuple[object, ...]] = (
                tuple
                if isinstance(value, _SEQUENCES)
                else _dict_contents
                if isinstance(value, dict)
                else _array_contents
            )
            contents = read(value)
            self.found[id(value)] = _CALL, read, (value,), contents
            self.watch(contents)
        return value
