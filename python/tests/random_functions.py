"""Writes random Python functions that raise nothing, end soon, and keep their integers within 64 bits."""

from __future__ import annotations

import random

INTEGERS, REALS = "abc", "xy"
RESULT = "a, b, c, x, y"


class Writer:
    """Each function takes and returns three ints and two floats, and may call the helpers before it."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.helpers: list[str] = []
        self.counters: list[str] = []
        self.serial = 0
        self.calls_left = 0

    def integer(self, depth: int) -> tuple[str, int]:
        """The text, and how many bits its magnitude may have."""
        pick = self.random.choice
        if depth == 0:
            literal = pick([0, 1, 2, 7, -3, 100, 65536, 2**31 - 1, -(2**31), 2**32 - 1])
            return pick([(pick(INTEGERS), 33)] * 3 + [(f"({literal})", 33)] + [(name, 6) for name in self.counters])
        (a, m), (b, n) = self.integer(depth - 1), self.integer(self.random.randrange(depth))
        most = max(m, n) + 1
        if m + n > 62:
            small, n = f"({b} % 1000 - 300)", 10
        else:
            small = b
        text, bits = pick(
            [
                lambda: (f"{a} {pick('+-&|^')} {b}", most),
                lambda: (f"{a} {pick('+-')} {b}", most),
                lambda: (f"{a} * {small}", m + n),
                lambda: (f"{a} {pick(['//', '%'])} ({b} or {pick([3, -5])})", most),
                lambda: (f"{a} {pick(['//', '%'])} {pick([1, 2, 7, -4, 2**33])}", max(m, 34)),
                lambda: (f"{a} >> {b} % 70", m),
                lambda: (f"{a} % 4096 << ({b} & 31)", 44),
                lambda: (f"({a} % 19 - 9) ** ({b} % 12)", 40),
                lambda: (f"{pick(['min', 'max'])}({a}, {b})", most),
                lambda: (f"{pick(['abs', '-', '+'])}({a})", m),
                lambda: (f"~({a} + 0)", m + 1),
                lambda: (f"{a} {pick(['and', 'or'])} {b}", most),
                lambda: (f"{a} if {self.condition(depth - 1)} else {b}", most),
                lambda: (f"int({self.condition(depth - 1)})", 1),
                lambda: (f"({a}, {b}, 5)[{pick(INTEGERS)} % 3]", most),
                lambda: (f"{pick(['int', 'round', 'math.floor', 'math.ceil'])}({self.bounded(depth - 1)})", 11),
                lambda: (f"sum(k * {pick(INTEGERS)} for k in range({a} % 5) if k != 2)", 38),
            ]
        )()
        return (f"(({text}) % 2**40)", 40) if bits > 50 else (f"({text})", bits)

    def real(self, depth: int) -> str:
        pick = self.random.choice
        if depth == 0:
            return pick([*REALS, *REALS, "0.5", "(-2.25)", "0.1", "3", f"({pick(INTEGERS)} % 50)"])
        a, b = self.real(depth - 1), self.real(self.random.randrange(depth))
        text = pick(
            [
                lambda: f"{a} {pick('+-*')} {b}",
                lambda: f"{a} {pick(['/', '//', '%'])} ({pick('+-')}(abs({b}) + 0.25))",
                lambda: f"{self.integer(depth - 1)[0]} % 1000 / 7",
                lambda: f"{pick(['min', 'max'])}({a}, {b})",
                lambda: f"math.sqrt(abs({a}))",
                lambda: f"{a} if {self.condition(depth - 1)} else {b}",
                lambda: f"{a} {pick(['and', 'or'])} {b}",
            ]
        )()
        return f"({text})"

    def bounded(self, depth: int) -> str:
        return f"max(-1000, min({self.real(depth)}, 1000.0))"

    def condition(self, depth: int) -> str:
        pick = self.random.choice

        def number() -> str:
            return self.integer(depth)[0] if self.random.random() < 0.7 else self.real(depth)

        def relation() -> str:
            return pick(["<", "<=", ">", ">=", "==", "!="])

        choices = [
            lambda: f"{number()} {relation()} {number()}",
            lambda: f"{number()} {relation()} {number()} {relation()} {number()}",
            lambda: f"{pick(INTEGERS)} % 5 {pick(['in', 'not in'])} (0, 3)",
            lambda: f"not {pick(INTEGERS)} & 1",
        ]
        if depth:
            choices += [lambda: f"{self.condition(depth - 1)} {pick(['and', 'or'])} {self.condition(depth - 1)}"] * 2
        return f"({pick(choices)()})"

    def stored(self) -> str:
        text, bits = self.integer(self.random.randrange(3))
        return text if bits <= 33 else self.random.choice([f"{text} % 1000003 - 9999", f"{text} & 0xFFFFFFFF"])

    def assignment(self) -> list[str]:
        pick = self.random.choice
        name, other = self.random.sample(INTEGERS, 2)
        choices = [
            lambda: [f"{name} = {self.stored()}"],
            lambda: [f"{name} = {pick([0, 1, -7])}"],
            lambda: [f"{name} {pick(['+=', '-=', '^='])} {self.stored()}", f"{name} %= {pick([97, 2**32, -(2**31)])}"],
            lambda: [f"{name}, {other} = {other}, {self.stored()}"],
            lambda: [f"{pick(REALS)} = {self.bounded(2)}"],
            lambda: [f"{pick(REALS)} = {pick(['0', '1', '0.5'])}"],
            lambda: [f"{pick(REALS)} += {self.bounded(1)} / 64"],
            lambda: ["x, y = y, x"],
        ]
        if self.helpers and self.calls_left:
            choices += [lambda: self.call(name, other)] * 2
        return pick(choices)()

    def call(self, name: str, other: str) -> list[str]:
        self.calls_left -= 1
        return [f"{RESULT} = {self.random.choice(self.helpers)}({name}, {self.stored()}, {other}, y=x, x=y)"]

    def loop(self, depth: int) -> list[str]:
        self.serial += 1
        counter, pick = f"k{self.serial}", self.random.choice
        bound = f"{pick(INTEGERS)} % 5"
        head = pick(
            [
                [f"for {counter} in range({pick([bound, '3', f'{bound}, -2, -2', f'-1, {bound}, 1 + b % 2'])}):"],
                [f"for {counter} in (2, 5):"],
                [f"{counter} = 0", f"while {counter} < 3 and {self.condition(0)}:", f"    {counter} += 1"],
                [f"{counter} = 3", "while True:", f"    {counter} -= 1", f"    if {counter} < 0:", "        break"],
            ]
        )
        self.counters.append(counter)
        body = self.block(depth - 1, in_loop=True)
        self.counters.pop()
        return head + body + (["else:", *self.block(0, in_loop=False)] if self.random.random() < 0.2 else [])

    def statement(self, depth: int, *, in_loop: bool) -> list[str]:
        chance = self.random.random()
        if chance < 0.2:
            jump = self.random.choice(
                [f"return {RESULT}", "return 1, c, a, 0, x"] + ["break", "continue"] * 2 * in_loop
            )
            return [f"if {self.condition(0)} and {self.condition(0)}:", f"    {jump}"]
        if depth == 0 or chance < 0.5:
            return self.assignment()
        if chance < 0.75:
            return self.loop(depth)
        lines = [f"if {self.condition(1)}:", *self.block(depth - 1, in_loop=in_loop)]
        for head in self.random.choice([[], ["else:"], [f"elif {self.condition(0)}:", "else:"]]):
            lines += [head, *self.block(depth - 1, in_loop=in_loop)]
        return lines

    def block(self, depth: int, *, in_loop: bool, count: int = 0) -> list[str]:
        count = count or self.random.randint(1, 3)
        return ["    " + line for _ in range(count) for line in self.statement(depth, in_loop=in_loop)]

    def function(self, name: str, depth: int) -> str:
        self.calls_left = 1
        body = self.block(depth, in_loop=False, count=depth + 1)
        return "\n".join([f"def {name}(a, b, c, x, y):", *body, f"    return {RESULT}", ""])

    def module(self, count: int) -> str:
        """It has a tuple FUNCTIONS."""
        texts = ["import math"]
        for number in range(4):
            texts.append(self.function(f"helper{number}", 1))
            self.helpers.append(f"helper{number}")
        names = [f"function{number}" for number in range(count)]
        texts += [self.function(name, 2) for name in names]
        return "\n".join([*texts, f"FUNCTIONS = ({', '.join(names)},)", ""])
