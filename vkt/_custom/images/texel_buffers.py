"""What a texel buffer asks of a tensor, and the view that its descriptor gets."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from ..._compiler.types import Image
from ..._errors import LimitError, UnsupportedError
from ..._layout.geometry import Geometry, is_row_major, row_major
from ..._storage.operand import Operand
from ..._vulkan.api import number_of
from ..._vulkan.deletion import OwnedHandles
from ..._vulkan.image_limits import image_limits
from ..._vulkan.memory import Span
from ..._vulkan.runtime import Runtime
from ..bindings import KernelBinding
from ..dispatch import OPAQUE, Descriptor
from .texel_formats import FORMATS, format_for, has_format


def bind_texel_buffer(
    runtime: Runtime, slot: int, binding: KernelBinding, operand: Operand
) -> tuple[Descriptor, Geometry, bool]:
    """Return an operand's descriptor, the geometry of a copy, and whether it can do without one."""
    storage, geometry, dtype = operand
    if geometry.packing:
        raise TypeError(
            f"{binding} is a texel buffer, but the tensor is a {storage.storage_type.value}; "
            "pass .contiguous()"
        )
    if declared := cast(Image, binding.variable.type).format:
        lanes = FORMATS[declared].lanes
    else:
        *rows, last = geometry.sizes or (1,)
        lanes = last if rows and 1 <= last <= 4 else 1
    format_ = format_for(binding, dtype, lanes, declared)
    if not has_format(runtime.physical, binding.kind, format_):
        hint = "; pad the rows to 4 elements, or flatten the tensor" * (lanes == 3)
        raise UnsupportedError(
            f"{binding}: the device has no {binding.kind} of format {format_.name}{hint}"
        )
    limits = image_limits(runtime)
    texels, rest = divmod(geometry.size, lanes)
    if rest:
        raise ValueError(
            f"{binding} has {lanes} elements in each {format_.name} texel, but the tensor has "
            f"{geometry.size:,}, which is no multiple of that"
        )
    if texels > limits.max_texel_buffer_elements:
        raise LimitError(
            f"{binding}: {texels:,} texels are past the device's maxTexelBufferElements of "
            f"{limits.max_texel_buffer_elements:,}; pass a slice at a time"
        )
    aligned = geometry.offset * dtype.itemsize % limits.texel_buffer_alignment == 0
    describe = partial(_describe, format_.vulkan, geometry.size * dtype.itemsize)
    descriptor = Descriptor(slot, OPAQUE, binding.written, describe)
    return descriptor, row_major(geometry.sizes), aligned and is_row_major(geometry)


class _View(int):
    """A descriptor's word that owns its view, which so lasts until the dispatch is recorded.

    The deletion queue then keeps the view until the dispatch has run.
    """

    owner: OwnedHandles


def _describe(format_: int, nbytes: int, runtime: Runtime, operand: Any, words: list[int]) -> Span:
    span, owner = operand.storage._span, OwnedHandles(runtime.deletion_queue)
    at = span.offset + operand.geometry.offset * operand.dtype.itemsize
    fields = {"buffer": span.block.buffer, "format": format_, "offset": at, "range": nbytes}
    view = _View(number_of(owner.create("BufferView", **fields)))
    view.owner = owner
    words += view, 0, 0
    return cast(Span, span)
