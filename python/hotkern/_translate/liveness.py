"""Which names a statement assigns, and which of them are read later. Only those need a variable on the device."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator, Sequence

from .source import Definition

Names = frozenset[str]
_NO_NAMES: Names = frozenset()


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """As ast.walk, but not into nested functions or the targets of comprehensions."""
    yield node
    if not isinstance(node, (ast.FunctionDef, ast.Lambda, ast.comprehension)):
        for child in ast.iter_child_nodes(node):
            yield from _in_scope(child)


def assigned(*nodes: ast.AST) -> Names:
    names = set()
    for node in (inner for outer in nodes for inner in _in_scope(outer)):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
    return frozenset(names)


def _changed(*nodes: ast.AST) -> Names:
    """The names whose items or attributes are assigned to."""
    names = set()
    for node in (inner for outer in nodes for inner in _in_scope(outer)):
        if isinstance(node, (ast.Subscript, ast.Attribute)) and isinstance(node.ctx, ast.Store):
            while isinstance(node, (ast.Subscript, ast.Attribute)):
                node = node.value
            names.add(getattr(node, "id", ""))
    return frozenset(names)


def names_read(node: ast.AST) -> Names:
    return frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name) and type(each.ctx) is ast.Load)


def _seeded(loop: ast.AST) -> Names:
    names = _NO_NAMES
    for node in _in_scope(loop):
        if isinstance(node, ast.For):
            names |= assigned(node.target)
        elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) and node.value:
            is_choice = isinstance(node.value, ast.IfExp)  # such as `total = v if is_first else total + v`
            names |= assigned(node) - (_NO_NAMES if is_choice else names_read(node))
    return names


class Liveness:
    """The facts about one function."""

    def __init__(self, definition: Definition) -> None:
        body = definition.body if isinstance(definition, ast.FunctionDef) else [ast.Expr(definition.body)]
        self.locals = assigned(*body)
        #: For each `if` and loop, the names that it assigns and that are read after it or in its next round.
        self.carried: dict[ast.AST, list[str]] = {}
        #: The same for names whose parts it assigns, which for a vector gives the name a new value.
        self.changed: dict[ast.AST, Names] = {}
        #: For each loop, the carried names that some statement in it sets without reading them.
        self.seeded: dict[ast.AST, Names] = {}
        #: For each assignment, the names whose new values are never read.
        self.unread: dict[ast.AST, Names] = {}
        # A closure or a generator may run at any later time, so the names that it reads are always live.
        self.captured = _NO_NAMES
        consumed: set[ast.AST] = set()
        for node in (inner for statement in body for inner in _in_scope(statement)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in (
                "sum",
                "min",
                "max",
                "any",
                "all",
                "tuple",
            ):
                consumed.update(node.args)
            if isinstance(node, ast.GeneratorExp) and node not in consumed:
                self.captured |= names_read(node) - assigned(*(clause.target for clause in node.generators))
            if isinstance(node, (ast.FunctionDef, ast.Lambda)):
                self.captured |= names_read(node) - {argument.arg for argument in node.args.args}
        self._before_all(body, _NO_NAMES, _NO_NAMES, _NO_NAMES)

    def _before_all(self, body: Sequence[ast.stmt], live: Names, at_break: Names, at_continue: Names) -> Names:
        for statement in reversed(body):
            live = self._before(statement, live, at_break, at_continue)
        return live

    def _before(self, node: ast.stmt, after: Names, at_break: Names, at_continue: Names) -> Names:
        if isinstance(node, ast.If):
            self.carried[node] = sorted(assigned(*node.body, *node.orelse) & (after | self.captured))
            self.changed[node] = _changed(*node.body, *node.orelse) & (after | self.captured)
            sides = (self._before_all(side, after, at_break, at_continue) for side in (node.body, node.orelse))
            return names_read(node.test).union(*sides)
        if isinstance(node, (ast.While, ast.For)):
            head = node.test if isinstance(node, ast.While) else node.target
            start = self._before_all(node.orelse, after, at_break, at_continue) | names_read(head)
            set_each_round = assigned(head) if isinstance(node, ast.For) else _NO_NAMES
            for _ in range(2):
                start |= self._before_all(node.body, start, after, start) - set_each_round
            self.carried[node] = sorted(assigned(node) & (start | after | self.captured))
            self.changed[node] = _changed(node) & (start | after | self.captured)
            self.seeded[node] = _seeded(node).intersection(self.carried[node])
            return start | names_read(node.iter) if isinstance(node, ast.For) else start
        if isinstance(node, (ast.Break, ast.Continue)):
            return at_break if isinstance(node, ast.Break) else at_continue
        if isinstance(node, ast.Return):
            return names_read(node)
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            self.unread[node] = assigned(node) - after - self.captured
        if isinstance(node, ast.Assign):
            return after - assigned(*node.targets) | names_read(node)
        return after | names_read(node) | (assigned(node.target) if isinstance(node, ast.AugAssign) else _NO_NAMES)


liveness_of = functools.lru_cache(maxsize=1024)(Liveness)
