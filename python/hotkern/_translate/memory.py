"""Attributes and subscripts of arrays, structs, vectors and the host's tables."""

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from .._core import TracedCallable
from .._language import make
from .._vectors import lanes_named
from . import arithmetic, kinds, linear, mixed, outgrown, prelude, structs
from .device_type import DeviceType, device_type
from .errors import Question, Refusal
from .kinds import I32, I64, NARROW_LIMIT
from .specialisation import has_own_operators
from .state import Trace
from .values import (
    Action,
    Address,
    Array,
    Composite,
    Element,
    Method,
    Place,
    Target,
    Traced,
    Value,
    describe,
    form_of,
    is_host,
    is_operand,
    present,
    rebuilt,
)

_MAX_TABLE = 1024
_MAX_ROW = 64  #: The longest axis that is taken as a whole
_NUMPY_METHODS = "sum prod mean min max any all argmin argmax dot trace copy".split()
_METHODS = {"astype", "view", "copy", "conjugate", "conj", "bit_count", "bit_length", "item"}
NUMBER_ATTRIBUTES = {*_METHODS, "dtype"}


def count(trace: Trace, ref: int, low: int = 0, spare: int = 0) -> Value:
    """A size or an id as a Python int. The launch makes sure that it fits the index type."""
    type = trace.type_of(ref)
    value = Value(ref, kinds.Kind(type, True, low, (NARROW_LIMIT if type == I32 else 2**62) - spare))
    value.role = "id" if spare else "size"
    return value


def type_named(trace: Trace, dtype: Any) -> DeviceType:
    """The type for what a kernel gives as a dtype."""
    if dtype is float or dtype is complex:
        trace.needs_double = True
        return trace.kind(dtype()).type
    if not isinstance(dtype, (np.dtype, type, str, list)):
        raise Refusal(
            f"a dtype is needed here, not {describe(dtype)}. It comes first, as in hk.shared(np.float32, 16, 16)"
        )
    return device_type(trace.host.call(np.dtype, dtype))


def whole_array(trace: Trace, ref: int, extents: tuple[int, ...] | None = None) -> Array:
    array = Array(ref, trace.type_of(ref), trace.builder.rank(ref))
    trace.typed(array.type)
    array.number = trace.add_array(array)
    if extents is not None:
        array.shape, array.size = extents, int(np.prod(extents))
    return array


def view(trace: Trace, array: Array, indices: tuple[int, ...] = (), field: str = "", *, is_flat: bool = False) -> Array:
    part = copy.copy(array)
    part.indices, part.field, part.is_flat = array.indices + indices, field or array.field, is_flat
    part.position = [*array.position, *(structs.index_value(trace, index) for index in indices)]
    return part


def _rank(trace: Trace, array: Array) -> int:
    return 1 if array.is_flat else trace.builder.rank(array.ref) - len(array.indices)


def shape(trace: Trace, owner: Traced) -> tuple[Any, ...]:
    if not isinstance(owner, Array):
        type = owner.type if isinstance(owner, Place) else trace.kind(owner).type
        return getattr(owner, "extents", ()) or ((type.lanes,) if type.family == "vector" else ())
    if owner.is_flat:
        return (_size(trace, owner),)
    axes = range(len(owner.indices), trace.builder.rank(owner.ref))
    return tuple(
        owner.shape[axis] if owner.shape else count(trace, trace.builder.extent(owner.ref, axis)) for axis in axes
    )


def known_length(trace: Trace, owner: Traced, expected: int | None = None) -> Any:
    """The length, which for an argument becomes a host number: `expected`, or else the one that this call has.

    Each launch then makes sure of it.
    """
    if isinstance(owner, Composite):
        return owner.known_length(trace, expected)
    if not (extents := shape(trace, owner)):
        raise Refusal(f"{describe(owner)} has no length")
    if isinstance(extents[0], int) or not isinstance(owner, Array) or owner.is_flat:
        return extents[0]
    settings, axis = trace.plan.settings, (trace.argument_positions[owner.ref], len(owner.indices))
    if expected is None and axis not in settings.extents:
        settings.needs.extents = tuple(sorted({*settings.needs.extents, axis}))
        raise Question("the length of this row is not known here. Give it, as in hk.vec3(a[i])")
    length = settings.extents.get(axis, expected)
    if length is None or not 0 < length <= _MAX_ROW:
        raise Refusal(
            f"an array is taken as a whole only along axes of 1 to {_MAX_ROW} elements. "
            "Give an index for each axis, or use a for loop"
        )
    trace.builder.fix_extent(owner.ref, axis[1], length)
    return length


def _size(trace: Trace, owner: Traced) -> Any:
    if isinstance(owner, Array) and not owner.indices:
        return owner.size or count(trace, trace.builder.size(owner.ref))
    return functools.reduce(lambda a, b: arithmetic.binary(trace, "multiply", a, b), shape(trace, owner) or [1])


def element_type(trace: Trace, owner: Traced) -> DeviceType:
    if isinstance(owner, Array):
        type = trace.type_of(owner.ref)
        return type.fields[owner.field][0] if owner.field else type
    return owner.type if isinstance(owner, Place) else trace.kind(owner).type


def _member(trace: Trace, whole: Value | Place, name: str) -> Place:
    if (lane := element_type(trace, whole).lane_positions.get(name)) is not None:
        ref = trace.builder.part(whole.ref, trace.read(lane).ref)
    else:
        ref = trace.builder.member(whole.ref, name)
    _, extents = element_type(trace, whole).fields.get(name, (None, ()))
    type = trace.type_of(ref)
    if isinstance(whole, Element) and type.family == "struct" and not extents:
        return Element(ref, type, whole.address._replace(fields=(*whole.address.fields, name)), whole.position)
    return Place(ref, type, getattr(whole, "root", None), extents)


def loaded(trace: Trace, found: Any) -> Any:
    """A number is read now. A struct stays a reference to its memory, as in NumPy."""
    if isinstance(found, Target) and not found.is_reference:
        return found.get()
    if isinstance(found, Place) and not found.extents and found.type.family != "struct":
        return trace.read(found)
    return found


def bound(trace: Trace, owner: Any, cls: type, name: str) -> Any:
    """An attribute of the class, as an instance has it."""
    member = trace.host.attribute(cls, name)
    if isinstance(member, property):
        return trace.call(member.fget, [owner], {})
    if isinstance(member, functools.cached_property):
        return trace.call(member.func, [owner], {})
    is_static = any(isinstance(vars(base).get(name), staticmethod) for base in cls.__mro__)
    is_method = isinstance(member, FunctionType) or (isinstance(member, TracedCallable) and member.is_method)  # type: ignore[attr-defined]
    return MethodType(member, owner) if is_method and not is_static else member


def numpy_method(trace: Trace, owner: object, name: str) -> Action | None:
    """A method of NumPy's arrays, which does what NumPy's function of that name does."""
    if name not in (*_NUMPY_METHODS, "astype"):
        return None
    function = getattr(np, "copy" if name == "astype" else name)
    return Action(lambda *arguments, **keywords: trace.call(function, [owner, *arguments], keywords))


def attribute(trace: Trace, owner: Any, name: str) -> Any:
    """The result is a Place if it is memory, which `loaded` reads."""
    if isinstance(owner := present(owner), Composite):
        return owner.attribute(trace, name)
    if not isinstance(owner, Traced):
        if name in ("_replace", "_asdict") and isinstance(owner, tuple):
            return Action(getattr(owner, name))
        if not is_host(owner) and isinstance(getattr(type(owner), name, None), (property, FunctionType)):
            return bound(trace, owner, type(owner), name)  # of a named tuple with traced items
        if name == "type" and isinstance(owner, np.dtype) and owner.names == ("bfloat16",):
            return functools.partial(make, owner)  # NumPy has no class for it without ml_dtypes
        if is_host(owner):
            return trace.host.attribute(owner, name)
        if name not in getattr(owner, "_fields", [name]):
            trace.host.attribute(type(owner), name)
        return getattr(owner, name)
    if not isinstance(owner, (Array, Place, Value)):
        raise Refusal(f"{describe(owner)} has no attribute {name}")
    element = element_type(trace, owner)
    if not isinstance(owner, Array) and name in element.fields:
        return _member(trace, owner, name)
    if name == "dtype":
        return element.dtype
    if name == "ndim":
        return _rank(trace, owner) if isinstance(owner, Array) else len(shape(trace, owner))
    if name in ("shape", "size"):
        return shape(trace, owner) if name == "shape" else _size(trace, owner)
    if isinstance(owner, Array):
        if name == "flat" and not owner.indices:
            return view(trace, owner, is_flat=True)
        if name in element.fields:
            return subscript(trace, owner, name)
        if name in ("x", "y", "z", "w") and _rank(trace, owner) == 1:
            return subscript(trace, owner, "xyzw".index(name))
        if name == "T" or (lanes_named(name, 4) and _rank(trace, owner) == 1):
            return attribute(trace, trace.call(np.copy, [owner], {}), name)
        if method := numpy_method(trace, owner, name):
            return method
        raise Refusal(f"an array in a kernel has shape, size, ndim, dtype, flat and reductions, but no {name}")
    has_parts = getattr(owner, "extents", ()) or (element.family == "vector" and name not in _METHODS)
    if has_parts and (method := numpy_method(trace, owner, name)):
        return method
    if name in _METHODS:
        return Method(owner, name)
    part = _member(trace, owner, name)
    if isinstance(owner, Value) and owner.kind.is_python:
        if name == "real" and owner.cases:
            return owner
        low, high = min(owner.kind.low, 0), max(owner.kind.high, 0)
        return Value(part.ref, owner.kind._replace(type=part.type, low=low, high=high, cases=()))
    return part


def from_start(trace: Trace, index: Any, length: Callable[[], Any]) -> Any:
    """An index that counts from the end if it is negative. One that is proved not to be stays as it is."""
    if isinstance(index := present(index), slice) or index is None or index is Ellipsis:
        raise Refusal("in a kernel, only the last axis of one array can be sliced. Index it, or slice it on the host")
    if not trace.kind(index).is_integer:
        raise Refusal(f"an index must be an integer, not {describe(index)}. Use int() or //")
    if not isinstance(index, Traced):
        return arithmetic.binary(trace, "add", length(), int(index)) if trace.kind(index).low < 0 else index
    index = outgrown.as_index(trace, mixed.as_integer(trace.read(index)))
    if trace.is_natural(index):
        return index
    extent = length()
    # An axis with no elements has no valid index, so this one has some.
    if linear.proves((*trace.facts, linear.exceeds(form_of(extent), {}, 1)), form_of(index)):
        return index
    builder, type = trace.builder, I32 if index.kind.type.size <= 4 and trace.kind(extent).type == I32 else I64
    given, zero = trace.convert(index, type), trace.convert(0, type)
    shift = trace.convert(extent, type)
    if trace.plan.settings.checked:  # so that an index before the start is reported as it was written
        shift = builder.select(builder.binary("less", builder.binary("add", given, shift), zero), zero, shift)
    # The analysis of a launch's size recognises this very form.
    wrapped = builder.select(builder.binary("less", given, zero), builder.binary("add", given, shift), given)
    return Value(wrapped, kinds.python_int(0, kinds.typed(type).high))


def _index(trace: Trace, owner: Traced, axis: int, index: Any) -> int:
    index = from_start(trace, index, lambda: shape(trace, owner)[axis])
    return trace.convert(index, kinds.promoted(trace.kind(index)).type)


def _element(trace: Trace, array: Array, indices: tuple[Any, ...]) -> Array | Place:
    rank = _rank(trace, array)
    if len(indices) > rank:
        raise Refusal(f"this array has {rank} {'axis' if rank == 1 else 'axes'}, and is given {len(indices)} indices")
    while indices and (indices[-1] is Ellipsis or (isinstance(indices[-1], slice) and indices[-1] == slice(None))):
        indices = indices[:-1]
    refs = tuple(_index(trace, array, axis, index) for axis, index in enumerate(indices))
    if len(refs) < rank:
        return view(trace, array, refs, is_flat=array.is_flat)
    place = structs.element(trace, Address(array.ref, array.is_flat), array.indices + refs)
    return _member(trace, place, array.field) if array.field else place


def _flattened(array: np.ndarray[Any, Any]) -> tuple[Any, ...]:
    return tuple(array.flat)


def _choice(trace: Trace, numbers: list[Any], extents: tuple[int, ...], indices: tuple[Any, ...]) -> Value:
    """An item of a table whose numbers have no common type."""
    if len(extents) != 1 or len(indices) != 1:
        raise Refusal("this table mixes floats and 64-bit integers. Give it one dtype")
    index = from_start(trace, indices[0], lambda: extents[0])
    is_integer = all(trace.kind(number).is_integer for number in numbers)
    found = trace.read(numbers[0])
    for position, number in enumerate(numbers[1:], 1):
        is_chosen = arithmetic.binary(trace, "equal", index, position)
        found = mixed.select(trace, is_chosen.ref, number, found, is_integer=is_integer)
    return found


def _table(trace: Trace, items: Any, indices: tuple[Any, ...]) -> Any:
    """A host sequence under a traced index becomes an array of the work-item's own."""
    if isinstance(items, np.ndarray):
        extents, numbers = items.shape, list(trace.host.call(_flattened, items))
    elif isinstance(items, (tuple, list)) and items and len(indices) == 1:
        if all(isinstance(row, (tuple, list)) and len(row) == len(items[0]) for row in items):
            columns = (item(trace, column, indices[0]) for column in zip(*items, strict=False))
            return trace.copy_of(items, rebuilt(type(items[0]), columns))
        if not all(map(is_operand, items)):
            position = from_start(trace, indices[0], lambda: len(items))
            return trace.call(prelude.pick, [position, range(len(items)), tuple(items), Action(lambda one: one)], {})
        extents, numbers = (len(items),), list(items)
    else:
        raise Refusal(f"{describe(items)} cannot take a traced index. Pass the data as an array")
    if not 0 < len(numbers) <= _MAX_TABLE or not all(map(is_operand, numbers)):
        raise Refusal(f"a table with a traced index holds 1 to {_MAX_TABLE} numbers. Pass it as an array")
    kind = functools.reduce(lambda a, b: kinds.either(a, b, trace.plan.precision), map(trace.kind, numbers))
    if kind.cases:
        return _choice(trace, numbers, extents, indices)
    builder = trace.builder
    table = whole_array(trace, builder.array("thread", kind.type.core, extents), extents)
    builder.name(table.ref, "table")
    for position, number in enumerate(numbers):
        stored = trace.convert(outgrown.trusted(number) if kind.is_integer else number, kind.type)
        builder.assign(builder.flat_element(table.ref, trace.read(position).ref), stored)
    found = _element(trace, table, indices)
    return Value(builder.read(found.ref), kind) if isinstance(found, Place) else found


def subscript(trace: Trace, owner: Any, index: Any) -> Any:
    """The result is a Place if it is memory, which `loaded` reads."""
    if isinstance(index, Composite) and issubclass(index.cls, np.ndarray):
        raise Refusal("a vector cannot be an index. Write a[v[0], v[1]] or a[tuple(v)]")
    if isinstance(owner := present(owner), Composite):
        return owner.subscript(trace, index)
    indices = index if isinstance(index, tuple) else (index,)
    if isinstance(owner, tuple) and has_own_operators(type(owner), "__getitem__") and not is_host((owner, index)):
        return trace.call(bound(trace, owner, type(owner), "__getitem__"), [index], {})
    is_plain = type(owner) is list or (isinstance(owner, tuple) and not has_own_operators(type(owner), "__getitem__"))
    if is_plain and type(index) in (int, slice):
        return owner[index]
    if not isinstance(owner, Traced):
        return trace.host.call(operator.getitem, owner, index) if is_host(index) else _table(trace, owner, indices)
    if not isinstance(owner, (Array, Place, Value)):
        raise Refusal(f"{describe(owner)} cannot be indexed")
    if isinstance(index, str):
        if index not in element_type(trace, owner).fields or (isinstance(owner, Array) and owner.field):
            raise Refusal(f"{element_type(trace, owner)} has no field {index}")
        return (
            view(trace, owner, field=index, is_flat=owner.is_flat)
            if isinstance(owner, Array)
            else _member(trace, owner, index)
        )
    if isinstance(owner, Array):
        return _element(trace, owner, indices)
    for each in indices:
        ref = trace.builder.part(owner.ref, _index(trace, owner, 0, each))
        owner = Place(ref, trace.type_of(ref), getattr(owner, "root", None), getattr(owner, "extents", ())[1:])
    return owner


def item(trace: Trace, owner: object, index: object) -> Any:
    return loaded(trace, subscript(trace, owner, index))
