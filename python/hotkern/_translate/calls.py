"""Calls. A Python function is inlined, a known one becomes the device's, and a pure one of host values just runs."""

from __future__ import annotations

import ast
import copy
import dataclasses
import functools
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from .. import _spellings
from .._core import TracedCallable
from . import algebra, comprehensions, expressions, host_calls, joins, library, memory, objects, statements, variables
from .dispatch import Choice, ChosenPlace
from .errors import Refusal
from .joins import RESULT
from .source import Definition, definition_of
from .specialisation import has_own_operators
from .state import Binding, Closure, Frame, Restart, Trace
from .values import Action, Composite, Maybe, Method, Traced, class_of, describe, is_host, present

_MAX_DEPTH = 48


def closure(trace: Trace, definition: Definition) -> Any:
    arguments = definition.args
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [
        *zip(positional[len(positional) - len(arguments.defaults) :], arguments.defaults, strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=False),
    ]
    defaults = {parameter.arg: expressions.evaluate(trace, default) for parameter, default in pairs if default}
    return Closure(definition, trace.frame, defaults)


def _defaults(trace: Trace, function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    values = trace.host.attribute(function, "__defaults__") or ()
    named = dict(zip(reversed(code.co_varnames[: code.co_argcount]), reversed(values), strict=False))
    return {**named, **(trace.host.attribute(function, "__kwdefaults__") or {})} if code.co_kwonlyargcount else named


def _bind(
    trace: Trace,
    function: FunctionType | Closure,
    definition: Definition,
    arguments: list[Any],
    keywords: dict[str, Any],
) -> dict[str, Any]:
    spec, name = definition.args, getattr(definition, "name", "<lambda>")
    positional = [parameter.arg for parameter in (*spec.posonlyargs, *spec.args)]
    keyword_only = [parameter.arg for parameter in spec.kwonlyargs]
    bound = dict(zip(positional, arguments, strict=False))
    if spec.vararg:
        bound[spec.vararg.arg] = tuple(arguments[len(positional) :])
    elif len(arguments) > len(positional):
        raise Refusal(f"{name}() takes {len(positional)} positional arguments, and is given {len(arguments)}")
    others = {}
    for key, value in keywords.items():
        if key in positional[len(spec.posonlyargs) :] + keyword_only:
            if key in bound:
                raise Refusal(f"{name}() is given its argument {key} twice")
            bound[key] = value
        elif spec.kwarg:
            others[key] = value
        else:
            raise Refusal(f"{name}() has no parameter {key}")
    if spec.kwarg:
        bound[spec.kwarg.arg] = others
    if missing := [key for key in positional + keyword_only if key not in bound]:
        defaults = function.defaults if isinstance(function, Closure) else _defaults(trace, function)
        for key in missing:
            if key not in defaults:
                raise Refusal(f"{name}() lacks its argument {key}")
            bound[key] = defaults[key]
    return bound


def enter(trace: Trace, function: FunctionType | Closure, arguments: list[Any], keywords: dict[str, Any]) -> Frame:
    if isinstance(function, Closure):
        frame = Frame(function.parent.function, function.definition, function.parent)
    else:
        trace.host.attribute(function, "__code__")
        frame = Frame(function, definition_of(function))
    if len(trace.frames) > _MAX_DEPTH:
        raise Refusal(f"calls may nest {_MAX_DEPTH} deep, and a device cannot recurse. Write it as a loop")
    bound = _bind(trace, function, frame.definition, arguments, keywords)
    frame.names = {name: Binding(value) for name, value in bound.items()}
    frame.arguments = bound
    trace.frames.append(frame)
    return frame


def _has_closure(value: object) -> bool:
    return any(map(_has_closure, value)) if isinstance(value, (tuple, list)) else isinstance(value, Closure)


def inline(
    trace: Trace,
    function: FunctionType | Closure,
    arguments: list[Any],
    keywords: dict[str, Any],
    *,
    is_needed: bool = True,
) -> Any:
    outer_call = trace.host_call
    # With host arguments its loops run now, so that its result can be a size or choose code.
    if outer_call is None and is_host((arguments, keywords)) and not isinstance(function, Closure):
        if (key := trace.key("call")) not in trace.plan.on_device:
            trace.host_call, trace.host_rounds = key, 0
    frame = enter(trace, function, arguments, keywords)
    definition = frame.definition
    if isinstance(definition, ast.Lambda):
        result = expressions.evaluate(trace, definition.body)
    else:
        body_key = trace.key("body")
        kept = sorted(frame.liveness.captured & frame.locals) if body_key in trace.plan.returns_closure else []
        with joins.block(trace, "call", [RESULT, *kept] if is_needed else []) as frame.exit:
            statements.run(trace, definition.body, is_last=True)
            frame.names[RESULT] = Binding(None)
        if body_key not in trace.plan.returns_closure and len(frame.exit.arrivals) > 1:
            if is_needed and _has_closure(frame.names[RESULT].value):
                trace.plan.returns_closure.add(body_key)
                raise Restart
        if not trace.is_reachable:
            raise Refusal(f"{definition.name} never returns")
    trace.frames.pop()
    trace.host_call = outer_call
    trace.at(trace.frame.node)
    if isinstance(definition, ast.Lambda):
        return result
    return variables.read(trace, frame.names[RESULT]) if is_needed else None


_LIST_METHODS = {"append", "extend", "insert", "pop", "reverse", "copy"}


def _of_object(trace: Trace, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    """The builtins that ask an object itself. NotImplemented for any other call."""
    owner, *rest = arguments
    cls = class_of(owner)
    if isinstance(owner, Maybe) and (function is isinstance or function is type):
        raise Refusal("this may be None, so its class is known only on the device. Test it with `is None`")
    if function is abs and has_own_operators(cls, "__abs__") and not is_host(owner):
        return call(trace, memory.bound(trace, owner, cls, "__abs__"), [], {})
    if function is dataclasses.replace:
        return objects.replace(trace, owner, **keywords)
    if function is dataclasses.astuple:
        return tuple(memory.attribute(trace, owner, field.name) for field in dataclasses.fields(cls))
    if function is copy.copy and isinstance(owner, objects.Instance):
        return objects.copy(trace, owner)
    if (
        function is type
        and not rest
        and (isinstance(owner, (tuple, list)) or (isinstance(owner, Composite) and cls is not object))
    ):
        return cls
    if function is isinstance and isinstance(owner, Composite) and cls is not object:
        return issubclass(cls, *rest)
    if function is getattr and len(rest) == 1 and not is_host(owner):
        return memory.loaded(trace, memory.attribute(trace, owner, *rest))
    if library.is_atomic(function) and isinstance(owner, (Choice, ChosenPlace)):
        return owner.each(trace, lambda place: call(trace, function, [place, *rest], keywords))
    return NotImplemented


def _attribute_named(trace: Trace, function: Any, owner: Any, name: str, *default: Any) -> Any:
    """`getattr` or `hasattr` of what is not the host's."""
    if default or function is hasattr:
        if not isinstance(owner, (objects.Instance, tuple)):
            raise Refusal(f"a kernel can ask only an object whether it has an attribute, and not {describe(owner)}")
        is_there = hasattr(owner, name) if isinstance(owner, tuple) else owner.has(trace, name)
        if function is hasattr or not is_there:
            return default[0] if default else is_there
    return memory.loaded(trace, memory.attribute(trace, owner, name))


def call(trace: Trace, function: Any, arguments: list[Any], keywords: dict[str, Any], *, is_needed: bool = True) -> Any:
    if isinstance(function, Method):
        return library.METHODS[function.name](trace, function.owner, *arguments, **keywords)
    if isinstance(function, Action):
        return function.run(*arguments, **keywords)
    if (function is getattr or function is hasattr) and len(arguments) > 1 and not is_host(arguments[0]):
        return _attribute_named(trace, function, *arguments)
    if function is super and not arguments:
        return objects.Super(trace)
    if arguments and (result := _of_object(trace, function, arguments, keywords)) is not NotImplemented:
        return result
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    if type(owner) is list and name in _LIST_METHODS:
        return objects.list_method(trace, owner, name, arguments)
    if is_host((arguments, keywords)) and host_calls.is_pure(function):
        return host_calls.run(trace, function, arguments, keywords)
    if isinstance(owner, np.ndarray) and (method := memory.numpy_method(trace, owner, name)):
        return method.run(*arguments, **keywords)
    given = list(map(present, arguments))
    if handler := algebra.handler_for(trace, function, given, keywords) or library.handler_for(function):
        values = arguments if function is bool or function is print else list(map(trace.needed, arguments))
        return library.run(trace, name, handler, values, keywords)
    if isinstance(function, type) and issubclass(function, np.generic):
        return library.make(trace, function, *arguments, **keywords)
    if isinstance(function, type) and issubclass(function, tuple) and hasattr(function, "_fields"):
        if len(arguments) + len(keywords) < len(function._fields):
            trace.host.attribute(function.__new__, "__defaults__")
        if not has_own_operators(function, "__new__", "__init__"):
            return function(*arguments, **keywords)
        return trace.host.call(functools.partial(function, **keywords), *arguments, has_state=True)
    if isinstance(function, (FunctionType, Closure)) and not host_calls.is_pure(function):
        return inline(trace, function, arguments, keywords, is_needed=is_needed)
    if objects.can_make(function):
        return objects.make(trace, function, arguments, keywords)
    if isinstance(function, objects.Instance) and has_own_operators(function.cls, "__call__"):
        function = memory.bound(trace, function, function.cls, "__call__")
    elif type(function).__module__.startswith("numba") and hasattr(function, "py_func"):
        function = trace.host.attribute(function, "py_func")
    elif isinstance(function, MethodType) or hasattr(type(function), "is_kernel_method"):
        function, arguments = function.__func__, [function.__self__, *arguments]
    elif isinstance(function, functools.partial):
        arguments = [*trace.host.watch(function.args), *arguments]
        function, keywords = function.func, {**trace.host.watch(function.keywords), **keywords}
    elif isinstance(function, TracedCallable) or hasattr(function, "cache_info"):
        function = trace.host.attribute(function, "__wrapped__")
    elif not isinstance(function, (Traced, type)) and isinstance(getattr(type(function), "__call__", 0), FunctionType):  # noqa: B004
        function, arguments = trace.host.attribute(type(function), "__call__"), [function, *arguments]
    else:
        raise Refusal(_why_not(function, is_host((arguments, keywords))))
    return call(trace, function, arguments, keywords, is_needed=is_needed)


def _why_not(function: object, has_host_arguments: bool) -> str:
    if not callable(function):
        return f"{describe(function)} cannot be called"
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", repr(function))
    if library_name := _spellings.LIBRARIES.get((getattr(function, "__module__", None) or "").partition(".")[0]):
        return f"{name} is {library_name}'s{_spellings.remedy_for(name)}"
    if isinstance(getattr(function, "__self__", None), (list, dict, set)):
        return f"{name} is not supported: a kernel cannot change a host container. Use a tuple, or hk.per_thread"
    if has_host_arguments:
        return f"{name} would run once, on the host, and not on the device. Call it outside, and pass its result"
    return f"{name} has no version for the device. Write it as a Python function of what a kernel supports"


def call_node(trace: Trace, node: ast.Call, *, is_needed: bool = True) -> Any:
    function = expressions.evaluate(trace, node.func)
    if (function is any or function is all) and len(node.args) == 1 and not node.keywords:
        if isinstance(node.args[0], ast.GeneratorExp):
            return comprehensions.Comprehension(trace, node.args[0]).all_or_any(decides=function is any)
    # An atomic operation takes the element itself, and not its value.
    places = [expressions.place(trace, first) for first in node.args[:1] if library.is_atomic(function)]
    is_builtin = library.handler_for(function) is not None or host_calls.is_pure(function)
    arguments = [*places, *expressions.items_of(trace, node.args[len(places) :], are_used_up=is_builtin)]
    keywords: dict[str, Any] = {}
    for keyword in node.keywords:
        keywords.update(
            {keyword.arg: expressions.evaluate(trace, keyword.value)}
            if keyword.arg
            else expressions.mapping(trace, keyword.value)
        )
    return call(trace, function, arguments, keywords, is_needed=is_needed)
