# Written by scripts/make_stubs.py.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="overload-overlap"
"""The compiled part of hotkern. Import `hotkern` instead."""

from collections.abc import (
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence as _Sequence
)
import types
from typing import (
    Any,
    Generic,
    Literal,
    NoReturn,
    Self,
    overload
)

import numpy
import numpy.typing

import hotkern._hints
import hotkern._per_device
import hotkern._tune_results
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
    def has_tensor_maps(self) -> bool:
        """Whether a TensorMap can be made."""

    @property
    def has_cooperative_launch(self) -> bool:
        """Whether a launch can be cooperative."""

    @property
    def has_exact_division(self) -> bool:
        """Whether / and sqrt of floats can be correctly rounded."""

    @property
    def has_ieee_floats(self) -> bool:
        """
        Whether floats round to nearest, and have subnormals, infinities and NaN.
        """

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
    def has_tensor_maps(self) -> bool:
        """Whether a TensorMap can be made."""

    @property
    def has_cooperative_launch(self) -> bool:
        """Whether a launch can be cooperative."""

    @property
    def has_exact_division(self) -> bool:
        """Whether / and sqrt of floats can be correctly rounded."""

    @property
    def has_ieee_floats(self) -> bool:
        """
        Whether floats round to nearest, and have subnormals, infinities and NaN.
        """

    def __eq__(self, other: object, /) -> bool: ...

    def __hash__(self) -> int: ...

    def can_run(self, language: Literal['opencl', 'cuda', 'portable']) -> bool:
        """Whether the device can build sources of that language."""

    def native(self) -> int:
        """A `cl_device_id` or a `CUdevice`."""

    def __repr__(self) -> str: ...

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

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

    def with_configuration(self, configuration: Configuration) -> Context:
        """
        The same devices and memory, but all that is built on the result follows `configuration`.
        """

    def memory_pool(self, device: int = 0) -> MemoryPool:
        """The pool that one of the devices allocates from."""

    def native(self, device: int = 0) -> int:
        """The `cl_context` or `CUcontext`. It is lent."""

    def __repr__(self) -> str: ...

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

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

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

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
    def adopt_svm(queue: Queue, handle: int, nbytes: int, *, owner: Any | None = None) -> Buffer:
        """
        As `adopt`, for an address in OpenCL's shared virtual memory. PyOpenCL's SVM objects need no such step.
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

    @staticmethod
    def empty(queue: Queue, shape: hotkern._hints.Sizes, dtype: numpy.typing.DTypeLike) -> Array:
        """Uninitialised."""

    @staticmethod
    def zeros(queue: Queue, shape: hotkern._hints.Sizes, dtype: numpy.typing.DTypeLike) -> Array:
        """Filled with zeros, in the queue's order."""

    @staticmethod
    def ones(queue: Queue, shape: hotkern._hints.Sizes, dtype: numpy.typing.DTypeLike) -> Array:
        """Filled with ones, in the queue's order."""

    @staticmethod
    def full(queue: Queue, shape: hotkern._hints.Sizes, value: Any, dtype: numpy.typing.DTypeLike | None = None) -> Array:
        """
        Filled with a value, in the queue's order. With no dtype, it has the one that NumPy gives the value.
        """

    @staticmethod
    def empty_like(queue: Queue, other: Any, dtype: numpy.typing.DTypeLike | None = None) -> Array:
        """As `empty`, with the shape and the dtype of any library's array."""

    @staticmethod
    def zeros_like(queue: Queue, other: Any, dtype: numpy.typing.DTypeLike | None = None) -> Array:
        """As `zeros`, with the shape and the dtype of any library's array."""

    @staticmethod
    def ones_like(queue: Queue, other: Any, dtype: numpy.typing.DTypeLike | None = None) -> Array:
        """As `ones`, with the shape and the dtype of any library's array."""

    @staticmethod
    def full_like(queue: Queue, other: Any, value: Any, dtype: numpy.typing.DTypeLike | None = None) -> Array:
        """As `full`, with the shape and the dtype of any library's array."""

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

    def copy(self, queue: Queue) -> Array:
        """
        A new row-major array with the same elements, on the queue's device. Returns at once.
        """

    def astype(self, queue: Queue, dtype: numpy.typing.DTypeLike) -> Array:
        """As `copy`, with each element cast as NumPy's `astype` does."""

    def item(self, queue: Queue) -> Any:
        """
        The only element as a Python number, after the queue's earlier commands.
        """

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

class TensorMap:
    """
    Describes an array to the tensor memory accelerator (TMA) of CUDA GPUs from sm_90 on.

    Pass it for a parameter `const __grid_constant__ CUtensorMap`. It keeps the array alive, and a launch is ordered as if it were given the array.
    """

    def __init__(self, array: Any, box: hotkern._hints.Sizes, *, swizzle: int = 0, interleave: int = 0, l2_promotion: int = 0, steps: hotkern._hints.Sizes | None = None, fill_nan: bool = False, tf32: bool = False, read_only: bool = False) -> None:
        """
        `array` is hotkern's or another library's. `box` is the tile that one instruction moves, outermost first like a shape. `swizzle`, `interleave` and `l2_promotion` are in bytes. `read_only` promises that kernels only load through the map, so that autograd does not count the tensor as changed. Raises ArgumentError, which names the rule, for what the GPU cannot take.
        """

    @property
    def array(self) -> Any:
        """The array that it describes."""

    @property
    def box(self) -> tuple[int, ...]:
        """Outermost first."""

    def __bytes__(self) -> bytes:
        """
        The `CUtensorMap`, for a map inside a struct or in device memory. You must then keep the array alive and order its use.
        """

    def __repr__(self) -> str: ...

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

class Occupancy:
    """How much of a launch runs at once. The counts are 0 if nothing fits."""

    def __repr__(self) -> str: ...

    @property
    def local_size(self) -> int:
        """Work-items in a group, as given or chosen."""

    @property
    def groups_per_unit(self) -> int:
        """On one compute unit (multiprocessor)."""

    @property
    def groups(self) -> int:
        """On the whole device: the size for a persistent or cooperative launch."""

    @property
    def clusters(self) -> int:
        """On the whole device; 0 without a cluster size."""

    @property
    def fraction(self) -> float:
        """The share of a compute unit's warps that are in use, from 0 to 1."""

class KernelAttributes:
    """The attributes of a kernel that its limits do not have."""

    def __repr__(self) -> str: ...

    @property
    def architecture(self) -> int:
        """Of its machine code, such as 90; 0 on OpenCL."""

    @property
    def max_dynamic_local_memory(self) -> int:
        """The most bytes that a launch can be given."""

    @property
    def required_cluster(self) -> tuple[int, ...]:
        """Zeros unless the source fixes it with `__cluster_dims__`."""

    @property
    def carveout(self) -> int | None:
        """The preference that is in effect, in percent."""

    @property
    def cluster_scheduling(self) -> Literal['automatic', 'spread', 'balanced']:
        """The preference that is in effect."""

class StaticKernel:
    """
    A kernel of a portable source whose sizes, of any rank and extent, are fixed when it is built.

    `StaticKernel(context, source, name, global_size, local_size=None, **options)` takes sizes outermost first, as an array's shape. Call it as a Kernel, but with no sizes.
    """

    @overload
    def __call__(self, queues: MultiQueue, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[False] = False) -> None: ...
    @overload
    def __call__(self, queues: MultiQueue, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[True]) -> list[Event]: ...
    @overload
    def __call__(self, queues: MultiQueue, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: bool) -> list[Event] | None: ...
    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[False] = False) -> None: ...
    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[True]) -> Event: ...
    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: bool) -> Event | None: ...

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

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

    def __repr__(self) -> str: ...

class PreparedLaunch:
    """
    A launch whose sizes and arguments are checked and bound once. Call it, with `wait_for` and `event` if need be. A `set` must not overlap any other use.
    """

    @overload
    def __call__(self, *, wait_for: hotkern._hints.Events | None = None, event: Literal[False] = False) -> None: ...
    @overload
    def __call__(self, *, wait_for: hotkern._hints.Events | None = None, event: Literal[True]) -> Event: ...
    @overload
    def __call__(self, *, wait_for: hotkern._hints.Events | None = None, event: bool) -> Event | None: ...

    def set(self, index: int, value: Any | None) -> None:
        """Changes one argument. If that is refused, the old one stays."""

    def set_sizes(self, **sizes: Unpack[hotkern._hints.LaunchSizes]) -> None:
        """Changes the sizes of the launches that follow."""

class Kernel:
    """
    A kernel of a built program: `kernel(queue, *arguments, global_size=n)`.

    The queue may be left out where the arrays are another library's, whose current stream is then used. Give one of `global_size`, `at_least` (rounded up to whole groups) and `groups`, x first. The other keywords are `local_size`, `global_offset`, `cluster`, `cooperative`, `dependent` and `wait_for`. The call returns at once: an Event with `event=True`, else None. Every argument is checked against the device compiler's signature.
    """

    @overload
    def __call__(self, queues: MultiQueue, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[False] = False, **sizes: Unpack[hotkern._hints.SizesOnEach]) -> None: ...
    @overload
    def __call__(self, queues: MultiQueue, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[True], **sizes: Unpack[hotkern._hints.SizesOnEach]) -> list[Event]: ...
    @overload
    def __call__(self, queues: MultiQueue, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: bool, **sizes: Unpack[hotkern._hints.SizesOnEach]) -> list[Event] | None: ...
    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[False] = False, **sizes: Unpack[hotkern._hints.LaunchSizes]) -> None: ...
    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[True], **sizes: Unpack[hotkern._hints.LaunchSizes]) -> Event: ...
    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: bool, **sizes: Unpack[hotkern._hints.LaunchSizes]) -> Event | None: ...

    @property
    def name(self) -> str:
        """Its name in the source."""

    @property
    def context(self) -> Context:
        """The context of its program."""

    def signature(self, device: int = 0) -> Signature:
        """Its parameters as the compiler of a device sees them."""

    def limits(self, device: int = 0) -> KernelLimits:
        """What it needs and allows on a device."""

    def attributes(self, device: int = 0) -> KernelAttributes:
        """Its further attributes on a device."""

    def set_preferences(self, *, carveout: int | None = None, cluster_scheduling: Literal['automatic', 'spread', 'balanced'] = 'automatic') -> None:
        """
        Gives the driver hints for all later launches. `carveout` is the percentage of the on-chip memory to use as shared memory and not as cache. A device that has no use for a hint ignores it.
        """

    def occupancy(self, local_size: hotkern._hints.Sizes | None = None, *, local_memory: int = 0, cluster: hotkern._hints.Sizes | None = None, device: int = 0) -> Occupancy:
        """
        How many of its groups run at once, with `local_memory` dynamic bytes each. Without a local size, the one that fills the device best is chosen. Raises ArgumentError on OpenCL, whose drivers do not tell.
        """

    def prepare(self, /, *arguments: object, **sizes: Unpack[hotkern._hints.LaunchSizes]) -> PreparedLaunch:
        """Checks and binds a launch once, to be called many times."""

    def native(self, device: int = 0) -> int:
        """
        A `cl_kernel` whose arguments hotkern never sets, or the `CUfunction`. It is lent.
        """

    def __repr__(self) -> str: ...

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

class Builder:
    """Records a traced kernel. Nodes are numbers, and 0 is none."""

    def at(self, arg0: str, arg1: int, /) -> None: ...

    def mark(self) -> int:
        """A number above all nodes so far."""

    def is_array(self, arg: int, /) -> bool: ...

    def literal(self, arg0: Type, arg1: bytes, /) -> int: ...

    def choose(self, arg0: int, arg1: Any, arg2: Any, /) -> int: ...

    def array(self, arg0: str, arg1: Type, arg2: _Sequence[int], /) -> int: ...

    def native(self, result: Type | None, arguments: _Sequence[int], opencl: str = '', cuda: str = '', opencl_preamble: str = '', cuda_preamble: str = '') -> int: ...

    def collective_with(self, arg0: str, arg1: _Sequence[int], arg2: Any, arg3: _Sequence[int], /) -> list[int]: ...

    def algebra(self, arg0: str, arg1: int, arg2: _Sequence[int], arg3: _Sequence[int], /) -> list[int]: ...

    def fix_extent(self, arg0: int, arg1: int, arg2: int, /) -> None: ...

    def type(self, arg: int, /) -> Type: ...

    def unary(self, arg0: str, arg1: int, /) -> int: ...

    def binary(self, arg0: str, arg1: int, arg2: int, /) -> int: ...

    def name(self, arg0: int, arg1: str, /) -> None: ...

    def is_weak(self, arg: int, /) -> bool: ...

    def math(self, arg0: str, arg1: _Sequence[int], /) -> int: ...

    def select(self, arg0: int, arg1: int, arg2: int, /) -> int: ...

    def cast(self, arg0: Type, arg1: int, /) -> int: ...

    def bit_cast(self, arg0: Type, arg1: int, /) -> int: ...

    def compose(self, arg0: Type, arg1: _Sequence[int], /) -> int: ...

    def work_item(self, arg0: str, arg1: int, /) -> int: ...

    def member(self, arg0: int, arg1: str, /) -> int: ...

    def part(self, arg0: int, arg1: int, /) -> int: ...

    def variable(self, arg0: Type, arg1: int, /) -> int: ...

    def function_variable(self, arg: Type, /) -> int: ...

    def read(self, arg: int, /) -> int: ...

    def assign(self, arg0: int, arg1: int, /) -> None: ...

    def atomic(self, arg0: str, arg1: int, arg2: int, arg3: int, /) -> int: ...

    def rank(self, arg: int, /) -> int: ...

    def size(self, arg: int, /) -> int: ...

    def extent(self, arg0: int, arg1: int, /) -> int: ...

    def element(self, arg0: int, arg1: _Sequence[int], /) -> int: ...

    def flat_element(self, arg0: int, arg1: int, /) -> int: ...

    def begin_if(self, arg: int, /) -> int: ...

    def begin_else(self) -> None: ...

    def begin_loop(self) -> None: ...

    def begin_range(self, arg0: int, arg1: int, arg2: int, /) -> int: ...

    def end(self) -> None: ...

    def break_unless(self, arg: int, /) -> None: ...

    def break_loop(self) -> None: ...

    def continue_loop(self) -> None: ...

    def return_value(self, arg: int, /) -> None: ...

    def require(self, arg0: int, arg1: str, /) -> int: ...

    def barrier(self) -> None: ...

    def fence(self, arg: bool, /) -> None: ...

    def shuffle(self, arg0: str, arg1: int, arg2: int, /) -> int: ...

    def collective(self, arg0: str, arg1: int, arg2: str, /) -> int: ...

    def vote(self, arg0: bool, arg1: bool, arg2: int, /) -> int: ...

    def random(self, arg0: str, arg1: Type, arg2: int, arg3: int, arg4: int, /) -> int: ...

    def load_run(self, arg0: int, arg1: _Sequence[int], arg2: int, arg3: int, /) -> list[int]: ...

    def store_run(self, arg0: int, arg1: _Sequence[int], arg2: _Sequence[int], /) -> None: ...

    def print(self, arg0: str, arg1: _Sequence[int], /) -> None: ...

class TracedCallable:
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call self as a function."""

    _usual: Any

def passed_types() -> set[type]: ...

class Tracer:
    """The traces and programs of a kernel for one set of constants."""

    def __init__(self, arg0: str, arg1: _Sequence[str], arg2: str, arg3: int, arg4: bool, arg5: bool, arg6: Any, arg7: Any, /) -> None: ...

    def __len__(self) -> int: ...

def checks_hold(arg: Any, /) -> bool: ...

def prepare_traced(job: object, /, *arguments: object, **sizes: object) -> PreparedLaunch: ...

def source_of_traced(job: object, api: str | None, planned: object, *arguments: object) -> str: ...

def written_by_traced(job: object, api: str, planned: object, /, *arguments: object) -> list[bool]: ...

def compile_traced(job: object, context: object, planned: object, /, *arguments: object) -> Program: ...

class ReduceScan:
    """The kernels of a reduction, a scan or a compaction in one type."""

    def __init__(self, arg0: Tracer, arg1: Any, arg2: int, arg3: str, arg4: int, /) -> None: ...

def make_map(arg0: Tracer, arg1: str, arg2: int, /) -> None: ...

def record_map(arg0: Builder, arg1: _Sequence[int], arg2: Any, arg3: str, arg4: int, /) -> None: ...

def run_algorithm(job: object, operation: str, outputs: int, axis: int | None, /, *arguments: object, **order: object) -> Any: ...

def find_extreme(wants_largest: bool, outputs: int, axis: int | None, /, *arguments: object, **order: object) -> Any: ...

class Source:
    """A program's text, or the file that holds it."""

    @staticmethod
    def file(path: hotkern._hints.Path, language: Literal['opencl', 'cuda', 'portable'] | None = None) -> Source:
        """
        The ending gives the language: .cl, .cu or .hk. The file is read at each build. With .ltoir, .cubin, .ptx, .fatbin, .o or .a it is a ready object for `link`.
        """

    @staticmethod
    def object(bytes: bytes, name: str = '') -> Source:
        """Compiled CUDA code for `link`, such as LTO-IR or a relocatable cubin."""

    @staticmethod
    def text(text: str, language: Literal['opencl', 'cuda', 'portable'], name: str = '') -> Source:
        """`name` stands for it in messages."""

    @staticmethod
    def opencl(text: str, name: str = '') -> Source:
        """OpenCL C."""

    @staticmethod
    def cuda(text: str, name: str = '') -> Source:
        """CUDA C++."""

    @staticmethod
    def portable(text: str, name: str = '') -> Source:
        """A template, with the portable prelude."""

    @staticmethod
    def generated(generate: Callable[[DeviceInfo], str], language: Literal['opencl', 'cuda', 'portable'] = 'portable', name: str = '') -> Source:
        """The text that `generate(device_info)` gives, at each build."""

    def with_headers(self, headers: Mapping[str, str]) -> Source:
        """The same source with in-memory headers, by name, that travel with it."""

    @property
    def language(self) -> Literal['opencl', 'cuda', 'portable']:
        """The language that the text is written in."""

    @property
    def name(self) -> str:
        """What messages call it: the path, or the name that it was given."""

    def __repr__(self) -> str: ...

    def __reduce__(self) -> tuple[Any, ...]: ...

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

class BuildReport:
    """What a build did."""

    @property
    def cache(self) -> Literal['hit', 'miss', 'bypass']:
        """Whether it was a hit, a miss or a bypass."""

    @property
    def reason(self) -> str:
        """Why it was a miss or a bypass; empty for a hit."""

    @property
    def key(self) -> str:
        """32 hex digits, as `hotkern cache show` takes them."""

    @property
    def milliseconds(self) -> float:
        """The time from the source's name to the loaded program."""

    def __repr__(self) -> str: ...

class Artifact:
    """A compiled program that is loaded nowhere."""

    @property
    def binary(self) -> bytes:
        """The cubin, PTX or OpenCL binary."""

    @property
    def format(self) -> Literal['opencl', 'cubin', 'ptx']:
        """Which of those the binary is."""

    @property
    def signatures(self) -> list[Signature]:
        """The signatures of all its kernels."""

    def symbol(self, kernel: str) -> str:
        """The name under which the binary has a kernel."""

    @property
    def log(self) -> str:
        """The compiler's warnings."""

    @property
    def report(self) -> BuildReport:
        """Whether it was a hit, and if not, why."""

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

    def __repr__(self) -> str: ...

def compile(source: Source, device: Device | None = None, **options: Unpack[hotkern._hints.BuildOptions]) -> Artifact:
    """
    Compiles, through the cache, for a device or for a CUDA `target`, which needs no GPU. Loads nothing.
    """

def render(source: Source, device: Device | None = None, **options: Unpack[hotkern._hints.BuildOptions]) -> str:
    """
    What `Program.source` would give, for a device or for a CUDA `target`. Compiles nothing.
    """

class Kernels:
    """A program's kernels: `.name`, `['name']`, or all by iteration."""

    def __getattr__(self, name: str, /) -> Kernel: ...

    def __getitem__(self, arg: str, /) -> Kernel: ...

    def __iter__(self) -> Iterator[Kernel]: ...

    def __contains__(self, arg: str, /) -> bool: ...

    def __len__(self) -> int: ...

    def __dir__(self) -> list[str]: ...

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

    def __repr__(self) -> str: ...

class Program:
    """A source that is built and loaded on every device of a context."""

    def __init__(self, context: hotkern._hints.ContextLike, source: Source, **options: Unpack[hotkern._hints.BuildOptions]) -> None:
        """
        Takes the binary from the cache, or compiles and stores it. Raises BuildError. The compiler's warnings are CompilerWarnings, on a hit too.
        """

    @property
    def kernels(self) -> Kernels:
        """Its kernels as attributes: `program.kernels.saxpy`."""

    def kernel(self, name: str) -> Kernel:
        """
        The kernel of that name. Raises ArgumentError, which lists the kernels that there are.
        """

    @property
    def context(self) -> Context:
        """The context that it is loaded on."""

    def artifact(self, device: int = 0) -> Artifact:
        """What was compiled for one of the context's devices."""

    def source(self, device: int = 0) -> str:
        """The text that was built: for a portable source, the rendered template."""

    def variable(self, name: str, dtype: numpy.typing.DTypeLike | None = None, device: int = 0) -> Array:
        """
        A `__device__`, `__constant__` or `__managed__` variable as an Array of its type and shape, to read, write or pass to kernels. `dtype` is checked against its elements, and gives a struct its fields. Raises ArgumentError on OpenCL.
        """

    def set_constant(self, queue: Queue, name: str, values: Array | numpy.typing.ArrayLike) -> None:
        """
        Fills one of the build's `constants`, on the queue's device, from a host or a device array.
        """

    def report(self, device: int = 0) -> BuildReport:
        """Whether it was a hit, and if not, why."""

    def log(self, device: int = 0) -> str:
        """The compiler's warnings."""

    def native(self, device: int = 0) -> int:
        """The `cl_program` or `CUmodule`. It is lent."""

    def __copy__(self) -> Self: ...

    def __deepcopy__(self, memo: Any) -> Self: ...

    def __repr__(self) -> str: ...

def flush_cache() -> None:
    """
    Waits until all that was built so far is in the cache. A normal exit does so too; `os._exit` does not.
    """

class TemplateValue:
    """
    A snippet, a module or a literal. In a function that a template calls, it can be called, and `str` of it gives what `${...}` would.
    """

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    def __str__(self) -> str: ...

class Snippet(TemplateValue):
    """A template that is expanded where it is used: `${snippet(a, b)}`."""

    def __init__(self, text: str, *, name: str = '', parameters: _Sequence[str] = (), values: Mapping[str, Any] | None = None) -> None:
        """
        It sees its `parameters`, its `values` and `device_params`, and nothing of the template that uses it.
        """

    @staticmethod
    def file(path: hotkern._hints.Path, *, name: str = '', parameters: _Sequence[str] = (), values: Mapping[str, Any] | None = None) -> Snippet:
        """The file is read at each build."""

class Module(TemplateValue):
    """
    A template that is put at file level once. It starts its global names with `${prefix}`, which is also what `${module}` and `${module(a, b)}` give.
    """

    def __init__(self, text: str, *, name: str = '', parameters: _Sequence[str] = (), values: Mapping[str, Any] | None = None) -> None:
        """
        It sees its `parameters`, its `values` and `device_params`, and nothing of the template that uses it.
        """

    @staticmethod
    def file(path: hotkern._hints.Path, *, name: str = '', parameters: _Sequence[str] = (), values: Mapping[str, Any] | None = None) -> Module:
        """The file is read at each build."""

def literal(value: numpy.typing.ArrayLike, dtype: numpy.typing.DTypeLike | None = None) -> TemplateValue:
    """
    A value that a template writes as an exact C literal; an array or a struct as an initialiser.
    """

class functions:
    """
    Built-in modules for any mix of integer, real and complex dtypes. Each is one function, called as `${mul}(a, b)`. Its result has the type `out`, or else `result_type`.
    """

    @staticmethod
    def result_type(*args: Any) -> numpy.dtype[Any]:
        """As C promotes numbers; complex if any operand is."""

    @staticmethod
    def cast(source: numpy.typing.DTypeLike, target: numpy.typing.DTypeLike) -> Module:
        """Its argument as `target`."""

    @staticmethod
    def add(*dtypes: Any, out: numpy.typing.DTypeLike | None = None) -> Module:
        """The sum."""

    @staticmethod
    def mul(*dtypes: Any, out: numpy.typing.DTypeLike | None = None) -> Module:
        """The product."""

    @staticmethod
    def div(left: numpy.typing.DTypeLike, right: numpy.typing.DTypeLike, *, out: numpy.typing.DTypeLike | None = None) -> Module:
        """Integers divide as in C, unless `out` is real or complex."""

    @staticmethod
    def pow(left: numpy.typing.DTypeLike, right: numpy.typing.DTypeLike, *, out: numpy.typing.DTypeLike | None = None) -> Module:
        """An integer exponent leaves the base's type as it is."""

    @staticmethod
    def conj(dtype: numpy.typing.DTypeLike) -> Module:
        """The complex conjugate."""

    @staticmethod
    def norm(dtype: numpy.typing.DTypeLike) -> Module:
        """The squared magnitude."""

    @staticmethod
    def exp(dtype: numpy.typing.DTypeLike) -> Module:
        """Of a real or complex number."""

    @staticmethod
    def polar(dtype: numpy.typing.DTypeLike) -> Module:
        """`(rho, theta)` of this real type to a complex number."""

    @staticmethod
    def polar_unit(dtype: numpy.typing.DTypeLike) -> Module:
        """`theta` of this real type to the complex number of magnitude one."""

class Future(Generic[_Result]):
    """
    Work that runs in the background. It goes on if this object is dropped.
    """

    def done(self) -> bool:
        """Whether the work has ended, well or not."""

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for at most `timeout` seconds. True if it is done."""

    def result(self) -> _Result:
        """Waits, and returns the result or raises the error."""

def build_async(context: hotkern._hints.ContextLike, source: Source, **options: Unpack[hotkern._hints.BuildOptions]) -> Future[Program]:
    """
    As `Program(...)`, in the background. HOTKERN_JOBS of them compile at a time, in worker processes.
    """

def compile_async(source: Source, device: Device | None = None, **options: Unpack[hotkern._hints.BuildOptions]) -> Future[Artifact]:
    """As `compile`, in the background."""

def preload(context: Context, name: str) -> Future[None]:
    """
    Loads, in the background, the programs that the last run with this `name` built, and lists this run's for the next. Call it once, early. Nothing stale is used.
    """

class JobSettings:
    """How builds use worker processes. Change it with `configure_jobs`."""

    @property
    def jobs(self) -> int:
        """HOTKERN_JOBS: compiles at a time; 0 for the cores that may be used."""

    @jobs.setter
    def jobs(self, arg: int, /) -> None: ...

    @property
    def workers(self) -> Literal['never', 'async', 'always']:
        """HOTKERN_WORKERS: which builds compile in a worker."""

    @workers.setter
    def workers(self, arg: Literal['never', 'async', 'always'], /) -> None: ...

    @property
    def compile_timeout(self) -> float:
        """HOTKERN_COMPILE_TIMEOUT, in seconds."""

    @compile_timeout.setter
    def compile_timeout(self, arg: float | str, /) -> None: ...

    @property
    def memory_reserve(self) -> int:
        """
        HOTKERN_MEMORY_RESERVE: fewer compile at a time rather than leave fewer bytes free than this.
        """

    @memory_reserve.setter
    def memory_reserve(self, arg: int | str, /) -> None: ...

def job_settings() -> JobSettings:
    """A copy of the process's settings."""

def set_job_settings(settings: JobSettings) -> None:
    """Applies to the builds that start from now on."""

class CacheSettings:
    """Where entries are kept, and how many. See `configure_cache`."""

    def __repr__(self) -> str: ...

    @property
    def folder(self) -> str:
        """HOTKERN_CACHE_DIR; empty for the user's cache folder."""

    @folder.setter
    def folder(self, arg: hotkern._hints.Path, /) -> None: ...

    @property
    def mode(self) -> Literal['on', 'off', 'read-only', 'require']:
        """HOTKERN_CACHE: what is read and what is written."""

    @mode.setter
    def mode(self, arg: Literal['on', 'off', 'read-only', 'require'], /) -> None: ...

    @property
    def max_size(self) -> int:
        """HOTKERN_CACHE_MAX_SIZE, in bytes; 0 for no cap."""

    @max_size.setter
    def max_size(self, arg: int | str, /) -> None: ...

    @property
    def max_entries(self) -> int:
        """HOTKERN_CACHE_MAX_ENTRIES; 0 for no cap."""

    @max_entries.setter
    def max_entries(self, arg: int, /) -> None: ...

    @property
    def bundles(self) -> list[str]:
        """HOTKERN_BUNDLES: the bundles to search."""

    @bundles.setter
    def bundles(self, arg: hotkern._hints.Path | Iterable[hotkern._hints.Path], /) -> None: ...

    @property
    def remote(self) -> str:
        """HOTKERN_REMOTE: the address of a Redis server."""

    @remote.setter
    def remote(self, arg: str, /) -> None: ...

    @property
    def shared(self) -> bool:
        """HOTKERN_CACHE_SHARED: trust all who can write to the folder."""

    @shared.setter
    def shared(self, arg: bool, /) -> None: ...

    @property
    def remote_password(self) -> str:
        """HOTKERN_REMOTE_PASSWORD: the server's password."""

    @remote_password.setter
    def remote_password(self, arg: str, /) -> None: ...

    @property
    def remote_secret(self) -> str:
        """HOTKERN_REMOTE_SECRET: what remote entries are signed with."""

    @remote_secret.setter
    def remote_secret(self, arg: str, /) -> None: ...

    @property
    def remote_read_only(self) -> bool:
        """HOTKERN_REMOTE_READ_ONLY: store nothing on the server."""

    @remote_read_only.setter
    def remote_read_only(self, arg: bool, /) -> None: ...

    @property
    def max_age_seconds(self) -> float:
        """HOTKERN_CACHE_MAX_AGE; 0 for no cap."""

    @max_age_seconds.setter
    def max_age_seconds(self, arg: float | str, /) -> None: ...

    @property
    def wait_seconds(self) -> float:
        """HOTKERN_CACHE_WAIT: the longest wait for a build by another."""

    @wait_seconds.setter
    def wait_seconds(self, arg: float | str, /) -> None: ...

    @property
    def remote_expiry_seconds(self) -> float:
        """HOTKERN_REMOTE_EXPIRY: how long the server keeps an unused entry."""

    @remote_expiry_seconds.setter
    def remote_expiry_seconds(self, arg: float | str, /) -> None: ...

    @property
    def remote_timeout_seconds(self) -> float:
        """HOTKERN_REMOTE_TIMEOUT: the longest wait for the server."""

    @remote_timeout_seconds.setter
    def remote_timeout_seconds(self, arg: float | str, /) -> None: ...

def cache_settings() -> CacheSettings:
    """A copy of the process's settings."""

def set_cache_settings(settings: CacheSettings) -> None:
    """Applies to the builds that start from now on."""

class CacheCounters:
    """What this process's builds have met."""

    def __repr__(self) -> str: ...

    @property
    def hits(self) -> int:
        """The sum of the next four."""

    @property
    def memory_hits(self) -> int:
        """Hits in this process's memory."""

    @property
    def disk_hits(self) -> int:
        """Hits in the cache folder."""

    @property
    def bundle_hits(self) -> int:
        """Hits in a bundle."""

    @property
    def remote_hits(self) -> int:
        """Hits in the remote store."""

    @property
    def misses(self) -> int:
        """Builds that were compiled and stored."""

    @property
    def bypasses(self) -> int:
        """Builds that went past the cache."""

    @property
    def waits(self) -> int:
        """Look-ups that waited for another's build."""

    @property
    def rejected(self) -> int:
        """Look-ups that met a damaged or refused entry."""

    @property
    def seconds_saved(self) -> float:
        """What the hits took to compile when they were made."""

    @property
    def seconds_building(self) -> float:
        """The time spent compiling misses."""

    @property
    def seconds_waiting(self) -> float:
        """The time spent waiting for others' builds."""

def cache_counters() -> CacheCounters:
    """What this process's programs and `get_or_build` calls have met."""

class CacheEntry:
    """One entry of a cache folder or a bundle."""

    def __repr__(self) -> str: ...

    @property
    def key(self) -> str:
        """32 hex digits, as `show` takes them."""

    @property
    def name(self) -> str:
        """What was built, such as 'saxpy.cl'."""

    @property
    def nbytes(self) -> int:
        """The entry's size as stored."""

    @property
    def build_seconds(self) -> float:
        """What building it took."""

    @property
    def made(self) -> float:
        """In seconds since 1970."""

    @property
    def last_used(self) -> float:
        """Likewise, to within a few minutes; 0 in a bundle."""

    @property
    def tuned(self) -> str:
        """
        Of a tuned kernel's result: its best point, problem and device. Otherwise empty.
        """

    @property
    def damaged(self) -> bool:
        """Whether the entry could not be read."""

class CacheEntryContent:
    """All that an entry holds."""

    @property
    def inputs(self) -> list[tuple[str, str]]:
        """The labels and values of this part of the key."""

    @property
    def target(self) -> list[tuple[str, str]]:
        """The labels and values of this part of the key."""

    @property
    def compiler(self) -> list[tuple[str, str]]:
        """The labels and values of this part of the key."""

    @property
    def entry(self) -> CacheEntry:
        """The entry as a listing shows it."""

    @property
    def format(self) -> str:
        """'opencl', 'cubin' or 'ptx'; 'bytes' for a result of `get_or_build`."""

    @property
    def binary(self) -> bytes:
        """The program's binary, or the bytes that `get_or_build` stored."""

    @property
    def source(self) -> str:
        """The main text that was compiled."""

    @property
    def log(self) -> str:
        """The compiler's warnings."""

    @property
    def kernels(self) -> list[str]:
        """The program's kernels."""

class CacheDamage:
    """A damaged entry."""

    def __repr__(self) -> str: ...

    @property
    def key(self) -> str:
        """The entry's key."""

    @property
    def problem(self) -> str:
        """What is wrong with it."""

    @property
    def removed(self) -> bool:
        """Whether `verify` removed it."""

class CacheVerification:
    """What `verify` found."""

    def __repr__(self) -> str: ...

    @property
    def entries(self) -> int:
        """All that were checked."""

    @property
    def damaged(self) -> list[CacheDamage]:
        """The entries that failed the check."""

class Bundle:
    """
    Cache entries in one read-only file that works wherever it is put. It holds code that gets run, so take bundles only from those you trust.
    """

    @staticmethod
    def file(path: hotkern._hints.Path) -> Bundle:
        """
        Opens a bundle. Only its first bytes are read until an entry is needed.
        """

    @staticmethod
    def from_bytes(data: hotkern._hints.Bytes) -> Bundle:
        """A bundle in memory, such as one that was broadcast."""

    @staticmethod
    def of_this_run() -> Bundle:
        """Every entry that this process has hit or built so far."""

    @staticmethod
    def compile(sources: _Sequence[Source], targets: _Sequence[str], **options: Unpack[hotkern._hints.BuildOptions]) -> Bundle:
        """
        Compiles each source for each CUDA architecture, such as 'sm_90'. Needs no GPU and no driver.
        """

    @staticmethod
    def merge(bundles: _Sequence[Bundle]) -> Bundle:
        """Where several have one key, the first one's entry is taken."""

    def __len__(self) -> int: ...

    def __bytes__(self) -> bytes: ...

    def save(self, path: hotkern._hints.Path) -> None:
        """
        The file appears whole or not at all. It replaces only a bundle, and never one with entries by none.
        """

    def entries(self) -> list[CacheEntry]:
        """Lists every entry."""

    def show(self, key: str) -> CacheEntryContent:
        """`key` may be the first digits of one."""

    def verify(self) -> CacheVerification:
        """Reads and checks everything."""

def use_bundle(bundle: Bundle) -> None:
    """Makes all later builds of the process look in `bundle` too."""

class Configuration:
    """
    One library's own cache settings, bundles and log function. Give it to `Context.with_configuration`, or to a single build as `configuration=`.
    """

    def __init__(self, **changes: Any) -> None:
        """
        It has the process's cache settings with these changes, as for `configure_cache`.
        """

    def cache_settings(self) -> CacheSettings:
        """A copy of its settings."""

    def use_bundle(self, bundle: Bundle) -> None:
        """Makes its later builds look in `bundle` too."""

    def set_log_function(self, function: Callable[[str, str], object] | None | None) -> None:
        """
        Sends the messages of its builds to `function(level, message)`; with None, where the process's go.
        """

    def set_log_level(self, level: Literal['off', 'warn', 'info', 'debug']) -> None:
        """Until this is called, the process's holds."""

    def bundle_of_this_run(self) -> Bundle:
        """Every entry that was hit or built under it so far."""

class CacheStats:
    """How much a cache folder holds."""

    def __repr__(self) -> str: ...

    @property
    def entries(self) -> int:
        """The number of entries."""

    @property
    def nbytes(self) -> int:
        """Of entries and notes."""

    @property
    def notes(self) -> int:
        """Small files that save scanning and explain misses."""

    @property
    def least_recent_use(self) -> float:
        """In seconds since 1970; 0 if there are no entries."""

    @property
    def most_recent_use(self) -> float:
        """Likewise."""

class CacheRemoval:
    """What `prune` or `clear` removed."""

    def __repr__(self) -> str: ...

    @property
    def entries(self) -> int:
        """The number of entries that were removed."""

    @property
    def nbytes(self) -> int:
        """Their size in all."""

    @property
    def orphans(self) -> int:
        """Temporary and lock files whose makers are gone."""

class CacheFolder:
    """Inspects and tends a cache folder, safely beside those who use it."""

    def __init__(self, where: hotkern._hints.Path | CacheSettings | None = None) -> None:
        """
        A path, or settings with their caps; left out, the process's own folder.
        """

    @property
    def path(self) -> str:
        """Where the folder is."""

    def stats(self) -> CacheStats:
        """Counts what the folder holds."""

    def entries(self) -> list[CacheEntry]:
        """The most recently used first."""

    def show(self, key: str) -> CacheEntryContent:
        """`key` may be the first digits of one."""

    def verify(self, *, remove_damaged: bool = False) -> CacheVerification:
        """Reads and checks every entry."""

    def prune(self) -> CacheRemoval:
        """Removes the least recently used entries that are over the caps."""

    def clear(self) -> CacheRemoval:
        """Removes every entry."""

    def export_bundle(self, keys: _Sequence[str] = ()) -> Bundle:
        """These entries; with none, all."""

    def import_bundle(self, bundle: Bundle) -> None:
        """Copies in all of a bundle's entries, or none if one is damaged."""

class CacheKey:
    """Everything that decides what a build yields. Labels explain a miss."""

    def __init__(self, name: str) -> None:
        """`name` says what is built. It is no part of the key."""

    @property
    def name(self) -> str:
        """What is built."""

    def add(self, label: str, value: str | hotkern._hints.Bytes) -> CacheKey:
        """Any text or bytes. The order of the calls counts. Returns the key."""

    def add_file(self, label: str, path: hotkern._hints.Path) -> CacheKey:
        """
        A file's content, as it is at each `get_or_build`. Its path does not count.
        """

    def add_source(self, path: hotkern._hints.Path, *, include_folders: hotkern._hints.Path | Iterable[hotkern._hints.Path] = (), defines: hotkern._hints.Defines = (), options: str | _Sequence[str] = ()) -> CacheKey:
        """
        A C, C++, CUDA or OpenCL C file, the options, and every header that it can reach.
        """

class CachedBytes:
    """The result of `get_or_build`."""

    @property
    def data(self) -> bytes:
        """What `build` returned, now or earlier."""

    @property
    def cache(self) -> Literal['hit', 'miss', 'bypass']:
        """Whether it was a hit, a miss or a bypass."""

    @property
    def reason(self) -> str:
        """Empty for a hit."""

    @property
    def key(self) -> str:
        """32 hex digits, as `hotkern cache show` takes them."""

def get_or_build(key: CacheKey, build: Callable[[], hotkern._hints.Bytes], *, validator: Callable[[bytes], object] | None = None, cache_folder: hotkern._hints.Path | None = None, cache_mode: Literal['on', 'off', 'read-only', 'require'] | None = None, configuration: Configuration | None = None) -> CachedBytes:
    """
    The stored bytes for `key`, or else those of `build()`, which are stored. Threads, processes and machines that want one key share one call. What `validator` refuses is built again.
    """

class Sequence:
    """
    Launches, copies and fills that are recorded once and replayed, in order, with one call: a graph on CUDA. Each `add` returns the step's index. Not for several threads.
    """

    def __init__(self, queue: hotkern._hints.QueueLike | None = None) -> None:
        """
        An empty sequence for the queue. With none, it takes the stream of its first launch's arrays.
        """

    def add(self, kernel: Any, /, *arguments: object, **sizes: Unpack[hotkern._hints.LaunchSizes]) -> int:
        """
        Records a launch of any kernel, or a prepared launch as it is now. It checks all and runs nothing.
        """

    def add_copy(self, target: Memory, source: Memory) -> int:
        """Both are contiguous and of one size."""

    def add_write(self, target: Array, host: numpy.typing.NDArray[Any]) -> int:
        """`host` is read at each replay."""

    def add_read(self, source: Array, out: numpy.typing.NDArray[Any]) -> int:
        """`out` is written at each replay."""

    def add_fill(self, target: Array, value: Any) -> int:
        """
        Sets every element of any view. It is a launch, so `set` can change these two arguments.
        """

    def set(self, step: int, index: int, value: Any | None) -> None:
        """Changes one argument of a launch, for the replays that follow."""

    def set_sizes(self, step: int, /, **sizes: Unpack[hotkern._hints.LaunchSizes]) -> None:
        """Changes the sizes of a launch, for the replays that follow."""

    def replay(self, *, wait_for: hotkern._hints.Events | None = None, event: bool = False) -> Event | None:
        """Returns at once."""

    @property
    def queue(self) -> Queue:
        """The queue that it is replayed on."""

    def __len__(self) -> int: ...

class ScratchId:
    """Names one array of a ScratchPlan."""

class ScratchPlan:
    """
    Which temporary arrays a computation needs, and which of them hold values at the same time.
    """

    def __init__(self) -> None: ...

    def add(self, shape: hotkern._hints.Sizes, dtype: numpy.typing.DTypeLike, live_with: _Sequence[ScratchId] = ()) -> ScratchId:
        """
        The array will share memory with none of `live_with`, but perhaps with any other.
        """

    def live_together(self, arrays: _Sequence[ScratchId]) -> None:
        """No two of these will share memory."""

class ScratchArrays:
    """A plan's arrays, uninitialised, on one device."""

    def __init__(self, queue: Queue, plan: ScratchPlan) -> None:
        """Allocates them on the queue's device."""

    def __getitem__(self, arg: ScratchId, /) -> Array: ...

    @property
    def nbytes(self) -> int:
        """What was allocated for them all."""

class MultiQueue:
    """
    One queue for each of some devices of a context, which are named by their index there. A kernel that is called with it runs on each of them.
    """

    @overload
    def __init__(self, context: Context, *, devices: _Sequence[int] = (), timing: bool = False) -> None:
        """With no `devices`, for all."""

    @overload
    def __init__(self, queues: _Sequence[Queue]) -> None:
        """Of existing queues, each on another device of one context."""

    @property
    def context(self) -> Context:
        """The context of its queues."""

    @property
    def queues(self) -> list[Queue]:
        """Its queues, one for each device."""

    def __len__(self) -> int: ...

    def on(self, device: int) -> Queue:
        """The queue of the device with that index in the context."""

    def select(self, devices: _Sequence[int]) -> MultiQueue:
        """The same queues, for some of the devices."""

    def finish(self) -> None:
        """
        Waits for all queues, even if one has failed, and then raises the first failure.
        """

    def flush(self) -> None:
        """
        Makes sure that every queue's commands so far will start, without waiting.
        """

    def mark(self) -> list[Event]:
        """An event for each queue, for the end of its commands so far."""

    def wait_for(self, events: hotkern._hints.Events) -> None:
        """
        Makes every queue's later commands wait. `wait_for(mark())` is a barrier among the devices.
        """

class Split:
    """
    How an array is spread over devices. It is cut along its first dimension.
    """

    def __init__(self, *, weights: _Sequence[float] = (), halo: int = 0, periodic: bool = False, clone: bool = False) -> None: ...

    @property
    def weights(self) -> list[float]:
        """One for each queue; empty for equal shares."""

    @property
    def halo(self) -> int:
        """Rows that each part holds on either side."""

    @property
    def periodic(self) -> bool:
        """Whether the outermost halos mirror the array's other end."""

    @property
    def clone(self) -> bool:
        """Not cut at all: every device has all the rows."""

class MultiArray:
    """An array in parts, one on each device of a multi-queue."""

    def __init__(self, queues: MultiQueue, host: numpy.typing.ArrayLike, dtype: numpy.typing.DTypeLike | None = None, *, split: Split | None = None) -> None:
        """
        A copy of `host`. A `dtype` may round its values, but never cuts or wraps one.
        """

    def part(self, device: int) -> Array:
        """What a kernel on that device is given: halo, own rows, halo."""

    def own_rows(self, device: int) -> Array:
        """The part less its halos."""

    @property
    def offsets(self) -> hotkern._per_device.PerDevice[int]:
        """The index in the whole of each part's first row."""

    @property
    def counts(self) -> hotkern._per_device.PerDevice[int]:
        """Each part's number of rows, less the halos."""

    @property
    def shapes(self) -> hotkern._per_device.PerDevice[tuple[int, ...]]:
        """Each part's shape, less the halos."""

    @property
    def ranges(self) -> hotkern._per_device.PerDevice[tuple[int, ...]]:
        """The shapes backwards, for a launch's sizes, which have x first."""

    def __eq__(self, other: object, /) -> bool: ...

    def __hash__(self) -> int: ...

    def __bool__(self) -> bool: ...

    @staticmethod
    def empty(queues: MultiQueue, shape: hotkern._hints.Sizes, dtype: numpy.typing.DTypeLike, *, split: Split | None = None) -> MultiArray:
        """Uninitialised."""

    @property
    def context(self) -> Context:
        """The context of its parts."""

    @property
    def devices(self) -> list[int]:
        """The indices of the devices that hold a part."""

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """The elements' NumPy dtype."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the whole array."""

    @property
    def size(self) -> int:
        """The number of elements in the whole array."""

    @property
    def split(self) -> Split:
        """How it is spread over the devices."""

    def write(self, queues: MultiQueue, host: numpy.typing.ArrayLike) -> None:
        """Copies the whole array, halos too, and returns when that is done."""

    def to_host(self, queues: MultiQueue, out: numpy.typing.NDArray[Any] | None = None) -> numpy.typing.NDArray[Any]:
        """The whole array, after the queues' earlier commands."""

    def fill(self, queues: MultiQueue, value: Any) -> None:
        """Sets every element. Returns at once."""

    def exchange_halos(self, queues: MultiQueue) -> None:
        """
        Copies into each halo the rows that it stands for, in the queues' order.
        """

    def __repr__(self) -> str: ...

def is_read_directly(array: Any | None) -> bool:
    """Whether the extension reads such an array by itself."""

def borrow(queue: Queue, array: Any) -> Array:
    """A lasting view of such an array."""

def lend(array: Array, element_strides: _Sequence[int], versioned: bool) -> object:
    """A DLPack capsule."""

def dlpack_device(device: Device) -> tuple[int, int]:
    """DLPack's kind and number for a device."""

def name_of_place(kind: int, number: int) -> str:
    """DLPack's device, for messages."""

def work_on(memory: Memory, next: Queue | None) -> list[Event]:
    """
    Events for the commands so far on the memory, less those that `next` follows.
    """

def queue_over(stream: Any | None) -> Queue | None:
    """
    The shared queue for a stream of PyTorch, CuPy or PyOpenCL. None for any other object.
    """

def context_of_queue(api: Literal['opencl', 'cuda'], handle: int) -> int:
    """The native context of a native queue."""

def pinned_array(queue: Queue, shape: hotkern._hints.Sizes, dtype: numpy.typing.DTypeLike) -> numpy.typing.NDArray[Any]:
    """
    An uninitialised NumPy array in page-locked memory. Copies from and to it are faster and truly overlap.
    """

class OperatorLaunch:
    """Launches a kernel on an operator's arguments."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call self as a function."""

def operator_launch(kernel: Any, sizes: Any, taken: _Sequence[int] | None) -> OperatorLaunch:
    """
    `sizes` is a dict, or a function of the arguments at the positions `taken`, or of all.
    """

def show_as_call(cls: Any, function: Any) -> None:
    """
    Makes `function` a class's `__call__` for those who look it up, as torch.compile does, but not for calls.
    """

def search_indices(axes: _Sequence[_Sequence[float | None]], where: Callable[[_Sequence[int]], bool] | None, measure: Callable[[_Sequence[int]], float], trials: int, seed: int, start: _Sequence[_Sequence[int]]) -> list[int]: ...

class TuneTexts:
    """A result as the library prints it."""

    def table(self, rows: int) -> str:
        """The best trials."""

    def json(self) -> str:
        """All of it, as one line."""

class Timing:
    """How long some work takes on the device, after a warm-up."""

    @property
    def milliseconds(self) -> float:
        """The median."""

    @property
    def uncertainty(self) -> float:
        """
        The true median is within this many milliseconds of it, about 19 times in 20.
        """

    @property
    def least(self) -> float:
        """The quickest run, in milliseconds."""

    @property
    def runs(self) -> int:
        """How many were timed."""

    def __repr__(self) -> str: ...

def measure_prepared(launches: Any, cold_cache: bool, precision: float, seconds: float) -> list[Timing]: ...

def measure_work(queue: Any, work: Any, cold_cache: bool, precision: float, seconds: float) -> Timing: ...

class TunedKernel:
    """
    A kernel from `hk.tune`, which is called like any other.

    It finds its best variant at the first call for each class of problem, unless the cache knows it. The call has its effect once: trials run on copies of what it may write. Safe to share among threads.
    """

    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[False] = False, **sizes: Unpack[hotkern._hints.LaunchSizes]) -> None: ...
    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: Literal[True], **sizes: Unpack[hotkern._hints.LaunchSizes]) -> Event: ...
    @overload
    def __call__(self, /, *arguments: object, wait_for: hotkern._hints.Events | None = None, event: bool, **sizes: Unpack[hotkern._hints.LaunchSizes]) -> Event | None: ...

    def tune(self, /, *arguments: object, **keywords: Any) -> hotkern._tune_results.TuneResult:
        """Tunes for such a call if it must, but does not make the call."""

    def prepare(self, /, *arguments: object, **keywords: Any) -> PreparedLaunch:
        """
        Tunes if it must, and then checks and binds a launch of the best variant.
        """

    @property
    def name(self) -> str:
        """What messages call it."""

    def signature(self) -> Signature:
        """
        The parameters of its first point that builds. A static or decorated kernel has none without a call.
        """

    @property
    def results(self) -> list[hotkern._tune_results.TuneResult]:
        """One for each class of problem that it has met, in that order."""

    def kernel(self, point: Mapping[str, Any]) -> Kernel:
        """
        Builds the plain kernel for any point. A static or decorated kernel has none without a call.
        """

    def set_constant(self, queue: Any, name: str, array: Any) -> None:
        """
        Fills a constant array of the build options, in every variant that there is or will be.
        """

def make_tuned(context: Any | None, kernel: Any, name: str, space: Any | None, options: Any, read_values: int) -> TunedKernel: ...
