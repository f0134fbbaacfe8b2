"""Fixtures: a queue on each kind of device, one program for most tests, and Python in a new process."""

import os
import re
import subprocess
import sys
import tempfile
import textwrap

import pytest

# Set before the library reads them. The tests never touch the user's own caches.
_SCRATCH = tempfile.TemporaryDirectory(prefix="hotkern-tests-", ignore_cleanup_errors=True)
for _variable in ("HOTKERN_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR"):
    os.environ.setdefault(_variable, os.path.join(_SCRATCH.name, _variable.lower()))
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import hotkern as hk  # noqa: E402

KERNELS = """
KERNEL void saxpy(GLOBAL_MEM float *y, GLOBAL_MEM const float *x, float a, int n) {
    const int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

KERNEL void numbers(GLOBAL_MEM double *out, uchar a, int b, uint64_t c, float d, double e, float2 z) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = z.x, out[6] = z.y;
}

KERNEL void mark(GLOBAL_MEM float *x, int64_t offset, int64_t stride, float value) {
    x[offset + stride * (int64_t)get_global_id(0)] = value;
}

KERNEL void reverse(GLOBAL_MEM float *x, LOCAL_MEM_ARG(float) tile, float add) {
    const int i = get_local_id(0), n = get_local_size(0);
    tile[i] = x[get_global_id(0)];
    LOCAL_BARRIER;
    x[get_global_id(0)] = tile[n - 1 - i] + add;
}

// Adds 1 to each element after many rounds of work, so that a missing wait shows.
KERNEL void slow_increment(GLOBAL_MEM float *x, uint64_t rounds) {
    uint state = get_global_id(0) + 1;
    for (uint64_t round = 0; round < rounds; ++round)
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    x[get_global_id(0)] += state != 0 ? 1.0f : 0.0f;
}
"""


def _one_of_each_kind():
    return list({(device.api, device.platform): device for device in reversed(hk.devices())}.values())


def pytest_sessionfinish():
    hk.flush_cache()  # before the folders go


@pytest.fixture(scope="session", params=_one_of_each_kind(), ids=lambda device: device.id)
def context(request):
    return hk.Context(request.param)


@pytest.fixture
def queue(context):
    queue = hk.Queue(context)
    yield queue
    queue.finish()


@pytest.fixture(scope="module")
def own_cache(tmp_path_factory):
    """An empty cache folder for a module's tests, where earlier runs may have filled the usual one."""
    folder = tmp_path_factory.mktemp("cache")
    before = hk.configure_cache(folder=folder)
    yield str(folder)
    hk.set_cache_settings(before)


@pytest.fixture(scope="session")
def source():
    return hk.Source.portable(KERNELS, "kernels.hk")


@pytest.fixture(scope="session")
def kernels(context, source):
    return hk.Program(context, source).kernels


@pytest.fixture(scope="session")
def cuda_context():
    if problem := hk.status_of("cuda").driver_problem:
        pytest.skip(f"needs a CUDA device: {problem}")
    return hk.Context("cuda:0")


@pytest.fixture
def torch(cuda_context):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    # The first use of a kernel may wait for the whole device, which would hide a missing wait.
    torch.ones(256, device="cuda").fill_(2).mul(2).cpu()
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    return torch


@pytest.fixture
def cl(context):
    if context.device.api != "opencl":
        pytest.skip("PyOpenCL needs an OpenCL device")
    pytest.importorskip("pyopencl.array")
    return pytest.importorskip("pyopencl")


@pytest.fixture
def start_python(tmp_path):
    """Starts a script, which finds `hk`, `np` and the shared kernels' `source` defined."""
    started = []

    def start(script, **variables):
        file = tmp_path / f"script{len(started)}.py"
        head = f"import numpy as np\nimport hotkern as hk\nsource = hk.Source.portable({KERNELS!r}, 'kernels.hk')\n"
        file.write_text(head + textwrap.dedent(script))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-u", file], env=os.environ | variables, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def run_python(start_python):
    """Runs such a script, requires a clean exit, and returns what it printed."""

    def run(script, **variables):
        process = start_python(script, **variables)
        output, errors = process.communicate(timeout=200)
        errors = re.sub(
            r"hotkern: (building .* so far|tuning .* trials in .*)\n", "", errors
        )  # on a busy machine any build may be a long one
        assert (process.returncode, errors) == (0, "")
        return output.strip()

    return run
