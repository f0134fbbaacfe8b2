"""Errors whose tracebacks end at the user's own line."""

from __future__ import annotations

import ast
import os
from collections.abc import Sequence
from types import TracebackType
from typing import NamedTuple

from .._errors import BoundsError, TraceError


class Refusal(Exception):
    """What a kernel cannot do, and what to write instead. The place is added where it is caught."""


class Question(Refusal):
    """The translator must know more of the arguments. It has added that to the kernel's Needs, so the call repeats."""


class Location(NamedTuple):
    """A place in the user's source."""

    file: str
    function: str
    line: int
    node: ast.AST | None = None


def _traceback_entry(location: Location, rest: TracebackType | None) -> TracebackType:
    """Only running code has frames, so this runs a `raise` that claims to stand at the location."""
    module = ast.parse("raise LookupError")
    for node in ast.walk(module.body[0]):
        for name, default in (
            ("lineno", location.line),
            ("end_lineno", location.line),
            ("col_offset", 0),
            ("end_col_offset", 0),
        ):
            setattr(node, name, getattr(location.node, name, default))
    code = compile(module, location.file, "exec").replace(co_name=location.function)
    try:
        exec(code, {})
    except LookupError as raised:
        entry = raised.__traceback__ and raised.__traceback__.tb_next
    assert entry is not None
    return TracebackType(rest, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)


def _describe(error: Exception) -> str:
    if isinstance(error, TraceError):
        return str(error).removeprefix(f"{error.file}:{error.line}: ")
    if isinstance(error, RecursionError):
        return "calls and expressions nest too deeply here. Write the recursion as a loop"
    return str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"


def located(error: Exception, locations: Sequence[Location]) -> Exception:
    """Returns a TraceError for `error`, with a frame for each location: the kernel's first, then its helpers'."""
    last = locations[-1]
    result = TraceError(f"{last.file}:{last.line}: {_describe(error)}")
    result.file, result.line = last.file, last.line
    if isinstance(error, Question):
        vars(result)["_is_question"] = True
    traceback = None
    if os.environ.get("HOTKERN_TRACEBACK") == "full":
        result.__cause__ = error
    for location in reversed(locations):
        traceback = _traceback_entry(location, traceback)
    return result.with_traceback(traceback)


def with_frame(error: TraceError | BoundsError, file: str, line: int) -> Exception:
    """Adds a frame to an error that came after the translation: the device compiler's, or a checked kernel's."""
    error.file, error.line = file, line
    return error.with_traceback(_traceback_entry(Location(file, "<kernel>", line), None))
