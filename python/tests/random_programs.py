"""Holds random Python functions against CPython, to the bit, on one device of each kind.

As a script it makes a long run: `python random_programs.py --programs 5000 --processes 12`. Odd seeds also have
vectors, matrices, objects, lists, None and swapped arrays.
"""

from __future__ import annotations

import argparse
import functools
import multiprocessing
import re
import runpy
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import hotkern as hk
import numpy as np
from random_expressions import TABLE
from random_functions import INTEGER_RESULTS, REAL_RESULTS, TABLES, Writer
from random_objects import ObjectWriter

GRID = 5, 7


def _numbers(chance, dtype, shape):
    """A mix of small numbers, large ones and the type's limits."""
    if np.dtype(dtype).kind == "f":
        return chance.uniform(-9, 9, shape).astype(dtype)
    limits = np.iinfo(dtype)
    small = chance.integers(max(limits.min, -9), 9, shape, dtype)
    edges = chance.choice(np.array([limits.min, limits.max, limits.max - 1, 0], dtype), shape)
    return np.choose(
        chance.integers(0, 5, shape),
        [small, small, edges, *chance.integers(limits.min, limits.max, (2, *shape), dtype)],
    )


class Batch:
    """The functions of one seed, with their inputs. Those that hotkern refuses are left out of the kernel."""

    def __init__(self, seed: int, folder: Path, count: int = 10, writer: type[Writer] = Writer) -> None:
        self.file = folder / f"seed{seed}.py"
        self.file.write_text(writer(seed).module(count))
        module = runpy.run_path(str(self.file))
        self.kernel, self.item = hk.kernel(module["kernel"], exact=True, cache_mode="off"), module["item"]
        self.functions = module["FUNCTIONS"]
        self.refusals: list[str] = []
        chance = np.random.default_rng(seed)
        self.cells = _numbers(chance, "f4", (*GRID, count, 4))
        self.inputs = [
            *(_numbers(chance, "i4", (*GRID, 3)), _numbers(chance, "f8", GRID)),
            *(int(chance.choice(each)) for each in ([0, 5, 70000, 2**31 - 1], [-7, -1, 0, 6])),
            *(int(chance.integers(2**60, 2**61)), 1.7e9 + chance.uniform(0, 9)),
            np.array([(1, 0.5), (2, 1.5)], [("id", "i4"), ("key", "f4")]),
            *(_numbers(chance, dtype, (*GRID, TABLE)) for dtype in TABLES),
        ]

    def _arguments(self, place):
        """`place` puts an array on the host or on a device. The last row of each output must stay untouched."""
        shape = GRID[0] + 1, GRID[1], self.cells.shape[2]
        outputs = [np.zeros((*shape, INTEGER_RESULTS), np.int64), np.zeros((*shape, REAL_RESULTS)), self.cells.copy()]
        integers, reals, cells = outputs = [place(each) for each in outputs]
        inputs = [place(each) if isinstance(each, np.ndarray) else each for each in self.inputs]
        return outputs, [integers[:-1], reals[:-1], cells, cells.view(np.int32), cells[:, :, :, ::-1], *inputs]

    def cuda_text(self) -> str:
        return self.kernel.source(self.functions, *self._arguments(np.asarray)[1], api="cuda")

    def _leave_out_refused(self) -> None:
        accepted = []
        for function in self.functions:
            try:
                self.kernel.source((function,), *self._arguments(np.asarray)[1])
                accepted.append(function)
            except hk.TraceError as error:
                self.refusals.append(str(error))
        self.functions = tuple(accepted)

    @functools.cached_property
    def expected(self):
        outputs, arguments = self._arguments(np.asarray)
        with np.errstate(over="ignore"):
            for i, j in np.ndindex(GRID):
                self.item(i, j, self.functions, *arguments)
        return outputs

    def differences(self, queue: hk.Queue) -> list[str]:
        """One line for each function that gives on the device what it does not give in Python."""
        outputs, arguments = self._arguments(lambda array: hk.Array(queue, array))
        try:
            self.kernel(queue, self.functions, *arguments)
        except hk.TraceError:
            self._leave_out_refused()
            self.kernel(queue, self.functions, *arguments)
        lines = {}
        for found, expected in zip((each.to_host(queue) for each in outputs), self.expected, strict=True):
            for i, j, k, _ in np.argwhere(found != expected):
                where = f"{self.file.name}: {self.functions[k].__name__} at {i}, {j}"
                lines.setdefault(k, f"{where} gives {found[i, j, k].tolist()}, not {expected[i, j, k].tolist()}")
        return list(lines.values())


@functools.cache
def _queues(pattern: str) -> dict[str, hk.Queue]:
    devices = {f"{device.api}, {device.platform}": device for device in reversed(hk.devices()) if device.has_double}
    return {name: hk.Queue(hk.Context(device)) for name, device in devices.items() if re.search(pattern, name)}


def _run_seed(options: argparse.Namespace, deadline: float, seed: int) -> Counter:
    counts = Counter()
    if time.time() > deadline:
        return counts
    with tempfile.TemporaryDirectory() as folder:
        batch = Batch(seed, options.keep or Path(folder), options.per_build, ObjectWriter if seed % 2 else Writer)
        for name, queue in _queues(options.devices).items():
            lines = batch.differences(queue)
            counts[name, "agreed"] += len(batch.functions) - len(lines)
            counts[name, "refused"] += len(batch.refusals)
            counts[name, "differed"] += len(lines)
            print("".join(f"{name}: {line}\n" for line in lines), end="", flush=True)
        print("".join(f"refused: {line}\n" for line in batch.refusals), end="", flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--per-build", type=int, default=10, help="programs for each seed, which share a kernel")
    parser.add_argument("--processes", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no build after this time")
    parser.add_argument("--devices", default="", help="a regular expression for the API or the platform")
    parser.add_argument("--keep", type=Path, help="a folder to write the programs to")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + -(-options.programs // options.per_build))
    work = functools.partial(_run_seed, options, time.time() + options.seconds)
    with multiprocessing.get_context("spawn").Pool(options.processes) as pool:
        counts = sum(pool.imap_unordered(work, seeds), Counter())
    for name in sorted({name for name, _ in counts}):
        print(f"{name}:", ", ".join(f"{counts[name, what]} {what}" for what in ("agreed", "refused", "differed")))
    totals = {
        what: sum(count for key, count in counts.items() if key[1] == what)
        for what in ("agreed", "refused", "differed")
    }
    return int(totals["differed"] > 0 or 19 * totals["refused"] >= totals["agreed"])


if __name__ == "__main__":
    sys.exit(main())
