"""Small vectors and matrices in decorated kernels, against the same functions run by NumPy."""

import math
from pathlib import Path

import hotkern as hk
import numpy as np
import pytest
from decorated import agrees, run

RANDOM = np.random.default_rng(3)
POINTS = RANDOM.uniform(-2, 2, (5, 3)).astype(np.float32)
MATRICES = (RANDOM.uniform(-1, 1, (5, 3, 3)) + 3 * np.eye(3)).astype(np.float32)
UP, TURN = hk.vec3(0, 0, 1), hk.mat3(0, -1, 0, 1, 0, 0, 0, 0, 1)


def flattened(results):
    return [number for result in results for number in hk.vec(result, dtype=np.float64)]


@hk.kernel
def tabulate(out, points, matrices, function):
    i = hk.global_id()
    for column, number in enumerate(flattened(function(points[i], matrices[i], i))):
        out[i, column] = number


def check(queue, function):
    expected = np.array([flattened(function(p, m, i)) for i, (p, m) in enumerate(zip(POINTS, MATRICES, strict=True))])
    found = run(queue, tabulate, np.zeros_like(expected), POINTS, MATRICES, function)[0]
    np.testing.assert_allclose(found, expected, rtol=2e-5, atol=2e-6)


def test_hotkern_s_functions(queue):
    def functions(row, block, i):
        v, m = hk.vec3(row), hk.mat3(block)
        wide = hk.mat4(hk.vec(m[0], 1), hk.vec(m[1], 0), hk.vec(m[2], i), (0, 1, 0, 5))
        return (
            *(hk.dot(v, UP), hk.cross(v, m[1]), hk.cross(v.xy, v.zx), hk.length(v), hk.normalize(v)),
            *(hk.normalize(v * 0), hk.distance(v, UP), hk.mix(v, UP, 0.25), hk.reflect(v, UP), hk.dot((1, i), v.yz)),
            *(m @ v, v @ m, TURN @ m.T, hk.outer(v, v.xy), hk.transpose(m[:2]), m * m - 2 * hk.identity(3)),
            *(hk.determinant(m), hk.inverse(m), hk.inverse(m[1:, 1:]), hk.determinant(wide), hk.inverse(wide)),
            *(-v / 2 + (1, 2, 3), v**2 % 1.5, abs(v), np.sin(v), np.maximum(v, 0), np.clip(v, -1, UP), np.floor(v)),
            *(
                np.where(hk.vec(v.xy, 1) > 0, hk.vec(v.xy, 2), 9),
                (v > 0).any(),
                (v > -2).all(),
                v.sum(),
                v.max(),
                v.argmin(),
                m.trace(),
                m[:, 1],
            ),
            *(v[i % 3], m[i % 3], m[-1, i % 3 - 3], v.astype(np.int32) // 2, hk.vec2(i), hk.vec4(), len(v), v.x),
        )

    check(queue, functions)


def test_numpy_s_functions_take_rows(queue):
    def functions(v, m, i):
        own = np.zeros(3, np.float32)
        own[i % 3] = 2
        own += v
        return (
            *(np.dot(v, m[0]), np.cross(v, own), np.linalg.norm(v), np.linalg.det(m), np.linalg.inv(m), m @ v),
            *(np.outer(v, v), m.T, v - m[1], 2 * v, np.array([i, v[0], 1.5]), v.dot(v), np.sqrt(abs(m[0, :]))),
            *(v.sum(), m.sum(), np.sum(m), v.min(), m.max(), v.mean(), v.prod(), m.argmax(), TURN.dot(v), sum(m)),
        )

    check(queue, functions)


def test_vectors_are_values_through_branches_loops_and_helpers(queue):
    def flipped(v, axis):
        w = v.copy()
        w[axis] = -w[axis]
        return w if w.z > 0 else UP

    def functions(row, block, i):
        start = position = hk.vec3(row)
        total, m, moved, heap = hk.vec3(), hk.identity(3), row, 0
        for k in range(i):
            moved, heap = moved + (block[0] if k % 2 else UP), heap + start
            position += block[k % 3]
            total[k % 3] += 1
            if position.x > 1:
                total.y = position.x
                m[k % 3, 1] = k
            m = m @ TURN
        m = m.copy()
        m[0] = total
        m[1][2] -= 5
        return moved, UP + heap, start, position, total, m, flipped(start, i % 3), (UP, total, start)[i % 3]

    check(queue, functions)


def test_integer_vectors_wrap_and_become_float32_with_fractions(queue):
    @hk.task
    def compute(out, real, given):
        v = hk.vec3(given, dtype=np.int32)
        out[0], out[1], out[2] = v * v, hk.cross(v, v.zxy), hk.dot(v, v) > 0
        real[:] = v / 2 + v * 0.5

    given = np.array([2**16, 3, 2**15 + 2**14], np.int32)
    arguments = np.zeros((3, 3), np.int32), np.zeros(3, np.float32), given
    out, real, _ = run(queue, compute, *arguments)
    assert out.tolist() == [(given * given).tolist(), np.cross(given, given[[2, 0, 1]]).tolist(), [0, 0, 0]]
    assert (real.tolist(), "double" in compute.source(*arguments)) == (given.tolist(), False)


def test_vectors_are_stored_in_rows_structs_and_lanes(queue):
    float3 = hk.vector(np.float32, 3)
    body = hk.struct("Spinning", [("position", np.float32, (3,)), ("frame", np.float32, (3, 3)), ("spin", float3)])

    @hk.kernel(global_size=5)
    def move(rows, lanes, bodies, total, shift, turn):
        i = hk.global_id()
        rows[i] += shift
        lanes[i] = turn @ lanes[i] + hk.cross(lanes[i], shift.zyx)
        bodies[i].position, bodies[i].frame, bodies[i].spin = rows[i], turn * i, hk.vec(lanes[i].zy, 1)
        bodies[i].position *= 2
        hk.atomic_add(total[0], hk.vec2(1, i))

    lanes, shift = np.array([*map(tuple, POINTS)], float3), hk.vec3(1, 2, 3)
    arrays = POINTS, lanes, np.zeros(5, body), np.zeros((1, 2), np.float32)
    rows, lanes, bodies, total = run(queue, move, *arrays, shift, TURN)
    turned = POINTS @ TURN.T + np.cross(POINTS, shift[::-1])
    np.testing.assert_array_equal([rows * 2, bodies["position"]], [(POINTS + shift) * 2] * 2)
    np.testing.assert_allclose(
        [lanes.tolist(), bodies["spin"].tolist()], [turned, np.c_[turned[:, :0:-1], [1] * 5]], 1e-5
    )
    assert (bodies["frame"][2].tolist(), total.tolist()) == ((TURN * 2).tolist(), [[5, 10]])
    count = move.trace_count
    run(queue, move, *arrays, -shift, TURN.T)
    assert move.trace_count == count


def test_a_row_is_unpacked_only_if_it_has_that_length(queue):
    @hk.kernel
    def grey(out, image):
        x, y = hk.global_id(0), hk.global_id(1)
        r, g, b = image[y, x]
        out[y, x] = r + 2 * g + 4 * b

    image = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    assert run(queue, grey, np.zeros((2, 4), np.int32), image)[0].tolist() == (image @ [1, 2, 4]).tolist()
    with pytest.raises(hk.ArgumentError, match=r"axis 2 of argument 1 \(image\) has 4 elements"):
        run(queue, grey, np.zeros((2, 3), np.int32), image.reshape(2, 3, 4))


def test_a_row_whose_length_only_the_call_tells_is_traced_for_each(queue):
    @hk.kernel
    def lengths(out, points):
        out[hk.global_id()] = hk.length(points[hk.global_id()])

    out = hk.Array.zeros(queue, 2, np.float32)
    for width in 4, 9, 4:
        points = hk.Array(queue, np.ones((2, width), np.float32))
        lengths(queue, out, points)
        assert out.to_host(queue).tolist() == [math.sqrt(width)] * 2
    assert lengths.trace_count == 2
    with pytest.raises(hk.ArgumentError, match="has 5 elements"):
        lengths.prepare(queue, out, points).set(1, hk.Array(queue, np.ones((2, 5), np.float32)))
    with pytest.raises(hk.TraceError, match="axes of 1 to 64 elements"):
        lengths(queue, out, hk.Array(queue, np.ones((2, 65), np.float32)))


def test_rows_are_filled_copied_and_changed_in_place(queue):
    def change(a, long):
        a[0], a[1, :] = 7, a[2]
        row = a[3]
        row *= a[1]
        a[4] = a[4] * a[4][0]
        long[1] = a[4, 1]

    agrees(queue, change, np.arange(2, 17, dtype=np.int32).reshape(5, 3), np.zeros((2, 100), np.int32))


def test_a_slice_of_the_last_axis_is_a_view_with_python_s_bounds(queue):
    def cut(out, a, x):
        for start in range(-8, 9):
            for stop in range(-8, 9):
                part = x[start:stop]
                out[start, stop] = 1000 * len(part) + part.sum() + sum(part[1:]) + (part[-1] if part.size else 0)
        window = a[0, 1:4]
        a[0, 2] = 50
        window[0] += window[1]
        a[1, :3] = np.cross(window, a[2, 2:5])
        a[2, -2:] = 9
        for k in range(3):
            a[3, k : k + 2] += x[k + 1 : k + 3]

    arrays = (
        np.zeros((17, 17), np.int32),
        np.arange(20, dtype=np.int32).reshape(4, 5),
        np.arange(6, dtype=np.int32) ** 2,
    )
    agrees(queue, cut, *arrays, checked=True)


@pytest.mark.parametrize("example", ["flow/flow.py", "rays/rays.py"])
def test_examples_check_their_results_in_under_60_lines(context, example, run_python):
    file = Path(__file__).parents[2] / "examples" / example
    if not file.exists():
        pytest.skip("needs the checkout")
    run_python(f"import runpy; runpy.run_path({str(file)!r})", HOTKERN_DEVICE=context.device.id)
    assert len(file.read_text().splitlines()) < 60


def test_a_group_reduces_and_shuffles_vectors(queue):
    @hk.kernel(global_size=5, local_size=5)
    def centre(out, points):
        v = hk.vec3(points[hk.global_id()])
        out[hk.global_id()] = hk.shuffle(v, 0) - hk.group_reduce(v) / 5

    found = run(queue, centre, np.zeros_like(POINTS), POINTS)[0]
    np.testing.assert_allclose(found, [POINTS[0] - POINTS.mean(0)] * 5, 1e-5)


def row_of_constant_matrix(out, n):
    m = hk.identity(3)
    row = m[0]
    m[0, 0] = n
    out[0] = row[0]


def transposed_constant_matrix(out, n):
    m = np.eye(2)
    turned = m.T
    turned[0, 1] = n
    out[0] = m[1, 0]


def vector_as_array(out, n):
    v = hk.vec3(n)
    same = np.asarray(v)
    same[0] = 1
    out[0] = v.x


@pytest.mark.parametrize("function", [row_of_constant_matrix, transposed_constant_matrix, vector_as_array])
def test_a_view_of_a_changed_vector_is_refused(function):
    with pytest.raises(hk.TraceError, match="another name"):
        hk.task(function).source(np.zeros(1), 3)


def test_a_swizzle_is_a_copy(queue):
    def compute(out, n):
        v = hk.vec3(n, 2, 3)
        front, back = v.xy, v.zy
        front.x = 7
        v.y = 9
        out[0], out[1], out[2] = front, back, v.xy

    agrees(queue, compute, np.zeros((3, 2), np.float32), 1)
