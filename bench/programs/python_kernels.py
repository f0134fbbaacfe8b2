"""The Python tutorial's kernels beside hand-written ones, on the default device: time on the device, and a call."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import hotkern as hk
import numpy as np

ROUNDS, BINS = 200, 48

BY_HAND = """
KERNEL void axpy(GLOBAL_MEM float *y, GLOBAL_MEM const float *x, float a, int n) {
    const int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

KERNEL void paint(GLOBAL_MEM int *image, int rows, int columns, REAL left, REAL top, REAL width) {
    const int column = get_global_id(0), row = get_global_id(1);
    if (row >= rows || column >= columns)
        return;
    const REAL cr = left + (column - columns / (REAL)2) * width / columns;
    const REAL ci = top + (row - rows / (REAL)2) * width / columns;
    REAL zr = 0, zi = 0;
    int count = 0;
    for (; count < ROUNDS && !(hypot(zr, zi) > 2); ++count) {
        const REAL next = zr * zr - zi * zi + cr;
        zi = zr * zi + zi * zr + ci;
        zr = next;
    }
    image[row * columns + column] = count;
}

KERNEL void histogram(GLOBAL_MEM int *counts, GLOBAL_MEM const float *samples, float low, float high, int n) {
    LOCAL_MEM_DECL int own[BINS];
    const int me = get_local_id(0);
    if (me < BINS)
        own[me] = 0;
    LOCAL_BARRIER;
    for (int i = get_global_id(0); i < n; i += (int)get_global_size(0)) {
        const int k = (int)floor((samples[i] - low) / (high - low) * BINS);
        if (k >= 0 && k < BINS)
            atomic_add(&own[k], 1);
    }
    LOCAL_BARRIER;
    if (me < BINS)
        atomic_add(&counts[me], own[me]);
}

KERNEL void diffuse(GLOBAL_MEM float *next, GLOBAL_MEM const float *old, float rate, int rows, int columns) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (y >= rows || x >= columns)
        return;
    const float around = old[y * columns + (x + 1) % columns] + old[y * columns + (x > 0 ? x : columns) - 1] +
                         old[(y + 1) % rows * columns + x] + old[((y > 0 ? y : rows) - 1) * columns + x];
    next[y * columns + x] = old[y * columns + x] + rate * (around - 4 * old[y * columns + x]);
}
"""


@hk.kernel
def axpy(y: Any, x: Any, a: Any) -> None:
    i = hk.global_id()
    if i < y.size:
        y[i] += a * x[i]


def escape_time(z: complex, c: complex) -> int:
    for count in range(ROUNDS):
        if abs(z) > 2:
            return count
        z = z * z + c
    return ROUNDS


def paint(image: Any, centre: complex, width: float) -> None:
    column, row = hk.global_id(0), hk.global_id(1)
    rows, columns = image.shape
    image[row, column] = escape_time(0, centre + complex(column - columns / 2, row - rows / 2) * width / columns)


@hk.kernel
def histogram(counts: Any, samples: Any, low: float, high: float) -> None:
    own = hk.shared(np.int32, BINS)
    if hk.local_id() < BINS:
        own[hk.local_id()] = 0
    hk.barrier()
    for i in range(hk.global_id(), samples.size, hk.global_size()):
        k = math.floor((samples[i] - low) / (high - low) * BINS)
        if 0 <= k < BINS:
            hk.atomic_add(own[k], 1)
    hk.barrier()
    if hk.local_id() < BINS:
        hk.atomic_add(counts[hk.local_id()], own[hk.local_id()])


@hk.kernel
def diffuse(new: Any, old: Any, rate: float) -> None:
    x, y = hk.global_id(0), hk.global_id(1)
    rows, columns = old.shape
    around = old[y, (x + 1) % columns] + old[y, x - 1] + old[(y + 1) % rows, x] + old[y - 1, x]
    new[y, x] = old[y, x] + rate * (around - 4 * old[y, x])


Work = Callable[[], object]


def print_row(what: str, decorated: float, by_hand: float, unit: str) -> None:
    print(f"| {what} | {decorated:.4g} {unit} | {by_hand:.4g} {unit} | {decorated / by_hand:.4f} |", flush=True)


def race(queue: hk.Queue, what: str, output: hk.Array, decorated: Work, by_hand: Work) -> None:
    """The two must agree, and then take turns. A first run keeps the device busy while the timed ones are queued."""
    results = []
    for work in decorated, by_hand:
        output.fill(queue, 0)
        work()
        results.append(output.to_host(queue))
    if np.isclose(results[0], results[1], rtol=1e-4, atol=1e-5).mean() < 0.99:
        raise SystemExit(f"{what}: the results differ")
    times: tuple[list[float], list[float]] = [], []
    runs = 5 if queue.device.type == "gpu" else 1
    for turn in range(20):
        work = (decorated, by_hand)[turn % 2]
        work()
        start = queue.mark()
        for _ in range(runs):
            work()
        times[turn % 2].append(queue.mark().milliseconds_since(start) / runs)
    print_row(what, median(times[0]), median(times[1]), "ms")


def kernels_by_hand(context: hk.Context, real: str) -> Any:
    defines = f"#define REAL {real}\n#define ROUNDS {ROUNDS}\n#define BINS {BINS}\n"
    return hk.Program(context, hk.Source.portable(defines + BY_HAND)).kernels


def device_times(context: hk.Context) -> None:
    queue, hand = hk.Queue(context, timing=True), kernels_by_hand(context, "float")
    side = 4096 if queue.device.type == "gpu" else 256
    n = side * side
    x = hk.Array(queue, np.random.default_rng(1).standard_normal(n, np.float32))
    y, counts = hk.Array.zeros(queue, n, np.float32), hk.Array.zeros(queue, BINS, np.int32)
    race(queue, "axpy", y, lambda: axpy(queue, y, x, 2.0), lambda: hand.axpy(queue, y, x, 2.0, n, at_least=n))

    image = hk.Array.zeros(queue, (side // 2, side // 2), np.int32)
    for real in ("double", "float") if queue.device.has_double else ("float",):
        decorated = hk.kernel(paint, single_precision=real == "float").prepare(queue, image, -0.6 + 0j, 3.2)
        other = kernels_by_hand(context, real).paint.prepare(
            queue, image, *image.shape, -0.6, 0.0, 3.2, at_least=image.shape
        )
        race(queue, f"Mandelbrot, in {real}", image, decorated, other)

    sizes: dict[str, Any] = {"groups": 256, "local_size": 64}
    race(
        queue,
        "histogram",
        counts,
        lambda: histogram(queue, counts, x, -4.0, 4.0, **sizes),
        lambda: hand.histogram(queue, counts, x, -4.0, 4.0, n, **sizes),
    )
    new, old = y.reshape((side, side)), x.reshape((side, side))
    race(
        queue,
        "diffusion",
        new,
        lambda: diffuse(queue, new, old, 0.2),
        lambda: hand.diffuse(queue, new, old, 0.2, side, side, at_least=(side, side)),
    )


def call_times(context: hk.Context) -> None:
    queue, typed, n = hk.Queue(context), kernels_by_hand(context, "float").axpy, 256
    x, y = (hk.Array.zeros(queue, n, np.float32) for _ in range(2))

    @hk.kernel
    def counted(y: Any, x: Any, a: Any, n: Any) -> None:
        i = hk.global_id()
        if i < n:
            y[i] += a * x[i]

    calls: dict[str, Work] = {
        "typed": lambda: typed(queue, y, x, 2.0, n, global_size=n),
        "a call, against a typed launch": lambda: axpy(queue, y, x, 2.0, global_size=n),
        "the same with no size given": lambda: axpy(queue, y, x, 2.0),
        "the same with an int argument": lambda: counted(queue, y, x, 2.0, n, global_size=n),
    }
    times: dict[str, list[float]] = {what: [] for what in calls}
    for _ in range(100):
        for what, call in calls.items():
            start = time.perf_counter()
            for _ in range(100):
                call()
            times[what].append(1e4 * (time.perf_counter() - start))
            queue.finish()
    for what in list(calls)[1:]:
        print_row(what, median(times[what]), median(times["typed"]), "us")


if __name__ == "__main__":
    print("| | Decorated | By hand | Ratio |\n| --- | --- | --- | --- |")
    default = hk.Context()
    device_times(default)
    call_times(default)
