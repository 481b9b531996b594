"""The blocks that a shader's `buffer_reference` types point to."""

from __future__ import annotations

from collections.abc import Mapping

from .as_written import as_written
from .constants import Number
from .declarations import Declarations
from .opcodes import Decoration, Op, StorageClass
from .reflection import Binding, id_operands
from .spirv import Module, reading
from .types import Array, Member, Reference, Struct, aligned

_ALIGNED = 2  # the memory operand
_CASTS = 117, 120, Op.Bitcast  # the first two are from a pointer to an integer, and back
# These only read through a pointer, or pass it on. 67 and 70 index it as C does.
_HARMLESS = {Op.Load, Op.AccessChain, Op.InBoundsAccessChain, 67, 70, Op.CopyObject, Op.Phi}
_HARMLESS |= {Op.Select, Op.FunctionCall, 55, 254}  # a function's parameter and its result
_DECLARATIONS = Op.Name, Op.Decorate, Op.TypePointer, Op.TypeForwardPointer, Op.Line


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
            pointers = {
                args[1]: declared.pointers[args[0]].type
                for op, args in module.code
                if len(args) > 1 and args[0] in physical and op not in _DECLARATIONS
            }
            self._written = _written_types(module, pointers)
            casts = (args for op, args in module.code if op in _CASTS and args[2] not in pointers)
            targets = (declared.types.get(args[0]) for args in casts)
            # The references that integers are cast to, by their pointees.
            self.from_integers = {t.pointee: t for t in targets if isinstance(t, Reference)}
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
        with reading():
            return self._binding(reference)

    def _binding(self, reference: Reference) -> Binding:
        block = self._declared.known(reference.pointee)
        members = range(len(block.members) if isinstance(block, Struct) else 0)
        qualifiers = [self._module.decorations(reference.pointee, number) for number in members]
        readonly = bool(qualifiers) and all(Decoration.NonWritable in q for q in qualifiers)
        # Slang's pointers have no qualifiers, and many shaders leave them out.
        readonly = readonly or not self._may_be_written(reference.pointee)
        if not (isinstance(block, Struct) and (self._is_block(reference) or block.runtime_array)):
            # Slang's pointers are to elements, and are indexed as in C.
            stride = self._stride(reference) or aligned(block.size, block)
            block = Struct("", (Member("", Array(block, None, stride), 0),))
        return Binding(
            set=0,
            binding=0,
            kind="storage buffer",
            name=reference.name,
            names=(),
            type=as_written(self._module, block),
            count=1,
            is_array=False,
            readonly=readonly,
            writeonly=bool(qualifiers) and all(Decoration.NonReadable in q for q in qualifiers),
            used=True,
            alignment=self._alignment,
        )

    def _may_be_written(self, type_id: int) -> bool:
        seen, waiting = set[int](), [type_id]
        while waiting:
            if (id_ := waiting.pop()) not in seen:
                seen.add(id_)
                waiting += self._declared.inner.get(id_, ())
        return self._written is None or not self._written.isdisjoint(seen)

    def _is_block(self, reference: Reference) -> bool:
        return Decoration.Block in self._module.decorations(reference.pointee)

    def _stride(self, reference: Reference) -> int:
        own = StorageClass.PhysicalStorageBuffer, reference.pointee
        pointers = (id_ for id_, each in self._declared.pointers.items() if each == own)
        return max(self._module.decorations(id_).get(Decoration.ArrayStride, 0) for id_ in pointers)


def _written_types(module: Module, pointers: Mapping[int, int]) -> set[int] | None:
    """Return the types that are stored through a pointer, or None if a cast allows for any."""
    written = set()
    for op, args in module.code[len(module.head) :]:
        if op in _CASTS and not pointers.keys().isdisjoint(args[1:]):
            return None
        if op not in _HARMLESS:
            operands = args[:1] if op == Op.Store else id_operands(op, args)
            written |= {pointers[id_] for id_ in operands if id_ in pointers}
    return written
