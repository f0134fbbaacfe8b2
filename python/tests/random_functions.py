"""Writes modules of random Python functions that raise nothing and end soon, with a kernel that calls them."""

from __future__ import annotations

from random_expressions import INTEGERS, NARROW, REALS, TABLE, TYPED, Expressions

TABLES = [*TYPED.values(), *NARROW, "float16"]
STATE = "a, b, c, x, y"
#: `cells`, `bits` and `back` are views of one row of four float32: as they are, as int32, and in reverse.
CONTEXT = f"n, m, big, t, cells, bits, back, pairs, {', '.join(f'{dtype}s' for dtype in TABLES)}"
INTEGER_RESULTS, REAL_RESULTS = 4, 3


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


class Writer(Expressions):
    """Each function takes three ints, two floats and CONTEXT, and may call the helpers before it."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.helpers: list[str] = []
        self.serial = 0
        self.calls_left = 0
        self.result = STATE

    def fresh(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}{self.serial}"

    def stored(self, depth: int = 2) -> str:
        text, bits = self.integer(self.random.randint(0, depth))
        return text if bits <= 33 else self.pick([f"{text} % 1000003 - 9999", f"{text} & 0xFFFFFFFF"])

    def assignment(self) -> list[str]:
        pick = self.pick
        name, other = self.random.sample(INTEGERS, 2)
        whole, real = pick("wuqz"), pick("fd")
        choices = [
            lambda: [f"{name} = {self.stored()}"],
            lambda: [f"{name} = {pick([0, 1, -7])}"],
            lambda: [f"{name} {pick(['+=', '-=', '^='])} {self.stored()}", f"{name} %= {pick([97, 2**32, -(2**31)])}"],
            lambda: [f"{name}, {other} = {other}, {self.stored()}"],
            lambda: [f"{pick(REALS)} = {self.bounded(2)}"],
            lambda: [f"{pick(REALS)} = {pick(['0', '1', '0.5'])}"],
            lambda: [f"{pick(REALS)} += {self.bounded(1)} / 64"],
            lambda: ["x, y = y, x"],
            lambda: [f"{whole} = {self.typed_integer(whole, 2)}"],
            lambda: [f"{real} = np.clip({self.typed_real(real, 2)}, -1000, 1000.0).astype(np.{TYPED[real]})"],
            self.aliased_views,
            self.guarded_index,
        ]
        if self.helpers and self.calls_left:
            choices += [lambda: self.call(name, other)]
        return pick(choices)()

    def call(self, name: str, other: str) -> list[str]:
        self.calls_left -= 1
        return [f"{STATE} = {self.pick(self.helpers)}({name}, {self.stored(1)}, {other}, y, x, {CONTEXT})"]

    def aliased_views(self) -> list[str]:
        def at() -> str:
            return self.pick(["0", "-1", f"{self.pick(INTEGERS)} % 8 - 4"])

        write = self.pick([f"cells[{at()}] = f", f"back[{at()}] += 0.5", f"bits[{at()}] = 0x40000000 | a & 0xFFFF"])
        read = self.pick([f"int(bits[{at()}])", f"int(back[{at()}] * 8)", f"int(cells[{at()}] * 8)"])
        return [f"b = {read}", write, f"c = ({read} - b) % 1000003"]

    def guarded_index(self) -> list[str]:
        """Conditions that prove some indices not to be negative, and narrowly fail to for others."""
        pick, j, k = self.pick, self.fresh("j"), self.fresh("k")

        def test() -> str:
            return f"{pick([j, k])} {pick(['<', '<=', '>', '>=', '==', '!='])} {pick([j, k, -1, 0, 0, 1])}"

        def read() -> str:
            index = pick([j, k, f"{j} - 1", f"{k} - 1", f"{j} - {k}", f"{k} - {j} - 1", f"-{j}", f"{j} * 2 - 1"])
            return f"int(int16s[{index}])"

        condition = pick([test(), f"not {test()}", f"{test()} and {test()}", f"{test()} or {test()}"])
        return [
            f"{j}, {k} = {pick(INTEGERS)} % 5 - 2, {pick(INTEGERS)} % 3",
            *[f"if {condition}:", *indented([f"a = {read()}", *pick([[], [f"{j} = -{j}"]])])],
            *pick([[], ["else:", f"    b = {read()}"]]),
            f"c = {read()} if {test()} else {read()}",
        ]

    def set_on_some_paths(self) -> list[str]:
        """A variable that has no value before the loop, and may be read before its assignment in a later round."""
        pick, name, flag = self.pick, self.fresh("p"), self.fresh("has")
        value, use = pick(
            [
                (lambda: pick(["True", "False", "5", self.stored(1)]), f"a = (a * 3 + {name}) % 9973"),
                (lambda: pick(["0.25", "2", self.bounded(1)]), f"x = x / 2 + {name}"),
                (lambda: pick(["(1, 0.5)", f"({self.stored(0)}, y)"]), f"b, x = (b + {name}[0]) % 97, {name}[1]"),
                (lambda: self.element("uint32"), f"u = u * 3 + {name}"),
            ]
        )
        read = [f"if {flag}:", f"    {use}"]

        def body() -> list[str]:
            lines = []
            for head in pick([["if"], ["if", "elif"], ["if", "if"]]):
                test = pick([self.condition(0), f"({self.counters[-1]} + {pick(INTEGERS)}) % 3 == 0"])
                jump = pick([[], [], [], ["continue"], ["break"] if lines else []])
                lines += [f"{head} {test}:", *indented([f"{name}, {flag} = {value()}, True", *jump])]
            return indented(read + lines if pick([0, 1]) else lines + read)

        return [f"{flag} = False", *self.loop(body, on_device=True), *read]

    def closures(self, depth: int, *, in_loop: bool) -> list[str]:
        name, (first, second) = self.fresh("g"), self.random.sample(INTEGERS, 2)
        definition, call = self.pick(
            [
                ([f"{name} = lambda v, k={second}: v + {first} - k"], f"{name}(c)"),
                ([f"def {name}(v):", f"    return {first} if v & 1 else {second} + int(x)"], f"{name}(c)"),
                ([f"{name} = [lambda v: v * k + {first} for k in ({second} % 9, 3)]"], f"{name}[0](c)"),
                ([f"{name} = [lambda v, k=k: v * k + {first} for k in ({second} % 9, 3)]"], f"{name}[0](c)"),
                ([f"{name} = adder({first})"], f"{name}({second})"),
            ]
        )
        return [*definition, *self.statement(depth - 1, in_loop=in_loop), f"{second} = {call} % 1000003"]

    def structs(self) -> list[str]:
        pick, (p, r, s) = self.pick, (self.fresh("s") for _ in range(3))

        def step() -> list[str]:
            one, other = self.random.sample([p, r, s], 2)
            change = pick([f"{one} = {other}", f"{one} = {other}.copy()", f"{one}, {other} = {other}, {one}"])
            return [f"if {self.condition(0)}:", f"    {change}", f"{pick([p, r, s])}['id'] += {self.serial}"]

        return [
            f"{p}, {r} = pairs[0].copy(), pairs[-1].copy()",
            f"{s} = {p} if {self.condition(0)} else {r}",
            *pick([step, lambda: self.loop(lambda: indented(step()))])(),
            f"c = int({p}['id'] + 100 * {r}['id'] + 10000 * {s}['id'])",
        ]

    def sentinel(self) -> list[str]:
        name, (start, better, choose) = (
            self.fresh("best"),
            self.pick([("math.inf", "<", "min"), ("-1e300", ">", "max")]),
        )
        item = self.pick(["int64s[k]", "big + a * k % 99", "int32s[k]"])
        update = self.pick(
            [[f"{name} = {choose}({name}, {item})"], [f"if {item} {better} {name}:", f"    {name} = {item}"]]
        )
        loop = f"for k in range(1 + b % {TABLE}):"
        return [f"{name} = {start}", loop, *indented(update), f"c = int({name}) % 1000003"]

    def loop(self, body, *, on_device: bool = False) -> list[str]:
        counter, pick = self.fresh("k"), self.pick
        bound = f"{pick(INTEGERS)} % 5"
        heads = [
            [f"for {counter} in range({pick([bound, '3', f'{bound}, -2, -2', f'-1, {bound}, 1 + b % 2'])}):"],
            [f"{counter} = 0", f"while {counter} < 3 and (not a & 8 or {self.condition(0)}):", f"    {counter} += 1"],
            [f"{counter} = 3", "while True:", f"    {counter} -= 1", f"    if {counter} < 0:", "        break"],
        ]
        head = pick(heads if on_device else [*heads, [f"for {counter} in (2, 5):"]])
        self.counters.append(counter)
        lines = body()
        self.counters.pop()
        return head + lines + (["else:", *self.block(0, in_loop=False)] if self.random.random() < 0.15 else [])

    def statement(self, depth: int, *, in_loop: bool) -> list[str]:
        chance = self.random.random()
        if chance < 0.1:
            jump = self.pick([f"return {self.result}"] + ["break", "continue"] * in_loop)
            return [f"if {self.condition(0)} and {self.condition(0)}:", f"    {jump}"]
        if depth == 0 or chance < 0.45:
            return self.assignment()
        if chance < 0.6:
            return self.loop(lambda: self.block(depth - 1, in_loop=True))
        if chance < 0.85:
            special = [self.set_on_some_paths, lambda: self.closures(depth, in_loop=in_loop)]
            return self.one_of(*special * 3, self.structs, self.sentinel)
        lines = [f"if {self.condition(1)}:", *self.block(depth - 1, in_loop=in_loop)]
        for head in self.pick([[], ["else:"], [f"elif {self.condition(0)}:", "else:"]]):
            lines += [head, *self.block(depth - 1, in_loop=in_loop)]
        return lines

    def block(self, depth: int, *, in_loop: bool, count: int = 0) -> list[str]:
        count = count or self.random.randint(1, 2)
        return indented([line for _ in range(count) for line in self.statement(depth, in_loop=in_loop)])

    def function(self, name: str, depth: int, result: str) -> str:
        self.calls_left, self.result = 1, result
        start = f"    {', '.join(TYPED)} = {', '.join(f'{dtype}s[0]' for dtype in TYPED.values())}"
        body = self.block(depth, in_loop=False, count=depth + 1)
        return "\n".join([f"def {name}({STATE}, {CONTEXT}):", start, *body, f"    return {result}", ""])

    def kernel(self) -> str:
        """It is launched with no size, and its ids run over the first two axes of `integers` in either order."""
        ids = self.pick(["0), hk.global_id(1", "1), hk.global_id(0"])
        guard = self.pick(["", "", "if i >= given.shape[0] or j >= given.shape[1]: return"])
        tables = ", ".join(f"{dtype}s" for dtype in TABLES)
        return KERNEL.format(ids=ids, guard=guard, tables=tables, rows=tables.replace(",", "[i, j],") + "[i, j]")

    def module(self, count: int) -> str:
        """It has a tuple FUNCTIONS, and the function `kernel`."""
        texts = [PREAMBLE]
        for number in range(3):
            texts.append(self.function(f"helper{number}", 0, STATE))
            self.helpers.append(f"helper{number}")
        names = [f"function{number}" for number in range(count)]
        result = "a, b, c, q ^ z.astype(np.int64) ^ w ^ u, x + y / 1024, f, d"
        texts += [self.function(name, 2, result) for name in names]
        return "\n".join([*texts, f"FUNCTIONS = ({', '.join(names)},)", self.kernel()])


PREAMBLE = """
import math
import hotkern as hk
import numpy as np

def adder(k):
    add = lambda v: v + k
    if k % 3:
        k //= 2
        return add
    return add
"""

KERNEL = """
def item(i, j, functions, integers, reals, cells, bits, back, given, x, n, m, big, t, pairs, {tables}):
    state = int(given[i, j, 0]), int(given[i, j, 1]), int(given[i, j, 2]), float(x[i, j]), j / 4
    for k, function in enumerate(functions):
        views = cells[i, j, k], bits[i, j, k], back[i, j, k]
        results = function(*state, n, m, big, t, *views, pairs, {rows})
        integers[i, j, k, 0], integers[i, j, k, 1], integers[i, j, k, 2], integers[i, j, k, 3] = results[:4]
        reals[i, j, k, 0], reals[i, j, k, 1], reals[i, j, k, 2] = results[4:]

def kernel(functions, integers, reals, cells, bits, back, given, *rest):
    i, j = hk.global_id({ids})
    {guard}
    item(i, j, functions, integers, reals, cells, bits, back, given, *rest)
"""
