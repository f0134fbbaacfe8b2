"""What the functions among `hk.tune`'s options read, which decides when their answers can be used again."""

from __future__ import annotations

import builtins
import dis
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any

EVERY_VALUE = 2**64 - 1
_HAS_VARARGS = 4

#: A dict with a key, or a closure's cell with None, and what was there
Watch = tuple[Any, "str | None", Any]

# Those of arrays, numbers and points that follow from types, shapes and values.
_PLAIN_ATTRIBUTES = frozenset(
    ("shape", "size", "ndim", "dim", "numel", "dtype", "itemsize", "element_size", "nbytes", "strides", "stride")
    + ("bit_length", "get", "items", "keys", "values")
)
_PURE_MODULES = ("builtins", "math", "operator", "_operator", "numpy")
_INSPECTING = frozenset(("locals", "vars", "eval", "globals", "getattr", "next"))


def values_read(function: object, skipped: int) -> int:
    """A bit for each of a call's arguments that a function may look at. It gets `skipped` others first."""
    if not callable(function):
        return 0
    if not isinstance(function, FunctionType) or _INSPECTING.intersection(function.__code__.co_names):
        return EVERY_VALUE
    code = function.__code__
    used = set(code.co_cellvars)
    for step in dis.get_instructions(code):
        if "FAST" in step.opname:
            used.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    names = code.co_varnames
    bits = sum(1 << place for place in range(code.co_argcount) if names[place] in used)
    if code.co_flags & _HAS_VARARGS and names[code.co_argcount + code.co_kwonlyargcount] in used:
        bits |= -1 << code.co_argcount
    return bits >> skipped & EVERY_VALUE | (1 << 63 if bits >> skipped + 64 else 0)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


class _Reads:
    def __init__(self) -> None:
        self.watches: dict[tuple[int, str | None], Watch] = {}
        self._functions: set[FunctionType] = set()

    def is_fixed(self, value: object) -> bool:
        """Whether it is the same at each use, while the watches hold."""
        if isinstance(value, tuple):
            return all(map(self.is_fixed, value))
        if isinstance(value, (type(None), int, float, str, ModuleType)):
            return True
        if callable(value) and getattr(value, "__module__", None) in _PURE_MODULES:
            return not isinstance(value, BuiltinFunctionType) or value.__name__ not in _INSPECTING
        return isinstance(value, FunctionType) and (value in self._functions or self._is_pure(value))

    def _watch(self, owner: dict[str, Any] | CellType, key: str | None, value: object) -> bool:
        self.watches[id(owner), key] = owner, key, value
        return self.is_fixed(value)

    def _is_pure(self, function: FunctionType) -> bool:
        self._functions.add(function)
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        loaded: object = None
        for step in _instructions(function.__code__):
            name, before, loaded = step.argval, loaded, None
            if step.opname == "LOAD_GLOBAL" and name not in function.__globals__:
                is_fixed = hasattr(builtins, name) and self.is_fixed(getattr(builtins, name))
            elif step.opname == "LOAD_GLOBAL":
                is_fixed = self._watch(function.__globals__, name, loaded := function.__globals__[name])
            elif step.opname == "LOAD_DEREF" and name in cells:
                is_fixed = self._watch(cells[name], None, loaded := cells[name].cell_contents)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(before, ModuleType):
                is_fixed = name in vars(before) and self._watch(vars(before), name, loaded := vars(before)[name])
            else:
                is_fixed = step.opname not in ("LOAD_ATTR", "LOAD_METHOD") or name in _PLAIN_ATTRIBUTES
            if not is_fixed:
                return False
        return self.is_fixed((function.__defaults__, *(function.__kwdefaults__ or {}).values()))


def watches(functions: Iterable[object]) -> list[Watch] | None:
    """The variables that the functions read. None if they read more than these and their arguments' types, shapes and
    values, so that they must be asked at each call."""
    reads = _Reads()
    try:
        is_fixed = all(reads.is_fixed(function) for function in functions if callable(function))
    except ValueError:  # a closure's variable has no value yet
        return None
    return list(reads.watches.values()) if is_fixed else None
