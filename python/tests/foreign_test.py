"""Launches on other libraries' arrays, which the extension reads by itself: PyOpenCL's, and by the exchange table."""

import gc
import sys
import weakref

import hotkern as hk
import numpy as np
import pytest

SLOW = 2_000_000
WAYS = pytest.mark.parametrize("way", ["called", "prepared", "recorded"])


@hk.kernel
def decorated_saxpy(y, x, a, n):
    i = hk.global_id()
    if i < n:
        y[i] += a * x[i]


@pytest.fixture
def theirs(cl, context):
    queue = cl.CommandQueue(hk.to_pyopencl(context))
    yield queue
    queue.finish()


@pytest.fixture
def full(cl, theirs):
    return lambda value, size=4: cl.array.to_device(theirs, np.full(size, value, np.float32))


@pytest.fixture(params=["plain", "decorated"])
def saxpy(request, kernels):
    return kernels.saxpy if request.param == "plain" else decorated_saxpy


def launcher(way, kernel, *arguments, queue=(), **sizes):
    if way == "called":
        return lambda: kernel(*queue, *arguments, **sizes)
    if way == "prepared":
        return kernel.prepare(*queue, *arguments, **sizes)
    sequence = hk.Sequence(*queue)
    sequence.add(kernel, *arguments, **sizes)
    return sequence.replay


def files_run_by(function):
    files = set()
    sys.setprofile(lambda frame, event, _: event == "call" and files.add(frame.f_code.co_filename))
    try:
        function()
    finally:
        sys.setprofile(None)
    return files


@WAYS
@pytest.mark.parametrize("has_queue", [False, True])
def test_launch_on_pyopencl_runs_no_python(saxpy, theirs, full, way, has_queue):
    y, x = full(1), full(3)
    launch = launcher(way, saxpy, y, x, 2.0, 4, queue=[theirs] * has_queue, global_size=4)
    launch()
    launch()
    assert files_run_by(launch) <= {__file__}
    assert y.get().tolist() == [19] * 4


@WAYS
def test_written_array_alone_gets_the_launchs_event(saxpy, full, way):
    y, x = full(1), full(3)
    x.finish()
    launch = launcher(way, saxpy, y, x, 2.0, 4, global_size=4)
    for _ in range(20):
        launch()
    assert (len(y.events), len(x.events)) == (1, 0)


@WAYS
def test_other_queues_of_pyopencl_are_ordered_by_the_arrays_events(cl, kernels, theirs, full, way):
    x, other = full(0), cl.CommandQueue(theirs.context)
    launch = launcher(way, kernels.slow_increment, x, SLOW, global_size=4)
    kernels.slow_increment(x.with_queue(other), 2 * SLOW, global_size=4)
    launch()
    theirs.flush()
    assert x.get(other).tolist() == [2] * 4


@pytest.mark.parametrize("way", ["prepared", "recorded"])
def test_bound_array_is_ordered_at_each_launch(kernels, queue, theirs, full, way):
    x = full(0)
    launch = launcher(way, kernels.slow_increment, x, SLOW, queue=[queue], global_size=4)
    kernels.slow_increment(theirs, x.base_data, 2 * SLOW, global_size=4)
    launch()
    assert x.get().tolist() == [2] * 4


def test_argument_that_is_set_takes_the_old_ones_place(kernels, full):
    old, new = full(1), full(2)
    step, sequence = kernels.saxpy.prepare(old, full(3), 1.0, 4, global_size=4), hk.Sequence()
    sequence.add(step)
    step.set(0, new)
    sequence.set(0, 0, new)
    old.finish()
    step()
    sequence.replay()
    assert (len(old.events), old.get().tolist(), new.get().tolist()) == (0, [1] * 4, [8] * 4)


def test_own_array_is_ordered_when_the_queue_is_left_out(kernels, queue, full):
    y, x = hk.Array.zeros(queue, 4, np.float32), full(0)
    kernels.slow_increment(queue, y, SLOW, global_size=4)
    kernels.saxpy(x, y, 1.0, 4, global_size=4)
    kernels.slow_increment(x, SLOW, global_size=4)
    kernels.saxpy(y, x, 2.0, 4, global_size=4)
    assert y.to_host(queue).tolist() == [5] * 4


def test_queue_is_that_of_the_first_array_that_has_one(kernels, full):
    class Wrapped:
        def __hotkern_argument__(self):
            return x

    y, x = full(1), full(3)
    kernels.saxpy(y.with_queue(None), Wrapped(), 2.0, 4, global_size=4)
    assert y.get().tolist() == [7] * 4
    with pytest.raises(hk.ArgumentError, match="a queue is needed"):
        kernels.saxpy(y.with_queue(None), None, 2.0, 0, global_size=4)
    with pytest.raises(hk.ArgumentError, match="no queue yet"):
        hk.Sequence().replay()


def test_views_of_pyopencl_are_followed(cl, kernels, theirs, full):
    x = cl.array.to_device(theirs, np.arange(2048, dtype=np.float32))
    y = full(0)
    kernels.saxpy(y, x[1024:], 1.0, 4, global_size=4)
    decorated_saxpy(y, x[7::-2], 1.0, 4)
    kernels.saxpy(full(0, size=0), x[:0], 1.0, 0, global_size=4)
    assert y.get().tolist() == [1031, 1030, 1029, 1028]


def test_wrong_arrays_of_pyopencl_are_refused(cl, kernels, theirs, full):
    x = full(1)
    elsewhere = cl.CommandQueue(cl.Context(theirs.context.devices))
    constant = cl.Buffer(theirs.context, cl.mem_flags.READ_ONLY, 16)
    for y, words in (
        (x.view(np.int32), "array of int"),
        (x[::2], "not contiguous"),
        (cl.array.Array(theirs, 400, np.float32, data=x.data), "it has only 16"),
        (cl.array.Array(theirs, 2, np.float32, data=x.data, offset=2), "whole elements"),
        (cl.array.Array(theirs, 2, np.float32, data=x.data, strides=(-4,)), "outside its memory"),
        (cl.array.Array(theirs, 4, np.float32, data=constant), "const"),
        (cl.array.empty(elsewhere, 4, np.float32), "another context"),
    ):
        with pytest.raises(hk.ArgumentError, match=words):
            kernels.saxpy(theirs, y, x, 1.0, 1, global_size=1)


def test_array_is_let_go_after_the_call_unless_a_view_is_kept(theirs, full):
    kept = []

    @hk.kernel(global_size=lambda y: kept.append(y) or 4)
    def increment(y):
        y[hk.global_id()] += 1

    first, second = full(1), full(5, size=8)
    alive = [weakref.ref(first), weakref.ref(second)]
    increment(first)
    increment(second)
    del first, second, kept[1:]
    gc.collect()
    assert [each() is not None for each in alive] == [True, False]
    assert kept[0].to_host(hk.as_queue(theirs)).tolist() == [2] * 4


def test_lasting_view_keeps_its_array_until_the_work_is_done(cl, kernels, queue, theirs, full):
    x, gate = full(1), cl.UserEvent(theirs.context)
    alive = weakref.ref(x)
    kernels.slow_increment(queue, hk.as_array(queue, x), 1, global_size=4, wait_for=gate)
    del x
    was_kept = alive() is not None
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()
    assert (was_kept, alive()) == (True, None)


@WAYS
def test_array_with_an_exchange_table_runs_on_its_librarys_stream(saxpy, kernels, queue, way):
    tvm_ffi = pytest.importorskip("tvm_ffi")
    own = [hk.Array(queue, np.full(4, value, np.float32)) for value in (1, 2)]
    tensors = list(map(tvm_ffi.from_dlpack, own))
    y, x = map(tvm_ffi.core.DLTensorTestWrapper, tensors)  # the one class with a table that needs no GPU
    with tvm_ffi.use_raw_stream(tensors[0].device, queue.native()):
        launch = launcher(way, saxpy, y, x, 2.0, 4, global_size=4)
        launch()
        kernels.slow_increment(queue, own[1], SLOW, global_size=4)
        assert files_run_by(launch) <= {__file__}
    assert own[0].to_host(queue).tolist() == [11] * 4


def test_format_of_one_byte_fits_bytes_and_its_own_struct(queue):
    text = """
    typedef struct { uchar bits; } fp8_e4m3;
    KERNEL void copy(GLOBAL_MEM uchar *y, GLOBAL_MEM const fp8_e4m3 *x, GLOBAL_MEM const short *wide) { *y = x->bits; }
    """
    copy = hk.Program(queue.context, hk.Source.portable(text)).kernel("copy")
    e4m3, e5m2 = (
        hk.Array(queue, np.array([(bits,)], [(name, "u1")]))
        for bits, name in ((56, "float8_e4m3fn"), (0, "float8_e5m2"))
    )
    copy(queue, e5m2, e4m3, None, global_size=1)
    assert e5m2.to_host(queue).tolist() == [(56,)]
    for arguments, words in (((e4m3, e5m2, None), "float8_e5m2"), ((e5m2, e4m3, e4m3), "wide")):
        with pytest.raises(hk.ArgumentError, match=words):
            copy(queue, *arguments, global_size=1)
