"""Several devices, static kernels and constant arrays."""

import hotkern as hk
import numpy as np
import pytest

SMOOTH = hk.Source.portable("""
KERNEL void smooth(GLOBAL_MEM int *out, GLOBAL_MEM const int *in, int add CONSTANT_ARGS) {
    if (${static.skip}())
        return;
    const int i = ${static.global_flat_id}();
    out[i] = taps[0] * in[i] + taps[1] * in[i + 2] + add;
}""")


@pytest.fixture(scope="module")
def queues(context):
    return hk.MultiQueue(hk.Context([context.device] * 2))


def test_launch_on_each_device(queues, source):
    saxpy = hk.Program(queues.context, source).kernels.saxpy
    split = hk.Split(weights=[1, 3])
    x = hk.MultiArray(queues, np.ones(8), np.float32, split=split)
    y = hk.MultiArray.empty(queues, 8, np.float32, split=split)
    y.fill(queues, 0)
    assert (x.counts, x.offsets, x.ranges) == ((2, 6), (0, 2), ((2,), (6,)))
    events = saxpy(queues, y, x, hk.PerDevice([1, 2.5]), x.counts, global_size=x.ranges, event=True)
    assert saxpy(queues.select([1]), y, x, 1, 1, global_size=1, wait_for=events) is None
    assert (len(events), y.to_host(queues).tolist()) == (2, [1, 1, 3.5] + [2.5] * 5)
    with pytest.raises(hk.ArgumentError, match="MultiQueue"):
        saxpy(queues.on(0), y, x, 1, 1, global_size=1)
    with pytest.raises(hk.ArgumentError):
        saxpy(queues, y, x, hk.PerDevice([1]), 1, global_size=1)


def test_static_kernel_with_constants_and_halos(queues):
    values = np.arange(10, dtype=np.int32)
    out = hk.MultiArray.empty(queues, 10, np.int32)
    given = hk.MultiArray(queues, 0 * values, split=hk.Split(halo=1, periodic=True))
    for queue, offset in zip(queues.queues, given.offsets, strict=True):
        given.own_rows(queue.device_index).write(queue, values[offset : offset + 5])
    given.exchange_halos(queues)

    smooth = hk.StaticKernel(queues.context, SMOOTH, "smooth", out.shapes, constants={"taps": (2, np.int32)})
    taps = np.array([1, 100], np.int32)
    smooth.program.set_constant(queues.on(0), "taps", taps)
    smooth.program.set_constant(queues.on(1), "taps", hk.Array(queues.on(1), taps))
    smooth(queues, out, given, 0)
    expected = np.roll(values, 1) + 100 * np.roll(values, -1)
    np.testing.assert_array_equal(out.to_host(queues), expected)

    smooth(queues.on(0), out.part(0), given.part(0), 1)
    smooth.prepare(queues.on(1), out.part(1), given.part(1), 1)()
    np.testing.assert_array_equal(out.to_host(queues), expected + 1)
    assert smooth.global_size(1) == (5,)
    with pytest.raises(hk.ArgumentError):
        smooth(queues.on(0), out.part(0), given.part(0), 1, global_size=5)
    with pytest.raises(hk.ArgumentError, match="taps"):
        smooth.program.set_constant(queues.on(0), "taps", taps.astype(np.int64))
