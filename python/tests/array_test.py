"""Arrays, buffers and dtypes, held against NumPy."""

import gc
import random
import weakref

import hotkern as hk
import numpy as np
import pytest

PAIR = np.dtype([("key", np.int16), ("value", np.float64, (2, 2))], align=True)


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLqQefdFD", PAIR, hk.vector(np.int32, 3)], ids=str)
def test_values_come_back(queue, dtype):
    host = np.arange(12).astype(dtype).reshape(3, 4)
    array = hk.Array(queue, host)
    assert (array.dtype, array.shape, array.strides, array.nbytes) == (host.dtype, (3, 4), host.strides, host.nbytes)
    np.testing.assert_array_equal(array.to_host(queue), host)


@pytest.mark.parametrize("host", [np.float32(2), np.zeros((0, 3)), [[1, 2], [3, 4]], np.arange(6).reshape(2, 3).T])
def test_any_array_like_is_copied(queue, host):
    np.testing.assert_array_equal(hk.Array(queue, host).to_host(queue), np.asarray(host), strict=True)


@pytest.mark.parametrize("dtype", [object, "U3", ">f4", np.longdouble, "M8[s]"])
def test_dtypes_of_no_device_are_refused(queue, dtype):
    with pytest.raises(hk.ArgumentError, match="dtype"):
        hk.Array.empty(queue, 1, dtype)


def test_views_are_numpys(queue):
    host = np.arange(120, dtype=np.int32).reshape(4, 5, 6)
    array = hk.Array(queue, host)
    chance = random.Random(1)

    def part():
        ends = [chance.choice([None, *range(-7, 8)]) for _ in range(2)]
        return chance.choice([chance.randrange(-4, 4), slice(*ends, chance.choice([None, 1, 2, -1, -3]))])

    for _ in range(200):
        key = [part() for _ in range(chance.randrange(4))]
        if chance.random() < 0.3:
            key.insert(chance.randrange(len(key) + 1), ...)
        np.testing.assert_array_equal(array[tuple(key)].T.to_host(queue), host[tuple(key)].T, strict=True)
    np.testing.assert_array_equal(array.reshape(-1, 3).to_host(queue), host.reshape(-1, 3))
    np.testing.assert_array_equal(array.transpose(1, 0, 2).to_host(queue), host.transpose(1, 0, 2))
    assert [row.offset for row in array] == [0, 30, 60, 90]


@pytest.mark.parametrize("key", [4, (0, 0), [0], True, 1.0, (..., ...)])
def test_bad_indices_raise_index_error(queue, key):
    with pytest.raises(IndexError):
        hk.Array.empty(queue, 4, np.int8)[key]


def test_writes_reach_only_the_view(queue):
    array = hk.Array.zeros(queue, (3, 4), np.int32)
    array[:, 1].fill(queue, 7)
    array[0, 2:].write(queue, [1, 2])
    array[2, ::-1].copy_from(queue, array[0])
    assert array.to_host(queue).tolist() == [[0, 7, 1, 2], [0, 7, 0, 0], [2, 1, 7, 0]]


def test_host_arrays_must_fit(queue):
    array = hk.Array.zeros(queue, 4, np.uint8)
    for call in (
        lambda: array.write(queue, np.zeros(4, np.int8)),
        lambda: array.write(queue, np.zeros(5, np.uint8)),
        lambda: array.to_host(queue, np.zeros(8, np.uint8)[::2]),
        lambda: array.read_only().write(queue, [1, 2, 3, 4]),
        lambda: array.fill(queue, 256),
        lambda: array.fill(queue, 0.5),
        lambda: array.reshape(3, -1),
    ):
        with pytest.raises(hk.ArgumentError):
            call()
    with pytest.raises(TypeError, match="to_host"):
        np.asarray(array)


def test_asynchronous_copies_keep_the_host_array_until_they_are_done(queue):
    array, host, out = hk.Array.empty(queue, 1000, np.float64), np.arange(1000.0), np.zeros(1000)
    alive = weakref.ref(host)
    array.write_async(queue, host)
    del host
    gc.collect()
    assert alive() is not None
    array.read_async(queue, out).wait()
    assert alive() is None
    np.testing.assert_array_equal(out, np.arange(1000.0))


def test_buffers(queue):
    buffer = hk.Buffer(queue, 8)
    buffer.fill(queue, b"ab")
    buffer.sub_buffer(2, 4).write(queue, np.array([0x3231], np.uint16))
    assert buffer.to_host(queue) == b"ab12abab"
    assert hk.Array.from_buffer(buffer, np.uint8, (2, 2), offset=1).to_host(queue).tobytes() == b"b12a"
    assert hk.Array.from_buffer(buffer, np.uint8, 3, element_strides=[3]).to_host(queue).tobytes() == b"a2a"


def test_scratch_arrays_share_memory_only_where_they_may(queue):
    plan = hk.ScratchPlan()
    first = plan.add(1024, np.float32)
    second = plan.add((32, 32), np.int32, live_with=[first])
    plan.add(512, np.float64, live_with=[second])
    arrays = hk.ScratchArrays(queue, plan)
    arrays[first].fill(queue, 1)
    arrays[second].fill(queue, 2)
    assert (arrays.nbytes, arrays[second].shape, arrays[first].to_host(queue).max()) == (8192, (32, 32), 1)
