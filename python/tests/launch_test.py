"""Calling kernels: arguments, sizes, events, prepared launches and sequences."""

import enum
import sys
from concurrent.futures import ThreadPoolExecutor

import hotkern as hk
import numpy as np
import pytest

GOOD = [1, 2, 3, 4.0, 5.0, 6 + 7j]


def received(kernels, queue, position, value):
    out = hk.Array.zeros(queue, 7, np.float64)
    kernels.numbers(queue, out, *GOOD[:position], value, *GOOD[position + 1 :], global_size=1)
    values = out.to_host(queue)
    return complex(*values[5:]) if position == 5 else values[position]


@pytest.fixture
def x(queue):
    return hk.Array(queue, np.arange(8, dtype=np.float32))


@pytest.fixture
def y(queue):
    return hk.Array.zeros(queue, 8, np.float32)


def test_saxpy(kernels, queue, x, y):
    assert kernels.saxpy(queue, y, x, 2.0, 6, global_size=8) is None
    assert y.to_host(queue).tolist() == [0, 2, 4, 6, 8, 10, 0, 0]


@pytest.mark.parametrize(
    "position, value, expected",
    [
        (0, 255, 255),
        (0, True, 1),
        (0, np.uint8(7), 7),
        (0, enum.IntEnum("Colour", "red green").green, 2),
        (1, -(2**31), -(2**31)),
        (1, np.int32(-5), -5),
        (1, np.prod((2, 3)), 6),
        (1, np.uint32(6), 6),
        (1, np.array(7, np.uint64), 7),
        (1, np.bool_(True), 1),
        (3, np.int64(3), 3),
        (1, np.array(9, np.int32), 9),
        (2, 2**64 - 2048, 2**64 - 2048),
        (3, 0.1, np.float32(0.1)),
        (3, 2**24 + 1, 2**24),
        (3, -float("inf"), -float("inf")),
        (3, np.float32(0.3), np.float32(0.3)),
        (4, 0.1, 0.1),
        (4, 10**30, 1e30),
        (4, np.float64(0.2), 0.2),
        (5, 1.5, 1.5),
        (5, np.complex64(1 - 2j), 1 - 2j),
        (5, np.array((3, 4), hk.vector(np.float32, 2)), 3 + 4j),
    ],
)
def test_numbers_convert(kernels, queue, position, value, expected):
    for _ in range(2):  # a NumPy scalar takes another way once its type is known
        assert received(kernels, queue, position, value) == expected


@pytest.mark.parametrize(
    "position, value, words",
    [
        (0, 256, "'a' is (uchar|unsigned char).*out of its range"),
        (1, 2**31, "out of its range"),
        (1, 2.0, "'b' is int"),
        (1, np.int64(2**31), "'b' is int.*out of its range"),
        (2, np.int8(-1), "out of its range"),
        (3, np.int32(2**24 + 1), "would be rounded"),
        (1, "1", "argument 2: no kernel takes a str"),
        (1, None, "null buffer"),
        (2, -1, "out of its range"),
        (2, 2**64, "'c'"),
        (3, 1e39, "out of its range"),
        (3, 1j, "complex"),
        (3, np.float64(1), "'d' is float, but the argument is double"),
        (4, np.float32(1), "'e' is double, but the argument is float"),
        (4, 10**400, "too large"),
        (5, np.complex128(1), "'z'"),
        (5, np.zeros(2, np.float32), "on the host"),
    ],
)
def test_numbers_that_do_not_fit_are_refused(kernels, queue, position, value, words):
    for _ in range(2):
        with pytest.raises(hk.ArgumentError, match=words):
            received(kernels, queue, position, value)


def test_arrays_are_checked(kernels, queue, x, y):
    for arguments, words in [
        ((y, x, 1.0), "takes 4 arguments, but 3"),
        ((y, x, 1.0, 8, *range(100)), "but 104 were"),
        ((y.read_only(), x, 1.0, 8), "const"),
        ((y, x.view(np.int32), 1.0, 8), "array of int"),
        ((y, x[::2], 1.0, 4), "not contiguous"),
    ]:
        with pytest.raises(hk.ArgumentError, match=words):
            kernels.saxpy(queue, *arguments, global_size=8)


@pytest.mark.parametrize(
    "sizes",
    [
        {"global_size": (8,), "local_size": [4]},
        {"global_size": np.int64(8), "local_size": None},
        {"at_least": 5, "local_size": 4},
        {"groups": (2, 1, 1), "local_size": (4, 1, 1)},
        {"".join(["global", "_size"]): 8},
    ],
)
def test_ways_to_give_sizes(kernels, queue, x, y, sizes):
    kernels.saxpy(queue, y, x, 1.0, 8, **sizes)
    assert y.to_host(queue).tolist() == list(range(8))


@pytest.mark.parametrize(
    "keywords, words",
    [
        ({}, "global"),
        ({"global_size": -1}, "global_size cannot be negative"),
        ({"global_size": (8, -1)}, "global_size cannot be negative"),
        ({"global_size": 8.0}, "global_size takes integers, not float"),
        ({"global_size": 2**70}, "too large"),
        ({"global_size": ()}, "one to three"),
        ({"global_size": (1, 1, 1, 1)}, "one to three"),
        ({"global_size": 8, "local_size": 3}, "divide"),
        ({"global_size": 8, "grid": 1}, "no keyword 'grid'"),
        ({"global_size": 8, "wait_for": [1]}, "cannot wait for a int"),
    ],
)
def test_bad_keywords_are_refused(kernels, queue, x, y, keywords, words):
    with pytest.raises(TypeError, match=words):
        kernels.saxpy(queue, y, x, 1.0, 8, **keywords)


def test_a_forgotten_queue_is_named(kernels, x, y):
    with pytest.raises(TypeError, match="a queue is needed"):
        kernels.saxpy(y, x, 1.0, 8, global_size=8)
    with pytest.raises(TypeError, match="takes a queue"):
        kernels.saxpy()


def test_with_offset_and_local_memory(kernels, queue, x):
    view = x[1::3]
    kernels.mark(queue, hk.with_offset(view), *view.element_strides, -1, global_size=view.size)
    kernels.reverse(queue, x, hk.local(4, np.float32), 10, global_size=8, local_size=4)
    assert x.to_host(queue).tolist() == [13, 12, 9, 10, 9, 16, 15, 9]


def test_own_types_and_native_handles_as_arguments(kernels, queue, x, y):
    class Grid:
        def __hotkern_argument__(self):
            return y

    kernels.saxpy(queue, Grid(), hk.native_buffer(x.native(), np.float32, read_only=True), 1, 8, global_size=8)
    kernels.saxpy(queue, y.buffer, x, 1, 8, global_size=8)
    assert y.to_host(queue).tolist() == list(range(0, 16, 2))


def test_structs_arrive_whole_or_are_refused(queue):
    body = hk.struct("Body", [("flag", np.uint8), ("place", hk.vector(np.float32, 4)), ("ids", np.int32, 3)])
    text = "KERNEL void put(GLOBAL_MEM Body *all, Body one) { all[1] = one; all[1].ids[2] += all[0].flag; }"
    put = hk.Program(queue.context, hk.Source.portable(text), structs=[body]).kernels.put
    host = np.array([(5, (0, 0, 0, 0), (0, 0, 0)), (1, (1, 2, 3, 4), (7, 8, 9))], body)
    bodies = hk.Array(queue, host[[0, 0]])
    put(queue, bodies, host[1], global_size=1)
    result = bodies.to_host(queue)[1]
    assert (result["place"].tolist(), result["ids"].tolist()) == ((1, 2, 3, 4), [7, 8, 14])

    formats = [body[name] for name in body.names]
    moved = np.dtype({"names": body.names, "formats": formats, "offsets": [0, 16, 36], "itemsize": 48})
    with pytest.raises(hk.ArgumentError, match="ids"):
        put(queue, bodies, np.zeros((), moved), global_size=1)


def test_events_order_queues_and_tell_times(kernels, queue, y):
    queue.finish()
    first = hk.Queue(queue.context, timing=True)
    done = kernels.slow_increment(first, y, 500_000, global_size=8, event=True)
    copy = hk.Array.empty(queue, 8, np.float32)
    copy.copy_from(queue, y, wait_for=[done, None])
    assert copy.to_host(queue).tolist() == [1] * 8
    assert done.done() and done.milliseconds() > 0


def test_prepared_launch(kernels, queue, x, y):
    launch = kernels.saxpy.prepare(queue, y, x, 1.0, 8, global_size=8)
    launch()
    launch.set(2, 10)
    with pytest.raises(hk.ArgumentError):
        launch.set(3, 0.5)
    launch.set_sizes(global_size=4)
    launch(event=True).wait()
    assert y.to_host(queue).tolist() == [0, 11, 22, 33, 4, 5, 6, 7]
    with pytest.raises(TypeError, match="only wait_for and event"):
        launch(global_size=8)


def test_sequence(kernels, queue, x, y):
    host, out = hk.pinned_array(queue, 8, np.float32), hk.pinned_array(queue, 8, np.float32)
    sequence = hk.Sequence(queue)
    sequence.add_write(x, host)
    step = sequence.add(kernels.saxpy, y, x, 1.0, 8, global_size=8)
    sequence.add_copy(x, y)
    sequence.add(kernels.saxpy.prepare(queue, x, y, 1.0, 8, global_size=8))
    sequence.add_read(x, out)
    host[:] = 1
    sequence.replay(event=True).wait()
    assert (len(sequence), out.tolist()) == (5, [2] * 8)
    host[:] = 2
    sequence.set(step, 2, 3)
    assert sequence.replay() is None
    queue.finish()
    assert out.tolist() == [14] * 8


def test_threads_share_a_kernel(kernels, context):
    def work(number):
        queue = hk.Queue(context)
        x, y = hk.Array(queue, np.ones(8, np.float32)), hk.Array.zeros(queue, 8, np.float32)
        for _ in range(100):
            kernels.saxpy(queue, y, x, number, 8, global_size=8)
        return y.to_host(queue)[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == list(range(0, 800, 100))


def test_launches_leak_no_references(kernels, queue, x, y):
    a, sizes = np.array(1, np.float32), (8,)
    watched = (queue, x, a, sizes, hk.Kernel)
    saxpy = kernels.saxpy
    before = [sys.getrefcount(value) for value in watched]
    for _ in range(20):
        saxpy(queue, y, x, a, 8, global_size=sizes)
        saxpy.prepare(queue, y, x, a, 8, global_size=sizes)()
    assert [sys.getrefcount(value) for value in watched] == before
