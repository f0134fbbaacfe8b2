"""Calling decorated kernels: arguments, sizes, prepared launches, and what makes a trace stale."""

import builtins
import decimal
import gc
import inspect
import pickle
import runpy
import sys
import time
import types
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import hotkern as hk
import numpy as np
import pytest

HOST = np.zeros(4, np.float32)


@hk.kernel
def axpy(y, x, a=2.0, *, b=0.0):
    """Adds a multiple of x to y."""
    i = hk.global_id()
    if i < y.size:
        y[i] += a * x[i] + b


@hk.kernel
def apply(y, function):
    y[hk.global_id()] = function(y[hk.global_id()])


@pytest.fixture
def arrays(queue):
    return hk.Array(queue, HOST), hk.Array(queue, np.arange(4, dtype=np.float32))


def test_it_keeps_the_function_s_face():
    assert (axpy.__name__, axpy.__doc__, axpy.__module__) == ("axpy", "Adds a multiple of x to y.", __name__)
    assert list(inspect.signature(axpy).parameters) == ["y", "x", "a", "b"]
    assert pickle.loads(pickle.dumps(axpy)) is axpy


def test_default_and_keyword_arguments(queue, arrays):
    y, x = arrays
    axpy.clear()
    assert axpy(queue, y, x, 1.0, global_size=4) is None
    axpy(queue, y, x)
    event = axpy(queue, x=x, y=y, b=0.5, event=True)
    axpy(queue, y, x, 1.0, global_size=1, global_offset=3, wait_for=event)
    assert (y.to_host(queue).tolist(), axpy.trace_count) == ([0.5, 5.5, 10.5, 18.5], 1)


def test_a_parameter_named_as_a_launch_keyword(queue, arrays):
    @hk.kernel(local_size=1)
    def fill(y, groups=1):
        y[hk.global_id()] = groups

    y, _ = arrays
    with pytest.raises(hk.ArgumentError, match="groups is both a parameter of the kernel fill and a launch keyword"):
        fill(queue, y, groups=2)
    fill(queue, y, 7, groups=2)
    assert y.to_host(queue).tolist() == [7, 7, 0, 0]


def test_a_context_waits(context, queue, arrays):
    y, x = arrays
    axpy(context, y, x)
    assert y.to_host(queue).tolist() == [0, 2, 4, 6]


def test_wrong_calls(queue, arrays):
    y, x = arrays
    for words, call in {
        "lacks its argument x": lambda: axpy(queue, y),
        "takes 3 arguments, and is given 4": lambda: axpy(queue, y, x, 1.0, 2.0),
        "no parameter or launch keyword c": lambda: axpy(queue, y, x, c=1),
        "twice the argument x": lambda: axpy(queue, y, x, x=x),
        "queue or a context": lambda: axpy(y, x),
        "on the host": lambda: axpy(queue, y, HOST),
        "def or a lambda": lambda: hk.kernel(print),
    }.items():
        with pytest.raises(hk.ArgumentError, match=words):
            call()
    with pytest.raises(TypeError, match="no option 'lokal_size'"):
        hk.kernel(lokal_size=4)(lambda y: None)
    with pytest.raises(hk.Error, match="only on a device"):
        hk.global_id()


def test_compile_builds_what_the_call_runs(context, queue, arrays):
    y, x = arrays
    axpy.clear()
    assert axpy.compile(context, HOST, HOST).context == context
    assert axpy.source(HOST, HOST, api=queue.device.api) == axpy.source(y, x)
    axpy(queue, y, x)
    assert axpy.trace_count == 1


def test_sizes_follow_the_arguments_in_prepared_launches_and_sequences(queue, arrays):
    @hk.kernel(global_size=lambda n: n)
    def count(y, n, *steps):
        y[hk.global_id()] += sum(steps)

    y, _ = arrays
    count(queue, y, 1, 1.0, 2.0)
    count(queue, y, 1, 5.0, 5.0, global_size=2)
    prepared = count.prepare(queue, y, 1, 50.0, 50.0)
    prepared.set(1, 3)
    prepared()
    sequence = hk.Sequence(queue)
    step = sequence.add(count, y, 1, 500.0, 500.0)
    sequence.set(step, 1, 4)
    sequence.replay()
    assert y.to_host(queue).tolist() == [1113, 1110, 1100, 1000]


def test_multi_arrays(context):
    queues = hk.MultiQueue(hk.Context([context.device] * 2))
    x, y = (hk.MultiArray(queues, np.ones(5, np.float32), split=hk.Split(weights=[2, 3])) for _ in range(2))
    assert len(axpy(queues, y, x, hk.PerDevice([1.0, 2.0]), event=True)) == 2
    apply(queues, y, lambda v: -v)
    assert y.to_host(queues).tolist() == [-2, -2, -3, -3, -3]
    assert axpy.source(y, x) == axpy.source(y.part(0), x.part(0))


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_other_libraries_arrays_change_in_place_on_their_own_stream(library):
    if problem := hk.status_of("cuda").driver_problem:
        pytest.skip(f"needs a CUDA device: {problem}")
    module = pytest.importorskip(library)
    stream = module.cuda.Stream()
    with module.cuda.stream(stream) if library == "torch" else stream:
        x = module.arange(8, dtype=module.float32, **({"device": "cuda"} if library == "torch" else {}))
        y = x * 0
        axpy(stream, y[::2], x[4:])
        assert (y + 1).tolist() == [9, 1, 11, 1, 13, 1, 15, 1]
    assert "y_stride" in axpy.source(y[::2], x)


def test_threads_share_a_kernel(context):
    def work(number):
        queue = hk.Queue(context)
        y, x = hk.Array(queue, HOST), hk.Array(queue, HOST + 1)
        for _ in range(20):
            axpy(queue, y, x, float(number))
        return y.to_host(queue)[0]

    axpy.clear()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [0, 20, 40, 60]
    assert axpy.trace_count == 1


def test_a_kernel_in_a_cycle_is_collected():
    def make():
        @hk.task
        def cyclic(y):
            y[0] = len(cyclic.__name__)

        cyclic.source(HOST)
        return weakref.ref(cyclic)

    gone = make()
    gc.collect()
    assert gone() is None


def test_repeated_calls_notice_other_kinds_of_argument_and_later_reads(queue, arrays):
    module, (y, _) = types.ModuleType("lazy"), arrays
    module.__getattr__ = lambda name: vars(module).setdefault(name, 1)

    @hk.task
    def put(y, a):
        y[0] = -1 if a is None else module.value if isinstance(a, float) else a

    def twice(a):
        put(queue, y, a)
        put(queue, y, a)
        return y.to_host(queue)[0]

    assert [twice(a) for a in (5, None, 6, 0.5)] == [5, -1, 6, 1]
    module.value = 7
    assert twice(0.5) == 7
    put.clear()
    assert (put.trace_count, twice(0.5), put.trace_count) == (0, 7, 1)


def test_many_arguments(queue, arrays):
    @hk.task
    def last(y, *rest):
        y[0] = rest[-1]

    for value in 1, 2:
        last(queue, arrays[0], *[0] * 40, value)
        assert arrays[0].to_host(queue)[0] == value


def test_a_subclass_may_get_its_own_call_later():
    class Own(hk._core.TracedCallable):
        pass

    kernel = Own()
    Own.__call__ = lambda self, *arguments: arguments
    assert [kernel(1), kernel(2)] == [(1,), (2,)]


def test_equal_functions_share_a_trace():
    def scaling(factor):
        return lambda v: v * factor

    apply.clear()
    texts = [apply.source(HOST, scaling(factor)) for factor in (2.0, 2.0, 0.0, -0.0, 2.0)]
    assert (len(set(texts)), apply.trace_count) == (3, 3)


WORLD = """
import types
import numpy as np

SCALE = 1
LIST, DICT, ARRAY = [1, [1]], {"key": 1}, np.ones(2, np.float32)
module = types.ModuleType("module")
module.value = 1

class Settings:
    shared = 1
    hidden = 1

    @property
    def computed(self):
        return self.hidden * 1.0

    def method(self):
        return 1

settings = Settings()

def helper(a=1, *, b=1):
    return a * b

def make_closure(cell=1):
    return lambda: cell

closure = make_closure()

def everything(y):
    y[0] = (SCALE * LIST[0] * LIST[1][0] * DICT["key"] * ARRAY[1] * module.value * settings.shared * settings.computed
            * settings.method() * helper() * closure() * abs(1) * DICT.get("absent", 1))
"""


@pytest.mark.parametrize(
    "change",
    [
        "SCALE = 7",
        "LIST[0] = 7",
        "LIST[1][0] = 7",
        "DICT['key'] = 7",
        "DICT['absent'] = 7",
        "ARRAY[1] = 7",
        "module.value = 7",
        "Settings.shared = 7",
        "settings.shared = 7",
        "settings.hidden = 7",
        "Settings.method = other_helper",
        "helper = make_closure(7)",
        "helper.__defaults__ = (7,)",
        "helper.__kwdefaults__['b'] = 7",
        "helper.__code__ = other_helper.__code__",
        "closure.__closure__[0].cell_contents = 7",
        "abs = other_helper",
        "everything.__code__ = other_kernel.__code__",
    ],
)
def test_a_change_is_seen_by_the_next_call(queue, arrays, tmp_path, change):
    others = "\ndef other_helper(a=1, *, b=1):\n    return 7\n\ndef other_kernel(y):\n    y[0] = 7\n"
    file = tmp_path / "world.py"
    file.write_text(WORLD + others)
    world = {}
    exec(compile(file.read_text(), str(file), "exec"), world)
    kernel, (y, _) = hk.task(world["everything"]), arrays
    kernel(queue, y)
    job = kernel._usual
    kernel(queue, y)
    assert (y.to_host(queue)[0], kernel._usual is job) == (1, True)
    exec(change, world)
    kernel(queue, y)
    assert y.to_host(queue)[0] == 7


HIDDEN = """
import collections, numbers, types
import numpy as np

plain, array, masked = {"a": 1}, np.ones(2, np.float32), np.ma.array([1, 2], mask=[0, 0])
get, total, polynomial = plain.get, array.sum, np.poly1d([1.0, 2.0])
user, proxy = collections.UserDict(a=1), types.MappingProxyType(plain)
objects = np.array([[1], [1, 2]], object)

class Particle(collections.namedtuple("Particle", "x v", defaults=[1])):
    dt = 1

class Scale(numbers.Number):
    value = 1.0
    __hash__ = object.__hash__

    def __float__(self):
        return self.value

class Lookup(dict):
    def __missing__(self, key):
        return Scale.value

class Scaled(float):
    def __mul__(self, other):
        return float(self) * other * Scale.value

class Shifted(collections.namedtuple("Shifted", "v")):
    def __new__(cls, v):
        return tuple.__new__(cls, (v + Scale.value,))

class Count:
    def __index__(self):
        return int(Scale.value)

scale, lookup, scaled, count = Scale(), Lookup(), Scaled(2), Count()
weighted = np.frompyfunc(lambda v: v * Scale.value, 1, 1)
first = second = [1]

def read(y):
    y[0] = """


@pytest.mark.parametrize(
    ("expression", "change"),
    [
        ("get('a')", "plain['a'] = 7"),
        ("total()", "array[0] = 7"),
        ("masked.sum()", "masked[0] = np.ma.masked"),
        ("polynomial(2.0)", "polynomial.coeffs[0] = 7"),
        ("Particle(y.size, 1).dt", "Particle.dt = 7"),
        ("Particle(y.size).v", "Particle.__new__.__defaults__ = (7,)"),
        ("(lambda a: a)(**user)", "user['a'] = 7"),
        ("{**proxy}['a']", "plain['a'] = 7"),
        ("np.float32(scale)", "scale.value = 7.0"),
        ("float(scale)", "scale.value = 7.0"),
        ("objects[0][0]", "objects[0][0] = 7"),
        ("lookup['absent']", "Scale.value = 7.0"),
        ("scaled * 3", "Scale.value = 7.0"),
        ("scaled * y.size", "Scale.value = 7.0"),
        ("Shifted(1).v", "Scale.value = 7.0"),
        ("weighted(2.0)", "Scale.value = 7.0"),
        ("len(range(count))", "Scale.value = 7.0"),
        ("first is second", "second = [1]"),
    ],
)
def test_a_change_within_an_object_is_seen(queue, arrays, tmp_path, expression, change):
    file = tmp_path / "hidden.py"
    file.write_text(HIDDEN + expression)
    world = {"__name__": "hidden"}
    exec(compile(file.read_text(), str(file), "exec"), world)
    kernel, (y, _), expected = hk.task(world["read"]), arrays, HOST.copy()
    for step in "", change:
        exec(step, world)
        world["read"](expected)
        kernel(queue, y)
        job = kernel._usual
        kernel(queue, y)
        assert (y.to_host(queue)[0], kernel._usual is job) == (expected[0], True)


def test_the_clock_and_the_decimal_context_are_read_at_each_call():
    one = decimal.Decimal(1)

    def third(v):
        return float(one / 3)

    def seconds(v):
        return int(np.datetime64("now").astype(np.int64) % 10000)

    with decimal.localcontext() as context:
        assert "0.333" in apply.source(HOST, third)
        context.prec = 2
        assert "0.33f" in apply.source(HOST, third)
    before = apply.source(HOST, seconds)
    time.sleep(1.1)
    assert apply.source(HOST, seconds) != before


def test_tracing_leaves_the_warning_filters_alone_and_repeats_no_warning(tmp_path):
    file = tmp_path / "latex.py"
    file.write_text('def twice(v):\n    "Gives 2 \\cdot v."\n    return v * len("\\d")\n')
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        twice = runpy.run_path(str(file))["twice"]
        warnings.simplefilter("error")
        filters, seen = warnings.filters, set()
        # Another thread could run at any call, so the filters must be the same at each.
        sys.setprofile(lambda *_: seen.add((id(warnings.filters), warnings.filters[0][0])))
        try:
            text = apply.source(HOST, twice)
        finally:
            sys.setprofile(None)
    assert ("* 2.0f" in text, seen) == (True, {(id(filters), "error")})


def test_changes_reach_function_arguments_and_builtins(monkeypatch):
    holder = types.SimpleNamespace(factor=3.0)

    def scaled(v):
        return abs(v) * holder.factor

    assert "fabs(" in apply.source(HOST, scaled)
    holder.factor = 5.0
    assert "5.0f" in apply.source(HOST, scaled)
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "abs", np.sqrt)
        text = apply.source(HOST, scaled)
    assert "sqrt(" in text


def test_an_edited_file_is_never_taken_for_the_loaded_code(tmp_path):
    file = tmp_path / "edited.py"
    file.write_text("def moved(v):\n    return v + 3\ndef edited(v):\n    return v + 4\n")
    loaded = runpy.run_path(str(file))
    file.write_text("def edited(v):\n    return v + 55\n\n\ndef moved(v):\n    return v + 3\n")
    assert "3.0f" in apply.source(HOST, loaded["moved"])
    with pytest.raises(hk.TraceError, match="not the code that Python has loaded"):
        apply.source(HOST, loaded["edited"])
    assert "55.0f" in apply.source(HOST, runpy.run_path(str(file))["edited"])


def test_private_names_of_a_class():
    class _Scaler:
        def __init__(self):
            self.__factor = 3.0

        def __twice(self, __v):
            return __v * 2

        def __call__(self, v):
            return self.__twice(v) * self.__factor

    assert "* 2.0f * 3.0f" in apply.source(HOST, _Scaler())


def test_lambdas_on_one_line_are_told_apart():
    first, second = (lambda v: v + 11), (lambda v: v + 22)
    assert ("11.0f" in apply.source(HOST, first), "22.0f" in apply.source(HOST, second)) == (True, True)
    assert "atomic" in hk.kernel(lambda y: hk.atomic_add(y[0], 1)).source(HOST)
