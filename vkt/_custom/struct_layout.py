"""Where the fields of a shader's struct lie in memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from math import prod
from typing import Any, NamedTuple, cast

import numpy as np

from .._compiler.types import Array, Matrix, Scalar, Struct, Type, Vector
from .._dtypes import DType, uint64
from .._layout.geometry import Sizes
from .reflection import layout_of


class Field(NamedTuple):
    """A member's numbers or inner structs, as a strided view. Offset and strides are in bytes."""

    offset: int
    sizes: Sizes
    strides: Sizes
    element: DType | StructLayout


class StructLayout:
    """`struct_layout` gives one object for equal ones, which is quick to hash."""

    def __init__(self, struct: Struct, itemsize: int) -> None:
        self.struct = struct
        self.itemsize = itemsize  # with the padding that follows it in an array

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By name. Where a module has none, they are numbered as NumPy's are."""
        members = enumerate(self.struct.members)
        return {each.name or f"f{n}": _field(each.type, each.offset) for n, each in members}

    @cached_property
    def dtype(self) -> np.dtype[np.void]:
        """The same fields, packed."""
        parts: list[Any] = []
        for name, (_, sizes, _, element) in self.fields.items():
            inner = element.dtype if isinstance(element, StructLayout) else element
            parts.append((name, inner, sizes))
        return np.dtype(parts)

    def is_like(self, other: StructLayout) -> bool:
        """Tell whether they have the same numbers in the same places. Names may differ."""
        if self.fields.keys() == other.fields.keys() and [*self.fields] != [*other.fields]:
            return False  # but are not swapped
        return self.itemsize == other.itemsize and [*self._numbers()] == [*other._numbers()]

    def _numbers(self) -> Iterator[Any]:
        for *where, element in self.fields.values():
            yield where, [*element._numbers()] if isinstance(element, StructLayout) else element.str

    def __str__(self) -> str:
        return f"{self.struct}, {self.itemsize:,} bytes:{layout_of(self.struct)}"


struct_layout = lru_cache(256)(StructLayout)


def _field(type_: Type, offset: int) -> Field:
    axes: list[tuple[int, int]] = []
    while isinstance(type_, Array):
        axes.append((type_.length or 0, type_.stride))
        type_ = type_.element
    if isinstance(type_, Matrix):  # rows first, as in NumPy
        lane = type_.column.scalar.size
        down, across = (type_.stride, lane) if type_.row_major else (lane, type_.stride)
        axes += (type_.column.count, down), (type_.columns, across)
        type_ = type_.column.scalar
    elif isinstance(type_, Vector):
        axes.append((type_.count, type_.scalar.size))
        type_ = type_.scalar
    element: DType | StructLayout = type_.dtype if isinstance(type_, Scalar) else uint64
    if isinstance(type_, Struct):
        element = struct_layout(type_, axes[-1][1] if axes else type_.size)
    return Field(offset, tuple(n for n, _ in axes), tuple(step for _, step in axes), element)


def element_of(block: Struct) -> StructLayout | None:
    """Return the layout of a block's elements, if it is just an array of structs."""
    if len(block.members) == 1 and not block.members[0].offset:
        _, sizes, _, element = _field(block.members[0].type, 0)
        if len(sizes) == 1 and isinstance(element, StructLayout):
            return element
    return None


def with_length(block: Struct, length: int) -> Struct:
    """Return a block whose runtime array, if it has one, is that long."""
    if (last := block.runtime_array) is None:
        return block
    sized = replace(last, type=replace(cast(Array, last.type), length=length))
    return replace(block, members=(*block.members[:-1], sized))


def layout_for(block: Struct, nbytes: int) -> StructLayout:
    """Return the layout that a block expects of some structs, which have so many bytes in all."""
    if last := block.runtime_array:
        length = max(nbytes - last.offset, 0) // cast(Array, last.type).stride
        block = with_length(block, length)
    return element_of(block) or struct_layout(block, block.size)


def lacks_padding(element: StructLayout, sizes: Sizes, itemsize: int) -> bool:
    """Tell whether a tensor's rows are as long as a struct would be with less padding."""
    rows = {prod(sizes[axis:]) * itemsize for axis in range(1, len(sizes))}
    tight = {element.dtype.itemsize, element.struct.size}
    return element.itemsize not in rows and bool(rows & tight)
