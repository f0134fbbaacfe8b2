"""A plain kernel call in a function that torch.compile is tracing. It becomes an operator of its own.

Dynamo traces `call_as_operator` and `_pattern_of`, so they keep to what it can follow.
"""

from __future__ import annotations

import ctypes
import functools
import itertools
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ._core import Argument
from ._language import constant
from ._operators import define, identifier, written_arguments
from ._types import dtype_named

Pattern = tuple[Any, ...]

_numbers = itertools.count()
_SCHEMA_TYPES = {"int": "SymInt", "float": "float"}
_STAND_INS = {"int": 1, "float": 1.0}


def call_as_operator(kernel: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """False for a call that cannot be part of a graph, such as one on a queue of hotkern's or one with events."""
    if keywords.get("event") or keywords.get("wait_for") is not None:
        return False
    if arguments and isinstance(arguments[0], torch.Stream):
        if arguments[0] != torch.cuda.current_stream():
            return False
        arguments = arguments[1:]
    values: list[Any] = []
    pattern = _pattern_of((arguments, tuple(keywords.items())), values)
    if pattern is None or not any([isinstance(value, torch.Tensor) for value in values]):
        return False
    getattr(torch.ops.hotkern, _operator_for(id(kernel), pattern))(*values)
    return True


def _pattern_of(value: Any, values: list[Any]) -> Pattern | None:
    """What is fixed about a value. What may change from call to call is added to `values`."""
    if isinstance(value, torch.Tensor):
        values.append(value)
        return "tensor", value.dtype, value.ndim
    if value is None or isinstance(value, (bool, complex, str, type)):
        return "fixed", value
    if isinstance(value, (int, torch.SymInt, float)):
        values.append(value)
        return ("float",) if isinstance(value, float) else ("int",)
    if isinstance(value, (tuple, list)):
        items = [_pattern_of(item, values) for item in value]
        return None if any([item is None for item in items]) else ("tuple", *items)
    if isinstance(value, (Argument, constant)) or callable(value):
        return "object", id(value)
    return None


def _object_at(address: int) -> Any:
    """Dynamo hands over no objects but constants. This one is alive, and the compiled code is guarded by its id."""
    return ctypes.cast(address, ctypes.py_object).value


def _resolved(pattern: Pattern) -> Pattern:
    if pattern[0] == "tuple":
        return "tuple", *map(_resolved, pattern[1:])
    return ("fixed", _object_at(pattern[1])) if pattern[0] == "object" else pattern


def _leaves(pattern: Pattern) -> Iterator[Pattern]:
    if pattern[0] == "tuple":
        for item in pattern[1:]:
            yield from _leaves(item)
    elif pattern[0] != "fixed":
        yield pattern


def _filled(pattern: Pattern, values: Iterator[Any]) -> Any:
    if pattern[0] == "tuple":
        return tuple([_filled(item, values) for item in pattern[1:]])
    return pattern[1] if pattern[0] == "fixed" else next(values)


def _stand_in(leaf: Pattern) -> object:
    if leaf[0] != "tensor":
        return _STAND_INS[leaf[0]]
    return np.empty((1,) * max(leaf[2], 1), dtype_named(str(leaf[1]).removeprefix("torch.")))


@functools.cache
def _defined(kernel: Any, pattern: Pattern) -> str:
    leaves = list(_leaves(pattern))
    stand_ins = list(map(_stand_in, leaves))
    arguments, keywords = _filled(pattern, iter(stand_ins))
    written = {id(array) for array in written_arguments(kernel, arguments, dict(keywords))}
    types = [
        f"Tensor(a{number}!)" if id(stand_in) in written else _SCHEMA_TYPES.get(leaf[0], "Tensor")
        for number, (leaf, stand_in) in enumerate(zip(leaves, stand_ins, strict=True))
    ]
    schema = f"({', '.join(f'{kind} v{number}' for number, kind in enumerate(types))}) -> ()"

    def launch(*values: Any) -> None:
        arguments, keywords = _filled(pattern, iter(values))
        kernel(*arguments, **dict(keywords))

    # PyTorch's caches on disk know an operator by its name alone, so the name must tell what it writes.
    title = getattr(kernel, "name", None) or getattr(kernel, "__name__", "static")
    name = f"{identifier(title, 'kernel')}_{zlib.crc32(schema.encode()):08x}_{next(_numbers)}"
    define(f"hotkern::{name}", schema, launch, lambda *values: None)
    return name


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _operator_for(kernel: int, pattern: Pattern) -> str:
    return _defined(_object_at(kernel), _resolved(pattern))
