"""Other libraries' contexts, streams and events as hotkern's. None of those libraries is imported here."""

from __future__ import annotations

import enum
import sys
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._core import Context, Event, MultiQueue, Queue
from ._errors import ArgumentError

if TYPE_CHECKING:
    from ._hints import ContextLike, EventLike, QueueLike

# The numbers that `__dlpack__` and `__dlpack_device__` use for kinds of device and for streams.
CUDA, OPENCL, CUDA_MANAGED = 2, 4, 13
LEGACY_STREAM, NO_STREAM = 1, -1


class Kind(enum.IntEnum):
    """How the extension reads an object. Its ForeignKind has the same order."""

    OTHER = 0
    TORCH_TENSOR = enum.auto()
    TABLE_ARRAY = enum.auto()
    CUPY_ARRAY = enum.auto()
    PYOPENCL_ARRAY = enum.auto()
    DESCRIBED_ARRAY = enum.auto()
    TORCH_STREAM = enum.auto()
    CUPY_STREAM = enum.auto()
    PYOPENCL_QUEUE = enum.auto()


_CLASSES = (
    ("torch", "Tensor", Kind.TORCH_TENSOR),
    ("cupy", "ndarray", Kind.CUPY_ARRAY),
    ("pyopencl.array", "Array", Kind.PYOPENCL_ARRAY),
    ("hotkern._borrow", "Description", Kind.DESCRIBED_ARRAY),
    ("torch.cuda", "Stream", Kind.TORCH_STREAM),
    ("cupy.cuda", "Stream", Kind.CUPY_STREAM),
    ("cupy.cuda", "ExternalStream", Kind.CUPY_STREAM),
    ("pyopencl", "CommandQueue", Kind.PYOPENCL_QUEUE),
)


def as_context(context: ContextLike) -> Context:
    """A context over a `pyopencl.Context`. hotkern's own is returned as it is."""
    if isinstance(context, Context):
        return context
    if not is_pyopencl(context, "Context"):
        raise ArgumentError(f"a context is needed, hotkern's or PyOpenCL's, not a {name_of_type(context)}")
    return _adopted_context("opencl", context.int_ptr)


def as_queue(queue: QueueLike, context: Context | None = None) -> Queue:
    """A queue over a stream of PyTorch or CuPy, one with `__cuda_stream__`, or a `pyopencl.CommandQueue`.

    Commands then run in order with that library's own. With no `context`, it gets one on the stream's own device.
    """
    if isinstance(queue, Queue):
        return queue
    found = _core.queue_over(queue) or new_queue(CUDA, -1, _handle_of(queue), queue, keep=True)
    if context is None or context == found.context:
        return found
    # A default stream does not tell its device to the driver.
    place = context.devices.index(found.device) if found.device in context.devices else 0
    return Queue.adopt(context, found.native(), device=place, timing=_has_timing(queue), owner=queue)


def as_event(queue: Queue, event: EventLike) -> Event | None:
    """An event of PyTorch, CuPy or PyOpenCL on the queue's device. None for one that was never recorded."""
    if isinstance(event, Event):
        return event
    foreign: Any = event
    if is_pyopencl(foreign, "Event"):
        return Event.adopt(as_context(foreign.context), foreign.int_ptr)
    if queue.device.api == "cuda" and hasattr(foreign, "record"):
        for name in ("cuda_event", "ptr"):
            if (handle := getattr(foreign, name, None)) is not None:
                return Event.adopt(queue.context, handle, device=queue.device_index, owner=event) if handle else None
    raise ArgumentError(f"a queue on {queue.device.id} cannot wait for a {name_of_type(event)}. Pass events")


def new_queue(kind: int, ordinal: int, handle: int, stream: object = None, *, keep: bool = False) -> Queue:
    """A queue over a native one. `kind` and `ordinal` are DLPack's for its device; with -1 the driver is asked."""
    api: Literal["opencl", "cuda"] = "opencl" if kind == OPENCL else "cuda"
    native = _core.context_of_queue(api, handle) if ordinal < 0 or kind == OPENCL else 0
    context = _adopted_context(api, native) if native else cuda_context(ordinal)
    return Queue.adopt(context, handle, timing=_has_timing(stream), owner=stream if keep else None)


@cache
def cuda_context(ordinal: int) -> Context:
    """The one context for a GPU, so that a decorated kernel is built once for it. -1 is the default GPU."""
    return Context("cuda" if ordinal < 0 else f"cuda:{ordinal}")


def kind_of(cls: type) -> int:
    if hasattr(cls, "__hotkern_argument__"):
        return Kind.OTHER.value
    for module, name, kind in _CLASSES:
        if issubclass(cls, getattr(sys.modules.get(module), name, ())):
            return kind.value
    has_table = hasattr(cls, "__dlpack_c_exchange_api__") and not is_from(cls, "jax", "jaxlib")
    return (Kind.TABLE_ARRAY if has_table else Kind.OTHER).value


def is_queue(value: object) -> bool:
    """Whether a call's first argument tells where it runs, and is not for the kernel."""
    if isinstance(value, (Queue, Context, MultiQueue)) or kind_of(type(value)) >= Kind.TORCH_STREAM:
        return True
    return hasattr(value, "__cuda_stream__") or hasattr(value, "cuda_stream")


def is_pyopencl(value: object, name: str) -> bool:
    pyopencl = sys.modules.get("pyopencl")
    return pyopencl is not None and isinstance(value, getattr(pyopencl, name))


def is_from(cls: type, *packages: str) -> bool:
    return any(base.__module__.partition(".")[0] in packages for base in cls.__mro__)


def name_of_type(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


# An OpenCL context is retained for as long as it is remembered, so no other can come to have its handle.
@lru_cache(maxsize=32)
def _adopted_context(api: Literal["opencl", "cuda"], handle: int) -> Context:
    return Context.adopt(api, handle)


def _has_timing(queue: Any) -> bool:
    return is_pyopencl(queue, "CommandQueue") and bool(
        queue.properties & sys.modules["pyopencl"].command_queue_properties.PROFILING_ENABLE
    )


def _handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if hasattr(stream, "cuda_stream"):
        return int(stream.cuda_stream)
    raise ArgumentError(
        f"a queue is needed (hotkern's, PyOpenCL's, or a stream of PyTorch or CuPy), not a {name_of_type(stream)}"
    )
