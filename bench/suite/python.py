"""The Python package beside the Python peers: starts, launches and the import."""

from __future__ import annotations

import importlib.util
import sys
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from .kernels import write_small_kernels
from .machine import PEERS_SCRIPT, Target
from .table import Row

PEERS = {"cuda": ["CuPy", "Triton"], "opencl": ["PyOpenCL", "Grunnur"]}
KERNELS_A_PROCESS = 9
IMPORTS = """
from time import perf_counter as now
start = now()
import numpy
middle = now()
import hotkern
print(middle - start, now() - middle)
"""


def package_variables(target: Target) -> dict[str, str]:
    """Empty if the package was not built."""
    folder = target.build / "python"
    return {"PYTHONPATH": str(folder)} if any(folder.glob("hotkern/_core*.so")) else {}


def python_package(target: Target, rounds: int) -> Iterator[Row]:
    variables = package_variables(target)
    if not variables:
        return
    names = ["hotkern", *(peer for peer in PEERS[target.api] if importlib.util.find_spec(peer.lower()))]
    homes = {name: target.new_folder() for name in names}
    files = {name: write_small_kernels(homes[name], target.api, KERNELS_A_PROCESS) for name in names}
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for round_ in range(1 + rounds):
        for name in names:
            if name == "Triton" and round_ > 1:  # it takes seconds to start
                continue
            command = [sys.executable, str(PEERS_SCRIPT), name.lower(), "launch" if round_ else "cold"]
            samples = target.measure([*command, *files[name]], homes[name], **variables)
            if round_:
                times["warm start, a process's first kernel"][name] += samples["start"][:1]
                times["warm start, each later kernel"][name] += samples["start"][1:]
                times["launch, 4 arguments, all changed"][name] += samples["launch"]
            else:
                times["cold start, each later kernel"][name] += samples["start"][1:]
    for work, samples in times.items():
        medians = {name: median(values) for name, values in samples.items()}
        yield Row(f"Python: {work}", target.label, medians.pop("hotkern"), medians)


def python_kernels(target: Target, _rounds: int) -> Iterator[Row]:
    """The program prints a table of its own."""
    if variables := package_variables(target):
        command = [sys.executable, str(PEERS_SCRIPT.with_name("python_kernels.py"))]
        print(f"\nPython kernels on {target.label}:\n{target.run(command, target.new_folder(), **variables)}")
    return iter(())


def python_algorithms(target: Target, _rounds: int) -> Iterator[Row]:
    """The program prints a table of its own."""
    if variables := package_variables(target):
        command = [sys.executable, str(PEERS_SCRIPT.with_name("python_algorithms.py"))]
        print(f"\nAlgorithms on {target.label}:\n{target.run(command, target.new_folder(), **variables)}")
    return iter(())


def import_time(target: Target, rounds: int) -> Iterator[Row]:
    if variables := package_variables(target):
        home = target.new_folder()
        runs = [target.run([sys.executable, "-c", IMPORTS], home, **variables).split() for _ in range(1 + rounds)]
        numpy, hotkern = (median(float(run[column]) for run in runs[1:]) for column in range(2))
        yield Row("Python: the import, after NumPy's", "none", hotkern, {"NumPy": numpy})
