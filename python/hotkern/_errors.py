"""Everything that hotkern raises or warns of."""


class Error(RuntimeError):
    """The base of hotkern's exceptions. The message says what failed, where, and what to do."""


class BuildError(Error):
    """A program could not be built. The message holds the compiler's log, with the user's own files and lines."""


class TraceError(BuildError):
    """A decorated function breaks a rule of the kernel language, or the device's compiler refused its text."""

    file: str = ""
    line: int = 0


class BoundsError(Error):
    """An int has outgrown what a kernel can compute, or checked mode found a stray index or an undefined division."""

    file: str = ""
    line: int = 0


class ArgumentError(Error, TypeError, ValueError):
    """A call was refused before it reached the device: an argument, a size or a handle does not fit."""


class DeviceError(Error):
    """No device fits, or a driver reported a failure."""

    code: int = 0
    """The driver's `cl_int` or `CUresult`; 0 where the failure is not a driver's."""


class HotkernWarning(UserWarning):
    """Something is amiss, such as a cache folder that cannot be written, but the work goes on."""


class CompilerWarning(HotkernWarning):
    """What the device compiler said of a program that it did build. A cache hit warns again."""


for _class in (Error, BuildError, TraceError, BoundsError, ArgumentError, DeviceError, HotkernWarning, CompilerWarning):
    _class.__module__ = "hotkern"
