"""Many cold builds at once."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .kernels import CUB_DEFINES, CUB_INSTANCES, CUB_KERNEL, CUB_KERNEL_BY_DEFINE, write_small_kernels
from .machine import Target
from .python import package_variables
from .table import Row


def small_batch(target: Target, rounds: int) -> Iterator[Row]:
    if target.label != "PoCL":
        return
    files = write_small_kernels(target.new_folder(), target.api, 16)
    two_cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    times: dict[int, list[float]] = {1: [], 2: []}
    for _ in range((rounds + 1) // 2):
        for jobs, seconds in times.items():
            start = time.monotonic()
            command = ["taskset", "-c", two_cores, *target.program("hotkern"), "build", "-j", str(jobs)]
            target.run([*command, *files], target.new_folder())
            seconds.append(time.monotonic() - start)
    yield Row("16 small kernels, cold, on 2 cores", target.label, median(times[2]), {"`-j 1`": median(times[1])})


def cub_variants(target: Target, rounds: int, sample_peers: bool) -> Iterator[Row]:
    """The peers take minutes and scale linearly, so with `sample_peers` they build a part, which is scaled up."""
    if target.api != "cuda" or "BENCH_NVRTC" not in target.variables:
        return
    file = target.new_folder() / "block_sum.cu"
    file.write_text(CUB_KERNEL)
    cores = len(os.sched_getaffinity(0))

    def seconds(command: list[str], sample: int = len(CUB_INSTANCES)) -> float:
        instances = CUB_INSTANCES[:sample] if sample_peers else CUB_INSTANCES
        measured = target.measure([*command, file, *instances], target.new_folder())["all"][0]
        return measured * len(CUB_INSTANCES) / len(instances)

    own = median(seconds(target.program("variants_hotkern")) for _ in range((rounds + 1) // 2))
    others = {}
    if program := target.program("variants_nvrtc"):
        headers = Path(target.variables["BENCH_NVRTC"]).parent.parent / "include"
        others[f"NVRTC on {cores} threads"] = seconds([*program, str(cores), str(headers)], max(cores, 8))
    if cupy := target.contenders().get("CuPy"):
        others["CuPy"] = seconds([*cupy, "variants"], 4)
    yield Row(f"64 variants of a CUB kernel, cold, on {cores} cores", target.label, own, others)

    by_define = target.new_folder() / "block_sum.cu"
    by_define.write_text(CUB_KERNEL_BY_DEFINE)
    command = [*target.program("variants_hotkern"), str(by_define), *CUB_DEFINES]
    with_defines = median(target.measure(command, target.new_folder())["all"][0] for _ in range((rounds + 1) // 2))
    yield Row("The same 64 variants by define", target.label, with_defines, {"as instances": own})


def deepgemm_shapes(target: Target, rounds: int, sample_peers: bool) -> Iterator[Row]:
    """With `sample_peers`, nvcc one at a time builds 4 shapes, which are scaled up."""
    if (
        target.api != "cuda"
        or not importlib.util.find_spec("deep_gemm")
        or not shutil.which("nvcc")
        or not package_variables(target)
    ):
        return
    cores = len(os.sched_getaffinity(0))

    def seconds(*arguments: str) -> float:
        command = [sys.executable, str(Path(__file__).parent.parent / "programs" / "deepgemm_shapes.py"), *arguments]
        path = os.pathsep.join([package_variables(target)["PYTHONPATH"], *filter(None, sys.path[1:])])
        return target.measure(command, target.new_folder(), PYTHONPATH=path)["all"][0]

    own = median(seconds("hotkern") for _ in range((rounds + 1) // 2))
    others = {
        f"{cores} nvccs at once": seconds("nvcc", str(cores)),
        "nvcc one at a time": seconds("nvcc", "1", "4" if sample_peers else "32"),
    }
    yield Row(f"32 shapes of DeepGEMM's FP8 product, cold, on {cores} cores", target.label, own, others)
