"""Names for annotations."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal, Protocol, SupportsIndex, TypedDict

from ._core import Configuration, Context, Device, DeviceInfo, Event, Queue, Source
from ._per_device import PerDevice

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class HasIntPtr(Protocol):
    """One of PyOpenCL's objects."""

    @property
    def int_ptr(self) -> int: ...


class HasPtr(Protocol):
    """A stream or an event of CuPy's."""

    @property
    def ptr(self) -> int: ...


class HasCudaStream(Protocol):
    """A stream of PyTorch's."""

    @property
    def cuda_stream(self) -> int: ...


class HasCudaEvent(Protocol):
    """An event of PyTorch's."""

    @property
    def cuda_event(self) -> int: ...


class HasStreamProtocol(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


class HasToBytes(Protocol):
    """A NumPy array or scalar, or a memoryview."""

    def tobytes(self) -> bytes: ...


Bytes = bytes | bytearray | HasToBytes
Path = str | bytes | os.PathLike[str]
Sizes = SupportsIndex | Sequence[SupportsIndex]
SizesPerDevice = Sizes | PerDevice[Sizes | None]
Index = SupportsIndex | slice | EllipsisType | None | tuple[SupportsIndex | slice | EllipsisType | None, ...]
DeviceChoice = str | Device | Sequence[Device] | Callable[[DeviceInfo], object]
ContextLike = Context | HasIntPtr
QueueLike = Queue | HasIntPtr | HasPtr | HasCudaStream | HasStreamProtocol
EventLike = Event | HasIntPtr | HasPtr | HasCudaEvent
Events = EventLike | Iterable[EventLike | None]
Defines = Mapping[str, Any] | Iterable[str | tuple[str, Any]]
CacheMode = Literal["on", "off", "read-only", "require"]


class LaunchSizes(TypedDict, total=False):
    global_size: Sizes | None
    at_least: Sizes | None
    groups: Sizes | None
    local_size: Sizes | None
    global_offset: Sizes | None
    cluster: Sizes | None
    cooperative: bool
    dependent: bool


class SizesOnEach(TypedDict, total=False):
    global_size: SizesPerDevice | None
    at_least: SizesPerDevice | None
    groups: SizesPerDevice | None
    local_size: SizesPerDevice | None
    global_offset: SizesPerDevice | None
    cluster: SizesPerDevice | None
    cooperative: bool
    dependent: bool


class BuildOptions(TypedDict, total=False):
    defines: Defines | None
    include_folders: Path | Iterable[Path] | None
    headers: Mapping[str, str] | None
    options: str | Sequence[str] | None
    fast_math: bool
    instances: str | Sequence[str] | None
    structs: Iterable[DTypeLike] | None
    target: str | None
    cache_folder: Path | None
    cache_mode: CacheMode | None
    configuration: Configuration | None
    values: Mapping[str, Any] | None
    arguments: Sequence[Any] | None
    prelude: bool
    keep_folder: Path | None
    constants: Mapping[str, Any] | None
    link: Source | Path | Iterable[Source | Path] | None
    lto: bool
    compiler: Literal["nvrtc", "nvcc"] | None
