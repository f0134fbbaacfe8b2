"""What an assignment changes, other than a name: memory, an item of a list, an attribute or a vector's element."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from .._vectors import Vector
from . import memory, objects, prelude, series, slices, stores, tensors
from .dispatch import ChosenPlace
from .errors import Refusal
from .objects import Instance
from .state import Trace
from .tensors import Tensor
from .values import Array, Composite, Place, Target, describe, is_host, is_operand, present


def is_replaced(value: Any) -> bool:
    """Whether assigning to one of its elements makes a new value."""
    return isinstance(value, Tensor) or tensors.is_small_array(value)


def select(trace: Trace, owner: Any, key: Any, *, is_attribute: bool) -> Any:
    """An attribute or an item. The result may be memory or a Target, which `memory.loaded` reads."""
    owner = present(owner)
    has_slice = isinstance(key, tuple) and any(isinstance(each, slice) for each in key) and not is_host(key)
    if tensors.is_small_array(owner) and (has_slice or (type(owner) is Vector and not is_host(key))):
        owner = tensors.as_tensor(trace, owner)
    if not is_attribute:
        return slices.sliced(trace, owner, key) or series.subscript(trace, owner, trace.needed(key))
    if tensors.has_lanes(owner) and key not in memory.element_type(trace, owner).fields and set(key) <= set("xyzw"):
        owner = tensors.as_tensor(trace, owner)
    elif tensors.is_small_array(owner) and not hasattr(owner, key):
        owner = tensors.as_tensor(trace, owner)
    return memory.attribute(trace, owner, key)


def _element(trace: Trace, holder: Target, whole: Any, index: Any, name: Hashable) -> Target:
    tensor = tensors.as_tensor(trace, whole)

    def change(value: Any) -> None:
        new = tensor.changed(trace, index, value)
        tensors.note_change(trace, whole, name)
        holder.set(new)

    return Target(lambda: tensor.subscript(trace, index), change)


def within(trace: Trace, holder: Any, key: Any, name: Hashable, *, is_attribute: bool) -> Any:
    """As `select`, for an assignment. `holder` is the owner, or its Target. `name` tells the way to it."""
    is_read = isinstance(holder, Target) and not isinstance(holder, ChosenPlace)
    owner = present(holder.get() if is_read else holder)
    if is_read and is_replaced(owner):
        index = (
            tensors.as_tensor(trace, owner).index_named(key) if is_attribute or isinstance(key, str) else present(key)
        )
        if index is None:
            raise Refusal(f"{describe(owner)} has no element {key}")
        return _element(trace, holder, owner, index, name)

    def get() -> Any:
        return memory.loaded(trace, select(trace, owner, key, is_attribute=is_attribute))

    if isinstance(owner, list) and not is_attribute:
        return Target(get, lambda value: objects.change_list(trace, owner, present(key), value))
    if isinstance(owner, Instance) and is_attribute:
        if objects.is_generated(owner.cls, "__setattr__"):
            return Target(get, lambda value: _refuse_frozen(owner))
        return Target(get, lambda value: owner.set(trace, key, value))
    return select(trace, owner, key, is_attribute=is_attribute)


def _refuse_frozen(owner: Instance) -> None:
    raise Refusal(f"{owner.cls.__name__} is frozen. Make a new one, as with dataclasses.replace")


def check(found: Any) -> None:
    """Refuses what cannot be assigned to."""
    if isinstance(found, Place) and found.root is None:
        raise Refusal(
            "this is a part of a copy, so the write would be lost. Write to the array's element, as in a[i].x = ..., "
            "or change hk.vec(a[i]) or a struct's .copy(). A dtype with the fields x, y and so on is a vector unless "
            "hk.struct names it"
        )
    if not (isinstance(found, (Place, Array, Target)) or (isinstance(found, Composite) and found.is_looped_over)):
        raise Refusal(
            "only an array's element can be changed, or a part of a list, a vector or an object that the kernel made"
        )


def snapshot(trace: Trace, value: Any) -> Any:
    """A struct's value now. A row stays a view, as in NumPy."""
    if isinstance(value, ChosenPlace) and not value.has_extents:
        return value.get()
    return trace.read(value) if isinstance(value, Place) and not value.extents else value


def store(trace: Trace, target: Any, value: Any) -> None:
    if isinstance(target, Target) and not isinstance(target, ChosenPlace):
        target.set(value)
        return
    value = snapshot(trace, value) if isinstance(value, ChosenPlace) else trace.needed(value)
    if isinstance(target, ChosenPlace):
        read = tensors.as_tensor(trace, value) if tensors.is_shaped(value) and not tensors.needs_sizes(value) else value
        target.each(trace, lambda place: store(trace, place, read))
    elif tensors.needs_sizes(target) and is_operand(value) and not tensors.has_lanes(value):
        trace.call(prelude.fill, [target, snapshot(trace, value)], {}, is_needed=False)
    elif isinstance(target, Target) or not (tensors.is_shaped(target) or tensors.is_shaped(value)):
        stores.store(trace, target, value)
    else:
        tensors.store(trace, target, value)
