"""Lending hotkern's arrays to other libraries."""

from __future__ import annotations

import sys
import traceback
from typing import Any

from . import _core
from ._core import Array, Buffer, Context, Event, Memory, Queue
from ._errors import ArgumentError
from ._interop import CUDA, LEGACY_STREAM, NO_STREAM, as_queue, name_of_type


def dlpack_device(array: Array) -> tuple[int, int]:
    return _core.dlpack_device(array.device)


def dlpack(
    array: Array,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    device = dlpack_device(array)
    versioned = max_version is not None and max_version[0] >= 1
    if copy or (dl_device is not None and tuple(dl_device) != device):
        raise BufferError("hotkern lends an array only where it lies. Copy it with to_host or copy_from")
    if array.is_read_only and not versioned:
        raise BufferError("the array is read-only, which DLPack before 1.0 cannot say")
    # A caller that names no stream wants a bare capsule, which can go to anyone.
    capsule = _core.lend(array, _lent_strides(array, for_anyone=stream is None), versioned)

    if stream == NO_STREAM:
        return capsule
    if device[0] == CUDA:
        consumer = Queue.adopt(array.context, stream or LEGACY_STREAM, device=array.device_index)
        consumer.wait_for(_core.work_on(array, consumer))
    else:
        _wait_on_host(array)
    return capsule


def cuda_array_interface(array: Array) -> dict[str, Any]:
    if array.device.api != "cuda":
        raise AttributeError(f"an array on {array.device.id} has no __cuda_array_interface__")
    strides = tuple(stride * array.itemsize for stride in _lent_strides(array, for_anyone=True))
    _wait_on_host(array)
    return {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.str,
        "descr": array.dtype.descr,
        "strides": None if array.is_contiguous else strides,
        "data": (array.base.native_async() + array.offset * array.itemsize if array.size else 0, array.is_read_only),
        "stream": None,
    }


def to_pyopencl(value: Context | Queue | Event | Buffer | Array, queue: Any = None) -> Any:
    """PyOpenCL's object for the same context, queue, event, buffer or array.

    An array and an event need a `queue`, hotkern's or PyOpenCL's. For memory, that queue first waits for
    hotkern's commands so far on it; with a buffer and no queue, the host does.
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
        own = as_queue(queue)
        own.wait_for(_core.work_on(value, own))
    elif isinstance(value, Buffer):
        _wait_on_host(value)
    else:
        raise ArgumentError("PyOpenCL's arrays have a queue: use to_pyopencl(array, queue)")
    memory = value if isinstance(value, Buffer) else value.base
    data = cl.Buffer.from_int_ptr(memory.native_async()) if memory.nbytes else None
    if isinstance(value, Buffer):
        return data
    their_queue = to_pyopencl(queue) if isinstance(queue, Queue) else queue
    offset = value.offset * value.itemsize
    return pyopencl.array.Array(their_queue, value.shape, value.dtype, strides=value.strides, data=data, offset=offset)


def _lent_strides(array: Array, *, for_anyone: bool) -> list[int]:
    """In elements. PyTorch ends the process if it is given a negative stride, so it is never given one."""
    pairs = zip(array.shape, array.element_strides, strict=True)
    strides = [stride if extent > 1 and array.size else abs(stride) for extent, stride in pairs]
    if min(strides, default=0) < 0 and "torch" in sys.modules and array.device.api == "cuda":
        callers = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe()))
        if for_anyone or "torch.utils.dlpack" in callers:
            raise BufferError(
                f"the view has the negative strides {array.strides}, which PyTorch cannot take. Lend it the view "
                "before it was reversed and flip the tensor, or lend a copy. Other libraries' from_dlpack can take it"
            )
    return strides


def _wait_on_host(memory: Memory) -> None:
    for event in _core.work_on(memory, None):
        event.wait()
