"""Tensors put together from parts, each of which is copied once, into a view of the result."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from .._kernels.elementwise.copy import contiguous, copy
from .._layout import views
from .._layout.axes import along
from .._layout.geometry import Geometry, Sizes, as_axis, check_countable, row_major
from .._promotion import result_type
from .._storage.operand import Operand, allocate, scratch
from .copies import assign
from .elementwise import device_of, joined
from .parts import Part, one_shape

# A roll of k axes is 2^k copies, so more axes than this take several passes.
_ROLLED_AT_ONCE = 3


def parts_of(arrays: Any, function: str) -> list[Part]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"{function} takes a sequence of tensors, not {type(arrays).__name__}")
    if not len(arrays):
        raise ValueError(f"{function} needs at least one tensor")
    return [Part.of(array) for array in joined(arrays)]


def concatenated(parts: Sequence[Part], axis: Any) -> Operand:
    if axis is None:
        return _end_to_end(parts)
    first = parts[0].sizes
    if not first:
        raise ValueError("0-d tensors cannot be concatenated; use stack, or axis=None")
    axis = as_axis(axis, len(first))
    before, after = first[:axis], first[axis + 1 :]
    for number, (_, sizes, _) in enumerate(parts):
        if len(sizes) != len(first) or (sizes[:axis], sizes[axis + 1 :]) != (before, after):
            raise ValueError(
                f"the shapes must match except along axis {axis}, "
                f"but tensor 0 has shape {first} and tensor {number} has {sizes}"
            )
    result = _room_for(parts, (*before, sum(part.sizes[axis] for part in parts), *after))
    start = 0
    for part in parts:
        stop = start + part.sizes[axis]
        _put(part, result, along(result.geometry, axis, slice(start, stop)))
        start = stop
    return result


def _end_to_end(parts: Sequence[Part]) -> Operand:
    result = _room_for(parts, (sum(prod(part.sizes) for part in parts),))
    start = 0
    for part in parts:
        _put(part, result, row_major(part.sizes)._replace(offset=start))
        start += prod(part.sizes)
    return result


def stacked(parts: Sequence[Part], axis: Any) -> Operand:
    sizes = one_shape([part.sizes for part in parts])
    axis = as_axis(axis, len(sizes) + 1)
    result = _room_for(parts, (*sizes[:axis], len(parts), *sizes[axis:]))
    for number, part in enumerate(parts):
        _put(part, result, along(result.geometry, axis, number))
    return result


def _room_for(parts: Sequence[Part], sizes: Sizes) -> Operand:
    device = device_of(*(part.value for part in parts))
    return allocate(device, row_major(sizes), result_type(*(part.dtype for part in parts)))


def _put(part: Part, result: Operand, place: Geometry) -> None:
    assign(result.seen_as(place), part.value, across_devices=False)


def rolled(source: Operand, shifts: dict[int, int]) -> Operand:
    """Return a copy, shifted round by these amounts along these axes."""
    sizes = source.geometry.sizes
    moves = [(axis, n % sizes[axis]) for axis, n in shifts.items() if n % max(sizes[axis], 1)]
    if not moves or 0 in sizes:
        return contiguous(source)
    for first in range(0, len(moves), _ROLLED_AT_ONCE):
        result = scratch(source, sizes, source.dtype)
        halves = [
            ((axis, slice(n, None), slice(None, -n)), (axis, slice(None, n), slice(-n, None)))
            for axis, n in moves[first : first + _ROLLED_AT_ONCE]
        ]
        for corner in product(*halves):
            to, from_ = result.geometry, source.geometry
            for axis, there, here in corner:
                to, from_ = along(to, axis, there), along(from_, axis, here)
            copy(result.seen_as(to), source.seen_as(from_))
        source = result
    return source


def tiled(source: Operand, counts: Sizes) -> Operand:
    """Return the repetitions in one copy, from a view with an axis of stride 0 before each."""
    extra = len(counts) - len(source.geometry.sizes)
    counts = (1,) * -extra + counts
    geometry = views.broadcast(source.geometry, (1,) * extra + source.geometry.sizes)
    sizes = tuple(count * size for count, size in zip(counts, geometry.sizes, strict=True))
    check_countable(sizes)
    result = scratch(source, sizes, source.dtype)
    axes = [
        axis
        for count, size, step in zip(counts, geometry.sizes, geometry.strides, strict=True)
        for axis in ((count, 0), (size, step))
        if axis[0] != 1
    ]
    if 0 not in sizes:
        pairs, strides = tuple(size for size, _ in axes), tuple(step for _, step in axes)
        repeated = source.seen_as(geometry._replace(sizes=pairs, strides=strides))
        copy(result.seen_as(row_major(pairs)), repeated)
    return result
