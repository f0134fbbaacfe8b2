"""The examples' softmax and layer norm beside Triton's and PyTorch's, on 8,192 rows of 4,096 bfloat16 numbers.

Prints the seconds on the device, as JSON. Triton gets its best number of warps.
"""

from __future__ import annotations

import json
import runpy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import hotkern as hk
import torch
import triton
import triton.language as tl

ROWS, WIDTH, REPEATS = 8192, 4096, 20
EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "rows"


@triton.jit  # type: ignore[untyped-decorator]
def triton_softmax(y, x, width, block: tl.constexpr):  # type: ignore[no-untyped-def]
    columns = tl.arange(0, block)
    at = tl.program_id(0) * width + columns
    values = tl.load(x + at, mask=columns < width, other=-float("inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(y + at, powers / tl.sum(powers, axis=0), mask=columns < width)


@triton.jit  # type: ignore[untyped-decorator]
def triton_layer_norm(y, x, weight, bias, width, block: tl.constexpr):  # type: ignore[no-untyped-def]
    columns = tl.arange(0, block)
    at, mask = tl.program_id(0) * width + columns, columns < width
    values = tl.load(x + at, mask=mask, other=0.0).to(tl.float32)
    centred = tl.where(mask, values - tl.sum(values, axis=0) / width, 0.0)
    scale = tl.rsqrt(tl.sum(centred * centred, axis=0) / width + 1e-5)
    result = centred * scale * tl.load(weight + columns, mask=mask) + tl.load(bias + columns, mask=mask)
    tl.store(y + at, result, mask=mask)


def seconds(work: Callable[[], object]) -> float:
    """The device is kept busy while the launches are queued, so that the host's time does not count."""
    work()
    times: list[float] = []
    for _ in range(7):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(5_000_000)
        start.record()
        for _ in range(REPEATS):
            work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3 / REPEATS)
    return median(times)


def main() -> None:
    torch.manual_seed(0)
    x, weight, bias = (torch.randn(shape, device="cuda").bfloat16() for shape in ((ROWS, WIDTH), WIDTH, WIDTH))
    y, samples = torch.empty_like(x), {}
    queue = hk.as_queue(torch.cuda.current_stream())
    for name, more, peer, by_torch in (
        ("softmax", (), triton_softmax, partial(torch.softmax, x, 1)),
        ("layer_norm", (weight, bias), triton_layer_norm, partial(torch.layer_norm, x, (WIDTH,), weight, bias)),
    ):
        contenders = {
            "hotkern": [partial(runpy.run_path(str(EXAMPLES / f"{name}.py"))[name], queue, y, x, *more)],
            "Triton": [partial(peer[(ROWS,)], y, x, *more, WIDTH, WIDTH, num_warps=warps) for warps in (4, 8, 16)],
        }
        for who, variants in contenders.items():
            y.zero_()
            samples[f"{name} {who}"] = [min(map(seconds, variants))]
            torch.testing.assert_close(y, by_torch(), rtol=2**-7, atol=1e-5)
        samples[f"{name} PyTorch"] = [seconds(by_torch)]
    print(json.dumps(samples))


if __name__ == "__main__":
    main()
