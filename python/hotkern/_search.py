"""Spaces of parameters, and the search for the best point of one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from . import _core
from ._errors import ArgumentError

Point = dict[str, Any]


class Space:
    """Every combination of some parameters' values that `where` accepts. A point is a dict.

    It is never listed, so it may have billions of points. The search makes use of the order of numbers.
    """

    def __init__(self, values: Mapping[str, Iterable[Any]], *, where: Callable[[Point], object] | None = None) -> None:
        self._values: dict[str, tuple[Any, ...]] = {}
        self._where = where
        for name, given in values.items():
            if isinstance(given, (str, bytes, set, frozenset)) or not isinstance(given, Iterable):
                raise ArgumentError(f"the space's parameter {name!r} needs a list of values, and has {given!r}")
            self._values[name] = tuple(given)
            if not self._values[name]:
                raise ArgumentError(f"the space's parameter {name!r} has no values. Give it one")

    def __repr__(self) -> str:
        return f"<hotkern.Space of {', '.join(f'{name} ({len(values)})' for name, values in self._values.items())}>"

    def _point(self, indices: Sequence[int]) -> Point:
        return {name: values[index] for (name, values), index in zip(self._values.items(), indices)}


def search(space: Space, measure: Callable[[Point], float], *, trials: int = 100, seed: int = 0) -> Point:
    """The point of least cost among at most `trials`. Each choice learns from the costs so far.

    `measure(point)` gives a time or other cost, or `math.inf` if the point failed. No point is measured twice. The same
    seed and costs give the same trials. Raises Error if no point is found that is allowed and does not fail.
    """
    if trials < 1 or not 0 <= seed < 2**64:
        raise ArgumentError("search: give at least one trial, and a seed from 0 to 2**64 - 1")
    where = space._where
    best = _core.search_indices(
        [[float(value) if isinstance(value, Real) else None for value in values] for values in space._values.values()],
        None if where is None else lambda indices: bool(where(space._point(indices))),
        lambda indices: float(measure(space._point(indices))),
        trials,
        seed,
    )
    return space._point(best)
