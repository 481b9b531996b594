"""What a block asks of a tensor, and whether the tensor meets that as it is."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import cast

from .._compiler.types import Array, Struct, Vector, scalars
from .._errors import LimitError
from .._layout.geometry import Sizes, is_row_major
from .._storage.operand import Operand
from .._vulkan.runtime import Runtime
from .bindings import REFERENCE, KernelBinding
from .struct_layout import StructLayout, element_of, lacks_padding, layout_for


def check_buffer(
    runtime: Runtime, binding: KernelBinding, operand: Operand, structs: StructLayout | None
) -> bool:
    """Check a tensor, or the bytes of `structs`, and tell whether it can do without a copy."""
    storage, geometry, dtype = operand
    if geometry.packing:
        raise TypeError(
            f"{binding} is a buffer, but the tensor is a {storage.storage_type.value}; "
            "pass .contiguous(), or declare it as an image or as a tensor with vkt.glsl"
        )
    blocks = [cast(Struct, block.type) for block in binding.variables]
    allowed = {scalar for block in blocks for scalar in scalars(block)}
    if structs:
        _check_layout(binding, blocks, structs, geometry.size)
    elif dtype not in allowed:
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
    if not structs:
        _check_rows(binding, blocks, geometry.sizes, dtype.itemsize)
    # All aliases see a bound buffer, but an address is cast to just one of its blocks.
    if nbytes < (least := (min if binding.kind == REFERENCE else max)(b.size for b in blocks)):
        raise ValueError(f"{binding} needs at least {least:,} bytes, but the tensor has {nbytes:,}")
    # Robust access counts in words, so it would let a stray write reach the rest of the last one.
    shares_word = binding.written and nbytes % 4 and nbytes != storage._length
    misaligned = geometry.offset * dtype.itemsize % alignment
    return nbytes > 0 and is_row_major(geometry) and not (misaligned or shares_word)


def _check_layout(
    binding: KernelBinding, blocks: Sequence[Struct], structs: StructLayout, nbytes: int
) -> None:
    wanted = [layout_for(block, nbytes) for block in blocks]
    if not any(map(structs.is_like, wanted)):
        raise TypeError(
            f"{binding} holds {wanted[0]}\nbut was given {structs}\n"
            "This kernel's struct_array copies them into its own layout."
        )


def _check_rows(
    binding: KernelBinding, blocks: Sequence[Struct], sizes: Sizes, itemsize: int
) -> None:
    """Look for a plain tensor that lacks the padding of a block's array."""
    nbytes, member = prod(sizes) * itemsize, blocks[0].runtime_array
    if len(blocks) > 1 or nbytes < blocks[0].size:
        return
    element = element_of(blocks[0])
    cure = f"; the kernel's struct_array lays out {element}" if element else ""
    if member:
        array = cast(Array, member.type)
        what = f"{binding} is an array of {array.element}, {array.stride} bytes apart"
        is_padded = isinstance(array.element, Vector) and array.element.size < array.stride
        if is_padded and len(sizes) > 1 and sizes[-1] == 3 and not member.offset:
            raise ValueError(
                f"{what}, but the tensor's rows have 3 elements; pad them, or declare the block "
                "layout(scalar)"
            )
        if (nbytes - member.offset) % array.stride:
            raise ValueError(
                f"{what}, but the tensor has {nbytes - member.offset:,} bytes for it, which is "
                f"no multiple of that{cure}"
            )
    if element and lacks_padding(element, sizes, itemsize):
        binding.warn_once(
            f"is an array of structs with padding, which the rows of a tensor of shape {sizes} "
            f"lack, so the shader will read other values{cure}"
        )
