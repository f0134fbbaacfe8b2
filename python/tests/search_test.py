"""The search alone, which needs no device."""

import math

import hotkern as hk
import numpy as np
import pytest


def test_points_are_dicts_of_the_values_that_were_given():
    space = hk.Space(
        {"TILE": np.array([8, 16, 32]), "T": [np.float32, np.float64], "ITEMS": range(1, 5)},
        where=lambda point: point["TILE"] * point["ITEMS"] <= 64,
    )
    tried = []

    def measure(point):
        tried.append(point)
        return math.inf if point["T"] is np.float64 else 1 / (point["TILE"] * point["ITEMS"] + point["ITEMS"])

    assert hk.search(space, measure) == {"TILE": 16, "T": np.float32, "ITEMS": 4}
    assert len(tried) == 20
    assert repr(space) == "<hotkern.Space of TILE (3), T (2), ITEMS (4)>"


def test_what_a_function_raises_comes_out_as_it_is():
    with pytest.raises(ZeroDivisionError):
        hk.search(hk.Space({"A": [0]}), lambda point: 1 / point["A"])
    with pytest.raises(KeyError, match="B"):
        hk.search(hk.Space({"A": [0]}, where=lambda point: point["B"]), lambda point: 1)


@pytest.mark.parametrize("values", [[], "abc", 4, {1, 2}])
def test_a_parameter_needs_values_in_an_order(values):
    with pytest.raises(hk.ArgumentError, match="'A'"):
        hk.Space({"A": values})
