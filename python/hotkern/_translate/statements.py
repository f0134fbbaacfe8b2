"""Statements. A condition that the host knows chooses the code, and any other becomes a branch."""

from __future__ import annotations

import ast
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import calls, expressions, joins, loops, memory, objects, operators, series, targets, tensors
from .errors import Refusal
from .host_arithmetic import ON_HOST
from .joins import RESULT, Join
from .specialisation import has_own_operators
from .state import Binding, Trace
from .values import Array, Element, Place, Placeholder, Value, class_of, is_operand

_REMEDIES = {
    ast.Try: "a device has no exceptions. Test with `if`",
    ast.With: "`with` is not supported in a kernel",
    ast.Global: "a kernel cannot assign to a global. Pass an array, and write to that",
    ast.Nonlocal: "`nonlocal` is not supported in a kernel. Return the new value",
    ast.Delete: "`del` is not supported in a kernel",
    ast.ClassDef: "a class cannot be defined in a kernel. Use a tuple, or a structured dtype",
}


def run(trace: Trace, body: Sequence[ast.stmt], *, is_last: bool = False) -> None:
    """`is_last` says that the function ends with these statements, so that a `return` among them needs no jump."""
    for position, node in enumerate(body, 1):
        if not trace.is_reachable:
            return
        trace.at(node)
        rest = body[position:]
        if isinstance(node, ast.If):
            if is_last and 0 < len(rest) < 32 and isinstance(node.body[-1], ast.Return):
                _if(trace, node, [*node.orelse, *rest], [], is_last=True)
                return
            _if(trace, node, node.orelse, joins.carried_by(trace, node), is_last=is_last and not rest)
        elif isinstance(node, ast.Return):
            leave(trace, node.value and expressions.evaluate(trace, node.value), is_last=is_last)
        elif handler := _HANDLERS.get(type(node)):
            handler(trace, node)
        else:
            raise Refusal(_REMEDIES.get(type(node), f"{type(node).__name__.lower()} is not supported in a kernel"))


def branch(
    trace: Trace, join: Join, condition: Value, if_true: Callable[[], None], if_false: Callable[[], None] | None
) -> None:
    frame = trace.frame
    node, before, facts = frame.node, frame.names, trace.facts
    trace.builder.begin_if(condition.ref)
    trace.depth += 1
    for side, implied in (if_true, condition.if_true), (if_false, condition.if_false):
        if side is if_false and (side or join.slots):
            trace.builder.begin_else()
        frame.names, trace.is_reachable, trace.facts = dict(before), True, facts + implied
        if side:
            side()
        if trace.is_reachable:
            join.arrive()
    trace.depth -= 1
    trace.builder.end()
    trace.at(node)
    join.finish()


def _if(trace: Trace, node: ast.If, otherwise: Sequence[ast.stmt], carried: list[str], *, is_last: bool) -> None:
    condition = expressions.condition(trace, node.test)
    if isinstance(condition, bool):
        run(trace, node.body if condition else otherwise, is_last=is_last)
        return
    trace.at(node)
    branch(
        trace,
        Join(trace, "if", carried),
        condition,
        lambda: run(trace, node.body, is_last=is_last),
        (lambda: run(trace, otherwise, is_last=is_last)) if otherwise else None,
    )


def leave(trace: Trace, result: object, *, is_last: bool) -> None:
    frame = trace.frame
    if frame.exit is None:
        if result is not None:
            raise Refusal("a kernel returns nothing. Write its results to an array")
        if trace.depth:
            trace.builder.return_value(0)
    else:
        frame.names[RESULT] = Binding(result)
        frame.exit.arrive() if is_last else joins.jump(trace, frame.exit)
    trace.is_reachable = False


def _refuse_lost_write(trace: Trace, target: ast.Name, value: object) -> None:
    """`out = v` only rebinds the name, as in Python. Where that can have no purpose, a store was meant."""
    frame, name = trace.frame, target.id
    given = frame.arguments.get(name)
    if not isinstance(given, (Array, Element)) or name not in frame.names or frame.names[name].value is not given:
        return
    is_unread = name in frame.liveness.unread.get(frame.node, ())
    if isinstance(value, Array):
        is_lost = is_unread and target in getattr(frame.node, "targets", ())  # a swap's last round is harmless
    else:
        is_unused = isinstance(given, Array) and given.ref not in trace.used_arrays
        is_lost = (is_operand(value) or isinstance(value, tensors.Tensor)) and (is_unread or is_unused)
    if is_lost:
        what, remedy = (
            ("array", f"an element, as in {name}[i] = ...") if isinstance(given, Array) else ("struct", "its fields")
        )
        raise Refusal(
            f"this rebinds the name {name}, and writes nothing to the {what} that was passed. Assign to {remedy}"
        )


def assign(trace: Trace, target: ast.expr, value: Any) -> None:
    if isinstance(target, ast.Name):
        _refuse_lost_write(trace, target, value)
        joins.write(trace, target.id, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        count = None if any(isinstance(each, ast.Starred) for each in target.elts) else len(target.elts)
        items = [value] * len(target.elts) if isinstance(value, Placeholder) else series.unrolled(trace, value, count)
        names = [each.value if isinstance(each, ast.Starred) else each for each in target.elts]
        for star, each in enumerate(target.elts):
            if isinstance(each, ast.Starred) and (end := len(items) - len(names) + star + 1) >= star:
                items[star:end] = [objects.created(trace, items[star:end])]
        if len(items) != len(names):
            raise Refusal(f"{len(items)} values cannot be unpacked into {len(names)} targets")
        # Structs are read before any is written, so that a swap works.
        items = [
            targets.snapshot(trace, item) if isinstance(each, (ast.Subscript, ast.Attribute)) else item
            for each, item in zip(names, items, strict=False)
        ]
        for pair in zip(names, items, strict=False):
            assign(trace, *pair)
    else:
        targets.store(trace, expressions.place(trace, target), value)


def _assign(trace: Trace, node: ast.Assign | ast.AnnAssign) -> None:
    if node.value is not None:
        left = node.targets if isinstance(node, ast.Assign) else [node.target]
        if len(left) == 1 and isinstance(left[0], (ast.Tuple, ast.List)):
            value = expressions.iterable(trace, node.value)
        elif len(left) == 1 and isinstance(left[0], (ast.Subscript, ast.Attribute)):
            value = expressions.to_store(trace, node.value)
        else:
            value = expressions.evaluate(trace, node.value)
        for target in left:
            assign(trace, target, value)


def _augment(trace: Trace, node: ast.AugAssign) -> None:
    place = None if isinstance(node.target, ast.Name) else expressions.place(trace, node.target)
    old = trace.needed(expressions.evaluate(trace, node.target) if place is None else memory.loaded(trace, place))
    name, operand = expressions.operator_name(node.op), expressions.evaluate(trace, node.value)
    method = f"__i{ON_HOST[name].__name__.rstrip('_')}__"
    if has_own_operators(class_of(old), method):
        new = trace.call(memory.bound(trace, old, class_of(old), method), [operand], {})
    elif type(old) is list and name == "add":
        objects.list_method(trace, old, "extend", [operand])
        return
    elif tensors.is_shaped(old) and not targets.is_replaced(old):  # a row, which is changed in its array
        targets.store(trace, old, operators.binary(trace, name, old, operand))
        return
    elif not targets.is_replaced(old) and (isinstance(old, (set, Place)) or hasattr(class_of(old), "__setitem__")):
        raise Refusal("this would change a value in place that other names may share. Write it as x = x + y")
    else:
        new = operators.binary(trace, name, old, operand)
    if class_of(old) is np.ndarray or tensors.ROW in getattr(
        old, "sources", ()
    ):  # NumPy changes it in place, and so keeps its dtype
        new = tensors.as_tensor(trace, old).changed(trace, slice(None), new)
        tensors.note_change(trace, old, (trace.frame, ast.unparse(node.target)))
    assign(trace, node.target, new) if place is None else targets.store(trace, place, new)


def _define(trace: Trace, node: ast.FunctionDef) -> None:
    function = calls.closure(trace, node)
    for decorator in reversed(node.decorator_list):
        function = calls.call(trace, expressions.evaluate(trace, decorator), [function], {})
    joins.write(trace, node.name, function)


def _assert(trace: Trace, node: ast.Assert) -> None:
    holds = expressions.condition(trace, node.test)
    if not isinstance(holds, bool):
        raise Refusal("a device cannot raise, so `assert` takes only what the host knows. Use `if` and print")
    if not holds:
        message = expressions.evaluate(trace, node.msg) if node.msg else ast.unparse(node.test)
        raise Refusal(f"assertion failed: {message}")


def _raise(trace: Trace, node: ast.Raise) -> None:
    if trace.depth or node.exc is None:
        raise Refusal("a device cannot raise. Write a flag to an array, and return")
    raise expressions.evaluate(trace, node.exc)


def _import(trace: Trace, node: ast.Import | ast.ImportFrom) -> None:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = __import__(node.module or "", trace.frame.function.__globals__, {}, [alias.name], node.level)
            trace.host.module(module)
            joins.write(trace, alias.asname or alias.name, trace.host.attribute(module, alias.name))
        else:
            module = importlib.import_module(alias.name) if alias.asname else __import__(alias.name)
            joins.write(trace, alias.asname or alias.name.partition(".")[0], trace.host.module(module))


_HANDLERS: dict[type, Callable[[Trace, Any], object]] = {
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _augment,
    ast.Expr: lambda trace, node: expressions.evaluate(trace, node.value, is_needed=False),
    ast.Pass: lambda trace, node: None,
    ast.For: lambda trace, node: loops.for_(trace, node),
    ast.While: lambda trace, node: loops.while_(trace, node),
    ast.Break: lambda trace, node: joins.jump(trace, trace.frame.loops[-1][0]),
    ast.Continue: lambda trace, node: joins.jump(trace, trace.frame.loops[-1][1], goes_on=True),
    ast.FunctionDef: _define,
    ast.Assert: _assert,
    ast.Raise: _raise,
    ast.Import: _import,
    ast.ImportFrom: _import,
}
