"""A Python int that outgrows 64 bits gives its true result or raises, and ordinary counters pay nothing for that."""

import hotkern as hk
import numpy as np
import pytest
from decorated import agrees, run


def after_a_branch(m, n):
    p = m * m
    if n > 0:
        p += 1
    return p % 1000


def factorial(m, n):
    p = 1
    for k in range(1, n):
        p *= k
    return p % 1009


def fibonacci(m, n):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    return a % 1000


def doubling(m, n):
    p = 1
    while n > 0:
        p, n = p * 2, n - 1
    return p % 1000


def hashed(m, n):
    h = 0
    for k in range(n):
        h = h * 31 + k
    return h > m


def mean(m, n):
    total = 0
    for _ in range(n):
        total += m << 20
    return int(total / n / 2**20)


def shifted_in_a_choice(m, n):
    return (1 << n if m else 3) % 1000


def mixed_bits(m, n):
    return (m * m ^ n) % 1000


RAISING = [
    *(after_a_branch, factorial, fibonacci, doubling, hashed, mean, shifted_in_a_choice, mixed_bits),
    lambda m, n: m**3 // 7 % 1000,
    lambda m, n: 3**n > m,
    lambda m, n: m * m // n % 1000,
    lambda m, n: m * m * m * m // m % 1000,
    lambda m, n: max(m * m, n) % 1000,
    lambda m, n: (m * m, 5)[n % 2] % 1000,
]


@hk.task
def one_of(out, functions, chosen, given):
    for position, function in enumerate(functions):
        if position == chosen:
            out[0] = function(int(given[0]), int(given[1]) % 2**20)


def test_what_cannot_be_computed_raises_at_its_line(queue):
    out = hk.Array.zeros(queue, 1, np.int64)
    for position, function in enumerate(RAISING):
        one_of(queue, out, tuple(RAISING), position, hk.Array(queue, np.array([12345, 14])))
        assert out.to_host(queue)[0] == function(12345, 14), position
        with pytest.raises(hk.BoundsError, match="outgrown") as caught:
            one_of(queue, out, tuple(RAISING), position, hk.Array(queue, np.array([2**40 + 1, 100])))
        assert 0 <= caught.value.line - function.__code__.co_firstlineno <= 3, position


def test_what_can_be_computed_does_not_raise(queue):
    def compute(out, given, n):
        a, b = int(given[0]), int(given[1])
        h = wrapped = 0
        for k in range(n):
            h, wrapped = h * 31 + k, wrapped * 33 + a
        out[0], out[1], out[2] = h & 0xFFFFFFFF, wrapped % 2**40, (a * b) ** 2 % 1009
        out[3], out[4], out[5] = (a + b) // 2, (a * 31 + 7) % 1000003, 1 if (a >> 30 << 32) * 2**32 else 0
        out[6], out[7] = given[0] < a * b, min(a * b, n) % 7 + a * b // a % 7

    given, expected = np.array([2**63 - 5, 2**63 - 9]), np.zeros(8, np.int64)
    compute(expected, given.tolist(), 100)
    assert run(queue, hk.task(compute), np.zeros_like(expected), given, 100)[0].tolist() == expected.tolist()


def doubled_and_compared(m, n):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    return a > m


def doubled_and_halved(m, n):
    p = 1
    for _ in range(n):
        p += p
    for _ in range(n):
        p //= 2
    return p


def test_a_power_of_two_that_is_no_stride_raises(queue):
    functions = doubled_and_compared, doubled_and_halved, lambda m, n: (1 << n) - 1 > m, lambda m, n: max(2**n, m)
    out = hk.Array.zeros(queue, 1, np.int64)
    for position, function in enumerate(functions):
        one_of(queue, out, functions, position, hk.Array(queue, np.array([12345, 61])))
        assert out.to_host(queue)[0] == function(12345, 61), position
        with pytest.raises(hk.BoundsError, match="outgrown"):
            one_of(queue, out, functions, position, hk.Array(queue, np.array([12345, 200])))


def test_any_power_of_two_is_compared_and_divided_by_with_no_guard(queue):
    def compute(out, x, counts):
        for row, given in enumerate(x):
            for column, count in enumerate(counts):
                m, k = int(given), int(count) % 1024 + int(count) // 1024
                small = m >> 32
                out[row, column, :4] = 1 << k > m, m >= 2**k, m // (3 << k), (m & 2**63 - 1) % (1 << k)
                out[row, column, 4:7] = min(m, 1 << k), max(-(1 << k), min(small, (1 << k) - 1)), 1 - 2**k < small

    x, counts = np.array([-(2**63), -7, 0, 12345, 2**63 - 1]), np.array([0, 5, 61, 62, 63, 64, 200], np.uint32)
    out = np.zeros((x.size, counts.size, 7), np.int64)
    agrees(queue, compute, out, x, counts)
    assert "hk_in_bounds" not in hk.task(compute).source(out, x, counts)


def test_counters_strides_and_indices_have_no_guard():
    @hk.kernel
    def ordinary(x, offsets, n, levels):
        i, count, total = hk.global_id(), 0, 0
        while i < x.size:
            count += 1
            total += int(x[i])
            x[i] = (2 * count + 1) % n + total / count + (i * n + count) // 3
            i += hk.global_size()
        at = (hk.global_id(1) * n + hk.global_id(2)) * n * levels
        while at < x.size * offsets.size * n:
            x[at % (x.size * x.size * n)] = at
            at += n
        step = 1
        while step < n:
            x[count % (2 * step)] = 3.14 / step
            step *= 2
        offset = 1
        for level in range(levels):
            if count >= offset and count % (1 << level) == 0:
                x[offset * (2 * count + 1) - 1] = 1
            offset <<= 1
        while offset > 0:
            offset >>= 1
            x[offset] = 2
        for k in range(int(offsets[count]), int(offsets[count + 1])):
            x[k] = (int(x[k]) * n + 1) % 7 if int(offsets[k]) + 1 < n else 0

    assert "hk_in_bounds" not in ordinary.source(np.zeros(1, np.float32), np.zeros(1, np.int64), 3, 3)

    @hk.kernel
    def butterfly(x, levels):
        for level in range(levels):
            x[hk.global_id()] += hk.shuffle_xor(x[hk.global_id()], 1 << level)

    assert "hk_in_bounds" not in butterfly.source(np.zeros(1, np.float32), 3)
