"""The blocks that a shader's `buffer_reference` types point to."""

from __future__ import annotations

from collections.abc import Mapping

from .constants import Number
from .declarations import Declarations
from .opcodes import Decoration, Op, StorageClass
from .reflection import Binding
from .spirv import Module, reading
from .types import Array, Member, Reference, Struct, aligned

_ALIGNED = 2  # the memory operand


class Pointees:
    def __init__(self, spirv: bytes, spec: Mapping[int, Number]) -> None:
        self._module = module = Module(spirv)
        with reading():
            self._declared = declared = Declarations(module, spec)
            physical = {
                id_
                for id_, pointer in declared.pointers.items()
                if pointer.storage == StorageClass.PhysicalStorageBuffer
            }
            pointers = {args[1] for _, args in module.code if len(args) > 1 and args[0] in physical}
            # A pointer, and the access's memory operands
            accesses = [(args[2], args[3:]) for args in module.all(Op.Load)]
            accesses += [(args[0], args[2:]) for args in module.all(Op.Store)]
            promised = [
                memory[1]
                for pointer, memory in accesses
                if pointer in pointers and memory and memory[0] & _ALIGNED
            ]
        # Any reference can be cast to any other, so each must keep the strictest promise.
        self._alignment = max(promised, default=4)

    def binding(self, reference: Reference) -> Binding:
        """Describe what a reference points to as if it were bound."""
        block = self._declared.known(reference.pointee)
        members = range(len(block.members) if isinstance(block, Struct) else 0)
        qualifiers = [self._module.decorations(reference.pointee, number) for number in members]
        if not (isinstance(block, Struct) and self._is_block(reference)):
            # Slang's pointers are to elements, and are indexed as in C.
            stride = self._stride(reference) or aligned(block.size, block)
            block = Struct("", (Member("", Array(block, None, stride), 0),))
        return Binding(
            set=0,
            binding=0,
            kind="storage buffer",
            name=reference.name,
            names=(),
            type=block,
            count=1,
            is_array=False,
            readonly=bool(qualifiers) and all(Decoration.NonWritable in q for q in qualifiers),
            writeonly=False,
            used=True,
            alignment=self._alignment,
        )

    def _is_block(self, reference: Reference) -> bool:
        return Decoration.Block in self._module.decorations(reference.pointee)

    def _stride(self, reference: Reference) -> int:
        own = StorageClass.PhysicalStorageBuffer, reference.pointee
        pointers = (id_ for id_, each in self._declared.pointers.items() if each == own)
        return max(self._module.decorations(id_).get(Decoration.ArrayStride, 0) for id_ in pointers)
