"""Host values reach a device as they are, or are refused."""

import os

import hotkern as hk
import numpy as np
import pytest

RECORD = np.dtype([("id", "u1"), ("at", "f4", 2)])
BFLOAT16 = np.dtype([("bfloat16", "u2")])


def arrivals(queue, value, dtype):
    """Each way in, as a function that gives what arrived."""

    def through(change):
        array = hk.Array.zeros(queue, 1, dtype)
        change(array)
        return array.to_host(queue)

    return [
        lambda: hk.Array(queue, [value], dtype).to_host(queue),
        lambda: hk.MultiArray(queues := hk.MultiQueue([queue]), [value], dtype).to_host(queues),
        lambda: through(lambda array: array.write(queue, [value])),
        lambda: through(lambda array: array.write_async(queue, [value])),
        lambda: through(lambda array: array.fill(queue, value)),
    ]


@pytest.mark.parametrize(
    "value, dtype, expected",
    [
        (2.0, "i4", 2),
        (np.int64(255), "u1", 255),
        (2**64 - 1, "u8", 2**64 - 1),
        (1, "?", True),
        (0.1, "f4", np.float32(0.1)),
        (10**30, "f8", 1e30),
        (-np.inf, "f2", -np.inf),
        (3 + 0j, "f4", 3),
        ((7, (1, 2.5)), RECORD, (7, (1, 2.5))),
        (1.5, BFLOAT16, (0x3FC0,)),
        (b"abc", "V3", b"abc"),
    ],
    ids=str,
)
def test_values_that_fit_arrive(queue, value, dtype, expected):
    for arrive in arrivals(queue, value, dtype):
        assert arrive().tobytes() == np.array([expected], dtype).tobytes()


@pytest.mark.parametrize(
    "value, dtype",
    [
        (1.7, "i4"),
        (np.nan, "i4"),
        (256, "u1"),
        (-1, "u4"),
        (np.int64(-1), "u8"),
        (2.0**63, "i8"),
        (2**64, "u8"),
        (2, "?"),
        (1e39, "f4"),
        (70000, "f2"),
        (10**400, "f8"),
        (1e39j, "c8"),
        (np.complex64(1j), "f4"),
        ("1", "i4"),
        (..., "f4"),
        ((300, (1, 2)), RECORD),
        ((1.5, (1, 2)), RECORD),
        (3.4e38, BFLOAT16),
        (b"ab", "V3"),
    ],
    ids=lambda part: str(part)[:20],
)
def test_values_that_would_change_are_refused(queue, value, dtype):
    for arrive in arrivals(queue, value, dtype):
        with pytest.raises(hk.ArgumentError):
            arrive()


def test_whole_lists_and_arrays_are_checked(queue):
    assert hk.Array(queue, [2**63 + 1, 1], np.uint64).to_host(queue).tolist() == [2**63 + 1, 1]
    assert hk.Array(queue, np.arange(3.0), np.int8).to_host(queue).tolist() == [0, 1, 2]
    swapped = np.array([((1, 2), 7)], [("at", "i8", 2), ("id", "i8")])
    for records in swapped, list(swapped):
        assert hk.Array(queue, records, RECORD).to_host(queue) == np.array([(7, (1, 2))], RECORD)
    assert hk.Array(queue, [], np.int8).shape == (0,)
    with pytest.raises(hk.ArgumentError, match="128 is no value of int8"):
        hk.Array(queue, np.arange(129), np.int8)
    with pytest.raises(hk.ArgumentError, match=r"2\.5 is no value"):
        hk.literal([1, 2.5], np.int32)


def test_a_device_array_is_not_compared_or_tested(queue):
    flags = hk.Array.zeros(queue, 1, np.int32)
    for array in flags, flags[0], hk.MultiArray(hk.MultiQueue([queue]), [0]):
        for ask in bool, lambda a: a == 0, lambda a: a != 0, lambda a: a == flags[...], lambda a: np.int32(0) == a:
            with pytest.raises(TypeError, match="to_host"):
                ask(array)
        assert {array: 1}[array] == 1 and array in [None, array]


def test_integer_defines_keep_their_types(queue):
    defines = {"ONE": np.uint64(1), "WIDE": np.int64(10**5), "WRAPS": np.uint32(2**31), "LEAST": np.int32(-(2**31))}
    text = """
    #if ONE && WIDE && WRAPS && LEAST && PLAIN && HUGE_ONE
    KERNEL void k(GLOBAL_MEM int64_t *out) {
        out[0] = ONE << 40, out[1] = WIDE * WIDE, out[2] = WRAPS * 2;
        out[3] = sizeof(LEAST), out[4] = sizeof(PLAIN), out[5] = sizeof(HUGE_ONE);
    }
    #endif"""
    program = hk.Program(queue.context, hk.Source.portable(text), defines=defines | {"PLAIN": 7, "HUGE_ONE": 2**63})
    out = hk.Array.zeros(queue, 6, np.int64)
    program.kernels.k(queue, out, global_size=1)
    assert out.to_host(queue).tolist() == [2**40, 10**10, 0, 4, 4, 8]


@pytest.mark.parametrize(
    "options, words",
    [
        ({"defines": {"N": 2**64}}, "64 bits"),
        ({"defines": {"N": os.fsdecode(b"a\xff")}}, "the define N is not valid Unicode"),
        ({"values": {"s": [os.fsdecode(b"a\xff")]}}, "not valid Unicode"),
    ],
)
def test_options_that_have_no_text_are_refused(context, options, words):
    with pytest.raises(hk.ArgumentError, match=words):
        hk.Program(context, hk.Source.portable(""), **options)
