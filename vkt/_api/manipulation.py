"""Manipulation functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import SupportsIndex

from .._kernels.elementwise.copy import shares_bytes
from .._layout import axes as axis_views
from .._layout import views
from .._layout.geometry import (
    Sizes,
    SizesLike,
    as_axis,
    as_integers,
    as_sizes,
    check_countable,
    row_major,
)
from .._layout.overlap import EXACT
from .._tensor import joining
from .._tensor.base import operand_of
from .._tensor.tensor import vTensor, wrap
from .._tensor.views import reshaped
from .elementwise.calling import Value


def broadcast_arrays(*arrays: vTensor) -> tuple[vTensor, ...]:
    """Return views of the tensors that all have one shape. Repeated elements cannot be written."""
    shapes = [operand_of(x, "broadcast_arrays").geometry.sizes for x in arrays]
    sizes = views.broadcast_sizes(*shapes)
    return tuple(broadcast_to(x, sizes) for x in arrays)


def broadcast_shapes(*shapes: SizesLike) -> Sizes:
    """Return the shape that all of these broadcast to."""
    sizes = views.broadcast_sizes(*map(as_sizes, shapes))
    check_countable(sizes)
    return sizes


def broadcast_to(x: vTensor, /, shape: SizesLike) -> vTensor:
    """Return a view that repeats `x` to fill a shape. Repeated elements cannot be written."""
    operand = operand_of(x, "broadcast_to")
    return wrap(operand.seen_as(views.broadcast(operand.geometry, as_sizes(shape))))


def concat(arrays: Sequence[Value], /, axis: SupportsIndex | None = 0) -> vTensor:
    """Join tensors along an axis that they have; for None, join their elements in one row."""
    return wrap(joining.concatenated(joining.parts_of(arrays, "concat"), axis))


def expand_dims(x: vTensor, /, axis: SizesLike) -> vTensor:
    """Return a view with new axes of size 1, at these places of the result."""
    operand = operand_of(x, "expand_dims")
    return wrap(operand.seen_as(axis_views.expand(operand.geometry, axis)))


def flip(x: vTensor, /, axis: SizesLike | None = None) -> vTensor:
    """Return the view that runs backwards along these axes, by default all."""
    operand = operand_of(x, "flip")
    return wrap(operand.seen_as(axis_views.flip(operand.geometry, axis)))


def moveaxis(x: vTensor, source: SizesLike, destination: SizesLike, /) -> vTensor:
    """Return the view with some axes moved to new places. The others keep their order."""
    operand = operand_of(x, "moveaxis")
    return wrap(operand.seen_as(axis_views.move(operand.geometry, source, destination)))


def permute_dims(x: vTensor, /, axes: SizesLike) -> vTensor:
    """Return the view whose axis `i` is axis `axes[i]` of `x`."""
    operand = operand_of(x, "permute_dims")
    return wrap(operand.seen_as(views.permute(operand.geometry, axes)))


def reshape(x: vTensor, /, shape: SizesLike, *, copy: bool | None = None) -> vTensor:
    """Return the elements in another shape, in which one dimension may be -1.

    It is a view where strides allow, else a copy; `copy` insists on one or the other.
    """
    return wrap(reshaped(operand_of(x, "reshape"), shape, copy))


def roll(x: vTensor, /, shift: SizesLike, axis: SizesLike | None = None) -> vTensor:
    """Return a copy shifted along axes, in which what leaves at one end enters at the other.

    Without an axis, the elements shift in row-major order.
    """
    operand = operand_of(x, "roll")
    if axis is None:
        flat = roll(x.reshape(-1), shift, 0)
        return flat._view(row_major(x.shape))
    amounts, axes = as_integers(shift, "a shift"), as_integers(axis, "an axis")
    if len(amounts) == 1:
        amounts *= len(axes)
    elif len(axes) == 1:
        axes *= len(amounts)
    if len(amounts) != len(axes):
        raise ValueError(f"shift {shift} and axis {axis} differ in length")
    shifts = dict.fromkeys(range(x.ndim), 0)
    for amount, number in zip(amounts, axes, strict=True):
        shifts[as_axis(number, x.ndim)] += amount
    return wrap(joining.rolled(operand, shifts))


def shares_memory(a: vTensor, b: vTensor, /) -> bool:
    """Tell whether two tensors have a byte in common. Interleaved views of one storage do not."""
    return shares_bytes(operand_of(a, "shares_memory"), operand_of(b, "shares_memory"), EXACT)


def squeeze(x: vTensor, /, axis: SizesLike | None = None) -> vTensor:
    """Return a view without these axes of size 1, by default without any."""
    operand = operand_of(x, "squeeze")
    return wrap(operand.seen_as(axis_views.squeeze(operand.geometry, axis)))


def stack(arrays: Sequence[Value], /, axis: SupportsIndex = 0) -> vTensor:
    """Join tensors of one shape along a new axis."""
    return wrap(joining.stacked(joining.parts_of(arrays, "stack"), axis))


def tile(x: vTensor, repetitions: SizesLike, /) -> vTensor:
    """Return `x` laid side by side so many times along each axis, counted from the right."""
    return wrap(joining.tiled(operand_of(x, "tile"), as_sizes(repetitions)))


def unstack(x: vTensor, /, *, axis: SupportsIndex = 0) -> tuple[vTensor, ...]:
    """Return a view for each index along an axis."""
    geometry = operand_of(x, "unstack").geometry
    axis = as_axis(axis, x.ndim)
    return tuple(x._view(axis_views.along(geometry, axis, i)) for i in range(x.shape[axis]))
