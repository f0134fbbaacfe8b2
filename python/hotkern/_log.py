"""Where the library's messages go."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable
from types import FrameType

from ._errors import CompilerWarning, HotkernWarning

LogFunction = Callable[[str, str], object]

_function: LogFunction | None = None


def set_log_function(function: LogFunction | None) -> LogFunction | None:
    """Sends hotkern's messages to `function(level, message)`, and returns the function that was set before.

    With None, warnings are Python warnings, and what HOTKERN_LOG asks for beyond them goes to `sys.stderr`.
    """
    global _function
    before, _function = _function, function
    return before


def deliver(level: str, message: str) -> None:
    if _function is not None:
        _function(level, message)
    elif level == "warn":
        category = CompilerWarning if message.startswith("the compiler says") else HotkernWarning
        warnings.warn(message, category, stacklevel=_frames_to_user())
    else:
        print(f"hotkern: {message}", file=sys.stderr)


def _frames_to_user() -> int:
    package = os.path.dirname(__file__) + os.sep
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    return level
