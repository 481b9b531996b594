"""The types of a shader's variables, with their layout in memory. `str` spells them in GLSL."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from .._dtypes import DType

_NAMES = {"bool": "bool", "int32": "int", "uint32": "uint", "float32": "float", "float64": "double"}
_NAMES |= {"float8_e4m3fn": "floate4m3_t", "float8_e5m2": "floate5m2_t"}
_PREFIXES = {"bool": "b", "int32": "i", "uint32": "u", "float32": "", "float64": "d"}
_PREFIXES |= {"bfloat16": "bf16", "float8_e4m3fn": "fe4m3", "float8_e5m2": "fe5m2"}


@dataclass(frozen=True)
class Scalar:
    dtype: DType

    @property
    def size(self) -> int:
        return 4 if self.dtype.kind == "b" else self.dtype.itemsize

    @property
    def prefix(self) -> str:
        return _PREFIXES.get(self.dtype.name, f"{self.dtype.kind}{8 * self.size}")

    def __str__(self) -> str:
        return _NAMES.get(self.dtype.name, f"{self.dtype.name}_t")


@dataclass(frozen=True)
class Vector:
    scalar: Scalar
    count: int

    @property
    def size(self) -> int:
        return self.count * self.scalar.size

    def __str__(self) -> str:
        return f"{self.scalar.prefix}vec{self.count}"


@dataclass(frozen=True)
class Matrix:
    column: Vector
    columns: int
    stride: int  # between columns, or between rows if it is row-major
    row_major: bool

    @property
    def lines(self) -> Array:
        """The same memory as an array of vectors."""
        if self.row_major:
            return Array(Vector(self.column.scalar, self.columns), self.column.count, self.stride)
        return Array(self.column, self.columns, self.stride)

    @property
    def size(self) -> int:
        return self.lines.size

    def __str__(self) -> str:
        rows = "" if self.column.count == self.columns else f"x{self.column.count}"
        return f"{self.column.scalar.prefix}mat{self.columns}{rows}"


@dataclass(frozen=True)
class Array:
    element: Type
    length: int | None  # None for a runtime array
    stride: int

    @property
    def size(self) -> int:
        return (self.length or 0) * self.stride

    def __str__(self) -> str:
        base, bracket, inner = str(self.element).partition("[")
        return f"{base}[{'' if self.length is None else self.length}]{bracket}{inner}"


@dataclass(frozen=True)
class Member:
    name: str
    type: Type
    offset: int


@dataclass(frozen=True)
class Struct:
    name: str
    members: tuple[Member, ...]

    @property
    def size(self) -> int:
        """Up to the end of the last member, or to the start of a runtime array."""
        return max((member.offset + member.type.size for member in self.members), default=0)

    @property
    def runtime_array(self) -> Member | None:
        for last in self.members[-1:]:
            if isinstance(last.type, Array) and last.type.length is None:
                return last
        return None

    def __str__(self) -> str:
        return self.name or "struct"


@dataclass(frozen=True)
class Reference:
    """A buffer's address."""

    name: str
    pointee: int = field(default=0, compare=False)  # the id of its type, which may lead back here
    size = 8

    def __str__(self) -> str:
        return self.name or "buffer_reference"


@dataclass(frozen=True)
class Image:
    dim: str
    arrayed: bool
    multisampled: bool
    format: str | None
    scalar: Scalar
    stem: str = "image"  # "texture" if it is sampled, "sampler" if it has its own sampler too
    size = 0

    def __str__(self) -> str:
        dim = self.dim.replace("Rect", "2DRect") + "MS" * self.multisampled
        return f"{self.scalar.prefix}{self.stem}{dim}{'Array' * self.arrayed}"


@dataclass(frozen=True)
class Opaque:
    name: str
    size = 0

    def __str__(self) -> str:
        return self.name


Type: TypeAlias = "Scalar | Vector | Matrix | Array | Struct | Reference | Image | Opaque"


def parts(type_: Type) -> list[Type]:
    """Return the types that a type is directly made of."""
    if isinstance(type_, Struct):
        return [member.type for member in type_.members]
    if isinstance(type_, Array):
        return [type_.element]
    if isinstance(type_, Matrix):
        return [type_.lines]
    return [type_.scalar] if isinstance(type_, (Vector, Image)) else []


def scalars(type_: Type) -> set[DType]:
    """Return the dtypes of tensors that can hold a type. 8-bit floats travel as uint8."""
    if isinstance(type_, Scalar):
        return {np.dtype(np.uint8) if type_.size == 1 and type_.dtype.kind != "i" else type_.dtype}
    if isinstance(type_, Reference):
        return {np.dtype(np.uint64)}
    return {dtype for part in parts(type_) for dtype in scalars(part)}


def has_references(type_: Type) -> bool:
    return isinstance(type_, Reference) or any(map(has_references, parts(type_)))


def alignment(type_: Type) -> int:
    """Return the alignment under std430."""
    if isinstance(type_, Vector):
        return type_.scalar.size * (2 if type_.count == 2 else 4)
    if isinstance(type_, (Scalar, Reference)):
        return type_.size
    return max(map(alignment, parts(type_)), default=1)


def aligned(offset: int, type_: Type) -> int:
    return offset + -offset % alignment(type_)


def needs_scalar_layout(type_: Type) -> bool:
    """Tell whether a type is packed more tightly than Vulkan allows without that feature."""
    if isinstance(type_, Array) and type_.stride % alignment(type_):
        return True
    for member in type_.members if isinstance(type_, Struct) else ():
        if isinstance(member.type, Vector):  # it may be anywhere that does not straddle 16 bytes
            if member.offset % 16 and member.offset % 16 + member.type.size > 16:
                return True
        elif member.offset % alignment(member.type):
            return True
    return any(map(needs_scalar_layout, parts(type_)))
