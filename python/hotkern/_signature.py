"""What a decorated kernel and the translator both need to know of a function."""

from __future__ import annotations

import contextlib
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

_ABSTRACT = (np.number, np.integer, np.signedinteger, np.unsignedinteger, np.inexact, np.floating, np.complexfloating)


class Settings(NamedTuple):
    """A kernel's function, and the options of the decorator that change its translation."""

    function: FunctionType
    annotations: dict[str, type[Any]]
    single_precision: bool
    checked: bool


def number_class(annotation: object) -> type[Any] | None:
    """The annotation if it is one of Python's or NumPy's classes of numbers. Any other says nothing to a kernel."""
    if not isinstance(annotation, type) or annotation in _ABSTRACT:
        return None
    is_numpy = annotation.__module__ == "numpy" and issubclass(annotation, (np.number, np.bool_))
    return annotation if is_numpy or annotation in (bool, int, float, complex) else None


def _visible_names(function: FunctionType) -> dict[str, Any]:
    # `np` may have been imported within a function, or only for a type checker.
    names = {"np": np, "numpy": np, **function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            names[name] = cell.cell_contents
    return names


def annotations_of(function: FunctionType) -> dict[str, type[Any]]:
    """The parameters that are annotated with a class of numbers. An annotation may be a string."""
    found = {}
    for name, annotation in function.__annotations__.items():
        for _ in range(2):  # with postponed annotations, one in quotes is a string within a string
            if isinstance(annotation, str):
                with contextlib.suppress(Exception):  # Python never evaluates it, so it may be any text
                    annotation = eval(annotation, _visible_names(function))
        if name != "return" and (number := number_class(annotation)):
            found[name] = number
    return found
