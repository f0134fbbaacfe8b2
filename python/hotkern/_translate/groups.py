"""What work-items do together, runs of elements, and random numbers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from .. import _language
from . import arithmetic, kinds, mixed, objects, outgrown, series
from .device_type import DeviceType, device_type, wrap
from .errors import Refusal
from .integers import TRUTH, as_python_int
from .kinds import F32, I32, I64, U64, Kind
from .specialisation import has_own_operators
from .state import Restart, Trace
from .values import Array, Traced, Value, class_of, describe

#: No device has a larger group.
_MAX_GROUP = 2**13
_BUILT_IN = {
    "add": (operator.add, np.add, sum),
    "multiply": (operator.mul, np.multiply, math.prod),
    "min": (min, np.fmin),
    "max": (max, np.fmax),
    "bit_and": (operator.and_, np.bitwise_and),
    "bit_or": (operator.or_, np.bitwise_or),
    "bit_xor": (operator.xor, np.bitwise_xor),
}
_OWN = ("__add__", "__mul__", "__and__", "__or__", "__xor__", "__lt__", "__gt__")


def _integer(trace: Trace, value: object, type: DeviceType, what: str) -> int:
    if not trace.kind(value).is_integer:
        raise Refusal(f"{what} must be an integer, not {describe(value)}")
    return trace.convert(mixed.as_integer(value), type)


class _Parts:
    """The numbers and structs in a value, which may be a tuple, a small vector or an object."""

    def __init__(self, trace: Trace, value: object) -> None:
        self.value = tuple(value) if isinstance(value, list) else value
        self.leaves: list[Any] = []
        self._structure = objects.structure_of(trace, self.value, self.leaves)

    def replaced(self, leaves: Iterable[Any]) -> Any:
        return objects.restored(self._structure, iter(leaves))

    def leaves_of(self, trace: Trace, other: object, what: str) -> list[Any]:
        leaves = _Parts(trace, other).leaves
        if len(leaves) != len(self.leaves):
            raise Refusal(f"{what} must be {describe(self.value)}, as the value is, not {describe(other)}")
        return leaves


def _of_any_work_item(trace: Trace, value: object) -> Kind:
    """What is proved of an integer holds only for this work-item, so another one's has just its bounds."""
    return trace.kind(value)._replace(is_natural=False, cases=())


def _number(what: str, low: int, high: int, trace: Trace) -> Value:
    trace.leave_host()
    return as_python_int(trace, trace.builder.work_item(what, 0), low, high)


def _shuffle(how: str, trace: Trace, value: object, operand: object, /) -> Any:
    operand = outgrown.as_index(trace, operand) if isinstance(operand, Value) else operand
    amount = _integer(trace, operand, I32, "a shuffle's second argument")

    def moved(leaf: object) -> Value:
        kind = _of_any_work_item(trace, leaf)
        return Value(trace.builder.shuffle(how, trace.convert(leaf, kind.type, is_modular=True), amount), kind)

    parts = _Parts(trace, value)
    return parts.replaced(map(moved, parts.leaves))


def _test(trace: Trace, condition: object) -> int:
    return trace.convert(arithmetic.truth(trace, condition), kinds.BOOL)


def _ballot(trace: Trace, condition: object, /) -> Value:
    return trace.value(trace.builder.collective("ballot", _test(trace, condition), "add"))


def _vote(is_group: bool, needs_all: bool, trace: Trace, condition: object, /) -> Value:
    return Value(trace.builder.vote(is_group, needs_all, _test(trace, condition)), TRUTH)


def _result_kind(kind: Kind, op: str | None) -> Kind:
    """It holds whatever combining such values gives. Python's numbers stay as exact as they are elsewhere."""
    if not kind.is_python:
        return kinds.typed(kinds.promoted(kind).type)
    if not kind.is_integer:
        return Kind(kind.type, True, is_rounded=True)
    if kind.type == kinds.BOOL and op is None:
        return TRUTH
    if op == "add":
        return kinds.python_int(min(kind.low, 0) * _MAX_GROUP, max(kind.high, 0) * _MAX_GROUP)
    whole = kinds.typed(I64 if op in ("multiply", None) else kinds.promoted(kind).type)
    return kinds.python_int(whole.low, whole.high)


def _with_function(what: str, trace: Trace, parts: _Parts, combine: object, initial: object) -> Any:
    """Like a variable, each part gets a type that holds all that the function may give for it."""
    own = [_result_kind(trace.kind(leaf), None) for leaf in parts.leaves]
    results = trace.plan.cells.setdefault((trace.key("combine"), *(kind.type for kind in own)), own)
    trace.needs_double |= any(kind.is_python_float for kind in results)

    def nodes(leaves: list[Any]) -> list[int]:
        for position, (kind, leaf) in enumerate(zip(results, leaves, strict=True)):
            if (found := trace.kind(leaf)).type == kind.type and found.is_python == kind.is_python:
                continue
            wider = _result_kind(kinds.common(kind, found, trace.plan.precision), None)
            if (wider.type, wider.is_python) != (kind.type, kind.is_python):
                results[position] = wider
                raise Restart
        return [trace.convert(leaf, kind.type) for kind, leaf in zip(results, leaves, strict=True)]

    def record(left: list[int], right: list[int]) -> list[int]:
        result = trace.call(combine, [parts.replaced(map(Value, side, results)) for side in (left, right)], {})
        return nodes(parts.leaves_of(trace, result, "the function's result"))

    first = [] if initial is None else nodes(parts.leaves_of(trace, initial, "the initial value"))
    return parts.replaced(map(Value, trace.builder.collective_with(what, nodes(parts.leaves), record, first), results))


def _combine(what: str, trace: Trace, value: object, combine: object = operator.add, initial: object = None) -> Any:
    trace.leave_host()
    if initial is not None and "exclusive" not in what:
        raise Refusal("only an exclusive scan takes an initial value")
    op = next((op for op, functions in _BUILT_IN.items() if any(combine is each for each in functions)), None)
    parts = _Parts(trace, value)
    # Python's min and max compare whole tuples, and a class may have operators of its own.
    if op in ("min", "max") and isinstance(parts.value, tuple):
        return _with_function(what, trace, parts, partial(first_in_order, op == "max"), initial)
    if op is None or (isinstance(value, (tuple, objects.Instance)) and has_own_operators(class_of(value), *_OWN)):
        return _with_function(what, trace, parts, _BUILT_IN[op][0] if op else combine, initial)

    def combined(leaf: object) -> Value:
        kind = _result_kind(trace.kind(leaf), op)
        trace.needs_double |= kind.is_python_float and op not in ("min", "max")
        return Value(trace.builder.collective(what, trace.convert(leaf, kind.type), op), kind)

    results = [combined(leaf) for leaf in parts.leaves]
    if initial is not None:
        starts = parts.leaves_of(trace, initial, "the initial value")
        results = [arithmetic.binary(trace, op, *pair) for pair in zip(starts, results, strict=True)]
    return parts.replaced(results)


def first_in_order(is_descending: bool, a: Any, b: Any) -> Any:
    """Python's min or max of two tuples of numbers."""
    takes_b, is_tied = False, True
    for x, y in zip(a, b, strict=True):
        takes_b = takes_b or (is_tied and (y > x if is_descending else y < x))
        is_tied = is_tied and x == y
    return b if takes_b else a


def _sub_group_barrier(trace: Trace) -> None:
    trace.leave_host()
    trace.builder.collective("sub_group_barrier", 0, "add")


def _fence(is_for_device: bool, trace: Trace) -> None:
    trace.leave_host()
    trace.builder.fence(is_for_device)


def _count(trace: Trace, count: Any) -> int:
    if isinstance(count, Traced):
        raise Refusal("this count must be known on the host. Take it from a global, or pass it as hk.constant(n)")
    return max(trace.host.call(operator.index, count), 0)


def _run(trace: Trace, row: object, start: object) -> tuple[Array, list[int]]:
    if not isinstance(row, Array) or row.field or trace.builder.rank(row.ref) != len(row.indices) + 1:
        raise Refusal("hk.load and hk.store take an array with one axis, or a row such as x[i]")
    type = I32 if trace.kind(start).is_integer and trace.span(start).fits(I32) else I64
    return row, [*row.indices, _integer(trace, start, type, "the start")]


def _load(trace: Trace, row: object, start: object, count: object, fill: object = None) -> tuple[Value, ...]:
    array, indices = _run(trace, row, start)
    outside = 0 if fill is None else arithmetic.for_store(trace, trace.type_of(array.ref), fill)
    refs = trace.builder.load_run(array.ref, indices, _count(trace, count), outside)
    kind = trace.typed(trace.type_of(array.ref))
    is_suspect = array.ref in trace.overflowed and kind.type.family == "int"
    return tuple(Value(ref, kind._replace(may_overflow=is_suspect)) for ref in refs)


def _store(trace: Trace, row: object, start: object, values: object) -> None:
    array, indices = _run(trace, row, start)
    type, items = trace.type_of(array.ref), series.unrolled(trace, values)
    if any(trace.kind(item).may_overflow for item in items):
        trace.overflowed.add(array.ref)
    # The builder rounds two floats to bfloat16 at once.
    rounds_later = type.core.scalar == "bfloat16" and type.lanes == 1
    types = [F32 if rounds_later and trace.kind(item).type != type else type for item in items]
    trace.builder.store_run(array.ref, indices, list(map(partial(arithmetic.for_store, trace), types, items)))


def _random(
    distribution: str,
    trace: Trace,
    seed: object,
    index: object,
    stream: object = 0,
    *,
    dtype: Any = None,
    count: object = None,
) -> Any:
    default = np.uint32 if distribution == "bits" else np.float32
    type = device_type(trace.host.call(np.dtype, default if dtype is None else dtype))
    lanes = 1 if count is None else _count(trace, count)
    if count is not None and (type.lanes != 1 or not 1 <= lanes <= 4):
        raise Refusal("one draw gives 1 to 4 numbers of 32 bits, or 1 or 2 of 64. For more, change the stream")
    whole = wrap(type.core.of(type.core.scalar, lanes)) if lanes > 1 else type
    position = [_integer(trace, each, U64, "a seed, an index or a stream") for each in (seed, index, stream)]
    drawn = trace.value(trace.builder.random(distribution, whole.core, *position))
    return drawn if count is None else tuple(series.unrolled(trace, drawn)) if lanes > 1 else (drawn,)


def handlers() -> dict[object, Callable[..., Any]]:
    table: dict[object, Callable[..., Any]] = {
        _language.sub_group_size: lambda trace: _language.sub_group_size(),
        _language.sub_group_id: partial(_number, "sub_group_id", 0, _MAX_GROUP // 32 - 1),
        _language.sub_group_local_id: partial(_number, "sub_group_local_id", 0, 31),
        _language.sub_group_count: partial(_number, "sub_group_count", 1, _MAX_GROUP // 32),
        _language.shuffle: partial(_shuffle, "from"),
        _language.shuffle_up: partial(_shuffle, "up"),
        _language.shuffle_down: partial(_shuffle, "down"),
        _language.shuffle_xor: partial(_shuffle, "butterfly"),
        _language.ballot: _ballot,
        _language.sub_group_barrier: _sub_group_barrier,
        _language.fence: partial(_fence, True),
        _language.group_fence: partial(_fence, False),
        _language.load: _load,
        _language.store: _store,
    }
    for scope in "sub_group", "group":
        for name in "any", "all":
            table[getattr(_language, f"{scope}_{name}")] = partial(_vote, scope == "group", name == "all")
        for name in "reduce", "inclusive_scan", "exclusive_scan":
            table[getattr(_language, f"{scope}_{name}")] = partial(_combine, f"{scope}_{name}")
    for name in "bits", "uniform", "normal":
        table[getattr(_language, f"random_{name}")] = partial(_random, name)
    return table
