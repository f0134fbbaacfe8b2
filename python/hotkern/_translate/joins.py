"""Where paths through the kernel meet. A name that differs among them gets a variable that holds all of its values."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import kinds, linear, outlines, structs, targets, variables
from .device_type import DeviceType
from .errors import Refusal
from .kinds import BOOL, Kind
from .linear import Facts
from .objects import Cells, Instance
from .outlines import MISSING, Meeting, Outline, is_sequence
from .specialisation import fingerprint, same
from .state import Binding, Frame, Trace, Variable
from .tensors import Tensor
from .values import Element, Placeholder, Traced, Value, describe, form_of, is_host, is_operand
from .variables import Conflict, layout, read

#: The name under which a function's or a conditional expression's result is joined.
RESULT = "<result>"


class Path(dict[str, Binding]):
    """The names on one path that arrives at a join, and what is known of integers there."""

    def __init__(self, names: dict[str, Binding], facts: Facts) -> None:
        super().__init__(names)
        self.facts = facts


@dataclass
class Parts:
    """The shapes or the variables of the parts of a tuple, a struct or any other value with an outline."""

    outline: Outline
    parts: list[Any]


#: The variables that a name needs: none, one, or those of its parts.
Shape = Kind | Parts | None
Slot = Variable | Parts | None


def _types(shape: Shape | Slot) -> object:
    if isinstance(shape, Parts):
        return shape.outline, [_types(part) for part in shape.parts]
    return shape and layout(shape)


def _with_signs(shape: Shape, found: list[tuple[Any, Facts]]) -> Shape:
    """Marks the integers that are not negative on any path, given the value and the facts of each."""
    if isinstance(shape, Parts) and all(is_sequence(value) and len(value) == len(shape.parts) for value, _ in found):
        columns = ([(value[n], facts) for value, facts in found] for n in range(len(shape.parts)))
        is_items = isinstance(shape.outline, outlines.Items)
        return Parts(shape.outline, list(map(_with_signs, shape.parts, columns))) if is_items else shape
    if not isinstance(shape, Kind) or not shape.is_integer or shape.cases or shape.low >= 0 or shape.is_natural:
        return shape
    is_natural = all(
        isinstance(value, (int, np.integer, Value)) and linear.proves(facts, form_of(value)) for value, facts in found
    )
    return shape._replace(is_natural=is_natural)


class Join:
    """The end of an `if`, of a helper or of an unrolled round. Each path calls `arrive`, and then comes `finish`."""

    def __init__(self, trace: Trace, role: str, names: Sequence[str]) -> None:
        self.trace = trace
        self.frame = trace.frame
        self.key = trace.key(role)
        self.line = self.frame.node.lineno
        self.depth = trace.depth
        self.carried = names
        self.arrivals: list[Path] = []
        self.is_direct = True  #: No path has arrived from within a branch or a loop
        self.first_inner_node = trace.builder.mark()
        self.meeting = Meeting(trace, self.first_inner_node)
        self.first_origin = len(trace.new_origins)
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

    def _declare(self, name: str, shape: Shape) -> Slot:
        if isinstance(shape, Parts):
            return Parts(shape.outline, [self._declare(name, part) for part in shape.parts])
        return shape and variables.declare(self.trace, name, shape)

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
        slot: Slot = next(
            (each for each in known if isinstance(each, Variable) and layout(each) == layout(shape)), None
        )
        if slot is None and binding and self.holds(shape.type, binding.value):
            value = read(self.trace, binding)
            slot = variables.declare(self.trace, name, shape, value)
            self.frame.names[name] = binding if isinstance(binding.value, Kind) else Binding(value, slot)
        return slot or self._declare(name, shape)

    def _store(self, slot: Slot, value: Any) -> None:
        # A value that does not fit is skipped: it changes the plan, so this pass is thrown away.
        if isinstance(slot, Variable) and self.holds(slot.type, value):
            variables.store(self.trace, slot, value)
        elif isinstance(slot, Parts) and value is not MISSING:
            items = slot.outline.parts_of(self.meeting._replace(reads=True), value)
            for part, item in zip(slot.parts, items or (), strict=False):
                self._store(part, item)

    def arrive(self) -> None:
        names = self.frame.names
        for name in names.keys() & self.carried:
            if (value := self.trace.narrowed(names[name].value)) is not names[name].value:
                names[name] = Binding(value)
        for name, slot in self.slots.items():
            if name in names and names[name].holder is not slot and not isinstance(names[name].value, Conflict):
                self._store(slot, read(self.trace, names[name]))
        self.arrivals.append(Path(names, self.trace.facts))
        if self.trace.depth != self.depth:
            self.is_direct = False
            for origin in self.trace.new_origins[self.first_origin :]:
                origin.is_direct = False

    def _is_outer(self, value: object) -> bool:
        if not isinstance(value, Traced):
            return not isinstance(value, Kind)
        return all(ref < self.first_inner_node for ref in (value.ref, *getattr(value, "indices", ())))

    def needs_no_variable(self, values: list[Any]) -> bool:
        return self._is_outer(values[0]) and all(same(values[0], value) for value in values)

    def shape_of(self, values: list[Any], earlier: Shape = None) -> Shape:
        """`earlier` is the shape that an earlier pass found, if that has seen more of the values."""
        if not values:
            return earlier
        if isinstance(earlier, Parts) and (columns := outlines.columns(self.meeting, earlier.outline, values)):
            return self._shape_of_parts(earlier.outline, columns, values, earlier.parts)
        found = [kind for kind in map(self.kind_of, values) if kind is not None]
        if len(found) == len(values) and self.needs_no_variable(values):
            return None
        if len(found) == len(values) and not any(map(structs.is_struct, values)):
            return self._common(found)
        are_same = all(same(values[0], value) for value in values) and self._is_outer(values[0])
        is_opened = is_sequence(values[0]) or isinstance(values[0], (Tensor, Instance)) or structs.is_struct(values[0])
        if (are_same and not is_opened) or not (outline := outlines.common(self.meeting, values)):
            return None
        columns = outlines.columns(self.meeting, outline, values) or []
        return self._shape_of_parts(outline, columns, values, [None] * len(columns))

    def _shape_of_parts(
        self, outline: Outline, columns: list[list[Any]], values: list[Any], earlier: list[Shape]
    ) -> Shape:
        if isinstance(outline, outlines.Struct):
            return Parts(outline, [self._common([self.trace.kind(part) for part in column]) for column in columns])
        parts = [self.shape_of(*pair) for pair in zip(columns, earlier, strict=False)]
        # Equal lists and objects may yet be changed apart.
        is_tuple = isinstance(outline, outlines.Items) and outline.cls is not list
        are_one = is_tuple or all(value is values[0] for value in values)
        return None if are_one and not any(parts) else Parts(outline, parts)

    def _common(self, found: list[Kind]) -> Kind:
        return functools.reduce(lambda a, b: kinds.either(a, b, self.trace.plan.precision), found)

    def merged(self, name: str, shape: Shape, slot: Slot, values: list[Any]) -> Any:
        """The value after the join."""
        if isinstance(shape, Kind) and isinstance(slot, Variable):
            return variables.load(self.trace, slot, shape)
        if isinstance(shape, Parts) and isinstance(slot, Parts):
            columns = outlines.columns(self.meeting, shape.outline, values) or [[] for _ in shape.parts]
            items = [self.merged(name, *each) for each in zip(shape.parts, slot.parts, columns, strict=False)]
            conflict = next((item for item in items if isinstance(item, Conflict)), None)
            return conflict or shape.outline.built(self.meeting, items, values)
        if not values:
            return Conflict(f"{name} is None before the loop at line {self.line}, and then holds what no variable can")
        if all(same(values[0], value) for value in values) and self._is_outer(values[0]):
            return values[0]
        what = sorted({f"a traced {value}" if isinstance(value, Kind) else describe(value) for value in values})
        remedy = (
            "Only numbers, vectors, structs, arrays of one kind, None and what is made of them can differ in that way"
        )
        if any(isinstance(value, Cells) and value.is_attribute for value in values):
            what, remedy = (
                ["an object that is changed", "another"],
                "Set its fields, or never change it and make new ones",
            )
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
        if isinstance(slot, Variable) and isinstance(shape, Kind):
            return variables.held_in(slot, shape)
        return Binding(self.merged(name, shape, slot, values))

    def arrived(self, name: str) -> list[Any]:
        return [names[name].value for names in self.arrivals if name in names]

    def earlier_shape(self, name: str) -> Shape:
        """What other paths than those that have arrived are known to bring."""
        return None

    def shapes_found(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {}
        for name in self.carried:
            if (values := self.arrived(name)) and (shape := self.shape_of(values, self.earlier_shape(name))):
                found = [(path[name].known or path[name].value, path.facts) for path in self.arrivals if name in path]
                shapes[name] = _with_signs(shape, found)
        return shapes

    def learn(self, shapes: dict[str, Shape]) -> None:
        self.trace.plan.shapes[self.key] = shapes
        self.trace.plan_changed |= list(shapes) != list(self.shapes) or any(
            _types(shape) != _types(self.shapes[name]) for name, shape in shapes.items()
        )

    def finish(self) -> None:
        self.frame.joins.pop()
        self.trace.is_reachable = bool(self.arrivals)
        if self.arrivals:
            shared = set.intersection(*(set(map(id, path.facts)) for path in self.arrivals))
            self.trace.facts = tuple(fact for fact in self.arrivals[0].facts if id(fact) in shared)
        if len(self.arrivals) == 1 and self.is_direct and self.key not in self.trace.plan.left_early:
            self.learn({})
            self.frame.names = self.arrivals[0]
        elif self.arrivals:
            shapes = self.shapes_found()
            self.learn(shapes)
            # What a path assigned and nobody reads is dropped, since its value is out of scope from here on.
            before = self.names_before.items()
            self.frame.names = {
                name: each for name, each in before if all(path.get(name) is each for path in self.arrivals)
            }
            for name in self.carried:
                if values := self.arrived(name):
                    self.frame.names[name] = self.bind(name, shapes.get(name), values)


def _has_all_variables(shape: Shape) -> bool:
    return all(map(_has_all_variables, shape.parts)) if isinstance(shape, Parts) else shape is not None


def _likeness(value: Any) -> object:
    """Equal in two passes for values that a loop's variables would hold in the same way. None if they cannot."""
    if is_sequence(value):
        parts = [_likeness(item) for item in value]
        return None if None in parts else (type(value), parts)
    if isinstance(value, Element):
        return value.address
    if isinstance(value, Kind) or is_operand(value):
        return "struct" if structs.is_struct(value) else "number"
    return [fingerprint(value)] if is_host(value) and not isinstance(value, Conflict) else None


class LoopJoin(Join):
    """The top of a loop on the device, which is also where it ends."""

    def __init__(self, trace: Trace, names: Sequence[str], seeded: frozenset[str]) -> None:
        """`seeded` has the names that the body can set without reading them."""
        super().__init__(trace, "loop", names)
        self.seeded = seeded
        self.rounds: list[Path] = []  #: The paths that go on to another round
        self.arrive()
        earlier = trace.plan.set_in_loop.get(self.key, {})
        #: Names that have no value before the loop, each with an example of those that an earlier round leaves
        self.examples = {name: example for name, example in earlier.items() if name not in self.arrivals[0]}
        self._enter(self.shapes, self.arrivals[:1], self.examples)
        self.has_exit = False

    def go_on(self) -> None:
        self.arrive()
        self.rounds.append(self.arrivals[-1])

    def needs_no_variable(self, values: list[Any]) -> bool:
        return False

    def earlier_shape(self, name: str) -> Shape:
        return self.shapes.get(name)

    def planned(self) -> dict[str, Shape]:
        self.shapes = super().planned()
        self.arrivals = [Path(self.frame.names, self.trace.facts)]
        shapes = self.shapes_found()
        self.arrivals = []
        return shapes

    def _grown(self, before: Shape, now: Shape) -> Shape:
        if isinstance(before, Kind) and isinstance(now, Kind):
            return kinds.widened(before, kinds.either(before, now, self.trace.plan.precision))
        if isinstance(before, Parts) and isinstance(now, Parts) and before.outline == now.outline:
            return Parts(now.outline, [self._grown(*pair) for pair in zip(before.parts, now.parts, strict=False)])
        return now

    def shapes_found(self) -> dict[str, Shape]:
        grown = {name: self._grown(self.shapes.get(name), shape) for name, shape in super().shapes_found().items()}
        return {**{name: shape for name, shape in self.shapes.items() if not self.arrived(name)}, **grown}

    def _enter(self, shapes: dict[str, Shape], arrivals: list[Path], examples: dict[str, Any]) -> None:
        self.frame.names = dict(self.arrivals[0])
        self.trace.facts = self.arrivals[0].facts
        for name in self.carried:
            values = [path[name].value for path in arrivals if name in path]
            values += [examples[name]] if name in examples else []
            if values and not isinstance(shapes.get(name), Parts):
                self.frame.names[name] = self.bind(name, shapes.get(name), values)

    def read_tuples(self, shapes: dict[str, Shape] | None = None) -> None:
        """Tuples and structs are read from their variables at once, so this is called within the loop and after it."""
        for name, shape in (self.shapes if shapes is None else shapes).items():
            values = self.arrived(name) or ([self.examples[name]] if name in self.examples else [])
            if isinstance(shape, Parts) and values:
                self.frame.names[name] = self.bind(name, shape, values)

    def _learn_examples(self, shapes: dict[str, Shape]) -> None:
        examples = {}
        for name in self.carried:
            values = [path[name].value for path in self.rounds if name in path]
            if name in self.arrivals[0] or not values:
                continue
            likenesses = [_likeness(value) for value in values]
            has_variables = name in shapes or is_host(values[0])
            are_alike = likenesses[0] is not None and likenesses.count(likenesses[0]) == len(likenesses)
            if (are_alike and has_variables) or (likenesses[0] is None and _has_all_variables(shapes.get(name))):
                examples[name] = values[0]
            else:
                examples[name] = Conflict(
                    f"{name} may still have its value from an earlier round of the loop at line {self.line}, and only "
                    "numbers, structs and tuples of them can be kept in that way. Set it in each round"
                )
        before, now = ({name: _likeness(each) for name, each in found.items()} for found in (self.examples, examples))
        self.trace.plan_changed |= before != now
        self.trace.plan.set_in_loop[self.key] = examples

    def finish(self) -> None:
        self.frame.joins.pop()
        shapes = self.shapes_found()
        # The body relied on the bounds too.
        self.trace.plan_changed |= shapes != self.shapes
        self.trace.plan.shapes[self.key] = shapes
        self._learn_examples(shapes)
        self._enter(shapes, self.arrivals, {})
        self.read_tuples(shapes)
        for name in self.carried:
            if name in self.arrivals[0] and not isinstance(self.arrivals[0][name].value, Conflict):
                if isinstance(value := self.frame.names[name].value, Conflict):
                    raise Refusal(value.reason)
        self.trace.is_reachable = self.has_exit


def carried_by(trace: Trace, node: ast.AST) -> list[str]:
    """The names that may have other values after this `if` or loop, and that are read later."""
    frame = trace.frame
    changed = frame.liveness.changed[node] & frame.names.keys()
    vectors = [name for name in changed if targets.is_replaced(frame.names[name].value)]
    return sorted({*frame.liveness.carried[node], *vectors})


def unbound(trace: Trace, frame: Frame, name: str) -> Value:
    """Stands in for a name that has no value yet, if an earlier round of a loop may turn out to have set it."""
    error = Refusal(f"{name} is read before it is assigned. Give it a value before the branch or loop")
    loop = next((join for join in frame.joins if isinstance(join, LoopJoin) and name in join.seeded), None)
    if loop is None or (trace.depth == loop.depth + 1 and not loop.rounds):
        raise error
    trace.unbound = trace.unbound or (error, trace.locations())
    return Placeholder(trace.builder.read(trace.builder.variable(kinds.I32.core, 0)), kinds.python_int(0, 0))


def write(trace: Trace, name: str, value: object) -> None:
    """Binds a name. If an open join has a variable for it, that is set at once, so the text reads like the source."""
    frame = trace.frame
    slot = next((join.slots[name] for join in reversed(frame.joins) if name in join.slots), None)
    if (
        isinstance(value, Value)
        and isinstance(slot, Variable)
        and layout(slot) == layout(value.kind)
        and not value.cases
    ):
        trace.builder.assign(slot.ref, value.ref)
        frame.names[name] = Binding(value.kind, slot, value)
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
    target.go_on() if goes_on and isinstance(target, LoopJoin) else target.arrive()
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
