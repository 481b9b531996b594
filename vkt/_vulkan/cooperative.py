"""Cooperative matrices: whether a device multiplies float16 tiles itself, and of which shape."""

from __future__ import annotations

import re
from typing import NamedTuple

from .api import Handle, query, struct, text, vk
from .matrices import CooperativeMatrix, fixed_products

# Rows of these lengths are whole 16-byte words, and their sums fit a subgroup's registers.
_SIDES = 8, 16, 32

_AMD, _NVIDIA, _INTEL = 0x1002, 0x10DE, 0x8086
# The Turing chips without tensor cores, which no property tells from the others.
_NO_TENSOR_CORES = r"GTX 16|MX[45]50|\bT([456]00|550|1[02]00|2000)\b|TU11[67]"


class MatrixShape(NamedTuple):
    """A subgroup adds float16 (rows, depth) times (depth, columns) to float32 sums."""

    rows: int
    columns: int
    depth: int
    subgroup: int  # its invocations
    emulated: bool = False  # the driver makes them of ordinary arithmetic


def best_shape(physical: Handle, extensions: set[str], subgroup: int) -> MatrixShape | None:
    """Return the largest fitting shape of a device that has cooperative matrices."""
    fitting = filter(_fits, fixed_products(physical))
    shapes = [MatrixShape(each.m, each.n, each.k, subgroup) for each in fitting]
    return max(shapes)._replace(emulated=_is_emulated(physical, extensions)) if shapes else None


def _is_emulated(physical: Handle, extensions: set[str]) -> bool:
    dots = struct("VkPhysicalDeviceShaderIntegerDotProductProperties")
    sizes = struct("VkPhysicalDeviceSubgroupSizeControlProperties")
    if "VK_KHR_shader_integer_dot_product" in extensions:
        sizes.pNext = dots
    query(physical, "Properties2", pNext=sizes)
    return not _has_matrix_units(query(physical, "Properties"), dots, sizes, extensions)


def _has_matrix_units(core: Handle, dots: Handle, sizes: Handle, extensions: set[str]) -> bool:
    """Vulkan has no query for this, so each vendor's units are known by what came with them."""
    if core.vendorID == _AMD:  # RDNA 3 brought the first, and RDNA 4 the second
        mixed_signs = dots.integerDotProduct4x8BitPackedMixedSignednessAccelerated
        return bool(mixed_signs) or "VK_EXT_shader_float8" in extensions
    if core.vendorID == _INTEL:  # before Xe2, those with units cannot be told from those without
        return bool(sizes.minSubgroupSize >= 16)
    if core.vendorID == _NVIDIA:
        return not re.search(_NO_TENSOR_CORES, text(core.deviceName))
    return bool(core.deviceType != vk.VK_PHYSICAL_DEVICE_TYPE_CPU)


def _fits(listed: CooperativeMatrix) -> bool:
    return (
        listed.scope == "subgroup"
        and listed.a == listed.b == "float16"
        and listed.c == listed.result == "float32"
        and not listed.saturating
        and all(side in _SIDES for side in (listed.m, listed.n, listed.k))
    )
