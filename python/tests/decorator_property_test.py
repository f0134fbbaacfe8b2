"""Random functions give on the device what they give in Python, to the bit. HOTKERN_TEST_SEEDS=100 runs more."""

import os
import random
import runpy

import hotkern as hk
import numpy as np
import pytest
from random_functions import Writer

FUNCTIONS_PER_BUILD = 10
INPUTS = 64


@hk.kernel(exact=True)
def run_all(integers, reals, given, x, c, functions):
    i = hk.global_id()
    for number, function in enumerate(functions):
        results = function(int(given[i, 0]), int(given[i, 1]), c, float(x[i]), i / 4)
        integers[i, number, 0], integers[i, number, 1], integers[i, number, 2] = results[:3]
        reals[i, number, 0], reals[i, number, 1] = results[3:]


@pytest.fixture(scope="module", params=range(int(os.environ.get("HOTKERN_TEST_SEEDS", "3"))))
def case(request, tmp_path_factory):
    file = tmp_path_factory.mktemp("random") / "functions.py"
    file.write_text(Writer(request.param).module(FUNCTIONS_PER_BUILD))
    chance = random.Random(request.param)
    edges = [0, 1, -1, 2**31 - 1, -(2**31)]
    numbers = [
        chance.choice([*edges, *(chance.randint(-n, n) for n in (9, 9, 99, 99, 2**30))]) for _ in range(2 * INPUTS)
    ]
    given, x = np.array(numbers, np.int32).reshape(-1, 2), np.array([chance.uniform(-9, 9) for _ in range(INPUTS)])
    outputs = np.zeros((INPUTS, FUNCTIONS_PER_BUILD, 3), np.int64), np.zeros((INPUTS, FUNCTIONS_PER_BUILD, 2))
    return (*outputs, given, x), chance.choice([5, -70000, 2**32 - 5]), runpy.run_path(str(file))["FUNCTIONS"]


def test_device_agrees_with_python(queue, case):
    if not queue.device.has_double:
        pytest.skip("needs double, which is what Python computes in")
    host, c, functions = case
    arrays = [hk.Array(queue, array) for array in host]
    run_all(queue, *arrays, c, functions, global_size=INPUTS)
    integers, reals = (array.to_host(queue).tolist() for array in arrays[:2])
    for i, ((a, b), x) in enumerate(zip(host[2].tolist(), host[3].tolist(), strict=False)):
        for number, function in enumerate(functions):
            where = f"{function.__code__.co_filename}: {function.__name__}{a, b, c, x, i / 4}"
            assert (*integers[i][number], *reals[i][number]) == function(a, b, c, x, i / 4), where


def test_cuda_text_compiles(case):
    if problem := hk.status_of("cuda").compiler_problem:
        pytest.skip(f"needs NVRTC: {problem}")
    host, c, functions = case
    text = run_all.source(*host, c, functions, api="cuda")
    assert hk.compile(hk.Source.cuda(text), target="sm_90", options="-w").format == "cubin"
