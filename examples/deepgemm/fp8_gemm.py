"""DeepGEMM's FP8 matrix product on PyTorch's tensors, built by NVRTC from the installed package's own headers.

It needs a Hopper GPU, PyTorch, and `pip install --no-deps sgl-deep-gemm`, of which only the headers are used.
"""

import functools
import importlib.util
import sys
from pathlib import Path
from typing import Any

import hotkern as hk
import torch

SOURCE = hk.Source.cuda("#include <deep_gemm/impls/sm90_fp8_gemm_1d2d.cuh>\n", "fp8_gemm.cu")
TILE = 128  # rows, columns and depth of a group's tile, and the elements that share a scale
STAGES = 5  # tiles that are being loaded ahead
COPY_THREADS, MATH_THREADS = 128, 256
SWIZZLE = 128


@functools.cache
def build(context: hk.Context, n: int, k: int, cluster: int, compiler: Any) -> hk.Kernel:
    """The kernel for weights of one shape. The groups of a cluster share each tile of the weights that they load."""
    found = importlib.util.find_spec("deep_gemm")  # importing it would need its compiled part
    if found is None or found.origin is None:
        raise ModuleNotFoundError("DeepGEMM's headers are missing: pip install --no-deps sgl-deep-gemm")
    package = Path(found.origin).parent
    instance = (
        f"deep_gemm::sm90_fp8_gemm_1d2d_impl<cute::UMMA::Major::K, 0, {n}, {k}, 1, {TILE}, {TILE}, {TILE}, "
        f"{SWIZZLE}, {SWIZZLE}, {SWIZZLE}, {STAGES}, {COPY_THREADS}, {MATH_THREADS}, {cluster}, false, "
        f"{context.device.compute_units}, deep_gemm::GemmType::Normal, cutlass::bfloat16_t>"
    )
    program = hk.Program(
        context,
        SOURCE,
        include_folders=[package / "include"],
        instances=[instance],
        target="sm_90a",
        options=[
            "-std=c++20",
            "--diag-suppress=174,177",
            *(["--expt-relaxed-constexpr"] if compiler == "nvcc" else []),
        ],
        compiler=compiler,
    )
    return program.kernel(instance)


def prepare(
    context: hk.Context, out: Any, a: Any, a_scales: Any, b: Any, b_scales: Any, compiler: str = "nvrtc"
) -> hk.PreparedLaunch:
    """A launch that computes `out = a @ b.T` in bfloat16, from what `quantize` gives."""
    (m, k), n = a.shape, len(b)
    cluster = 2 if m >= 512 else 1
    stage = 2 * TILE * TILE + 4 * TILE + 16  # a tile of each input, the scales of one, and two barriers
    shared = 2 * TILE * TILE + STAGES * stage + 8 * (k // TILE)
    tiles: dict[str, Any] = {"swizzle": SWIZZLE, "l2_promotion": 256}
    return build(context, n, k, cluster, compiler).prepare(
        b_scales,
        None,  # no groups of rows
        m,
        n,
        k,
        hk.TensorMap(a, (TILE, TILE), read_only=True, **tiles),
        hk.TensorMap(b, (TILE, TILE), read_only=True, **tiles),
        hk.TensorMap(out, (TILE, SWIZZLE // out.element_size()), **tiles),
        hk.TensorMap(a_scales.T, (1, TILE), read_only=True),
        hk.local(shared),
        groups=context.device.compute_units,
        local_size=COPY_THREADS + MATH_THREADS,
        cluster=cluster,
        dependent=True,
    )


def quantize(x: torch.Tensor, rows: int) -> tuple[torch.Tensor, torch.Tensor]:
    """`x` in FP8, and a scale for each block of `rows` by TILE elements."""
    blocks = x.float().view(len(x) // rows, rows, -1, TILE)
    scales = blocks.abs().amax(dim=(1, 3), keepdim=True).clamp(min=1e-4) / 448
    return (blocks / scales).to(torch.float8_e4m3fn).view(x.shape), scales[:, 0, :, 0]


def dequantize(x: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    return x.float() * scales.repeat_interleave(len(x) // len(scales), 0).repeat_interleave(TILE, 1)


def random_inputs(m: int, n: int, k: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor]:
    """Activations and weights with their scales. `n` and `k` are multiples of TILE."""
    a, by_row = quantize(torch.randn(m, k, device="cuda"), 1)
    # The kernel reads these scales by column, and a tensor map needs each column to start at a multiple of 16 bytes.
    a_scales = by_row.new_empty(k // TILE, (m + 3) // 4 * 4)[:, :m].T.copy_(by_row)
    b, b_scales = quantize(torch.randn(n, k, device="cuda"), TILE)
    return a, a_scales, b, b_scales.contiguous()


def main() -> int:
    context = hk.Context("cuda:0")
    if context.device.target != "sm_90":
        print(f"this kernel needs a Hopper GPU, and {context.device.name} is {context.device.target}")
        return 77
    torch.manual_seed(0)
    for m, n, k in [(4096, 7168, 2048), (77, 2176, 7168)]:
        a, a_scales, b, b_scales = inputs = random_inputs(m, n, k)
        out = torch.empty(m, n, dtype=torch.bfloat16, device="cuda")
        prepare(context, out, *inputs)()

        expected = dequantize(a, a_scales) @ dequantize(b, b_scales).T
        error = ((out - expected).abs().max() / expected.abs().max()).item()
        print(f"{m} x {n} x {k}: differs from PyTorch's product by at most {error:.2%} of the largest element")
        if not error < 2**-7:  # rounding to bfloat16 alone may give half of that
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
