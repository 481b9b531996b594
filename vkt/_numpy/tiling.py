"""Tiling and rearranging."""

from __future__ import annotations

from itertools import product
from typing import Any

from .._layout import views
from .._layout.array_keys import ArrayKey
from .._layout.axes import along
from .._layout.geometry import (
    Sizes,
    SizesLike,
    as_axis,
    as_integers,
    as_sizes,
    check_countable,
    row_major,
)
from .._primitives.compaction import check_count, repeated_indices
from .._primitives.copying import contiguous, copy
from .._primitives.indexing import Index, gather
from .._storage.operand import Operand, scratch
from .._tensor.index_arrays import as_integers_or_bools, chosen_axes
from .._tensor.tensor import vTensor, wrap
from .arguments import Axis, Value, as_tensor
from .registry import export

# A roll of k axes is 2^k copies, so more axes than this take several passes.
_ROLLED_AT_ONCE = 3


@export
def tile(A: vTensor, reps: SizesLike) -> vTensor:
    """Lay copies of a tensor side by side.

    Args:
        A: A tensor.
        reps: How many copies along each axis, counted from the last.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.tile(vkt.arange(2), (2, 2))
        vTensor([[0, 1, 0, 1],
                 [0, 1, 0, 1]], dtype=int64)
    """
    source, counts = as_tensor(A, "tile", reps)._operand, as_sizes(reps)
    extra = len(counts) - len(source.geometry.sizes)
    counts = (1,) * -extra + counts
    geometry = views.broadcast(source.geometry, (1,) * extra + source.geometry.sizes)
    axes = list(zip(counts, geometry.sizes, geometry.strides, strict=True))
    # Each axis is read after one of stride 0.
    read = [axis for count, size, step in axes for axis in ((count, 0), (size, step))]
    return wrap(_copy_of(source, read, tuple(count * size for count, size, _ in axes)))


def cycled(values: vTensor, count: int) -> vTensor:
    """Return a vector of `count` values, repeated in row-major order. It may be a view of them."""
    row = values.reshape(-1)
    if count <= row.size:
        return row[:count]
    if row.size == 1:
        return row._view(views.broadcast(row._operand.geometry, (count,)))
    return tile(row, -(-count // row.size))[:count]


@export
def repeat(a: vTensor, repeats: Value, axis: Axis = None) -> vTensor:
    """Repeat each element.

    Counts in a tensor make the call wait, since they decide the result's shape.

    Args:
        a: A tensor.
        repeats: One count, or one for each element along the axis.
        axis: The axis to repeat along. By default the tensor is flattened.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.repeat(vkt.arange(3), [2, 0, 1])
        vTensor([0, 0, 2], dtype=int64)
    """
    a = as_tensor(a, "repeat", repeats)
    x = a._operand
    if isinstance(repeats, float):  # NumPy cuts off the fraction of Python's, but of no array
        repeats = int(repeats)
    counts = as_integers_or_bools(repeats, x, "repeats")
    among, rest, at = chosen_axes(x.geometry, axis)
    if counts.shape in ((), (1,)):
        times = counts.item()
        check_count(times, 1)
        # The repeated axes are read before one of stride 0.
        others = list(zip(rest.sizes, rest.strides, strict=True))
        read = [*others[:at], *zip(among.sizes, among.strides, strict=True), (times, 0)]
        shape = (*rest.sizes[:at], among.size * times, *rest.sizes[at:])
        return a._wrap(_copy_of(x, read + others[at:], shape))
    if counts.shape != (among.size,):
        raise ValueError(
            f"repeats of shape {counts.shape} could not be broadcast to shape {(among.size,)}"
        )
    indices = repeated_indices(counts._operand if isinstance(counts, vTensor) else counts, x)
    table = x.seen_as(ArrayKey((), rest, at).table(indices.geometry.sizes))
    return a._wrap(gather(table, at, [Index(indices, at, among, in_bounds=True)], empty=False))


def _copy_of(source: Operand, axes: list[tuple[int, int]], shape: Sizes) -> Operand:
    """Copy the view that has these sizes and strides into a new buffer of a shape."""
    check_countable(shape)
    result = scratch(source, shape, source.dtype)
    if 0 not in shape:
        sizes = tuple(size for size, _ in axes if size != 1)
        strides = tuple(step for size, step in axes if size != 1)
        view = source.geometry._replace(sizes=sizes, strides=strides)
        copy(result.seen_as(row_major(sizes)), source.seen_as(view))
    return result


@export
def roll(a: vTensor, shift: Any, axis: SizesLike | None = None) -> vTensor:
    """Shift the elements along some axes. What leaves at one end enters at the other.

    Args:
        a: A tensor.
        shift: How far to shift: one amount, or one for each axis.
        axis: The axes. By default the elements shift in row-major order.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.roll(vkt.arange(4), 1)
        vTensor([3, 0, 1, 2], dtype=int64)
    """
    a = as_tensor(a, "roll")
    source = a._operand
    if axis is None:
        return roll(a.reshape(-1), shift, 0)._view(row_major(a.shape))
    if isinstance(shift, float) or getattr(shift, "shape", None) == ():
        shift = int(shift)  # NumPy cuts off a fraction
    amounts, axes = as_integers(shift, "a shift"), as_integers(axis, "an axis")
    if len(amounts) == 1:
        amounts *= len(axes)
    elif len(axes) == 1:
        axes *= len(amounts)
    if len(amounts) != len(axes):
        raise ValueError(f"shift {shift} and axis {axis} differ in length")
    shifts = [0] * a.ndim
    for amount, number in zip(amounts, axes, strict=True):
        shifts[as_axis(number, a.ndim)] += amount
    moves = [(i, n % a.shape[i]) for i, n in enumerate(shifts) if a.size and n % a.shape[i]]
    for first in range(0, len(moves), _ROLLED_AT_ONCE):
        source = _rolled(source, moves[first : first + _ROLLED_AT_ONCE])
    return wrap(source if moves else contiguous(source))


def _rolled(source: Operand, moves: list[tuple[int, int]]) -> Operand:
    result = scratch(source, source.geometry.sizes, source.dtype)
    halves = [
        ((axis, slice(n, None), slice(None, -n)), (axis, slice(None, n), slice(-n, None)))
        for axis, n in moves
    ]
    for corner in product(*halves):
        to, from_ = result.geometry, source.geometry
        for axis, there, here in corner:
            to, from_ = along(to, axis, there), along(from_, axis, here)
        copy(result.seen_as(to), source.seen_as(from_))
    return result
