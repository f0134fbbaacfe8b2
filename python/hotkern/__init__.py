"""Compiles GPU kernels at run time, caches the binaries and launches them, on OpenCL and CUDA.

For example:

    import hotkern as hk

    queue = hk.Queue(hk.Context())
    program = hk.Program(queue.context, hk.Source.file("saxpy.cl"), defines={"BLOCK": 256})
    x, y = hk.Array(queue, host_x), hk.Array(queue, host_y)
    program.kernels.saxpy(queue, y, x, 2.0, n, global_size=n)
    result = y.to_host(queue)
"""

from . import _core
from ._core import (
    ApiStatus,
    Argument,
    Array,
    Artifact,
    Buffer,
    BuildReport,
    Bundle,
    CacheCounters,
    CacheDamage,
    CachedBytes,
    CacheEntry,
    CacheEntryContent,
    CacheFolder,
    CacheKey,
    CacheRemoval,
    CacheSettings,
    CacheStats,
    CacheVerification,
    Configuration,
    Context,
    Device,
    DeviceInfo,
    Event,
    Future,
    JobSettings,
    Kernel,
    KernelAttributes,
    KernelLimits,
    Kernels,
    Memory,
    MemoryPool,
    MemoryUsage,
    Module,
    MultiArray,
    MultiQueue,
    Occupancy,
    Parameter,
    PreparedLaunch,
    Program,
    Queue,
    ScratchArrays,
    ScratchId,
    ScratchPlan,
    Sequence,
    Signature,
    Snippet,
    Source,
    Split,
    StaticKernel,
    TemplateValue,
    TensorMap,
    build_async,
    cache_counters,
    cache_settings,
    choose_devices,
    compile,
    compile_async,
    devices,
    flush_cache,
    functions,
    get_or_build,
    job_settings,
    literal,
    local,
    native_buffer,
    native_image,
    native_sampler,
    pinned_array,
    preload,
    render,
    set_cache_settings,
    set_default_device,
    set_job_settings,
    set_log_level,
    status_of,
    trim_memory_pools,
    use_bundle,
    with_byte_offset,
    with_offset,
)
from ._errors import (
    ArgumentError,
    BoundsError,
    BuildError,
    CompilerWarning,
    DeviceError,
    Error,
    HotkernWarning,
    TraceError,
)

__all__ = [
    "ApiStatus",
    "Argument",
    "ArgumentError",
    "Array",
    "Artifact",
    "BoundsError",
    "Buffer",
    "BuildError",
    "BuildReport",
    "Bundle",
    "CacheCounters",
    "CacheDamage",
    "CacheEntry",
    "CacheEntryContent",
    "CacheFolder",
    "CacheKey",
    "CacheRemoval",
    "CacheSettings",
    "CacheStats",
    "CacheVerification",
    "CachedBytes",
    "CompilerWarning",
    "Configuration",
    "Context",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "Event",
    "Future",
    "HotkernWarning",
    "JobSettings",
    "Kernel",
    "KernelAttributes",
    "KernelLimits",
    "Kernels",
    "Memory",
    "MemoryPool",
    "MemoryUsage",
    "Module",
    "MultiArray",
    "MultiQueue",
    "Occupancy",
    "Parameter",
    "PerDevice",
    "PreparedLaunch",
    "Program",
    "Queue",
    "ScratchArrays",
    "ScratchId",
    "ScratchPlan",
    "Sequence",
    "Signature",
    "Snippet",
    "Source",
    "Space",
    "Split",
    "StaticKernel",
    "TemplateValue",
    "TensorMap",
    "TraceError",
    "TracedKernel",
    "as_array",
    "as_context",
    "as_queue",
    "atomic_add",
    "atomic_and",
    "atomic_compare_exchange",
    "atomic_exchange",
    "atomic_max",
    "atomic_min",
    "atomic_or",
    "atomic_sub",
    "atomic_xor",
    "barrier",
    "build_all",
    "build_async",
    "cache_counters",
    "cache_settings",
    "choose_devices",
    "clz",
    "compile",
    "compile_async",
    "configure_cache",
    "configure_jobs",
    "constant",
    "devices",
    "flush_cache",
    "fma",
    "functions",
    "get_or_build",
    "global_id",
    "global_size",
    "group_count",
    "group_id",
    "job_settings",
    "kernel",
    "literal",
    "local",
    "local_id",
    "local_size",
    "make",
    "mul_hi",
    "native",
    "native_buffer",
    "native_image",
    "native_sampler",
    "per_thread",
    "pinned_array",
    "popcount",
    "preload",
    "render",
    "rsqrt",
    "search",
    "set_cache_settings",
    "set_default_device",
    "set_job_settings",
    "set_log_function",
    "set_log_level",
    "shared",
    "status_of",
    "struct",
    "task",
    "to_pyopencl",
    "torch_op",
    "trim_memory_pools",
    "use_bundle",
    "vector",
    "with_byte_offset",
    "with_offset",
]

__version__: str = _core.version()


def _show_to_compilers(cls: type) -> None:
    """Gives a class of kernels a `__call__` that torch.compile can trace. Real calls go straight to the extension."""
    launch = cls.__call__

    def call(self: object, /, *arguments: object, **keywords: object) -> object:
        """Launches the kernel. Returns an Event with `event=True`, else None."""
        import sys

        if "torch" in sys.modules:
            import torch

            if torch.compiler.is_dynamo_compiling():
                from ._torch_compile import call_as_operator

                if call_as_operator(self, arguments, keywords):
                    return None
                # Tracing on into the extension would draw a warning.
                torch._dynamo.graph_break(msg="a traced launch takes only tensors and Python's values, and no queue")
        return launch(self, *arguments, **keywords)

    _core.show_as_call(cls, call)


_show_to_compilers(Kernel)
_show_to_compilers(StaticKernel)

# These are imported at first use, from the module beside each name. List them for type checkers below too.
_LAZY = {
    "torch_op": "_operators",
    "TracedKernel": "_kernel",
    "kernel": "_kernel",
    "task": "_kernel",
    "constant": "_language",
    "global_id": "_language",
    "local_id": "_language",
    "group_id": "_language",
    "global_size": "_language",
    "local_size": "_language",
    "group_count": "_language",
    "shared": "_language",
    "per_thread": "_language",
    "barrier": "_language",
    "atomic_add": "_language",
    "atomic_sub": "_language",
    "atomic_min": "_language",
    "atomic_max": "_language",
    "atomic_and": "_language",
    "atomic_or": "_language",
    "atomic_xor": "_language",
    "atomic_exchange": "_language",
    "atomic_compare_exchange": "_language",
    "make": "_language",
    "native": "_language",
    "rsqrt": "_language",
    "fma": "_language",
    "popcount": "_language",
    "clz": "_language",
    "mul_hi": "_language",
    "PerDevice": "_per_device",
    "as_array": "_borrow",
    "as_context": "_interop",
    "as_queue": "_interop",
    "build_all": "_batch",
    "configure_cache": "_settings",
    "configure_jobs": "_settings",
    "to_pyopencl": "_export",
    "Space": "_search",
    "search": "_search",
    "set_log_function": "_log",
    "struct": "_types",
    "vector": "_types",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._batch import build_all
    from ._borrow import as_array
    from ._export import to_pyopencl
    from ._interop import as_context, as_queue
    from ._kernel import TracedKernel, kernel, task
    from ._language import (
        atomic_add,
        atomic_and,
        atomic_compare_exchange,
        atomic_exchange,
        atomic_max,
        atomic_min,
        atomic_or,
        atomic_sub,
        atomic_xor,
        barrier,
        clz,
        constant,
        fma,
        global_id,
        global_size,
        group_count,
        group_id,
        local_id,
        local_size,
        make,
        mul_hi,
        native,
        per_thread,
        popcount,
        rsqrt,
        shared,
    )
    from ._log import set_log_function
    from ._operators import torch_op
    from ._per_device import PerDevice
    from ._search import Space, search
    from ._settings import configure_cache, configure_jobs
    from ._types import struct, vector
else:

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module 'hotkern' has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
        return value

    def __dir__():
        return sorted({*globals(), *_LAZY})


del TYPE_CHECKING


def load_ipython_extension(shell: object) -> None:
    """`%load_ext hotkern` adds `%%hk_kernel`, `%hk_kernel_from_file` and `%hk_load_edit_kernel`."""
    from ._magics import load_ipython_extension

    load_ipython_extension(shell)
