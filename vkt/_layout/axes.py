"""Views that add, drop, move, flip or cut axes."""

from __future__ import annotations

from typing import Any

from .geometry import Geometry, as_axes, as_axis, as_integers, check_rank
from .views import part, permute

_ALL = slice(None)


def expand(geometry: Geometry, axes: Any) -> Geometry:
    """Add axes of size 1, at these positions in the result."""
    rank = len(geometry.sizes) + len(as_integers(axes, "an axis"))
    check_rank(rank)
    new = as_axes(axes, rank)
    return part(geometry, tuple(None if axis in new else _ALL for axis in range(rank)))


def squeeze(geometry: Geometry, axes: Any) -> Geometry:
    """Drop axes of size 1: these, or for None all of them."""
    sizes = geometry.sizes
    ones = tuple(axis for axis, size in enumerate(sizes) if size == 1)
    dropped = ones if axes is None else as_axes(axes, len(sizes))
    if not set(dropped) <= set(ones):
        raise ValueError(f"cannot squeeze axis {axes} of shape {sizes}: its size is not 1")
    return part(geometry, tuple(0 if axis in dropped else _ALL for axis in range(len(sizes))))


def flip(geometry: Geometry, axes: Any) -> Geometry:
    every = range(len(geometry.sizes))
    flipped = every if axes is None else as_axes(axes, len(every))
    return part(geometry, tuple(slice(None, None, -1 if axis in flipped else 1) for axis in every))


def move(geometry: Geometry, source: Any, destination: Any) -> Geometry:
    rank = len(geometry.sizes)
    moved, targets = as_axes(source, rank), as_axes(destination, rank)
    if len(moved) != len(targets):
        raise ValueError(f"source {source} and destination {destination} differ in length")
    sources = dict(zip(targets, moved, strict=True))
    others = (axis for axis in range(rank) if axis not in moved)
    return permute(geometry, [sources[i] if i in sources else next(others) for i in range(rank)])


def swap(geometry: Geometry, first: Any, second: Any) -> Geometry:
    order = list(range(len(geometry.sizes)))
    a, b = as_axis(first, len(order)), as_axis(second, len(order))
    order[a], order[b] = b, a
    return permute(geometry, order)


def along(geometry: Geometry, axis: int, key: int | slice) -> Geometry:
    """Index one axis, which is counted from the left."""
    return part(geometry, (*(_ALL,) * axis, key))
