"""NumPy's dtypes as the library's types, and back."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._core import Type
from ._errors import ArgumentError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_NAME = "hotkern_name"
_SCALARS = {"bool", "bfloat16", "float16", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_BFLOAT16_BITS = np.dtype([("bfloat16", np.uint16)])

_types: dict[object, Type] = {}
_dtypes: dict[Type, np.dtype[Any]] = {}
_names: dict[np.dtype[Any], str] = {}


def vector(scalar: DTypeLike, lanes: int) -> np.dtype[Any]:
    """The dtype of a vector such as `float4`, with OpenCL's layout: three lanes are as large as four.

    Its fields are x, y, z and w, or s0, s1 and so on for 8 and 16 lanes.
    """
    lane = type_of(scalar)
    if lane.kind != "scalar" or lanes not in (2, 3, 4, 8, 16):
        raise ArgumentError(f"a vector has 2, 3, 4, 8 or 16 lanes of a real or integer type, not {lanes} of {lane}")
    return dtype_of(Type.of(lane.scalar, lanes))


def struct(name: str, fields: np.dtype[Any] | Iterable[tuple[Any, ...]]) -> np.dtype[Any]:
    """A structured dtype with a name, under which hotkern can declare it in device code.

    `fields` is a list of `(name, dtype)` and `(name, dtype, shape)`, which is laid out as device compilers do it; or a
    structured dtype, whose layout is kept.
    """
    if isinstance(fields, np.dtype):
        if fields.names is None:
            raise ArgumentError(f"struct {name}: {fields} has no fields")
        dtype = np.dtype(fields, metadata={_NAME: name})
    else:
        names, formats, offsets, end, alignment = [], [], [], 0, 1
        for field, *description in fields:
            member = np.dtype(tuple(description) if len(description) > 1 else description[0])
            step = _device_alignment(type_of(member.base))
            names.append(field)
            formats.append(member)
            offsets.append(_round_up(end, step))
            end, alignment = offsets[-1] + member.itemsize, max(alignment, step)
        layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": _round_up(end, alignment)}
        dtype = np.dtype(layout, metadata={_NAME: name})
    if _vector_type(dtype) is None:
        _names[dtype] = name  # some NumPy operations drop metadata
    type_of(dtype)
    return dtype


def type_of(dtype_like: Any) -> Type:
    if dtype_like is None:
        raise ArgumentError("a dtype is needed, such as numpy.float32")
    dtype = np.dtype(dtype_like)
    name = None if dtype.names is None else (dtype.metadata or {}).get(_NAME) or _names.get(dtype)
    key = dtype if name is None else (dtype, name)
    found = _types.get(key)
    if found is None:
        found = _types[key] = _describe(dtype, name)
        if found.kind == "structure":
            _dtypes.setdefault(found, dtype)
    return found


def dtype_of(described: Type) -> np.dtype[Any]:
    found = _dtypes.get(described)
    return found if found is not None else _make_dtype(described)


def name_of(dtype: np.dtype[Any]) -> str:
    """For a repr: NumPy's name of a number, and the device's of a vector or a struct."""
    described = type_of(dtype)
    if described.kind == "scalar":
        return str(described.scalar)
    return dtype.name if described.kind == "complex" else str(described)


def dtype_named(name: str) -> np.dtype[Any]:
    """For another library's name of a type. A format of one byte is a struct whose only field has that name."""
    if name.startswith(("float8_", "float4_")):
        return np.dtype([(name, np.uint8)])
    if name not in _SCALARS | {"complex64", "complex128"}:
        raise ArgumentError(f"hotkern has no type for {name}")
    return _bfloat16() if name == "bfloat16" else np.dtype(name)


def _round_up(size: int, step: int) -> int:
    return -(-size // step) * step


def _device_alignment(described: Type) -> int:
    """Devices hold a complex number as a vector, which needs more than NumPy's alignment."""
    own = described.size if described.kind == "complex" else described.alignment
    return max([own, *(_device_alignment(member) for _, member, _, _ in described.members)])


def _lane_names(lanes: int) -> tuple[str, ...]:
    return tuple("xyzw"[:lanes]) if lanes <= 4 else tuple(f"s{lane}" for lane in range(lanes))


def _describe(dtype: np.dtype[Any], name: str | None) -> Type:
    scalar: Any = dtype.name
    if dtype.isnative and scalar in _SCALARS:
        described = Type.of(scalar)
    elif dtype.isnative and scalar in ("complex64", "complex128"):
        described = Type.complex("float32" if scalar == "complex64" else "float64")
    elif dtype == _BFLOAT16_BITS:
        return Type.of("bfloat16")
    elif scalar.startswith("float8_"):  # one of ml_dtypes'
        return type_of(dtype_named(scalar))
    elif dtype.names:
        if dtype.itemsize == 1 and dtype.names[0].startswith(("float8_", "float4_")):
            name = name or dtype.names[0]
        return (None if name else _vector_type(dtype)) or _struct_type(dtype, name)
    elif dtype.type is np.void and dtype.itemsize and not dtype.shape:
        described = Type.opaque(dtype.itemsize)
    else:
        raise ArgumentError(
            f"no device has the dtype {dtype}. Use numbers in the machine's byte order, or structs of them"
        )
    _dtypes[described] = dtype
    return described


def _fields(dtype: np.dtype[Any]) -> list[tuple[str, np.dtype[Any], int]]:
    fields: Any = dtype.fields
    return [(name, fields[name][0], fields[name][1]) for name in dtype.names or ()]


def _vector_type(dtype: np.dtype[Any]) -> Type | None:
    fields = [field for field in _fields(dtype) if field[0] != "padding0"]  # PyOpenCL's fourth lane of three
    lanes = len(fields)
    if lanes not in (2, 3, 4, 8, 16):
        return None
    lane = fields[0][1]
    if lane.name not in _SCALARS or not lane.isnative or dtype.itemsize != lane.itemsize * (4 if lanes == 3 else lanes):
        return None
    for index, (name, member, offset) in enumerate(fields):
        if name not in ("xyzw"[index : index + 1], f"s{index}") or (member, offset) != (lane, index * lane.itemsize):
            return None
    return Type.of(type_of(lane).scalar, lanes)


def _member_type(dtype: np.dtype[Any], offset: int, holder_size: int) -> Type:
    """Fields named x and y are a vector only where one could lie."""
    found = type_of(dtype)
    is_misplaced = found.kind == "vector" and (offset % found.alignment or holder_size % found.alignment)
    return _struct_type(dtype, None) if is_misplaced else found


def _struct_type(dtype: np.dtype[Any], name: str | None) -> Type:
    members = []
    for field, member, offset in _fields(dtype):
        if not member.itemsize:
            raise ArgumentError(f"the field '{field}' has no elements, which no device's struct can say")
        members.append((field, _member_type(member.base, offset, dtype.itemsize), offset, list(member.shape)))
    alignment = max(member[1].alignment for member in members)
    if dtype.itemsize % alignment or any(offset % member.alignment for _, member, offset, _ in members):
        alignment = 1
    layout = repr([dtype.itemsize] + [(field, str(member), *place) for field, member, *place in members])
    return Type.struct(name or f"struct_{zlib.crc32(layout.encode()):08x}", dtype.itemsize, alignment, members)


def _make_dtype(described: Type) -> np.dtype[Any]:
    if described.size == 1 and described.name.startswith("float8_"):  # the library made it, as for a variable
        return dtype_named(described.name)
    if described.scalar == "none":
        return np.dtype((np.void, described.size))
    if described.kind == "complex":
        return np.dtype(f"c{described.size}")
    lane = _bfloat16() if described.scalar == "bfloat16" else np.dtype(described.scalar)
    if described.lanes == 1:
        return lane
    layout: Any = {
        "names": _lane_names(described.lanes),
        "formats": [lane] * described.lanes,
        "itemsize": described.size,
    }
    dtype: np.dtype[Any] = np.dtype(layout)
    return dtype


def _bfloat16() -> np.dtype[Any]:
    try:
        return np.dtype("bfloat16")  # NumPy knows it once ml_dtypes is imported
    except TypeError:
        return _BFLOAT16_BITS
