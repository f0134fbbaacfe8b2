"""The layer norm of each row of a bfloat16 matrix. A group holds a row in its registers, so it is read only once."""

import math
from typing import Any

import hotkern as hk
import numpy as np
from ml_dtypes import bfloat16

ITEMS = 128  # work-items in a group
RUN = 8  # elements that one of them moves at a time: 16 bytes


@hk.kernel(groups=lambda x: x.shape[0], local_size=ITEMS)
def layer_norm_kernel(y: Any, x: Any, weight: Any, bias: Any, epsilon: float, runs: int) -> None:
    row, width = hk.group_id(), x.shape[1]
    starts = [RUN * (hk.local_id() + k * ITEMS) for k in range(runs)]
    own = [hk.load(x[row], start, RUN) for start in starts]
    mean = hk.group_reduce(sum(sum(run) for run in own)) / width
    centred = [[own[k][j] - mean if starts[k] + j < width else 0 for j in range(RUN)] for k in range(runs)]
    scale = hk.rsqrt(hk.group_reduce(sum(v * v for run in centred for v in run)) / width + epsilon)
    for start, run in zip(starts, centred, strict=True):
        terms = zip(run, hk.load(weight, start, RUN), hk.load(bias, start, RUN), strict=True)
        hk.store(y[row], start, [v * scale * w + b for v, w, b in terms])


def layer_norm(queue: hk.Queue, y: Any, x: Any, weight: Any, bias: Any, epsilon: float = 1e-5) -> None:
    """The arrays may be PyTorch's. There is one kernel for each number of runs that a work-item needs."""
    layer_norm_kernel(queue, y, x, weight, bias, epsilon, hk.constant(math.ceil(x.shape[1] / (RUN * ITEMS))))


if __name__ == "__main__":
    queue, rng = hk.Queue(hk.Context()), np.random.default_rng(0)
    host = [rng.normal(2, 3, shape).astype(bfloat16) for shape in ((100, 1500), 1500, 1500)]
    result = hk.Array.empty(queue, host[0].shape, bfloat16)
    layer_norm(queue, result, hk.Array(queue, host[0]), hk.Array(queue, host[1]), hk.Array(queue, host[2]))

    x, weight, bias = (each.astype(np.float64) for each in host)
    exact = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5) * weight + bias
    np.testing.assert_allclose(result.to_host(queue).astype(np.float64), exact, rtol=2**-8, atol=1e-5)
    print(f"The layer norm is right on {queue.device.name}")
