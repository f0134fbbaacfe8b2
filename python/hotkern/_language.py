"""The functions that exist only within the function of an `hk.kernel`."""

from __future__ import annotations

import operator

from ._errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from numpy.typing import DTypeLike

    _Combine = Callable[[Any, Any], Any]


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


def atomic_load(element: Any, /) -> Any:
    """Reads an element whole and anew, so that it sees what other work-items write meanwhile."""
    raise _outside("atomic_load")


def atomic_store(element: Any, value: Any, /) -> None:
    """Writes an element whole and at once, for other work-items' `atomic_load`."""
    raise _outside("atomic_store")


def fence() -> None:
    """The whole device sees this work-item's earlier reads and writes before its later ones. It waits for nobody."""
    raise _outside("fence")


def group_fence() -> None:
    """As `fence`, but only as seen from the work-item's group, which is cheaper."""
    raise _outside("group_fence")


def load(row: Any, start: int, count: int, fill: Any = None) -> tuple[Any, ...]:
    """`count` elements of a row from `start` on, read up to 16 bytes at a time. Those outside it are `fill`, or 0."""
    raise _outside("load")


def store(row: Any, start: int, values: Sequence[Any]) -> None:
    """Writes the values to a row from `start` on, up to 16 bytes at a time. Those outside it are left out."""
    raise _outside("store")


def sub_group_size() -> int:
    """The number of work-items in a whole sub-group, which is 32 on every device. It works on the host too."""
    return 32


def sub_group_id() -> int:
    """The index of the work-item's sub-group in its group."""
    raise _outside("sub_group_id")


def sub_group_local_id() -> int:
    """The work-item's index in its sub-group, from 0 to 31."""
    raise _outside("sub_group_local_id")


def sub_group_count() -> int:
    """The number of sub-groups in a group. The last one may have fewer than 32 work-items."""
    raise _outside("sub_group_count")


def sub_group_barrier() -> None:
    """Waits for the sub-group, and makes its writes visible within it."""
    raise _outside("sub_group_barrier")


def shuffle(value: Any, source: int, /) -> Any:
    """The value of the sub-group's work-item `source % 32`, or the caller's own if that one is not here."""
    raise _outside("shuffle")


def shuffle_up(value: Any, distance: int, /) -> Any:
    """The value of the work-item `distance` before this one in the sub-group, or the caller's own if it is not here."""
    raise _outside("shuffle_up")


def shuffle_down(value: Any, distance: int, /) -> Any:
    """The value of the work-item `distance` after this one in the sub-group, or the caller's own if it is not here."""
    raise _outside("shuffle_down")


def shuffle_xor(value: Any, mask: int, /) -> Any:
    """The value of the sub-group's work-item `sub_group_local_id() ^ mask`, or the caller's own if it is not here."""
    raise _outside("shuffle_xor")


def ballot(condition: Any, /) -> Any:
    """A uint32 with a bit set for each work-item of the sub-group that is here and for which the condition holds."""
    raise _outside("ballot")


def sub_group_any(condition: Any, /) -> bool:
    """Whether the condition holds for any work-item of the sub-group that is here."""
    raise _outside("sub_group_any")


def sub_group_all(condition: Any, /) -> bool:
    """Whether the condition holds for all work-items of the sub-group that are here."""
    raise _outside("sub_group_all")


def sub_group_reduce(value: Any, combine: _Combine = operator.add) -> Any:
    """Combines the values of the sub-group's work-items that are here, by `max` or any associative function."""
    raise _outside("sub_group_reduce")


def sub_group_inclusive_scan(value: Any, combine: _Combine = operator.add) -> Any:
    """Combines the values of the sub-group up to and including this work-item's."""
    raise _outside("sub_group_inclusive_scan")


def sub_group_exclusive_scan(value: Any, combine: _Combine = operator.add, initial: Any = None) -> Any:
    """Combines `initial`, or else the operation's identity, and the sub-group's values before this work-item's."""
    raise _outside("sub_group_exclusive_scan")


def group_any(condition: Any, /) -> bool:
    """Whether the condition holds for any work-item of the group that is here."""
    raise _outside("group_any")


def group_all(condition: Any, /) -> bool:
    """Whether the condition holds for all work-items of the group that are here."""
    raise _outside("group_all")


def group_reduce(value: Any, combine: _Combine = operator.add) -> Any:
    """Combines the values of the group's work-items that are here, by `max` or any associative function."""
    raise _outside("group_reduce")


def group_inclusive_scan(value: Any, combine: _Combine = operator.add) -> Any:
    """Combines the values of the group up to and including this work-item's."""
    raise _outside("group_inclusive_scan")


def group_exclusive_scan(value: Any, combine: _Combine = operator.add, initial: Any = None) -> Any:
    """Combines `initial`, or else the operation's identity, and the group's values before this work-item's."""
    raise _outside("group_exclusive_scan")


def random_bits(
    seed: int, index: int, stream: int = 0, *, dtype: DTypeLike = "uint32", count: int | None = None
) -> Any:
    """Random bits from Philox4x32-10, the same on every device. With `count`, a tuple of up to 16 bytes of them."""
    raise _outside("random_bits")


def random_uniform(
    seed: int, index: int, stream: int = 0, *, dtype: DTypeLike = "float32", count: int | None = None
) -> Any:
    """As `random_bits`, but a float that is uniform from 0 up to, and not including, 1."""
    raise _outside("random_uniform")


def random_normal(
    seed: int, index: int, stream: int = 0, *, dtype: DTypeLike = "float32", count: int | None = None
) -> Any:
    """As `random_bits`, but a float that is normal, with mean 0 and variance 1."""
    raise _outside("random_normal")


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
