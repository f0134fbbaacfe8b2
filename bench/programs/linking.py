"""A CUB kernel that calls one function: compiled whole, and linked with that function. Prints seconds as JSON."""

from __future__ import annotations

import json
import sys
import time
from collections import defaultdict

import hotkern as hk
import numpy as np

THREADS, ITEMS, COUNT = 256, 8, 1 << 26

KERNEL = """
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>

__device__ float term(float x);

extern "C" __global__ void block_sum(float *sums, const float *values) {
    using Load = cub::BlockLoad<float, THREADS, ITEMS, cub::BLOCK_LOAD_STRIPED>;
    using Reduce = cub::BlockReduce<float, THREADS>;
    __shared__ Reduce::TempStorage scratch;
    float own[ITEMS];
    Load().Load(values + blockIdx.x * THREADS * ITEMS, own);
    for (float &item : own)
        item = term(item);
    const float sum = Reduce(scratch).Sum(own);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
"""


def build(context: hk.Context, way: str, factor: int) -> hk.Program:
    term = f"__device__ float term(float x) {{ return {factor} * x * x + 1; }}\n"
    defines = {"THREADS": THREADS, "ITEMS": ITEMS}
    if way == "whole":
        return hk.Program(context, hk.Source.cuda(KERNEL + term), defines=defines)
    link = hk.Source.cuda(term, "term.cu")
    return hk.Program(context, hk.Source.cuda(KERNEL), defines=defines, link=link, lto=way == "linked")


def swaps(context: hk.Context, way: str, factors: list[int]) -> dict[str, list[float]]:
    seconds = []
    for factor in factors:
        start = time.perf_counter()
        build(context, way, factor).kernel("block_sum")
        seconds.append(time.perf_counter() - start)
    return {"build": seconds}


def runs(context: hk.Context, factor: int) -> dict[str, list[float]]:
    queue = hk.Queue(context)
    values = hk.Array(queue, np.full(COUNT, 2, np.float32))
    sums = hk.Array(queue, np.zeros(COUNT // (THREADS * ITEMS), np.float32))
    kernels = {way: build(context, way, factor).kernel("block_sum") for way in ("whole", "linked", "without LTO")}
    seconds = defaultdict(list)
    for _ in range(9):
        for way, kernel in kernels.items():
            queue.finish()
            start = time.perf_counter()
            for _ in range(100):
                kernel(queue, sums, values, global_size=COUNT // ITEMS, local_size=THREADS)
            queue.finish()
            seconds[way].append((time.perf_counter() - start) / 100)
            if not (sums.to_host(queue) == (4 * factor + 1) * THREADS * ITEMS).all():
                raise RuntimeError(f"the sums are wrong: {way}")
    return seconds


if __name__ == "__main__":
    part, numbers = sys.argv[1], [int(word) for word in sys.argv[2:]]
    print(json.dumps(runs(hk.Context(), numbers[0]) if part == "run" else swaps(hk.Context(), part, numbers)))
