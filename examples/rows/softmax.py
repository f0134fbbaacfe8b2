"""The softmax of each row of a bfloat16 matrix. A group holds a row in its registers, so it is read only once."""

import math
from typing import Any

import hotkern as hk
import numpy as np
from ml_dtypes import bfloat16

ITEMS = 128  # work-items in a group
RUN = 8  # elements that one of them moves at a time: 16 bytes


@hk.kernel(groups=lambda x: x.shape[0], local_size=ITEMS)
def softmax_kernel(y: Any, x: Any, runs: int) -> None:
    row = hk.group_id()
    starts = [RUN * (hk.local_id() + k * ITEMS) for k in range(runs)]
    own = [hk.load(x[row], start, RUN, fill=-math.inf) for start in starts]
    top = hk.group_reduce(max(value for run in own for value in run), max)
    powers = [[math.exp(value - top) for value in run] for run in own]
    scale = 1 / hk.group_reduce(sum(sum(run) for run in powers))
    for start, run in zip(starts, powers, strict=True):
        hk.store(y[row], start, [power * scale for power in run])


def softmax(queue: hk.Queue, y: Any, x: Any) -> None:
    """The arrays may be PyTorch's. There is one kernel for each number of runs that a work-item needs."""
    softmax_kernel(queue, y, x, hk.constant(math.ceil(x.shape[1] / (RUN * ITEMS))))


if __name__ == "__main__":
    queue = hk.Queue(hk.Context())
    host = np.random.default_rng(0).normal(0, 3, (100, 1500)).astype(bfloat16)
    result = hk.Array.empty(queue, host.shape, bfloat16)
    softmax(queue, result, hk.Array(queue, host))

    exact = np.exp(host.astype(np.float64))
    exact /= exact.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(result.to_host(queue).astype(np.float64), exact, rtol=2**-8)
    print(f"The softmax is right on {queue.device.name}")
