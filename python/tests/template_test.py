"""Python's values and functions in templates. Most of these only render."""

import collections
import dataclasses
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
