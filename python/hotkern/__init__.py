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
from ._errors import ArgumentError, BuildError, CompilerWarning, DeviceError, Error, HotkernWarning

__version__: str = _core.version()

# These are imported at first use, from the module beside each name. List them for type checkers below too.
_LAZY = {
    "set_log_function": "_log",
    "struct": "_types",
    "vector": "_types",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._log import set_log_function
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
