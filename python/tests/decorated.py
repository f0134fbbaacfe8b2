"""Runs decorated kernels, and holds them against the same functions run by Python."""

import hotkern as hk
import numpy as np


def run(queue, kernel, *arguments, **keywords):
    """Launches it with each NumPy array on the device, and returns those. The CUDA text must compile too."""
    if not hk.status_of("cuda").compiler_problem and queue.device.api != "cuda":
        hk.compile(hk.Source.cuda(kernel.source(*arguments, api="cuda")), target="sm_90", options="-w")
    passed = [hk.Array(queue, each) if type(each) is np.ndarray else each for each in arguments]
    kernel(queue, *passed, **keywords)
    return [each.to_host(queue) for each in passed if isinstance(each, hk.Array)]


@hk.kernel
def tabulate(out, x, function):
    i = hk.global_id()
    for column, value in enumerate(function(x[i])):
        out[i, column] = value


def check(queue, function, x, dtype, tolerance=0.0, given=lambda value: value):
    expected = np.array([function(given(value)) for value in x], dtype)
    found, _ = run(queue, tabulate, np.zeros_like(expected), x, function)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
    if not tolerance:
        np.testing.assert_array_equal(found, expected)


def agrees(queue, function, *arguments, **options):
    """Runs it as a task and in Python, and compares the arrays."""
    expected = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
    function(*expected)
    found = run(queue, hk.task(function, **options), *arguments)
    np.testing.assert_equal(found, [each for each in expected if isinstance(each, np.ndarray)])
