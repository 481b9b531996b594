"""The limits on image arrays, cubes and texel buffers."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from .api import query
from .physical import PhysicalDevice
from .runtime import Runtime


class ImageLimits(NamedTuple):
    max_layers: int
    max_cube_side: int
    max_texel_buffer_elements: int
    texel_buffer_alignment: int


_MINIMUM = ImageLimits(256, 4096, 65536, 256)  # Vulkan 1.2's table "Required Limits"


def image_limits(runtime: Runtime) -> ImageLimits:
    return _MINIMUM if "minimum" in runtime.tags else _reported(runtime.physical)


@cache
def _reported(physical: PhysicalDevice) -> ImageLimits:
    properties = query(physical.handle, "Properties")
    limits = properties.limits
    return ImageLimits(
        limits.maxImageArrayLayers,
        limits.maxImageDimensionCube,
        limits.maxTexelBufferElements,
        limits.minTexelBufferOffsetAlignment,
    )
