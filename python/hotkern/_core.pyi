# Written by scripts/make_stubs.py.
# fmt: off
# ruff: noqa
"""The compiled part of hotkern. Import `hotkern` instead."""

from collections.abc import (
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence as _Sequence
)
import types
from typing import Any, Generic, Literal, NoReturn, overload

import numpy
import numpy.typing

from hotkern._calls import call as __call__
import hotkern._hints
import hotkern._per_device
from typing import TypeVar
from typing_extensions import Unpack

_Result = TypeVar("_Result")


def version() -> str:
    """The loaded library's version."""

def set_log_level(level: Literal['off', 'warn', 'info', 'debug']) -> None:
    """Overrides HOTKERN_LOG."""

class Type:
    """The library's description of a type. Users see NumPy's dtypes instead."""

    @staticmethod
    def of(scalar: Literal['none', 'bool', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64', 'float16', 'bfloat16', 'float32', 'float64'], lanes: int = 1) -> Type: ...

    @staticmethod
    def complex(scalar: Literal['none', 'bool', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64', 'float16', 'bfloat16', 'float32', 'float64']) -> Type: ...

    @staticmethod
    def opaque(size: int) -> Type:
        """Bytes with no description."""

    @staticmethod
    def struct(name: str, size: int, alignment: int, members: _Sequence[tuple[str, Type, int, _Sequence[int]]]) -> Type: ...

    @property
    def kind(self) -> Literal['untyped', 'scalar', 'vector', 'complex', 'structure']: ...

    @property
    def scalar(self) -> Literal['none', 'bool', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64', 'float16', 'bfloat16', 'float32', 'float64']: ...

    @property
    def lanes(self) -> int: ...

    @property
    def size(self) -> int: ...

    @property
    def alignment(self) -> int: ...

    @property
    def name(self) -> str: ...

    @property
    def members(self) -> list[tuple[str, Type, int, list[int]]]: ...

    def __str__(self) -> str: ...

class MemoryUsage:
    """What a pool holds. Blocks may be a little larger than their arrays."""

    def __repr__(self) -> str: ...

    @property
    def used_bytes(self) -> int:
        """In buffers and arrays that are alive."""

    @property
    def cached_bytes(self) -> int:
        """Freed, and kept for later allocations."""

    @property
    def peak_used_bytes(self) -> int:
        """The most that `used_bytes` has been."""

    @property
    def allocations(self) -> int:
        """Of buffers and arrays that have bytes, so far."""

    @property
    def driver_allocations(self) -> int:
        """Those among them that called the driver."""

class MemoryPool:
    """
    Where the buffers and arrays of one device come from. Freed memory stays here and is used again, with no call to the driver and no wait. Get it from `Context.memory_pool`.
    """

    def usage(self) -> MemoryUsage:
        """The figures of this moment."""

    def trim(self, keep: int | str = 0) -> int:
        """
        Gives cached memory back to the driver until at most `keep` bytes are left, and returns the bytes that it gave back. It may wait for the device.
        """

    @property
    def limit(self) -> int:
        """
        The most bytes that stay cached: at first HOTKERN_POOL_LIMIT, or else a quarter of the device's memory. With 0, every allocation goes to the driver.
        """

    @limit.setter
    def limit(self, arg: int | str, /) -> None: ...

def trim_memory_pools() -> int:
    """
    Gives all cached memory of every device back to the driver, and returns its bytes.
    """

class DeviceInfo:
    """What is known of a device, or of a CUDA architecture."""

    @property
    def api(self) -> Literal['opencl', 'cuda']:
        """The API that reaches it."""

    @property
    def id(self) -> str:
        """Such as 'cuda:0', as HOTKERN_DEVICE takes it."""

    @property
    def name(self) -> str:
        """The name that its driver gives."""

    @property
    def vendor(self) -> str:
        """Who made it."""

    @property
    def platform(self) -> str:
        """The name of its OpenCL platform, or 'CUDA'."""

    @property
    def driver(self) -> str:
        """The driver's version."""

    @property
    def target(self) -> str:
        """
        The architecture on CUDA, such as 'sm_90'; the device's version on OpenCL.
        """

    @property
    def type(self) -> Literal['gpu', 'cpu', 'other']:
        """Whether it is a GPU, a CPU or something else."""

    @property
    def compute_units(self) -> int:
        """Its multiprocessors or cores."""

    @property
    def warp_size(self) -> int:
        """The number of work-items that run in step."""

    @property
    def max_local_size(self) -> int:
        """Work-items in a group, all dimensions together."""

    @property
    def max_local_sizes(self) -> tuple[int, ...]:
        """For x, y and z."""

    @property
    def max_groups(self) -> tuple[int, ...]:
        """For x, y and z."""

    @property
    def global_memory(self) -> int:
        """Its memory in bytes."""

    @property
    def max_buffer_size(self) -> int:
        """The most bytes that one allocation can have."""

    @property
    def local_memory(self) -> int:
        """The most bytes that a group can have, static and dynamic."""

    @property
    def constant_memory(self) -> int:
        """The most bytes of constant memory that a kernel can use."""

    @property
    def max_parameter_bytes(self) -> int:
        """The most bytes that a kernel's parameters can have in all."""

    @property
    def view_alignment(self) -> int:
        """A view can be passed bare at a multiple of this byte offset."""

    @property
    def has_double(self) -> bool:
        """Whether kernels can use `double`."""

    @property
    def has_half(self) -> bool:
        """For arithmetic and by value; every device can store halves."""

    @property
    def has_global_offset(self) -> bool:
        """Whether a launch can have an offset."""

    @property
    def has_clusters(self) -> bool:
        """Whether groups can be launched in clusters."""

    @property
    def has_cooperative_launch(self) -> bool:
        """Whether a launch can be cooperative."""

class Device:
    """A device that a context can be made on."""

    @property
    def api(self) -> Literal['opencl', 'cuda']:
        """The API that reaches it."""

    @property
    def id(self) -> str:
        """Such as 'cuda:0', as HOTKERN_DEVICE takes it."""

    @property
    def name(self) -> str:
        """The name that its driver gives."""

    @property
    def vendor(self) -> str:
        """Who made it."""

    @property
    def platform(self) -> str:
        """The name of its OpenCL platform, or 'CUDA'."""

    @property
    def driver(self) -> str:
        """The driver's version."""

    @property
    def target(self) -> str:
        """
        The architecture on CUDA, such as 'sm_90'; the device's version on OpenCL.
        """

    @property
    def type(self) -> Literal['gpu', 'cpu', 'other']:
        """Whether it is a GPU, a CPU or something else."""

    @property
    def compute_units(self) -> int:
        """Its multiprocessors or cores."""

    @property
    def warp_size(self) -> int:
        """The number of work-items that run in step."""

    @property
    def max_local_size(self) -> int:
        """Work-items in a group, all dimensions together."""

    @property
    def max_local_sizes(self) -> tuple[int, ...]:
        """For x, y and z."""

    @property
    def max_groups(self) -> tuple[int, ...]:
        """For x, y and z."""

    @property
    def global_memory(self) -> int:
        """Its memory in bytes."""

    @property
    def max_buffer_size(self) -> int:
        """The most bytes that one allocation can have."""

    @property
    def local_memory(self) -> int:
        """The most bytes that a group can have, static and dynamic."""

    @property
    def constant_memory(self) -> int:
        """The most bytes of constant memory that a kernel can use."""

    @property
    def max_parameter_bytes(self) -> int:
        """The most bytes that a kernel's parameters can have in all."""

    @property
    def view_alignment(self) -> int:
        """A view can be passed bare at a multiple of this byte offset."""

    @property
    def has_double(self) -> bool:
        """Whether kernels can use `double`."""

    @property
    def has_half(self) -> bool:
        """For arithmetic and by value; every device can store halves."""

    @property
    def has_global_offset(self) -> bool:
        """Whether a launch can have an offset."""

    @property
    def has_clusters(self) -> bool:
        """Whether groups can be launched in clusters."""

    @property
    def has_cooperative_launch(self) -> bool:
        """Whether a launch can be cooperative."""

    def __eq__(self, other: object, /) -> bool: ...

    def __hash__(self) -> int: ...

    def can_run(self, language: Literal['opencl', 'cuda', 'portable']) -> bool:
        """Whether the device can build sources of that language."""

    def native(self) -> int:
        """A `cl_device_id` or a `CUdevice`."""

    def __repr__(self) -> str: ...

class ApiStatus:
    """Whether an API's driver and compiler were found."""

    @property
    def api(self) -> Literal['opencl', 'cuda']:
        """The API that this is about."""

    @property
    def driver_problem(self) -> str:
        """Why it has no devices; empty if it has some."""

    @property
    def compiler(self) -> str:
        """The version and place of a compiler that is apart from the driver."""

    @property
    def compiler_problem(self) -> str:
        """Why that compiler was not found."""

def devices() -> list[Device]:
    """Every device, CUDA's first. Loads both drivers."""

def choose_devices(choice: str = '', language: Literal['opencl', 'cuda', 'portable'] = 'portable') -> list[Device]:
    """
    The devices that a choice names, as in HOTKERN_DEVICE, among those that can run `language`.
    """

def set_default_device(choice: str) -> None:
    """Overrides HOTKERN_DEVICE."""

def status_of(api: Literal['opencl', 'cuda']) -> ApiStatus:
    """Says why an API has no devices, and which compiler it uses."""

class Context:
    """
    One or more devices, opened for work. On CUDA it uses each device's primary context, as PyTorch, CuPy and JAX do.
    """

    def __init__(self, choice: hotkern._hints.DeviceChoice | None = None) -> None:
        """
        `choice` is text such as 'cuda' or 'opencl:1', a device, a list of them, or a function that accepts a DeviceInfo. Left out, it is HOTKERN_DEVICE, else CUDA, an OpenCL GPU, a CPU.
        """

    def __eq__(self, other: object, /) -> bool: ...

    def __hash__(self) -> int: ...

    @staticmethod
    def adopt(api: Literal['opencl', 'cuda'], handle: int) -> Context:
        """
        Borrows a `cl_context` or a `CUcontext`; 0 is the thread's current `CUcontext`.
        """

    @property
    def devices(self) -> list[Device]:
        """Its devices, in the order of their indices."""

    @property
    def device(self) -> Device:
        """The first of its devices."""

    def memory_pool(self, device: int = 0) -> MemoryPool:
        """The pool that one of the devices allocates from."""

    def native(self, device: int = 0) -> int:
        """The `cl_context` or `CUcontext`. It is lent."""

    def __repr__(self) -> str: ...

class Event:
    """The end of one command."""

    @staticmethod
    def adopt(context: Context, handle: int, *, device: int = 0, owner: Any | None = None) -> Event:
        """Borrows a `cl_event` or a `CUevent`, and keeps `owner` alive."""

    def wait(self) -> None:
        """Waits until the command has ended."""

    def done(self) -> bool:
        """Whether the command has ended."""

    def milliseconds(self) -> float:
        """
        How long the command ran. Waits for it. Its queue must have been made with `timing=True`.
        """

    def milliseconds_since(self, earlier: Event) -> float:
        """
        The device's time from the end of `earlier` to the end of this. Waits for both.
        """

    def native(self) -> int:
        """The `cl_event` or `CUevent`. It is lent."""

class Queue:
    """Runs commands on one device, in order."""

    def __init__(self, context: Context, *, device: int = 0, timing: bool = False, wait_for_memory: bool = False) -> None:
        """
        `device` is an index among the context's devices. With `timing`, its events can tell times. With `wait_for_memory`, each command first waits for other queues' earlier commands on its arrays.
        """

    def __eq__(self, other: object, /) -> bool: ...

    def __hash__(self) -> int: ...

    @staticmethod
    def adopt(context: Context, handle: int, *, device: int = 0, timing: bool = False, owner: Any | None = None) -> Queue:
        """
        Borrows an in-order `cl_command_queue` or a `CUstream`, and keeps `owner` alive.
        """

    @property
    def context(self) -> Context:
        """The context that it belongs to."""

    @property
    def device(self) -> Device:
        """The device that it runs commands on."""

    @property
    def device_index(self) -> int:
        """That device's index among the context's."""

    def finish(self) -> None:
        """Waits for all commands. A fault on the device is raised here."""

    def flush(self) -> None:
        """Makes sure that the commands so far will start, without waiting."""

    def mark(self) -> Event:
        """An event for the end of all commands so far."""

    def wait_for(self, events: hotkern._hints.Events) -> None:
        """Makes later commands wait for the events."""

    def native(self) -> int:
        """The `cl_command_queue` or `CUstream`. It is lent."""

    def __repr__(self) -> str: ...

class Memory:
    """
    What buffers and arrays have in common: a part of some device memory, which lives until its last view is gone and its commands are done.
    """

    @property
    def context(self) -> Context:
        """The context that the memory belongs to."""

    @property
    def device_index(self) -> int:
        """Among the context's devices."""

    @property
    def device(self) -> Device:
        """The device that it is on."""

    @property
    def nbytes(self) -> int:
        """Its size in bytes."""

    @property
    def is_read_only(self) -> bool:
        """Whether kernels and copies may only read it."""

    def native(self) -> int:
        """A `cl_mem` or a `CUdeviceptr` for the first byte. It is lent."""

    def native_async(self) -> int:
        """
        As `native`, but it never waits for the memory's last owner. Order your use after `work_so_far`.
        """

    def add_pending(self, event: Event) -> None:
        """
        Makes every later launch and copy that uses this memory wait for the event, on any queue.
        """

    def pending(self) -> list[Event]:
        """The added events that are not done yet."""

class Buffer(Memory):
    """Bytes on a device. It fits any pointer parameter."""

    def __init__(self, queue: Queue, nbytes: int) -> None:
        """Uninitialised, on the queue's device."""

    def read_only(self) -> Buffer:
        """A view that kernels and copies may only read."""

    def copy_from(self, queue: Queue, source: Buffer, *, wait_for: hotkern._hints.Events | None = None, event: bool = False) -> Event | None:
        """From one of the same type and size, on any device. Returns at once."""

    @staticmethod
    def adopt(queue: Queue, handle: int, nbytes: int, *, owner: Any | None = None) -> Buffer:
        """
        Borrows a `cl_mem` or a CUDA device pointer, and keeps `owner` alive as long as any view of it.
        """

    @staticmethod
    def adopt_svm(queue: Queue, address: int, nbytes: int, *, owner: Any | None = None) -> Buffer:
        """
        The same for an address in OpenCL's shared virtual memory. PyOpenCL's SVM objects need no such step.
        """

    def sub_buffer(self, offset: int, nbytes: int) -> Buffer:
        """A sub-buffer that shares this memory."""

    def write(self, queue: Queue, host: hotkern._hints.Bytes) -> None:
        """Copies to the buffer's first bytes, and returns when that is done."""

    def to_host(self, queue: Queue) -> bytearray:
        """Waits for the queue's earlier commands."""

    def fill(self, queue: Queue, pattern: hotkern._hints.Bytes, *, wait_for: hotkern._hints.Events | None = None, event: bool = False) -> Event | None:
        """Repeats a pattern whose size divides the buffer's. Returns at once."""

    def __repr__(self) -> str: ...

class Array(Memory):
    """An n-dimensional array on a device. Indexing gives views."""

    def __init__(self, queue: Queue, host: numpy.typing.ArrayLike, dtype: numpy.typing.DTypeLike | None = None) -> None:
        """
        A copy of `host` on the queue's device. A `dtype` may round its values, but never cuts or wraps one.
        """

    def read_only(self) -> Array:
        """A view that kernels and copies may only read."""

    def copy_from(self, queue: Queue, source: Array, *, wait_for: hotkern._hints.Events | None = None, event: bool = False) -> Event | None:
        """From one of the same type and size, on any device. Returns at once."""

    def to_host(self, queue: Queue, out: numpy.typing.NDArray[Any] | None = None) -> numpy.typing.NDArray[Any]:
        """A NumPy array of the values after the queue's earlier commands."""

    def write(self, queue: Queue, host: numpy.typing.ArrayLike) -> None:
        """
        Copies from a host array of this dtype and shape, and returns when that is done.
        """

    def write_async(self, queue: Queue, host: numpy.typing.ArrayLike, *, wait_for: hotkern._hints.Events | None = None) -> Event:
        """
        Returns at once. `host` is kept alive, but must not change until the event is done.
        """

    def read_async(self, queue: Queue, out: numpy.typing.NDArray[Any], *, wait_for: hotkern._hints.Events | None = None) -> Event:
        """Returns at once. `out` has the values when the event is done."""

    def fill(self, queue: Queue, value: Any, *, wait_for: hotkern._hints.Events | None = None, event: bool = False) -> Event | None:
        """Sets every element. Returns at once."""

    def __getitem__(self, key: hotkern._hints.Index | None) -> Array:
        """A view, by NumPy's basic indexing."""

    def __len__(self) -> int: ...

    def reshape(self, *shape: hotkern._hints.Sizes) -> Array:
        """A view of a contiguous array with another shape. One extent may be -1."""

    def transpose(self, *axes: hotkern._hints.Sizes) -> Array:
        """A view with the dimensions in this order; with none, reversed."""

    @property
    def T(self) -> Array:
        """A view with the axes in reverse order."""

    def view(self, dtype: numpy.typing.DTypeLike) -> Array:
        """
        A contiguous array's bytes as other elements; of one dimension if their size is another.
        """

    @property
    def base(self) -> Buffer:
        """
        All of the memory that this is a view of. `offset` counts from its start.
        """

    @property
    def buffer(self) -> Buffer:
        """A contiguous array's bytes, untyped."""

    def __eq__(self, other: object, /) -> bool: ...

    def __hash__(self) -> int: ...

    def __bool__(self) -> bool: ...

    @staticmethod
    def empty(queue: Queue, shape: hotkern._hints.Sizes, dtype: numpy.typing.DTypeLike) -> Array:
        """Uninitialised."""

    @staticmethod
    def zeros(queue: Queue, shape: hotkern._hints.Sizes, dtype: numpy.typing.DTypeLike) -> Array:
        """Filled with zeros, in the queue's order."""

    @staticmethod
    def from_buffer(buffer: Buffer, dtype: numpy.typing.DTypeLike, shape: hotkern._hints.Sizes | None = None, *, element_strides: _Sequence[int] | None = None, offset: int = 0) -> Array:
        """A view of a buffer's bytes. The strides and the offset count elements."""

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """The elements' NumPy dtype."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis, outermost first."""

    @property
    def ndim(self) -> int:
        """The number of axes."""

    @property
    def size(self) -> int:
        """The number of elements."""

    @property
    def itemsize(self) -> int:
        """The size of one element in bytes."""

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, as NumPy's."""

    @property
    def element_strides(self) -> tuple[int, ...]:
        """In elements, as a kernel wants them."""

    @property
    def offset(self) -> int:
        """Elements from the start of the memory to the view's first."""

    @property
    def is_contiguous(self) -> bool:
        """Whether it lies in row-major order with no gaps."""

    def __array__(self, *args: object, **kwargs: object) -> NoReturn: ...

    def __repr__(self) -> str: ...

    def __dlpack__(self, /, *, stream: int | None = None, max_version: tuple[int, int] | None = None, dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> Any:
        """Lends the memory. `stream` waits for hotkern's commands so far on it."""

    def __dlpack_device__(self) -> tuple[int, int]: ...

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """
        Waits for hotkern's commands so far on the memory, since not all consumers heed a stream.
        """

class Argument:
    """A kernel argument from `local`, `with_offset` or the like."""

    @staticmethod
    def exact(dtype: numpy.typing.DTypeLike, bytes: hotkern._hints.Bytes) -> Argument:
        """A value from its bytes. It must have exactly the parameter's type."""

    @staticmethod
    def _integer(dtype: numpy.typing.DTypeLike, bytes: hotkern._hints.Bytes) -> Argument:
        """
        An integer that keeps its type, and converts to any parameter that holds it.
        """

def local(count: int, dtype: numpy.typing.DTypeLike | None = None) -> Argument:
    """Dynamic local (shared) memory: `count` elements, or bytes."""

def with_offset(view: Array) -> Argument:
    """
    Fills two parameters: a pointer to the start of the view's memory, and its 64-bit offset in elements.
    """

def with_byte_offset(view: Memory) -> Argument:
    """
    As `with_offset`, but the offset counts bytes. It takes a buffer too, and the pointer may be to `void` or to bytes.
    """

def native_buffer(handle: int, dtype: numpy.typing.DTypeLike | None = None, *, read_only: bool = False) -> Argument:
    """
    A `cl_mem` or a CUDA device pointer as an argument. Its elements are checked as `dtype`.
    """

def native_image(handle: int) -> Argument:
    """An OpenCL image's `cl_mem` as an argument."""

def native_sampler(handle: int) -> Argument:
    """A `cl_sampler` as an argument."""

class Parameter:
    """A kernel's parameter as the device compiler sees it."""

    @property
    def name(self) -> str:
        """Its name in the source; empty if the compiler gave none."""

    @property
    def kind(self) -> Literal['value', 'buffer', 'local', 'image', 'sampler']:
        """
        How it is passed: by value, or as a buffer, local memory, an image or a sampler.
        """

    @property
    def is_const(self) -> bool:
        """Of a buffer: the kernel only reads it."""

    @property
    def type_name(self) -> str:
        """As the device compiler names it."""

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """Of the value or the pointer's element. A struct is just its bytes."""

    def __repr__(self) -> str: ...

class Signature:
    """A kernel's name and parameters."""

    @property
    def name(self) -> str:
        """The kernel's name."""

    @property
    def parameters(self) -> list[Parameter]:
        """Its parameters, in order."""

    def __repr__(self) -> str: ...

class KernelLimits:
    """What a kernel needs and allows on one device."""

    @property
    def max_local_size(self) -> int:
        """Work-items in a group, all dimensions together."""

    @property
    def required_local_size(self) -> tuple[int, ...]:
        """Zeros unless the source fixes it."""

    @property
    def local_size_multiple(self) -> int:
        """The warp or its like."""

    @property
    def local_memory(self) -> int:
        """Static local (shared) bytes of a group."""

    @property
    def private_memory(self) -> int:
        """Bytes of a work-item outside registers."""

    @property
    def constant_memory(self) -> int:
        """0 where the driver does not tell."""

    @property
    def registers(self) -> int:
        """0 where the driver does not tell."""

class StaticKernel:
    """
    A kernel of a portable source whose sizes, of any rank and extent, are fixed when it is built.

    `StaticKernel(context, source, name, global_size, local_size=None, **options)` takes sizes outermost first, as an array's shape. Call it as a Kernel, but with no sizes.
    """

    def __new__(cls, context: hotkern._hints.ContextLike, source: Source, name: str, global_size: hotkern._hints.SizesPerDevice, local_size: hotkern._hints.SizesPerDevice | None = None, **options: Unpack[hotkern._hints.BuildOptions]) -> StaticKernel: ...

    def global_size(self, device: int = 0) -> tuple[int, ...]:
        """The virtual global size on a device, outermost first."""

    def local_size(self, device: int = 0) -> tuple[int, ...]:
        """The virtual local size that was given or chosen for a device."""

    def signature(self, device: int = 0) -> Signature:
        """Its name and parameters, as a device's compiler sees them."""

    @property
    def program(self) -> Program:
        """For its report, its source and its constant arrays."""

    def prepare(self, /, *arguments: object) -> PreparedLaunch:
        """Checks and binds a launch once, to be called many times."""

class PreparedLaunch:
    """
    A launch whose sizes and arguments are checked and bound once. Call it, with `wait_for` and `event` if need be. A `set` must not overlap any other use.
    """

    @overload
    @overload
    def __call__(self, *, wait_for: hotkern._hints.Events | None = None, event: Literal[False] = False) -> None: ...
    @overload
    def __call__(self, *, wait_for: hotkern._hints.Events | None = None, event: Literal[True]) -> Event: ...
    @overload
    def __call__(self, *, wait_for: hotkern._hints.Events | None = None, event: bool) -> Event | None: ...

def operator_launch(kernel: Any, sizes: Any, taken: _Sequence[int] | None) -> OperatorLaunch:
    """
    `sizes` is a dict, or a function of the arguments at the positions `taken`, or of all.
    """

def show_as_call(cls: Any, function: Any) -> None:
    """
    Makes `function` a class's `__call__` for those who look it up, as torch.compile does, but not for calls.
    """
