"""What the extension needs of PyTorch. It is imported when the first tensor is met."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

is_neg = torch.Tensor.is_neg
is_conj = torch.Tensor.is_conj


def _increment_each(tensors: tuple[Any, ...]) -> None:
    for tensor in tensors:
        if not tensor.is_inference():
            torch.autograd.graph.increment_version(tensor)


# The public function only calls this one, which takes several tensors from 2.5 on.
increment_versions: Callable[[tuple[Any, ...]], None] = (
    torch._C._increment_version if torch.__version__ >= "2.5" else _increment_each
)


class Overwritten(torch.autograd.Function):  # type: ignore[misc]
    """Stands in a tensor's history for a kernel that has written it."""

    @staticmethod
    def forward(context: Any, tensor: Any) -> Any:
        context.mark_dirty(tensor)
        return tensor

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        raise RuntimeError(
            "a tensor that is needed for the gradient has been modified by an inplace operation: a kernel of hotkern's "
            "may have written it. Make the kernel's parameter const if it only reads, or use hk.torch_op with outputs "
            "and a backward function"
        )


def forbid_backward(tensor: Any) -> None:
    if tensor.grad_fn.name() != "OverwrittenBackward":
        Overwritten.apply(tensor)
