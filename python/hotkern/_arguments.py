"""Kernel arguments that the extension does not take as they are."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._borrow import is_device_array, readable, svm_buffer
from ._core import Argument, Array, Buffer, MultiArray, Queue, TensorMap, local, native_image, native_sampler
from ._errors import ArgumentError
from ._interop import is_pyopencl, name_of_type
from ._per_device import PerDevice
from ._values import by_value

_DIRECT = (Array, Buffer, Argument, TensorMap, type(None))


def adapt(value: Any, queue: Queue, index: int, kept: list[object]) -> object:
    """What stands for `value` in a launch. `kept` lives as long as the call."""
    if hasattr(type(value), "__hotkern_argument__"):
        value = value.__hotkern_argument__()
    try:
        adapted = value if type(value) in _DIRECT else _stand_in(value, queue)
    except ArgumentError as error:
        raise ArgumentError(f"argument {index}: {error}") from None
    kept.append(adapted)
    return adapted


def _stand_in(value: Any, queue: Queue) -> object:
    if (argument := by_value(value)) is not None:
        return argument
    if isinstance(value, Array):
        return value[...]
    if isinstance(value, Buffer):
        return value.sub_buffer(0, value.nbytes)
    if is_device_array(value):
        return readable(value, queue)
    plain: Any
    for plain in (int, float, complex):
        if isinstance(value, plain):
            return plain(value)
    if queue.device.api == "opencl" and (found := _from_pyopencl(value, queue)) is not None:
        return found

    if isinstance(value, np.ndarray):
        remedy = "It is on the host: pass hk.Array(queue, array)"
    elif isinstance(value, (MultiArray, PerDevice)):
        remedy = "Launch on a MultiQueue, or pass one device's part"
    else:
        remedy = "Pass a number, a NumPy scalar or record, a ctypes struct, bytes or an array on the device"
    raise ArgumentError(f"no kernel takes a {name_of_type(value)}. {remedy}")


def _from_pyopencl(value: Any, queue: Queue) -> object:
    if is_pyopencl(value, "Image"):
        return native_image(value.int_ptr)
    if is_pyopencl(value, "Sampler"):
        return native_sampler(value.int_ptr)
    if is_pyopencl(value, "LocalMemory"):
        return local(value.size)
    if is_pyopencl(value, "SVMPointer"):
        return svm_buffer(queue, value)
    if is_pyopencl(value, "MemoryObjectHolder"):
        return Buffer.adopt(queue, value.int_ptr, value.size, owner=value)
    return None
