"""The host's side of a copy."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ._borrow import numpy_dtype_of
from ._convert import convert
from ._errors import ArgumentError
from ._types import type_of

if TYPE_CHECKING:
    from numpy.typing import NDArray


def source(host: Any, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """The values in row-major order. Plain numbers take the dtype; NumPy's must have it."""
    values = convert(host, None if isinstance(host, (np.ndarray, np.generic)) else dtype)
    _require_like(values, dtype, shape)
    return values


def target(out: Any, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if out is None:
        return np.empty(shape, dtype)
    if not (isinstance(out, np.ndarray) and out.flags.c_contiguous and out.flags.writeable):
        raise ArgumentError("a copy to the host needs a writable NumPy array in row-major order with no gaps")
    _require_like(out, dtype, shape)
    return out


def element(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """One element. Unlike an array, a NumPy scalar may have any type that the dtype can hold it in."""
    return source(convert(value, dtype), dtype, ())


def layout_of(other: Any, dtype: Any) -> tuple[Any, Any]:
    """The shape of any library's array, and its dtype unless one is given."""
    if not (hasattr(other, "shape") and hasattr(other, "dtype")):
        raise ArgumentError(f"an array with a shape and a dtype is needed, not a {type(other).__name__}")
    return tuple(other.shape), numpy_dtype_of(other.dtype) if dtype is None else dtype


def item_of(host: NDArray[Any]) -> Any:
    """As NumPy's `item`. A bfloat16 is a float also where NumPy has only its bits."""
    if host.dtype.names == ("bfloat16",):
        host = (host["bfloat16"].reshape(1).astype(np.uint32) << 16).view(np.float32)
    return host.item()


def full_shape(shape: Any, size: int) -> tuple[int, ...]:
    """The shape with its -1 worked out."""
    extents = tuple(shape) if hasattr(shape, "__iter__") else (shape,)
    if extents.count(-1) != 1:
        return extents
    return tuple(size // max(-math.prod(extents), 1) if extent == -1 else extent for extent in extents)


def _require_like(host: NDArray[Any], dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
    if host.shape != shape or (host.dtype != dtype and type_of(host.dtype) is not type_of(dtype)):
        raise ArgumentError(
            f"the host's array is {host.dtype} of shape {host.shape}, but the device's is {dtype} of shape {shape}"
        )
