"""What a tuned kernel's call costs in Python, beside the same launch of a plain kernel."""

from __future__ import annotations

import importlib.util
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import hotkern as hk
import numpy as np

COUNT, CALLS, ROUNDS = 256, 200, 151
SOURCE = hk.Source.portable("""
KERNEL void saxpy(GLOBAL_MEM float *y, GLOBAL_MEM const float *x, float a, int n) {
    for (int i = get_global_id(0) * ITEMS, end = i + ITEMS; i < end && i < n; ++i)
        y[i] += a * x[i];
}""")


@hk.kernel
def decorated(y: Any, x: Any, a: Any) -> None:
    y[hk.global_id()] += a * x[hk.global_id()]


def compare(name: str, finish: Callable[[], object], tuned: Callable[[], object], plain: Callable[[], object]) -> None:
    times: tuple[list[float], list[float]] = [], []
    for _ in range(ROUNDS):
        for call, seconds in zip((tuned, plain), times, strict=True):
            start = time.perf_counter()
            for _ in range(CALLS):
                call()
            seconds.append((time.perf_counter() - start) / CALLS * 1e6)
            finish()
    own, other = map(median, times)
    print(f"{name:24} tuned {own:.3f} us, plain {other:.3f} us: {own / other:.2f}x")


def main() -> None:
    queue = hk.Queue(hk.Context())
    y, x = (hk.Array(queue, np.zeros(COUNT, np.float32)) for _ in range(2))
    space = hk.Space({"ITEMS": [1, 2, 4]})
    tuned = hk.tune(queue.context, SOURCE, "saxpy", space, sizes=lambda p, y, x, a, n: {"at_least": n // p["ITEMS"]})
    best = tuned.tune(queue, y, x, 2.0, COUNT).best
    plain, items = tuned.kernel(best), COUNT // best["ITEMS"]
    compare(
        "source",
        queue.finish,
        lambda: tuned(queue, y, x, 2.0, COUNT),
        lambda: plain(queue, y, x, 2.0, COUNT, at_least=items),
    )

    traced = hk.tune(decorated)
    local = traced.tune(queue, y, x, 2.0).best["local_size"]
    compare(
        "decorated",
        queue.finish,
        lambda: traced(queue, y, x, 2.0),
        lambda: decorated(queue, y, x, 2.0, local_size=local),
    )

    if queue.device.api == "cuda" and importlib.util.find_spec("torch"):
        import torch

        v, u = torch.zeros(COUNT, device="cuda"), torch.zeros(COUNT, device="cuda")
        compare(
            "source, on tensors",
            torch.cuda.synchronize,
            lambda: tuned(v, u, 2.0, COUNT),
            lambda: plain(v, u, 2.0, COUNT, at_least=items),
        )


if __name__ == "__main__":
    main()
