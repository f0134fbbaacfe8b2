"""Structs, vectors and complex numbers pass for one another only where members, types and offsets agree."""

import ctypes

import hotkern as hk
import numpy as np
import pytest

# For each struct: its members, and the one that its kernels give back.
STRUCTS = {
    "Floats": ("float x, y;", "y"),
    "Ints": ("int x, y;", "y"),
    "Swapped": ("float y, x;", "y"),
    "Parts": ("float re, im;", "im"),
    "Nested": ("int id; Floats at;", "at.y"),
    "Matrix": ("float m[2][3];", "m[1][0]"),
    "Padded": ("char tag; double mass; int rank;", "rank"),
    "Crowded": ("char tag, flag; double mass; int rank, last;", "rank"),
    "Outer": ("Crowded cells[2];", "cells[1].rank"),
    "Weighted": ("float3 at; float weight;", "at.y"),
}
TEXT = "".join(
    f"typedef struct {{ {members} }} {name};\n"
    f"KERNEL void {name.lower()}(GLOBAL_MEM double *out, GLOBAL_MEM const {name} *all, {name} one) {{\n"
    f"    out[0] = all[0].{read}, out[1] = one.{read};\n}}\n"
    for name, (members, read) in STRUCTS.items()
)
TEXT += """
typedef struct __attribute__((aligned(16))) { float a, b, c, d; } Aligned;
KERNEL void aligned(GLOBAL_MEM double *out, GLOBAL_MEM const Aligned *all, Aligned one) {
    out[0] = all[0].b, out[1] = one.b;
}
KERNEL void lanes(GLOBAL_MEM double *out, GLOBAL_MEM const float2 *all, float2 one) {
    out[0] = all[0].y, out[1] = one.y;
}
KERNEL void signal(GLOBAL_MEM double *out, GLOBAL_MEM const Signal *all, Signal one) {
    out[0] = all[0].z.y, out[1] = one.z.y;
}
KERNEL void sparse(GLOBAL_MEM double *out, GLOBAL_MEM const Sparse *all, Sparse one) {
    out[0] = all[0].b, out[1] = one.b;
}
KERNEL void tight(GLOBAL_MEM double *out, GLOBAL_MEM const Tight *all, Tight one) {
    out[0] = all[0].z.y, out[1] = one.z.y;
}
"""

XY = np.dtype([("x", "f4"), ("y", "f4")])
SIGNAL = hk.struct("Signal", [("id", "i4"), ("z", "c8"), ("tail", "u1")])
SPARSE = hk.struct("Sparse", np.dtype({"names": ["a", "b"], "formats": ["i4", "i4"], "offsets": [4, 16]}))
TIGHT = hk.struct("Tight", np.dtype([("tag", "u1"), ("z", "c8"), ("mass", "f8")]))
CROWDED = [("tag", "i1"), ("flag", "i1"), ("mass", "f8"), ("rank", "i4"), ("last", "i4")]


def aligned(fields, without=None):
    return np.dtype([field for field in fields if field[0] != without], align=True)


@pytest.fixture(scope="module")
def readers(context):
    return hk.Program(context, hk.Source.portable(TEXT, "structs.hk"), structs=[SIGNAL, SPARSE, TIGHT]).kernels


def read(queue, kernel, in_array, by_value):
    out = hk.Array.zeros(queue, 2, np.float64)
    kernel(queue, out, hk.Array(queue, in_array), by_value, global_size=1)
    return out.to_host(queue).tolist()


@pytest.mark.parametrize(
    "kernel, record",
    [
        ("floats", np.array((1, 2), XY)),
        ("floats", np.array(1 + 2j, "c8")),
        ("parts", np.array(1 + 2j, "c8")),
        ("lanes", np.array((1, 2), [("re", "f4"), ("im", "f4")])),
        ("nested", np.array((7, (1, 2)), [("id", "i4"), ("at", XY)])),
        ("nested", np.array((7, (1, 2)), [("id", "i4"), ("at", "f4", 2)])),
        ("matrix", np.array(([[0, 0, 0], [2, 0, 0]],), [("m", "f4", (2, 3))])),
        ("matrix", np.array(([0, 0, 0, 2, 0, 0],), [("m", "f4", 6)])),
        ("padded", np.array((0, 0, 2), aligned([("tag", "i1"), ("mass", "f8"), ("rank", "i4")]))),
        ("aligned", np.array((1, 2, 3, 4), [(name, "f4") for name in "abcd"])),
        ("aligned", np.array(np.void(np.float32([1, 2, 3, 4]).tobytes()))),
        ("signal", np.array((0, 1 + 2j, 0), SIGNAL)),
        ("sparse", np.array((1, 2), SPARSE)),
        ("tight", np.array((0, 1 + 2j, 0), TIGHT)),
    ],
)
def test_equal_layouts_arrive(readers, queue, kernel, record):
    assert read(queue, readers[kernel], record, record) == [2, 2]


@pytest.mark.parametrize(
    "kernel, dtype, words",
    [
        ("ints", XY, "'x' is float on the host and int"),
        ("ints", "c8", "'x' is float on the host and int"),
        ("swapped", XY, "'x' is at offset 0 on the host and 4"),
        ("aligned", hk.vector("f4", 4), "no member 'x'"),
        ("lanes", [("y", "f4"), ("x", "f4")], "float2"),
        ("lanes", [("a", "f4"), ("b", "i4")], "float2"),
        ("nested", [("id", "i4"), ("at", "i4", 2)], "'at.x' is int on the host and float"),
        ("matrix", [("m", "i4", (2, 3))], r"int\[2\]\[3\] on the host and float\[2\]\[3\]"),
        ("matrix", [("m", "f4", (3, 2))], r"float\[3\]\[2\] on the host and float\[2\]\[3\]"),
        ("matrix", [("n", "f4", (2, 3))], "no member 'n'"),
        ("matrix", [("m; int n", "f4", (2, 3))], "cannot be the name of a member"),
        ("crowded", aligned(CROWDED, without="flag"), "only padding"),
        ("crowded", aligned(CROWDED, without="last"), "only padding"),
        ("outer", [("cells", aligned(CROWDED, without="last"), 2)], r"'cells\[0\]' has a member"),
        ("weighted", [("at", hk.vector("f4", 3))], "only padding|16 bytes on the host"),
    ],
)
def test_other_layouts_are_refused(readers, queue, kernel, dtype, words):
    right = np.zeros((), readers[kernel].signature().parameters[2].dtype).tobytes()
    for in_array, by_value in (np.zeros((), dtype), right), (np.void(right), np.zeros((), dtype)):
        with pytest.raises(hk.ArgumentError, match=words):
            read(queue, readers[kernel], in_array, by_value)


def test_bytes_and_ctypes_pass_by_value(readers, queue):
    class Base(ctypes.Structure):
        _fields_ = (("a", ctypes.c_float), ("b", ctypes.c_float))

    class Whole(Base):
        _fields_ = (("c", ctypes.c_float), ("d", ctypes.c_float))

    class Retyped(Base):
        _fields_ = (("c", ctypes.c_int), ("d", ctypes.c_float))

    raw = bytes(Whole(1, 2, 3, 4))
    own = hk.Argument.exact(readers.aligned.signature().parameters[2].dtype, raw)
    for value in raw, bytearray(raw), np.void(raw), own, Whole(1, 2, 3, 4):
        assert read(queue, readers.aligned, np.void(raw), value) == [2, 2]
    for value, words in (raw[:12], "12 bytes on the host, 16"), (Retyped(), "'c' is int"), (b"", "dtype"):
        with pytest.raises(hk.ArgumentError, match=words):
            read(queue, readers.aligned, np.void(raw), value)


@pytest.mark.parametrize("name, field", [("S", "mass (kg)"), ("S", "a,b"), ("S", "2nd"), ("S {}; struct T", "a")])
def test_names_for_device_code_are_checked(context, name, field):
    with pytest.raises(hk.ArgumentError, match="cannot be the name"):
        hk.Program(context, hk.Source.portable(""), structs=[hk.struct(name, [(field, "f4")])])
