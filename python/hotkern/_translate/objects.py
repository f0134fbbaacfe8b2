"""Instances of the user's classes, and the lists and attributes that a kernel changes.

A change in straight-line code is made on the host. Any other makes the next pass keep that list or attribute in memory
of the work-item's own, from where it is created. So all names for it see the change, as in Python.
"""

from __future__ import annotations

import ast
import dataclasses
import inspect
from collections.abc import Hashable, Iterator, Sequence
from types import FunctionType
from typing import Any

from .._spread import Unbound
from . import kinds, memory, series, tensors
from .errors import Question, Refusal
from .specialisation import has_own_operators, is_standard
from .state import Origin, Trace
from .tensors import Tensor
from .values import Action, Composite, Target, Value, class_of, describe, is_operand, rebuilt

_MAX_CELLS = 1024


def structure_of(trace: Trace, value: Any, leaves: list[Any]) -> Any:
    """Adds the value's numbers to `leaves`, and returns what else is needed to make it again."""
    if isinstance(value, Tensor) or tensors.is_small_array(value):
        tensor = tensors.as_tensor(trace, value)
        leaves += tensor.items.flat
        return Tensor, tensor.shape, tensor.is_value
    if isinstance(value, tuple):
        return type(value), [structure_of(trace, item, leaves) for item in value]
    if isinstance(value, Instance) and not any(isinstance(field, Cells) for field in value.fields.values()):
        value.origin.is_direct = False
        return Instance, value.cls, {name: structure_of(trace, field, leaves) for name, field in value.fields.items()}
    leaves.append(value)
    return None


def _cell_structure(trace: Trace, value: Any, leaves: list[Any]) -> Any:
    structure = structure_of(trace, value, leaves)
    for leaf in leaves:
        if not is_operand(leaf) or trace.kind(leaf).type.family == "struct":
            raise Refusal(
                f"a list or an attribute that changes in a branch or a loop cannot hold {describe(leaf)}. "
                "It takes numbers, vectors, and tuples and unchanged objects of them"
            )
    return structure


def restored(structure: Any, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    cls, *details = structure
    if cls is Tensor:
        return Tensor(tensors.items_of(leaves, details[0]), is_value=details[1])
    if cls is Instance:
        return Instance(details[0], {name: restored(each, leaves) for name, each in details[1].items()}, Origin())
    return rebuilt(cls, [restored(each, leaves) for each in details[0]])


def _likeness(structure: Any) -> Any:
    return structure[:2] if structure and structure[0] is Tensor else structure


class Cells(Composite):
    """A list in memory, or with one item an attribute. Each of an item's numbers has an array of its own."""

    cls = list
    is_looped_over = True

    def __init__(self, trace: Trace, key: Hashable, items: list[Any], *, is_attribute: bool = False) -> None:
        if not 0 < len(items) <= _MAX_CELLS:
            raise Refusal(f"a list that changes on the device has 1 to {_MAX_CELLS} items. Use hk.per_thread")
        trace.leave_host()
        self.key, self.count, self.is_attribute = key, len(items), is_attribute
        leaves: list[Any] = []
        self.structure = _cell_structure(trace, items[0], leaves)
        self.kinds = trace.plan.cells.setdefault((key, repr(_likeness(self.structure))), list(map(trace.kind, leaves)))
        self.types = [kind.type for kind in self.kinds]
        self.ref = trace.builder.mark()
        self.refs = [trace.builder.array("thread", type.core, (self.count,)) for type in self.types]
        self.number = trace.add_array(self)
        self._originals = [item for item in items if isinstance(item, Tensor) or tensors.is_small_array(item)]
        self._changes: list[Hashable] = []
        for position, item in enumerate(items):
            self._store(trace, position, item)

    def describe(self) -> str:
        return f"a list of {self.count}"

    def length(self, trace: Trace) -> int:
        return self.count

    def example(self) -> Any:
        """An item with kinds in place of its numbers."""
        return restored(self.structure, iter(self.kinds))

    def _places(self, trace: Trace, index: Any) -> list[int]:
        position = memory.from_start(trace, index, lambda: self.count)
        node = trace.convert(position, kinds.promoted(trace.kind(position)).type)
        return [trace.builder.element(ref, (node,)) for ref in self.refs]

    def load(self, trace: Trace, index: Any) -> Any:
        if self._changes:
            raise Refusal(
                "a vector or matrix in this was changed through another name, which on the device does not reach it. "
                "Assign the changed one back first, or give the other name a .copy()"
            )
        refs = [trace.builder.read(place) for place in self._places(trace, index)]
        numbers = (
            Value(trace.builder.cast(kind.type.core, ref), kind) for ref, kind in zip(refs, self.kinds, strict=True)
        )
        item = restored(self.structure, numbers)
        if isinstance(item, Tensor):
            item.sources = frozenset([tensors.Stored(self._originals, self._changes)])
        return item

    def _store(self, trace: Trace, index: Any, item: Any) -> None:
        self._changes.clear()
        leaves: list[Any] = []
        if _likeness(_cell_structure(trace, item, leaves)) != _likeness(self.structure):
            raise Refusal(f"this holds {describe(self.load(trace, 0))}, and cannot change to {describe(item)}")
        for at, (place, leaf) in enumerate(zip(self._places(trace, index), leaves, strict=True)):
            before = self.kinds[at]
            self.kinds[at] = kinds.widened(before, kinds.either(before, trace.kind(leaf), trace.plan.precision))
            trace.plan_changed |= self.kinds[at] != before
            if self.kinds[at].cases:
                raise Refusal("this would hold both floats and 64-bit integers. Give all its values one NumPy type")
            trace.builder.assign(place, trace.convert(leaf, self.types[at], is_modular=True))

    def subscript(self, trace: Trace, index: Any) -> Any:
        if isinstance(index, slice):
            return [self.load(trace, position) for position in range(self.count)[index]]
        return Target(lambda: self.load(trace, index), lambda item: self._store(trace, index, item))

    def attribute(self, trace: Trace, name: str) -> Any:
        if name != "copy":
            raise Refusal(f"a list that changes in a branch or a loop keeps its length, and has no {name}")
        return Action(lambda: series.unrolled(trace, self))


def keep_in_memory(trace: Trace, keys: frozenset[Hashable], what: str) -> None:
    if keys <= trace.plan.changed:
        raise Refusal(
            f"{what} is a copy of one among several, or is the host's, so a change would not reach all names for it. "
            "Make a new one with the change, or pass an array and write to that"
        )
    trace.plan.changed |= keys
    trace.restart()


def created(trace: Trace, value: Any) -> Any:
    """Called with the result of an expression that may have made a list."""
    if type(value) is not list or id(value) in trace.origins or id(value) in trace.host.found:
        return value
    value[:] = [created(trace, item) for item in value]
    origin = trace.origin_here(value)
    if origin.keys <= trace.plan.changed:
        return Cells(trace, next(iter(origin.keys)), value)
    trace.origins[id(value)] = origin
    return value


def change_list(trace: Trace, items: list[Any], index: Any, value: Any) -> None:
    origin = trace.origins.get(id(items), Origin())
    if isinstance(index, int) and trace.is_in_line_with(origin) and not origin.was_iterated:
        items[index] = value
    else:
        keep_in_memory(trace, origin.keys, "this list")


def list_method(trace: Trace, items: list[Any], name: str, arguments: list[Any]) -> Any:
    if name == "copy":
        return list(items)
    if not trace.is_in_line_with(trace.origins.get(id(items), Origin())):
        raise Refusal(
            f"a kernel cannot change a host container, and {name} cannot be in a branch or a loop on the device. "
            "Make the list at its full length, as in [0.0] * 8, or use a comprehension or hk.per_thread"
        )
    return getattr(items, name)(*([series.unrolled(trace, *arguments)] if name == "extend" else arguments))


class Instance(Composite):
    """An object that was made in the kernel, or that stands for an argument."""

    def __init__(self, cls: type, fields: dict[str, Any], origin: Origin, *, is_whole: bool = True) -> None:
        self.cls, self.fields, self.origin = cls, fields, origin
        self.is_whole = is_whole  #: Otherwise the call supplies only the attributes that were asked for

    def describe(self) -> str:
        return f"a {self.cls.__name__}"

    def _special(self, trace: Trace, name: str, *arguments: Any) -> Any:
        if not has_own_operators(self.cls, name):
            raise Refusal(f"{self.describe()} has no {name}")
        return trace.call(memory.bound(trace, self, self.cls, name), list(arguments), {})

    def length(self, trace: Trace) -> Any:
        return self._special(trace, "__len__")

    def subscript(self, trace: Trace, index: Any) -> Any:
        return Target(
            lambda: self._special(trace, "__getitem__", index),
            lambda value: self._special(trace, "__setitem__", index, value),
        )

    def _names_read(self, trace: Trace) -> Iterator[str]:
        """The attributes that the current function seems to read, so that they need not be asked for one by one."""
        frame = trace.frame
        for node in ast.walk(frame.definition):
            if isinstance(node, ast.Attribute) and frame.arguments.get(getattr(node.value, "id", "")) is self:
                yield node.attr

    def has(self, trace: Trace, name: str) -> bool:
        if not self.is_whole and name not in self.fields:
            trace.plan.settings.needs.add_attributes(self.cls, name, *self._names_read(trace))
            raise Question(f"the attribute {name} is needed")
        value = self.fields.get(name, Unbound.OF_CLASS)
        if value is Unbound.OF_CLASS and not hasattr(self.cls, name):
            return bool(trace.host.call(hasattr, self.cls, name, has_state=True))  # the class may gain it
        return value is not Unbound.ABSENT

    def attribute(self, trace: Trace, name: str) -> Any:
        if name == "__class__":
            return self.cls
        if not self.has(trace, name):
            raise Refusal(f"{self.describe()} has no attribute {name}")
        if (value := self.fields.get(name, Unbound.OF_CLASS)) is Unbound.OF_CLASS:
            return memory.bound(trace, self, self.cls, name)
        return value.load(trace, 0) if isinstance(value, Cells) and value.is_attribute else value

    def set(self, trace: Trace, name: str, value: Any) -> None:
        member, old = getattr(self.cls, name, None), self.fields.get(name)
        keys: frozenset[Hashable] = frozenset((key, name) for key in self.origin.keys)
        if isinstance(member, property):
            trace.call(trace.host.attribute(self.cls, name).fset, [self, value], {})
        elif isinstance(old, Cells) and old.is_attribute:
            old.subscript(trace, 0).set(value)
        elif name not in self.fields and self.origin.is_direct and keys <= trace.plan.changed:
            if not trace.is_in_line_with(self.origin):
                raise Refusal(f"the attribute {name} is first set in a branch or a loop. Give it a value before")
            self.fields[name] = Cells(trace, next(iter(keys)), [value], is_attribute=True)
        elif trace.is_in_line_with(self.origin):
            self.fields[name] = value
        else:
            keep_in_memory(trace, keys, f"this {self.cls.__name__}")


class Super(Composite):
    """What `super()` gives in the current function."""

    def __init__(self, trace: Trace) -> None:
        function = trace.frame.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if "__class__" not in cells or not trace.frame.arguments:
            raise Refusal("super() needs a method around it")
        self.owner, self.after = next(iter(trace.frame.arguments.values())), cells["__class__"].cell_contents

    def describe(self) -> str:
        return f"the base of {self.after.__name__}"

    def attribute(self, trace: Trace, name: str) -> Any:
        order = class_of(self.owner).__mro__
        base = next((base for base in order[order.index(self.after) + 1 :] if name in vars(base)), None)
        if name == "__init__" and base is object:
            return Action(lambda: None)
        if name == "__init__" and base is not None and is_generated(base, name):
            return Action(lambda *given, **named: _set_fields(trace, self.owner, base, given, named))
        return super().attribute(trace, name) if base is None else memory.bound(trace, self.owner, base, name)


def is_generated(cls: type, name: str) -> bool:
    """Whether `dataclass` wrote the method, which then has no source."""
    code = getattr(inspect.unwrap(getattr(cls, name, len)), "__code__", None)
    return (
        dataclasses.is_dataclass(cls)
        and code is not None
        and code.co_filename == "<string>"
        and (getattr(code, "co_qualname", "__create_fn__").startswith("__create_fn__"))
    )


def can_make(cls: object) -> bool:
    if not isinstance(cls, type) or any(is_standard(base) and base.__module__ != "typing" for base in cls.__mro__[:-1]):
        return False
    return cls is not object and not has_own_operators(cls, "__new__", "__getattribute__", "__getattr__")


def _set_fields(trace: Trace, made: Instance, cls: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> None:
    try:
        given = inspect.signature(cls.__init__).bind(made, *arguments, **keywords).arguments
    except TypeError as error:
        raise Refusal(f"{cls.__name__}(): {error}") from None
    stored, passed_on = {field.name for field in dataclasses.fields(cls)}, []
    for name, field in cls.__dataclass_fields__.items():
        if name in given:
            value = given[name]
        elif field.default_factory is not dataclasses.MISSING:
            value = created(trace, trace.call(field.default_factory, [], {}))
        else:
            value = trace.host.watch(field.default)
        if name in stored and value is not dataclasses.MISSING:
            made.set(trace, name, value)
        elif name in inspect.signature(cls.__init__).parameters:  # an InitVar
            passed_on.append(value)
    if hasattr(cls, "__post_init__"):
        trace.call(memory.bound(trace, made, made.cls, "__post_init__"), passed_on, {})


def make(trace: Trace, cls: type, arguments: list[Any], keywords: dict[str, Any]) -> Instance:
    if has_own_operators(cls, "__setattr__") and not is_generated(cls, "__setattr__"):
        raise Refusal(f"{cls.__name__} has its own __setattr__, which a kernel does not support")
    made = Instance(cls, {}, trace.origin_here(None))
    initialise = trace.host.attribute(cls, "__init__")
    if is_generated(cls, "__init__"):
        _set_fields(trace, made, cls, arguments, keywords)
    elif isinstance(initialise, FunctionType):
        trace.call(initialise, [made, *arguments], keywords, is_needed=False)
    return made


def field_values(trace: Trace, owner: Any, *, compared: bool = False) -> dict[str, Any]:
    """Of a dataclass, which may be the host's: the fields that its constructor takes, or those that `==` compares."""
    cls = owner.cls if isinstance(owner, Instance) else type(owner)
    names = [field.name for field in dataclasses.fields(cls) if (field.compare if compared else field.init)]
    return {name: memory.attribute(trace, owner, name) for name in names}


def copy(trace: Trace, original: Instance) -> Instance:
    made = Instance(original.cls, {}, trace.origin_here(None))
    for name in original.fields:
        made.set(trace, name, original.attribute(trace, name))
    return made


def replace(trace: Trace, owner: Any, /, **changes: Any) -> Any:
    """`dataclasses.replace`."""
    return make(trace, memory.attribute(trace, owner, "__class__"), [], field_values(trace, owner) | changes)
