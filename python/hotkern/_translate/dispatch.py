"""Arrays that the device chooses among, as after `a, b = b, a` in a loop. Each use of one is a branch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import memory, prelude, series, stores
from .state import Trace
from .values import Action, Array, Composite, Element, Method, Place, Target, Value


class Choice(Composite):
    """One of several arrays, rows or changed lists, by its number in `Trace.arrays`."""

    is_looped_over = True

    def __init__(self, selector: Value, options: dict[int, Any]) -> None:
        self.ref = selector.ref
        self.selector = selector
        self.options = options
        self.first = next(iter(options.values()))

    def each(self, trace: Trace, use: Callable[[Any], Any]) -> Any:
        return trace.call(
            prelude.pick, [self.selector, tuple(self.options), (*self.options.values(),), Action(use)], {}
        )

    def describe(self) -> str:
        return "an array" if isinstance(self.first, Array) else "a list"

    def length(self, trace: Trace) -> Any:
        return self.each(trace, lambda option: series.length(trace, option))

    def known_length(self, trace: Trace, expected: int | None) -> Any:
        return self.each(trace, lambda option: memory.known_length(trace, option, expected))

    def _part(self, trace: Trace, select: Callable[[Any], Any]) -> Any:
        found = select(self.first)
        if isinstance(found, (Place, Target)):
            return ChosenPlace(trace, self, select, found)
        if isinstance(found, Action):
            return Action(lambda *given, **named: self.each(trace, lambda one: select(one).run(*given, **named)))
        return self.each(trace, select)

    def attribute(self, trace: Trace, name: str) -> Any:
        return self._part(trace, lambda option: memory.attribute(trace, option, name))

    def subscript(self, trace: Trace, index: Any) -> Any:
        return self._part(trace, lambda option: memory.subscript(trace, option, index))


class ChosenPlace(Target, Composite):
    """An element of a Choice. It is found within the branch that reads or writes it."""

    def __init__(self, trace: Trace, choice: Choice, locate: Callable[[Any], Any], example: Any) -> None:
        self._choice, self._locate, self._example = choice, locate, example
        self.ref = choice.ref
        self.has_extents = bool(getattr(example, "extents", ()))
        self.is_reference = isinstance(example, Element) or self.has_extents

        def read(place: Any) -> Any:
            return place.get() if isinstance(place, Target) else trace.read(place)

        super().__init__(
            lambda: self.each(trace, read),
            lambda value: self.each(trace, lambda place: stores.store(trace, place, value)),
        )

    def each(self, trace: Trace, use: Callable[[Any], Any]) -> Any:
        return self._choice.each(trace, lambda option: use(self._locate(option)))

    def describe(self) -> str:
        return "an element of one of several arrays"

    def length(self, trace: Trace) -> Any:
        return series.length(trace, self._example)

    def _part(self, trace: Trace, select: Callable[[Any], Any]) -> Any:
        found = select(self._example)
        if isinstance(found, (Method, Action)):
            return Action(lambda *given: self.each(trace, lambda place: trace.call(select(place), list(given), {})))
        if not isinstance(found, Place):
            return found
        return ChosenPlace(trace, self._choice, lambda option: select(self._locate(option)), found)

    def attribute(self, trace: Trace, name: str) -> Any:
        return self._part(trace, lambda place: memory.attribute(trace, place, name))

    def subscript(self, trace: Trace, index: Any) -> Any:
        return self._part(trace, lambda place: memory.subscript(trace, place, index))
