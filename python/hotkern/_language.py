"""The functions that exist only within the function of an `hk.kernel`."""

from __future__ import annotations

from ._errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from numpy.typing import DTypeLike


def _outside(name: str) -> Error:
    return Error(f"hk.{name} exists only on a device. Call it in a function that is decorated with @hk.kernel")


class constant:
    """Wraps an argument so that the kernel gets it as a host value, and is specialised for each."""

    __slots__ = {"value": "The object that the kernel gets."}

    def __init__(self, value: object) -> None:
        """`value` is any object, such as a size that `hk.shared` needs or a list that a loop is unrolled over."""
        self.value = value

    def __repr__(self) -> str:
        return f"constant({self.value!r})"


def global_id(dimension: int = 0) -> int:
    """The work-item's index in the whole launch, with the offset."""
    raise _outside("global_id")


def local_id(dimension: int = 0) -> int:
    """The work-item's index in its group."""
    raise _outside("local_id")


def group_id(dimension: int = 0) -> int:
    """The group's index in the launch."""
    raise _outside("group_id")


def global_size(dimension: int = 0) -> int:
    """The number of work-items in the launch."""
    raise _outside("global_size")


def local_size(dimension: int = 0) -> int:
    """The number of work-items in a group."""
    raise _outside("local_size")


def group_count(dimension: int = 0) -> int:
    """The number of groups in the launch."""
    raise _outside("group_count")


def shared(dtype: DTypeLike, *shape: int | tuple[int, ...]) -> Any:
    """An uninitialised array that a group shares. The host must know its shape."""
    raise _outside("shared")


def per_thread(dtype: DTypeLike, *shape: int | tuple[int, ...]) -> Any:
    """An uninitialised array of the work-item's own. The host must know its shape."""
    raise _outside("per_thread")


def barrier() -> None:
    """Waits for the whole group, and makes its writes visible within it. All of its work-items must get here."""
    raise _outside("barrier")


def atomic_add(element: Any, value: Any, /) -> Any:
    """Adds to an element, as in `hk.atomic_add(bins[k], 1)`, and returns its old value."""
    raise _outside("atomic_add")


def atomic_sub(element: Any, value: Any, /) -> Any:
    """Subtracts from an element, and returns its old value."""
    raise _outside("atomic_sub")


def atomic_min(element: Any, value: Any, /) -> Any:
    """Lowers an element to `value`, and returns its old value."""
    raise _outside("atomic_min")


def atomic_max(element: Any, value: Any, /) -> Any:
    """Raises an element to `value`, and returns its old value."""
    raise _outside("atomic_max")


def atomic_and(element: Any, value: Any, /) -> Any:
    """Does `element &= value`, and returns the old value."""
    raise _outside("atomic_and")


def atomic_or(element: Any, value: Any, /) -> Any:
    """Does `element |= value`, and returns the old value."""
    raise _outside("atomic_or")


def atomic_xor(element: Any, value: Any, /) -> Any:
    """Does `element ^= value`, and returns the old value."""
    raise _outside("atomic_xor")


def atomic_exchange(element: Any, value: Any, /) -> Any:
    """Stores `value`, and returns the old value."""
    raise _outside("atomic_exchange")


def atomic_compare_exchange(element: Any, expected: Any, value: Any, /) -> Any:
    """Stores `value` if the element has the bits of `expected`, and returns the old value."""
    raise _outside("atomic_compare_exchange")


def make(dtype: DTypeLike, *parts: Any) -> Any:
    """A struct from its fields, or zeroed with none; a vector from its lanes; or one number cast to `dtype`."""
    raise _outside("make")


def native(
    dtype: DTypeLike | None,
    *arguments: Any,
    opencl: str = "",
    cuda: str = "",
    opencl_preamble: str = "",
    cuda_preamble: str = "",
) -> Any:
    """Device code as written: an expression of that type, or with None a statement. `$0` is the first argument."""
    raise _outside("native")


def rsqrt(x: Any, /) -> Any:
    """1 / sqrt(x)."""
    raise _outside("rsqrt")


def fma(a: Any, b: Any, c: Any, /) -> Any:
    """a * b + c, rounded once."""
    raise _outside("fma")


def popcount(bits: Any, /) -> int:
    """The number of bits that are set."""
    raise _outside("popcount")


def clz(bits: Any, /) -> int:
    """The number of leading zero bits. Give the integer a NumPy type, which fixes its width."""
    raise _outside("clz")


def mul_hi(a: Any, b: Any, /) -> Any:
    """The upper half of the product of two integers that have a NumPy type."""
    raise _outside("mul_hi")
