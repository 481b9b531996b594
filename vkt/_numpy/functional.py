"""Functional programming."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any, SupportsIndex

from .._layout.geometry import SizesLike, as_axis, as_integers
from .._tensor.tensor import vTensor
from .arguments import Value, as_tensor
from .creation import asarray
from .manipulation import expand_dims, moveaxis
from .registry import export


@export
def apply_along_axis(
    func1d: Callable[..., Any], axis: SupportsIndex, arr: Value, *args: Any, **kwargs: Any
) -> vTensor:
    """Call a function on each line along an axis.

    As in NumPy, Python makes a call for each line. A function that takes an `axis` is far faster.

    Args:
        func1d: It gets a view of one line, and returns a number or a tensor, always of one shape.
        axis: The axis that the lines run along.
        arr: A tensor.
        *args: More arguments for the function.
        **kwargs: Its keywords.

    Returns:
        The results, in the first one's dtype, with their axes in the place of `axis`.

    Examples:
        >>> vkt.apply_along_axis(lambda line: line[-1] - line[0], 1, [[1, 5], [2, 9]])
        vTensor([4, 7], dtype=int64)
    """
    x = as_tensor(arr, "apply_along_axis")
    axis = as_axis(axis, x.ndim)
    lines = moveaxis(x, axis, -1)
    outer = lines.shape[:-1]
    if 0 in outer:
        raise ValueError(f"shape {x.shape} has no line along axis {axis} to apply a function to")
    each = (func1d(lines[where], *args, **kwargs) for where in product(*map(range, outer)))
    # Each is copied at once, since the function may write to what it returned before.
    first = asarray(next(each), device=x.device)
    result = vTensor((*outer, *first.shape), first.dtype, device=x.device)
    rows = result.reshape(prod(outer), *first.shape)
    rows[0] = first
    for number, value in enumerate(each, 1):
        rows[number] = value
    return moveaxis(result, range(len(outer), result.ndim), range(axis, axis + first.ndim))


@export
def apply_over_axes(func: Callable[[vTensor, int], vTensor], a: Value, axes: SizesLike) -> vTensor:
    """Call a function such as `sum` on each of some axes in turn, and keep those axes.

    Args:
        func: It gets a tensor and an axis, and may drop that axis.
        a: A tensor.
        axes: The axes.

    Returns:
        The last result, with as many axes as `a`.

    Examples:
        >>> vkt.apply_over_axes(vkt.sum, vkt.ones((2, 3, 4)), (0, 2)).shape
        (1, 3, 1)
    """
    x = as_tensor(a, "apply_over_axes")
    for axis in as_integers(axes, "an axis"):
        axis += x.ndim * (axis < 0)
        result = as_tensor(func(x, axis), "apply_over_axes", x)
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"the function made shape {result.shape} of shape {x.shape}")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x
