"""A slice of an array's last axis. As in NumPy it is a view, and its bounds are clipped."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import linear, memory, prelude, series
from .arithmetic import binary
from .errors import Refusal
from .state import Trace
from .values import Array, Composite, form_of


class Slice(Composite):
    cls = np.ndarray
    is_looped_over = True

    def __init__(self, trace: Trace, row: Array | Slice, bounds: slice) -> None:
        if bounds.step is not None:
            raise Refusal("a slice of an array has no step in a kernel. Loop over range(start, stop, step)")
        given = [0 if bounds.start is None else bounds.start, bounds.stop]
        if not all(bound is None or trace.kind(bound).is_integer for bound in given):
            raise Refusal("the bounds of a slice must be integers")
        extent = series.length(trace, row)
        self.start, stop = (
            extent if each is None else trace.call(prelude.slice_end, [each, extent], {}) for each in given
        )
        self.row, self.count = row, binary(trace, "max", binary(trace, "subtract", stop, self.start), 0)
        self.ref = trace.builder.mark()
        #: Its length if the row is long enough, where the bounds are a fixed distance apart
        self.width: int | None = None
        if bounds.stop is not None and all(map(trace.is_natural, given)):
            distance = linear.plus(form_of(bounds.stop), form_of(given[0]), -1)
            if linear.lowest(distance) == linear.highest(distance):
                self.width, self.start = max(linear.lowest(distance), 0), given[0]

    def describe(self) -> str:
        return "a slice"

    def length(self, trace: Trace) -> Any:
        return self.count

    def known_length(self, trace: Trace, expected: int | None) -> Any:
        """A row that is too short is then indexed out of bounds."""
        if not isinstance(self.count, int) and self.width is None:
            raise Refusal("a slice is taken as a whole only if its length is fixed, as in a[i : i + 3]. Use a for loop")
        return self.count if isinstance(self.count, int) else self.width

    def subscript(self, trace: Trace, index: Any) -> Any:
        if isinstance(index, slice):
            return Slice(trace, self, index)
        position = memory.from_start(trace, index, lambda: self.count)
        return memory.subscript(trace, self.row, binary(trace, "add", self.start, position))

    def attribute(self, trace: Trace, name: str) -> Any:
        if name in ("shape", "size", "ndim"):
            return {"shape": (self.count,), "size": self.count, "ndim": 1}[name]
        if name == "dtype":
            return memory.attribute(trace, self.row, name)
        return memory.numpy_method(trace, self, name) or super().attribute(trace, name)


def sliced(trace: Trace, owner: Any, index: Any) -> Slice | None:
    """None unless the index ends with a slice of a part of the array's last axis."""
    *first, last = index if isinstance(index, tuple) and index else (index,)
    if not (isinstance(owner, Array) and isinstance(last, slice)) or last == slice(None):
        return None
    row = memory.subscript(trace, owner, tuple(first))
    return Slice(trace, row, last) if isinstance(row, Array) and memory.attribute(trace, row, "ndim") == 1 else None
