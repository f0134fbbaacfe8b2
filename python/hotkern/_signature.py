"""What a decorated kernel and the translator both need to know of a function."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from types import FunctionType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import numpy as np

from ._spread import Needs

_ABSTRACT = (np.number, np.integer, np.signedinteger, np.unsignedinteger, np.inexact, np.floating, np.complexfloating)


class Settings(NamedTuple):
    """A kernel's function, and the options of the decorator that change its translation."""

    function: FunctionType
    annotations: dict[str, type[Any]]
    single_precision: bool
    checked: bool
    needs: Needs
    extents: dict[tuple[int, int], int | None]  #: The answers to `needs.extents`
    added_count: int  #: How many of the last arguments are parts of the others
    #: For a map, a reduction or a scan: it gets the trace, the arguments' nodes and their values, and stands for the
    #: function's body
    body: Callable[..., None] | None = None


def _number_class(annotation: object) -> type[Any] | None:
    """The class of numbers, Python's or NumPy's, that an annotation names. Any other says nothing to a kernel."""
    origin, parts = get_origin(annotation), [part for part in get_args(annotation) if part is not type(None)]
    if origin is Annotated or (origin in (Union, UnionType) and len(parts) == 1):
        return _number_class(parts[0])
    if isinstance(annotation, np.dtype):
        annotation = annotation.type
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
    if sys.version_info >= (3, 14):  # there, reading `__annotations__` raises for a name that is not defined
        import annotationlib

        given = annotationlib.get_annotations(function, format=annotationlib.Format.FORWARDREF)
    else:
        given = function.__annotations__
    found = {}
    for name, annotation in given.items():
        for _ in range(2):  # with postponed annotations, one in quotes is a string within a string
            if isinstance(annotation, str):
                with contextlib.suppress(Exception):  # Python never evaluates it, so it may be any text
                    annotation = eval(annotation, _visible_names(function))
        if name != "return" and (number := _number_class(annotation)):
            found[name] = number
    return found
