"""An image with mip levels, as a storage for each level and one for them all."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from .._dtypes import DType
from .._errors import LimitError
from .._layout.packing import Packing
from .._tracing import tracer
from .._vulkan.device import Device
from .storage import UNWRITTEN, new_texture, storage_over, texture_problem, vTensorStorage


def new_levels(device: Device, packings: Sequence[Packing], dtype: DType) -> list[vTensorStorage]:
    """Return the storage that samplers take, and then the levels'. Any of them keeps the image."""
    runtime, first = device._runtime, packings[0]
    if problem := texture_problem(runtime, first, dtype):
        raise problem
    nbytes = sum(prod(each.extents) for each in packings) * first.lanes * dtype.itemsize
    if nbytes > (most := runtime.limits.max_allocation_size):
        raise LimitError(
            f"{len(packings)} mip levels take {nbytes:,} bytes, past the device's "
            f"max_allocation_size of {most:,}; use fewer, or a smaller texture"
        )
    storages = []
    if tracing := tracer():
        together = tracing.scalars.append(new_levels, device, tuple(packings), dtype)
        for number, packing in enumerate((first, *packings)):
            storages.append(storage := storage_over(device, UNWRITTEN, 0, UNWRITTEN))
            tracing.created(storage, (packing, dtype), (together, number))
    else:
        storages.append(new_texture(device, first, dtype, len(packings)))
        whole = storages[0]._image
        assert whole
        with runtime.stream.lock:
            for number, packing in enumerate(packings):
                level = runtime.images.level(whole, number, packing.extents)
                storages.append(storage_over(device, whole.span, 0, level))
    for storage, packing in zip(storages, (first, *packings), strict=True):
        storage._texture = packing.storage_type, packing.extents
    return storages
