"""Every function that a kernel may call without its source, and what translates each."""

from __future__ import annotations

import cmath
import functools
import inspect
import itertools
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _language
from . import arithmetic, groups, kinds, linear, mathematics, memory, prelude, printing, series, stores, structs
from .errors import Refusal
from .host_arithmetic import ON_HOST
from .kinds import I32, I64, U64
from .mathematics import real_function
from .state import Trace
from .values import Array, Place, Series, Traced, Value, atom_for, describe, is_operand

Handler = Callable[..., Any]

_MAX_SORTED = 32

_ATOMICS: dict[object, str] = {
    _language.atomic_add: "add",
    _language.atomic_sub: "subtract",
    _language.atomic_min: "min",
    _language.atomic_max: "max",
    _language.atomic_and: "bit_and",
    _language.atomic_or: "bit_or",
    _language.atomic_xor: "bit_xor",
    _language.atomic_exchange: "exchange",
    _language.atomic_compare_exchange: "compare_exchange",
    _language.atomic_load: "load",
    _language.atomic_store: "store",
}


def is_atomic(function: Any) -> bool:
    return any(function is atomic for atomic in _ATOMICS)


def _known(trace: Trace, value: Any, what: str) -> int:
    if isinstance(value, Traced):
        raise Refusal(f"{what} must be known on the host. Take it from a global, or pass it as hk.constant(n)")
    number: int = trace.host.call(operator.index, value)
    if number < 0:
        raise Refusal(f"{what} cannot be negative")
    return number


def _work_item(what: str, trace: Trace, dimension: object = 0) -> Value:
    trace.leave_host()
    axis, is_id = _known(trace, dimension, "a dimension"), what.endswith("_id")
    ref = trace.builder.work_item(what, axis)
    if what.startswith("local"):
        value = Value(ref, kinds.Kind(I32, True, 0 if is_id else 1, 2**15 - is_id))
    else:
        value = memory.count(trace, ref, 0 if is_id else 1, is_id)
    value.form = atom_for((what, axis), value.kind)
    # A global id has the launch's offset added, so it may exceed the global size.
    if is_id and what != "global_id":
        size = "local_size" if what == "local_id" else "group_count"
        limit = atom_for((size, axis), value.kind._replace(low=1, high=value.kind.high + 1))
        if (fact := linear.exceeds(limit, value.form, 1)) not in trace.facts:
            trace.facts += (fact,)
    return value


def _array(space: str, trace: Trace, dtype: object, *shape: Any) -> Array:
    trace.leave_host()
    type = memory.type_named(trace, dtype)
    sizes = shape[0] if len(shape) == 1 and isinstance(shape[0], (tuple, list)) else shape
    extents = tuple(_known(trace, size, "this array's size") for size in sizes)
    return memory.whole_array(trace, trace.builder.array(space, type.core, extents), extents)


def _barrier(trace: Trace) -> None:
    trace.leave_host()
    trace.builder.barrier()


def _atomic(name: str, trace: Trace, element: object, *operands: object) -> Value | None:
    if not isinstance(element, Place) or len(operands) != {"load": 0, "compare_exchange": 2}.get(name, 1):
        raise Refusal("an atomic operation is written as hk.atomic_add(array[index], value)")
    *_, expected, value = 0, 0, *(arithmetic.for_store(trace, element.type, operand) for operand in operands)
    ref = trace.builder.atomic(name, element.ref, value, expected)
    return trace.value(ref) if ref else None


def _node(trace: Trace, operand: object) -> int:
    return trace.convert(operand, trace.kind(operand).type)


def _view(trace: Trace, value: object, dtype: object) -> Value:
    trace.needs_double |= trace.kind(value).is_python_float
    return trace.value(trace.builder.bit_cast(memory.type_named(trace, dtype).core, _node(trace, value)))


def _native(trace: Trace, dtype: object, *arguments: object, **code: str) -> Value | None:
    trace.leave_host()
    refs = [each.ref if isinstance(each, Array) and not each.indices else _node(trace, each) for each in arguments]
    ref = trace.builder.native(None if dtype is None else memory.type_named(trace, dtype).core, refs, **code)
    return trace.value(ref) if ref else None


def make(trace: Trace, dtype: object, *parts: object) -> Value | Place:
    trace.leave_host()
    type = memory.type_named(trace, dtype)
    if type.family == "struct":
        return structs.own(trace, type, stores.composed(trace, type, list(parts)) if parts else 0)
    if len(parts) == 1:
        return arithmetic.cast(trace, type, parts[0])
    if type.family not in ("vector", "complex"):
        raise Refusal(f"{type} is made of one value, not of {len(parts)}")
    return trace.value(stores.composed(trace, type, list(parts)))


def _copy(trace: Trace, owner: Value | Place) -> Any:
    value = trace.read(owner)
    return structs.own(trace, value.kind.type, value.ref) if value.kind.type.family == "struct" else value


def _extreme(name: str, trace: Trace, *operands: Any, key: Any = None) -> Any:
    given = operands[0] if len(operands) == 1 else operands
    if key is not None or (isinstance(given, (tuple, list)) and not all(map(is_operand, given))):
        return _written(prelude.extreme_by)(trace, given, key, name == "min")
    if len(operands) == 1 and (over := series.as_series(trace, operands[0])):
        return _written(prelude.extreme)(trace, ON_HOST[name], over)
    items = series.unrolled(trace, operands[0]) if len(operands) == 1 else operands
    return functools.reduce(lambda a, b: arithmetic.binary(trace, name, a, b), items)


def _sorted(trace: Trace, items: object, *, key: Any = None, reverse: bool = False) -> list[Any]:
    """An odd-even transposition sort, which is stable and keeps the items in registers."""
    found = series.unrolled(trace, items)
    if len(found) > _MAX_SORTED:
        raise Refusal(f"in a kernel, sorted() takes up to {_MAX_SORTED} items. Sort more in a loop")
    for turn in range(len(found)):
        for at in range(turn % 2, len(found) - 1, 2):
            found[at : at + 2] = trace.call(prelude.ordered, [*found[at : at + 2], key, reverse], {})
    return found


def _are_integers(trace: Trace, *operands: object) -> bool:
    return all(trace.kind(operand).is_integer for operand in operands)


def _pow(trace: Trace, base: object, exp: object, mod: object = None) -> Any:
    if mod is None:
        return arithmetic.binary(trace, "power", base, exp)
    if not _are_integers(trace, base, exp, mod):
        raise Refusal("pow with a modulus takes integers")
    rest = _written(prelude.modular_power)(trace, base, exp, mod)
    if trace.kind(mod).type == U64:
        return mathematics.int_(trace, rest)
    signed = mathematics.int_(trace, arithmetic.cast(trace, I64, rest))
    return arithmetic.binary(trace, "floor_modulo", signed, mod)


def _isqrt(trace: Trace, number: object) -> Any:
    if not _are_integers(trace, number):
        raise Refusal(f"math.isqrt takes an integer, not {describe(number)}")
    trace.need_true_value(trace.kind(number))
    return _written(prelude.isqrt)(trace, number)


def _fmod(trace: Trace, a: object, b: object) -> Any:
    if _are_integers(trace, a, b):
        return _written(prelude.truncated_remainder)(trace, a, b)
    return real_function("fmod", trace, a, b)


def _round(trace: Trace, number: object, ndigits: object = None) -> Any:
    if isinstance(ndigits, int) and ndigits < 0 and _are_integers(trace, number):
        whole = number if trace.kind(number).type == U64 else mathematics.int_(trace, number)
        return _written(prelude.nearest_multiple)(trace, whole, 10**-ndigits)
    return mathematics.round_(trace, number, ndigits)


def _numpy_round(trace: Trace, number: object, decimals: object = 0) -> Any:
    """Unlike Python's, it gives a float for a float."""
    if trace.kind(number).is_python_float:
        return mathematics.round_(trace, number, decimals, as_numpy=True)
    return _round(trace, number, decimals)


def _reciprocal(trace: Trace, number: object) -> Any:
    if _are_integers(trace, number):
        raise Refusal("np.reciprocal of an integer drops the fraction. Write 1 / x")
    return arithmetic.binary(trace, "true_divide", 1, number)


def _map(trace: Trace, function: object, *sequences: object) -> Any:
    def apply(items: tuple[Any, ...]) -> Any:
        return trace.call(function, list(items), {})

    rows = series.zip_(trace, *sequences)
    if isinstance(rows, tuple):
        return tuple(map(apply, rows))
    return Series(rows.bounds, lambda counter: apply(rows.item(counter)))


def _combinations(function: Any, trace: Trace, *given: Any, **keywords: Any) -> tuple[Any, ...]:
    """What a function of `itertools` gives, as a tuple that is unrolled."""
    items = [each if isinstance(each, int) else series.unrolled(trace, each) for each in given]
    return tuple(function(*items, **keywords))


def _isinstance(trace: Trace, value: object, classes: Any) -> bool:
    if isinstance(value, Value):
        kind = value.kind
        python = {"bool": bool, "float": float, "complex": complex}.get(kind.type.family, int)
        own = python if kind.is_python or kind.is_long else kind.type.dtype.type
        return issubclass(own, classes)
    return isinstance(value, classes)


def _written(function: Any) -> Handler:
    def handler(trace: Trace, *arguments: object, **keywords: object) -> Any:
        return trace.call(function, list(arguments), keywords)

    handler.written = function  # type: ignore[attr-defined]
    return handler


def _operator(name: str, trace: Trace, *operands: object) -> Any:
    return arithmetic.unary(trace, name, *operands) if len(operands) == 1 else arithmetic.binary(trace, name, *operands)


def _scaled(factor: float, trace: Trace, angle: object) -> Any:
    return arithmetic.binary(trace, "multiply", angle, factor)


def _table() -> dict[object, Handler]:
    table = groups.handlers()

    def add(handler: Handler, *functions: object) -> None:
        table.update({function: handler for function in functions if function is not None})

    names = "sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh erf erfc lgamma fabs fmod fmin fmax "
    for name in (names + "copysign nextafter fma isnan isinf isfinite signbit rint rsqrt").split():
        add(partial(real_function, name), *(getattr(module, name, None) for module in (math, np, _language)))
    for name in "sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh":
        add(partial(real_function, "a" + name), getattr(math, "a" + name), getattr(np, "arc" + name))
    for name in "floor", "ceil", "trunc":
        add(partial(mathematics.whole, name=name), getattr(math, name))
        add(partial(real_function, name), getattr(np, name))
    for name, function in ("tgamma", math.gamma), ("pow", math.pow), ("remainder", math.remainder), ("arg", np.angle):
        add(partial(real_function, name), function)
    for name in "sqrt", "exp", "log", "sin", "cos":
        add(partial(mathematics.complex_function, name), getattr(cmath, name))
    add(partial(mathematics.complex_function, "arg"), cmath.phase)
    for name in "popcount", "clz", "mul_hi":
        add(partial(mathematics.bits_function, name), getattr(_language, name))

    aliases = {"floor_modulo": "mod", "negate": "negative", "shift_left": "left_shift", "shift_right": "right_shift"}
    for name, function in ON_HOST.items():
        ufunc = getattr(np, aliases.get(name, name.replace("bit_", "bitwise_")))
        if name in ("min", "max"):
            add(partial(_extreme, name), function, ufunc)
        else:
            add(partial(_operator, name), function, ufunc)
    for name in "sign minimum maximum clip where logical_and logical_or logical_xor heaviside logaddexp".split():
        add(_written(getattr(prelude, name)), getattr(np, name))
    for name in "gcd", "modf":
        add(_written(getattr(prelude, name)), getattr(math, name), getattr(np, name))
    for atomic, name in _ATOMICS.items():
        add(partial(_atomic, name), atomic)
    for name in "global_id", "local_id", "group_id", "global_size", "local_size", "group_count":
        add(partial(_work_item, name), getattr(_language, name))

    for name in "product", "combinations", "permutations", "chain", "pairwise":
        add(partial(_combinations, getattr(itertools, name)), getattr(itertools, name))

    add(mathematics.absolute, abs, np.abs, operator.abs)
    add(mathematics.log, math.log, np.log)
    add(mathematics.hypot, math.hypot, np.hypot)
    add(mathematics.conjugate, np.conj)
    add(_numpy_round, np.round, np.around)
    add(partial(_scaled, math.pi / 180), math.radians, np.radians, np.deg2rad)
    add(partial(_scaled, 180 / math.pi), math.degrees, np.degrees, np.rad2deg)
    add(lambda trace, x: arithmetic.binary(trace, "multiply", x, x), np.square)
    add(lambda trace, z: memory.loaded(trace, memory.attribute(trace, z, "real")), np.real)
    add(lambda trace, z: memory.loaded(trace, memory.attribute(trace, z, "imag")), np.imag)
    add(
        lambda trace, a, b: tuple(arithmetic.binary(trace, op, a, b) for op in ("floor_divide", "floor_modulo")),
        divmod,
        np.divmod,
    )
    add(lambda trace, items: tuple(series.unrolled(trace, items)), tuple)
    return table | {
        sum: _written(prelude.sum_),
        math.isqrt: _isqrt,
        np.fmod: _fmod,
        int: mathematics.int_,
        float: mathematics.float_,
        complex: mathematics.complex_,
        bool: arithmetic.truth,
        round: _round,
        pow: _pow,
        len: series.length,
        list: series.unrolled,
        sorted: _sorted,
        range: series.range_,
        zip: series.zip_,
        enumerate: series.enumerate_,
        reversed: series.reversed_,
        map: _map,
        isinstance: _isinstance,
        print: printing.print_,
        any: _written(prelude.any_),
        all: _written(prelude.all_),
        math.prod: _written(prelude.prod),
        math.lcm: _written(prelude.exact_lcm),
        np.lcm: _written(prelude.lcm),
        math.dist: _written(prelude.dist),
        math.isclose: _written(prelude.math_isclose),
        np.isclose: _written(prelude.numpy_isclose),
        np.nan_to_num: _written(prelude.nan_to_num),
        np.logical_not: arithmetic.negation,
        np.reciprocal: _reciprocal,
        np.float_power: partial(real_function, "pow"),
        _language.shared: partial(_array, "shared"),
        _language.per_thread: partial(_array, "thread"),
        _language.barrier: _barrier,
        _language.native: _native,
        _language.make: make,
    }


_handlers = functools.cache(_table)


def handler_for(function: object) -> Handler | None:
    return _handlers().get(function) if type(function).__hash__ is not None else None


def _takes(handler: Handler, arguments: list[Any], keywords: dict[str, Any]) -> bool:
    function = getattr(handler, "written", None) or partial(handler, None)
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def run(trace: Trace, name: str, handler: Handler, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    """Arguments that the handler does not take are refused under the name that the user knows."""
    try:
        return handler(trace, *arguments, **keywords)
    except (TypeError, Refusal) as error:
        if _takes(handler, arguments, keywords):
            raise
        given = [f"{len(arguments)} positional argument{'s' * (len(arguments) != 1)}", *(f"{key}=" for key in keywords)]
        raise Refusal(f"in a kernel, {name}() cannot be called with {' and '.join(given)}") from error


METHODS: dict[str, Handler] = {
    "astype": lambda trace, value, dtype: arithmetic.cast(trace, memory.type_named(trace, dtype), value),
    "view": _view,
    "copy": _copy,
    "item": lambda trace, value: (mathematics.int_ if trace.kind(value).is_integer else mathematics.float_)(
        trace, value
    ),
    "conjugate": mathematics.conjugate,
    "conj": mathematics.conjugate,
    "bit_count": lambda trace, value: mathematics.bits_function("popcount", trace, mathematics.absolute(trace, value)),
    "bit_length": mathematics.bit_length,
}
