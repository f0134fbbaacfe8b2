"""A decorated kernel gives what Python gives, and pays for that only where it could make a difference."""

import math

import hotkern as hk
import numpy as np
import pytest
from decorated import agrees, check, run

SINGLES, INTS = np.arange(4, dtype=np.float32), np.arange(4, dtype=np.int32)
PAIR = np.dtype([("key", "f4"), ("id", "i4")])


@hk.kernel
def of_numbers(y, x, counts, a, n, function):
    i = hk.global_id()
    y[i] = function(x[i], counts[i], a, n)


def has_double(function):
    return "cl_khr_fp64" in of_numbers.source(SINGLES, SINGLES, INTS, 0.1, 3, function)


def running_mean(v, k, a, n):
    mean, weight = 0.0, -math.inf
    for _ in range(n):
        mean = mean * 0.9 + v
        weight = 0.1 if v > a else abs(a)
    return mean * weight


@pytest.mark.parametrize(
    "function",
    [
        lambda v, k, a, n: a * v + 0.1 - v / n + k * v + v**2 + v**a,
        lambda v, k, a, n: (-a if k else 0.1) * v + max(a, 0.5) * v + float(n) * v,
        lambda v, k, a, n: math.sqrt(v) + math.log(v, 3) + round(v, 2) + np.clip(v, -a, a) + math.floor(v * a),
        lambda v, k, a, n: float(v) * 2.0,
        lambda v, k, a, n: np.uint8(k) / 255 + v,
        lambda v, k, a, n: 2**n * v + (0.1, 0.2)[k % 2] * v + abs(complex(a, 1) * v),
        running_mean,
    ],
)
def test_floats_that_meet_a_float32_at_once_need_no_double(function):
    assert not has_double(function)


@pytest.mark.parametrize(
    "function",
    [
        lambda v, k, a, n: a - 0.5,
        lambda v, k, a, n: n / 256,
        lambda v, k, a, n: k * 0.5,
        lambda v, k, a, n: a > 0.1,
        lambda v, k, a, n: int(a),
        lambda v, k, a, n: 1 if a else 2,
        lambda v, k, a, n: math.isinf(a),
        lambda v, k, a, n: math.sin(k % 4),
        lambda v, k, a, n: float(v) * 3.0 - 1.0,
        lambda v, k, a, n: math.ceil(np.uint8(k) / 7),
        lambda v, k, a, n: (0.1 if k else 0.5) == 0.5,
        lambda v, k, a, n: (math.inf if n else k) > k,
        lambda v, k, a, n: (complex(a, 1) * 2j).real,
    ],
)
def test_what_float32_could_change_is_computed_in_double(function):
    assert has_double(function)


def test_python_numbers_have_python_s_precision(queue):
    def compute(whole, real, stamps, t, t0, n, big):
        whole[0], whole[1], whole[2] = int(stamps[0] / 1000), math.ceil(n / 256), int(big / 1000)
        whole[3], whole[4] = big > float(big), (big * n + 7) % 1000003
        best, where = math.inf, -1
        for j in range(stamps.size):
            if stamps[j] < best:
                best, where = stamps[j], j
        whole[5], whole[6], whole[7] = where, int(best), int(max(0.5, big))
        real[0], real[1], real[2] = t - t0, round(t - t0 - 2.45, 1), 3 * 2 ** (n % 7 - 9)
        power = 2 ** (n % 7 - 9) if n > 0 else 1
        real[3], whole[8] = power + 1, 2 ** (n % 7) - 1

    stamps = np.array([1700000000000000050, 1700000000000000001, 1700000000000000002])
    arguments = 1.7e9 + 5, 1.7e9, 2**24 + 1, 1700000000123456889
    agrees(queue, compute, np.zeros(9, np.int64), np.zeros(4, np.float32), stamps, *arguments, exact=True)


def test_ints_beyond_64_bits_still_give_floats_and_remainders(queue):
    def compute(whole, real, n, m):
        whole[0], whole[1], whole[2] = 3**n % 1000003, (m << n) % -97, (m**2 - n) % (2**61 - 1)
        real[0], real[1], real[2], real[3] = 10 ** (n // 3), m * m / m, (1 << n) * 0.5, math.sqrt(m * m + 1)

    for n, m in (70, 2**40), (7, 3):
        expected = np.zeros(3, np.int64), np.zeros(4)
        compute(*expected, n, m)
        whole, real = run(queue, hk.task(compute), *map(np.zeros_like, expected), n, m)
        assert (whole.tolist(), real.tolist()) == (expected[0].tolist(), pytest.approx(expected[1].tolist(), rel=1e-14))


def test_ints_beyond_64_bits_can_be_divided_shifted_and_compared(queue):
    def compute(out, triples):
        for row in range(len(triples)):
            a, b, c = int(triples[row, 0]), int(triples[row, 1]), int(triples[row, 2])
            out[row, 0], out[row, 1] = a * b // c, (a * b - c) >> 64
            out[row, 2], out[row, 3] = (a**2 + b) >> (70 + row), (a << 40) // c
            out[row, 4], out[row, 5] = ((a * b) >> row * 9) & 0xFFFF, (a * -(2**40) + 1) % 2**64 >> 1
            out[row, 6] = (a * b > c) + 2 * (a * b <= b * c) + 4 * (a * b == 0) + 8 * (-5 < a * c)
            out[row, 7], out[row, 8] = min(a * a, 10**18), max(-(b * b), c)
            out[row, 9] = abs(a * b) // c

    random = np.random.default_rng(1)
    triples = random.integers(-(2**62), 2**62, (12, 3))
    triples[:, 2] |= 2**62
    triples[:4] = (7, -3, 2), (-6, 4, -3), (0, 5, -1), (2**32, -(2**32), 2**20)
    agrees(queue, compute, np.zeros((12, 10), np.int64), triples)


def test_ints_from_uint64_do_not_wrap(queue):
    def compute(out, real, triples):
        for row in range(len(triples)):
            a, b, c = int(triples[row, 0]), int(triples[row, 1]), int(triples[row, 2])
            out[row, 0], out[row, 1], out[row, 2] = a * b >> 64, a * b % c, (a + b) // 2
            out[row, 3], out[row, 4] = (a * 31 + b) % 1000003, (a * 6364136223846793005 + 1) % 2**64
            out[row, 5], out[row, 6] = (row + 2) * 0x9E3779B97F4A7C15 % 1000, (a >> 1) * b // c
            state = 0xCBF29CE484222325
            for _ in range(row):
                state = ((state ^ row) * 0x100000001B3 - row) & (2**64 - 1)
            out[row, 7], out[row, 8] = state * 1000 >> 64, state * state % 1000003
            real[row] = (a + b) / 2**60

    triples = np.random.default_rng(1).integers(0, 2**64, (12, 3), np.uint64)
    triples[:, 2] |= np.uint64(2**63)
    triples[0] = 7, 3, 2
    expected = np.zeros((12, 9), np.uint64), np.zeros(12)
    compute(*expected, triples)
    out, real, _ = run(queue, hk.task(compute), *map(np.zeros_like, expected), triples)
    assert (out.tolist(), real.tolist()) == (expected[0].tolist(), pytest.approx(expected[1].tolist(), rel=1e-15))


def test_round_takes_the_exact_value_of_a_python_float(queue):
    def rounded(v):
        return round(float(v), 1), round(float(v), 2), round(float(v), -1), np.round(float(v), 1)

    check(queue, rounded, np.array([2.55, 2.675, 0.125, -0.35, 25.0, 35.0, 1e17, 0.285]), np.float64)


def test_unsigned_integers_beside_ints_of_either_sign(queue):
    @hk.task
    def scale(out, u, z, d, signs):
        e = int(signs[0])
        out[0], out[1], out[2], out[3] = u[0] * d, u[0] * e, z[0] * d, z[0] + e * 9
        out[4], out[5], out[6], out[7] = (u[1] * d) >> 1, (u[1] * e) >> 1, z[1] // e, z[1] % d

    u, z = np.array([5, 2**31 + 3], np.uint32), np.array([5, 2**63 + 4097], np.uint64)
    for d in -2, 2:
        half = (2**31 + 3) * d >> 1 if d < 0 else 3  # with a positive int it wraps, as in NumPy
        expected = [5 * d, 5 * d, 5 * d, 5 + 9 * d, half, half, (2**63 + 4097) // d, (2**63 + 4097) % d]
        found = run(queue, scale, np.zeros(8), u, z, d, np.array([d], np.int32))[0]
        assert found.tolist() == [float(each) for each in expected]


@pytest.mark.filterwarnings("ignore:overflow")
def test_signed_integers_wrap_and_unsigned_ones_keep_their_width(queue):
    def functions(v):
        byte, short = v.astype(np.uint8), v.astype(np.uint16)
        rest = int(v) % int(~(v & 0xFF))  # the least int32 by -1 too
        return v + 1 > v, v * 2 // 2, abs(v) < 0, ~byte >> 4, ~(byte | 1) >> 4, ~(short & byte), bool(~byte), rest

    check(queue, functions, np.array([200, 255, 2**31 - 1, -(2**31)], np.int32), np.int64)


def test_narrow_host_values_widen_as_on_the_device():
    byte, table = np.uint8(200), np.array([200, 100], np.uint8)

    @hk.task
    def fill(out):
        assert (byte + byte, table[0] * 2, -byte, sum(table), np.square(byte)) == (400, 400, -200, 300, 40000)
        assert (~byte, ~(byte >> 4), np.float16(2048) + np.float16(1)) == (55, 243, 2049)
        out[0] = byte << 4

    assert "3200" in fill.source(INTS)


def test_negative_indices_count_from_the_end(queue):
    def pick(out, x, m, j, given):
        out[0], out[1], out[2], out[3] = x[j], m[1, given[0] - 1], m.flat[j - 1], (5, 6, 7)[j]
        out[4], out[5] = range(10, 20)[j], x[given[1]]
        out[j - 1] = m[j][j]
        for k in range(3):
            out[7] += x[k - 1] * k

    x, m, given = INTS + 10, np.arange(8, dtype=np.int32).reshape(2, 4), np.array([0, -4], np.int8)
    for j in -1, 0:
        agrees(queue, pick, np.zeros(9, np.int32), x, m, j, given)


def test_a_prepared_launch_takes_an_index_of_either_sign(queue):
    @hk.task
    def pick(out, x, j):
        out[0] = x[j]

    out = hk.Array(queue, INTS)
    prepared = pick.prepare(queue, out, hk.Array(queue, INTS + 10)[1:], 1)
    prepared.set(2, -1)
    prepared()
    assert out.to_host(queue)[0] == 13


def test_an_index_that_cannot_be_negative_is_printed_as_it_is():
    @hk.kernel
    def proved(y, x, where, n):
        i, j = hk.global_id(), where[0]
        if i == 0 or i >= n:
            return
        y[i] = x[i - 1] + x[n - 1 - i] + x[(i - 1) * n + 2] + x[x.size - 1] + x[max(j, 0)] + x[abs(i - n)]
        if 0 <= j < n:
            y[j] += x[j]
        for k in range(i):
            y[i] += x[i - k - 1] + x[hk.local_size() - 1 - hk.local_id()]
        last = i - 5
        if last < 0:
            last = 0
        while last > 0 and x[last - 1] > 0:
            last -= 1
        y[last] = 0

    assert "?" not in proved.source(SINGLES, SINGLES, INTS, 3)
    assert "?" in hk.kernel(lambda y, n: hk.atomic_add(y[n - 1], 1)).source(INTS, 3)


def test_variables_keep_the_values_of_earlier_rounds(queue):
    def scan(out, x, pairs):
        for j in range(x.size):
            if x[j] > 2:
                on, span, found = True, (j, 1), pairs[0]
            elif x[j] < 0:
                on, span, found = False, (2, j), pairs[1]
            if j > 0:
                low, high = before  # noqa: F821
                out[j, 3] = previous + high - low  # noqa: F821
            out[j, 0], out[j, 1], out[j, 2] = on, span[0] * 10 + span[1], found["id"]
            previous, before = x[j], (j, j * j)  # noqa: F841

    x = np.array([5, 1, 1, -1, 1, 5, 0], np.int32)
    agrees(queue, scan, np.zeros((7, 4), np.int32), x, np.array([(1, 1), (2, 2)], PAIR))


def test_closures_bind_as_in_python(queue):
    def counter(start):
        def get():
            return start

        if start > 1:
            start *= 10
            return get
        return get

    def functions(v):
        late = [lambda w: w + k for k in range(3)]  # noqa: B023
        early = [lambda w, k=k: w + k for k in range(3)]
        nested = tuple(lambda: 10 * j + k for j in (1, v) for k in (2, 3))  # noqa: B023
        return late[0](v), early[0](v), nested[0](), counter(v)()

    check(queue, functions, INTS, np.int64, given=int)


def test_a_write_reaches_every_name_of_a_struct(queue):
    def choose(out, a, extra):
        p, r = a[0].copy(), a[1].copy()
        low = p if p["key"] < r["key"] else r
        low["id"] += 100
        r["id"] += 1000
        high = extra if low["id"] > 0 else p
        high["id"] += 7
        for k in range(3):
            low, r = r, low
            low["id"] += k
        (p, r, high)[int(p["key"]) - 2]["id"] += 10000
        out[0], out[1], out[2], out[3] = p["id"], r["id"], low["id"], extra["id"]

    for keys in (1, 2), (2, 1):
        a, expected = np.array([(keys[0], 1), (keys[1], 2)], PAIR), np.zeros(4, np.int32)
        choose(expected, a, a[0].copy())
        assert run(queue, hk.task(choose), np.zeros(4, np.int32), a, a[0].copy())[0].tolist() == expected.tolist()


def test_annotations_give_parameters_their_types(queue):
    @hk.task
    def typed(
        out, a: np.float64, b: "np.float32", w: "np.uint32 | None", n: int, x: float, byte: np.uint8, k: np.int64
    ):
        out[0], out[1], out[2], out[3] = int(a), int(b), w * w, n * n
        out[4], out[5], out[6] = isinstance(x, float), ~byte, k << 40

    arguments = [123456789.0, 123456789.0, 65537, np.int32(2**20), 3, 200, np.int8(-1)]
    found = run(queue, typed, np.zeros(7, np.int64), *arguments)[0]
    assert found.tolist() == [123456789, 123456792, 131073, 2**40, 1, 55, -(2**40)]
    out = hk.Array(queue, found)
    for position, wrong, words in (5, 256, "byte is annotated as .*cannot hold 256"), (2, -1, "cannot hold -1"):
        with pytest.raises(hk.ArgumentError, match=words):
            typed(queue, out, *arguments[:position], wrong, *arguments[position + 1 :])
    for position, wrong in (3, 0.5), (0, INTS), (5, hk.constant(300)):
        with pytest.raises(hk.TraceError, match="is annotated as"):
            typed.source(found, *arguments[:position], wrong, *arguments[position + 1 :])
