"""`hk.tune` for each kind of kernel. tests/tune has the checks of candidates, and tune_process_test.py the cache."""

import json
import math
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import hotkern as hk
import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("own_cache")

TEMPLATE = """
#if ITEMS == 3
#error three is not allowed
#endif
KERNEL void add(GLOBAL_MEM float *y, float a, int n CONSTANT_ARGS) {
    const int first = get_global_id(0) * ITEMS;
    % for item in range(min(ITEMS, 4)):
    if (first + ${item} < n)
        y[first + ${item}] += a * factor[0];
    % endfor
}
"""
STEP = 1


def outcomes(result, name):
    return {trial.point[name]: trial.outcome for trial in result.trials}


def test_a_template_gets_its_point_as_defines_and_as_values(context, queue):
    reports = []

    def sizes(point, y, a, n):
        return {"at_least": -(-n // point["ITEMS"]), "local_size": 4}

    space = hk.Space({"ITEMS": [3, 2, 8, 16]}, where=lambda point: point["ITEMS"] < 16)
    options = {"sizes": sizes, "progress": reports.append, "constants": {"factor": (1, np.float32)}}
    add = hk.tune(context, hk.Source.portable(TEMPLATE), "add", space, **options)
    add.set_constant(queue, "factor", np.float32([2]))
    y = hk.Array(queue, np.zeros(100, np.float32))
    with pytest.warns(hk.HotkernWarning, match="dropped 1 of 3 candidates.*ITEMS=8: element 4 of 'y' is 0"):
        assert add(queue, y, 1.0, 100) is None
    (result,) = add.results
    assert outcomes(result, "ITEMS") == {3: "not built", 2: "measured", 8: "differs"}
    assert result.best == {"ITEMS": 2} == json.loads(result.json())["best"]
    assert "three is not allowed" in result.trials[0].message and "not built: 1" in repr(result)
    assert (reports[-1].trials, reports[-1].is_over, reports[-1].best.point) == (3, True, result.best)
    assert len(ElementTree.fromstring(result.svg()).findall("{*}circle")) == 2 * 3

    add.set_constant(queue, "factor", np.float32([10]))
    add(queue, y, 0.5, 100, event=True).wait()
    add.prepare(queue, y, 1, 99)()
    assert len(add.results) == 1
    assert y.to_host(queue).tolist() == [17] * 99 + [7]


def test_sizes_are_asked_again_only_if_they_may_have_changed(context, queue, source):
    count, settings = 64, SimpleNamespace(count=64)
    x = hk.Array(queue, np.ones(64, np.float32))

    def of_variable(point, y, x, a, n):
        return {"global_size": math.ceil(min(count, y.shape[0], n))}

    def of_object(point, *_):
        return {"global_size": settings.count}

    for sizes, asked_by_a_repeat in ((of_variable, 0), (of_object, 1)):
        count = settings.count = 64
        y = hk.Array(queue, np.zeros(64, np.float32))
        saxpy = hk.tune(context, source, "saxpy", sizes=sizes, key=lambda *_: "one class", trials=1)
        saxpy(queue, y, x, 1.0, 64)
        called = []
        sys.setprofile(lambda frame, event, _, called=called: event == "call" and called.append(frame.f_code.co_name))
        saxpy(queue, y, x, 2.0 - asked_by_a_repeat, 64)  # `of_variable` does not look at this number
        sys.setprofile(None)
        assert called.count(sizes.__name__) == asked_by_a_repeat
        count = settings.count = 32
        saxpy(queue, y, x, 1.0, 64)
        assert np.diff(y.to_host(queue)).tolist() == [0] * 31 + [-1] + [0] * 31


def test_the_local_size_is_tuned_where_there_is_no_space(context, queue, source):
    saxpy = hk.tune(context, source, "saxpy")
    x, y = hk.Array(queue, np.ones(64, np.float32)), hk.Array(queue, np.zeros(64, np.float32))
    saxpy(queue, y, x, 2.0, 64, global_size=64)
    assert outcomes(saxpy.results[0], "local_size") == dict.fromkeys([None, 32, 64], "measured")
    saxpy(queue, y, x, 1.0, 64, global_size=63)  # of the same class, though no tried size divides it
    assert y.to_host(queue).tolist() == [3] * 63 + [2] and len(saxpy.results) == 1
    with pytest.raises(hk.ArgumentError, match="out of its range"):
        saxpy(queue, y, x, 1.0, 2**40, global_size=64)


def test_local_memory_follows_the_point_and_a_plain_kernel_is_a_reference(context, queue):
    text = """KERNEL void turn(GLOBAL_MEM int *x, GLOBAL_MEM int *count, LOCAL_MEM_ARG(int) tile) {
        tile[get_local_id(0)] = x[get_global_id(0)];
        LOCAL_BARRIER;
        x[get_global_id(0)] = tile[get_local_id(0) ^ 3];
        atomic_inc(count);
    }"""
    source = hk.Source.portable(text)
    plain = hk.Program(context, source).kernels.turn
    turn = hk.tune(
        context,
        source,
        "turn",
        hk.Space({"local_size": [4, 8]}),
        sizes={"global_size": 8},
        local_memory=lambda point, x, count: 4 * point["local_size"],
        reference=lambda queue, x, count: plain(queue, x, count, hk.local(16), global_size=8, local_size=4),
        key=lambda x, count: (x.ndim, "any size"),
    )
    x, count = hk.Array(queue, np.arange(8, dtype=np.int32)), hk.Array(queue, np.int32([0]))
    turn(queue, x, count)
    assert (x.to_host(queue).tolist(), count.to_host(queue).tolist()) == ([3, 2, 1, 0, 7, 6, 5, 4], [8])
    assert outcomes(turn.results[0], "local_size") == {4: "measured", 8: "measured"}
    assert turn.results[0].problem == "int[], int[]; key (1, any size)"


def test_a_static_kernel_is_built_for_each_local_size(context, queue):
    text = """KERNEL void count(GLOBAL_MEM int *x) {
        if (!${static.skip}())
            x[${static.global_flat_id}()] += 1;
    }"""
    space = hk.Space({"local_size": [(1, 4), (2, 2)]})
    count = hk.tune(
        context, hk.Source.portable(text), "count", space, static_sizes=lambda _, x: {"global_size": x.shape}
    )
    x = hk.Array(queue, np.zeros((3, 5), np.int32))
    count(queue, x)
    count.prepare(queue, x)()
    assert (x.to_host(queue) == 2).all()
    assert outcomes(count.results[0], "local_size") == {(1, 4): "measured", (2, 2): "measured"}


def test_a_decorated_kernel_gets_its_point_as_constants(context, queue, monkeypatch):
    @hk.kernel(global_size=lambda y, items: y.size // items)
    def add(y, a, items):
        first = hk.global_id() * items
        for item in range(items):
            y[first + item] += a * STEP
        if items == 4:
            y.no_such_attribute  # noqa: B018

    tuned = hk.tune(add, hk.Space({"items": [1, 2, 4]}))
    y = hk.Array(queue, np.zeros(8, np.int32))
    tuned(queue, y, 1)
    tuned(queue, y, 2)
    queue.finish()
    tuned(context, y, a=4)
    assert y.to_host(queue).tolist() == [7] * 8
    (result,) = tuned.results
    assert outcomes(result, "items") == {1: "measured", 2: "measured", 4: "not built"}
    assert hk.tune(add, hk.Space({"items": [1, 2, 4]})).tune(queue, y, 1).cache == "hit"
    with pytest.raises(hk.TraceError, match="no_such_attribute"):
        hk.tune(add, hk.Space({"items": [4]}))(queue, y, 1)

    monkeypatch.setitem(globals(), "STEP", 10)
    tuned(queue, y, 1)
    assert y.to_host(queue).tolist() == [17] * 8
    assert [result.cache for result in tuned.results] == ["miss", "miss"]


def test_a_decorated_kernel_keeps_its_own_constants(queue):
    @hk.kernel
    def apply(y, function):
        y[hk.global_id()] = function(y[hk.global_id()])

    tuned = hk.tune(apply)
    y = hk.Array(queue, np.full(8, -3, np.int32))
    tuned(queue, y, abs)
    tuned.prepare(queue, y, lambda value: value * 2)()
    assert y.to_host(queue).tolist() == [6] * 8 and len(tuned.results) == 2


def test_a_decorated_kernel_takes_tuples_and_learns_what_must_be_constant(queue):
    @hk.kernel
    def add(pair, *, start):
        y, count = pair
        sums = hk.per_thread(np.int32, count)
        sums[count - 1] = start + count
        y[hk.global_id()] += sums[count - 1]

    tuned = hk.tune(add, hk.Space({"start": [10]}))
    y = hk.Array(queue, np.zeros(4, np.int32))
    for count in (2, 2, 3):
        tuned(queue, (y, count), global_size=4)
    assert y.to_host(queue).tolist() == [37] * 4 and len(tuned.results) == 2


def test_native_memory_is_copied_too(context, queue, source):
    x, y = hk.Array(queue, np.ones(64, np.float32)), hk.Array(queue, np.zeros(64, np.float32))
    saxpy = hk.tune(context, source, "saxpy")
    saxpy(queue, hk.native_buffer(y.native(), np.float32), x, 2.0, 64, global_size=64)
    assert y.to_host(queue).tolist() == [2] * 64 and len(saxpy.results[0].trials) == 3


def test_measure_times_launches_and_any_work(context, kernels):
    queue = hk.Queue(context, timing=True)
    x = hk.Array(queue, np.zeros(1, np.float32))
    slow, quick = (kernels.slow_increment.prepare(queue, x, rounds, global_size=1) for rounds in (500_000, 1))
    timings = hk.measure([slow, quick], seconds=0.05)
    assert timings[0].least > 3 * timings[1].least > 0
    assert hk.measure(quick, cold_cache=True, seconds=0).runs >= 3
    assert x.to_host(queue)[0] == 0
    assert hk.measure(queue, slow, seconds=0).least > 3 * timings[1].least


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"trials": 0}, hk.ArgumentError, "at least one trial"),
        ({"tolerance": -1}, hk.ArgumentError, "not negative"),
        ({"sizes": lambda *_: 64}, TypeError, "must give a dict"),
        ({"sizes": lambda *_: {"global": 64}}, TypeError, "no keyword 'global'"),
        ({"sizes": lambda *_: 1 / 0}, ZeroDivisionError, "by zero"),
        ({"key": lambda *_: object()}, TypeError, "other processes"),
        ({"trails": 3}, TypeError, "no option 'trails'"),
        ({"space": hk.Space({"N": [1]}, where=lambda _: False)}, hk.Error, "condition"),
    ],
)
def test_wrong_options_are_refused_before_any_build(context, queue, source, options, error, message):
    before = hk.cache_counters().misses
    with pytest.raises(error, match=message):
        hk.tune(context, source, "saxpy", **options)(queue, None, None, 1.0, 0, global_size=1)
    assert hk.cache_counters().misses == before


def test_an_edit_that_only_a_losing_point_sees_makes_the_result_stale(context, queue):
    y = hk.Array(queue, np.zeros(1, np.float32))

    def of_template(edit, **options):
        text = "KERNEL void add(GLOBAL_MEM float *y) {\n% if OTHER:\n" + edit + "\n% endif\n*y += 1; }"
        return hk.tune(context, hk.Source.portable(text), "add", hk.Space({"OTHER": [0, 1]}), trials=1, **options)

    def of_function(helper):
        @hk.kernel
        def add(y, other):
            y[0] += helper(1) if other else 1

        return hk.tune(add, hk.Space({"other": [0, 1]}), trials=1)

    def old(value):
        return value

    def new(value):
        return value * value

    kernels = [of_template("a"), of_template("a"), of_template("b"), of_template("b", version="2")]
    kernels += [of_function(old), of_function(old), of_function(new)]
    found = [kernel.tune(queue, y, global_size=1).cache for kernel in kernels]
    assert found == ["miss", "hit", "miss", "miss", "miss", "hit", "miss"]


def test_an_edit_to_the_reference_makes_the_result_stale(context, queue, source):
    x, y = (hk.Array(queue, np.ones(8, np.float32)) for _ in range(2))

    def old(queue, y, x, a, n):
        y.copy_from(queue, hk.Array(queue, y.to_host(queue) + a * x.to_host(queue)))

    def new(queue, y, x, a, n):
        y.copy_from(queue, hk.Array(queue, y.to_host(queue) - a * x.to_host(queue)))

    def tuned(reference):
        return hk.tune(context, source, "saxpy", reference=reference).tune(queue, y, x, 2.0, 8, global_size=8)

    assert [tuned(old).cache, tuned(old).cache] == ["miss", "hit"]
    with pytest.raises(hk.Error, match="the reference has -1"):
        tuned(new)


def tuned_on(context, parameters, statement, **options):
    text = f"KERNEL void f({parameters}) {{ const int i = get_global_id(0); {statement}; }}"
    return hk.tune(context, hk.Source.portable(text), "f", hk.Space({"WRONG": [0, 1]}), **options)


@pytest.mark.parametrize(
    ("dtype", "parameters", "statement", "result"),
    [
        (np.float32, "GLOBAL_MEM float *y, GLOBAL_MEM const float *x", "y[i] = 1 + x[WRONG && i > 69990 ? 0 : i]", 1),
        (np.float64, "GLOBAL_MEM double *y, GLOBAL_MEM double *x", "y[i] = -x[WRONG ? 0 : i]", 0),
        (np.float32, "GLOBAL_MEM float *y, GLOBAL_MEM const float *x", "y[i] *= x[i] + WRONG", 0),
    ],
)
def test_zeros_do_not_hide_a_wrong_candidate(context, queue, dtype, parameters, statement, result):
    x, y = (hk.Array(queue, np.zeros(70_000, dtype)) for _ in range(2))
    kernel = tuned_on(context, parameters, statement)
    with pytest.warns(hk.HotkernWarning, match="dropped 1 of 2"):
        kernel(queue, y, x, global_size=70_000)
    assert outcomes(kernel.results[0], "WRONG") == {0: "measured", 1: "differs"}
    assert (y.to_host(queue) == result).all() and not x.to_host(queue).any()


def test_nothing_is_tuned_on_zeros_that_cannot_be_replaced(context, queue):
    x, y = (hk.Array(queue, np.zeros(4, np.int32)) for _ in range(2))
    kernel = tuned_on(context, "GLOBAL_MEM int *y, GLOBAL_MEM const int *x", "y[i] = WRONG ? 0 : x[i]")
    with pytest.warns(hk.HotkernWarning, match="not tuned.*zeros"):
        kernel(queue, y, x, global_size=4)
    kernel(queue, y, hk.Array(queue, np.int32([1, 2, 3, 4])), global_size=4)
    assert y.to_host(queue).tolist() == [1, 2, 3, 4] and not kernel.results


def test_a_reference_that_ignores_the_copies_is_held_to_the_given_data(context, queue):
    x, y = (hk.Array(queue, np.zeros(4, np.float32)) for _ in range(2))
    ones = hk.Array(queue, np.ones(4, np.float32))
    options = {"reference": lambda queue, y, x: y.copy_from(queue, ones), "trials": 1}
    kernel = tuned_on(context, "GLOBAL_MEM float *y, GLOBAL_MEM const float *x", "y[i] = x[i] + 1", **options)
    assert outcomes(kernel.tune(queue, y, x, global_size=4), "WRONG") == {0: "measured"}


def test_a_reference_that_calls_the_tuned_kernel_is_refused(context, queue, source):
    x = hk.Array(queue, np.ones(8, np.float32))
    saxpy = hk.tune(context, source, "saxpy", sizes={"global_size": 8}, reference=lambda *given: saxpy(*given))
    for _ in range(2):
        with pytest.raises(hk.ArgumentError, match="among its own options"):
            saxpy(queue, x, x, 1.0, 8)
