"""Arguments that stand in for a decorated kernel's real ones, where PyTorch must know its signature beforehand."""

from __future__ import annotations

import ast
import inspect
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ._errors import ArgumentError, Error
from ._kernel import TracedKernel
from ._signature import annotations_of
from ._translate.source import definition_of

_ARRAY_ATTRIBUTES = frozenset(("shape", "size", "flat", "ndim", "strides", "T"))
_MAX_TRIALS = 200


def parameter_names(kernel: TracedKernel) -> list[str]:
    parameters = inspect.signature(kernel.__wrapped__).parameters.values()
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        raise ArgumentError(f"an operator has a fixed list of parameters, but the kernel {kernel.__name__} takes *args")
    return [each.name for each in parameters]


def constant_defaults(kernel: TracedKernel) -> dict[str, Any]:
    """The parameters whose defaults are no numbers, and so cannot be an operator's."""
    parameters = inspect.signature(kernel.__wrapped__).parameters.values()
    return {
        each.name: each.default
        for each in parameters
        if each.default is not each.empty and not isinstance(each.default, (int, float, complex))
    }


def call_with(kernel: TracedKernel, arguments: Sequence[Any]) -> tuple[Sequence[Any], dict[str, Any]]:
    """A call's positional and keyword arguments, from one argument for each parameter."""
    code = kernel.__wrapped__.__code__
    count = code.co_argcount
    if not code.co_kwonlyargcount:
        return arguments, {}
    return arguments[:count], dict(zip(code.co_varnames[count:], arguments[count:], strict=False))


def guess_arguments(operator: str, kernel: TracedKernel, fixed: dict[str, Any]) -> list[Any]:
    """Arguments with which the kernel translates. The source suggests some for each parameter, and they are tried."""
    names = parameter_names(kernel)
    choices = [[fixed[name]] if name in fixed else _choices_for(kernel, name) for name in names]
    first_failure = None
    for arguments in itertools.islice(_likeliest_first(choices), _MAX_TRIALS):
        try:
            kernel._written(*call_with(kernel, arguments))
            return arguments
        except Error as failure:
            first_failure = first_failure or failure
    raise ArgumentError(
        f"{operator}: the source of {kernel.__name__} does not tell what it takes. Give hk.torch_op an example. "
        f"With the likeliest arguments: {first_failure}"
    ) from first_failure


def _likeliest_first(choices: list[list[Any]]) -> Iterator[list[Any]]:
    """All combinations, ordered by how many parameters do not get their first choice."""
    for count in range(len(choices) + 1):
        for changed in itertools.combinations(range(len(choices)), count):
            options = [each[1:] if position in changed else each[:1] for position, each in enumerate(choices)]
            yield from map(list, itertools.product(*options))


def _choices_for(kernel: TracedKernel, name: str) -> list[Any]:
    if number := annotations_of(kernel.__wrapped__).get(name):
        return [number(1)]
    rank, is_passed_on = 0, False
    for node in ast.walk(definition_of(kernel.__wrapped__)):
        uses = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.Name) and child.id == name]
        if not uses:
            continue
        if isinstance(node, ast.Subscript) and node.value in uses:
            rank = max(rank, len(node.slice.elts) if isinstance(node.slice, ast.Tuple) else 1)
        elif isinstance(node, ast.Attribute) and node.attr in _ARRAY_ATTRIBUTES:
            rank = max(rank, 1)
        elif not isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.AugAssign)):
            is_passed_on = True
    ranks = range(max(rank, 1), max(rank, 1) + 3)
    arrays = [np.empty((1,) * each, dtype) for each in ranks for dtype in (np.float32, np.int32)]
    return arrays if rank else [1, *arrays] if is_passed_on else [1]
