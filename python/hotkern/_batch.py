"""Many builds at once."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._core import Future, Program, Source, build_async, job_settings
from ._interop import as_context
from ._processes import flush_when_a_child_ends
from ._progress import has_audience

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._hints import BuildOptions, ContextLike

_QUIET_SECONDS = 1.0
_CHECK_SECONDS = 0.05


def build_all(
    context: ContextLike,
    builds: Iterable[Source | tuple[Source, Mapping[str, Any]]],
    *,
    progress: bool | Callable[[int, int], object] | None = None,
    **options: Unpack[BuildOptions],
) -> list[Program]:
    """Builds many programs side by side, in worker processes, and returns them in order.

    Each build is a source, or a source with options of its own, which replace those of the same name in `options`.
    `progress(done, total)` is called as builds end. Left out, a line counts them in a terminal or a notebook once a
    second has passed; True shows that line anywhere, and False never. The first failure is raised, and the builds that
    have not started by then, or by Ctrl-C, never do.
    """
    place = as_context(context)
    jobs = [(build, {}) if isinstance(build, Source) else build for build in builds]
    line = _ProgressLine(progress is True or (progress is None and has_audience()))
    report = progress if callable(progress) else line.show
    window = 2 * (job_settings().jobs or os.cpu_count() or 1)
    running: dict[int, Future[Program]] = {}
    programs: dict[int, Program] = {}
    flush_when_a_child_ends()
    try:
        while len(programs) < len(jobs):
            for index in range(len(programs) + len(running), min(len(programs) + window, len(jobs))):
                source, own = jobs[index]
                merged: Any = {**options, **own}
                running[index] = build_async(place, source, **merged)
            next(iter(running.values())).wait(_CHECK_SECONDS)
            for index in [index for index, future in running.items() if future.done()]:
                programs[index] = running.pop(index).result()
                report(len(programs), len(jobs))
    finally:
        line.end()
    return [programs[index] for index in range(len(jobs))]


class _ProgressLine:
    def __init__(self, wanted: bool) -> None:
        self.next_time = time.monotonic() + _QUIET_SECONDS if wanted else float("inf")
        self.shown = False

    def show(self, done: int, total: int) -> None:
        if time.monotonic() >= self.next_time or (self.shown and done == total):
            print(f"\rhotkern: built {done} of {total} programs", end="", file=sys.stderr, flush=True)
            self.next_time, self.shown = time.monotonic() + _CHECK_SECONDS, True

    def end(self) -> None:
        if self.shown:
            print(file=sys.stderr)
