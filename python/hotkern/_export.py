"""Lending hotkern's arrays to other libraries."""

from __future__ import annotations

import sys
from typing import Any

from . import _dlpack
from ._core import Array, Buffer, Context, Event, Memory, Queue, lend, work_so_far
from ._errors import ArgumentError
from ._interop import as_queue, name_of_type, queue_over_stream


def dlpack_device(array: Array) -> tuple[int, int]:
    return _dlpack.device_code(array.device)


def dlpack(
    array: Array,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    device, dtype = dlpack_device(array), _dlpack.dtype_code(array.dtype)
    versioned = max_version is not None and max_version[0] >= 1
    if copy or (dl_device is not None and tuple(dl_device) != device):
        raise BufferError("hotkern lends an array only where it lies. Copy it with to_host or copy_from")
    if array.is_read_only and not versioned:
        raise BufferError("the array is read-only, which DLPack before 1.0 cannot say")

    start, offset = array.base.native(), array.offset * array.itemsize
    if device[0] == _dlpack.CUDA:
        start, offset = start + offset, 0  # PyTorch, among others, does not read the offset
        if stream != _dlpack.NO_STREAM and (events := _work_on(array)):
            consumer = queue_over_stream(array.context, array.device_index, stream or _dlpack.LEGACY_STREAM)
            consumer.wait_for(events)
    elif stream != _dlpack.NO_STREAM:
        _wait_on_host(array)
    return lend(array, start, offset, device, dtype, versioned)


def cuda_array_interface(array: Array) -> dict[str, Any]:
    if array.device.api != "cuda":
        raise AttributeError(f"an array on {array.device.id} has no __cuda_array_interface__")
    _wait_on_host(array)
    return {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.str,
        "descr": array.dtype.descr,
        "strides": None if array.is_contiguous else array.strides,
        "data": (array.base.native() + array.offset * array.itemsize if array.size else 0, array.is_read_only),
        "stream": None,
    }


def to_pyopencl(value: Context | Queue | Event | Buffer | Array, queue: Any = None) -> Any:
    """PyOpenCL's object for the same context, queue, event, buffer or array.

    An array and an event need a `queue`, hotkern's or PyOpenCL's. For memory, that queue first waits for all that
    hotkern has enqueued on the device; with a buffer and no queue, the host does.
    """
    import pyopencl.array

    cl = sys.modules["pyopencl"]
    if not isinstance(value, (Context, Queue, Event, Buffer, Array)):
        raise ArgumentError(f"PyOpenCL has no counterpart of a {name_of_type(value)}")
    if isinstance(value, Event):
        # An event does not tell its API, so a queue of OpenCL stands in for it.
        if queue is None:
            raise ArgumentError("an event needs a queue of the context that it is for: to_pyopencl(event, queue)")
        own = as_queue(queue)
        own.wait_for(value)
        marker = cl.enqueue_marker(to_pyopencl(own))
        own.flush()
        return marker
    if value.device.api != "opencl":
        raise ArgumentError(f"PyOpenCL cannot take what is on {value.device.id}. Use hk.Context('opencl')")
    if isinstance(value, Context):
        return cl.Context.from_int_ptr(value.native())
    if isinstance(value, Queue):
        return cl.CommandQueue.from_int_ptr(value.native())

    if queue is not None:
        as_queue(queue).wait_for(_work_on(value))
    elif isinstance(value, Buffer):
        _wait_on_host(value)
    else:
        raise ArgumentError("PyOpenCL's arrays have a queue: use to_pyopencl(array, queue)")
    memory = value if isinstance(value, Buffer) else value.base
    data = cl.Buffer.from_int_ptr(memory.native()) if memory.nbytes else None
    if isinstance(value, Buffer):
        return data
    their_queue = to_pyopencl(queue) if isinstance(queue, Queue) else queue
    offset = value.offset * value.itemsize
    return pyopencl.array.Array(their_queue, value.shape, value.dtype, strides=value.strides, data=data, offset=offset)


def _work_on(memory: Memory) -> list[Event]:
    return memory.pending() + work_so_far(memory.context.native(memory.device_index), borrowed=True)


def _wait_on_host(memory: Memory) -> None:
    for event in _work_on(memory):
        event.wait()
