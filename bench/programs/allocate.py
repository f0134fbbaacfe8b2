"""Seconds to allocate and free device memory from a library's pool, as JSON.

Usage: allocate.py hotkern|cupy|pyopencl
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

SIZES = {"4 KiB": 4 << 10, "64 MiB": 64 << 20}
BATCH = 2000

Allocators = dict[str, Callable[[], object]]


def hotkern(nbytes: int) -> Allocators:
    import hotkern as hk

    queue = hk.Queue(hk.Context())
    hk.Array.zeros(queue, nbytes // 4, np.float32)  # The block has been used, as one in a real program has.
    return {
        "an array": partial(hk.Array.empty, queue, nbytes // 4, np.float32),
        "bytes": partial(hk.Buffer, queue, nbytes),
    }


def cupy(nbytes: int) -> Allocators:
    import cupy

    return {"an array": partial(cupy.empty, nbytes // 4, np.float32), "bytes": partial(cupy.cuda.alloc, nbytes)}


def pyopencl(nbytes: int) -> Allocators:
    import pyopencl.array
    import pyopencl.tools

    queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1]))
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    return {
        "an array": partial(pyopencl.array.empty, queue, nbytes // 4, np.float32, allocator=pool),
        "bytes": partial(pool, nbytes),
    }


def seconds_each(allocate: Callable[[], object]) -> float:
    start = time.perf_counter()
    for _ in range(BATCH):
        allocate()  # The result is freed at once.
    return (time.perf_counter() - start) / BATCH


if __name__ == "__main__":
    library = {"hotkern": hotkern, "cupy": cupy, "pyopencl": pyopencl}[sys.argv[1]]
    samples = {
        f"{kind} of {size}" if kind != "bytes" else f"{size}, untyped": [seconds_each(allocate) for _ in range(11)]
        for size, nbytes in SIZES.items()
        for kind, allocate in library(nbytes).items()
    }
    print(json.dumps(samples))
