"""A kernel's inputs and outputs: views of storages, scalars and counters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._dtypes import DOUBLES, DType, int64, part_of
from .._errors import UnsupportedError
from .._layout.geometry import Geometry, Sizes, row_major
from .._layout.overlap import overlaps
from .._tracing.tape import all_recorders, recorders
from .._vulkan.device import Device
from .aliases import Alias, root_of
from .storage import new_buffer, new_texture, vTensorStorage

# A plan serves every offset with the same remainder by this, which settles the alignment of 16-byte
# accesses for any item size. The rest of an offset goes into the address.
PLAN_PERIOD = 16

_new = tuple.__new__


class Operand(NamedTuple):
    storage: vTensorStorage
    geometry: Geometry
    dtype: DType

    def seen_as(self, geometry: Geometry) -> Operand:
        return _new(Operand, (self.storage, geometry, self.dtype))

    @property
    def form(self) -> Form:
        """Its part of a plan's cache key."""
        _, geometry, dtype = self
        sizes, strides, offset, packing = geometry
        if packing is None and not 0 <= offset < PLAN_PERIOD:
            geometry = _new(Geometry, (sizes, strides, offset % PLAN_PERIOD, None))
        return geometry, dtype


class Scalar(NamedTuple):
    """A value that travels in a dispatch's parameters."""

    bits: bytes
    dtype: DType

    @property
    def form(self) -> Form:
        return None, self.dtype


class Counter(NamedTuple):
    """An int64 input with no memory behind it: each element's value is its position."""

    geometry: Geometry

    @property
    def dtype(self) -> DType:
        return int64

    @property
    def form(self) -> Form:
        return self.geometry._replace(offset=self.geometry.offset % PLAN_PERIOD), COUNT


# What a counter's form has in place of a dtype.
COUNT: DType = np.dtype([("count", int64)])

Input: TypeAlias = "Operand | Scalar | Counter"
# All that a plan may depend on: a geometry (None for a scalar) and a dtype.
Form: TypeAlias = "tuple[Geometry | None, DType]"


def check_dtype(device: Device, dtype: DType) -> None:
    if dtype in DOUBLES and not device._features.float64:
        raise UnsupportedError(
            f"the device {device} ({device.name}) has no {dtype}; pass dtype=vkt.{DOUBLES[dtype]}, "
            "or narrow every double, with vkt.set_precision('single') or VKT_PRECISION=single"
        )


def allocate(
    device: Device, geometry: Geometry, dtype: DType, *, for_host: bool = False
) -> Operand:
    """Return new storage under a fresh geometry."""
    if dtype.itemsize > 4:
        check_dtype(device, dtype)
    if geometry.packing:
        storage = new_texture(device, geometry.packing, dtype)
    else:
        storage = new_buffer(device, prod(geometry.sizes) * dtype.itemsize, for_host)
    return _new(Operand, (storage, geometry, dtype))


def scratch(beside: Operand, sizes: Sizes, dtype: DType, *, for_host: bool = False) -> Operand:
    """Return a new row-major buffer on another operand's device."""
    return allocate(beside.storage._device, row_major(sizes), dtype, for_host=for_host)


def complex_part(operand: Operand, which: int) -> Operand:
    """Return the view of the real parts, for 0, or of the imaginary ones, for 1."""
    storage, (sizes, strides, offset, _), dtype = operand
    halves = Geometry(sizes, tuple(2 * step for step in strides), 2 * offset + which)
    return Operand(storage, halves, part_of(dtype))


def shares_bytes(a: Operand, b: Operand, effort: int) -> bool:
    same = a.storage is b.storage or (recorders and root_of(a.storage) is root_of(b.storage))
    return bool(same) and overlaps(
        a.geometry, a.dtype.itemsize, b.geometry, b.dtype.itemsize, effort
    )


def without_alias(value: Any) -> Any:
    """Return an operand over the storage that owns its memory, and anything else as it is."""
    if type(value) is Operand and type(value.storage) is Alias:
        return _new(Operand, (value.storage.root, value.geometry, value.dtype))
    return value


def reported(operands: Sequence[Any], written: Iterable[int]) -> list[Any]:
    """Tell the tapes of a launch that is about to be made, and return its operands for that."""
    views = [each for each in operands if type(each) is Operand]
    outputs = [operands[k] for k in sorted(set(written)) if type(operands[k]) is Operand]
    for tape in all_recorders():
        tape.launching(views, outputs)
    return [without_alias(each) for each in operands]
