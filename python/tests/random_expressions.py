"""Writes random Python expressions that raise nothing, and keep Python's ints within 64 bits.

They avoid what the manual lists as different from NumPy: arithmetic below 32 bits, and an int32 beside a float32.
"""

from __future__ import annotations

import random

import numpy as np

INTEGERS, REALS = "abc", "xy"
#: The variables that have a NumPy type. Each also has a table of TABLE numbers, such as `int32s`.
TYPED = {"w": "int32", "u": "uint32", "q": "int64", "z": "uint64", "f": "float32", "d": "float64"}
NARROW = "int8", "uint8", "int16", "uint16"
TABLE = 7


class Expressions:
    """They may read the variables above, the plain arguments `n`, `m`, `big` and `t`, and the tables."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.counters: list[str] = []  #: Names of ints from -2 to 5

    def one_of(self, *makers):
        return self.pick(makers)()

    def index(self) -> str:
        name = self.pick(INTEGERS)
        choices = [f"{name} % 14 - 7", f"-1 - {name} % 7", f"{name} % 7", "m", "-2", "int8s[0] % -7"]
        return self.pick(choices + [f"{counter} - {self.pick([0, 1, 5])}" for counter in self.counters])

    def element(self, dtype: str) -> str:
        return f"{dtype}s[{self.index()}]"

    def integer(self, depth: int) -> tuple[str, int]:
        """The text of a Python int, and how many bits its magnitude may have."""
        pick = self.pick
        if depth == 0:
            literal = pick([0, 1, 2, 7, -3, 100, 65536, 2**31 - 1, -(2**31), 2**32 - 1])
            names = [(pick(INTEGERS), 33)] * 4 + [(f"({literal})", 33), (pick("nm"), 33)]
            return pick(names + [(name, 6) for name in self.counters])
        (a, m), (b, n) = self.integer(depth - 1), self.integer(self.random.randrange(depth))
        most = max(m, n) + 1
        small, size = (f"({b} % 1000 - 300)", 10) if m + n > 62 else (b, n)
        whole = pick(["int", "round", "math.floor", "math.ceil"])
        text, bits = self.one_of(
            lambda: (f"{a} {pick('+-&|^')} {b}", most),
            lambda: (f"{a} {pick('+-')} {b}", most),
            lambda: (f"{a} * {small}", m + size),
            lambda: (f"({a} * {b} + {b}) % {pick([2**32, 10**9 + 7, 2**40 - 87, -1009])}", 40),
            lambda: (f"{a} {pick(['//', '%'])} ({b} or {pick([3, -5])})", most),
            lambda: (f"{a} {pick(['//', '%'])} {pick([1, 2, 7, -4, 2**33])}", max(m, 34)),
            lambda: (f"({a} {pick(['**', '<<'])} ({b} % 90)) % {pick([2**16, 1009])}", 17),
            lambda: (f"{a} >> {b} % 70", m),
            lambda: (f"{a} % 4096 << ({b} & 31)", 44),
            lambda: (f"({a} % 19 - 9) ** ({b} % 12)", 40),
            lambda: (f"{whole}({a} % 999 * 2 ** ({b} % 9 - 4) + 1)", 15),
            lambda: (f"{pick(['min', 'max'])}({a}, {b})", most),
            lambda: (f"{pick(['abs', '-', '+'])}({a})", m),
            lambda: (f"~({a} + 0)", m + 1),
            lambda: (f"{a} {pick(['and', 'or'])} {b}", most),
            lambda: (f"{a} if {self.condition(depth - 1)} else {b}", most),
            lambda: (f"int({self.condition(depth - 1)})", 1),
            lambda: (f"({a}, {b}, 5)[{pick(INTEGERS)} % 6 - 3]", most),
            lambda: (f"{whole}({self.bounded(depth - 1)})", 11),
            lambda: (f"{whole}({pick([a, f'(big + {a})', self.whole(depth - 1)])} / {pick([256, 1000, -7])})", 62),
            lambda: (f"sum(k * {pick(INTEGERS)} for k in range({a} % 5) if k != 2)", 38),
            lambda: (f"int({self.whole(depth - 1)}) % 2**40", 40),
            lambda: (f"int({self.narrow()})", 17),
        )
        return (f"(({text}) % 2**40)", 40) if bits > 50 else (f"({text})", bits)

    def narrow(self) -> str:
        dtype = self.pick(NARROW)
        a, b = self.element(dtype), self.element(dtype)
        return self.pick([a, f"~{a}", f"~({a} {self.pick('&|^')} {b}) >> 2", f"~({a} >> 1)", f"~({a} & 15) // 3"])

    def whole(self, depth: int) -> str:
        return self.typed_integer(self.pick("wuqz"), depth)

    def typed_integer(self, name: str, depth: int) -> str:
        pick, dtype = self.pick, TYPED[name]
        if depth == 0:
            return pick([name, name, self.element(dtype)])
        limits = np.iinfo(dtype)
        a, b = self.typed_integer(name, depth - 1), self.typed_integer(name, self.random.randrange(depth))
        loose = pick([limits.max, limits.max // 3, limits.min, 31, "n", f"({pick(INTEGERS)} % 1000)"])
        loose = pick([loose, loose, "m"]) if limits.min else loose
        text = self.one_of(
            lambda: f"{a} {pick('+-*&|^')} {b}",
            lambda: f"{a} {pick('+-*&|^')} {loose}",
            lambda: f"{loose} {pick('+-*')} {a}",
            lambda: f"{a} {pick(['//', '%'])} ({b} & 0xFFFF | 1)",
            lambda: f"{a} {pick(['//', '%'])} {pick([2, 7, 1000])}",
            lambda: f"{a} {pick(['>>', '<<'])} {pick([3, 31, f'{pick(INTEGERS)} % 70'])}",
            lambda: f"{pick(['~', '-', 'abs'])}({a})",
            lambda: f"{pick(['min', 'max'])}({a}, {b})",
            lambda: f"{a} if {self.condition(depth - 1)} else {b}",
            lambda: f"{pick([self.whole(depth - 1), self.element(pick(NARROW))])}.astype(np.{dtype})",
            lambda: f"np.{dtype}({self.integer(depth - 1)[0]} % {min(limits.max, 2**62)})",
        )
        return f"({text})"

    def typed_real(self, name: str, depth: int) -> str:
        pick, dtype = self.pick, TYPED[name]
        if depth == 0:
            return pick([name, name, self.element(dtype)])
        a = self.typed_real(name, depth - 1)
        b = self.one_of(
            lambda: self.typed_real(pick([name, "f"]), 0),
            lambda: self.real(depth - 1),
            lambda: pick(["t", "0.1", "(t - 1.7e9)", "16777217", "n", "c"]),
            lambda: self.element(pick(["uint8", "int16", "float16"])),
        )
        text = self.one_of(
            lambda: f"{a} {pick('+-*')} {b}",
            lambda: f"{b} {pick('+-*')} {a}",
            lambda: f"{b} / (abs({a}) + 0.25)",
            lambda: f"np.sqrt(abs({a}))",
            lambda: f"np.{dtype}({a} if {self.condition(depth - 1)} else {self.real(0)})",
            lambda: f"np.{dtype}({self.real(depth - 1)})",
        )
        return f"({text})"

    def real(self, depth: int) -> str:
        """A Python float, or a small int where it stands for one."""
        pick = self.pick
        if depth == 0:
            return pick([*REALS, *REALS, "0.5", "(-2.25)", "0.1", "3", f"({pick(INTEGERS)} % 50)"])
        a, b = self.real(depth - 1), self.real(self.random.randrange(depth))
        text = self.one_of(
            lambda: f"{a} {pick('+-*')} {b}",
            lambda: f"{a} {pick(['/', '//', '%'])} ({pick('+-')}(abs({b}) + 0.25))",
            lambda: f"{self.integer(depth - 1)[0]} % 1000 / 7",
            lambda: f"(big + {self.integer(depth - 1)[0]}) / (abs({pick(INTEGERS)}) + 1) % 1000",
            lambda: f"t + {a} - 1.7e9",
            lambda: f"round({a} + 0.005, {pick([1, 2, -1])})",
            lambda: f"{pick(['min', 'max'])}({a}, {b})",
            lambda: f"math.sqrt(abs({a}))",
            lambda: f"{a} if {self.condition(depth - 1)} else {b}",
            lambda: f"{a} {pick(['and', 'or'])} {b}",
            lambda: f"float({self.typed_real(pick('fd'), depth - 1)})",
            lambda: f"float({self.whole(depth - 1)} * 0.001) % 99",
        )
        return f"({text})"

    def bounded(self, depth: int) -> str:
        return f"max(-1000, min({self.real(depth)}, 1000.0))"

    def condition(self, depth: int) -> str:
        pick = self.pick

        def number() -> str:
            return self.integer(depth)[0] if self.random.random() < 0.7 else self.real(depth)

        def relation() -> str:
            return pick(["<", "<=", ">", ">=", "==", "!="])

        def typed_pair() -> str:
            name = pick("wuqz")
            a = self.typed_integer(name, depth)
            return f"{a} {relation()} {pick([number(), self.whole(0), f'{a} + 1', '0'])}"

        choices = [
            lambda: f"{number()} {relation()} {number()}",
            lambda: f"{number()} {relation()} {number()} {relation()} {number()}",
            lambda: f"{pick(INTEGERS)} % 5 {pick(['in', 'not in'])} (0, 3)",
            lambda: f"not {pick(INTEGERS)} & 1",
            lambda: f"big + {pick(INTEGERS)} % 300 {relation()} float(big) + {self.real(0)}",
            lambda: f"{self.typed_real(pick('fd'), depth)} {relation()} {self.real(0)}",
            typed_pair,
        ]
        if depth:
            choices += [lambda: f"{self.condition(depth - 1)} {pick(['and', 'or'])} {self.condition(depth - 1)}"] * 2
        return f"({pick(choices)()})"
