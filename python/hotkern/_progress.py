"""Showing that builds are alive."""

from __future__ import annotations

import os
import shutil
import sys

from ._log import deliver

_FIRST_LINE_SECONDS = 2.0
_FIRST_MESSAGE_SECONDS = 10.0


def has_audience() -> bool:
    """Whether standard error can show a line that updates."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class LongBuild:
    """One wait for a compiler or a tuning: a line that updates in a terminal or a notebook, else a rare message."""

    def __init__(self) -> None:
        self.updates = has_audience()
        self.next_time = _FIRST_LINE_SECONDS if self.updates else _FIRST_MESSAGE_SECONDS
        if os.environ.get("HOTKERN_LOG", "").lower() == "off":
            self.next_time = float("inf")
        self.width = 0

    def show(self, name: str, seconds: float) -> None:
        self.tell(f"building {name}, {seconds:.0f} s so far", seconds)

    def tell(self, message: str, seconds: float) -> None:
        if seconds < self.next_time:
            return
        if self.updates:
            # A terminal could not redraw a line that wraps.
            columns = shutil.get_terminal_size().columns - 1 if sys.stderr.isatty() else None
            self._replace_line(f"hotkern: {message}"[:columns])
        else:
            deliver("info", message)
            self.next_time = seconds + min(seconds, 60.0)

    def end(self) -> None:
        if self.width:
            self._replace_line("")
            print(end="\r", file=sys.stderr, flush=True)

    def _replace_line(self, line: str) -> None:
        print("\r" + line.ljust(self.width), end="", file=sys.stderr, flush=True)
        self.width = len(line)
