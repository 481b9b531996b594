"""From the arrays of a key, on the host or the device, to the places that they choose."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._dtypes import Array, int64
from .._errors import UnsupportedError
from .._kernels.elementwise.transfer import upload
from .._kernels.indexing.checks import checked
from .._kernels.indexing.compaction import flat_nonzero
from .._kernels.indexing.gather import FlatIndices, combined, flat_indices_in
from .._layout.array_keys import Pick, common_shape, is_mask, out_of_bounds
from .._layout.geometry import Geometry, Sizes
from .._storage.operand import Operand, scratch
from .base import TensorBase
from .copies import assembled
from .host_values import HoldsTensors, host_array


class Index(NamedTuple):
    """Integers that number the elements of one axis, or of several in row-major order."""

    values: Array | Operand
    axis: int
    among: Geometry
    sound: bool = False  # they are new int64 on the device, in range and not negative

    @property
    def shape(self) -> Sizes:
        values = self.values
        return values.geometry.sizes if isinstance(values, Operand) else values.shape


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


def indices_of(picks: Sequence[Pick]) -> tuple[list[Index], Sizes]:
    """Return the picks as integers, and the shape that those broadcast to.

    It checks those from the host, and waits for the count of a mask on the device.
    """
    indices: list[Index] = []
    for pick in picks:
        array = pick.array._operand if isinstance(pick.array, TensorBase) else pick.array
        among = Geometry(pick.sizes, pick.strides)
        if not is_mask(array):
            indices.append(Index(array, pick.axis, among))
        elif isinstance(array, Operand):
            indices.append(Index(flat_nonzero(array), pick.axis, among, sound=True))
        else:
            indices.append(Index(np.flatnonzero(array), pick.axis, among))
    shape = common_shape(*(index.shape for index in indices))
    for values, axis, among, _ in indices:
        # As in NumPy, an array that is broadcast away is not checked, but an integer is.
        if isinstance(values, np.ndarray) and (0 not in shape or not values.ndim):
            for extreme in int(values.max()), int(values.min()):
                if not -among.size <= extreme < among.size:
                    raise IndexError(out_of_bounds(extreme, axis, among.size))
    return indices, shape


def flat_indices_of(indices: Sequence[Index], beside: Operand, *first: FlatIndices) -> FlatIndices:
    """Return places, in the shape that the indices broadcast to. That must not be empty."""
    return reduce(combined, chain(first, (_places(index, beside) for index in indices)))


def _places(index: Index, beside: Operand) -> FlatIndices:
    values, axis, among, sound = index
    size = among.size
    if isinstance(values, Operand):
        counts = values if sound else checked(values, axis, size)
    else:
        values = values.astype(int64, copy=False)
        counts = scratch(beside, values.shape, int64, for_host=True)
        upload(counts, np.where(values < 0, values + size, values) if values.min() < 0 else values)
    return flat_indices_in(among, counts)
