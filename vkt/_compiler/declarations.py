"""A module's types, constants and global variables, under some specialization."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from .._dtypes import DType, bfloat16
from .._errors import CompileError
from .constants import Number, Value, converted, evaluate, from_words
from .opcodes import Decoration, Op, StorageClass
from .spirv import Module
from .types import (
    Array,
    Image,
    Matrix,
    Member,
    Opaque,
    Reference,
    Scalar,
    Struct,
    Type,
    Vector,
    aligned,
    alignment,
)

_T = TypeVar("_T")

_DIMS = ("1D", "2D", "3D", "Cube", "Rect", "Buffer", "Subpass")
_FORMATS = """
    rgba32f rgba16f r32f rgba8 rgba8_snorm rg32f rg16f r11f_g11f_b10f r16f rgba16 rgb10_a2 rg16 rg8
    r16 r8 rgba16_snorm rg16_snorm rg8_snorm r16_snorm r8_snorm rgba32i rgba16i rgba8i r32i rg32i
    rg16i rg8i r16i r8i rgba32ui rgba16ui rgba8ui r32ui rgb10_a2ui rg32ui rg16ui rg8ui r16ui r8ui
    r64ui r64i
"""
_OPAQUE: dict[int, str] = {
    Op.TypeVoid: "void",
    Op.TypeSampler: "sampler",
    Op.TypeAccelerationStructureKHR: "accelerationStructureEXT",
    4163: "tensorARM",
}
# Of extensions: untyped pointers, cooperative matrices and vectors, ray queries, tensor addressing.
TYPES = {*range(Op.TypeVoid, Op.TypeForwardPointer + 1), *_OPAQUE}
TYPES |= {4417, 4456, 5358, 5288, 4472, 5370, 5371}
UNTYPED_VARIABLE = 4418
_REPLICATED = 4461, 4462  # a constant or a specialization constant whose parts are all one
_MATRIX_LENGTHS = 4460, 5362  # an invocation's share of a cooperative matrix
_LONG_VECTORS = 5425  # the capability
_ENCODED = {(16, 0): "bfloat16", (8, 4214): "float8_e4m3fn", (8, 4215): "float8_e5m2"}
_BOOLEANS: dict[int, bool] = {
    Op.ConstantTrue: True,
    Op.ConstantFalse: False,
    Op.SpecConstantTrue: True,
    Op.SpecConstantFalse: False,
}
UNDEFINED_SIZE = "a size in the shader has no value; do its specialization constants divide by 0?"
# A few instructions can describe a type so deep or so wide that no walk over it would end.
_MAX_DEPTH, _MAX_PARTS = 64, 1 << 14


@dataclass(frozen=True)
class SpecConstant:
    id: int
    name: str
    type: Scalar
    default: Number


class Variable(NamedTuple):
    storage: int
    type: int  # the id of what it points to


class Declarations:
    """Each can use only those before it, so one pass reads them all. Call it within `reading`."""

    def __init__(self, module: Module, spec: Mapping[int, Number]) -> None:
        self.types: dict[int, Type] = {}
        self.constants: dict[int, tuple[Type, Value]] = {}
        self.spec: dict[int, SpecConstant] = {}  # by the result's id
        self.variables: dict[int, Variable] = {}
        self.pointers = {args[0]: Variable(args[1], args[2]) for args in module.all(Op.TypePointer)}
        self.inner: dict[int, tuple[int, ...]] = {}  # the ids of a type's members or element
        self.lengths: dict[int, int] = {}  # the id of each array's length
        self.literals = {args[1] for args in module.all(Op.Constant)}
        self.has_undefined_length = False  # which other specialization constants may mend
        self._up_to_driver: set[int] = set()  # the constants whose values only the driver knows
        self._longest = 1 << 16 if (_LONG_VECTORS,) in module.all(Op.Capability) else 4
        self._module, self._chosen = module, spec
        self._complexity: dict[int, tuple[int, int]] = {}  # each type's depth and number of parts
        for op, args in module.code:
            if op == Op.Function:
                break
            if op == Op.Variable:
                self.variables[args[1]] = self.pointers[args[0]]
            elif op == UNTYPED_VARIABLE and len(args) > 3:
                self.variables[args[1]] = Variable(args[2], args[3])
            elif Op.TypeVoid <= op <= Op.TypeForwardPointer or op in _OPAQUE:
                self._check_complexity(op, args)
                self.types[args[0]] = self._type(op, args[0], args[1:])
            elif Op.ConstantTrue <= op <= Op.SpecConstantOp or op in (Op.Undef, *_REPLICATED):
                type_ = self.known(args[0])
                self.constants[args[1]] = type_, self._constant(op, type_, args[1], args[2:])

    def known(self, id_: int) -> Type:
        """An extension can have types of its own, such as cooperative matrices."""
        return self.types.get(id_, Opaque("unknown"))

    def integer(self, id_: int) -> int:
        value = self.constants[id_][1]
        if not isinstance(value, int):
            raise CompileError(UNDEFINED_SIZE)
        return value

    def _check_complexity(self, op: int, args: tuple[int, ...]) -> None:
        if op == Op.TypeStruct:
            self.inner[args[0]] = args[1:]
        elif op in (Op.TypeVector, Op.TypeMatrix, Op.TypeArray, Op.TypeRuntimeArray):
            self.inner[args[0]] = (args[1],)
        else:
            return
        below = [self._complexity.get(id_, (0, 1)) for id_ in self.inner[args[0]]]
        depth, count = 1 + max((d for d, _ in below), default=0), 1 + sum(n for _, n in below)
        if depth > _MAX_DEPTH or count > _MAX_PARTS or args[0] in self.types:
            raise ValueError("a type is declared twice, or has too many parts")
        self._complexity[args[0]] = depth, count

    def _type(self, op: int, id_: int, args: tuple[int, ...]) -> Type:
        if op == Op.TypeBool:
            return Scalar(np.dtype(bool))
        if op == Op.TypeFloat and len(args) > 1:
            return Scalar(_encoded(args[0], args[1]))
        if op in (Op.TypeInt, Op.TypeFloat):
            kind = "f" if op == Op.TypeFloat else "ui"[args[1]]
            if args[0] not in (8, 16, 32, 64) or (kind, args[0]) == ("f", 8):
                raise ValueError(f"a number has {args[0]} bits")
            return Scalar(np.dtype(f"{kind}{args[0] // 8}"))
        if op in (Op.TypeVector, Op.TypeMatrix):
            if not 2 <= args[1] <= (self._longest if op == Op.TypeVector else 4):
                raise ValueError(f"a vector or a matrix has {args[1]} parts")
            if op == Op.TypeVector:
                return Vector(expect(self.types[args[0]], Scalar), args[1])
            column = expect(self.types[args[0]], Vector)
            return Matrix(column, args[1], alignment(column), row_major=False)
        if op in (Op.TypeArray, Op.TypeRuntimeArray):
            return self._array(id_, self.known(args[0]), args[1] if op == Op.TypeArray else None)
        if op == Op.TypeStruct:
            return self._struct(id_, args)
        if op == Op.TypeImage:
            scalar, dim, _, arrayed, multisampled, sampled, format_, *_ = args
            return Image(
                _DIMS[dim],
                bool(arrayed),
                bool(multisampled),
                (None, *_FORMATS.split())[format_],
                expect(self.types[scalar], Scalar),
                "image" if sampled == 2 else "texture",
            )
        if op == Op.TypeSampledImage:
            return replace(expect(self.types[args[0]], Image), stem="sampler")
        if op in (Op.TypePointer, Op.TypeForwardPointer):
            if args[0] != StorageClass.PhysicalStorageBuffer:
                return Opaque("pointer")
            pointee = self.pointers[id_].type
            return Reference(self._module.name(pointee), pointee)
        return Opaque(_OPAQUE.get(op, "unknown"))

    def _array(self, id_: int, element: Type, length_id: int | None) -> Array:
        length = None
        if length_id is not None:
            self.lengths[id_] = length_id
            if self.constants[length_id][1] is None:
                self.has_undefined_length |= length_id not in self._up_to_driver
            else:
                length = self.integer(length_id)
        if length is not None and length < 1 and self._chosen:
            raise CompileError(f"the specialization constants give an array {length} elements")
        stride = self._module.decorations(id_).get(Decoration.ArrayStride)
        return Array(element, length, stride or aligned(element.size, element))

    def _struct(self, id_: int, types: tuple[int, ...]) -> Struct:
        members, end = [], 0
        for number, type_id in enumerate(types):
            decorations = self._module.decorations(id_, number)
            type_ = _with_matrix_layout(self.known(type_id), decorations)
            offset = decorations.get(Decoration.Offset, aligned(end, type_))
            members.append(Member(self._module.name(id_, number), type_, offset))
            end = offset + type_.size
        return Struct(self._module.name(id_), tuple(members))

    def _constant(self, op: int, type_: Type, id_: int, args: tuple[int, ...]) -> Value:
        if op in (Op.ConstantComposite, Op.SpecConstantComposite):
            return tuple(self.constants[part][1] for part in args)
        if op in _REPLICATED:
            return (
                (self.constants[args[0]][1],) * type_.count if isinstance(type_, Vector) else None
            )
        if op == Op.SpecConstantOp:
            if args[0] in _MATRIX_LENGTHS or self._up_to_driver.intersection(args[1:]):
                self._up_to_driver.add(id_)
            return evaluate(type_, args[0], args[1:], self.constants)
        if op == Op.ConstantNull and isinstance(type_, (Scalar, Vector)):
            return (0,) * type_.count if isinstance(type_, Vector) else 0
        if op not in (*_BOOLEANS, Op.Constant, Op.SpecConstant):
            return None
        scalar = expect(type_, Scalar)
        value = _BOOLEANS[op] if op in _BOOLEANS else from_words(scalar, args)
        number = self._module.decorations(id_).get(Decoration.SpecId)
        if number is None:
            return value
        self.spec[id_] = SpecConstant(number, self._module.name(id_), scalar, value)
        return converted(scalar, self._chosen.get(number, value))


def _encoded(bits: int, encoding: int) -> DType:
    """Return the dtype of a float that is not IEEE 754's."""
    if (bits, encoding) not in _ENCODED:
        raise CompileError(f"vkt does not know the {bits}-bit float with the encoding {encoding}")
    bfloat16()  # which teaches NumPy all these names
    return np.dtype(_ENCODED[bits, encoding])


def expect(found: object, kind: type[_T]) -> _T:
    if not isinstance(found, kind):
        raise ValueError(f"something else stands where a {kind.__name__.lower()} must")
    return found


def _with_matrix_layout(type_: Type, decorations: Mapping[int, int]) -> Type:
    """SPIR-V gives a matrix its layout in the member that holds it."""
    if isinstance(type_, Array):
        return replace(type_, element=_with_matrix_layout(type_.element, decorations))
    if isinstance(type_, Matrix):
        stride = decorations.get(Decoration.MatrixStride, type_.stride)
        return replace(type_, stride=stride, row_major=Decoration.RowMajor in decorations)
    return type_
