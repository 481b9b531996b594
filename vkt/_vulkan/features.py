"""Vulkan's feature structures, and where each of vkt's features is in them."""

from __future__ import annotations

from collections.abc import Collection

from .api import Handle, ffi, struct
from .capabilities import Features

# Each of vkt's features: the version or extension whose structure has it, and its names there.
_FLAGS = {
    "float64": ("1.0", "shaderFloat64"),
    "int16": ("1.0", "shaderInt16"),
    "int64": ("1.0", "shaderInt64"),
    "descriptor_array_indexing": (
        "1.0",
        "shaderStorageBufferArrayDynamicIndexing",
        "shaderUniformBufferArrayDynamicIndexing",
        "shaderStorageImageArrayDynamicIndexing",
        "shaderSampledImageArrayDynamicIndexing",
    ),
    "image_extended_formats": ("1.0", "shaderStorageImageExtendedFormats"),
    "image_read_without_format": ("1.0", "shaderStorageImageReadWithoutFormat"),
    "image_write_without_format": ("1.0", "shaderStorageImageWriteWithoutFormat"),
    "storage_16bit": ("1.1", "storageBuffer16BitAccess"),
    "uniform_16bit": ("1.1", "uniformAndStorageBuffer16BitAccess"),
    "push_16bit": ("1.1", "storagePushConstant16"),
    "variable_pointers": ("1.1", "variablePointersStorageBuffer", "variablePointers"),
    "float16": ("1.2", "shaderFloat16"),
    "int8": ("1.2", "shaderInt8"),
    "storage_8bit": ("1.2", "storageBuffer8BitAccess"),
    "uniform_8bit": ("1.2", "uniformAndStorageBuffer8BitAccess"),
    "push_8bit": ("1.2", "storagePushConstant8"),
    "int64_atomics": ("1.2", "shaderBufferInt64Atomics"),
    "scalar_block_layout": ("1.2", "scalarBlockLayout"),
    "memory_model": ("1.2", "vulkanMemoryModel", "vulkanMemoryModelDeviceScope"),
    "float32_atomics": (
        "VK_EXT_shader_atomic_float",
        "shaderBufferFloat32Atomics",
        "shaderBufferFloat32AtomicAdd",
    ),
    "robust_buffers": ("VK_EXT_robustness2", "robustBufferAccess2"),
    "robust_images": ("VK_EXT_image_robustness", "robustImageAccess"),
}
# Vulkan requires these of every full device, so users' shaders have them under any tag. Built-in
# kernels use addresses, and do not pay for robust access.
_REQUIRED = {
    "robustBufferAccess": "1.0",
    "uniformBufferStandardLayout": "1.2",
    "shaderSubgroupExtendedTypes": "1.2",
    "subgroupBroadcastDynamicId": "1.2",
}
# Enabled along with a feature, where the device has them.
_COMPANIONS = {
    "int64_atomics": ("shaderSharedInt64Atomics",),
    "float32_atomics": ("shaderSharedFloat32Atomics", "shaderSharedFloat32AtomicAdd"),
}
_EXTENSIONS = {
    "VK_EXT_shader_atomic_float": "VkPhysicalDeviceShaderAtomicFloatFeaturesEXT",
    "VK_EXT_robustness2": "VkPhysicalDeviceRobustness2FeaturesEXT",
    "VK_EXT_image_robustness": "VkPhysicalDeviceImageRobustnessFeatures",
}
# In the order of VkSubgroupFeatureFlagBits, after the basic one. They need no enabling.
_SUBGROUPS = "vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad"


class FeatureChain:
    """The structures of Vulkan 1.2 and of those `extensions` that have features, linked."""

    def __init__(self, extensions: Collection[str] = ()) -> None:
        self.extensions = [name for name in _EXTENSIONS if name in extensions]
        names = {name: _EXTENSIONS[name] for name in self.extensions}
        names |= {f"1.{n}": f"VkPhysicalDeviceVulkan1{n}Features" for n in (2, 1)}
        self.parts: dict[str, Handle] = {}
        last = ffi.NULL
        for part, name in names.items():
            last = self.parts[part] = struct(name, pNext=last)
        self.head = struct("VkPhysicalDeviceFeatures2", pNext=last)
        self.parts["1.0"] = self.head.features

    def features(self, subgroup_operations: int) -> Features:
        found = {
            ours: part in self.parts and all(getattr(self.parts[part], name) for name in names)
            for ours, (part, *names) in _FLAGS.items()
        }
        for bit, name in enumerate(_SUBGROUPS, 1):
            found[f"subgroup_{name}"] = bool(subgroup_operations >> bit & 1)
        return Features(**found)

    def request(self, features: Features) -> FeatureChain:
        """Return the chain that enables these of the features on offer, and vkt's baseline."""
        wanted = {ours: flags for ours, flags in _FLAGS.items() if getattr(features, ours)}
        chain = FeatureChain([part for part, *_ in wanted.values()])
        chain.parts["1.2"].bufferDeviceAddress = chain.parts["1.2"].timelineSemaphore = True
        for name, part in _REQUIRED.items():
            setattr(chain.parts[part], name, getattr(self.parts[part], name))
        for ours, (part, *names) in wanted.items():
            for name in *names, *_COMPANIONS.get(ours, ()):
                setattr(chain.parts[part], name, getattr(self.parts[part], name))
        return chain
