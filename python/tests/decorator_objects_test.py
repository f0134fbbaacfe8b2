"""Objects, lists, None and chosen arrays in decorated kernels; arguments with parts; kernels as methods."""

import dataclasses
import gc
import itertools
import math
import pickle
import sys
import types
import weakref
from typing import NamedTuple

import hotkern as hk
import numpy as np
import pytest
from decorated import agrees, check, run

INTS = np.arange(-1, 7, dtype=np.int32)


@dataclasses.dataclass(frozen=True, order=True)
class Dual:
    value: float
    slope: float = 0

    def __add__(self, other):
        other = other if isinstance(other, Dual) else Dual(other)
        return Dual(self.value + other.value, self.slope + other.slope)

    __radd__ = __add__

    def __mul__(self, other):
        return type(self)(self.value * other.value, self.slope * other.value + self.value * other.slope)

    def __neg__(self):
        return self * self.of(-1)

    def __abs__(self):
        return -self if self.value < 0 else self

    def __bool__(self):
        return bool(self.value)

    @property
    def total(self):
        return self.value + self.slope

    @classmethod
    def of(cls, value):
        return cls(value=value)

    @staticmethod
    def half(value):
        return value // 2


class Pair(NamedTuple):
    low: int
    high: int

    def __matmul__(self, other):
        return self.low * other.low + self.high * other.high

    def __eq__(self, other):
        return self.low == other.low

    __hash__ = tuple.__hash__

    @property
    def width(self):
        return self.high - self.low


ONE, TWO = Dual(1), Dual(2, 1)


def test_dataclasses_and_named_tuples_have_their_methods_and_operators(queue):
    def functions(v):
        x, power, pair = Dual(v, 1), ONE, Pair(v, 2 * v)
        for _ in range(v):
            power = power * x + 1
        chosen = ONE if v % 2 else TWO + TWO
        return (
            *(power.value, power.slope, abs(x).slope, sum([x, x, chosen]).total, x.half(v), 1 if x else 0),
            *(x == TWO, x != TWO, x < TWO, x >= Dual(v, 2), dataclasses.replace(x, slope=5).total),
            *((ONE, TWO, x)[v % 3].value, *dataclasses.astuple(chosen), (v, 1) < (2, v), (v, 3) >= (3, v, 0)),
            *(max(x, TWO, ONE).slope, min(range(8), key=lambda k: abs(k * k - 5 * v)), *min((v, 1), (2, -v))),
            *(sum(j * v**k for j, k in itertools.product((1, v), range(2))), sum(j * k for j, k in np.ndindex(3, 3))),
            *(*sorted([v, 3, -v, 1, 5 - v]), *sorted((v, 2, 5), key=lambda k: k % 3, reverse=True)),
            *(pair @ Pair(1, 10), pair._replace(low=1).width, pair == Pair(3, 0), pair._asdict()["high"]),
        )

    check(queue, functions, INTS, np.int64, given=int)


class Counter:
    def __init__(self, start):
        self.count, self.seen = start, [0] * 3

    def __call__(self, step):
        if step > 0:
            self.count += step
            self.seen[step % 3] += 1
        return self.count

    def __iadd__(self, step):
        self(step)
        return self


class DoubleCounter(Counter):
    def __init__(self):
        super().__init__(10)

    def __call__(self, step):
        return super().__call__(2 * step)


@dataclasses.dataclass
class Particle:
    position: object
    scale: dataclasses.InitVar[int] = 2
    hits: list = dataclasses.field(default_factory=lambda: [0, 0])
    mass: float = dataclasses.field(init=False)

    def __post_init__(self, scale):
        self.mass = 1.5 * scale


def test_a_change_to_an_object_or_a_list_reaches_all_its_names(queue):
    def add_to(items, position, amount):
        if amount == 2:
            return
        items[position] += amount

    def functions(v):
        counter = other = DoubleCounter()
        p, acc, grid = Particle(hk.vec2(v, 0), scale=v), [0.0] * 3, [[0] * 2 for _ in range(3)]
        alias, corners = acc, [hk.vec2(), hk.vec2()]
        for k in range(v):
            counter += k
            add_to(alias, k % 3, k)
            grid[k % 3][-(k % 2)] += k
            p.position[k % 2] += 0.5
            p.hits[k % 2], p.mass = k, p.mass / 2
            corners[k % 2] += p.position
        unrolled, sums = [], [1, v, 3]
        for k in 1, 2:
            unrolled.append(k * v)
        unrolled += [v]
        unrolled[0] += 1
        for k, item in enumerate(sums):
            sums[(k + 1) % 3] += item
        return (
            *(other(1), *other.seen, *acc, max(acc), *grid[v % 3], *p.position, *p.hits, p.mass),
            *(*corners[1], *unrolled, *sums, *acc[1:], len(acc), acc == [3, 1, 0]),
        )

    check(queue, functions, INTS, np.float64, given=int)


def test_equal_lists_stay_apart_and_rows_of_a_table_are_swapped(queue):
    def functions(v):
        a, b = [0, 0], [0, 0]
        (a if v % 2 else b)[1] = 7
        before, now = [1, 0, 0, 0], [1, 0, 0, 0]
        for _ in range(v):
            for k in range(1, 4):
                now[k] = before[k - 1] + before[k]
            before, now = now, before
        return *a, *b, *before

    check(queue, functions, INTS, np.int64, given=int)


def test_a_variable_may_be_none_on_some_paths(queue):
    def root_of(n):
        for k in range(n + 1):
            if k * k == n:
                return k, Dual(k)

    def functions(v):
        found = previous = best = None
        gaps = 0
        for k in range(v):
            if found is None and k * k > v:
                found = k
            if previous is not None:
                gaps += k - previous
            if best is None or k % 3 > best[0]:
                best = k % 3, hk.vec2(k, v)
            previous = k
        root, pair = root_of(v), Pair(v, found)
        return (
            *(-1 if found is None else found, found or -2, found == 2, found != None, gaps),  # noqa: E711
            *(best[1].x if best else -1, root[1].value if root is not None else -1, found in (None, 3)),
            -1 if pair.high is None else pair.high,
        )

    check(queue, functions, INTS, np.float64, given=int)


def test_none_raises_where_a_number_is_needed_and_is_tested_only_there(queue):
    def first_positive(x):
        for k in range(len(x)):
            if x[k] > 0:
                return k

    @hk.task
    def careless(out, x):
        out[0] = first_positive(x) + 1

    @hk.task
    def careful(out, x):
        found = first_positive(x)
        out[0] = (found or 7) + (found + 1 if found is not None and found > 1 else 0) + (-found if found else 0)
        if found is None:
            found = -1
        out[1] = found + min(x, key=abs)

    assert run(queue, careless, INTS, INTS)[0][0] == 3
    with pytest.raises(hk.BoundsError, match="this is None"):
        run(queue, careless, INTS, -abs(INTS))
    assert "hk_in_bounds" not in careful.source(INTS, INTS)


def test_an_object_that_only_the_host_can_use_stays_a_constant():
    class Gain:
        def __float__(self):
            return 2.5

    assert "2.5f" in hk.task(lambda out, t: hk.atomic_add(out[0], float(t[0]) * out[t[1]])).source(
        np.ones(1, "f4"), (Gain(), 0)
    )


def test_isqrt_is_exact(queue):
    numbers = [0, 1, 2, 3, 4, 99, 2**52 + 2**27, (2**31 + 1) ** 2 - 1, (2**32 - 1) ** 2, 2**64 - 1]
    check(queue, lambda v: (math.isqrt(v),), np.array(numbers, np.uint64), np.int64)


def test_arrays_are_swapped_and_chosen(queue):
    def relax(a, b, c, pairs, others, rounds):
        for _ in range(rounds):
            for i in range(1, len(a)):
                b[i, 0] = a[i - 1, 0] + a[i][1] + a.shape[0]
                b[i] += (1, 2)
            a, b, c = b, c, a
            pairs[0]["id"] += 1
            others[1] = pairs[0]
            pairs, others = others, pairs
        row = a[0] if rounds % 2 else b[1]
        row[1] = row.sum() + sum(v for v in (a, c)[rounds % 2].flat)

    grids = [np.arange(k, k + 8, dtype=np.int32).reshape(4, 2) for k in (0, 10, 20)]
    pairs = np.array([(1, 1), (2, 2)], [("key", "f4"), ("id", "i4")])
    for rounds in 0, 1, 4:
        agrees(queue, relax, *grids, pairs, pairs.copy(), rounds)


def test_a_group_swaps_its_shared_arrays(queue):
    @hk.kernel(local_size=8)
    def scan(x, counts, spare):
        i = hk.local_id()
        now, later = hk.shared(np.int32, 8), hk.shared(np.int32, 8)
        now[i], step = x[hk.global_id()], 1
        while step < 8:
            hk.barrier()
            later[i] = now[i] + (now[i - step] if i >= step else 0)
            hk.atomic_add(counts[0], 1)
            now, later, counts, spare, step = later, now, spare, counts, step * 2
        x[hk.global_id()] = now[i]

    found = run(queue, scan, INTS, np.zeros(1, np.int32), np.zeros(1, np.int32))
    assert [each.tolist() for each in found] == [np.cumsum(INTS).tolist(), [16], [8]]


@dataclasses.dataclass
class Scene:
    weights: object
    origin: Pair
    mode: str = "add"


def test_the_numbers_and_arrays_of_an_argument_are_passed_at_run_time(queue):
    @hk.task(local_size=lambda box: len(box) // 2)
    def apply(out, box, scene):
        (x, y), scale = box
        out[0] = x + y * scale + (scene.weights[1] if scene.mode == "add" else 0) + scene.origin.width

    out, weights = hk.Array.zeros(queue, 1, np.float32), hk.Array(queue, INTS + 10)
    for step in range(4):
        apply(queue, out, ((step / 2, 1.5), step), Scene(weights[step:], Pair(1, step)))
        assert out.to_host(queue)[0] == 2 * step + 10 + step + step - 1
    assert apply.trace_count == 1
    apply(queue, out, ((0.0, 0.0), 0), Scene(weights, Pair(0, 3), "skip"))
    assert out.to_host(queue)[0] == 3


def test_a_prepared_or_recorded_launch_takes_a_new_tuple(queue):
    @hk.task
    def apply(out, offset, scene):
        out[0] = offset[0] * 10 + offset[1] + scene.weights[0]

    out, weights, sequence = hk.Array.zeros(queue, 1, np.float32), hk.Array(queue, INTS * 100), hk.Sequence(queue)
    prepared = apply.prepare(queue, out, (1.0, 2), Scene(weights, Pair(0, 0)))
    step = sequence.add(prepared)
    prepared.set(1, (3.0, -4))
    for wrong, words in ((5.0, 0.5), "must stay"), ((5.0, 1, 1), "must keep its parts"):
        with pytest.raises(hk.ArgumentError, match=words):
            prepared.set(1, wrong)
    prepared()
    assert out.to_host(queue)[0] == 26 - 100
    sequence.set(step, 2, Scene(weights[3:], Pair(1, 1)))
    sequence.replay()
    assert out.to_host(queue)[0] == 12 + 200


def test_a_number_in_a_tuple_is_a_constant_only_if_the_host_must_know_it(queue):
    @hk.task
    def fill(out, shape, span):
        tile = hk.per_thread(np.int32, shape[0], shape[2])
        out[0] = tile.size + shape[1] + span[0] + span[1]

    out = hk.Array.zeros(queue, 1, np.int32)
    for shape, span in ((2, 0, 3), (0, 1)), ((2, 5, 3), (7, 9)), ((4, 5, 3), (7, 9)):
        fill(queue, out, shape, span)
        assert out.to_host(queue)[0] == shape[0] * shape[2] + shape[1] + sum(span)
    assert fill.trace_count == 2


class Solver:
    step = 2.0

    def __init__(self, queue):
        self.u = hk.Array(queue, np.zeros(4, np.float32))
        self.grid = types.SimpleNamespace(offsets=(0, 1))
        self.table, self.taps, self.history = np.ones(2, np.float32), 2, []

    @property
    def twice(self):
        return 2 * self.step

    def source(self, i):
        return sum([self.table[k] for k in range(self.taps)]) + self.grid.offsets[i % 2]

    @hk.kernel(global_size=lambda self: self.u.size)
    def advance(self, gain):
        i = hk.global_id()
        self.u[i] = self.twice + gain * self.source(i)


def test_a_kernel_as_a_method_follows_its_object(queue, monkeypatch):
    Solver.advance.clear()
    solver, other = Solver(queue), Solver(queue)

    def result(owner=solver):
        owner.advance(queue, 10.0)
        assert owner.u.to_host(queue).tolist() == [owner.twice + 10 * owner.source(i) for i in range(owner.u.size)]
        return Solver.advance.trace_count

    assert result() == 1
    solver.step, solver.grid.offsets, solver.u = 3.0, (5, 6), hk.Array(queue, np.zeros(6, np.float32))
    solver.history.append(1)
    monkeypatch.setattr(Solver, "step", 7.0)
    assert (result(), result(other)) == (1, 1)
    solver.table[0] = 4
    result()
    solver.taps = 1
    result()
    monkeypatch.setattr(Solver, "source", lambda self, i: self.taps + i)
    result()
    solver.source = lambda i: -i
    result()

    prepared = other.advance.prepare(queue, 1.0)
    prepared.set(1, 0.0)
    prepared()
    assert (other.u.to_host(queue).tolist(), "self_u[" in other.advance.source(1.0)) == ([14] * 4, True)
    alive = weakref.ref(other)
    del other, prepared
    gc.collect()
    assert alive() is None


def test_a_method_runs_on_several_devices(context):
    class Parts:
        @hk.kernel
        def measure(self):
            self.out[hk.global_id()] = hk.length(self.points[hk.global_id()])

    queues, parts = hk.MultiQueue(context), Parts()
    parts.out, parts.points = (hk.MultiArray(queues, np.ones(shape, np.float32)) for shape in (2, (2, 4)))
    parts.measure(queues)
    assert parts.out.to_host(queues).tolist() == [2, 2]


class Stateless:
    plain = hk.task(lambda out: hk.atomic_add(out[0], 1))

    @hk.task
    def count(self):
        self.calls = 1


def test_what_a_method_cannot_do_and_what_is_no_method():
    assert Stateless().plain is Stateless.plain
    assert pickle.loads(pickle.dumps(Stateless().count)).__func__ is Stateless.count
    with pytest.raises(hk.TraceError, match="this Stateless .* is the host's"):
        Stateless().count.source()


def test_numba_s_spellings_get_ours(monkeypatch):
    cuda = types.ModuleType("numba.cuda")
    monkeypatch.setitem(sys.modules, "numba.cuda", cuda)

    @hk.kernel
    def ported(out):
        out[cuda.threadIdx.x] = 0

    with pytest.raises(hk.TraceError, match=r"cuda.threadIdx is Numba's. In hotkern, use hk.local_id"):
        ported.source(INTS)
    with pytest.raises(hk.ArgumentError, match="groups=blocks, local_size=threads"):
        ported[1, 32]
    with pytest.raises(AttributeError, match=r"use @hk\.kernel"):
        _ = hk.jit


def test_getattr_and_hasattr_follow_an_objects_attributes(queue):
    class Holder:
        @hk.task
        def store(self, out):
            out[0] = getattr(self, "bias", 1) + 10 * hasattr(self, "flag") + sum(getattr(self, name) for name in "xy")

    holder, out = Holder(), hk.Array.zeros(queue, 1, np.int64)
    holder.x, holder.y = 100, 200
    holder.store(queue, out)
    assert out.to_host(queue)[0] == 301
    holder.bias, Holder.flag = 2, None
    holder.store(queue, out)
    assert out.to_host(queue)[0] == 312
