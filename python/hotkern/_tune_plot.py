"""A tuning's plots, as SVG, so that a notebook shows them with no plotting library."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._tune_results import TuneResult

_COLUMNS, _WIDTH, _HEIGHT = 4, 200, 170  # of the panels
_LEFT, _TOP, _BOTTOM = 48, 22, 26  # a panel's margins
_TRIAL, _BEST, _DROPPED = "#4c78a8", "#e4572e", "#999"


def _text(x: float, y: float, text: object, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(str(text))}</text>'


class _Panel:
    """Times, on a logarithmic axis, over some evenly spaced positions."""

    def __init__(self, title: str, place: int, span: int, positions: int, times: Sequence[float]) -> None:
        row, column = divmod(place, _COLUMNS)
        self._left, self._top = column * _WIDTH + _LEFT, row * _HEIGHT + _TOP
        self._width, self._height = span * _WIDTH - _LEFT - 6, _HEIGHT - _TOP - _BOTTOM
        self._positions = positions
        self._low, self._high = math.log(min(times) / 1.15), math.log(max(times) * 1.15)
        self.parts = [
            f'<rect x="{self._left}" y="{self._top}" width="{self._width}" height="{self._height}" fill="none" '
            f'stroke="{_DROPPED}"/>',
            _text(self._left + self._width / 2, self._top - 6, title),
        ]
        for time in (
            {min(times), math.sqrt(min(times) * max(times)), max(times)}
            if max(times) > 1.2 * min(times)
            else {min(times)}
        ):
            self.parts.append(_text(self._left - 4, self._y(time) + 4, f"{time:.3g}", "end"))

    def _x(self, position: float) -> float:
        return self._left + (position + 0.5) / self._positions * self._width

    def _y(self, time: float) -> float:
        """A dropped trial lies on the upper edge."""
        return self._top + max(0.0, (self._high - math.log(time)) / (self._high - self._low)) * self._height

    def dot(self, position: float, time: float, tip: str) -> None:
        self.parts.append(
            f'<circle cx="{self._x(position):.1f}" cy="{self._y(time):.1f}" r="2.5" opacity="0.6" '
            f'fill="{_TRIAL if time < math.inf else _DROPPED}"><title>{escape(tip)}</title></circle>'
        )

    def line(self, times: Sequence[float]) -> None:
        points = " ".join(f"{self._x(at):.1f},{self._y(time):.1f}" for at, time in enumerate(times) if time < math.inf)
        self.parts.append(f'<polyline points="{points}" fill="none" stroke="{_BEST}" stroke-width="1.5"/>')

    def label(self, names: Sequence[object], most: int) -> None:
        for position in range(0, len(names), math.ceil(len(names) / most)):
            self.parts.append(_text(self._x(position), self._top + self._height + 14, str(names[position])[:10]))


def _in_order(value: Any) -> tuple[Any, ...]:
    is_numbers = isinstance(value, list) and all(isinstance(item, (int, float)) for item in value)
    return (0, [value]) if isinstance(value, (int, float)) else (0, value) if is_numbers else (1, str(value))


def plots(result: TuneResult) -> str:
    """The trials in their order with the best so far, and then for each parameter the times at each of its values."""
    points = [trial["point"] for trial in json.loads(result.json())["trials"]]  # there every value is plain data
    times = [max(trial.milliseconds, 1e-6) for trial in result.trials]
    measured = [time for time in times if time < math.inf]
    tips = [
        ", ".join(f"{name}={value}" for name, value in point.items())
        + (f": {trial.milliseconds:.4g} ms" if trial.outcome == "measured" else f": {trial.outcome}")
        for point, trial in zip(points, result.trials, strict=True)
    ]
    search = _Panel("Milliseconds of each trial, and the best so far", 0, _COLUMNS, len(times), measured)
    search.line([min(times[: count + 1]) for count in range(len(times))])
    search.label(range(1, len(times) + 1), 10)
    for position, (time, tip) in enumerate(zip(times, tips, strict=True)):
        search.dot(position, time, tip)

    panels = [search]
    for name in points[0]:
        values = sorted({str(point[name]): point[name] for point in points}.values(), key=_in_order)
        if len(values) == 1:
            continue
        panel = _Panel(name, _COLUMNS + len(panels) - 1, 1, len(values), measured)
        positions = [values.index(point[name]) for point in points]
        best = [math.inf] * len(values)
        for position, time, tip in zip(positions, times, tips, strict=True):
            panel.dot(position, time, tip)
            best[position] = min(best[position], time)
        panel.line(best)
        panel.label(values, max(2, 24 // max(len(str(value)[:10]) + 1 for value in values)))
        panels.append(panel)
    height = _HEIGHT * (1 + math.ceil((len(panels) - 1) / _COLUMNS))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_COLUMNS * _WIDTH}" height="{height}" '
        f'font-family="sans-serif" font-size="11" fill="currentColor">'
        f"{''.join(part for panel in panels for part in panel.parts)}</svg>"
    )
