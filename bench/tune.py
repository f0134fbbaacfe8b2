"""Tunes a matrix product of 5,388 points from empty caches, and holds the result against others'.

Usage: tune.py [PEER.json [BUDGET...]]

PEER.json is what programs/kernel_tuner_peer.py prints. Without it, that program is run first, which takes a minute.
A budget is a number of trials, or seconds such as 4s. Each has a process and a seed of its own.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import hotkern as hk
import numpy as np

PEER = Path(__file__).parent / "programs/kernel_tuner_peer.py"
EXAMPLES, MATMUL, SIZE = map(runpy.run_path(str(PEER)).__getitem__, ("EXAMPLES", "MATMUL", "SIZE"))


def cublas(queue: hk.Queue, a: np.ndarray, b: np.ndarray) -> float:
    import cupy

    with cupy.cuda.ExternalStream(queue.native()):
        left, right, out = cupy.asarray(a), cupy.asarray(b), cupy.empty(a.shape, a.dtype)
        return hk.measure(queue, lambda: cupy.matmul(left, right, out=out)).milliseconds


def run(peer: dict[str, Any], budget: str, seed: int, folder: str) -> None:
    queue = hk.Queue(hk.Context("cuda"))
    hosts = np.random.default_rng(0).standard_normal((3, SIZE, SIZE), np.float32)
    c, a, b = (hk.Array(queue, host) for host in hosts)
    arguments = c, a, b, SIZE, SIZE, SIZE
    options = {"sizes": MATMUL["sizes"], "seed": seed, "cache_folder": folder}
    options |= {"seconds": float(budget[:-1])} if budget.endswith("s") else {"trials": int(budget)}

    start = time.perf_counter()
    matmul = hk.tune(queue.context, MATMUL["source"], "matmul", MATMUL["space"], **options)
    matmul(queue, *arguments)
    queue.finish()
    seconds = time.perf_counter() - start

    trials, compiling = matmul.results[0].trials, hk.cache_counters().seconds_building
    np.testing.assert_allclose(c.to_host(queue)[:64], hosts[1][:64] @ hosts[2], atol=1e-2)
    theirs = matmul.kernel(peer["point"]).prepare(queue, *arguments, **MATMUL["sizes"](peer["point"], *arguments))
    own, peers = (timing.milliseconds for timing in hk.measure([matmul.prepare(queue, *arguments), theirs]))
    reached = next((trial.seconds for trial in trials if trial.milliseconds <= 1.005 * peers), np.inf)
    print(
        f"{len(trials)} trials, {compiling:.0f} s of compiles, in {seconds:.2f} s ({peer['seconds'] / seconds:.1f}x "
        f"sooner): {own:.4f} ms, beside its {peers:.4f} ms, which was reached after {reached:.2f} s "
        f"({peer['seconds'] / reached:.1f}x sooner)"
    )
    if seed != 0:
        return
    print("Each tenth trial ended after", *(f"{trial.seconds:.2f}" for trial in [trials[0], *trials[9::10]]), "s")
    print(matmul.results[0].table(5))
    fixed = hk.Program(queue.context, hk.Source.file(EXAMPLES / "portable/matmul.hk"), values={"T": np.float32})
    plain = hk.measure(fixed.kernels.matmul.prepare(queue, *arguments, at_least=(SIZE, SIZE), local_size=(16, 16)))
    print(f"On {queue.device.name}: tuned {own:.3f} ms, fixed tiles of 16 {plain.milliseconds:.3f} ms")
    print(f"cuBLAS, without TF32: {cublas(queue, hosts[1], hosts[2]):.3f} ms")


def main() -> None:
    peer = json.loads(
        Path(sys.argv[1]).read_text() if len(sys.argv) > 1 else subprocess.check_output([sys.executable, PEER])
    )
    cores = len(os.sched_getaffinity(0))
    print(f"Kernel Tuner: {peer['trials']} trials in {peer['seconds']:.1f} s. hotkern, on {cores} cores:", flush=True)
    os.environ.update(CUDA_CACHE_DISABLE="1", CUPY_TF32="0")
    for seed, budget in enumerate(sys.argv[2:] or ["100"]):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            process = multiprocessing.get_context("spawn").Process(target=run, args=(peer, budget, seed, folder))
            process.start()
            process.join()
        if process.exitcode != 0:
            sys.exit(1)


if __name__ == "__main__":
    main()
