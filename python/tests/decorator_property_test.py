"""Random functions give on the device what they give in Python, to the bit.

HOTKERN_TEST_SEEDS=100 runs more of them, and random_programs.py runs thousands in parallel.
"""

import os

import hotkern as hk
import numpy as np
import pytest
from random_objects import ObjectWriter
from random_programs import Batch

pytestmark = pytest.mark.skipif(np.__version__.startswith("1."), reason="NumPy 1 promotes scalars by their values")


SEEDS = range(int(os.environ.get("HOTKERN_TEST_SEEDS", "3")))


@pytest.fixture(scope="module", params=[(seed, kind) for kind in ("numbers", "objects") for seed in SEEDS], ids=str)
def batch(request, tmp_path_factory):
    seed, kind = request.param
    return Batch(seed, tmp_path_factory.mktemp("random"), *((3, ObjectWriter) if kind == "objects" else ()))


def test_device_agrees_with_python(queue, batch):
    if not queue.device.has_double:
        pytest.skip("needs double, which is what Python computes in")
    assert batch.differences(queue) == []
    assert len(batch.refusals) <= 1


def test_a_sum_that_has_wrapped_keeps_its_sign_when_it_is_widened(queue, tmp_path):
    """NVIDIA's OpenCL adds in 64 bits in this function, though not in simpler ones."""
    if not queue.device.has_double:
        pytest.skip("needs double, which is what Python computes in")
    batch = Batch(1093, tmp_path)
    batch.functions = batch.functions[7:8]
    text = batch.kernel.source(batch.functions, *batch._arguments(np.asarray)[1], api="opencl")
    assert "(ulong)(int)(31u + (uint)w)" in text, "the generator has changed, so this is another function"
    assert batch.differences(queue) == []


def test_cuda_text_compiles(tmp_path):
    if problem := hk.status_of("cuda").compiler_problem:
        pytest.skip(f"needs NVRTC: {problem}")
    assert hk.compile(hk.Source.cuda(Batch(0, tmp_path).cuda_text()), target="sm_90", options="-w").format == "cubin"
