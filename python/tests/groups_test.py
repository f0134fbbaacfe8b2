"""What the work-items of sub-groups and groups do together."""

import dataclasses
import operator
from pathlib import Path

import hotkern as hk
import numpy as np
import pytest
import random_branches

PAIR = hk.struct("Pair", [("key", np.float64), ("tags", np.int8, 2)])


def has_warps(queue):
    """Such a device has more paths to test, and compiles them much faster than PoCL does."""
    return queue.device.vendor.startswith("NVIDIA")


def flat_id():
    return hk.local_id(0) + hk.local_size(0) * (hk.local_id(1) + hk.local_size(1) * hk.local_id(2))


def sub_groups(values):
    return np.split(values, range(32, len(values), 32))


def tree_sum(values):
    """The documented order: halves within a sub-group."""
    values = np.append(values, np.zeros(32 - len(values), values.dtype))
    while len(values) > 1:
        values = values[: len(values) // 2] + values[len(values) // 2 :]
    return values[0]


def test_collectives_act_on_the_work_items_that_reach_them(queue, tmp_path):
    for seed in range(18) if has_warps(queue) else (1, 4, 9):
        random_branches.check(queue, seed, tmp_path)


@hk.kernel
def numbers(ids, reals, wide, small, pairs):
    t = flat_id()
    ids[t] = hk.sub_group_size() * hk.sub_group_id() + hk.sub_group_local_id() + 1000 * hk.sub_group_count()
    reals[1, t] = hk.group_reduce(reals[0, t])
    reals[2, t] = hk.group_exclusive_scan(np.nan if t % 3 == 0 else reals[0, t], min)
    wide[1, t] = hk.sub_group_inclusive_scan(wide[0, t], operator.mul)
    wide[2, t] = hk.sub_group_exclusive_scan(wide[0, t], operator.and_)
    wide[3, t] = hk.group_reduce(2**30 + t)
    small[t] = hk.shuffle_xor(small[t], 1)
    pairs[t] = hk.shuffle(pairs[t], 0)


def test_every_type_gives_the_same_bits_on_every_device(queue):
    for shape in [(5, 3, 5), (64,), (16, 16), (1,)] if has_warps(queue) else [(5, 3, 5)]:
        check_numbers(queue, shape)


def check_numbers(queue, shape):
    rng, n = np.random.default_rng(1), int(np.prod(shape))
    t = np.arange(n)
    host = [
        np.zeros(n, np.int32),
        rng.normal(size=(3, n)).astype(np.float32),
        rng.integers(-(2**62), 2**62, (4, n)) | 0x7070707070707071,
        rng.normal(size=n).astype(np.float16),
        np.array([(rng.normal(), (i % 99, -i % 7)) for i in range(n)], PAIR),
    ]
    arrays = [hk.Array(queue, each) for each in host]
    numbers(queue, *arrays, global_size=shape, local_size=shape)
    ids, reals, wide, small, pairs = (each.to_host(queue) for each in arrays)

    assert (ids == t + 1000 * -(-n // 32)).all()
    assert (reals[1] == sum(map(tree_sum, sub_groups(reals[0])), np.float32(0))).all()
    assert (reals[2] == np.fmin.accumulate([np.inf, *np.where(t % 3 == 0, np.nan, reals[0])])[:-1]).all()
    assert (wide[1] == np.concatenate([np.cumprod(part) for part in sub_groups(wide[0])])).all()
    before = [np.bitwise_and.accumulate([-1, *part])[:-1] for part in sub_groups(wide[0])]
    assert (wide[2] == np.concatenate(before)).all()
    assert (wide[3] == (2**30 + t).sum()).all()
    assert (small == host[3][np.where(t ^ 1 < n, t ^ 1, t)]).all()
    assert (pairs == host[4][t // 32 * 32]).all()


def compose(first, then):
    """Of the maps x -> a x + b, which do not commute."""
    return first[0] * then[0], first[1] * then[0] + then[1]


def test_a_function_of_ones_own_gets_the_values_in_order(queue):
    @hk.kernel
    def scans(out, x):
        t = hk.local_id()
        if x[0, t] % 4 == 1 or 32 <= t < 64:
            return
        out[0, t] = hk.group_exclusive_scan((x[0, t], x[1, t]), compose, initial=(1, 7))[1]
        out[1, t] = hk.group_reduce((x[1, t] % 8, -t), max)[1]

    x = np.random.default_rng(2).integers(0, 2**32, (2, 110), np.uint32) | np.uint32([[1], [0]])
    out = hk.Array.zeros(queue, (2, 110), np.int64)
    scans(queue, out, hk.Array(queue, x), groups=1, local_size=110)
    here = [t for t in range(110) if x[0, t] % 4 != 1 and not 32 <= t < 64]
    expected, total = np.zeros((2, 110), np.int64), (1, 7)
    for t in here:
        expected[:, t] = total[1] % 2**32, max((x[1, u] % 8, -u) for u in here)[1]
        total = compose(total, x[:, t].tolist())
    assert (out.to_host(queue) == expected).all()


@dataclasses.dataclass
class Moments:
    count: int
    mean: float
    spread: float

    def __add__(self, other):
        count, gap = self.count + other.count, other.mean - self.mean
        spread = self.spread + other.spread + gap * gap * self.count * other.count / count
        return Moments(count, self.mean + gap * other.count / count, spread)


def test_objects_and_small_vectors_are_combined_in_types_that_hold_the_results(queue):
    @hk.kernel
    def variance(out, x):
        i = hk.global_id()
        total = hk.sub_group_reduce(Moments(1, x[i], 0))
        out[i] = hk.shuffle(np.array([total.mean, total.spread / total.count]), 0)

    x, out = np.random.default_rng(4).normal(size=20).astype(np.float32), hk.Array.zeros(queue, (20, 2), np.float32)
    variance(queue, out, hk.Array(queue, x), global_size=20, local_size=20)
    np.testing.assert_allclose(out.to_host(queue), [[x.mean(), x.var()]] * 20, rtol=1e-5)


def test_the_last_group_sees_what_the_others_wrote_before_a_fence(queue):
    @hk.kernel
    def total(parts, done, x):
        i = hk.global_id()
        part = hk.group_reduce(x[i] if i < x.size else 0)
        ticket = 0
        if hk.local_id() == 0:
            hk.atomic_store(parts[hk.group_id()], part)
            hk.fence()
            ticket = hk.atomic_add(done[0], 1) + 1
        if hk.group_any(ticket == hk.group_count()):
            hk.fence()
            own = sum(hk.atomic_load(parts[k]) for k in range(hk.local_id(), parts.size, hk.local_size()))
            done[1] = hk.group_reduce(own)

    x, done = np.arange(50_000), hk.Array.zeros(queue, 2, np.int64)
    total(queue, hk.Array.zeros(queue, 1000, np.int64), done, hk.Array(queue, x), groups=1000, local_size=51)
    assert done.to_host(queue).tolist() == [1000, x.sum()]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda x: hk.shuffle(x[0], x[1]), "must be an integer"),
        (lambda x: hk.group_reduce(x[0], operator.xor), "takes integers, not float"),
        (lambda x: hk.group_reduce(x), "not an array"),
        (lambda x: hk.group_reduce(x[0], lambda a, b: (a, b)), "result must be a traced float32"),
        (lambda x: hk.group_exclusive_scan(x[0], np.hypot), "needs an initial value"),
        (lambda x: hk.load(x, 0, x.size), "known on the host"),
        (lambda x: hk.load(x, 0, 0), "1 to 256 elements"),
        (lambda x: hk.store(x[0], 0, [1]), "or a row"),
        (lambda x: hk.random_normal(1, x[0]), "must be an integer"),
        (lambda x: hk.random_normal(1, 2, count=3, dtype=np.float64), "four floats or two doubles"),
        (lambda x: hk.random_bits(1, 2, count=5), "change the stream"),
    ],
)
def test_misuse_is_refused_with_the_reason(use, message):
    @hk.kernel
    def misused(x):
        use(x)

    with pytest.raises(hk.TraceError, match=message):
        misused.source(np.zeros(2, np.float32))


@pytest.mark.parametrize("example", ["rows/softmax.py", "rows/layer_norm.py", "monte_carlo/option_price.py"])
def test_examples_check_their_results(context, example, run_python):
    file = Path(__file__).parents[2] / "examples" / example
    if not file.exists():
        pytest.skip("needs the checkout")
    script = f"import runpy; runpy.run_path({str(file)!r}, run_name='__main__')"
    assert context.device.name in run_python(script, HOTKERN_DEVICE=context.device.id)
