"""Adds types, constants and instructions to a SPIR-V module."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from .constants import Number
from .declarations import Declarations, expect
from .opcodes import Decoration, Op, StorageClass
from .printf import value_types
from .reflection import COMPUTE
from .spirv import Instruction, Module, text_of, words_of
from .types import Scalar, Type, Vector

NUM_WORKGROUPS, _GLOBAL_INVOCATION_ID = 24, 28  # of BuiltIn
_TYPES_WITH_ONE_ID = (Op.TypeFunction, *range(Op.TypeVoid, Op.TypeVector + 1))
_AFTER_DECORATIONS = range(Op.TypeVoid, Op.Function + 1)


class Editor:
    """The caller writes the functions anew into `body`, and all else is kept."""

    def __init__(self, module: Module, spec: Mapping[int, Number] | None = None) -> None:
        self.module = module
        self.declared = Declarations(module, spec or {})
        self.type_ids = value_types(module, self.declared)
        self.body: list[Instruction] = []
        self.label = 0  # of the block that is being written
        self.head = module.head
        self._declarations: dict[tuple[int, ...], int] = {
            (op, *args[1:]): args[0] for op, args in self.head if op in _TYPES_WITH_ONE_ID
        }
        self._built_ins: dict[int, int] = {}  # their variables
        self._privates: list[int] = []
        self.bool = self.type(Op.TypeBool)
        self.uint = self.type(Op.TypeInt, 32, 0)

    def new_id(self) -> int:
        self.module.bound += 1
        return self.module.bound - 1

    def type_of(self, value: int) -> Type:
        return self.declared.types[self.type_ids[value]]

    def type(self, op: Op, *args: int) -> int:
        if (op, *args) not in self._declarations:
            id_ = self._declarations[(op, *args)] = self.new_id()
            self.head.append(Instruction(op, (id_, *args)))
        return self._declarations[(op, *args)]

    def constant(self, op: Op, type_: int, *args: int) -> int:
        if (op, type_, *args) not in self._declarations:
            id_ = self._declarations[(op, type_, *args)] = self.new_id()
            self.head.append(Instruction(op, (type_, id_, *args)))
        return self._declarations[(op, type_, *args)]

    def number(self, value: int) -> int:
        return self.constant(Op.Constant, self.uint, value)

    def uints(self, count: int) -> int:
        return self.uint if count == 1 else self.type(Op.TypeVector, self.uint, count)

    def private(self, type_: int) -> int:
        """Return a new variable of each invocation's own, which starts as zero."""
        pointer, id_ = self.type(Op.TypePointer, StorageClass.Private, type_), self.new_id()
        args = pointer, id_, StorageClass.Private, self.constant(Op.ConstantNull, type_)
        self.head.append(Instruction(Op.Variable, args))
        self._privates.append(id_)
        return id_

    def declare(self, op: Op, *args: int) -> None:
        """Add a capability, an extension or a decoration in its section, unless it is there."""
        after = {Op.Capability: (Op.Capability,), Op.Extension: (Op.ExtInstImport, Op.MemoryModel)}
        if (op, args) not in self.head:
            ends = after.get(op, _AFTER_DECORATIONS)
            at = [found in ends for found, _ in self.head].index(True)
            self.head.insert(at, Instruction(op, args))

    def do(self, op: int, *args: int) -> None:
        self.body.append(Instruction(op, args))
        if op == Op.Label:
            self.label = args[0]

    def value(self, op: int, type_: int, *args: int) -> int:
        id_ = self.new_id()
        self.type_ids[id_] = type_
        self.do(op, type_, id_, *args)
        return id_

    def select(self, condition: int, a: int, b: int) -> int:
        return self.value(Op.Select, self.uint, condition, a, b)

    def all(self, conditions: Sequence[int]) -> int:
        result = conditions[0]
        for condition in conditions[1:]:
            result = self.value(Op.LogicalAnd, self.bool, result, condition)
        return result

    def words(self, value: int) -> list[int]:
        """Return a scalar or a vector as uints: one for a lane, or two if it has 64 bits."""
        type_, id_ = self.type_of(value), self.type_ids[value]
        if not isinstance(type_, Vector):
            return self._scalar_words(value, expect(type_, Scalar))
        lane_type, scalar = self.declared.inner[id_][0], type_.scalar
        if scalar.size < 4:  # a type that is only for storage can be converted, and nothing else
            value, lane_type, scalar = self._widened(value, scalar, type_.count)
        lanes = [self.value(Op.CompositeExtract, lane_type, value, at) for at in range(type_.count)]
        return [word for lane in lanes for word in self._scalar_words(lane, scalar)]

    def _widened(self, value: int, scalar: Scalar, count: int) -> tuple[int, int, Scalar]:
        kind = scalar.dtype.kind
        op = {"f": Op.FConvert, "i": Op.SConvert, "u": Op.UConvert}[kind]
        lane = self.type(Op.TypeFloat, 32)
        if kind != "f":
            lane = self.type(Op.TypeInt, 32, int(kind == "i"))
        wide = lane if count == 1 else self.type(Op.TypeVector, lane, count)
        return self.value(op, wide, value), lane, Scalar(np.dtype(f"{kind}4"))

    def _scalar_words(self, value: int, scalar: Scalar) -> list[int]:
        if scalar.dtype.kind == "b":
            return [self.select(value, self.number(1), self.number(0))]
        if scalar.size < 4:
            value, _, scalar = self._widened(value, scalar, 1)
        if scalar.size == 8:
            return self.lanes(self.value(Op.Bitcast, self.uints(2), value), 2)
        return [value if scalar.dtype.kind == "u" else self.value(Op.Bitcast, self.uint, value)]

    def lanes(self, uints: int, count: int) -> list[int]:
        if count == 1:
            return [uints]
        return [self.value(Op.CompositeExtract, self.uint, uints, at) for at in range(count)]

    def invocation(self) -> list[int]:
        """Return the three words of gl_GlobalInvocationID."""
        return self.built_in(_GLOBAL_INVOCATION_ID)

    def built_in(self, number: int, count: int = 3) -> list[int]:
        """Return the words of an input, by its number among SPIR-V's BuiltIn."""
        if number not in self._built_ins:
            self._built_ins[number] = self._built_in_variable(number, count)
        variable = self._built_ins[number]
        if variable in self.declared.variables:
            type_ = self.declared.variables[variable].type
            return self.words(self.value(Op.Load, type_, variable))
        return self.lanes(self.value(Op.Load, self.uints(count), variable), count)

    def _built_in_variable(self, number: int, count: int) -> int:
        for variable in self.declared.variables:
            if self.module.decorations(variable).get(Decoration.BuiltIn) == number:
                break
        else:
            pointer = self.type(Op.TypePointer, StorageClass.Input, self.uints(count))
            variable = self.new_id()
            self.head.append(Instruction(Op.Variable, (pointer, variable, StorageClass.Input)))
            self.declare(Op.Decorate, variable, Decoration.BuiltIn, number)
        self.add_to_interface([variable])
        return variable

    def add_to_interface(self, variables: Sequence[int]) -> None:
        for at, (op, args) in enumerate(self.head):
            if op == Op.EntryPoint and args[0] == COMPUTE:
                interface = args[2 + len(words_of(text_of(args[2:]))) :]
                new = [variable for variable in variables if variable not in interface]
                self.head[at] = Instruction(op, (*args, *new))

    def finish(self) -> bytes:
        if self.module.version >= (1, 4):
            self.add_to_interface(self._privates)
        return self.module.with_code(self.head + self.body)
