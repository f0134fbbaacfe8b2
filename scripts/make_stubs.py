"""Writes hotkern/_core.pyi from the built extension.

Usage: PYTHONPATH=BUILD_TREE/python .venv/bin/python scripts/make_stubs.py
"""

from __future__ import annotations

import re
from pathlib import Path

from hotkern import _core
from nanobind.stubgen import StubGen

STUBS = Path(__file__).parent.parent / "python" / "hotkern" / "_core.pyi"

HEADER = "# Written by scripts/make_stubs.py.\n# fmt: off\n# ruff: noqa\n"
# A MultiQueue is an object too, so the overloads for it overlap those with no queue.
HEADER += '# mypy: disable-error-code="overload-overlap"\n'
RESULT = """
from typing import TypeVar
from typing_extensions import Unpack

_Result = TypeVar("_Result")
"""

# The extension cannot describe the calls that go through vectorcall.
ON_ONE = "/, *arguments: object, "  # the first is the queue, unless that is left out
ON_EACH = "queues: MultiQueue, /, *arguments: object, "
CALLS = {
    "Kernel": [(ON_EACH, "SizesOnEach", "list[Event]"), (ON_ONE, "LaunchSizes", "Event")],
    "StaticKernel": [(ON_EACH, "", "list[Event]"), (ON_ONE, "", "Event")],
    "TunedKernel": [(ON_ONE, "LaunchSizes", "Event")],
    "PreparedLaunch": [("*, ", "", "Event")],
}


def call_overloads(forms: list[tuple[str, str, str]]) -> str:
    lines = []
    for start, sizes, events in forms:
        rest = f", **sizes: Unpack[hotkern._hints.{sizes}]" if sizes else ""
        results = {"Literal[False] = False": "None", "Literal[True]": events, "bool": f"{events} | None"}
        for event, result in results.items():
            order = f"wait_for: hotkern._hints.Events | None = None, event: {event}"
            lines.append(f"    @overload\n    def __call__(self, {start}{order}{rest}) -> {result}: ...\n")
    return "".join(lines)


# Members that the generator cannot describe, by class and name.
MEMBERS = {
    **{(name, "__call__"): call_overloads(forms) for name, forms in CALLS.items()},
    ("Kernels", "__getattribute__"): "    def __getattr__(self, name: str, /) -> Kernel: ...\n",
    ("TracedCallable", "_usual"): "    _usual: Any\n",
    ("Program", "kernels"): (
        f'    @property\n    def kernels(self) -> Kernels:\n        """{vars(_core.Program)["kernels"].__doc__}"""\n'
    ),
}


class Generator(StubGen):  # type: ignore[misc, unused-ignore]
    def put(self, value: object, name: str | None = None, parent: object = None) -> None:
        if text := MEMBERS.get((getattr(parent, "__name__", ""), name or "")):
            self.write(text + "\n")
        else:
            super().put(value, name, parent)


def annotated(definition: re.Match[str]) -> str:
    """With what strict mypy asks for and nanobind leaves out."""
    line = re.sub(r"(\*\w+)(?=[,)])", r"\1: Any", definition[0]).replace(": tuple,", ": tuple[Any, ...],")
    return line.replace("):", ") -> Any:")


def stubs() -> str:
    generator = Generator(_core, include_private=True)  # or it leaves out names such as `break_`
    generator.put(_core)
    text: str = generator.get()
    constructor = str(_core.StaticKernel.__new__.__doc__).replace("typing.", "")
    text = text.replace("    def global_size(", f"    def {constructor}: ...\n\n    def global_size(", 1)
    text = re.sub(r"^ *def .*", annotated, text, flags=re.M).replace(": set = ", ": set[Any] = ")
    text = re.sub(r"\n    __vectorcalloffset__.*\n", "", text)
    text = re.sub(r"(from typing import [^)]*?)\s+Unpack,", r"\1", text, count=1)  # it is new in Python 3.11
    return HEADER + text.replace("\n\n\ndef ", f"{RESULT}\n\ndef ", 1)


if __name__ == "__main__":
    STUBS.write_text(stubs())
