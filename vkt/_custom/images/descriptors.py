"""What an image or a sampler asks of its argument, and the descriptor that it gets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

from ..._compiler.types import Image
from ..._errors import LimitError, UnsupportedError
from ..._layout.geometry import Geometry, fresh, is_row_major, row_major
from ..._layout.kinds import StorageType
from ..._layout.packing import LANES, Packing
from ..._storage.operand import Operand
from ..._storage.storage import holds_cubes
from ..._vulkan.image_limits import image_limits
from ..._vulkan.images import SAMPLED, STORAGE, ViewType
from ..._vulkan.memory import Span
from ..._vulkan.runtime import Runtime
from ..bindings import KernelBinding
from ..dispatch import OPAQUE, Descriptor
from .sampler_modes import Modes
from .texel_buffers import bind_texel_buffer
from .texel_formats import FORMATS, check_format, format_for, has_format

# By an image's dimensions and whether it is arrayed: its view, and the storage that it is of.
_VIEWS = {
    ("2D", False): (ViewType.FLAT, StorageType.TEXTURE_2D),
    ("3D", False): (ViewType.VOLUME, StorageType.TEXTURE_3D),
    ("2D", True): (ViewType.ARRAY, StorageType.TEXTURE_2D_ARRAY),
    ("Cube", False): (ViewType.CUBE, StorageType.TEXTURE_2D_ARRAY),
    ("Cube", True): (ViewType.CUBE_ARRAY, StorageType.TEXTURE_2D_ARRAY),
}
_CAN_FILTER = 0x1000  # VkFormatFeatureFlagBits
_GENERAL = 1  # VkImageLayout


def check_image_type(binding: KernelBinding) -> None:
    """Refuse a kind of image that no argument could fill, unless the shader never uses it."""
    if binding.used:
        _check_kind(binding)


def _check_kind(binding: KernelBinding) -> None:
    type_ = binding.variable.type
    if not isinstance(type_, Image):
        return
    if type_.multisampled or not (type_.dim == "Buffer" or (type_.dim, type_.arrayed) in _VIEWS):
        raise UnsupportedError(
            f"{binding} is a {type_}; vkt binds 2-D and 3-D images, 2-D arrays, cubes and texel "
            "buffers, with one sample"
        )
    check_format(binding)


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
    _check_kind(binding)
    _, geometry, dtype = operand
    is_buffer = binding.kind.endswith("texel buffer")
    if modes and (is_buffer or binding.kind == "storage image"):
        cure = "one level, such as mipmap[0]" if modes.is_mipmap else "the tensor itself"
        raise TypeError(f"{binding} is a {binding.kind}, not a sampler; pass {cure}")
    modes = modes or Modes()
    if binding.kind == "sampler":
        # Only the border's type depends on this. Narrow integers mostly read as floats.
        integers = dtype.kind != "f" and dtype.itemsize > 2
        if modes.format:
            integers = FORMATS[modes.format].reads_as != "f"
        return _bind_sampler(runtime, slot, modes, integers), row_major(geometry.sizes), True
    if is_buffer:
        bound = bind_texel_buffer(runtime, slot, binding, operand)
    else:
        bound = _bind_image(runtime, slot, binding, operand, modes)
    if binding.used and not geometry.size and (threads is None or all(threads)):
        what = "a texel buffer" if is_buffer else "an image"
        raise ValueError(f"{binding} is {what}, and Vulkan has no empty ones")
    return bound


def bind_bare_sampler(
    runtime: Runtime, slot: int, bindings: Sequence[KernelBinding], modes: Modes
) -> Descriptor:
    """Return the descriptor for a `Sampled` that has no texture."""
    if (binding := bindings[slot]).kind != "sampler":
        raise TypeError(
            f"{binding} is a {binding.kind}, and a Sampled with no texture fills only a `sampler`"
        )
    textures = [each for each in bindings if each.kind == "texture" and each.used]
    return _bind_sampler(runtime, slot, modes, all(map(_reads_integers, textures)))


def _bind_sampler(runtime: Runtime, slot: int, modes: Modes, integers: bool) -> Descriptor:
    describe = partial(_describe_sampler, _sampler(runtime, modes, integers))
    return Descriptor(slot, OPAQUE, False, describe)


def _bind_image(
    runtime: Runtime, slot: int, binding: KernelBinding, operand: Operand, modes: Modes
) -> tuple[Descriptor, Geometry, bool]:
    geometry = operand.geometry
    whole = as_own_image(geometry)
    view_type = _view_type(runtime, binding, whole.packing)
    view = *_check_format(runtime, binding, operand, modes), view_type
    is_combined = binding.kind == "combined sampler"
    sampler = _sampler(runtime, modes, _reads_integers(binding)) if is_combined else 0
    descriptor = Descriptor(slot, OPAQUE, binding.written, partial(_describe_image, sampler, *view))
    direct = geometry.packing == whole.packing and is_row_major(geometry) and not geometry.offset
    return descriptor, whole, direct


def as_own_image(geometry: Geometry) -> Geometry:
    """Return the geometry of the image that a shader sees for a view of a texture."""
    if not (packing := geometry.packing):
        return geometry
    return fresh(geometry.sizes, packing.storage_type, packing.layout, packing.lanes)


def _describe_sampler(sampler: int, _runtime: Runtime, _operand: Any, words: list[int]) -> None:
    words += sampler, 0, 0


def _describe_image(
    sampler: int,
    format_: int,
    usage: int,
    view_type: int,
    runtime: Runtime,
    operand: Any,
    words: list[int],
) -> Span:
    image = operand.storage._image
    words += sampler, runtime.images.view(image, format_, usage, view_type), _GENERAL
    span: Span = image.span
    return span


def _reads_integers(binding: KernelBinding) -> bool:
    return cast(Image, binding.variable.type).scalar.dtype.kind != "f"


def _view_type(runtime: Runtime, binding: KernelBinding, packing: Packing | None) -> int:
    """Check a tensor's storage type and extents for an image, and return the type of its view."""
    image = cast(Image, binding.variable.type)
    view_type, wanted = _VIEWS[image.dim, image.arrayed]
    given = packing.storage_type if packing else StorageType.BUFFER
    # A single picture is an array of one layer, and the other way round.
    is_single = packing and packing.texels[2:] == (1, 1) and given is not StorageType.TEXTURE_3D
    if not packing or not (given is wanted or (image.dim == "2D" and is_single)):
        lanes = FORMATS[image.format].lanes if image.format else LANES
        texel = f", texel_components={lanes}" * (lanes != (packing.lanes if packing else LANES))
        raise TypeError(
            f"{binding} is a {image.dim} image{' array' * image.arrayed}, but the tensor's storage "
            f"type is {given.value}; use .to(storage_type='{wanted.value}'{texel})"
        )
    if image.dim == "Cube" and binding.used:
        width, height, layers = packing.extents
        if width != height or (layers % 6 if image.arrayed else layers != 6):
            raise ValueError(
                f"{binding} is a {image}, which takes six square layers for each cube, as a tensor "
                f"of shape (6, 4, n, n) has; this one has {layers} of {width} by {height} texels"
            )
        if not holds_cubes(runtime, packing.extents):
            raise LimitError(
                f"{binding}: faces of {width} texels a side are past the device's "
                f"maxImageDimensionCube of {image_limits(runtime).max_cube_side}"
            )
    return int(view_type)


def _check_format(
    runtime: Runtime, binding: KernelBinding, operand: Operand, modes: Modes
) -> tuple[int, int]:
    """Check a texture's texels for an image, and return the format and the usage of its view."""
    lanes = cast(Packing, operand.geometry.packing).lanes
    declared = cast(Image, binding.variable.type).format
    format_ = format_for(binding, operand.dtype, lanes, modes.format or declared)
    if not has_format(runtime.physical, binding.kind, format_):
        raise UnsupportedError(
            f"{binding}: the device has no {binding.kind} of format {format_.name}"
        )
    if modes.is_linear and not runtime.physical.format_features(format_.vulkan) & _CAN_FILTER:
        raise UnsupportedError(
            f"{binding}: the device has no linear filter for {format_.name}; use "
            "filter='nearest', or a float sampler and a float16 or uint8 texture"
        )
    return format_.vulkan, STORAGE if binding.kind == "storage image" else SAMPLED


def check_separate_filters(
    runtime: Runtime,
    bindings: Sequence[KernelBinding],
    operands: Sequence[Any],
    modes: Mapping[int, Modes],
) -> None:
    """A linear sampler needs a texture that it can filter. Only the shader knows which."""
    separate = [slot for slot in modes if bindings[slot].kind == "sampler" and bindings[slot].used]
    if not any(modes[slot].is_linear for slot in separate):
        return
    refusals = []
    for slot, (binding, operand) in enumerate(zip(bindings, operands, strict=True)):
        if binding.kind == "texture" and binding.used:
            linear = modes.get(slot, Modes())._replace(filter="linear")
            try:
                _check_format(runtime, binding, operand, linear)
            except UnsupportedError as error:
                refusals.append(error)
            else:
                return
    if refusals:
        raise refusals[0]


def _sampler(runtime: Runtime, modes: Modes, integers: bool) -> int:
    with runtime.stream.lock:
        return runtime.sampler(modes.filter, modes.address, modes.mipmap_filter, integers=integers)
