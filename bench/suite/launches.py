"""Host time for a launch, and a recorded sequence."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median

from .kernels import kernel_text, write_small_kernels
from .machine import Target
from .table import Row


def launches(target: Target, rounds: int) -> Iterator[Row]:
    program = target.program(f"launch_{target.api}")
    if not program:
        return
    home = target.new_folder()
    both = home / f"both{target.ending}"
    both.write_text(kernel_text(target.api, "advance", 1) + kernel_text(target.api, "many", 1, groups=8))
    runs = [target.measure([*program, both], home) for _ in range((rounds + 1) // 2)]
    times = {name: median(value for run in runs for value in run[name]) for name in runs[0]}

    small = write_small_kernels(home, target.api, 1)
    peers = {
        name: median(target.measure([*command, "launch", *small], home)["launch"])
        for name, command in target.contenders().items()
        if name not in ("hotkern", "bare")
    }
    for count in (4, 32):
        bare = {"bare": times[f"bare {count}"]}
        others = {**bare, **peers} if count == 4 else bare
        yield Row(f"Launch, {count} arguments, all changed", target.label, times[f"typed {count}"], others)
        yield Row(
            f"Launch, {count} arguments, from C", target.label, times[f"c {count}"], {"C++": times[f"typed {count}"]}
        )
        yield Row(f"Launch, {count} arguments in a run-time list", target.label, times[f"list {count}"], bare)
        yield Row(f"Launch, {count} arguments prepared, one changed", target.label, times[f"prepared {count}"], bare)
    yield Row("100 launches replayed, to completion", target.label, times["replay"], {"bare": times["bare launches"]})
