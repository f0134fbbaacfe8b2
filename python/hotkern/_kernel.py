"""`@hk.kernel`: tells a call's constants from its other arguments, and keeps the traces for each set of them."""

from __future__ import annotations

import enum
import functools
import itertools
from collections.abc import Callable, Hashable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast, overload

import numpy as np

from . import _core, _show_to_compilers
from ._core import Argument, Array, Buffer, Context, MultiArray, PreparedLaunch, Program, Queue, Tracer, Type
from ._errors import ArgumentError, Error, TraceError
from ._interop import is_from, is_pyopencl, is_queue, name_of_type
from ._language import constant
from ._per_device import PerDevice
from ._signature import Settings, annotations_of
from ._spread import Needs, Owner, Path, Record, Spread, has_parts, slots_in
from ._types import dtype_named, type_of

if TYPE_CHECKING:
    from ._hints import ContextLike

_SIZES = ("global_size", "at_least", "groups", "local_size", "global_offset", "cluster")
_LAUNCH_KEYWORDS = frozenset((*_SIZES, "wait_for", "event", "cooperative", "dependent"))
_PASSED_TYPES = _core.passed_types()  # classes whose instances are no constants
_NOT_COMPILED = ("no bundle has it", "the cache mode is 'require'")  # in the errors of builds that may not compile
_MAX_JOBS = 256
_HAS_VARARGS, _HAS_VARKEYWORDS = 4, 8

_Result = TypeVar("_Result")


class Job(NamedTuple):
    """A kernel for one set of constants. The extension reads the fields by their positions."""

    tracer: Tracer
    checks: list[Any]  #: Specialisation checks, which the translator adds to and never removes
    settings: Settings
    constants: tuple[constant | None, ...]
    sizes: Callable[[list[Any]], dict[str, Any]] | None
    integer_parameters: tuple[tuple[int, str, Type], ...]  #: Those whose annotations the extension checks
    sized_by: frozenset[int]  #: The positions of the arguments that the size functions take
    #: For a prepared launch's `set`: it gives the positions and the values that a new argument is passed as
    parts_of: Callable[[int, Any], list[tuple[int, Any]]] | None = None


def _as_constant(value: object) -> constant | None:
    kind = type(value)
    if kind in _PASSED_TYPES:
        return None
    if isinstance(value, constant):
        return value
    if value is None or has_parts(value) or callable(value) or isinstance(value, (str, np.dtype, enum.Enum)):
        return constant(value)
    if is_pyopencl(value, "LocalMemory"):
        raise ArgumentError("a decorated kernel needs a dtype, which a LocalMemory lacks. Pass hk.local(count, dtype)")
    if is_pyopencl(value, "MemoryObjectHolder"):
        raise ArgumentError(
            f"a decorated kernel needs a dtype, which a {name_of_type(value)} lacks. "
            "Pass a pyopencl.array.Array or an hk.Array"
        )
    _PASSED_TYPES.add(kind)
    return None


def _taken_by(rule: Callable[..., Any], names: Sequence[str]) -> Sequence[int]:
    """The arguments that a size function gets: those that its parameters name, or all if it has other names."""
    if isinstance(rule, FunctionType) and not rule.__code__.co_flags & _HAS_VARARGS:
        wanted = rule.__code__.co_varnames[: rule.__code__.co_argcount]
        if set(wanted) <= set(names):
            return [names.index(name) for name in wanted]
    return range(len(names))


def _planned(value: Any) -> tuple[Any, int, bool, bool] | None:
    """The type and rank of an array that `source` and `compile` need not touch, and whether it is strided and large."""
    if isinstance(value, np.ndarray) and value.ndim:
        return type_of(value.dtype), value.ndim, False, value.size > 2**30
    if isinstance(value, (Array, Argument, Buffer, int, float, complex, np.generic, np.ndarray)) or value is None:
        return None
    if is_from(type(value), "torch"):
        element = type_of(dtype_named(str(value.dtype).removeprefix("torch.")))
        return element, value.ndim, not value.is_contiguous(), value.numel() > 2**30
    layout = getattr(value, "__cuda_array_interface__", None)
    if layout is None and not all(hasattr(value, name) for name in ("dtype", "shape", "strides")):
        raise ArgumentError(f"no kernel takes a {type(value).__name__}. Pass a number or an array, or use hk.constant")
    layout = layout or {"typestr": value.dtype, "shape": value.shape, "strides": value.strides}
    dtype, shape = np.dtype(layout["typestr"]), layout["shape"]
    dense = [dtype.itemsize * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    is_strided = any(
        n > 1 and step != own for n, step, own in zip(shape, layout.get("strides") or dense, dense, strict=False)
    )
    return type_of(dtype), len(shape), is_strided, bool(np.prod(shape) > 2**30)


def _extent_of(arguments: list[Any], position: int, axis: int) -> int | None:
    shape = getattr(arguments[position], "shape", ()) if position < len(arguments) else ()
    return int(shape[axis]) if axis < len(shape) else None


def _parts_of(job: Job, index: int, value: Any) -> list[tuple[int, Any]]:
    from ._translate import same

    own = len(job.constants) - job.settings.added_count
    if index >= own:
        raise ArgumentError(f"there is no argument {index}: the launch has {own}, counted from 0")
    old = job.constants[index]
    if old is None or not (slots := slots_in(old.value)):
        return [(index, value)]
    if index in job.sized_by:
        raise ArgumentError(f"argument {index} gives the launch its size. Prepare the launch again")
    spread = Spread(job.settings.needs, first_slot=slots[0])
    is_owner = isinstance(old.value, Record) and not old.value.is_whole
    if not same(spread.outline(Owner(value) if is_owner else value, (index,)), old.value):
        raise ArgumentError(f"argument {index} must keep its parts and its constants. Prepare the launch again")
    return list(enumerate(spread.values, own + slots[0]))


def _sizes_with(sizes: Callable[[list[Any]], Any], constants: Sequence[constant | None], passed: list[Any]) -> Any:
    """A size function gets a constant, or an argument with parts, as the caller gave it."""
    given = [each.value if each else argument for each, argument in zip(constants, passed, strict=False)]
    return sizes([each.value if isinstance(each, Owner) else each for each in given])


class TracedKernel(_core.TracedCallable):
    """A Python function as a kernel: `kernel(queue, *arguments, global_size=n)`.

    It takes the keywords of any launch; with no size, it covers the first array that its ids index. Given a Context in
    place of a queue, it returns when the kernel has finished. It is translated once for each set of types, ranks and
    constants, and again when a global or a helper that it used has changed. Safe to share among threads.
    """

    __wrapped__: Any
    __name__: str
    __qualname__: str

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        checked: bool = False,
        exact: bool = False,
        single_precision: bool = False,
        **options: Any,
    ) -> None:
        """Makes a kernel of a `def` or a `lambda`. The options are those of `hk.kernel`."""
        function = function.__wrapped__ if isinstance(function, TracedKernel) else function
        if not isinstance(function, FunctionType):
            raise ArgumentError(f"a kernel is made from a def or a lambda, not from a {type(function).__name__}")
        if function.__code__.co_flags & _HAS_VARKEYWORDS:
            raise ArgumentError(f"the kernel {function.__name__} cannot take **keywords. Name its parameters")
        functools.update_wrapper(self, function)
        sizes = {key: options.pop(key) for key in _SIZES if key in options}
        self._size_rules = {key: value for key, value in sizes.items() if callable(value)}
        fixed = {key: value for key, value in sizes.items() if not callable(value)}
        self._name = name or function.__name__.strip("<>")
        # A compiler's warnings, such as of a result that is not used, would be about text that nobody wrote.
        given = options.get("options") or ()
        options["options"] = f"{given} -w" if isinstance(given, str) else [*given, "-w"]
        self._single_precision = single_precision
        self._options = checked, exact, fixed, options
        self._needs = Needs()
        self.clear()
        self._new_job(())  # refuses wrong options now, and not at the first call

    def clear(self) -> None:
        """Drops the traces, and with them their programs and their hold on any context."""
        self._jobs: dict[Hashable, Job] = {}
        self._usual: Job | None = None
        self._queues: dict[Context, Queue] = {}

    @property
    def trace_count(self) -> int:
        """How many traces it holds."""
        return sum(len(job.tracer) for job in list(self._jobs.values()))

    def source(self, *arguments: object, api: Literal["opencl", "cuda"] | None = None, **keywords: object) -> str:
        """The text that a call with such arguments would run: for `api`, else the first array's, else OpenCL.

        A NumPy array stands for a device array of its dtype and rank.
        """
        return self._planned(lambda job, *rest: _core.source_of_traced(job, api, *rest), arguments, keywords)

    def compile(self, context: ContextLike, /, *arguments: object, **keywords: object) -> Program:
        """Builds what a call with such arguments would run. They are as for `source`."""
        return self._planned(lambda job, *rest: _core.compile_traced(job, context, *rest), arguments, keywords)

    def prepare(self, /, *arguments: object, **keywords: Any) -> PreparedLaunch:
        """Checks and binds a launch once. It keeps today's trace, whatever happens to globals and helpers later."""
        given = list(arguments)
        where = self._take_queue(given)

        def attempt() -> PreparedLaunch:
            launch = dict(keywords)
            job, passed = self._job_for(self._bind(list(given), launch))
            if job.settings.added_count:
                job = job._replace(parts_of=functools.partial(_parts_of, job))
            return _core.prepare_traced(job, *where, *passed, **launch)

        return self._adapting(attempt, given, keywords)

    @property
    def is_method(self) -> bool:
        """Whether its first parameter is named `self`, so that an object binds it as it does a function."""
        code = self.__wrapped__.__code__
        return bool(code.co_argcount and code.co_varnames[0] == "self")

    def __get__(self, owner: object, cls: type | None = None) -> Any:
        return self if owner is None or not self.is_method else KernelMethod(self, owner)

    def __getitem__(self, sizes: object) -> Any:
        raise ArgumentError(
            f"kernel[blocks, threads](...) is Numba's. In hotkern, write {self.__name__}(queue, ..., groups=blocks, "
            "local_size=threads), or leave the sizes out"
        )

    def __repr__(self) -> str:
        return f"<hotkern.TracedKernel {self.__qualname__}>"

    def __reduce__(self) -> str:
        return self.__qualname__  # by its name, as a function is pickled

    def _resolve(self, arguments: list[Any], keywords: dict[str, Any]) -> tuple[Job, tuple[Any, ...], Queue | None]:
        """For a call: its job, its queue and arguments, and a queue to wait for. Only launch keywords are left."""
        where, waited = self._take_queue(arguments), None
        if where and isinstance(context := where[0], Context):
            waited = self._queues.get(context) or self._queues.setdefault(context, Queue(context, wait_for_memory=True))
            where = [waited]
        job, passed = self._job_for(self._bind(arguments, keywords))
        return job, (*where, *passed), waited

    def _take_queue(self, arguments: list[Any]) -> list[Any]:
        """Moves the first argument to the result, unless the queue is left out."""
        if arguments and is_queue(arguments[0]):
            return [arguments.pop(0)]
        if all(isinstance(argument, (Array, np.ndarray, int, float)) for argument in arguments):
            raise ArgumentError(f"the kernel {self.__name__} takes a queue or a context as its first argument")
        return []

    def _bind(self, arguments: list[Any], keywords: dict[str, Any]) -> list[Any]:
        """Completes the positional arguments, and adds the keyword-only ones. It takes them out of `keywords`."""
        function = self.__wrapped__
        code = function.__code__
        count, names = code.co_argcount, code.co_varnames
        if len(arguments) > count and not code.co_flags & _HAS_VARARGS:
            raise ArgumentError(f"the kernel {self.__name__} takes {count} arguments, and is given {len(arguments)}")
        defaults = function.__defaults__ or ()
        for position in range(min(len(arguments), count), count + code.co_kwonlyargcount):
            name = names[position]
            if name in keywords and position >= code.co_posonlyargcount:
                if name in _LAUNCH_KEYWORDS:
                    raise ArgumentError(
                        f"{name} is both a parameter of the kernel {self.__name__} and a launch keyword. "
                        "Rename the parameter, or give it by position"
                    )
                arguments.append(keywords.pop(name))
            elif count - len(defaults) <= position < count:
                arguments.append(defaults[position - count])
            elif name in (function.__kwdefaults__ or ()):
                arguments.append((function.__kwdefaults__ or {})[name])
            else:
                raise ArgumentError(f"the kernel {self.__name__} lacks its argument {name}")
        if not _LAUNCH_KEYWORDS.issuperset(keywords):
            name = min(keywords.keys() - _LAUNCH_KEYWORDS)
            problem = "is given twice the argument" if name in names[:count] else "has no parameter or launch keyword"
            raise ArgumentError(f"the kernel {self.__name__} {problem} {name}")
        return arguments

    def _spread(self, arguments: list[Any], constants: Sequence[constant | None]) -> tuple[list[Any], Spread]:
        """The constants, in which slots stand for the numbers and arrays that are to be passed, and those."""
        spread = Spread(self._needs)
        outlined = [
            constant(spread.outline(argument, (position,))) if each and has_parts(argument) else each
            for position, (each, argument) in enumerate(zip(constants, arguments, strict=True))
        ]
        return outlined + [None] * len(spread.values), spread

    def _job_for(self, arguments: list[Any]) -> tuple[Job, list[Any]]:
        """The job that is up to date, and the arguments with None for each constant and then their parts."""
        constants = tuple(map(_as_constant, arguments))
        if not any(constants) and not self._needs.extents:
            job = self._current_job(len(constants), lambda: self._new_job(constants))
            if not self.__wrapped__.__code__.co_kwonlyargcount:
                self._usual = job
            return job, arguments

        from ._translate import fingerprint

        outlined, spread = self._spread(arguments, constants)
        passed = [
            None if each else argument for each, argument in zip(constants, arguments, strict=True)
        ] + spread.values
        extents = {axis: _extent_of(passed, *axis) for axis in self._needs.extents}
        key = *[each and fingerprint(each.value) for each in outlined], *extents.items()
        job = self._current_job(key, lambda: self._new_job(tuple(outlined), spread.paths, extents))
        sizes = job.sizes and functools.partial(_sizes_with, job.sizes, constants)
        # Equal constants may be other objects, and a new trace must read today's.
        return job._replace(constants=tuple(outlined), sizes=sizes), passed

    def _current_job(self, key: Hashable, make: Callable[[], Job]) -> Job:
        job = self._jobs.get(key)
        if job is None or not _core.checks_hold(job):
            for oldest in list(self._jobs)[: -_MAX_JOBS + 1]:
                self._jobs.pop(oldest, None)
            job = self._jobs[key] = make()
        return job

    def _parts_in(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Spread:
        bound = self._bind(list(arguments), dict(keywords))
        return self._spread(bound, list(map(_as_constant, bound)))[1]

    def _adapt(self, error: BaseException, arguments: Sequence[Any], keywords: dict[str, Any]) -> bool:
        """Whether a call that raised is to be made again, since the translator now gets more of its arguments."""
        if hasattr(error, "_is_question"):
            self._usual = None
            return True
        if not isinstance(error, TraceError):
            return False
        if any(words in str(error) for words in _NOT_COMPILED):
            self._jobs, self._usual = {}, None
            return self._needs.switch_text(arguments, keywords)
        given = list(arguments[1:] if arguments and is_queue(arguments[0]) else arguments)
        parts, before = self._parts_in(given, keywords), self._needs.constants

        def translates(constants: frozenset[Path]) -> bool:
            self._needs.constants = constants
            while True:
                try:
                    job, planned, passed = self._plan(given, dict(keywords))
                    return bool(_core.source_of_traced(job, None, planned, *passed))
                except Error as failure:
                    if not hasattr(failure, "_is_question"):
                        return False

        def fewest(constants: frozenset[Path], candidates: list[Path]) -> frozenset[Path]:
            if translates(fewer := constants.difference(candidates)):
                return fewer
            half = len(candidates) // 2
            return fewest(fewest(constants, candidates[:half]), candidates[half:]) if half else constants

        # A number in a tuple or an object may be one that the host must know, such as a shared array's size.
        # Failing that, an object may be given to a function that runs only on the host.
        trials = (paths for paths in (parts.numbers, parts.objects and parts.numbers + parts.objects) if paths)
        needed = next(
            (fewest(before.union(paths), paths) for paths in trials if translates(before.union(paths))), before
        )
        self._needs.constants = needed
        if parts.numbers or parts.objects:
            self._jobs, self._usual = {}, None
        return needed != before

    def _adapting(self, attempt: Callable[[], _Result], arguments: Sequence[Any], keywords: dict[str, Any]) -> _Result:
        while True:
            try:
                return attempt()
            except TraceError as error:
                if not self._adapt(error, arguments, keywords):
                    raise

    def _planned(self, use: Callable[..., _Result], arguments: Sequence[Any], keywords: dict[str, Any]) -> _Result:
        def attempt() -> _Result:
            job, planned, passed = self._plan(arguments, dict(keywords))
            return use(job, planned, *passed)

        return self._adapting(attempt, arguments, keywords)

    def _new_job(
        self,
        constants: tuple[constant | None, ...],
        added: Sequence[Path] = (),
        extents: dict[tuple[int, int], int | None] | None = None,
        /,
    ) -> Job:
        function = self.__wrapped__
        code = function.__code__
        count, only = code.co_argcount, code.co_kwonlyargcount
        extra = [
            f"{code.co_varnames[count + only]}{number}" for number in range(len(constants) - len(added) - count - only)
        ]
        names = [*code.co_varnames[:count], *extra, *code.co_varnames[count : count + only]]
        rules = {key: (rule, _taken_by(rule, names)) for key, rule in self._size_rules.items()}

        def sizes(arguments: list[Any]) -> dict[str, Any]:
            return {key: rule(*[arguments[at] for at in taken]) for key, (rule, taken) in rules.items()}

        parts = ["_".join([names[cast(int, position)], *map(str, way)]) for position, *way in added]
        tracer = Tracer(self._name, names + parts, code.co_filename, code.co_firstlineno, *self._options)
        annotations = annotations_of(function)
        declared = [*names[:count], *[code.co_varnames[count + only] for _ in extra], *names[count + len(extra) :]]
        integers = tuple(
            (position, name, type_of(annotations[name]))
            for position, name in enumerate(declared[: len(constants) - len(added)])
            if issubclass(annotations.get(name, object), np.integer)
        )
        settings = Settings(
            function, annotations, self._single_precision, self._options[0], self._needs, extents or {}, len(added)
        )
        sized_by = frozenset(at for _, taken in rules.values() for at in taken)
        return Job(tracer, [], settings, constants, sizes if rules else None, integers, sized_by)

    def _written(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
        """Those of a call's arguments that the kernel writes. They are as for `source`."""
        written = self._planned(lambda job, *rest: _core.written_by_traced(job, "cuda", *rest), arguments, keywords)
        return list(itertools.compress(self._job_for(self._bind(list(arguments), dict(keywords)))[1], written))

    def _plan(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> tuple[Job, list[Any], list[Any]]:
        job, passed = self._job_for(self._bind(list(arguments), keywords))
        planned = []
        for position, value in enumerate(passed):
            if isinstance(value, (MultiArray, PerDevice)):
                value = value.part(0) if isinstance(value, MultiArray) else value[0]
            elif hasattr(type(value), "__hotkern_argument__"):
                value = value.__hotkern_argument__()
            if description := _planned(value):
                planned.append((position, *description))
            passed[position] = None if description else value
        return job, planned, passed

    if TYPE_CHECKING:

        def __call__(self, /, *arguments: object, **keywords: Any) -> Any:
            """Launches it, and returns an Event with `event=True`, else None."""


_show_to_compilers(TracedKernel)


class KernelMethod:
    """A kernel that is bound to an object: `solver.advance(queue, ...)`. All objects share the kernel's traces."""

    is_kernel_method = True

    def __init__(self, kernel: TracedKernel, owner: object) -> None:
        self.__func__, self.__self__ = kernel, owner

    def _with_owner(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        queues = int(bool(arguments) and is_queue(arguments[0]))
        return *arguments[:queues], Owner(self.__self__), *arguments[queues:]

    def __call__(self, /, *arguments: object, **keywords: Any) -> Any:
        """Launches it."""
        return self.__func__(*self._with_owner(arguments), **keywords)

    def prepare(self, /, *arguments: object, **keywords: Any) -> PreparedLaunch:
        """As a kernel's. The launch keeps the attributes that the object has now, and `self` is its argument 0."""
        return self.__func__.prepare(*self._with_owner(arguments), **keywords)

    def source(self, /, *arguments: object, **keywords: Any) -> str:
        """As a kernel's."""
        return self.__func__.source(Owner(self.__self__), *arguments, **keywords)

    def compile(self, context: ContextLike, /, *arguments: object, **keywords: object) -> Program:
        """As a kernel's."""
        return self.__func__.compile(context, Owner(self.__self__), *arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "__func__"), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.__self__, self.__func__.__name__)

    def __repr__(self) -> str:
        return f"<hotkern.TracedKernel {self.__func__.__qualname__} of {self.__self__!r}>"


@overload
def kernel(function: Callable[..., Any], /, **options: Any) -> TracedKernel: ...
@overload
def kernel(**options: Any) -> Callable[[Callable[..., Any]], TracedKernel]: ...
def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Makes a Python function a kernel: `@hk.kernel`, or `@hk.kernel(local_size=64)`.

    `global_size`, `at_least`, `groups`, `local_size`, `global_offset` and `cluster` are defaults that a call can
    override: sizes, or functions of the kernel's arguments. With `checked`, each launch waits, and raises BoundsError
    for an index out of bounds. With `exact`, no multiplication and addition are fused. With `single_precision`,
    Python's floats are float32, unless the kernel has a float64. `name` is for the printed text and for profilers.
    Any other keyword is one of Program's.
    """
    return functools.partial(TracedKernel, **options) if function is None else TracedKernel(function, **options)


@overload
def task(function: Callable[..., Any], /, **options: Any) -> TracedKernel: ...
@overload
def task(**options: Any) -> Callable[[Callable[..., Any]], TracedKernel]: ...
def task(function: Any = None, /, **options: Any) -> Any:
    """As `kernel`, for a single work-item."""
    return kernel(function, global_size=1, **options)
