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
from . import calls, expressions, kinds, outgrown, parameters, statements
from .errors import Location, Refusal, located, with_frame
from .specialisation import Check, fingerprint, same
from .state import Binding, Plan, Restart, Trace

__all__ = ["Translation", "fingerprint", "same", "with_frame"]

_MAX_PASSES = 200


class Translation:
    """The passes over one kernel for one set of argument types."""

    def __init__(self, settings: Settings, constants: Sequence[constant | None], checks: list[Check]) -> None:
        """`constants` has an item for each argument: the positional ones, then the keyword-only ones, then the
        parts of those that were spread.

        What the trace depends on is added to `checks`.
        """
        self._function: Any = settings.function
        self._constants = constants
        self._checks = checks
        self._plan = Plan(settings)
        self._passes = 0

    def run(self, builder: Builder, refs: Sequence[int], signs: Sequence[int]) -> bool | Exception:
        """Returns the error to raise, or whether the trace is done. If not, it is to run again on a new builder."""
        trace = Trace(builder, self._plan, calls.call)
        self._passes += 1
        try:
            self._translate(trace, refs, signs)
        except Restart:
            return False
        except Exception as error:
            # A pass that guessed a type wrongly can fail for that alone.
            return False if trace.plan_changed and self._passes < _MAX_PASSES else self._located(trace, error)
        if trace.plan_changed:
            unsettled = Refusal("the types of this kernel's variables do not settle. Cast them")
            return False if self._passes < _MAX_PASSES else self._located(trace, unsettled)
        if trace.unbound:
            return self._located(trace, trace.unbound[0])
        trace.host.add_to(self._checks)
        return True

    def _translate(self, trace: Trace, refs: Sequence[int], signs: Sequence[int]) -> None:
        values = [
            trace.host.watch(given.value) if given else parameters.argument(trace, ref, sign)
            for ref, sign, given in zip(refs, signs, self._constants, strict=False)
        ]
        trace.argument_positions = {ref: position for position, ref in enumerate(refs)}
        own = len(values) - self._plan.settings.added_count
        values = [parameters.filled(value, values[own:]) for value in values[:own]]
        if body := self._plan.settings.body:
            body(trace, refs, values)
        else:
            self._run_function(trace, values)
        outgrown.settle_strides(trace)
        # Only the last pass can tell, since an earlier one takes for a Python float what turns out to be a float32.
        if trace.needs_double and not trace.plan_changed and not self._plan.settings.single_precision:
            trace.typed(kinds.F64)

    def _run_function(self, trace: Trace, values: list[Any]) -> None:
        code = self._function.__code__
        count = len(values) - code.co_kwonlyargcount
        keywords = dict(zip(code.co_varnames[code.co_argcount :], values[count:], strict=False))
        frame = calls.enter(trace, self._function, values[:count], keywords)
        for name, annotation in self._plan.settings.annotations.items():
            if name in frame.names:
                frame.names[name] = Binding(parameters.annotated(trace, name, frame.names[name].value, annotation))
        if isinstance(frame.definition, ast.Lambda):
            expressions.evaluate(trace, frame.definition.body, is_needed=False)
        else:
            statements.run(trace, frame.definition.body)

    def _located(self, trace: Trace, error: Exception) -> Exception:
        code = self._function.__code__
        error, locations = trace.unbound or (error, trace.locations())
        return located(error, locations or [Location(code.co_filename, code.co_name, code.co_firstlineno)])
