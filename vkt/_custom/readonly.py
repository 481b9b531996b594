"""Finds the buffers that a shader never stores to, since many shaders do not say `readonly`."""

from __future__ import annotations

from .._compiler.opcodes import Decoration, Op, StorageClass
from .._compiler.spirv import Module

_CHAINS = Op.AccessChain, Op.InBoundsAccessChain
_HARMLESS = Op.Load, Op.ArrayLength, Op.Line


def readonly_buffers(spirv: bytes) -> set[tuple[int, int]]:
    """Return the set and binding of each buffer whose pointers are only ever loaded from."""
    module = Module(spirv)
    locations = {}
    for _, id_, storage_class, *_ in module.all(Op.Variable):
        if storage_class in (StorageClass.Uniform, StorageClass.StorageBuffer):
            own = module.decorations(id_)
            locations[id_] = own.get(Decoration.DescriptorSet, 0), own.get(Decoration.Binding, 0)
    for op, args in module.code:  # an access chain's base is defined before it
        if op in _CHAINS and len(args) > 2 and args[2] in locations:
            locations[args[1]] = locations[args[2]]
    found, in_code = set(locations.values()), False
    for op, args in module.code:
        in_code = in_code or op == Op.Function
        if in_code and op not in _CHAINS and op not in _HARMLESS:
            # A literal that equals a pointer's id only makes this more cautious.
            found -= {locations[word] for word in args if word in locations}
    return found
