"""Translates a Python function into the IR that traced C++ kernels use.

It interprets the function's syntax tree. Host values are computed as Python would, and all else goes to the builder.
The compiled part of the package imports this at a kernel's first call.

The five modules that walk the tree (statements, loops, expressions, comprehensions and calls) import each other, since
Python's grammar is recursive. The others form layers below them, and reach a function's body through `Trace.call`.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from .._core import Builder
from .._language import constant
from .._signature import Settings
from . import calls, expressions, kinds, memory, statements
from .errors import Location, Refusal, located, with_frame
from .specialisation import Check, fingerprint, same
from .state import Plan, Restart, Trace
from .values import Value

__all__ = ["Translation", "fingerprint", "same", "with_frame"]

_MAX_PASSES = 200


def _argument(trace: Trace, ref: int) -> Any:
    builder = trace.builder
    if builder.is_array(ref):
        return memory.whole_array(trace, ref)
    if not builder.is_weak(ref):
        return trace.value(ref)
    kind = kinds.typed(trace.type_of(ref))
    if not kind.is_integer:
        kind = trace.kind(1j if kind.type.family == "complex" else 1.0)
    elif kind.type not in (kinds.BOOL, kinds.U64):
        kind = kinds.python_int(kind.low, kind.high)
    return Value(builder.cast(kind.type.core, ref), kind)


class Translation:
    """The passes over one kernel for one set of argument types."""

    def __init__(self, settings: Settings, constants: Sequence[constant | None], checks: list[Check]) -> None:
        """`constants` has an item for each argument: the positional ones, then the keyword-only ones.

        What the trace depends on is added to `checks`.
        """
        self._function = settings.function
        self._constants = constants
        self._checks = checks
        self._plan = Plan()
        self._passes = 0

    def run(self, builder: Builder, refs: Sequence[int], signs: Sequence[int]) -> bool | Exception:
        """Returns the error to raise, or whether the trace is done. If not, it is to run again on a new builder."""
        trace = Trace(builder, self._plan, calls.call)
        self._passes += 1
        try:
            self._translate(trace, refs)
        except Restart:
            return False
        except Exception as error:
            # A pass that guessed a type wrongly can fail for that alone.
            return False if trace.plan_changed and self._passes < _MAX_PASSES else self._located(trace, error)
        if trace.plan_changed and self._passes >= _MAX_PASSES:
            return self._located(trace, Refusal("the types of this kernel's variables do not settle. Cast them"))
        if not trace.plan_changed:
            trace.host.add_to(self._checks)
        return not trace.plan_changed

    def _translate(self, trace: Trace, refs: Sequence[int]) -> None:
        values = [
            trace.host.watch(given.value) if given else _argument(trace, ref)
            for ref, given in zip(refs, self._constants, strict=False)
        ]
        code = self._function.__code__
        count = len(values) - code.co_kwonlyargcount
        keywords = dict(zip(code.co_varnames[code.co_argcount :], values[count:], strict=False))
        definition = calls.enter(trace, self._function, values[:count], keywords).definition
        if isinstance(definition, ast.Lambda):
            expressions.evaluate(trace, definition.body, is_needed=False)
        else:
            statements.run(trace, definition.body)

    def _located(self, trace: Trace, error: Exception) -> Exception:
        code = self._function.__code__
        shown = [frame for frame in trace.frames if not frame.is_hidden]
        # A comprehension is no call, so its frame stands for that of its function.
        locations = [
            frame.location()
            for frame, inner in zip(shown, [*shown[1:], None], strict=False)
            if not (inner and inner.parent is frame and inner.definition is frame.definition)
        ]
        return located(error, locations or [Location(code.co_filename, code.co_name, code.co_firstlineno)])
