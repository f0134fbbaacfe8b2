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
    Timing,
    TunedKernel,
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
    "Compaction",
    "Map",
    "Reduction",
    "Scan",
    "argmax",
    "argmin",
    "compact",
    "map",
    "reduce",
    "scan",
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
    "Timing",
    "TraceError",
    "TracedKernel",
    "Trial",
    "TuneProgress",
    "TuneResult",
    "TunedKernel",
    "Vector",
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
    "atomic_load",
    "atomic_store",
    "fence",
    "group_fence",
    "load",
    "store",
    "sub_group_size",
    "sub_group_id",
    "sub_group_local_id",
    "sub_group_count",
    "sub_group_barrier",
    "shuffle",
    "shuffle_up",
    "shuffle_down",
    "shuffle_xor",
    "ballot",
    "sub_group_any",
    "sub_group_all",
    "sub_group_reduce",
    "sub_group_inclusive_scan",
    "sub_group_exclusive_scan",
    "group_any",
    "group_all",
    "group_reduce",
    "group_inclusive_scan",
    "group_exclusive_scan",
    "random_bits",
    "random_uniform",
    "random_normal",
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
    "cross",
    "determinant",
    "devices",
    "distance",
    "dot",
    "flush_cache",
    "fma",
    "functions",
    "get_or_build",
    "global_id",
    "global_size",
    "group_count",
    "group_id",
    "identity",
    "inverse",
    "job_settings",
    "kernel",
    "length",
    "literal",
    "local",
    "local_id",
    "local_size",
    "make",
    "mat",
    "mat2",
    "mat3",
    "mat4",
    "measure",
    "mix",
    "mul_hi",
    "native",
    "native_buffer",
    "native_image",
    "native_sampler",
    "normalize",
    "outer",
    "per_thread",
    "pinned_array",
    "popcount",
    "preload",
    "reflect",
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
    "transpose",
    "trim_memory_pools",
    "tune",
    "use_bundle",
    "vec",
    "vec2",
    "vec3",
    "vec4",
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
_show_to_compilers(TunedKernel)

# These modules' names are imported at first use. List them for type checkers below too.
_LAZY_MODULES = {
    "_algorithms": "Compaction Map Reduction Scan argmax argmin compact map reduce scan",
    "_batch": "build_all",
    "_borrow": "as_array",
    "_export": "to_pyopencl",
    "_interop": "as_context as_queue",
    "_kernel": "TracedKernel kernel task",
    "_language": (
        "constant global_id local_id group_id global_size local_size group_count shared per_thread barrier atomic_add "
        "atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_exchange atomic_compare_exchange "
        "atomic_load atomic_store fence group_fence load store sub_group_size sub_group_id sub_group_local_id "
        "sub_group_count sub_group_barrier shuffle shuffle_up shuffle_down shuffle_xor ballot sub_group_any "
        "sub_group_all sub_group_reduce sub_group_inclusive_scan sub_group_exclusive_scan group_any group_all "
        "group_reduce group_inclusive_scan group_exclusive_scan random_bits random_uniform random_normal make native "
        "rsqrt fma popcount clz mul_hi"
    ),
    "_log": "set_log_function",
    "_operators": "torch_op",
    "_per_device": "PerDevice",
    "_search": "Space search",
    "_settings": "configure_cache configure_jobs",
    "_tune": "measure tune",
    "_tune_results": "Trial TuneProgress TuneResult",
    "_types": "struct vector",
    "_vectors": (
        "Vector cross determinant distance dot identity inverse length mat mat2 mat3 mat4 mix normalize outer reflect "
        "transpose vec vec2 vec3 vec4"
    ),
}
_LAZY = {name: module for module, names in _LAZY_MODULES.items() for name in names.split()}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._algorithms import Compaction, Map, Reduction, Scan, argmax, argmin, compact, map, reduce, scan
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
        atomic_load,
        atomic_max,
        atomic_min,
        atomic_or,
        atomic_store,
        atomic_sub,
        atomic_xor,
        ballot,
        barrier,
        clz,
        constant,
        fence,
        fma,
        global_id,
        global_size,
        group_all,
        group_any,
        group_count,
        group_exclusive_scan,
        group_fence,
        group_id,
        group_inclusive_scan,
        group_reduce,
        load,
        local_id,
        local_size,
        make,
        mul_hi,
        native,
        per_thread,
        popcount,
        random_bits,
        random_normal,
        random_uniform,
        rsqrt,
        shared,
        shuffle,
        shuffle_down,
        shuffle_up,
        shuffle_xor,
        store,
        sub_group_all,
        sub_group_any,
        sub_group_barrier,
        sub_group_count,
        sub_group_exclusive_scan,
        sub_group_id,
        sub_group_inclusive_scan,
        sub_group_local_id,
        sub_group_reduce,
        sub_group_size,
    )
    from ._log import set_log_function
    from ._operators import torch_op
    from ._per_device import PerDevice
    from ._search import Space, search
    from ._settings import configure_cache, configure_jobs
    from ._tune import measure, tune
    from ._tune_results import Trial, TuneProgress, TuneResult
    from ._types import struct, vector
    from ._vectors import (
        Vector,
        cross,
        determinant,
        distance,
        dot,
        identity,
        inverse,
        length,
        mat,
        mat2,
        mat3,
        mat4,
        mix,
        normalize,
        outer,
        reflect,
        transpose,
        vec,
        vec2,
        vec3,
        vec4,
    )
else:

    def __getattr__(name):
        if name not in _LAZY:
            from ._spellings import remedy_for

            raise AttributeError(f"module 'hotkern' has no attribute {name!r}{remedy_for(name)}")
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
