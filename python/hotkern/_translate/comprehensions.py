"""Comprehensions. A list is unrolled. A generator over a range or an array becomes a loop where it is used."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import Any

from . import arithmetic, calls, expressions, series, statements
from .errors import Refusal
from .kinds import BOOL
from .state import Frame, Trace
from .values import Series, Value

_MAX_UNROLLED_RANGE = 16


class Comprehension:
    """As in Python, its first iterable is evaluated at once, and the rest when the items are asked for."""

    def __init__(self, trace: Trace, node: ast.ListComp | ast.GeneratorExp) -> None:
        self._trace = trace
        self._node = node
        outer = trace.frame
        # All rounds share one frame, so that a closure sees the last value of a target, as in Python.
        self._frame = Frame(outer.function, outer.definition, outer)
        self._frame.locals, self._frame.conditional_depth = frozenset(), 1
        self._first = expressions.iterable(trace, node.generators[0].iter)
        #: None if it is unrolled
        self.loop = self._as_loop()

    def items(self) -> Series | list[Any]:
        return self.loop or list(self.one_by_one())

    def one_by_one(self) -> Iterator[Any]:
        """Unrolls it, and translates each item only when it is taken."""
        return self._rounds(0, self._first)

    def all_or_any(self, *, decides: bool) -> Any:
        """`any` if `decides` is True, else `all`. No item after the one that decides is evaluated."""
        if self.loop:
            return calls.call(self._trace, any if decides else all, [self.loop], {})
        return self._search(0, self._first, decides)

    def _enter(self, position: int, item: object) -> None:
        self._frame.node = self._node
        self._trace.frames.append(self._frame)
        statements.assign(self._trace, self._node.generators[position].target, item)

    def _is_kept(self, position: int) -> bool | Value:
        tests = [partial(expressions.condition, self._trace, test) for test in self._node.generators[position].ifs]
        return expressions.all_or_any(self._trace, tests, decides=False)

    def _rounds(self, position: int, items: object) -> Iterator[Any]:
        trace, inner = self._trace, self._node.generators[position + 1 :]
        for item in series.unrolled(trace, items):
            self._enter(position, item)
            kept = self._is_kept(position)
            if not isinstance(kept, bool):
                raise Refusal("a list's length must be known on the host, so this `if` cannot be traced. Use a loop")
            found = kept and (
                expressions.iterable(trace, inner[0].iter) if inner else expressions.evaluate(trace, self._node.elt)
            )
            trace.frames.pop()
            if kept:
                yield from self._rounds(position + 1, found) if inner else [found]

    def _search(self, position: int, items: object, decides: bool) -> bool | Value:
        trace, inner = self._trace, self._node.generators[position + 1 :]

        def rest() -> bool | Value:
            if inner:
                return self._search(position + 1, expressions.iterable(trace, inner[0].iter), decides)
            return expressions.condition(trace, self._node.elt)

        def one_round(item: object) -> bool | Value:
            self._enter(position, item)
            kept = self._is_kept(position)
            gate = kept if decides else arithmetic.negation(trace, kept)
            result = expressions.all_or_any(trace, [lambda: gate, rest], decides=not decides)
            trace.frames.pop()
            return result

        rounds = [partial(one_round, item) for item in series.unrolled(trace, items)]
        return expressions.all_or_any(trace, rounds, decides=decides)

    def _as_loop(self) -> Series | None:
        trace, node, tests = self._trace, self._node, self._node.generators[0].ifs
        over = series.as_series(trace, self._first)
        is_short = isinstance(self._first, range) and len(self._first) <= _MAX_UNROLLED_RANGE and not tests
        if over is None or is_short or isinstance(node, ast.ListComp) or len(node.generators) > 1 or trace.host_call:
            return None

        def one_round(counter: object) -> Any:
            self._enter(0, over.item(counter))
            for test in tests:
                is_skipped = arithmetic.negation(trace, expressions.condition(trace, test))
                trace.builder.begin_if(trace.convert(is_skipped, BOOL))
                trace.builder.continue_loop()
                trace.builder.end()
                trace.facts += getattr(is_skipped, "if_false", ())
            element = expressions.evaluate(trace, node.elt)
            trace.frames.pop()
            return element

        return Series(over.bounds, one_round, has_gaps=over.has_gaps or bool(tests))
