"""Builds 32 shapes of DeepGEMM's FP8 matrix product, each to a cubin of its own, and prints the seconds as JSON.

Usage: deepgemm_shapes.py hotkern
       deepgemm_shapes.py nvcc JOBS [SHAPES]
"""

from __future__ import annotations

import importlib.util
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = "#include <deep_gemm/impls/sm90_fp8_gemm_1d2d.cuh>\n"

# DeepGEMM compiles a kernel for each N and K, and picks its tile by the shape.
INSTANCES = [
    f"deep_gemm::sm90_fp8_gemm_1d2d_impl<cute::UMMA::Major::K, 0, {n}, {k}, 1, {rows}, 128, 128, 128, 128, 128, 5, "
    f"128, {2 * rows}, 1, false, 132, deep_gemm::GemmType::Normal, cutlass::bfloat16_t>"
    for k in (512, 1536, 2048, 7168)
    for n in (2048, 4096, 7168, 24576)
    for rows in (64, 128)
]


def include_folder() -> str:
    """The package is not imported, since that needs PyTorch."""
    package = importlib.util.find_spec("deep_gemm")
    if package is None or package.origin is None:
        sys.exit("Install DeepGEMM's headers: pip install --no-deps sgl-deep-gemm")
    return str(Path(package.origin).parent / "include")


def with_hotkern() -> float:
    import hotkern as hk

    folders = [include_folder()]
    start = time.monotonic()
    builds = [
        hk.compile_async(
            hk.Source.cuda(INCLUDE), target="sm_90a", include_folders=folders, options=["-std=c++20"], instances=[name]
        )
        for name in INSTANCES
    ]
    if any(build.result().report.cache != "miss" for build in builds):
        sys.exit("A build was not cold.")
    return time.monotonic() - start


def with_nvcc(jobs: int, shapes: int) -> float:
    """As DeepGEMM's own JIT runs nvcc. The time of fewer shapes is scaled up to all."""
    command = [
        "nvcc",
        "-std=c++20",
        "-arch=sm_90a",
        "-cubin",
        "-O3",
        "--expt-relaxed-constexpr",
        "-I",
        include_folder(),
    ]

    def build(name: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernel.cu").write_text(f"{INCLUDE}void *kernel = reinterpret_cast<void *>(&{name});\n")
            subprocess.run([*command, "kernel.cu"], cwd=folder, check=True, capture_output=True)

    start = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(build, INSTANCES[:shapes]))
    return (time.monotonic() - start) * len(INSTANCES) / shapes


if __name__ == "__main__":
    if sys.argv[1] == "hotkern":
        seconds = with_hotkern()
    else:
        seconds = with_nvcc(int(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else len(INSTANCES))
    print(json.dumps({"all": [seconds]}))
