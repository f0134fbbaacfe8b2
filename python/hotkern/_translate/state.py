"""The state of one pass over a kernel, and what the passes learn for each other."""

from __future__ import annotations

import ast
import functools
import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from .._core import Builder
from .._signature import Settings
from . import kinds, linear
from .device_type import DeviceType, device_type, wrap
from .errors import Location, Refusal
from .kinds import BOOL, C64, C128, F32, F64, U64, Kind
from .linear import Facts
from .liveness import liveness_of
from .source import Definition
from .specialisation import HostReads
from .values import (
    Array,
    Maybe,
    Place,
    Root,
    Traced,
    Value,
    class_of,
    describe,
    form_of,
    is_bfloat16,
    is_operand,
    present,
)

if TYPE_CHECKING:
    from .joins import Join, Shape


def _fits_single(number: float) -> bool:
    return not math.isfinite(number) or (abs(number) < 3.4e38 and float(np.float32(number)) == number)


class Plan:
    """A variable's type depends on code further down, so a kernel is translated until a pass learns nothing new."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        #: Of Python's floats. They stay float32 until a pass shows that a result would differ from that in float64.
        self.precision = F32
        self.wraps = False  #: Signed arithmetic is done unsigned, since the kernel looks at what may have overflowed
        self.guarded: set[Hashable] = set()  #: Operations on Python ints that must not overflow: see outgrown.py
        self.trusts_strides = True  #: Powers of two and doubled variables are taken to stay within 64 bits
        self.tracks_structs = False  #: A write to a struct also goes to its copies: see structs.py
        #: For each loop, the names that only an earlier round can have set, each with an example of its values
        self.set_in_loop: dict[Hashable, dict[str, Any]] = {}
        self.returns_closure: set[Hashable] = set()  #: Calls whose variables are still read after they return
        self.shapes: dict[Hashable, dict[str, Shape]] = {}  #: The variables that each join needs
        self.changed: set[Hashable] = set()  #: The lists and attributes that are kept in memory: see objects.py
        self.cells: dict[Hashable, list[Kind]] = {}  #: What those hold
        self.array_numbers: dict[Hashable, int] = {}
        self.left_early: set[Hashable] = set()  #: Joins that are jumped to
        self.on_device: set[Hashable] = set()  #: Calls with host arguments that cannot be worked out on the host


class Restart(Exception):
    """The plan has changed so much that the rest of this pass would teach nothing."""


class Variable(NamedTuple):
    """A variable on the device."""

    ref: int
    type: DeviceType
    cases: tuple[Kind, ...] = ()  #: Of a mixed value. Then `ref` holds which case it is.
    case_refs: tuple[int, ...] = ()


class Binding(NamedTuple):
    """What a name stands for. If `value` is a Kind, the value itself is read from the variable `holder`."""

    value: Any
    holder: Variable | None = None
    known: Value | None = None  #: What else is known of the value in `holder`


@dataclass
class Origin:
    """Where a list or an object was created. The default is for one that is the host's."""

    keys: frozenset[Hashable] = frozenset()  #: The places in the source: several if it is a copy of one among others
    depth: int = 0
    is_direct: bool = False  #: No copy has been made of it, and no path has left with it
    was_iterated: bool = False
    kept: object = None  #: The list, so that its id is not used again

    @staticmethod
    def of_copy(originals: Sequence[Origin], copy: object = None) -> Origin:
        for original in originals:
            original.is_direct = False
        keys = [original.keys for original in originals]
        return Origin(frozenset().union(*keys) if all(keys) else frozenset(), kept=copy)


class Closure(Traced):
    """A function that was defined within the kernel."""

    def __init__(self, definition: Definition, parent: Frame, defaults: dict[str, Any]) -> None:
        self.definition = definition
        self.parent = parent
        self.defaults = defaults


class Frame:
    """One call of a function, which is inlined; or a comprehension."""

    def __init__(self, function: FunctionType, definition: Definition, parent: Frame | None = None) -> None:
        self.function = function  #: It gives the globals and cells
        self.definition = definition
        self.parent = parent
        self.liveness = liveness_of(definition)
        self.locals = self.liveness.locals
        self.names: dict[str, Binding] = {}
        self.arguments: dict[str, Any] = {}
        self.node: ast.stmt | ast.expr = definition
        self.joins: list[Join] = []
        self.loops: list[tuple[Join, Join]] = []  #: Where `break` and `continue` go
        self.exit: Join | None = None  #: Where `return` goes; the kernel has none
        self.is_hidden = function.__module__ in ("hotkern._translate.prelude", "hotkern._vectors")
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
        self.facts: Facts = ()  #: What the conditions on the way here tell of integers
        self.needs_double = False  #: Python's floats were used in a way that float32 could change
        self.shows_stride = False  #: More than the low bits of a trusted power of two or doubled variable matter
        self.indexes_by_stride = False  #: One of those is part of an index
        self.used_arrays: set[int] = set()
        self.arrays: dict[int, Any] = {}  #: The whole arrays and the lists in memory, by numbers that all passes share
        self.argument_positions: dict[int, int] = {}  #: By the nodes
        self.origins: dict[int, Origin] = {}  #: Of lists, by their ids
        self.new_origins: list[Origin] = []  #: Of lists and objects, in the order of their creation
        #: By the source of a tensor that was changed, the name through which that happened
        self.changed_tensors: dict[Hashable, Hashable] = {}
        self.overflowed: set[Root] = set()  #: Memory that holds results of signed arithmetic
        self.struct_counter = 0  #: The variable that gives out the identities of structs
        #: An error that stands unless a later pass finds the name set by an earlier round of a loop
        self.unbound: tuple[Refusal, list[Location]] | None = None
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

    def add_array(self, array: object) -> int:
        number = self.plan.array_numbers.setdefault(self.key("array"), len(self.plan.array_numbers))
        self.arrays[number] = array
        return number

    def origin_here(self, kept: object) -> Origin:
        place = tuple(frame.node for frame in self.frames)
        self.new_origins.append(Origin(frozenset([place]), self.depth, is_direct=True, kept=kept))
        return self.new_origins[-1]

    def is_in_line_with(self, origin: Origin) -> bool:
        """Whether all paths from there come here, so that the host can make a change for the device."""
        return origin.is_direct and origin.depth == self.depth

    def copy_of(self, originals: Sequence[Any], copy: Any) -> Any:
        """Returns `copy`, a tuple or a list that stands for any of the originals."""
        if type(copy) is list:
            origins = [self.origins.get(id(each), Origin()) for each in originals]
            self.origins[id(copy)] = Origin.of_copy(origins, copy)
        return copy

    def leave_host(self) -> None:
        """Called before anything that only a device can do."""
        if self.host_call is not None:
            self.plan.on_device.add(self.host_call)
            raise Restart

    def locations(self) -> list[Location]:
        """The chain of the user's own calls. A comprehension is no call, so its frame replaces its function's."""
        shown = [frame for frame in self.frames if not frame.is_hidden]
        return [
            frame.location()
            for frame, inner in zip(shown, [*shown[1:], None], strict=False)
            if not (inner and frame in (inner, inner.parent) and inner.definition is frame.definition)
        ]

    def restart(self) -> NoReturn:
        """Starts again after a change of the plan that makes the variables found so far useless."""
        self.plan.shapes.clear()
        self.plan.set_in_loop.clear()
        self.plan.cells.clear()
        raise Restart

    def typed(self, type: DeviceType) -> Kind:
        """The kind of a value with a NumPy type. The first float64 makes Python's floats double too."""
        if self.plan.precision != F64 and type.has_double:
            self.plan.precision = F64
            self.restart()
        return kinds.typed(type)

    def observe(self, kind: Kind) -> None:
        """Called where a value is used in a way that shows its rounding to float32, or an overflow."""
        self.needs_double |= kind.is_rounded
        if kind.likely_magnitude >= kinds.DATA_REACH or not self.plan.trusts_strides:
            self.need_true_value(kind)
        self.shows_stride |= not kind.doubts <= self.plan.guarded
        if kind.may_overflow:
            self.plan.wraps = True
            self.restart()

    def need_true_value(self, kind: Kind) -> None:
        """Called where more than the low 64 bits of a Python int matter."""
        self.plan_changed |= not kind.doubts <= self.plan.guarded
        self.plan.guarded |= kind.doubts

    def is_natural(self, integer: object) -> bool:
        """Whether it is proved not to be negative here."""
        return self.span(integer).low >= 0

    def narrowed(self, value: Any) -> Any:
        """The value, without the None that it is proved not to be here."""
        is_present = isinstance(value, Maybe) and linear.proves(self.facts, value.is_none.if_false[0])
        return value.value if is_present else value

    def needed(self, value: Any) -> Any:
        """The value, for a use in which None raises. Unless a number is proved to be there, the launch tests that."""
        value = self.narrowed(value)
        if not (isinstance(value, Maybe) and is_operand(value.value)) or (number := self.read(value.value)).cases:
            return present(value)
        is_present = self.builder.unary("logical_not", value.is_none.ref)
        holds = self.builder.require(is_present, "a number is needed here, and this is None")
        zero = self.builder.variable(number.kind.type.core, 0)
        return Value(self.builder.select(holds, number.ref, zero), number.kind)

    def is_negative(self, integer: object) -> bool:
        return linear.proves(self.facts, linear.exceeds({}, form_of(integer), 1))

    def span(self, integer: object) -> Kind:
        """An integer's kind, with the tightest bounds that are known here."""
        kind, form = self.kind(integer), form_of(integer)
        low, high = max(kind.low, linear.lowest(form)), min(kind.high, linear.highest(form))
        if low < 0 and (kind.is_natural or linear.proves(self.facts, form)):
            low = 0
        return kind._replace(low=low, high=max(low, high))

    def type_of(self, ref: int) -> DeviceType:
        return wrap(self.builder.type(ref))

    def value(self, ref: int) -> Value:
        return Value(ref, self.typed(self.type_of(ref)))

    def kind(self, operand: object) -> Kind:
        operand = present(operand)
        if isinstance(operand, Value):
            return operand.kind
        if isinstance(operand, Place) and not operand.extents:
            is_suspect = operand.root in self.overflowed and operand.type.family == "int"
            return self.typed(operand.type)._replace(may_overflow=is_suspect)
        if isinstance(operand, (np.number, np.bool_, np.void)) or is_bfloat16(operand):
            kind = self.typed(device_type(operand.dtype))
            known: Any = operand.item()
            return kind._replace(low=known, high=known) if kind.is_integer else kind
        if isinstance(operand, int):
            if not -(2**63) <= operand < 2**64:
                raise Refusal(f"{operand} does not fit in 64 bits")
            if operand >= 2**63:
                return kinds.typed(U64)._replace(is_masked=True)
            kind = kinds.python_int(int(operand), int(operand))
            return kind._replace(type=BOOL) if type(operand) is bool else kind
        if isinstance(operand, float):
            return Kind(self.plan.precision, True, is_rounded=not _fits_single(operand))
        if isinstance(operand, complex):
            is_rounded = not (_fits_single(operand.real) and _fits_single(operand.imag))
            return Kind(C128 if self.plan.precision == F64 else C64, True, is_rounded=is_rounded)
        remedy = ""
        if isinstance(operand, (Array, Place)):
            remedy = ". Give an index for each axis, or one index to .flat"
        elif issubclass(class_of(operand), np.ndarray):
            remedy = ". For each of its elements, use NumPy's function or .astype"
        raise Refusal(f"a number is needed here, not {describe(operand)}{remedy}")

    def convert(self, operand: Any, type: DeviceType, *, is_modular: bool = False) -> int:
        """The operand's node, as that type. `is_modular` says that only an integer's low bits will matter."""
        builder, operand = self.builder, present(operand)
        self.leave_host()
        kind = self.kind(operand)
        if isinstance(operand, Value) and operand.cases:
            is_special, special, usual, truncates = operand.cases
            if truncates and type.family in ("int", "uint"):
                return self.convert(usual, type, is_modular=is_modular)
            sides = [self.convert(case, type, is_modular=is_modular) for case in (special, usual)]
            return builder.select(is_special, *sides)
        if isinstance(operand, Value) and operand.expansion and type.family == "float":
            return builder.cast(type.core, self._unbounded(operand, kinds.part_type(type)))
        if kind.is_integer:
            if type.family in ("float", "complex"):
                self.need_true_value(kind)
            if not (is_modular and type.family in ("int", "uint") and type.size <= kind.type.size):
                self.observe(kind)
        elif type.family in ("bool", "int", "uint"):
            self.observe(kind)
        if isinstance(operand, Traced):
            ref = operand.ref
        else:
            if not isinstance(operand, np.generic):
                is_int = isinstance(operand, int)
                operand = self.host.call(int if is_int else float if isinstance(operand, float) else complex, operand)
                operand = np.array(operand, ("u8" if operand >= 0 else "i8") if is_int else None)
            ref = builder.literal(device_type(operand.dtype).core, operand.tobytes())
        return builder.cast(type.core, ref)

    def _unbounded(self, integer: Value, type: DeviceType) -> int:
        """A Python int as a float. If it has outgrown 64 bits, its operation is done again in floats."""
        assert integer.expansion is not None
        builder, (name, a, b) = self.builder, integer.expansion
        left, right = self.convert(a, type), self.convert(b, type)
        if name == "shift_left":
            name, right = "multiply", builder.math("exp2", [right])
        rough, limit = builder.binary(name, left, right), 2.0 ** (64 if integer.kind.type == U64 else 63)
        has_outgrown = builder.binary("greater_equal", builder.math("fabs", [rough]), self.convert(limit, type))
        return builder.select(has_outgrown, rough, builder.cast(type.core, integer.ref))

    def read(self, operand: object) -> Value:
        operand = present(operand)
        kind = self.kind(operand)
        if isinstance(operand, Value):
            return operand
        return Value(self.convert(operand, kind.type, is_modular=True), kind)

    def common(self, a: object, b: object, *, may_wrap: bool = False) -> Kind:
        return kinds.common(self.kind(a), self.kind(b), self.plan.precision, may_wrap=may_wrap)
