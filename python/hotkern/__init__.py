"""Compiles GPU kernels at run time, caches the binaries and launches them, on OpenCL and CUDA.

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
    Context,
    Device,
    DeviceInfo,
    Event,
    Kernel,
    KernelLimits,
    Kernels,
    Memory,
    Parameter,
    PreparedLaunch,
    Program,
    Queue,
    Signature,
    Source,
    choose_devices,
    compile,
    devices,
    flush_cache,
    local,
    native_buffer,
    native_image,
    native_sampler,
    set_default_device,
    set_log_level,
    status_of,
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

__version__: str = _core.version()

# These are imported at first use, from the module beside each name. List them for type checkers below too.
_LAZY = {
    "TracedKernel": "_kernel",
    "kernel": "_kernel",
    "task": "_kernel",
    "load_ipython_extension": "_magics",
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
    "set_log_function": "_log",
    "struct": "_types",
    "vector": "_types",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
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
    from ._magics import load_ipython_extension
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
