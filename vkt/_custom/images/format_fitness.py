"""The formats that a shader declares and a device lacks, which a call finds as it binds them."""

from __future__ import annotations

from collections.abc import Iterator

from ..._compiler.reflection import Reflection
from ..._compiler.types import Image
from ..._errors import UnsupportedError
from ..._vulkan.physical import PhysicalDevice
from .texel_formats import FORMATS, has_format


def missing_formats(physical: PhysicalDevice, shader: Reflection) -> Iterator[UnsupportedError]:
    """An image with no declared format takes its argument's, so it is never at fault."""
    for binding in shader.bindings:
        name = binding.type.format if isinstance(binding.type, Image) else None
        declared = FORMATS.get(name or "")
        if binding.used and declared and not has_format(physical, binding.kind, declared):
            yield UnsupportedError(f"{binding}: the device has no {binding.kind} of format {name}")
