"""Allocating and freeing from Python, beside the peers' pools."""

from __future__ import annotations

import importlib.util
import sys
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from .machine import PEERS_SCRIPT, Target
from .python import package_variables
from .table import Row

POOLS = {"cuda": "CuPy", "opencl": "PyOpenCL"}


def allocations(target: Target, rounds: int) -> Iterator[Row]:
    variables = package_variables(target)
    if not variables:
        return
    peer = POOLS[target.api]
    names = ["hotkern", peer] if importlib.util.find_spec(peer.lower()) else ["hotkern"]
    home = target.new_folder()
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for name in names:
            command = [sys.executable, str(PEERS_SCRIPT.with_name("allocate.py")), name.lower()]
            for work, samples in target.measure(command, home, **variables).items():
                if work != "exit":
                    times[work][name] += samples
    for work, by_name in times.items():
        medians = {name: median(values) for name, values in by_name.items()}
        yield Row(f"Python: allocating and freeing {work}", target.label, medians.pop("hotkern"), medians)
