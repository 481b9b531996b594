"""Gives lengths to runtime-sized arrays of bindings, which limits and checks then see."""

from __future__ import annotations

from collections.abc import Mapping

from .._errors import UnsupportedError
from .opcodes import Decoration, Op
from .reflection import BOUND
from .spirv import Instruction, Module, reading

Lengths = Mapping[tuple[int, int], int]  # by set and binding


def with_lengths(spirv: bytes, lengths: Lengths) -> bytes:
    """Variables may share a type, so each gets new ones."""
    module, code, sized = Module(spirv), list[Instruction](), set()

    def declare(op: Op, *args: int, type_: tuple[int, ...] = ()) -> int:
        code.append(Instruction(op, (*type_, module.bound, *args)))
        module.bound += 1
        return module.bound - 1

    with reading():
        pointees = {args[0]: args[2] for args in module.all(Op.TypePointer)}
        elements = {args[0]: args[1] for args in module.all(Op.TypeRuntimeArray)}
        # A module may declare each scalar type only once, and perhaps does so after a variable.
        found = (args[0] for args in module.all(Op.TypeInt) if args[1:] == (32, 0))
        uint, is_declared = next(found, None), False
        for op, args in (head := module.head):
            if op == Op.Variable and args[2] in BOUND and pointees[args[0]] in elements:
                own = module.decorations(args[1])
                location = own.get(Decoration.DescriptorSet, 0), own.get(Decoration.Binding, 0)
                if uint is None:
                    uint = declare(Op.TypeInt, 32, 0)
                elif not is_declared:
                    code.append(Instruction(Op.TypeInt, (uint, 32, 0)))
                is_declared = True
                length = declare(Op.Constant, lengths.get(location, 1), type_=(uint,))
                array = declare(Op.TypeArray, elements[pointees[args[0]]], length)
                args = (declare(Op.TypePointer, args[2], array), *args[1:])
                sized.add(args[1])
            elif (op, args) == (Op.TypeInt, (uint, 32, 0)):
                if is_declared:
                    continue
                is_declared = True
            code.append(Instruction(op, args))
        body = module.code[len(head) :]
        for op, args in body:
            if op in (Op.CopyObject, Op.FunctionCall) and sized.intersection(args[2:]):
                raise UnsupportedError(
                    "the shader passes on a whole array of bindings, which then needs a length"
                )
    return module.with_code(code + body)
