"""The tutorial's matrix product, which tunes itself. Usage: matmul.py [SIZE [TRIALS]]"""

import sys
from pathlib import Path

import hotkern as hk
import numpy as np


def fits(p: dict[str, int]) -> bool:
    tiles = p["THREADS_X"] * p["ITEMS_X"] + p["THREADS_Y"] * p["ITEMS_Y"] + p["PAD"]
    return (
        64 <= p["THREADS_X"] * p["THREADS_Y"] <= 512
        and p["RUN"] <= min(p["ITEMS_X"], p["ITEMS_Y"])
        and p["ITEMS_X"] * p["ITEMS_Y"] <= 128
        and 4 * p["DEPTH"] * tiles <= 48 * 1024
    )


def sizes(p: dict[str, int], c: object, a: object, b: object, rows: int, inner: int, columns: int) -> dict[str, object]:
    return {
        "at_least": (-(-columns // p["ITEMS_X"]), -(-rows // p["ITEMS_Y"])),
        "local_size": (p["THREADS_X"], p["THREADS_Y"]),
    }


values = {
    "THREADS_X": [8, 16, 32],
    "THREADS_Y": [4, 8, 16, 32],
    "ITEMS_X": [1, 2, 4, 8, 16],
    "ITEMS_Y": [1, 2, 4, 8, 16],
    "DEPTH": [8, 16, 32],
    "RUN": [1, 2, 4],
    "PAD": [0, 4],
    "PREFETCH": [0, 1],
}
space = hk.Space(values, where=fits)
source = hk.Source.file(Path(__file__).with_name("matmul.hk"))

if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 2048
    trials = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    queue = hk.Queue(hk.Context())
    matmul = hk.tune(queue.context, source, "matmul", space, sizes=sizes, trials=trials)

    left, right = np.random.default_rng(0).standard_normal((2, size, size), np.float32)
    a, b, c = hk.Array(queue, left), hk.Array(queue, right), hk.Array(queue, np.zeros_like(left))
    matmul(queue, c, a, b, size, size, size)
    np.testing.assert_allclose(c.to_host(queue), left @ right, atol=1e-2)
    print(matmul.results[0])
