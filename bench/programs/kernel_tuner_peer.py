"""Kernel Tuner's genetic search, with 200 trials through CuPy and empty caches. Prints its result as JSON."""

from __future__ import annotations

import json
import os
import runpy
import tempfile
import time
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MATMUL = runpy.run_path(str(EXAMPLES / "tuning/matmul.py"))
SIZE = 2048
PRELUDE = """
#define KERNEL extern "C" __global__
#define GLOBAL_MEM
#define LOCAL_MEM_DECL __shared__
#define LOCAL_BARRIER __syncthreads()
#define ALIGN(bytes) __align__(bytes)
#define get_local_id(d) (d == 0 ? threadIdx.x : threadIdx.y)
#define get_group_id(d) (d == 0 ? blockIdx.x : blockIdx.y)
"""


def main() -> None:
    import cupy
    import kernel_tuner

    random = np.random.default_rng(0)
    matrices = [random.standard_normal((SIZE, SIZE), np.float32) for _ in range(3)]
    cupy.zeros(1)  # starting the driver is not tuning
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        "matmul",
        PRELUDE + (EXAMPLES / "tuning/matmul.hk").read_text(),
        (SIZE, SIZE),
        [*matrices, *[np.int32(SIZE)] * 3],
        MATMUL["values"],
        block_size_names=["THREADS_X", "THREADS_Y"],
        grid_div_x=["THREADS_X", "ITEMS_X"],
        grid_div_y=["THREADS_Y", "ITEMS_Y"],
        restrictions=MATMUL["fits"],
        lang="cupy",
        compiler_options=["--std=c++17"],
        strategy="genetic_algorithm",
        strategy_options={"max_fevals": 200},
        quiet=True,
    )
    seconds = time.perf_counter() - start
    best = min((each for each in results if isinstance(each.get("time"), float)), key=lambda each: each["time"])
    point = {name: int(best[name]) for name in MATMUL["values"]}
    print(json.dumps({"seconds": seconds, "trials": len(results), "milliseconds": best["time"], "point": point}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(CUPY_CACHE_DIR=f"{folder}/cupy", CUDA_CACHE_PATH=f"{folder}/cuda")
        main()
