"""Indexing with integer arrays and masks."""

from __future__ import annotations

from math import prod
from typing import Any

from .._kernels.copy import contiguous, fill, shares_bytes
from .._kernels.elementwise import evaluate
from .._kernels.gather import gather, keep_last, scatter
from .._kernels.mapping import Formula, check_writable
from .._kernels.operand import Operand, Scalar, scratch
from .._kernels.transfer import upload
from .._layout.array_keys import ArrayKey, is_mask, read_key
from .._layout.geometry import Geometry
from .._layout.indexing import is_array_index
from .._layout.overlap import QUICK
from .._layout.views import broadcast_value
from .base import Described
from .copies import assign
from .host_values import host_array
from .index_arrays import as_index_array, indices_of, places_of

_WHERE_MASKED = Formula("return x0 != 0u ? x1 : x2;")


def read(operand: Operand, key: Any) -> Operand:
    """Return `operand[key]` in a new buffer."""
    reading = _read_key(operand, key)
    indices, shape = indices_of(reading.picks)
    table = operand.seen_as(reading.table(shape))
    if not prod(shape):
        return zeros_like(table)
    counts, unit, _ = places_of(indices, operand)
    if not operand.geometry.size:
        return zeros_like(table)
    return gather(table, counts.seen_as(reading.spread(counts.geometry)), unit)


def write(operand: Operand, key: Any, value: Any) -> None:
    """Do `operand[key] = value`."""
    reading = _read_key(operand, key)
    check_writable(operand.geometry)
    values = _values_for(operand, value)
    if _write_through_mask(operand, reading, values):
        return
    indices, shape = indices_of(reading.picks)
    table = operand.seen_as(reading.table(shape))
    values = values.seen_as(broadcast_value(values.geometry, table.geometry.sizes))
    if not prod(shape):
        return
    places = places_of(indices, operand)
    if not operand.geometry.size:
        return
    if len(reading.picks) > 1 or not is_mask(reading.picks[0].array):
        keep_last(places)
    counts = places.counts.seen_as(reading.spread(places.counts.geometry))
    scatter(table, counts, places.unit, values)


def zeros_like(operand: Operand) -> Operand:
    """Return what is gathered when there is nothing to gather from."""
    zeros = scratch(operand, operand.geometry.sizes, operand.dtype)
    fill(zeros, Scalar(bytes(zeros.dtype.itemsize), zeros.dtype))
    return zeros


def _read_key(operand: Operand, key: Any) -> ArrayKey:
    items = key if isinstance(key, tuple) else (key,)
    arrays = [as_index_array(item, operand) if is_array_index(item) else item for item in items]
    return read_key(operand.geometry, tuple(arrays))


def _values_for(target: Operand, value: Any) -> Operand:
    """Return a value in its own shape, with the target's dtype and device, and apart from it."""
    if not isinstance(value, Described):
        array, dtype = host_array(value, target.dtype)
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
    (mask, _, sizes, strides), *others = reading.picks
    if others or not isinstance(mask, Described) or not is_mask(mask) or mask.shape != sizes:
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
    evaluate(_WHERE_MASKED, target, condition, values, target)
    return True
