"""The magics and decorated kernels, in a real IPython shell."""

import hotkern as hk
import numpy as np
import pytest

interactiveshell = pytest.importorskip("IPython.core.interactiveshell", reason="needs IPython")

PORTABLE = """\
KERNEL void fill(GLOBAL_MEM int *x) { x[get_global_id(0)] = VALUE; }
KERNEL void negate(GLOBAL_MEM int *x) { x[get_global_id(0)] *= -1; }
"""
NATIVE = {
    "opencl": "kernel void fill(global int *x) { x[get_global_id(0)] = VALUE; }\n",
    "cuda": 'extern "C" __global__ void fill(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x] = VALUE; }\n',
}


@pytest.fixture
def shell(context, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    config = pytest.importorskip("traitlets.config").Config({"HistoryManager": {"enabled": False}})
    shell = interactiveshell.InteractiveShell(config=config, user_ns={"hk_ctx": context}, colors="nocolor")
    monkeypatch.setattr(interactiveshell.InteractiveShell, "_instance", shell)
    shell.run_cell("%load_ext hotkern").raise_error()
    yield shell
    shell.cleanup()


def results(shell, queue, *names):
    x = hk.Array(queue, np.zeros(2, np.int32))
    for name in names:
        shell.user_ns[name](queue, x, global_size=2)
    return x.to_host(queue).tolist()


def test_cell_puts_each_kernel_into_the_namespace(shell, queue):
    shell.run_cell(f'%%hk_kernel -o "-D VALUE=3 -DUNUSED" --language portable\n{PORTABLE}').raise_error()
    assert results(shell, queue, "fill", "negate") == [-3, -3]


def test_language_is_recognised(shell, queue):
    for value, text in enumerate([PORTABLE, "// no KERNEL, no __global__\n" + NATIVE[queue.device.api]], 3):
        shell.run_cell(f'%%hk_kernel -o "-DVALUE={value}"\n{text}').raise_error()
        assert results(shell, queue, "fill") == [value] * 2


def test_error_gives_the_cell_s_line_and_no_traceback(shell, capsys):
    result = shell.run_cell("%%hk_kernel\nKERNEL void k(GLOBAL_MEM int *x) {\n    x[0] = missing;\n}")
    assert isinstance(result.error_in_exec, hk.BuildError)
    shown = capsys.readouterr().out
    assert ("cell:3:" in shown, "missing" in shown, "Traceback" in shown) == (True, True, False)


def test_file_is_built_or_loaded_into_a_cell(shell, queue, tmp_path):
    folder = tmp_path / "with space"
    folder.mkdir()
    (folder / "value.h").write_text("#define VALUE (BASE + 1)\n")
    (folder / "fill.hk").write_text('#include "value.h"\n' + PORTABLE)
    shell.run_cell(f'%hk_kernel_from_file -f "{folder}/fill.hk" -o "-DBASE=4"').raise_error()
    assert results(shell, queue, "fill") == [5, 5]
    shell.run_cell(f'%hk_load_edit_kernel -o "-DBASE=7" "{folder}/fill.hk"').raise_error()
    assert shell.rl_next_input.startswith('%%hk_kernel -o "-DBASE=7 ')
    assert shell.rl_next_input.endswith(PORTABLE)
    shell.run_cell(shell.rl_next_input).raise_error()
    assert results(shell, queue, "fill") == [8, 8]


def test_context_comes_from_the_namespace_in_order(shell, context):
    def context_used():
        shell.run_cell(f'%%hk_kernel -o "-DVALUE=3"\n{PORTABLE}').raise_error()
        return shell.user_ns["fill"].context

    second, third = (hk.Context([context.device] * count) for count in (2, 3))
    shell.user_ns.update(cl_ctx=second, ctx=third)
    for name, expected in ("hk_ctx", context), ("cl_ctx", second), ("ctx", third):
        assert context_used() == expected
        del shell.user_ns[name]
    shell.user_ns["ctx"] = "something else"
    assert context_used().devices == hk.Context().devices


def test_default_context_outlives_a_reload(shell):
    del shell.user_ns["hk_ctx"]
    cell = f'%%hk_kernel -o "-DVALUE=3"\n{PORTABLE}'
    shell.run_cell(cell).raise_error()
    queue = hk.Queue(shell.user_ns["fill"].context)
    for text in "%reload_ext hotkern", cell:
        shell.run_cell(text).raise_error()
    assert results(shell, queue, "fill") == [3, 3]


def test_pyopencl_context(shell):
    cl = pytest.importorskip("pyopencl")
    cl_array = pytest.importorskip("pyopencl.array")
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    shell.user_ns.update(hk_ctx=None, cl_ctx=context)
    shell.run_cell(f'%%hk_kernel -o "-DVALUE=4 -cl-mad-enable"\n{NATIVE["opencl"]}').raise_error()
    queue = cl.CommandQueue(context)
    x = cl_array.to_device(queue, np.zeros(2, np.int32))
    shell.user_ns["fill"](queue, x, global_size=2)
    assert x.get().tolist() == [4, 4]


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%hk_kernel -l fortran\nx", "invalid choice"),
        ('%%hk_kernel -o "-D"\nx', "needs a value"),
        ('%%hk_kernel -o "open\nx', "closing quotation"),
        ("%hk_kernel_from_file", "give one file"),
        ("%hk_kernel_from_file missing.cl", "missing.cl"),
        ("%hk_load_edit_kernel missing.cl", "cannot read missing.cl"),
        ("hk_ctx = 5\n%hk_kernel_from_file missing.cl", "hk_ctx must be a context"),
    ],
)
def test_misuse_is_explained(shell, cell, words):
    assert words in str(shell.run_cell(cell).error_in_exec)


def test_decorated_kernels_follow_the_cells(shell, queue, capsys):
    cell = "import math\nimport hotkern as hk\n@hk.kernel\ndef fill(x):\n    x[hk.global_id()] = math.floor(value())"
    for text in cell, "value = lambda: 3.5":
        shell.run_cell(text, store_history=True).raise_error()
    assert results(shell, queue, "fill") == [3, 3]
    shell.run_cell("def value():\n    return math.sqrt(17)", store_history=True).raise_error()
    assert results(shell, queue, "fill") == [4, 4]
    shell.run_cell("def value():\n    return 1 @ 2", store_history=True).raise_error()
    assert isinstance(shell.run_cell("fill.source(0)").error_in_exec, hk.TraceError)
    assert "----> 2     return 1 @ 2" in capsys.readouterr().out


def test_a_kernel_in_a_timed_cell_is_told_what_to_do(shell):
    result = shell.run_cell("%%time\nimport hotkern as hk\nhk.kernel(lambda x: None).source(0)")
    assert "in a cell without %time" in str(result.error_in_exec)
