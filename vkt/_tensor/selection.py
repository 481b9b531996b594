"""Choosing and repeating elements by index, for the functions and as methods."""

from __future__ import annotations

import sys
from math import prod
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from .._dtypes import int64
from .._kernels.elementwise.copy import copy
from .._kernels.elementwise.transfer import download, upload
from .._kernels.indexing import compaction
from .._layout.array_keys import ArrayKey, Pick, common_shape
from .._layout.geometry import Geometry, Sizes, as_axis, check_countable, dense_strides
from .._layout.kinds import MemoryLayout
from .._layout.views import broadcast, part
from .._storage.operand import Operand, scratch
from .array_indexing import read_picks
from .base import TensorBase
from .index_arrays import Index, as_index_array, indices_of
from .index_slabs import read_at

if TYPE_CHECKING:
    from typing_extensions import Self


class Selection(TensorBase):
    __slots__ = ()

    def take(self, indices: Any, axis: SupportsIndex | None = None) -> Self:
        """Return the elements at these indices along an axis, or of the flattened tensor."""
        return self._wrap(take(self._operand, indices, axis))

    def nonzero(self) -> tuple[Self, ...]:
        """Return the indices of the elements that are not zero, a tensor for each axis."""
        return tuple(map(self._wrap, nonzero(self._operand)))

    def repeat(self, repeats: Any, axis: SupportsIndex | None = None) -> Self:
        """Repeat each element along an axis, or each of the flattened tensor."""
        return self._wrap(repeat(self._operand, repeats, axis))


def take(x: Operand, indices: Any, axis: SupportsIndex | None) -> Operand:
    indices = _integers(indices, x, "take's indices", TypeError)
    among, rest, axis = _along(x.geometry, axis)
    return read_picks(x, ArrayKey((Pick(indices, axis, among.sizes, among.strides),), rest, axis))


def take_along_axis(x: Operand, indices: Any, axis: SupportsIndex | None) -> Operand:
    indices = _integers(indices, x, "take_along_axis's indices", IndexError)
    if axis is None:
        if indices.ndim != 1:
            raise ValueError(
                f"with axis=None the indices must be 1-d, not of shape {indices.shape}"
            )
        return take(x, indices, None)
    sizes, strides, _, _ = x.geometry
    axis = as_axis(axis, len(sizes))
    if indices.ndim != len(sizes):
        raise ValueError(
            f"indices of shape {indices.shape} and a tensor of shape {sizes} must have the same "
            "number of dimensions"
        )
    first = x.geometry._replace(sizes=_resized(sizes, axis, 1))
    table = x.seen_as(broadcast(first, common_shape(first.sizes, indices.shape)))
    if not table.geometry.size:
        return scratch(x, table.geometry.sizes, x.dtype)
    along, _ = indices_of([Pick(indices, axis, (sizes[axis],), (strides[axis],))])
    return read_at(table, 0, along, empty=not sizes[axis])


def nonzero(x: Operand) -> list[Operand]:
    if not x.geometry.sizes:
        raise ValueError("nonzero needs at least 1 dimension; reshape a 0-d tensor to (1,) first")
    return compaction.coordinates(compaction.flat_nonzero(x), x.geometry.sizes)


def argwhere(x: Operand) -> Operand:
    sizes, numbers = x.geometry.sizes, compaction.flat_nonzero(x)
    out = scratch(x, (numbers.geometry.size, len(sizes)), int64)
    for axis in range(len(sizes)):
        compaction.unravel(out.seen_as(part(out.geometry, (..., axis))), numbers, sizes, axis)
    return out


def repeat(x: Operand, repeats: Any, axis: SupportsIndex | None) -> Operand:
    counts = _integers(repeats, x, "repeats", TypeError)
    if counts.shape in ((), (1,)):
        times = (download(counts._operand) if isinstance(counts, TensorBase) else counts).item()
        _check_count(times, 1)
        return _repeat_evenly(x, times, axis)
    among, rest, axis = _along(x.geometry, axis)
    if counts.shape != (among.size,):
        raise ValueError(
            f"repeats of shape {counts.shape} could not be broadcast to shape {(among.size,)}"
        )
    indices = _repeated_indices(counts, x) if counts.size else scratch(x, (0,), int64)
    table = x.seen_as(ArrayKey((), rest, axis).table(indices.geometry.sizes))
    return read_at(table, axis, [Index(indices, axis, among, sound=True)], empty=False)


def _repeat_evenly(x: Operand, times: int, axis: SupportsIndex | None) -> Operand:
    """Copy a view that has one more axis, along which it stands still."""
    sizes = x.geometry.sizes
    if axis is None or not sizes:
        as_axis(axis or 0, 1)
        shape: Sizes = (prod(sizes) * times,)
        at = len(sizes)
    else:
        axis = as_axis(axis, len(sizes))
        shape, at = _resized(sizes, axis, sizes[axis] * times), axis + 1
    check_countable(shape)
    out = scratch(x, shape, x.dtype)
    source = ArrayKey((), x.geometry, at).around(Geometry((times,), (0,)))
    dense = Geometry(source.sizes, dense_strides(source.sizes, MemoryLayout.WIDTH_PACKED))
    copy(out.seen_as(dense), x.seen_as(source))
    return out


def _repeated_indices(counts: Any, beside: Operand) -> Operand:
    if isinstance(counts, TensorBase):
        suspect = compaction.first_outside(counts._operand, sys.maxsize // counts.size)
        _check_count(suspect or 0, counts.size)
        return compaction.repeated_indices(counts._operand, None)
    for extreme in counts.min(), counts.max():
        _check_count(int(extreme), counts.size)
    uploaded = scratch(beside, counts.shape, int64, for_host=True)
    upload(uploaded, counts)
    return compaction.repeated_indices(uploaded, int(counts.sum(dtype=np.int64)))


def _check_count(count: int, among: int) -> None:
    if count < 0:
        raise ValueError(f"repeats may not contain negative values, such as {count}")
    if count * among > sys.maxsize:  # their sum could wrap round
        raise ValueError(f"repeating an element {count} times makes a tensor that is too big")


def _integers(value: Any, beside: Operand, what: str, error: type[Exception]) -> Any:
    array = as_index_array(value, beside)
    if array.dtype.kind not in "iu":
        raise error(f"{what} must be integers, not {array.dtype}")
    return array


def _along(view: Geometry, axis: SupportsIndex | None) -> tuple[Geometry, Geometry, int]:
    """Return the axes to choose along, the view without them, and their place.

    No axis means all of them. As in NumPy, a 0-d tensor counts as 1-d.
    """
    sizes, strides, _, _ = view
    if axis is None or not sizes:
        return view, view._replace(sizes=(), strides=()), as_axis(0 if axis is None else axis, 1)
    at = as_axis(axis, len(sizes))
    rest = view._replace(
        sizes=sizes[:at] + sizes[at + 1 :], strides=strides[:at] + strides[at + 1 :]
    )
    return Geometry((sizes[at],), (strides[at],)), rest, at


def _resized(sizes: Sizes, axis: int, size: int) -> Sizes:
    return (*sizes[:axis], size, *sizes[axis + 1 :])
