"""Finds the buffers that a shader never stores to, since many shaders do not say `readonly`."""

from __future__ import annotations

from .._compiler.declarations import UNTYPED_VARIABLE
from .._compiler.opcodes import Decoration, Op, StorageClass
from .._compiler.reflection import id_operands
from .._compiler.spirv import Module, reading

# The instructions that make a pointer from another, and which of their operands that is.
_BASES: dict[int, int] = {Op.AccessChain: 2, Op.InBoundsAccessChain: 2, Op.CopyObject: 2}
_BASES |= dict.fromkeys((67, 70, 5398), 2)  # OpPtrAccessChain, its kin, and OpRawAccessChainNV
_BASES |= dict.fromkeys((4419, 4420, 4423, 4424), 3)  # the chains of untyped pointers
_COOPERATIVE_LOADS = 4457, 5359, 5367, 5302
_READS = {Op.Load, Op.AtomicLoad, Op.ArrayLength, *_COOPERATIVE_LOADS}


def readonly_buffers(spirv: bytes) -> set[tuple[int, int]]:
    """Return the set and binding of each buffer whose pointers are only ever loaded from.

    Any other use counts as a store, since a pointer that is passed on may come to one.
    """
    module, locations = Module(spirv), {}
    with reading():
        for op, args in (head := module.head):
            is_variable = op in (Op.Variable, UNTYPED_VARIABLE)
            if is_variable and args[2] in (StorageClass.Uniform, StorageClass.StorageBuffer):
                own = module.decorations(args[1])
                location = own.get(Decoration.DescriptorSet, 0), own.get(Decoration.Binding, 0)
                locations[args[1]] = location
        used: set[int] = set()
        for op, args in module.code[len(head) :]:
            if op in _BASES:
                if (base := args[_BASES[op]]) in locations:  # which is defined before its uses
                    locations[args[1]] = locations[base]
            elif op not in _READS:
                # A literal that equals a pointer's id only makes this more cautious.
                used.update(args[:1] if op == Op.CopyMemory else id_operands(op, args))
    return set(locations.values()) - {locations[id_] for id_ in used if id_ in locations}
