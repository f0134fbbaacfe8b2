"""PyOpenCL's shared virtual memory as arguments."""

import gc
import weakref

import hotkern as hk
import numpy as np
import pytest

cl = pytest.importorskip("pyopencl")
cl_array = pytest.importorskip("pyopencl.array")
cl_tools = pytest.importorskip("pyopencl.tools")


@pytest.fixture
def theirs(queue):
    if queue.device.api != "opencl":
        pytest.skip("only OpenCL has shared virtual memory")
    return hk.to_pyopencl(queue)


def shared(theirs, values):
    memory = cl.SVM(cl.csvm_empty_like(theirs.context, values))
    cl.enqueue_copy(theirs, memory, values)
    return memory


def values_of(theirs, memory):
    host = np.empty(memory.size // 4, np.float32)
    cl.enqueue_copy(theirs, host, memory)
    return host.tolist()


def test_svm_over_numpy_is_a_checked_array(queue, kernels, theirs):
    x, y = shared(theirs, np.arange(6, dtype=np.float32)), shared(theirs, np.ones(6, np.float32))
    kernels.saxpy(queue, cl.SVM(y.mem[1:]), cl.SVM(x.mem[3:]), 2.0, 3, global_size=3)
    assert values_of(theirs, y) == [1, 7, 9, 11, 1, 1]
    assert hk.as_array(queue, cl.SVM(x.mem.reshape(2, 3).T)).to_host(queue).tolist() == [[0, 3], [1, 4], [2, 5]]
    with pytest.raises(hk.ArgumentError, match="array of int"):
        kernels.saxpy(queue, y, cl.SVM(x.mem.view(np.int32)), 2.0, 3, global_size=3)
    with pytest.raises(hk.ArgumentError, match="queue"):
        kernels.saxpy(y, x, 2.0, 3, global_size=3)


@pytest.mark.parametrize("pooled", [False, True])
def test_arrays_and_allocations_from_an_svm_allocator(kernels, theirs, pooled):
    allocator = cl_tools.SVMAllocator(theirs.context, queue=theirs)
    allocator = cl_tools.SVMPool(allocator) if pooled else allocator
    x = cl_array.to_device(theirs, np.arange(6, dtype=np.float32), allocator=allocator)
    y = cl_array.to_device(theirs, np.ones(6, np.float32), allocator=allocator)
    kernels.saxpy(y[1:], x[3:], 2.0, 3, global_size=3)
    kernels.saxpy(theirs, y.base_data, x.base_data, 10.0, 2, global_size=2)
    assert y.get().tolist() == [1, 17, 9, 11, 1, 1]


def test_a_decorated_kernel_takes_it(queue, theirs):
    @hk.kernel
    def double(x):
        x[hk.global_id(0)] *= 2

    x = shared(theirs, np.arange(3, dtype=np.float32))
    double(queue, x)
    assert values_of(theirs, x) == [0, 2, 4]


@pytest.mark.parametrize("typed", [False, True])
def test_it_is_not_freed_under_a_kernel(queue, kernels, theirs, typed):
    class Watched(cl.SVMAllocation):
        pass

    gate = cl.UserEvent(theirs.context)
    memory = shared(theirs, np.zeros(4, np.float32)) if typed else Watched(theirs.context, 16, 0, 1)
    watched = weakref.ref(memory.mem if typed else memory)
    try:
        kernels.mark(queue, memory, 0, 1, 5.0, global_size=4, wait_for=gate)
        del memory
        gc.collect()
        assert watched() is not None
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()
    gc.collect()
    assert watched() is None
