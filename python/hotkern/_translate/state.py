"""The state of one pass over a kernel, and what the passes learn for each other."""

from __future__ import annotations

import ast
import functools
from collections import Counter
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core import Builder
from . import kinds
from .device_type import DeviceType, device_type, wrap
from .errors import Location, Refusal
from .kinds import BOOL, C64, C128, F32, F64, U64, Kind
from .liveness import liveness_of
from .source import Definition
from .specialisation import HostReads
from .values import Array, Place, Traced, Value, describe

if TYPE_CHECKING:
    from .joins import Join, Shape, Variable


class Plan:
    """A variable's type depends on code further down, so a kernel is translated until a pass learns nothing new."""

    def __init__(self) -> None:
        self.precision = F32  #: Of Python's floats
        self.shapes: dict[Hashable, dict[str, Shape]] = {}  #: The variables that each join needs
        self.left_early: set[Hashable] = set()  #: Joins that are jumped to
        self.on_device: set[Hashable] = set()  #: Calls with host arguments that cannot be worked out on the host


class Restart(Exception):
    """The plan has changed so much that the rest of this pass would teach nothing."""


class Binding(NamedTuple):
    """What a name stands for. If `value` is a Kind, the value itself is read from the variable `holder`."""

    value: Any
    holder: Variable | None = None


class Closure(Traced):
    """A function that was defined within the kernel."""

    def __init__(self, definition: Definition, parent: Frame, defaults: dict[str, Any]) -> None:
        self.definition = definition
        self.parent = parent
        self.defaults = defaults


class Frame:
    """One call of a function, which is inlined; or one round of a comprehension."""

    def __init__(self, function: FunctionType, definition: Definition, parent: Frame | None = None) -> None:
        self.function = function  #: It gives the globals and cells
        self.definition = definition
        self.parent = parent
        self.liveness = liveness_of(definition)
        self.locals = self.liveness.locals
        self.names: dict[str, Binding] = {}
        self.node: ast.stmt | ast.expr = definition
        self.joins: list[Join] = []
        self.loops: list[tuple[Join, Join]] = []  #: Where `break` and `continue` go
        self.exit: Join | None = None  #: Where `return` goes; the kernel has none
        self.is_hidden = function.__module__ == __name__.replace("state", "prelude")
        self.conditional_depth = 0  #: Of `and`, `or` and conditional expressions

    def location(self) -> Location:
        name = getattr(self.definition, "name", "<lambda>")
        return Location(self.function.__code__.co_filename, name, self.node.lineno, self.node)


class Trace:
    """One pass over a kernel."""

    def __init__(self, builder: Builder, plan: Plan, call: Callable[..., Any]) -> None:
        self.builder = builder
        #: `call(function, arguments, keywords)` translates a call, for the modules that do not walk syntax trees.
        self.call = functools.partial(call, self)
        self.plan = plan
        self.host = HostReads()
        self.frames: list[Frame] = []
        self.plan_changed = False
        self.is_reachable = True
        self.depth = 0  #: Of branches and loops on the device
        self.device_loops: list[Join] = []
        self.host_call: Hashable | None = None  #: The call that is being worked out on the host
        self.host_rounds = 0
        self._visits: Counter[Hashable] = Counter()

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def at(self, node: ast.stmt | ast.expr) -> None:
        frame = self.frames[-1]
        frame.node = node
        if not frame.is_hidden:
            self.builder.at(frame.function.__code__.co_filename, node.lineno)

    def key(self, role: str) -> Hashable:
        """A key for this visit of the current node, which is the same in every pass."""
        place = role, tuple(frame.node for frame in self.frames)
        self._visits[place] += 1
        return place, self._visits[place]

    def leave_host(self) -> None:
        """Called before anything that only a device can do."""
        if self.host_call is not None:
            self.plan.on_device.add(self.host_call)
            raise Restart

    def typed(self, type: DeviceType) -> Kind:
        """The kind of a value with a NumPy type. The first float64 makes Python's floats double too."""
        if self.plan.precision != F64 and type.has_double:
            self.plan.precision = F64
            self.plan.shapes.clear()
            raise Restart
        return kinds.typed(type)

    def type_of(self, ref: int) -> DeviceType:
        return wrap(self.builder.type(ref))

    def value(self, ref: int) -> Value:
        return Value(ref, self.typed(self.type_of(ref)))

    def kind(self, operand: object) -> Kind:
        if isinstance(operand, Value):
            return operand.kind
        if isinstance(operand, Place) and not operand.extents:
            return self.typed(operand.type)
        if isinstance(operand, (np.number, np.bool_, np.void)):
            kind = self.typed(device_type(operand.dtype))
            known: Any = operand.item()
            return kind._replace(low=known, high=known) if kind.is_integer else kind
        if isinstance(operand, int):
            if not -(2**63) <= operand < 2**64:
                raise Refusal(f"{operand} does not fit in 64 bits")
            kind = kinds.python_int(int(operand), int(operand))
            return kinds.typed(U64) if operand >= 2**63 else kind._replace(type=BOOL) if type(operand) is bool else kind
        if isinstance(operand, float):
            return Kind(self.plan.precision, True)
        if isinstance(operand, complex):
            return Kind(C128 if self.plan.precision == F64 else C64, True)
        remedy = ""
        if isinstance(operand, (Array, Place)):
            remedy = ". Give an index for each axis, or one index to .flat"
        raise Refusal(f"a number is needed here, not {describe(operand)}{remedy}")

    def convert(self, operand: Any, type: DeviceType) -> int:
        """The operand's node, as that type."""
        builder = self.builder
        self.leave_host()
        self.kind(operand)
        if isinstance(operand, Value) and operand.real and type.family in ("float", "complex"):
            ref = operand.real(kinds.part_type(type))
        elif isinstance(operand, Traced):
            ref = operand.ref
        else:
            if not isinstance(operand, np.generic):
                is_int = isinstance(operand, int)
                operand = np.array(operand, ("u8" if operand >= 0 else "i8") if is_int else None)
            ref = builder.literal(device_type(operand.dtype).core, operand.tobytes())
        return builder.cast(type.core, ref)

    def read(self, operand: object) -> Value:
        kind = self.kind(operand)
        return operand if isinstance(operand, Value) else Value(self.convert(operand, kind.type), kind)

    def common(self, a: object, b: object, *, may_wrap: bool = False) -> Kind:
        return kinds.common(self.kind(a), self.kind(b), self.plan.precision, may_wrap=may_wrap)
