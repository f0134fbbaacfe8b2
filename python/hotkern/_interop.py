"""Other libraries' contexts, streams and events as hotkern's. None of those libraries is imported here."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from ._core import Context, Event, Queue
from ._errors import ArgumentError

if TYPE_CHECKING:
    from ._hints import ContextLike, EventLike, QueueLike

_Borrowed = TypeVar("_Borrowed")
_RECENT_LIMIT = 32

# Borrowing costs several launches' time, and only a queue that is alive is waited for when an array is lent.
# Each value keeps its native object alive, so no other can come to have the same handle.
_recent: dict[tuple[object, ...], Any] = {}


def as_context(context: ContextLike) -> Context:
    """A context over a `pyopencl.Context`. hotkern's own is returned as it is."""
    if isinstance(context, Context):
        return context
    if not is_pyopencl(context, "Context"):
        raise ArgumentError(f"a context is needed, hotkern's or PyOpenCL's, not a {name_of_type(context)}")
    return _recall(("context", context.int_ptr), lambda: Context.adopt("opencl", context.int_ptr))


def as_queue(queue: QueueLike, context: Context | None = None) -> Queue:
    """A queue over a stream of PyTorch or CuPy, one with `__cuda_stream__`, or a `pyopencl.CommandQueue`.

    Commands then run in order with that library's own. With no `context`, it gets one on the stream's device.
    """
    if isinstance(queue, Queue):
        return queue
    foreign: Any = queue
    if is_pyopencl(foreign, "CommandQueue"):
        timing = bool(foreign.properties & sys.modules["pyopencl"].command_queue_properties.PROFILING_ENABLE)
        return _borrow_queue(context or as_context(foreign.context), foreign.int_ptr, foreign, timing)
    handle, ordinal = _cuda_stream_of(foreign)
    return _borrow_queue(context or _cuda_context(ordinal), handle, foreign, False)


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


def queue_over_stream(context: Context, device: int, stream: int) -> Queue:
    """For one wait, while the caller vouches for the stream."""
    return Queue.adopt(context, stream, device=device)


def is_pyopencl(value: object, name: str) -> bool:
    pyopencl = sys.modules.get("pyopencl")
    return pyopencl is not None and isinstance(value, getattr(pyopencl, name))


def name_of_type(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


def _recall(key: tuple[object, ...], make: Callable[[], _Borrowed]) -> _Borrowed:
    found: _Borrowed = _recent.pop(key, None) or make()
    _recent[key] = found
    if len(_recent) > _RECENT_LIMIT:
        _recent.pop(next(iter(_recent), ()), None)
    return found


def _borrow_queue(context: Context, handle: int, owner: object, timing: bool) -> Queue:
    def adopt() -> Queue:
        return Queue.adopt(context, handle, timing=timing, owner=owner)

    if type(owner).__name__ == "ExternalStream":  # it does not keep its stream alive
        return adopt()
    return _recall(("queue", context, handle), adopt)


@cache
def _cuda_context(ordinal: int | None) -> Context:
    return Context("cuda" if ordinal is None else f"cuda:{ordinal}")


def _cuda_stream_of(stream: Any) -> tuple[int, int | None]:
    """The handle, and the device's ordinal if the stream tells it."""
    if hasattr(stream, "cuda_stream"):
        return stream.cuda_stream, stream.device.index
    if hasattr(stream, "ptr") and hasattr(stream, "wait_event"):
        ordinal = stream.device_id  # CuPy's default streams have -1, for whichever device is current
        return stream.ptr, ordinal if ordinal >= 0 else sys.modules["cupy"].cuda.runtime.getDevice()
    if hasattr(stream, "__cuda_stream__"):
        return stream.__cuda_stream__()[1], None
    raise ArgumentError(
        f"a queue is needed (hotkern's, PyOpenCL's, or a stream of PyTorch or CuPy), not a {name_of_type(stream)}"
    )
