"""`hk.tune` and `hk.measure`. The library does the work; this checks the options and binds decorated kernels' calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType, SimpleNamespace
from typing import TYPE_CHECKING, Any, overload

from . import _core
from ._core import Array, Context, PreparedLaunch, Queue, Source, Timing, TunedKernel
from ._errors import ArgumentError
from ._processes import flush_when_a_child_ends
from ._search import Point, Space
from ._size_functions import EVERY_VALUE, values_read, watches

if TYPE_CHECKING:
    from ._hints import ContextLike
    from ._kernel import Job, TracedKernel
    from ._progress import LongBuild
    from ._tune_results import TuneProgress

_OPTIONS = {
    "seed": 0,
    "check": True,
    "tolerance": None,
    "absolute_tolerance": None,
    "cold_cache": False,
    "retune": False,
    "version": "",
}
_HAS_VARARGS = 4


def _copy_of(kernel: TracedKernel) -> TracedKernel:
    """The same kernel with traces of its own, which go when it does."""
    copy = type(kernel).__new__(type(kernel))
    vars(copy).update(vars(kernel))
    copy.clear()
    return copy


def _text_of_functions(values: list[Any]) -> str:
    """The syntax of the functions among the values, and of those of their own package that they name.

    A result's key needs it, since one point's trace lacks the branches that only other points take, and nothing
    else shows a change to the reference.
    """
    import ast

    from ._kernel import TracedKernel
    from ._translate.errors import Refusal
    from ._translate.source import definition_of

    def unwrapped(value: Any) -> Any:
        if isinstance(value, (partial, MethodType)):
            return unwrapped(value.func if isinstance(value, partial) else value.__func__)
        return value.__wrapped__ if isinstance(value, TracedKernel) else value

    def functions_in(given: Iterable[Any]) -> list[FunctionType]:
        return [each for each in map(unwrapped, given) if isinstance(each, FunctionType)]

    def spelt(node: ast.AST) -> str:
        """Unlike `ast.dump` and `ast.unparse`, this is the same in every version of Python."""
        plain = [value for _, value in ast.iter_fields(node) if isinstance(value, (str, int, float, complex))]
        return f"{type(node).__name__} {sum(1 for _ in ast.iter_child_nodes(node))} {plain!a}"

    def package_of(function: FunctionType) -> str:
        return str(function.__module__).partition(".")[0]

    functions = functions_in(values)
    texts: list[str] = []
    for function in functions:  # the list grows
        try:
            definition = definition_of(function)
        except Refusal:  # a point that calls it is refused in these words
            continue
        nodes = list(ast.walk(definition))
        texts.extend(map(spelt, nodes))
        named = [function.__globals__.get(node.id) for node in nodes if isinstance(node, ast.Name)]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it has no value yet
                named.append(cell.cell_contents)
        for other in functions_in(named):
            if other not in functions and package_of(other) == package_of(function):
                functions.append(other)
    return "\n".join(texts)


class _Variant:
    """A decorated kernel at one point."""

    def __init__(self, traced: _Traced, point: Point, given: list[Any]) -> None:
        from ._kernel import _as_constant
        from ._language import constant

        self._kernel = _copy_of(traced.kernel)
        self.places = traced.places(len(given))
        self._values = [constant(point[name]) for name in traced.tuned]
        self._constants = [(place, value) for place, value in enumerate(given) if _as_constant(value)]
        self.job = self._kernel._job_for(self._with_point(given))[0]

    def _with_point(self, given: list[Any]) -> list[Any]:
        arguments = list(given)
        for place, value in zip(self.places, self._values, strict=True):
            arguments.insert(place, value)
        return arguments

    def _call(self, given: list[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The arguments by position, and those that only keywords can give."""
        arguments, code = self._with_point(given), self._kernel.__wrapped__.__code__
        count = len(arguments) - code.co_kwonlyargcount
        return arguments[:count], dict(zip(code.co_varnames[code.co_argcount :], arguments[count:], strict=False))

    def job_for(self, given: list[Any]) -> Job:
        """Equal constants may be other objects, and a new trace must read today's."""
        if all([given[place] is value for place, value in self._constants]):
            return self.job
        return self._kernel._job_for(self._with_point(given))[0]

    def adapt(self, error: BaseException, given: list[Any]) -> bool:
        """Whether the call is to be bound again, since the translator has found that it must know more of it."""
        return self._kernel._adapt(error, *self._call(given))

    def prepare(self, queue: Queue | None, given: list[Any], sizes: dict[str, Any]) -> PreparedLaunch:
        arguments, keywords = self._call(given)
        return self._kernel.prepare(*([] if queue is None else [queue]), *arguments, **keywords, **sizes)


class _Traced:
    """A decorated kernel whose last parameters a space fills. Calls leave those out."""

    def __init__(self, kernel: TracedKernel, space: Space | None, has_sizes: bool) -> None:
        self.kernel = _copy_of(kernel)
        # Its variants share what the translator must know of the arguments, so they all take the same ones.
        self.kernel._needs = type(kernel._needs)()
        code = kernel.__wrapped__.__code__
        self._names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self._positional = code.co_argcount
        wanted = [name for name in (space._values if space else ()) if name != "local_size"]
        self.tuned = [name for name in self._names if name in wanted]
        if not has_sizes and (unused := [name for name in wanted if name not in self.tuned]):
            raise ArgumentError(f"the space has {unused[0]}, which is no parameter of the kernel {kernel.__name__}")
        given = [name for name in self._names if name not in self.tuned]
        count = len(set(given) & set(self._names[: self._positional]))
        has_varargs = bool(code.co_flags & _HAS_VARARGS)
        if list(self._names[:count]) != given[:count] or (count < self._positional and has_varargs):
            raise ArgumentError(f"the kernel {kernel.__name__} must have its tuned parameters last, or after a *")
        self.usual_count = count if count == len(given) and not has_varargs else None
        self.named_count = len(given)
        self._tracers: dict[int, object] = {}  # kept, so that no other gets the same address

    def places(self, given: int) -> list[int]:
        """Of the tuned parameters, among all arguments of a call that gives so many."""
        extra = given + len(self.tuned) - len(self._names)
        return [place + (extra if place >= self._positional else 0) for place in map(self._names.index, self.tuned)]

    def variant(self, point: Point, given: list[Any]) -> _Variant:
        return _Variant(self, point, given)

    def bind(self, arguments: list[Any], keywords: dict[str, Any]) -> tuple[tuple[Any, ...], tuple[Any, ...], int, Any]:
        """For a call: its queue and arguments with None for constants, its arguments, a number for those constants, and
        a queue to wait for. Only launch keywords are left."""
        from ._language import constant

        where, waited = self.kernel._take_queue(arguments), None
        if where and isinstance(context := where[0], Context):
            queues = self.kernel._queues
            where = [waited := queues.get(context) or queues.setdefault(context, Queue(context, wait_for_memory=True))]
        if twice := [name for name in self.tuned if name in keywords]:
            raise ArgumentError(f"{twice[0]} is tuned, so a call of the kernel {self.kernel.__name__} leaves it out")
        keywords.update(dict.fromkeys(self.tuned, unknown := constant(None)))
        bound = self.kernel._bind(arguments, keywords)
        # This job is never traced. It stands for the call's constants.
        job, passed = self.kernel._job_for(bound)
        is_usual = self.usual_count is not None and sum(map(bool, job.constants)) == len(self.tuned)
        identity = 0 if is_usual and not self.kernel._needs.extents else id(job.tracer)
        self._tracers[identity] = job.tracer
        passed = [value for place, value in enumerate(passed) if place >= len(bound) or bound[place] is not unknown]
        return (*where, *passed), tuple([value for value in bound if value is not unknown]), identity, waited


def _giving_sizes(option: str, given: Any) -> Callable[..., dict[str, Any]]:
    given = dict(given) if isinstance(given, Mapping) else given

    def sizes(point: Point, *arguments: object) -> dict[str, Any]:
        made = given(point, *arguments) if callable(given) else given
        if not isinstance(made, Mapping):
            raise TypeError(f"{option} must give a dict such as {{'global_size': n}}, and gives {made!r}")
        return dict(made)

    return sizes


def _giving_static_sizes(given: Any) -> Callable[..., tuple[Any, Any]]:
    sizes = _giving_sizes("static_sizes", given)

    def pair(point: Point, *arguments: object) -> tuple[Any, Any]:
        made = sizes(point, *arguments)
        if "global_size" not in made or not made.keys() <= {"global_size", "local_size"}:
            raise TypeError(f"static_sizes must give global_size, and perhaps local_size. It gives {made!r}")
        return made["global_size"], made.get("local_size")

    return pair


def _key_text(value: object) -> str:
    """The same in every process."""
    if isinstance(value, (tuple, list)):
        return f"({', '.join(map(_key_text, value))})"
    if isinstance(value, (set, frozenset)) or " at 0x" in (text := str(value)):
        raise TypeError(
            f"key must give numbers, texts or tuples of them, which other processes can match, not {value!r}"
        )
    return text


def on_device(queue: Queue, array: Any) -> Array:
    """For `set_constant`."""
    return array if isinstance(array, Array) else Array(queue, array)


class _ProgressDisplay:
    """Shows a tuning as a long build is shown."""

    def __init__(self) -> None:
        self._line: LongBuild | None = None

    def __call__(self, progress: TuneProgress) -> None:
        from ._progress import LongBuild

        line = self._line = self._line or LongBuild()
        if progress.is_over:
            self._line = None
            line.end()
        else:
            line.tell(str(progress), progress.seconds)


@overload
def tune(
    context: ContextLike, source: Source, name: str, space: Space | None = None, /, **options: Any
) -> TunedKernel: ...
@overload
def tune(kernel: TracedKernel, space: Space | None = None, /, **options: Any) -> TunedKernel: ...
def tune(
    *subject: Any,
    space: Any = None,
    sizes: Any = None,
    static_sizes: Any = None,
    local_memory: Callable[..., int] | None = None,
    key: Callable[..., object] | None = None,
    reference: Callable[..., object] | None = None,
    writes: Callable[..., Iterable[object]] | Iterable[object] | None = None,
    trials: int | None = None,
    seconds: float | None = None,
    progress: Callable[[TuneProgress], object] | bool = True,
    **options: Any,
) -> TunedKernel:
    """A kernel that tunes itself: `hk.tune(context, source, name, space)`, or `hk.tune(decorated_kernel, space)`.

    A point's values reach a source as defines and as a template's values, and a decorated kernel as its parameters of
    those names. The parameter `local_size` is the launch's local size, and with no space only that is tuned.

    `sizes(point, *arguments)` gives a dict of launch keywords. In its place, `static_sizes` gives the `global_size` and
    `local_size` of a static kernel. `local_memory(point, *arguments)` gives bytes of dynamic local memory, which follow
    the last argument. Calls share a result if their types and `key(*arguments)` are equal; with no key, if their sizes
    are near. These functions must not depend on the arrays' contents.

    A candidate is dropped if its result is not that of `reference(queue, *arguments)`, or else of the first point,
    within `tolerance` and `absolute_tolerance`; `check=False` turns that off. `writes(*arguments)` lists the arrays
    that the kernel writes through addresses which its signature does not show.

    The budget is `trials`, 100 by default, or `seconds`. `seed` is the search's. With `cold_cache`, the device's
    last-level cache is emptied before each run. With `retune`, stored results are replaced, and those of another
    `version`, which is any text, are not used. `progress` is False, or a function that gets a TuneProgress. Any other
    keyword is one of Program's.
    """
    count = 3 if len(subject) > 1 and isinstance(subject[1], Source) else 1
    if len(subject) == count + 1 and space is None:
        space = subject[count]
    elif len(subject) != count or (count == 3 and not isinstance(subject[2], str)):
        raise ArgumentError("tune takes a context, a source, a kernel's name and a space; or an @hk.kernel and a space")
    if space is not None and not isinstance(space, Space):
        if not isinstance(space, Mapping):
            raise ArgumentError(f"tune: the space must be an hk.Space, not a {type(space).__name__}")
        space = Space(space)
    if (trials is not None and trials < 1) or (seconds is not None and not seconds > 0):
        raise ArgumentError("tune: give at least one trial, and seconds above 0")
    for option, function in (("local_memory", local_memory), ("key", key), ("reference", reference)):
        if function is not None and not callable(function):
            raise ArgumentError(f"tune: {option} must be a function, not a {type(function).__name__}")
    listed = None if writes is None or callable(writes) else list(writes)
    settings = SimpleNamespace(
        **{option: options.pop(option, default) for option, default in _OPTIONS.items()},
        sizes=None if sizes is None else _giving_sizes("sizes", sizes),
        static_sizes=None if static_sizes is None else _giving_static_sizes(static_sizes),
        local_memory=local_memory,
        key=None if key is None else lambda *given: _key_text(key(*given)),
        reference=reference,
        writes=writes if writes is None or callable(writes) else lambda *_: listed,
        trials=trials or 0,
        seconds=seconds or 0,
        progress=progress if callable(progress) else _ProgressDisplay() if progress else None,
        build=options,
        watches=lambda: watches((sizes, static_sizes, local_memory, key)),
    )
    read = values_read(sizes, 1) | values_read(static_sizes, 1) | values_read(local_memory, 1) | values_read(key, 0)
    flush_when_a_child_ends()
    if reference is not None and settings.check:
        settings.version = f"{settings.version}\n{_text_of_functions([reference])}"
    if count == 3:
        return _core.make_tuned(subject[0], subject[1], subject[2], space, settings, read)

    from ._kernel import TracedKernel

    if not isinstance(kernel := subject[0], TracedKernel):
        raise ArgumentError(
            f"tune cannot build variants of a {type(kernel).__name__}. Give it a context, a source and the kernel's "
            "name, or an @hk.kernel"
        )
    if options:
        raise TypeError(f"tune has no option {min(options)!r}. A decorated kernel's build options go to @hk.kernel")
    traced = _Traced(kernel, space, sizes is not None)
    values = [value for name in traced.tuned for value in space._values[name]]
    settings.version = f"{settings.version}\n{_text_of_functions([kernel, *values])}"
    # The numbers in tuples and objects are passed after the other arguments.
    read |= (-1 << min(traced.named_count, 63)) & EVERY_VALUE
    return _core.make_tuned(None, traced, kernel._name, space, settings, read)


@overload
def measure(launch: PreparedLaunch, /, **options: Any) -> Timing: ...
@overload
def measure(launches: Sequence[PreparedLaunch], /, **options: Any) -> list[Timing]: ...
@overload
def measure(queue: object, work: Callable[[], object], /, **options: Any) -> Timing: ...
def measure(
    subject: Any,
    work: Any = None,
    /,
    *,
    cold_cache: bool = False,
    precision: float = 0.01,
    seconds: float = 1,
    **others: Any,
) -> Any:
    """Times work with the device's events, after a warm-up: `hk.measure(kernel.prepare(queue, ...))`.

    A prepared launch runs on copies of the arrays that it may write, so they stay as they are. A list of them is timed
    in turns, until their order is clear. `hk.measure(queue, work)` times whatever `work()` enqueues, and restores
    nothing.

    Runs are repeated until the median is known to within the share `precision`, or `seconds` are over. With
    `cold_cache`, the device's last-level cache is emptied before each.
    """
    if others:
        raise TypeError(f"measure has no option {min(others)!r}. It takes cold_cache, precision and seconds")
    if work is not None:
        return _core.measure_work(subject, work, cold_cache, precision, seconds)
    launches = list(subject) if isinstance(subject, (list, tuple)) else [subject]
    if not all(isinstance(launch, PreparedLaunch) for launch in launches):
        raise ArgumentError("measure takes what a kernel's `prepare` gives, a list of those, or a queue and a function")
    timings = _core.measure_prepared(launches, cold_cache, precision, seconds)
    return timings[0] if isinstance(subject, PreparedLaunch) else timings
