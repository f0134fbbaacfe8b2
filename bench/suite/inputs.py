"""What it costs a hit to know that no header has changed, and what the main header costs a compiler."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .kernels import kernel_text
from .machine import Target, nvrtc_variables
from .table import Row

ROOT = Path(__file__).parent.parent.parent
HASHCAT = Path(os.environ.get("HASHCAT_OPENCL_DIR", "/usr/share/hashcat/OpenCL"))


def check_inputs(target: Target, rounds: int, file: Path, folder: Path, defines: list[str]) -> dict[str, float]:
    """The bare side has just the files that a preprocessor reads, without the look-ups that find nothing."""
    home = target.new_folder()
    command = ["cpp", "-M", "-nostdinc", f"-I{folder}", *(f"-D{define}" for define in defines), str(file)]
    rule = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    (home / "paths").write_text("\n".join(word for word in rule.split()[1:] if word != "\\"))
    program = [*target.program("input_check"), str(file), str(home / "paths"), str(folder), *defines]
    target.measure(program, home)
    runs = [target.measure(program, home) for _ in range(3 * rounds)]
    return {name: median(value for run in runs for value in run[name]) for name in ("read", "first", "again")}


def input_checks(target: Target, rounds: int) -> Iterator[Row]:
    if not nvrtc_variables(target.build):
        return
    folder = target.new_folder()
    for number in range(1000):
        (folder / f"header{number}.h").write_text(f"#pragma once\n#define VALUE_{number} {number}\n")
    file = folder / "many_headers.cu"
    file.write_text("".join(f'#include "header{n}.h"\n' for n in range(1000)) + kernel_text("cuda", "advance", 1))
    times = check_inputs(target, rounds, file, folder, [])
    yield Row("A hit with 1,000 headers, in a new process", "host", times["first"], {"Reading them": times["read"]})
    yield Row("A hit with 1,000 headers, entry in memory", "host", times["again"], {"Reading them": times["read"]})

    inputs = ROOT / "tests" / "builds" / "hashcat"
    if HASHCAT.is_dir() and inputs.is_dir():
        defines = [*(inputs / "cuda.defines").read_text().split(), f"INCLUDE_PATH={HASHCAT}"]
        times = check_inputs(target, rounds, inputs / "md5.cl", HASHCAT, defines)
        yield Row("A hit on hashcat's MD5, in a new process", "host", times["first"], {"Reading them": times["read"]})
        yield Row("A hit on hashcat's MD5, entry in memory", "host", times["again"], {"Reading them": times["read"]})


def header_cost(rounds: int) -> Iterator[Row]:
    if not (shutil.which("c++") and (ROOT / "include").is_dir() and Path("/usr/include/boost/compute").is_dir()):
        return
    times: dict[str, list[float]] = {"hotkern/hotkern.hpp": [], "boost/compute/core.hpp": []}
    for _ in range(rounds):
        for header, seconds in times.items():
            start = time.monotonic()
            command = ["c++", "-std=c++20", f"-I{ROOT / 'include'}", "-xc++", "-c", "-o", os.devnull, "-"]
            subprocess.run(command, input=f"#include <{header}>\n", text=True, capture_output=True, check=True)
            seconds.append(time.monotonic() - start)
    own, boost = map(median, times.values())
    yield Row("Compiling the main header", "host", own, {"Boost.Compute": boost})
