"""y += a * x, on the default device."""

from pathlib import Path

import hotkern as hk
import numpy as np

n = 1 << 16
host_x, host_y = np.arange(n, dtype=np.float32), np.ones(n, np.float32)

queue = hk.Queue(hk.Context())
file = Path(__file__).with_suffix(".cu" if queue.device.can_run("cuda") else ".cl")
program = hk.Program(queue.context, hk.Source.file(file), defines={"BLOCK": 256})
x, y = hk.Array(queue, host_x), hk.Array(queue, host_y)
program.kernel("saxpy")(queue, y, x, 2.0, n, global_size=n)
result = y.to_host(queue)

np.testing.assert_array_equal(result, host_y + 2 * host_x)
print(f"saxpy is right on {queue.device.name}; the build was a {program.report().cache}")
