"""Division of floats is correctly rounded, and `exact` is refused where it cannot be kept."""

import shutil
import subprocess
import sys

import hotkern as hk
import numpy as np
import pytest


def divide(y, a, b):
    i = hk.global_id()
    y[i] = a[i] / b[i]


def test_floats_divide_as_on_the_host(queue):
    a, b = np.random.default_rng(0).random((2, 4096), np.float32) + np.float32(0.01)
    text = "KERNEL void k(GLOBAL_MEM float *y, GLOBAL_MEM float *a, GLOBAL_MEM float *b) { I; y[i] = a[i] / b[i]; }"
    portable = hk.Program(queue.context, hk.Source.portable(text), defines={"I": "int i = get_global_id(0)"}).kernels.k
    for kernel in (hk.kernel(divide), portable):
        y = hk.Array.zeros(queue, a.size, np.float32)
        kernel(queue, y, hk.Array(queue, a), hk.Array(queue, b), global_size=a.size)
        np.testing.assert_array_equal(y.to_host(queue), a / b)


def test_exact_is_refused_beside_options_that_undo_it(queue):
    x = hk.Array.zeros(queue, 4, np.float32)
    flushing = "--ftz=true" if queue.device.api == "cuda" else "-cl-denorms-are-zero"
    for options in ({"fast_math": True}, {"options": [flushing]}):
        with pytest.raises(hk.TraceError, match="exact cannot be kept together with"):
            hk.kernel(divide, exact=True, **options)(queue, x, x, x)


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_exact_is_refused_on_a_device_that_does_not_promise_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("""
import hotkern as hk
def halve(x):
    x[hk.global_id()] /= 2
queue = hk.Queue(hk.Context("oclgrind"))
hk.kernel(halve, exact=True)(queue, hk.Array.zeros(queue, 4, "float32"))
""")
    run = subprocess.run(["oclgrind", sys.executable, script], capture_output=True, text=True, check=False)
    assert "exact cannot be kept on opencl:0 (Oclgrind" in run.stderr
