"""Writes random functions that also have vectors, matrices, objects, lists, None and arrays that change places.

Their vectors hold small whole numbers, so that a sum is exact in whatever order NumPy takes its terms.
"""

from __future__ import annotations

from random_expressions import INTEGERS
from random_functions import Writer, indented

CLASSES = """
import dataclasses
from typing import NamedTuple

TURN = hk.mat3(0, -1, 0, 1, 0, 0, 0, 0, 1)

class Span(NamedTuple):
    low: int
    high: int

    def __or__(self, other):
        return Span(min(self.low, other.low), max(self.high, other.high))

    @property
    def width(self):
        return self.high - self.low

@dataclasses.dataclass
class Tally:
    total: int
    last: Span = Span(0, 0)

    def add(self, amount):
        if amount % 3 == 0:
            return
        self.total = (self.total * 3 + amount) % 10007
        self.last |= Span(amount % 50, amount % 70)

def bump(items, position, amount):
    items[position] = (items[position] + amount) % 997

def first_above(items, limit):
    for position, item in enumerate(items):
        if item > limit:
            return position
"""

START = [
    "v, s, frame = hk.vec3(a % 7, b % 5, 1), hk.vec3(c % 3), hk.identity(3)",
    "tally = same = Tally(a % 100)",
    "acc, other, found = [0] * 3, [b % 9, 1, 2], None",
    "near, far = cells, back",
]
SUMMARY = (
    "(c + int(hk.dot(v, hk.vec3(1, 16, 256)) + 3 * s.sum() + (frame @ hk.vec3(1, 5, 25)).sum()) + same.total"
    " + tally.last.width + sum(k * item for k, item in enumerate(acc, 1)) + 7 * other[1]"
    " + (-5 if found is None else found) + int(near[1] * 8))"
)


class ObjectWriter(Writer):
    """Each function starts with the variables of START, and folds them into its result."""

    def position(self, count: int = 3) -> str:
        return self.pick([str(self.random.randrange(-count, count)), f"{self.pick(INTEGERS)} % {2 * count} - {count}"])

    def small(self) -> str:
        return f"({self.stored(0)}) % 9"

    def vector(self, depth: int) -> str:
        if depth == 0:
            made = f"hk.vec3({self.small()}, {self.small()}, -2)"
            return self.pick(["v", "s", "v.zxy", made, f"frame[{self.position()}]", f"frame[:, {self.position()}]"])
        a, b = self.vector(depth - 1), self.vector(0)
        text = self.one_of(
            lambda: f"{a} {self.pick('+-*')} {b}",
            lambda: f"{self.small()} * {a} - {b} // 2",
            lambda: f"hk.cross({a}, {b})",
            lambda: f"{self.matrix(depth - 1)} @ {a}",
            lambda: f"{a} @ {self.matrix(0)}",
            lambda: f"np.where({a} > {b}, abs({a}), np.minimum({b}, 3))",
            lambda: f"hk.reflect({a}, hk.vec3(0, 1, 0)) + hk.dot({a}, {b})",
            lambda: f"np.floor(hk.length({a}) * hk.normalize(hk.vec3(0, 4, 0)))",
            lambda: f"hk.vec({a}.yz, np.rint(hk.determinant({self.matrix(0)})))",
            lambda: f"{a} if {self.condition(0)} else {b}",
            lambda: f"({a}, {b})[{self.position(2)}]",
        )
        return f"(({text}) % 11 - 5)"

    def matrix(self, depth: int) -> str:
        if depth == 0:
            return self.pick(["frame", "frame.T", "TURN"])
        text = self.one_of(
            lambda: f"{self.matrix(0)} {self.pick('+-*@')} {self.matrix(depth - 1)}",
            lambda: f"hk.outer({self.vector(0)}, {self.vector(0)})",
            lambda: f"hk.mat({self.vector(0)}, s, {self.vector(0)})",
            lambda: f"np.rint(hk.inverse(hk.mat3(1, {self.small()}, v.x, 0, 1, s.y, 0, 0, 1)))",
        )
        return f"(({text}) % 7 - 3)"

    def assignment(self) -> list[str]:
        pick, name = self.pick, self.pick(INTEGERS)
        if self.random.random() < 0.2:
            return super().assignment()
        return self.one_of(
            lambda: [f"{pick('vs')} = {self.vector(2)}"],
            lambda: [f"v += {self.vector(0)}", "v %= 9"],
            lambda: ["v, s = s.copy(), v.copy()"],
            lambda: [f"{pick('vs')}{pick([f'[{self.position()}]', '.y'])} = {self.small()}"],
            lambda: [f"frame = {self.matrix(1)}"],
            lambda: [f"frame[{self.position()}, {self.position()}] = {self.small()}"],
            lambda: [f"frame[{self.position()}] = {self.vector(1)}"],
            lambda: [f"{name} = int({self.vector(1)}[{self.position()}])"],
            lambda: [f"{pick(['tally', 'same'])}.add({self.stored(1)})"],
            lambda: [f"{name} = (tally.last | Span({self.small()}, 20)).width + same.total"],
            lambda: [f"bump({pick(['acc', 'other'])}, {self.position()}, {self.stored(1)})"],
            lambda: [f"acc[{self.position()}] {pick(['+=', '='])} {self.small()}"],
            lambda: ["acc, other = other, acc"],
            lambda: [f"{name} = {pick(['max(acc)', 'sum(other)', f'acc[{self.position()}]'])} % 1000"],
            lambda: [f"found = {pick(['None', self.small(), f'first_above(acc, {self.small()})'])}"],
            lambda: [f"if found {pick(['is not None', '', 'is not None and found > 1'])}:", f"    {name} = found"],
            lambda: ["near, far = far, near"],
            lambda: [f"near[{self.position(4)}] = far[{self.position(4)}] / 2 + 1"],
            lambda: [f"near += hk.vec(v, 1) {pick(['', '* 0.5'])}"],
        )

    def function(self, name: str, depth: int, result: str) -> str:
        head, *body = super().function(name, depth, result.replace("c", SUMMARY, 1)).splitlines()
        return "\n".join([head, *indented(START), *body, ""])

    def module(self, count: int) -> str:
        return super().module(count).replace("\ndef adder", CLASSES + "\ndef adder", 1)
