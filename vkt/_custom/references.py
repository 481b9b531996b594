"""Tensors as the values of `buffer_reference` members, among push constants and uniforms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from .._compiler.constants import Number
from .._compiler.pointees import Pointees
from .._compiler.types import Array, Reference, Struct
from .._dtypes import uint8
from .._storage.operand import Scalar
from .._tensor.base import TensorBase
from .._tracing.floats import packed
from .bindings import REFERENCE, KernelBinding
from .constants import Packer
from .dispatch import Link
from .wrapped import WrappedTensor


class References:
    """Takes the tensors out of a call's host values, and makes further arguments of them."""

    def __init__(self, spirv: bytes, spec: Mapping[int, Number], warned: set[str]) -> None:
        self._pointees, self._warned = Pointees(spirv, spec), warned
        self._bindings: dict[tuple[int, str], KernelBinding] = {}

    def taken_out(
        self,
        packer: Packer,
        values: Any,
        holder: int,
        arguments: list[Any],
        bindings: list[KernelBinding],
        links: list[Link],
    ) -> list[Any]:
        """Return a block's numbers with 0 for each reference, and extend the lists by those."""
        numbers = list(packer.leaf_values(values))
        for number, (path, offset, type_) in enumerate(packer.leaves):
            value = numbers[number]
            if not isinstance(type_, Reference):
                continue
            if value is None:
                numbers[number] = 0
            elif isinstance(value, (TensorBase, WrappedTensor, Mapping, list)):
                numbers[number], slot = 0, len(arguments)
                binding = self._binding(type_, f"{packer.what} '{path}'")
                arguments.append(value)
                bindings.append(binding)
                if isinstance(value, (Mapping, list)):
                    table = _packer_for(binding, value)
                    inner = self.taken_out(table, value, slot, arguments, bindings, links)
                    arguments[slot] = Scalar(packed(table.pack, inner), uint8)
                links.append(Link(slot, holder, offset, binding.written))
        return numbers

    def _binding(self, type_: Reference, label: str) -> KernelBinding:
        if (key := (type_.pointee, label)) not in self._bindings:
            block = self._pointees.binding(type_)
            written = not block.readonly
            self._bindings[key] = KernelBinding(
                (block,), REFERENCE, label, written, True, self._warned
            )
        return self._bindings[key]


def _packer_for(binding: KernelBinding, values: Any) -> Packer:
    """A runtime array is as long as the values that are given for it."""
    if binding.written:
        raise TypeError(
            f"{binding} refers to a block that the shader may write, so it takes a vTensor and "
            "not host values; convert them with vkt.asarray, or declare the block `readonly`"
        )
    block = cast(Struct, binding.variable.type)
    if last := block.runtime_array:
        if isinstance(values, Mapping):
            values = values.get(last.name, ())
        elif len(block.members) > 1:
            values = values[-1] if values else ()
        length = len(values) if isinstance(values, Sequence) or hasattr(values, "shape") else 1
        sized = replace(last, type=replace(cast(Array, last.type), length=length))
        block = replace(block, members=(*block.members[:-1], sized))
    return Packer(block, "member", binding.label)
