"""The kernels that every contender gets."""

from __future__ import annotations

from pathlib import Path

TRITON_KERNEL = """import triton
import triton.language as tl


@triton.jit
def advance(y, x, a, n):
    i = tl.arange(0, 64)
    tl.store(y + i, a * tl.load(x + i, mask=i < n) + {number}.0, mask=i < n)
"""

CUB_KERNEL = """#include <cub/block/block_reduce.cuh>

template <class T, int Threads, int Items>
__global__ void block_sum(T *sums, const T *values) {
    using Reduce = cub::BlockReduce<T, Threads>;
    __shared__ typename Reduce::TempStorage scratch;
    T own[Items];
    for (int item = 0; item < Items; ++item)
        own[item] = values[(blockIdx.x * Items + item) * Threads + threadIdx.x];
    const T sum = Reduce(scratch).Sum(own);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
"""

CUB_VARIANTS = [
    (element, threads, items)
    for items in (1, 2, 4, 8)
    for threads in (64, 128, 256, 512)
    for element in ("float", "double", "int", "unsigned")
]

CUB_INSTANCES = [f"block_sum<{element}, {threads}, {items}>" for element, threads, items in CUB_VARIANTS]

# The same kernels, as most people make variants.
CUB_KERNEL_BY_DEFINE = CUB_KERNEL.replace(
    "template <class T, int Threads, int Items>",
    "using T = ELEMENT;\nconstexpr int Threads = GROUP_SIZE, Items = PER_THREAD;",
)

CUB_DEFINES = [
    f"block_sum ELEMENT={element} GROUP_SIZE={threads} PER_THREAD={items}" for element, threads, items in CUB_VARIANTS
]


def kernel_text(api: str, name: str, number: int, groups: int = 1) -> str:
    """One line of work, and `groups` times four parameters. Over zeros it writes `number`."""
    start, memory, index = (
        ('extern "C" __global__', "", "blockIdx.x * blockDim.x + threadIdx.x")
        if api == "cuda"
        else ("__kernel", "__global ", "get_global_id(0)")
    )
    parameters = ", ".join(
        f"{memory}float *y{g}, {memory}const float *x{g}, float a{g}, int n{g}" for g in range(groups)
    )
    body = f"    const int i = {index};\n    if (i < n0) y0[i] = a0 * x0[i] + {number}.0f;\n"
    return f"{start} void {name}({parameters}) {{\n{body}}}\n"


def write_small_kernels(folder: Path, api: str, count: int) -> list[Path]:
    files = [folder / f"kernel{number}{'.cu' if api == 'cuda' else '.cl'}" for number in range(1, count + 1)]
    for number, file in enumerate(files, 1):
        file.write_text(kernel_text(api, "advance", number))
        if api == "cuda":
            file.with_suffix(".py").write_text(TRITON_KERNEL.format(number=number))
    return files
