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

    def _allows(self, indices: Sequence[int]) -> bool:
        return self._where is None or bool(self._where(self._point(indices)))

    def _indices(self, point: Mapping[str, Any]) -> list[int] | None:
        """None unless each value is one of its parameter's. A parameter that the point lacks takes its first."""
        try:
            return [values.index(point[name]) if name in point else 0 for name, values in self._values.items()]
        except ValueError:
            return None


def space_of_point(space: Space | None, point: Mapping[str, Any]) -> Space:
    """The space that has just this point, which must name each parameter of `space`."""
    if space is not None and point.keys() != space._values.keys():
        raise ArgumentError(f"a point needs one value for each of {', '.join(space._values)}, and has {dict(point)}")
    return Space({name: [point[name]] for name in (space._values if space else point)})


def search(
    space: Space,
    measure: Callable[[Point], float],
    *,
    trials: int = 100,
    seed: int = 0,
    start: Iterable[Mapping[str, Any]] = (),
) -> Point:
    """The point of least cost among at most `trials`. Each choice learns from the costs so far.

    `measure(point)` gives a time or other cost, or `math.inf` if the point failed. No point is measured twice. The same
    seed and costs give the same trials. Raises Error if no point is found that is allowed and does not fail.

    The points of `start`, such as the best of a like problem, are tried first. Those that the space lacks are not.
    """
    if trials < 1 or not 0 <= seed < 2**64:
        raise ArgumentError("search: give at least one trial, and a seed from 0 to 2**64 - 1")
    best = _core.search_indices(
        [[float(value) if isinstance(value, Real) else None for value in values] for values in space._values.values()],
        None if space._where is None else space._allows,
        lambda indices: float(measure(space._point(indices))),
        trials,
        seed,
        [indices for indices in map(space._indices, start) if indices is not None],
    )
    return space._point(best)
