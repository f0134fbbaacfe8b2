"""Random kernels with collective operations in divergent branches and loops, and what they must give.

Run as a script, it tries many: `random_branches.py FIRST_SEED COUNT`.
"""

import importlib.util
import random
import sys
import tempfile
from pathlib import Path

import hotkern as hk
import numpy as np

SHAPES = [(70,), (64,), (5,), (9, 5), (3, 4, 7), (33, 2)]
GROUPS = 3
CONDITIONS = ["v % 3 == 0", "v & 8 == 0", "t % 5 < 3", "t < 40", "t // 32 == 1", "t % 32 > 9", "g == 1", "g + n > 2"]
COUNTS = ["v % 4", "t % 3", "t // 32 + 1", "g", "n"]
COLLECTIVES = [
    "shuffle(v, t + 3)",
    "shuffle_up(v, 2)",
    "shuffle_down(v, v % 40)",
    "shuffle_xor(v, 5)",
    "ballot(v & 4)",
    "sub_group_any(v % 16 == 0)",
    "group_all(v % 64 != 0)",
    "sub_group_reduce(v)",
    "sub_group_exclusive_scan(v)",
    "group_reduce(v, max)",
    "group_inclusive_scan(v)",
]


class OnHost:
    """The operations for one group, whose work-items are the elements of arrays. Only those in `here` count."""

    def __init__(self, here):
        self.here, self.t = here, np.arange(here.size)

    def _gather(self, v, lane):
        source = np.clip(self.t // 32 * 32 + lane, 0, v.size)
        is_there = (lane >= 0) & (lane < 32) & np.append(self.here, False)[source]
        return v[np.where(is_there, source, self.t)]

    def _each(self, width, function, v):
        peers = self.here & (self.t[:, None] // width == self.t // width)
        return np.array([function(v[row], self.t[row] - t) if self.here[t] else 0 for t, row in enumerate(peers)])

    def functions(self):
        lane, whole = self.t % 32, self.t.size
        return {
            "shuffle": lambda v, source: self._gather(v, source % 32),
            "shuffle_up": lambda v, distance: self._gather(v, lane - distance),
            "shuffle_down": lambda v, distance: self._gather(v, lane + distance),
            "shuffle_xor": lambda v, mask: self._gather(v, lane ^ mask),
            "ballot": lambda test: self._each(32, lambda v, _: v.sum(), (test != 0) << lane),
            "sub_group_any": lambda test: self._each(32, lambda v, _: v.any(), test),
            "group_all": lambda test: self._each(whole, lambda v, _: v.all(), test),
            "sub_group_reduce": lambda v: self._each(32, lambda v, _: v.sum(), v),
            "sub_group_exclusive_scan": lambda v: self._each(32, lambda v, place: v[place < 0].sum(), v),
            "group_reduce": lambda v, _: self._each(whole, lambda v, _: v.max(), v),
            "group_inclusive_scan": lambda v: self._each(whole, lambda v, place: v[place <= 0].sum(), v),
        }


def random_block(rng, depth=0, is_in_loop=False):
    """Statements as (kind, expression, body, else)."""
    block = []
    for _ in range(rng.randint(2, 3) if depth == 0 else rng.randint(1, 2)):
        kind = rng.choice(["mix"] + ["if", "for", "while", "if"] * (depth < 2))
        if rng.random() < 0.4:
            jump = rng.choice(["return"] + ["break", "continue"] * 2 * is_in_loop)
            block.append(("if", rng.choice(CONDITIONS), [(jump, "", [], [])], []))
        if kind == "mix":
            block.append((kind, rng.choice(COLLECTIVES), [], []))
        elif kind == "if":
            other = random_block(rng, depth + 1, is_in_loop) if rng.random() < 0.4 else []
            block.append((kind, rng.choice(CONDITIONS), random_block(rng, depth + 1, is_in_loop), other))
        else:
            block.append((kind, rng.choice(COUNTS), random_block(rng, depth + 1, True), []))
    return block


def lines_of(block, depth=1):
    for kind, expression, body, other in block:
        own = {
            "mix": [f"v = (v * 31 + hk.{expression}) % 1009", "out[g, t] = v"],
            "if": [f"if {expression}:"],
            "for": [f"for _ in range({expression}):"],
            "while": [f"k{depth} = {expression}", f"while k{depth} > 0:", f"    k{depth} -= 1"],
        }.get(kind, [kind])
        yield from ("    " * depth + line for line in own)
        yield from lines_of(body, depth + 1)
        if other:
            yield "    " * depth + "else:"
            yield from lines_of(other, depth + 1)


def run_on_host(block, names, here, jumped):
    """Returns the work-items that reach the block's end, and adds the others to `jumped`."""
    for kind, expression, body, other in block:
        value = eval(expression or "0", OnHost(here).functions(), names)
        if kind == "mix":
            names["v"] = np.where(here, (names["v"] * 31 + value) % 1009, names["v"])
        elif kind == "if":
            taken = run_on_host(body, names, here & value, jumped)
            here = taken | run_on_host(other, names, here & np.logical_not(value), jumped)
        elif kind in ("for", "while"):
            inner = {"return": jumped["return"], "break": np.zeros_like(here)}
            for done in range(np.max(value)):
                inner["continue"] = np.zeros_like(here)
                run_on_host(body, names, here & (done < value) & ~inner["break"] & ~inner["return"], inner)
            here = here & ~jumped["return"]
        else:
            jumped[kind] |= here
            here = np.zeros_like(here)
    return here


def check(queue, seed, folder):
    rng = random.Random(seed)
    block, shape = [*random_block(rng), ("mix", rng.choice(COLLECTIVES), [], [])], SHAPES[seed % len(SHAPES)]
    head = [
        "import hotkern as hk",
        "def branches(out, n):",
        "    g, t = hk.group_id(), 32 * hk.sub_group_id() + hk.sub_group_local_id()",
        "    v = int(out[g, t])",
    ]
    file = Path(folder, f"branches_{seed}.py")
    file.write_text("\n".join([*head, *lines_of(block)]) + "\n")
    spec = importlib.util.spec_from_file_location(file.stem, file)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))

    start = np.random.default_rng(seed).integers(0, 1009, (GROUPS, np.prod(shape)), np.int32)
    out = hk.Array(queue, start)
    hk.kernel(module.branches)(queue, out, 2, groups=(GROUPS, 1, 1)[: len(shape)], local_size=shape)
    for g, found in enumerate(out.to_host(queue)):
        names = {"v": start[g].astype(np.int64), "t": np.arange(found.size), "g": g, "n": 2}
        run_on_host(block, names, np.ones(found.size, bool), {"return": np.zeros(found.size, bool)})
        assert found.tolist() == names["v"].tolist(), f"seed {seed}, group {g} of {shape}:\n{file.read_text()}"


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        any_queue = hk.Queue(hk.Context())
        for each in range(first, first + count):
            check(any_queue, each, scratch)
    print(f"{count} kernels agree on {any_queue.device.name}")
