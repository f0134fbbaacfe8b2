"""Maps, reductions and scans from Python on the default device, each beside a copy of the same floats.

A row's share is its bandwidth over the copy's, counting each array that it must read or write once.
"""

import math
import operator
from collections.abc import Callable
from statistics import median
from time import perf_counter

import hotkern as hk
import numpy as np


def seconds(queue: hk.Queue, work: Callable[[], object], calls: int) -> float:
    work()
    samples = []
    for _ in range(5):
        queue.finish()
        start = perf_counter()
        for _ in range(calls):
            work()
        queue.finish()
        samples.append((perf_counter() - start) / calls)
    return median(samples)


def main() -> None:
    queue = hk.Queue(hk.Context())
    is_gpu = queue.device.type == "gpu"
    size, calls = (2**28, 10) if is_gpu else (2**24, 2)
    x, y, z = (hk.Array.full(queue, size, 0.5, np.float32) for _ in range(3))
    matrix, few = x.reshape(-1, 4096), x[:256]
    rows, columns = (hk.Array.empty(queue, extent, np.float32) for extent in matrix.shape)
    count = hk.Array.empty(queue, 1, np.int64)
    halves = x.view(np.float16), y.view(np.float16)

    fused = hk.map(lambda v, a, b: max(a * v + b, 0) / (1 + math.exp(-v)))
    axpy = hk.map(lambda u, v, a: a * u + v)
    total, in_order = hk.reduce(operator.add, 0), hk.reduce(lambda a, b: a + b, 0)
    running, positive = hk.scan(operator.add, 0), hk.compact(lambda v: v > 0)
    copy = seconds(queue, lambda: y.copy_from(queue, x), calls)
    print(f"{size} floats on {queue.device.name}. A copy takes {copy * 1e3:.3f} ms.")
    for name, arrays, work in (
        ("fused map", 2, lambda: fused(queue, y, x, 2.0, 1.0)),
        ("map of two arrays", 3, lambda: axpy(queue, z, x, y, 2.0)),
        ("map of two arrays of halves", 2, lambda: axpy(queue, halves[1], halves[0], halves[0], 2.0)),
        ("sum", 1, lambda: total.into(queue, rows[:1], x)),
        ("sum in order", 1, lambda: in_order.into(queue, rows[:1], x)),
        ("sums of rows of 4,096", 1, lambda: total.into(queue, rows, matrix, axis=1)),
        ("sums of 4,096 columns", 1, lambda: total.into(queue, columns, matrix, axis=0)),
        ("argmax", 1, lambda: hk.argmax(queue, x, out=count)),
        ("scan", 2, lambda: running.inclusive(queue, y, x)),
        ("compaction that keeps all", 2, lambda: positive.into(queue, y, count, x)),
    ):
        taken = seconds(queue, work, calls)
        print(f"{name:32}{taken * 1e3:8.3f} ms {arrays / 2 * copy / taken:6.1%}", flush=True)
    for name, work in (
        ("call of a map", lambda: fused(queue, few, few, 2.0, 1.0)),
        ("call of a scan", lambda: running.inclusive(queue, few, few)),
        ("sum to the host", lambda: hk.reduce(operator.add, 0)(queue, few)),
    ):
        print(f"{name + ', 256 floats':32}{seconds(queue, work, 200) * 1e6:8.1f} µs", flush=True)


if __name__ == "__main__":
    main()
