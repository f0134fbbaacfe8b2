"""Calls of builtins and of NumPy that get only host values, and so run while the kernel is translated."""

from __future__ import annotations

import functools
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .. import _vectors
from .._types import vector
from .errors import Refusal
from .host_arithmetic import on_host, widening
from .specialisation import has_own_operators, is_plain
from .state import Trace

_PURE_BUILTINS = (
    "abs all any bin bool chr complex dict divmod float format frozenset getattr hasattr hex int isinstance issubclass "
    "len list max min ord pow range repr round slice sorted str sum tuple type callable"
).split()
_READING_METHODS = {"get", "index", "count", "keys", "values", "items", "sum", "min", "max", "astype", "tolist", "item"}
_READING_METHODS |= {"copy", "dot", "mean", "prod", "any", "all", "argmin", "argmax", "trace", "transpose", "reshape"}
_IMPURE_IN_NUMPY = ("load", "save", "from", "gen", "put", "copyto", "set", "memmap", "open_", "read_", "write_")
_ON_VECTORS = {
    getattr(_vectors, name)
    for names in (
        "vec vec2 vec3 vec4 mat mat2 mat3 mat4 identity",
        "dot cross length normalize outer transpose determinant inverse",
    )
    for name in names.split()
}
_STATELESS = (type, FunctionType, BuiltinFunctionType, np.ufunc, type(np.sum))


def is_pure(function: Any) -> bool:
    """Whether a call depends on nothing but its arguments and its own object, and changes nothing."""
    if function is vector or (isinstance(function, FunctionType) and function in _ON_VECTORS):
        return True
    module = getattr(function, "__module__", None) or ""
    if isinstance(function, (FunctionType, MethodType)):
        module = getattr(function, "__globals__", {}).get("__name__", "")
        if not module.startswith("numpy"):
            return False
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if isinstance(function, (np.ufunc, np.dtype)) or isinstance(
        owner, (int, float, complex, str, tuple, np.generic, np.dtype)
    ):
        return True
    if isinstance(owner, (list, dict, np.ndarray)):
        return name in _READING_METHODS
    if isinstance(function, type) and issubclass(function, (BaseException, np.generic, int, float, complex, str)):
        return True
    if module.partition(".")[0] == "numpy":
        is_impure = "random" in module or module.endswith("format") or name.startswith(_IMPURE_IN_NUMPY)
        return isinstance(owner, ModuleType | None) and (not is_impure or name in ("setdiff1d", "setxor1d"))
    return module in ("math", "cmath") or (module == "builtins" and name in _PURE_BUILTINS)


def _has_state(function: object) -> bool:
    """Whether the result may change with an object that is not watched, such as an `np.poly1d`."""
    owner = getattr(function, "__self__", None)
    ufunc = owner if isinstance(owner, np.ufunc) else function
    if isinstance(ufunc, np.ufunc) and all(set(types) <= set("O->") for types in ufunc.types):
        return True  # made by np.frompyfunc
    if isinstance(function, type) and has_own_operators(function):
        return True
    if getattr(function, "__name__", "") in ("get_printoptions", "geterr", "getbufsize", "array2string", "array_str"):
        return True
    return not (isinstance(function, _STATELESS) if isinstance(owner, ModuleType | None) else is_plain(owner))


def _read_only(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(_read_only, value))
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def _without_writes(function: Any, names: tuple[str, ...], *values: object) -> object:
    """The last values are those of the keywords."""
    count = len(values) - len(names)
    given = [_read_only(value) for value in values]
    try:
        return function(*given[:count], **dict(zip(names, given[count:], strict=False)))
    except ValueError as error:
        if "read-only" not in str(error):
            raise
        raise Refusal("a kernel cannot change a host array. Do that outside, or pass a device array") from error


def run(trace: Trace, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    if isinstance(function, type) and issubclass(function, np.generic) and len(arguments) == 1:
        return trace.host.call(function, *arguments, has_state=_has_state(function))
    if function is np.ndindex:
        return trace.host.call(lambda *shape: tuple(np.ndindex(*shape)), *arguments)
    if getattr(function, "__name__", "") in ("keys", "values", "items"):
        return trace.host.call(lambda: tuple(function()), has_state=_has_state(function))
    call = functools.partial(_without_writes, function if keywords else widening(function), tuple(keywords))
    return on_host(trace, call, *arguments, *keywords.values(), has_state=_has_state(function))
