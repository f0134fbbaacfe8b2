"""What the extension needs of PyTorch. It is imported when the first tensor is met."""

from __future__ import annotations

import ctypes
from typing import Any

import torch

# Each takes a `const at::Tensor &`, but for the last, which is a method of the tensor's implementation. A mangled name
# spells out the parameters, so one that is found can be called. They save a launch most of a microsecond.
_SYMBOLS = (
    "_ZN2at6native6is_negERKNS_6TensorE",
    "_ZN2at6native7is_conjERKNS_6TensorE",
    "_ZN2at6native12is_inferenceERKNS_6TensorE",
    "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE",
    "_ZNK3c1010TensorImpl13requires_gradEv",
)


def compiled_functions() -> list[int]:
    """Where a tensor's object holds its at::Tensor, and then the addresses of `_SYMBOLS`. Empty if any is missing."""
    library = ctypes.CDLL(torch._C.__file__)
    tensor = torch.Tensor()
    word = ctypes.sizeof(ctypes.c_void_p)
    for offset in (object.__basicsize__, object.__basicsize__ + word):
        if ctypes.c_void_p.from_address(id(tensor) + offset).value == tensor._cdata and all(
            hasattr(library, name) for name in _SYMBOLS
        ):
            return [offset, *[ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in _SYMBOLS]]
    return []


def _refuse_gradient(gradient: Any) -> Any:
    raise RuntimeError(
        "a tensor that is needed for the gradient has been modified by an inplace operation: a kernel of hotkern's "
        "may have written it. Make the kernel's parameter const if it only reads, or use hk.torch_op with outputs "
        "and a backward function"
    )


# As an operator it raises only when a backward pass runs, and not when torch.compile traces one in advance.
_library = torch.library.Library("hotkern", "FRAGMENT")
_library.define("refuse_gradient(Tensor gradient) -> Tensor")
_library.impl("refuse_gradient", _refuse_gradient, "CompositeExplicitAutograd")
_library.impl("refuse_gradient", torch.empty_like, "Meta")


class Overwritten(torch.autograd.Function):  # type: ignore[misc]
    """Stands in a tensor's history for a kernel that has written it."""

    @staticmethod
    def forward(context: Any, tensor: Any) -> Any:
        context.mark_dirty(tensor)
        return tensor

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        return torch.ops.hotkern.refuse_gradient(gradient)


def forbid_backward(tensor: Any) -> None:
    """For a tensor that is the result of recorded operations, and is no view."""
    if tensor.grad_fn.name() != "OverwrittenBackward":
        Overwritten.apply(tensor)


def forbid_backward_when_traced(operator: Any, written: list[int]) -> None:
    """torch.compile traces an operator without launching, so this does there what a launch does to the history."""

    def traced(*arguments: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            result = operator(*arguments)
        for tensor in [arguments[position] for position in written]:
            whole = tensor if tensor._base is None else tensor._base
            if torch.is_grad_enabled() and whole.grad_fn is not None:
                forbid_backward(whole)
        return result

    # Only the dispatcher that is used in tracing sees this. A kernel for autograd proper would slow every call.
    operator.py_impl(torch._C.DispatchKey.Autograd)(traced)
