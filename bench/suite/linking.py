"""Changing one function of a kernel: linked with the rest, beside compiled with it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from statistics import median

from .machine import PEERS_SCRIPT, Target
from .python import package_variables
from .table import Row


def linking(target: Target, rounds: int) -> Iterator[Row]:
    variables = package_variables(target)
    if target.api != "cuda" or not variables:
        return
    home = target.new_folder()

    def measure(part: str, *factors: int) -> dict[str, list[float]]:
        command = [sys.executable, str(PEERS_SCRIPT.with_name("linking.py")), part, *map(str, factors)]
        return target.measure(command, home, **variables)

    measure("linked", 1)
    whole = measure("whole", *range(2, 5 + rounds))["build"]
    linked = measure("linked", *range(2, 5 + rounds))["build"]
    work = "Another function in a CUB kernel, linked"
    yield Row(f"{work}: a process's first", target.label, linked[0], {"compiled whole": whole[0]})
    others = {"compiled whole": whole[0], "whole, with a precompiled header": median(whole[3:])}
    yield Row(f"{work}: each later one", target.label, median(linked[1:]), others)
    times = {way: median(seconds) for way, seconds in measure("run", 2).items() if seconds}
    yield Row("That kernel on 2^26 floats, linked", target.label, times.pop("linked"), times)
