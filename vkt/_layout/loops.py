"""The loop nest that visits several views of one shape together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from .geometry import Geometry, Sizes, any_row_major
from .packing import Packing


class Axis(NamedTuple):
    size: int
    strides: Sizes  # one for each view


class Loop(NamedTuple):
    axes: tuple[Axis, ...]  # innermost first; at least one
    offsets: Sizes  # one for each view

    @property
    def size(self) -> int:
        return prod(axis.size for axis in self.axes)

    def view(self, number: int) -> Geometry:
        """Return what the loop visits of one view, in the loop's order."""
        sizes = tuple(axis.size for axis in reversed(self.axes))
        strides = tuple(axis.strides[number] for axis in reversed(self.axes))
        return Geometry(sizes, strides, self.offsets[number])

    def sliced(self, axis: int, start: int, size: int) -> Loop:
        """Return the loop with only `size` steps of one axis, from `start`."""
        strides = self.axes[axis].strides
        offsets = tuple(at + start * step for at, step in zip(self.offsets, strides, strict=True))
        return Loop((*self.axes[:axis], Axis(size, strides), *self.axes[axis + 1 :]), offsets)


def collapse(geometries: Sequence[Geometry]) -> Loop:
    """Return the fewest axes that pair the same elements, in the first view's memory order."""
    offsets = [geometry.offset for geometry in geometries]
    axes = []
    for size, *strides in zip(geometries[0].sizes, *(g.strides for g in geometries), strict=True):
        if size == 1:
            continue
        if strides[0] < 0:
            offsets = [at + (size - 1) * step for at, step in zip(offsets, strides, strict=True)]
            axes.append(Axis(size, tuple(-step for step in strides)))
        else:
            axes.append(Axis(size, tuple(strides)))
    merged: list[Axis] = []
    for axis in sorted(axes, key=lambda axis: axis.strides[0]):
        if merged and axis.strides == tuple(step * merged[-1].size for step in merged[-1].strides):
            merged[-1] = Axis(merged[-1].size * axis.size, merged[-1].strides)
        else:
            merged.append(axis)
    return Loop(tuple(merged) or (Axis(1, (1,) * len(geometries)),), tuple(offsets))


def in_order(*geometries: Geometry) -> Loop:
    """Collapse views of one shape as `collapse` does, but keep to row-major order."""
    axes, offsets = collapse([any_row_major(geometries[0].sizes), *geometries])
    return Loop(tuple(Axis(size, strides[1:]) for size, strides in axes), offsets[1:])


def isolate_packed_axis(loop: Loop, number: int, packing: Packing) -> Loop:
    """Undo the merges that joined a texture's packed dimension to its neighbours."""
    axes = loop.axes
    for boundary in packing.packed_stride, packing.packed_stride * packing.packed_size:
        axes = tuple(piece for axis in axes for piece in _cut(axis, number, boundary))
    return Loop(axes, loop.offsets)


def _cut(axis: Axis, number: int, boundary: int) -> tuple[Axis, ...]:
    step = abs(axis.strides[number])
    if not 0 < step < boundary < step * axis.size or boundary % step:
        return (axis,)
    inner = boundary // step
    if axis.size % inner:
        return (axis,)
    outer = Axis(axis.size // inner, tuple(stride * inner for stride in axis.strides))
    return Axis(inner, axis.strides), outer


class LaneWalk(NamedTuple):
    """How a loop moves along a texture's packed dimension."""

    first: int  # the packed coordinate where it starts
    axis: int | None  # the one axis that changes this coordinate, and no other coordinate
    step: int


def lane_walk(loop: Loop, number: int, packing: Packing) -> LaneWalk | None:
    """Describe a texture's view, or return None where it meets the lanes in no simple pattern."""
    inner, packed = packing.packed_stride, packing.packed_size
    walk = LaneWalk(loop.offsets[number] // inner % packed, None, 0)
    low = high = loop.offsets[number] % inner
    for i, (size, strides) in enumerate(loop.axes):
        if size == 1:
            continue
        stride = strides[number]
        rest = abs(stride) % (inner * packed)
        if rest < inner:
            low -= (size - 1) * rest * (stride < 0)
            high += (size - 1) * rest * (stride > 0)
        elif walk.axis is None and stride % inner == 0 and abs(stride) == rest:
            walk = LaneWalk(walk.first, i, stride // inner)
            if not 0 <= walk.first + (size - 1) * walk.step < packed:
                return None
        else:
            return None
    # A carry out of the inner dimensions would change the packed coordinate.
    return walk if low >= 0 and high < inner else None


def split(loop: Loop, most_elements: int, most_reaches: Sequence[int]) -> Iterator[Loop]:
    """Cut a loop until each piece is small, and each view's positions are close together.

    This is what lets shaders count in 32 bits whatever the size of a tensor.
    """
    weights = [axis.size for axis in loop.axes] if loop.size > most_elements else None
    for number, most in enumerate(most_reaches):
        reaches = [(size - 1) * abs(strides[number]) for size, strides in loop.axes]
        if sum(reaches) > most:
            weights = reaches
    if weights is None:
        yield loop
        return
    i = weights.index(max(weights))
    size = loop.axes[i].size
    half = 1 << (size - 1).bit_length() - 1  # a power of two keeps the second piece aligned
    for start, length in (0, half), (half, size - half):
        yield from split(loop.sliced(i, start, length), most_elements, most_reaches)
