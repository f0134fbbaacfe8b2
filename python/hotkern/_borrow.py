"""Borrowing other libraries' arrays. The extension reads most by itself, and this module describes the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._core import Array, Buffer, Queue, TensorMap
from ._errors import ArgumentError
from ._interop import CUDA, CUDA_MANAGED, LEGACY_STREAM, as_queue, is_from, is_pyopencl, name_of_type, new_queue
from ._types import dtype_named

if TYPE_CHECKING:
    from ._hints import QueueLike


@dataclass
class Description:
    """An array as one of the Python protocols shows it: a DLPack capsule, or else an address with a layout."""

    array: object  #: Keeps the memory alive
    read_only: bool
    capsule: object = None
    stream: int | None = None  #: The library's, if it tells one
    address: int = 0
    dtype: np.dtype[Any] | None = None
    shape: Sequence[int] = ()
    strides: Sequence[int] = ()  #: In bytes; none for row-major order


def as_array(queue: QueueLike, array: object) -> Array:
    """An array over the memory of another library's, with no copy. Later commands of `queue` see its values.

    It takes anything with `__dlpack__` or `__cuda_array_interface__`, PyOpenCL's arrays, and `pyopencl.SVM` over a
    NumPy array. The other library does not wait for later launches: use its stream as the queue, or finish the queue
    before it uses the array again.
    """
    if isinstance(array, Array):
        return array
    if not is_device_array(array):
        raise ArgumentError(
            f"a {name_of_type(array)} is no array on a device. To copy it there, use hk.Array(queue, x)"
        )
    own = as_queue(queue)
    return _core.borrow(own, readable(array, own))


def is_device_array(value: object) -> bool:
    if _core.is_read_directly(value) or _is_svm_array(value):
        return True
    return not isinstance(value, np.ndarray) and (
        hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
    )


def readable(array: Any, queue: Queue) -> object:
    """The array if the extension reads it, else its description."""
    if _core.is_read_directly(array):
        return array
    if _is_svm_array(array):
        return _pyopencl_array_over(array, array.mem.shape, array.mem.dtype, array.mem.strides)
    return describe(array, queue)


def svm_buffer(queue: Queue, memory: Any) -> Buffer:
    """The bytes of any `pyopencl.SVMPointer`, which is kept alive until the commands on them are done."""
    return _core.borrow(queue, _pyopencl_array_over(memory, (memory.size,), np.dtype(np.uint8), (1,))).buffer


def describe(array: Any, queue: Queue) -> Description:
    if hasattr(array, "__dlpack__") and not is_from(type(array), "cupy"):  # CuPy says more the other way
        return _describe_by_dlpack(array, queue)
    if queue.device.api != "cuda":
        raise _misplaced(array, "a CUDA device", queue)
    layout = array.__cuda_array_interface__
    if layout.get("mask") is not None:
        raise ArgumentError("hotkern cannot take a masked array")
    dtype = getattr(array, "dtype", None)
    if not isinstance(dtype, np.dtype):
        is_struct = layout["typestr"][1] == "V" and "descr" in layout
        dtype = np.dtype(layout["descr"] if is_struct else layout["typestr"])
    address, read_only = layout["data"]
    strides = layout.get("strides") or ()
    return Description(array, bool(read_only), None, layout.get("stream"), address, dtype, layout["shape"], strides)


def home_of(argument: Any) -> object:
    """For a launch with no queue: the queue that an argument suggests, an array that the extension reads, or None."""
    if hasattr(type(argument), "__hotkern_argument__"):
        argument = argument.__hotkern_argument__()
    if isinstance(argument, TensorMap):
        argument = argument.array
    if _core.is_read_directly(argument):
        return argument
    if isinstance(argument, Array) or _is_svm_array(argument) or not is_device_array(argument):
        return None
    if hasattr(argument, "__dlpack__"):
        kind, ordinal = (int(number) for number in argument.__dlpack_device__())
        return new_queue(kind, ordinal, LEGACY_STREAM) if kind in (CUDA, CUDA_MANAGED) else None
    return new_queue(CUDA, -1, argument.__cuda_array_interface__.get("stream") or LEGACY_STREAM)


def numpy_dtype_of(dtype: object) -> np.dtype[Any]:
    """For one of NumPy's or PyTorch's."""
    return dtype if isinstance(dtype, np.dtype) else dtype_named(str(dtype).rpartition(".")[2])


def _is_svm_array(value: Any) -> bool:
    return is_pyopencl(value, "SVM") and isinstance(value.mem, np.ndarray)


def _pyopencl_array_over(memory: Any, shape: Sequence[int], dtype: np.dtype[Any], strides: Sequence[int]) -> object:
    import pyopencl.array

    return pyopencl.array.Array(None, tuple(shape), dtype, strides=tuple(strides), data=memory)


def _describe_by_dlpack(array: Any, queue: Queue) -> Description:
    kind, number = (int(each) for each in array.__dlpack_device__())
    own = _core.dlpack_device(queue.device)
    if (kind, number) != own and (kind, own[0]) != (CUDA_MANAGED, CUDA):
        raise _misplaced(array, _core.name_of_place(kind, number), queue)
    stream = (queue.native() or LEGACY_STREAM) if own[0] == CUDA else None
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__(stream=stream)
    # JAX's arrays never change, though its capsules do not say so.
    return Description(array, is_from(type(array), "jax", "jaxlib"), capsule)


def _misplaced(array: object, place: str, queue: Queue) -> ArgumentError:
    return ArgumentError(
        f"the {name_of_type(array)} is on {place}, but the queue is on {queue.device.id}. Move it there"
    )
