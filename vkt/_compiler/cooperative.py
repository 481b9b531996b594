"""Turns NVIDIA's cooperative matrices into Khronos's, which glslang before 12.3 cannot write.

The two differ in their numbers, in that a Khronos type says which operand of a product it is for,
and in that its layout is an integer. So the A, B and sums of a shader must have distinct types,
as they do where their sizes are distinct specialization constants.
"""

from __future__ import annotations

from functools import lru_cache

from .opcodes import Op
from .spirv import Instruction, Module, text_of, words_of

_NV_CAPABILITY, _KHR_CAPABILITY = 5357, 6022
_NV_TYPE, _NV_LOAD, _NV_STORE, _NV_MULTIPLY = range(5358, 5362)
_KHR_TYPE, _KHR_LOAD, _KHR_STORE, _KHR_MULTIPLY = range(4456, 4460)


@lru_cache(maxsize=16)
def to_khronos(spirv: bytes) -> bytes:
    """Each layout must be a literal `true` or `false`, and each product's operands variables."""
    module = Module(spirv)
    type_of = {args[1]: args[0] for args in module.all(Op.Load)}
    uses = {
        type_of[operand]: use
        for op, args in module.code
        if op == _NV_MULTIPLY
        for use, operand in enumerate(args[2:])
    }
    # The new constants 0, 1 and 2 are the uses, and the first two also row- and column-major.
    numbers = range(module.bound, module.bound + 3)
    module.bound += len(numbers)
    layouts = {args[1]: numbers[0] for args in module.all(Op.ConstantFalse)}
    layouts |= {args[1]: numbers[1] for args in module.all(Op.ConstantTrue)}

    code = []
    for op, args in module.code:
        if (op, args) == (Op.Capability, (_NV_CAPABILITY,)):
            args = (_KHR_CAPABILITY,)
        elif op == Op.Extension and text_of(args) == "SPV_NV_cooperative_matrix":
            args = words_of("SPV_KHR_cooperative_matrix")
        elif op == _NV_TYPE:
            op, args = _KHR_TYPE, (*args, numbers[uses[args[0]]])
        elif op == _NV_LOAD:
            op, args = _KHR_LOAD, (*args[:3], layouts[args[4]], args[3], *args[5:])
        elif op == _NV_STORE:
            op, args = _KHR_STORE, (*args[:2], layouts[args[3]], args[2], *args[4:])
        elif op == _NV_MULTIPLY:
            op = _KHR_MULTIPLY
        code.append(Instruction(op, args))
        if op == Op.TypeInt and args[1:] == (32, 0):
            code += [Instruction(Op.Constant, (args[0], id_, n)) for n, id_ in enumerate(numbers)]
    return module.with_code(code)
