"""Some of PyOpenCL's array operations, each of which builds a program. It knows nothing of hotkern."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.clmath


def main() -> None:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    x = cl.array.to_device(queue, np.arange(1000, dtype=np.float32))
    y = cl.clmath.sqrt(2 * x + 1)
    print(y.get()[[4, 12, 999]], (x * y).get()[4])


if __name__ == "__main__":
    main()
