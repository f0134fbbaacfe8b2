"""Launches from Python on other libraries' arrays, beside the ways that those libraries' users have."""

from __future__ import annotations

import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from .machine import PEERS_SCRIPT, Target
from .python import package_variables
from .table import Row

# The work, hotkern's contestant in foreign_launches.py, and the others by their names here and there.
ROWS = [
    ("PyTorch's tensors", "tensors", {"tvm-ffi": "tvm-ffi", "Triton": "Triton", "on hotkern's arrays": "own arrays"}),
    ("PyTorch's tensors, decorated", "decorated", {"undecorated": "tensors"}),
    ("PyTorch's tensors, as an operator", "operator", {"add_": "add_"}),
    ("CuPy's arrays", "CuPy's arrays", {"RawKernel": "RawKernel"}),
    ("PyOpenCL's arrays", "PyOpenCL's arrays", {"PyOpenCL on their buffers": "PyOpenCL"}),
]


def foreign_launches(target: Target, rounds: int) -> Iterator[Row]:
    variables = package_variables(target)
    if not variables:
        return
    command, home = (
        [sys.executable, str(PEERS_SCRIPT.with_name("foreign_launches.py")), target.api],
        target.new_folder(),
    )
    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(rounds):
        for name, times in target.measure(command, home, **variables).items():
            samples[name] += times
    for work, ours, others in ROWS:
        if samples[ours]:
            beside = {label: median(samples[name]) for label, name in others.items() if samples[name]}
            yield Row(f"Python: launch on {work}", target.label, median(samples[ours]), beside)


def deepgemm_product(target: Target, rounds: int) -> Iterator[Row]:
    """The GPU's time for the example's kernel. One process has enough samples, whatever the rounds."""
    variables = package_variables(target)
    if target.api != "cuda" or not variables or not shutil.which("nvcc"):
        return
    command = [sys.executable, str(PEERS_SCRIPT.with_name("deepgemm.py"))]
    samples = target.measure(command, target.new_folder(), **variables)
    for shape in (name.removeprefix("nvrtc ") for name in samples if name.startswith("nvrtc ")):
        ours, theirs = (median(samples[f"{compiler} {shape}"]) for compiler in ("nvrtc", "nvcc"))
        yield Row(f"DeepGEMM's FP8 product, {shape}", target.label, ours, {"built by nvcc": theirs})
