"""The devices of this machine, and how the measuring programs are run on one."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

Samples = dict[str, list[float]]
PEERS_SCRIPT = Path(__file__).parent.parent / "programs" / "peers.py"
PYTHON_PEERS = {"PyOpenCL": "pyopencl", "CuPy": "cupy", "Triton": "triton"}


@dataclass
class Target:
    """One device, with the variables that make it every program's first."""

    label: str
    api: str
    name: str
    build: Path
    scratch: Path
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def ending(self) -> str:
        return ".cu" if self.api == "cuda" else ".cl"

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def program(self, name: str) -> list[str]:
        """The command of a built program; empty if it was not built."""
        path = self.build / "bin" / name
        return [str(path)] if path.exists() else []

    def contenders(self) -> dict[str, list[str]]:
        """Those that are installed, each with the command that takes `cold|warm FILE...`."""
        found = {"hotkern": self.program("start_hotkern"), "bare": self.program(f"start_{self.api}")}
        if self.api == "opencl":
            found["Boost.Compute"] = self.program("peer_boost")
        for peer in ["CuPy", "Triton"] if self.api == "cuda" else ["PyOpenCL"]:
            if importlib.util.find_spec(PYTHON_PEERS[peer]):
                found[peer] = [sys.executable, str(PEERS_SCRIPT), PYTHON_PEERS[peer]]
        return {name: command for name, command in found.items() if command}

    def run(self, command: Sequence[str | Path], home: Path, **variables: str) -> str:
        """Runs with every cache, the drivers' and the peers' too, under `home`."""
        environment = {name: value for name, value in os.environ.items() if not re.match("HOTKERN_(?!NVRTC)", name)}
        environment.update(
            self.variables,
            HOME=str(home),
            XDG_CACHE_HOME=str(home / "xdg"),
            POCL_CACHE_DIR=str(home / "driver"),
            CUDA_CACHE_PATH=str(home / "driver"),
            HOTKERN_CACHE_DIR=str(home / "hotkern"),
            CUPY_CACHE_DIR=str(home / "cupy"),
            TRITON_CACHE_DIR=str(home / "triton"),
        )
        environment.update(variables)
        done = subprocess.run([str(word) for word in command], env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{Path(command[0]).name} failed with status {done.returncode}: {done.stderr[-2000:]}")
        return done.stdout

    def measure(self, command: Sequence[str | Path], home: Path, **variables: str) -> Samples:
        samples: Samples = json.loads(self.run(command, home, **variables).splitlines()[-1])
        samples["exit"] = [time.monotonic() - finished for finished in samples.get("finished", [])]
        return samples


def list_devices(build: Path, variables: dict[str, str]) -> list[dict[str, str]]:
    command = [str(build / "bin" / "hotkern"), "devices", "--json"]
    lines = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def nvrtc_variables(build: Path) -> dict[str, str]:
    """Makes the bare programs load the NVRTC that hotkern found."""
    listing = subprocess.run([str(build / "bin" / "hotkern"), "devices"], capture_output=True, text=True).stdout
    found = re.search(r"/\S*libnvrtc\.so[.\d]*", listing)
    if not found:
        return {}
    folders = [str(Path(found[0]).parent), *filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))]
    return {"BENCH_NVRTC": found[0], "LD_LIBRARY_PATH": ":".join(folders)}


def find_targets(build: Path, scratch: Path) -> list[Target]:
    """The first CUDA device, and the first device of each OpenCL driver."""
    targets = [
        Target("CUDA", "cuda", device["name"], build, scratch, {"HOTKERN_DEVICE": "cuda", **nvrtc_variables(build)})
        for device in list_devices(build, {})
        if device.get("id") == "cuda:0"
    ]
    for driver in sorted(Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")).glob("*.icd")):
        alone = scratch / f"only-{driver.stem}"
        alone.mkdir()
        (alone / driver.name).write_text(driver.read_text())
        variables = {"OCL_ICD_VENDORS": f"{alone}/", "HOTKERN_DEVICE": "opencl:0"}
        for device in list_devices(build, variables):
            if device.get("id") == "opencl:0":
                label = "PoCL" if "Portable" in device["platform"] else f"{device['vendor'].split()[0]} OpenCL"
                targets.append(Target(label, "opencl", device["name"], build, scratch, variables))
    return targets
