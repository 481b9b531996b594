"""Which format a shader sees a tensor's elements in, for images and texel buffers."""

from __future__ import annotations

from typing import NamedTuple, cast

from numpy import iinfo

from ..._compiler.types import Image
from ..._dtypes import DType, float16, float32, int8, int16, int32, uint8, uint16, uint32
from ..._errors import UnsupportedError
from ..._vulkan.api import struct, vk
from ..._vulkan.images import Texel
from ..._vulkan.physical import PhysicalDevice
from ..bindings import KernelBinding


class Format(NamedTuple):
    name: str  # GLSL's
    dtype: DType
    lanes: int  # the elements in a texel
    reads_as: str  # the kind of number that a shader gets
    numeric: str  # as in Vulkan's name
    packed: int = 0  # the VkFormat, where several components share one element

    @property
    def vulkan(self) -> int:
        return self.packed or Texel(self.lanes, 8 * self.dtype.itemsize, self.numeric).format


# GLSL's suffix, the dtypes, what they read as, and Vulkan's suffix.
_NUMERIC = (
    ("f", (float16, float32), "f", "SFLOAT"),
    ("i", (int8, int16, int32), "i", "SINT"),
    ("ui", (uint8, uint16, uint32), "u", "UINT"),
    ("_snorm", (int8, int16), "f", "SNORM"),
    ("", (uint8, uint16), "f", "UNORM"),
)
_FORMATS = [
    *(
        Format(f"{'rgba'[:lanes]}{8 * dtype.itemsize}{suffix}", dtype, lanes, reads_as, numeric)
        for suffix, dtypes, reads_as, numeric in _NUMERIC
        for dtype in dtypes
        for lanes in (1, 2, 3, 4)  # only a texel buffer can have three
    ),
    Format("r11f_g11f_b10f", uint32, 1, "f", "UFLOAT", packed=122),
    Format("rgb10_a2", uint32, 1, "f", "UNORM", packed=64),
    Format("rgb10_a2ui", uint32, 1, "u", "UINT", packed=68),
]
FORMATS = {each.name: each for each in _FORMATS}
# The VkFormatFeatureFlagBit that a kind of binding needs. The other kinds are sampled images.
_NEEDS = {"storage image": 0x2, "uniform texel buffer": 0x8, "storage texel buffer": 0x10}
_SAMPLED = 0x1
_PICTURES = {1: "(H, W)", 2: "(2, H, W)", 4: "(4, H, W)"}


def has_format(physical: PhysicalDevice, kind: str, format_: Format) -> bool:
    """Tell whether a device has a kind of binding in a format."""
    if not kind.endswith("texel buffer"):
        return bool(physical.format_features(format_.vulkan) & _NEEDS.get(kind, _SAMPLED))
    properties = struct("VkFormatProperties")
    vk.vkGetPhysicalDeviceFormatProperties(physical.handle, format_.vulkan, properties)
    return bool(properties.bufferFeatures & _NEEDS[kind])


def check_format(binding: KernelBinding) -> None:
    name = cast(Image, binding.variable.type).format
    if name and name not in FORMATS:
        raise UnsupportedError(
            f"{binding} has the format {name}, and vkt's texels have components of up to 32 bits"
        )


def format_for(binding: KernelBinding, dtype: DType, lanes: int, name: str | None) -> Format:
    """Return the format in which a binding sees such texels: the named one, or their own."""
    image = cast(Image, binding.variable.type)
    reads_as = image.scalar.dtype.kind
    own = [each for each in _FORMATS if _holds(each, dtype) and each.lanes == lanes]
    for each in own:
        if each.reads_as == reads_as and (each.name == name if name else not each.packed):
            return each
    is_buffer = image.dim == "Buffer"
    if not name or FORMATS[name].reads_as != reads_as:
        fitting = {str(f.dtype): None for f in _FORMATS if f.reads_as == reads_as and not f.packed}
        cure, name = f"a tensor with a dtype among {', '.join(fitting)}", f"of {image.scalar}s"
    else:
        wanted = FORMATS[name]
        keywords = [f"dtype='{wanted.dtype}'"] * (not _holds(wanted, dtype))
        keywords += [f"texel_components={wanted.lanes}"] * (wanted.lanes != lanes)
        cure = f"tensor.to({', '.join(keywords)})"
        if wanted.lanes != lanes:
            cure += f", where a picture has the shape {_PICTURES[wanted.lanes]}"
        if wanted.numeric.endswith("NORM") and dtype.kind == "f" and not wanted.packed:
            cure += f", after scaling 1.0 to {iinfo(wanted.dtype).max}"
    names = " or ".join(each.name for each in own if not each.packed) or "in no format"
    raise TypeError(
        f"{binding} has the format {name}, but a {'texel buffer' if is_buffer else 'texture'} of "
        f"{dtype} is {names}; pass {cure}, or declare another format"
    )


def _holds(format_: Format, dtype: DType) -> bool:
    if dtype.kind in "iufc":
        return format_.dtype == dtype
    # Shaders see the bits of bool and bfloat16.
    is_unsigned = format_.numeric == "UINT" and not format_.packed
    return is_unsigned and format_.dtype.itemsize == dtype.itemsize
