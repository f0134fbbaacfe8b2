"""The tutorial runs, in a real Jupyter kernel. Its cells check their own results."""

import json
import os
import sys
from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[2] / "docs" / "python-tutorial.ipynb"


def pictures(notebook):
    return sum("image/png" in output.get("data", ()) for cell in notebook.cells for output in cell.get("outputs", ()))


def test_tutorial_runs(context, tmp_path, monkeypatch):
    nbclient, nbformat, *_ = (
        pytest.importorskip(name, reason=f"needs {name}")
        for name in ("nbclient", "nbformat", "ipykernel", "matplotlib")
    )
    if not NOTEBOOK.exists():
        pytest.skip("needs the checkout")
    # A kernel of its own, so that it is this Python, whatever the user has installed.
    spec = tmp_path / "kernels" / "hotkern-test" / "kernel.json"
    spec.parent.mkdir(parents=True)
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": command, "display_name": "test", "language": "python"}))
    for variable in "JUPYTER_PATH", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "MPLCONFIGDIR":
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("HOTKERN_DEVICE", context.device.id)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    monkeypatch.delenv("MPLBACKEND", raising=False)

    notebook = nbformat.read(NOTEBOOK, as_version=4)
    stored = pictures(notebook)
    resources = {"metadata": {"path": str(tmp_path)}}
    nbclient.NotebookClient(notebook, timeout=300, kernel_name="hotkern-test", resources=resources).execute()
    assert pictures(notebook) == stored > 0
    for cell in notebook.cells:
        errors = [output.ename for output in cell.get("outputs", ()) if output.output_type == "error"]
        assert errors == (["TraceError"] if "raises-exception" in cell.metadata.get("tags", ()) else [])
