"""Small vectors and matrices. On the host they are NumPy arrays, and in a kernel they are held in registers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import ArgumentError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def lanes_named(name: str, length: int) -> list[int] | None:
    """The positions that a name such as `x` or `zy` stands for."""
    positions = ["xyzw"[:length].find(letter) for letter in name]
    return positions if 0 < len(positions) <= 4 and min(positions) >= 0 else None


class Vector(np.ndarray[Any, Any]):
    """A small vector or matrix on the host. A kernel takes it by value, so no new value makes it compile again.

    A vector's elements are also `x`, `y`, `z` and `w`, and `v.zy` is a vector of two of them. As with a number,
    `v += w` makes a new vector, and so changes no other name for the old one.
    """

    def __getattr__(self, name: str) -> Any:
        if self.ndim != 1 or (positions := lanes_named(name, len(self))) is None:
            raise AttributeError(f"a vector of shape {self.shape} has no attribute {name!r}")
        return self[positions if len(name) > 1 else positions[0]]

    def __setattr__(self, name: str, value: Any) -> None:
        if self.ndim == 1 and (positions := lanes_named(name, len(self))):
            self[positions] = value
        else:
            super().__setattr__(name, value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else array.view(Vector)

    def _not_in_place(self, other: Any) -> Any:
        return NotImplemented

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = __imatmul__ = _not_in_place
    __iand__ = __ior__ = __ixor__ = __ilshift__ = __irshift__ = _not_in_place


def fitted_shape(name: str, size: int | None, is_matrix: bool, counts: list[int]) -> tuple[int, ...]:
    """The shape that a constructor makes of parts with these numbers of elements. One number is for each element."""
    total = sum(counts)
    if size is not None:
        shape = (size, size) if is_matrix else (size,)
        if total > 1 and total != math.prod(shape):
            raise ArgumentError(f"hk.{name} is made of {math.prod(shape)} numbers, not of {total}")
        return shape
    if not total or (is_matrix and len(set(counts)) != 1):
        raise ArgumentError(f"hk.{name} takes {'rows of one length' if is_matrix else 'at least one number'}")
    return (len(counts), counts[0]) if is_matrix else (total,)


def _has_double(part: Any) -> bool:
    if isinstance(part, (tuple, list)):
        return any(map(_has_double, part))
    return bool(getattr(part, "dtype", None) == "f8")


def _made(name: str, size: int | None, parts: Any, dtype: DTypeLike | None) -> Vector:
    is_matrix = name.startswith("mat")
    dtype = dtype or (np.float64 if _has_double(parts) else np.float32)
    if is_matrix and len(parts) == 1 and np.ndim(parts[0]) == 2:
        parts = parts[0]
    pieces = [np.asarray(part).astype(dtype).ravel() for part in parts]
    shape = fitted_shape(name, size, is_matrix, [piece.size for piece in pieces])
    return np.resize(np.concatenate(pieces or [np.zeros(1, dtype)]), shape).view(Vector)


def vec(*parts: Any, dtype: DTypeLike | None = None) -> Any:
    """A vector of these numbers and of the elements of these vectors, tuples and rows: `hk.vec(position, 1.0)`.

    Without `dtype` it is float32, or float64 if a part has that dtype.
    """
    return _made("vec", None, parts, dtype)


def vec2(*parts: Any, dtype: DTypeLike | None = None) -> Any:
    """As `vec`, with two elements. One number fills them, and none gives zeros."""
    return _made("vec2", 2, parts, dtype)


def vec3(*parts: Any, dtype: DTypeLike | None = None) -> Any:
    """As `vec`, with three elements: `hk.vec3(points[i])`. One number fills them, and none gives zeros."""
    return _made("vec3", 3, parts, dtype)


def vec4(*parts: Any, dtype: DTypeLike | None = None) -> Any:
    """As `vec`, with four elements. One number fills them, and none gives zeros."""
    return _made("vec4", 4, parts, dtype)


def mat(*rows: Any, dtype: DTypeLike | None = None) -> Any:
    """A matrix with these rows, or of one thing with two axes. Its dtype is as for `vec`."""
    return _made("mat", None, rows, dtype)


def mat2(*parts: Any, dtype: DTypeLike | None = None) -> Any:
    """A matrix of 2 by 2, of its rows or of its elements row after row. One number fills it, and none gives zeros."""
    return _made("mat2", 2, parts, dtype)


def mat3(*parts: Any, dtype: DTypeLike | None = None) -> Any:
    """As `mat2`, of 3 by 3."""
    return _made("mat3", 3, parts, dtype)


def mat4(*parts: Any, dtype: DTypeLike | None = None) -> Any:
    """As `mat2`, of 4 by 4."""
    return _made("mat4", 4, parts, dtype)


def identity(size: int, dtype: DTypeLike = np.float32) -> Any:
    """The square matrix with ones on its diagonal."""
    return np.eye(size, dtype=dtype).view(Vector)


def _given(value: Any, *, is_real: bool = False) -> Any:
    array = np.asarray(value)
    is_kept = isinstance(value, np.ndarray) and not (is_real and array.dtype.kind in "biu")
    return (array if is_kept else array.astype("f8" if _has_double(value) else "f4")).view(Vector)


def dot(a: Any, b: Any, /) -> Any:
    """The dot product of two vectors. For matrices it is `a @ b`."""
    return _given(a) @ _given(b)


def cross(a: Any, b: Any, /) -> Any:
    """The cross product of two vectors of three elements. For two elements it is a number."""
    a, b = _given(a), _given(b)
    return a[0] * b[1] - a[1] * b[0] if a.shape == b.shape == (2,) else np.cross(a, b).view(Vector)


def length(vector: Any, /) -> Any:
    """A vector's Euclidean length."""
    return np.linalg.norm(_given(vector, is_real=True))


def normalize(vector: Any, /) -> Any:
    """The vector scaled to a length of 1. A vector of zeros stays as it is."""
    size = length(vector)
    return _given(vector, is_real=True) * (1 / size if size else size)


def outer(a: Any, b: Any, /) -> Any:
    """The matrix whose element `[i, j]` is `a[i] * b[j]`."""
    return np.outer(_given(a), _given(b)).view(Vector)


def transpose(matrix: Any, /) -> Any:
    """The matrix with its rows as columns, which is also `matrix.T`."""
    return _given(matrix).T.copy()


def determinant(matrix: Any, /) -> Any:
    """The determinant of a square matrix, which in a kernel has up to 4 rows."""
    return np.linalg.det(_given(matrix, is_real=True))


def inverse(matrix: Any, /) -> Any:
    """The inverse of a square matrix, which in a kernel has up to 4 rows."""
    return np.linalg.inv(_given(matrix, is_real=True))


# A kernel inlines these, as it does the user's own helpers.


def distance(a: Any, b: Any, /) -> Any:
    """The length of `a - b`."""
    return length(a - b)


def mix(a: Any, b: Any, t: Any, /) -> Any:
    """`a + (b - a) * t`, for numbers, vectors and matrices."""
    return a + (b - a) * t


def reflect(direction: Any, normal: Any, /) -> Any:
    """The direction mirrored at a surface whose normal has a length of 1."""
    return direction - 2 * dot(direction, normal) * normal
