"""Other people's programs, unchanged, with and without the OpenCL layer."""

from __future__ import annotations

import importlib.util
import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .machine import PEERS_SCRIPT, Samples, Target
from .table import Row


def applications() -> dict[str, list[str]]:
    """Those that are installed."""
    found = {}
    if program := shutil.which("clblast_test_xaxpy"):
        found["CLBlast's AXPY test"] = [program, "-q"]
    for name, package, script in ("PyOpenCL", "pyopencl", "pyopencl_arrays.py"), ("OpenMM", "openmm", "openmm_ions.py"):
        if importlib.util.find_spec(package):
            found[name] = [sys.executable, str(PEERS_SCRIPT.with_name(script))]
    return found


def loader_with_layers() -> Path:
    listing = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout
    for path in map(Path, re.findall(r"=> (\S*/libOpenCL\.so\.1)", listing)):
        if b"OPENCL_LAYERS" in path.read_bytes():
            return path
    raise RuntimeError("no OpenCL loader here has layers. Install ocl-icd 2.3 or later")


def timed_run(target: Target, command: list[str], home: Path) -> Samples:
    """`hotkern exec` puts its layer below the timer."""
    loader = target.new_folder()
    (loader / "libOpenCL.so.1").symlink_to(loader_with_layers())
    timer = next(target.build.glob("lib*/libbuild_timer.so"))
    times = home / "times.json"
    start = time.monotonic()
    target.run(command, home, OPENCL_LAYERS=str(timer), BENCH_TIMES=str(times), LD_LIBRARY_PATH=str(loader))
    samples: Samples = {"process": [time.monotonic() - start], **json.loads(times.read_text())}
    return samples


def application_rows(target: Target, rounds: int, name: str, command: list[str]) -> Iterator[Row]:
    def through_layer(*flags: str) -> list[str]:
        return [*target.program("hotkern"), "exec", *flags, "--", *command]

    def row(work: str, key: str, layered: list[Samples], bare: list[Samples]) -> Row:
        ours, theirs = (median(value for run in runs for value in run[key]) for runs in (layered, bare))
        return Row(f"{name}, {work}", target.label, ours, {"no layer": theirs})

    bare_home, home = target.new_folder(), target.new_folder()
    bundle = str(target.new_folder() / "all.bundle")
    bare_cold = [timed_run(target, command, bare_home)]
    cold = [timed_run(target, through_layer(), home)]
    bare_warm = [timed_run(target, command, bare_home) for _ in range(rounds)]
    warm = [timed_run(target, through_layer(), home) for _ in range(rounds)]
    timed_run(target, through_layer("--save-bundle", bundle), home)
    bundled = [timed_run(target, through_layer("--bundle", bundle), target.new_folder()) for _ in range(rounds)]

    yield row("builds and first launches on a new machine with the bundle", "total", bundled, bare_cold)
    yield row("a program's build with warm caches", "builds", warm, bare_warm)
    yield row("builds and first launches with warm caches", "total", warm, bare_warm)
    yield row("the whole process on a new machine with the bundle", "process", bundled, bare_cold)
    yield row("the whole process with empty caches", "process", cold, bare_cold)


def layer_builds(target: Target, rounds: int) -> Iterator[Row]:
    if target.api == "opencl":
        for name, command in applications().items():
            yield from application_rows(target, rounds, name, command)


def layer_launches(target: Target, rounds: int) -> Iterator[Row]:
    if target.api != "opencl":
        return
    home = target.new_folder()
    loaders = [shutil.copy(loader_with_layers(), home / name) for name in ("first.so", "second.so")]
    command = [*target.program("layer_launch"), *loaders, next(target.build.glob("lib*/libhotkern_layer.so"))]
    devices: dict[str, dict[str, str]] = {target.label: {}}
    if target.label == "PoCL":  # waking the threads of its usual device varies by more than the layer costs
        devices["PoCL without threads"] = {"POCL_DEVICES": "basic"}
    for label, variables in devices.items():
        runs = [target.measure(command, home, **variables) for _ in range(rounds)]
        for way in "", " with a new kernel":
            ours, theirs = (median(value for run in runs for value in run[name + way]) for name in ("layer", "bare"))
            yield Row(f"Launch{way} through the layer", label, ours, {"no layer": theirs})
