"""Regions: the sets of a storage's positions that views reach.

A region is a geometry with no axis of size 1, and whose strides are positive and descend. A complex
view's region is of real numbers, so that it can be compared with that of `.real` or `.imag`.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from ..._layout.composition import compose
from ..._layout.geometry import Geometry
from ..._layout.loops import collapse
from ..._layout.overlap import QUICK, overlaps, overlaps_itself

repeats = lru_cache(maxsize=4096)(overlaps_itself)


def as_reals(view: Geometry) -> Geometry:
    """Return a view of complex numbers as one of their parts, which lie along a new last axis."""
    sizes, strides, offset, _ = view
    return Geometry((*sizes, 2), (*[2 * step for step in strides], 1), 2 * offset)


def _order(view: Geometry) -> list[int]:
    moving = [axis for axis, size in enumerate(view.sizes) if size > 1]
    return sorted(moving, key=lambda axis: -abs(view.strides[axis]))


@lru_cache(maxsize=4096)
def arranged(other: Geometry, view: Geometry) -> Geometry:
    """Flip and reorder the axes of `other` as would turn `view`, of its shape, into a region."""
    sizes, strides, offset = [], [], other.offset
    for axis in _order(view):
        size, step = other.sizes[axis], other.strides[axis]
        if view.strides[axis] < 0:
            offset, step = offset + (size - 1) * step, -step
        sizes.append(size)
        strides.append(step)
    return Geometry(tuple(sizes), tuple(strides), offset, other.packing)


@lru_cache(maxsize=4096)
def restored(other: Geometry, view: Geometry) -> Geometry:
    """Undo `arranged`."""
    strides, offset = [0] * len(view.sizes), other.offset
    for axis, size, step in zip(_order(view), other.sizes, other.strides, strict=True):
        if view.strides[axis] < 0:
            offset, step = offset + (size - 1) * step, -step
        strides[axis] = step
    return Geometry(view.sizes, tuple(strides), offset, other.packing)


@lru_cache(maxsize=4096)
def region_of(view: Geometry) -> Geometry:
    return arranged(Geometry(*view[:3]), view)


@lru_cache(maxsize=4096)
def _merged(region: Geometry) -> Geometry:
    return collapse([region]).view(0)


def coincide(a: Geometry, b: Geometry) -> bool:
    return a == b or _merged(a) == _merged(b)


def meet(a: Geometry, b: Geometry) -> bool:
    return a == b or overlaps(a, 1, b, 1, QUICK)


def located(inner: Geometry, outer: Geometry, values: Geometry) -> Geometry | None:
    """Return the view of `values`, which has one for each position of `outer`, for `inner`."""
    views = compose(collapse([outer, values]), inner)
    return (views and views[1]._replace(packing=values.packing)) or None


def contains(outer: Geometry, inner: Geometry) -> bool:
    """Tell whether `inner` is a strided view of a row-major tensor of the elements of `outer`."""
    return coincide(outer, inner) or compose(collapse([outer]), inner) is not None


def hull(regions: Iterable[Geometry]) -> Geometry:
    """Return the shortest dense run of positions that has them all."""
    lows, highs = zip(*(region.bounds for region in regions), strict=True)
    return region_of(Geometry((max(highs) - min(lows) + 1,), (1,), min(lows)))
