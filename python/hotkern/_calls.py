"""Kernel calls as torch.compile sees them.

A call goes straight into the extension. But torch.compile traces whatever it finds as the class's `__call__`, so that
is a Python function which turns the call into an operator.
"""

import sys

from . import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def show_to_compilers(cls: type) -> None:
    launch: Any = cls.__call__

    def call(self: object, /, *arguments: object, **keywords: object) -> object:
        """Launches the kernel. Returns an Event with `event=True`, else None."""
        if "torch" in sys.modules:
            import torch

            if torch.compiler.is_dynamo_compiling():
                from ._torch_compile import call_as_operator

                if call_as_operator(self, arguments, keywords):
                    return None
                torch._dynamo.graph_break()  # says so, where the compiled function would draw a warning
        return launch(self, *arguments, **keywords)

    _core.show_as_call(cls, call)
