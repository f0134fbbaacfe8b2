"""The kernel of foreign_launches.py in Triton's language."""

import triton
import triton.language as tl


@triton.jit
def axpy(y, x, a, n):  # type: ignore[no-untyped-def]
    i = tl.arange(0, 64)
    inside = i < n
    tl.store(y + i, tl.load(y + i, inside) + a * tl.load(x + i, inside), inside)
