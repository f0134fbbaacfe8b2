"""The Python package and its peers, doing the work of the C++ programs here and printing the same JSON.

Usage: peers.py hotkern|pyopencl|grunnur|cupy|triton cold|warm|launch FILE...
       peers.py cupy variants FILE INSTANCE...
"""

from __future__ import annotations

import importlib.util
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

ITEMS = 64
BATCH = 500


class Hotkern:
    def __init__(self) -> None:
        import hotkern

        self.hk = hotkern
        self.context = hotkern.Context()
        self.queue = hotkern.Queue(self.context)
        self.arrays = [hotkern.Array(self.queue, np.zeros(ITEMS, np.float32)) for _ in range(2)]
        self.source = hotkern.Source.cuda if self.context.device.api == "cuda" else hotkern.Source.opencl

    def build(self, file: Path, text: str) -> None:
        self.kernel = self.hk.Program(self.context, self.source(text)).kernel("advance")

    def launch(self, calls: range) -> None:
        kernel, queue, arrays, n = self.kernel, self.queue, self.arrays, ITEMS
        for call in calls:
            kernel(queue, arrays[call & 1], arrays[1 - (call & 1)], float(call), n + call, global_size=n, local_size=n)

    def result(self) -> float:
        return float(self.arrays[0].to_host(self.queue)[0])


class PyOpenCL:
    def __init__(self) -> None:
        import pyopencl

        self.cl = pyopencl
        self.context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
        self.queue = pyopencl.CommandQueue(self.context)
        self.buffers = [pyopencl.Buffer(self.context, pyopencl.mem_flags.READ_WRITE, 4 * ITEMS) for _ in range(2)]
        for buffer in self.buffers:
            pyopencl.enqueue_copy(self.queue, buffer, np.zeros(ITEMS, np.float32))

    def build(self, file: Path, text: str) -> None:
        self.kernel = self.cl.Kernel(self.cl.Program(self.context, text).build(), "advance")
        self.kernel.set_scalar_arg_dtypes([None, None, np.float32, np.int32])  # its quickest way to launch

    def launch(self, calls: range) -> None:
        kernel, queue, buffers, size = self.kernel, self.queue, self.buffers, (ITEMS,)
        for call in calls:
            kernel(queue, size, size, buffers[call & 1], buffers[1 - (call & 1)], float(call), ITEMS + call)

    def result(self) -> float:
        first = np.empty(1, np.float32)
        self.cl.enqueue_copy(self.queue, first, self.buffers[0])
        return float(first[0])


class Grunnur:
    def __init__(self) -> None:
        import grunnur

        self.grunnur = grunnur
        api = grunnur.API.from_api_id(grunnur.opencl_api_id())
        self.context = grunnur.Context.from_devices([api.platforms[0].devices[0]])
        self.queue = grunnur.Queue(self.context.device)
        self.arrays = [grunnur.Array.from_host(self.queue, np.zeros(ITEMS, np.float32)) for _ in range(2)]

    def build(self, file: Path, text: str) -> None:
        self.program = self.grunnur.Program([self.context.device], text, no_prelude=True)
        self.kernel = self.program.kernel.advance.prepare((ITEMS,), (ITEMS,))  # its quickest way to launch

    def launch(self, calls: range) -> None:
        kernel, queue, arrays, float32, int32 = self.kernel, self.queue, self.arrays, np.float32, np.int32
        for call in calls:
            kernel(queue, arrays[call & 1], arrays[1 - (call & 1)], float32(call), int32(ITEMS + call))

    def result(self) -> float:
        return float(self.arrays[0].get(self.queue)[0])


class CuPy:
    def __init__(self) -> None:
        import cupy

        self.cupy = cupy
        self.arrays = [cupy.asarray(np.zeros(ITEMS, np.float32)) for _ in range(2)]

    def build(self, file: Path, text: str) -> None:
        self.kernel = self.cupy.RawKernel(text, "advance")

    def launch(self, calls: range) -> None:
        kernel, arrays, float32, int32 = self.kernel, self.arrays, np.float32, np.int32
        for call in calls:
            kernel((1,), (ITEMS,), (arrays[call & 1], arrays[1 - (call & 1)], float32(call), int32(ITEMS + call)))

    def result(self) -> float:
        return float(self.arrays[0].get()[0])

    def variants(self, text: str, instances: list[str]) -> None:
        for instance in instances:
            self.cupy.RawModule(code=text, options=("-std=c++17",), name_expressions=[instance]).get_function(instance)


class Triton:
    """Triton has its own language: the kernel is in a module beside each file."""

    def __init__(self) -> None:
        import torch
        import triton.language  # noqa: F401  (not part of a start)

        self.tensors = [torch.from_numpy(np.zeros(ITEMS, np.float32)).cuda() for _ in range(2)]

    def build(self, file: Path, text: str) -> None:
        spec: Any = importlib.util.spec_from_file_location(file.stem, file.with_suffix(".py"))
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.kernel = module.advance[(1,)]

    def launch(self, calls: range) -> None:
        kernel, tensors = self.kernel, self.tensors
        for call in calls:
            kernel(tensors[call & 1], tensors[1 - (call & 1)], float(call), ITEMS + 16 * call)

    def result(self) -> float:
        return float(self.tensors[0].cpu()[0])


PEERS = {"hotkern": Hotkern, "pyopencl": PyOpenCL, "grunnur": Grunnur, "cupy": CuPy, "triton": Triton}


def measure(peer: Any, mode: str, words: list[str]) -> dict[str, list[float]]:
    peer.result()
    if mode == "variants":
        start = time.perf_counter()
        peer.variants(Path(words[0]).read_text(), words[1:])
        return {"all": [time.perf_counter() - start]}

    samples: dict[str, list[float]] = {"start": [], "launch": []}
    for number, file in enumerate(map(Path, words), 1):
        text = file.read_text()
        start = time.perf_counter()
        peer.build(file, text)
        peer.launch(range(1))
        result = peer.result()
        samples["start"].append(time.perf_counter() - start)
        if result != number:
            raise SystemExit(f"{file} gave a wrong result")
    for _ in range(41 if mode == "launch" else 0):
        start = time.perf_counter()
        peer.launch(range(BATCH))
        samples["launch"].append((time.perf_counter() - start) / BATCH)
        peer.result()
    return samples


if __name__ == "__main__":
    print(json.dumps(measure(PEERS[sys.argv[1]](), sys.argv[2], sys.argv[3:])))
