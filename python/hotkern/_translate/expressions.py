"""Expressions, evaluated in Python's order. What the host can work out, it does."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

from .. import _spellings
from .._core import Array as DeviceArray
from . import (
    arithmetic,
    calls,
    comprehensions,
    joins,
    memory,
    objects,
    operators,
    prelude,
    printing,
    series,
    statements,
    structs,
    targets,
    tensors,
    variables,
)
from .errors import Refusal
from .joins import RESULT, Join, Path
from .kinds import BOOL, Kind, typed
from .linear import Facts
from .slices import Slice
from .state import Binding, Frame, Trace
from .values import Array, Placeholder, Range, Target, Text, Value, is_host, present

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "true_divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "floor_modulo",
    ast.Pow: "power",
    ast.MatMult: "matmul",
    ast.BitAnd: "bit_and",
    ast.BitOr: "bit_or",
    ast.BitXor: "bit_xor",
    ast.LShift: "shift_left",
    ast.RShift: "shift_right",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.USub: "negate",
    ast.UAdd: "positive",
    ast.Invert: "bit_not",
}

Thunk = Callable[[], Any]


def operator_name(operator: ast.AST) -> str:
    return _OPERATORS[type(operator)]


def _within(trace: Trace, node: ast.expr, handler: Callable[[Trace, Any], Any]) -> Any:
    """An error leaves the frame at the innermost node."""
    outer = trace.frame.node
    trace.at(node)
    result = handler(trace, node)
    trace.at(outer)
    return result


def evaluate(trace: Trace, node: ast.expr, *, is_needed: bool = True) -> Any:
    if not is_needed and isinstance(node, ast.Call):
        return _within(trace, node, lambda trace, node: calls.call_node(trace, node, is_needed=False))
    handler = _HANDLERS.get(type(node), _unsupported)
    if isinstance(node, (ast.List, ast.ListComp, ast.BinOp, ast.Call, ast.Subscript)):
        return _within(trace, node, lambda trace, node: objects.created(trace, handler(trace, node)))
    return _within(trace, node, handler)


def _unsupported(trace: Trace, node: ast.expr) -> None:
    raise Refusal("this kind of expression is not supported in a kernel. Use numbers, tuples and arrays")


def lookup(trace: Trace, name: str) -> Any:
    value = trace.narrowed(_bound_value(trace, name))
    return tensors.own_name(trace, value, (trace.frame, name)) if trace.changed_tensors else value


def _bound_value(trace: Trace, name: str) -> Any:
    frame: Frame | None = trace.frame
    while frame is not None:
        if name in frame.names:
            value = variables.read(trace, frame.names[name])
            if isinstance(value, Array):
                trace.used_arrays.add(value.ref)
            return value
        if name in frame.locals:
            return joins.unbound(trace, frame, name)
        frame = frame.parent
    function = trace.frame.function
    if name in function.__code__.co_freevars and function.__closure__:
        cell = function.__closure__[function.__code__.co_freevars.index(name)]
        return trace.host.attribute(cell, "cell_contents")
    for namespace in function.__globals__, vars(builtins):
        if name in namespace:
            return trace.host.item(namespace, name)
        trace.host.absent(namespace, name)
    library = (
        f". That is {_spellings.MODULES[name]}'s: the manual's page on migrating has hotkern's names"
        if name in _spellings.MODULES
        else ""
    )
    raise NameError(f"name {name!r} is not defined{library}")


def _select(trace: Trace, node: ast.Attribute | ast.Subscript, *, is_target: bool = False) -> Any:
    owner = _target(trace, node.value) if is_target else evaluate(trace, node.value)
    if isinstance(owner, DeviceArray) and isinstance(node, ast.Subscript):
        raise Refusal("a kernel cannot reach an array that it was not given. Pass it as an argument")
    if isinstance(owner, Placeholder) and getattr(node, "attr", "") not in memory.NUMBER_ATTRIBUTES:
        return owner
    is_attribute = isinstance(node, ast.Attribute)
    index = node.attr if isinstance(node, ast.Attribute) else evaluate(trace, node.slice)
    slices = [each for each in (index if isinstance(index, tuple) else [index]) if isinstance(each, slice)]
    if not (
        isinstance(present(owner), (Array, Slice)) or is_host([(each.start, each.stop, each.step) for each in slices])
    ):
        raise Refusal("only an array's slice can have traced bounds. Index the elements")
    if isinstance(owner, ModuleType) and (library := _spellings.LIBRARIES.get(owner.__name__.partition(".")[0])):
        if remedy := _spellings.remedy_for(index):
            raise Refusal(f"{ast.unparse(node)} is {library}'s{remedy}")
    if isinstance(index, Value) and isinstance(owner, (tuple, list)) and owner and all(map(structs.is_struct, owner)):
        if structs.can_join(trace, list(owner), trace.builder.mark()):
            return _chosen_struct(trace, owner, memory.from_start(trace, index, lambda: len(owner)))
    if is_target:
        return targets.within(trace, owner, index, (trace.frame, ast.unparse(node.value)), is_attribute=is_attribute)
    return targets.select(trace, owner, index, is_attribute=is_attribute)


def _part(trace: Trace, node: ast.Attribute | ast.Subscript) -> Any:
    value = trace.narrowed(memory.loaded(trace, _select(trace, node)))
    return tensors.own_name(trace, value, (trace.frame, ast.unparse(node))) if trace.changed_tensors else value


def _chosen_struct(trace: Trace, items: Sequence[Any], index: Value, first: int = 0) -> Any:
    """The struct itself, where a table would give a copy."""
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    sides = (
        partial(_chosen_struct, trace, items[:half], index, first),
        partial(_chosen_struct, trace, items[half:], index, first + half),
    )
    return choose(trace, arithmetic.binary(trace, "less", index, first + half), *sides)


def _target(trace: Trace, node: ast.expr) -> Any:
    """Evaluates what is assigned to, or the owner of that, without reading the memory."""
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return _within(trace, node, partial(_select, is_target=True))
    value = evaluate(trace, node)
    if isinstance(node, ast.Name) and node.id in trace.frame.names and targets.is_replaced(present(value)):
        return Target(lambda: value, lambda new: joins.write(trace, node.id, new))
    return value


def place(trace: Trace, node: ast.expr) -> Any:
    """What an assignment or an atomic operation changes: memory, a row or a Target."""
    found = _target(trace, node)
    trace.at(node)
    targets.check(found)
    return found


def _conditionally(trace: Trace, side: Thunk) -> Any:
    trace.frame.conditional_depth += 1
    result = side()
    trace.frame.conditional_depth -= 1
    return result


def choose(trace: Trace, test: bool | Value, if_true: Thunk, if_false: Thunk) -> Any:
    if isinstance(test, bool):
        return if_true() if test else if_false()
    frame = trace.frame
    join = Join(trace, "choice", [RESULT])
    planned = join.shapes.get(RESULT)

    def record(side: Thunk) -> None:
        frame.names[RESULT] = Binding(_conditionally(trace, side))

    if not isinstance(planned, Kind) or planned.cases:
        statements.branch(trace, join, test, lambda: record(if_true), lambda: record(if_false))
        return variables.read(trace, frame.names.pop(RESULT))

    facts = trace.facts

    def converted(side: Thunk, implied: Facts) -> int:
        trace.facts = facts + implied
        value = trace.narrowed(_conditionally(trace, side))
        join.arrivals.append(Path({RESULT: Binding(value)}, trace.facts))
        trace.facts = facts
        if not join.holds(planned.type, value):
            return trace.builder.variable(planned.type.core, 0)
        return trace.convert(value, planned.type, is_modular=True)

    trace.depth += 1
    ref = trace.builder.choose(
        test.ref, partial(converted, if_true, test.if_true), partial(converted, if_false, test.if_false)
    )
    trace.depth -= 1
    frame.joins.pop()
    shapes = join.shapes_found()
    join.learn(shapes)
    kind = shapes.get(RESULT)
    if isinstance(kind, Kind) and variables.layout(kind) == variables.layout(planned):
        return Value(ref, kind)
    return variables.read(trace, join.bind(RESULT, kind, join.arrived(RESULT)))


def _short_circuit(trace: Trace, first: Value, second: Thunk, decides: bool) -> Value:
    facts = trace.facts
    implied = first.if_false if decides else first.if_true  # by the outcome that does not decide

    def rest() -> int:
        nonlocal implied
        trace.facts = facts + implied
        test = arithmetic.truth(trace, _conditionally(trace, second))
        if isinstance(test, Value):
            implied += test.if_false if decides else test.if_true
        return trace.convert(test, BOOL)

    sides = [lambda: trace.convert(decides, BOOL), rest]
    trace.depth += 1
    result = Value(trace.builder.choose(first.ref, *(sides if decides else sides[::-1])), typed(BOOL))
    trace.depth -= 1
    trace.facts = facts
    result.if_true, result.if_false = ((), implied) if decides else (implied, ())
    return result


def all_or_any(trace: Trace, tests: Sequence[Thunk], *, decides: bool) -> bool | Value:
    """`or` if `decides` is True, else `and`, where only the truth matters."""
    result: bool | Value = not decides
    for test in tests:
        if result is decides:
            break
        result = (
            _short_circuit(trace, result, test, decides)
            if isinstance(result, Value)
            else arithmetic.truth(trace, test())
        )
    return result


def condition(trace: Trace, node: ast.expr) -> bool | Value:
    if isinstance(node, ast.BoolOp):
        tests: list[Thunk] = [partial(condition, trace, each) for each in node.values]
        return all_or_any(trace, tests, decides=isinstance(node.op, ast.Or))
    result: bool | Value = _within(trace, node, lambda trace, node: arithmetic.truth(trace, evaluate(trace, node)))
    return result


def _boolean(trace: Trace, node: ast.BoolOp, first: int = 0) -> Any:
    value = evaluate(trace, node.values[first])
    if first + 1 == len(node.values):
        return value
    test, is_or = arithmetic.truth(trace, value), isinstance(node.op, ast.Or)
    if isinstance(value, Value) and value.kind.type == BOOL:
        value = is_or
    value = present(value) if is_or else value
    sides = [lambda: value, lambda: _boolean(trace, node, first + 1)]
    return choose(trace, test, *(sides if is_or else sides[::-1]))


def _relation(trace: Trace, operator: ast.cmpop, a: Any, b: Any) -> Any:
    if isinstance(operator, (ast.Is, ast.IsNot)):
        if a is None or b is None:
            is_none = operators.is_none(trace, b if a is None else a)
            return is_none if isinstance(operator, ast.Is) else arithmetic.negation(trace, is_none)
        if not is_host((a, b)):
            raise Refusal("`is` can compare a traced value with None only. Use ==")
        trace.host.pin(a, b)
        return (a is b) == isinstance(operator, ast.Is)
    if not isinstance(operator, (ast.In, ast.NotIn)):
        return operators.binary(trace, operator_name(operator), a, b)
    if is_host((a, b)) or (isinstance(b, dict) and is_host(a)):
        found = trace.host.call(_contains, b, a)
    elif over := series.as_series(trace, memory.attribute(trace, b, "flat") if _is_whole_array(b) else b):
        if isinstance(over, Range) and trace.kind(a).is_integer:
            found = calls.call(trace, prelude.in_range, [a, *over.bounds], {})
        else:
            found = calls.call(trace, prelude.contains, [over, a], {})
    else:
        tests: list[Thunk] = [partial(operators.binary, trace, "equal", a, each) for each in series.unrolled(trace, b)]
        found = all_or_any(trace, tests, decides=True)
    return found if isinstance(operator, ast.In) else arithmetic.negation(trace, found)


def _is_whole_array(value: object) -> bool:
    return isinstance(value, Array) and not value.indices


def _contains(items: Any, item: object) -> bool:
    return item in items


def _compare(trace: Trace, node: ast.Compare) -> Any:
    def chain(left: object, position: int) -> Any:
        right = evaluate(trace, node.comparators[position])
        holds = _relation(trace, node.ops[position], left, right)
        if position + 1 == len(node.ops):
            return holds
        return all_or_any(trace, [lambda: holds, lambda: chain(right, position + 1)], decides=False)

    return chain(evaluate(trace, node.left), 0)


def _unary(trace: Trace, node: ast.UnaryOp) -> Any:
    if isinstance(node.op, ast.Not):
        return arithmetic.negation(trace, condition(trace, node.operand))
    return operators.unary(trace, operator_name(node.op), evaluate(trace, node.operand))


def _binary(trace: Trace, node: ast.BinOp) -> Any:
    return operators.binary(trace, operator_name(node.op), evaluate(trace, node.left), evaluate(trace, node.right))


def _conditional(trace: Trace, node: ast.IfExp) -> Any:
    test = condition(trace, node.test)
    return choose(trace, test, lambda: evaluate(trace, node.body), lambda: evaluate(trace, node.orelse))


def to_store(trace: Trace, node: ast.expr) -> Any:
    """A value that is copied into memory at once, so a choice among structs may read them from anywhere."""
    if isinstance(node, ast.IfExp):
        test = condition(trace, node.test)
        return choose(trace, test, partial(to_store, trace, node.body), partial(to_store, trace, node.orelse))
    value = evaluate(trace, node)
    return trace.read(value) if structs.is_struct(value) else value


def _named(trace: Trace, node: ast.NamedExpr) -> Any:
    if trace.frame.conditional_depth:
        raise Refusal(":= is not supported where it may be skipped, or in a comprehension. Use a statement")
    value = evaluate(trace, node.value)
    joins.write(trace, node.target.id, value)
    return value


def items_of(trace: Trace, nodes: Sequence[ast.expr], *, are_used_up: bool = False) -> list[Any]:
    items = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items += series.unrolled(trace, iterable(trace, node.value))
        else:
            items.append(iterable(trace, node) if are_used_up else evaluate(trace, node))
    return items


def _keys(values: list[Any]) -> list[Any]:
    if not is_host(values):
        raise Refusal("a set and a dict's keys must be known on the host")
    return values


def mapping(trace: Trace, node: ast.expr) -> Any:
    """What follows `**`."""
    value = evaluate(trace, node)
    return value if type(value) is dict else trace.host.call(dict, value)


def _dict(trace: Trace, node: ast.Dict) -> dict[Any, Any]:
    result: dict[Any, Any] = {}
    for key, value in zip(node.keys, node.values, strict=False):
        result.update({_keys([evaluate(trace, key)])[0]: evaluate(trace, value)} if key else mapping(trace, value))
    return result


def _slice(trace: Trace, node: ast.Slice) -> slice:
    return slice(*[part and trace.needed(evaluate(trace, part)) for part in (node.lower, node.upper, node.step)])


def _formatted(trace: Trace, node: ast.JoinedStr) -> str | Text:
    pieces = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = evaluate(trace, part.value)
            if part.conversion != -1 and is_host(value):
                value = trace.host.call({"r": repr, "s": str, "a": ascii}[chr(part.conversion)], value)
            pieces.append(printing.text_of(trace, value, evaluate(trace, part.format_spec) if part.format_spec else ""))
        else:
            pieces.append(printing.text_of(trace, evaluate(trace, part)))
    text = printing.joined(pieces)
    return text if text.refs else text.format.replace("%%", "%")


def _kept_generator(trace: Trace, node: ast.GeneratorExp) -> None:
    raise Refusal("a generator cannot be kept. Give it straight to `for` or to a builtin such as sum, or use a list")


def iterable(trace: Trace, node: ast.expr) -> Any:
    """Evaluates what is used up at once, which alone may be a generator."""
    if not isinstance(node, ast.GeneratorExp):
        return evaluate(trace, node)
    return _within(trace, node, lambda trace, node: comprehensions.Comprehension(trace, node).items())


_HANDLERS: dict[type, Callable[[Trace, Any], Any]] = {
    ast.Constant: lambda trace, node: node.value,
    ast.Name: lambda trace, node: lookup(trace, node.id),
    ast.Attribute: _part,
    ast.Subscript: _part,
    ast.Slice: _slice,
    ast.UnaryOp: _unary,
    ast.BinOp: _binary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.NamedExpr: _named,
    ast.Tuple: lambda trace, node: tuple(items_of(trace, node.elts)),
    ast.List: lambda trace, node: items_of(trace, node.elts),
    ast.Set: lambda trace, node: set(_keys(items_of(trace, node.elts))),
    ast.Dict: _dict,
    ast.ListComp: lambda trace, node: comprehensions.Comprehension(trace, node).items(),
    ast.GeneratorExp: _kept_generator,
    ast.JoinedStr: _formatted,
    ast.Lambda: lambda trace, node: calls.closure(trace, node),
    ast.Call: lambda trace, node: calls.call_node(trace, node),
}
