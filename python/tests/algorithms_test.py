"""Maps, reductions, scans and compactions against NumPy, on seeded random arrays and views."""

import copy
import math
import operator
import pickle
from collections import namedtuple

import hotkern as hk
import numpy as np
import pytest
from hotkern._accumulators import typed_identity

SCALE = 2
SIZES = [0, 1, 5, 1023, 11_264, 70_001, 400_003]


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def some(context):
    """Picks the cases. A CPU's driver compiles slowly, so it takes only the first few."""
    return lambda count, *cases: cases[:count] if context.device.type == "cpu" else cases


def noise(rng, shape, dtype):
    """Small whole numbers, whose sums are exact in any order."""
    return rng.integers(0 if np.dtype(dtype).kind in "ub" else -3, 4, shape).astype(dtype)


def compose(first, second):
    """Of two maps x -> a x + b. It is associative, and does not commute."""
    return first[0] * second[0], first[1] * second[0] + second[1]


def composed(numbers):
    """Each prefix of the maps x -> (n | 1) x + n, modulo 2**32."""
    a, b = numbers | np.uint32(1), numbers.copy()
    distance = 1
    while distance < len(a):
        a[distance:], b[distance:] = compose((a[:-distance], b[:-distance]), (a[distance:], b[distance:]))
        distance *= 2
    return a, b


def test_map_takes_any_length_and_alignment(queue, rng, some):
    blend = hk.map(lambda a, b, k: a // k + b if b > 0 else -a)
    for first, second, result in some(1, ("i4", "i1", "i8"), ("i2", "?", "i2"), ("f4", "f2", "f2"), ("i1", "u1", "?")):
        a, b = noise(rng, 5000, first) * 9, noise(rng, 5000, second)
        on_device = hk.Array(queue, a), hk.Array(queue, b)
        for begin, end in (0, 0), (0, 1), (0, 4999), (0, 4096), *some(0, (1, 4000), (16, 37)):
            out = hk.Array.zeros(queue, 5000, result)
            blend(queue, out[begin:end], *(array[begin:end] for array in on_device), 7)
            expected = np.zeros(5000, result)
            expected[begin:end] = np.where(b > 0, a // 7 + b, -a)[begin:end].astype(result)
            np.testing.assert_array_equal(out.to_host(queue), expected)


def test_contiguous_map_uses_wide_accesses_unless_it_asks_for_its_id():
    x = np.zeros(8, np.float32)
    for api in "opencl", "cuda":
        assert "float4" in hk.map(operator.add).source(x, x, x, api=api)
        assert "float4" not in hk.map(lambda v: v + hk.global_id()).source(x, x, api=api)


def test_map_reads_all_before_it_writes_and_follows_its_globals(queue, monkeypatch):
    host = np.arange(16, dtype=np.float32).reshape(4, 4)
    x = hk.Array(queue, host)
    scale = hk.map(lambda v: v * SCALE)
    scale(queue, x, x.T)
    monkeypatch.setitem(globals(), "SCALE", 3)
    scale(queue, x, x)
    np.testing.assert_array_equal(x.to_host(queue), host.T * 6)


def test_sum_and_maximum_are_numpys(queue, rng, some):
    for dtype in some(1, "i1", "?", "u1", "f2", "f4", "u4", "i8", "f8", "c8"):
        host = noise(rng, SIZES[-1], dtype)
        x = hk.Array(queue, host)
        for key in *(slice(size) for size in SIZES[3:]), *some(0, slice(0), slice(1, 9), slice(None, None, -3)):
            total = hk.reduce(operator.add, 0)(queue, x[key])
            expected = host[key].sum(dtype=np.float32 if dtype == "f2" else None)
            assert (total, total.dtype) == (expected, expected.dtype)
        for extreme, identity in some(0, (max, -math.inf), (min, math.inf)) if dtype != "c8" else ():
            expected = extreme(host.min(), host.max())
            assert hk.reduce(extreme, identity)(queue, x) == expected
    values = np.array([1, np.nan, 5] * 9, np.float32)
    assert math.isnan(hk.reduce(max, -math.inf)(queue, hk.Array(queue, values)))


def test_reduction_keeps_the_order_of_tuples(queue, rng):
    host = rng.integers(0, 2**32, SIZES[-2], np.uint32)
    x, expected = hk.Array(queue, host), composed(host)
    affine = namedtuple("affine", "a b")
    whole = hk.reduce(compose, affine(np.uint32(1), np.uint32(0)), lambda n: (n | 1, n))
    for size in SIZES[-3:-1]:
        assert whole(queue, x[:size]) == affine(expected[0][size - 1], expected[1][size - 1])


def test_reduction_along_each_axis_is_numpys(queue, rng, some):
    shapes = [(3, 1, 50), (2, 4100, 3), (0, 5, 4), (7, 33, 4101), (300, 2, 16), (1, 1, 70_001)]
    for local_size in some(1, 16, None):
        dot = hk.reduce(operator.add, 0, operator.mul, local_size=local_size)
        for shape in shapes if local_size is None else [shapes[1]]:
            a, b = noise(rng, shape, "f4"), noise(rng, shape[::-1], "f4")
            arrays = hk.Array(queue, a), hk.Array(queue, b).T
            for axis in 0, 1, -1:
                np.testing.assert_array_equal(dot(queue, *arrays, axis=axis).to_host(queue), (a * b.T).sum(axis))


def test_reduction_may_write_into_its_input(queue, rng):
    host = noise(rng, (40, 70), "i4")
    x = hk.Array(queue, host)
    hk.reduce(min, math.inf).into(queue, x[-1:, :], x, axis=0)
    np.testing.assert_array_equal(x.to_host(queue)[-1], host.min(0))


def test_argmin_and_argmax_follow_numpy_on_ties_and_nan(queue, rng, some):
    for dtype in some(1, "f4", "f2", "f8", "i1", "?", "u4", "i8", "u8"):
        host = noise(rng, (5, 9000), dtype)
        if host.dtype.kind == "f":
            host[1], host[2, [8000, 77]], host[3] = -np.inf, np.nan, np.inf
        x = hk.Array(queue, host)
        for ours, numpys in some(1, (hk.argmax, np.argmax), (hk.argmin, np.argmin)):
            assert ours(queue, x) == numpys(host)
            for axis in some(1, 1, 0):
                np.testing.assert_array_equal(ours(queue, x, axis=axis).to_host(queue), numpys(host, axis))


def test_scans_are_numpys(queue, rng, some):
    for dtype, result in some(1, ("i1", "i4"), ("f4", "f4"), ("?", "i8"), ("u1", "u1"), ("f8", "f8"), ("f2", "f4")):
        host = noise(rng, SIZES[-1], dtype)
        x, running = hk.Array(queue, host), hk.scan(operator.add, 0, local_size=128)
        for key in *(slice(size) for size in SIZES[1:]), *some(0, slice(0), slice(3, None), slice(None, None, -2)):
            expected = np.cumsum(host[key], dtype=result)
            out = hk.Array.empty_like(queue, expected)
            running.inclusive(queue, out, x[key])
            np.testing.assert_array_equal(out.to_host(queue), expected)
            for exclusive in some(0, running.exclusive):
                exclusive(queue, out, x[key])
                np.testing.assert_array_equal(out.to_host(queue), expected - host[key].astype(result))


def test_scan_runs_in_place_with_pythons_max(queue, rng):
    host = rng.integers(0, 10**6, 3000).astype(np.int32)
    x = hk.Array(queue, host)
    hk.scan(max, 0).inclusive(queue, x, x)
    np.testing.assert_array_equal(x.to_host(queue), np.maximum.accumulate(host))


@pytest.mark.parametrize(
    ("identity", "values", "out", "may_grow", "expected"),
    [
        (0, "u1", None, True, np.uint64(0)),
        (0, "u1", None, False, np.uint8(0)),
        (-1, "u4", "u4", False, np.int64(-1)),
        (math.inf, "i1", "i1", False, np.int32(127)),
        (-math.inf, "i8", None, False, np.int64(-(2**63))),
        (0, "f4", "f8", True, np.float64(0)),
        (0, "i2", "f2", True, np.int64(0)),
        (1.0, "i4", None, True, np.float64(1)),
        (np.float16(0), "f4", None, True, np.float32(0)),
        (np.int32(0), "u8", None, True, np.uint64(0)),
    ],
)
def test_values_are_combined_in_a_type_that_holds_them(identity, values, out, may_grow, expected):
    typed = typed_identity(identity, np.dtype(values), out and np.dtype(out), may_grow=may_grow, single_precision=False)
    np.testing.assert_array_equal(typed, expected, strict=True)


def test_compaction_is_numpys(queue, rng, some):
    for dtype in some(1, "f4", "i1", "c16"):
        host, mask = noise(rng, SIZES[-2], dtype), rng.random(SIZES[-2]) < 0.3
        x, keep = hk.Array(queue, host), hk.Array(queue, mask)
        for size in 0, *some(1, SIZES[-2], *SIZES[1:-2]):
            out, expected = hk.Array.full(queue, 30_000, 9, dtype), host[:size][mask[:size]]
            assert hk.compact(lambda _, kept: kept)(queue, out, x[:size], keep[:size]) == len(expected)
            np.testing.assert_array_equal(out.to_host(queue), np.r_[expected, [9] * (30_000 - len(expected))])
        for _ in some(0, "indices"):
            indices = hk.Array.empty(queue, len(host), np.int32)
            count = hk.compact().indices(queue, indices, x[::-1])
            np.testing.assert_array_equal(indices.to_host(queue)[:count], np.flatnonzero(host[::-1]))


def test_arrays_of_pyopencl_need_no_queue(cl, queue):
    theirs = cl.CommandQueue(hk.to_pyopencl(queue.context))
    x = cl.array.to_device(theirs, np.arange(10, dtype=np.float32))
    hk.map(lambda v: 9 - v)(x, x)
    inside = hk.reduce(operator.add, 0, lambda v, ends: ends[0] <= v < ends[1])
    assert (inside(x, (2, 6)), inside(x, (1, 99)), x.get()[0]) == (4, 9, 9)


def test_misuse_is_refused_with_the_remedy(queue):
    x, row = hk.Array.empty(queue, (2, 300), np.float32), hk.Array.empty(queue, 3, np.int8)
    total = hk.reduce(operator.add, 0)
    for action, words in (
        (lambda: hk.map(operator.neg)(queue, x, x.T), "one shape"),
        (lambda: hk.map(3), "must be a function"),
        (lambda: hk.reduce(operator.sub, 0), "not associative"),
        (lambda: hk.reduce(operator.add, (0, 0)), "part by part"),
        (lambda: hk.scan(max, 0).inclusive(queue, x.read_only(), x), "its output must be"),
        (lambda: hk.reduce(operator.add, 10)(queue, x), "identity of this operator is 0"),
        (lambda: hk.reduce(operator.add, "0"), "an identity is a number"),
        (lambda: hk.scan(max, 0, global_size=4), "its own sizes"),
        (lambda: total(queue, x, axis=2), "no axis 2"),
        (lambda: total(queue, x, axis=(0, 1)), "one integer"),
        (lambda: total.into(queue, row, x, axis=1), r"shape \(2"),
        (lambda: total(queue, 5), "needs an array"),
        (lambda: hk.argmax(queue, x[:0]), "no element"),
        (lambda: hk.argmin(queue, x, axis=1, out=row[:2]), "cannot hold"),
        (lambda: hk.compact().into(queue, x, row[:1], x), "cannot hold"),
    ):
        with pytest.raises(hk.ArgumentError, match=words):
            action()
    for action, words in (
        (lambda: hk.map(lambda v: v / 2)(queue, row, row), "lose its fraction"),
        (lambda: hk.scan(operator.add, 0).inclusive(queue, row, x[0, :3]), "lose its fraction"),
        (lambda: total(queue, x, x), "makes one value"),
        (lambda: hk.map(lambda pair: pair[0][0, 0])(queue, x, (x, 1)), "an argument of its own"),
        (lambda: hk.reduce(lambda a, b: a.nothing, 0)(queue, x), "nothing"),
    ):
        with pytest.raises(hk.TraceError, match=words) as caught:
            action()
        assert caught.value.file == __file__


def test_algorithms_can_be_shown_copied_and_made_again():
    made = [hk.reduce(operator.add, 0, abs) for _ in range(2)]
    assert made[0] is made[1]
    assert hk.map(lambda v: v * len(made)) is not hk.map(lambda v: v * len(made))
    for same in made[0], pickle.loads(pickle.dumps(made[0])), copy.deepcopy(made[0]):
        assert repr(same) == "<hotkern.Reduction of add, 0, abs>"


@pytest.fixture
def gpu_queue(queue):
    if queue.device.type != "gpu":
        pytest.skip("needs a GPU")
    return queue


def test_float_scan_gives_the_same_bits_on_two_busy_queues(gpu_queue, rng):
    host = rng.standard_normal(30_000_001, np.float32)
    queues, running = [gpu_queue, hk.Queue(gpu_queue.context)], hk.scan(operator.add, 0)
    x = hk.Array(gpu_queue, host)
    outs = [hk.Array.empty_like(queues[number % 2], x) for number in range(6)]
    for number, out in enumerate(outs):
        running.inclusive(queues[number % 2], out, x)
    first, *others = (out.to_host(queues[number % 2]) for number, out in enumerate(outs))
    np.testing.assert_allclose(first, np.cumsum(host, dtype=float), atol=0.02)
    assert all(np.array_equal(first, other) for other in others)


def test_arrays_may_have_more_than_2_to_the_31_elements(gpu_queue):
    queue, size = gpu_queue, 2**31 + 77
    x = hk.Array.ones(queue, size, np.uint8)
    x[-5:-4].fill(queue, 3)
    hk.map(lambda v: v * 3)(queue, x, x)
    assert hk.reduce(operator.add, 0)(queue, x) == 3 * size + 6
    assert hk.reduce(operator.add, 0)(queue, x.reshape(5, -1), axis=1).to_host(queue).sum() == 3 * size + 6
    assert hk.argmax(queue, x) == size - 5
    found = hk.Array.empty(queue, 1, np.int64)
    assert (hk.compact(lambda v: v > 3).indices(queue, found, x), found.item(queue)) == (1, size - 5)
    hk.scan(operator.add, 0).inclusive(queue, x, x)
    assert x[-1].item(queue) == (3 * size + 6) % 256


def test_tensors_need_no_queue_and_can_be_captured(torch):
    x = torch.randint(-3, 4, (700, 999), device="cuda").bfloat16()
    y, sums = torch.empty_like(x), torch.empty(x.shape, device="cuda")
    hk.map(lambda v, k: v * k)(y, x, 2)
    assert torch.equal(y, 2 * x) and y._version == 1
    assert hk.reduce(operator.add, 0)(x.T) == x.float().sum().item()
    assert torch.equal(torch.from_dlpack(hk.argmax(x, axis=1)), x.argmax(1))
    graph, running = torch.cuda.CUDAGraph(), hk.scan(operator.add, 0)
    with torch.cuda.graph(graph):
        running.inclusive(sums, x)
    for _ in range(3):
        x.neg_()
        graph.replay()
        assert torch.equal(sums.flatten(), x.float().flatten().cumsum(0))


def test_identities_of_bits_and_truths_mean_what_they_do_in_numpy(queue):
    large = np.uint64([2**63 + 1, 2**63 + 3])
    x = hk.Array(queue, large)
    for ufunc, identity in ((np.bitwise_and, -1), (np.logical_or, 0), (np.add, np.False_)):
        total, expected = hk.reduce(ufunc, identity)(queue, x), ufunc.reduce(large)
        assert (total, total.dtype) == (expected, expected.dtype)
