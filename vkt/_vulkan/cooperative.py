"""Cooperative matrices: whether a device multiplies float16 tiles itself, and of which shape."""

from __future__ import annotations

import re
from typing import NamedTuple

from .api import Handle, enumerate_all, query, struct, text, vk
from .instance import extension_function, instance, is_validated, validation_layers

# The second promises full subgroups, without which a module must be SPIR-V 1.6.
EXTENSIONS = "VK_KHR_cooperative_matrix", "VK_EXT_subgroup_size_control"

# Rows of these lengths are whole 16-byte words, and their sums fit a subgroup's registers.
_SIDES = 8, 16, 32
_FIRST_LAYERS = 1 << 22 | 3 << 12 | 255  # older validation layers take the extension for an error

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


def enabling(rest: Handle) -> Handle:
    """Return the feature structures that cooperative matrices need, linked before the `rest`."""
    full = struct(
        "VkPhysicalDeviceSubgroupSizeControlFeatures", pNext=rest, computeFullSubgroups=True
    )
    return struct(
        "VkPhysicalDeviceCooperativeMatrixFeaturesKHR", pNext=full, cooperativeMatrix=True
    )


def best_shape(physical: Handle, extensions: set[str]) -> MatrixShape | None:
    """Return the largest fitting shape that the device lists, if it has all else that is needed."""
    if not extensions.issuperset(EXTENSIONS) or _has_old_layers():
        return None
    full = struct("VkPhysicalDeviceSubgroupSizeControlFeatures")
    matrices = struct("VkPhysicalDeviceCooperativeMatrixFeaturesKHR", pNext=full)
    query(physical, "Features2", pNext=matrices)
    stages = struct("VkPhysicalDeviceCooperativeMatrixPropertiesKHR")
    subgroups = struct("VkPhysicalDeviceSubgroupProperties", pNext=stages)
    query(physical, "Properties2", pNext=subgroups)
    in_compute = stages.cooperativeMatrixSupportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT
    if not (matrices.cooperativeMatrix and full.computeFullSubgroups and in_compute):
        return None
    shapes = [
        MatrixShape(each.MSize, each.NSize, each.KSize, subgroups.subgroupSize)
        for each in _listed(physical)
        if _fits(each)
    ]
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


def _fits(listed: Handle) -> bool:
    return bool(
        listed.scope == vk.VK_SCOPE_SUBGROUP_KHR
        and listed.AType == listed.BType == vk.VK_COMPONENT_TYPE_FLOAT16_KHR
        and listed.CType == listed.ResultType == vk.VK_COMPONENT_TYPE_FLOAT32_KHR
        and not listed.saturatingAccumulation
        and all(side in _SIDES for side in (listed.MSize, listed.NSize, listed.KSize))
    )


def _listed(physical: Handle) -> list[Handle]:
    function = extension_function(instance(), "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    return enumerate_all(function, "VkCooperativeMatrixPropertiesKHR", physical) if function else []


def _has_old_layers() -> bool:
    return is_validated() and any(each.specVersion < _FIRST_LAYERS for each in validation_layers())
