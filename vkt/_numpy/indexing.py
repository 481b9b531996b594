"""Indexing."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Literal

from .._dtypes import int64
from .._layout.array_keys import ArrayIndex, ArrayKey, common_shape
from .._layout.geometry import SizesLike, as_axis, as_sizes
from .._layout.views import broadcast
from .._primitives.indexing import gather
from .._storage.operand import scratch
from .._tensor.array_indexing import read_at
from .._tensor.index_arrays import as_integer_array, chosen_axes, indices_of
from .._tensor.tensor import vTensor, wrap
from .arguments import Axis, Out, Value, as_tensor, as_tensors, cast, check_option, stored
from .creation import zeros
from .manipulation import broadcast_to
from .registry import export
from .searching import where


@export
def take(
    a: vTensor, indices: Value, axis: Axis = None, out: Out = None, mode: Literal["raise"] = "raise"
) -> vTensor:
    """Return the elements at some indices along an axis.

    Args:
        a: A tensor.
        indices: Integers, in a tensor or on the host. Negative ones count from the end.
        axis: The axis to index. By default the tensor is flattened.
        out: A tensor of the result's shape to write it into.
        mode: Must be "raise".

    Returns:
        A new tensor in which the shape of `indices` takes the place of the axis, or `out`.

    Differences from NumPy:
        An index in a tensor that is out of range gives 0, and an `IndexError` when this thread next
        waits for the device.

    Examples:
        >>> vkt.take(vkt.asarray([10, 20, 30]), [2, 0, -1])
        vTensor([30, 10, 30], dtype=int64)
    """
    check_option("take", "mode", mode, "raise")
    a = as_tensor(a, "take", indices, out)
    indices = as_integer_array(indices, a._operand, "take's indices", TypeError)
    among, rest, at = chosen_axes(a._operand.geometry, axis)
    key = ArrayKey((ArrayIndex(indices, at, among.sizes, among.strides),), rest, at)
    return stored(a._wrap(read_at(a._operand, key)), out, "take")


@export
def take_along_axis(arr: vTensor, indices: Value, axis: Axis = -1) -> vTensor:
    """Index each line along an axis with its own line of indices, such as `argsort` gives.

    Args:
        arr: A tensor.
        indices: Integers with as many axes as `arr`. Along the other axes the two broadcast.
        axis: The axis to index. None flattens `arr`.

    Returns:
        A new row-major buffer.

    Differences from NumPy:
        An index in a tensor that is out of range raises later, as in `take`.

    Examples:
        >>> t = vkt.asarray([[3, 1], [2, 4]])
        >>> vkt.take_along_axis(t, vkt.argmax(t, axis=1, keepdims=True), axis=1)
        vTensor([[3],
                 [4]], dtype=int64)
    """
    x = as_tensor(arr, "take_along_axis", indices)._operand
    chosen = as_integer_array(indices, x, "take_along_axis's indices", IndexError)
    if axis is None:
        if chosen.ndim != 1:
            raise ValueError(f"with axis=None the indices must be 1-d, not of shape {chosen.shape}")
        return take(wrap(x), chosen)
    sizes, strides, _, _ = x.geometry
    axis = as_axis(axis, len(sizes))
    if chosen.ndim != len(sizes):
        raise ValueError(
            f"indices of shape {chosen.shape} and a tensor of shape {sizes} must have the same "
            "number of dimensions"
        )
    first = x.geometry._replace(sizes=(*sizes[:axis], 1, *sizes[axis + 1 :]))
    table = x.seen_as(broadcast(first, common_shape(first.sizes, chosen.shape)))
    if not table.geometry.size:
        return wrap(scratch(x, table.geometry.sizes, x.dtype))
    along, _ = indices_of([ArrayIndex(chosen, axis, (sizes[axis],), (strides[axis],))])
    return wrap(gather(table, 0, along, empty=not sizes[axis]))


@export
def unravel_index(
    indices: Value, shape: SizesLike, order: Literal["C"] = "C"
) -> tuple[vTensor, ...]:
    """Convert flat indices to coordinates.

    Args:
        indices: Integers that number the elements of a tensor in row-major order.
        shape: That tensor's shape.
        order: Must be "C", which is row-major order.

    Returns:
        An int64 tensor for each axis, in the shape of `indices`.

    Differences from NumPy:
        An index that is out of range is an `IndexError` when this thread next waits for the device.

    Examples:
        >>> [t.tolist() for t in vkt.unravel_index(vkt.asarray([1, 5]), (2, 3))]
        [[0, 1], [1, 2]]
    """
    check_option("unravel_index", "order", order, "C")
    sizes = as_sizes(shape)
    flat = _checked(as_tensors([indices])[0], prod(sizes))
    return tuple(flat // prod(sizes[axis + 1 :]) % size for axis, size in enumerate(sizes))


@export
def ravel_multi_index(
    multi_index: Sequence[Value],
    dims: SizesLike,
    mode: Literal["raise"] = "raise",
    order: Literal["C"] = "C",
) -> vTensor:
    """Convert coordinates to flat indices.

    Args:
        multi_index: Integers for each axis, which broadcast together.
        dims: The shape that they index.
        mode: Must be "raise".
        order: Must be "C", which is row-major order.

    Returns:
        The int64 indices in row-major order.

    Differences from NumPy:
        An index that is out of range is an `IndexError` when this thread next waits for the device.

    Examples:
        >>> vkt.ravel_multi_index((vkt.asarray([0, 1]), 2), (2, 3))
        vTensor([2, 5], dtype=int64)
    """
    check_option("ravel_multi_index", "mode", mode, "raise")
    check_option("ravel_multi_index", "order", order, "C")
    sizes, coordinates = as_sizes(dims), as_tensors(multi_index)
    if len(coordinates) != len(sizes) or not sizes:
        raise ValueError(f"shape {sizes} needs {len(sizes)} indices, not {len(coordinates)}")
    flat = _checked(coordinates[0], sizes[0])
    for indices, size in zip(coordinates[1:], sizes[1:], strict=True):
        flat = flat * size + _checked(indices, size)
    return flat


def _checked(indices: vTensor, size: int) -> vTensor:
    """Return int64 indices. A lookup checks their range, with no wait, as any index tensor's."""
    if indices.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, not {indices.dtype}")
    indices = cast(indices, int64)
    table = broadcast_to(zeros((), int64, device=indices.device), (size,))
    return indices + table[where(indices < 0, size, indices)]
