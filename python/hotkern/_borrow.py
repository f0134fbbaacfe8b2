"""Borrowing other libraries' arrays."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _dlpack
from ._core import Array, Buffer, Queue, Tensor, keep_until, work_so_far
from ._errors import ArgumentError, Error
from ._interop import as_queue, is_pyopencl, name_of_type, queue_over_stream
from ._types import type_of

if TYPE_CHECKING:
    from ._hints import QueueLike


def as_array(queue: QueueLike, array: object) -> Array:
    """An array over the memory of another library's, with no copy. Later commands of `queue` see its values.

    It takes anything with `__dlpack__` or `__cuda_array_interface__`, and PyOpenCL's arrays. The other library does
    not learn of later launches: use its stream as the queue, or finish the queue before it uses the array again.
    """
    if isinstance(array, Array):
        return array
    if not is_device_array(array):
        raise ArgumentError(
            f"a {name_of_type(array)} is no array on a device. To copy it there, use hk.Array(queue, x)"
        )
    return Loan(as_queue(queue), array).array


def is_device_array(value: object) -> bool:
    if _is_pyopencl_array(value):
        return True
    return not isinstance(value, np.ndarray) and (
        hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
    )


class Loan:
    """Another library's array, ready for the next commands of a queue."""

    def __init__(self, queue: Queue, foreign: Any) -> None:
        self.queue = queue
        self.foreign = foreign
        self.lender_stream: int | None = None
        self.owner = _Owner(queue.context.native(queue.device_index))
        if _is_pyopencl_array(foreign):
            self.array = self._from_pyopencl()
        elif hasattr(foreign, "__dlpack__") and not _is_from(foreign, "cupy"):  # CuPy says more the other way
            self.array = self._from_dlpack()
        else:
            self.array = self._from_cuda_array_interface()

    def hand_back(self) -> None:
        """Makes the lender's later work wait for the queue's commands so far."""
        queue = self.queue
        if _is_pyopencl_array(self.foreign):
            done = queue.mark()
            queue.flush()
            self.foreign.add_event(sys.modules["pyopencl"].Event.from_int_ptr(done.native()))
            keep_until([done], self.owner.release())
        elif self.lender_stream is None:
            keep_until([queue.mark()], self.owner.release())
        else:
            if (lender := self._lender_queue()) is not None:
                lender.wait_for(queue.mark())
            self.owner.release()  # the lender reuses memory only in its stream's order

    def _own_stream(self) -> int:
        return self.queue.native() or _dlpack.LEGACY_STREAM

    def _lender_queue(self) -> Queue | None:
        """None where there is nothing to order."""
        if self.lender_stream is None or self.lender_stream == self._own_stream():
            return None
        return queue_over_stream(self.queue.context, self.queue.device_index, self.lender_stream)

    def _from_dlpack(self) -> Array:
        foreign, device = self.foreign, self.queue.device
        kind, ordinal = (int(number) for number in foreign.__dlpack_device__())
        on_cuda = device.api == "cuda"
        if (kind, ordinal) != _dlpack.device_code(device) and not (on_cuda and kind == _dlpack.CUDA_MANAGED):
            places = {_dlpack.CPU: "the host", _dlpack.CUDA_HOST: "the host", _dlpack.CUDA: f"cuda:{ordinal}"}
            self._refuse_place(places.get(kind, f"device {ordinal} of DLPack's kind {kind}"))
        stream = self._own_stream() if on_cuda else None
        try:
            capsule = foreign.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            capsule = foreign.__dlpack__(stream=stream)
        if _is_from(foreign, "torch"):
            self.lender_stream = sys.modules["torch"].cuda.current_stream(ordinal).cuda_stream or _dlpack.LEGACY_STREAM

        tensor = self.owner.held = Tensor(capsule)
        dtype = _dlpack.dtype_from(*tensor.dtype)
        strides = [stride * dtype.itemsize for stride in tensor.strides] or None
        array = self._view(tensor.data, tensor.byte_offset, dtype, tensor.shape, strides)
        # JAX's arrays never change, though its capsules do not say so.
        return array.read_only() if tensor.read_only or _is_from(foreign, "jax", "jaxlib") else array

    def _from_cuda_array_interface(self) -> Array:
        if self.queue.device.api != "cuda":
            self._refuse_place("a CUDA device")
        described = self.foreign.__cuda_array_interface__
        if described.get("mask") is not None:
            raise ArgumentError("hotkern cannot take a masked array")
        dtype = getattr(self.foreign, "dtype", None)
        if not isinstance(dtype, np.dtype):
            is_struct = described["typestr"][1] == "V" and "descr" in described
            dtype = np.dtype(described["descr"] if is_struct else described["typestr"])
        self.owner.held = self.foreign
        self.lender_stream = described.get("stream")
        address, read_only = described["data"]
        array = self._view(address, 0, dtype, described["shape"], described.get("strides"))
        if (lender := self._lender_queue()) is not None:
            self.queue.wait_for(lender.mark())
        return array.read_only() if read_only else array

    def _from_pyopencl(self) -> Array:
        foreign, queue = self.foreign, self.queue
        if queue.device.api != "opencl":
            self._refuse_place("an OpenCL device")
        if foreign.size and not is_pyopencl(foreign.base_data, "MemoryObjectHolder"):
            raise ArgumentError("hotkern cannot take a PyOpenCL array in shared virtual memory")
        self.owner.held = foreign
        handle = foreign.base_data.int_ptr if foreign.size else 0
        array = self._view(handle, foreign.offset, foreign.dtype, foreign.shape, foreign.strides)
        events = list(foreign.events)
        if foreign.queue is not None and foreign.queue.int_ptr != queue.native():
            events.append(sys.modules["pyopencl"].enqueue_marker(foreign.queue))  # readers leave no event on it
            foreign.queue.flush()
        if events:
            queue.wait_for(events)
        return array

    def _view(
        self, handle: int, offset: int, dtype: np.dtype[Any], shape: Sequence[int], strides: Sequence[int] | None
    ) -> Array:
        """`offset` and `strides` count bytes, from a `cl_mem`'s start or from a CUDA address."""
        size = dtype.itemsize
        if 0 in shape:
            return Array.empty(self.queue, shape, dtype)
        if strides is None:
            strides = [size * math.prod(shape[dimension + 1 :]) for dimension in range(len(shape))]
        reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
        if self.queue.device.api == "cuda":
            before = -sum(reach for reach in reaches if reach < 0)
            handle, offset = handle + offset - before, before
            if handle % type_of(dtype).alignment:
                raise ArgumentError(f"the array's address is not aligned for {type_of(dtype)}")
        if offset % size or any(stride % size for stride, reach in zip(strides, reaches, strict=True) if reach):
            raise ArgumentError(f"the array's strides {strides} and offset must be whole elements of {size} bytes")
        end = offset + sum(reach for reach in reaches if reach > 0) + size
        memory = Buffer.adopt(self.queue, handle, end, owner=self.owner)
        steps = [stride // size for stride in strides]
        return Array.from_buffer(memory, dtype, shape, element_strides=steps, offset=offset // size)

    def _refuse_place(self, place: str) -> None:
        raise ArgumentError(
            f"the {name_of_type(self.foreign)} is on {place}, but the queue is on {self.queue.device.id}. Move it there"
        )


class _Owner:
    """Holds the lender's object while a view of it lives, and then until hotkern's own queues have caught up."""

    def __init__(self, context: int) -> None:
        self.context = context
        self.held: object = None

    def release(self) -> object:
        held, self.held = self.held, None
        return held

    def __del__(self) -> None:
        if self.held is not None:
            try:
                keep_until(work_so_far(self.context, borrowed=False), self.held)
            except Error:
                pass  # the device has failed, so nothing uses the memory any more


def _is_pyopencl_array(value: object) -> bool:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(value, module.Array)


def _is_from(value: object, *packages: str) -> bool:
    return any(base.__module__.partition(".")[0] in packages for base in type(value).__mro__)
