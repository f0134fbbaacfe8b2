"""Writes hotkern/_core.pyi from the built extension.

Usage: PYTHONPATH=BUILD_TREE/python .venv/bin/python scripts/make_stubs.py
"""

from __future__ import annotations

import re
from pathlib import Path

from hotkern import _core
from nanobind.stubgen import StubGen

STUBS = Path(__file__).parent.parent / "python" / "hotkern" / "_core.pyi"

HEADER = """# Written by scripts/make_stubs.py.
# fmt: off
# ruff: noqa
import collections.abc
import typing
import typing_extensions

import numpy
import numpy.typing

import hotkern._hints
import hotkern._per_device
"""

# The extension cannot describe the calls that go through vectorcall.
ON_ONE = "queue: hotkern._hints.QueueLike, /, *arguments: object, "
ON_EACH = "queues: MultiQueue, /, *arguments: object, "
CALLS = {
    "Kernel": [(ON_ONE, "LaunchSizes", "Event"), (ON_EACH, "SizesOnEach", "list[Event]")],
    "StaticKernel": [(ON_ONE, "", "Event"), (ON_EACH, "", "list[Event]")],
    "PreparedLaunch": [("*, ", "", "Event")],
}


def call_overloads(forms: list[tuple[str, str, str]]) -> str:
    lines = []
    for start, sizes, events in forms:
        rest = f", **sizes: Unpack[hotkern._hints.{sizes}]" if sizes else ""
        for event, result in (
            ("Literal[False] = False", "None"),
            ("Literal[True]", events),
            ("bool", f"{events} | None"),
        ):
            order = f"wait_for: hotkern._hints.Events | None = None, event: {event}"
            lines.append(f"    @typing.overload\n    def __call__(self, {start}{order}{rest}) -> {result}: ...\n")
    return "".join(lines)


def stubs() -> str:
    generator = StubGen(_core)
    generator.put(_core)
    text: str = generator.get()
    for name, forms in CALLS.items():
        call = re.compile(rf'(\nclass {name}:\n.*?)    def __call__\(.*?"""Call self as a function."""\n', re.S)
        text, count = call.subn(lambda found, forms=forms: found[1] + call_overloads(forms), text, 1)  # type: ignore[misc]
        assert count == 1, name
    text = text.replace("\nclass ", '\n_Result = typing.TypeVar("_Result")\n\nclass ', 1)
    return HEADER + text


if __name__ == "__main__":
    STUBS.write_text(stubs())
