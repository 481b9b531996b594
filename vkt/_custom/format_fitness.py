"""The formats that a shader declares and a device lacks, which a call finds as it binds them."""

from __future__ import annotations

from collections.abc import Iterator

from .._compiler.reflection import Reflection
from .._compiler.types import Image
from .._errors import UnsupportedError
from .._vulkan.api import struct, vk
from .._vulkan.physical import PhysicalDevice
from .texel_formats import FORMATS

# By the kind of binding: a member of VkFormatProperties, and the flag that it needs.
_NEEDS = {
    "storage image": ("optimalTilingFeatures", 0x2),
    "storage texel buffer": ("bufferFeatures", 0x10),
}


def missing_formats(physical: PhysicalDevice, shader: Reflection) -> Iterator[UnsupportedError]:
    """An image with no declared format takes its argument's, so it is never at fault."""
    for binding in shader.bindings:
        name = binding.type.format if isinstance(binding.type, Image) else None
        if binding.used and binding.kind in _NEEDS and name in FORMATS:
            properties, (member, flag) = struct("VkFormatProperties"), _NEEDS[binding.kind]
            vk.vkGetPhysicalDeviceFormatProperties(
                physical.handle, FORMATS[name].vulkan, properties
            )
            if not getattr(properties, member) & flag:
                yield UnsupportedError(
                    f"{binding}: the device has no {binding.kind} of format {name}"
                )
