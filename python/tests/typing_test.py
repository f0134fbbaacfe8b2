"""The stubs, the annotations and the list of public names."""

import importlib.metadata
import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import hotkern as hk
import pytest

FOLDER = Path(__file__).parent.parent

USAGE = """
import numpy as np
import hotkern as hk

queue = hk.Queue(hk.Context())
program = hk.Program(queue.context, hk.Source.file("saxpy.cl"), defines={"BLOCK": 256})
x = hk.Array(queue, np.ones(4, np.float32))
program.kernels.saxpy(queue, x, x[1:], 2.0, 4, global_size=4, event=True).wait()
hk.build_async(queue.context, hk.Source.opencl("")).result().kernel("k")(queue, global_size=(1, 2))
x.to_host(queue).sum()
program.kernels.saxpy(queue, global_size="4")  # type: ignore[arg-type]
hk.Program(queue.context, hk.Source.opencl(""), cache_mode="no")  # type: ignore[arg-type]
hk.Quueue  # type: ignore[attr-defined]
"""


@pytest.fixture
def checkout():
    if not (FOLDER.parent / "scripts" / "make_stubs.py").exists():
        pytest.skip("needs the checkout")


def test_stubs_are_those_of_the_extension(checkout):
    if f"nanobind=={importlib.metadata.version('nanobind')}" not in (FOLDER / "requirements.txt").read_text():
        pytest.skip("each version of nanobind writes stubs a little differently")
    maker = runpy.run_path(str(FOLDER.parent / "scripts" / "make_stubs.py"))
    assert maker["stubs"]() == maker["STUBS"].read_text(), "run scripts/make_stubs.py"


def test_package_and_a_user_pass_strict_mypy(checkout, tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "usage.py").write_text(USAGE)
    options = ["--config-file", FOLDER.parent / ".ci" / "mypy.ini", "--cache-dir", tmp_path / "cache"]
    command = [sys.executable, "-m", "mypy", *options, "hotkern", tmp_path / "usage.py"]
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_public_name_is_listed_and_documented():
    assert {name for name in dir(hk) if not name.startswith("_")} == {*hk.__all__, "load_ipython_extension"}
    assert [name for name in hk.__all__ if not inspect.getdoc(getattr(hk, name))] == []


def has_docstring(member):
    """nanobind puts a function's signatures into `__doc__`, so that is never empty."""
    if overloads := getattr(member, "__nb_signature__", None):
        return any(overload[1:2] not in ((), (None,), ("",)) for overload in overloads)
    if overloads := getattr(getattr(member, "fget", None), "__nb_signature__", None):
        return bool(overloads[0][1])
    return bool(member.__doc__) or inspect.ismemberdescriptor(member)  # a slot cannot have one


def test_every_public_function_method_and_property_has_a_docstring():
    members = {name: getattr(hk, name) for name in hk.__all__}
    for name, owner in list(members.items()):
        if inspect.isclass(owner):
            members |= {f"{name}.{key}": value for key, value in vars(owner).items() if not key.startswith("_")}
    assert len(members) > 300
    assert [name for name, member in members.items() if not has_docstring(member)] == []
