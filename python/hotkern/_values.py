"""Values that a kernel takes as their bytes: NumPy's scalars and records, ctypes' values, and plain bytes."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ._core import Argument


def by_value(value: Any) -> Argument | None:
    """None for anything else."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 0):
        return _argument(value.dtype, value.tobytes())
    if isinstance(value, (bytes, bytearray, memoryview)):
        raw = bytes(value)
        return _argument(_bytes_dtype(len(raw)), raw)
    ctypes = sys.modules.get("ctypes")
    if ctypes is not None and isinstance(value, (ctypes.Structure, ctypes.Union, ctypes._SimpleCData)):
        # An address alone is most likely the host's own. A device's goes through native_buffer.
        if not isinstance(value, (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_wchar_p)):
            return _argument(_dtype_of_ctype(ctypes, type(value)), bytes(value))
    return None


def _argument(dtype: np.dtype[Any], raw: bytes) -> Argument:
    return Argument._integer(dtype, raw) if dtype.kind in "biu" else Argument.exact(dtype, raw)


def _bytes_dtype(size: int) -> np.dtype[Any]:
    return np.dtype((np.void, size))


def _dtype_of_ctype(ctypes: Any, ctype: Any) -> np.dtype[Any]:
    """NumPy's own conversion refuses pointers and bit-fields, and leaves out a base class's fields."""
    if issubclass(ctype, ctypes.Array):
        element = _dtype_of_ctype(ctypes, ctype._type_)
        return np.dtype((element.base, (ctype._length_, *element.shape)))
    if issubclass(ctype, (ctypes._Pointer, ctypes.c_void_p, ctypes.c_char_p)):
        return np.dtype(np.uint64)
    if not issubclass(ctype, (ctypes.Structure, ctypes.Union)):
        return np.dtype(np.int8 if ctype is ctypes.c_char else ctype)
    fields = [field for base in reversed(ctype.__mro__) for field in vars(base).get("_fields_", ())]
    if not fields or any(len(field) > 2 for field in fields) or hasattr(ctype, "_anonymous_"):
        return _bytes_dtype(ctypes.sizeof(ctype))  # bit-fields and anonymous members cannot be compared by name
    layout: Any = {
        "names": [name for name, _ in fields],
        "formats": [_dtype_of_ctype(ctypes, member) for _, member in fields],
        "offsets": [getattr(ctype, name).offset for name, _ in fields],
        "itemsize": ctypes.sizeof(ctype),
    }
    dtype: np.dtype[Any] = np.dtype(layout)
    return dtype
