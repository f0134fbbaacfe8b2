"""DLPack's numbers for devices and types."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._core import Device, Type
from ._errors import ArgumentError
from ._types import dtype_of, type_of

CPU, CUDA, CUDA_HOST, OPENCL, CUDA_MANAGED = 1, 2, 3, 4, 13
LEGACY_STREAM = 1
NO_STREAM = -1

_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}


def device_code(device: Device) -> tuple[int, int]:
    return (CUDA, device.native()) if device.api == "cuda" else (OPENCL, int(device.id.partition(":")[2]))


def dtype_code(dtype: np.dtype[Any]) -> tuple[int, int, int]:
    """The code, the bits of a lane, and the lanes."""
    described = type_of(dtype)
    if described.kind == "complex":
        return _CODES["complex"], 8 * described.size, 1
    if described.kind == "structure" or described.lanes == 3:
        raise BufferError(f"DLPack cannot describe {described}. Lend `array.view(numpy.uint8)`")
    return _CODES[described.scalar.rstrip("0123456789")], 8 * described.size // described.lanes, described.lanes


def dtype_from(code: int, bits: int, lanes: int) -> np.dtype[Any]:
    family = next((name for name, number in _CODES.items() if number == code), "")
    scalar: Any = "bool" if (family, bits) == ("bool", 8) else f"{family}{bits}"
    try:
        return np.dtype(scalar) if family == "complex" and lanes == 1 else dtype_of(Type.of(scalar, lanes))
    except TypeError:
        raise ArgumentError(f"hotkern has no type for DLPack's code {code} with {lanes} x {bits} bits") from None
