"""The sizes that a device's subgroups can have."""

from __future__ import annotations

from typing import NamedTuple

from .api import Handle, query, struct, vk
from .capabilities import Features


class Subgroups(NamedTuple):
    usual: int = 0  # what a module before SPIR-V 1.6 gets, unless its pipeline requires a size
    smallest: int = 0
    largest: int = 0
    most: int = 0  # in a workgroup that requires a size; 0 if a compute shader cannot require one

    @property
    def vary(self) -> bool:
        return self.smallest != self.largest

    def sizes(self, features: Features) -> tuple[int, ...]:
        """Return those that a shader can count on."""
        if "subgroupSizeControl" in features.vulkan:
            powers = range(self.smallest.bit_length() - 1, self.largest.bit_length())
            return tuple(1 << power for power in powers)
        # Where sizes vary, only a full subgroup is sure to have the size that it reports.
        is_sure = not self.vary or "computeFullSubgroups" in features.vulkan
        return (self.usual,) if self.usual and is_sure else ()


def subgroups_of(physical: Handle, usual: int, *, has_size_control: bool) -> Subgroups:
    if not has_size_control:
        return Subgroups(usual, usual, usual)
    sizes = struct("VkPhysicalDeviceSubgroupSizeControlProperties")
    query(physical, "Properties2", pNext=sizes)
    in_compute = sizes.requiredSubgroupSizeStages & vk.VK_SHADER_STAGE_COMPUTE_BIT
    most = sizes.maxComputeWorkgroupSubgroups if in_compute else 0
    return Subgroups(usual, sizes.minSubgroupSize, sizes.maxSubgroupSize, most)
