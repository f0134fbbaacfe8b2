"""Where paths through the kernel meet. A name that differs among them gets a variable that holds all of its values."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from . import kinds, structs
from .device_type import DeviceType
from .errors import Refusal
from .kinds import BOOL, Kind
from .specialisation import same
from .state import Binding, Trace
from .values import Traced, Value, describe, is_operand, rebuilt

#: The name under which a function's or a conditional expression's result is joined.
RESULT = "<result>"


class Variable(NamedTuple):
    ref: int
    type: DeviceType


class Conflict(NamedTuple):
    """Stands for values that no variable can hold. Only reading it is an error."""

    reason: str


#: The variables that a name needs: none, one, or those of a tuple's items or a struct's parts.
Shape = Kind | list["Shape"] | None
Slot = Variable | list["Slot"] | None


def _is_sequence(value: object) -> bool:
    return isinstance(value, (tuple, list)) and not isinstance(value, (Kind, Conflict))


def _types(shape: Shape | Slot) -> object:
    return [_types(part) for part in shape] if isinstance(shape, list) else shape and shape.type


class Join:
    """The end of an `if`, of a helper or of an unrolled round. Each path calls `arrive`, and then comes `finish`."""

    def __init__(self, trace: Trace, role: str, names: Sequence[str]) -> None:
        self.trace = trace
        self.frame = trace.frame
        self.key = trace.key(role)
        self.line = self.frame.node.lineno
        self.depth = trace.depth
        self.carried = names
        self.arrivals: list[dict[str, Binding]] = []
        self.is_direct = True  #: No path has arrived from within a branch or a loop
        self.first_inner_node = trace.builder.mark()
        self.shapes = self.planned()
        self.slots = {name: self._open_slot(name, shape) for name, shape in self.shapes.items()}
        self.names_before = dict(self.frame.names)
        #: Jumps that leave this device loop for an outer one, each with the flag that tells so.
        self.passing: dict[tuple[Join, bool], int] = {}
        self.frame.joins.append(self)

    def planned(self) -> dict[str, Shape]:
        return self.trace.plan.shapes.get(self.key, {})

    def kind_of(self, value: object) -> Kind | None:
        return value if isinstance(value, Kind) else self.trace.kind(value) if is_operand(value) else None

    def _declare(self, name: str, shape: Shape, first: int = 0) -> Slot:
        if not isinstance(shape, Kind):
            return [self._declare(name, part) for part in shape] if shape else None
        ref = self.trace.builder.variable(shape.type.core, first)
        self.trace.builder.name(ref, name.strip("<>"))
        return Variable(ref, shape.type)

    def holds(self, type: DeviceType, value: object) -> bool:
        kind = self.kind_of(value)
        if kind is None or kind.type == type:
            return kind is not None
        is_real = kind.is_number and kind.type.family != "complex"
        return type.family != "struct" if is_real else kind.type.family == type.family == "complex"

    def _open_slot(self, name: str, shape: Shape) -> Slot:
        """Reuses the name's variable of an outer join if it has the same type. A new one starts with its value."""
        binding = self.frame.names.get(name)
        if not isinstance(shape, Kind) or name == RESULT:
            return self._declare(name, shape)
        known = [binding and binding.holder, *(join.slots.get(name) for join in self.frame.joins)]
        slot: Slot = next((each for each in known if isinstance(each, Variable) and each.type == shape.type), None)
        if slot is None and binding and self.holds(shape.type, binding.value):
            value = read(self.trace, binding)
            slot = self._declare(name, shape, self.trace.convert(value, shape.type))
            assert isinstance(slot, Variable)
            self.frame.names[name] = binding if isinstance(binding.value, Kind) else Binding(value, slot)
        return slot or self._declare(name, shape)

    def _store(self, slot: Slot, value: Any) -> None:
        # A value that does not fit is skipped: it changes the plan, so this pass is thrown away.
        if isinstance(slot, Variable) and self.holds(slot.type, value):
            self.trace.builder.assign(slot.ref, self.trace.convert(value, slot.type))
        elif isinstance(slot, list) and (_is_sequence(value) or structs.is_struct(value)):
            items = value if _is_sequence(value) else structs.parts(self.trace, value)
            for part, item in zip(slot, items, strict=False):
                self._store(part, item)

    def arrive(self) -> None:
        names = self.frame.names
        for name, slot in self.slots.items():
            if name in names and names[name].holder is not slot and not isinstance(names[name].value, Conflict):
                self._store(slot, read(self.trace, names[name]))
        self.arrivals.append(dict(names))
        self.is_direct &= self.trace.depth == self.depth

    def _is_outer(self, value: object) -> bool:
        if not isinstance(value, Traced):
            return not isinstance(value, Kind)
        return all(ref < self.first_inner_node for ref in (value.ref, *getattr(value, "indices", ())))

    def needs_no_variable(self, values: list[Any]) -> bool:
        return self._is_outer(values[0]) and all(same(values[0], value) for value in values)

    def shape_of(self, values: list[Any]) -> Shape:
        first = values[0]
        if all(_is_sequence(value) and type(value) is type(first) and len(value) == len(first) for value in values):
            parts = [self.shape_of(list(items)) for items in zip(*values, strict=False)]
            return parts if any(parts) else None
        found = [kind for kind in map(self.kind_of, values) if kind is not None]
        if len(found) != len(values) or self.needs_no_variable(values):
            return None
        if not any(map(structs.is_struct, values)):
            return self._common(found)
        if not (all(map(structs.is_struct, values)) and structs.can_join(self.trace, values, self.first_inner_node)):
            return None
        columns = zip(*(structs.parts(self.trace, value) for value in values), strict=False)
        return [self._common([self.trace.kind(part) for part in column]) for column in columns]

    def _common(self, found: list[Kind]) -> Kind:
        return functools.reduce(lambda a, b: kinds.either(a, b, self.trace.plan.precision), found)

    def merged(self, name: str, shape: Shape, slot: Slot, values: list[Any]) -> Any:
        """The value after the join."""
        if isinstance(shape, Kind) and isinstance(slot, Variable):
            return Value(self.trace.builder.read(slot.ref), shape)
        if isinstance(slot, list) and structs.is_struct(values[0]):
            refs = [self.trace.builder.read(part.ref) for part in slot if isinstance(part, Variable)]
            return structs.joined(self.trace, values[0], refs)
        if isinstance(shape, list) and isinstance(slot, list):
            columns = [list(column) for column in zip(*values, strict=False)]
            items = [self.merged(name, *each) for each in zip(shape, slot, columns, strict=False)]
            return next((item for item in items if isinstance(item, Conflict)), None) or rebuilt(type(values[0]), items)
        if all(same(values[0], value) for value in values) and self._is_outer(values[0]):
            return values[0]
        what = sorted({f"a traced {value}" if isinstance(value, Kind) else describe(value) for value in values})
        remedy = "Only numbers, structs and tuples of them can differ in that way"
        if len(what) == 1 and all(map(structs.is_struct, values)):
            what, remedy = ["a struct in one array", "elsewhere"], "Take a .copy() on each path"
        return next((value for value in values if isinstance(value, Conflict)), None) or Conflict(
            f"{'the result' if name == RESULT else name} is {' or '.join(what)}, depending on the path that the device "
            f"takes from line {self.line}. {remedy}"
        )

    def bind(self, name: str, shape: Shape, values: list[Any]) -> Binding:
        slot = self.slots.get(name)
        if _types(slot) != _types(shape):
            slot = self._declare(name, shape)
        if isinstance(slot, Variable):
            return Binding(shape, slot)
        return Binding(self.merged(name, shape, slot, values))

    def arrived(self, name: str) -> list[Any]:
        return [names[name].value for names in self.arrivals if name in names]

    def shapes_found(self) -> dict[str, Shape]:
        found = {name: self.shape_of(values) for name in self.carried if (values := self.arrived(name))}
        return {name: shape for name, shape in found.items() if shape}

    def learn(self, shapes: dict[str, Shape]) -> None:
        self.trace.plan.shapes[self.key] = shapes
        self.trace.plan_changed |= list(shapes) != list(self.shapes) or any(
            _types(shape) != _types(self.shapes[name]) for name, shape in shapes.items()
        )

    def finish(self) -> None:
        self.frame.joins.pop()
        self.trace.is_reachable = bool(self.arrivals)
        if len(self.arrivals) == 1 and self.is_direct and self.key not in self.trace.plan.left_early:
            self.learn({})
            self.frame.names = self.arrivals[0]
        elif self.arrivals:
            shapes = self.shapes_found()
            self.learn(shapes)
            # What a path assigned and nobody reads is dropped, since its value is out of scope from here on.
            first = self.arrivals[0]
            self.frame.names = {name: each for name, each in first.items() if each is self.names_before.get(name)}
            for name in self.carried:
                if values := self.arrived(name):
                    self.frame.names[name] = self.bind(name, shapes.get(name), values)


class LoopJoin(Join):
    """The top of a loop on the device, which is also where it ends."""

    def __init__(self, trace: Trace, names: Sequence[str]) -> None:
        super().__init__(trace, "loop", names)
        self.arrive()
        self._enter(self.shapes, self.arrivals[:1])
        self.has_exit = False

    def needs_no_variable(self, values: list[Any]) -> bool:
        return False

    def planned(self) -> dict[str, Shape]:
        self.shapes = super().planned()
        self.arrivals = [self.frame.names]
        shapes = self.shapes_found()
        self.arrivals = []
        return shapes

    def _grown(self, before: Shape, now: Shape) -> Shape:
        if isinstance(before, Kind) and isinstance(now, Kind):
            return kinds.widened(before, kinds.either(before, now, self.trace.plan.precision))
        if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
            return [self._grown(*pair) for pair in zip(before, now, strict=False)]
        return now

    def shapes_found(self) -> dict[str, Shape]:
        grown = {name: self._grown(self.shapes.get(name), shape) for name, shape in super().shapes_found().items()}
        return {**{name: shape for name, shape in self.shapes.items() if not self.arrived(name)}, **grown}

    def _enter(self, shapes: dict[str, Shape], arrivals: list[dict[str, Binding]]) -> None:
        self.frame.names = dict(self.arrivals[0])
        for name in self.carried:
            values = [names[name].value for names in arrivals if name in names]
            if values and not isinstance(shapes.get(name), list):
                self.frame.names[name] = self.bind(name, shapes.get(name), values)

    def read_tuples(self, shapes: dict[str, Shape] | None = None) -> None:
        """Tuples and structs are read from their variables at once, so this is called within the loop and after it."""
        for name, shape in (self.shapes if shapes is None else shapes).items():
            if isinstance(shape, list) and (values := self.arrived(name)):
                self.frame.names[name] = self.bind(name, shape, values)

    def finish(self) -> None:
        self.frame.joins.pop()
        shapes = self.shapes_found()
        # The body relied on the bounds too.
        self.trace.plan_changed |= shapes != self.shapes
        self.trace.plan.shapes[self.key] = shapes
        self._enter(shapes, self.arrivals)
        self.read_tuples(shapes)
        for name in self.carried:
            if name in self.arrivals[0] and not isinstance(self.arrivals[0][name].value, Conflict):
                if isinstance(value := self.frame.names[name].value, Conflict):
                    raise Refusal(value.reason)
        self.trace.is_reachable = self.has_exit


def read(trace: Trace, binding: Binding) -> Any:
    if isinstance(binding.value, Conflict):
        raise Refusal(binding.value.reason)
    if isinstance(binding.value, Kind):
        assert binding.holder is not None
        return Value(trace.builder.read(binding.holder.ref), binding.value)
    return binding.value


def write(trace: Trace, name: str, value: object) -> None:
    """Binds a name. If an open join has a variable for it, that is set at once, so the text reads like the source."""
    frame = trace.frame
    slot = next((join.slots[name] for join in reversed(frame.joins) if name in join.slots), None)
    if isinstance(value, Value) and isinstance(slot, Variable) and slot.type == value.kind.type and not value.real:
        trace.builder.assign(slot.ref, value.ref)
        frame.names[name] = Binding(value.kind, slot)
        return
    if isinstance(value, Traced) and value.ref:
        trace.builder.name(value.ref, name)
    frame.names[name] = Binding(value)


def _emit_jump(trace: Trace, target: Join, goes_on: bool, flag: int = 0) -> None:
    builder = trace.builder
    innermost = trace.device_loops[-1]
    if flag:
        builder.assign(flag, trace.convert(False, BOOL))
    if innermost is target:
        builder.continue_loop() if goes_on else builder.break_loop()
        return
    if (target, goes_on) not in innermost.passing:
        innermost.passing[target, goes_on] = builder.function_variable(BOOL.core)
        builder.name(innermost.passing[target, goes_on], "leaving")
    builder.assign(innermost.passing[target, goes_on], trace.convert(True, BOOL))
    builder.break_loop()


def jump(trace: Trace, target: Join, *, goes_on: bool = False) -> None:
    """Goes to the target's end, or with `goes_on` to its next round if it has one."""
    target.arrive()
    trace.is_reachable = False
    if isinstance(target, LoopJoin):
        target.has_exit |= not goes_on
        _emit_jump(trace, target, goes_on)
    elif target in trace.device_loops:
        _emit_jump(trace, target, False)
    elif trace.depth != target.depth:
        trace.plan.left_early.add(target.key)
        trace.plan_changed = True


@contextmanager
def device_loop(trace: Trace, join: Join) -> Iterator[None]:
    """The body of a loop that the builder has begun."""
    trace.device_loops.append(join)
    trace.depth += 1
    yield
    trace.depth -= 1
    trace.device_loops.pop()
    trace.builder.end()
    for (target, goes_on), flag in join.passing.items():
        trace.builder.begin_if(flag)
        _emit_jump(trace, target, goes_on, flag)
        trace.builder.end()


@contextmanager
def block(trace: Trace, role: str, names: Sequence[str]) -> Iterator[Join]:
    """Code that can be left early. A device has no goto, so where it is, it becomes a loop of one round."""
    join = Join(trace, role, names)
    if join.key in trace.plan.left_early:
        trace.builder.begin_loop()
        with device_loop(trace, join):
            yield join
            if trace.is_reachable:
                join.arrive()
            trace.builder.break_loop()
    else:
        yield join
        if trace.is_reachable:
            join.arrive()
    join.finish()
