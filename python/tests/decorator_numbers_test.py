"""Number types and mathematics in decorated kernels."""

import cmath
import math
import operator

import hotkern as hk
import numpy as np
import pytest
from decorated import agrees, check, run, tabulate


def test_single_precision_keeps_python_floats_single(queue):
    def mixed(v):
        total = 0
        for k in range(1, 4):
            total += v / k
        best = -math.inf if v > 2 else 1
        step = 0.1
        while step < 1:
            step *= 3
        return total, best, step, int(v) / 3, math.sqrt(int(v)) * np.sqrt(2), 2 ** -int(v), 2 ** (int(v) - 2)

    x = np.arange(5, dtype=np.float32)
    single, expected = hk.kernel(tabulate, single_precision=True), np.array([mixed(v) for v in x], np.float32)
    assert "double" not in single.source(expected, x, mixed)
    assert "double" in tabulate.source(expected, x, mixed)
    np.testing.assert_allclose(run(queue, single, np.zeros_like(expected), x, mixed)[0], expected, rtol=1e-6)


def test_single_precision_yields_to_a_float64(queue):
    @hk.task(single_precision=True)
    def scale(out, a, n, z, flag):
        out[0] = a * a / n + z.imag if flag else 0

    assert "double" not in scale.source(np.zeros(1, np.float32), 0.1, 3, 2j, True)
    assert run(queue, scale, np.zeros(1, np.float32), 0.5, 4, 1 + 2j, True)[0] == 2.0625
    assert run(queue, scale, np.zeros(1), 0.1, 3, 0j, True)[0] == 0.1 * 0.1 / 3
    assert "double" in scale.source(np.zeros(1, np.float32), np.float64(0.1), 3, 2j, True)


def test_python_ints_do_not_overflow_at_32_bits(queue):
    @hk.task
    def large(out, n, huge):
        total, factorial = 0, 1
        for k in range(n):
            total += k
        for k in range(1, 21):
            factorial *= k
        out[0], out[1], out[2], out[3], out[4] = total, factorial, n * n, 1 << n % 60, huge + 1

    expected = np.zeros(5, np.int64)
    large.__wrapped__(expected, 100_000, 2**40)
    assert run(queue, large, np.zeros(5, np.int64), 100_000, 2**40)[0].tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore:overflow")
def test_numpy_integers_wrap_and_compare_exactly(queue):
    def mix(h):
        state = h
        for k in range(3):
            state = (state ^ state >> 15) * 2654435761 + k
        wide = np.uint64(h) << np.uint64(32)
        return state, h > -1, np.int32(-1) < h, wide > np.int64(-1), h >> 40, h + np.int32(-5), h // 7, h.bit_count()

    check(queue, mix, np.array([0, 1, 12345, 2**31, 2**32 - 1], np.uint32), np.int64)


def test_mathematics(queue):
    def functions(v):
        return (
            *[f(v) for f in (math.sin, np.cos, math.tanh, np.exp, math.erf, np.arctan, math.radians, np.square)],
            *[f(v) for f in (math.floor, math.ceil, int, round, np.floor, np.sign, abs, math.isfinite, bool)],
            *[f(v, 1.5) for f in (math.atan2, math.copysign, math.fmod, np.minimum, np.maximum, operator.mod)],
            *divmod(v, -0.75),
            *(math.log(abs(v), 3), math.hypot(v, 1, 2), np.clip(v, -1, 1), round(v, 1), pow(abs(v), 0.5), v**3),
            *(math.gcd(int(v * 8), 12), pow(int(v), 77, 101), int(v).bit_length(), np.where(v > 0, 1, v)),
            *(v.view(np.int32) >> 23, v.astype(np.int8), np.float16(v), math.prod((v, v, 2))),
        )

    check(queue, functions, np.array([-2.5, -0.125, 0.5, 1.5, 3.875], np.float32), np.float32, 1e-5)


def test_complex_numbers(queue):
    def functions(z):
        w = 0
        for _ in range(3):
            w = w * w + z / 4
        return w, z.conjugate(), abs(z), cmath.exp(z), cmath.sqrt(z.real), complex(z.imag, 2), 1 / z, z == 1j, z**2

    check(queue, functions, np.array([1j, -2 + 0.5j, 1.5 - 1j], np.complex64), np.complex64, 1e-5)


def test_uint64_beside_negative_ints(queue):
    def mixed(out, signed, u, n):
        for j in range(u.size):
            out[j, 0], out[j, 1], out[j, 2] = max(u[j], -1), max(n, u[j]), int(u[j]) // 3 + 1
            signed[j, 0], signed[j, 1], signed[j, 2] = min(u[j], n), min(-1, u[j]), int(u[j]) % 10 - 20
            signed[j, 3] = abs((int(u[j]) >> 40) - 2**30)

    u = np.array([0, 5, 2**63 + 7, 2**64 - 1], np.uint64)
    for n in -3, 4:
        agrees(queue, mixed, np.zeros((4, 3), np.uint64), np.zeros((4, 4), np.int64), u, n)


def test_functions_of_integers_are_exact(queue):
    def functions(v):
        return round(int(v), -1), round(int(v), -3), np.fmod(v, 10), np.fmod(v, -7), np.sum((v, v, v))

    x = np.array([2000000049, 2**31 - 1, -(2**31), 25, 35, -25, -15, 1500, 0], np.int32)
    check(queue, functions, x, np.int64)

    def sums(out, x, u):
        out[0], out[1] = np.sum(x), np.sum(u)

    agrees(queue, sums, np.zeros(2, np.int64), np.full(4, 2**30, np.int32), np.full(4, 2**31, np.uint32))


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint64])
def test_modular_powers(queue, dtype):
    @hk.kernel
    def powers(out, cases):
        base, exponent, modulus = (cases[hk.global_id(), k] for k in range(3))
        out[hk.global_id()] = pow(base, exponent, modulus)

    moduli = 1, 7, -7, 1000003, 2**31 - 1, 2**32 + 15, 10**12 + 39, -(2**61 - 1), 2**64 - 59
    limits = np.iinfo(dtype)
    cases = [(a, e, m) for a in (3, -5, 123456) for e in (0, 1, 65537, -1, -12) for m in moduli]
    cases = [case for case in cases if limits.min <= min(case) and max(case) <= limits.max]
    found, _ = run(queue, powers, np.zeros(len(cases), dtype), np.array(cases, dtype))
    assert found.tolist() == [pow(*case) for case in cases]


@pytest.mark.filterwarnings("ignore:invalid value", "ignore:divide by zero")
def test_more_of_numpy_and_math(queue):
    def reals(v):
        return (
            *[f(v, v - 1.5) for f in (np.logical_and, np.logical_or, np.logical_xor, np.heaviside, np.logaddexp)],
            *[f(v) for f in (np.logical_not, np.round, np.reciprocal, np.nan_to_num)],
            *(*np.modf(v), *math.modf(v), *np.divmod(v, 2), np.round(v, decimals=1), np.float_power(v, 2)),
            *(np.clip(v, None, 2), np.clip(v, a_min=0, a_max=None), np.nan_to_num(v, nan=1, posinf=2, neginf=3)),
            *(np.isclose(v, 1.500001), np.isclose(1, v, atol=0.6), np.isclose(v, v, equal_nan=True)),
            *(math.isclose(v, 1.6, rel_tol=0.1), math.isclose(v, math.inf), math.dist((v, 1), (2, 3))),
        )

    def integers(v):
        return (
            np.gcd(v, -12),
            np.lcm(v, 6),
            math.gcd(v, 12, 18),
            math.lcm(4, v, -(2**30)),
            np.round(v),
            np.nan_to_num(v),
        )

    x = np.array([-2.5, 0, 0.375, 1.5, 3.875, math.inf, -math.inf, math.nan], np.float32)
    check(queue, reals, x, np.float32, 1e-5)
    check(queue, integers, np.array([-9, 0, 1, 8, 30, 2**28 + 1], np.int32), np.int64)
    assert "double" not in tabulate.source(np.zeros((1, 1), np.float32), x, reals)
