"""`hk.map`, `hk.reduce`, `hk.scan`, `hk.compact`, `hk.argmin` and `hk.argmax`."""

from __future__ import annotations

import builtins
import enum
import functools
import operator
import sys
from collections.abc import Callable, Hashable, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _core
from ._accumulators import typed_identity, with_all_bits
from ._core import Context, Event, MultiQueue, Queue, Tracer
from ._errors import ArgumentError
from ._interop import is_queue
from ._kernel import Job, TracedKernel
from ._language import constant
from ._signature import Settings

if TYPE_CHECKING:
    from ._hints import Events

Function = Callable[..., Any]
Place = tuple[str, int]
Made = TypeVar("Made")

_MAX_REMEMBERED = 64
_remembered: dict[Hashable, Any] = {}


class _Known(enum.IntEnum):
    """What is known of an operator. The library's KnownOperator has the same order."""

    NONE = 0
    COMMUTATIVE = enum.auto()
    SUM = enum.auto()
    PRODUCT = enum.auto()


_COMMUTATIVE = (operator.and_, operator.or_, np.bitwise_and, np.bitwise_or, np.logical_and, np.logical_or)
_GROWING = (operator.add, operator.mul, np.add, np.multiply)
_LOGICAL = (np.logical_and, np.logical_or, np.logical_xor)
_KNOWN = {
    **dict.fromkeys((*_COMMUTATIVE, np.minimum, np.maximum, np.fmin, np.fmax), _Known.COMMUTATIVE),
    **dict.fromkeys((operator.add, operator.xor, np.add, np.bitwise_xor, np.logical_xor), _Known.SUM),
    **dict.fromkeys((operator.mul, np.multiply), _Known.PRODUCT),
}
_NOT_ASSOCIATIVE = (operator.sub, operator.truediv, operator.floordiv, operator.mod, operator.pow, pow)
_NOT_ASSOCIATIVE_UFUNCS = (np.subtract, np.true_divide, np.floor_divide, np.mod, np.power)


def _require_function(function: object, what: str) -> None:
    if not callable(function):
        raise ArgumentError(f"{what} must be a function, not a {type(function).__name__}")


def _name_of(function: object) -> str:
    return getattr(function, "__qualname__", None) or getattr(function, "__name__", repr(function))


def _stub(name: str, place: Place, like: Any) -> Function:
    """A function with the parameters of `like`, which claims to stand where the user made the algorithm."""
    stub = FunctionType(like.__code__.replace(co_name=name, co_filename=place[0], co_firstlineno=place[1]), {})
    stub.__qualname__ = name
    return stub


def _stateless_key(part: object) -> object:
    """Equal for functions and numbers that will always mean the same. None for any other."""
    if isinstance(part, FunctionType):
        is_bare = not (part.__closure__ or part.__defaults__ or part.__kwdefaults__ or part.__dict__)
        return (id(part.__code__), id(part.__globals__)) if is_bare else None
    if isinstance(part, np.ufunc) or (isinstance(part, BuiltinFunctionType) and isinstance(part.__self__, ModuleType)):
        return id(part)
    return (type(part), repr(part)) if part is None or isinstance(part, (int, float, complex, np.number)) else None


def _made(kind: Callable[..., Made], parts: tuple[Any, ...], options: dict[str, Any]) -> Made:
    """Makes an algorithm for the caller's caller. A line that makes the same one again gets its traces back."""
    frame = sys._getframe(2)
    place = frame.f_code.co_filename, frame.f_lineno
    keys = [_stateless_key(part) for part in parts]
    if options or None in keys:
        return kind(place, *parts, options)
    key = (kind, place, *keys)
    if (found := _remembered.get(key)) is None:
        for oldest in list(_remembered)[: -_MAX_REMEMBERED + 1]:
            _remembered.pop(oldest, None)
        # The parts are kept with it, since the key has their addresses.
        found = _remembered[key] = kind(place, *parts, options), parts
    made: Made = found[0]
    return made


class Map(TracedKernel):
    """A kernel that `hk.map` returns. It is called as `(queue, out, *arguments)`."""

    def __init__(self, place: Place, function: Function, options: dict[str, Any]) -> None:
        """Use `hk.map`."""
        _require_function(function, "the function of a map")
        self._recipe = place, function, options
        super().__init__(_stub("map", place, lambda out, *arguments: None), **options)

    def _new_job(self, constants: tuple[constant | None, ...], *more: Any) -> Job:
        from ._translate.algorithms import record_map

        place, function, _ = self._recipe
        job = super()._new_job(constants, *more)
        _core.make_map(job.tracer, *place)
        return job._replace(settings=job.settings._replace(body=functools.partial(record_map, function)))

    def __repr__(self) -> str:
        return f"<hotkern.Map of {_name_of(self._recipe[1])}>"

    def __reduce__(self) -> Any:
        return Map, self._recipe


class Passes:
    """The kernels of an algorithm for one set of constants, by the arguments' types. The extension looks them up."""

    def __init__(self, owner: _Algorithm, tracer: Tracer, settings: Settings) -> None:
        self.combine, self.identity, self.transform = owner._combine, owner._identity, owner._transform
        self.by_types: dict[bytes, tuple[_core.ReduceScan, np.dtype[Any]]] = {}
        self._place, self._tracer, self._settings = owner._place, tracer, settings

    def add(self, key: bytes, values: Any, out: np.dtype[Any] | None) -> tuple[_core.ReduceScan, np.dtype[Any]]:
        known = next((known for function, known in _KNOWN.items() if function is self.combine), _Known.NONE)
        if self.combine is None:  # a compaction counts the truths of its values
            identity, dtype = np.zeros((), np.int32), np.dtype(bool)
        else:
            grows = known == _Known.NONE or self.combine in _GROWING
            is_single = self._settings.single_precision
            given = self.identity
            if self.combine in (operator.and_, np.bitwise_and):
                given = with_all_bits(given, values)
            identity = typed_identity(given, values, out, may_grow=grows, single_precision=is_single)
            dtype = identity.dtype
        return self.by_types.setdefault(key, (_core.ReduceScan(self._tracer, identity, known, *self._place), dtype))


class _PassKernel(TracedKernel):
    """Sorts an algorithm's calls by their constants, and notices when a global that it read has changed."""

    def __init__(self, make_passes: Callable[[Tracer, Settings], Passes], stub: Function, **options: Any) -> None:
        self._make_passes = make_passes
        super().__init__(stub, **options)

    def _new_job(self, constants: tuple[constant | None, ...], *more: Any) -> Job:
        job = super()._new_job(constants, *more)
        passes: Any = self._make_passes(job.tracer, job.settings)
        return job._replace(settings=job.settings._replace(body=passes))

    def _adapt(self, error: BaseException, arguments: Sequence[Any], keywords: dict[str, Any]) -> bool:
        """Its passes cannot be translated on trial, so after an error all numbers within tuples become constants."""
        numbers = self._parts_in([each for each in arguments if not is_queue(each)], keywords).numbers
        self._needs.constants |= set(numbers)
        return bool(numbers) or hasattr(error, "_is_question")


class _Algorithm:
    _name = ""

    def __init__(
        self, place: Place, combine: Any, identity: Any, transform: Function | None, options: dict[str, Any]
    ) -> None:
        self._recipe = place, combine, identity, transform, options
        if transform is not None:
            _require_function(transform, f"the function that gives the values of {self._name}")
        for size in options.keys() & {"global_size", "at_least", "groups", "global_offset", "cluster"}:
            raise ArgumentError(f"{self._name} chooses its own sizes, so it takes no {size}")
        # With a NaN, Python's own give a result that depends on how the values are grouped.
        if not isinstance(identity, tuple):
            combine = np.maximum if combine is builtins.max else np.minimum if combine is builtins.min else combine
        if isinstance(identity, (bool, np.bool_)) and combine in _GROWING:
            identity = int(identity)
        elif combine in _LOGICAL:
            identity = bool(identity)
        self._place, self._combine, self._identity, self._transform = place, combine, identity, transform
        stub = _stub(self._name, place, lambda *arguments: None)
        self._kernel = _PassKernel(functools.partial(Passes, self), stub, **options)

    def clear(self) -> None:
        """Drops the traces, and with them their programs and their hold on any context."""
        self._kernel.clear()

    def _run(self, operation: str, outputs: int, arguments: tuple[Any, ...], axis: Any = None, **order: Any) -> Any:
        if arguments and isinstance(arguments[0], MultiQueue):
            raise ArgumentError(f"{self._name} runs on one device. Call it for each part, with that device's queue")

        def attempt() -> Any:
            job, passed, waited = self._kernel._resolve(list(arguments), {})
            result = _core.run_algorithm(job, operation, outputs, _as_axis(axis), *passed, **order)
            if waited is not None:
                waited.finish()
            return result

        return self._kernel._adapting(attempt, arguments, {})

    def __repr__(self) -> str:
        _, combine, identity, transform, _ = self._recipe
        parts = [] if combine is None else [_name_of(combine), repr(identity)]
        parts += [] if transform is None else [_name_of(transform)]
        return f"<hotkern.{type(self).__name__}{' of ' if parts else ''}{', '.join(parts)}>"

    def __reduce__(self) -> Any:
        return type(self), self._recipe


def _as_axis(axis: Any) -> int | None:
    if axis is not None and (isinstance(axis, bool) or not hasattr(axis, "__index__")):
        raise ArgumentError(f"an axis is one integer or None, not {axis!r}. To reduce several, reshape the array")
    return None if axis is None else operator.index(axis)


class Reduction(_Algorithm):
    """What `hk.reduce` returns. Safe to share among threads."""

    _name = "reduce"

    def __call__(self, /, *arguments: object, axis: int | None = None, wait_for: Events | None = None) -> Any:
        """`(queue, *arguments)` waits, and returns a NumPy scalar, or a tuple for an identity that is one.

        With an axis it returns a new `hk.Array` at once.
        """
        result, queue = self._run("reduce", 0, arguments, axis, wait_for=wait_for)
        if axis is not None:
            return result
        total = result.to_host(queue)[()]
        if not isinstance(self._identity, tuple):
            return total
        return getattr(self._identity, "_make", tuple)(total)

    def into(
        self, /, *arguments: object, axis: int | None = None, wait_for: Events | None = None, event: bool = False
    ) -> Event | None:
        """`(queue, out, *arguments)` returns at once.

        `out` has one element, or the arrays' shape without the axis, or with an extent of 1 there.
        """
        done: Event | None = self._run("reduce", 1, arguments, axis, wait_for=wait_for, event=event)
        return done


class Scan(_Algorithm):
    """What `hk.scan` returns. Its calls go in row-major order, and may write over their input."""

    _name = "scan"

    def inclusive(self, /, *arguments: object, wait_for: Events | None = None, event: bool = False) -> Event | None:
        """`(queue, out, *arguments)` returns at once. `out[i]` combines the values up to and including the i-th."""
        done: Event | None = self._run("inclusive", 1, arguments, wait_for=wait_for, event=event)
        return done

    def exclusive(self, /, *arguments: object, wait_for: Events | None = None, event: bool = False) -> Event | None:
        """`(queue, out, *arguments)` returns at once. `out[i]` combines the values before the i-th."""
        done: Event | None = self._run("exclusive", 1, arguments, wait_for=wait_for, event=event)
        return done


class Compaction(_Algorithm):
    """What `hk.compact` returns. It writes to the front of `out`, in row-major order, and leaves the rest as it is."""

    _name = "compact"

    def __call__(self, /, *arguments: object, wait_for: Events | None = None) -> int:
        """`(queue, out, *arguments)` copies the first array's elements for which the predicate holds.

        It waits, and returns their number. Raises ArgumentError if that exceeds the size of `out`.
        """
        return int(self._run("elements", 1, arguments, wait_for=wait_for))

    def indices(self, /, *arguments: object, wait_for: Events | None = None) -> int:
        """As a call, but it writes the elements' row-major indices."""
        return int(self._run("indices", 1, arguments, wait_for=wait_for))

    def into(self, /, *arguments: object, wait_for: Events | None = None, event: bool = False) -> Event | None:
        """`(queue, out, count, *arguments)` returns at once, and leaves the number in an array of one integer.

        What `out` has no room for is counted, but not written.
        """
        done: Event | None = self._run("elements", 2, arguments, wait_for=wait_for, event=event)
        return done

    def indices_into(self, /, *arguments: object, wait_for: Events | None = None, event: bool = False) -> Event | None:
        """As `into`, but it writes the elements' row-major indices."""
        done: Event | None = self._run("indices", 2, arguments, wait_for=wait_for, event=event)
        return done


def map(function: Function, /, **options: Any) -> Map:
    """Makes a kernel that sets each element of its first array: `hk.map(lambda v, k: v // k)(queue, y, x, 7)`.

    The function gets one element of each further array, and other arguments as they are. The arrays have one shape,
    and may overlap. The options are those of `hk.kernel`.
    """
    return _made(Map, (function,), options)


def _require_combinable(combine: object, identity: object) -> None:
    _require_function(combine, "what combines two values")
    if any(combine is function for function in (*_NOT_ASSOCIATIVE, *_NOT_ASSOCIATIVE_UFUNCS)):
        raise ArgumentError(f"{_name_of(combine)} is not associative, so a device cannot group its operands freely")
    if isinstance(identity, tuple) and any(combine is function for function in _KNOWN):
        raise ArgumentError(f"{_name_of(combine)} does not combine tuples part by part. Give a function that does")
    for part in identity if isinstance(identity, tuple) else (identity,):
        if not isinstance(part, (int, float, complex, np.generic)):
            raise ArgumentError(f"an identity is a number, a NumPy scalar or a tuple of them, not {part!r}")


def reduce(combine: Function, identity: Any, transform: Function | None = None, **options: Any) -> Reduction:
    """Makes a reduction: `hk.reduce(operator.add, 0)(queue, x)`.

    `combine` must be associative, and leave a value as it is when given `identity`. It need not commute. `transform`
    makes each value from the arguments, as a map's function does. On one device the result is the same at every call.
    The options are those of `hk.kernel`, with `local_size` as the only size.
    """
    _require_combinable(combine, identity)
    return _made(Reduction, (combine, identity, transform), options)


def scan(combine: Function, identity: Any, transform: Function | None = None, **options: Any) -> Scan:
    """Makes a prefix scan: `hk.scan(max, 0).inclusive(queue, y, x)`. The parameters are as for `reduce`."""
    _require_combinable(combine, identity)
    return _made(Scan, (combine, identity, transform), options)


def compact(predicate: Function | None = None, /, **options: Any) -> Compaction:
    """Makes a compaction: `count = hk.compact(lambda v: v > 0)(queue, out, x)`.

    With no predicate it keeps the elements that are not zero. The options are as for `reduce`.
    """
    return _made(Compaction, (None, None, predicate), options)


def _find_extreme(
    wants_largest: bool, arguments: tuple[Any, ...], axis: Any, out: object, wait_for: Events | None
) -> Any:
    where = list(arguments[:1]) if arguments and is_queue(arguments[0]) else []
    array, *rest = arguments[len(where) :] or (None,)
    if len(rest) > (axis is None):
        raise ArgumentError("argmin and argmax take a queue, one array and perhaps an axis")
    axis = _as_axis(rest[0] if rest else axis)
    waits = bool(where) and isinstance(where[0], Context)
    if waits:
        where = [Queue(where[0], wait_for_memory=True)]
    outputs = [] if out is None else [out]
    result = _core.find_extreme(wants_largest, len(outputs), axis, *where, *outputs, array, wait_for=wait_for)
    if waits:
        where[0].finish()
    if out is not None:
        return out
    positions, queue = result
    return positions if axis is not None else positions.item(queue)


def argmax(*arguments: object, axis: int | None = None, out: object = None, wait_for: Events | None = None) -> Any:
    """`(queue, array)` waits, and returns the row-major index of the largest element.

    With an axis it returns the positions along it at once, as a new `hk.Array` of int64. With `out` it writes there,
    and returns that at once. As in NumPy, the first of equal elements wins, and a NaN beats every number.
    """
    return _find_extreme(True, arguments, axis, out, wait_for)


def argmin(*arguments: object, axis: int | None = None, out: object = None, wait_for: Events | None = None) -> Any:
    """As `argmax`, for the smallest element. Here too a NaN beats every number."""
    return _find_extreme(False, arguments, axis, out, wait_for)
