"""What a decorated kernel cannot do is refused at the user's own line, with the remedy."""

import runpy
import subprocess
import sys
import textwrap
import traceback

import hotkern as hk
import numpy as np
import pytest

HOST = np.zeros(4, np.float32)

# Each is the body of `def f(x, m, n)`: a float32 row, an int32 matrix and an int. The line marked `#!` is at fault.
REFUSED = {
    "no exceptions": "try:  #!\n    x[0] = 1\nfinally:\n    pass",
    "cannot assign to a global": "global G  #!\nG = 1",
    "returns nothing": "return n  #!",
    "would lose its fraction": "m[0, 0] = n / 2  #!",
    "lose its fraction as int32": "m[0, 0] += 0.5  #!",
    "does not fit in int32": "m[0, 0] = 2**40  #!",
    "cannot be converted": "x[0] = 1j  #!",
    "index must be an integer": "x[x[0]] = 1  #!",
    "is given 2 indices": "x[0, 0] = 1  #!",
    "vector of 2 does not fit in a traced float32": "x[0] = m[0] + 1  #!",
    "an index for each axis": "x[0] = math.sin(m[0])  #!",
    "vector of 3 and a vector of 2 do not fit": "v = hk.vec3(n) + hk.vec2(n)  #!",
    "cannot be multiplied with": "v = hk.mat2(n) @ hk.vec3(n)  #!",
    "made of 3 numbers, not of 2": "v = hk.vec3(n, n)  #!",
    "square matrix of up to 4": "v = hk.inverse(hk.identity(5) * n)  #!",
    "neither true nor false": "if hk.vec2(n) > 0:  #!\n    pass",
    "vector cannot be an index": "m[hk.vec2(n, dtype='i4')] = 0  #!",
    "changed through another name": "def clear(w):\n    w[n] = 0\nv = np.ones(3)\nclear(v)\nx[0] = v[0]  #!",
    "one vector or matrix several times": "vs = [hk.vec3(0)] * 2\nfor k in range(n):\n    vs[0][1] += 1  #!",
    "which in Python would change it here too": ("v = hk.vec3(0)\nvs = [v, hk.vec3(1)]\nvs[n][1] = 2\nx[0] = v[1]  #!"),
    "Assign the changed one back": (
        "vs = [hk.vec3(0), hk.vec3(1)]\nvs[n][0] = 1\nw = vs[0]\nw[1] = 2\nx[0] = vs[0][1]  #!"
    ),
    "Give the other name a": "a = b = np.zeros(2)\nfor k in range(n):  #!\n    x[k] = b[0]\n    a[0] += 1",
    "which in Python would change": "a = hk.vec2(n)\nt = a, 1\na[0] = 2\nx[0] = t[0].x  #!",
    "on some paths this is a row": "v = m[0] if n else hk.vec2()\nv[0] = 1  #!",
    "or is the host's": "sys.path[0] = n  #!",
    r"hk.atomic_add\(array\[index\], value\)": "hk.atomic_add(m, (0, 0), 1)  #!",
    "no attribute 'syncthreads'. In hotkern, use hk.barrier": "hk.syncthreads()  #!",
    "'cuda' is not defined. That is Numba's": "i = cuda.grid(1)  #!",
    r"as in hk.shared\(np.float32": "s = hk.shared((4, 4), np.float32)  #!",
    "only the last axis": "m[1:] = 0  #!",
    "has no step": "x[::2] = 0  #!",
    "its length is fixed": "x[0] = hk.length(x[:n])  #!",
    "only an array's slice": "x[0] = sum((1, 2)[:n])  #!",
    "but no strides": "n = x.strides  #!",
    "range takes integers": "for k in range(x[0]):  #!\n    pass",
    "read before it is assigned": "for k in range(n):\n    total += k  #!",
    "previous is read before": "for k in range(n):\n    x[k] = previous  #!\n    previous = k",
    "v is read before": "for k in m[0]:\n    if k:\n        x[k] = v  #!\n    if n:\n        v = k\n        break",
    "from an earlier round": "for k in range(n):\n    if k:\n        a = x\n    x[k] = a.size  #!\n    a = m",
    "rebinds the name x": "x = x[0] * 2  #!",
    "rebinds the name m": "m = 0  #!\nfor v in x:\n    m += v",
    "writes nothing to the array": "def fill(row):\n    row = 1  #!\nfill(m[0])",
    "the write would be lost": "v = hk.per_thread(hk.vector('f4', 2), 1)[0]\nv.x = 1  #!",
    "NameError": "x[0] = missing  #!",
    "ZeroDivisionError": "x[0] = 1 / 0  #!",
    "divides an integer by zero": "x[0] = n // 0  #!",
    "must be known on the host": "s = hk.shared(np.float32, n)  #!",
    "out of bounds": "s = hk.per_thread(np.float32, 4)\ns[4] = 0  #!",
    "depending on the path": "a = x\nif n:\n    a = m\nx[0] = a.size  #!",
    "is a host str or a traced": "a = 'a'\nfor k in range(n):  #!\n    a = x[k]\nx[0] = a",
    "cannot change a host container": "a = []\nif n:\n    a.append(n)  #!",
    "would run once, on the host": "x[0] = np.random.rand()  #!",
    "no version for the device": "x[0] = math.factorial(n)  #!",
    "cannot raise": "assert n > 0  #!",
    "assertion failed: one axis": "assert m.ndim == 1, 'one axis'  #!",
    "lacks its argument b": "(lambda a, b: a)(1)  #!",
    "differ in length": "for a, b in zip((1, 2), range(3), strict=True):  #!\n    pass",
    "cannot recurse": "def g(k):\n    return 1 if k < 2 else g(k - 1)  #!\nx[0] = g(n)",
    "generator or a coroutine": "yield 1",
    "no integer type holds both": "x[0] = np.uint64(n) + m[0, 0]  #!",
    "generator cannot be kept": "g = (x[k] for k in range(n))  #!\nx[0] = sum(g)",
    "Give it straight to": "(lambda items: any(items))(x[k] for k in range(3))  #!",
    "cannot change a host array": "t = np.ones(2)\nnp.add(t, 1, out=t)  #!",
    "host array. Do that outside": "np.fill_diagonal(np.ones((2, 2)), 0)  #!",
    "an int that may be negative": "best = -1\nif n:  #!\n    best = np.uint64(n)\nx[0] = best",
    "may be negative or above": "u = np.uint64(n)\nx[0] = abs(int(u) - int(u * u))  #!",
    "mix a uint64 and a negative": "x[0] = np.uint64(n) // -2  #!",
    "Take a .copy.. on each path": "s = hk.per_thread([('a', 'f4')], 2)\np = s[0] if n else hk.make(s.dtype)  #!",
    "reciprocal of an integer": "x[0] = np.reciprocal(n)  #!",
    r"in a kernel, max\(\) cannot be called with 1 positional argument and default=": "n = max(x, default=0)  #!",
    r"in a kernel, sum\(\) cannot be called with 1 positional argument and axis=": "n = np.sum(m, axis=0)  #!",
    "only an array's element": "hk.atomic_add(n, 1)  #!",
}


@pytest.mark.parametrize("words", REFUSED)
def test_refusal_names_the_line_and_the_remedy(tmp_path, words):
    text = "import math, sys, numpy as np, hotkern as hk\ndef f(x, m, n):\n" + textwrap.indent(REFUSED[words], "    ")
    line = next((number for number, code in enumerate(text.splitlines(), 1) if "#!" in code), 2)
    file = tmp_path / "user.py"
    file.write_text(text)
    with pytest.raises(hk.TraceError, match=words) as caught:
        hk.kernel(runpy.run_path(str(file))["f"]).source(HOST, np.zeros((2, 2), np.int32), 3)
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.filename, last.lineno) == (caught.value.file, caught.value.line) == (str(file), line)
    assert str(caught.value).startswith(f"{file}:{line}: ")


def inner(v):
    return v @ v


def outer(v):
    return sum(inner(v) for _ in range(2))


@hk.kernel
def faulty(y):
    y[0] = outer(y[0])


def test_traceback_is_the_chain_of_the_user_s_calls(queue, monkeypatch):
    y = hk.Array(queue, HOST)
    with pytest.raises(hk.TraceError) as caught:
        faulty(queue, y)
    assert [(entry.name, entry.line) for entry in traceback.extract_tb(caught.tb)[1:]] == [
        ("faulty", "y[0] = outer(y[0])"),
        ("outer", "return sum(inner(v) for _ in range(2))"),
        ("inner", "return v @ v"),
    ]
    assert "_translate" not in "".join(traceback.format_exception(caught.value))
    monkeypatch.setenv("HOTKERN_TRACEBACK", "full")
    with pytest.raises(hk.TraceError) as caught:
        faulty(queue, y)
    assert "_translate" in "".join(traceback.format_exception(caught.value))


def test_device_compiler_s_error_is_at_the_python_line(queue):
    @hk.task
    def broken(y):
        y[0] = 1
        y[1] = hk.native(np.float32, opencl="nonsense", cuda="nonsense")

    with pytest.raises(hk.TraceError, match="nonsense") as caught:
        broken(queue, hk.Array(queue, HOST))
    assert traceback.extract_tb(caught.tb)[-1].line.startswith("y[1] = hk.native")


def test_checked_mode_gives_the_array_the_index_and_the_line(queue):
    def left_of(row, i):
        return row[i - 5]

    @hk.kernel(checked=True)
    def shift(y, x):
        y[hk.global_id()] = left_of(x, hk.global_id())

    with pytest.raises(hk.BoundsError, match=r"index -5 is out of bounds for argument 1 \(x\)") as caught:
        shift(queue, hk.Array(queue, HOST), hk.Array(queue, HOST), global_size=4)
    assert (caught.value.file, traceback.extract_tb(caught.tb)[-1].line) == (__file__, "return row[i - 5]")


def test_a_function_without_source():
    with pytest.raises(hk.TraceError, match="cannot be found.*Define it in a file"):
        hk.kernel(eval("lambda y: None")).source(HOST)


def test_source_is_found_on_the_command_line_and_the_import_stays_light():
    script = """
import sys, hotkern as hk
assert not [name for name in sys.modules if name.startswith(("hotkern._translate", "hotkern._kernel", "IPython"))]
import numpy as np
@hk.kernel
def fill(y):
    y[0] = 42
print(fill.source(np.zeros(1, np.int32)))
"""
    assert "y[0] = 42;" in subprocess.check_output([sys.executable, "-c", script, "argument"], text=True)
