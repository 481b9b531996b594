"""Flips and rotations."""

from __future__ import annotations

from operator import index
from typing import SupportsIndex

from numpy.exceptions import AxisError

from .._layout.geometry import SizesLike, as_axes, as_axis
from .._tensor.tensor import vTensor
from .arguments import Value, as_tensor
from .manipulation import flip, moveaxis, swapaxes
from .registry import export


@export
def flipud(m: Value) -> vTensor:
    """Reverse the order of the rows: the first axis.

    Args:
        m: A tensor with at least one axis.

    Returns:
        A view.

    Examples:
        >>> vkt.flipud([[1, 2], [3, 4]]).tolist()
        [[3, 4], [1, 2]]
    """
    return flip(as_tensor(m, "flipud"), 0)


@export
def fliplr(m: Value) -> vTensor:
    """Reverse the order of the columns: the second axis.

    Args:
        m: A tensor with at least two axes.

    Returns:
        A view.

    Examples:
        >>> vkt.fliplr([[1, 2], [3, 4]]).tolist()
        [[2, 1], [4, 3]]
    """
    return flip(as_tensor(m, "fliplr"), 1)


@export
def rot90(m: Value, k: SupportsIndex = 1, axes: SizesLike = (0, 1)) -> vTensor:
    """Rotate by quarter turns, anticlockwise as a matrix is printed.

    Args:
        m: A tensor with at least two axes.
        k: The number of quarter turns.
        axes: The two axes of the plane. The first turns towards the second.

    Returns:
        A view.

    Examples:
        >>> vkt.rot90([[1, 2], [3, 4]]).tolist()
        [[2, 4], [1, 3]]
    """
    x = as_tensor(m, "rot90")
    plane, turns = as_axes(axes, x.ndim), index(k) % 4
    if len(plane) != 2:
        raise ValueError(f"rot90 needs two axes, not {axes}")
    flipped = flip(x, ((), plane[1], plane, plane[0])[turns])
    return swapaxes(flipped, *plane) if turns % 2 else flipped


@export
def rollaxis(a: Value, axis: SupportsIndex, start: SupportsIndex = 0) -> vTensor:
    """Move an axis to just before another. `moveaxis` is the simpler way to say it.

    Args:
        a: A tensor.
        axis: The axis to move.
        start: The axis that is to follow it, or `a.ndim` for none.

    Returns:
        A view.

    Examples:
        >>> vkt.rollaxis(vkt.zeros((2, 3, 4)), 2).shape
        (4, 2, 3)
    """
    x, start = as_tensor(a, "rollaxis"), index(start)
    axis = as_axis(axis, x.ndim)
    if not -x.ndim <= start <= x.ndim:
        raise AxisError(f"start must be from {-x.ndim} to {x.ndim}, not {start}")
    start += x.ndim * (start < 0)
    return moveaxis(x, axis, start - (axis < start))
