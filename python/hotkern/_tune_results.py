"""What a tuning tells: its trials, its progress and its result."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from . import _core


@dataclass(frozen=True)
class Trial:
    """One candidate that was tried."""

    point: dict[str, Any]  #: Which one
    outcome: Literal["measured", "not built", "not launched", "differs", "faulted"]  #: All but the first drop it
    milliseconds: float  #: The median of its runs; infinity if it was dropped
    runs: int  #: How many were timed
    seconds: float  #: From the start of the tuning to the end of this trial
    message: str  #: Why it was dropped


@dataclass(frozen=True)
class TuneProgress:
    """How far a tuning has come. `str` gives it as one line."""

    kernel: str  #: Its name
    trials: int  #: So far
    most_trials: int  #: 0 if only seconds limit them
    seconds: float  #: Since this call began
    best: Trial | None  #: So far
    is_waiting: bool  #: Another thread, process or machine is tuning the same
    is_over: bool  #: This is the last report, after a failure too
    _line: str = field(repr=False)

    def __str__(self) -> str:
        return self._line


@dataclass(frozen=True, repr=False)
class TuneResult:
    """What tuning found for one class of problem on one device. It prints as a table, and a notebook adds plots."""

    kernel: str  #: Its name
    problem: str  #: The class, such as "float[1024 x 1024], value; at least 1024"
    device: str  #: Its name
    key: str  #: 32 hex digits, as `hotkern cache show` takes them
    cache: Literal["hit", "miss", "bypass"]  #: Whether the cache had the result
    best: dict[str, Any]  #: The point that calls use
    milliseconds: float  #: Its time
    trials: list[Trial]  #: In their order, those of earlier processes too
    new_trials: int  #: How many of them this kernel made
    seconds: float  #: What all of them took
    _texts: _core.TuneTexts = field(compare=False)

    def table(self, rows: int = 10) -> str:
        """The best trials as text, and why others were dropped."""
        return self._texts.table(rows)

    def json(self) -> str:
        """All of it, as one line of JSON."""
        return self._texts.json()

    def svg(self) -> str:
        """A plot of the search, and one of each parameter's effect, as an SVG image."""
        from ._tune_plot import plots

        return plots(self)

    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        from html import escape

        return f"<pre>{escape(self.table())}</pre>{self.svg()}"
