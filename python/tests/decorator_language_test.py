"""Control flow, helpers, arrays and structs in decorated kernels."""

import ctypes
import functools
import math
from typing import NamedTuple

import hotkern as hk
import numpy as np
import pytest
from decorated import agrees, check, run

BODY = hk.struct("Body", [("mass", np.float32), ("position", np.float32, (3,)), ("tag", np.int16)])
FLOAT4 = hk.vector(np.float32, 4)
WEIGHTS = (0.25, 0.5, 0.25)
TABLE = np.array([[1, 2], [3, 4]], np.int32)


class Span(NamedTuple):
    low: float
    high: float

    def width(self):
        return self.high - self.low

    def __rmul__(self, factor):
        return Span(factor * self.low, factor * self.high)


class Scaler:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, v):
        return self.factor * v


def power_of_two(n):
    result = 1
    while result < n:
        result *= 2
    return result


def test_helpers_of_every_kind(queue):
    def affine(v, scale=2, *more, shift=1, **named):
        return v * scale + shift + sum(more) + named.get("extra", 0)

    def power(v, n):
        return 1 if n == 0 else v * power(v, n - 1)

    def first_divisor(n):
        for a in range(2, n):
            for b in range(2, n):
                if a * b == n:
                    return a, b
        return n, 1

    partial, scaler = functools.partial(affine, scale=5), Scaler(3)

    def functions(v):
        def twice(f, start=v):
            return f(f(start))

        span = Span(0, 0)
        for k in range(v):
            span = Span(span.low - 1, span.high + k)
        first, *rest = [v + k for k in range(power_of_two(3))]
        return (
            *(affine(v), affine(v, 3, 4, 5, shift=v, extra=7), partial(v), scaler(v), power(v, 3), twice(affine)),
            *(
                twice(lambda w: w * v),
                *first_divisor(v),
                (2 * span)[1],
                span.width(),
                first,
                max(rest),
                (n := v + 1) * n,
            ),
            *(int(WEIGHTS[v % 3] * 4), TABLE[v % 2, 1], TABLE[1][0], sum(map(scaler, range(v))), len(range(1, v, 3))),
            *(any(v % k == 0 for k in range(2, v)), all(k < 5 for k in range(v)), min(abs(k - 3) for k in range(v))),
        )

    check(queue, functions, np.arange(1, 13, dtype=np.int32), np.int64, given=int)


def test_arrays_of_any_rank_and_stride(queue):
    @hk.task
    def survey(out, a):
        rows, columns = a.shape
        out[0], out[1], out[2], out[3] = rows * 100 + columns, a.size + a.ndim, len(a[0]), a[-1, -2]
        out[4], out[5], out[6] = a[1][2], a.flat[5], a.shape == (4, 3)
        for i, row in enumerate(a):
            for v, w in zip(row, reversed(row), strict=False):
                out[7] += i * v * a.dtype.type(w)
        out[-1] = max(a[2])

    host = np.arange(24, dtype=np.int32).reshape(6, 4)
    expected = np.zeros(9, np.int32)
    survey.__wrapped__(expected, host[::2].T)
    out = hk.Array(queue, np.zeros(9, np.int32))
    survey(queue, out, hk.Array(queue, host)[::2].transpose())
    assert out.to_host(queue).tolist() == expected.tolist()


def test_short_circuits_guard_reads_and_effects(queue):
    @hk.kernel(checked=True)
    def guarded(out, x, count):
        i = hk.global_id()
        out[i] = (i < x.size and x[i] > 0) + (x[i] if i < x.size else -1) + (0 <= i < x.size > x[i])
        if i % 2 == 0 or hk.atomic_add(count[0], 1) < 0:
            out[i] += 100

    out, _, count = run(queue, guarded, np.zeros(4, np.int32), np.array([0, 5], np.int32), np.zeros(1, np.int32))
    assert (out.tolist(), count[0]) == ([101, 6, 99, -1], 2)


def test_structs_and_vectors(queue):
    @hk.task
    def change(bodies, vectors, extra):
        body = bodies[0]
        body["mass"] += extra["mass"]
        for axis in range(3):
            body.position[axis] = axis + bodies["tag"][1]
        copy = bodies[1].copy()
        copy.tag = 99
        bodies[1], bodies[2] = bodies[2], bodies[1]
        heaviest = bodies[0]
        for other in bodies:
            if other.mass > heaviest.mass:
                heaviest = other
        bodies[3] = hk.make(BODY, heaviest.mass, (1, 2, 3), copy.tag)
        vectors[0] = vectors[0] * 2 + hk.make(FLOAT4, 1, 2, 3, 4)
        vectors[1].y = vectors[0].w + vectors[0][0]

    bodies = np.array([(1, 0, 0), (7, 0, 10), (3, 0, 20), (0, 0, 0)], BODY)
    bodies, vectors = run(queue, change, bodies, np.ones(2, FLOAT4), np.array([(0.5, 0, 0)], BODY)[0])
    assert (bodies["mass"].tolist(), bodies["tag"].tolist()) == ([1.5, 3, 7, 7], [0, 20, 10, 99])
    assert bodies["position"][[0, 3]].tolist() == [[10, 11, 12], [1, 2, 3]]
    assert vectors.tolist() == [(3, 4, 5, 6), (1, 9, 1, 1)]


def test_shared_memory_and_barriers(queue):
    @hk.kernel(local_size=lambda tile: (tile, tile), at_least=lambda c: c.shape[::-1])
    def matmul(c, a, b, tile):
        left, right = hk.shared(a.dtype, tile, tile), hk.shared(b.dtype, (tile, tile))
        x, y, column, row = hk.local_id(0), hk.local_id(1), hk.global_id(0), hk.global_id(1)
        total = 0
        for start in range(0, a.shape[1], tile):
            left[y, x] = a[row, start + x] if row < a.shape[0] and start + x < a.shape[1] else 0
            right[y, x] = b[start + y, column] if start + y < b.shape[0] and column < b.shape[1] else 0
            hk.barrier()
            total += sum(left[y, k] * right[k, x] for k in range(tile))
            hk.barrier()
        if row < c.shape[0] and column < c.shape[1]:
            c[row, column] = total

    a, b = (np.random.default_rng(1).integers(9, size=shape).astype(np.float32) for shape in ((13, 21), (21, 10)))
    np.testing.assert_array_equal(run(queue, matmul, np.zeros((13, 10), np.float32), a, b, hk.constant(8))[0], a @ b)


def test_dynamic_shared_memory_and_per_thread_arrays(queue):
    @hk.kernel(global_size=64, local_size=32)
    def group_sums(out, scratch):
        i = hk.local_id()
        digits = hk.per_thread(np.int32, power_of_two(3))
        for k in range(len(digits)):
            digits[k] = hk.global_id() >> 2 * k & 3
        scratch[i] = sum(digits)
        step = hk.local_size() // 2
        while step > 0:
            hk.barrier()
            if i < step:
                scratch[i] += scratch[i + step]
            step //= 2
        if i == 0:
            out[hk.group_id()] = scratch[0] + hk.group_count() + hk.global_size()

    expected = [66 + sum(n >> 2 * k & 3 for n in range(start, start + 32) for k in range(4)) for start in (0, 32)]
    assert run(queue, group_sums, np.zeros(2, np.int32), hk.local(32, np.int32))[0].tolist() == expected


def test_atomics_and_native_code(queue):
    @hk.kernel(global_size=30)
    def count(out, total):
        i = hk.global_id()
        hk.atomic_add(out[0], 2)
        hk.atomic_sub(out[1], 1)
        hk.atomic_min(out[2], -i)
        hk.atomic_max(out[3], hk.popcount(i) + hk.clz(np.uint32(1)) + hk.mul_hi(np.int32(2**30), np.int32(8)))
        hk.atomic_or(out[4], 1 << i)
        hk.atomic_xor(out[5], i)
        hk.atomic_and(out[6], ~(1 << i))
        hk.atomic_add(out[7], hk.atomic_exchange(out[8], 1) == 0)
        hk.atomic_add(out[9], hk.atomic_compare_exchange(out[10], 0, 5) == 0)
        hk.atomic_add(total[0], hk.fma(hk.native(np.float32, i, opencl="$0 * 0.5f", cuda="$0 / 2.0f"), 2, hk.rsqrt(4)))

    start = np.array([0, 0, 0, 0, 0, 0, -1, 0, 0, 0, 0], np.int32)
    out, total = run(queue, count, start, np.zeros(1, np.float32))
    assert out.tolist() == [60, -30, -29, 37, 2**30 - 1, 1, -(2**30), 1, 1, 1, 5]
    assert total[0] == pytest.approx(450)


def test_print(queue, capfd):
    @hk.task
    def report(x, n):
        print("n is", n, f"and x {x[0]:.2f}, {n:04x} or 100%", x.shape, sep=" ")

    run(queue, report, np.array([1.5], np.float32), 26)
    queue.finish()
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out == "n is 26 and x 1.50, 001a or 100% (1,)\n"


def test_host_values_choose_the_code():
    @hk.kernel
    def apply(y, mode, bias=None):
        if mode == "sine":
            function = math.sin
        elif mode == "cosine":
            function = math.cos
        else:
            raise ValueError(f"no mode {mode}")
        y[0] = function(y[0]) + (bias[0] if bias is not None else 0)

    y = np.zeros(1, np.float32)
    plain, biased = apply.source(y, "sine"), apply.source(y, "cosine", y)
    assert ("sin(" in plain, "cos(" in plain, "bias" in plain, "if" in plain) == (True, False, False, False)
    assert "cos(y[0]) + bias[0]" in biased
    with pytest.raises(hk.TraceError, match="ValueError: no mode tangent"):
        apply.source(y, "tangent")


def test_a_temporary_s_name_is_used_again(queue):
    def reuse(v):
        total = 0
        if v > 0:
            t, pair, u, w = v * 2, (v + 1, v + 2), v * 3, v * 4
            total += t + pair[1] + u + w
        if v > 1:
            t, pair = v, (1, v)
        else:
            t, pair = -v, (v, 2)
        for j in range(3):
            if j == v:
                u = j
                break
        else:
            u = -1
        n = v
        while n > 0:
            n -= 1
            if n == 2:
                w = v
                break
        else:
            w = 7
        return total, t, *pair, u, w

    check(queue, reuse, np.arange(-1, 5, dtype=np.int32), np.int64, given=int)


def test_generators_stop_where_python_does(queue):
    def claim(row, j):
        is_free = row[j] == 0
        row[j] += 1
        return is_free

    def search(out, table, x):
        out[0] = any(claim(table[0], j) for j in range(4))
        out[1] = all(not claim(table[1], j) for j in (0, 2, 3))
        out[2] = any(claim(table[2], j + k) for j in (0, 2) for k in range(2) if x[k] == 0)
        out[3] = all(claim(table[3], j) for j in (1, 2, 0, 3) if x[j % 3] != 0)
        out[4] = any(x[j] == 0 for j in range(8))
        for is_free in (claim(table[4], j + k) for j in (0, 2) for k in (0, 1)):
            if is_free:
                break
        out[5], out[6] = (x[j] for j in (2, 0))
        assert any(j > 2 for j in range(4))

    table = np.tile(np.array([1, 0, 0, 0], np.int32), (5, 1))
    agrees(queue, search, np.zeros(7, np.int32), table, np.array([5, 0, 1], np.int32), checked=True)


def test_a_stored_choice_takes_structs_from_any_array(queue):
    def merge(out, a, b):
        for i in range(3):
            out[i] = a[i] if a[i]["m"] < b[i]["m"] else b[i] if i else out[2]

    dtype = np.dtype([("m", "f4"), ("k", "i4")])
    a, b = np.array([(9, 1), (1, 2), (7, 3)], dtype), np.array([(2, 4), (5, 5), (6, 6)], dtype)
    agrees(queue, merge, np.array([(0, 7), (0, 8), (0, 9)], dtype), a, b)


def test_structs_keep_their_nature_where_paths_meet(queue):
    inner = np.dtype([("m", "f4"), ("k", "i4")])

    def pick(a, j):
        if j < 0:
            return a[0, 0]
        return a[1][j]

    def references(a, n):
        p = a[0, 0]
        if a[0, 1]["s"]["m"] < p["s"]["m"]:
            p = a[0, 1]
        a[0, 1]["t"] = 99
        p["s"]["k"] = p["t"]
        (a[0, 0]["s"] if n > 5 else a[1, 0]["s"])["k"] += 100
        pick(a, n)["t"] += 1000
        lightest, last = a[1, 0], (a[1, 0], 0)
        for each in a[1]:
            last[0]["t"] += 1
            last = each, last[1] + 1
            if each["s"]["m"] < lightest["s"]["m"]:
                lightest = each
        lightest["t"] += 10 * last[1]
        for found in a[0]:
            if found["s"]["m"] < 2:
                break
        found["s"]["m"] = -1

    def advance(p):
        p["k"] += 1
        return p["k"] < 40

    def copies(a):
        p = before = a[0].copy()
        if a[1]["m"] < p["m"]:
            p = a[1].copy()
        p["k"] += 10
        for j in range(3):
            before = p
            p = a[j].copy()
            p["k"] += before["k"]
        while advance(p):
            p = p.copy()
            p["m"] += 1
        a[0], a[1] = p, before

    rows = [(3, 1), (1, 2), (2, 3)]
    agrees(queue, references, np.array([[(row, 0) for row in rows]] * 2, [("s", inner), ("t", "i4")]), 2, checked=True)
    agrees(queue, copies, np.array(rows, inner))


@pytest.mark.parametrize("names", [["x", "y"], ["x", "y", "z"], ["x", "y", "z", "w"], [f"s{k}" for k in range(8)]])
def test_fields_with_the_names_of_lanes(queue, names):
    def by_name(a):
        a[0][names[0]] = a[1][names[-1]] + 1
        a[names[-1]][0] += a[names[0]][0]

    def by_reference(a):
        p = a[0]
        a[0][names[0]] = 7
        p[names[1]] = p[names[0]]

    dtype = np.dtype([(name, "f4") for name in names])
    a = np.arange(2 * len(names), dtype=np.float32).view(dtype)
    agrees(queue, by_name, a)
    agrees(queue, by_reference, a.view(hk.struct(f"Point{len(names)}", dtype)))


def test_membership_of_ranges_and_arrays(queue):
    def members(out, x, n):
        for i in range(-3, 9):
            k = 0
            for found in (
                *(i in range(n), i not in range(1, n, 2), i in range(n, -n, 2 - n), i in range(-2, 10**9, 3)),
                *(i / 2 in range(3), i in x, i in x[1], 4 in x, i in reversed(range(n))),
            ):
                out[i + 3, k] = found
                k += 1

    agrees(queue, members, np.zeros((12, 9), np.int32), np.array([[1, 4], [-2, 7]], np.int32), 5, checked=True)
