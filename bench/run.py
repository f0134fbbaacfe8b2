"""Runs hotkern beside the bare drivers and its peers on this machine, and prints a Markdown table."""

from __future__ import annotations

import argparse
import dataclasses
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from suite.allocations import allocations
from suite.batches import cub_variants, deepgemm_shapes, small_batch
from suite.foreign import deepgemm_product, foreign_launches
from suite.inputs import header_cost, input_checks
from suite.launches import launches
from suite.layer import layer_builds, layer_launches
from suite.linking import linking
from suite.machine import Target, find_targets
from suite.python import import_time, python_algorithms, python_kernels, python_package
from suite.rows import row_kernels
from suite.starts import one_of_many, starts
from suite.table import HEADING, Row, table_line

CACHES = (
    "Caches: every driver's and peer's own cache is on. Each contender has its own folders, empty for a cold run "
    "and kept for a warm one, except where a row says that the driver's is empty."
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a release build tree with the benchmarks")
    parser.add_argument("--only", default="", metavar="REGEX", help="parts to run, named as in 'starts on PoCL'")
    parser.add_argument("--rounds", type=int, default=5, help="processes for each median")
    parser.add_argument("--sample-peers", action="store_true", help="time the slow peers on a part of a batch")
    parser.add_argument("--json", type=Path, help="also write the rows here, for chart.py")
    return parser.parse_args()


def whole_benchmark(target: Target, program: Path) -> Iterator[Row]:
    print(f"\n{program.name} on {target.label}:\n{target.run([program], target.new_folder())}")
    return iter(())


def parts_of(targets: list[Target], arguments: argparse.Namespace) -> dict[str, Callable[[], Iterator[Row]]]:
    parts: dict[str, Callable[[], Iterator[Row]]] = {"header": partial(header_cost, arguments.rounds)}
    parts["inputs"] = partial(input_checks, targets[0], arguments.rounds)
    parts["python import"] = partial(import_time, targets[0], arguments.rounds)
    for target in targets:
        for name, part in {
            "starts": starts,
            "one of many": one_of_many,
            "launches": launches,
            "python": python_package,
            "python kernels": python_kernels,
            "rows": row_kernels,
            "python algorithms": python_algorithms,
            "foreign arrays": foreign_launches,
            "FP8 product": deepgemm_product,
            "allocations": allocations,
            "linking": linking,
            "layer builds": layer_builds,
            "layer launches": layer_launches,
            "batch": small_batch,
        }.items():
            parts[f"{name} on {target.label}"] = partial(part, target, arguments.rounds)
        parts[f"variants on {target.label}"] = partial(cub_variants, target, arguments.rounds, arguments.sample_peers)
        parts[f"DeepGEMM on {target.label}"] = partial(
            deepgemm_shapes, target, arguments.rounds, arguments.sample_peers
        )
    for program in sorted(arguments.build.resolve().glob("bin/*_bench")):
        for target in targets[:1] if program.name == "cache_bench" else targets:
            parts[f"{program.name} on {target.label}"] = partial(whole_benchmark, target, program)
    return parts


def main() -> int:
    arguments = parse_arguments()
    rows: list[Row] = []
    failed = False
    with tempfile.TemporaryDirectory(prefix="hotkern-bench-") as scratch:
        targets = find_targets(arguments.build.resolve(), Path(scratch))
        if not targets:
            sys.exit("No device was found: see `hotkern devices`.")
        for target in targets:
            print(f"{target.label}: {target.name}; runs {', '.join(target.contenders())}")
        print(f"{CACHES}\n\n{HEADING}", flush=True)
        for name, part in parts_of(targets, arguments).items():
            try:
                for row in part() if re.search(arguments.only, name) else ():
                    rows.append(row)
                    print(table_line(row), flush=True)
            except RuntimeError as error:
                print(f"{name}: {error}", file=sys.stderr)
                failed = True
    if arguments.json:
        arguments.json.write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=1) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
