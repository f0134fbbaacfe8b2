"""Python's values and functions in templates. Most of these only render."""

import collections
import contextvars
import dataclasses
import itertools
import pathlib
import traceback

import hotkern as hk
import numpy as np
import pytest


def render(text, **values):
    return hk.render(hk.Source.portable(text, "sample.hk"), hk.devices()[-1], values=values).strip()


@dataclasses.dataclass
class Tile:
    width: int

    def area(self, height=2):
        return self.width * height


@pytest.mark.parametrize(
    "text, value, expected",
    [
        ("${v}", True, "1"),
        ("${v + 1}", 2**64 - 2, str(2**64 - 1)),
        ("${v}", 0.1, "0.1"),
        ("${v}", np.float32(0.5), "0.5f"),
        ("${v * 2}", np.int16(4), "8"),
        ("${v.imag}", 1 + 2j, "2.0"),
        ("${v is None}", None, "1"),
        ("${v}", np.float32, "float"),
        ("${v} ${v.size}", np.dtype(np.complex64), "float2 8"),
        ("${v.a[1]} ${v['b']}", {"a": (1, 2), "b": "x"}, "2 x"),
        ("${v[3]}", {3: "three"}, "three"),
        ("${sum(v)}", range(4), "6"),
        ("${v.shape[0]} ${v[1]} ${len(v)}", np.array([5, 6]), "2 6 2"),
        ("${v.x} ${v[1]}", collections.namedtuple("Point", "x y")(1, 2), "1 2"),
        ("${v.width} ${v.area()} ${v.area(height=3)}", Tile(4), "4 8 12"),
        ("${v}", pathlib.PurePath("a/b"), "a/b"),
        ("${v([1, 2], k={'a': 'z'})}", lambda numbers, k: f"{numbers}{k['a']}", "[1, 2]z"),
        ("${v(dtype('f64'))}", lambda dtype: dtype.itemsize, "8"),
        ("${v}", hk.literal([1, 2], np.uint32), "{1U, 2U}"),
    ],
)
def test_values(text, value, expected):
    assert render(text, v=value) == expected


def test_values_that_cannot_be_written_are_refused():
    with pytest.raises(hk.BuildError, match="sample.hk:1"):
        render("${v}", v=object())  # its text would hold an address
    with pytest.raises(hk.BuildError, match="height"):
        render("${v.height}", v=Tile(1))
    endless = []
    endless.append(endless)
    with pytest.raises(hk.ArgumentError, match="holds itself"):
        render("", v=endless)


def test_a_functions_exception_is_the_cause():
    def fail():
        raise KeyError("lost")

    with pytest.raises(hk.BuildError, match=r"sample.hk:2.*KeyError: 'lost'") as caught:
        render("\n${f()}", f=fail)
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "fail"
    with pytest.raises(SystemExit):
        render("${f()}", f=lambda: __import__("sys").exit(3))


def test_functions_can_use_snippets_and_modules():
    twice = hk.Snippet("${k} * (${x})", parameters=["x"], values={"k": 2})
    one = hk.Module("int ${prefix}one;", name="m")
    assert render("${f(s)}", f=lambda s: f"{s('a')} + {one}one", s=twice).endswith("2 * (a) + hk0_m_one")
    with pytest.raises(hk.ArgumentError, match="only in a template"):
        twice("a")


def test_errors_in_snippets_lead_to_the_python_line():
    with pytest.raises(hk.BuildError, match=r"template_test.py:\d+: note"):
        render("${s()}", s=hk.Snippet("${missing}", name="broken"))


def test_generated_source_and_arguments():
    source = hk.Source.generated(lambda device: f"{device.id} ${{args[0]}}")
    device = hk.devices()[-1]
    assert hk.render(source, device, arguments=(7,)).strip() == f"{device.id} 7"


def test_a_function_runs_once_for_each_build_and_its_result_counts(queue, tmp_path):
    text = "KERNEL void k(GLOBAL_MEM ${T} *z) { z[0] = ${mul}(z[0], ${factor()}); }"
    calls = []
    values = {"T": np.complex64, "mul": hk.functions.mul(np.complex64, np.int32), "factor": lambda: calls.pop()}
    z = hk.Array(queue, [1 + 2j], np.complex64)
    for factor, outcome in ((2, "miss"), (3, "miss"), (2, "hit")):
        calls.append(factor)
        program = hk.Program(queue.context, hk.Source.portable(text), values=values, cache_folder=tmp_path)
        program.kernels.k(queue, z, global_size=1)
        assert (program.report().cache, f", {factor})" in program.source()) == (outcome, True)
    assert z.to_host(queue).tolist() == [12 + 24j]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("shape", (2, 3)),
        ("(1, [2, (3,)])", (1, [2, (3,)])),
        ("shape[::-1] + (4,) * 2", (3, 2, 4, 4)),
        ("tuple([1]), list(shape)", ((1,), [2, 3])),
        ("zip(shape, 'ab')", [(2, "a"), (3, "b")]),
        ("enumerate(shape)[1]", (1, 3)),
        ("divmod(7, 2)", (3, 1)),
        ("{'a': 1}.items()", [("a", 1)]),
    ],
)
def test_tuples_stay_tuples(expression, expected):
    seen = []
    render(f"<% x = {expression} %>${{see(x) or ''}}", shape=(2, 3), see=seen.append)
    assert seen == [expected]


def test_a_tuple_is_a_key():
    assert render("${table[shape]} ${table[2, 3]}", shape=(2, 3), table={(2, 3): 7}) == "7 7"


def test_loops_take_any_sequence():
    class Squares:
        def __len__(self):
            return 3

        def __getitem__(self, index):
            return index * index

    class Letters:
        def __getitem__(self, index):
            return "ab"[index]

    text = "${','.join(s)} ${len(s)} ${4 in s}"
    assert render(text, s=Squares()) == "0,1,4 3 1"
    assert render(text, s=Letters()) == "a,b 2 0"
    assert render("${sum(s)}", s=itertools.chain(range(3), [4])) == "7"


def test_functions_see_the_callers_context_variables(context):
    variable = contextvars.ContextVar("variable", default=0)
    inner = hk.Module("// ${ask()}", values={"ask": variable.get})
    values = {"ask": variable.get, "use": lambda: str(inner)}
    text = "KERNEL void k() {} // ${ask()} ${use()}"
    token = variable.set(7)
    try:
        source = hk.Source.generated(lambda device: text.replace("${ask()}", str(variable.get())))
        texts = [hk.render(given, context.devices[0], values=values) for given in (source, hk.Source.portable(text))]
        texts.append(hk.build_async(context, hk.Source.portable(text), values=values).result().source())
    finally:
        variable.reset(token)
    assert [each.strip() for each in texts] == ["// 7\nKERNEL void k() {} // 7 hk0_module_"] * 3


def test_what_is_cut_from_or_joined_to_a_named_tuple_is_a_tuple():
    values = {"shape": collections.namedtuple("Shape", "rows columns")(2, 3), "show": repr}
    text = "${show(shape[:1])} ${show(shape + (4,))} ${show(2 * shape)} ${show(shape)}"
    rendered = hk.render(hk.Source.portable(text), hk.devices()[0], values=values, prelude=False)
    assert rendered.strip() == "(2,) (2, 3, 4) (2, 3, 2, 3) Shape(rows=2, columns=3)"
