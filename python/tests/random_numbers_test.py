"""Counter-based random numbers."""

import hashlib

import hotkern as hk
import numpy as np
import pytest

# Philox4x32-10's known answers, from kat_vectors of Random123 by D. E. Shaw Research: counter, key and result.
KNOWN_ANSWERS = [
    ("00000000 00000000 00000000 00000000", "00000000 00000000", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
    ("ffffffff ffffffff ffffffff ffffffff", "ffffffff ffffffff", "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    ("243f6a88 85a308d3 13198a2e 03707344", "a4093822 299f31d0", "d16cfe09 94fdcceb 5001e420 24126ea1"),
]


def words(text):
    return np.array([int(word, 16) for word in text.split()], np.uint32)


def test_philox_gives_the_published_answers(queue):
    @hk.kernel
    def blocks(out, given):
        i = hk.global_id()
        hk.store(out[i], 0, hk.random_bits(given[i, 2], given[i, 0], given[i, 1], count=4))

    given = np.array([words(f"{counter} {key}").view(np.uint64) for counter, key, _ in KNOWN_ANSWERS])
    out = hk.Array.zeros(queue, (3, 4), np.uint32)
    blocks(queue, out, hk.Array(queue, given))
    assert out.to_host(queue).tolist() == [words(result).tolist() for _, _, result in KNOWN_ANSWERS]


def draws(bits, uniform, normal, seed):
    i, count = hk.global_id(), 16 // bits.dtype.itemsize
    hk.store(bits[i], 0, hk.random_bits(seed, i, 5, dtype=bits.dtype, count=count))
    hk.store(uniform[i], 0, hk.random_uniform(seed, i, 5, dtype=uniform.dtype, count=count))
    hk.store(normal[i], 0, hk.random_normal(seed, i, 5, dtype=normal.dtype, count=count))


@pytest.mark.parametrize(
    ("size", "fast_math", "digest"),
    [(4, False, "f85f03cfd6732d3b"), (4, True, "f85f03cfd6732d3b"), (8, False, "d2c4f4c1a795e7a6")],
)
def test_reals_follow_from_the_bits_and_are_the_same_on_every_device(queue, size, fast_math, digest):
    arrays = [hk.Array.zeros(queue, (100_000, 16 // size), f"{kind}{size}") for kind in "uff"]
    hk.kernel(draws, fast_math=fast_math)(queue, *arrays, -3)
    bits, uniform, normal = (each.to_host(queue) for each in arrays)

    digits = np.finfo(uniform.dtype).nmant + 1
    assert (uniform == (bits >> (8 * size - digits)) * 2.0**-digits).all()
    # The transform starts from the middle of the bits' interval, as the draw's type rounds that.
    middle = (bits[:, ::2].astype(normal.dtype) + 0.5).astype(np.longdouble) / 2.0 ** (8 * size)
    radius = np.sqrt(-2 * np.log(middle))
    angle = 8 * np.arctan(np.longdouble(1)) * bits[:, 1::2] / 2.0 ** (8 * size)
    for found, wave in (normal[:, ::2], np.cos), (normal[:, 1::2], np.sin):
        assert (abs(found - radius * wave(angle)) <= 4 * np.finfo(normal.dtype).eps * radius).all()
    assert hashlib.sha256(normal.tobytes()).hexdigest()[:16] == digest
