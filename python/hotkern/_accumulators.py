"""The type in which a reduction or a scan combines its values, and the identity in that type."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ._convert import convert
from ._errors import ArgumentError
from ._types import struct, type_of

_FLOAT32 = np.dtype(np.float32)


def _computed_as(dtype: np.dtype[Any]) -> np.dtype[Any]:
    described = type_of(dtype)
    return _FLOAT32 if described.kind == "scalar" and described.scalar in ("float16", "bfloat16") else dtype


def _with_numpy_identity(own: np.dtype[Any], values: np.dtype[Any]) -> np.dtype[Any]:
    if own.kind in "bV" or values.kind == "V":
        return own
    if (own.kind in "fc") != (values.kind in "fc"):
        return own if own.kind in "fc" else values
    common = np.promote_types(own, values)
    return values if common.kind == "f" and values.kind != "f" else common


def _for_integers(identity: float, values: np.dtype[Any], out: np.dtype[Any] | None) -> np.dtype[Any]:
    """They have 64 bits, as NumPy's sums do, unless an output would keep only 32 of them."""
    known = 0 if math.isinf(identity) else identity
    is_narrow = out is not None and out.kind in "iu" and max(out.itemsize, values.itemsize) <= 4
    for size in (4, 8) if is_narrow else (8,):
        is_unsigned = values.kind == "u" and (values.itemsize == size or (known >= 0 and out is None))
        dtype = np.dtype(f"{'u' if is_unsigned or known >= 2**63 else 'i'}{size}")
        if np.iinfo(dtype).min <= known <= np.iinfo(dtype).max:
            break
    return dtype


def _dtype_for(identity: Any, values: Any, out: np.dtype[Any] | None, real: np.dtype[Any]) -> np.dtype[Any]:
    """`values` is a dtype, or a tuple of them. `real` is the type of Python's floats."""
    if isinstance(identity, np.void):
        return identity.dtype
    if isinstance(values, tuple):
        if not isinstance(identity, tuple) or len(identity) != len(values):
            raise ArgumentError(f"the values are tuples of {len(values)}, so the identity must be one too")
        if out is not None and out.names:
            return out
        parts = [_dtype_for(*pair, None, real) for pair in zip(identity, values, strict=True)]
        return struct("Total", [(f"f{position}", part) for position, part in enumerate(parts)])
    if isinstance(identity, tuple) and values.kind != "V":
        raise ArgumentError(f"the identity is a tuple, but the values are {values}. Give a function that makes tuples")
    if isinstance(identity, (np.generic, bool)):
        return _with_numpy_identity(_computed_as(np.asarray(identity).dtype), values)
    if values.kind == "V":
        record: np.dtype[Any] = values
        return record
    out = None if out is None else _computed_as(out)
    floats = [dtype for dtype in (values, out) if dtype is not None and dtype.kind in "fc"]
    is_whole = isinstance(identity, int) or (isinstance(identity, float) and math.isinf(identity))
    if values.kind not in "fc" and (isinstance(identity, int) or (is_whole and not floats)):
        return _for_integers(identity, values, out)
    least = np.complex64 if isinstance(identity, complex) else np.float32
    widest: np.dtype[Any] = np.result_type(*floats or [real], least)
    return widest


def _in_range(identity: Any, dtype: np.dtype[Any], out: np.dtype[Any] | None = None) -> Any:
    """For integers, an infinity stands for the type's own limit, or for the output's if that is nearer."""
    if isinstance(identity, tuple) and len(identity) == len(dtype.names or ()):
        return tuple(_in_range(part, dtype[position]) for position, part in enumerate(identity))
    if isinstance(identity, float) and math.isinf(identity) and dtype.kind in "iu":
        ranges = [np.iinfo(each) for each in (dtype, out) if each is not None and each.kind in "iu"]
        return min(each.max for each in ranges) if identity > 0 else max(each.min for each in ranges)
    return identity


def _holds(values: Any, identity: Any) -> bool:
    """Whether the values are integers, whose own type has the identity."""
    if isinstance(values, tuple) or values.kind not in "iu":
        return False
    known = _in_range(identity, values)
    return type(known) is int and np.iinfo(values).min <= known <= np.iinfo(values).max


def with_all_bits(identity: Any, values: Any) -> Any:
    """For a bitwise and, -1 stands for all bits, as in NumPy, also where the values have no sign."""
    is_unsigned = isinstance(values, np.dtype) and values.kind == "u"
    return int(np.iinfo(values).max) if is_unsigned and type(identity) is int and identity == -1 else identity


def typed_identity(
    identity: Any, values: Any, out: np.dtype[Any] | None, *, may_grow: bool, single_precision: bool
) -> Any:
    """The identity as an array of no dimensions, whose dtype is the one to combine in.

    Without `may_grow`, the operator's result fits whatever type holds its operands.
    """
    if not may_grow and out is None and _holds(values, identity):
        dtype = values
    else:
        dtype = _dtype_for(identity, values, out, _FLOAT32 if single_precision else np.dtype(float))
    try:
        return convert(_in_range(identity, dtype, out), dtype)
    except ArgumentError as error:
        raise ArgumentError(f"the identity {identity!r} is no value of {dtype}, in which the values combine") from error
