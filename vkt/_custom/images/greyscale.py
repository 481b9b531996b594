"""Notices pictures that a shader would misread: (H, W) with four pixels a texel, and (H, W, C)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._compiler.types import Image
from ..._layout.kinds import StorageType
from ..._layout.packing import LANES, Packing
from ..._storage.operand import Operand
from ..bindings import KernelBinding
from .descriptors import as_own_image


def warn_of_packed_pixels(
    bindings: Sequence[KernelBinding],
    operands: Sequence[Any],
    threads: Sequence[int],
    local_size: Sequence[int],
    asked: int | tuple[int, ...] | None,
) -> None:
    """Warn where a dispatch has an invocation for each element of a texture, and not each texel.

    `threads` fill whole workgroups, and `asked` is the call's own `threads=`, if it has that.
    """

    def is_asked(sizes: Sequence[int]) -> bool:
        return isinstance(asked, tuple) and asked[:2] == sizes[:2]

    def is_spanned(sizes: Sequence[int]) -> bool:
        return all(0 <= threads[k] - sizes[k] < local_size[k] for k in (0, 1))

    packed: list[tuple[KernelBinding, Packing]] = []
    interleaved: list[tuple[KernelBinding, Packing]] = []
    for binding, operand in zip(bindings, operands, strict=True):
        packing = (
            binding.used and type(operand) is Operand and as_own_image(operand.geometry).packing
        )
        if packing and packing.texels[:2] != packing.whcn[:2]:
            packed.append((binding, packing))
        if packing and _is_flat(binding) and _has_channels_last(packing):
            interleaved.append((binding, packing))
    for binding, packing in interleaved:
        (channels, width, height, _), (across, down, _) = packing.whcn, packing.extents
        if is_spanned((width, height)) and not is_spanned(packing.extents):
            binding.warn_once(
                f"is a texture of shape {(height, width, channels)}, which the shader sees as "
                f"{across} by {down} texels, but the dispatch spans {width} by {height}. A "
                "picture has its channels first: make the texture from array.transpose(2, 0, 1)"
            )
    for matches in is_asked, is_spanned:
        # If the invocations are the texels of such a texture, the shader knows of the packing.
        if any(matches(packing.extents) for _, packing in packed):
            return
        for binding, packing in packed:
            if matches(packing.whcn) and _is_picture(binding, packing):
                (width, height, _, _), (across, down, _) = packing.whcn, packing.extents
                binding.warn_once(
                    f"is a texture of shape {(height, width)}, which the shader sees as {across} "
                    f"by {down} texels of {packing.lanes} elements each, but the dispatch spans "
                    f"{width} by {height}. For a greyscale picture pass texel_components=1, and "
                    "declare a format such as r32f; for colour, give it the shape (4, H, W)"
                )


def _is_picture(binding: KernelBinding, packing: Packing) -> bool:
    _, height, *rest = packing.whcn
    return _is_flat(binding) and height > 1 and rest == [1, 1]


def _is_flat(binding: KernelBinding) -> bool:
    image = binding.variable.type
    return isinstance(image, Image) and image.dim == "2D"


def _has_channels_last(packing: Packing) -> bool:
    last, _, first, batch = packing.whcn
    return packing.storage_type is StorageType.TEXTURE_2D and last <= LANES < first and batch == 1
