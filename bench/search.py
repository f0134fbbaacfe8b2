"""Replays the search on measured spaces, which needs no GPU. Usage: search.py FOLDER [SEEDS]

Each .csv file of the folder has a row for every allowed point: its values, and last its time, or `inf` if it failed.
"""

from __future__ import annotations

import csv
import sys
import time
from pathlib import Path
from statistics import mean
from typing import Any

import hotkern as hk

BUDGETS = (50, 100, 200)


def replay(file: Path, seeds: int) -> list[float]:
    """The mean share of the optimum after each budget, and then the milliseconds for each trial."""
    with file.open(newline="", encoding="utf-8-sig") as text:
        names, *rows = csv.reader(text)
    times = {tuple(map(float, row[:-1])): float(row[-1]) for row in rows if row}
    values = {name: sorted({point[axis] for point in times}) for axis, name in enumerate(names[:-1])}
    space = hk.Space(values, where=lambda point: tuple(point.values()) in times)
    runs: list[list[float]] = []

    def measure(point: dict[str, Any]) -> float:
        runs[-1].append(times[tuple(point.values())])
        return runs[-1][-1]

    start = time.process_time()
    for seed in range(seeds):
        runs.append([])
        hk.search(space, measure, trials=BUDGETS[-1], seed=seed)
    each_trial = (time.process_time() - start) / sum(map(len, runs))
    best = min(times.values())
    return [*(mean(best / min(run[:budget]) for run in runs) for budget in BUDGETS), 1000 * each_trial]


def main() -> None:
    files = sorted(Path(sys.argv[1]).glob("*.csv")) if len(sys.argv) > 1 else []
    if not files:
        sys.exit(__doc__)
    rows = {file.stem: replay(file, int(sys.argv[2]) if len(sys.argv) > 2 else 20) for file in files}
    rows["Mean"] = [mean(column) for column in zip(*rows.values())]
    print("| Space |", " | ".join(f"{budget} trials" for budget in BUDGETS), "| ms a trial |")
    print("| --- " * (len(BUDGETS) + 2) + "|")
    for name, figures in rows.items():
        print("|", name, "|", " | ".join(f"{figure:.3f}" for figure in figures), "|")


if __name__ == "__main__":
    main()
