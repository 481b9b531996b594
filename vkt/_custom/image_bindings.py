"""What an image or a sampler asks of its argument, and the descriptor that it gets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

from .._compiler.types import Image
from .._dtypes import DType
from .._errors import UnsupportedError
from .._layout.geometry import Geometry, fresh, is_row_major, row_major
from .._layout.kinds import StorageType
from .._storage.operand import Operand
from .._vulkan.images import SAMPLED, STORAGE, texel_format
from .._vulkan.memory import Span
from .._vulkan.runtime import Runtime
from .bindings import KernelBinding
from .dispatch import OPAQUE, Descriptor

Modes = tuple[str, str]  # a sampler's filter and address mode
_DEFAULT_MODES = "nearest", "clamp_to_edge"
_DIMENSIONS = {"2D": StorageType.TEXTURE_2D, "3D": StorageType.TEXTURE_3D}
# VkFormatFeatureFlagBits
_CAN_SAMPLE, _CAN_STORE, _CAN_FILTER = 0x1, 0x2, 0x1000
_GENERAL = 1  # VkImageLayout


def check_image_type(binding: KernelBinding) -> None:
    """Refuse a kind of image that no argument could fill."""
    type_ = binding.variable.type
    if isinstance(type_, Image) and (
        type_.dim not in _DIMENSIONS or type_.arrayed or type_.multisampled
    ):
        raise UnsupportedError(f"{binding} is a {type_}; textures are plain 2-D or 3-D images")


def bind_opaque(
    runtime: Runtime,
    slot: int,
    binding: KernelBinding,
    operand: Operand,
    modes: Modes | None,
    threads: tuple[int, ...] | None,
) -> tuple[Descriptor, Geometry, bool]:
    """Return an operand's descriptor, the geometry of a copy, and whether it can do without one.

    `threads` are the dispatch's invocations along each axis, unless it is indirect.
    """
    _, geometry, dtype = operand
    if modes and binding.kind == "storage image":
        raise TypeError(f"{binding} is a {binding.kind}, not a sampler; pass the tensor itself")
    modes = modes or _DEFAULT_MODES
    if binding.kind == "sampler":
        # Only the border's type depends on this. Narrow integers mostly read as floats.
        integers = dtype.kind != "f" and dtype.itemsize > 2
        alone = partial(_describe_sampler, _sampler(runtime, modes, integers))
        return Descriptor(slot, OPAQUE, False, alone), row_major(geometry.sizes), True
    view = check_image(runtime, binding, operand, modes[0])
    if binding.used and not geometry.size and (threads is None or all(threads)):
        raise ValueError(f"{binding} is an image, and Vulkan has no empty ones")
    integers = cast(Image, binding.variable.type).scalar.dtype.kind != "f"
    sampler = _sampler(runtime, modes, integers) if binding.kind == "combined sampler" else 0
    packing: Any = geometry.packing
    whole = fresh(geometry.sizes, packing.storage_type, packing.layout)
    describe = partial(_describe_image, sampler, *view)
    return Descriptor(slot, OPAQUE, binding.written, describe), whole, is_whole_image(operand)


def _describe_sampler(sampler: int, _runtime: Runtime, _operand: Operand, words: list[int]) -> None:
    words += sampler, 0, 0


def _describe_image(
    sampler: int, format_: int, usage: int, runtime: Runtime, operand: Any, words: list[int]
) -> Span:
    image = operand.storage._image
    words += sampler, runtime.images.view(image, format_, usage), _GENERAL
    return cast(Span, image.span)


def check_image(
    runtime: Runtime, binding: KernelBinding, operand: Operand, filter_: str
) -> tuple[int, int]:
    """Check a tensor for an image, and return the format and the usage of the view to bind."""
    storage, _, dtype = operand
    image = cast(Image, binding.variable.type)
    if storage.storage_type is not (wanted := _DIMENSIONS[image.dim]):
        raise TypeError(
            f"{binding} is a {image.dim} image, but the tensor's storage type is "
            f"{storage.storage_type.value}; use .to(storage_type='{wanted.value}')"
        )
    formats = _formats(dtype)
    name, number = formats.get(image.scalar.dtype.kind, ("", ""))
    if not name or image.format not in (None, name):
        raise TypeError(
            f"{binding} has the format {image.format or f'of {image.scalar}s'}, but a "
            f"texture of {dtype} is {' or '.join(name for name, _ in formats.values())}; "
            "declare that, or convert the tensor with .astype"
        )
    format_, stored = texel_format(8 * dtype.itemsize, number), binding.kind == "storage image"
    able = runtime.physical.format_features(format_)
    if not able & (_CAN_STORE if stored else _CAN_SAMPLE):
        raise UnsupportedError(f"{binding}: the device has no {binding.kind} of format {name}")
    if filter_ == "linear" and not able & _CAN_FILTER:
        raise UnsupportedError(
            f"{binding}: the device has no linear filter for {name}; use filter='nearest', "
            "or a float sampler and a float16 or uint8 texture"
        )
    return format_, STORAGE if stored else SAMPLED


def _formats(dtype: DType) -> dict[str, tuple[str, str]]:
    """Return a texture's formats, in GLSL and in Vulkan, by the kind of number they read as."""
    rgba = f"rgba{8 * dtype.itemsize}"
    if dtype.kind == "f":
        return {"f": (f"{rgba}f", "SFLOAT")}
    formats = {"i": (f"{rgba}i", "SINT")} if dtype.kind == "i" else {"u": (f"{rgba}ui", "UINT")}
    if dtype.kind in "iu" and dtype.itemsize <= 2:
        formats["f"] = (f"{rgba}_snorm", "SNORM") if dtype.kind == "i" else (rgba, "UNORM")
    return formats


def is_whole_image(operand: Operand) -> bool:
    sizes, _, offset, packing = geometry = operand.geometry
    return (
        packing is not None
        and packing == fresh(sizes, packing.storage_type, packing.layout).packing
        and is_row_major(geometry)
        and offset == 0
    )


def check_separate_filters(
    runtime: Runtime,
    bindings: Sequence[KernelBinding],
    operands: Sequence[Any],
    modes: Mapping[int, Modes],
) -> None:
    """A linear sampler needs a texture that it can filter. Only the shader knows which."""
    separate = [slot for slot in modes if bindings[slot].kind == "sampler" and bindings[slot].used]
    if all(modes[slot][0] != "linear" for slot in separate):
        return
    refusals = []
    for binding, operand in zip(bindings, operands, strict=True):
        if binding.kind == "texture" and binding.used:
            try:
                check_image(runtime, binding, operand, "linear")
            except UnsupportedError as error:
                refusals.append(error)
            else:
                return
    if refusals:
        raise refusals[0]


def _sampler(runtime: Runtime, modes: Modes, integers: bool) -> int:
    with runtime.stream.lock:
        return runtime.sampler(*modes, integers=integers)
