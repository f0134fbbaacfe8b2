"""No-copy exchange with PyTorch, CuPy and JAX. Slow work stands before each hand-over, so that a missing wait shows."""

import gc
from concurrent.futures import ThreadPoolExecutor

import hotkern as hk
import numpy as np
import pytest

SIZE = 256
SLOW = 3_000_000  # rounds: some tens of milliseconds
SLEEP = 60_000_000  # cycles: the same


@pytest.fixture(scope="module")
def context(cuda_context):
    return cuda_context


@pytest.fixture(scope="module")
def kernels(context, source):
    kernels = hk.Program(context, source).kernels
    list(kernels)  # loading a kernel may wait for the whole device, which would hide a missing wait
    return kernels


@pytest.fixture
def cupy(context):
    cupy = pytest.importorskip("cupy")
    (cupy.ones(SIZE, np.float32) * 2).get()
    return cupy


@pytest.fixture
def jax(context):
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no CUDA")
    return jax


def test_kernel_changes_a_tensor_on_its_own_stream(torch, kernels):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x, y = torch.zeros(SIZE, device="cuda"), torch.ones(SIZE, device="cuda")
        address = y.data_ptr()
        torch.cuda._sleep(SLEEP)
        x.fill_(3)
        kernels.saxpy(stream, y, x, 2.0, SIZE, global_size=SIZE)
        assert (y * 2).cpu().tolist() == [14] * SIZE
    assert y.data_ptr() == address
    assert hk.as_queue(stream).native() == stream.cuda_stream != 0


@pytest.mark.parametrize("default_stream", [False, True])
def test_tensor_on_another_stream_is_ordered_both_ways(torch, kernels, queue, default_stream):
    with torch.cuda.stream(torch.cuda.default_stream() if default_stream else torch.cuda.Stream()):
        x = torch.zeros(SIZE, device="cuda")
        torch.cuda._sleep(3 * SLEEP)
        x.fill_(3)
        kernels.slow_increment(queue, x, SLOW, global_size=SIZE)
        assert (x * 2).cpu().tolist() == [8] * SIZE


def test_strided_tensor_is_borrowed_and_kept_alive(torch, queue):
    tensor = torch.arange(24, dtype=torch.int16, device="cuda").reshape(4, 6)[1:, ::2].T
    expected, address = tensor.cpu().numpy(), tensor.data_ptr()
    array = hk.as_array(queue, tensor)
    del tensor
    gc.collect()
    torch.zeros(24, dtype=torch.int16, device="cuda")
    torch.cuda.synchronize()
    assert (array.dtype, array.element_strides, array.base.native()) == (np.int16, (2, 6), address)
    np.testing.assert_array_equal(array.to_host(queue), expected)


def test_torch_borrows_an_array_in_stream_order(torch, kernels, queue):
    array = hk.Array.zeros(queue, SIZE, np.float32)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.empty(4 * SIZE, device="cuda")
        kernels.slow_increment(queue, array, SLOW, global_size=SIZE)
        tensor = torch.from_dlpack(array[8:])
        assert tensor.data_ptr() == array.native() + 32
        del array
        assert (tensor * 2).cpu().tolist() == [2] * (SIZE - 8)


@pytest.mark.parametrize("name", ["bool", "uint8", "int64", "float16", "bfloat16", "float64", "complex64"])
def test_torch_dtypes_go_there_and_back(torch, queue, name):
    tensor = torch.ones((2, 3), dtype=getattr(torch, name), device="cuda")
    back = torch.from_dlpack(hk.as_array(queue, tensor))
    assert (back.dtype, back.shape, back.data_ptr()) == (tensor.dtype, tensor.shape, tensor.data_ptr())


def test_wrong_tensors_are_refused(torch, kernels, queue):
    y = torch.zeros(SIZE, device="cuda")
    for x, words in ((y.double(), "array of double"), (y.cpu(), "on the host"), (y[::2], "not contiguous")):
        with pytest.raises(hk.ArgumentError, match=words):
            kernels.saxpy(queue, y, x, 1.0, 1, global_size=1)


def test_launch_waits_for_an_event_of_torch(torch, kernels, queue):
    tensor = torch.zeros(SIZE, device="cuda")
    array = hk.as_array(queue, tensor)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(SLEEP)
        tensor.fill_(3)
        filled = torch.cuda.current_stream().record_event()
    kernels.slow_increment(queue, array, 1, global_size=SIZE, wait_for=filled)
    assert array.to_host(queue).tolist() == [4] * SIZE


def test_launch_is_captured_in_a_graph_of_torch(torch, kernels):
    x, y = torch.ones(SIZE, device="cuda"), torch.zeros(SIZE, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.saxpy(torch.cuda.current_stream(), y, x, 2.0, SIZE, global_size=SIZE)
    graph.replay()
    graph.replay()
    assert y.cpu().tolist() == [4] * SIZE


def test_kernel_changes_a_cupy_array_on_its_own_stream(cupy, kernels):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, y = cupy.full(SIZE, 2, np.float32), cupy.ones(SIZE, np.float32)
        kernels.slow_increment(stream, x, SLOW, global_size=SIZE)
        kernels.saxpy(stream, y, x, 2.0, SIZE, global_size=SIZE)
        assert (y * 2).get().tolist() == [14] * SIZE
    assert hk.as_queue(stream).native() == stream.ptr != 0


@pytest.mark.parametrize("default_stream", [False, True])
def test_cupy_array_on_another_stream_is_ordered_both_ways(cupy, kernels, queue, default_stream):
    with cupy.cuda.Stream.null if default_stream else cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros(SIZE, np.float32)
        kernels.slow_increment(stream, x, 3 * SLOW, global_size=SIZE)
        x *= 2
        kernels.slow_increment(queue, x, SLOW, global_size=SIZE)
        assert (x * 2).get().tolist() == [6] * SIZE


@pytest.mark.parametrize("way", ["asarray", "from_dlpack"])
def test_cupy_borrows_an_array_in_stream_order(cupy, kernels, queue, way):
    array = hk.Array.zeros(queue, SIZE, np.float32)
    with cupy.cuda.Stream(non_blocking=True):
        kernels.slow_increment(queue, array, SLOW, global_size=SIZE)
        borrowed = getattr(cupy, way)(array.reshape(16, 16)[1:, ::2])
        assert (borrowed.data.ptr, borrowed.strides) == (array.native() + 64, (64, 8))
        assert (borrowed * 2).get().tolist() == [[2] * 8] * 15


def test_reversed_cupy_view_is_borrowed(cupy, queue):
    view = cupy.asarray(np.arange(12, dtype=np.float64)).reshape(3, 4)[::-1, 1:]
    np.testing.assert_array_equal(hk.as_array(queue, view).to_host(queue), view.get())


def test_jax_array_is_read_but_never_written(jax, kernels, queue):
    y = hk.Array.zeros(queue, SIZE, np.float32)
    x = jax.numpy.arange(SIZE, dtype=np.float32) * 3
    assert hk.as_array(queue, x).native() == x.unsafe_buffer_pointer()
    kernels.saxpy(queue, y, x + 1, 2.0, SIZE, global_size=SIZE)
    np.testing.assert_array_equal(y.to_host(queue), 6 * np.arange(SIZE) + 2)
    with pytest.raises(hk.ArgumentError, match="const"):
        kernels.saxpy(queue, x, y, 2.0, SIZE, global_size=SIZE)


def test_jax_borrows_an_array_in_stream_order(jax, kernels, queue):
    (jax.numpy.ones(SIZE, np.float32) * 2).block_until_ready()
    array = hk.Array.zeros(queue, SIZE, np.float32)
    kernels.slow_increment(queue, array, SLOW, global_size=SIZE)
    borrowed = jax.numpy.from_dlpack(array)
    assert np.asarray(borrowed * 2).tolist() == [2] * SIZE
    assert borrowed.unsafe_buffer_pointer() == array.native()


def test_launch_with_no_queue_follows_cupys_stream(cupy, kernels):
    x, y = cupy.full(SIZE, 2, np.float32), cupy.ones(SIZE, np.float32)
    step = kernels.saxpy.prepare(y, x, 2.0, SIZE, global_size=SIZE)
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True):
        kernels.slow_increment(x, SLOW, global_size=SIZE)
        step()
        assert (y * 2).get().tolist() == [14] * SIZE
    beyond = cupy.lib.stride_tricks.as_strided(x, shape=(SIZE,), strides=(1 << 20,))
    with pytest.raises(hk.ArgumentError, match="outside its memory"):
        hk.as_array(cupy.cuda.get_current_stream(), beyond)


def test_launch_with_no_queue_takes_arrays_of_any_protocol(cupy, jax, kernels):
    class Described:
        def __init__(self, array):
            self.__cuda_array_interface__ = array.__cuda_array_interface__

    with cupy.cuda.Stream(non_blocking=True):
        y = cupy.zeros(SIZE, np.float32)
        kernels.slow_increment(Described(y), SLOW, global_size=SIZE)
        assert y.get().tolist() == [1] * SIZE
    queue = hk.Queue(kernels.saxpy.context)
    own = hk.Array.zeros(queue, SIZE, np.float32)
    kernels.saxpy(own, jax.numpy.ones(SIZE, np.float32), 2.0, SIZE, global_size=SIZE)
    assert own.to_host(queue).tolist() == [2] * SIZE


def test_stream_may_be_closed_after_a_launch_or_a_capture(cupy, kernels, queue):
    class Closable:
        def __init__(self):
            self.handle = cupy.cuda.runtime.streamCreateWithFlags(cupy.cuda.runtime.streamNonBlocking)

        def __cuda_stream__(self):
            return 0, self.handle

    runtime, array = cupy.cuda.runtime, hk.Array.zeros(queue, SIZE, np.float32)
    queue.finish()
    launched, captured = Closable(), Closable()
    kept = [hk.as_queue(launched), hk.as_queue(captured)]
    kernels.slow_increment(kept[0], array, SLOW, global_size=SIZE)
    runtime.streamBeginCapture(captured.handle)
    kernels.slow_increment(kept[1], array, 1, global_size=SIZE)
    runtime.graphDestroy(runtime.streamEndCapture(captured.handle))
    runtime.streamDestroy(launched.handle)
    runtime.streamDestroy(captured.handle)
    hk.pinned_array(queue, 4, np.float32)  # freeing it looks for a capture
    assert cupy.from_dlpack(array).get().tolist() == [1] * SIZE


def test_lending_leaves_a_capture_alone(cupy, kernels, queue):
    used, unrelated = (hk.Array.zeros(queue, SIZE, np.float32) for _ in range(2))
    queue.finish()
    captured, consumer = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    kernels.slow_increment(queue, unrelated, SLOW, global_size=SIZE)
    captured.begin_capture()
    kernels.slow_increment(captured, used, 1, global_size=SIZE)
    with consumer:
        borrowed = cupy.from_dlpack(unrelated)
        was_captured = consumer.is_capturing()
    captured.end_capture()
    assert (was_captured, borrowed.get(stream=consumer).tolist()) == (False, [1] * SIZE)


def test_lending_waits_for_another_threads_own_stream(cupy, kernels, queue):
    array = hk.Array.zeros(queue, SIZE, np.float32)
    queue.finish()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(kernels.slow_increment, cupy.cuda.Stream.ptds, array, 3 * SLOW, global_size=SIZE).result()
        with cupy.cuda.Stream(non_blocking=True):
            assert cupy.from_dlpack(array).get().tolist() == [1] * SIZE


def test_reversed_view_is_lent_to_cupy_beside_torch(cupy, torch, queue):
    assert cupy.from_dlpack(hk.Array(queue, np.arange(3))[::-1]).get().tolist() == [2, 1, 0]
