"""Where a tensor's elements are in its storage."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from operator import index
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

from numpy.exceptions import AxisError

from .kinds import LAYOUTS, PACKED_AXIS, MemoryLayout, StorageType
from .packing import LANES, Packing

MAX_RANK = 32

Sizes: TypeAlias = "tuple[int, ...]"
SizesLike: TypeAlias = "SupportsIndex | Sequence[SupportsIndex]"


class Geometry(NamedTuple):
    """Element (i, j, …) is at position `offset + i * strides[0] + j * strides[1] + …`.

    In a buffer a position counts elements from the start. In a texture it is a flat index in
    row-major order, which `packing` maps to a texel and a lane.
    """

    sizes: Sizes
    strides: Sizes
    offset: int = 0
    packing: Packing | None = None

    @property
    def size(self) -> int:
        return prod(self.sizes)

    @property
    def distinct_size(self) -> int:
        """The size without what a broadcast repeats."""
        return prod(n for n, step in zip(self.sizes, self.strides, strict=True) if step)

    @property
    def bounds(self) -> tuple[int, int]:
        """The lowest and the highest position of a geometry that is not empty."""
        reaches = [(n - 1) * step for n, step in zip(self.sizes, self.strides, strict=True)]
        low = sum(reach for reach in reaches if reach < 0)
        return self.offset + low, self.offset + sum(reaches) - low


def as_integers(values: Any, what: str) -> Sizes:
    """Read one integer, or a sequence of them, as a tuple."""
    try:
        if isinstance(values, (tuple, list)) or getattr(values, "shape", None):
            return tuple(map(index, values))
        return tuple(values) if isinstance(values, range) else (index(values),)
    except TypeError:
        raise TypeError(f"{what} must be an integer or integers, not {values!r}") from None


def as_sizes(shape: Any) -> Sizes:
    """Read and check a shape that a user gave."""
    sizes = as_integers(shape, "a shape")
    if sizes and min(sizes) < 0:
        raise ValueError(f"negative dimensions are not allowed: shape {sizes}")
    check_rank(len(sizes))
    return sizes


def check_rank(rank: int) -> None:
    if rank > MAX_RANK:
        raise ValueError(f"a tensor has at most {MAX_RANK} dimensions, not {rank}")


def check_countable(sizes: Sizes) -> None:
    """Refuse a shape that NumPy could not describe either, even if it needs no memory."""
    if prod(n for n in sizes if n) > sys.maxsize:
        raise ValueError(f"shape {sizes} is too big: it has more than {sys.maxsize} elements")


def as_axis(axis: SupportsIndex, rank: int) -> int:
    """Count an axis from the left."""
    number = index(axis)
    if not -rank <= number < rank:
        raise AxisError(number, rank)
    return number % rank


def as_axes(axes: Any, rank: int) -> Sizes:
    """Count one axis, or several different ones, from the left."""
    numbers = tuple(as_axis(axis, rank) for axis in as_integers(axes, "an axis"))
    if len(set(numbers)) != len(numbers):
        raise ValueError(f"repeated axis in {axes}")
    return numbers


@lru_cache(maxsize=4096)
def row_major(sizes: Sizes) -> Geometry:
    """Return the geometry of a fresh width-packed buffer."""
    check_rank(len(sizes))
    return any_row_major(sizes)


def any_row_major(sizes: Sizes, offset: int = 0) -> Geometry:
    """Unlike `row_major`, this takes more axes than a tensor may have."""
    return Geometry(sizes, dense_strides(sizes, MemoryLayout.WIDTH_PACKED), offset)


def dense_strides(sizes: Sizes, layout: MemoryLayout) -> Sizes:
    """Give the packed dimension stride 1, and keep the others in their order."""
    order = list(reversed(range(len(sizes))))
    if PACKED_AXIS[layout] < len(sizes):
        order.insert(0, order.pop(PACKED_AXIS[layout]))
    strides = [0] * len(sizes)
    step = 1
    for axis in order:
        strides[axis] = step
        step *= max(sizes[axis], 1)
    return tuple(strides)


def fresh(
    sizes: Sizes, storage_type: StorageType, layout: MemoryLayout | None, lanes: int = LANES
) -> Geometry:
    """Return the geometry of a new tensor; a layout of None is the storage type's default."""
    if storage_type is StorageType.BUFFER:
        return row_major(sizes) if layout is None else Geometry(sizes, dense_strides(sizes, layout))
    if layout is None:
        layout = MemoryLayout.CHANNELS_PACKED if len(sizes) >= 3 else MemoryLayout.WIDTH_PACKED
    packing = Packing.of(sizes, storage_type, layout, lanes)
    return Geometry(sizes, row_major(sizes).strides, 0, packing)


def has_layout(geometry: Geometry, layout: MemoryLayout) -> bool:
    """Tell whether a texture is packed so, or a buffer's view is dense in that order."""
    if geometry.packing:
        return geometry.packing.layout is layout
    return _has_strides(geometry, dense_strides(geometry.sizes, layout))


def is_row_major(geometry: Geometry) -> bool:
    return _has_strides(geometry, row_major(geometry.sizes).strides)


def _has_strides(geometry: Geometry, wanted: Sizes) -> bool:
    sizes, strides, _, _ = geometry
    if strides == wanted or 0 in sizes:
        return True
    return all(n == 1 or a == b for n, a, b in zip(sizes, strides, wanted, strict=True))


def layout_of(geometry: Geometry) -> MemoryLayout | None:
    """Return a texture's packing, or the first layout in which a buffer's view is dense."""
    return next((layout for layout in LAYOUTS if has_layout(geometry, layout)), None)
