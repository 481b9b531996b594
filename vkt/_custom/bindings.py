"""A shader's bindings, each of which takes one argument."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import groupby
from typing import NamedTuple, cast

from .._compiler.reflection import Binding
from .._compiler.types import Struct
from .._errors import UnsupportedError, warn
from .._vulkan.pipelines import DESCRIPTOR_TYPES, LayoutBinding

TENSOR = "tensor"  # the kind of a binding that vkt.glsl declares
# Two more kinds take a tensor, and have no descriptor.
REFERENCE, GROUPS = "buffer_reference", "workgroup counts"
_TENSOR_BLOCK = "vkt_tensor_"  # its block's name is this prefix, the type and the name


class KernelBinding(NamedTuple):
    """One binding of a shader, which takes one argument."""

    variables: tuple[Binding, ...]  # several where they alias one binding
    kind: str
    label: str
    written: bool
    used: bool  # an unused binding gets no descriptor, so it counts against no limit
    warned: set[str]  # the labels of the kernel's bindings that have warned

    @property
    def variable(self) -> Binding:
        return self.variables[0]

    @property
    def layout(self) -> LayoutBinding:
        variable = self.variable
        return LayoutBinding(variable.set, variable.binding, self.kind, variable.count or 1)

    @property
    def names(self) -> tuple[str, ...]:
        """What a call may name it by, the best first."""
        if self.kind == TENSOR:
            return self.tensor_declaration[1:]
        return tuple(name for each in self.variables for name in (each.name, *each.names) if name)

    def __str__(self) -> str:
        return self.label

    def warn_once(self, message: str) -> None:
        if self.label not in self.warned:
            self.warned.add(self.label)
            warn(f"{self} {message}", RuntimeWarning)

    @property
    def tensor_declaration(self) -> tuple[str, str]:
        """The value type and the name of a tensor."""
        return cast("tuple[str, str]", tensor_declaration(self.variable))


def kernel_bindings(
    declared: Sequence[Binding], readonly: Container[tuple[int, int]], warned: set[str]
) -> list[KernelBinding]:
    """Group a shader's variables by set and binding."""
    bindings = []
    for location, group in groupby(declared, lambda each: (each.set, each.binding)):
        variables = tuple(group)
        kinds = {TENSOR if tensor_declaration(each) else each.kind for each in variables}
        kind, label = " and ".join(sorted(kinds)), str(variables[0])
        if kind == TENSOR and (tensor := tensor_declaration(variables[0])):
            kind = " and ".join([TENSOR] * len(variables))
            label = f"binding {variables[0].binding} ('{tensor[1]}')"
        writable = kind.startswith((TENSOR, "storage")) and location not in readonly
        written = writable and any(each.used and not each.readonly for each in variables)
        used = kind == TENSOR or any(each.used for each in variables)
        bindings.append(KernelBinding(variables, kind, label, written, used, warned))
    return bindings


def tensor_declaration(variable: Binding) -> tuple[str, str] | None:
    """Return the value type and the name of a tensor of vkt.glsl, if it is one."""
    if not (isinstance(variable.type, Struct) and variable.type.name.startswith(_TENSOR_BLOCK)):
        return None
    type_, _, name = variable.type.name[len(_TENSOR_BLOCK) :].partition("_named_")
    return type_, name


def check_supported(binding: KernelBinding) -> None:
    if binding.kind != TENSOR and binding.kind not in DESCRIPTOR_TYPES:
        raise UnsupportedError(f"{binding} is declared as {binding.kind}, which vkt cannot bind")
