"""Tunes a matrix product of 5,388 points from empty caches, and holds the result against others'.

Usage: tune.py [PEER.json [TRIALS...]]

PEER.json is what programs/kernel_tuner_peer.py prints. Without it, that program is run first, which takes minutes.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hotkern as hk
import numpy as np
from programs.kernel_tuner_peer import EXAMPLES, MATMUL, SIZE

PEER = Path(__file__).parent / "programs/kernel_tuner_peer.py"


def cublas(queue: hk.Queue, a: np.ndarray, b: np.ndarray) -> float:
    import cupy

    with cupy.cuda.ExternalStream(queue.native()):
        left, right, out = cupy.asarray(a), cupy.asarray(b), cupy.empty(a.shape, a.dtype)
        return hk.measure(queue, lambda: cupy.matmul(left, right, out=out)).milliseconds


def main(folder: str) -> None:
    peer = json.loads(
        Path(sys.argv[1]).read_text() if len(sys.argv) > 1 else subprocess.check_output([sys.executable, PEER])
    )
    os.environ.update(CUDA_CACHE_DISABLE="1", CUPY_TF32="0")
    queue = hk.Queue(hk.Context("cuda"))
    random = np.random.default_rng(0)
    hosts = [random.standard_normal((SIZE, SIZE), np.float32) for _ in range(3)]
    c, a, b = (hk.Array(queue, host) for host in hosts)
    arguments = c, a, b, SIZE, SIZE, SIZE
    print(f"{queue.device.name}, {len(os.sched_getaffinity(0))} cores")
    print(f"Kernel Tuner: {peer['trials']} trials in {peer['seconds']:.1f} s")

    for seed, trials in enumerate(map(int, sys.argv[2:] or ["100"])):
        time.sleep(6 if seed else 0)  # the last run's workers end, with their precompiled headers
        start = time.perf_counter()
        options = {"sizes": MATMUL["sizes"], "trials": trials, "seed": seed, "cache_folder": f"{folder}/{seed}"}
        matmul = hk.tune(queue.context, MATMUL["source"], "matmul", MATMUL["space"], **options)
        matmul(queue, *arguments)
        queue.finish()
        seconds = time.perf_counter() - start
        theirs = matmul.kernel(peer["point"]).prepare(queue, *arguments, **MATMUL["sizes"](peer["point"], *arguments))
        own, peers = (timing.milliseconds for timing in hk.measure([matmul.prepare(queue, *arguments), theirs]))
        reached = next(
            (trial.seconds for trial in matmul.results[0].trials if trial.milliseconds <= 1.005 * peers), np.inf
        )
        print(
            f"{trials} trials in {seconds:.2f} s ({peer['seconds'] / seconds:.1f}x sooner): {own:.4f} ms, beside its "
            f"{peers:.4f} ms, which was reached after {reached:.2f} s ({peer['seconds'] / reached:.1f}x sooner)"
        )
    print(matmul.results[0].table(5))

    error = np.abs(c.to_host(queue)[:64] - hosts[1][:64].astype(float) @ hosts[2]).max()
    assert error < 1e-2, error
    fixed = hk.Program(queue.context, hk.Source.file(EXAMPLES / "portable/matmul.hk"), values={"T": np.float32})
    plain = hk.measure(fixed.kernels.matmul.prepare(queue, *arguments, at_least=(SIZE, SIZE), local_size=(16, 16)))
    print(
        f"Tuned {own:.3f} ms; fixed tiles of 16 {plain.milliseconds:.3f} ms; cuBLAS {cublas(queue, *hosts[1:]):.3f} ms"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(scratch)
