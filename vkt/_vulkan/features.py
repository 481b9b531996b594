"""Vulkan's feature structures: reading what a device offers, and asking for some of it."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .api import Handle, ffi, struct, vk, words_struct
from .feature_names import CORE, EXTENSIONS, FIELDS, Extension

# Vulkan requires these of every full device, so users' shaders have them under any tag. Built-in
# kernels use addresses, and do not pay for robust access.
_REQUIRED = {
    "robustBufferAccess": "1.0",
    "uniformBufferStandardLayout": "1.2",
    "shaderSubgroupExtendedTypes": "1.2",
    "subgroupBroadcastDynamicId": "1.2",
}


class FeatureChain:
    """The structures of Vulkan 1.2 and of some extensions, linked."""

    def __init__(self, extensions: Iterable[Extension]) -> None:
        self.extensions = list(extensions)
        self._members: dict[str, tuple[Handle, int]] = {}  # a structure's words, and which one
        self._structures, last = [], ffi.NULL
        for extension in self.extensions:
            if extension.members:
                last, words = words_struct(extension.structure_type, last)
                self._structures.append(last)
                self._members |= {name: (words, at) for at, name in enumerate(extension.features)}
        v12 = struct("VkPhysicalDeviceVulkan12Features", pNext=last)
        v11 = struct("VkPhysicalDeviceVulkan11Features", pNext=v12)
        self.head = struct("VkPhysicalDeviceFeatures2", pNext=v11)
        self.core = {"1.0": self.head.features, "1.1": v11, "1.2": v12}

    @classmethod
    def offered_by(cls, physical: Handle, extensions: Iterable[Extension]) -> FeatureChain:
        chain = cls(extensions)
        vk.vkGetPhysicalDeviceFeatures2(physical, chain.head)
        return chain

    def usable(self, without: Collection[str]) -> set[str]:
        """Return the features that are set, less some, and less any whose needs are not met."""
        found = {
            name
            for version, names in CORE.items()
            for name in names.split()
            if getattr(self.core[version], name)
        }
        if not found.issuperset(FIELDS["memory_model"]):  # half of it forbids device-wide atomics
            found.difference_update(FIELDS["memory_model"])
        present = {name for name, (words, at) in self._members.items() if words[at]}
        present |= {extension.name for extension in self.extensions}
        for extension in self.extensions:
            if found.issuperset(extension.needs.split()):
                found |= present.intersection(extension.features).difference(without)
        return found

    def request(self, wanted: Collection[str]) -> FeatureChain:
        """Return the chain that enables these of the features on offer, and vkt's baseline."""
        names = set(wanted)
        chain = FeatureChain(each for each in EXTENSIONS if names.intersection(each.features))
        chain.core["1.2"].bufferDeviceAddress = chain.core["1.2"].timelineSemaphore = True
        for name, version in _REQUIRED.items():
            setattr(chain.core[version], name, getattr(self.core[version], name))
        for version, members in CORE.items():
            for name in names.intersection(members.split()):
                setattr(chain.core[version], name, True)
        for name, (words, at) in chain._members.items():
            words[at] = name in names
        return chain
