"""Keeps lavapipe from taking a subgroup's barrier for the whole workgroup's.

It runs the subgroups in turns from one barrier to the next, of either kind, and stops when the last
subgroup ends. So if only some of them pass a `subgroupBarrier`, those fall behind or never finish.
A subgroup runs in lockstep there, and needs only its memory ordered.
"""

from __future__ import annotations

from functools import lru_cache

from .opcodes import Op
from .spirv import Instruction, Module, reading

_SUBGROUP = 3  # the scope
# Of MemorySemantics. A memory barrier must have an order, and buffers, shared memory or images.
_ORDERS, _STORAGE = 0x1E, 0x940


@lru_cache(64)
def without_subgroup_barriers(spirv: bytes) -> bytes:
    module, code = Module(spirv), []
    with reading():
        numbers = {args[1]: args[2] for args in module.all(Op.Constant)}
        for instruction in module.code:
            op, args = instruction
            if op != Op.ControlBarrier or numbers.get(args[0]) != _SUBGROUP:
                code.append(instruction)
            elif (semantics := numbers.get(args[2], 0)) & _ORDERS and semantics & _STORAGE:
                code.append(Instruction(Op.MemoryBarrier, args[1:]))
    return module.with_code(code)
