"""The types of an HLSL or Slang source as its author sees them, for packing values on the host.

Their compilers take a matrix's rows for SPIR-V's columns, and wrap some arrays and matrices in
structs. The memory is the same either way. Instructions index the types as SPIR-V has them, so
only the reflection changes, and only of a module that vkt compiled and marked.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TypeVar

from .spirv import Instruction, Module, words_of
from .types import Array, Matrix, Struct, Type, Vector

_T = TypeVar("_T")

_SOURCE_EXTENSION = 4
MARK = Instruction(_SOURCE_EXTENSION, words_of("VKT_types_of_HLSL"))
WRAPPERS = "_Array_", "_MatrixStorage_"


def as_written(module: Module, block: _T) -> _T:
    if isinstance(block, Struct) and MARK in module.code:
        return replace(block, members=_struct(block).members)
    return block


def _struct(type_: Struct) -> Struct:
    members = (replace(member, type=_restored(member.type)) for member in type_.members)
    return Struct(type_.name, tuple(members))


def _restored(type_: Type) -> Type:
    if isinstance(type_, Array):
        return replace(type_, element=_restored(type_.element))
    if isinstance(type_, Matrix):
        column = Vector(type_.column.scalar, type_.columns)
        return Matrix(column, type_.column.count, type_.stride, not type_.row_major)
    if not isinstance(type_, Struct):
        return type_
    if not (type_.name.startswith(WRAPPERS) and len(type_.members) == 1):
        return _struct(type_)
    inner = _restored(type_.members[0].type)
    is_matrix = re.match(r"_MatrixStorage_\w+?\dx\d(_ColMajor)?", type_.name)
    if not (is_matrix and isinstance(inner, Array) and isinstance(inner.element, Vector)):
        return inner
    line, count = inner.element, inner.length or 0
    if is_matrix[1]:
        return Matrix(line, count, inner.stride, row_major=False)
    return Matrix(Vector(line.scalar, count), line.count, inner.stride, row_major=True)
