"""Kernel arguments that the extension does not take as they are."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._core import Argument, Array, Buffer, Queue
from ._errors import ArgumentError


def adapt(value: Any, queue: Queue, index: int, kept: list[object]) -> object:
    """What stands for `value` in a launch. `kept` lives as long as the call, and then goes to `hand_back`."""
    adapted = _adapt(value, queue, index, kept)
    kept.append(adapted)
    return adapted


def hand_back(queue: Queue, kept: list[object]) -> None:
    pass


def _adapt(value: Any, queue: Queue, index: int, kept: list[object]) -> object:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 0):
        return Argument.exact(value.dtype, value.tobytes())
    if isinstance(value, np.ndarray):
        raise ArgumentError(f"argument {index} is a NumPy array on the host. Pass hk.Array(queue, array)")
    for plain in (bool, int, float, complex):
        if isinstance(value, plain):
            return plain(value)
    if isinstance(value, Array):
        return value[...]
    if isinstance(value, Buffer):
        return value.slice(0, value.nbytes)
    raise ArgumentError(f"argument {index} is a {type(value).__name__}, which no kernel takes")
