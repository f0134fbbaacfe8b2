"""Draws the rows that run.py saved with --json. Usage: chart.py PICTURE.svg ROWS.json...

Of two rows for the same work and device, the later file's counts.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from suite.table import Row, amount

PANELS = [
    ("Warm start, each later kernel", "CUDA", "Warm start, CUDA"),
    ("Launch, 4 arguments, all changed", "CUDA", "Launch, CUDA"),
    ("64 variants of a CUB kernel", "CUDA", "64 CUB variants, cold"),
    ("Warm start, each later kernel", "PoCL", "Warm start, PoCL"),
    ("Launch, 4 arguments, all changed", "PoCL", "Launch, PoCL"),
    ("Warm start, the driver's own cache empty", "PoCL", "Copied cache, PoCL"),
]
COLOURS = {"hotkern": "#d9480f", "bare": "#495057"}


def draw(rows: list[Row]) -> Figure:
    figure = Figure(figsize=(12, 4.2), layout="constrained", facecolor="white")
    for axes, (work, device, title) in zip(figure.subplots(2, 3).flat, PANELS):
        found = [row for row in rows if row.work.startswith(work) and row.device == device]
        axes.set_visible(bool(found))
        if not found:
            continue
        times = dict(sorted({"hotkern": found[-1].hotkern, **found[-1].others}.items(), key=lambda item: -item[1]))
        bars = axes.barh(list(times), list(times.values()), color=[COLOURS.get(name, "#adb5bd") for name in times])
        axes.bar_label(bars, [amount(seconds, "s") for seconds in times.values()], padding=3)
        axes.set(xlim=(0, 1.3 * max(times.values())), xticks=[])
        axes.set_title(title, loc="left", fontweight="bold", fontsize=11)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hotkern"})
    saved = [Row(**row) for name in sys.argv[2:] for row in json.loads(Path(name).read_text())]
    draw(saved).savefig(sys.argv[1], metadata={"Date": None} if sys.argv[1].endswith(".svg") else None)
