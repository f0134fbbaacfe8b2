"""Numbers of 16 bits in kernels, and runs of elements."""

import hotkern as hk
import ml_dtypes
import numpy as np
import pytest

HALVES = pytest.mark.parametrize("half", [np.float16, ml_dtypes.bfloat16])


def same(found, expected):
    """To the bit, but any NaN is like another."""
    are_nan = np.isnan(found) & np.isnan(expected)
    return (are_nan | (found.view(f"u{found.itemsize}") == expected.view(f"u{found.itemsize}"))).all()


@HALVES
@np.errstate(all="ignore")
def test_halves_widen_exactly_and_round_to_even(queue, half):
    @hk.kernel
    def convert(wide, rounded, every, near, factor):
        i = hk.global_id()
        wide[i] = every[i]
        for k in range(4):
            rounded[0, i, k] = near[i, k]
        hk.store(rounded[1, i], 0, hk.load(near[i], 0, 4))
        hk.store(rounded[2, i], 0, [every[i] * factor, half(i), every[i] + half(1.5), every.dtype.type(0.1)])

    every = np.arange(2**16, dtype=np.uint16).view(half)
    ties = ((every.astype(np.float64) + np.roll(every, -1).astype(np.float64)) / 2).astype(np.float32)
    near = np.stack([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), every.astype(np.float32)], 1)
    wide, rounded = hk.Array.zeros(queue, 2**16, np.float32), hk.Array.zeros(queue, (3, 2**16, 4), half)
    convert(queue, wide, rounded, hk.Array(queue, every), hk.Array(queue, near), half(0.3))

    exact, found = every.astype(np.float32), rounded.to_host(queue)
    assert same(wide.to_host(queue), exact)
    assert same(found[0], near.astype(half))
    assert same(found[1], near.astype(half))
    others = [exact * np.float32(half(0.3)), np.arange(2**16), exact + 1.5, np.full(2**16, 0.1)]
    assert same(found[2], np.stack(others, 1).astype(half))


@HALVES
def test_atomics_on_halves_leave_their_neighbours_alone(queue, half):
    @hk.kernel
    def count(bins, tickets):
        i, own = hk.global_id(), hk.shared(bins.dtype, 3)
        if hk.local_id() < 3:
            own[hk.local_id()] = 0
        hk.barrier()
        tickets[i] = hk.atomic_add(bins[i % 3], 1)
        hk.atomic_sub(own[i % 3], 0.5)
        hk.atomic_max(bins[3], i % 100 - 50)
        hk.atomic_min(bins[4], 30 - i % 100)
        hk.atomic_compare_exchange(bins[5], 0, 7)
        hk.atomic_compare_exchange(bins[6], 1, 7)
        hk.atomic_exchange(bins[7], -2)
        hk.barrier()
        if hk.local_id() == 0:
            hk.atomic_add(bins[8], own[1])

    memory, tickets = hk.Array.zeros(queue, 11, half), hk.Array.zeros(queue, 600, np.float32)
    count(queue, memory[1:10], tickets, global_size=600, local_size=60)
    assert memory.to_host(queue).tolist() == [0, 200, 200, 200, 49, -69, 7, 0, -2, -100, 0]
    assert (np.sort(tickets.to_host(queue).reshape(200, 3), 0).T == np.arange(200)).all()


@pytest.mark.parametrize(("dtype", "count"), [(np.int8, 8), (np.float16, 16), (np.float32, 6)])
def test_runs_stop_at_the_ends_of_rows_of_any_alignment(queue, dtype, count):
    @hk.kernel
    def copy(padded, y, x):
        k, row = hk.global_id(0), hk.global_id(1)
        start = count * (k - 1) + row % 2
        values = hk.load(x[row], start, count, fill=-1)
        hk.store(padded[row], count * k, values)
        hk.store(y[row], start, [value + 1 for value in values])

    host = np.random.default_rng(3).integers(-100, 100, (2, 16, 102)).astype(dtype)
    runs = 51 // count + 3
    for view in np.s_[:, 2:53], np.s_[:, ::2]:
        y, x = (hk.Array(queue, each) for each in host)
        padded = hk.Array.zeros(queue, (16, runs * count), dtype)
        copy(queue, padded, y[view], x[view], global_size=(runs, 16), local_size=(1, 16))
        expected = host[0].copy()
        expected[view] = host[1][view] + 1
        assert (y.to_host(queue) == expected).all()
        for row, found in enumerate(padded.to_host(queue)):
            whole = np.pad(host[1][view][row], (count - row % 2, 4 * count), constant_values=-1)
            assert (found == whole[: found.size]).all()


def test_bfloat16_needs_no_package(run_python):
    """PyTorch's tensors have this dtype where ml_dtypes has not been imported."""
    script = """
    @hk.task
    def third(x, error):
        rounded = x.dtype.type(np.float32(1 / 3) + x[0])
        x[0], error[0] = rounded, rounded - 1 / 3

    queue = hk.Queue(hk.Context())
    x, error = hk.Array.zeros(queue, 1, [("bfloat16", "u2")]), hk.Array.zeros(queue, 1, np.float32)
    third(queue, x, error)
    print(hex(x.to_host(queue).view("u2")[0]), round(float(error.to_host(queue)[0]), 5))
    """
    assert run_python(script) == "0x3eab 0.00065"
