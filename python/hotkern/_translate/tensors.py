"""Small vectors and matrices, whose elements are values of their own. They are made, indexed and stored here."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from .._vectors import Vector, lanes_named
from . import arithmetic, kinds, memory, series, stores
from .device_type import DeviceType
from .dispatch import Choice, ChosenPlace
from .errors import Refusal
from .kinds import F32
from .slices import Slice
from .state import Trace
from .values import Action, Array, Composite, Place, Traced, Value, describe, is_host, is_operand, present

_MAX_ELEMENTS = 256
#: The source of a tensor that on some paths stands for a row of an array
ROW = "row"

Items = np.ndarray[Any, Any]
#: The extents that an array's axes are expected to have, as far as the other operands tell
Expected = Sequence[int | None]


def items_of(values: Iterable[Any], shape: Sequence[int]) -> Items:
    return np.fromiter(values, object, math.prod(shape)).reshape(shape)


class _HostMemory:
    """The source of a host array and of all its views. It keeps the memory's owner, whose id is then not used again."""

    def __init__(self, array: Items) -> None:
        while isinstance(array.base, np.ndarray):
            array = array.base
        self._owner = array

    def __hash__(self) -> int:
        return id(self._owner)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _HostMemory) and other._owner is self._owner


class Stored:
    """The source of a tensor that is read from a list in memory, which holds copies of the `originals`."""

    def __init__(self, originals: Sequence[Any], changes: list[Hashable]) -> None:
        self.originals = originals
        self.changes = changes  #: The list's own record of who has changed an item that is not yet stored back

    def has_twins(self) -> bool:
        """Whether in Python two of the list's items are one."""
        arrays = [each.items if isinstance(each, Tensor) else each for each in self.originals]
        return any(np.shares_memory(*pair) for pair in itertools.combinations(arrays, 2))


class Tensor(Composite):
    """It never changes: assigning to an element binds its name to a new one."""

    def __init__(self, items: Items, *, is_value: bool, sources: frozenset[Hashable] | None = None) -> None:
        self.items = items
        self.shape: tuple[int, ...] = items.shape
        self.cls = Vector if is_value else np.ndarray
        self.is_value = is_value  #: On the host it would be an hk.Vector, and no plain NumPy array
        #: Stands for the host's arrays whose memory it might share, so that a change through one name is not missed
        self.sources = frozenset([object()]) if sources is None else sources

    def describe(self) -> str:
        return f"a vector of {self.shape[0]}" if len(self.shape) == 1 else f"a matrix of {self.shape}"

    def length(self, trace: Trace) -> int:
        return self.shape[0]

    def _view(self, items: Any) -> Any:
        return Tensor(items, is_value=self.is_value, sources=self.sources) if isinstance(items, np.ndarray) else items

    def index_named(self, name: str) -> Any:
        positions = lanes_named(name, self.shape[0]) if len(self.shape) == 1 else None
        return positions and (positions if len(name) > 1 else positions[0])

    def attribute(self, trace: Trace, name: str) -> Any:
        if (index := self.index_named(name)) is not None:
            return self.subscript(trace, index)
        if name in ("shape", "size", "ndim"):
            return getattr(self.items, name)
        if name in ("T", "flat"):
            return self._view(self.items.T if name == "T" else self.items.ravel())
        if name == "dtype":
            return trace.kind(self.items.flat[0]).type.dtype
        if name in ("transpose", "reshape", "ravel", "diagonal"):
            return Action(lambda *given: self._view(getattr(self.items, name)(*given)))
        if name == "tolist":
            return Action(self.items.tolist)
        if method := memory.numpy_method(trace, self, name):
            return method
        raise Refusal(f"{self.describe()} has no attribute {name}")

    def subscript(self, trace: Trace, index: Any) -> Any:
        if is_host(index):
            part = self.items[index]
            is_copy = isinstance(part, np.ndarray) and not np.may_share_memory(part, self.items)  # as `v.xy` is
            return Tensor(part, is_value=self.is_value) if is_copy else self._view(part)
        items = self.items
        for axis, each in reversed(list(enumerate(_indices(self, index)))):
            if is_host(each):
                items = items[(*[slice(None)] * axis, each, ...)]
                continue
            position, sides = _position(trace, each, items.shape[axis]), np.moveaxis(items, axis, 0)
            items = sides[0, ...]
            for number in range(1, len(sides)):
                items = _selected(trace, arithmetic.binary(trace, "equal", position, number), sides[number, ...], items)
        return self._view(items if items.ndim else items[()])

    def changed(self, trace: Trace, index: Any, value: Any) -> Tensor:
        """A copy with `value` at `index`."""
        type, items = trace.kind(self.items.flat[0]).type, self.items.copy()
        indices = _indices(self, index)
        traced = [(axis, each) for axis, each in enumerate(indices) if not is_host(each)]
        part_shape = np.shape(items[tuple(each if is_host(each) else 0 for each in indices)])

        def stored(item: Any) -> Value:
            kind = trace.typed(type)._replace(may_overflow=trace.kind(item).may_overflow)
            return Value(arithmetic.for_store(trace, type, item), kind)

        given = broadcast(as_tensor(trace, value, part_shape), part_shape)
        new = items_of(map(stored, given.flat), part_shape)
        positions = [_position(trace, each, self.shape[axis]) for axis, each in traced]
        for numbers in np.ndindex(*(self.shape[axis] for axis, _ in traced)):
            at, test = list(indices), True
            for (axis, _), position, number in zip(traced, positions, numbers, strict=True):
                at[axis], holds = number, arithmetic.binary(trace, "equal", position, number)
                test = holds if test is True else arithmetic.binary(trace, "bit_and", test, holds)
            items[(*at, ...)] = new if test is True else _selected(trace, test, new, items[(*at, ...)])
        return Tensor(items, is_value=self.is_value)


def _indices(tensor: Tensor, index: Any) -> tuple[Any, ...]:
    indices = index if isinstance(index, tuple) else (index,)
    if len(indices) > len(tensor.shape) or any(each is None or each is Ellipsis for each in indices):
        raise Refusal(f"{tensor.describe()} takes an index or a slice for each axis here")
    return indices


def _position(trace: Trace, index: Any, length: int) -> Any:
    return memory.from_start(trace, index, lambda: length)


def _selected(trace: Trace, test: Any, if_true: Items, if_false: Items) -> Items:
    def one(a: Any, b: Any) -> Value:
        kind = kinds.either(trace.kind(a), trace.kind(b), trace.plan.precision)
        sides = [trace.convert(side, kind.type, is_modular=True) for side in (a, b)]
        return Value(trace.builder.select(test.ref, *sides), kind)

    return items_of(map(one, if_true.flat, if_false.flat), if_true.shape)


def broadcast(tensor: Tensor, shape: Sequence[int]) -> Items:
    try:
        return np.broadcast_to(tensor.items, shape)
    except ValueError:
        raise Refusal(f"{tensor.describe()} does not fit the shape {tuple(shape)}") from None


def is_small_array(value: object) -> bool:
    """Whether it is a host array that can stand for a vector or a matrix."""
    is_array = type(value) in (np.ndarray, Vector) and isinstance(value, np.ndarray)
    return is_array and value.ndim > 0 and 0 < value.size <= _MAX_ELEMENTS and value.dtype.kind in "biufc"  # type: ignore[attr-defined]


def has_lanes(value: object) -> bool:
    """Whether it is an element of an array of `hk.vector`."""
    type = value.kind.type if isinstance(value, Value) else value.type if isinstance(value, Place) else None
    return type is not None and type.family == "vector"


def is_shaped(value: object) -> bool:
    """Whether arithmetic on it is that of vectors and matrices. Among themselves, `hk.vector`s have their own."""
    if isinstance(value, Choice):
        return isinstance(value.first, Array)
    has_extents = bool(getattr(value, "extents", ())) or (isinstance(value, ChosenPlace) and value.has_extents)
    return isinstance(value, (Tensor, Array, Slice)) or has_extents or is_small_array(value)


def rank_of(trace: Trace, value: Any) -> int:
    if isinstance(value, (tuple, list)):
        return 1 + (rank_of(trace, value[0]) if value else 0)
    if is_shaped(value) or has_lanes(value):
        return int(memory.attribute(trace, value, "ndim"))
    return int(isinstance(value, Composite) and value.is_looped_over)


def needs_sizes(value: Any) -> bool:
    """Whether it is in an array whose extents only the call knows."""
    return isinstance(value, (Choice, Slice)) or (isinstance(value, Array) and not value.shape)


def _sources_of(value: object) -> frozenset[Hashable]:
    if isinstance(value, np.ndarray):
        return frozenset([_HostMemory(value)])
    return value.sources if isinstance(value, Tensor) else frozenset()


def as_tensor(trace: Trace, value: Any, expected: Expected = ()) -> Tensor:
    """Reads the elements. A number gives a tensor with no axes. `expected` is for the last axes."""
    value = present(value)
    if isinstance(value, Tensor):
        return value
    if isinstance(value, np.ndarray) and is_small_array(value):
        return Tensor(items_of(value.flat, value.shape), is_value=type(value) is Vector, sources=_sources_of(value))
    if isinstance(value, np.void) and value.dtype.names:
        value = trace.read(value)
    if is_operand(value) and not has_lanes(value):
        return Tensor(items_of([memory.loaded(trace, value)], ()), is_value=False)
    if isinstance(value, Choice):
        return as_tensor(trace, value.each(trace, lambda option: as_tensor(trace, option, expected)))
    if not (rank := rank_of(trace, value)):
        raise Refusal(f"a number, a vector or a matrix is needed here, not {describe(value)}")
    count = expected[-rank] if rank <= len(expected) else None
    parts = [as_tensor(trace, part, expected) for part in series.unrolled(trace, value, count)]
    if len({part.shape for part in parts}) != 1 or len(parts) * parts[0].items.size > _MAX_ELEMENTS:
        raise Refusal(f"a vector or a matrix has 1 to {_MAX_ELEMENTS} elements, in rows of one length")
    is_value = has_lanes(value) or any(part.is_value for part in parts)
    elements = (item for part in parts for item in part.items.flat)
    return Tensor(items_of(elements, (len(parts), *parts[0].shape)), is_value=is_value)


def as_type(trace: Trace, item: Any, type: DeviceType) -> Any:
    if not isinstance(item, Traced):
        return np.asarray(item).astype(type.dtype)[()]
    kind = trace.kind(item)
    is_same = kind.type == type and not kind.cases and (type == kinds.BOOL or not kind.is_python)
    return item if is_same else arithmetic.cast(trace, type, item)


def common_type(trace: Trace, items: Iterable[Any], *, is_value: bool) -> DeviceType:
    """Python's floats give float32 in a vector, and what NumPy gives them in its arrays."""
    found = [trace.kind(item)._replace(cases=()) for item in items]
    kind = functools.reduce(lambda a, b: a if a == b else kinds.common(a, b, trace.plan.precision), found)
    if len({each.type for each in found}) == 1 and not (kind.is_python and found[0].type != kinds.BOOL):
        return found[0].type
    if not kind.is_python:
        return kind.type
    if kind.is_integer:
        return kind.type if is_value else kinds.I64
    trace.needs_double |= not is_value
    return kind.type if not is_value else F32 if kind.is_python_float else kinds.C64


def typed(trace: Trace, items: Items, *, is_value: bool, type: DeviceType | None = None) -> Any:
    """A tensor whose elements have one NumPy type, or a number if there are no axes."""
    type = type or common_type(trace, items.flat, is_value=is_value)
    items = items_of((as_type(trace, item, type) for item in items.flat), items.shape)
    if not items.ndim:
        return items[()]
    if is_host(list(items.flat)):
        return items.astype(type.dtype).view(Vector if is_value else np.ndarray)
    return Tensor(items, is_value=is_value)


def operands_of(trace: Trace, operands: Sequence[Any]) -> list[Tensor]:
    """Rows of arrays get their lengths from the other operands."""
    known = {at: as_tensor(trace, each) for at, each in enumerate(operands) if not needs_sizes(each)}
    expected = [
        None if size == 1 else size for size in max((each.shape for each in known.values()), key=len, default=())
    ]
    return [known.get(at) or as_tensor(trace, each, expected) for at, each in enumerate(operands)]


def elementwise(trace: Trace, function: Callable[..., Any], operands: Sequence[Any], *, is_real: bool = False) -> Any:
    """`is_real` says that the function gives fractions for integers, as it does if an operand is a float."""
    tensors = operands_of(trace, operands)
    try:
        shape = np.broadcast_shapes(*(each.shape for each in tensors))
    except ValueError:
        raise Refusal(f"{' and '.join(each.describe() for each in tensors if each.shape)} do not fit") from None
    is_value = any(each.is_value for each in tensors)
    is_real |= any(not trace.kind(item).is_integer for each in tensors for item in each.items.flat)

    def widened(item: Any) -> Any:
        kind = trace.kind(item)
        return as_type(trace, item, F32) if is_value and is_real and kind.is_integer and not kind.is_python else item

    columns = [map(widened, np.broadcast_to(each.items, shape).flat) for each in tensors]
    return typed(trace, items_of(map(function, *columns), shape), is_value=is_value)


def _places(trace: Trace, target: Any, shape: Sequence[int]) -> list[Any]:
    if not shape:
        return [target]
    parts = [memory.subscript(trace, target, position) for position in range(shape[0])]
    return [place for part in parts for place in _places(trace, part, shape[1:])]


def places_for(trace: Trace, target: Any, given: Tensor) -> Items:
    """The elements of a row, of a struct's array or of an `hk.vector`, to which `given` is to be written."""
    rank = rank_of(trace, target)
    if len(given.shape) > rank:
        raise Refusal(f"{given.describe()} does not fit in {describe(target)}{f' of rank {rank}' * bool(rank)}")
    shape, part = [], target
    for expected in (*[None] * (rank - len(given.shape)), *given.shape):
        shape.append(memory.known_length(trace, part, None if expected == 1 else expected))
        part = memory.subscript(trace, part, 0)
    return items_of(_places(trace, target, shape), shape)


def store(trace: Trace, target: Any, value: Any) -> None:
    """As in NumPy, the value is read before anything is written, and is repeated along the axes that it lacks."""
    given = as_tensor(trace, value, () if needs_sizes(target) else memory.shape(trace, target))
    if isinstance(target, Choice):
        target.each(trace, lambda option: store(trace, option, given))
        return
    places = places_for(trace, target, given)
    if has_lanes(target) and places.ndim == 1:
        stores.store(trace, target, tuple(broadcast(given, places.shape)))
        return
    for place, item in zip(places.flat, broadcast(given, places.shape).flat, strict=True):
        stores.store(trace, place, item)


def own_name(trace: Trace, value: Any, owner: Hashable) -> Any:
    """Called where a name is read. It refuses a tensor that was changed through another name."""
    changers = {trace.changed_tensors[source] for source in _sources_of(value) if source in trace.changed_tensors}
    if changers - {owner}:
        raise Refusal(
            "this vector or matrix was changed through another name, which in Python would change it here too, and "
            "on the device would not. Give the other name a .copy(), or return the changed one"
        )
    if not changers:
        return value
    tensor = as_tensor(trace, value)
    return Tensor(tensor.items, is_value=tensor.is_value, sources=tensor.sources - trace.changed_tensors.keys() or None)


def note_change(trace: Trace, old: Any, owner: Hashable) -> None:
    if ROW in as_tensor(trace, old).sources:
        raise Refusal("on some paths this is a row of an array, which the change would not reach. Take hk.vec(a[i])")
    sources = set(as_tensor(trace, old).sources)
    for stored in [source for source in sources if isinstance(source, Stored)]:
        if stored.has_twins():
            raise Refusal(
                "this list holds one vector or matrix several times, so in Python the change would reach all of "
                "them, and on the device it would not. Make each by itself, as in [hk.vec3(0) for _ in range(2)]"
            )
        sources.update(*map(_sources_of, stored.originals))
        stored.changes.append(owner)
    trace.changed_tensors.update(dict.fromkeys(sources, owner))
