"""DLPack, between hotkern's own arrays so that every device has it, and PyOpenCL."""

import gc
import weakref

import hotkern as hk
import numpy as np
import pytest

SLOW = 2_000_000


class Foreign:
    """Shows nothing of an array but DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OldForeign:
    def __init__(self, array):
        self.__dlpack__ = lambda stream: array.__dlpack__(stream=stream)
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.mark.parametrize("lender", [Foreign, OldForeign])
@pytest.mark.parametrize(
    "dtype", [np.bool_, np.int16, np.uint64, np.float16, np.complex64, hk.vector("f4", 4)], ids=str
)
def test_dlpack_keeps_dtype_and_strides(queue, lender, dtype):
    host = np.arange(24).astype(dtype).reshape(4, 6)
    borrowed = hk.as_array(queue, lender(hk.Array(queue, host)[::-1, 1::2]))
    gc.collect()
    np.testing.assert_array_equal(borrowed.to_host(queue), host[::-1, 1::2], strict=True)


@pytest.mark.parametrize("shape", [(), (0, 2)])
def test_dlpack_of_scalars_and_empty_arrays(queue, shape):
    assert hk.as_array(queue, Foreign(hk.Array.zeros(queue, shape, np.int8))).to_host(queue).shape == shape


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2", "float4_e2m1fn_x2"])
def test_formats_of_one_byte_cross_dlpack(queue, name):
    host = np.arange(3, dtype=np.uint8).view([(name, np.uint8)])
    back = hk.as_array(queue, Foreign(hk.Array(queue, host))).to_host(queue)
    np.testing.assert_array_equal(back, host, strict=True)


def test_lent_array_waits_for_other_queues(kernels, queue):
    x, y = hk.Array.zeros(queue, 4, np.float32), hk.Array.zeros(queue, 4, np.float32)
    queue.finish()
    other = hk.Queue(queue.context)
    kernels.slow_increment(other, x, SLOW, global_size=4)
    kernels.saxpy(queue, Foreign(y), Foreign(x), 2.0, 4, global_size=4)
    assert y.to_host(queue).tolist() == [2] * 4


def test_read_only_crosses_dlpack(queue):
    array = hk.Array.zeros(queue, 4, np.float32).read_only()
    assert hk.as_array(queue, Foreign(array)).is_read_only
    with pytest.raises(BufferError, match="read-only"):
        array.__dlpack__()


def test_what_cannot_be_shared_is_refused(queue):
    with pytest.raises(BufferError, match="struct"):
        hk.Array.empty(queue, 1, [("a", "i4"), ("b", "f4")]).__dlpack__()
    with pytest.raises(BufferError, match="only where it lies"):
        hk.Array.empty(queue, 1, "f4").__dlpack__(dl_device=(1, 0))
    with pytest.raises(hk.ArgumentError, match="is on the host"):
        hk.as_array(queue, Foreign(np.zeros(3)))
    with pytest.raises(hk.ArgumentError, match=r"hk\.Array"):
        hk.as_array(queue, np.zeros(3))
    assert hasattr(hk.Array.empty(queue, 1, "f4"), "__cuda_array_interface__") == (queue.device.api == "cuda")


def test_owner_lives_as_long_as_any_view_or_capsule(queue):
    memory, owner = hk.Buffer(queue, 16), Foreign(np.zeros(1))
    alive = weakref.ref(owner)
    capsule = hk.Array.from_buffer(hk.Buffer.adopt(queue, memory.native(), 16, owner=owner), "f4")[1:].__dlpack__()
    del owner
    assert alive() is not None
    del capsule
    queue.finish()
    assert alive() is None


def test_kernel_runs_on_pyopencls_own_objects(cl, context, source):
    their_context = cl.Context([cl.Device.from_int_ptr(context.device.native())])
    their_queue = cl.CommandQueue(their_context)
    kernels = hk.Program(their_context, source).kernels
    x = cl.Buffer(their_context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(4, dtype=np.float32))
    y = cl.array.to_device(their_queue, np.ones(4, np.float32))
    kernels.saxpy(their_queue, y, x, 2.0, 4, global_size=4, wait_for=cl.enqueue_marker(their_queue))
    kernels.reverse(their_queue, y, cl.LocalMemory(16), 0, global_size=4, local_size=4)
    assert y.get().tolist() == [7, 5, 3, 1]
    assert hk.as_queue(their_queue).native() == their_queue.int_ptr


def test_pyopencl_array_on_another_queue_is_ordered_both_ways(cl, kernels, queue):
    their_queue = cl.CommandQueue(hk.to_pyopencl(queue.context))
    x = cl.array.to_device(their_queue, np.zeros(4, np.float32))
    kernels.slow_increment(their_queue, x.base_data, 2 * SLOW, global_size=4)
    kernels.slow_increment(queue, x, SLOW, global_size=4)
    assert x.get().tolist() == [2] * 4


def test_pyopencl_views_go_both_ways(cl, kernels, queue):
    their_queue = cl.CommandQueue(hk.to_pyopencl(queue.context))
    array = hk.Array(queue, np.arange(12, dtype=np.float32))
    done = kernels.slow_increment(queue, array, SLOW, global_size=12, event=True)
    theirs = hk.to_pyopencl(array[4:], their_queue)
    assert theirs.get().tolist() == list(range(5, 13))
    assert hk.as_array(queue, theirs[1::3]).to_host(queue).tolist() == [6, 9, 12]
    assert hk.to_pyopencl(array.buffer).int_ptr == theirs.base_data.int_ptr == array.native()
    hk.to_pyopencl(done, queue).wait()
    assert done.done()


def test_pyopencls_vector_types_are_vectors(cl, queue):
    for name, lanes in (("float2", 2), ("float3", 3), ("float16", 16)):
        assert hk.Array.empty(queue, 1, getattr(cl.cltypes, name)).dtype == hk.vector(np.float32, lanes)


def test_decorated_kernel_refuses_pyopencl_memory_without_a_dtype(cl, queue):
    @hk.task
    def first(y, x):
        y[0] = x[0]

    their_queue = cl.CommandQueue(hk.to_pyopencl(queue.context))
    y, x = (cl.array.to_device(their_queue, np.array([value], np.int32)) for value in (0, 1000))
    for where in their_queue, queue:
        first(where, y, x)
        with pytest.raises(hk.ArgumentError, match=r"Pass hk.local\(count, dtype\)"):
            first(where, y, cl.LocalMemory(16))
        with pytest.raises(hk.ArgumentError, match="Buffer lacks. Pass a pyopencl.array.Array"):
            first(where, y, x.data)
    assert y.get().tolist() == [1000]
