"""Adding and removing elements."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from .._dtypes import bool_, int64
from .._layout.array_keys import out_of_bounds
from .._layout.axes import along
from .._layout.geometry import SizesLike, as_axes, as_axis, as_sizes
from .._primitives.host_values import tensors_in
from .._tensor.tensor import vTensor
from .arguments import Axis, Value, as_tensor, cast
from .creation import array, asarray, empty, ones, zeros
from .indexing import take
from .joining import concatenate
from .manipulation import moveaxis
from .ranges import arange
from .registry import export
from .sorting import argsort, searchsorted
from .tiling import cycled


@export
def append(arr: Value, values: Value, axis: Axis = None) -> vTensor:
    """Return a tensor with more values at its end.

    Args:
        arr: A tensor, an array, a number or nested lists.
        values: More of those. With an axis, their other axes must match.
        axis: The axis to extend. By default both are flattened.

    Returns:
        A new row-major buffer, in the dtype that both promote to.

    Examples:
        >>> vkt.append(vkt.arange(2), [[7, 8]])
        vTensor([0, 1, 7, 8], dtype=int64)
    """
    return concatenate((arr, values), axis)


@export
def insert(arr: Value, obj: Any, values: Value, axis: Axis = None) -> vTensor:
    """Return a tensor with more values before some indices along an axis.

    Args:
        arr: A tensor.
        obj: An index, a slice, a vector of indices, or a mask. A tensor makes the call wait for it.
        values: What to insert, which is cast to the dtype of `arr`. One index may take several.
        axis: The axis to extend. By default the tensor is flattened.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.insert(vkt.arange(3), [1, 3], [10, 30])
        vTensor([ 0, 10,  1,  2, 30], dtype=int64)
    """
    x, axis = _along(as_tensor(arr, "insert", obj, values), axis)
    size = x.shape[axis]
    at = np.arange(*obj.indices(size)) if isinstance(obj, slice) else _on_host(obj)
    if at.ndim > 1 or (at.dtype == bool_ and not at.ndim):
        raise ValueError(f"insert takes an index, or a vector of indices or bools, not {obj!r:.60}")
    at = np.flatnonzero(at) if at.dtype == bool_ else _from_the_start(at, axis, size, size + 1)
    new = array(values, x.dtype, copy=None, ndmin=x.ndim, device=x.device)
    if at.size == 1:
        # As in NumPy, a number as the index takes values whose first axis is the one to extend.
        new = new if at.ndim else moveaxis(new, 0, axis)
        middle = empty(_resized(x, axis, new.shape[axis]), x.dtype, device=x.device).copyfrom(new)
        return concatenate([_cut(x, axis, 0, at.item()), middle, _cut(x, axis, at.item())], axis)
    indices = asarray(at, device=x.device)
    order, every = argsort(indices, stable=True), (slice(None),) * axis
    ascending, old = indices[order], arange(size, device=x.device)
    indices[order] = ascending + arange(at.size, device=x.device)
    result = empty(_resized(x, axis, size + at.size), x.dtype, device=x.device)
    result[(*every, indices)] = new
    result[(*every, old + searchsorted(ascending, old, "right"))] = x
    return result


@export
def delete(arr: Value, obj: Any, axis: Axis = None) -> vTensor:
    """Return a tensor without some indices along an axis.

    Args:
        arr: A tensor.
        obj: An index, a slice, indices, or a mask. A tensor makes the call wait, since repeats
            among its indices decide the result's shape.
        axis: The axis to shorten. By default the tensor is flattened.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.delete(vkt.arange(5), [0, -2])
        vTensor([1, 2, 4], dtype=int64)
    """
    x, axis = _along(as_tensor(arr, "delete", obj), axis)
    size = x.shape[axis]
    if isinstance(obj, slice):
        span = range(size)[obj]
        gone = np.arange(span.start, span.stop, span.step, dtype=int64)[
            :: 1 if span.step > 0 else -1
        ]
    elif isinstance(obj, vTensor) and obj.size > 1:
        if obj.dtype == bool_:
            _check_mask(obj.shape, size)
        kept = ones(size, bool_, device=x.device)
        kept[obj] = False
        return take(x, kept.nonzero()[0], axis)
    elif (at := _on_host(obj)).dtype == bool_:
        _check_mask(at.shape, size)
        gone = np.flatnonzero(at)
    else:
        gone = np.unique(_from_the_start(at, axis, size, size))
    if not gone.size or gone[-1] - gone[0] < gone.size:  # they are one run
        first = int(gone[0]) if gone.size else 0
        return concatenate([_cut(x, axis, 0, first), _cut(x, axis, first + gone.size)], axis)
    # The kept element i follows each deleted one that has at most i kept ones before it.
    kept_before = asarray(gone - np.arange(gone.size), device=x.device)
    new = arange(size - gone.size, device=x.device)
    return take(x, new + searchsorted(kept_before, new, "right"), axis)


def _along(x: vTensor, axis: Axis) -> tuple[vTensor, int]:
    return (x.reshape(-1), 0) if axis is None else (x, as_axis(axis, x.ndim))


def _cut(x: vTensor, axis: int, start: int, stop: int | None = None) -> vTensor:
    return x._view(along(x._operand.geometry, axis, slice(start, stop)))


def _resized(x: vTensor, axis: int, size: int) -> list[int]:
    return [*x.shape[:axis], size, *x.shape[axis + 1 :]]


def _on_host(indices: Any) -> Any:
    at = np.asarray(asarray(indices) if tensors_in(indices) else indices)
    if at.size and at.dtype.kind not in "biu":
        raise IndexError(f"indices must be integers or bools, not {at.dtype}")
    return at if at.dtype == bool_ else at.astype(int64)


def _from_the_start(at: Any, axis: int, size: int, limit: int) -> Any:
    if (outside := at[(at < -size) | (at >= limit)]).size:
        raise IndexError(out_of_bounds(int(outside[0]), axis, size))
    return np.where(at < 0, at + size, at)


def _check_mask(shape: tuple[int, ...], size: int) -> None:
    if shape != (size,):
        raise ValueError(f"delete needs a mask of shape {(size,)}, not {shape}")


@export
def resize(a: Value, new_shape: SizesLike) -> vTensor:
    """Fill another shape with a tensor's elements, in row-major order, repeated or cut to fit.

    Args:
        a: A tensor. An empty one gives zeros.
        new_shape: The result's shape.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.resize(vkt.arange(3), (2, 4))
        vTensor([[0, 1, 2, 0],
                 [1, 2, 0, 1]], dtype=int64)
    """
    x, sizes = as_tensor(a, "resize"), as_sizes(new_shape)
    if not x.size:
        return zeros(sizes, x.dtype, device=x.device)
    return cycled(x, prod(sizes)).reshape(sizes, copy=True)


@export
def trim_zeros(filt: Value, trim: str = "fb", axis: SizesLike | None = None) -> Any:
    """Cut off the zeros at the ends of some axes. This waits to learn where the others lie.

    Args:
        filt: A tensor, an array, or a list or tuple.
        trim: The ends to cut: "f" for the front, "b" for the back, or both.
        axis: The axes to cut; by default all.

    Returns:
        The least view that holds all that is not zero; of a flat list or tuple, a slice.

    Examples:
        >>> vkt.trim_zeros(vkt.asarray([0, 1, 0, 2, 0]))
        vTensor([1, 0, 2], dtype=int64)
    """
    x, ends = as_tensor(filt, "trim_zeros"), trim.lower()
    if ends not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim is 'f', 'b' or 'fb', not {trim!r}")
    key, used = [slice(None)] * x.ndim, cast(x, bool_)
    for each in range(x.ndim) if axis is None else as_axes(axis, x.ndim):
        start, stop = _extent(used, each)
        if stop:
            key[each] = slice(start if "f" in ends else None, stop if "b" in ends else None)
        else:
            key[each] = slice(0)
    return filt[key[0]] if isinstance(filt, (list, tuple)) and x.ndim == 1 else x[tuple(key)]


def _extent(used: vTensor, axis: int) -> tuple[int, int]:
    """Return the range along an axis outside which nothing is true; (0, 0) if nothing is."""
    found = used.any(tuple(each for each in range(used.ndim) if each != axis)).nonzero()[0]
    return (int(found[0]), int(found[-1]) + 1) if found.size else (0, 0)
