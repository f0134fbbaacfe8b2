"""The memory pool from Python. The C++ tests have the orders of queues; here are other libraries and real pressure."""

import hotkern as hk
import numpy as np
import pytest


@pytest.fixture
def pool(context):
    pool = context.memory_pool()
    limit = pool.limit
    pool.trim()
    yield pool
    pool.limit = limit


@pytest.fixture
def torch(context):
    if context.device.api != "cuda":
        pytest.skip("needs a CUDA device")
    return pytest.importorskip("torch")


def test_a_loop_of_temporaries_calls_the_driver_once(queue, kernels, pool):
    total = hk.Array.zeros(queue, 64, np.float32)
    before = pool.usage()
    for _ in range(100):
        ones = hk.Array.empty(queue, 64, np.float32)
        ones.fill(queue, 1)
        kernels.saxpy(queue, total, ones, 2.0, 64, global_size=64)
        del ones
    after = pool.usage()
    assert (total.to_host(queue) == 200).all()
    assert (after.allocations - before.allocations, after.driver_allocations - before.driver_allocations) == (100, 1)
    assert (after.used_bytes, after.cached_bytes) == (before.used_bytes, 256)
    assert "cached_bytes=256" in repr(after)


def test_memory_goes_back_on_request(queue, pool):
    hk.Buffer(queue, 1 << 20), hk.Buffer(queue, 1 << 10)
    assert pool.trim("2M") == 0
    assert hk.trim_memory_pools() >= (1 << 20) + (1 << 10)
    pool.limit = "1K"
    hk.Buffer(queue, 2048)
    assert (pool.limit, pool.usage().cached_bytes) == (1024, 0)
    with pytest.raises(hk.ArgumentError, match="'lots' is not a number of bytes"):
        pool.limit = "lots"


def test_the_limit_starts_from_its_variable(run_python):
    assert run_python("print(hk.Context().memory_pool().limit)", HOTKERN_POOL_LIMIT="3M") == str(3 << 20)


def test_a_buffer_that_pyopencl_holds_is_never_used_again(queue, pool):
    cl = pytest.importorskip("pyopencl")
    if queue.device.api != "opencl":
        pytest.skip("only OpenCL lets others retain memory")
    hk.Buffer(queue, 32)  # This block must not stand in for a shorter one.
    theirs = hk.to_pyopencl(hk.Array(queue, np.full(5, 3, np.int32)).buffer, queue)
    for _ in range(3):
        hk.Array.zeros(queue, 5, np.int32)
    host = np.empty(5, np.int32)
    cl.enqueue_copy(hk.to_pyopencl(queue), host, theirs)
    assert (theirs.size, list(host)) == (20, [3] * 5)


def test_memory_that_pytorch_is_yet_to_write_is_not_used_again(torch, queue, pool):
    pool.limit = "64K"  # so that the pool soon waits for the device
    stream = torch.cuda.Stream()
    for _ in range(8):
        with torch.cuda.stream(stream):
            tensor = torch.from_dlpack(hk.Array.empty(queue, 2048, np.float32))
            torch.cuda._sleep(20_000_000)
            tensor.fill_(-1)
            del tensor
        zeros = hk.Array.zeros(queue, 2048, np.float32)
        queue.finish()
        stream.synchronize()
        assert not zeros.to_host(queue).any()
        zeros.native()  # so that the next round cannot have it at once either


def test_a_graph_of_pytorchs_keeps_its_temporaries(torch, context, kernels, pool):
    stream, graph, total = torch.cuda.Stream(), torch.cuda.CUDAGraph(), torch.zeros(64, device="cuda")
    queue = hk.as_queue(stream, context)

    def step():
        ones = hk.Array.empty(queue, 64, np.float32)
        ones.fill(queue, 1)
        kernels.saxpy(queue, total, ones, 1.0, 64, global_size=64)

    step()
    with torch.cuda.graph(graph, stream=stream):
        step()
    later = [hk.Array(queue, np.full(64, 5, np.float32)) for _ in range(3)]
    graph.replay()
    assert total.cpu().tolist() == [2] * 64
    assert all((array.to_host(queue) == 5).all() for array in later)
