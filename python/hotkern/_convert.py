"""Host values as a dtype. NumPy cuts and wraps in silence, and differently from version to version, so this checks."""

from __future__ import annotations

import numbers
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import ArgumentError
from ._types import type_of

if TYPE_CHECKING:
    from numpy.typing import NDArray


def convert(host: Any, dtype_like: Any) -> NDArray[Any]:
    """A row-major array, of the dtype unless that is None. A float may round a value; any other change is refused."""
    if dtype_like is None:
        return np.asarray(host, order="C")
    dtype = np.dtype(dtype_like)
    if isinstance(host, (np.ndarray, np.generic)) and host.dtype == dtype:
        return np.asarray(host, dtype, "C")
    type_of(dtype)  # which refuses one that no device has
    try:
        if name := _float_named_by(dtype):
            return _bits_of(host, dtype, name)
        if dtype.names:
            return _records(host, dtype)
        if dtype.type is np.void:
            return _opaque(host, dtype)
        return _integers(host, dtype) if dtype.kind in "biu" else _floats(host, dtype)
    except ArgumentError:
        raise
    except (ValueError, OverflowError) as error:
        raise ArgumentError(f"the host's values are no array of {dtype}: {error}") from error


def _refusal(value: object, dtype: np.dtype[Any]) -> ArgumentError:
    shown = value.item() if isinstance(value, np.generic) else value
    return ArgumentError(f"{shown!r} is no value of {dtype}. Convert it with NumPy's astype if you mean it to be cut")


def _require(fits: Any, values: NDArray[Any], dtype: np.dtype[Any]) -> None:
    if not np.all(fits):
        raise _refusal(values.flat[int(np.argmin(fits))], dtype)


def _numbers(host: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The values as they are, but real if the dtype is."""
    values = np.asarray(host)
    if values.dtype.kind == "V" and values.dtype.names is None:  # the floats of ml_dtypes
        values = values.astype(np.float64)
    elif values.dtype.kind not in "biufc":
        for value in values.flat:
            is_real = isinstance(value, (numbers.Real, np.bool_))
            if not is_real and not (isinstance(value, numbers.Complex) and dtype.kind == "c"):
                raise _refusal(value, dtype)
    elif values.dtype.kind == "c" and dtype.kind != "c":
        _require(values.imag == 0, values, dtype)
        values = values.real
    return values


def _integers(host: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    values = _numbers(host, dtype)
    if values.dtype.kind == "f":
        _require(np.isfinite(values) & (values == np.trunc(values)), values, dtype)
        if isinstance(host, (list, tuple)) and values.size and np.abs(values).max() >= 2.0**53:
            values = np.array(host, object)  # NumPy has rounded the integers among them
    if values.dtype.kind == "O":
        for value in values.flat:
            if value != int(value):
                raise _refusal(value, dtype)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for extreme in (values.min(), values.max()) if values.size else ():
        if not low <= int(extreme) <= high:
            raise _refusal(extreme, dtype)
    return values.astype(dtype, "C")


def _floats(host: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    values = _numbers(host, dtype)
    if values.dtype.kind == "O":
        values = values.astype(complex if dtype.kind == "c" else float)
    with np.errstate(over="ignore", invalid="ignore"):
        result = values.astype(dtype, "C")
    _require(np.isfinite(result) | ~np.isfinite(values), values, dtype)
    return result


def _float_named_by(dtype: np.dtype[Any]) -> str:
    """A float that NumPy lacks has a dtype whose only field has its name and its bits. Empty for any other dtype."""
    names = dtype.names or ()
    return names[0] if len(names) == 1 and names[0].startswith(("bfloat16", "float8_", "float4_")) else ""


def _bits_of(host: Any, dtype: np.dtype[Any], scalar: str) -> NDArray[Any]:
    if known := getattr(sys.modules.get("ml_dtypes"), scalar, None):
        return _floats(host, np.dtype(known)).view(dtype)
    single = _floats(host, np.dtype(np.float32))
    if scalar != "bfloat16":
        if single.any():
            raise ArgumentError(f"NumPy has no {scalar}. Import ml_dtypes, or pass an array of the dtype {dtype}")
        return np.zeros(single.shape, dtype)
    bits = single.view(np.uint32).astype(np.int64)
    rounded = np.where(np.isnan(single), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    _require((rounded & 0x7FFF != 0x7F80) | np.isinf(single), single, dtype)
    return np.asarray(rounded, np.uint16, "C").view(dtype)


def _opaque(host: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    items = np.asarray(host, object)
    pieces = [item.tobytes() if isinstance(item, np.void) else item for item in items.flat]
    for piece in pieces:
        if not isinstance(piece, bytes) or len(piece) != dtype.itemsize:
            raise ArgumentError(f"an element of {dtype} is {dtype.itemsize} bytes, not {piece!r}")
    return np.frombuffer(b"".join(pieces), dtype).reshape(items.shape)


def _with_objects(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same fields, but each number is a Python object, which holds any value."""
    if not dtype.names or _float_named_by(dtype):
        return np.dtype(object)
    return np.dtype([(name, _with_objects(dtype[name].base), dtype[name].shape) for name in dtype.names])


def _records(host: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    names = dtype.names or ()
    if isinstance(host, list) and host and all(isinstance(record, np.void) for record in host):
        host = np.array(host)
    is_structured = isinstance(host, (np.ndarray, np.generic)) and host.dtype.names
    given = np.asarray(host) if is_structured else np.array(host, _with_objects(dtype))
    given_names = given.dtype.names or ()
    if len(given_names) != len(names):
        raise ArgumentError(f"the host's records have the fields {given_names}, but {names} are needed")
    result = np.zeros(given.shape, dtype)
    for name, given_name in zip(names, names if set(names) == set(given_names) else given_names, strict=True):
        field = given[given_name]
        result[name] = convert(field.tolist() if field.dtype.kind == "O" else field, dtype[name].base)
    return result
