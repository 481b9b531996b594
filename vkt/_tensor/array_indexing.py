"""Indexing with integer arrays and masks."""

from __future__ import annotations

from math import prod
from typing import Any

from .._layout.array_keys import ArrayKey, is_mask, read_key
from .._layout.geometry import Geometry
from .._layout.indexing import is_array_index
from .._layout.overlap import QUICK, check_writable
from .._layout.views import broadcast_value
from .._primitives.copying import contiguous, masked_copy, upload
from .._primitives.host_values import HoldsTensors, host_array
from .._primitives.indexing import flat_indices_of, gather, scatter
from .._storage.operand import Operand, scratch, shares_bytes
from .base import TensorBase
from .copies import assembled, assign
from .index_arrays import as_index_array, indices_of


def read(operand: Operand, key: Any) -> Operand:
    """Return `operand[key]` in a new buffer."""
    return read_at(operand, _read_key(operand, key))


def read_at(operand: Operand, reading: ArrayKey) -> Operand:
    indices, shape = indices_of(reading.arrays)
    table = operand.seen_as(reading.table(shape))
    if not prod(shape):
        return scratch(table, table.geometry.sizes, table.dtype)
    return gather(table, reading.at, indices, empty=not operand.geometry.size)


def write(operand: Operand, key: Any, value: Any) -> None:
    """Do `operand[key] = value`."""
    reading = _read_key(operand, key)
    check_writable(operand.geometry)
    values = _values_for(operand, value)
    if _write_through_mask(operand, reading, values):
        return
    indices, shape = indices_of(reading.arrays)
    table = operand.seen_as(reading.table(shape))
    values = values.seen_as(broadcast_value(values.geometry, table.geometry.sizes))
    if not prod(shape):
        return
    if not operand.geometry.size:  # there is nothing to write, but there may be a fault to report
        flat_indices_of(indices, operand)
        return
    distinct = len(reading.arrays) == 1 and is_mask(reading.arrays[0].array)
    scatter(table, reading.at, indices, values, distinct=distinct)


def _read_key(operand: Operand, key: Any) -> ArrayKey:
    items = key if isinstance(key, tuple) else (key,)
    arrays = [as_index_array(item, operand) if is_array_index(item) else item for item in items]
    return read_key(operand.geometry, tuple(arrays))


def _values_for(target: Operand, value: Any) -> Operand:
    """Return a value in its own shape, with the target's dtype and device, and apart from it."""
    if not isinstance(value, TensorBase):
        try:
            array, dtype = host_array(value, target.dtype)
        except HoldsTensors:
            return assembled(value, target.dtype, target.storage._device)._operand
        values = scratch(target, array.shape, dtype, for_host=True)
        upload(values, array)
        return values
    source = value._operand
    fits = source.dtype == target.dtype and value.device is target.storage._device
    if fits and not shares_bytes(source, target, QUICK):
        return source
    values = scratch(target, value.shape, target.dtype)
    assign(values, value, across_devices=False)
    return values


def _write_through_mask(operand: Operand, reading: ArrayKey, values: Operand) -> bool:
    """Write with no wait, if the key has one mask tensor and its count does not matter."""
    (mask, _, sizes, strides), *others = reading.arrays
    if others or not isinstance(mask, TensorBase) or not is_mask(mask) or mask.shape != sizes:
        return False
    try:
        one = broadcast_value(values.geometry, reading.table((1,)).sizes)
    except ValueError:
        return False
    target = operand.seen_as(reading.around(Geometry(sizes, strides)))
    at, steps = reading.at, one.strides
    steps = (*steps[:at], *[0] * len(sizes), *steps[at + 1 :])
    values = values.seen_as(one._replace(sizes=target.geometry.sizes, strides=steps))
    condition = mask._operand
    if shares_bytes(condition, operand, QUICK):  # copied now, while it has its own shape
        condition = contiguous(condition)
    condition = condition.seen_as(reading.spread(condition.geometry))
    masked_copy(target, condition, values)
    return True
