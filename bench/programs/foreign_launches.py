"""Launches on other libraries' arrays, by hotkern and by its peers in turn. It prints JSON, as the C++ programs do.

Usage: foreign_launches.py cuda|opencl

All launch one group of 64 work-items, with two arrays and two numbers that all change from call to call.
"""

from __future__ import annotations

import importlib.util
import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import hotkern as hk
import numpy as np

ITEMS = 64
BATCH = 500
ROUNDS = 61

BODY = "int i = ID; if (i < n) y[i] += a * x[i];"
CUDA = f'extern "C" __global__ void axpy(float *y, const float *x, float a, int n) {{ {BODY} }}'.replace(
    "ID", "threadIdx.x"
)
OPENCL = f"kernel void axpy(global float *y, global const float *x, float a, int n) {{ {BODY} }}".replace(
    "ID", "get_global_id(0)"
)


@hk.kernel
def decorated(y, x, a, n):  # type: ignore[no-untyped-def]
    i = hk.global_id()
    if i < n:
        y[i] += a * x[i]


class Contestant(NamedTuple):
    name: str
    launch: Callable[[Any, Any, range], None]  #: Calls with the arrays one way round for each number
    arrays: list[Any]
    finish: Callable[[], object]


def launches_of(kernel: Any) -> Callable[[Any, Any, range], None]:
    def launch(y: Any, x: Any, calls: range) -> None:
        for call in calls:
            kernel(y, x, 1.0 / call, ITEMS + call, global_size=ITEMS, local_size=ITEMS)
            y, x = x, y

    return launch


def calls_of(function: Any, step: int = 1) -> Callable[[Any, Any, range], None]:
    def launch(y: Any, x: Any, calls: range) -> None:
        for call in calls:
            function(y, x, 1.0 / call, ITEMS + step * call)
            y, x = x, y

    return launch


def on_own_arrays(kernel: hk.Kernel) -> Contestant:
    queue = hk.Queue(kernel.context)

    def launch(y: Any, x: Any, calls: range) -> None:
        for call in calls:
            kernel(queue, y, x, 1.0 / call, ITEMS + call, global_size=ITEMS, local_size=ITEMS)
            y, x = x, y

    return Contestant("own arrays", launch, [hk.Array.zeros(queue, ITEMS, "f4") for _ in range(2)], queue.finish)


def on_tensors(kernel: hk.Kernel) -> Iterator[Contestant]:
    import torch

    def add(y: Any, x: Any, calls: range) -> None:
        for call in calls:
            y.add_(x, alpha=1.0 / call)
            y, x = x, y

    operator = hk.torch_op("bench::axpy", kernel, sizes=lambda y, x, a, n: {"global_size": ITEMS, "local_size": ITEMS})
    ways = {
        "tensors": launches_of(kernel),
        "decorated": launches_of(decorated),
        "operator": calls_of(operator),
        "add_": add,
    }
    if importlib.util.find_spec("tvm_ffi"):
        import tvm_ffi_peer

        ways["tvm-ffi"] = calls_of(tvm_ffi_peer.axpy)
    if importlib.util.find_spec("triton"):
        from triton_peer import axpy

        ways["Triton"] = calls_of(axpy[(1,)], step=16)  # it compiles again for a number that 16 does not divide
    for name, launch in ways.items():
        yield Contestant(name, launch, [torch.zeros(ITEMS, device="cuda") for _ in range(2)], torch.cuda.synchronize)


def on_cupy(kernel: hk.Kernel) -> Iterator[Contestant]:
    import cupy

    raw, float32, int32 = cupy.RawKernel(CUDA, "axpy"), np.float32, np.int32

    def launch_raw(y: Any, x: Any, calls: range) -> None:
        for call in calls:
            raw((1,), (ITEMS,), (y, x, float32(1.0 / call), int32(ITEMS + call)))
            y, x = x, y

    for name, launch in {"CuPy's arrays": launches_of(kernel), "RawKernel": launch_raw}.items():
        arrays = [cupy.asarray(np.zeros(ITEMS, np.float32)) for _ in range(2)]
        yield Contestant(name, launch, arrays, cupy.cuda.runtime.deviceSynchronize)


def on_pyopencl(kernel: hk.Kernel) -> Iterator[Contestant]:
    import pyopencl.array

    context = hk.to_pyopencl(kernel.context)
    queue = pyopencl.CommandQueue(context)
    theirs, size = pyopencl.Kernel(pyopencl.Program(context, OPENCL).build(), "axpy"), (ITEMS,)
    theirs.set_scalar_arg_dtypes([None, None, np.float32, np.int32])  # its quickest way to launch

    def launch_theirs(y: Any, x: Any, calls: range) -> None:
        for call in calls:
            theirs(queue, size, size, y, x, 1.0 / call, ITEMS + call)
            y, x = x, y

    arrays = [pyopencl.array.to_device(queue, np.zeros(ITEMS, np.float32)) for _ in range(2)]
    yield Contestant("PyOpenCL's arrays", launches_of(kernel), arrays, queue.finish)
    yield Contestant("PyOpenCL", launch_theirs, [array.data for array in arrays], queue.finish)


def measure(api: str) -> dict[str, list[float]]:
    source = hk.Source.cuda(CUDA) if api == "cuda" else hk.Source.opencl(OPENCL)
    kernel = hk.Program(hk.Context(), source).kernel("axpy")
    contestants = [on_own_arrays(kernel)]
    libraries = {"torch": on_tensors, "cupy": on_cupy} if api == "cuda" else {"pyopencl": on_pyopencl}
    for library, contestants_on in libraries.items():
        if importlib.util.find_spec(library):
            contestants += contestants_on(kernel)
    samples: dict[str, list[float]] = {each.name: [] for each in contestants}
    for _ in range(1 + ROUNDS):
        for name, launch, (y, x), finish in contestants:
            start = time.perf_counter()
            launch(y, x, range(1, BATCH + 1))
            samples[name].append((time.perf_counter() - start) / BATCH)
            finish()
    return {name: times[1:] for name, times in samples.items()}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
