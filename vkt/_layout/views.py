"""Views other than indexing: permutations, broadcasts, reshapes and changes of item size."""

from __future__ import annotations

from itertools import zip_longest
from math import prod
from typing import Any

from .geometry import (
    Geometry,
    Sizes,
    as_axes,
    as_integers,
    as_sizes,
    check_countable,
    is_row_major,
    row_major,
)
from .indexing import select


def part(geometry: Geometry, key: Any) -> Geometry:
    """Index with a key that is known to be basic."""
    view = select(geometry, key)
    if view is None:
        raise TypeError(f"{key!r} is not a basic index")
    return view


def permute(geometry: Geometry, axes: Any) -> Geometry:
    sizes, strides, offset, packing = geometry
    order = as_integers(axes, "axes")
    if len(order) != len(sizes):
        raise ValueError(f"axes {order} don't match a tensor of shape {sizes}")
    order = as_axes(order, len(sizes))
    return Geometry(
        tuple([sizes[i] for i in order]), tuple([strides[i] for i in order]), offset, packing
    )


def reverse_axes(geometry: Geometry) -> Geometry:
    sizes, strides, offset, packing = geometry
    return Geometry(sizes[::-1], strides[::-1], offset, packing)


def is_only_column_major(geometry: Geometry) -> bool:
    return not is_row_major(geometry) and is_row_major(reverse_axes(geometry))


def in_memory_order(geometry: Geometry) -> Geometry:
    """Sort the axes by their strides' lengths, the longest first. Broadcast ones stay in place."""
    sizes, strides, _, _ = geometry
    moving = [axis for axis, size in enumerate(sizes) if size > 1 and strides[axis]]
    ordered = iter(sorted(moving, key=lambda axis: -abs(strides[axis])))
    return permute(geometry, [next(ordered) if i in moving else i for i in range(len(sizes))])


def broadcast(geometry: Geometry, target: Sizes) -> Geometry:
    sizes, strides, offset, packing = geometry
    if sizes == target:
        return geometry
    extra = len(target) - len(sizes)
    if extra < 0 or any(n not in (1, m) for n, m in zip(sizes, target[extra:], strict=True)):
        raise ValueError(f"could not broadcast shape {sizes} to shape {target}")
    check_countable(target)
    kept = tuple(0 if n == 1 else step for n, step in zip(sizes, strides, strict=True))
    return Geometry(target, (0,) * extra + kept, offset, packing)


def broadcast_sizes(*shapes: Sizes) -> Sizes:
    """Return the shape that all of these broadcast to."""
    sizes = []
    for column in zip_longest(*map(reversed, shapes), fillvalue=1):
        size, *others = set(column) - {1} or {1}
        if others:
            listed = " ".join(map(str, shapes))
            raise ValueError(f"operands could not be broadcast together with shapes {listed}")
        sizes.append(size)
    return tuple(reversed(sizes))


def broadcast_value(geometry: Geometry, target: Sizes) -> Geometry:
    """Broadcast as assignment does, which also drops leading dimensions of size 1."""
    extra = len(geometry.sizes) - len(target)
    if extra > 0 and prod(geometry.sizes[:extra]) == 1:
        geometry = part(geometry, (0,) * extra)
    return broadcast(geometry, target)


def infer_sizes(shape: Any, size: int) -> Sizes:
    """Read the shape of a reshape, in which one dimension may be -1."""
    asked = as_integers(shape, "a shape")
    if asked.count(-1) > 1:
        raise ValueError(f"can only specify one unknown dimension: shape {asked}")
    known = prod(n for n in asked if n != -1)
    sizes = as_sizes([size // known if n == -1 and known > 0 else abs(n) for n in asked])
    if prod(sizes) != size or min(asked, default=0) < -1 or (-1 in asked and not known):
        raise ValueError(f"cannot reshape a tensor of size {size} into shape {asked}")
    check_countable(sizes)
    return sizes


def reshape(geometry: Geometry, target: Sizes) -> Geometry | None:
    """Return the same elements in another shape, or None where no strides describe that."""
    sizes, strides, offset, packing = geometry
    if is_row_major(geometry):
        return Geometry(target, row_major(target).strides, offset, packing)
    old = [(n, step) for n, step in zip(sizes, strides, strict=True) if n != 1]
    result = []
    # From the right, `left` evenly spaced elements, `step` apart, are not yet in a new axis.
    left, step = old.pop()
    for size in reversed(target):
        while left % size:
            outer_size, outer_step = old.pop()
            if left == 1:
                step = outer_step
            elif outer_step != left * step:
                return None
            left *= outer_size
        result.append(step)
        left //= size
        step *= size
    return Geometry(target, tuple(reversed(result)), offset, packing)


def reinterpret(geometry: Geometry, itemsize: int, new_itemsize: int) -> Geometry:
    """Return the same bytes as items of another size; the last axis takes up the difference."""
    if itemsize == new_itemsize:
        return geometry
    sizes, strides, offset, _ = geometry
    change = f"to view items of {itemsize} bytes as items of {new_itemsize}"
    if not sizes:
        raise ValueError(f"{change}, the tensor must not be 0-d")
    if strides[-1] != 1 and sizes[-1] != 1 and geometry.size:
        raise ValueError(f"{change}, the last axis must be contiguous")
    if sizes[-1] * itemsize % new_itemsize:
        raise ValueError(f"{change}, the last axis's size in bytes must be a multiple of that")
    steps = [step for n, step in zip(sizes[:-1], strides, strict=False) if n > 1]
    if geometry.size and any(step * itemsize % new_itemsize for step in (offset, *steps)):
        raise ValueError(f"{change}, offset and strides must be aligned to that; copy it first")
    last, offset, *steps = (n * itemsize // new_itemsize for n in (sizes[-1], offset, *strides))
    return Geometry((*sizes[:-1], last), (*steps[:-1], 1), offset)


def within(sizes: Sizes, strides: Sizes, offset: int, capacity: int) -> Geometry:
    """Return a geometry that a user made up, if it stays inside `capacity` elements."""
    if len(strides) != len(sizes):
        raise ValueError(f"sizes {sizes} and strides {strides} differ in length")
    check_countable(sizes)
    geometry = Geometry(sizes, strides, offset)
    low, high = geometry.bounds if geometry.size else (offset, -1)
    if low < 0 or high >= capacity:
        raise ValueError(
            f"sizes {sizes}, strides {strides} and offset {offset} reach elements {low} to {high}, "
            f"outside a storage of {capacity} elements"
        )
    return geometry
