"""`hk.torch_op`: a kernel as an operator of PyTorch's."""

from __future__ import annotations

import inspect
import keyword
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._core import Argument, Kernel, Parameter, StaticKernel, TunedKernel
from ._errors import ArgumentError
from ._interop import name_of_type
from ._kernel import TracedKernel
from ._types import dtype_named

if TYPE_CHECKING:
    Rule = Callable[[list[Any]], Any]

_libraries: dict[str, Any] = {}  # an operator lasts as long as its library


class Slot(NamedTuple):
    """One of a kernel's parameters."""

    name: str
    type: str  #: As an operator's schema names it; empty if none can pass it
    is_written: bool = False


def torch_op(
    name: str,
    kernel: Kernel | StaticKernel | TracedKernel | TunedKernel,
    *,
    sizes: Mapping[str, Any] | Callable[..., Mapping[str, Any]] | None = None,
    outputs: Mapping[str, Callable[..., Any]] | None = None,
    derived: Mapping[str, Any] | None = None,
    backward: Callable[..., Any] | None = None,
    example: Sequence[Any] | None = None,
) -> Any:
    """Makes a kernel the PyTorch operator `name`, such as "mine::axpy", and returns that.

    The operator takes the kernel's arguments, with no queue. The compiler's signature tells which it changes.
    `sizes` gives the launch's keywords. `outputs` has a function for each parameter that the operator allocates and
    returns, and `derived` a function or a value for each other that it is not given. `backward` gets a gradient for
    each output, and returns one for each tensor that the operator takes. All these functions get the kernel's
    arguments that their parameters name. `example` has arguments like the operator's, for a decorated kernel whose
    source does not tell which are arrays.
    """
    import torch

    if not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", name, re.ASCII):
        raise ArgumentError(f"an operator's name is a namespace and a name, such as 'mine::axpy', not {name!r}")
    if not isinstance(kernel, (Kernel, StaticKernel, TracedKernel, TunedKernel)):
        raise ArgumentError(f"an operator is made from a kernel, not from a {name_of_type(kernel)}")
    operator = _Operator(name, kernel, dict(outputs or {}), dict(derived or {}), example)
    changed = [slot.name for slot in operator.inputs if slot.is_written]
    if backward is not None and (changed or not outputs):
        problem = f"the kernel may write {' and '.join(changed)}" if changed else "it has none"
        raise ArgumentError(
            f"{name}: only an operator that changes nothing but its outputs can have a backward function, but "
            f"{problem}. List what it writes in `outputs`, and make the other pointers const"
        )
    defined = define(name, operator.schema(), operator.implementation(sizes), operator.fake)
    if outputs and not changed:
        gradients, save = operator.autograd(backward)
        torch.library.register_autograd(name, gradients, setup_context=save, lib=_libraries[name])
    return defined


def define(name: str, schema: str, implementation: Callable[..., Any], fake: Callable[..., Any]) -> Any:
    """Returns the operator. It replaces an earlier one of that name, as when a notebook's cell runs again."""
    import torch

    from ._tensors import forbid_backward_when_traced

    if name in _libraries:
        _libraries.pop(name)._destroy()
    namespace, _, short = name.partition("::")
    library = _libraries[name] = torch.library.Library(namespace, "FRAGMENT")
    library.define(short + schema, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.needs_fixed_stride_order))
    library.impl(short, implementation, "CompositeExplicitAutograd")
    torch.library.register_fake(name, fake, lib=library)
    operator = getattr(getattr(torch.ops, namespace), short).default
    if written := [position for position, each in enumerate(operator._schema.arguments) if each.alias_info]:
        forbid_backward_when_traced(operator, written)
    return operator


def identifier(text: str, otherwise: str) -> str:
    return text if text.isascii() and text.isidentifier() and not keyword.iskeyword(text) else otherwise


def written_arguments(kernel: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
    """Those of a call's arguments that the kernel may write. NumPy's arrays stand for those on the device."""
    if isinstance(kernel, TracedKernel):
        return kernel._written(arguments, keywords)
    try:
        parameters = _parameters_of(kernel)
    except ArgumentError:  # a tuned kernel that is built for each call's arguments
        return list(arguments)
    if len(arguments) > len(parameters):  # dynamic shared memory fills no parameter
        arguments = [argument for argument in arguments if not isinstance(argument, Argument)]
    if len(arguments) != len(parameters):
        return list(arguments)  # the launch will say what is wrong
    return [argument for argument, each in zip(arguments, parameters, strict=True) if _slot_of(each, "").is_written]


def _parameters_of(kernel: Kernel | StaticKernel | TunedKernel) -> list[Parameter]:
    return kernel.signature().parameters


def _slot_of(parameter: Parameter, otherwise: str) -> Slot:
    name = identifier(parameter.name, otherwise)
    if parameter.kind == "buffer":
        return Slot(name, "Tensor?" if parameter.is_const else "Tensor", not parameter.is_const)
    kind = parameter.dtype.kind if parameter.kind == "value" else ""
    if kind == "V" and parameter.dtype == dtype_named("bfloat16"):
        kind = "f"
    return Slot(name, {"b": "bool", "i": "SymInt", "u": "SymInt", "f": "float", "c": "Scalar"}.get(kind, ""))


def _rule(
    function: Callable[..., Any], what: str, known: Mapping[str, int], usual: Sequence[int], skip: int = 0
) -> tuple[int, ...]:
    """The positions of the arguments that a function takes after its first `skip`: those it names, else the usual."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[skip:]
    except (TypeError, ValueError):
        return tuple(usual)
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return tuple(usual)
    names = [each.name for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
    if all(name in known for name in names):
        return tuple(known[name] for name in names)
    if len(names) <= len(usual) <= len(parameters):
        return tuple(usual)
    unknown = next(name for name in names if name not in known)
    raise ArgumentError(f"{what} takes {unknown}, which is none of the arguments that it can have: {', '.join(known)}")


class _Operator:
    """Turns an operator's arguments into a kernel's."""

    def __init__(
        self, name: str, kernel: Any, outputs: dict[str, Any], derived: dict[str, Any], example: Sequence[Any] | None
    ) -> None:
        self.name, self.kernel = name, kernel
        if isinstance(kernel, TracedKernel):
            from ._stand_ins import constant_defaults, parameter_names

            self.names = parameter_names(kernel)
            derived = {
                **{key: lambda value=value: value for key, value in constant_defaults(kernel).items()},
                **derived,
            }
        else:
            slots = [_slot_of(each, f"arg{number}") for number, each in enumerate(_parameters_of(kernel))]
            self.names = [slot.name for slot in slots]
        for key in (*outputs, *derived):
            if key not in self.names:
                raise ArgumentError(f"{name}: the kernel has no parameter {key!r}. It has {', '.join(self.names)}")
        self.given = [position for position, key in enumerate(self.names) if key not in outputs and key not in derived]
        self.outputs = [self.names.index(key) for key in outputs]

        # Each function may use the operator's arguments, and the results of the functions before it.
        self.known = {self.names[position]: position for position in self.given}
        self.rules: list[tuple[int, Callable[..., Any], tuple[int, ...]]] = []
        for key, rule in (*outputs.items(), *derived.items()):
            if key in outputs and not callable(rule):
                raise ArgumentError(
                    f"{name}: the output {key} needs a function that makes it, such as torch.empty_like"
                )
            function = rule if callable(rule) and not isinstance(rule, type) else lambda value=rule: value
            taken = _rule(function, f"{name}: the function for {key}", self.known, self.given)
            self.rules.append((self.names.index(key), function, taken))
            self.known[key] = self.names.index(key)

        if isinstance(kernel, TracedKernel):
            slots = self._traced_slots(example)
        self.slots = slots
        self.inputs = [slots[position] for position in self.given]
        self._check_slots()

    def schema(self) -> str:
        inputs = [
            f"{f'Tensor(a{number}!)' if slot.is_written else slot.type} {identifier(slot.name, f'arg{number}')}"
            for number, slot in enumerate(self.inputs)
        ]
        return f"({', '.join(inputs)}) -> ({', '.join(['Tensor'] * len(self.outputs))})"

    def complete(self, given: Sequence[Any], count: int | None = None) -> list[Any]:
        """The kernel's arguments, as far as the first `count` rules give them."""
        arguments: list[Any] = [None] * len(self.names)
        for position, value in zip(self.given, given, strict=True):
            arguments[position] = value
        for position, function, taken in self.rules[:count]:
            arguments[position] = function(*[arguments[each] for each in taken])
        return arguments

    def result(self, arguments: list[Any]) -> Any:
        if len(self.outputs) == 1:
            return arguments[self.outputs[0]]
        return tuple([arguments[position] for position in self.outputs]) or None

    def fake(self, *given: Any) -> Any:
        return self.result(self.complete(given, len(self.outputs)))

    def implementation(self, sizes: Any) -> Callable[..., Any]:
        launch = self._launcher(sizes)
        if not self.rules:
            return launch

        def run(*given: Any) -> Any:
            arguments = self.complete(given)
            launch(*arguments)
            return self.result(arguments)

        return run

    def autograd(self, backward: Callable[..., Any] | None) -> tuple[Callable[..., Any], Callable[..., Any]]:
        """The functions that `torch.library.register_autograd` takes."""
        import torch

        known = {key: position for key, position in self.known.items() if position in self.given + self.outputs}
        what = f"{self.name}: the backward function"
        taken = _rule(backward, what, known, self.given, len(self.outputs)) if backward else ()
        tensors = [number for number, slot in enumerate(self.inputs) if slot.type.startswith("Tensor")]

        def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
            values = (*inputs, *(output if len(self.outputs) > 1 else [output]))
            arguments = dict(zip(self.given + self.outputs, values, strict=True))
            saved = [arguments[position] for position in taken]
            ctx.save_for_backward(*[value if isinstance(value, torch.Tensor) else None for value in saved])
            ctx.others = [None if isinstance(value, torch.Tensor) else value for value in saved]

        def gradients(ctx: Any, *of_outputs: Any) -> tuple[Any, ...]:
            if backward is None:
                raise RuntimeError(f"{self.name} has no gradient. Give hk.torch_op a backward function")
            saved = [
                other if tensor is None else tensor for tensor, other in zip(ctx.saved_tensors, ctx.others, strict=True)
            ]
            # Autograd often gives a broadcast view, which a pointer cannot stand for.
            found = backward(*[gradient.contiguous() for gradient in of_outputs], *saved)
            found = tuple(found) if isinstance(found, (tuple, list)) else (found,)
            if len(found) == len(self.inputs):
                return found
            if len(found) != len(tensors):
                names = ", ".join(self.inputs[number].name for number in tensors)
                raise ArgumentError(f"{what} must return a gradient or None for each of {names}, not {len(found)}")
            by_input = dict(zip(tensors, found, strict=True))
            return tuple([by_input.get(number) for number in range(len(self.inputs))])

        return gradients, save

    def _launcher(self, sizes: Any) -> Callable[..., None]:
        kernel = self._checked_kernel() if isinstance(self.kernel, TracedKernel) else self.kernel
        if not callable(sizes):
            return _core.operator_launch(kernel, dict(sizes or {}), None)
        everything = range(len(self.names))
        taken = _rule(sizes, f"{self.name}: the function for sizes", self.known, everything)
        return _core.operator_launch(kernel, sizes, None if taken == tuple(everything) else taken)

    def _traced_slots(self, example: Sequence[Any] | None) -> list[Slot]:
        import torch

        from ._stand_ins import call_with, guess_arguments

        if example is None:
            fixed = {
                self.names[position]: function()
                for position, function, taken in self.rules
                if not taken and position not in self.outputs
            }
            arguments = guess_arguments(self.name, self.kernel, fixed)
        elif len(example) != len(self.given):
            names = ", ".join(self.names[position] for position in self.given)
            raise ArgumentError(
                f"{self.name}: the example has {len(example)} arguments, but the operator takes {names}"
            )
        else:
            # Each is an object of its own, by which it is known again.
            arguments = self.complete([each.detach() if isinstance(each, torch.Tensor) else each for each in example])
        written = set(map(id, self.kernel._written(*call_with(self.kernel, arguments))))
        return [
            Slot(name, "Tensor", id(value) in written)
            if isinstance(value, (torch.Tensor, np.ndarray))
            else Slot(name, "Scalar" if isinstance(value, (int, float, complex, np.number)) else "")
            for name, value in zip(self.names, arguments, strict=True)
        ]

    def _checked_kernel(self) -> Callable[..., None]:
        """What a decorated kernel writes can depend on its arrays' types, so each new set is held to the schema."""
        from ._stand_ins import call_with

        kernel, checked = self.kernel, set()
        tensors = [position for position, slot in enumerate(self.slots) if slot.type == "Tensor"]
        unchanged = [position for position in self.given if position in tensors and not self.slots[position].is_written]

        def launch(*arguments: Any, **sizes: Any) -> None:
            positional, keywords = call_with(kernel, arguments)
            types = tuple([(arguments[position].dtype, arguments[position].ndim) for position in tensors])
            if types not in checked:
                apart = [each.detach() if position in tensors else each for position, each in enumerate(arguments)]
                written = set(map(id, kernel._written(*call_with(kernel, apart))))
                for position in unchanged:
                    if id(apart[position]) in written:
                        raise ArgumentError(
                            f"{self.name}: with these arguments the kernel writes {self.names[position]}, which the "
                            "operator was made to only read. Give hk.torch_op an example like them"
                        )
                checked.add(types)
            kernel(*positional, **keywords, **sizes)

        return launch

    def _check_slots(self) -> None:
        for position in self.outputs:
            if not self.slots[position].is_written:
                raise ArgumentError(
                    f"{self.name}: {self.names[position]} cannot be an output, since the kernel does not write it"
                )
        for slot in self.inputs:
            if not slot.type:
                raise ArgumentError(
                    f"{self.name}: an operator takes only tensors and numbers, and {slot.name} is neither. Give it a "
                    "value or a function in `derived`"
                )
        if not any(slot.type.startswith("Tensor") for slot in self.slots):
            raise ArgumentError(f"{self.name}: the kernel takes no arrays, so an operator could have no effect")
