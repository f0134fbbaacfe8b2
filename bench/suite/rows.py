"""Kernels on the rows of a matrix, beside Triton's and PyTorch's."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterator

from .machine import PEERS_SCRIPT, Target
from .python import package_variables
from .table import Row


def row_kernels(target: Target, _rounds: int) -> Iterator[Row]:
    variables = package_variables(target)
    if not variables or target.api != "cuda" or not all(map(importlib.util.find_spec, ("torch", "triton"))):
        return
    command = [sys.executable, str(PEERS_SCRIPT.with_name("rows.py"))]
    samples = target.measure(command, target.new_folder(), **variables)
    for name in "softmax", "layer_norm":
        beside = {peer: samples[f"{name} {peer}"][0] for peer in ("Triton", "PyTorch")}
        work = f"Python: {name.replace('_', ' ')} of 8,192 rows of 4,096 in bfloat16"
        yield Row(work, target.label, samples[f"{name} hotkern"][0], beside)
