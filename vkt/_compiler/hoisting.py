"""Mends the invalid SPIR-V that glslang 16.2 makes of `const uint N = gl_WorkGroupSize.x`.

With line numbers on, it computes a part of a specialization constant in a function, and then uses
the result as a constant, in other functions and among the declarations.
"""

from __future__ import annotations

from .opcodes import Op
from .spirv import Instruction, Module

_OPERANDS: dict[int, int] = {Op.CompositeExtract: 1, Op.VectorShuffle: 2}  # that are ids


def hoist_constants(module: Module) -> None:
    """Declare each named part of a constant as a constant, right after all that it needs."""
    head, body = module.head, []
    constants = {args[1] for op, args in head if Op.ConstantTrue <= op <= Op.SpecConstantOp}
    for instruction in module.code[len(head) :]:
        op, args = instruction
        operands = args[2 : 2 + _OPERANDS.get(op, 0)]
        if operands and module.name(args[1]) and constants.issuperset(operands):
            needed = {args[0], *operands}
            last = max(at for at, each in enumerate(head) if _declared(each) in needed)
            head.insert(last + 1, Instruction(Op.SpecConstantOp, (*args[:2], op, *args[2:])))
            constants.add(args[1])
        else:
            body.append(instruction)
    module.code = head + body


def _declared(instruction: Instruction) -> int | None:
    op, args = instruction
    if Op.ConstantTrue <= op <= Op.SpecConstantOp:
        return args[1]
    return args[0] if Op.TypeVoid <= op <= Op.TypeStruct else None
