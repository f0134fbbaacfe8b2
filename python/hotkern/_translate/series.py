"""What can be iterated: ranges, arrays and host sequences, and the builtins that combine them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from . import memory, mixed
from .arithmetic import binary
from .errors import Refusal
from .specialisation import has_own_operators
from .state import Trace
from .values import Array, Composite, Place, Range, Series, Traced, Value, describe, is_host, present

_MAX_UNROLLED = 65536


def as_series(trace: Trace, items: object) -> Series | None:
    """The items as a loop on the device, or None if they are to be unrolled."""
    if isinstance(items := present(items), range):
        return Range(items.start, items.stop, items.step)
    if isinstance(items, Array) or (isinstance(items, Composite) and items.is_looped_over):
        return Series((0, length(trace, items), 1), lambda counter: memory.item(trace, items, counter))
    return items if isinstance(items, Series) else None


def unrolled(trace: Trace, items: Any, expected: int | None = None) -> list[Any]:
    """A list of the items. The host must know how many there are. A row is taken to have the `expected` number."""
    if origin := trace.origins.get(id(items)):
        origin.was_iterated = True
    if isinstance(items := present(items), Iterator):
        raise Refusal("a host iterator would be used up. Make a tuple of it outside the kernel")
    if isinstance(items, (tuple, list)):
        return list(trace.host.call(tuple, items) if has_own_operators(type(items), "__iter__") else items)
    if isinstance(items, (Value, Place)) and not getattr(items, "extents", ()) and trace.kind(items).is_number:
        raise Refusal(f"{describe(items)} cannot be iterated")
    count = (
        memory.known_length(trace, items, expected) if isinstance(items, (Array, Composite)) else length(trace, items)
    )
    if not isinstance(count, int):
        remedy = "Index each item, or use a for loop" if isinstance(items, Array) else "Use a for loop, or hk.constant"
        raise Refusal(f"the number of items must be known on the host here. {remedy}")
    if count > _MAX_UNROLLED:
        raise Refusal(f"at most {_MAX_UNROLLED} items are unrolled, and these are {count}. Use a for loop over range")
    if isinstance(items, Traced):
        return [nth(trace, items, position) for position in range(count)]
    return list(trace.host.call(tuple, items))


def length(trace: Trace, items: Any) -> Any:
    if isinstance(items, Series):
        if items.has_gaps:
            raise Refusal("a generator with `if` can only be given to for, sum, any and all")
        first, end, step = items.bounds
        if first != 0 or step != 1:
            end = binary(
                trace, "subtract", 0, binary(trace, "floor_divide", binary(trace, "subtract", first, end), step)
            )
        return end if trace.kind(end).low >= 0 else binary(trace, "max", end, 0)
    if isinstance(items := present(items), Composite):
        return items.length(trace)
    if not isinstance(items, Traced):
        return len(items) if type(items) is list else trace.host.call(len, items)
    if shape := memory.shape(trace, items):
        return shape[0]
    raise Refusal(f"{describe(items)} has no length")


def nth(trace: Trace, items: Any, position: object) -> Any:
    if isinstance(items, range):
        items = as_series(trace, items)
    if not isinstance(items, Series):
        return memory.item(trace, items, position)
    first, _, step = items.bounds
    if first != 0 or step != 1:
        position = binary(trace, "add", first, binary(trace, "multiply", position, step))
    return items.item(position)


def subscript(trace: Trace, owner: Any, index: Any) -> Any:
    """As `memory.subscript`, but also for a range or another series."""
    if not (isinstance(owner, Series) or (isinstance(owner, range) and not is_host(index))):
        return memory.subscript(trace, owner, index)
    return nth(trace, owner, memory.from_start(trace, index, lambda: length(trace, owner)))


def range_(trace: Trace, *bounds: object) -> Series:
    if not 1 <= len(bounds) <= 3:
        raise Refusal(f"range takes one to three arguments, not {len(bounds)}")
    first, end, step = map(mixed.as_integer, (*((0, *bounds) if len(bounds) == 1 else bounds), 1)[:3])
    return Range(first, end, step)


def zip_(trace: Trace, *sequences: object, strict: bool = False) -> Any:
    if strict and len({count for each in sequences if isinstance(count := length(trace, each), int)}) > 1:
        raise Refusal("this zip is strict, and its arguments differ in length")
    if not any(as_series(trace, each) for each in sequences):
        return tuple(zip(*(unrolled(trace, each) for each in sequences), strict=False))
    lengths = [length(trace, each) for each in sequences]
    count = functools.reduce(lambda a, b: binary(trace, "min", a, b), lengths)
    together = Series((0, count, 1), lambda position: tuple(nth(trace, each, position) for each in sequences))
    is_on_device = all(as_series(trace, each) for each in sequences) or not isinstance(count, int)
    return together if is_on_device else tuple(unrolled(trace, together))


def enumerate_(trace: Trace, items: object, start: object = 0) -> Any:
    def numbered(position: object, item: object) -> tuple[object, object]:
        return position if start == 0 else binary(trace, "add", start, position), item

    if as_series(trace, items) is None:
        return tuple(numbered(*pair) for pair in enumerate(unrolled(trace, items)))
    return Series((0, length(trace, items), 1), lambda position: numbered(position, nth(trace, items, position)))


def reversed_(trace: Trace, items: object) -> Any:
    if as_series(trace, items) is None:
        return tuple(reversed(unrolled(trace, items)))
    last = binary(trace, "subtract", length(trace, items), 1)
    return Series((last, -1, -1), lambda position: nth(trace, items, position))
