"""What a block asks of a tensor, and whether the tensor meets that as it is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from .._compiler.types import Array, Struct, Vector, scalars
from .._errors import LimitError
from .._layout.geometry import is_row_major
from .._storage.operand import Operand
from .._vulkan.runtime import Runtime
from .bindings import REFERENCE, KernelBinding


def check_buffer(runtime: Runtime, binding: KernelBinding, operand: Operand) -> bool:
    """Check a tensor for a block, and tell whether it can be bound without a copy."""
    storage, geometry, dtype = operand
    if geometry.packing:
        raise TypeError(
            f"{binding} is a buffer, but the tensor is a {storage.storage_type.value}; "
            "pass .contiguous(), or declare it as an image or as a tensor with vkt.glsl"
        )
    blocks = [cast(Struct, block.type) for block in binding.variables]
    allowed = {scalar for block in blocks for scalar in scalars(block)}
    if dtype not in allowed:
        raise TypeError(
            f"{binding} holds {' or '.join(sorted(map(str, allowed)))}, but the tensor is "
            f"{dtype}; .astype converts its values, and .view reinterprets its bytes"
        )
    nbytes, alignment = geometry.size * dtype.itemsize, binding.variable.alignment
    if binding.kind != REFERENCE:
        kind = binding.kind.split()[0]
        if nbytes > (most := getattr(runtime.limits, f"max_{kind}_buffer_range")):
            raise LimitError(
                f"{binding}: {nbytes:,} bytes are past the device's max_{kind}_buffer_range of "
                f"{most:,}; pass a slice at a time, or declare it as a tensor with vkt.glsl"
            )
        alignment = getattr(runtime.limits, f"{kind}_buffer_alignment")
    _check_length(binding.label, blocks, nbytes, geometry.sizes)
    # Robust access counts in words, so it would let a stray write reach the rest of the last one.
    shares_word = binding.written and nbytes % 4 and nbytes != storage._length
    misaligned = geometry.offset * dtype.itemsize % alignment
    return nbytes > 0 and is_row_major(geometry) and not (misaligned or shares_word)


def _check_length(label: str, blocks: Sequence[Struct], nbytes: int, sizes: Sequence[int]) -> None:
    if nbytes < (least := max(block.size for block in blocks)):
        raise ValueError(f"{label} needs at least {least:,} bytes, but the tensor has {nbytes:,}")
    if len(blocks) == 1 and (member := blocks[0].runtime_array):
        array = cast(Array, member.type)
        is_padded = isinstance(array.element, Vector) and array.element.size < array.stride
        if is_padded and len(sizes) > 1 and sizes[-1] == 3 and not member.offset:
            raise ValueError(
                f"{label} is an array of {array.element}, {array.stride} bytes apart, but the "
                "tensor's rows have 3 elements; pad them, or declare the block layout(scalar)"
            )
        if (nbytes - member.offset) % array.stride:
            raise ValueError(
                f"{label} is an array of {array.element}, {array.stride} bytes apart, but the "
                f"tensor has {nbytes - member.offset:,} bytes for it, which is no multiple of that"
            )
