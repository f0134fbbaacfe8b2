"""Loops. `while`, and `for` over a range or an array, run on the device. `for` over a host sequence is unrolled."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import comprehensions, expressions, integers, joins, kinds, linear, outgrown, series, statements, tensors
from .errors import Refusal
from .joins import Join, LoopJoin
from .liveness import names_read
from .state import Trace
from .values import Series, Value, describe, form_of

_MAX_HOST_ROUNDS = 4096


def _run_body(trace: Trace, node: ast.For | ast.While, end: Join, next_round: Join) -> None:
    trace.frame.loops.append((end, next_round))
    statements.run(trace, node.body)
    trace.frame.loops.pop()
    trace.at(node)


def _unroll(trace: Trace, node: ast.For | ast.While, items: Iterable[Any]) -> None:
    carried = joins.carried_by(trace, node)
    with joins.block(trace, "unrolled", carried) as end:
        for item in items:
            trace.host_rounds += 1
            if trace.host_rounds > _MAX_HOST_ROUNDS:
                trace.leave_host()
            trace.at(node)
            with joins.block(trace, "round", carried) as next_round:
                if isinstance(node, ast.For):
                    statements.assign(trace, node.target, item)
                _run_body(trace, node, end, next_round)
            if not trace.is_reachable:
                break
        statements.run(trace, node.orelse)


def _on_device(
    trace: Trace, node: ast.For | ast.While, begin: Callable[[], Any], start: Callable[[LoopJoin, Any], None]
) -> None:
    """`begin` opens the builder's loop, and `start` does what comes first in each round."""
    carried = joins.carried_by(trace, node)

    def loop(end: Join | None) -> None:
        join = LoopJoin(trace, carried, trace.frame.liveness.seeded[node])
        counter = begin()
        with joins.device_loop(trace, join):
            join.read_tuples()
            start(join, counter)
            _run_body(trace, node, end or join, join)
            if trace.is_reachable:
                join.go_on()
        join.finish()
        # A later round would read through these names what an earlier one has changed through others.
        for name in (names_read(node) - set(carried)) & trace.frame.names.keys() if trace.changed_tensors else ():
            tensors.own_name(trace, trace.frame.names[name].value, (trace.frame, name))

    if node.orelse:
        with joins.block(trace, "else", carried) as end:
            loop(end)
            statements.run(trace, node.orelse)
    else:
        loop(None)


def _begin_range(trace: Trace, bounds: tuple[Any, Any, Any]) -> Value:
    for bound in bounds:
        if not trace.kind(bound).is_integer:
            raise Refusal(f"range takes integers, not {describe(bound)}")
    first, end, step = map(trace.kind, bounds)
    low = first.low if step.low >= 0 else min(first.low, end.low + 1)
    high = first.high if step.high < 0 else end.high - 1 if step.low > 0 else max(first.high, end.high - 1)
    high = max(low, high)
    # The counter takes one step more than its values.
    reach = [low + min(step.low, 0), high + max(step.high, 0), first.high, end.low, end.high, step.low, step.high]
    type = kinds.python_int(min(reach), max(reach)).type
    counter = trace.builder.begin_range(*(trace.convert(outgrown.trusted(bound), type) for bound in bounds))
    result = integers.as_python_int(trace, counter, low, high)
    if result.kind.is_unbounded:
        result.kind = result.kind._replace(reach=max(first.reach, kinds.COUNTER_REACH))
    if not any(kind.cases for kind in (first, end, step)):
        here, start, stop = map(form_of, (result, *bounds[:2]))
        if trace.is_natural(bounds[2]):
            trace.facts += linear.exceeds(here, start), linear.exceeds(stop, here, 1)
        elif trace.is_negative(bounds[2]):
            trace.facts += linear.exceeds(start, here), linear.exceeds(here, stop, 1)
    return result


def for_(trace: Trace, node: ast.For) -> None:
    if isinstance(node.iter, ast.GeneratorExp):
        generator = comprehensions.Comprehension(trace, node.iter)
        if generator.loop is None:
            _unroll(trace, node, generator.one_by_one())
            return
        items: Any = generator.loop
    else:
        items = expressions.evaluate(trace, node.iter)
    over = series.as_series(trace, items) if trace.host_call is None else None
    if over is None:
        _unroll(trace, node, items if isinstance(items, range) else series.unrolled(trace, items))
        return

    def start(join: LoopJoin, counter: Value) -> None:
        assert isinstance(over, Series)
        join.has_exit = True
        statements.assign(trace, node.target, over.item(counter))

    _on_device(trace, node, lambda: _begin_range(trace, over.bounds), start)


def while_(trace: Trace, node: ast.While) -> None:
    def rounds() -> Iterator[None]:
        while expressions.condition(trace, node.test):
            yield None

    def start(join: LoopJoin, _: None) -> None:
        condition = expressions.condition(trace, node.test)
        if condition is False:
            joins.jump(trace, join)
        elif isinstance(condition, Value):
            # A call can change a struct that the loop carries.
            has_parts = any(isinstance(slot, joins.Parts) for slot in join.slots.values())
            changes = (ast.NamedExpr, ast.Call) if has_parts else (ast.NamedExpr,)
            if any(isinstance(part, changes) for part in ast.walk(node.test)):
                join.arrive()
            join.has_exit = True
            trace.builder.break_unless(condition.ref)
            trace.facts += condition.if_true

    if trace.host_call is not None:
        _unroll(trace, node, rounds())
    else:
        _on_device(trace, node, trace.builder.begin_loop, start)
