"""What a name can stand for while a kernel is translated. Anything else is a host value, and is itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

import numpy as np

from .device_type import DeviceType
from .errors import Refusal
from .kinds import Kind, typed
from .linear import Atom, Facts, Form, constant, exceeds

if TYPE_CHECKING:
    from .state import Trace

HOST_NUMBERS = (int, float, complex, np.number, np.bool_)


class Traced:
    """Something that only the device knows. `ref` is its node in the trace."""

    ref = 0


class Cases(NamedTuple):
    """The two values that a mixed value may be: see mixed.py."""

    is_special: int  #: The node of a bool
    special: Value
    usual: Value
    truncates: bool = False  #: In the special case, the usual value is the special one without its fraction


class Value(Traced):
    """A number or a vector, or a struct that cannot be changed."""

    cases: Cases | None = None
    #: The operator and operands of a Python int that may have overflowed, from which its true value follows
    expansion: tuple[str, Any, Any] | None = None
    role = ""  #: Of a Python int: "id" or "size" if it is one, or an index or a count that is made of them
    if_true: Facts = ()  #: What a bool tells of integers
    if_false: Facts = ()

    def __init__(self, ref: int, kind: Kind, form: Form | None = None) -> None:
        self.ref = ref
        self.kind = kind
        self.form = form  #: Of an integer, if more is known of it than its kind


class Placeholder(Value):
    """Stands in for a variable whose type a later pass will know. It counts as a number, and so do its parts."""


class Place(Traced):
    """Memory that has not been read: a struct or a vector, an array in a struct, or an assignment's target."""

    def __init__(self, ref: int, type: DeviceType, root: Root, extents: tuple[int, ...] = ()) -> None:
        self.ref = ref
        self.type = type
        self.root = root
        self.extents = extents


class OwnStruct(Place):
    """A whole struct in a variable of the work-item."""

    def __init__(self, ref: int, type: DeviceType, identity: Value | None, *, is_joined: bool) -> None:
        super().__init__(ref, type, self)
        self.identity = identity  #: Equal for the copies of one Python object, if the plan tracks identities
        self.is_joined = is_joined  #: It is a copy that was made where paths met


#: What a place is part of: an array's node, a struct variable, or nothing if it is part of a Value.
Root = int | OwnStruct | None


class Address(NamedTuple):
    """Where an element is, but for its indices."""

    array: int
    is_flat: bool
    fields: tuple[str, ...] = ()  #: The path to a struct within the element


class Element(Place):
    """A struct in an array, which can be found again from its address and its indices."""

    def __init__(self, ref: int, type: DeviceType, address: Address, position: list[Value]) -> None:
        super().__init__(ref, type, address.array)
        self.address = address
        self.position = position


class Array(Traced):
    """An array, or what is left of it after its first indices: a row. It may be a view of one field, or flat."""

    def __init__(self, ref: int, type: DeviceType, rank: int) -> None:
        self.ref = ref
        self.type, self.rank = type, rank  #: Those of the whole array
        self.number = 0  #: Its key in `Trace.arrays`
        self.indices: tuple[int, ...] = ()
        self.position: list[Value] = []  #: The indices, with their kinds
        self.field = ""
        self.is_flat = False
        self.shape: tuple[Any, ...] = ()
        self.size: Any = None


class Series(Traced):
    """What a loop on the device runs over: `item` makes each element from the counter."""

    def __init__(self, bounds: tuple[Any, Any, Any], item: Callable[[Any], Any], *, has_gaps: bool = False) -> None:
        self.bounds = bounds
        self.item = item
        self.has_gaps = has_gaps  #: `item` may skip the round


class Range(Series):
    """A series of its own counter."""

    def __init__(self, first: object, end: object, step: object) -> None:
        super().__init__((first, end, step), lambda counter: counter)


class Text(Traced):
    """An f-string with traced values, as printf takes it."""

    def __init__(self, format: str, refs: list[int]) -> None:
        self.format = format
        self.refs = refs


class Method(Traced):
    def __init__(self, owner: Traced, name: str) -> None:
        self.owner = owner
        self.name = name


class Action(Traced):
    """A function of the translator's own, as something that a kernel can call."""

    def __init__(self, run: Callable[..., Any]) -> None:
        self.run = run


class Target(Traced):
    """Something that can be read and assigned to, and is not simply memory."""

    is_reference = False  #: Like a struct in an array, it stays what it is when it is read

    def __init__(self, get: Callable[[], Any], set: Callable[[Any], None]) -> None:
        self.get = get
        self.set = set


class Composite(Traced):
    """A value that knows its own attributes and items. They may be a Target."""

    cls: type = object  #: Its class in Python
    is_looped_over = False  #: `for` over it is a loop on the device

    def describe(self) -> str:
        raise NotImplementedError

    def attribute(self, trace: Trace, name: str) -> Any:
        raise Refusal(f"{self.describe()} has no attribute {name}")

    def subscript(self, trace: Trace, index: Any) -> Any:
        raise NotImplementedError

    def length(self, trace: Trace) -> Any:
        raise NotImplementedError

    def known_length(self, trace: Trace, expected: int | None) -> Any:
        """Its length as a host number if that can be had: see `memory.known_length`."""
        return self.length(trace)


class Maybe(Traced):
    """A value on some paths, and None on the others."""

    def __init__(self, is_none: Value, value: Any) -> None:
        self.ref = is_none.ref
        flag = atom_for(object(), is_none.kind)
        self.is_none = Value(is_none.ref, is_none.kind, flag)
        self.is_none.if_true, self.is_none.if_false = (exceeds(flag, {}, 1),), (exceeds({}, flag),)
        self.value = value


def present(value: Any) -> Any:
    """The value, for a use in which None would raise."""
    return value.value if isinstance(value, Maybe) else value


def class_of(value: object) -> Any:
    return value.cls if isinstance(value, Composite) else type(value)


def is_host(value: object) -> bool:
    if isinstance(value, (tuple, list, dict)):
        return all(map(is_host, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Traced)


def is_bfloat16(value: object) -> TypeGuard[np.generic]:
    """One of ml_dtypes', which is no `np.number`."""
    return isinstance(value, np.generic) and value.dtype.name == "bfloat16"


def is_operand(value: object) -> bool:
    is_number = isinstance(value, (Value, *HOST_NUMBERS)) or is_bfloat16(value)
    return is_number or (isinstance(value, Place) and not value.extents)


def atom_for(key: object, kind: Kind) -> Form:
    """The form of an integer of which only the kind is known."""
    bounds = typed(kind.widened_from) if kind.widened_from else kind
    return {Atom(key, max(bounds.low, 0) if kind.is_natural else bounds.low, bounds.high): 1}


def form_of(integer: Any) -> Form:
    if not isinstance(integer, Value):
        return constant(int(integer))
    return atom_for(integer.ref, integer.kind) if integer.form is None else integer.form


def rebuilt(kind: type[Any], items: Iterable[object]) -> Any:
    """A tuple, a named tuple or a list."""
    return getattr(kind, "_make", kind)(items)


def describe(value: object) -> str:
    if isinstance(value, Composite):
        return value.describe()
    if isinstance(value, Maybe):
        return f"None or {describe(value.value)}"
    if isinstance(value, Value):
        return f"a traced {value.kind}"
    if isinstance(value, Place):
        return "an array" if value.extents else f"a traced {value.type}"
    if isinstance(value, Traced):
        return {Array: "an array", Series: "a traced range", Range: "a traced range", Text: "a traced string"}.get(
            type(value), "a function"
        )
    if isinstance(value, (tuple, list)):
        return f"a {type(value).__name__} of {len(value)}"
    return "None" if value is None else f"a host {type(value).__name__}"
