"""Cooperative matrices: whether a device multiplies float16 tiles itself, and of which shape."""

from __future__ import annotations

from typing import NamedTuple

from .api import Handle, enumerate_all, query, struct, vk
from .instance import extension_function, instance, is_validated, validation_layers

# The second promises full subgroups, without which a module must be SPIR-V 1.6.
EXTENSIONS = "VK_KHR_cooperative_matrix", "VK_EXT_subgroup_size_control"

# Rows of these lengths are whole 16-byte words, and their sums fit a subgroup's registers.
_SIDES = 8, 16, 32
_FIRST_LAYERS = 1 << 22 | 3 << 12 | 255  # older validation layers take the extension for an error


class MatrixShape(NamedTuple):
    """A subgroup adds float16 (rows, depth) times (depth, columns) to float32 sums."""

    rows: int
    columns: int
    depth: int
    subgroup: int  # its invocations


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
    return max(shapes, default=None)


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
