"""Reading through a view what a loop wrote, as views of what that loop read."""

from __future__ import annotations

from .geometry import Geometry
from .loops import Loop


def compose(loop: Loop, view: Geometry) -> list[Geometry] | None:
    """Return, for each of a loop's views, the elements that it pairs with those of `view`.

    `view` is over the storage of the loop's first view. None means that it has an element which
    the loop lacks, or that no strides can follow it.
    """
    first = _indices(loop, view.offset)
    if first is None:
        return None
    steps = []
    for size, stride in zip(view.sizes, view.strides, strict=True):
        second = _indices(loop, view.offset + stride) if size > 1 else first
        if second is None:
            return None
        steps.append([b - a for a, b in zip(first, second, strict=True)])
    for number, (axis, start) in enumerate(zip(loop.axes, first, strict=True)):
        low, high = Geometry(view.sizes, tuple(step[number] for step in steps), start).bounds
        if low < 0 or high >= axis.size:
            return None

    def moved(indices: list[int], number: int) -> int:
        return sum(i * axis.strides[number] for i, axis in zip(indices, loop.axes, strict=True))

    return [
        Geometry(view.sizes, tuple(moved(step, k) for step in steps), offset + moved(first, k))
        for k, offset in enumerate(loop.offsets)
    ]


def _indices(loop: Loop, position: int) -> list[int] | None:
    """Return the loop's indices, innermost first, at which its first view has this position."""
    rest, indices = position - loop.offsets[0], []
    for size, strides in reversed(loop.axes):
        index, rest = divmod(rest, strides[0])
        if not 0 <= index < size:
            return None
        indices.append(index)
    return None if rest else indices[::-1]


def merged_axis(loop: Loop, view: Geometry) -> tuple[int, int] | None:
    """Find an axis of `view` that runs through several of the loop's, as after a reshape.

    Return it, and the size of the inner part that stays within one.
    """
    for size, strides in loop.axes[:-1]:
        for axis, (n, stride) in enumerate(zip(view.sizes, view.strides, strict=True)):
            inner, rest = divmod(size * strides[0], abs(stride) or 1)
            if stride and not rest and 1 < inner < n and n % inner == 0:
                return axis, inner
    return None


def split_axis(geometry: Geometry, axis: int, inner: int) -> Geometry:
    sizes, strides, offset, packing = geometry
    sizes = (*sizes[:axis], sizes[axis] // inner, inner, *sizes[axis + 1 :])
    strides = (*strides[:axis], strides[axis] * inner, *strides[axis:])
    return Geometry(sizes, strides, offset, packing)
