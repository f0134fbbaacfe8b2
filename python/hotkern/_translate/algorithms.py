"""The user's functions within the kernels of maps, reductions and scans, whose other code the library records."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from . import Translation, arithmetic, kinds, memory, stores
from .device_type import DeviceType, device_type
from .errors import Refusal
from .source import Definition
from .state import Frame, Trace
from .values import Array, rebuilt

if TYPE_CHECKING:
    from .._algorithms import Passes
    from .._kernel import Job

_NO_VALUE = "the function must return a value, and returns None"

#: Takes the two functions that give nodes, and records a kernel with them.
Record = Callable[[Callable[[list[int]], Any], Callable[[int, int], int]], None]


@functools.lru_cache(maxsize=256)
def _empty_definition(line: int) -> Definition:
    node = ast.increment_lineno(ast.parse("lambda: None", mode="eval"), line - 1).body
    assert isinstance(node, ast.Lambda)
    node.end_col_offset = 0
    return node


def _enter(trace: Trace) -> tuple[str, int]:
    """Opens the kernel's frame, at the line that made the algorithm, and returns that place."""
    function: Any = trace.plan.settings.function
    file, line = function.__code__.co_filename, function.__code__.co_firstlineno
    trace.frames.append(Frame(function, _empty_definition(line)))
    trace.at(trace.frame.node)
    return file, line


def _on_elements(trace: Trace, function: Any, values: Sequence[Any], refs: Sequence[int], items: list[int]) -> Any:
    """Calls the function with each array replaced by its element. `items` has those where `refs` has the arrays."""
    elements = dict(zip(refs, items, strict=True))
    own = {value.ref for value in values if isinstance(value, Array)}
    if any(ref and ref not in own and trace.builder.is_array(ref) for ref in refs):
        raise Refusal("an array within a tuple or an object has no element here. Pass it as an argument of its own")
    operands = [trace.value(elements[value.ref]) if isinstance(value, Array) else value for value in values]
    if function is not None:
        return trace.call(function, operands, {})
    if not operands:
        raise Refusal("the call has no array to read. An output, where there is one, comes before it")
    if len(operands) != 1:
        raise Refusal("with several arguments, give a function that makes one value of them")
    return operands[0]


def _node(trace: Trace, type: DeviceType, value: Any) -> int:
    if value is None:
        raise Refusal(_NO_VALUE)
    return stores._stored(trace, type, value)


def record_map(function: Any, trace: Trace, refs: Sequence[int], values: Sequence[Any]) -> None:
    place = _enter(trace)
    type = memory.element_type(trace, values[0])

    def element(items: list[int]) -> int:
        return _node(trace, type, _on_elements(trace, function, values[1:], refs[1:], items))

    _core.record_map(trace.builder, refs, element, *place)


def _dtype_of(trace: Trace, value: Any) -> Any:
    """A dtype that holds the value, or a tuple of them."""
    if isinstance(value, (tuple, list)):
        return tuple(_dtype_of(trace, part) for part in value)
    if value is None:
        raise Refusal(_NO_VALUE)
    kind = trace.kind(value)
    if kind.is_python and not kind.is_integer and not trace.plan.settings.single_precision:
        return np.promote_types(kind.type.dtype, np.float64)
    return (kind if kind.is_integer else kinds.promoted(kind)).type.dtype


def _record_pass(
    passes: Passes, dtype: Any, record: Record, trace: Trace, refs: Sequence[int], values: Sequence[Any]
) -> None:
    _enter(trace)
    type = None if dtype is None else trace.typed(device_type(dtype)).type

    def transform(items: list[int]) -> Any:
        value = _on_elements(trace, passes.transform, values, refs, items)
        if type is None:
            return _dtype_of(trace, value)
        return _node(trace, type, arithmetic.truth(trace, value) if type == kinds.BOOL else value)

    def operand(node: int) -> Any:
        whole = trace.value(node)
        if not isinstance(passes.identity, tuple):
            return whole
        parts = (memory.loaded(trace, memory.attribute(trace, whole, name)) for name in dtype.names)
        return rebuilt(passes.identity.__class__, parts)

    def combine(left: int, right: int) -> int:
        assert type is not None
        return _node(trace, type, trace.call(passes.combine, [operand(left), operand(right)], {}))

    record(transform, combine)


def translation_of_pass(job: Job, outputs: int | None, dtype: Any, record: Record) -> Translation:
    """For one kernel, which combines values as `dtype`. With no dtype, the transform only tells that of its values.

    The kernel has the job's arguments after the first `outputs`. With None, it has none of them.
    """
    passes: Any = job.settings.body
    settings = job.settings._replace(body=functools.partial(_record_pass, passes, dtype, record))
    return Translation(settings, () if outputs is None else job.constants[outputs:], job.checks)
