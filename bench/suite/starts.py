"""From source text to the first result, in new processes."""

from __future__ import annotations

import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .kernels import kernel_text, write_small_kernels
from .machine import Samples, Target
from .table import Row

KERNELS_A_PROCESS = 5
KERNELS_A_LARGE_PROGRAM = 300
SLOW_TO_START = {"Triton", "CuPy", "PyOpenCL"}


class Runs:
    """Each contender's processes in one state of the caches."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.samples: dict[str, list[Samples]] = defaultdict(list)

    def row(self, work: str, key: str, part: slice = slice(None), unit: str = "s", only: str = "") -> Row:
        medians = {
            name: median(value for run in runs for value in run[key][part])
            for name, runs in self.samples.items()
            if not only or name in ("hotkern", only)
        }
        return Row(work, self.target.label, medians.pop("hotkern"), medians, unit)


def starts(target: Target, rounds: int) -> Iterator[Row]:
    contenders = target.contenders()
    homes: dict[str, Path] = {}
    files: dict[str, list[Path]] = {}

    def take_turns(mode: str, count: int, forget_driver: bool = False) -> Runs:
        runs = Runs(target)
        for round_ in range(count):
            for name, command in contenders.items():
                if name in SLOW_TO_START and round_ >= (count + 4) // 5:
                    continue
                if mode == "cold":
                    homes[name] = target.new_folder()
                    files[name] = write_small_kernels(homes[name], target.api, KERNELS_A_PROCESS)
                if forget_driver:
                    shutil.rmtree(homes[name] / "driver", ignore_errors=True)
                runs.samples[name].append(target.measure([*command, mode, *files[name]], homes[name]))
        return runs

    cold = take_turns("cold", rounds)
    yield cold.row("Cold start, a process's first kernel", "start", slice(1))
    yield cold.row("Cold start, each later kernel", "start", slice(1, None))
    yield cold.row("Exit after the cold starts", "exit", only="bare")
    yield cold.row("Peak memory, cold", "peak_bytes", unit="bytes", only="bare")

    warm = take_turns("warm", rounds * (1 if target.label != "PoCL" else 5))
    yield warm.row("Warm start, a process's first kernel", "start", slice(1))
    yield warm.row("Warm start, each later kernel", "start", slice(1, None))
    yield warm.row("Exit after the warm starts", "exit", only="bare")
    yield warm.row("Peak memory, warm", "peak_bytes", unit="bytes", only="bare")

    if target.label == "PoCL":
        yield take_turns("warm", rounds, True).row("Warm start, the driver's own cache empty", "start")


def one_of_many(target: Target, rounds: int) -> Iterator[Row]:
    """The whole process, with its exit, of a run that launches one kernel of a large program."""
    text = "".join(kernel_text(target.api, f"advance{number}", number) for number in range(KERNELS_A_LARGE_PROGRAM))

    def seconds(home: Path, mode: str) -> float:
        source = home / f"many{target.ending}"
        source.write_text(text)
        arguments = ["--kernel", "advance1", "--global", "64", "f32:64", "f32:64", "2", "64"]
        start = time.monotonic()
        target.run([*target.program("hotkern"), "run", source, *arguments], home, HOTKERN_CACHE=mode)
        return time.monotonic() - start

    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _ in range(rounds):
        for mode in "on", "off":
            home = target.new_folder()
            for state in "Cold", "Warm":
                times[state, mode].append(seconds(home, mode))
    for state in "Cold", "Warm":
        work = f"{state} run of one kernel of {KERNELS_A_LARGE_PROGRAM}, to the end of the exit"
        yield Row(work, target.label, median(times[state, "on"]), {"the cache off": median(times[state, "off"])})
