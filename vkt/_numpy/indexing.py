"""Indexing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from math import prod
from operator import add, mul
from typing import Any, Literal, TypeAlias

import numpy as np

from .._dtypes import int64
from .._layout.array_keys import ArrayIndex, ArrayKey, common_shape
from .._layout.geometry import Sizes, SizesLike, as_axis, as_sizes, check_countable
from .._layout.views import broadcast
from .._primitives.host_values import tensors_in
from .._primitives.indexing import gather
from .._storage.operand import scratch
from .._tensor.array_indexing import read_at
from .._tensor.index_arrays import as_integer_array, as_integers_or_bools, chosen_axes, indices_of
from .._tensor.options import as_order
from .._tensor.tensor import vTensor, wrap
from .arguments import Axis, Out, Value, as_tensor, as_tensors, cast, stored
from .creation import zeros
from .manipulation import broadcast_to
from .registry import export
from .searching import where

Mode: TypeAlias = 'Literal["raise", "wrap", "clip"]'


@export
def take(
    a: vTensor, indices: Value, axis: Axis = None, out: Out = None, mode: Mode = "raise"
) -> vTensor:
    """Return the elements at some indices along an axis.

    Args:
        a: A tensor.
        indices: Integers, in a tensor or on the host. Negative ones count from the end.
        axis: The axis to index. By default the tensor is flattened.
        out: A tensor of the result's shape to write it into.
        mode: For an index that is out of range, "raise" an error, "wrap" around, or "clip" to the
            nearest end. With "clip" a negative index is 0.

    Returns:
        A new tensor in which the shape of `indices` takes the place of the axis, or `out`.

    Differences from NumPy:
        An index in a tensor that is out of range gives 0, and an `IndexError` when this thread next
        waits for the device.

    Examples:
        >>> vkt.take(vkt.asarray([10, 20, 30]), [2, 0, -1])
        vTensor([30, 10, 30], dtype=int64)
    """
    a = as_tensor(a, "take", indices, out)
    among, rest, at = chosen_axes(a._operand.geometry, axis)
    indices = in_range(
        as_integers_or_bools(indices, a._operand, "take's indices"), among.size, mode
    )
    key = ArrayKey((ArrayIndex(indices, at, among.sizes, among.strides),), rest, at)
    return stored(a._wrap(read_at(a._operand, key)), out, "take")


def in_range(indices: Any, size: int, mode: str | None) -> Any:
    """Wrap or clip indices, in a tensor or on the host. To raise is left to their lookup."""
    if mode not in ("raise", "wrap", "clip", None):
        raise ValueError(f"mode is 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode in ("raise", None) or not size:
        return indices
    indices = indices.astype(int64, copy=False)
    result = indices % size if mode == "wrap" else indices.clip(0, size - 1)
    return result if isinstance(result, vTensor) else np.asarray(result)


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
    indices: Value, shape: SizesLike, order: Literal["C", "F"] = "C"
) -> tuple[vTensor, ...]:
    """Convert flat indices to coordinates.

    Args:
        indices: Integers that number the elements of a tensor.
        shape: That tensor's shape.
        order: "C" if the flat indices count in row-major order, or "F" for column-major.

    Returns:
        An int64 tensor for each axis, in the shape of `indices`.

    Differences from NumPy:
        An index in a tensor that is out of range is an `IndexError` when this thread next waits for
        the device.

    Examples:
        >>> [t.tolist() for t in vkt.unravel_index(vkt.asarray([1, 5]), (2, 3))]
        [[0, 1], [1, 2]]
    """
    sizes = as_sizes(shape)
    _check_on_host(indices, prod(sizes))
    flat = checked(as_tensors([indices])[0], prod(sizes))
    return tuple(
        flat // step % size for step, size in zip(_steps(sizes, order), sizes, strict=True)
    )


@export
def ravel_multi_index(
    multi_index: Sequence[Value],
    dims: SizesLike,
    mode: Mode | Sequence[Mode] = "raise",
    order: Literal["C", "F"] = "C",
) -> vTensor:
    """Convert coordinates to flat indices.

    Args:
        multi_index: Integers for each axis, which broadcast together.
        dims: The shape that they index.
        mode: What becomes of an index that is out of range, as in `take`; or that for each axis.
        order: "C" if the flat indices count in row-major order, or "F" for column-major.

    Returns:
        The int64 indices.

    Differences from NumPy:
        An index in a tensor that is out of range is an `IndexError` when this thread next waits for
        the device.

    Examples:
        >>> vkt.ravel_multi_index((vkt.asarray([0, 1]), 2), (2, 3))
        vTensor([2, 5], dtype=int64)
    """
    sizes, coordinates = as_sizes(dims), as_tensors(multi_index)
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    if not len(coordinates) == len(modes) == len(sizes) > 0:
        raise ValueError(
            f"shape {sizes} needs {len(sizes)} indices and modes, "
            f"not {len(coordinates)} and {len(modes)}"
        )
    for given, size, each in zip(multi_index, sizes, modes, strict=True):
        if each == "raise" or not size:
            _check_on_host(given, size)
    terms: Iterable[vTensor] = map(
        mul, map(checked, coordinates, sizes, modes), _steps(sizes, order)
    )
    return reduce(add, terms)


def _steps(sizes: Sizes, order: Literal["C", "F"]) -> list[int]:
    check_countable(sizes)
    by_columns = as_order(order, "C", "CF") == "F"
    return [prod(sizes[:i] if by_columns else sizes[i + 1 :]) for i in range(len(sizes))]


def _check_on_host(indices: Value, size: int) -> None:
    """Raise NumPy's error at once, for indices that can be read without a wait."""
    if not tensors_in([indices]) and (given := np.asarray(indices)).dtype.kind in "biu":
        outside = given[(given < 0) | (given >= size)]
        if outside.size:
            raise ValueError(f"index {outside[0]} is out of bounds for size {size}")


def checked(indices: vTensor, size: int, mode: str = "raise") -> vTensor:
    """Return int64 indices. A lookup checks their range, with no wait, as any index tensor's."""
    if indices.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, not {indices.dtype}")
    result: vTensor = in_range(cast(indices, int64), size, mode)
    if mode != "raise" and size:
        return result
    table = broadcast_to(zeros((), int64, device=result.device), (size,))
    return result + table[where(result < 0, size, result)]
