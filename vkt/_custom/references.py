"""Tensors as the values of references, and of integers that a shader casts to those."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from .._compiler.constants import Number
from .._compiler.pointees import Pointees
from .._compiler.types import Reference, Struct
from .._dtypes import uint8
from .._errors import LimitError
from .._storage.operand import Scalar
from .._tensor.base import TensorBase
from .._tracing.floats import packed
from .bindings import REFERENCE, KernelBinding
from .constants import Packer, is_addressable
from .dispatch import Link
from .struct_layout import with_length
from .wrapped import WrappedTensor

_MAX_ITEMS = 1024  # of a runtime array, which each call packs and uploads again


class References:
    """Takes the tensors out of a call's host values, and makes further arguments of them."""

    def __init__(self, spirv: bytes, spec: Mapping[int, Number], warned: set[str]) -> None:
        self._pointees, self._warned = Pointees(spirv, spec), warned
        self._bindings: dict[tuple[int | None, str], KernelBinding] = {}
        self.cast_to = tuple(self._pointees.from_integers)  # what integers come to point to

    def are_in(self, packer: Packer) -> bool:
        return packer.has_references or bool(self.cast_to and packer.address_offsets)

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
            if isinstance(type_, Reference):
                reference = type_
                is_given = isinstance(value, (TensorBase, WrappedTensor, Mapping, list))
            elif self.cast_to and offset in packer.address_offsets:
                reference, is_given = None, is_addressable(value)
            else:
                continue
            if value is None:
                numbers[number] = 0
            elif is_given:
                numbers[number], slot = 0, len(arguments)
                binding = self.binding(reference, f"{packer.what} '{path}'")
                arguments.append(value)
                bindings.append(binding)
                if isinstance(value, (Mapping, list)):
                    arguments[slot] = self.table(binding, value, slot, arguments, bindings, links)
                links.append(Link(slot, holder, offset, binding.written))
        return numbers

    def table(
        self,
        binding: KernelBinding,
        values: Any,
        slot: int,
        arguments: list[Any],
        bindings: list[KernelBinding],
        links: list[Link],
    ) -> Scalar:
        """Pack the host values of a block that the shader only reads, and extend the lists."""
        packer, values = _packer_for(binding, values)
        numbers = self.taken_out(packer, values, slot, arguments, bindings, links)
        # Vulkan has no empty range. One byte holds no element of a wider type.
        return Scalar(packed(packer.pack, numbers) if packer.size else bytes(1), uint8)

    def binding(self, type_: Reference | None, label: str) -> KernelBinding:
        """With no type it is an integer, which may be cast to any type that integers are."""
        if (key := (type_.pointee if type_ else None, label)) not in self._bindings:
            types = [type_] if type_ else self._pointees.from_integers.values()
            blocks = tuple(map(self._pointees.binding, types))
            written = not all(block.readonly for block in blocks)
            self._bindings[key] = KernelBinding(
                blocks, REFERENCE, label, written, True, self._warned
            )
        return self._bindings[key]


def _packer_for(binding: KernelBinding, values: Any) -> tuple[Packer, Any]:
    """Return a block's packer and values. A runtime array is as long as what it is given."""
    if binding.written:
        raise TypeError(
            f"{binding} is for a block that the shader may write, so it takes a vTensor and "
            "not host values; convert them with vkt.asarray, or declare the block `readonly`"
        )
    block = cast(Struct, binding.variable.type)
    if last := block.runtime_array:
        if not isinstance(values, Mapping):
            names = [member.name for member in block.members]
            if names[1:] and not (isinstance(values, (list, tuple)) and len(values) == len(names)):
                raise TypeError(f"{binding} needs a dict or a list of {', '.join(names)}")
            values = dict(zip(names, values if names[1:] else [values], strict=True))
        items = values.get(last.name)
        if not isinstance(items, (Sequence, np.ndarray)):
            raise TypeError(f"{binding} needs a list for {last.name!r}, not {items!r}")
        if len(items) > _MAX_ITEMS:
            raise LimitError(
                f"{binding} takes at most {_MAX_ITEMS:,} elements from the host, not "
                f"{len(items):,}; pass a vTensor"
            )
        block = with_length(block, len(items))
    return Packer(block, "member", binding.label), values
