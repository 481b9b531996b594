"""The physical devices: what they report, and how one is opened."""

from __future__ import annotations

from functools import cache

from .._errors import NoDeviceError
from . import hints, matrices, statistics
from .api import Handle, check, create, enumerate_all, ffi, query, strings, struct, text, vk
from .capabilities import Features, Limits, features_of
from .feature_names import EXTENSIONS, FLOAT_CONTROLS, SUBGROUP_OPERATIONS, VULKAN_1_3
from .features import FeatureChain
from .float_controls import FloatControls, float_controls
from .heaps import MEMORY_BUDGET, Heaps
from .instance import VERSION_1_2, VERSION_1_3, api_version, instance, layers_know, no_driver
from .quirks import quirks_of
from .subgroups import Subgroups, subgroups_of

# By VkPhysicalDeviceType, best first. A device of type "other" counts as virtual.
KINDS = {2: "discrete", 1: "integrated", 3: "virtual", 4: "software"}
HOST_IMPORT = "VK_EXT_external_memory_host"
_MOLTENVK = 14  # of VkDriverId


class PhysicalDevice:
    """All that is known of a device without opening it."""

    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        offered = enumerate_all(
            vk.vkEnumerateDeviceExtensionProperties, "VkExtensionProperties", handle, ffi.NULL
        )
        self.extensions = {text(extension.extensionName) for extension in offered}
        core = query(handle, "Properties")
        self.name = text(core.deviceName)
        self.kind = KINDS.get(core.deviceType, "virtual")
        self.driver = f"Vulkan {core.apiVersion >> 22}.{core.apiVersion >> 12 & 1023}"
        self.ids, self.cache_uuid = (core.vendorID, core.deviceID), bytes(core.pipelineCacheUUID)
        budgeted = MEMORY_BUDGET in self.extensions and core.apiVersion >= VERSION_1_2
        self.heaps = Heaps(handle, self.kind, budgeted=budgeted)
        self.queue_family, self.timestamp_bits = self._find_compute_queue()
        self.timestamp_period: float = core.limits.timestampPeriod  # in nanoseconds
        self.features = Features()
        self.float_controls, self.subgroup_size = FloatControls(), 0
        self.subgroups = Subgroups()
        self.is_moltenvk = False
        self.host_alignment = 0  # of host memory that it imports; 0 if it imports none
        self.lacks: str | None = "Vulkan 1.2"
        largest = 2**30
        if core.apiVersion >= VERSION_1_2:
            self.driver, driver_id, largest, promised = self._read_newer_properties()
            self.host_alignment = self._read_host_alignment()
            self.features = self._read_features(min(core.apiVersion, api_version()), promised)
            addresses = self._offered.core["1.2"].bufferDeviceAddress
            self.lacks = None if addresses else "buffer device addresses"
            self.is_moltenvk = driver_id == _MOLTENVK
            # Until then it gave an array sized by a specialization constant its default length.
            if self.is_moltenvk and core.driverVersion < 1_03_00:
                self.lacks = f"MoltenVK 1.3.0, as {self.driver} gives some arrays a wrong length"
        self.quirks = quirks_of(self.driver, self.float_controls, float64=self.features.float64)
        # What is stored for a device and driver is filed under this.
        self.identity = f"{self.name} {self.ids}, {self.driver} {core.driverVersion}"
        if self.queue_family is None:
            self.lacks = "a compute queue"
        self.limits = _limits(core.limits, min(largest, self.heaps.largest))

    @property
    def problem(self) -> str | None:
        """Why it cannot be used, and how to fix that."""
        return self.lacks and f"{self.name} lacks {self.lacks}; {hints.for_old_driver()}"

    def _find_compute_queue(self) -> tuple[int | None, int]:
        """Return its family, and the valid bits of its timestamps."""
        families = enumerate_all(
            vk.vkGetPhysicalDeviceQueueFamilyProperties, "VkQueueFamilyProperties", self.handle
        )
        for number, family in enumerate(families):
            if family.queueFlags & vk.VK_QUEUE_COMPUTE_BIT:
                return number, family.timestampValidBits
        return None, 0

    def _read_newer_properties(self) -> tuple[str, int, int, list[str]]:
        """Return the driver's name and id, the largest buffer, and features that are always on."""
        buffers = struct("VkPhysicalDeviceMaintenance4Properties", maxBufferSize=2**63)
        reported = "VK_KHR_maintenance4" in self.extensions
        v12 = struct("VkPhysicalDeviceVulkan12Properties", pNext=buffers if reported else ffi.NULL)
        v11 = struct("VkPhysicalDeviceVulkan11Properties", pNext=v12)
        query(self.handle, "Properties2", pNext=v11)
        self.float_controls, self.subgroup_size = float_controls(v12), v11.subgroupSize
        driver = f"{text(v12.driverName)} {text(v12.driverInfo)}".strip()
        largest = min(v11.maxMemoryAllocationSize, buffers.maxBufferSize)
        bits = v11.subgroupSupportedOperations
        promised = [name for bit, name in enumerate(SUBGROUP_OPERATIONS, 1) if bits >> bit & 1]
        promised += [name for name in FLOAT_CONTROLS if getattr(v12, name)]
        return driver, v12.driverID, largest, promised

    def _read_features(self, version: int, promised: list[str]) -> Features:
        has_1_3 = version >= VERSION_1_3
        present = {
            each.name: each
            for each in EXTENSIONS
            if (each.name in self.extensions or (each.core and has_1_3))
            and layers_know(each.header)
        }
        self._offered = FeatureChain.offered_by(self.handle, present.values())
        sized = "VK_EXT_subgroup_size_control" in present
        self.subgroups = subgroups_of(self.handle, self.subgroup_size, has_size_control=sized)
        # These may be offered only to other stages than compute.
        elsewhere = [] if self.subgroups.most else ["subgroupSizeControl"]
        if "VK_KHR_cooperative_matrix" in present and not matrices.are_for_compute(self.handle):
            elsewhere += present["VK_KHR_cooperative_matrix"].features
        return features_of([*self._offered.usable(elsewhere), *promised, *[VULKAN_1_3] * has_1_3])

    def _read_host_alignment(self) -> int:
        if HOST_IMPORT not in self.extensions:
            return 0
        host = struct("VkPhysicalDeviceExternalMemoryHostPropertiesEXT")
        query(self.handle, "Properties2", pNext=host)
        return int(host.minImportedHostPointerAlignment)

    def format_features(self, format_: int) -> int:
        """Return the VkFormatFeatureFlags of images of a format."""
        properties = struct("VkFormatProperties")
        vk.vkGetPhysicalDeviceFormatProperties(self.handle, format_, properties)
        return int(properties.optimalTilingFeatures)

    def open(self, features: Features) -> tuple[Handle, Handle]:
        """Return a new logical device with exactly these optional features, and its queue."""
        if self.lacks:
            raise NoDeviceError(self.problem)
        chain = self._offered.request(features.vulkan)
        # A device that offers the first, as MoltenVK does, must have it enabled.
        wanted = {"VK_KHR_portability_subset", HOST_IMPORT, MEMORY_BUDGET}
        wanted |= {each.name for each in chain.extensions}
        extensions, head = sorted(wanted & self.extensions), chain.head
        if statistics.capturing:
            extensions, head = [*extensions, statistics.EXTENSION], statistics.enabling(head)
        queues = struct(
            "VkDeviceQueueCreateInfo", queueFamilyIndex=self.queue_family, pQueuePriorities=[1.0]
        )
        device = create(
            "Device",
            self.handle,
            pNext=head,
            pQueueCreateInfos=[queues[0]],
            ppEnabledExtensionNames=strings(extensions),
        )
        queue = ffi.new("VkQueue *")
        vk.vkGetDeviceQueue(device, self.queue_family, 0, queue)
        return device, queue[0]


def _limits(reported: Handle, largest_allocation: int) -> Limits:
    return Limits(
        max_image_dimension_2d=reported.maxImageDimension2D,
        max_image_dimension_3d=reported.maxImageDimension3D,
        max_allocation_size=largest_allocation,
        max_allocation_count=reported.maxMemoryAllocationCount,
        max_storage_buffer_range=reported.maxStorageBufferRange,
        max_uniform_buffer_range=reported.maxUniformBufferRange,
        max_push_constants_size=reported.maxPushConstantsSize,
        max_bound_descriptor_sets=reported.maxBoundDescriptorSets,
        max_storage_buffers=reported.maxPerStageDescriptorStorageBuffers,
        max_storage_images=reported.maxPerStageDescriptorStorageImages,
        max_uniform_buffers=reported.maxPerStageDescriptorUniformBuffers,
        max_sampled_images=reported.maxPerStageDescriptorSampledImages,
        max_samplers=reported.maxPerStageDescriptorSamplers,
        max_shared_memory_size=reported.maxComputeSharedMemorySize,
        max_workgroup_count=tuple(reported.maxComputeWorkGroupCount),
        max_workgroup_size=tuple(reported.maxComputeWorkGroupSize),
        max_workgroup_invocations=reported.maxComputeWorkGroupInvocations,
        storage_buffer_alignment=reported.minStorageBufferOffsetAlignment,
        uniform_buffer_alignment=reported.minUniformBufferOffsetAlignment,
        non_coherent_atom_size=reported.nonCoherentAtomSize,
    )


@cache
def physical_devices() -> tuple[PhysicalDevice, ...]:
    """Return every device, best first: usable before unusable, then by kind."""
    handle = instance()
    count = ffi.new("uint32_t *")
    result = vk.vkEnumeratePhysicalDevices(handle, count, ffi.NULL)
    # Drivers are installed, but none has its hardware: loaders report that either way.
    if result == vk.VK_ERROR_INITIALIZATION_FAILED or (result >= 0 and not count[0]):
        raise no_driver()
    check(result, "vkEnumeratePhysicalDevices")
    found = map(
        PhysicalDevice, enumerate_all(vk.vkEnumeratePhysicalDevices, "VkPhysicalDevice", handle)
    )
    order = list(KINDS.values())
    return tuple(sorted(found, key=lambda device: (bool(device.lacks), order.index(device.kind))))
