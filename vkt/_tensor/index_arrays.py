"""Reads the integer arrays and masks of a key, which may be on the host or on the device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from .._dtypes import int64
from .._errors import UnsupportedError
from .._layout.array_keys import ArrayIndex, common_shape, is_mask, out_of_bounds
from .._layout.geometry import Geometry, Sizes, as_axis
from .._primitives.compaction import flat_nonzero
from .._primitives.host_values import HoldsTensors, host_array
from .._primitives.indexing import Index
from .._storage.operand import Operand
from .base import TensorBase
from .copies import assembled


def as_index_array(value: Any, beside: Operand) -> Any:
    """Return a tensor on the operand's device, or a host array. Its dtype is not checked."""
    if isinstance(value, TensorBase):
        if value.device is not beside.storage._device:
            raise ValueError(
                f"cannot mix devices: the index is on {value.device} and the tensor on "
                f"{beside.storage._device}; move one with .to(device=...)"
            )
        return value
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    try:
        array, _ = host_array(value, None)
    except HoldsTensors:
        return assembled(value, None, beside.storage._device)
    except (OverflowError, UnsupportedError):
        raise IndexError(f"indices must be integers of up to 64 bits, not {value!r:.60}") from None
    return array if array.size else array.astype(int64)


def indices_of(arrays: Sequence[ArrayIndex]) -> tuple[list[Index], Sizes]:
    """Return the arrays as integers, and the shape that those broadcast to.

    It checks those from the host, and waits for the count of a mask on the device.
    """
    indices: list[Index] = []
    for index in arrays:
        array = index.array._operand if isinstance(index.array, TensorBase) else index.array
        among = Geometry(index.sizes, index.strides)
        if not is_mask(array):
            indices.append(Index(array, index.axis, among))
        elif isinstance(array, Operand):
            indices.append(Index(flat_nonzero(array), index.axis, among, in_bounds=True))
        else:
            indices.append(Index(np.flatnonzero(array), index.axis, among))
    shape = common_shape(*(index.shape for index in indices))
    for values, axis, among, _ in indices:
        # As in NumPy, an array that is broadcast away is not checked, but an integer is.
        if isinstance(values, np.ndarray) and (0 not in shape or not values.ndim):
            for extreme in int(values.max()), int(values.min()):
                if not -among.size <= extreme < among.size:
                    raise IndexError(out_of_bounds(extreme, axis, among.size))
    return indices, shape


def as_integer_array(value: Any, beside: Operand, what: str, error: type[Exception]) -> Any:
    array = as_index_array(value, beside)
    if array.dtype.kind not in "iu":
        raise error(f"{what} must be integers, not {array.dtype}")
    return array


def as_integers_or_bools(value: Any, beside: Operand, what: str) -> Any:
    """Return a tensor or a host array of integers. Bools count as 0 and 1."""
    array = as_index_array(value, beside)
    is_bool = array.dtype.kind == "b"
    return array.astype(int64) if is_bool else as_integer_array(array, beside, what, TypeError)


def chosen_axes(view: Geometry, axis: SupportsIndex | None) -> tuple[Geometry, Geometry, int]:
    """Return the axes to choose along, the view without them, and their position.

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
