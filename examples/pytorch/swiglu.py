"""A fused kernel with its backward pass as a PyTorch operator, in a small model that trains.

Usage: swiglu.py [--eager]
"""

import sys
from pathlib import Path
from typing import Any

import hotkern as hk
import torch

C_TYPES = {torch.float32: "float", torch.float64: "double"}

program = hk.Program(
    hk.Context("cuda:0"),
    hk.Source.file(Path(__file__).with_suffix(".cu")),
    instances=[f"{kernel}<{c_type}>" for kernel in ("forward", "backward") for c_type in C_TYPES.values()],
)


def like_gate(gate: torch.Tensor) -> torch.Tensor:
    return torch.empty_like(gate)


def count(gate: torch.Tensor, up: torch.Tensor) -> int:
    if gate.shape != up.shape:
        raise ValueError(f"gate has the shape {tuple(gate.shape)}, but up has {tuple(up.shape)}")
    return int(gate.numel())


def make_operator(c_type: str) -> Any:
    # The backward pass is an operator too, so that torch.compile can trace it.
    gradients = hk.torch_op(
        f"example::swiglu_backward_{c_type}",
        program.kernel(f"backward<{c_type}>"),
        outputs={"d_gate": like_gate, "d_up": like_gate},
        derived={"n": count},
        sizes=lambda n: {"at_least": n},
    )
    return hk.torch_op(
        f"example::swiglu_{c_type}",
        program.kernel(f"forward<{c_type}>"),
        outputs={"y": like_gate},
        derived={"n": count},
        sizes=lambda n: {"at_least": n},
        backward=lambda d_y, gate, up: gradients(d_y, gate, up),
    )


SWIGLU = {dtype: make_operator(c_type) for dtype, c_type in C_TYPES.items()}


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gate, self.up = torch.nn.Linear(inputs, width), torch.nn.Linear(inputs, width)
        self.down = torch.nn.Linear(width, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.down(SWIGLU[x.dtype](self.gate(x), self.up(x)))


def check() -> None:
    gate, up = (torch.randn(3, 5, dtype=torch.float64, device="cuda", requires_grad=True) for _ in range(2))
    swiglu = SWIGLU[torch.float64]
    torch.testing.assert_close(swiglu(gate, up), torch.nn.functional.silu(gate) * up)
    torch.autograd.gradcheck(swiglu, (gate, up))
    torch.library.opcheck(swiglu, (gate, up))
    print("The operator agrees with PyTorch, and passes gradcheck and opcheck.")


def train(*, compiled: bool) -> None:
    x = torch.randn(1024, 4, device="cuda")
    wanted = x[:, :1] * x[:, 1:2] + torch.sin(x[:, 2:3])
    model = Model(4, 64).cuda()
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    predict = torch.compile(model, fullgraph=True, mode="reduce-overhead") if compiled else model
    losses = []
    for _ in range(300):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(predict(x), wanted)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    print(f"The loss went from {losses[0]:.3f} to {losses[-1]:.4f}.")
    if not losses[-1] < losses[0] / 50:
        sys.exit("The model did not learn.")


if __name__ == "__main__":
    torch.manual_seed(0)
    check()
    train(compiled="--eager" not in sys.argv)
